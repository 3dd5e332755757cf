//! The verifier and reference interpreter of phiweb's IR.
//!
//! [`verify`] stands between untrusted input and everything else: passes, the printer, the
//! interpreter and the SPIR-V writer assume all that it checks. The [`Interpreter`] says what a
//! verified program means.
//!
//! ```
//! use phiweb_check::{Interpreter, verify};
//! use phiweb_ir::{Builder, Cursor, Module, Op, Type};
//!
//! let mut module = Module::new();
//! let function = module.add_function("square", &[Type::I32], Type::I32);
//! let (x, entry) = (function.parameters()[0], function.entry());
//! let mut build = Builder::new(function, Cursor::End(entry));
//! let square = build.op(Op::IMul, Type::I32, &[x.into(), x.into()]);
//! build.ret(Some(square.into()));
//!
//! verify(&module)?;
//! let outcome = Interpreter::new(&module).run(&module.functions()[0], &[7.into()]);
//! assert_eq!(outcome.to_string(), "49");
//!
//! module.add_function("empty", &[], Type::VOID);
//! let error = verify(&module).unwrap_err();
//! assert_eq!(error.to_string(), "in @empty, block 0: the block does not end with a terminator");
//! # Ok::<(), phiweb_check::VerifyError>(())
//! ```

#![forbid(unsafe_code)]

mod interpret;
mod names;
#[doc(hidden)]
pub mod nesting;
mod verify;

pub use interpret::{Data, Fault, FaultKind, Interpreter, Outcome, Port};
pub use verify::{MAX_TYPE_DEPTH, Verifier, VerifyError, verify};
