//! How large each type is, and what it ends in. All are found at once, each from its parts.

use crate::{GlobalDef, Globals, Type, TypeDef};

/// A type with its aggregates taken apart. The parts that are no aggregates are its *leaves*.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The type itself and its parts at all levels. None if a length is not known, or on overflow.
    pub parts: Option<u64>,
    /// The 16-byte slots that it takes when each scalar and vector starts one.
    pub vec4_slots: u32,
    /// Whether every leaf is numeric.
    pub is_numeric: bool,
    /// Whether every leaf is numeric or a pointer, and may be kept in a register.
    pub fits_registers: bool,
}

impl Extent {
    const EMPTY: Self =
        Self { parts: Some(1), vec4_slots: 0, is_numeric: true, fits_registers: true };

    fn of_leaf(globals: &Globals, ty: Type) -> Self {
        let is_plain = ty.is_numeric() || globals.pointer(ty).is_some();
        Self {
            parts: Some(1),
            vec4_slots: (ty.bits() * ty.lanes() as u32).div_ceil(128),
            is_numeric: ty.is_numeric(),
            fits_registers: is_plain && globals.allows_register(ty),
        }
    }

    /// With so many more parts like `part`.
    fn plus(self, part: Self, count: Option<u64>) -> Self {
        let copies = u32::try_from(count.unwrap_or(0)).unwrap_or(u32::MAX);
        let sum = || self.parts?.checked_add(part.parts?.checked_mul(count.filter(|&it| it > 0)?)?);
        Self {
            parts: sum(),
            vec4_slots: self.vec4_slots.saturating_add(part.vec4_slots.saturating_mul(copies)),
            is_numeric: self.is_numeric && part.is_numeric,
            fits_registers: self.fits_registers && part.fits_registers,
        }
    }
}

/// By global, for the aggregates.
fn derive(globals: &Globals) -> Vec<Option<Extent>> {
    let mut table = vec![None; globals.bound()];
    for (global, def) in globals.iter() {
        let of = |part: Type| look_up(&table, globals, part);
        table[global.index()] = match def {
            GlobalDef::Type(TypeDef::Struct(members)) => {
                Some(members.iter().fold(Extent::EMPTY, |sum, &it| sum.plus(of(it), Some(1))))
            }
            &GlobalDef::Type(
                TypeDef::Matrix(part, _) | TypeDef::Array(part, _) | TypeDef::RuntimeArray(part),
            ) => Some(Extent::EMPTY.plus(of(part), globals.part_count(Type::declared_by(global)))),
            _ => None,
        };
    }
    table
}

fn look_up(table: &[Option<Extent>], globals: &Globals, ty: Type) -> Extent {
    let known = ty.declaration().and_then(|global| *table.get(global.index())?);
    known.unwrap_or_else(|| Extent::of_leaf(globals, ty))
}

impl Globals {
    /// How large `ty` is, in constant time.
    #[doc(hidden)]
    pub fn extent(&self, ty: Type) -> Extent {
        look_up(self.type_rules().extents.get_or_init(|| derive(self)), self, ty)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Constant, GlobalDef, Globals, StorageClass, Type, TypeDef};

    #[test]
    fn an_extent_sums_the_parts_and_follows_edits() {
        let mut globals = Globals::default();
        let length = globals.add(GlobalDef::Constant(Constant::from(3u32)));
        let matrix = globals.add_type(TypeDef::Matrix(Type::F32.with_lanes(4), 2));
        let array = globals.add_type(TypeDef::Array(matrix, length));
        let pair = globals.add_type(TypeDef::Struct(vec![array, Type::I32]));
        let sizes =
            |globals: &Globals, ty| (globals.extent(ty).parts, globals.extent(ty).vec4_slots);
        assert_eq!(sizes(&globals, pair), (Some(12), 7));
        globals.set(length, GlobalDef::Constant(Constant::from(4u32)));
        assert_eq!(sizes(&globals, pair), (Some(15), 9));

        let open = globals.add_type(TypeDef::RuntimeArray(pair));
        assert_eq!(sizes(&globals, open), (None, 0));
        let doubled = (0..70).fold(pair, |it, _| globals.add_type(TypeDef::Struct(vec![it, it])));
        assert_eq!(sizes(&globals, doubled), (None, u32::MAX));

        let pointer = globals.add_type(TypeDef::Pointer(StorageClass::PRIVATE, pair));
        let mixed = globals.add_type(TypeDef::Struct(vec![pair, pointer]));
        let leaves = |ty| (globals.extent(ty).is_numeric, globals.extent(ty).fits_registers);
        assert_eq!([leaves(pair), leaves(mixed)], [(true, true), (false, false)]);
    }
}
