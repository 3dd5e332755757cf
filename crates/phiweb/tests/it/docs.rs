//! The manual's examples.
//!
//! A `pw` block that starts with `// NAME.pw` is saved under that name. In a `console` block, each
//! line that starts with `$ ` is run, and must print the lines after it, where `...` is any text.

use crate::support::{Desk, in_crate};
use phiweb::Pass;
use phiweb::ir::Op;

fn page(name: &str) -> String {
    std::fs::read_to_string(in_crate("../..").join(name)).unwrap()
}

fn matches(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split("...").collect::<Vec<_>>().into_iter();
    let Some(mut rest) = text.strip_prefix(pieces.next().unwrap()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

#[test]
fn examples_print_what_they_show() {
    for name in [
        "README.md",
        "docs/command-line.md",
        "docs/passes.md",
        "docs/text-format.md",
        "docs/structurize.md",
    ] {
        let (desk, text, mut commands) = (Desk::new(), page(name), 0);
        for block in text.split("```").skip(1).step_by(2) {
            let (language, body) = block.split_once('\n').unwrap();
            if language == "pw" {
                let (title, code) = body.split_once('\n').unwrap();
                assert_eq!(phiweb::ir::parse(code).unwrap().to_string(), code, "in {name}");
                desk.write(title.strip_prefix("// ").unwrap(), body);
            } else if language == "console" {
                for example in body.split("$ ").skip(1) {
                    let (line, shown) = example.split_once('\n').unwrap();
                    let printed =
                        String::from_utf8(desk.shell(&format!("{line} 2>&1")).stdout).unwrap();
                    assert!(matches(shown, &printed), "in {name}, `{line}` printed:\n{printed}");
                    commands += 1;
                }
            }
        }
        assert!(commands > 0, "{name} has no example");
    }
}

#[test]
fn every_pass_and_operation_is_listed() {
    let (passes, format) = (page("docs/passes.md"), page("docs/text-format.md"));
    for pass in Pass::all() {
        assert!(passes.contains(&format!("\n| `{}` |", pass.name())), "{} has no row", pass.name());
    }
    for name in Op::ALL.iter().filter(|&&op| op != Op::Param).map(|op| op.name()) {
        let is_listed =
            format.contains(&format!("`{name}`")) || format.contains(&format!("`{name} "));
        assert!(is_listed, "{name} is not listed");
    }
}

#[test]
fn help_examples_work() {
    let desk = Desk::new();
    desk.write("shader.spv", crate::support::GCD);
    desk.write("shaders/gcd.spv", crate::support::GCD);
    desk.write("sum.pw", crate::support::SWAP);
    desk.write("maths.pw", "fn @scale(%by: f32, %v: f32x3) {\nentry:\n  ret\n}");
    for command in ["", "opt", "run", "check", "dot"] {
        let help = desk.phiweb(&format!("{command} --help")).text();
        let examples = help.split_once("Examples:\n").unwrap().1.lines();
        for example in examples.take_while(|line| !line.is_empty()) {
            // Less the explanation, and Graphviz.
            let line = example.trim().split("  ").next().unwrap().split("| dot").next().unwrap();
            desk.shell(line).bytes();
        }
    }
}
