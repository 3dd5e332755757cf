//! Variables, and the statements that reach them.

use super::body::Body;
use crate::Features;
use phiweb_ir::{
    Arg, Builder, Carried, Cursor, Effects, GlobalDef, Op, Operand, StorageClass, Type, TypeDef,
    Value,
};

/// SPIR-V's atomic load, increment, exchange, addition and unsigned maximum, and whether each takes data.
const ATOMICS: [(u16, bool); 5] =
    [(227, false), (232, false), (229, true), (234, true), (239, true)];

/// A pointer, with where and what it points to.
#[derive(Clone, Copy)]
struct Pointer {
    operand: Operand,
    class: StorageClass,
    pointee: Type,
}

impl Body<'_, '_> {
    pub(super) fn declare_variables(&mut self) {
        for variable in self.generator.variables.clone() {
            let ty = self.generator.globals.get(variable).and_then(GlobalDef::value_type);
            if let Some(ty) = ty.filter(|_| self.generator.random.percent(70)) {
                let address = self.build().global(variable, ty);
                self.scope.values.push(address);
            }
        }
        let count = self.generator.random.between(1, 4);
        let mut ty = self.generator.variable_type();
        for _ in 0..if self.generator.has(Features::MEMORY) { count } else { 0 } {
            // Variables of one type can be copied to each other.
            if self.generator.random.percent(65) {
                ty = self.generator.variable_type();
            }
            let is_set = !self.generator.sometimes(Features::UNDEFINED, 35);
            let initializer =
                (is_set && self.generator.random.percent(40)).then(|| self.constant(ty));
            let variable = self.variable(ty, initializer);
            if is_set && initializer.is_none() {
                self.store(variable.into(), ty);
            }
            self.scope.values.push(variable);
        }
    }

    /// A local. The current block must be the entry, if there is an initializer.
    pub(super) fn variable(&mut self, ty: Type, initializer: Option<Operand>) -> Value {
        let pointer = self.generator.pointer_to(StorageClass::FUNCTION, ty);
        let cursor = Cursor::BeforeTerminator(self.function.entry());
        Builder::new(&mut self.function, cursor).op(Op::Variable, pointer, initializer.as_slice())
    }

    fn store(&mut self, pointer: Operand, ty: Type) {
        let stored = self.operand(ty);
        self.build().op(Op::Store, Type::VOID, &[pointer, stored]);
    }

    /// A pointer to a local, as a call needs.
    pub(super) fn pointer_of_type(&mut self, ty: Type) -> Operand {
        let existing = self.values_where(|found| found == ty);
        if let Some(pointer) = self.generator.random.pick(&existing) {
            return pointer.into();
        }
        let (_, pointee) = self.generator.globals.pointer(ty).expect("the type is a pointer");
        let variable = self.variable(pointee, None);
        self.store(variable.into(), pointee);
        self.scope.values.push(variable);
        variable.into()
    }

    /// A pointer that loads may use, which a counter's is not.
    fn pointer_where(&mut self, wanted: impl Fn(&Pointer) -> bool) -> Option<Pointer> {
        self.any_pointer_where(|pointer| {
            pointer.class != StorageClass::ATOMIC_COUNTER && wanted(pointer)
        })
    }

    fn any_pointer_where(&mut self, wanted: impl Fn(&Pointer) -> bool) -> Option<Pointer> {
        let pointers = self.scope.values.iter().filter_map(|&value| {
            let (class, pointee) = self.generator.globals.pointer(self.function.type_of(value))?;
            Some(Pointer { operand: value.into(), class, pointee })
        });
        self.generator.random.pick(&pointers.filter(wanted).collect::<Vec<_>>())
    }

    /// `whole`, or a pointer to one of its parts.
    fn narrowed(&mut self, whole: Pointer) -> Pointer {
        let (mut operands, mut pointee) = (vec![whole.operand], whole.pointee);
        loop {
            let parts = self.generator.part_types(pointee);
            if parts.is_empty() || self.generator.random.percent(40) {
                break;
            }
            let position = self.generator.random.below(parts.len());
            operands.push(match self.generator.globals.type_def(pointee) {
                Some(TypeDef::Struct(_)) => self.literal_index(position),
                _ => self.index(parts.len()),
            });
            pointee = parts[position];
        }
        if operands.len() == 1 && self.generator.random.percent(97) {
            return whole;
        }
        let ty = self.generator.pointer_to(whole.class, pointee);
        Pointer { operand: self.value(Op::AccessChain, ty, &operands), pointee, ..whole }
    }

    pub(super) fn load(&mut self) {
        if let Some(whole) = self.pointer_where(|_| true) {
            let source = self.narrowed(whole);
            self.define(Op::Load, source.pointee, &[source.operand], &[]);
        }
    }

    /// Nothing, if it finds no integer that other invocations can see.
    fn atomic(&mut self) -> Option<()> {
        let shared = [StorageClass::ATOMIC_COUNTER, StorageClass::STORAGE_BUFFER];
        let whole = self.any_pointer_where(|pointer| shared.contains(&pointer.class))?;
        let Pointer { operand, pointee, .. } = self.narrowed(whole);
        (pointee.is_int() && pointee.lanes() == 1).then_some(())?;
        let (opcode, takes_data) = self.generator.random.one_of(ATOMICS);
        let (scope, semantics) = (self.build().constant(1), self.build().constant(0));
        let mut operands = vec![operand, scope.into(), semantics.into()];
        operands.extend(takes_data.then(|| self.operand(pointee)));
        let carried = Carried::new(opcode, Effects::all(), vec![Arg::Operand; operands.len()]);
        self.define(Op::Carried, pointee, &operands, &carried.to_words());
        Some(())
    }

    pub(super) fn memory_statement(&mut self) {
        if self.generator.sometimes(Features::ATOMICS, 25) && self.atomic().is_some() {
            return;
        }
        let read_only = [StorageClass::INPUT, StorageClass::UNIFORM];
        let target = self.pointer_where(|pointer| !read_only.contains(&pointer.class));
        let Some(whole) = target.filter(|_| self.generator.random.percent(55)) else {
            return self.load();
        };
        let target = self.narrowed(whole);
        let source = self.pointer_where(|pointer| pointer.pointee == target.pointee);
        match (self.generator.random.below(16), source) {
            (0..3, Some(source)) => {
                self.build().op(Op::CopyMemory, Type::VOID, &[target.operand, source.operand]);
            }
            (3, _) if self.generator.has(Features::ESCAPES) => {
                let ty = self.function.type_of(target.operand);
                if self.generator.random.percent(60) {
                    self.value(Op::Mov, ty, &[target.operand]);
                } else {
                    let operands = [self.condition(), target.operand, self.pointer_of_type(ty)];
                    self.value(Op::Select, ty, &operands);
                }
            }
            _ => self.store(target.operand, target.pointee),
        }
    }
}
