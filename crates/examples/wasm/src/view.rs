//! The function as phiweb sees it: first as code over variables, and then in SSA form.

use phiweb_construct::{AccessVisitor, Definition, Phi, Phis, Plan, Variable, Variables};
use phiweb_destruct::{
    Argument, Block, Class, Constraints, Edge, Graph, Program, Site, Ssa, SsaVisitor, Value,
};

use crate::function::{Function, Op, ZERO};

impl Graph for Function {
    fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    fn entry(&self) -> Block {
        Block::new(0)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.successors[self.blocks[block.index()].successors.clone()].iter().copied()
    }
}

impl Program for Function {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..self.blocks.len()).map(Block::new)
    }
}

impl Variables for Function {
    fn variable_bound(&self) -> usize {
        self.locals.len()
    }

    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
        for (index, op) in self.ops_in(block) {
            match *op {
                Op::Code(_) => {}
                Op::Get(local) => visitor.read(local, Site::new(index, 0)),
                Op::Set(local, value) | Op::Tee(local, value) => visitor.write(local, value),
                Op::Copy { from, to, value } => {
                    visitor.read(from, Site::new(index, 0));
                    visitor.write(to, value);
                }
            }
        }
    }

    fn initial_value(&self, local: Variable) -> Option<Value> {
        Some(self.parameters().nth(local.index()).unwrap_or(ZERO))
    }
}

/// The function in SSA form. Nothing is rewritten: the phis stay in the plan that made them.
pub struct InSsa<'a> {
    pub function: &'a Function,
    phis: &'a Phis,
    /// The value that each of the function's `ops` reads, if it reads one.
    pub operands: Vec<Value>,
}

impl<'a> InSsa<'a> {
    pub fn new(function: &'a Function, plan: &'a Plan) -> Self {
        let operands = vec![ZERO; function.ops.len()];
        let mut ssa = Self { function, phis: plan.phis(), operands };
        for read in plan.reads() {
            ssa.operands[read.site().instruction()] = ssa.value(read.definition());
        }
        ssa
    }

    /// Phis are numbered after the function's own values.
    fn value(&self, definition: Definition) -> Value {
        match definition {
            Definition::Value(value) => value,
            Definition::Phi(phi) => Value::new(self.function.values.len() + phi.index()),
            Definition::Undefined => unreachable!("every local has an initial value"),
        }
    }
}

impl Graph for InSsa<'_> {
    fn block_bound(&self) -> usize {
        self.function.block_bound()
    }

    fn entry(&self) -> Block {
        self.function.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.function.successors(block)
    }
}

impl Program for InSsa<'_> {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.function.blocks()
    }
}

impl Ssa for InSsa<'_> {
    fn value_bound(&self) -> usize {
        self.function.values.len() + self.phis.bound()
    }

    fn scan_block(&self, block: Block, visitor: &mut impl SsaVisitor) {
        if block == self.entry() {
            self.function.parameters().for_each(|value| visitor.parameter(value));
        }
        for &phi in self.phis.in_block(block) {
            visitor.phi(self.value(Definition::Phi(phi)));
            for (predecessor, source) in self.phis.incoming(phi) {
                let source = match self.value(source) {
                    ZERO => Argument::Constant(0),
                    value => Argument::Value(value),
                };
                visitor.phi_source(predecessor, source, Site::default());
            }
        }
        for (index, op) in self.function.ops_in(block) {
            let (operand, site) = (self.operands[index], Site::new(index, 0));
            match *op {
                Op::Get(_) if operand != ZERO => {
                    visitor.instruction();
                    visitor.read(operand, site);
                }
                Op::Copy { value, .. } if operand != ZERO => visitor.copy(value, operand, site),
                Op::Set(_, value) | Op::Tee(_, value) | Op::Copy { value, .. } => {
                    visitor.instruction();
                    visitor.define(value);
                }
                Op::Get(_) | Op::Code(_) => {}
            }
        }
        // A branch takes its operands from the stack, so it reads no value.
        visitor.terminator();
    }
}

impl Constraints for InSsa<'_> {
    fn class(&self, value: Value) -> Class {
        let local = match value.index().checked_sub(self.function.values.len()) {
            Some(phi) => self.phis.variable(Phi::new(phi)),
            None => self.function.values[value.index()],
        };
        self.function.locals[local.index()]
    }

    fn can_split(&self, _: Edge) -> bool {
        false
    }

    fn is_pinned(&self, _parameter: Value) -> bool {
        true
    }

    /// Locals start as the constant that stands for [`ZERO`].
    fn initial_constant(&self, _: Class) -> Option<u32> {
        Some(0)
    }

    fn can_discard(&self, _: Value) -> bool {
        true
    }
}
