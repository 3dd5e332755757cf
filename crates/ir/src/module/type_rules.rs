//! Which types SPIR-V lets a pass put in a phi, a select or a variable.

use super::Extent;
use crate::meaning::{Allows, Role};
use crate::numbers::{capability, op};
use crate::{Decoration, FloatModes, Global, GlobalDef, Globals, StorageClass, Type, TypeDef};
use std::sync::OnceLock;

bitflags::bitflags! {
    /// Each limit passes from a type to the composites that contain it.
    #[derive(Clone, Copy, Debug, Default)]
    pub(super) struct Limits: u8 {
        const NO_PHI = 1;
        const NO_VARIABLE = 2;
        const VOLATILE = 4;
        const COHERENT = 8;
        /// A matrix or an array of blocks, at which no variable pointer may point.
        const NO_VARIABLE_POINTER = 16;
        /// A pointer that no instruction may put into a composite, or take out of one.
        const LOGICAL_POINTER = 32;
    }
}

const VALUE_ONLY: Limits = Limits::NO_PHI.union(Limits::NO_VARIABLE);

#[derive(Clone, Debug, Default)]
pub(super) struct TypeRules {
    declared: Vec<Limits>,
    /// The scalar types that the module may load and store but not compute with.
    storage_only: Vec<Type>,
    /// Whether any variable or member is decorated volatile.
    pub(super) any_volatile: bool,
    pub(super) float_modes: FloatModes,
    function_count: usize,
    pointers: PointerSupport,
    /// Whether a type is named that is still to be declared, as a pointer may be.
    awaits_type: bool,
    /// By global. Only the lowerings ask.
    pub(super) extents: OnceLock<Vec<Option<Extent>>>,
}

impl TypeRules {
    pub(super) fn derive(globals: &Globals) -> Self {
        let mut rules = Self { declared: vec![VALUE_ONLY; globals.bound()], ..Self::default() };
        if globals.spirv_version().is_some() {
            use crate::Kind::{Float, Signed, Unsigned};
            let narrow = [
                (Signed, 8, capability::INT8),
                (Unsigned, 8, capability::INT8),
                (Signed, 16, capability::INT16),
                (Unsigned, 16, capability::INT16),
                (Float, 16, capability::FLOAT16),
            ];
            let lacking =
                narrow.into_iter().filter(|&(.., capability)| !globals.has_capability(capability));
            rules.storage_only =
                lacking.filter_map(|(kind, bits, _)| Type::scalar(kind, bits)).collect();
        }
        rules.float_modes = FloatModes::derive(globals);
        rules.pointers = PointerSupport::of(globals);
        globals.iter().for_each(|(global, def)| rules.declare(globals, global, def));
        // A struct may name a pointer before it is declared, so go round again now that all are known.
        for (global, def) in globals.iter() {
            if let GlobalDef::Type(def @ (TypeDef::Struct(_) | TypeDef::Array(..))) = def {
                rules.declared[global.index()] =
                    decoration_limits(globals, global) | rules.inherited_limits(globals, def);
            }
        }
        rules
    }

    /// The rules after `global` was added, unless that can change what they say of the others.
    pub(super) fn with_added(mut self, globals: &Globals, global: Global) -> Option<Self> {
        let def = globals.get(global).filter(|it| !self.awaits_type && !is_buffer(globals, it))?;
        self.declared.push(VALUE_ONLY);
        self.declare(globals, global, def);
        self.extents.take();
        Some(self)
    }

    fn declare(&mut self, globals: &Globals, global: Global, def: &GlobalDef) {
        let decorated = decoration_limits(globals, global);
        self.function_count += usize::from(def.signature().is_some());
        self.any_volatile |= decorated.contains(Limits::VOLATILE);
        self.declared[global.index()] = match def {
            // A pointer's stride is no layout of the pointer itself.
            GlobalDef::Type(TypeDef::Pointer(class, pointee)) => {
                self.pointers.limits(*class, self.limits(*pointee))
            }
            GlobalDef::Type(def) => decorated | self.inherited_limits(globals, def),
            _ => decorated | VALUE_ONLY,
        };
        let named = match def {
            GlobalDef::Type(TypeDef::Struct(members)) => members,
            GlobalDef::Type(TypeDef::Array(ty, _) | TypeDef::RuntimeArray(ty))
            | GlobalDef::Variable(ty, _) => std::slice::from_ref(ty),
            _ => &[][..],
        };
        let is_to_come =
            |ty: &Type| ty.declaration().is_some_and(|it| it.index() >= globals.bound());
        self.awaits_type |= named.iter().any(is_to_come);
    }

