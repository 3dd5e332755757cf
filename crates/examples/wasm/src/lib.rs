//! Takes each function's locals into SSA, and out again packed into as few locals as possible.
//!
//! `read` makes a `Function`, `view` shows it to phiweb, and `write` applies the plan.

mod custom;
mod function;
mod module;
mod read;
mod types;
mod view;
mod write;

use anyhow::{Context, Result};
use phiweb_construct::Constructor;
use phiweb_destruct::{Destructor, Scope};
use wasm_encoder::CodeSection;
use wasmparser::WasmModuleResources;

use crate::module::{Body, ValidModule};
use crate::types::TypeIndices;
use crate::view::InSsa;

/// What to do beyond packing.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Options {
    /// Judge every plan with its checker, and validate the output
    #[arg(long)]
    pub check: bool,
}

/// The module with its locals packed. `warn` hears of what is copied unchanged or dropped.
pub fn rewrite(input: &[u8], options: Options, warn: impl Fn(String)) -> Result<Vec<u8>> {
    let module = ValidModule::new(input)?;
    let (mut planners, mut code) = (Planners::default(), CodeSection::new());
    for body in &module.bodies {
        let index = body.context.index;
        let warn = |warning: String| warn(format!("function {index} {warning}"));
        let bytes = planners.rewrite(body, &module.types, options, warn);
        code.raw(&bytes.with_context(|| format!("function {index}"))?);
    }
    let output = module.with_code(&code, &warn);
    if options.check {
        ValidModule::new(&output).context("the output is invalid")?;
    }
    Ok(output)
}

/// They are kept from one function to the next, and so is their memory.
#[derive(Default)]
struct Planners {
    constructor: Constructor,
    destructor: Destructor,
}

impl Planners {
    fn rewrite(
        &mut self,
        body: &Body,
        types: &TypeIndices,
        options: Options,
        warn: impl Fn(String),
    ) -> Result<Vec<u8>> {
        let signature = body.context.resources.sub_type_at(body.context.ty);
        let parameters = signature.expect("the module is valid").unwrap_func().params();
        let parameters: Vec<_> = parameters.iter().map(|&ty| types.spell(ty)).collect();
        let function = match read::read(&body.code, &parameters) {
            Ok(function) => function,
            Err(why) => {
                warn(format!("is copied unchanged: {why}"));
                return Ok(body.code.as_bytes().to_vec());
            }
        };

        let into_ssa = self.constructor.plan(&function);
        let ssa = InSsa::new(&function, into_ssa);
        let out_of_ssa = self.destructor.plan(&ssa, &ssa, Scope::AllValues)?;
        if options.check {
            phiweb_construct::check(&function, into_ssa)?;
            phiweb_destruct::check(&ssa, &ssa, out_of_ssa)?;
        }
        Ok(write::write(&ssa, out_of_ssa))
    }
}
