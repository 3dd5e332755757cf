//! The passes into SSA and out again, beside LLVM's mem2reg and NIR.

use anyhow::Result;
use serde_json::Value;

use super::llvm::Llvm;
use super::programs::Workload;
use super::report::Goal::{AtLeast, AtMost};
use super::report::Unit::{Count, Milliseconds, Times};
use super::report::{Columns, Figure, Report, listed, ratio};
use super::turns::Turns;
use super::{Bench, figure};

const INTO: &str = "vars-to-ssa";
const OUT: &str = "from-ssa-phi-webs";

/// Mesa's NIR 25.0.7 is no library, so it was measured apart from this benchmark.
#[derive(Clone, Copy)]
pub struct Nir {
    /// The time of its from_ssa over that of mem2reg, called as here.
    pub time_over_mem2reg: f64,
    /// What it left of the skeleton without the program's own phis.
    pub copies: f64,
}

struct Measured {
    name: &'static str,
    size: Value,
    into: Turns,
    cold: Turns,
    out: Turns,
    mem2reg: Turns,
    phis: Figure,
    mem2reg_phis: Figure,
    baselines: Value,
    nir: Nir,
    copies_beside_nir: Figure,
}

pub fn measure(bench: &Bench) -> Result<Report> {
    let llvm = bench.optional("LLVM's mem2reg", Llvm::build());
    let measured = bench.programs().into_iter().map(|it| measure_one(bench, &it, llvm.as_ref()));
    Ok(report(&measured.collect::<Result<Vec<_>>>()?))
}

fn measure_one(bench: &Bench, workload: &Workload, llvm: Option<&Llvm>) -> Result<Measured> {
    let skeleton = &workload.skeleton;
    let round_trip = ["--passes", &format!("{INTO},copy-prop,{OUT}")];
    let (mut phis, mut mem2reg_phis) = (None, None);
    let [mem2reg, into, cold, out] = Turns::play(bench.turns(), || {
        let promotion = llvm.map(|llvm| llvm.promote(&workload.llvm_ir)).transpose()?;
        let into = bench.phiweb_stats(skeleton, &["--passes", INTO])?;
        (phis, mem2reg_phis) = (into.phis_added(), promotion.map(|it| it.phis_added));
        Ok([
            promotion.map(|it| it.seconds),
            into.seconds_in(|pass| pass == INTO),
            figure(&bench.ask("measure", "cold", &[skeleton])?, "seconds"),
            bench.phiweb_stats(skeleton, &round_trip)?.seconds_in(|pass| pass == OUT),
        ])
    })?;
    Ok(Measured {
        name: workload.name,
        size: bench.ask("measure", "size", &[skeleton])?,
        baselines: bench.ask("measure", "copies", &[skeleton])?,
        copies_beside_nir: bench.phiweb_stats(&workload.without_phis, &round_trip)?.copies(),
        nir: workload.nir,
        into,
        cold,
        out,
        mem2reg,
        phis,
        mem2reg_phis,
    })
}

fn report(measured: &[Measured]) -> Report {
    let warm = |m: &Measured| m.mem2reg.over(&m.into);
    let cold = |m: &Measured| m.mem2reg.over(&m.cold);
    let over_nir = |m: &Measured| m.mem2reg.times(m.nir.time_over_mem2reg).over(&m.out);
    let baseline = |name: &'static str| move |m: &Measured| figure(&m.baselines, name);

    let mut table = Columns::new(measured, |m| m.name);
    table.row("Functions", Count, |m| figure(&m.size, "functions"));
    table.row("Instructions", Count, |m| figure(&m.size, "instructions"));

    table.heading("Into SSA");
    table.row("LLVM's dominators and mem2reg", Milliseconds, |m| m.mem2reg.median());
    table.row("`vars-to-ssa`", Milliseconds, |m| m.into.median());
    table.goals("Speed-up", Times, &[("SQLite", AtLeast(6.0)), ("Lua", AtLeast(5.0))], warm);
    table.row("Speed-up with cold caches", Times, cold);
    table.row("Phis added: mem2reg", Count, |m| m.mem2reg_phis);
    table.row("Phis added: phiweb", Count, |m| m.phis);
    table.goal("Ours over theirs", Times, AtMost(1.0), |m| ratio(m.phis, m.mem2reg_phis));

    table.heading("Out of SSA");
    table.row("`from-ssa-phi-webs`", Milliseconds, |m| m.out.median());
    table.goal("Speed-up over NIR, estimated", Times, AtLeast(8.0), over_nir);
    table.row("Copies: naive", Count, baseline("naive"));
    table.row("Copies: NIR's rule, critical edges split", Count, baseline("nir_split"));
    table.row("Copies: phiweb", Count, baseline("ours"));
    table.row("Copies without the program's own phis: NIR", Count, |m| Some(m.nir.copies));
    table.row("Copies without the program's own phis: phiweb", Count, |m| m.copies_beside_nir);

    let speed_ups = |of: &dyn Fn(&Measured) -> Turns| listed(measured, |m| of(m).median());
    let counts = |of: fn(&Measured) -> Figure| {
        measured.iter().map(|m| Count.show(of(m))).collect::<Vec<_>>().join(" and ")
    };
    let (warm, cold, over_nir) = (speed_ups(&warm), speed_ups(&cold), speed_ups(&over_nir));
    let (ours, nir) = (counts(|m| m.copies_beside_nir), counts(|m| Some(m.nir.copies)));
    table.headline("into", format!("{warm} times as fast ({cold} with cold caches)"));
    table.headline(
        "out",
        format!("An estimated {over_nir} times as fast; {ours} copies against {nir}"),
    );
    table.finish()
}
