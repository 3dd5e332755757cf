//! Replacing a loop by copies of its blocks, with SPIR-V's structure kept.
//!
//! The old header stays, as that of a loop that runs once around all the copies, so a `break` is
//! still a break. Where the body can `continue`, each copy is such a loop too:
//!
//! ```text
//! loop {                      loop {
//!   if a { continue }           loop { if a { continue }; if b { break }; continuing { on = true; break } }
//!   if b { break }              if !on { break }
//! }                             ... the next copy ...
//!                             }
//! ```
//!
//! Values cross from copy to copy, and out of the loop, in registers. The caller turns those back into
//! SSA, and has `dead-cf` dissolve the constructs that nothing needs.

use super::Effort;
use super::trips::Trips;
use crate::Context;
use crate::flow::structure::Structure;
use crate::flow::surgery::end_with_jump;
use crate::phi_rules::may_pass_through_phi;
use crate::ssa::phis_to_regs_in_block;
use hashbrown::{HashMap, HashSet};
use phiweb_cfg::Cfg;
use phiweb_ir::meaning::Allows;
use phiweb_ir::{
    Block, Builder, Constant, Cursor, Flags, Function, Globals, Inst, Instruction, Merge, Op,
    Operand, Register, Type, Use,
};

pub(super) struct LoopToCopy {
    header: Block,
    /// The merge block.
    after: Block,
    trips: Trips,
    has_continue: bool,
    /// The instructions in one copy.
    body_size: u64,
}

impl LoopToCopy {
    /// None if a value that must go in a register cannot, or if the `effort` runs out.
    pub fn new(
        function: &Function,
        globals: &Globals,
        cfg: &Cfg,
        structure: &Structure,
        header: Block,
        trips: Trips,
        effort: &mut Effort,
    ) -> Option<Self> {
        let after = function.merge(header)?.block();
        let has_continue = !falls_into_continue_target(function, cfg, structure, header);
        let mut this = Self { header, after, trips, has_continue, body_size: 0 };
        let blocks = this.blocks(function);
        let insts = blocks.iter().flat_map(|&block| function.insts(block));
        // A very wide instruction counts as several.
        let weight = |inst| 1 + (function.operands(inst).len() + function.words(inst).len()) / 16;
        this.body_size = insts.map(weight).sum::<usize>() as u64;
        effort.spend(this.body_size)?;

        let phis = function.phis(header).chain(function.phis(after));
        let escaping = escaping_values(function, &blocks).into_iter().map(|(inst, _)| inst);
        let fits_register = |inst: Inst| {
            globals.allows_register(function.result_type(inst))
                && may_pass_through_phi(function, globals, inst.value())
        };
        let mut crossing = phis.chain(escaping.filter(|&inst| !function.op(inst).is_leaf()));
        crossing.all(fits_register).then_some(this)
    }

    /// How many instructions the copies take. The last is that of the trip which the test cuts short.
    pub fn size(&self) -> u64 {
        (self.trips.count + 1) * self.body_size
    }

    /// The loop construct, with the header first. Unlike the cycle, it has the paths to a break too.
    fn blocks(&self, function: &Function) -> Vec<Block> {
        let mut blocks = vec![self.header];
        let mut seen: HashSet<Block> = HashSet::from([self.header, self.after]);
        let mut next = 0;
        while let Some(&block) = blocks.get(next) {
            let named = function
                .merge(block)
                .into_iter()
                .flat_map(|merge| std::iter::once(merge.block()).chain(merge.continue_target()));
            blocks.extend(function.successors(block).chain(named).filter(|&to| seen.insert(to)));
            next += 1;
        }
        blocks
    }

