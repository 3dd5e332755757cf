//! How the structurizer's time and output grow, on graphs that are hard for it.

#[path = "../../crates/structure/tests/it/hard_graphs.rs"]
mod hard_graphs;

use std::fmt::Write;

use anyhow::{Context, Result};
use hard_graphs::{DEEP, FLAT, Shape, Targets};
use phiweb_ir::{Block, Module, parse};
use phiweb_passes::flow::structurize;
use phiweb_passes::ssa::regs_to_ssa;
use phiweb_structure::{Graph, Structurizer, Style, check};
use serde_json::{Value, json};

use crate::harness::{in_turns, on_small_stack, run_passes, seconds};

const SIZES: [usize; 2] = [10_000, 100_000];
/// For the pass, the shapes stay within SPIR-V's limits on cases and on nesting.
const FLAT_SIZES: [usize; 2] = [1_600, 16_000];
const DEEP_SIZES: [usize; 2] = [100, 1_000];

/// The names of the shapes.
pub fn names() -> impl Iterator<Item = &'static str> {
    FLAT.into_iter().chain(DEEP).map(|(name, _)| name)
}

/// The seconds in each of `runs` turns, and the size of the output, at two sizes: for the plan with
/// labels, and for the pass. Also the seconds that a million blocks take on a small stack.
pub fn measure(runs: usize, name: &str) -> Result<Value> {
    let found = FLAT.into_iter().chain(DEEP).find(|shape| shape.0 == name);
    let (_, targets) = found.with_context(|| format!("no shape {name}"))?;
    let is_deep = DEEP.iter().any(|shape| shape.0 == name);

    let graphs = SIZES.map(|last| Lists::of(Shape { last, targets }));
    // One context, as a compiler has. With fresh ones, only the larger graph pays for new pages.
    let mut structurizer = Structurizer::new();
    let mut plan = |graph: &Lists| structurizer.plan(graph, Style::Labelled).steps().len();
    let steps = graphs.each_ref().map(&mut plan);
    let plan_seconds = in_turns(runs, || graphs.each_ref().map(|graph| seconds(|| plan(graph))));

    let [small, large] =
        if is_deep { DEEP_SIZES } else { FLAT_SIZES }.map(|size| in_ssa(size, targets));
    let mut modules = [small?, large?];
    let mut context = phiweb_passes::Context::new();
    let mut pass = |module: &mut Module| {
        let (globals, functions) = module.parts_mut();
        structurize(&mut functions[0], globals, &mut context)
    };
    let pass_seconds =
        in_turns(runs, || modules.clone().map(|mut module| seconds(|| pass(&mut module))));
    modules.iter_mut().try_for_each(|module| pass(module).map(drop))?;

    let million = Lists::of(Shape { last: 1_000_000, targets });
    let small_stack = on_small_stack(|| {
        let mut structurizer = Structurizer::new();
        Ok(check(&million, Style::Labelled, structurizer.plan(&million, Style::Labelled))?)
    })?;
    Ok(json!({
        "plan": growth(plan_seconds, steps),
        "pass": growth(pass_seconds, modules.each_ref().map(words)),
        "small_stack": small_stack,
    }))
}

fn growth([small, large]: [Vec<f64>; 2], [before, after]: [usize; 2]) -> Value {
    json!({ "small": small, "large": large, "output": after as f64 / before as f64 })
}

/// Instructions and operands, so that a wide phi counts in full.
fn words(module: &Module) -> usize {
    let function = &module.functions()[0];
    function.all_insts().map(|inst| 1 + function.operands(inst).len()).sum()
}

/// A function in SSA form in which every block changes one variable.
fn in_ssa(last: usize, targets: Targets) -> Result<Module> {
    let mut text =
        "fn @f(%n: i32, %c: bool) -> i32 {\nreg $x: i32\nentry:\n$x = mov %n\njump at0\n"
            .to_owned();
    for (at, targets) in Lists::of(Shape { last, targets }).0.iter().enumerate() {
        let targets: Vec<usize> = targets.iter().map(|target| target.index()).collect();
        writeln!(text, "at{at}:\n$x = iadd $x, %n")?;
        match &targets[..] {
            [] => writeln!(text, "ret $x")?,
            [only] => writeln!(text, "jump at{only}")?,
            [then, otherwise] => writeln!(text, "br %c, at{then}, at{otherwise}")?,
            [default, cases @ ..] => {
                let cases = cases.iter().enumerate().map(|(n, to)| format!(", [{n}: at{to}]"));
                writeln!(text, "switch $x, at{default}{}", String::from_iter(cases))?;
            }
        }
    }
    let mut module = parse(&(text + "}"))?;
    run_passes(&mut module, &[regs_to_ssa])?;
    Ok(module)
}

/// A shape's edges in memory, so that computing them is not timed.
struct Lists(Vec<Vec<Block>>);

impl Lists {
    fn of(shape: Shape) -> Self {
        Self((0..=shape.last).map(|at| shape.successors(Block::new(at)).collect()).collect())
    }
}

impl Graph for Lists {
    fn block_bound(&self) -> usize {
        self.0.len()
    }

    fn entry(&self) -> Block {
        Block::new(0)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.0[block.index()].iter().copied()
    }
}
