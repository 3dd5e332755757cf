//! A pointer as a variable and indices, from which it can be made again elsewhere.

use crate::opt::memory::{Place, Root};
use crate::pointers::{PointerTypes, constant_index};
use phiweb_ir::{
    Builder, Effects, Flags, Function, Globals, Inst, Op, Operand, StorageClass, Type, TypeDef,
};
use smallvec::SmallVec;

/// A pointer that is more steps than this from its variable is of unknown origin.
const LONGEST_CHAIN: usize = 16;

/// Constant indices that are all in range.
pub(super) type Path = SmallVec<[u32; 4]>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    /// A constant that is in range.
    Fixed(u32),
    /// Any other value.
    Chosen(Operand),
}

#[derive(Clone, PartialEq)]
pub(super) struct Address {
    pub root: Root,
    /// The type of the variable's own address.
    root_type: Type,
    pub class: StorageClass,
    pub steps: SmallVec<[Step; 4]>,
    /// `NON_UNIFORM`, if anything on the way has it.
    pub flags: Flags,
}

impl Address {
    /// None if a register or a decoration has a part in `pointer`.
    pub fn of(function: &Function, globals: &Globals, pointer: Operand) -> Option<Self> {
        let (mut link, mut flags) = (Inst::defining(pointer.value()?), Flags::empty());
        let mut indices: SmallVec<[Operand; 4]> = SmallVec::new();
        for _ in 0..LONGEST_CHAIN {
            function.decorations(link).is_empty().then_some(())?;
            flags |= function.flags(link) & Flags::NON_UNIFORM;
            let (Op::AccessChain | Op::Mov, [base, rest @ ..]) =
                (function.op(link), function.operands(link))
            else {
                break;
            };
            indices.extend(rest.iter().rev().copied());
            link = Inst::defining(base.value()?);
        }
        let root = match function.op(link) {
            Op::Variable => Root::Local(link),
            Op::Global => Root::Global(function.global_of(link)?),
            _ => return None,
        };
        let root_type = function.result_type(link);
        let (class, mut ty) = globals.pointer(root_type)?;
        let mut steps = SmallVec::new();
        for &index in indices.iter().rev() {
            index.value()?;
            let fixed = constant_index(function, globals, ty, index);
            steps.push(fixed.map_or(Step::Chosen(index), Step::Fixed));
            ty = globals.part_type(ty, fixed.unwrap_or(0).into())?;
        }
        Some(Self { root, root_type, class, steps, flags })
    }

    /// The steps before the first that is not fixed.
    pub fn fixed_path(&self) -> Path {
        self.steps.iter().map_while(|step| step.fixed()).collect()
    }

    pub fn pointee(&self, globals: &Globals) -> Option<Type> {
        let (_, whole) = globals.pointer(self.root_type)?;
        let part = |ty, step: &Step| globals.part_type(ty, step.fixed().unwrap_or(0).into());
        self.steps.iter().try_fold(whole, part)
    }

    pub fn place(&self) -> Place {
        Place { root: self.root, path: self.steps.iter().map(|step| step.fixed()).collect() }
    }

    /// Makes the pointer, which points to a `pointee`.
    pub fn build(
        &self,
        build: &mut Builder<'_>,
        globals: &mut Globals,
        pointers: &mut PointerTypes,
        pointee: Type,
    ) -> Operand {
        let base = match self.root {
            Root::Local(variable) => variable.value(),
            Root::Global(variable) => build.global(variable, self.root_type),
        };
        if self.steps.is_empty() {
            return base.into();
        }
        let ty = pointers.get(globals, self.class, pointee);
        access_chain(build, ty, base.into(), self.steps.iter().copied(), self.flags)
    }
}

impl Step {
    pub fn fixed(self) -> Option<u32> {
        if let Self::Fixed(index) = self { Some(index) } else { None }
    }
}

pub(super) fn access_chain(
    build: &mut Builder<'_>,
    ty: Type,
    base: Operand,
    steps: impl Iterator<Item = Step>,
    flags: Flags,
) -> Operand {
    let mut operands = vec![base];
    operands.extend(steps.map(|step| match step {
        // Signed, as the constants that compilers have declared already are.
        Step::Fixed(index) => build.constant(index.cast_signed()).into(),
        Step::Chosen(index) => index,
    }));
    let chain = build.op(Op::AccessChain, ty, &operands);
    build.function().set_flags(Inst::defining(chain), flags);
    chain.into()
}

/// Whether a load, a store or a copy has no memory operand or decoration, and is not volatile.
pub(super) fn is_ordinary(function: &Function, globals: &Globals, access: Inst) -> bool {
    function.words(access).is_empty()
        && function.decorations(access).is_empty()
        && globals.effects(function, access) != Effects::all()
}

/// Whether memory of this class may be read in other pieces, and with other indices, than it was.
pub(super) fn is_plain_memory(class: StorageClass) -> bool {
    matches!(
        class,
        StorageClass::FUNCTION
            | StorageClass::PRIVATE
            | StorageClass::WORKGROUP
            | StorageClass::INPUT
            | StorageClass::UNIFORM
            | StorageClass::UNIFORM_CONSTANT
            | StorageClass::PUSH_CONSTANT
            | StorageClass::STORAGE_BUFFER
    )
}

pub(super) fn is_struct_or_array(globals: &Globals, ty: Type) -> bool {
    matches!(globals.type_def(ty), Some(TypeDef::Struct(_) | TypeDef::Array(..)))
}
