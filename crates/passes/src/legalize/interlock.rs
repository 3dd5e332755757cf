//! A fragment shader must begin and end its interlocked section exactly once, but DXC puts a section
//! around each access to a rasterizer-ordered view. One that covers them all takes their place.

use crate::{Context, PassError};
use hashbrown::HashSet;
use index_vec::{IndexVec, index_vec};
use phiweb_cfg::Cfg;
use phiweb_ir::numbers::op::{
    BEGIN_INVOCATION_INTERLOCK_EXT as BEGIN, END_INVOCATION_INTERLOCK_EXT as END,
};
use phiweb_ir::{
    Block, Builder, Carried, Cursor, Effects, Function, Global, Inst, Module, Op, Type,
};

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Before,
    Inside,
    After,
}

/// Whether a section may run other than once.
pub(super) fn is_misplaced(module: &Module, context: &mut Context) -> bool {
    let entry_points: HashSet<Global> = module.globals().entry_points().collect();
    module.functions().iter().filter(|function| has_marks(function)).any(|function| {
        !entry_points.contains(&function.global())
            || needs_joining(function, context.analyses.cfg(function))
    })
}

/// Mends each entry point, unless a function that was not inlined has a part in some section.
pub(super) fn place(module: &mut Module, context: &mut Context) -> bool {
    let (globals, functions) = module.parts_mut();
    let entry_points: HashSet<Global> = globals.entry_points().collect();
    let marked: Vec<&mut Function> = functions.iter_mut().filter(|it| has_marks(it)).collect();
    if let Some(callee) = marked.iter().find(|it| !entry_points.contains(&it.global())) {
        let cause = "it could not be inlined, so its interlock may run other than once";
        context.warn(PassError::new(callee, globals, cause));
        return false;
    }
    let mut changed = false;
    for function in marked {
        if needs_joining(function, context.analyses.cfg(function)) {
            join_sections(function, context);
            changed = true;
        }
    }
    changed
}

fn is_mark(function: &Function, inst: Inst) -> bool {
    matches!(function.carried_opcode(inst), Some(BEGIN | END))
}

fn has_marks(function: &Function) -> bool {
    function.all_insts().any(|inst| is_mark(function, inst))
}

fn returns(function: &Function, block: Block) -> bool {
    function.terminator(block).is_some_and(|last| function.op(last) == Op::Return)
}

/// Unless beginnings and ends come in pairs, it is not known what they were meant to cover.
fn needs_joining(function: &Function, cfg: &Cfg) -> bool {
    alternates(function, cfg, Phase::Before) && !alternates(function, cfg, Phase::After)
}

/// Whether beginnings and ends take turns on every path to a return. If an end leads to the phase
/// `After`, there must be just one of each.
fn alternates(function: &Function, cfg: &Cfg, ended: Phase) -> bool {
    let mut at_start: IndexVec<Block, Option<Phase>> = index_vec![None; function.block_bound()];
    cfg.reverse_postorder().all(|block| {
        let mut phase = *at_start[block].get_or_insert(Phase::Before);
        for inst in function.insts(block) {
            phase = match (function.carried_opcode(inst), phase) {
                (Some(BEGIN), Phase::Before) => Phase::Inside,
                (Some(END), Phase::Inside) => ended,
                (Some(BEGIN | END), _) => return false,
                _ => phase,
            };
        }
        (phase == ended || !returns(function, block))
            && cfg.successors(block).iter().all(|&to| *at_start[to].get_or_insert(phase) == phase)
    })
}

/// The section begins and ends in blocks that are in no loop, and that every path to a return passes.
/// If no such block follows all the old sections, it ends at each return.
fn join_sections(function: &mut Function, context: &mut Context) {
    let (cfg, dominators, loops) = context.analyses.loops(function);
    let old: Vec<Inst> = function.all_insts().filter(|&inst| is_mark(function, inst)).collect();
    let marked = old.iter().filter_map(|&inst| function.block_of(inst));
    let marked: Vec<Block> = marked.filter(|&block| cfg.is_reachable(block)).collect();
    let exits: Vec<Block> =
        cfg.preorder().iter().copied().filter(|&block| returns(function, block)).collect();
    let once_above = |blocks: &[Block]| {
        let common = |a, b| dominators.common_dominator(a, b).unwrap_or(cfg.entry());
        let lowest = blocks.iter().copied().reduce(common);
        std::iter::successors(lowest, |&block| dominators.idom(block))
            .filter(|&block| loops.depth(block) == 0)
    };
    let first = once_above(&[&marked[..], &exits].concat()).next().unwrap_or(cfg.entry());
    let leads_to_mark = leading_to(function, cfg, marked);
    let last = once_above(&exits)
        .take_while(|&block| !leads_to_mark[block] && dominators.dominates(first, block))
        .last();

    let marks_of = |block| function.insts(block).filter(|&inst| is_mark(function, inst));
    let begin = marks_of(first).next().map_or(Cursor::BeforeTerminator(first), Cursor::Before);
    let end_in = |block| match marks_of(block).last() {
        Some(mark) => Cursor::After(mark),
        None if block == first => Cursor::BeforeTerminator(block),
        None => Cursor::AfterPhis(block),
    };
    let ends: Vec<Cursor> = match last {
        Some(block) => vec![end_in(block)],
        None => exits.into_iter().map(Cursor::BeforeTerminator).collect(),
    };
    for (opcode, cursor) in [(BEGIN, begin)].into_iter().chain(ends.into_iter().map(|it| (END, it)))
    {
        let mark = Carried::new(opcode, Effects::all(), Vec::new());
        Builder::new(function, cursor).carried(Op::Carried, Type::VOID, &mark, &[]);
    }
    function.remove_all(old);
}

/// By block, whether one of `targets` may run after it.
fn leading_to(function: &Function, cfg: &Cfg, mut targets: Vec<Block>) -> IndexVec<Block, bool> {
    let mut leads = index_vec![false; function.block_bound()];
    while let Some(block) = targets.pop() {
        for edge in cfg.predecessors(block) {
            if !std::mem::replace(&mut leads[edge.from()], true) {
                targets.push(edge.from());
            }
        }
    }
    leads
}
