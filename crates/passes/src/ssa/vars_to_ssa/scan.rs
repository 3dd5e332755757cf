//! One walk that finds how each local variable is used, and lists its whole loads and stores.

use phiweb_core::Variable;
use phiweb_core::tables::{IndexVec, Packed, refill};
use phiweb_ir::{Block, Effects, Flags, Form, Function, Globals, Inst, Op, Operand, Type, Value};
use std::hint::select_unpredictable;
use std::sync::LazyLock;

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
    pub has_initializer: bool,
    /// What was last stored, while the stores of the entry are forwarded.
    pub held: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// A load whose result can simply be replaced.
    Load,
    /// A load that must stay as a move: it writes a register or carries a mark.
    LoadToMove,
    /// A store or initializer of a whole value.
    Store,
    /// A store or initializer of a register or of swizzled lanes, which must stay as a move.
    StoreToMove,
    /// Debug information about the variable.
    Describe,
    /// Any of these, on a variable that is not promoted.
    Keep,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub inst: Inst,
    pub variable: Variable,
    pub action: Action,
    /// The value loaded or stored. A store that stays as a move gives its own.
    pub value: Value,
}

impl Access {
    #[inline]
    fn load(function: &Function, inst: Inst, variable: Variable) -> Self {
        let is_plain =
            function.result(inst).is_some() && !function.flags(inst).contains(Flags::NON_UNIFORM);
        let action = if is_plain { Action::Load } else { Action::LoadToMove };
        Self { inst, variable, action, value: inst.value() }
    }

    #[inline]
    fn store(inst: Inst, variable: Variable, stored: Operand) -> Self {
        match stored.whole_value() {
            Some(value) => Self { inst, variable, action: Action::Store, value },
            None => Self { inst, variable, action: Action::StoreToMove, value: inst.value() },
        }
    }
}

/// One block's part of the accesses.
#[derive(Clone, Copy, Debug, Default)]
struct Run {
    count: u32,
    end: u32,
}

#[derive(Debug, Default)]
pub(in crate::ssa) struct Scan {
    pub(super) variables: IndexVec<Variable, LocalVariable>,
    pub(super) accesses: Vec<Access>,
    /// Whether any access is debug information.
    pub(super) has_descriptions: bool,
    accesses_by_block: IndexVec<Block, Run>,
    /// It ends with a blank, which serves all later values.
    variable_by_address: IndexVec<Value, Packed<Variable>>,
}

/// How many instructions are sifted out before they are visited.
const BATCH: usize = 128;

/// By operation: false for the many that can neither declare a variable nor read its address.
static MAY_INVOLVE_ADDRESS: LazyLock<[bool; 256]> = LazyLock::new(|| {
    let is_plain = |op: &Op| {
        matches!(op.form(), Form::LaneWise(..)) || matches!(op, Op::Const | Op::Jump | Op::Branch)
    };
    std::array::from_fn(|number| !Op::ALL.get(number).is_some_and(is_plain))
});

impl Scan {
    pub(super) fn run(&mut self, function: &Function, globals: &Globals) {
        self.variables.clear();
        self.accesses.clear();
        self.has_descriptions = false;
        if !function.insts(function.entry()).any(|inst| function.op(inst) == Op::Variable) {
            return;
        }
        self.accesses.reserve(function.inst_bound() / 2);
        refill(&mut self.variable_by_address, 1, Packed::NONE);
        refill(&mut self.accesses_by_block, function.block_bound(), Run::default());
        // Which instructions matter is as good as random, and a mispredicted branch costs more than a
        // visit. So each is written down, and stays only if it may matter.
        let may_involve_address = &*MAY_INVOLVE_ADDRESS;
        let (mut batch, mut count) = ([Inst::new(0); BATCH], 0);
        // The entry comes first, so every variable is known before its uses.
        for block in function.blocks() {
            for inst in function.insts(block) {
                if count >= BATCH {
                    self.visit_all(function, globals, &batch);
                    count = 0;
                }
                batch[count] = inst;
                count += usize::from(may_involve_address[function.op(inst) as usize]);
            }
        }
        self.visit_all(function, globals, &batch[..count]);
    }

    #[inline(never)]
    fn visit_all(&mut self, function: &Function, globals: &Globals, insts: &[Inst]) {
        insts.iter().for_each(|&inst| self.visit(function, globals, inst));
    }

    /// Marks the accesses of the variables that are not whole, and says whether any variable is.
    pub(super) fn keep_accesses_to_memory(&mut self) -> bool {
        let whole = self.variables.iter().filter(|local| local.usage == Usage::Whole).count();
        if whole != 0 && whole != self.variables.len() {
            for access in &mut self.accesses {
                if self.variables[access.variable].usage != Usage::Whole {
                    access.action = Action::Keep;
                }
            }
        }
        whole != 0
    }

