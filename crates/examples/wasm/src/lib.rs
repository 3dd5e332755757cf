//! Takes each function's locals into SSA, and out again packed into as few locals as possible.
//!
//! `read` makes a `Function`, `view` shows it to phiweb, and `write` applies the plan. With
//! `--restructure`, `spill` reads in place of `read`, and `restructure` orders the blocks.

mod custom;
mod function;
mod module;
mod read;
mod restructure;
mod spill;
mod types;
mod view;
mod write;

use anyhow::{Context, Result};
use phiweb_construct::Constructor;
use phiweb_destruct::{Destructor, Scope};
use phiweb_structure::Structurizer;
use phiweb_structure::Style::Labelled;
use wasm_encoder::CodeSection;

use crate::module::{Body, ValidModule};
use crate::types::TypeIndices;
use crate::view::InSsa;
use crate::write::Writer;

/// Engines refuse a function with more.
const MOST_LOCALS: usize = 50_000;

/// What to do beyond packing.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Options {
    /// Forget each function's blocks and loops, and rebuild them from its bare graph
    #[arg(long)]
    pub restructure: bool,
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
    structurizer: Structurizer,
}

impl Planners {
    fn rewrite(
        &mut self,
        body: &Body,
        types: &TypeIndices,
        options: Options,
        warn: impl Fn(String),
    ) -> Result<Vec<u8>> {
        let unchanged = |why: String| {
            warn(format!("is copied unchanged: {why}"));
            Ok(body.code.as_bytes().to_vec())
        };
        let mut function = match read::read(body, types) {
            Ok(function) => function,
            Err(why) => return unchanged(why.to_string()),
        };
        let mut structure = None;
        if options.restructure {
            match spill::read(body, types) {
                Ok(bare) => {
                    function = bare;
                    structure = Some(self.structurizer.plan_with(&function, Labelled, &function));
                }
                Err(why) => warn(format!("keeps its blocks: {why}")),
            }
        }

        let into_ssa = self.constructor.plan(&function);
        let ssa = InSsa::new(&function, into_ssa);
        let out_of_ssa = self.destructor.plan(&ssa, &ssa, Scope::Packed)?;
        if options.check {
            phiweb_cfg::validate_variables(&function)?;
            phiweb_construct::check(&function, into_ssa)?;
            phiweb_cfg::validate_ssa(&ssa)?;
            phiweb_destruct::check(&ssa, &ssa, out_of_ssa)?;
            if let Some(plan) = structure {
                phiweb_structure::check_with(&function, Labelled, &function, plan)?;
            }
        }

        if out_of_ssa.registers().len() > MOST_LOCALS {
            return unchanged(format!("it would need over {MOST_LOCALS} locals"));
        }
        let writer = Writer::new(&ssa, out_of_ssa);
        Ok(match structure {
            Some(plan) => restructure::write(&function, writer, plan),
            None => write::write(&function, writer),
        })
    }
}
