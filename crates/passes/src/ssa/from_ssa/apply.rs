//! Carries out a plan for leaving SSA.

use phiweb_destruct::{Move, Place, Plan, Scope, Source};
use phiweb_ir::{Builder, Cursor, Flags, Function, Globals, Inst, Op, Operand, Register, Value};

use super::marks::{MARKS, safest};
use super::view::{Shown, fits_register};

#[derive(Debug, Default)]
pub(super) struct Applier {
    /// By register of the plan. One that nothing would name is never made.
    registers: Vec<Option<Register>>,
    /// By value of the function.
    homes: Vec<Option<Register>>,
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
        self.registers.clear();
        self.registers.resize(plan.registers().len(), None);
        for number in (0..shown.values.len()).map(Value::new) {
            self.rehome(function, shown, plan, number);
        }
        for site in plan.lost_debug_reads() {
            function.remove(Inst::new(site.instruction()));
        }
        let planned = |value: Value| self.registers[plan.register(shown.number(value)?)?.index()];
        if scope == Scope::AllValues {
            self.homes.clear();
            self.homes.extend((0..function.inst_bound()).map(Value::new).map(|value| {
                planned(value).or_else(|| give_own_register(function, globals, value))
            }));
        }
        if function.register_bound() == register_bound {
            return;
        } else if scope == Scope::AllValues {
            function.rewrite_all_uses(|value| self.homes[value.index()].map(Operand::from));
        } else {
            function.rewrite_all_uses(|value| planned(value).map(Operand::from));
        }
        for (place, moves) in plan.sequences() {
            self.insert_moves(function, shown, plan, place, moves);
        }
    }

    /// Makes the instruction that defines a shown value write its register, or removes it.
    #[inline]
    fn rehome(&mut self, function: &mut Function, shown: &Shown, plan: &Plan, number: Value) {
        let Some(planned) = plan.register(number) else { return };
        let inst = Inst::defining(shown.values[number.index()]);
        let register = self.register(function, shown, plan, planned, Flags::RELAXED);
        function.inherit_name(register, inst);
        if shown.marks.is_empty() {
            let marks = safest(function.flags(inst), function.register_flags(register));
            function.set_register_flags(register, marks);
        }
        let home_of = |source: &Operand| plan.register(shown.number(source.whole_value()?)?);
        match function.op(inst) {
            Op::Phi => function.remove(inst),
            Op::Mov if function.operands(inst).first().and_then(home_of) == Some(planned) => {
                function.remove(inst)
            }
            _ => function.set_destination(inst, Some(register.into())),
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
    #[inline]
    fn register(
        &mut self,
        function: &mut Function,
        shown: &Shown,
        plan: &Plan,
        planned: phiweb_destruct::Register,
        flags: Flags,
    ) -> Register {
        if let Some(register) = self.registers[planned.index()] {
            return register;
        }
        let like = plan.representative(planned);
        let register = function.add_register(function.type_of(shown.values[like.index()]));
        function.set_register_flags(register, shown.marks.get(like).copied().unwrap_or(flags));
        *self.registers[planned.index()].insert(register)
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
