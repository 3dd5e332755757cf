//! Makes the blocks, edges and merge annotations that a plan calls for.
//!
//! The steps are walked once. An edge whose target is not known yet is a *loose end*, and the next
//! block that the walk comes to takes all that are loose. A block of the function serves as a merge
//! block, a loop header or a continue target wherever it can. The new blocks hold no code of the
//! function's, and are called *junctions*.

use crate::flow::surgery::{end_with_jump, let_continues_pass};
use phiweb_core::tables::{Groups, IndexVec, Packed, refill};
use phiweb_ir::{Block, Builder, Cursor, Function, Inst, Merge, Op, Type};
use phiweb_structure::{Condition, Step, Subject};

/// Where control on a new edge comes from, as far as phis are concerned.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    /// It is on its way along this edge of the old graph.
    Edge { from: Block, to: Block },
    /// It has passed a junction where several such ways meet.
    Junction(Block),
}

/// What a new edge carries.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cargo {
    pub origin: Origin,
    /// The values set since the origin.
    pub flag: Option<u32>,
    pub selector: Option<u32>,
}

impl From<Origin> for Cargo {
    fn from(origin: Origin) -> Self {
        Self { origin, flag: None, selector: None }
    }
}

/// An edge of the new graph. A switch's edges to one block count once.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub from: Block,
    pub cargo: Cargo,
}

impl Arrival {
    /// Whether it comes straight from the block that it did before.
    pub fn is_old(&self) -> bool {
        matches!(self.cargo.origin, Origin::Edge { from, .. } if from == self.from)
    }
}

/// One of the plan's two variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Variable {
    Flag,
    Selector,
}

/// An instruction whose first operand is to be the `variable` that `cargo` holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Test {
    pub inst: Inst,
    pub variable: Variable,
    pub cargo: Cargo,
}

#[derive(Clone, Copy, Debug)]
struct LooseEnd {
    arrival: Arrival,
    slot: usize,
}

/// An open construct.
#[derive(Debug)]
struct Frame {
    opening: Step,
    header: Block,
    /// An `If` that only breaks or continues has none.
    has_merge: bool,
    /// What its terminator was handed, for the edges that leave it later.
    fork: Fork,
    /// The edges to just after it. For an `If`, they include the arm that has not been walked.
    breaks: Vec<LooseEnd>,
    continues: Vec<LooseEnd>,
    continue_target: Option<Block>,
    /// Whether a `Continue` leaves it.
    is_continued_from: bool,
}

/// The source of a terminator's edges.
#[derive(Clone, Copy, Debug)]
enum Fork {
    /// The terminator of this block of the function.
    Own(Block),
    Added(Cargo),
}

#[derive(Debug, Default)]
pub(super) struct Wiring {
    /// By the block arrived at.
    pub arrivals: Groups<Block, Arrival>,
    pub tests: Vec<Test>,
    /// Blocks from this one on are junctions.
    pub first_junction: usize,
    loose: Vec<LooseEnd>,
    frames: Vec<Frame>,
    /// Empty lists from closed frames, for their memory.
    spare: Vec<Vec<LooseEnd>>,
    /// By label: its position in `frames`.
    frame_of: Vec<usize>,
    /// By block: the target that was set last.
    last_target: IndexVec<Block, Packed<Block>>,
}

impl Wiring {
    /// Says whether it added junctions. If not, every edge is as it was, and the tables are not finished.
    pub fn build(&mut self, function: &mut Function, steps: &[Step]) -> bool {
        self.arrivals.clear();
        self.tests.clear();
        self.frame_of.clear();
        self.first_junction = function.block_bound();
        refill(&mut self.last_target, function.block_bound(), Packed::NONE);
        let mut walk = Walk { tables: self, function, unmerged: None, open: None, placed: None };
        let mut rest = steps;
        while let Some(&step) = rest.split_off_first() {
            walk.step(step, &mut rest);
        }
        walk.give_merge_a_block();
        let has_junctions = function.block_bound() > self.first_junction;
        if has_junctions {
            self.arrivals.sort(function.block_bound());
        } else {
            debug_assert!(
                self.tests.is_empty() && self.arrivals.items().iter().all(Arrival::is_old)
            );
        }
        has_junctions
    }

