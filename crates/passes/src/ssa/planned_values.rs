//! The phis and undefs that a construction plan calls for, as instructions.

use hashbrown::HashMap;
use phiweb_construct::{Definition, Phi, Phis};
use phiweb_core::tables::{IndexVec, Packed, refill};
use phiweb_core::{Origin, Variable};
use phiweb_ir::{
    Block, Cursor, Flags, Function, Inst, Instruction, Local, Op, Operand, Type, Value,
};
use std::hint::select_unpredictable;

/// What the phis of a variable take from it.
#[derive(Clone, Copy, Debug)]
pub(super) struct PhiModel {
    pub ty: Type,
    pub flags: Flags,
    pub named_after: Local,
}

/// Turns a plan's [`Definition`]s into values.
#[derive(Debug, Default)]
pub(super) struct PlannedValues {
    /// Never empty.
    phis: IndexVec<Phi, Packed<Inst>>,
    undefs: HashMap<Type, Value>,
    sources: Vec<(Block, Operand)>,
}

impl PlannedValues {
    /// Starts on a plan: inserts its phis, with their sources, for each variable that has a model.
    pub fn insert_phis(
        &mut self,
        function: &mut Function,
        phis: &Phis,
        model: impl Fn(&Function, Variable) -> Option<PhiModel>,
    ) {
        self.undefs.clear();
        refill(&mut self.phis, phis.bound().max(1), Packed::NONE);
        for phi in phis.iter().rev() {
            let Some(PhiModel { ty, flags, named_after }) = model(function, phis.variable(phi))
            else {
                continue;
            };
            let empty = Instruction::new(Op::Phi, ty, &[])
                .flags(flags & (Flags::RELAXED | Flags::NON_UNIFORM));
            let inst = function.insert(Cursor::Start(phis.block(phi)), empty);
            function.inherit_name(inst, named_after);
            self.phis[phi] = inst.into();
        }
        for phi in phis.iter() {
            let Some(inst) = self.phis[phi].get() else { continue };
            let ty = function.result_type(inst);
            for (predecessor, definition) in phis.incoming(phi) {
                let source = self.value(function, definition, ty);
                self.sources.push((predecessor, source.into()));
            }
            function.set_phi_sources(inst, self.sources.drain(..));
        }
    }

    /// The value that stands for `definition`, which has type `ty`.
    #[inline(always)]
    pub fn value(&mut self, function: &mut Function, definition: Definition, ty: Type) -> Value {
        let (is_phi, number) = match definition {
            Definition::Value(value) => (false, value.raw()),
            Definition::Phi(phi) => (true, phi.raw()),
            Definition::Undefined => return self.undef(function, ty),
        };
        // Whether it is a phi cannot be predicted, so some phi is looked up in either case.
        let phi = self.phis[Phi::from_raw(select_unpredictable(is_phi, number, 0))];
        let inst = select_unpredictable(is_phi, phi, Inst::from_raw(number).into());
        inst.get().expect("its variable has a model").value()
    }

    #[cold]
    fn undef(&mut self, function: &mut Function, ty: Type) -> Value {
        let start = Cursor::Start(function.entry());
        *self
            .undefs
            .entry(ty)
            .or_insert_with(|| function.insert(start, Instruction::new(Op::Undef, ty, &[])).value())
    }
}

/// Where a written value is, or will be, defined.
pub(super) fn origin(function: &Function, value: Value) -> Origin {
    function.block_of(Inst::defining(value)).map_or(Origin::Unknown, Origin::Block)
}
