//! Filling a graph with code, block by block down the dominator tree.

use super::Generator;
use super::control::Counter;
use super::shape::{self, Node};
use crate::Features;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::numbers::op;
use phiweb_ir::{
    Arg, Block, Builder, Carried, Cursor, Destination, Effects, Function, Global, Index, Inst,
    Instruction, Op, Operand, Register, Signature, Type, Value,
};

/// The values that may be read at some point.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) values: Vec<Value>,
    /// Values that are 0 or 1, and so a valid index into anything.
    pub(super) indices: Vec<Value>,
    /// The loop counter, if phis carry it.
    pub(super) count: Option<Value>,
}

/// What a phi carries, which says where its sources come from.
#[derive(Clone, Copy)]
enum Cargo {
    Data,
    Index,
    Count,
}

pub(super) struct Body<'g, 'a> {
    pub(super) generator: &'g mut Generator<'a>,
    pub(super) function: Function,
    /// Code goes at the end of this block.
    pub(super) block: Block,
    pub(super) scope: Scope,
    pub(super) registers: Vec<Register>,
    /// A register that only ever holds 0 or 1.
    pub(super) index_register: Option<Register>,
    pub(super) counter: Option<Counter>,
    /// How far the counter may run at the latest guard. Each adds a little, so every loop has a turn.
    pub(super) count_limit: i32,
    phis: Vec<(Inst, Block, Cargo)>,
}

impl Generator<'_> {
    pub(super) fn function(
        &mut self,
        global: Global,
        signature: &Signature,
        blocks: usize,
    ) -> Function {
        let nodes = self.shape(blocks);
        let mut function = Function::new(global, signature.parameters(), signature.result());
        (1..nodes.len()).for_each(|_| _ = function.add_block());
        let scope = Scope { values: function.parameters().to_vec(), ..Scope::default() };
        let mut body = Body {
            generator: self,
            block: function.entry(),
            function,
            scope,
            registers: Vec::new(),
            index_register: None,
            counter: None,
            count_limit: 0,
            phis: Vec::new(),
        };
        body.fill(&nodes);
        body.function
    }
}

impl Body<'_, '_> {
    fn fill(&mut self, nodes: &[Node]) {
        let cfg = Cfg::of_program(&shape::graph(nodes));
        let dominators = Dominators::new(&cfg);
        self.declare_variables();
        self.declare_registers();
        if nodes.iter().any(|node| node.is_guarded) {
            self.declare_counter();
        }
        let mut scopes = vec![self.scope.clone(); nodes.len()];
        for &block in dominators.preorder().iter().chain(cfg.unreachable()) {
            self.block = block;
            self.scope = scopes[dominators.idom(block).map_or(0, Block::index)].clone();
            if !cfg.is_reachable(block) {
                self.scope.values = self.values_anywhere();
            }
            self.start_block(distinct_predecessors(&cfg, block).len());
            let (most, random) = (self.generator.options.statements, &mut self.generator.random);
            let count = if random.percent(20) { 0 } else { random.between(most.min(1), most) };
            (0..count).for_each(|_| self.statement());
            self.end_block(&nodes[block.index()]);
            scopes[block.index()] = std::mem::take(&mut self.scope);
        }
        self.fill_phis(&cfg, &mut scopes);
        for &block in cfg.unreachable() {
            self.misdirect_reads(block, false);
        }
        if self.generator.options.broken_dominance {
            cfg.preorder().iter().for_each(|&block| self.misdirect_reads(block, true));
        }
    }

