//! A function as basic blocks. Only locals and control flow are modelled: other instructions stay
//! bytes, and what they leave on the operand stack stays there.

use std::collections::HashMap;
use std::ops::Range;

use phiweb_construct::{Block, Value, Variable};
use phiweb_destruct::Class;
use wasm_encoder::{Encode, Instruction, ValType};

/// What a local of any type holds before its first write: zero, or a null reference.
pub const ZERO: Value = Value::from_raw_unchecked(0);

/// One step of a block. A write names the SSA value that it defines.
#[derive(Clone, Debug)]
pub enum Op {
    /// Instructions that touch no local, as a range of [`Function::bytes`].
    Code(Range<usize>),
    Get(Variable),
    Set(Variable, Value),
    Tee(Variable, Value),
    /// A `local.get` and a `local.set` of one type.
    Copy {
        from: Variable,
        to: Variable,
        value: Value,
    },
}

/// How a block chooses among its successors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Jump,
    /// To the first successor if the condition holds, and else to the second.
    Branch,
    /// To the successor that an index picks. The last is the default.
    Table,
    Return,
    /// The block's own code ends in a trap, a throw or a tail call.
    Never,
}

pub struct BasicBlock {
    pub ops: Range<usize>,
    pub exit: Exit,
    /// The branch as it was written, with any `loop`, `if`, `else` and `end` before the next block.
    pub ending: Range<usize>,
    pub successors: Range<usize>,
}

#[derive(Default)]
pub struct Function {
    /// The reachable blocks, in the order of the code.
    pub blocks: Vec<BasicBlock>,
    pub ops: Vec<Op>,
    pub bytes: Vec<u8>,
    pub successors: Vec<Block>,
    pub parameter_count: usize,
    /// The class of each local, parameters first. There is a class for each type.
    pub locals: Vec<Class>,
    /// The local that each value is written to. [`ZERO`] comes first, and then the parameters.
    pub values: Vec<Variable>,
    types: Vec<ValType>,
    classes: HashMap<ValType, Class>,
}

impl Function {
    pub fn new(parameters: impl ExactSizeIterator<Item = ValType>) -> Self {
        let mut function = Self { parameter_count: parameters.len(), ..Self::default() };
        function.values.push(Variable::new(0));
        for ty in parameters {
            let local = function.declare(1, ty);
            function.new_value(local);
        }
        function
    }

    /// Adds `count` locals, and returns the first.
    pub fn declare(&mut self, count: usize, ty: ValType) -> Variable {
        let class = *self.classes.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            Class::new(self.types.len() - 1)
        });
        let first = self.locals.len();
        self.locals.resize(first + count, class);
        Variable::new(first)
    }

    pub fn type_of(&self, class: Class) -> ValType {
        self.types[class.index()]
    }

    pub fn parameters(&self) -> impl Iterator<Item = Value> {
        (1..=self.parameter_count).map(Value::new)
    }

    /// The steps of `block`, each with its index in `ops`.
    pub fn ops_in(&self, block: Block) -> impl Iterator<Item = (usize, &Op)> {
        let range = self.blocks[block.index()].ops.clone();
        range.clone().zip(&self.ops[range])
    }

    pub fn get(&mut self, local: Variable) {
        match self.last_op() {
            // If nothing else reads the value, it then needs no local at all.
            Some(last @ &mut Op::Set(written, value)) if written == local => {
                *last = Op::Tee(local, value);
            }
            _ => self.ops.push(Op::Get(local)),
        }
    }

    pub fn set(&mut self, to: Variable) {
        let value = self.new_value(to);
        let op = match self.last_op().cloned() {
            Some(Op::Get(from)) if self.same_type(from, to) => {
                self.ops.pop();
                Op::Copy { from, to, value }
            }
            Some(Op::Tee(from, source)) if self.same_type(from, to) => {
                self.ops.pop();
                self.ops.push(Op::Set(from, source));
                Op::Copy { from, to, value }
            }
            _ => Op::Set(to, value),
        };
        self.ops.push(op);
    }

    pub fn instruction(&mut self, instruction: &Instruction) {
        self.code(|bytes| instruction.encode(bytes));
    }

    /// Adds the instructions that `encode` writes.
    pub fn code(&mut self, encode: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        encode(&mut self.bytes);
        let end = self.bytes.len();
        match self.last_op() {
            Some(Op::Code(range)) => range.end = end,
            _ => self.ops.push(Op::Code(start..end)),
        }
    }

    /// Makes a block of the steps and the successors that were added since the last block.
    pub fn finish_block(&mut self, exit: Exit) {
        let first_successor = self.blocks.last().map_or(0, |last| last.successors.end);
        self.blocks.push(BasicBlock {
            ops: self.first_open_op()..self.ops.len(),
            exit,
            ending: self.bytes.len()..self.bytes.len(),
            successors: first_successor..self.successors.len(),
        });
    }

    /// Adds to the ending of the block that was just finished.
    pub fn extend_ending(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.blocks.last_mut().expect("a block was finished").ending.end = self.bytes.len();
    }

    fn new_value(&mut self, local: Variable) -> Value {
        self.values.push(local);
        Value::new(self.values.len() - 1)
    }

    fn same_type(&self, a: Variable, b: Variable) -> bool {
        self.locals[a.index()] == self.locals[b.index()]
    }

    fn first_open_op(&self) -> usize {
        self.blocks.last().map_or(0, |last| last.ops.end)
    }

    /// The latest step of the unfinished block.
    fn last_op(&mut self) -> Option<&mut Op> {
        let first = self.first_open_op();
        self.ops[first..].last_mut()
    }
}
