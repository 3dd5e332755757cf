//! The plan: plain data that the caller turns into its target's code.

use alloc::vec::Vec;
use core::fmt;

use phiweb_core::{Block, Edge};

/// The name of a [`Once`](Step::Once), a [`Loop`](Step::Loop) or a [`Switch`](Step::Switch).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);

impl Label {
    /// The label with this number.
    #[inline]
    pub fn new(index: usize) -> Self {
        Self(u32::try_from(index).expect("a label's number must fit in 32 bits"))
    }

    /// The label's number, below [`Plan::label_count`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "label{}", self.0)
    }
}

/// What an [`If`](Step::If) tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// The block just placed, which has two successors, takes this edge. It may be either of them.
    Takes(Edge),
    /// The selector has this value.
    SelectorIs(u32),
    /// The flag has this value.
    FlagIs(u32),
    /// The flag is less than this.
    FlagBelow(u32),
    /// The flag is this or more.
    FlagAtLeast(u32),
}

/// What a [`Switch`](Step::Switch) chooses by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// The slot that the block just placed takes. It has three successors or more.
    Block(Block),
    /// The selector. The cases count from 0, and any one of them can serve as the default.
    Selector,
}

/// One step of a [`Plan`]. `Once`, `Loop`, `If` and `Switch` each have an `End`.
///
/// A plan may need two integer variables: the *selector* chooses among the entries of an
/// irreducible loop, and the *flag* says how far a jump through several levels goes. Every path sets
/// them before it tests them, with no `Code` in between, so they need no first value.
///
/// An emitter must handle every step, so this enum, [`Condition`] and [`Subject`] are exhaustive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// A block's instructions, without its terminator. If it has no successor, two, or more, then
    /// the very next step is its `Exit`, `If` or `Switch`.
    Code(Block),
    /// The terminator of a block with no successor, such as a return.
    Exit(Block),
    /// The place for an edge's moves. Control passes here exactly when that edge is taken.
    Edge(Edge),
    /// Opens a construct that runs once and can be left early: a labelled block, or
    /// `switch (0) { default: }`. It does not catch a `Continue`.
    Once(Label),
    /// Opens a loop, which repeats when control reaches its `End`. In
    /// [`Style::Labelled`](crate::Style::Labelled) control never does.
    Loop(Label),
    /// Starts the last part of a loop, to which its `Continue`s lead. It holds one block, and
    /// perhaps an `If` that only breaks.
    Continuing,
    /// Opens a two-way choice.
    If(Condition),
    /// Starts an `If`'s other arm.
    Else,
    /// Opens a choice among `Case`s.
    Switch(Label, Subject),
    /// Starts the body for a slot, or for a value of the selector. Cases in a row share a body.
    /// Control never runs off the end of a body.
    Case(usize),
    /// Closes the innermost construct.
    End,
    /// Goes to just after the `End` of the labelled construct.
    Break(Label),
    /// Goes on to the labelled loop's next turn.
    Continue(Label),
    /// Gives the selector a value.
    SetSelector(u32),
    /// Gives the flag a value.
    SetFlag(u32),
}

/// A function as nested constructs. Each reachable block is in it once, and no other block is.
///
/// A plan can also be collected from steps, and [`check`](crate::check) will judge it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    pub(crate) steps: Vec<Step>,
    pub(crate) label_count: usize,
}

impl Plan {
    /// The steps, in the order of the target's text. Control never runs past the last.
    #[inline]
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// One more than the largest label's number.
    #[inline]
    pub fn label_count(&self) -> usize {
        self.label_count
    }

    /// Whether the selector must be declared. Takes a pass over the steps.
    pub fn uses_selector(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::SetSelector(_)))
    }

    /// Whether the flag must be declared. Takes a pass over the steps.
    pub fn uses_flag(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::SetFlag(_)))
    }

    /// The most constructs that are open at once. Takes a pass over the steps.
    pub fn depth(&self) -> usize {
        let (mut depth, mut deepest) = (0_usize, 0);
        for step in &self.steps {
            match step {
                Step::Once(_) | Step::Loop(_) | Step::If(_) | Step::Switch(..) => depth += 1,
                Step::End => depth = depth.saturating_sub(1),
                _ => {}
            }
            deepest = deepest.max(depth);
        }
        deepest
    }
}

impl FromIterator<Step> for Plan {
    fn from_iter<Steps: IntoIterator<Item = Step>>(steps: Steps) -> Self {
        let steps = Vec::from_iter(steps);
        let labels = steps.iter().filter_map(|step| match step {
            Step::Once(label) | Step::Loop(label) | Step::Switch(label, _) => Some(label.index()),
            _ => None,
        });
        Self { label_count: labels.max().map_or(0, |last| last + 1), steps }
    }
}
