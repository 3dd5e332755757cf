//! `phiweb-example-wasm` on real programs, beside binaryen.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::Bench;
use super::report::Goal::{AtLeast, AtMost};
use super::report::Unit::{Count, Milliseconds, Times};
use super::report::{Columns, Figure, Report, listed, ratio};
use super::turns::Turns;
use super::usage::Usage;
use crate::process::Run;
use crate::tools;
use crate::wasm::{EXAMPLE, programs};

const PEER_PASSES: [&str; 3] = ["--coalesce-locals", "--vacuum", "--reorder-locals"];

const ALL: &str = "All";

/// What `wasm-size` prints, in its order.
const SIZES: [&str; 3] = ["Locals", "Copies", "Bytes of code"];
const CODE: usize = 2;
type Sizes = [Figure; 3];

struct Measured {
    name: &'static str,
    input: Sizes,
    theirs: Sizes,
    ours: Sizes,
    restructured: Sizes,
    their_cpu: Turns,
    our_cpu: Turns,
}

pub fn build(bench: &Bench) -> Result<()> {
    bench.build(&["--package", EXAMPLE, "--bins", "--examples"])
}

pub fn measure(bench: &Bench) -> Result<Report> {
    let wanted = Vec::from_iter(programs::ALL.into_iter().filter(|it| bench.wants(it.name())));
    let mut measured = Vec::new();
    for program in wanted {
        let peer = bench.optional("wasm-opt", tools::WASM_OPT.find());
        if let Some(module) = bench.optional(program.name(), program.module()) {
            measured.push(measure_one(bench, program.name(), &module, peer.as_deref())?);
        }
    }
    if measured.len() == programs::ALL.len() {
        measured.push(total(&measured));
    }

    let mut table = Columns::new(&measured, |m| m.name);
    for (index, size) in SIZES.into_iter().enumerate() {
        table.heading(size);
        table.row("Input", Count, |m| m.input[index]);
        table.row("wasm-opt", Count, |m| m.theirs[index]);
        table.row("phiweb", Count, |m| m.ours[index]);
        table.goal("Ratio", Times, AtMost(1.0), |m| ratio(m.ours[index], m.theirs[index]));
    }
    let growth = |m: &Measured| ratio(m.restructured[CODE], m.input[CODE]);
    table.goal("With `--restructure`, over the input", Times, AtMost(1.03), growth);
    table.heading("CPU time");
    table.row("wasm-opt", Milliseconds, |m| m.their_cpu.median());
    table.row("phiweb", Milliseconds, |m| m.our_cpu.median());
    let each = programs::ALL.map(|program| (program.name(), AtLeast(3.0)));
    let goals = [&each[..], &[(ALL, AtLeast(10.0))]].concat();
    table.goals("Speed-up", Times, &goals, |m| m.their_cpu.over(&m.our_cpu));
    if let Some(all) = measured.last().filter(|last| last.name == ALL) {
        let speed_up = listed(&[all], |m| m.their_cpu.over(&m.our_cpu).median());
        let (ours, theirs) = (Count.show(all.ours[0]), Count.show(all.theirs[0]));
        let text = format!("{ours} locals against {theirs}, {speed_up} times less CPU time");
        table.headline("wasm", text);
    }
    Ok(table.finish())
}

fn measure_one(
    bench: &Bench,
    name: &'static str,
    input: &Path,
    peer: Option<&Path>,
) -> Result<Measured> {
    let [ours, theirs, restructured] =
        ["ours", "theirs", "restructured"].map(|name| bench.work.join(format!("{name}.wasm")));
    let run_peer = |peer| {
        let mut command = Command::new(peer);
        command.env("BINARYEN_CORES", "1").args(["--all-features", "--no-validation"]);
        Usage::of(command.args(PEER_PASSES).arg(input).arg("-o").arg(&theirs))
    };
    // One turn on all three programs takes wasm-opt some twenty seconds.
    let [our_cpu, their_cpu] = Turns::play(bench.turns().div_ceil(4), || {
        let theirs = peer.map(run_peer).transpose()?;
        let ours = Usage::of(bench.command(EXAMPLE).args([input, &ours]))?;
        Ok([Some(ours.cpu), theirs.map(|usage| usage.cpu)])
    })?;
    bench.command(EXAMPLE).args([input, &restructured]).arg("--restructure").read()?;
    let sizes = |module: &Path| -> Result<Sizes> {
        Ok(serde_json::from_str(&bench.command("examples/wasm-size").arg(module).read()?)?)
    };
    Ok(Measured {
        name,
        input: sizes(input)?,
        theirs: if peer.is_some() { sizes(&theirs)? } else { Sizes::default() },
        ours: sizes(&ours)?,
        restructured: sizes(&restructured)?,
        their_cpu,
        our_cpu,
    })
}

fn total(all: &[Measured]) -> Measured {
    let sizes = |of: fn(&Measured) -> Sizes| {
        std::array::from_fn(|index| all.iter().map(|m| of(m)[index]).sum())
    };
    let time = |of: fn(&Measured) -> &Turns| Turns::summed(all.iter().map(of));
    Measured {
        name: ALL,
        input: sizes(|m| m.input),
        theirs: sizes(|m| m.theirs),
        ours: sizes(|m| m.ours),
        restructured: sizes(|m| m.restructured),
        their_cpu: time(|m| &m.their_cpu),
        our_cpu: time(|m| &m.our_cpu),
    }
}
