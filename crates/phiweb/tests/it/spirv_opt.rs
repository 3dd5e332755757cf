//! `phiweb-spirv-opt`

use crate::support::{Desk, GCD, Ran, in_crate, words_of};
use phiweb::Options;
use std::process::Command;

const SHADER: &str = r#"
spirv 1.3
OpCapability Shader
OpMemoryModel 0, 1
OpEntryPoint Fragment, @main, "main", @spare, @out
OpExecutionMode @main, OriginUpperLeft
@count: u32 = OpSpecConstant 7 !SpecId(0)
@idle: u32 = OpSpecConstant 8 !SpecId(1)
@sampler = type OpTypeSampler
@handle = type pointer UniformConstant, @sampler
@input = type pointer Input, f32
@sink = type pointer Output, u32
@bound: @handle = variable !DescriptorSet(2) !Binding(0)
@spare: @input = variable !Location(0)
@out: @sink = variable !Location(0)
fn @main() {
entry:
  %p: @sink = global @out
  %n: u32 = call @get()
  store %p, %n
  ret
}
fn @get() -> u32 !control(2) {
entry:
  %n: u32 = global @count
  ret %n
}"#;

fn command(desk: &Desk, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_phiweb-spirv-opt"));
    command.args(arguments).current_dir(desk.path(""));
    command
}

fn run(desk: &Desk, line: &str) -> Ran {
    Ran::of(&mut command(desk, &line.split_whitespace().collect::<Vec<_>>()))
}

