//! The verifier and reference interpreter of phiweb's IR.
//!
//! [`verify`] stands between untrusted input and everything else: passes, the printer, the
//! interpreter and the SPIR-V writer assume all that it checks.
//!
//! ```
//! use phiweb_ir::{Builder, Cursor, Module, Type};
//!
//! let mut module = Module::new();
//! let function = module.add_function("f", &[Type::BOOL], Type::I32);
//! let (flag, entry) = (function.parameters()[0], function.entry());
//! Builder::new(function, Cursor::End(entry)).ret(Some(flag.into()));
//!
//! let error = phiweb_check::verify(&module).unwrap_err();
//! assert_eq!(error.cause(), "the value returned is bool, expected i32");
//! ```

#![forbid(unsafe_code)]

mod names;
mod verify;

pub use verify::{MAX_TYPE_DEPTH, Verifier, VerifyError, verify};
