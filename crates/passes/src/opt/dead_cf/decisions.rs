//! Which branches always go one way, by conditional constant propagation (Wegman and Zadeck).
//!
//! Only the values that conditions depend on are followed. Because a phi ignores the edges that are
//! never taken, a chain of branches that each decide the next is settled in one run.

use crate::flow::structure::{Structure, ends_with};
use crate::flow::surgery::distinct_successors;
use crate::opt::const_fold::evaluate;
use index_vec::{IndexVec, index_vec};
use phiweb_cfg::Cfg;
use phiweb_ir::meaning::Allows;
use phiweb_ir::{Block, Constant, Form, Function, Globals, Inst, Op, Operand};
use smallvec::SmallVec;

const NONE: u32 = u32::MAX;

/// What is known of a value, or of a block's target. It only ever moves down this list.
#[derive(Clone, Copy, PartialEq)]
enum Known<T> {
    NotYet,
    Always(T),
    Varies,
}

impl<T: Copy + PartialEq> Known<T> {
    /// Allows for `other` too, and says whether that changed anything.
    fn widen(&mut self, other: Self) -> bool {
        let new = match (*self, other) {
            (_, Self::NotYet) => *self,
            (Self::NotYet, _) => other,
            _ if *self == other => other,
            _ => Self::Varies,
        };
        std::mem::replace(self, new) != new
    }
}

/// An operand of a followed instruction, in a list.
#[derive(Clone, Copy)]
struct Reader {
    inst: Inst,
    position: u32,
    next: u32,
}

struct Node {
    known: Known<Constant>,
    readers: u32,
}

#[derive(Clone, Copy)]
struct BlockState {
    is_reached: bool,
    target: Known<Block>,
    /// The phi sources that are read at its end.
    readers: u32,
}

struct Solver<'a> {
    function: &'a Function,
    globals: &'a Globals,
    cfg: &'a Cfg,
    structure: &'a Structure,
    node_of: IndexVec<Inst, u32>,
    nodes: Vec<Node>,
    readers: Vec<Reader>,
    blocks: IndexVec<Block, BlockState>,
    /// Operands to look at again.
    pending: Vec<(Inst, u32)>,
}

/// Each branch or switch that runs and always has the same target, with that target.
pub(super) fn find(
    function: &Function,
    globals: &Globals,
    cfg: &Cfg,
    structure: &Structure,
) -> Vec<(Block, Block)> {
    let unreached = BlockState { is_reached: false, target: Known::NotYet, readers: NONE };
    let mut solver = Solver {
        function,
        globals,
        cfg,
        structure,
        node_of: index_vec![NONE; function.inst_bound()],
        nodes: Vec::new(),
        readers: Vec::new(),
        blocks: index_vec![unreached; function.block_bound()],
        pending: Vec::new(),
    };
    solver.follow_conditions();
    solver.reach(function.entry());
    while let Some((inst, position)) = solver.pending.pop() {
        solver.visit(inst, position as usize);
    }
    let decided = |&block: &Block| match solver.blocks[block].target {
        Known::Always(target) if !ends_with(function, block, Op::Jump) => Some((block, target)),
        _ => None,
    };
    cfg.preorder().iter().filter_map(decided).collect()
}