    fn inherited_limits(&self, globals: &Globals, def: &TypeDef) -> Limits {
        let of_array = |element: Type| {
            let is_block = element.declaration().is_some_and(|ty| {
                let kinds = [Decoration::BLOCK, Decoration::BUFFER_BLOCK];
                kinds.iter().any(|&kind| globals.decoration(ty, kind).is_some())
            });
            let own = if is_block { Limits::NO_VARIABLE_POINTER } else { Limits::empty() };
            own | self.limits(element)
        };
        let limits = match def {
            TypeDef::Builtin(part) => self.limits(*part),
            TypeDef::Matrix(column, _) => self.limits(*column) | Limits::NO_VARIABLE_POINTER,
            TypeDef::Array(element, _) => of_array(*element),
            TypeDef::RuntimeArray(element) => of_array(*element) | VALUE_ONLY,
            TypeDef::Struct(members) => members.iter().map(|&member| self.limits(member)).collect(),
            TypeDef::Carried(carried) => match carried.opcode() {
                op::TYPE_INT
                | op::TYPE_FLOAT
                | op::TYPE_VECTOR
                | op::TYPE_COOPERATIVE_MATRIX_KHR
                | op::TYPE_VECTOR_ID_EXT
                | op::TYPE_COOPERATIVE_MATRIX_NV => match carried.args().first() {
                    Some(crate::Arg::Type(component)) => self.limits(*component),
                    _ => Limits::empty(),
                },
                op::TYPE_IMAGE
                | op::TYPE_SAMPLER
                | op::TYPE_SAMPLED_IMAGE
                | op::TYPE_ACCELERATION_STRUCTURE_KHR
                    if globals.resources_are_values() =>
                {
                    Limits::empty()
                }
                _ => VALUE_ONLY,
            },
            TypeDef::Pointer(..) => VALUE_ONLY,
        };
        if limits.contains(Limits::LOGICAL_POINTER) { limits | Limits::NO_PHI } else { limits }
    }

    #[inline]
    pub(super) fn limits(&self, ty: Type) -> Limits {
        match ty.declaration() {
            Some(global) => self.global_limits(global),
            None if is_never_limited(ty) => Limits::empty(),
            None if ty == Type::VOID || self.storage_only.contains(&ty.lane_type()) => VALUE_ONLY,
            None => Limits::empty(),
        }
    }

    #[inline]
    pub(super) fn global_limits(&self, global: Global) -> Limits {
        self.declared.get(global.index()).copied().unwrap_or(VALUE_ONLY)
    }
}

/// Most types are such, and so many passes never need the rules.
#[inline]
fn is_never_limited(ty: Type) -> bool {
    ty.declaration().is_none() && (ty.bits() >= 32 || ty.is_bool())
}

fn decoration_limits(globals: &Globals, global: Global) -> Limits {
    // From 1.4 the writer can keep such a value in a variable of an undecorated type.
    let converts = globals.spirv_version() >= Some((1, 4));
    let limits = globals.decorations(global).iter().map(|decoration| match decoration.kind() {
        _ if !Role::of(decoration).allows().contains(Allows::REMOVE) => Limits::VOLATILE,
        Decoration::COHERENT => Limits::COHERENT,
        Decoration::BLOCK | Decoration::BUFFER_BLOCK | Decoration::BUILT_IN if !converts => {
            Limits::NO_VARIABLE
        }
        _ => Limits::empty(),
    });
    limits.collect()
}

fn is_buffer(globals: &Globals, def: &GlobalDef) -> bool {
    let GlobalDef::Variable(ty, _) = def else { return false };
    matches!(globals.pointer(*ty), Some((StorageClass::STORAGE_BUFFER, _)))
}

