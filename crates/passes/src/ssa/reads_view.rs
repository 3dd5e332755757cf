//! A function as the generic SSA algorithms see it when all that matters is who reads what.

use phiweb_core::{Argument, Block, Site, Ssa, SsaVisitor};
use phiweb_ir::{Function, Inst, Op, Use};

use super::graph_of_function;

/// The site of a read. [`use_at`] turns it back.
#[inline]
pub(crate) fn site_of(inst: Inst, read: Use) -> Site {
    Site::new(inst.index(), read.index())
}

/// The instruction and the use that a site stands for.
#[inline]
pub(crate) fn use_at(site: Site) -> (Inst, Use) {
    (Inst::new(site.instruction()), Use::new(site.operand()))
}

/// Reports an instruction other than a phi: the values that it reads, and the one that it defines.
#[inline]
fn scan_instruction(function: &Function, inst: Inst, visitor: &mut impl SsaVisitor) {
    let op = function.op(inst);
    if op.is_terminator() {
        visitor.terminator()
    } else {
        visitor.instruction()
    }
    for (read, operand) in function.reads(inst) {
        match operand.value() {
            Some(value) if op == Op::Debug => visitor.debug_read(value, site_of(inst, read)),
            Some(value) => visitor.read(value, site_of(inst, read)),
            None => {}
        }
    }
    if let Some(value) = function.result(inst) {
        visitor.define(value);
    }
}

/// Reports every read of a value, array indices included, whatever its swizzle, and no copies.
/// Registers are not seen. A phi that writes one is reported under its instruction's number.
pub(crate) struct ReadsView<'f>(pub &'f Function);

graph_of_function!(ReadsView.0);

impl Ssa for ReadsView<'_> {
    fn value_bound(&self) -> usize {
        self.0.inst_bound()
    }

    fn scan_block(&self, block: Block, visitor: &mut impl SsaVisitor) {
        let function = self.0;
        if block == function.entry() {
            function.parameters().iter().for_each(|&parameter| visitor.parameter(parameter));
        }
        let mut destination_indices = Vec::new();
        for phi in function.phis(block) {
            visitor.phi(phi.value());
            for (read, operand) in function.reads(phi) {
                let Some(value) = operand.value() else { continue };
                match function.operand_position(phi, read).and(function.block_of_use(phi, read)) {
                    Some(from) => {
                        visitor.phi_source(from, Argument::Value(value), site_of(phi, read))
                    }
                    None => destination_indices.push((value, site_of(phi, read))),
                }
            }
        }
        for (index, site) in destination_indices {
            visitor.instruction();
            visitor.read(index, site);
        }
        for inst in function.insts(block).skip_while(|&inst| function.op(inst) == Op::Phi) {
            scan_instruction(function, inst, visitor);
        }
    }
}
