//! Looking inside types and module-level constants.

use crate::{Constant, Global, GlobalDef, Globals, StorageClass, Type, TypeDef};

impl Globals {
    /// The declaration of a type that is neither void nor numeric.
    #[inline]
    pub fn type_def(&self, ty: Type) -> Option<&TypeDef> {
        match self.get(ty.declaration()?)? {
            GlobalDef::Type(def) => Some(def),
            _ => None,
        }
    }

    /// Declares a type.
    pub fn add_type(&mut self, def: TypeDef) -> Type {
        Type::declared_by(self.add(GlobalDef::Type(def)))
    }

    /// The storage class of a pointer type, and the type that it points to.
    #[inline]
    pub fn pointer(&self, ty: Type) -> Option<(StorageClass, Type)> {
        match *self.type_def(ty)? {
            TypeDef::Pointer(class, pointee) => Some((class, pointee)),
            _ => None,
        }
    }

    /// The value of a numeric constant that cannot be specialized.
    pub fn constant(&self, global: Global) -> Option<Constant> {
        match self.get(global)? {
            GlobalDef::Constant(constant) => Some(*constant),
            _ => None,
        }
    }

    /// How many lanes, columns, elements or members a composite type has, if that is known now.
    pub fn part_count(&self, ty: Type) -> Option<u64> {
        if ty.lanes() > 1 {
            return Some(ty.lanes() as u64);
        }
        match self.type_def(ty)? {
            TypeDef::Matrix(_, columns) => Some((*columns).into()),
            TypeDef::Array(_, length) => Some(self.constant(*length)?.lanes()[0]),
            TypeDef::Struct(members) => Some(members.len() as u64),
            _ => None,
        }
    }

    /// The type of a composite's lane, column, element or member. Only a struct's `index` is checked.
    pub fn part_type(&self, ty: Type, index: u64) -> Option<Type> {
        if ty.lanes() > 1 {
            return Some(ty.lane_type());
        }
        match self.type_def(ty)? {
            TypeDef::Matrix(part, _) | TypeDef::Array(part, _) | TypeDef::RuntimeArray(part) => {
                Some(*part)
            }
            TypeDef::Struct(members) => members.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }
}
