//! Deleting what nothing reaches, after edges were dropped or redirected.
//!
//! An unreachable block that a reachable header names stays as an empty *stub*. A continue target's
//! stub keeps the loop's back edge. A merge block's is `unreachable`, except within a continue
//! construct, where every path must lead on to the back edge.

use super::structure::Structure;
use super::surgery::end_with_jump;
use crate::Analyses;
use hashbrown::{HashMap, HashSet};
use index_vec::{IndexVec, index_vec};
use phiweb_ir::{Block, Builder, Cursor, Function, Inst, Op, Operand, Type, Value};

/// One `undef` for each type, at the start of the entry.
#[derive(Default)]
pub(crate) struct Undefs(HashMap<Type, Value>);

impl Undefs {
    pub fn get(&mut self, function: &mut Function, ty: Type) -> Operand {
        let start = Cursor::Start(function.entry());
        (*self.0.entry(ty).or_insert_with(|| Builder::new(function, start).undef(ty))).into()
    }
}

/// Deletes the unreachable blocks, and gives every phi one source for each predecessor: those that
/// are new or stubs get `undef`. The caller sees to other uses of the values deleted.
pub(crate) fn prune(function: &mut Function, analyses: &mut Analyses) -> bool {
    let before = function.revision();
    let cfg = analyses.cfg(function);
    if !cfg.unreachable().is_empty() {
        let (mut live_merges, mut live_loops) = (HashSet::new(), HashMap::new());
        for &header in cfg.preorder() {
            if let Some(merge) = function.merge(header) {
                live_merges.insert(merge.block());
                live_loops.extend(merge.continue_target().map(|target| (target, header)));
            }
        }
        let is_merge_stub =
            |block: &Block| live_merges.contains(block) && !live_loops.contains_key(block);
        let has_merge_stubs = cfg.unreachable().iter().any(is_merge_stub);
        let structure =
            if has_merge_stubs { Structure::of(function) } else { Structure::default() };
        for &block in cfg.unreachable() {
            if let Some(&header) = live_loops.get(&block) {
                make_stub(function, block, Some(header));
            } else if live_merges.contains(&block) {
                make_stub(function, block, way_on(function, &structure, block));
            } else {
                function.remove_block(block);
            }
        }
    }
    match_phis_to_edges(function, analyses);
    function.revision() != before
}

/// Where the stub of the merge block `block` must jump.
fn way_on(function: &Function, structure: &Structure, block: Block) -> Option<Block> {
    let scope = structure.scope(block);
    let header = scope.header.filter(|_| scope.within_continue)?;
    scope.continued_loop().or_else(|| Some(function.merge(header)?.block()))
}

fn make_stub(function: &mut Function, block: Block, target: Option<Block>) {
    let op = if target.is_some() { Op::Jump } else { Op::Unreachable };
    let is_stub = function.first_inst(block).is_some_and(|first| function.op(first) == op)
        && function.successors(block).eq(target)
        && function.merge(block).is_none();
    if is_stub {
        return;
    }
    function.set_merge(block, None);
    while let Some(last) = function.last_inst(block) {
        function.remove(last);
    }
    match target {
        Some(target) => end_with_jump(function, block, target),
        None => _ = Builder::new(function, Cursor::End(block)).unreachable(),
    }
}

fn match_phis_to_edges(function: &mut Function, analyses: &mut Analyses) {
    let cfg = analyses.cfg(function);
    // For the phi at hand: its source from each block. Older entries name older phis.
    let mut known: IndexVec<Block, Option<(Inst, Operand)>> = IndexVec::new();
    let (mut undefs, mut phis, mut predecessors) = (Undefs::default(), Vec::new(), Vec::new());
    for &block in cfg.preorder() {
        phis.extend(function.phis(block));
        if phis.is_empty() {
            continue;
        }
        if known.is_empty() {
            known = index_vec![None; function.block_bound()];
        }
        predecessors.clear();
        predecessors.extend(cfg.predecessors(block).iter().map(|edge| edge.from()));
        predecessors.dedup();
        for phi in phis.drain(..) {
            for (from, source) in function.phi_sources(phi) {
                if cfg.is_reachable(from) || is_undef(function, source) {
                    known[from] = Some((phi, source));
                }
            }
            let source =
                |from: Block| known[from].filter(|&(of, _)| of == phi).map(|found| found.1);
            if function.operands(phi).len() == predecessors.len()
                && predecessors.iter().all(|&from| source(from).is_some())
            {
                continue;
            }
            let ty = function.result_type(phi);
            let sources: Vec<_> = predecessors
                .iter()
                .map(|&from| (from, source(from).unwrap_or_else(|| undefs.get(function, ty))))
                .collect();
            function.set_phi_sources(phi, sources);
        }
    }
}

/// Whether `operand` reads an `undef` that is still in the function.
pub(crate) fn is_undef(function: &Function, operand: Operand) -> bool {
    let inst = operand.value().map(Inst::defining);
    inst.is_some_and(|inst| function.op(inst) == Op::Undef && function.block_of(inst).is_some())
}