    pub(super) fn build(&mut self) -> Builder<'_> {
        Builder::new(&mut self.function, Cursor::BeforeTerminator(self.block))
    }

    fn declare_registers(&mut self) {
        if !self.generator.has(Features::REGISTERS) {
            return;
        }
        if self.generator.has(Features::DYNAMIC_INDICES) {
            let (register, index) = (self.function.add_register(Type::I32), self.new_index());
            self.build().assign(register, index);
            self.index_register = Some(register);
        }
        for _ in 0..self.generator.random.between(1, 5) {
            let ty = self.generator.data_type();
            let (register, places): (_, Vec<Destination>) =
                if self.generator.sometimes(Features::ARRAY_REGISTERS, 25) {
                    let length = self.generator.random.between(2, 3) as u32;
                    let register = self.function.add_array_register(ty, length);
                    let element = |at| Destination::element(register, Index::Number(at));
                    (register, (0..length).map(element).collect())
                } else {
                    let register = self.function.add_register(ty);
                    (register, vec![register.into()])
                };
            for place in places {
                if !self.generator.sometimes(Features::UNDEFINED, 25) {
                    let initial = self.operand(ty);
                    self.build().assign(place, initial);
                }
            }
            self.registers.push(register);
        }
    }

    /// Makes the block's phis. Their sources come when every predecessor has its code.
    fn start_block(&mut self, predecessors: usize) {
        let mut wanted = Vec::new();
        if predecessors > 1 && matches!(self.counter, Some(Counter::Phis)) {
            wanted.push((Cargo::Count, Type::I32, None));
        }
        let chance = [0, 10, 85][predecessors.min(2)];
        if self.generator.sometimes(Features::PHIS, chance) {
            // Phis of one type can feed each other.
            let mut ty = self.generator.data_type();
            for _ in 0..self.generator.random.between(1, 4) {
                if self.generator.random.percent(25) {
                    ty = self.generator.data_type();
                }
                let writes = self.generator.sometimes(Features::PHIS_OVER_REGISTERS, 40);
                wanted.push(if self.generator.sometimes(Features::DYNAMIC_INDICES, 10) {
                    let register = self.index_register.filter(|_| writes);
                    (Cargo::Index, Type::I32, register.map(Destination::from))
                } else {
                    (Cargo::Data, ty, writes.then(|| self.destination(Op::Phi, ty)).flatten())
                });
            }
        }
        for (cargo, ty, destination) in wanted {
            let phi = self.build().insert(Instruction::new(Op::Phi, ty, &[]).writing(destination));
            self.phis.push((phi, self.block, cargo));
            match (cargo, self.function.result(phi)) {
                (Cargo::Data, result) => self.scope.values.extend(result),
                (Cargo::Index, result) => self.scope.indices.extend(result),
                (Cargo::Count, result) => self.scope.count = result,
            }
        }
    }

    fn fill_phis(&mut self, cfg: &Cfg, scopes: &mut [Scope]) {
        for (phi, block, cargo) in std::mem::take(&mut self.phis) {
            let mut sources = Vec::new();
            for predecessor in distinct_predecessors(cfg, block) {
                self.block = predecessor;
                std::mem::swap(&mut self.scope, &mut scopes[predecessor.index()]);
                sources.push((predecessor, self.phi_source(phi, block, cargo)));
                std::mem::swap(&mut self.scope, &mut scopes[predecessor.index()]);
            }
            self.function.set_phi_sources(phi, sources);
        }
    }

    fn phi_source(&mut self, phi: Inst, block: Block, cargo: Cargo) -> Operand {
        let ty = self.function.result_type(phi);
        let siblings = self.function.phis(block).map(Inst::value).filter(|&sibling| {
            self.function.type_of(sibling) == ty && self.scope.values.contains(&sibling)
        });
        let sibling = self.generator.random.pick(&siblings.collect::<Vec<_>>());
        let source = match (cargo, sibling, self.scope.count) {
            (Cargo::Count, _, Some(count)) => count.into(),
            (Cargo::Index, ..) => self.dynamic_index(),
            (_, Some(sibling), _) if self.generator.random.percent(50) => sibling.into(),
            _ => self.operand(ty),
        };
        let may_stay =
            source.value().is_some() || self.generator.has(Features::PHIS_OVER_REGISTERS);
        if may_stay { source } else { self.build().mov(source).into() }
    }

    fn statement(&mut self) {
        let has_memory = self.generator.features.intersects(Features::MEMORY | Features::GLOBALS);
        if has_memory && self.generator.random.percent(40) {
            return self.memory_statement();
        }
        match self.generator.random.below(24) {
            0..4 => self.emit(),
            4 | 5 => self.copy(),
            6 => self.select(),
            7 | 8 => self.repeat_earlier(),
            9..12 if self.generator.has(Features::VECTORS) => self.vector_statement(),
            12 | 13 if self.generator.has(Features::AGGREGATES) => self.aggregate_statement(),
            14..17 if !self.generator.callees.is_empty() => self.call(),
            17 if self.generator.has(Features::DEBUG) => self.debug(),
            18 if self.generator.has(Features::DYNAMIC_INDICES) => {
                let index = self.new_index();
                if let Some(register) = self.index_register {
                    self.build().assign(register, index);
                }
            }
            _ => self.arithmetic(),
        }
    }

    /// Emits a value or a register.
    pub(super) fn emit(&mut self) {
        let register = self.generator.random.pick(&self.registers);
        let shown = match register.filter(|_| self.generator.random.percent(50)) {
            Some(register) => self.place(register).operand(),
            None => {
                let is_data = |ty| self.generator.globals.pointer(ty).is_none();
                let values = self.values_where(is_data);
                self.generator.random.recent(&values).expect("there is a parameter").into()
            }
        };
        self.build().op(Op::Emit, Type::VOID, &[shown]);
    }

    fn debug(&mut self) {
        let subject = self.generator.random.recent(&self.scope.values).map(Operand::from);
        let carried = Carried::new(op::EXT_INST, Effects::empty(), vec![Arg::Operand]);
        self.build().carried(Op::Debug, Type::VOID, &carried, subject.as_slice());
    }

    fn call(&mut self) {
        let position = self.generator.random.below(self.generator.callees.len());
        let (callee, signature) = self.generator.callees[position].clone();
        let arguments: Vec<_> = signature.parameters().iter().map(|&ty| self.operand(ty)).collect();
        self.define(Op::Call, signature.result(), &arguments, &[callee.raw()]);
    }

    fn values_anywhere(&self) -> Vec<Value> {
        let results = self.function.all_insts().filter_map(|inst| self.function.result(inst));
        self.function.parameters().iter().copied().chain(results).collect()
    }

    /// Points some reads at any value of their type, wherever it is defined: perhaps their own result.
    /// In live code it spares pointers, and all that could keep a loop from ending.
    fn misdirect_reads(&mut self, block: Block, is_live: bool) {
        let values = self.values_anywhere();
        for inst in self.function.insts(block).collect::<Vec<_>>() {
            let position = self.generator.random.below(self.function.operands(inst).len());
            let Some(&read) = self.function.operands(inst).get(position) else { continue };
            let ty = self.function.type_of(read);
            let is_spared = match self.function.op(inst) {
                Op::AccessChain if position > 0 => true,
                Op::Phi => true,
                Op::Emit | Op::Return | Op::ISub | Op::IMul | Op::IXor | Op::Vec => false,
                _ => is_live,
            };
            if is_spared || !self.generator.random.percent(if is_live { 40 } else { 15 }) {
                continue;
            }
            let alike: Vec<_> =
                values.iter().filter(|&&at| self.function.type_of(at) == ty).collect();
            if let Some(&value) = self.generator.random.pick(&alike) {
                self.function.set_use(self.function.operand_use(inst, position), value);
            }
        }
    }
}

fn distinct_predecessors(cfg: &Cfg, block: Block) -> Vec<Block> {
    let mut predecessors: Vec<_> = cfg.predecessors(block).iter().map(|edge| edge.from()).collect();
    predecessors.dedup();
    predecessors
}
