//! Outputs are whole or untouched, alone and in batches.

use crate::support::{Desk, GCD, SWAP};
use std::process::Stdio;

#[test]
fn an_input_can_be_its_own_output() {
    let desk = Desk::new();
    desk.phiweb("opt gcd.spv -O -o small.spv").bytes();
    std::fs::hard_link(desk.path("gcd.spv"), desk.path("old.spv")).unwrap();
    desk.phiweb("opt gcd.spv -O -o gcd.spv").bytes();
    assert_eq!(desk.read("gcd.spv"), desk.read("small.spv"));
    assert_eq!(desk.read("old.spv"), GCD, "the file was written in place, not replaced");
}

#[test]
fn a_failure_leaves_the_output_and_nothing_else() {
    let desk = Desk::new();
    desk.write("bad.pw", "fn");
    desk.write("out.spv", "precious");
    desk.phiweb("opt bad.pw -o out.spv --stats stats.json").fails(1, &["bad.pw"]);
    desk.phiweb("opt swap.pw -o out.spv").fails(1, &["swap.pw", "SPIR-V"]);
    desk.phiweb("opt gcd.spv -o out.spv --stats absent/stats.json")
        .fails(1, &["absent/stats.json"]);
    desk.phiweb("opt gcd.spv -o absent/out.spv").fails(1, &["absent/out.spv"]);
    assert_eq!(desk.read("out.spv"), b"precious");
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 4);
}

#[cfg(unix)]
#[test]
fn links_modes_and_devices_are_respected() {
    let desk = Desk::new();
    let line = "touch real.spv && chmod 640 real.spv && ln -s real.spv link.spv && ln -s later.spv dangling.spv \
                && phiweb opt gcd.spv -o link.spv && phiweb opt gcd.spv -o dangling.spv \
                && test -L link.spv -a -L dangling.spv && ls -l real.spv";
    assert!(desk.shell(line).text().starts_with("-rw-r-----"));
    assert_eq!(desk.read("real.spv"), desk.read("later.spv"));
    assert_eq!(desk.phiweb("opt gcd.spv -o /dev/stdout").bytes(), desk.read("real.spv"));
}

#[test]
fn a_batch_goes_past_a_bad_file_and_keeps_the_layout() {
    let desk = Desk::new();
    desk.write("in/a/bad.spv", &GCD[..40]);
    desk.write("in/a/x.spv", GCD);
    desk.write("in/b/x.spv", GCD);
    desk.write("in/b/SWAP.PW", SWAP);
    desk.write("in/notes.txt", "not a module");
    desk.phiweb("opt gcd.spv -O -o small.spv").bytes();
    for jobs in [1, 3] {
        let ran = desk.phiweb(&format!("opt in absent.pw -O -o in/out --jobs {jobs}"));
        ran.fails(1, &["bad.spv", "absent.pw", "2 of 5 files failed"]);
        assert_eq!(desk.read("in/out/a/x.spv"), desk.read("small.spv"));
        assert_eq!(desk.read("in/out/b/x.spv"), desk.read("small.spv"));
        assert_eq!(desk.read("in/out/b/SWAP.PW"), desk.phiweb("opt swap.pw -O").bytes());
    }
    desk.phiweb("check in/a in/b").fails(1, &["bad.spv", "1 of 4 files failed"]);
}

#[test]
fn two_inputs_never_share_an_output() {
    let desk = Desk::new();
    desk.write("a/x.spv", GCD);
    desk.write("b/x.spv", GCD);
    desk.write("a/x.pw", SWAP);
    desk.phiweb("opt a/x.spv b/x.spv -o out").fails(2, &["a/x.spv", "b/x.spv"]);
    desk.phiweb("opt a/x.spv b/x.spv -O -o b").fails(2, &["a/x.spv", "b/x.spv"]);
    desk.phiweb("opt a --emit pw -o out").fails(2, &["x.spv", "x.pw"]);
    assert!(!desk.path("out").exists() && desk.read("b/x.spv") == GCD);

    desk.phiweb("opt a/x.spv ./a/x.spv -o out").bytes();
    desk.phiweb("opt b -O -o b").bytes();
    assert!(desk.read("b/x.spv").len() < GCD.len());
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let desk = Desk::new();
    for call in
        ["opt gcd.spv", "opt gcd.spv swap.pw", "dot gcd.spv", "run swap.pw 3", "passes", "--help"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = desk.command(call).stdout(Stdio::from(writer)).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]), "{call}");
    }
}

#[test]
fn an_output_folder_inside_the_input_is_skipped_aloud() {
    let desk = Desk::new();
    desk.write("in/x.spv", GCD);
    assert_eq!(desk.phiweb("opt in -o in/out").stderr, "");
    desk.phiweb("opt in -o in/out").fails(0, &["warning: in/out is the output folder"]);
    assert!(!desk.path("in/out/out").exists());
}

#[cfg(unix)]
#[test]
fn a_pipe_fails_alone_and_a_linked_folder_is_skipped_aloud() {
    let desk = Desk::new();
    desk.write("in/x.spv", GCD);
    desk.write("elsewhere/y.spv", GCD);
    let line = "mkfifo in/pipe.spv && ln -s pipe.spv in/to-pipe.spv && ln -s ../elsewhere in/linked \
                && phiweb opt in -o out";
    let phrases =
        ["in/pipe.spv: it is a pipe", "warning: in/linked: a link", "2 of 3 files failed"];
    desk.shell(line).fails(1, &phrases);
    assert!(desk.path("out/x.spv").exists() && !desk.path("out/linked").exists());
    assert_eq!(desk.phiweb("opt in/linked -o out").stderr, "");
    assert!(desk.path("out/y.spv").exists());
}

#[cfg(unix)]
#[test]
fn an_interrupted_batch_leaves_no_temporary_file() {
    use std::os::unix::process::ExitStatusExt;

    let desk = Desk::new();
    (0..300).for_each(|number| desk.write(&format!("in/{number}.spv"), GCD));
    // The last input never comes, so the batch cannot end by itself.
    desk.shell("mkfifo never.spv").bytes();
    for (signal, number, out) in [("INT", 2, "a"), ("TERM", 15, "b"), ("INT", 2, "c")] {
        let call = format!("opt in never.spv -o {out} --stats {out}/stats.json --jobs 4");
        let mut child = desk.command(&call).spawn().unwrap();
        while !desk.path(&format!("{out}/0.spv")).exists() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        desk.shell(&format!("kill -{signal} {}", child.id())).bytes();
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        for entry in std::fs::read_dir(desk.path(out)).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            assert!(name.ends_with(".spv"), "{name} is left");
        }
    }
}

#[test]
fn a_shader_with_gotos_gets_a_warning() {
    let desk = Desk::new();
    let function = "fn @f(%c: bool) {\nentry:\nbr %c, a, b\na:\nret\nb:\nret\n}\n";
    desk.write("shader.pw", format!("spirv 1.3\nOpCapability Shader\n{function}"));
    desk.phiweb("opt shader.pw -o out.spv").fails(0, &["warning: shader.pw: in @f", "structurize"]);
    desk.write("kernel.pw", function);
    for quiet in ["opt shader.pw --passes structurize -o out.spv", "opt kernel.pw -o out.spv"] {
        let ran = desk.phiweb(quiet);
        assert_eq!((ran.status, ran.stderr.as_str()), (Some(0), ""));
    }
}
