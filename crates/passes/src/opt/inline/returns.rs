//! Leaving a function with one return, outside every construct.
//!
//! Without annotations the returns just jump to one block. With them, the body goes in a construct
//! that runs once, and each return becomes a break from it. A break may leave only the innermost
//! loop or switch: SPIR-V allows one from a case to the loop around it, but naga reads that as a break
//! from the switch. So a return in either leaves it with a flag set, and a new merge block, the
//! *gate*, passes it on outwards.

use crate::Context;
use crate::flow::phi_index::PhiIndex;
use crate::flow::prune::Undefs;
use crate::flow::reload::mend_what_allows_no_phi;
use crate::flow::structure::{Structure, ends_with, merges_bind};
use crate::flow::surgery::{end_with_jump, end_with_wrapper, move_tail, selection};
use crate::ssa::repair_in_proportion;
use index_vec::{IndexVec, index_vec};
use phiweb_cfg::Cfg;
use phiweb_ir::{Block, Builder, Cursor, Function, Globals, Inst, Merge, Op, Operand, Type};

/// Bounds the sources that the gates add to phis.
const SOURCES_PER_INST: usize = 32;

/// A block that is to leave a loop, a switch or the whole body, with the function's result.
#[derive(Clone, Copy)]
struct Leaver {
    block: Block,
    result: Option<Operand>,
}

/// None if that takes a phi of a type that allows none, or too many phis; `function` is then spoiled.
/// In a continue construct every path must lead on, so there `unreachable` counts as a return.
pub(super) fn join_returns(
    function: &mut Function,
    within_continue: bool,
    globals: &Globals,
    context: &mut Context,
) -> Option<()> {
    let structure =
        if merges_bind(globals) { Structure::of(function) } else { Structure::default() };
    let returns = |&block: &Block| {
        ends_with(function, block, Op::Return)
            || within_continue && ends_with(function, block, Op::Unreachable)
    };
    let blocks: Vec<Block> = function.blocks().filter(returns).collect();
    match blocks[..] {
        [] => return Some(()),
        [only]
            if ends_with(function, only, Op::Return) && structure.scope(only).header.is_none() =>
        {
            return Some(());
        }
        _ => {}
    }
    let ty = function.return_type();
    if ty != Type::VOID && !globals.allows_phi(ty) && blocks.len() > 1 {
        return None;
    }

    let cfg = context.analyses.cfg(function);
    let mut joiner = Joiner {
        leaving_construct: index_vec![Vec::new(); function.block_bound()],
        leaving_body: Vec::new(),
        undefs: Undefs::default(),
        structure: &structure,
    };
    for block in blocks {
        let result = joiner.result_of(function, block);
        joiner.leave_from(block, Leaver { block, result });
    }
    let (mut has_gates, mut sources_left) = (false, SOURCES_PER_INST * function.inst_bound());
    for &header in cfg.postorder() {
        let leavers = std::mem::take(&mut joiner.leaving_construct[header]);
        if !leavers.is_empty() {
            if ty != Type::VOID && !globals.allows_phi(ty) {
                return None;
            }
            // Each phi after the construct gets a source from each return in it.
            let phis = function.phis(function.merge(header)?.block()).count();
            sources_left = sources_left.checked_sub(phis * leavers.len())?;
            joiner.pass_through_merge(function, cfg, header, &leavers)?;
            has_gates = true;
        }
    }
    joiner.finish(function);
    // What a construct defines no longer dominates the code after it, which a return now seems to reach.
    if has_gates {
        mend_what_allows_no_phi(function, globals, context).ok()?;
        repair_in_proportion(function, globals, context).ok()?;
    }
    Some(())
}

struct Joiner<'a> {
    structure: &'a Structure,
    /// By the header of the loop or switch.
    leaving_construct: IndexVec<Block, Vec<Leaver>>,
    leaving_body: Vec<Leaver>,
    undefs: Undefs,
}