/// The storage classes whose pointers may be chosen at run time.
#[derive(Clone, Debug, Default)]
struct PointerSupport {
    all: bool,
    storage_buffer: bool,
    workgroup: bool,
    has_several_buffers: bool,
}

impl PointerSupport {
    fn of(globals: &Globals) -> Self {
        let workgroup = globals.has_capability(capability::VARIABLE_POINTERS);
        let storage_buffer =
            workgroup || globals.has_capability(capability::VARIABLE_POINTERS_STORAGE_BUFFER);
        let mut buffers = globals.iter().filter(|(_, def)| is_buffer(globals, def));
        let has_several_buffers = storage_buffer && buffers.nth(1).is_some();
        Self {
            all: globals.resources_are_values() || globals.has_capability(capability::ADDRESSES),
            storage_buffer,
            workgroup,
            has_several_buffers,
        }
    }

    fn limits(&self, class: StorageClass, pointee: Limits) -> Limits {
        if self.all || class == StorageClass::PHYSICAL_STORAGE_BUFFER {
            return Limits::empty();
        }
        let limits = match class {
            _ if pointee.contains(Limits::NO_VARIABLE_POINTER) => VALUE_ONLY,
            StorageClass::STORAGE_BUFFER | StorageClass::WORKGROUP if self.workgroup => {
                Limits::empty()
            }
            // A phi could then choose only within one buffer, which a type does not tell.
            StorageClass::STORAGE_BUFFER if self.has_several_buffers => Limits::NO_PHI,
            StorageClass::STORAGE_BUFFER if self.storage_buffer => Limits::empty(),
            _ => VALUE_ONLY,
        };
        limits | Limits::LOGICAL_POINTER
    }
}

impl Globals {
    /// How many functions are declared, with or without a body.
    #[inline]
    pub fn function_count(&self) -> usize {
        self.type_rules().function_count
    }

    /// Whether a pass may make a phi, a select or an `undef` of this type. Images, samplers, most
    /// pointers, composites of logical pointers, and narrow types declared for storage only allow none.
    #[inline]
    pub fn allows_phi(&self, ty: Type) -> bool {
        is_never_limited(ty) || !self.type_rules().limits(ty).contains(Limits::NO_PHI)
    }

    /// Whether a pass may keep this type in a register. Before SPIR-V 1.4 that also rules out
    /// interface blocks.
    #[inline]
    pub fn allows_register(&self, ty: Type) -> bool {
        !self.type_rules().limits(ty).contains(Limits::NO_VARIABLE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One struct names a pointer that comes later, and the second buffer changes an earlier pointer.
    #[test]
    fn rules_that_are_kept_up_equal_fresh_ones() {
        let mut module = crate::parse("OpCapability VariablePointersStorageBuffer").unwrap();
        let (globals, ty) = (module.globals_mut(), |index| Type::declared_by(Global::new(index)));
        let defs = [
            GlobalDef::Type(TypeDef::Pointer(StorageClass::STORAGE_BUFFER, Type::I32)),
            GlobalDef::Variable(ty(0), None),
            GlobalDef::Type(TypeDef::Struct(vec![ty(4)])),
            GlobalDef::Constant(1.into()),
            GlobalDef::Type(TypeDef::Pointer(StorageClass::PHYSICAL_STORAGE_BUFFER, ty(2))),
            GlobalDef::Type(TypeDef::Array(ty(2), Global::new(3))),
            GlobalDef::Function(crate::Signature::new(Vec::new(), Type::VOID, 0)),
            GlobalDef::Variable(ty(0), None),
        ];
        let assert_fresh = |globals: &Globals| {
            let [kept, fresh] = [globals.type_rules(), &TypeRules::derive(globals)];
            assert_eq!(format!("{kept:?}"), format!("{fresh:?}"));
        };
        for def in defs {
            globals.add(def);
            assert_fresh(globals);
        }
        for (index, def) in [(3, GlobalDef::Constant(2.into())), (7, GlobalDef::Undef(Type::I32))] {
            globals.set(Global::new(index), def);
            assert_fresh(globals);
        }
    }
}
