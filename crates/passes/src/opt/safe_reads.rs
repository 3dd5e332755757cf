//! The addresses and loads that may run on any path, because they cannot fault and always give the same.

use super::memory::{Root, Sharing};
use super::sweep::{defined_by, is_plain};
use crate::pointers::constant_index;
use phiweb_ir::{
    Effects, Function, Global, GlobalDef, Globals, Inst, Op, Operand, StorageClass, TypeDef,
};
use smallvec::SmallVec;

/// A global variable, and constant indices into it that are all in range.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct FixedPlace {
    pub(super) variable: Global,
    pub(super) path: SmallVec<[u32; 4]>,
}

impl FixedPlace {
    /// Where `pointer` points, if it is a variable or one plain access chain into one.
    ///
    /// No array at the top counts. Its elements may be descriptors that are not bound, or the
    /// vertices of a patch that is smaller.
    pub(super) fn of(function: &Function, globals: &Globals, pointer: Operand) -> Option<Self> {
        let (base, indices) = match defined_by(function, pointer, Op::AccessChain) {
            Some(chain) => function.operands(chain).split_first()?,
            None => (&pointer, &[][..]),
        };
        let variable = function.global_of(defined_by(function, *base, Op::Global)?)?;
        let &GlobalDef::Variable(pointer_type, _) = globals.get(variable)? else { return None };
        let (_, mut ty) = globals.pointer(pointer_type)?;
        if matches!(globals.type_def(ty), Some(TypeDef::Array(..))) {
            return None;
        }
        let mut path = SmallVec::new();
        for &index in indices {
            let index = constant_index(function, globals, ty, index)?;
            ty = globals.part_type(ty, index.into())?;
            path.push(index);
        }
        Some(Self { variable, path })
    }

    /// What `load` reads, if it is an ordinary load of a number from memory that nobody writes.
    pub(super) fn read_by(function: &Function, globals: &Globals, load: Inst) -> Option<Self> {
        let is_ordinary = function.op(load) == Op::Load
            && function.result(load).is_some()
            && function.words(load).is_empty()
            && is_plain(function, load)
            && globals.allows_phi(function.result_type(load))
            && globals.effects(function, load) != Effects::all();
        let place = Self::of(
            function,
            globals,
            function.operands(load).first().copied().filter(|_| is_ordinary)?,
        )?;
        (Root::Global(place.variable).sharing(globals) == Sharing::ReadOnly).then_some(place)
    }

    /// Whether the memory is there whether or not the shader reads it. A buffer need not be.
    pub(super) fn always_exists(&self, globals: &Globals) -> bool {
        let pointer = globals.get(self.variable).and_then(|def| globals.pointer(def.value_type()?));
        matches!(pointer, Some((StorageClass::INPUT | StorageClass::PUSH_CONSTANT, _)))
    }
}

/// Whether `inst` is an access chain or a load that may run on paths that did not run it.
pub(super) fn is_safe_access(function: &Function, globals: &Globals, inst: Inst) -> bool {
    match (function.op(inst), function.result(inst)) {
        (Op::AccessChain, Some(pointer)) => {
            FixedPlace::of(function, globals, pointer.into()).is_some()
        }
        _ => {
            FixedPlace::read_by(function, globals, inst).is_some_and(|it| it.always_exists(globals))
        }
    }
}
