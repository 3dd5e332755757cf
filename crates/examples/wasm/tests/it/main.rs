//! The example's tests. Those that run modules need Node.js 22, and are ignored by default.

mod behaviour;
mod command;
mod generate;
mod output;

use std::cell::RefCell;

use phiweb_example_wasm::{Options, rewrite};

const PACK: Options = Options { check: true, restructure: false };
const RESTRUCTURE: Options = Options { check: true, restructure: true };

fn assemble(text: &str) -> Vec<u8> {
    wat::parse_str(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The module that `text` becomes, and the warnings.
fn rewritten(text: &str, options: Options) -> (Vec<u8>, Vec<String>) {
    let warnings = RefCell::new(Vec::new());
    let output = rewrite(&assemble(text), options, |warning| warnings.borrow_mut().push(warning));
    (output.unwrap_or_else(|error| panic!("{error:#}\n{text}")), warnings.take())
}
