//! SPIR-V to phiweb's IR and back.
//!
//! Instructions are read in three tiers. Arithmetic, comparison, conversion, composite, memory and
//! control-flow instructions become operations of the IR. The others that Khronos's grammar knows
//! are [carried](phiweb_ir::Carried), with their ids visible and conservative effects. A function
//! that holds anything unknown passes through untouched, with a [`Warning`].
//!
//! ```
//! use phiweb_ir::{Builder, Cursor, Module, Op, Type};
//!
//! let mut module = Module::new();
//! let function = module.add_function("double", &[Type::F32], Type::F32);
//! let (x, entry) = (function.parameters()[0], function.entry());
//! let mut build = Builder::new(function, Cursor::End(entry));
//! let sum = build.op(Op::FAdd, Type::F32, &[x.into(), x.into()]);
//! build.ret(Some(sum.into()));
//!
//! let words = phiweb_spirv::write(&module)?;
//! let (again, warnings) = phiweb_spirv::read_words(&words)?;
//! assert!(warnings.is_empty());
//! let function = again.function_named("double").unwrap();
//! assert!(function.all_insts().map(|inst| function.op(inst)).eq([Op::FAdd, Op::Return]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod grammar;
mod numbers;
mod read;
mod rewrite;
mod write;

use phiweb_ir::numbers::arithmetic;

pub use error::{ReadError, Warning, WriteError};
pub use read::{locate, read, read_again, read_with_ids, read_words, words_of};
pub use rewrite::{Editor, RewriteError, rewrite};
pub use write::write;