impl Solver<'_> {
    fn follow_conditions(&mut self) {
        let (function, cfg) = (self.function, self.cfg);
        let terminators = cfg.preorder().iter().filter_map(|&block| function.terminator(block));
        let mut users: Vec<Inst> = terminators
            .filter(|&last| matches!(function.op(last), Op::Branch | Op::Switch))
            .collect();
        while let Some(inst) = users.pop() {
            let is_phi = function.op(inst) == Op::Phi;
            for (operand, position) in function.operands(inst).iter().zip(0..) {
                if is_phi {
                    let from = Block::from_raw(function.words(inst)[position as usize]);
                    if !cfg.is_reachable(from) {
                        continue;
                    }
                    push_reader(&mut self.readers, &mut self.blocks[from].readers, inst, position);
                }
                let Some(source) = operand.value().map(Inst::defining) else { continue };
                if self.node_of[source] == NONE && self.add_node(source) {
                    users.push(source);
                }
                let list = &mut self.nodes[self.node_of[source] as usize].readers;
                push_reader(&mut self.readers, list, inst, position);
            }
        }
    }

    /// Returns whether the value depends on its operands.
    fn add_node(&mut self, inst: Inst) -> bool {
        let (function, op) = (self.function, self.function.op(inst));
        let computes = matches!(op.form(), Form::LaneWise(..) | Form::Reduction(..))
            || matches!(op, Op::Mov | Op::Vec | Op::Select | Op::Phi);
        let known = match function.constant_of(inst) {
            Some(constant) => Known::Always(constant),
            None if computes
                && function.result_type(inst).is_numeric()
                && Allows::of_decorations(function.decorations(inst)).contains(Allows::REWRITE) =>
            {
                Known::NotYet
            }
            None => Known::Varies,
        };
        self.node_of[inst] = self.nodes.len() as u32;
        self.nodes.push(Node { known, readers: NONE });
        if known == Known::NotYet {
            self.pending.push((inst, 0));
        }
        known == Known::NotYet
    }

    fn known(&self, operand: Operand) -> Known<Constant> {
        let node = operand.value().map(|value| self.node_of[Inst::defining(value)]);
        match node.and_then(|node| self.nodes.get(node as usize)).map(|node| node.known) {
            Some(Known::Always(constant)) => Known::Always(constant.swizzled(operand.swizzle())),
            other => other.unwrap_or(Known::Varies),
        }
    }

    fn wake(&mut self, mut list: u32) {
        while let Some(&Reader { inst, position, next }) = self.readers.get(list as usize) {
            self.pending.push((inst, position));
            list = next;
        }
    }

    fn reach(&mut self, block: Block) {
        if !std::mem::replace(&mut self.blocks[block].is_reached, true) {
            self.pending.extend(self.function.terminator(block).map(|last| (last, 0)));
        }
    }

    fn visit(&mut self, inst: Inst, position: usize) {
        let function = self.function;
        let Some(block) = function.block_of(inst) else { return };
        let known = match function.op(inst) {
            op if op.is_terminator() => return self.visit_terminator(block, inst),
            Op::Phi => match self.blocks[Block::from_raw(function.words(inst)[position])].target {
                Known::NotYet => return,
                Known::Always(target) if target != block => return,
                _ => self.known(function.operands(inst)[position]),
            },
            _ => self.evaluate(inst),
        };
        let node = &mut self.nodes[self.node_of[inst] as usize];
        if node.known.widen(known) {
            let readers = node.readers;
            self.wake(readers);
        }
    }

    fn evaluate(&self, inst: Inst) -> Known<Constant> {
        let mut constants: SmallVec<[Constant; 4]> = SmallVec::new();
        for &operand in self.function.operands(inst) {
            match self.known(operand) {
                Known::Always(constant) => constants.push(constant),
                other => return other,
            }
        }
        let (op, ty) = (self.function.op(inst), self.function.result_type(inst));
        evaluate(self.globals.float_modes(), op, ty, &constants)
            .map_or(Known::Varies, Known::Always)
    }

    fn visit_terminator(&mut self, block: Block, last: Inst) {
        if !self.blocks[block].is_reached {
            return;
        }
        let target = self.target(block, last);
        if self.blocks[block].target.widen(target) {
            self.wake(self.blocks[block].readers);
            match self.blocks[block].target {
                Known::Always(target) => self.reach(target),
                _ => self.function.successors(block).for_each(|target| self.reach(target)),
            }
        }
    }

    fn target(&self, block: Block, last: Inst) -> Known<Block> {
        let targets = self.cfg.successors(block);
        let Some(&first) = targets.first() else { return Known::NotYet };
        if targets.iter().all(|&target| target == first) {
            return Known::Always(first);
        }
        match self.known(self.function.operands(last)[0]) {
            Known::NotYet => Known::NotYet,
            Known::Always(condition) if self.function.op(last) == Op::Branch => {
                Known::Always(targets[usize::from(condition.lanes()[0] == 0)])
            }
            Known::Always(selector) if !self.needs_its_cases(block) => {
                let mut cases = self.function.switch_cases(last);
                let case =
                    cases.find(|&(literal, _)| Constant::splat(selector.ty(), literal) == selector);
                Known::Always(case.map_or(first, |(_, target)| target))
            }
            _ => Known::Varies,
        }
    }

    /// Whether a case of this annotated switch is fallen into conditionally: that branch needs no
    /// selection merge only for as long as its target is a case.
    fn needs_its_cases(&self, header: Block) -> bool {
        let Some(merge) = self.function.merge(header) else { return false };
        let cases = distinct_successors(self.function, header);
        cases.into_iter().filter(|&case| case != merge.block()).any(|case| {
            self.cfg.predecessors(case).iter().map(|edge| edge.from()).any(|from| {
                from != header
                    && !ends_with(self.function, from, Op::Jump)
                    && !self.structure.is_back_edge(from, case)
            })
        })
    }
}

fn push_reader(readers: &mut Vec<Reader>, list: &mut u32, inst: Inst, position: u32) {
    let next = std::mem::replace(list, readers.len() as u32);
    readers.push(Reader { inst, position, next });
}
