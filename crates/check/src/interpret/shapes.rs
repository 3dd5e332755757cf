//! The data that types and module-level constants stand for.

use super::data::{Composite, Data, Repr};
use super::lanes::Lanes;
use phiweb_ir::numbers::op;
use phiweb_ir::{Arg, Carried, Constant, Global, GlobalDef, Globals, Type, TypeDef};
use std::sync::Arc;

/// The length of an array that only the caller's input can bound.
const UNKNOWN_LENGTH: u64 = 1 << 32;

/// Made in order of declaration, each from shared parts, so their total size is the module's.
pub(super) struct Shapes<'m> {
    globals: &'m Globals,
    /// By global: a type's undefined data, or a constant's value.
    values: Vec<Option<Data>>,
    /// By global: a type's null constant.
    zeros: Vec<Option<Data>>,
}

impl<'m> Shapes<'m> {
    pub(super) fn new(globals: &'m Globals) -> Self {
        let table = vec![None; globals.bound()];
        let mut shapes = Self { globals, values: table.clone(), zeros: table };
        for (global, def) in globals.iter() {
            if let GlobalDef::Type(def) = def {
                shapes.zeros[global.index()] = shapes.filled(def, |part| shapes.zero(part));
            }
            shapes.values[global.index()] = shapes.evaluate(def);
        }
        shapes
    }

    fn evaluate(&self, def: &GlobalDef) -> Option<Data> {
        match def {
            GlobalDef::Type(def) => self.filled(def, |part| self.undefined(part)),
            GlobalDef::Constant(constant) => Some((*constant).into()),
            GlobalDef::Composite(ty, parts) if !self.is_opaque(*ty) => {
                let parts = parts.iter().map(|&part| self.constant(part));
                Some(Data::composite(parts.collect::<Option<Vec<_>>>()?))
            }
            GlobalDef::Null(ty) => Some(self.zero(*ty)),
            GlobalDef::Undef(ty) => Some(self.undefined(*ty)),
            GlobalDef::Carried(Some(ty), carried) => specialization_default(*ty, carried),
            _ => None,
        }
    }

    fn filled(&self, def: &TypeDef, fill: impl Fn(Type) -> Data) -> Option<Data> {
        let (part, count) = match *def {
            TypeDef::Struct(ref members) => {
                return Some(Data::composite(members.iter().map(|&member| fill(member))));
            }
            TypeDef::Matrix(column, count) => (column, count.into()),
            TypeDef::Array(element, length) => {
                let length = self.constant(length).and_then(|length| length.constant());
                (element, length.map_or(UNKNOWN_LENGTH, |length| length.lanes()[0]))
            }
            TypeDef::RuntimeArray(element) => (element, UNKNOWN_LENGTH),
            _ => return None,
        };
        Some(Data::repeated(fill(part), count))
    }

    /// Whether the IR only carries `ty`, so that its data has no known shape.
    pub(super) fn is_opaque(&self, ty: Type) -> bool {
        matches!(self.globals.type_def(ty), Some(TypeDef::Carried(_)))
    }

    /// The value of a module-level constant, unless it cannot be computed.
    pub(super) fn constant(&self, global: Global) -> Option<Data> {
        self.values[global.index()].clone()
    }

    pub(super) fn undefined(&self, ty: Type) -> Data {
        match ty.declaration() {
            Some(global) => self.constant(global).unwrap_or_default(),
            None => Lanes::undefined(ty).into(),
        }
    }

    /// A null pointer counts as undefined: nothing that the IR models can tell them apart.
    fn zero(&self, ty: Type) -> Data {
        match ty.declaration() {
            Some(global) => self.zeros[global.index()].clone().unwrap_or_default(),
            None => Constant::splat(ty, 0).into(),
        }
    }

    /// The caller's `data` with its undefined parts given their shapes, unless it is not a `ty`.
    pub(super) fn conform(&self, data: &Data, ty: Type) -> Option<Data> {
        match &data.0 {
            Repr::Undefined => Some(self.undefined(ty)),
            Repr::Numeric(lanes) => (ty.is_numeric() && lanes.ty() == ty).then(|| data.clone()),
            Repr::Composite(whole) if !ty.is_numeric() => {
                let part_type = |position| self.globals.part_type(ty, position);
                if self.globals.part_count(ty).is_some_and(|count| count != whole.count) {
                    return None;
                }
                let part = |at: u64| Some((at, self.conform(&data.part(at)?, part_type(at)?)?));
                let (parts, rest) = match self.globals.type_def(ty)? {
                    TypeDef::Struct(_) => {
                        ((0..whole.count).map(part).collect::<Option<_>>()?, Data::undefined())
                    }
                    _ => (
                        whole.parts.keys().copied().map(part).collect::<Option<_>>()?,
                        self.conform(&whole.rest, part_type(0)?)?,
                    ),
                };
                Some(Data(Repr::Composite(Arc::new(Composite { count: whole.count, parts, rest }))))
            }
            _ => None,
        }
    }
}

/// What a scalar specialization constant is when nothing specializes it.
fn specialization_default(ty: Type, carried: &Carried) -> Option<Data> {
    let bits = match (carried.opcode(), carried.args()) {
        (op::SPEC_CONSTANT_TRUE, []) => 1,
        (op::SPEC_CONSTANT_FALSE, []) => 0,
        (op::SPEC_CONSTANT, &[Arg::Word(low)]) => low.into(),
        (op::SPEC_CONSTANT, &[Arg::Word(low), Arg::Word(high)]) => {
            u64::from(low) | u64::from(high) << 32
        }
        _ => return None,
    };
    ty.is_numeric().then(|| Constant::splat(ty, bits).into())
}