    /// Leaves no value that goes round the loop or out of it. Control flow is untouched.
    pub fn move_crossing_values(
        &self,
        function: &mut Function,
        globals: &Globals,
        context: &mut Context,
    ) {
        phis_to_regs_in_block(function, globals, context, self.header);
        phis_to_regs_in_block(function, globals, context, self.after);
        let blocks = self.blocks(function);
        // One constant serves all the copies.
        let insts = blocks.iter().flat_map(|&block| function.insts(block));
        let is_leaf = |&inst: &Inst| function.op(inst).is_leaf() && function.result(inst).is_some();
        for leaf in insts.filter(is_leaf).collect::<Vec<Inst>>() {
            function.place(leaf, Cursor::Start(function.entry()));
        }
        for (inst, sites) in escaping_values(function, &blocks) {
            let register = function.add_register(function.result_type(inst));
            let marks = function.flags(inst) & (Flags::RELAXED | Flags::NON_UNIFORM);
            function.set_register_flags(register, marks);
            function.inherit_name(register, inst);
            sites.into_iter().for_each(|site| function.rewrite_use(site, register));
            let cursor = match (function.op(inst), function.block_of(inst)) {
                (Op::Phi, Some(block)) => Cursor::AfterPhis(block),
                _ => Cursor::After(inst),
            };
            Builder::new(function, cursor).assign(register, inst.value());
        }
    }

    pub fn replace_by_copies(&self, function: &mut Function) {
        let blocks = self.blocks(function);
        let first = function.add_block();
        let mut start = first;
        for trip in 0..=self.trips.count {
            let is_last = trip == self.trips.count;
            // The last copy leaves at its test, so it never takes the way to a next one.
            let next = if is_last { self.after } else { function.add_block() };
            self.add_copy(function, &blocks, start, next, trip);
            start = next;
        }
        blocks[1..].iter().for_each(|&block| function.remove_block(block));
        while let Some(inst) = function.last_inst(self.header) {
            function.remove(inst);
        }
        let never_reached = function.add_block();
        end_with_jump(function, never_reached, self.header);
        end_with_jump(function, self.header, first);
        function.set_merge(self.header, Some(Merge::new(self.after, Some(never_reached), vec![0])));
    }

    /// Adds one trip, which begins with the empty block `start` and goes on at `next`.
    fn add_copy(
        &self,
        function: &mut Function,
        blocks: &[Block],
        start: Block,
        next: Block,
        trip: u64,
    ) {
        let is_last = trip == self.trips.count;
        let mut copies: HashMap<Block, Block> =
            blocks.iter().map(|&block| (block, function.add_block())).collect();
        let end = if self.has_continue { function.add_block() } else { self.after };
        copies.insert(self.after, end);
        let copy_of = copy_blocks(function, blocks, &copies);
        // Folding could not find these where a `break` and a `continue` meet at the end of a copy.
        for (counter, &value) in &self.trips.counters[trip as usize] {
            if function.allows(*counter, Allows::REWRITE) {
                function.replace_with_constant(copy_of[counter], value);
            }
        }
        let [header, test, latch] =
            [self.header, self.trips.test, self.trips.latch].map(|it| copies[&it]);
        end_with_jump(function, start, header);

        let condition = constant(function, self.trips.leaves_on == is_last);
        function.set_operand(terminator(function, test), 0, condition);

        let merge = function.set_merge(header, None);
        if self.has_continue {
            let continue_target = merge.and_then(|merge| merge.continue_target());
            function.set_merge(header, Some(Merge::new(end, continue_target, vec![0])));
            let goes_on = function.add_register(Type::BOOL);
            let no = constant(function, false);
            Builder::new(function, Cursor::Start(start)).assign(goes_on, no);
            break_instead_of_repeating(function, latch, header, end, goes_on);
            Builder::new(function, Cursor::End(end)).branch(goes_on, next, self.after);
        } else {
            for (slot, target) in function.successors(latch).enumerate().collect::<Vec<_>>() {
                if target == header {
                    function.set_successor(latch, slot, next);
                }
            }
        }
    }
}

/// Whether the body stays structured with no loop around it but one to break from: nothing in it
/// skips ahead to the continue target, and the header chooses nothing but whether to break.
fn falls_into_continue_target(
    function: &Function,
    cfg: &Cfg,
    structure: &Structure,
    header: Block,
) -> bool {
    let Some((after, Some(target))) =
        function.merge(header).map(|it| (it.block(), it.continue_target()))
    else {
        return false;
    };
    let has_one_way_on =
        |block| cfg.successors(block).iter().filter(|&&to| to != after).count() == 1;
    let stands_in_loop = |block| {
        block == header
            || function.merge(block).is_none() && structure.scope(block).header == Some(header)
    };
    has_one_way_on(header)
        && (target == header
            || matches!(cfg.predecessors(target), [edge] if stands_in_loop(edge.from()) && has_one_way_on(edge.from())))
}

