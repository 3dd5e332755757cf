//! Writes a function with the blocks and loops that `phiweb-structure` finds in its bare graph.

use phiweb_destruct::{Block, Edge, Graph};
use phiweb_structure::{Condition, Hints, Label, Plan, Step, Subject};
use wasm_encoder::BlockType::Empty;

use crate::function::{Exit, Function};
use crate::write::Writer;

/// No edge is split, so the moves are all inside blocks.
impl Hints for Function {
    fn has_moves(&self, _: Edge) -> bool {
        false
    }
}

/// Where an entry of a `br_table` goes.
#[derive(Clone, Copy)]
enum Target {
    /// To the switch's body with this number.
    Body(u32),
    /// Straight to where this `Break` or `Continue` goes.
    Jump(Step),
}

/// What must be known about a label before it opens.
#[derive(Clone, Default)]
struct Construct {
    /// Whether a branch goes to its end, which takes a `block`.
    is_left: bool,
    /// For a switch: each case's slot and target, and how many bodies there are.
    table: Vec<(usize, Target)>,
    bodies: u32,
    /// How many Wasm frames are open once its `block` is, and once its `loop` is.
    block_depth: u32,
    loop_depth: u32,
}

struct Emitter<'a> {
    function: &'a Function,
    writer: Writer<'a>,
    constructs: Vec<Construct>,
    /// For each step that awaits its `End`, how many frames were open before it.
    open: Vec<u32>,
    depth: u32,
}

pub fn write<'a>(function: &'a Function, writer: Writer<'a>, plan: &Plan) -> Vec<u8> {
    let (steps, constructs) = survey(plan);
    let mut emitter = Emitter { function, writer, constructs, open: Vec::new(), depth: 0 };
    let mut rest = &steps[..];
    while !rest.is_empty() {
        rest = &rest[emitter.emit(rest)..];
    }
    if !matches!(steps.last(), Some(Step::Exit(_))) {
        emitter.writer.sink().unreachable();
    }
    emitter.writer.sink().end();
    emitter.writer.finish()
}

/// The steps that need code, with one `Case` for each body, and the constructs by label.
fn survey(plan: &Plan) -> (Vec<Step>, Vec<Construct>) {
    let mut constructs = vec![Construct::default(); plan.label_count()];
    let (mut kept, mut open, mut slots) = (Vec::new(), Vec::<Option<Label>>::new(), Vec::new());
    let mut steps = plan.steps().iter().copied().peekable();
    while let Some(step) = steps.next() {
        let innermost = open.last().copied().flatten();
        let is_jump = matches!(step, Step::Break(_) | Step::Continue(_));
        let starts_case = !slots.is_empty() && !matches!(step, Step::Case(_));
        if starts_case {
            let switch = &mut constructs[innermost.expect("a case is in a switch").index()];
            let target = if is_jump { Target::Jump(step) } else { Target::Body(switch.bodies) };
            if !is_jump {
                switch.bodies += 1;
                kept.push(Step::Case(slots[0]));
            }
            switch.table.extend(slots.drain(..).map(|slot| (slot, target)));
        }
        match step {
            Step::Once(label) | Step::Loop(label) | Step::Switch(label, _) => {
                open.push(Some(label))
            }
            Step::If(_) => open.push(None),
            Step::End => _ = open.pop(),
            Step::Case(slot) => {
                slots.push(slot);
                continue;
            }
            // Code runs off the end of a Wasm frame by itself.
            Step::Break(label)
                if !starts_case && innermost == Some(label) && steps.peek() == Some(&Step::End) =>
            {
                continue;
            }
            Step::Break(label) => constructs[label.index()].is_left = true,
            _ => {}
        }
        if !(starts_case && is_jump) {
            kept.push(step);
        }
    }
    (kept, constructs)
}

