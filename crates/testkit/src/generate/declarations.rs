//! A program's types, constants, global variables and signatures. Few types, so that data meets.

use super::Generator;
use crate::Features;
use phiweb_ir::numbers::built_in;
use phiweb_ir::{Arg, Decoration, Global, GlobalDef, Kind, Signature, StorageClass, Type, TypeDef};

/// `FragCoord`. Neither it nor the next few are computed from other built-ins.
const FIRST_BUILT_IN: u32 = built_in::FRAG_COORD;

impl Generator<'_> {
    pub(super) fn declare_types(&mut self) {
        self.scalars = vec![Type::I32, Type::I32, Type::I32, Type::BOOL];
        if self.has(Features::FLOATS) {
            self.scalars.extend([Type::F32; 3]);
        }
        if self.has(Features::WIDTHS) {
            let float = if self.has(Features::FLOATS) { Kind::Float } else { Kind::Unsigned };
            self.scalars.push(Type::U32);
            for kinds in [[Kind::Signed, Kind::Unsigned], [Kind::Signed, float]] {
                let (kind, bits) = (self.random.one_of(kinds), self.random.one_of([8, 16, 64, 64]));
                self.scalars.extend(Type::scalar(kind, bits));
            }
        }
        let aggregates = if self.has(Features::AGGREGATES) { self.random.between(1, 3) } else { 0 };
        for _ in 0..aggregates {
            let count = self.random.between(2, 3);
            let def = if self.sometimes(Features::FLOATS | Features::VECTORS, 20) {
                TypeDef::Matrix(Type::F32.with_lanes(self.random.between(2, 4)), count as u32)
            } else if self.random.percent(50) {
                let length = self.globals.add(GlobalDef::Constant((count as u32).into()));
                TypeDef::Array(self.data_type(), length)
            } else {
                let count = self.random.between(1, count);
                TypeDef::Struct((0..count).map(|_| self.data_type()).collect())
            };
            self.aggregates.push(self.globals.add_type(def));
        }
    }

    pub(super) fn declare_variables(&mut self) {
        let count = if self.has(Features::GLOBALS) { self.random.between(1, 4) } else { 0 };
        for number in 0..count {
            let (class, name) = self.random.one_of([
                (StorageClass::PRIVATE, "private"),
                (StorageClass::PRIVATE, "private"),
                (StorageClass::INPUT, "input"),
                (StorageClass::UNIFORM, "uniform"),
                (StorageClass::OUTPUT, "output"),
                (StorageClass::STORAGE_BUFFER, "buffer"),
            ]);
            let ty = self.variable_type();
            let is_own = class == StorageClass::PRIVATE || class == StorageClass::OUTPUT;
            let is_initialized = is_own && !self.sometimes(Features::UNDEFINED, 40);
            let initializer = is_initialized.then(|| self.global_constant(ty));
            let pointer = self.pointer_to(class, ty);
            let variable = self.globals.add(GlobalDef::Variable(pointer, initializer));
            self.globals.set_name(variable, &format!("{name}{number}"));
            self.variables.push(variable);
            if class == StorageClass::INPUT && ty.is_numeric() && self.random.percent(50) {
                self.decorate(variable, Decoration::BUILT_IN, FIRST_BUILT_IN + number as u32);
            }
        }
        if self.sometimes(Features::GLOBALS | Features::ATOMICS, 30) {
            self.declare_counters();
        }
    }

    fn declare_counters(&mut self) {
        let mut ty = Type::I32;
        if self.sometimes(Features::AGGREGATES, 50) {
            let length = self.globals.add(GlobalDef::Constant(2u32.into()));
            ty = self.globals.add_type(TypeDef::Array(ty, length));
        }
        let pointer = self.pointer_to(StorageClass::ATOMIC_COUNTER, ty);
        let variable = self.globals.add(GlobalDef::Variable(pointer, None));
        self.globals.set_name(variable, "counters");
        self.variables.push(variable);
    }

    fn decorate(&mut self, global: Global, kind: u32, word: u32) {
        self.globals.decorations_mut(global).push(Decoration::new(
            kind,
            None,
            vec![Arg::Word(word)],
        ));
    }

    pub(super) fn global_constant(&mut self, ty: Type) -> Global {
        let def = if ty.is_numeric() {
            GlobalDef::Constant(self.random.constant(ty))
        } else if self.random.percent(30) {
            GlobalDef::Null(ty)
        } else {
            let parts = self.part_types(ty).into_iter().map(|part| self.global_constant(part));
            GlobalDef::Composite(ty, parts.collect())
        };
        self.globals.add(def)
    }

    /// The lanes, columns, elements or members.
    pub(super) fn part_types(&self, ty: Type) -> Vec<Type> {
        let positions = 0..self.globals.part_count(ty).unwrap_or(0);
        positions.filter_map(|position| self.globals.part_type(ty, position)).collect()
    }

    pub(super) fn pointer_to(&mut self, class: StorageClass, pointee: Type) -> Type {
        let wanted = GlobalDef::Type(TypeDef::Pointer(class, pointee));
        let found = self.globals.iter().find(|&(_, def)| *def == wanted).map(|(global, _)| global);
        Type::declared_by(found.unwrap_or_else(|| self.globals.add(wanted)))
    }

    pub(super) fn lane_count(&mut self) -> usize {
        if self.sometimes(Features::VECTORS, 50) { self.random.between(2, 4) } else { 1 }
    }

    pub(super) fn numeric_type(&mut self) -> Type {
        self.random.pick(&self.scalars).unwrap_or(Type::I32).with_lanes(self.lane_count())
    }

    fn aggregate_or_numeric(&mut self, chance: usize) -> Type {
        let aggregate = self.random.pick(&self.aggregates).filter(|_| self.random.percent(chance));
        aggregate.unwrap_or_else(|| self.numeric_type())
    }

    pub(super) fn data_type(&mut self) -> Type {
        self.aggregate_or_numeric(20)
    }

    pub(super) fn variable_type(&mut self) -> Type {
        self.aggregate_or_numeric(50)
    }

    pub(super) fn helper_signature(&mut self) -> Signature {
        let mut parameters = vec![Type::I32];
        for _ in 0..self.random.below(3) {
            let ty = self.variable_type();
            let by_reference = self.sometimes(Features::MEMORY | Features::ESCAPES, 65);
            parameters.push(if by_reference {
                self.pointer_to(StorageClass::FUNCTION, ty)
            } else {
                ty
            });
        }
        let result = if self.random.percent(25) { Type::VOID } else { self.data_type() };
        Signature::new(parameters, result, 0)
    }

    pub(super) fn entry_signature(&mut self) -> Signature {
        let mut parameters = vec![Type::I32, Type::I32];
        for _ in 0..self.random.below(3) {
            parameters.push(self.numeric_type());
        }
        Signature::new(parameters, Type::I32, 0)
    }
}
