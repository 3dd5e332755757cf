//! Lays the nodes out in a draft, in which any enclosing construct can be left by its name.
//!
//! Each node that follows another gets a `Once` that ends just before it. Every piece of code has a
//! *next* node, which control reaches by running off its end. An arm to that node needs no jump, so
//! most `Once`s stay unused and never reach the plan:
//!
//! ```text
//! if a || b { x } else { y }; z       Once(z) { Once(x) { a; if !a { b; if !b { y; Jump(z) } } } x } z
//! ```
//!
//! Here both arms to `x` run off the end of `Once(x)`, and only `Once(z)` is used.

use alloc::vec::Vec;

use phiweb_cfg::Dominators;
use phiweb_core::tables::{IndexVec, refill};
use phiweb_core::{Block, Edge, Graph};

use crate::flow::{Arm, Flow};
use crate::placement::Placement;
use crate::{Condition, Step, Style, Subject};

/// With more ways than this into the next node, tests on the way to it jump there and do not nest.
const MOST_NESTED_TESTS: u32 = 8;

phiweb_core::index_types! {
    /// Something that a jump can name.
    pub(crate) struct Construct;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Once,
    Loop,
    Switch(Subject),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Outline {
    pub kind: Kind,
    /// The node that leaving it leads to.
    pub next: Option<Block>,
    /// False for a `Once` that no jump names.
    pub is_used: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    Break(Construct),
    Continue(Construct),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Item {
    /// A step that goes into the plan as it is.
    Step(Step),
    Open(Construct),
    Close(Construct),
    /// An arm ends with a jump.
    Jump(Way),
    /// An arm ends by running on, to where this jump would lead.
    Fall(Way),
    /// Control that has run on as far as here, if any does, takes this jump.
    Forward(Way),
}

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub items: Vec<Item>,
    pub outlines: IndexVec<Construct, Outline>,
}

/// What is still to be laid out. A node or an arm comes with its next node.
#[derive(Clone, Copy, Debug)]
enum Task {
    /// A node, the loop that it heads, and all that follows either.
    Node(Block, Option<Block>),
    /// The same, inside that loop.
    Body(Block, Option<Block>),
    Arm(Arm, Option<Block>),
    Item(Item),
    /// Puts back the way to a node, at the end of a construct that offered a nearer one.
    Restore(Block, Option<Way>),
}

#[derive(Debug, Default)]
pub(crate) struct Layout {
    draft: Draft,
    /// The last runs first.
    tasks: Vec<Task>,
    /// How to reach a node from the code being laid out. With no way, it stands in its one arm.
    ways: IndexVec<Block, Option<Way>>,
}

impl Layout {
    pub fn compute(
        &mut self,
        flow: &Flow,
        dominators: &Dominators,
        placement: &Placement,
        style: Style,
    ) -> &Draft {
        self.draft.items.clear();
        self.draft.outlines.clear();
        refill(&mut self.ways, flow.block_bound(), None);
        self.tasks.push(Task::Node(flow.entry(), None));
        let Self { draft, tasks, ways } = self;
        Writer { flow, dominators, placement, style, draft, tasks, ways }.run();
        &self.draft
    }
}

struct Writer<'a> {
    flow: &'a Flow,
    dominators: &'a Dominators,
    placement: &'a Placement,
    style: Style,
    draft: &'a mut Draft,
    tasks: &'a mut Vec<Task>,
    ways: &'a mut IndexVec<Block, Option<Way>>,
}