/// What `flags` make of [`SHADER`], as text.
fn transformed(flags: &[&str]) -> String {
    let desk = Desk::new();
    let words = phiweb::spirv::write(&phiweb::ir::parse(SHADER).unwrap()).unwrap();
    desk.write("in.spv", words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
    let bytes = Ran::of(command(&desk, flags).args(["in.spv", "-o", "-"])).bytes();
    phiweb::spirv::read(&bytes).unwrap().0.to_string()
}

/// Each flag as it is typed, and what it does.
fn table() -> Vec<(String, String)> {
    let help = run(&Desk::new(), "--help").text();
    let rows = help.split_once("Flags:\n").unwrap().1.lines();
    let rows = rows.map(|row| row.trim().split_once("  ").unwrap());
    rows.map(|(usage, description)| (usage.into(), description.trim().into())).collect()
}

fn name_of(usage: &str) -> &str {
    usage.split([' ', '=', '[']).next().unwrap()
}

#[test]
#[ignore = "needs spirv-opt"]
fn every_flag_of_spirv_opt_is_in_the_table() {
    let (ours, theirs) = (table(), Ran::of(Command::new("spirv-opt").arg("--help")).text());
    // A description may start with a flag too, but is indented further.
    let headings = theirs.lines().filter(|line| line.starts_with("  -"));
    let names: Vec<_> = headings.flat_map(|line| line.trim().split(", ")).map(name_of).collect();
    assert!(names.len() > 90, "{names:?}");
    for name in names {
        assert!(ours.iter().any(|(usage, _)| name_of(usage) == name), "{name} is missing");
    }
}

#[test]
fn the_manual_has_the_table() {
    let row = |(usage, description): (String, String)| {
        format!("| `{}` | {description} |\n", usage.replace('|', "\\|"))
    };
    let rows: String = table().into_iter().map(row).collect();
    let page = std::fs::read_to_string(in_crate("../../docs/switching.md")).unwrap();
    let found = page.split_once("| Flag | What it does |\n|---|---|\n").unwrap().1;
    assert!(found == rows, "docs/switching.md should end with:\n{rows}");
}

#[test]
fn every_flag_runs_or_is_refused_by_name() {
    let desk = Desk::new();
    desk.write("empty", "");
    for (usage, description) in table().iter().filter(|(usage, _)| !usage.starts_with("-o")) {
        let value = match usage.split_once('=').map(|(_, value)| value) {
            None => "",
            Some("FILE") => "=empty",
            Some("ENV") => "=vulkan1.3",
            Some("add|remove") => "=add",
            Some("N" | "N]") => "=4194303",
            Some(_) => "=0:1",
        };
        let ran = run(&desk, &format!("{}{value} gcd.spv -o -", name_of(usage)));
        match description.as_str() {
            "Refused" => ran.fails(2, &[name_of(usage), "not supported"]),
            _ => assert!(!ran.bytes().is_empty()),
        }
    }
}

#[test]
fn every_way_to_name_the_files_gives_what_the_library_gives() {
    let expected = phiweb::optimize_with(&words_of(GCD), &Options::like_spirv_opt()).unwrap().words;
    let desk = Desk::new();
    desk.write(
        "flags",
        "\u{feff}# For release.\r\n  # Indented.\r\n--target-env=vulkan1.3\t-O\r\n",
    );
    for name in ["a.frag", "a.pw", "a.spv-nopt", "a b", "a=b"] {
        desk.write(name, GCD);
        Ran::of(&mut command(&desk, &["-o", name, name, "-Oconfig=flags"])).bytes();
        assert_eq!(words_of(&desk.read(name)), expected, "{name}");
    }
    for arguments in [&["-Os", "-o", "-"][..], &["-", "--O", "-o", "-"]] {
        let input = std::fs::File::open(desk.path("gcd.spv")).unwrap();
        assert_eq!(words_of(&Ran::of(command(&desk, arguments).stdin(input)).bytes()), expected);
    }
}

#[test]
fn what_is_unused_goes_unless_it_is_preserved() {
    let parts = [
        ("--preserve-bindings", "@bound"),
        ("--preserve-interface", "@spare"),
        ("--preserve-spec-constants", "@idle"),
    ];
    for (flag, _) in parts {
        let text = transformed(&["-O", flag]);
        for (keeper, name) in parts {
            assert_eq!(text.contains(name), keeper == flag, "{name} after {flag}:\n{text}");
        }
    }
    let text = transformed(&["--eliminate-dead-variables"]);
    assert!(
        !text.contains("@bound") && text.contains("@spare") && text.contains("@idle"),
        "{text}"
    );
}

#[test]
fn flags_take_effect_in_their_order() {
    const SET: &str = "--set-spec-const-default-value";
    let count = |flags: &[&str]| {
        transformed(flags).lines().find(|line| line.starts_with("@count")).unwrap().to_owned()
    };
    assert!(count(&[SET, "1:2  0:100"]).contains("OpSpecConstant 100"));
    assert!(count(&[&format!("{SET}=0:5"), "--freeze-spec-const", SET, "0:6"]).contains("const 5"));
    assert!(transformed(&["-O", "--remove-dont-inline"]).contains("call @get"));
    assert!(!transformed(&["--remove-dont-inline", "-O"]).contains("call @get"));
}

#[test]
fn declarations_are_edited() {
    assert!(transformed(&["--switch-descriptorset=2:5"]).contains("DescriptorSet(5)"));
    assert!(transformed(&["--switch-descriptorset=0:5"]).contains("DescriptorSet(2)"));
    let [add, remove] = ["add", "remove"].map(|it| format!("--modify-maximal-reconvergence={it}"));
    let text = transformed(&[&add, &add]);
    assert_eq!(text.matches("MaximallyReconvergesKHR").count(), 1);
    assert!(text.contains("SPV_KHR_maximal_reconvergence"));
    assert_eq!(transformed(&[&add, &remove]), transformed(&[]));
}

#[test]
fn a_failure_names_its_cause_and_leaves_the_output() {
    let desk = Desk::new();
    desk.write("out.spv", "old");
    desk.write("cut.spv", &GCD[..40]);
    desk.write("nested", "-Oconfig=nested");
    desk.write("new.spv", [&GCD[..4], &[0, 6, 1, 0], &GCD[8..]].concat());
    for (line, status, phrase) in [
        ("cut.spv", 1, "cut.spv: word 7"),
        ("absent.spv", 1, "absent.spv: cannot read"),
        ("new.spv --target-env=vulkan1.2", 1, "SPIR-V 1.6 is too new for vulkan1.2"),
        ("gcd.spv --max-id-bound=5", 1, "over --max-id-bound"),
        ("gcd.spv cut.spv", 2, "two inputs"),
        ("gcd.spv --strip-degub", 2, "did you mean `--strip-debug`?"),
        ("gcd.spv --strip-debug=no", 2, "takes no value"),
        ("gcd.spv --target-env=metal", 2, "vulkan1.1spv1.4"),
        ("gcd.spv --scalar-replacement=many", 2, "cannot take `many`"),
        ("gcd.spv --set-spec-const-default-value=1", 2, "ID:VALUE"),
        ("gcd.spv -Oconfig=nested", 2, "nested: -Oconfig"),
    ] {
        run(&desk, &format!("{line} -o out.spv")).fails(status, &[phrase]);
        assert_eq!(desk.read("out.spv"), b"old");
    }
    run(&desk, "gcd.spv -O").fails(2, &["-o"]);
}
