//! A toy IR that can show every feature of the traits, with phis or with block parameters.

use phiweb_destruct::*;

#[derive(Clone, Debug, Default)]
pub struct Instruction {
    pub reads: Vec<Value>,
    pub debug_reads: Vec<Value>,
    pub results: Vec<Value>,
    pub is_copy: bool,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub phis: Vec<Value>,
    pub body: Vec<Instruction>,
    pub terminator: Instruction,
    /// Each target, with an argument for each of its phis.
    pub edges: Vec<(Block, Vec<Argument>)>,
}

/// Block 0 is the entry.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub blocks: Vec<BlockData>,
    pub parameters: Vec<Value>,
    pub entry_arguments: Vec<Argument>,
    /// Report arguments where the phi stands. Repeated edges must then agree.
    pub phi_style: bool,
    /// Report terminators as ordinary instructions.
    pub forgets_terminators: bool,
    /// By value.
    pub classes: Vec<Class>,
    pub weights: Vec<u64>,
    pub unsplittable: Vec<Edge>,
    pub must_share: Vec<(Value, Value)>,
    pub never_share: Vec<(Value, Value)>,
    pub pinned: Vec<Value>,
    /// For every class.
    pub initial_constant: Option<u32>,
    pub discardable: Vec<Value>,
}

impl Function {
    pub fn with_blocks(count: usize) -> Self {
        Self { blocks: vec![BlockData::default(); count], ..Self::default() }
    }

    pub fn value(&mut self) -> Value {
        self.classes.push(Class::default());
        Value::new(self.classes.len() - 1)
    }

    pub fn phi(&mut self, block: usize) -> Value {
        let phi = self.value();
        self.blocks[block].phis.push(phi);
        phi
    }

    /// Appends an instruction with one result.
    pub fn compute(&mut self, block: usize, reads: &[Value]) -> Value {
        let results = vec![self.value()];
        let instruction = Instruction { reads: reads.to_vec(), results, ..Instruction::default() };
        self.blocks[block].body.push(instruction);
        Value::new(self.classes.len() - 1)
    }

    pub fn edge(&mut self, from: usize, to: usize, arguments: &[Value]) {
        let arguments = arguments.iter().map(|&value| Argument::Value(value)).collect();
        self.blocks[from].edges.push((Block::new(to), arguments));
    }
}

/// Names a block, an instruction in it and one of that instruction's debug reads.
pub fn debug_site(block: Block, instruction: usize, operand: usize) -> Site {
    Site::new(block.index(), 1000 * (instruction + 1) + operand)
}

impl Graph for Function {
    fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    fn entry(&self) -> Block {
        Block::new(0)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.blocks[block.index()].edges.iter().map(|edge| edge.0)
    }
}

impl Program for Function {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..self.blocks.len()).map(Block::new)
    }
}

impl Ssa for Function {
    fn value_bound(&self) -> usize {
        self.classes.len()
    }

    fn scan_block(&self, block: Block, visitor: &mut impl SsaVisitor) {
        let data = &self.blocks[block.index()];
        let site = |index: usize| Site::new(block.index(), index);
        if block == 0 {
            self.parameters.iter().for_each(|&parameter| visitor.parameter(parameter));
        }
        for (index, &phi) in data.phis.iter().enumerate() {
            visitor.phi(phi);
            if block == 0 {
                visitor.entry_source(self.entry_arguments[index], site(index));
            }
            for from in self.blocks().take_while(|_| self.phi_style) {
                let edge = self.blocks[from.index()].edges.iter().find(|edge| edge.0 == block);
                // Leaving a source out must mean the same as an undefined one.
                if let Some(edge) = edge.filter(|edge| edge.1[index] != Argument::Undefined) {
                    visitor.phi_source(from, edge.1[index], site(index));
                }
            }
        }
        for (index, instruction) in data.body.iter().chain([&data.terminator]).enumerate() {
            if instruction.is_copy {
                visitor.copy(instruction.results[0], instruction.reads[0], site(index));
                continue;
            }
            if index == data.body.len() && !self.forgets_terminators {
                visitor.terminator()
            } else {
                visitor.instruction()
            }
            instruction.reads.iter().for_each(|&value| visitor.read(value, site(index)));
            for (operand, &value) in instruction.debug_reads.iter().enumerate() {
                visitor.debug_read(value, debug_site(block, index, operand));
            }
            instruction.results.iter().for_each(|&value| visitor.define(value));
        }
        for (slot, (target, arguments)) in data.edges.iter().enumerate().filter(|_| !self.phi_style)
        {
            for (&phi, &argument) in self.blocks[target.index()].phis.iter().zip(arguments) {
                visitor.edge_argument(slot, phi, argument, site(slot));
            }
        }
    }
}

impl Constraints for Function {
    fn class(&self, value: Value) -> Class {
        self.classes[value.index()]
    }

    fn weight(&self, block: Block) -> Option<u64> {
        self.weights.get(block.index()).copied()
    }

    fn can_split(&self, edge: Edge) -> bool {
        !self.unsplittable.contains(&edge)
    }

    fn must_share(&self, pair: &mut dyn FnMut(Value, Value)) {
        self.must_share.iter().for_each(|&(a, b)| pair(a, b));
    }

    fn never_share(&self, pair: &mut dyn FnMut(Value, Value)) {
        self.never_share.iter().for_each(|&(a, b)| pair(a, b));
    }

    fn is_pinned(&self, parameter: Value) -> bool {
        self.pinned.contains(&parameter)
    }

    fn initial_constant(&self, _: Class) -> Option<u32> {
        self.initial_constant
    }

    fn can_discard(&self, value: Value) -> bool {
        self.discardable.contains(&value)
    }
}

/// Plans `function` and has the checker judge the plan.
pub fn checked_plan(function: &Function, scope: Scope) -> Result<Plan, Error> {
    let plan = Destructor::new().plan(function, function, scope)?.clone();
    assert_eq!(check(function, function, &plan), Ok(()));
    Ok(plan)
}

/// How many moves read a register.
pub fn copies(plan: &Plan) -> usize {
    let moves = plan.sequences().flat_map(|sequence| sequence.1);
    moves.filter(|step| matches!(step.source, Source::Location(_))).count()
}
