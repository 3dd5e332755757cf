//! Prints a module's locals, copies and bytes of code as a JSON array, for `cargo xtask bench`.
//!
//! Parameters are not counted. A copy is a `local.set` or `local.tee` of what a `local.get` or
//! `local.tee` just gave.

use anyhow::{Context, Result};
use wasmparser::Operator::{LocalGet, LocalSet, LocalTee};
use wasmparser::{Parser, Payload};

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).context("usage: wasm-size FILE.wasm")?;
    let (mut locals, mut copies, mut code) = (0_u64, 0_u64, 0);
    for payload in Parser::new(0).parse_all(&std::fs::read(path)?) {
        let Payload::CodeSectionEntry(body) = payload? else { continue };
        code += body.as_bytes().len();
        for group in body.get_locals_reader()? {
            locals += u64::from(group?.0);
        }
        let mut from_local = false;
        for operator in body.get_operators_reader()? {
            let operator = operator?;
            copies +=
                u64::from(from_local && matches!(operator, LocalSet { .. } | LocalTee { .. }));
            from_local = matches!(operator, LocalGet { .. } | LocalTee { .. });
        }
    }
    println!("[{locals}, {copies}, {code}]");
    Ok(())
}
