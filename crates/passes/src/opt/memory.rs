//! Where a pointer points, and who else can reach that memory.

use phiweb_ir::numbers::{FIRST_EXTENSION, built_in, decoration};
use phiweb_ir::{
    Decoration, Form, Function, Global, GlobalDef, Globals, Inst, Op, Operand, StorageClass, Type,
    TypeDef,
};
use smallvec::SmallVec;

/// A pointer that is more steps than this from its variable is of unknown origin.
const LONGEST_CHAIN: usize = 16;

/// A variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Root {
    Local(Inst),
    Global(Global),
}

/// Who can change a variable, besides stores through pointers that are seen to come from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sharing {
    /// Nobody.
    ReadOnly,
    /// This invocation, in calls and through pointers of unknown origin.
    Invocation,
    /// Other invocations too, as far as barriers and atomics let it be seen.
    Group,
    /// Stores to other variables too, which may be bound to the same memory.
    Aliased,
    /// Anybody at any time.
    Coherent,
}

/// A part of a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) root: Root,
    /// Each index, if it is a constant.
    pub(super) path: SmallVec<[Option<u32>; 4]>,
}

impl Place {
    pub(super) fn of(function: &Function, mut pointer: Operand) -> Option<Self> {
        let mut path = SmallVec::new();
        for _ in 0..LONGEST_CHAIN {
            let inst = Inst::defining(pointer.value()?);
            let root = match (function.op(inst), function.operands(inst)) {
                (Op::Variable, _) => Root::Local(inst),
                (Op::Global, _) => Root::Global(function.global_of(inst)?),
                (Op::AccessChain | Op::Mov, [base, indices @ ..]) => {
                    let number = |&index| u32::try_from(function.constant(index)?.lanes()[0]).ok();
                    path.extend(indices.iter().rev().map(number));
                    pointer = *base;
                    continue;
                }
                _ => return None,
            };
            path.reverse();
            return Some(Self { root, path });
        }
        None
    }

    /// Whether two parts of the same variable surely have nothing in common.
    pub(super) fn is_beside(&self, other: &Self) -> bool {
        self.root == other.root
            && self
                .path
                .iter()
                .zip(&other.path)
                .any(|pair| matches!(pair, (Some(a), Some(b)) if a != b))
    }
}

impl Root {
    pub(super) fn sharing(self, globals: &Globals) -> Sharing {
        let Self::Global(global) = self else { return Sharing::Invocation };
        let Some(GlobalDef::Variable(ty, _)) = globals.get(global) else {
            return Sharing::Coherent;
        };
        let Some((class, pointee)) = globals.pointer(*ty) else { return Sharing::Coherent };
        let block = innermost_element(globals, pointee).declaration();
        let of_kind = |kind: u32| {
            let owners = [Some(global), block].into_iter().flatten();
            owners.flat_map(move |owner| globals.decorations_of_kind(owner, kind))
        };
        let has = |kind: u32| of_kind(kind).next().is_some();
        // Ray tracing changes some of the built-ins of extensions as it goes.
        let changes = |decoration: &Decoration| {
            decoration.word().is_none_or(|which| {
                which == built_in::HELPER_INVOCATION || which >= FIRST_EXTENSION
            })
        };
        match class {
            _ if globals.is_coherent(global) => Sharing::Coherent,
            _ if has(decoration::ALIASED) => Sharing::Aliased,
            _ if class == StorageClass::STORAGE_BUFFER || has(Decoration::BUFFER_BLOCK) => {
                // The elements of an array of buffers may still be one another.
                let is_alone = globals.decoration(global, decoration::RESTRICT).is_some()
                    && block == pointee.declaration();
                if is_alone { Sharing::Group } else { Sharing::Aliased }
            }
            StorageClass::INPUT if of_kind(Decoration::BUILT_IN).any(changes) => Sharing::Group,
            StorageClass::UNIFORM_CONSTANT
            | StorageClass::INPUT
            | StorageClass::UNIFORM
            | StorageClass::PUSH_CONSTANT => Sharing::ReadOnly,
            StorageClass::PRIVATE => Sharing::Invocation,
            StorageClass::OUTPUT | StorageClass::WORKGROUP => Sharing::Group,
            _ => Sharing::Coherent,
        }
    }
}

/// What a type holds once its arrays are peeled off.
pub(super) fn innermost_element(globals: &Globals, mut ty: Type) -> Type {
    while let Some(TypeDef::Array(element, _) | TypeDef::RuntimeArray(element)) =
        globals.type_def(ty)
    {
        ty = *element;
    }
    ty
}

/// Whether operand number `position` of `op` is a pointer that is followed there and goes no further.
pub(super) fn is_accessed(op: Op, position: usize) -> bool {
    matches!((op, position), (Op::Load | Op::Store, 0) | (Op::CopyMemory, 0 | 1))
}

/// By instruction, whether it is a local variable that may be reached other than through a [`Place`].
pub(super) fn escaping_locals(function: &Function, globals: &Globals) -> Vec<bool> {
    let mut escapes = vec![false; function.inst_bound()];
    let may_take_pointer = |&inst: &Inst| !matches!(function.op(inst).form(), Form::LaneWise(..));
    for inst in function.all_insts().filter(may_take_pointer) {
        let op = function.op(inst);
        for (position, &operand) in function.operands(inst).iter().enumerate() {
            let definition = operand.value().map(|value| function.defining_op(value));
            if !matches!(definition, Some(Op::Variable | Op::AccessChain | Op::Mov)) {
                continue;
            }
            let class = globals.pointer(function.type_of(operand)).map(|(class, _)| class);
            if class != Some(StorageClass::FUNCTION) || op == Op::Debug || is_accessed(op, position)
            {
                continue;
            }
            let derives = matches!(op, Op::AccessChain | Op::Mov)
                && function
                    .result(inst)
                    .is_some_and(|derived| Place::of(function, derived.into()).is_some());
            if !derives
                && let Some(Place { root: Root::Local(variable), .. }) =
                    Place::of(function, operand)
            {
                escapes[variable.index()] = true;
            }
        }
    }
    escapes
}
