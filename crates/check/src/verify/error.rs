//! What the verifier found, and where.

use super::{Body, Cause};
use crate::names;
use phiweb_ir::{Block, Global, Globals, Inst, Local, Register};
use std::fmt;

/// A broken rule. It displays as its place and its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Details {
    global: Option<Global>,
    block: Option<Block>,
    inst: Option<Inst>,
    register: Option<Register>,
    place: String,
    cause: String,
}

impl VerifyError {
    /// The function, type, constant or variable at fault. A module-level directive has none.
    pub fn global(&self) -> Option<Global> {
        self.0.global
    }

    /// The block at fault, or that holds the instruction at fault.
    pub fn block(&self) -> Option<Block> {
        self.0.block
    }

    /// The instruction at fault.
    pub fn inst(&self) -> Option<Inst> {
        self.0.inst
    }

    /// The register whose declaration is at fault.
    pub fn register(&self) -> Option<Register> {
        self.0.register
    }

    /// The instruction, register or block at fault: the first of these that there is.
    pub fn local(&self) -> Option<Local> {
        let Details { inst, register, block, .. } = *self.0;
        inst.map(Local::from).or(register.map(Local::from)).or(block.map(Local::from))
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }
}

impl Cause {
    fn at(self, details: Details) -> VerifyError {
        VerifyError(Box::new(Details { cause: self.0, ..details }))
    }

    pub(super) fn at_directive(self, position: usize) -> VerifyError {
        self.at(Details { place: format!("directive {position}"), ..Details::default() })
    }

    pub(super) fn at_global(self, globals: &Globals, global: Global) -> VerifyError {
        let place = names::global(globals, global);
        self.at(Details { global: Some(global), place, ..Details::default() })
    }

    pub(super) fn at_register(self, body: Body<'_>, register: Register) -> VerifyError {
        let details = within(body, &names::source(body.function, register));
        self.at(Details { register: Some(register), ..details })
    }

    pub(super) fn at_block(self, body: Body<'_>, block: Block) -> VerifyError {
        self.at(Details { block: Some(block), ..within(body, &names::block(body.function, block)) })
    }

    pub(super) fn at_inst(self, body: Body<'_>, inst: Inst) -> VerifyError {
        self.at(Details {
            global: Some(body.function.global()),
            block: body.function.block_of(inst),
            inst: Some(inst),
            place: names::place(body.globals, body.function, inst),
            ..Details::default()
        })
    }
}

fn within(body: Body<'_>, part: &str) -> Details {
    let global = body.function.global();
    let place = format!("{}, {part}", names::global(body.globals, global));
    Details { global: Some(global), place, ..Details::default() }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "in {}: {}", self.0.place, self.0.cause)
    }
}

impl std::error::Error for VerifyError {}
