//! Conditional constant propagation (Wegman and Zadeck): the branches that always go one way, and the
//! phis that always give one constant.
//!
//! It is optimistic. Nothing runs until that is shown, and a phi counts only the edges that are taken:
//!
//! ```text
//! loop:
//!   %a = phi [entry: 0], [loop: %b]      0 from the entry, so
//!   %b = imul %a, 3                      0, which leaves %a as it was
//! ```
//!
//! What is known of a value changes at most twice, so the time is linear. Only the values that
//! selectors and the phis of loops depend on are followed: folding finds the other constants.

use super::branches::{self, Known};
use super::const_fold::compute;
use index_vec::{IndexVec, index_vec};
use phiweb_cfg::Cfg;
use phiweb_core::tables::{List, Lists, Packed};
use phiweb_ir::meaning::Allows;
use phiweb_ir::{Block, Constant, Cursor, Form, Function, Globals, Inst, Op, Operand};
use smallvec::SmallVec;

phiweb_core::index_types! {
    /// A value that is followed.
    struct Node;
}

/// What propagation has found in the code that runs.
pub(super) struct Findings {
    /// Each block whose branch or switch always has the same target, with that target.
    pub targets: Vec<(Block, Block)>,
    /// In the order of their blocks.
    phis: Vec<(Inst, Constant)>,
}

impl Findings {
    /// A switch that `must_stay` is taken to go anywhere.
    pub fn of(
        function: &Function,
        globals: &Globals,
        cfg: &Cfg,
        must_stay: &dyn Fn(Block) -> bool,
    ) -> Self {
        let unreached = BlockState { runs: false, target: Known::Never, readers: List::EMPTY };
        let mut solver = Solver {
            function,
            globals,
            must_stay,
            node_of: index_vec![Packed::NONE; function.inst_bound()],
            nodes: IndexVec::with_capacity(function.block_bound()),
            blocks: index_vec![unreached; function.block_bound()],
            readers: Lists::default(),
            pending: Vec::with_capacity(function.block_bound()),
        };
        let loop_phis = loop_phis(function, cfg);
        solver.follow(cfg, &loop_phis);
        solver.solve();

        let decided = |&block: &Block| match solver.blocks[block].target {
            Known::Always(target) if has_selector(function, block) => Some((block, target)),
            _ => None,
        };
        let constant = |&phi: &Inst| match solver.known(phi.value().into()) {
            Known::Always(constant) if function.allows(phi, Allows::REWRITE) => {
                Some((phi, constant))
            }
            _ => None,
        };
        Self {
            targets: cfg.preorder().iter().filter_map(decided).collect(),
            phis: loop_phis.iter().filter_map(constant).collect(),
        }
    }

    /// Turns the constant phis into constants.
    pub fn fold_phis(&self, function: &mut Function) {
        // The place of the last constant, which spares a search past the phis for each.
        let mut last: Option<Inst> = None;
        for &(phi, constant) in &self.phis {
            let Some(block) = function.block_of(phi) else { continue };
            let neighbour = last.replace(phi).filter(|&it| function.block_of(it) == Some(block));
            function.place(phi, neighbour.map_or(Cursor::AfterPhis(block), Cursor::After));
            function.replace_with_constant(phi, constant);
        }
    }
}

fn has_selector(function: &Function, block: Block) -> bool {
    function
        .last_inst(block)
        .is_some_and(|last| matches!(function.op(last), Op::Branch | Op::Switch))
}

/// The numeric phis of the blocks that a back edge enters.
fn loop_phis(function: &Function, cfg: &Cfg) -> Vec<Inst> {
    let (mut phis, mut is_passed) = (Vec::new(), index_vec![false; function.block_bound()]);
    for block in cfg.reverse_postorder() {
        if cfg.predecessors(block).iter().any(|edge| !is_passed[edge.from()]) {
            let is_numeric = |&phi: &Inst| function.result_type(phi).is_numeric();
            phis.extend(
                function.phis(block).filter(is_numeric).filter(|&it| function.result(it).is_some()),
            );
        }
        is_passed[block] = true;
    }
    phis
}

