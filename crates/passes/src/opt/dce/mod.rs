//! `dce`: removes what no side effect depends on, by marking and sweeping, so dead cycles go too.
//!
//! A write to a register or to a local variable matters only if something live reads it. Debug
//! information keeps only constants alive, and goes with what it describes. Control flow is untouched.
//! What feeds only a lane or a member that nothing reads is dead too: see [`parts`].

mod parts;

use crate::flow::prune::Undefs;
use crate::{Context, PassError};
use hashbrown::HashSet;
use parts::Parts;
use phiweb_ir::{Effects, Function, Globals, Index, Inst, Op, Operand, Register, Source};

/// A store that is further than this from its variable is taken to matter.
const LONGEST_CHAIN: usize = 16;
const NONE: u32 = u32::MAX;

/// Removes unused instructions, those that feed only unused lanes or members, and registers and local variables that are never read.
pub fn dce(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    let before = function.revision();
    let marks = &mut context.dce;
    marks.remove_dead(function, globals);
    if marks.cut_off_dead_parts(function) {
        // Some constants may have lost their last reader.
        marks.remove_dead(function, globals);
    }
    Ok(function.revision() != before)
}

/// What can be live: the instructions, then the registers.
#[derive(Debug, Default)]
pub(crate) struct Marks {
    live: Vec<Parts>,
    /// For a variable or register, its latest write. For a write, the one before.
    writes: Vec<u32>,
    pending: Vec<Inst>,
    debug_insts: Vec<Inst>,
    /// The `vec`s, `construct`s and `insert`s that were only partly live when they were visited.
    partly_live: Vec<Inst>,
}

fn register_row(function: &Function, register: Register) -> usize {
    function.inst_bound() + register.index()
}

impl Marks {
    fn remove_dead(&mut self, function: &mut Function, globals: &Globals) {
        self.find_roots(function, globals);
        self.spread(function, globals);
        self.sweep(function);
    }

    #[inline(never)]
    fn find_roots(&mut self, function: &Function, globals: &Globals) {
        let rows = function.inst_bound() + function.register_bound();
        self.live.clear();
        self.live.resize(rows, Parts::NONE);
        self.writes.clear();
        self.writes.resize(rows, NONE);
        self.debug_insts.clear();
        self.partly_live.clear();
        function.all_insts().for_each(|inst| {
            let effects = globals.effects(function, inst);
            let written =
                function.destination(inst).map(|to| register_row(function, to.register()));
            if function.op(inst) == Op::Debug {
                self.debug_insts.push(inst);
            } else if !effects.contains(Effects::WRITES) {
                written.inspect(|&row| self.add_write(row, inst));
            } else if let Some(variable) =
                stored_local(function, inst).filter(|_| effects != Effects::all())
            {
                self.add_write(variable.index(), inst);
            } else {
                self.mark(inst, Parts::ALL);
            }
        });
    }

    fn add_write(&mut self, row: usize, write: Inst) {
        self.writes[write.index()] = std::mem::replace(&mut self.writes[row], write.raw());
    }

    #[inline]
    fn is_live(&self, row: usize) -> bool {
        self.live[row] != Parts::NONE
    }

    #[inline]
    fn mark(&mut self, inst: Inst, parts: Parts) {
        if self.live[inst.index()].add(parts) {
            self.pending.push(inst);
        }
    }

    fn mark_writes(&mut self, row: usize) {
        let mut write = std::mem::replace(&mut self.writes[row], NONE);
        while write != NONE {
            self.mark(Inst::from_raw(write), Parts::ALL);
            write = self.writes[write as usize];
        }
    }

    #[inline(never)]
    fn spread(&mut self, function: &Function, globals: &Globals) {
        while let Some(inst) = self.pending.pop() {
            let (op, live) = (function.op(inst), self.live[inst.index()]);
            if parts::needs_less(function, globals, inst, live) {
                self.spread_parts(function, inst, live);
                continue;
            }
            self.live[inst.index()] = Parts::ALL;
            let read =
                if op == Op::Extract { parts::extracted(function, inst) } else { Parts::ALL };
            for &operand in function.operands(inst) {
                self.mark_read(function, operand, read);
            }
            if let Some(destination) = function.destination(inst) {
                self.live[register_row(function, destination.register())] = Parts::ALL;
                self.mark_index(function, destination.index());
            } else if op == Op::Variable {
                self.mark_writes(inst.index());
            }
        }
    }