impl Emitter<'_> {
    /// Writes the first few of `steps`, and returns how many.
    fn emit(&mut self, steps: &[Step]) -> usize {
        match *steps {
            // The index must be computed inside the blocks that the table leaves.
            [Step::Code(block), Step::Switch(label, Subject::Block(_)), ..] => {
                self.switch(block, label);
                return 2;
            }
            [Step::Code(block), ..] => {
                self.writer.block(block);
                if self.exit(block) == Exit::Table && self.function.successors(block).count() == 1 {
                    self.writer.sink().drop();
                }
            }
            [Step::Exit(block), ..] if self.exit(block) == Exit::Return => {
                self.writer.sink().return_();
            }
            [Step::Exit(_), ..] => {}
            [
                Step::If(Condition::Takes(edge)),
                jump @ (Step::Break(_) | Step::Continue(_)),
                Step::End,
                ..,
            ] => {
                self.condition(edge);
                let depth = self.depth_of(jump);
                self.writer.sink().br_if(depth);
                return 3;
            }
            [Step::If(Condition::Takes(edge)), ..] => {
                self.condition(edge);
                self.open.push(self.depth);
                self.writer.sink().if_(Empty);
                self.depth += 1;
            }
            [Step::Else, ..] => _ = self.writer.sink().else_(),
            [Step::Once(label), ..] => self.open(label),
            [Step::Loop(label), ..] => {
                self.open(label);
                self.writer.sink().loop_(Empty);
                self.depth += 1;
                self.constructs[label.index()].loop_depth = self.depth;
            }
            [Step::Case(_), ..] => self.close_to(self.depth - 1),
            [Step::End, ..] => {
                let depth = self.open.pop().expect("each end has its opening");
                self.close_to(depth);
            }
            [jump @ (Step::Break(_) | Step::Continue(_)), ..] => {
                let depth = self.depth_of(jump);
                self.writer.sink().br(depth);
            }
            _ => unreachable!("Wasm's loops are reducible, so there is no selector and no flag"),
        }
        1
    }

    /// One `block` for each body, the first body's innermost. Each body follows its block's `end`.
    fn switch(&mut self, block: Block, label: Label) {
        self.open(label);
        let Construct { table, bodies, .. } = &mut self.constructs[label.index()];
        let mut table = std::mem::take(table);
        for _ in 0..*bodies {
            self.writer.sink().block(Empty);
        }
        self.depth += *bodies;
        self.writer.block(block);
        table.sort_unstable_by_key(|&(slot, _)| slot);
        let depth = |&(_, target): &(usize, Target)| match target {
            Target::Body(number) => number,
            Target::Jump(jump) => self.depth_of(jump),
        };
        let mut depths: Vec<u32> = table.iter().map(depth).collect();
        let default = depths.pop().expect("a table has a default");
        self.writer.sink().br_table(depths, default);
    }

    /// Makes the operand on the stack nonzero just when `edge` is taken.
    fn condition(&mut self, edge: Edge) {
        let slot_if_nonzero = usize::from(self.exit(edge.from()) == Exit::Table);
        if edge.slot() != slot_if_nonzero {
            self.writer.sink().i32_eqz();
        }
    }

    fn open(&mut self, label: Label) {
        self.open.push(self.depth);
        let construct = &mut self.constructs[label.index()];
        if construct.is_left {
            self.writer.sink().block(Empty);
            self.depth += 1;
            construct.block_depth = self.depth;
        }
    }

    fn close_to(&mut self, depth: u32) {
        for _ in depth..self.depth {
            self.writer.sink().end();
        }
        self.depth = depth;
    }

    fn depth_of(&self, jump: Step) -> u32 {
        match jump {
            Step::Break(label) => self.depth - self.constructs[label.index()].block_depth,
            Step::Continue(label) => self.depth - self.constructs[label.index()].loop_depth,
            _ => unreachable!("only breaks and continues jump"),
        }
    }

    fn exit(&self, block: Block) -> Exit {
        self.function.blocks[block.index()].exit
    }
}
