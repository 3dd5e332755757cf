//! Each command and option, as a user meets it.

use crate::support::Desk;
use serde_json::{Value, json};

#[test]
fn wrong_calls_get_status_2() {
    let desk = Desk::new();
    for call in [
        "",
        "frob",
        "opt",
        "opt swap.pw --frob",
        "opt swap.pw --jobs 0",
        "opt swap.pw --passes dce --print-after cse",
        "opt swap.pw gcd.spv -o swap.pw",
        "opt swap.pw gcd.spv -o both.spv",
        "opt swap.pw --stats swap.pw",
        "opt gcd.spv --emit pw -o text.spv",
        "opt gcd.spv -o gcd.spvasm",
        "opt gcd.spv -o - --stats -",
        "dot gcd.spv -o gcd.spv",
        "dot gcd.spv -o graph.SVG",
        "run swap.pw",
        "run swap.pw 1 2",
        "run swap.pw one",
    ] {
        assert_eq!(desk.phiweb(call).status, Some(2), "{call}");
    }
}

#[test]
fn passes_are_listed_and_suggested() {
    let desk = Desk::new();
    let list = desk.phiweb("passes").text();
    let names = list.lines().map(|line| line.split(' ').next().unwrap());
    assert!(names.eq(phiweb::Pass::all().iter().map(|pass| pass.name())));
    for (typed, meant) in [
        ("copyprop", "copy-prop"),
        ("mem2reg", "vars-to-ssa"),
        ("VARS_TO_SSA", "vars-to-ssa"),
        ("dec", "dce"),
        ("inlining", "inline"),
    ] {
        let ran = desk.phiweb(&format!("opt swap.pw --passes dce,{typed}"));
        ran.fails(2, &[typed, &format!("did you mean `{meant}`")]);
    }
    assert!(!desk.phiweb("opt swap.pw --passes qqqq").stderr.contains("did you mean"));
}

const COPIES: &str = "fn @f(%n: i32) -> i32 {\nentry:\n  %k: i32 = const 1\n  %a: i32 = mov %n\n  \
                      %b: i32 = mov %k\n  %c: i32 = mov %a\n  ret %c\n}\n";

#[test]
fn stats_and_summary_count() {
    let desk = Desk::new();
    desk.write("f.pw", COPIES);
    let ran = desk.phiweb("opt f.pw --passes copy-prop,dce,dce --stats stats.json --summary");
    let stats: Value = serde_json::from_slice(&desk.read("stats.json")).unwrap();
    assert_eq!(stats["before"], json!({"instructions": 5, "phis": 0, "copies": 1}));
    assert_eq!(stats["after"], json!({"instructions": 1, "phis": 0, "copies": 0}));
    let passes = stats["passes"].as_array().unwrap();
    let rows: Vec<_> = passes
        .iter()
        .map(|pass| json!([pass["name"], pass["progress"], pass["nanos"].is_u64()]))
        .collect();
    assert_eq!(
        json!(rows),
        json!([["copy-prop", true, true], ["dce", true, true], ["dce", false, true]])
    );

    let rows: Vec<Vec<_>> =
        ran.stderr.lines().map(|row| row.split_whitespace().collect()).collect();
    assert_eq!(rows[1], ["(input)", "5", "0", "1"]);
    assert_eq!(rows[2..5].iter().map(|row| row[2].parse::<i64>().unwrap()).sum::<i64>(), -4);
    assert_eq!(rows[5][2..], ["1", "0", "0"]);
}

#[test]
fn print_after_shows_the_module_and_changes_nothing() {
    let desk = Desk::new();
    let ran = desk.phiweb("opt gcd.spv --passes vars-to-ssa,from-ssa --print-after vars-to-ssa");
    let between = desk.phiweb("opt gcd.spv --passes vars-to-ssa").text();
    assert_eq!(ran.stderr, format!("// gcd.spv after vars-to-ssa\n{between}\n"));
    let ran = desk.phiweb("opt gcd.spv -O --print-after");
    assert!(ran.stderr.contains("after inline") && ran.stderr.contains("after vars-to-ssa"));
    assert_eq!(desk.phiweb("opt -O --print-after gcd.spv").stderr, ran.stderr);
    desk.write("folder/x.spv", desk.read("gcd.spv"));
    desk.phiweb("opt -O --print-after folder").fails(0, &["x.spv after inline"]);
    desk.phiweb("opt gcd.spv -O --print-after copy.prop").fails(2, &["`copy-prop`?"]);
    assert_eq!(ran.text(), desk.phiweb("opt gcd.spv -O").text());
    let idle = desk.phiweb("opt gcd.spv -O --print-after peephole-select").stderr;
    assert_eq!(idle.matches("// gcd.spv after").count(), 1);
}

