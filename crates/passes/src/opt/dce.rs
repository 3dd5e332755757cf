//! `dce`: removes what no side effect depends on, by marking and sweeping, so dead cycles go too.
//!
//! A write to a register or to a local variable matters only if something live reads it. Debug
//! information keeps only constants alive, and goes with what it describes. Control flow is untouched.

use crate::{Context, PassError};
use phiweb_ir::{Effects, Function, Globals, Inst, Op, Register, Source};

/// A store that is further than this from its variable is taken to matter.
const LONGEST_CHAIN: usize = 16;
const NONE: u32 = u32::MAX;

/// Removes unused instructions, and registers and local variables that are never read.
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
    marks.find_roots(function, globals);
    marks.spread(function);
    marks.sweep(function);
    Ok(function.revision() != before)
}

/// What can be live: the instructions, then the registers.
#[derive(Debug, Default)]
pub(crate) struct Marks {
    is_live: Vec<bool>,
    /// For a variable or register, its latest write. For a write, the one before.
    writes: Vec<u32>,
    pending: Vec<Inst>,
    debug_insts: Vec<Inst>,
}

fn register_row(function: &Function, register: Register) -> usize {
    function.inst_bound() + register.index()
}

impl Marks {
    fn find_roots(&mut self, function: &Function, globals: &Globals) {
        let rows = function.inst_bound() + function.register_bound();
        self.is_live.clear();
        self.is_live.resize(rows, false);
        self.writes.clear();
        self.writes.resize(rows, NONE);
        self.debug_insts.clear();
        for inst in function.all_insts() {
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
                self.mark(inst);
            }
        }
    }

    fn add_write(&mut self, row: usize, write: Inst) {
        self.writes[write.index()] = std::mem::replace(&mut self.writes[row], write.raw());
    }

    #[inline]
    fn mark(&mut self, inst: Inst) {
        if !std::mem::replace(&mut self.is_live[inst.index()], true) {
            self.pending.push(inst);
        }
    }

    fn mark_writes(&mut self, row: usize) {
        let mut write = std::mem::replace(&mut self.writes[row], NONE);
        while write != NONE {
            self.mark(Inst::from_raw(write));
            write = self.writes[write as usize];
        }
    }

    fn spread(&mut self, function: &Function) {
        while let Some(inst) = self.pending.pop() {
            if let Some(destination) = function.destination(inst) {
                self.is_live[register_row(function, destination.register())] = true;
            } else if function.op(inst) == Op::Variable {
                self.mark_writes(inst.index());
            }
            for (_, operand) in function.reads(inst) {
                match operand.source() {
                    Source::Value(value) => self.mark(Inst::defining(value)),
                    Source::Register(register) => {
                        self.is_live[register_row(function, register)] = true;
                        self.mark_writes(register_row(function, register));
                    }
                }
            }
        }
    }

    fn sweep(&mut self, function: &mut Function) {
        for &debug in &self.debug_insts {
            let is_free = |source: Source| matches!(source, Source::Value(value) if function.defining_op(value).is_leaf());
            let row = |source: Source| match source {
                Source::Value(value) => value.index(),
                Source::Register(register) => register_row(function, register),
            };
            let sources = || function.reads(debug).map(|(_, operand)| operand.source());
            if sources().all(|source| is_free(source) || self.is_live[row(source)]) {
                self.is_live[debug.index()] = true;
                sources().for_each(|source| self.is_live[row(source)] = true);
            }
        }
        for inst in (0..function.inst_bound()).map(Inst::new) {
            if !self.is_live[inst.index()]
                && function.block_of(inst).is_some()
                && function.op(inst) != Op::Param
            {
                function.remove(inst);
            }
        }
        for register in (0..function.register_bound()).map(Register::new) {
            if !self.is_live[register_row(function, register)] && function.has_register(register) {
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
