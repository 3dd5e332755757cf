//! How phiweb reads an rspirv function. A block is its index, and a value is its SPIR-V id.

use std::collections::HashMap;

use phiweb_construct::*;
use phiweb_destruct::{Class, Constraints};
use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::{Op, Word};

pub struct View<'a> {
    pub function: &'a Function,
    pub labels: HashMap<Word, Block>,
    /// Into SSA: the variables to promote.
    pub variables: HashMap<Word, Variable>,
    /// Out of SSA: the type of each result that may get a register.
    pub types: HashMap<Word, Word>,
    pub id_bound: Word,
}

pub fn ids(inst: &Instruction) -> impl Iterator<Item = Word> {
    inst.operands.iter().filter_map(Operand::id_ref_any)
}

impl Graph for View<'_> {
    fn block_bound(&self) -> usize {
        self.function.blocks.len()
    }

    fn entry(&self) -> Block {
        Block::new(0)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let terminator = self.function.blocks[block.index()].instructions.last();
        terminator.into_iter().flat_map(ids).filter_map(|id| self.labels.get(&id).copied())
    }
}

impl Program for View<'_> {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..self.function.blocks.len()).map(Block::new)
    }
}

impl Variables for View<'_> {
    fn variable_bound(&self) -> usize {
        self.variables.len()
    }

    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
        for inst in &self.function.blocks[block.index()].instructions {
            let (op, mut ids) = (inst.class.opcode, ids(inst));
            let pointer = if op == Op::Variable { inst.result_id } else { ids.next() };
            let Some(&variable) = pointer.and_then(|id| self.variables.get(&id)) else { continue };
            match (op, inst.result_id, ids.next()) {
                (Op::Load, Some(id), _) => {
                    visitor.load(variable, Value::from_raw(id), Site::default())
                }
                (_, _, Some(stored)) => visitor.write(variable, Value::from_raw(stored)),
                _ => {}
            }
        }
    }
}

impl Ssa for View<'_> {
    fn value_bound(&self) -> usize {
        self.id_bound as usize
    }

    fn scan_block(&self, block: Block, visitor: &mut impl SsaVisitor) {
        let local = |id: Word| self.types.contains_key(&id).then(|| Value::from_raw(id));
        let instructions = &self.function.blocks[block.index()].instructions;
        let phis = instructions.iter().filter(|inst| inst.class.opcode == Op::Phi);
        for (phi, result) in phis.filter_map(|phi| Some((phi, local(phi.result_id?)?))) {
            visitor.phi(result);
            for (id, label) in ids(phi).step_by(2).zip(ids(phi).skip(1).step_by(2)) {
                let source = local(id).map_or(Argument::Constant(id), Argument::Value);
                visitor.phi_source(self.labels[&label], source, Site::default());
            }
        }
        for (index, inst) in (1..).zip(instructions).filter(|(_, i)| i.class.opcode != Op::Phi) {
            if index == instructions.len() {
                visitor.terminator()
            } else {
                visitor.instruction()
            }
            ids(inst).filter_map(local).for_each(|value| visitor.read(value, Site::default()));
            inst.result_id.and_then(local).into_iter().for_each(|value| visitor.define(value));
        }
    }
}

impl Constraints for View<'_> {
    fn class(&self, value: Value) -> Class {
        Class::from_raw(self.types[&value.raw()])
    }
}
