//! Carries out a plan for leaving SSA.

use phiweb_destruct::{Move, Place, Plan, Source};
use phiweb_ir::{Builder, Cursor, Flags, Function, Globals, Inst, Op, Operand, Register, Value};

use super::view::fits_register;
use crate::ssa::reads_view::use_at;

#[derive(Debug, Default)]
pub(super) struct Applier {
    /// By register of the plan. One that nothing would name is never made.
    registers: Vec<Option<Register>>,
    /// By value.
    homes: Vec<Option<Register>>,
}

impl Applier {
    pub fn apply(&mut self, function: &mut Function, globals: &Globals, plan: &Plan) {
        self.registers.clear();
        self.registers.resize(plan.registers().len(), None);
        self.homes.clear();
        self.homes.resize(function.inst_bound(), None);
        let mut rehomed = false;
        for value in (0..function.inst_bound()).map(Value::new) {
            if plan.register(value).is_some() && fits_register(function, globals, value) {
                self.rehome(function, plan, value);
                rehomed = true;
            }
        }
        if !rehomed {
            return;
        }
        plan.lost_debug_reads().iter().for_each(|&site| function.remove(use_at(site).0));
        function.rewrite_all_uses(|value| self.homes[value.index()].map(Operand::from));
        for (place, moves) in plan.sequences() {
            self.insert_moves(function, plan, place, moves);
        }
    }

    /// Makes the instruction that defines `value` write its register, or removes it.
    fn rehome(&mut self, function: &mut Function, plan: &Plan, value: Value) {
        let (inst, Some(planned)) = (Inst::defining(value), plan.register(value)) else { return };
        let register = self.register(function, plan, planned, Flags::RELAXED);
        self.homes[value.index()] = Some(register);
        function.inherit_name(register, value);
        // A register is relaxed if all its values are, and non-uniform if any is.
        let (own, so_far) = (function.flags(inst), function.register_flags(register));
        function.set_register_flags(
            register,
            own & so_far & Flags::RELAXED | (own | so_far) & Flags::NON_UNIFORM,
        );
        let copies_itself = |source: &Operand| {
            source.whole_value().and_then(|it| plan.register(it)) == Some(planned)
        };
        match function.op(inst) {
            Op::Phi => function.remove(inst),
            Op::Mov if function.operands(inst).iter().all(copies_itself) => function.remove(inst),
            _ => function.set_destination(inst, Some(register.into())),
        }
    }

    fn insert_moves(&mut self, function: &mut Function, plan: &Plan, place: Place, moves: &[Move]) {
        let mut build = Builder::new(
            function,
            match place {
                Place::Start(block) => Cursor::AfterPhis(block),
                Place::End(block) => Cursor::BeforeTerminator(block),
                Place::Arrival | Place::Edge(_) => {
                    unreachable!("the entry has no phis and terminators define nothing")
                }
            },
        );
        for step in moves {
            let function = build.function();
            let destination = self.register(function, plan, step.destination, Flags::empty());
            let source: Operand = match step.source {
                Source::Constant(number) => Value::from_raw(number).into(),
                Source::Location(planned) => {
                    // What passes through on its way to another register may need full precision.
                    let register = self.register(function, plan, planned, Flags::empty());
                    function.set_register_flags(
                        register,
                        function.register_flags(register) - Flags::RELAXED,
                    );
                    register.into()
                }
            };
            build.assign(destination, source);
        }
    }

    /// The function's register for `planned`, made with `flags` if it is new.
    #[inline]
    fn register(
        &mut self,
        function: &mut Function,
        plan: &Plan,
        planned: phiweb_destruct::Register,
        flags: Flags,
    ) -> Register {
        *self.registers[planned.index()].get_or_insert_with(|| {
            let register = function.add_register(function.type_of(plan.representative(planned)));
            function.set_register_flags(register, flags);
            register
        })
    }
}