/// An operand of a followed instruction.
#[derive(Clone, Copy)]
struct Reader {
    inst: Inst,
    position: u32,
}

struct NodeState {
    known: Known<Constant>,
    readers: List,
}

#[derive(Clone, Copy)]
struct BlockState {
    runs: bool,
    target: Known<Block>,
    /// The phi sources that are read at its end.
    readers: List,
}

struct Solver<'a> {
    function: &'a Function,
    globals: &'a Globals,
    must_stay: &'a dyn Fn(Block) -> bool,
    node_of: IndexVec<Inst, Packed<Node>>,
    nodes: IndexVec<Node, NodeState>,
    blocks: IndexVec<Block, BlockState>,
    readers: Lists<Reader>,
    /// Operands to look at again.
    pending: Vec<Reader>,
}

impl Solver<'_> {
    /// Gives a node to all that the selectors and `loop_phis` depend on, and lists its readers.
    fn follow(&mut self, cfg: &Cfg, loop_phis: &[Inst]) {
        let function = self.function;
        let forks = cfg.preorder().iter().filter(|&&block| has_selector(function, block));
        let mut users: Vec<Inst> = forks.filter_map(|&block| function.terminator(block)).collect();
        loop_phis.iter().for_each(|&phi| _ = self.node(phi, &mut users));
        while let Some(inst) = users.pop() {
            let is_phi = function.op(inst) == Op::Phi;
            for (operand, position) in function.operands(inst).iter().zip(0..) {
                let reader = Reader { inst, position };
                if is_phi {
                    let from = Block::from_raw(function.words(inst)[position as usize]);
                    if !cfg.is_reachable(from) {
                        continue;
                    }
                    self.readers.push(&mut self.blocks[from].readers, reader);
                }
                if let Some(source) = operand.value()
                    && let Some(node) = self.node(Inst::defining(source), &mut users)
                {
                    self.readers.push(&mut self.nodes[node].readers, reader);
                }
            }
        }
    }

    /// The node of `inst`, unless it is a `const` or surely varies. A new one joins `users`.
    #[inline]
    fn node(&mut self, inst: Inst, users: &mut Vec<Inst>) -> Option<Node> {
        if self.node_of[inst].is_none() && self.may_be_computed(inst) {
            let node = self.nodes.push(NodeState { known: Known::Never, readers: List::EMPTY });
            self.node_of[inst] = Packed::some(node);
            self.pending.push(Reader { inst, position: 0 });
            users.push(inst);
        }
        self.node_of[inst].get()
    }

    fn may_be_computed(&self, inst: Inst) -> bool {
        let function = self.function;
        let never_constant = |operand: &Operand| {
            operand.value().is_none_or(|it| {
                function.defining_op(it) != Op::Const && !computes(function, Inst::defining(it))
            })
        };
        let op = function.op(inst);
        computes(function, inst)
            && function.result_type(inst).is_numeric()
            && Allows::of_decorations(function.decorations(inst)).contains(Allows::REWRITE)
            // Most slices end here, at arithmetic on what was loaded.
            && (matches!(op, Op::Phi | Op::Select)
                || absorbing_lane(op).is_some()
                || !function.operands(inst).iter().any(never_constant))
    }

    fn solve(&mut self) {
        self.reach(self.function.entry());
        while let Some(Reader { inst, position }) = self.pending.pop() {
            let Some(block) = self.function.block_of(inst) else { continue };
            match self.function.op(inst) {
                op if op.is_terminator() => self.visit_terminator(block, inst),
                Op::Phi => self.visit_phi_source(block, inst, position as usize),
                _ => self.learn(inst, self.evaluate(inst)),
            }
        }
    }

    fn known(&self, operand: Operand) -> Known<Constant> {
        match operand.value().and_then(|value| self.node_of[Inst::defining(value)].get()) {
            Some(node) => match self.nodes[node].known {
                Known::Always(constant) => Known::Always(constant.swizzled(operand.swizzle())),
                other => other,
            },
            None => self.function.constant(operand).map_or(Known::Varies, Known::Always),
        }
    }

    fn learn(&mut self, inst: Inst, known: Known<Constant>) {
        let Some(node) = self.node_of[inst].get() else { return };
        if self.nodes[node].known.widen(known) {
            self.pending.extend(self.readers.iter(self.nodes[node].readers));
        }
    }

    fn reach(&mut self, block: Block) {
        if !std::mem::replace(&mut self.blocks[block].runs, true) {
            let last = self.function.terminator(block);
            self.pending.extend(last.map(|inst| Reader { inst, position: 0 }));
        }
    }

    fn visit_phi_source(&mut self, block: Block, phi: Inst, position: usize) {
        let from = Block::from_raw(self.function.words(phi)[position]);
        if self.blocks[from].target.may_be(block) {
            self.learn(phi, self.known(self.function.operands(phi)[position]));
        }
    }

    fn visit_terminator(&mut self, block: Block, last: Inst) {
        if !self.blocks[block].runs {
            return;
        }
        let function = self.function;
        let target = branches::target(function, last, |selector| match self.known(selector) {
            Known::Always(_) if function.op(last) == Op::Switch && (self.must_stay)(block) => {
                Known::Varies
            }
            known => known,
        });
        if self.blocks[block].target.widen(target) {
            self.pending.extend(self.readers.iter(self.blocks[block].readers));
            match self.blocks[block].target {
                Known::Always(target) => self.reach(target),
                _ => function.successors(block).for_each(|target| self.reach(target)),
            }
        }
    }

    fn evaluate(&self, inst: Inst) -> Known<Constant> {
        let (op, ty) = (self.function.op(inst), self.function.result_type(inst));
        let operands = self.function.operands(inst);
        let (mut constants, mut varies) = (SmallVec::<[Constant; 4]>::new(), false);
        for &operand in operands {
            match self.known(operand) {
                Known::Never => return Known::Never,
                Known::Always(constant) => constants.push(constant),
                Known::Varies => varies = true,
            }
        }
        if !varies {
            let result = compute(self.function, self.globals, inst, &constants);
            return result.map_or(Known::Varies, Known::Always);
        }
        if let (Op::Select, &[condition, then, otherwise]) = (op, operands) {
            return self.choice(self.known(condition), then, otherwise);
        }
        let absorbing = absorbing_lane(op).map(|bits| Constant::splat(ty, bits));
        absorbing
            .filter(|absorbing| constants.iter().any(|it| it.lanes() == absorbing.lanes()))
            .map_or(Known::Varies, Known::Always)
    }

    /// What a `select` gives.
    fn choice(
        &self,
        condition: Known<Constant>,
        then: Operand,
        otherwise: Operand,
    ) -> Known<Constant> {
        let mut known = Known::Never;
        for (bit, side) in [(1, then), (0, otherwise)] {
            if !matches!(condition, Known::Always(it) if !it.lanes().contains(&bit)) {
                known.widen(self.known(side));
            }
        }
        known
    }
}

/// Whether `inst` is of a kind that gives a constant for constant operands.
#[inline]
fn computes(function: &Function, inst: Inst) -> bool {
    match function.op(inst) {
        Op::Mov | Op::Vec | Op::Select | Op::Phi | Op::Repack => true,
        Op::Carried => function.effects(inst).is_empty(),
        op => matches!(op.form(), Form::LaneWise(..) | Form::Reduction(..)),
    }
}

/// The bits that `op` gives whenever one operand has them.
fn absorbing_lane(op: Op) -> Option<u64> {
    match op {
        Op::IMul | Op::IAnd => Some(0),
        Op::IOr => Some(u64::MAX),
        _ => None,
    }
}
