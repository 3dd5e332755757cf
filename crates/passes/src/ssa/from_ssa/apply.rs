//! Carries out a plan for leaving SSA.

use phiweb_core::tables::{IndexVec, Packed, refill};
use phiweb_destruct::{Move, Place, Plan, Scope, Source};
use phiweb_ir::{Builder, Cursor, Flags, Function, Globals, Inst, Op, Operand, Register, Value};

use super::marks::{MARKS, safest};
use super::shown::{Shown, fits_register};

#[derive(Debug, Default)]
pub(super) struct Applier {
    /// By register of the plan. One that nothing would name is never made.
    registers: IndexVec<phiweb_destruct::Register, Packed<Register>>,
    /// By value of the function. Empty where only the listed reads are rewritten.
    homes: IndexVec<Value, Packed<Register>>,
    removed: Vec<Inst>,
}

impl Applier {
    pub fn apply(
        &mut self,
        function: &mut Function,
        globals: &Globals,
        shown: &Shown,
        plan: &Plan,
        scope: Scope,
    ) {
        let register_bound = function.register_bound();
        refill(&mut self.registers, plan.registers().len(), Packed::NONE);
        let home_count = if scope == Scope::PhiWebs { 0 } else { function.inst_bound() };
        refill(&mut self.homes, home_count, Packed::NONE);
        self.removed.extend(plan.lost_debug_reads().iter().map(|it| Inst::new(it.instruction())));
        for (number, &value) in shown.values.iter_enumerated() {
            if let Some(planned) = plan.register(number) {
                let register = self.rehome(function, shown, plan, value, planned);
                if let Some(home) = self.homes.get_mut(value) {
                    *home = register.into();
                }
            }
        }
        if !self.removed.is_empty() {
            function.remove_all(self.removed.drain(..));
        }
        if scope == Scope::AllValues {
            for (value, home) in self.homes.iter_mut_enumerated().filter(|it| it.1.is_none()) {
                *home = give_own_register(function, globals, value).into();
            }
        }
        if function.register_bound() == register_bound {
            return;
        } else if scope == Scope::PhiWebs {
            self.rewrite_reads(function, shown, plan);
        } else {
            function.rewrite_all_uses(|value| self.homes[value].get().map(Operand::from));
        }
        for (place, moves) in plan.sequences() {
            self.insert_moves(function, shown, plan, place, moves);
        }
    }

    /// Makes the instruction that defines `value` write its register, or lists it for removal.
    #[inline]
    fn rehome(
        &mut self,
        function: &mut Function,
        shown: &Shown,
        plan: &Plan,
        value: Value,
        planned: phiweb_destruct::Register,
    ) -> Register {
        let inst = Inst::defining(value);
        let register = self.register(function, shown, plan, planned, Flags::RELAXED);
        function.inherit_name(register, inst);
        if shown.marks.is_empty() {
            let marks = safest(function.flags(inst), function.register_flags(register));
            function.set_register_flags(register, marks);
        }
        let home_of = |source: &Operand| plan.register(shown.number(source.whole_value()?)?);
        match function.op(inst) {
            Op::Phi => self.removed.push(inst),
            Op::Mov if function.operands(inst).first().and_then(home_of) == Some(planned) => {
                self.removed.push(inst)
            }
            _ => function.set_destination(inst, Some(register.into())),
        }
        register
    }

    /// Makes the reads of shown values read their registers. Few instructions have any.
    fn rewrite_reads(&self, function: &mut Function, shown: &Shown, plan: &Plan) {
        for &(site, number) in &shown.reads {
            if let Some(home) = plan.register(number).and_then(|it| self.registers[it].get()) {
                function.rewrite_use(site, home);
            }
        }
    }

    fn insert_moves(
        &mut self,
        function: &mut Function,
        shown: &Shown,
        plan: &Plan,
        place: Place,
        moves: &[Move],
    ) {
        let cursor = match place {
            Place::Start(block) => Cursor::AfterPhis(block),
            Place::End(block) => Cursor::BeforeTerminator(block),
            Place::Arrival | Place::Edge(_) => {
                unreachable!("the entry has no phis and terminators define nothing")
            }
        };
        let mut build = Builder::new(function, cursor);
        for step in moves {
            let function = build.function();
            let destination =
                self.register(function, shown, plan, step.destination, Flags::empty());
            let source: Operand = match step.source {
                Source::Constant(number) => Value::from_raw(number).into(),
                Source::Location(planned) => {
                    // What passes through on its way to another register may need full precision.
                    let register = self.register(function, shown, plan, planned, Flags::empty());
                    if shown.marks.is_empty() {
                        let flags = function.register_flags(register) - Flags::RELAXED;
                        function.set_register_flags(register, flags);
                    }
                    register.into()
                }
            };
            build.assign(destination, source);
        }
    }

    /// The function's register for `planned`, made with `flags` if it is new and its class has
    /// no marks of its own.
    #[inline(always)]
    fn register(
        &mut self,
        function: &mut Function,
        shown: &Shown,
        plan: &Plan,
        planned: phiweb_destruct::Register,
        flags: Flags,
    ) -> Register {
        if let Some(register) = self.registers[planned].get() {
            return register;
        }
        let like = plan.representative(planned);
        let register = function.add_register(function.type_of(shown.values[like]));
        function.set_register_flags(register, shown.marks.get(like).copied().unwrap_or(flags));
        self.registers[planned] = register.into();
        register
    }
}

/// Puts a value that no phi or copy names in a new register, if it exists and may be in one.
#[inline]
fn give_own_register(function: &mut Function, globals: &Globals, value: Value) -> Option<Register> {
    let inst = Inst::defining(value);
    function.block_of(inst).and(function.result(inst))?;
    fits_register(function, globals, value).then(|| {
        let register = function.add_register(function.result_type(inst));
        function.set_register_flags(register, function.flags(inst) & MARKS);
        function.inherit_name(register, value);
        function.set_destination(inst, Some(register.into()));
        register
    })
}
