//! How phiweb reads a Cranelift function. Blocks, values and slots keep their own numbers.

use cranelift_codegen::ir::{self, BlockCall, Function};
use phiweb_construct::*;
use phiweb_destruct::{Class, Constraints};

use crate::slots::{Access, Slots};

/// A function, and for promotion its [`Slots`].
pub struct View<'a, Facts>(pub &'a Function, pub &'a Facts);

pub fn value_id(value: &ir::Value) -> Value {
    Value::from_raw(value.as_u32())
}

fn branches(function: &Function, block: Block) -> &[BlockCall] {
    let (dfg, last) = (&function.dfg, function.layout.last_inst(ir::Block::from_u32(block.raw())));
    last.map_or(&[], |i| dfg.insts[i].branch_destination(&dfg.jump_tables, &dfg.exception_tables))
}

impl<Facts> Graph for View<'_, Facts> {
    fn block_bound(&self) -> usize {
        self.0.dfg.num_blocks()
    }

    fn entry(&self) -> Block {
        self.blocks().next().expect("the function has a body")
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let calls = branches(self.0, block).iter();
        calls.map(|call| Block::from_raw(call.block(&self.0.dfg.value_lists).as_u32()))
    }
}

impl<Facts> Program for View<'_, Facts> {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.0.layout.blocks().map(|block| Block::from_raw(block.as_u32()))
    }
}

impl Variables for View<'_, Slots> {
    fn variable_bound(&self) -> usize {
        self.0.sized_stack_slots.len()
    }

    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
        for inst in self.0.layout.block_insts(ir::Block::from_u32(block.raw())) {
            let Some((slot, access)) = self.1.promoted_access(self.0, inst) else { continue };
            let variable = Variable::from_raw(slot.as_u32());
            match access {
                Access::Load(result) => visitor.load(variable, value_id(&result), Site::default()),
                Access::Store(value) => visitor.write(variable, value_id(&value)),
                Access::Address => {}
            }
        }
    }
}

impl Ssa for View<'_, ()> {
    fn value_bound(&self) -> usize {
        self.0.dfg.num_values()
    }

    fn scan_block(&self, block: Block, visitor: &mut impl SsaVisitor) {
        let (dfg, own, site) = (&self.0.dfg, ir::Block::from_u32(block.raw()), Site::default());
        for value in dfg.block_params(own).iter().map(value_id) {
            if block == self.entry() { visitor.parameter(value) } else { visitor.phi(value) }
        }
        for inst in self.0.layout.block_insts(own) {
            let is_last = dfg.insts[inst].opcode().is_terminator();
            if is_last {
                visitor.terminator()
            } else {
                visitor.instruction()
            }
            dfg.inst_args(inst).iter().for_each(|arg| visitor.read(value_id(arg), site));
            dfg.inst_results(inst).iter().for_each(|result| visitor.define(value_id(result)));
        }
        for (slot, call) in branches(self.0, block).iter().enumerate() {
            let phis = dfg.block_params(call.block(&dfg.value_lists)).iter().map(value_id);
            for (phi, arg) in phis.zip(call.args(&dfg.value_lists)) {
                let value = arg.as_value().expect("there is no try_call");
                visitor.edge_argument(slot, phi, Argument::Value(value_id(&value)), site);
            }
        }
    }
}

impl Constraints for View<'_, ()> {
    fn class(&self, value: Value) -> Class {
        Class::new(self.0.dfg.value_type(ir::Value::from_u32(value.raw())).index())
    }
}
