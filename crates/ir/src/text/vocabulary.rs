//! The words for flags, effects, types and SPIR-V's numbers. A word, once here, stays.

use crate::numbers::op;
use crate::{Arg, Decoration, Effects, Flags, GlobalDef, Globals, Kind, SpirvNames, Type};

/// Words and what they stand for.
pub(super) struct Vocabulary<T: 'static>(pub(super) &'static [(T, &'static str)]);

impl<T: Copy + PartialEq> Vocabulary<T> {
    pub(super) fn word(&self, meaning: T) -> Option<&'static str> {
        self.0.iter().find(|entry| entry.0 == meaning).map(|entry| entry.1)
    }

    pub(super) fn meaning(&self, word: &str) -> Option<T> {
        self.0.iter().find(|entry| entry.1 == word).map(|entry| entry.0)
    }
}

pub(super) const FLAGS: Vocabulary<Flags> = Vocabulary(&[
    (Flags::EXACT, "exact"),
    (Flags::RELAXED, "relaxed"),
    (Flags::NON_UNIFORM, "non_uniform"),
    (Flags::NO_SIGNED_WRAP, "no_signed_wrap"),
    (Flags::NO_UNSIGNED_WRAP, "no_unsigned_wrap"),
    (Flags::IN_BOUNDS, "in_bounds"),
]);

pub(super) const EFFECTS: Vocabulary<Effects> = Vocabulary(&[
    (Effects::READS, "reads"),
    (Effects::WRITES, "writes"),
    (Effects::CONVERGENT, "convergent"),
    (Effects::MAY_TRAP, "may_trap"),
]);

/// The names for the number at `position` among an instruction's arguments.
pub(super) fn argument_names(opcode: u16, position: usize) -> Option<SpirvNames> {
    match (opcode, position) {
        (op::EXT_INST, 1) => Some(SpirvNames::Glsl),
        (op::ENTRY_POINT, 0) => Some(SpirvNames::ExecutionModel),
        (op::EXECUTION_MODE | op::EXECUTION_MODE_ID, 1) => Some(SpirvNames::ExecutionMode),
        (op::CAPABILITY, 0) => Some(SpirvNames::Capability),
        _ => None,
    }
}

/// Whether `set` imports the instruction set that [`SpirvNames::Glsl`] names.
pub(super) fn is_glsl(globals: &Globals, set: &Arg) -> bool {
    matches!(set.global().and_then(|set| globals.get(set)), Some(GlobalDef::Carried(_, import))
        if import.opcode() == op::EXT_INST_IMPORT
            && matches!(import.args(), [Arg::Text(name)] if &**name == "GLSL.std.450"))
}

pub(super) fn decoration_argument_names(kind: u32) -> Option<SpirvNames> {
    (kind == Decoration::BUILT_IN).then_some(SpirvNames::BuiltIn)
}

/// `void`, or a numeric type such as `i32x4`.
pub(super) fn builtin_type(word: &str) -> Option<Type> {
    let (scalar, lanes) = match word.as_bytes() {
        b"void" => return Some(Type::VOID),
        [scalar @ .., b'x', lanes @ b'2'..=b'4'] => (scalar, lanes - b'0'),
        scalar => (scalar, 1),
    };
    let (kind, width) = match scalar {
        b"bool" => return Some(Type::BOOL.with_lanes(lanes.into())),
        [b'i', width @ ..] => (Kind::Signed, width),
        [b'u', width @ ..] => (Kind::Unsigned, width),
        [b'f', width @ ..] => (Kind::Float, width),
        _ => return None,
    };
    let bits = match width {
        b"8" => 8,
        b"16" => 16,
        b"32" => 32,
        b"64" => 64,
        _ => return None,
    };
    Some(Type::scalar(kind, bits)?.with_lanes(lanes.into()))
}
