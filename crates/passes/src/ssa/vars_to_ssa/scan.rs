//! One walk that finds how each local variable is used, and lists its whole loads and stores.

use phiweb_core::Variable;
use phiweb_core::tables::{IndexVec, Packed, refill};
use phiweb_ir::{Effects, Flags, Form, Function, Globals, Inst, Op, Operand, Type, Value};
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
    pub held: Packed<Value>,
    /// Whether a block other than the entry stores a whole value to it.
    pub is_stored_later: bool,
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

#[derive(Debug, Default)]
pub(in crate::ssa) struct Scan {
    pub(super) variables: IndexVec<Variable, LocalVariable>,
    /// Block by block, in the order of their numbers.
    pub(super) accesses: Vec<Access>,
    /// Whether any access is debug information.
    pub(super) has_descriptions: bool,
    /// Whether any variable has a type that allows no phi.
    pub(super) has_unmergeable: bool,
    /// If not, every variable is [whole](Usage::Whole).
    has_other_usage: bool,
    /// It ends with a blank, which serves all later values.
    variable_by_address: IndexVec<Value, Packed<Variable>>,
}

/// How many instructions are sifted out before they are visited.
const BATCH: usize = 128;

/// The variables of most functions have addresses below this.
const USUAL_ADDRESS_BOUND: usize = 32;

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
        (self.has_descriptions, self.has_unmergeable, self.has_other_usage) = (false, false, false);
        if !function.insts(function.entry()).any(|inst| function.op(inst) == Op::Variable) {
            return;
        }
        self.accesses.reserve(function.inst_bound() / 2);
        refill(&mut self.variable_by_address, USUAL_ADDRESS_BOUND, Packed::NONE);
        // Which instructions matter is as good as random, and a mispredicted branch costs more than a
        // visit. So each is written down, and stays only if it may matter.
        let may_involve_address = &*MAY_INVOLVE_ADDRESS;
        let (mut batch, mut count) = ([Inst::new(0); BATCH], 0);
        // The entry comes first, so every variable is known before its uses.
        function.for_each_op(|inst, op| {
            if count >= BATCH {
                self.visit_all(function, globals, &batch);
                count = 0;
            }
            batch[count] = inst;
            count += usize::from(may_involve_address[op as usize]);
        });
        self.visit_all(function, globals, &batch[..count]);
    }

    #[inline(never)]
    fn visit_all(&mut self, function: &Function, globals: &Globals, insts: &[Inst]) {
        insts.iter().for_each(|&inst| self.visit(function, globals, inst));
    }

    /// Notes one more way in which `variable` is used.
    pub(super) fn restrict(&mut self, variable: Variable, usage: Usage) {
        self.variables[variable].usage = usage.max(self.variables[variable].usage);
        self.has_other_usage = true;
    }

    /// Marks the accesses of the variables that are not whole, and says whether any variable is.
    pub(super) fn keep_accesses_to_memory(&mut self) -> bool {
        if !self.has_other_usage {
            debug_assert!(self.variables.iter().all(|local| local.usage == Usage::Whole));
            return !self.variables.is_empty();
        }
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

    pub(super) fn accessed_in_parts(&self) -> impl Iterator<Item = Inst> + '_ {
        let candidates = if self.has_other_usage { &self.variables.raw[..] } else { &[] };
        candidates.iter().filter(|local| local.usage == Usage::InParts).map(|local| local.inst)
    }

    #[inline]
    fn variable_at(&self, address: Operand) -> Option<Variable> {
        self.variable_of(address.value()?.raw()).get()
    }

    #[inline]
    fn variable_of(&self, value: u32) -> Packed<Variable> {
        let (index, blank) = (value as usize, self.variable_by_address.len() - 1);
        self.variable_by_address[select_unpredictable(index < blank, index, blank)]
    }

    #[inline(always)]
    fn add(&mut self, function: &Function, access: Access) {
        let is_later = function.block_of(access.inst) != Some(function.entry());
        self.variables[access.variable].is_stored_later |=
            is_later & (access.action == Action::Store);
        self.accesses.push(access);
    }

    #[inline(always)]
    fn visit(&mut self, function: &Function, globals: &Globals, inst: Inst) {
        let op = function.op(inst);
        let is_load = op == Op::Load;
        // Most code is plain loads and stores, in no predictable order. No branch tells them apart.
        if let Some([address, last]) = function.bare_access(inst)
            && self.variable_of(select_unpredictable(is_load, u32::MAX, last.raw())).is_none()
        {
            if let Some(variable) = self.variable_of(address.raw()).get() {
                let action = select_unpredictable(is_load, Action::Load, Action::Store);
                let value = select_unpredictable(is_load, inst.value(), last);
                self.add(function, Access { inst, variable, action, value });
            }
        } else if op == Op::Variable && function.operands(inst).is_empty() {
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
                Err(usage) => self.restrict(variable, usage),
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
        self.has_unmergeable |= !globals.allows_phi(ty);
        let has_initializer = !function.operands(inst).is_empty();
        let variable = self.variables.push(LocalVariable {
            inst,
            ty,
            usage: Usage::Whole,
            has_initializer,
            held: Packed::NONE,
            is_stored_later: false,
        });
        if self.variable_by_address.len() < address.index() + 2 {
            self.variable_by_address.resize(2 * address.index() + 32, Packed::NONE);
        }
        self.variable_by_address[address] = variable.into();
        Some(variable)
    }
}
