//! Editing control flow, with phis and SPIR-V's merge annotations kept right.
//!
//! ```
//! use phiweb_ir::{Builder, Cursor, Module, Type};
//! use phiweb_passes::flow::{Edge, Editor};
//!
//! let mut module = Module::new();
//! let function = module.add_function("f", &[Type::BOOL], Type::VOID);
//! let (entry, condition) = (function.entry(), function.parameters()[0]);
//! let (arm, join) = (function.add_block(), function.add_block());
//! Builder::new(function, Cursor::End(entry)).branch(condition, arm, join);
//! Builder::new(function, Cursor::End(arm)).jump(join);
//! Builder::new(function, Cursor::End(join)).ret(None);
//!
//! let (globals, functions) = module.parts_mut();
//! let (function, mut editor) = (&mut functions[0], Editor::new());
//! let middle = editor.split_edge(function, globals, Edge::new(entry, 1))?;
//! assert!(function.successors(entry).eq([arm, middle]));
//!
//! editor.delete_region(function, globals, entry, join)?;
//! assert!(function.blocks().eq([entry, join]));
//! # Ok::<(), phiweb_passes::flow::EditError>(())
//! ```

mod editor;
mod error;
pub(crate) mod phi_index;
pub(crate) mod prune;
mod region;
pub(crate) mod reload;
mod reload_handles;
mod repeat;
pub(crate) mod straighten;
pub(crate) mod structure;
pub(crate) mod structurize;
pub(crate) mod surgery;

pub use editor::Editor;
pub use error::EditError;
pub use phiweb_core::Edge;
pub use reload_handles::reload_handles;
pub use structurize::structurize;
