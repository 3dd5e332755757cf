//! File tests: each `.pw` file under `tests/files` states in comments what must hold.
//!
//! | Comment | What must hold |
//! |---|---|
//! | `// run 3 => 1 (2 3) 4` | On these arguments, `@main` or else the first function emits and returns this, before and after every pipeline of the file, and after `-O` and the ways out of SSA. `// run @g 3 => 4` calls another. |
//! | `// phis = N` | After `regs-to-ssa` there are N phis. |
//! | `// copies <= N` | After each of the three `from-ssa` passes there are at most N copies. |
//! | `// passes: a,b` or `-O` | Starts again from the input. The lines below, up to the next `passes`, are about the printed result. |
//! | `// has: text` | It is there, after what the `has` before it matched. |
//! | `// lacks: text` | It is nowhere. |
//! | `// count N: text` | It is there N times. |
//! | `// unchanged` | The result is the input, and no pass reports progress. |
//! | `// error: text` | The pipeline fails with this in its message. Before any `passes`, parsing or verifying does. |
//!
//! Every pass is followed by the verifier, and every result must print, parse and print the same.
//! `PHIWEB_FILES=word` runs only the files with that word in their path.

use crate::support::file_tests;
use phiweb::check::Interpreter;
use phiweb::ir::{Module, parse};
use phiweb::{Counts, Pipeline};

type Verdict<T = ()> = Result<T, String>;

const ALWAYS_RUN: [&str; 4] =
    ["-O", "regs-to-ssa,copy-prop,from-ssa", "from-ssa-phi-webs", "regs-to-ssa,from-ssa-packed"];

enum Claim<'a> {
    Has(&'a str),
    Lacks(&'a str),
    Count(usize, &'a str),
    Unchanged,
    Error(&'a str),
    Phis(u64),
    CopiesAtMost(u64),
}

struct Section<'a> {
    passes: &'a str,
    claims: Vec<Claim<'a>>,
}

struct FileTest<'a> {
    text: &'a str,
    /// Calls and their results.
    runs: Vec<(&'a str, &'a str)>,
    sections: Vec<Section<'a>>,
}

fn number<T: std::str::FromStr>(text: &str) -> Verdict<T> {
    text.trim().parse().map_err(|_| format!("`{text}` is not a number"))
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(message()) }
}

impl<'a> FileTest<'a> {
    fn read(text: &'a str) -> Verdict<Self> {
        let (mut runs, mut implied) = (Vec::new(), Vec::new());
        let mut sections = vec![Section { passes: "", claims: Vec::new() }];
        for comment in text.lines().filter_map(|line| line.trim().strip_prefix("//")).map(str::trim)
        {
            let (word, rest) = comment.split_once(' ').unwrap_or((comment, ""));
            let claims = &mut sections.last_mut().expect("there is a first section").claims;
            match (word, rest.split_once("=>"), rest.split_once(": ")) {
                ("run", Some((call, results)), _) => runs.push((call.trim(), results.trim())),
                ("phis", ..) if let Some(count) = rest.strip_prefix('=') => {
                    implied.push(Section {
                        passes: "regs-to-ssa",
                        claims: vec![Claim::Phis(number(count)?)],
                    });
                }
                ("copies", ..) if let Some(count) = rest.strip_prefix("<=") => {
                    for passes in ["from-ssa", "from-ssa-phi-webs", "from-ssa-packed"] {
                        implied.push(Section {
                            passes,
                            claims: vec![Claim::Phis(0), Claim::CopiesAtMost(number(count)?)],
                        });
                    }
                }
                ("passes:", ..) => sections.push(Section { passes: rest, claims: Vec::new() }),
                ("has:", ..) => claims.push(Claim::Has(rest)),
                ("lacks:", ..) => claims.push(Claim::Lacks(rest)),
                ("count", _, Some((count, text))) => {
                    claims.push(Claim::Count(number(count)?, text))
                }
                ("unchanged", ..) if rest.is_empty() => claims.push(Claim::Unchanged),
                ("error:", ..) => claims.push(Claim::Error(rest)),
                _ if word
                    .strip_suffix(':')
                    .is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_lowercase())) =>
                {
                    return Err(format!("`{word}` is no directive"));
                }
                _ => {}
            }
        }
        sections.extend(implied);
        let claims_nothing =
            runs.is_empty() && sections.iter().all(|section| section.claims.is_empty());
        require(!claims_nothing, || "the file states nothing to test".into())?;
        // Input that only `repair-ssa` accepts is neither verified nor run as it is.
        if sections.iter().any(|section| section.passes.starts_with("repair-ssa")) {
            sections.retain(|section| !section.passes.is_empty() || !section.claims.is_empty());
        } else if !runs.is_empty() {
            sections.extend(ALWAYS_RUN.map(|passes| Section { passes, claims: Vec::new() }));
        }
        Ok(Self { text, runs, sections })
    }

    fn judge(&self) -> Verdict {
        self.sections.iter().try_for_each(|section| {
            self.judge_section(section).map_err(|message| match section.passes {
                "" => message,
                passes => format!("after {passes}: {message}"),
            })
        })
    }

    fn judge_section(&self, section: &Section<'_>) -> Verdict {
        let pipeline = match section.passes {
            "-O" => Pipeline::optimize(),
            names => names.parse::<Pipeline>().map_err(|error| error.to_string())?,
        };
        let outcome = parse(self.text).map_err(|error| error.to_string()).and_then(|mut module| {
            let input = module.to_string();
            let report =
                pipeline.verify(true).run(&mut module).map_err(|error| error.to_string())?;
            Ok((input, report.passes.iter().any(|pass| pass.progress), module))
        });
        if let ([Claim::Error(wanted)], Err(message)) = (&section.claims[..], &outcome) {
            require(!message.contains("left invalid code"), || message.clone())?;
            return require(message.contains(wanted), || {
                format!("the error lacks `{wanted}`: {message}")
            });
        }
        let (input, progress, module) = outcome?;
        let result = module.to_string();
        let judge = || {
            require(progress || result == input, || "no pass reported its change".into())?;
            let parsed =
                parse(&result).map_err(|error| format!("the result does not parse: {error}"))?;
            require(parsed.to_string() == result, || {
                format!("the result prints again as\n{parsed}")
            })?;
            judge_claims(&section.claims, &module, &result, progress)?;
            self.runs.iter().try_for_each(|&(call, results)| judge_run(&module, call, results))
        };
        judge().map_err(|message| format!("{message}\n{result}"))
    }
}

