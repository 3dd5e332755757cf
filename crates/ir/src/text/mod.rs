//! The text format. `docs/text-format.md` describes it.

mod error;
mod labels;
mod literal;
mod parse;
mod print;
mod vocabulary;

pub use error::ParseError;
pub use literal::{display_literal, parse_literal};
pub use parse::{SourceMap, parse, parse_with_source_map};
pub use print::{FunctionPrinter, Printer};