    /// The predecessors that each block had before, each once.
    pub fn old_predecessors(&self, function: &Function) -> Groups<Block, Block> {
        let old_edge = |arrival: &Arrival| match arrival.cargo.origin {
            Origin::Edge { from, to } => Some((to, from)),
            Origin::Junction(_) => None,
        };
        let mut edges = Vec::from_iter(self.arrivals.items().iter().filter_map(old_edge));
        edges.sort_unstable();
        edges.dedup();
        let mut predecessors = Groups::default();
        predecessors.extend(edges);
        predecessors.sort(function.block_bound());
        predecessors
    }
}

/// Whether code directly inside the construct `around` is a case. naga takes a case only if its last
/// statement is a jump or a return: not an `if` that holds the rest, nor a dead end.
fn is_case(around: Option<Step>) -> bool {
    matches!(around, Some(Step::Switch(..)))
}

/// The jump, if that is all that an `If` with these steps `inside` does, and it can do without a merge.
pub(super) fn unmerged_jump(around: Option<Step>, inside: &[Step]) -> Option<Step> {
    if is_case(around) {
        return None;
    }
    let sets =
        inside.iter().take_while(|step| matches!(step, Step::SetFlag(_) | Step::SetSelector(_)));
    match inside[sets.count()..] {
        [jump @ (Step::Break(_) | Step::Continue(_)), Step::End, ..] => Some(jump),
        _ => None,
    }
}

/// The block of the function that comes next, if only `Once`s open before it.
fn next_code(rest: &[Step]) -> Option<Block> {
    match rest.iter().find(|step| !matches!(step, Step::Once(_))) {
        Some(&Step::Code(block)) => Some(block),
        _ => None,
    }
}

struct Walk<'a> {
    tables: &'a mut Wiring,
    function: &'a mut Function,
    /// The header and continue target of the construct that has just closed, and waits for its merge block.
    unmerged: Option<(Block, Option<Block>)>,
    /// The block that has taken the loose ends and waits for its terminator, and what it passes on.
    open: Option<(Block, Cargo)>,
    /// A block of the function that has taken the loose ends, and its terminator, until that is used.
    placed: Option<(Block, Inst)>,
}