    #[inline(never)]
    fn spread_parts(&mut self, function: &Function, inst: Inst, live: Parts) {
        if matches!(function.op(inst), Op::Vec | Op::Construct | Op::Insert) {
            self.partly_live.push(inst);
        }
        for (operand, read) in parts::needs(function, inst, live) {
            // An `undef` would be no cheaper than a constant.
            let is_leaf = operand.value().is_some_and(|it| function.defining_op(it).is_leaf());
            self.mark_read(function, operand, if is_leaf { Parts::ALL } else { read });
        }
    }

    #[inline(always)]
    fn mark_read(&mut self, function: &Function, operand: Operand, read: Parts) {
        match operand.source() {
            Source::Value(value) => {
                self.mark(Inst::defining(value), read.before(operand.swizzle()))
            }
            Source::Register(register) => self.mark_register(function, register, operand.index()),
        }
    }

    #[inline(never)]
    fn mark_register(&mut self, function: &Function, register: Register, index: Option<Index>) {
        self.live[register_row(function, register)] = Parts::ALL;
        self.mark_writes(register_row(function, register));
        self.mark_index(function, index);
    }

    fn mark_index(&mut self, function: &Function, index: Option<Index>) {
        if let Some(Index::Dynamic(operand)) = index {
            self.mark_read(function, operand, Parts::ALL);
        }
    }

    /// Says whether that changed anything.
    fn cut_off_dead_parts(&mut self, function: &mut Function) -> bool {
        let mut insts = std::mem::take(&mut self.partly_live);
        insts.sort_unstable();
        insts.dedup();
        let mut undefs = Undefs::default();
        insts.retain(|&inst| {
            let live = self.live[inst.index()];
            live != Parts::ALL && parts::cut_off(function, &mut undefs, inst, live)
        });
        let has_changed = !insts.is_empty();
        if !self.debug_insts.is_empty() {
            self.remove_debug_values(function, insts);
        }
        has_changed
    }

    /// A debugger would show the dead parts of the `changed` values, and of those made from them.
    fn remove_debug_values(&self, function: &mut Function, mut changed: Vec<Inst>) {
        let mut seen = HashSet::new();
        while let Some(inst) = changed.pop() {
            let users: Vec<Inst> = function.uses(inst.value()).map(|(user, _)| user).collect();
            for user in users {
                if function.op(user) == Op::Debug {
                    function.remove(user);
                } else if self.live[user.index()] != Parts::ALL && seen.insert(user) {
                    changed.push(user);
                }
            }
        }
    }

    #[inline(never)]
    fn sweep(&mut self, function: &mut Function) {
        for &debug in &self.debug_insts {
            let is_free = |source: Source| matches!(source, Source::Value(value) if function.defining_op(value).is_leaf());
            let row = |source: Source| match source {
                Source::Value(value) => value.index(),
                Source::Register(register) => register_row(function, register),
            };
            let sources = || function.reads(debug).map(|(_, operand)| operand.source());
            if sources().all(|source| is_free(source) || self.is_live(row(source))) {
                self.live[debug.index()] = Parts::ALL;
                let leaves = sources().filter(|&source| is_free(source));
                leaves.for_each(|leaf| self.live[row(leaf)] = Parts::ALL);
            }
        }
        for (&live, inst) in
            self.live[..function.inst_bound()].iter().zip((0..).map(Inst::from_raw))
        {
            if live == Parts::NONE
                && function.block_of(inst).is_some()
                && function.op(inst) != Op::Param
            {
                function.remove(inst);
            }
        }
        for register in (0..function.register_bound()).map(Register::new) {
            if !self.is_live(register_row(function, register)) && function.has_register(register) {
                function.remove_register(register);
            }
        }
    }
}

/// The local variable that `inst` stores or copies into.
fn stored_local(function: &Function, inst: Inst) -> Option<Inst> {
    if !matches!(function.op(inst), Op::Store | Op::CopyMemory) {
        return None;
    }
    let base = |user: Inst| function.operands(user).first()?.value().map(Inst::defining);
    let step = |&pointer: &Inst| {
        matches!(function.op(pointer), Op::AccessChain | Op::Mov).then(|| base(pointer))?
    };
    std::iter::successors(base(inst), step)
        .take(LONGEST_CHAIN)
        .find(|&found| function.op(found) == Op::Variable)
}
