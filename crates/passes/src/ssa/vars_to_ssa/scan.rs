//! One walk that finds how each local variable is used, and lists its whole loads and stores.

use index_vec::IndexVec;
use phiweb_core::Variable;
use phiweb_ir::{Block, Effects, Flags, Form, Function, Globals, Inst, Op, Operand, Type, Value};
use std::ops::Range;

const NOT_A_VARIABLE: u32 = u32::MAX;

/// How a variable is used. A later kind overrides an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Usage {
    Whole,
    InParts,
    InMemory,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct LocalVariable {
    pub inst: Inst,
    pub ty: Type,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// A load whose result can simply be replaced.
    Load,
    /// A load that must stay as a move: it writes a register or carries a mark.
    LoadToMove,
    /// A store or initializer of this value.
    Store(Value),
    /// A store or initializer of a register or of swizzled lanes, which must stay as a move.
    StoreToMove,
    /// Debug information about the variable.
    Describe,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub inst: Inst,
    pub variable: Variable,
    pub action: Action,
}

#[derive(Debug, Default)]
pub(in crate::ssa) struct Scan {
    pub(super) variables: IndexVec<Variable, LocalVariable>,
    pub(super) accesses: Vec<Access>,
    /// Whether any access is debug information.
    pub(super) has_descriptions: bool,
    accesses_by_block: IndexVec<Block, Range<u32>>,
    /// By value; only as long as it needs to be for the last variable.
    variable_by_address: Vec<u32>,
}

impl Scan {
    pub(super) fn run(&mut self, function: &Function, globals: &Globals) {
        self.variables.clear();
        self.accesses.clear();
        self.has_descriptions = false;
        self.variable_by_address.clear();
        self.accesses_by_block.clear();
        self.accesses_by_block.resize(function.block_bound(), 0..0);
        // The entry comes first, so every variable is known before its uses.
        for block in function.blocks() {
            let start = self.accesses.len() as u32;
            for inst in function.insts(block) {
                self.visit(function, globals, inst);
            }
            self.accesses_by_block[block] = start..self.accesses.len() as u32;
            if self.variables.is_empty() {
                return;
            }
        }
    }

    #[inline]
    pub(super) fn accesses_in(&self, block: Block) -> &[Access] {
        let range = &self.accesses_by_block[block];
        &self.accesses[range.start as usize..range.end as usize]
    }

    #[inline]
    pub(super) fn is_whole(&self, variable: Variable) -> bool {
        self.variables[variable].usage == Usage::Whole
    }

    pub(super) fn accessed_in_parts(&self) -> impl Iterator<Item = Inst> + '_ {
        self.variables.iter().filter(|local| local.usage == Usage::InParts).map(|local| local.inst)
    }

    #[inline]
    fn variable_at(&self, address: Operand) -> Option<Variable> {
        let &variable = self.variable_by_address.get(address.value()?.index())?;
        (variable != NOT_A_VARIABLE).then(|| Variable::from_raw(variable))
    }

    #[inline(always)]
    fn visit(&mut self, function: &Function, globals: &Globals, inst: Inst) {
        let is_plain = || function.words(inst).is_empty();
        // The shapes that make up most code, without a loop whose length is hard to predict.
        match (function.op(inst), function.operands(inst)) {
            (Op::Load, &[address]) if is_plain() => {
                if let Some(variable) = self.variable_at(address) {
                    self.accesses.push(Access {
                        inst,
                        variable,
                        action: load_action(function, inst),
                    });
                }
            }
            (Op::Store, &[address, stored]) if is_plain() && self.variable_at(stored).is_none() => {
                if let Some(variable) = self.variable_at(address) {
                    self.accesses.push(Access { inst, variable, action: store_action(stored) });
                }
            }
            // Numbers are no addresses.
            (op, _) if matches!(op.form(), Form::LaneWise(..)) => {}
            (Op::Const | Op::Jump | Op::Branch, _) => {}
            _ => self.visit_any(function, globals, inst),
        }
    }

    fn visit_any(&mut self, function: &Function, globals: &Globals, inst: Inst) {
        let (op, operands) = (function.op(inst), function.operands(inst));
        for (position, &operand) in operands.iter().enumerate() {
            let Some(variable) = self.variable_at(operand) else { continue };
            let action = match (op, position) {
                (Op::Load | Op::Store, 0) if function.effects(inst) == Effects::all() => {
                    Err(Usage::InMemory)
                }
                (Op::Load, 0) => Ok(load_action(function, inst)),
                (Op::Store, 0) => Ok(store_action(operands[1])),
                (Op::Debug, _) => {
                    self.has_descriptions = true;
                    Ok(Action::Describe)
                }
                (Op::AccessChain | Op::Mov | Op::CopyMemory, _) => Err(Usage::InParts),
                _ => Err(Usage::InMemory),
            };
            match action {
                Ok(action) => self.accesses.push(Access { inst, variable, action }),
                Err(usage) => {
                    self.variables[variable].usage = usage.max(self.variables[variable].usage)
                }
            }
        }
        if op == Op::Variable {
            self.declare(function, globals, inst);
        }
    }

    fn declare(&mut self, function: &Function, globals: &Globals, inst: Inst) {
        let Some(address) = function.result(inst) else { return };
        let Some((_, ty)) = globals.pointer(function.result_type(inst)) else { return };
        if globals.may_be_volatile(function, address.into()) {
            return;
        }
        let variable = self.variables.push(LocalVariable { inst, ty, usage: Usage::Whole });
        if self.variable_by_address.len() <= address.index() {
            self.variable_by_address.resize(address.index() + 1, NOT_A_VARIABLE);
        }
        self.variable_by_address[address.index()] = variable.raw();
        if let Some(&initializer) = function.operands(inst).first() {
            self.accesses.push(Access { inst, variable, action: store_action(initializer) });
        }
    }
}

#[inline]
fn load_action(function: &Function, load: Inst) -> Action {
    let is_plain =
        function.result(load).is_some() && !function.flags(load).contains(Flags::NON_UNIFORM);
    if is_plain { Action::Load } else { Action::LoadToMove }
}

#[inline]
fn store_action(stored: Operand) -> Action {
    stored.whole_value().map_or(Action::StoreToMove, Action::Store)
}