impl Writer<'_> {
    fn run(&mut self) {
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Node(node, next) if self.placement.is_header(node) => {
                    self.loop_at(node, next)
                }
                Task::Node(node, next) | Task::Body(node, next) => self.body(node, next),
                Task::Arm(arm, next) => self.arm(arm, next),
                Task::Item(item) => self.write(item),
                Task::Restore(node, way) => self.ways[node] = way,
            }
        }
    }

    #[inline(always)]
    fn write(&mut self, item: Item) {
        if let Item::Jump(Way::Break(construct)) | Item::Forward(Way::Break(construct)) = item {
            self.draft.outlines[construct].is_used = true;
        }
        self.draft.items.push(item);
    }

    /// Schedules `tasks`, in their order, before all that is scheduled.
    fn first_do<const N: usize>(&mut self, tasks: [Task; N]) {
        self.tasks.extend(tasks.into_iter().rev());
    }

    /// Opens a construct, which closes after the tasks that are scheduled from now on.
    fn open(&mut self, kind: Kind, next: Option<Block>) -> Construct {
        let construct =
            self.draft.outlines.push(Outline { kind, next, is_used: kind != Kind::Once });
        self.write(Item::Open(construct));
        self.tasks.push(Task::Item(Item::Close(construct)));
        if let Some(next) = next {
            self.offer(next, Way::Break(construct));
        }
        construct
    }

    /// Makes `way` the way to `node` for the tasks that are scheduled from now on.
    fn offer(&mut self, node: Block, way: Way) {
        let outer = self.ways[node].replace(way);
        self.tasks.push(Task::Restore(node, outer));
    }

    /// Schedules `followers`, opens a `Once` for each, and gives the next node inside them all.
    fn open_followers(&mut self, followers: &[Block], mut next: Option<Block>) -> Option<Block> {
        for &follower in followers.iter().rev() {
            // One that has a way already is in a `Continuing` part.
            if self.ways[follower].is_none() {
                self.tasks.push(Task::Node(follower, next));
                next = Some(follower);
                self.open(Kind::Once, next);
            }
        }
        next
    }

    fn loop_at(&mut self, header: Block, next: Option<Block>) {
        let next = self.open_followers(self.placement.hoisted(header), next);
        let again = Way::Continue(self.open(Kind::Loop, next));
        self.offer(header, again);
        let mut end = (self.style != Style::Labelled).then_some(header);
        if let Some(latch) = self.continuing(header, next) {
            self.offer(latch, again);
            self.first_do([step(Step::Continuing), Task::Body(latch, end)]);
            end = Some(latch);
        }
        self.tasks.push(Task::Body(header, end));
    }

    /// The loop's only latch, if all that it can do besides is to leave for `next`.
    fn continuing(&self, header: Block, next: Option<Block>) -> Option<Block> {
        let latch = self.placement.only_latch(header)?;
        let fits = self.style == Style::InnermostWithContinuing
            && !self.placement.is_header(latch)
            && !self.flow.is_switch(latch)
            && self.flow.successors(latch).all(|to| to == header || Some(to) == next);
        fits.then_some(latch)
    }

    fn body(&mut self, node: Block, next: Option<Block>) {
        let next = self.open_followers(self.placement.followers(node), next);
        if !self.flow.is_dispatcher(node) {
            self.write(Item::Step(Step::Code(node)));
        }
        let mut arms = self.flow.arms(node);
        match (arms.next(), arms.next()) {
            _ if self.flow.is_switch(node) => self.switch(node, next),
            (None, _) => self.write(Item::Step(Step::Exit(node))),
            (Some(arm), None) => self.arm(arm, next),
            (Some(first), Some(second)) => self.fork(node, [first, second], next),
        }
    }

    fn arm(&mut self, arm: Arm, next: Option<Block>) {
        let route = self.flow.route(arm);
        let steps = [route.moves.map(Step::Edge), route.selector.map(Step::SetSelector)];
        self.draft.items.extend(steps.into_iter().flatten().map(Item::Step));
        match self.ways[route.target] {
            None => self.tasks.push(Task::Node(route.target, next)),
            Some(way) if next == Some(route.target) => self.write(Item::Fall(way)),
            Some(way) => self.write(Item::Jump(way)),
        }
    }

    fn switch(&mut self, node: Block, next: Option<Block>) {
        let is_dispatcher = self.flow.is_dispatcher(node);
        let subject = if is_dispatcher { Subject::Selector } else { Subject::Block(node) };
        let out = Way::Break(self.open(Kind::Switch(subject), next));
        for arm in self.flow.arms(node).rev() {
            self.first_do([Task::Arm(arm, next), Task::Item(Item::Forward(out))]);
            let position = [self.flow.position(node, arm)];
            let cases = if is_dispatcher { &position } else { self.flow.slots(arm) };
            self.tasks.extend(cases.iter().rev().map(|&case| step(Step::Case(case))));
        }
    }

    /// Where it can, the larger arm goes after the `If`, so that a chain of tests does not nest.
    fn fork(&mut self, node: Block, arms: [Arm; 2], next: Option<Block>) {
        let [one, other] = arms.map(|arm| {
            let target = self.flow.route(arm).target;
            let is_break = matches!(self.ways[target], Some(Way::Break(_)));
            (self.nodes_in(arm).len(), next == Some(target), is_break)
        });
        let [small, large] = if one <= other { arms } else { [arms[1], arms[0]] };
        let test = |arm| step(Step::If(self.condition(node, arm)));
        let (end, arm) = (step(Step::End), |arm| Task::Arm(arm, next));
        let Some(next) = next.filter(|&next| self.leads_to(small, next)) else {
            return self.first_do([test(small), arm(small), end, arm(large)]);
        };
        let way = self.ways[next].expect("an enclosing construct leads to the next node");
        let is_used = matches!(way, Way::Break(construct)
            if self.draft.outlines[construct].is_used);
        if self.nodes_in(large).len() > 2
            && (is_used || self.placement.ways_in(next) > MOST_NESTED_TESTS)
        {
            let forward = Task::Item(Item::Forward(way));
            return self.first_do([test(small), arm(small), forward, end, arm(large)]);
        }
        // An arm with no code goes second, where it can be left out.
        let [first, second] = if self.nodes_in(small).is_empty() { [large, small] } else { arms };
        self.first_do([test(first), arm(first), step(Step::Else), arm(second), end]);
    }

    fn condition(&self, node: Block, arm: Arm) -> Condition {
        let position = self.flow.position(node, arm);
        match self.flow.is_dispatcher(node) {
            true => Condition::SelectorIs(position as u32),
            false => Condition::Takes(Edge::new(node, position)),
        }
    }

    /// The nodes that stand in `arm`, and any that were hoisted out of it.
    #[inline]
    fn nodes_in(&self, arm: Arm) -> &[Block] {
        let target = self.flow.route(arm).target;
        if self.ways[target].is_some() {
            return &[];
        }
        let interval = self.dominators.interval(target);
        &self.dominators.preorder()[interval.start as usize..interval.end as usize]
    }

    /// Whether `arm` or a node in it leads to `next`. This is only asked of the smaller of two
    /// arms, so a node is scanned a logarithmic number of times.
    fn leads_to(&self, arm: Arm, next: Block) -> bool {
        let mut targets = self.nodes_in(arm).iter().flat_map(|&node| self.flow.successors(node));
        self.flow.route(arm).target == next || targets.any(|target| target == next)
    }
}

fn step(step: Step) -> Task {
    Task::Item(Item::Step(step))
}