impl Joiner<'_> {
    fn result_of(&mut self, function: &mut Function, block: Block) -> Option<Operand> {
        let ty = Some(function.return_type()).filter(|&ty| ty != Type::VOID)?;
        let returned = function.operands(function.terminator(block)?).first().copied();
        Some(returned.unwrap_or_else(|| self.undefs.get(function, ty)))
    }

    /// Notes that `leaver`, which is nested as `place` is, must leave what surrounds it.
    fn leave_from(&mut self, place: Block, leaver: Leaver) {
        match self.structure.scope(place).breakable {
            Some(header) => self.leaving_construct[header].push(leaver),
            None => self.leaving_body.push(leaver),
        }
    }

    /// Gives a loop or switch a new merge block, which goes on to the old one unless it was reached by one
    /// of `leavers`.
    fn pass_through_merge(
        &mut self,
        function: &mut Function,
        cfg: &Cfg,
        header: Block,
        leavers: &[Leaver],
    ) -> Option<()> {
        let old = function.merge(header)?.clone();
        let (after, gate) = (old.block(), function.add_block());
        function.set_merge(
            header,
            Some(Merge::new(gate, old.continue_target(), old.control().to_vec())),
        );
        let mut breakers = Vec::new();
        for edge in cfg.predecessors(after) {
            if !self.structure.is_back_edge(edge.from(), after) {
                function.set_successor(edge.from(), edge.slot(), gate);
                breakers.push(edge.from());
            }
        }
        breakers.dedup();
        leavers.iter().for_each(|leaver| send(function, leaver.block, gate));

        for phi in function.phis(after).collect::<Vec<Inst>>() {
            let (ty, flags) = (function.result_type(phi), function.flags(phi));
            let (mut kept, mut moved): (Vec<_>, Vec<_>) = function
                .phi_sources(phi)
                .partition(|&(from, _)| self.structure.is_back_edge(from, after));
            let undef = self.undefs.get(function, ty);
            moved.extend(leavers.iter().map(|leaver| (leaver.block, undef)));
            let joined = Builder::new(function, Cursor::End(gate)).with_flags(flags).phi(ty, moved);
            kept.push((gate, joined.into()));
            function.set_phi_sources(phi, kept);
        }
        let result = (function.return_type() != Type::VOID).then(|| {
            let undef = self.undefs.get(function, function.return_type());
            let others = breakers.iter().map(|&block| Leaver { block, result: Some(undef) });
            join_results(function, gate, leavers.iter().copied().chain(others))
        });
        let mut build = Builder::new(function, Cursor::Start(function.entry()));
        let (no, yes) = (build.constant(false).into(), build.constant(true).into());
        build.move_to(Cursor::End(gate));
        let flags = breakers.iter().map(|&block| (block, no));
        let has_returned =
            build.phi(Type::BOOL, flags.chain(leavers.iter().map(|it| (it.block, yes))));
        // The first target is set when it exists.
        build.branch(has_returned, after, after);
        self.leave_from(header, Leaver { block: gate, result });
        Some(())
    }

    fn finish(self, function: &mut Function) {
        let exit = function.add_block();
        self.leaving_body.iter().for_each(|leaver| send(function, leaver.block, exit));
        let result = match self.leaving_body[..] {
            _ if function.return_type() == Type::VOID => None,
            [only] => only.result,
            _ => Some(join_results(function, exit, self.leaving_body.iter().copied())),
        };
        Builder::new(function, Cursor::End(exit)).ret(result);
        if !self.structure.is_empty() {
            wrap(function, exit);
        }
    }
}

/// Makes a return, or a gate's first edge, go to `target`.
fn send(function: &mut Function, block: Block, target: Block) {
    match ends_with(function, block, Op::Branch) {
        true => function.set_successor(block, 0, target),
        false => end_with_jump(function, block, target),
    }
}

fn join_results(
    function: &mut Function,
    block: Block,
    leavers: impl Iterator<Item = Leaver>,
) -> Operand {
    let (ty, sources) =
        (function.return_type(), leavers.filter_map(|it| Some((it.block, it.result?))));
    Builder::new(function, Cursor::End(block)).phi(ty, sources).into()
}

/// Puts the body in a switch that merges at `exit`. The entry's variables move too, and the copying
/// hoists them.
fn wrap(function: &mut Function, exit: Block) {
    let (entry, body) = (function.entry(), function.add_block());
    let Some(first) = function.first_inst(entry) else { return };
    move_tail(function, &mut PhiIndex::default(), first, entry, body);
    let merge = function.set_merge(entry, None);
    function.set_merge(body, merge);
    end_with_wrapper(function, entry, body);
    function.set_merge(entry, selection(exit));
}