/// The instructions of `blocks` whose values are used elsewhere, with those uses.
fn escaping_values(function: &Function, blocks: &[Block]) -> Vec<(Inst, Vec<Use>)> {
    let inside: HashSet<Block> = blocks.iter().copied().collect();
    let is_outside =
        |user: Inst| function.block_of(user).is_some_and(|block| !inside.contains(&block));
    let insts = blocks.iter().flat_map(|&block| function.insts(block));
    let with_uses = insts.filter_map(|inst| {
        let outside = function.uses(function.result(inst)?).filter(|&(user, _)| is_outside(user));
        let sites: Vec<Use> = outside.map(|(_, site)| site).collect();
        (!sites.is_empty()).then_some((inst, sites))
    });
    with_uses.collect()
}

/// Fills the `copies` of `blocks`. `copies` has every block that those name. Returns each
/// instruction's copy.
fn copy_blocks(
    function: &mut Function,
    blocks: &[Block],
    copies: &HashMap<Block, Block>,
) -> HashMap<Inst, Inst> {
    let mut pairs: Vec<(Inst, Inst)> = Vec::new();
    for &block in blocks {
        let merge = function.merge(block).map(|merge| merge.map_blocks(|named| copies[&named]));
        function.set_merge(copies[&block], merge);
        for old in function.insts(block).collect::<Vec<Inst>>() {
            let (op, operands) = (function.op(old), function.operands(old).to_vec());
            let mut words = function.words(old).to_vec();
            let blocks_named = match op {
                Op::Phi => words.len(),
                _ if op.is_terminator() => function.successors(block).len(),
                _ => 0,
            };
            for word in &mut words[..blocks_named] {
                *word = copies[&Block::from_raw(*word)].raw();
            }
            let contents = Instruction::new(op, function.result_type(old), &operands)
                .words(&words)
                .flags(function.flags(old))
                .writing(function.destination(old));
            let new = function.insert(Cursor::End(copies[&block]), contents);
            function.set_location(new, function.location(old));
            function.inherit_name(new, old);
            if !function.decorations(old).is_empty() {
                *function.decorations_mut(new) = function.decorations(old).to_vec();
            }
            pairs.push((old, new));
        }
    }
    let copy_of: HashMap<Inst, Inst> = pairs.iter().copied().collect();
    for (_, new) in pairs {
        for (site, read) in function.reads(new).collect::<Vec<(Use, Operand)>>() {
            if let Some(copy) = read.value().and_then(|value| copy_of.get(&Inst::defining(value))) {
                function.rewrite_use(site, copy.value());
            }
        }
    }
    copy_of
}

/// Makes `latch` always go to `end`, with `goes_on` set if it would have gone back to `header`.
fn break_instead_of_repeating(
    function: &mut Function,
    latch: Block,
    header: Block,
    end: Block,
    goes_on: Register,
) {
    let (old, yes) = (terminator(function, latch), constant(function, true));
    let repeats: Vec<bool> = function.successors(latch).map(|to| to == header).collect();
    let condition = function.operands(old).first().copied();
    let mut build = Builder::new(function, Cursor::Before(old));
    let would_repeat = match (&repeats[..], condition) {
        ([true, false], Some(condition)) => condition,
        ([false, true], Some(condition)) => build.op(Op::INot, Type::BOOL, &[condition]).into(),
        _ => yes,
    };
    build.assign(goes_on, would_repeat);
    build.branch(yes, end, header);
    function.remove(old);
}

fn terminator(function: &Function, block: Block) -> Inst {
    function.terminator(block).expect("a verified block ends with a terminator")
}

fn constant(function: &mut Function, value: impl Into<Constant>) -> Operand {
    Builder::new(function, Cursor::Start(function.entry())).constant(value).into()
}
