//! A typed SSA IR with vector registers, swizzles and a text format.
//!
//! This is NIR's model on a general control-flow graph. An [`Operand`] is an SSA value or a
//! register, with a swizzle. An instruction defines one value, or writes a register through a
//! [`Destination`] with a write mask. Both kinds mix in one [`Function`].
//!
//! ```
//! use phiweb_ir::{Builder, Cursor, Module, Op, Type};
//!
//! let mut module = Module::new();
//! let function = module.add_function("double", &[Type::I32], Type::I32);
//! let (x, entry) = (function.parameters()[0], function.entry());
//!
//! let mut build = Builder::new(function, Cursor::End(entry));
//! let copy = build.mov(x);
//! let sum = build.op(Op::IAdd, Type::I32, &[copy.into(), copy.into()]);
//! build.ret(Some(sum.into()));
//!
//! function.rewrite_uses(copy, x);
//! assert_eq!(function.uses(x).count(), 3);
//! ```
//!
//! Like slices, the editing methods panic when given an id from another function. They do not check
//! types or dominance: `phiweb-check` does.

#![forbid(unsafe_code)]

mod builder;
mod carried;
mod constant;
pub mod eval;
mod flags;
mod function;
mod ids;
mod instruction;
#[doc(hidden)]
pub mod meaning;
mod module;
#[doc(hidden)]
pub mod numbers;
mod op;
mod operand;
#[doc(hidden)]
pub mod reach;
#[doc(hidden)]
pub mod room;
mod spirv_names;
mod swizzle;
mod text;
mod types;

pub use builder::Builder;
pub use carried::{Arg, Carried, Decoration};
pub use constant::Constant;
pub use flags::{Effects, Flags};
pub use function::{Cursor, Function, Local, Location, Merge, Revision};
pub use ids::{Global, Inst, Register, Use};
pub use instruction::Instruction;
#[doc(hidden)]
pub use module::Extent;
pub use module::{FloatModes, GlobalDef, Globals, Module, Signature, StorageClass, TypeDef};
pub use op::{Class, Form, Op};
pub use operand::{Destination, Index, Operand, Source};
pub use phiweb_core::{Block, Value};
pub use spirv_names::SpirvNames;
pub use swizzle::{Mask, Swizzle};
pub use text::{
    FunctionPrinter, ParseError, Printer, SourceMap, display_literal, parse, parse_literal,
    parse_with_source_map,
};
pub use types::{Kind, Type};
