//! Which types are resources, and which hold some.

use index_vec::{IndexVec, index_vec};
use phiweb_ir::numbers::{capability, op};
use phiweb_ir::{Global, GlobalDef, Globals, StorageClass, Type, TypeDef};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Content {
    #[default]
    Data,
    /// An image, a sampler, an acceleration structure, or a pointer that no variable may hold.
    Resource,
    /// A ray query or a hit object: it has a variable of its own, and is never copied.
    Object,
    /// A struct or an array with a resource somewhere inside.
    Resources,
    /// One with an object inside, but no resource.
    Objects,
}

/// Made before resources count as values. Types declared later are pointers to them, and count as data.
pub(super) struct Resources {
    contents: IndexVec<Global, Content>,
    is_any_misdeclared: bool,
}

impl Resources {
    pub fn of(globals: &Globals) -> Self {
        let mut this = Self {
            contents: index_vec![Content::Data; globals.bound()],
            is_any_misdeclared: false,
        };
        // Elsewhere handles may be stored.
        if !globals.has_capability(capability::SHADER)
            || globals.has_capability(capability::BINDLESS_TEXTURE_NV)
        {
            return this;
        }
        for (global, def) in globals.iter() {
            match def {
                GlobalDef::Type(def) => {
                    let content = this.content_of(globals, global, def);
                    this.contents[global] = content;
                    this.is_any_misdeclared |=
                        content != Content::Data && matches!(def, TypeDef::Struct(_));
                }
                GlobalDef::Variable(ty, _) => {
                    this.is_any_misdeclared |= this.is_kept_at(globals, *ty)
                }
                _ => {}
            }
        }
        this
    }

    fn content_of(&self, globals: &Globals, global: Global, def: &TypeDef) -> Content {
        let parts = match def {
            TypeDef::Pointer(..) if !globals.allows_register(Type::declared_by(global)) => {
                return Content::Resource;
            }
            TypeDef::Carried(carried) => match carried.opcode() {
                op::TYPE_IMAGE
                | op::TYPE_SAMPLER
                | op::TYPE_SAMPLED_IMAGE
                | op::TYPE_ACCELERATION_STRUCTURE_KHR => {
                    return Content::Resource;
                }
                op::TYPE_RAY_QUERY_KHR | op::TYPE_HIT_OBJECT_NV | op::TYPE_HIT_OBJECT_EXT => {
                    return Content::Object;
                }
                _ => &[],
            },
            TypeDef::Array(part, _) | TypeDef::RuntimeArray(part) => std::slice::from_ref(part),
            TypeDef::Struct(members) => members,
            _ => &[],
        };
        if parts.iter().any(|&part| self.is_in(part)) {
            Content::Resources
        } else if parts.iter().any(|&part| self.content(part) != Content::Data) {
            Content::Objects
        } else {
            Content::Data
        }
    }

    fn content(&self, ty: Type) -> Content {
        ty.declaration().and_then(|global| self.contents.get(global).copied()).unwrap_or_default()
    }

    /// Whether the module declares a struct or a `Private` variable that Vulkan refuses, used or not.
    pub fn is_any_misdeclared(&self) -> bool {
        self.is_any_misdeclared
    }

    /// Whether `ty` is one resource.
    pub fn is_one(&self, ty: Type) -> bool {
        self.content(ty) == Content::Resource
    }

    /// Whether `ty` is a resource, or has one inside.
    pub fn is_in(&self, ty: Type) -> bool {
        matches!(self.content(ty), Content::Resource | Content::Resources)
    }

    /// Whether a variable or a phi of `ty` must be taken apart.
    pub fn needs_splitting(&self, globals: &Globals, ty: Type) -> bool {
        match self.content(ty) {
            Content::Resources => true,
            Content::Objects => matches!(globals.type_def(ty), Some(TypeDef::Struct(_))),
            _ => false,
        }
    }

    /// Whether `pointer` is the type of a local or `Private` address that holds a resource.
    pub fn is_kept_at(&self, globals: &Globals, pointer: Type) -> bool {
        let is_own = |class| matches!(class, StorageClass::FUNCTION | StorageClass::PRIVATE);
        globals.pointer(pointer).is_some_and(|(class, held)| is_own(class) && self.is_in(held))
    }
}