    #[inline]
    pub(super) fn accesses_in(&self, block: Block) -> &[Access] {
        let Run { count, end } = self.accesses_by_block[block];
        &self.accesses[(end - count) as usize..end as usize]
    }

    pub(super) fn accessed_in_parts(&self) -> impl Iterator<Item = Inst> + '_ {
        self.variables.iter().filter(|local| local.usage == Usage::InParts).map(|local| local.inst)
    }

    #[inline]
    fn variable_at(&self, address: Operand) -> Option<Variable> {
        self.variable_of(address.value()?).get()
    }

    #[inline]
    fn variable_of(&self, value: Value) -> Packed<Variable> {
        self.variable_by_address[value.index().min(self.variable_by_address.len() - 1)]
    }

    #[inline(always)]
    fn add(&mut self, function: &Function, access: Access) {
        self.accesses.push(access);
        let block = function.block_of(access.inst).expect("it was found in a block");
        let run = &mut self.accesses_by_block[block];
        *run = Run { count: run.count + 1, end: self.accesses.len() as u32 };
    }

    #[inline(always)]
    fn visit(&mut self, function: &Function, globals: &Globals, inst: Inst) {
        let (op, operands) = (function.op(inst), function.operands(inst));
        let is_load = op == Op::Load;
        // Most code is plain loads and stores, in no predictable order. No branch tells them apart.
        if (is_load | (op == Op::Store))
            && function.words(inst).is_empty()
            && function.destination(inst).is_none()
            && !function.flags(inst).contains(Flags::NON_UNIFORM)
            && let Some(last) = operands[operands.len() - 1].whole_value()
            && select_unpredictable(is_load, Packed::NONE, self.variable_of(last)).is_none()
        {
            if let Some(variable) = self.variable_at(operands[0]) {
                let action = select_unpredictable(is_load, Action::Load, Action::Store);
                let value = select_unpredictable(is_load, inst.value(), last);
                self.add(function, Access { inst, variable, action, value });
            }
        } else if op == Op::Variable && operands.is_empty() {
            self.declare(function, globals, inst);
        } else {
            self.visit_any(function, globals, inst);
        }
    }

    #[inline(never)]
    fn visit_any(&mut self, function: &Function, globals: &Globals, inst: Inst) {
        let (op, operands) = (function.op(inst), function.operands(inst));
        let is_dynamic =
            |index: &Operand| index.value().is_none_or(|it| function.defining_op(it) != Op::Const);
        for (position, &operand) in operands.iter().enumerate() {
            let Some(variable) = self.variable_at(operand) else { continue };
            let access = match (op, position) {
                (Op::Load | Op::Store, 0) if function.effects(inst) == Effects::all() => {
                    Err(Usage::InMemory)
                }
                (Op::Load, 0) => Ok(Access::load(function, inst, variable)),
                (Op::Store, 0) => Ok(Access::store(inst, variable, operands[1])),
                (Op::Debug, _) => {
                    self.has_descriptions = true;
                    Ok(Access { inst, variable, action: Action::Describe, value: inst.value() })
                }
                // Any part may be meant, so none can leave. To learn that later takes use lists.
                (Op::AccessChain, 0) if operands.get(1).is_some_and(is_dynamic) => {
                    Err(Usage::InMemory)
                }
                (Op::AccessChain | Op::Mov | Op::CopyMemory, _) => Err(Usage::InParts),
                _ => Err(Usage::InMemory),
            };
            match access {
                Ok(access) => self.add(function, access),
                Err(usage) => {
                    self.variables[variable].usage = usage.max(self.variables[variable].usage)
                }
            }
        }
        if op == Op::Variable
            && let Some(variable) = self.declare(function, globals, inst)
            && let Some(&initializer) = operands.first()
        {
            self.add(function, Access::store(inst, variable, initializer));
        }
    }

    #[inline(always)]
    fn declare(&mut self, function: &Function, globals: &Globals, inst: Inst) -> Option<Variable> {
        let address = function.result(inst)?;
        let (_, ty) = globals.pointer(function.result_type(inst))?;
        if globals.may_be_volatile(function, address.into()) {
            return None;
        }
        let has_initializer = !function.operands(inst).is_empty();
        let variable = self.variables.push(LocalVariable {
            inst,
            ty,
            usage: Usage::Whole,
            has_initializer,
            held: None,
        });
        if self.variable_by_address.len() < address.index() + 2 {
            self.variable_by_address.resize(2 * address.index() + 32, Packed::NONE);
        }
        self.variable_by_address[address] = variable.into();
        Some(variable)
    }
}
