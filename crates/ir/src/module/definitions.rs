//! What a global can be.

use crate::numbers::storage_class;
use crate::{Carried, Constant, Global, Type};

/// Where a pointer points, by SPIR-V's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StorageClass(u32);

impl StorageClass {
    /// Images, samplers and other read-only handles.
    pub const UNIFORM_CONSTANT: Self = Self(storage_class::UNIFORM_CONSTANT);
    /// A shader's inputs.
    pub const INPUT: Self = Self(storage_class::INPUT);
    /// Uniform buffers, and storage buffers whose type is decorated `BufferBlock`.
    pub const UNIFORM: Self = Self(storage_class::UNIFORM);
    /// A shader's outputs.
    pub const OUTPUT: Self = Self(storage_class::OUTPUT);
    /// Memory that a workgroup shares.
    pub const WORKGROUP: Self = Self(storage_class::WORKGROUP);
    /// Globals of one invocation.
    pub const PRIVATE: Self = Self(storage_class::PRIVATE);
    /// Locals.
    pub const FUNCTION: Self = Self(storage_class::FUNCTION);
    /// Push constants.
    pub const PUSH_CONSTANT: Self = Self(storage_class::PUSH_CONSTANT);
    /// Atomic counters.
    pub const ATOMIC_COUNTER: Self = Self(storage_class::ATOMIC_COUNTER);
    /// Storage buffers.
    pub const STORAGE_BUFFER: Self = Self(storage_class::STORAGE_BUFFER);
    /// Buffers reached by address.
    pub const PHYSICAL_STORAGE_BUFFER: Self = Self(storage_class::PHYSICAL_STORAGE_BUFFER);

    /// The class with SPIR-V's `number`.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// SPIR-V's number for the class.
    pub const fn number(self) -> u32 {
        self.0
    }
}

/// A function's parameter and result types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    parameters: Vec<Type>,
    result: Type,
    control: u32,
}

impl Signature {
    /// A signature, with SPIR-V's function control mask.
    pub fn new(parameters: Vec<Type>, result: Type, control: u32) -> Self {
        Self { parameters, result, control }
    }

    /// The parameter types.
    pub fn parameters(&self) -> &[Type] {
        &self.parameters
    }

    /// The result type.
    pub fn result(&self) -> Type {
        self.result
    }

    /// SPIR-V's function control mask: `Inline`, `DontInline` and so on.
    pub fn control(&self) -> u32 {
        self.control
    }
}

/// A declared type. Two declarations are two types, even when they look alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TypeDef {
    /// Records that a SPIR-V module declares void or a numeric type, and holds that declaration's
    /// id, name and decorations. Code names the type itself, never this global.
    Builtin(Type),
    /// A column type and the number of columns.
    Matrix(Type, u32),
    /// An element type and the global constant, perhaps a specialization constant, that is the length.
    Array(Type, Global),
    /// An array whose length is known only at run time.
    RuntimeArray(Type),
    /// The members' types.
    Struct(Vec<Type>),
    /// A pointer to a type, which alone may be declared later than the type that names it.
    Pointer(StorageClass, Type),
    /// Any other SPIR-V type: images, samplers, function types, long vectors and so on.
    Carried(Carried),
}

/// What a global declares.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GlobalDef {
    /// A type.
    Type(TypeDef),
    /// A numeric constant. Function bodies have `const` instructions of their own instead.
    Constant(Constant),
    /// A constant struct, array or matrix, with a constant for each part. No part is a
    /// specialization constant.
    Composite(Type, Vec<Global>),
    /// The all-zero constant of a type that is not numeric.
    Null(Type),
    /// An undefined value.
    Undef(Type),
    /// A variable: its pointer type and its initializer.
    Variable(Type, Option<Global>),
    /// A function. The module holds its body, unless it is imported.
    Function(Signature),
    /// A function that passes through untouched, as SPIR-V words from `OpFunction` to `OpFunctionEnd`.
    OpaqueFunction(Signature, Vec<u32>),
    /// Any other SPIR-V instruction with a result id, and its result type if it has one:
    /// specialization constants, strings, imported instruction sets, debug information.
    Carried(Option<Type>, Carried),
}

impl GlobalDef {
    /// The type that a `global` instruction naming this gives, if it can name it.
    pub fn value_type(&self) -> Option<Type> {
        match *self {
            Self::Constant(constant) => Some(constant.ty()),
            Self::Composite(ty, _) | Self::Null(ty) | Self::Undef(ty) | Self::Variable(ty, _) => {
                Some(ty)
            }
            Self::Carried(ty, _) => ty,
            Self::Type(_) | Self::Function(_) | Self::OpaqueFunction(..) => None,
        }
    }

    /// The signature, if this is a function.
    pub fn signature(&self) -> Option<&Signature> {
        match self {
            Self::Function(signature) | Self::OpaqueFunction(signature, _) => Some(signature),
            _ => None,
        }
    }
}