fn judge_claims(claims: &[Claim<'_>], module: &Module, result: &str, progress: bool) -> Verdict {
    let (Counts { phis, copies, .. }, mut rest) = (Counts::of(module.functions()), result);
    claims.iter().try_for_each(|claim| match *claim {
        Claim::Has(text) => {
            rest = rest.split_once(text).ok_or(format!("`{text}` is missing or out of order"))?.1;
            Ok(())
        }
        Claim::Lacks(text) => require(!result.contains(text), || format!("`{text}` is there")),
        Claim::Count(wanted, text) => {
            let found = result.matches(text).count();
            require(found == wanted, || format!("`{text}` is there {found} times, not {wanted}"))
        }
        Claim::Unchanged => require(!progress, || "a pass reported progress".into()),
        Claim::Error(text) => Err(format!("there was no error `{text}`")),
        Claim::Phis(wanted) => require(phis == wanted, || format!("{phis} phis, not {wanted}")),
        Claim::CopiesAtMost(most) => {
            require(copies <= most, || format!("{copies} copies, over {most}"))
        }
    })
}

fn judge_run(module: &Module, call: &str, results: &str) -> Verdict {
    let (function, arguments) = match call.strip_prefix('@') {
        Some(call) => {
            let (name, arguments) = call.split_once(' ').unwrap_or((call, ""));
            (module.function_named(name), arguments)
        }
        None => (module.function_named("main").or(module.functions().first()), call),
    };
    let function = function.ok_or("there is no such function")?;
    let arguments =
        phiweb::parse_arguments(function, arguments).map_err(|error| error.to_string())?;
    let outcome = Interpreter::new(module).run(function, &arguments);
    match outcome.fault() {
        Some(fault) => Err(format!("run {call} stopped: {fault}")),
        None => require(outcome.to_string() == results, || {
            format!("run {call} gave `{outcome}`, not `{results}`")
        }),
    }
}

#[test]
fn every_file_does_what_it_states() {
    let filter = std::env::var("PHIWEB_FILES").unwrap_or_default();
    let mut files = file_tests();
    files.retain(|(path, _)| path.to_string_lossy().contains(&filter));
    assert!(!files.is_empty(), "no file test matches `{filter}`");
    let failures = files.iter().filter_map(|(path, text)| {
        let verdict = std::panic::catch_unwind(|| FileTest::read(text)?.judge());
        Some(format!("{}: {}", path.display(), verdict.unwrap_or(Err("panicked".into())).err()?))
    });
    let failures: Vec<_> = failures.collect();
    assert!(
        failures.is_empty(),
        "{} of {} files fail\n\n{}",
        failures.len(),
        files.len(),
        failures.join("\n\n")
    );
}

#[test]
fn each_false_statement_fails() {
    let function = "fn @f(%n: i32) -> i32 {\nentry:\n  %x: i32 = iadd %n, %n\n  %y: i32 = mov %x.x\n  \
                    %p: i32x2 = mov %y.xx\n  ret %p.y\n}";
    let judge = |comments: &str| FileTest::read(&format!("{comments}\n{function}"))?.judge();
    assert_eq!(
        judge("// run 2 => 4\n// passes: copy-prop,dce\n// has: iadd\n// has: ret\n// lacks: mov"),
        Ok(())
    );
    for comments in [
        "// Nothing.",
        "// run 2 => 5",
        "// phis = 1",
        "// copies <= 0",
        "// has: ret\n// has: iadd",
        "// lacks: iadd",
        "// count 1: mov",
        "// passes: copy-prop\n// unchanged",
        "// error: anything",
        "// run 2 => 4\n// lakcs: iadd",
    ] {
        assert!(judge(comments).is_err(), "{comments}");
    }
}