impl Walk<'_> {
    fn step(&mut self, step: Step, rest: &mut &[Step]) {
        match step {
            Step::Code(block) => self.code(block),
            Step::Exit(_) => self.exit(),
            Step::Edge(_) => {}
            Step::Once(_) => self.once(step, rest),
            Step::Loop(_) => self.open_loop(step, rest),
            Step::Continuing => self.continuing(rest),
            Step::If(condition) => self.open_if(condition, rest),
            Step::Else => {
                self.give_merge_a_block();
                let frame = self.tables.frames.last_mut().expect("an `If` is open");
                std::mem::swap(&mut frame.breaks, &mut self.tables.loose);
            }
            Step::Switch(_, subject) => self.open_switch(step, subject, rest),
            Step::Case(slot) => self.case(slot, rest),
            Step::End => self.close(),
            Step::Break(label) | Step::Continue(label) => {
                self.give_merge_a_block();
                let frame = &mut self.tables.frames[self.tables.frame_of[label.index()]];
                let is_break = matches!(step, Step::Break(_));
                let ends = if is_break { &mut frame.breaks } else { &mut frame.continues };
                ends.append(&mut self.tables.loose);
                self.note_continue(!is_break);
            }
            Step::SetFlag(value) => self.cargo().flag = Some(value),
            Step::SetSelector(value) => self.cargo().selector = Some(value),
        }
    }

    /// The opening of the innermost construct.
    fn around(&self) -> Option<Step> {
        self.tables.frames.last().map(|frame| frame.opening)
    }

    /// Ends `block`, whose end is never reached.
    fn dead_end(&mut self, block: Block) {
        let (returns, ty) = (is_case(self.around()), self.function.return_type());
        let mut build = Builder::new(self.function, Cursor::End(block));
        let result = (returns && ty != Type::VOID).then(|| build.undef(ty).into());
        _ = if returns { build.ret(result) } else { build.unreachable() };
    }

    fn exit(&mut self) {
        let (block, _) = self.own_terminator(false);
        let last = self.function.last_inst(block).expect("the block has been ended");
        if self.function.op(last) == Op::Unreachable && is_case(self.around()) {
            self.function.remove(last);
            self.dead_end(block);
        }
    }

    fn cargo(&mut self) -> &mut Cargo {
        let [end] = &mut self.tables.loose[..] else { unreachable!("an arm starts with one edge") };
        &mut end.arrival.cargo
    }

    fn add_block(&mut self) -> Block {
        self.tables.last_target.push(Packed::NONE);
        self.function.add_block()
    }

    /// Leads the loose ends to `block`, which becomes the merge block of what has just closed.
    fn land(&mut self, block: Block) {
        while let Some(mut end) = self.tables.loose.pop() {
            // A phi could not tell two edges from one block apart.
            if self.tables.last_target[end.arrival.from].replace(block) == Some(block) {
                let detour = self.add_block();
                self.connect(end, detour);
                end = self.jump_from(detour, end.arrival.cargo);
            }
            self.connect(end, block);
        }
        if let Some((header, continue_target)) = self.unmerged.take() {
            self.function.set_merge(header, Some(Merge::new(block, continue_target, vec![0])));
        }
    }

    fn connect(&mut self, end: LooseEnd, target: Block) {
        // Most edges lead there already.
        if self.function.successors(end.arrival.from).nth(end.slot) != Some(target) {
            self.function.set_successor(end.arrival.from, end.slot, target);
        }
        self.tables.arrivals.push(target, end.arrival);
    }

    /// Ends the junction `from` with a jump.
    fn jump_from(&mut self, from: Block, cargo: Cargo) -> LooseEnd {
        end_with_jump(self.function, from, from);
        LooseEnd { arrival: Arrival { from, cargo }, slot: 0 }
    }

    /// Leads the loose ends to a new junction, and gives it with what it passes on.
    fn junction(&mut self) -> (Block, Cargo) {
        let block = self.add_block();
        let cargo = match self.tables.loose[..] {
            [only] => only.arrival.cargo,
            _ => Origin::Junction(block).into(),
        };
        self.land(block);
        (block, cargo)
    }

    /// Gives the construct that has just closed a junction as its merge block, since what comes next
    /// cannot be one.
    fn give_merge_a_block(&mut self) {
        if self.unmerged.is_some() {
            if self.tables.loose.is_empty() {
                let (block, _) = self.junction();
                self.dead_end(block);
            } else {
                self.land_before(&[]);
            }
        }
    }

    /// Leads the loose ends to a block of the function, unless that has been done.
    fn place(&mut self, block: Block) {
        if self.placed.is_none() {
            self.land(block);
            let terminator = self.function.last_inst(block).expect("the function is verified");
            self.placed = Some((block, terminator));
            self.open = Some((block, Origin::Junction(block).into()));
        }
    }

    /// Leads the loose ends to the block that comes next in `rest`, or else to a junction.
    fn land_before(&mut self, rest: &[Step]) -> Block {
        if let Some(block) = next_code(rest) {
            self.place(block);
            return block;
        }
        let (block, cargo) = self.junction();
        let end = self.jump_from(block, cargo);
        self.tables.loose.push(end);
        block
    }

    fn code(&mut self, block: Block) {
        self.place(block);
        if self.placed.is_some_and(|(_, terminator)| self.function.op(terminator) == Op::Jump) {
            let (from, fork) = self.own_terminator(false);
            let end = self.loose_end(from, fork, 0);
            self.tables.loose.push(end);
        }
    }

    /// The block for the next terminator. A loop's header cannot also head a selection, so if the
    /// terminator `needs_own_block`, the header jumps to a junction.
    fn block_to_end(&mut self, needs_own_block: bool) -> (Block, Cargo) {
        let Some((block, cargo)) = self.open.take() else { return self.junction() };
        let is_loop_header = self.tables.frames.last().is_some_and(|frame| frame.header == block);
        if !(is_loop_header && needs_own_block) {
            return (block, cargo);
        }
        Builder::new(self.function, Cursor::End(block)).jump(block);
        self.tables.loose.push(LooseEnd { arrival: Arrival { from: block, cargo }, slot: 0 });
        self.junction()
    }

    /// Puts the terminator of the block just placed where it belongs.
    fn own_terminator(&mut self, needs_own_block: bool) -> (Block, Fork) {
        let (home, terminator) = self.placed.take().expect("a terminator follows its code");
        let (block, _) = self.block_to_end(needs_own_block);
        if block != home {
            self.function.place(terminator, Cursor::End(block));
        }
        (block, Fork::Own(home))
    }

    /// The edge at `slot` of `from`, which must not have been led anywhere yet.
    fn loose_end(&self, from: Block, fork: Fork, slot: usize) -> LooseEnd {
        let cargo = match fork {
            Fork::Added(cargo) => cargo,
            Fork::Own(home) => {
                let to = self.function.successors(from).nth(slot).expect("it has that slot");
                Origin::Edge { from: home, to }.into()
            }
        };
        LooseEnd { arrival: Arrival { from, cargo }, slot }
    }

    fn push_frame(&mut self, opening: Step, header: Block, fork: Fork) -> &mut Frame {
        let Wiring { frames, frame_of, spare, .. } = &mut self.tables;
        if let Step::Once(label) | Step::Loop(label) | Step::Switch(label, _) = opening {
            frame_of.resize(label.index() + 1, frames.len());
        }
        let (breaks, continues) = (spare.pop().unwrap_or_default(), Vec::new());
        let (has_merge, continue_target) = (true, None);
        frames.push_mut(Frame {
            opening,
            header,
            has_merge,
            fork,
            breaks,
            continues,
            continue_target,
            is_continued_from: false,
        })
    }

    /// The code that comes first inside goes before the `switch`, where it can be a merge block and
    /// keep its phis. Only its terminator moves inside.
    fn once(&mut self, opening: Step, rest: &[Step]) {
        if self.placed.is_none()
            && let Some(block) = next_code(rest)
        {
            self.place(block);
        }
        let (header, cargo) = self.block_to_end(true);
        // A terminator that is still here moves out before anything asks for the block's edges.
        let mut build = Builder::new(self.function, Cursor::End(header));
        let zero = build.constant(0_i32);
        build.switch(zero, header, &[]);
        self.tables.loose.push(self.loose_end(header, Fork::Added(cargo), 0));
        self.push_frame(opening, header, Fork::Added(cargo));
    }

    fn open_loop(&mut self, opening: Step, rest: &[Step]) {
        self.give_merge_a_block();
        let header = match next_code(rest) {
            Some(block) => {
                self.place(block);
                block
            }
            None => self.junction().0,
        };
        let cargo = Origin::Junction(header).into();
        self.open = Some((header, cargo));
        self.push_frame(opening, header, Fork::Added(cargo));
    }

    /// Leads the loop's body and its `Continue`s to the continue target.
    fn continuing(&mut self, rest: &[Step]) {
        self.give_merge_a_block();
        let frame = self.tables.frames.last_mut().expect("a loop is open");
        self.tables.loose.append(&mut frame.continues);
        let target = self.land_before(rest);
        self.tables.frames.last_mut().expect("a loop is open").continue_target = Some(target);
    }

    fn open_if(&mut self, condition: Condition, rest: &[Step]) {
        let jump = unmerged_jump(self.around(), rest);
        let needs_own_block = !matches!(jump, Some(Step::Break(_)));
        let mut test = |op, variable, value: u32| {
            let (header, cargo) = self.block_to_end(needs_own_block);
            let mut build = Builder::new(self.function, Cursor::End(header));
            let value = build.constant(value as i32).into();
            let holds = build.op(op, Type::BOOL, &[value, value]);
            build.branch(holds, header, header);
            self.tables.tests.push(Test { inst: Inst::defining(holds), variable, cargo });
            ((header, Fork::Added(cargo)), 0)
        };
        let ((header, fork), slot) = match condition {
            Condition::SelectorIs(value) => test(Op::IEq, Variable::Selector, value),
            Condition::FlagIs(value) => test(Op::IEq, Variable::Flag, value),
            Condition::FlagBelow(value) => test(Op::ILt, Variable::Flag, value),
            Condition::FlagAtLeast(value) => test(Op::IGe, Variable::Flag, value),
            Condition::Takes(edge) => (self.own_terminator(needs_own_block), edge.slot()),
        };
        let [then, otherwise] = [slot, 1 - slot].map(|slot| self.loose_end(header, fork, slot));
        self.tables.loose.push(then);
        let frame = self.push_frame(Step::If(condition), header, fork);
        frame.has_merge = jump.is_none();
        frame.breaks.push(otherwise);
    }

    fn open_switch(&mut self, opening: Step, subject: Subject, rest: &[Step]) {
        let (header, fork) = match subject {
            Subject::Block(_) => self.own_terminator(true),
            Subject::Selector => {
                // Slot 0 is the default, which serves for the value 0.
                let (header, cargo) = self.block_to_end(true);
                let cases: Vec<_> =
                    (1..case_count(rest) as u64).map(|value| (value, header)).collect();
                let mut build = Builder::new(self.function, Cursor::End(header));
                let placeholder = build.constant(0_i32);
                let inst = build.switch(placeholder, header, &cases);
                self.tables.tests.push(Test { inst, variable: Variable::Selector, cargo });
                (header, Fork::Added(cargo))
            }
        };
        self.push_frame(opening, header, fork);
    }

    /// Takes the `Case`s that share a body. A case must start with a block of its own.
    fn case(&mut self, first: usize, rest: &mut &[Step]) {
        self.give_merge_a_block();
        let &Frame { header, fork, .. } = self.tables.frames.last().expect("a switch is open");
        self.tables.loose.push(self.loose_end(header, fork, first));
        let shared = rest.iter().take_while(|step| matches!(step, Step::Case(_))).count();
        let shared = rest.split_off(..shared).unwrap_or_default();
        let target = self.land_before(rest);
        for step in shared {
            if let &Step::Case(slot) = step {
                self.function.set_successor(header, slot, target);
            }
        }
    }

    fn note_continue(&mut self, continues: bool) {
        if let Some(frame) = self.tables.frames.last_mut() {
            frame.is_continued_from |= continues;
        }
    }

    fn close(&mut self) {
        self.give_merge_a_block();
        let frame = self.tables.frames.last().expect("a construct is open");
        if matches!(frame.opening, Step::Loop(_)) {
            let header = frame.header;
            if frame.continue_target.is_none() {
                self.continuing(&[]);
            }
            self.land(header);
        }
        let mut frame = self.tables.frames.pop().expect("a construct is open");
        self.tables.loose.append(&mut frame.breaks);
        if frame.is_continued_from && matches!(frame.opening, Step::Once(_)) {
            let_continues_pass(self.function, frame.header);
        }
        self.note_continue(frame.is_continued_from && !matches!(frame.opening, Step::Loop(_)));
        self.unmerged = frame.has_merge.then_some((frame.header, frame.continue_target));
        self.tables.spare.push(frame.breaks);
    }
}

/// The number of cases of the switch that these steps follow.
fn case_count(inside: &[Step]) -> usize {
    let mut depth = 0;
    let mut count = 0;
    for step in inside {
        match step {
            Step::Once(_) | Step::Loop(_) | Step::If(_) | Step::Switch(..) => depth += 1,
            Step::End if depth == 0 => break,
            Step::End => depth -= 1,
            Step::Case(_) if depth == 0 => count += 1,
            _ => {}
        }
    }
    count
}