#[test]
fn passes_and_optimize_run_in_the_order_given() {
    let desk = Desk::new();
    desk.write(
        "sum.pw",
        "fn @f(%a: f32, %b: f32) -> f32 {\nentry:\n%p: f32 = fmul %a, %a\n\
         %s: f32 = fadd %p, %b\nret %s\n}",
    );
    assert!(!desk.phiweb("opt sum.pw -O").text().contains("ffma"));
    assert!(desk.phiweb("opt sum.pw -O --passes peephole-ffma").text().contains("ffma"));
    let summary = desk.phiweb("opt sum.pw -p cse,lcssa -O -p from-ssa --summary").stderr;
    let names: Vec<_> = summary.lines().filter_map(|line| line.split(' ').next()).collect();
    let mut expected = vec!["pass", "(input)", "cse", "lcssa"];
    expected.extend(phiweb::Pipeline::optimize().passes().map(|pass| pass.name()));
    expected.extend(["from-ssa", "(result)"]);
    assert_eq!(names, expected);
}

#[test]
fn standard_streams_carry_both_formats() {
    let desk = Desk::new();
    desk.phiweb("opt gcd.spv -O -o small.spv").bytes();
    assert_eq!(desk.piped("gcd.spv", "opt - -O -o -").bytes(), desk.read("small.spv"));
    assert_eq!(desk.piped("gcd.spv", "opt -").text(), desk.phiweb("opt gcd.spv").text());
    assert_eq!(desk.piped("swap.pw", "opt - -o -").text(), desk.phiweb("opt swap.pw").text());
    desk.phiweb("opt gcd.spv -O -o small.pw").bytes();
    assert!(desk.piped("small.pw", "opt - --emit spv").bytes().starts_with(&[3, 2, 0x23, 7]));
}

#[test]
fn run_prints_results_and_points_at_faults() {
    let desk = Desk::new();
    assert_eq!(desk.phiweb("run swap.pw 3").text(), "1 2 2 1 1 2 3\n");
    desk.write(
        "two.pw",
        "fn @spin() {\nentry:\n  jump again\nagain:\n  jump again\n}\n\
         fn @divide(%v: i32x2) -> i32 {\nentry:\n  emit %v\n  %q: i32 = idiv %v.x, %v.y\n  ret %q\n}\n",
    );
    assert_eq!(desk.phiweb("run two.pw --entry divide -8 2").text(), "(-8 2) -4\n");
    assert_eq!(desk.phiweb("run two.pw -8,-0x2 --entry @divide").text(), "(-8 -2) 4\n");
    let ran = desk.phiweb("run two.pw --entry divide 1,0");
    ran.fails(1, &["two.pw:10:3", "undefined behaviour"]);
    assert_eq!(ran.stdout, b"(1 0)\n");
    desk.phiweb("run two.pw --fuel 1000").fails(1, &["two.pw:5:3", "--fuel"]);
    desk.phiweb("run two.pw --entry divde").fails(1, &["two.pw", "did you mean `divide`"]);
}

#[test]
fn dot_draws_edges_dominators_and_webs() {
    let desk = Desk::new();
    let plain = desk.phiweb("dot swap.pw").text();
    assert_eq!((plain.matches(" -> ").count(), plain.matches("dashed").count()), (3, 0));
    assert!(plain.contains("= phi [entry: "));
    assert_eq!(desk.phiweb("dot swap.pw --dominators").text().matches("dashed").count(), 2);
    let webs = desk.phiweb("dot swap.pw --phi-webs").text();
    let colours: Vec<_> = webs
        .lines()
        .filter(|row| row.contains("= phi"))
        .map(|row| row.split('#').nth(1).unwrap()[..6].to_owned())
        .collect();
    // The two values that swap share a web, and the counter has its own.
    assert!(colours[0] == colours[1] && colours[1] != colours[2], "{colours:?}");
}

#[test]
fn dot_draws_constructs_as_nested_boxes() {
    let desk = Desk::new();
    desk.write(
        "f.pw",
        "fn @f(%c: bool) {
         entry:\n jump head
         head: !loop(exit, step)\n br %c, body, exit
         body: !selection(join)\n br %c, arm, join
         arm:\n jump join
         join:\n jump step
         step:\n jump head
         exit:\n ret\n}",
    );
    let outline = |call: &str| {
        let text = desk.phiweb(call).text();
        let words = text.lines().filter_map(|line| match line.strip_prefix("    ")? {
            "}" => Some("}"),
            line if line.starts_with("label=") => line.split('"').nth(1),
            line => line.strip_prefix("n0_").filter(|rest| !rest.contains(' ')),
        });
        words.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(outline("dot f.pw --constructs"), "0 loop 1 if 2 3 } 4 5 } 6");
    assert_eq!(outline("dot f.pw"), "");
}

#[test]
fn dot_keeps_names_as_text() {
    let desk = Desk::new();
    desk.write(
        "f.pw",
        r#"fn @f() {
entry:
  %x: i32 = undef !name("</td>&\\N")
  ret
}"#,
    );
    assert!(
        desk.phiweb("dot f.pw").text().contains(r"!name(&quot;&lt;/td&gt;&amp;\\\\N&quot;)</td>")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn only_a_terminal_gets_a_progress_bar() {
    let desk = Desk::new();
    let on_terminal =
        desk.shell("TERM=xterm script -qec 'phiweb opt swap.pw gcd.spv -o out' /dev/null").text();
    assert!(on_terminal.contains("/2 files"), "{on_terminal}");
    assert_eq!(desk.phiweb("opt swap.pw gcd.spv -o out").stderr, "");
}
