//! Finds the constructs that jumps *cross*: leave on their way to one further out.
//!
//! Without labels such a jump breaks out of each in turn, and the flag tells it from control that
//! was bound for just after the construct. The flag's value is twice the depth of the construct
//! that is left last, plus one if the loop around that is then continued:
//!
//! ```text
//! loop {                                      depth 1
//!     loop {                                  depth 2
//!         if a { flag = 2; break }            leaves both loops
//!         if b { flag = 5; break }            continues the outer loop
//!         if c { flag = 4; break }            leaves the inner loop
//!     }
//!     if flag == 5 { continue }
//!     if flag < 4 { break }
//!     ...
//! }
//! ```
//!
//! So one test serves all the jumps that cross a construct, wherever they go.

use alloc::vec::Vec;

use phiweb_core::tables::{IndexVec, Packed, refill};

use crate::layout::{Construct, Draft, Item, Kind, Way};
use crate::{Step, Style};

/// What is known of a construct that is used.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Level {
    pub parent: Packed<Construct>,
    /// The outermost have depth 1.
    depth: u32,
    /// How many loops are open inside it, itself included.
    loop_depth: usize,
    /// The depth of the outermost construct that a jump from inside leaves.
    outermost_left: u32,
    /// Whether any control is bound for just after it.
    pub is_reached: bool,
    /// Whether this is a loop, and a jump from inside continues the loop around it.
    pub continues_outer: bool,
    /// Whether leaving it and leaving its parent lead to the same node. Control then runs on to
    /// the parent's end, and the test there serves both.
    pub shares_end: bool,
    /// Whether only code and `Once`s come before it in its parent, a `Once`.
    is_leading: bool,
    /// For a `Once`: whether it opens only after the construct that leads in it, under an `If`.
    /// The two then do not nest, which keeps a long row of joins within a target's limit.
    pub is_guarded: bool,
}

impl Level {
    /// The flag's value for control that is bound for just after the construct.
    pub fn flag(&self) -> u32 {
        2 * self.depth
    }

    pub fn is_crossed(&self) -> bool {
        self.outermost_left < self.depth
    }

    /// Whether the flag is tested after it, to go on to the next turn of the loop around it.
    pub fn tests_continue(&self) -> bool {
        self.continues_outer && (self.is_reached || self.is_crossed())
    }

    /// Whether the flag is tested after it, to leave its parent too.
    pub fn tests_break(&self) -> bool {
        self.is_crossed() && self.is_reached && !self.shares_end
    }
}

#[derive(Debug, Default)]
pub(crate) struct Crossings {
    pub levels: IndexVec<Construct, Level>,
    /// The open loops, outermost first.
    loops: Vec<Construct>,
}

impl Crossings {
    pub fn compute(&mut self, draft: &Draft, style: Style) {
        refill(&mut self.levels, draft.outlines.len(), Level::default());
        let (mut innermost, mut is_leading) = (None, false);
        for &item in &draft.items {
            match item {
                Item::Open(construct) if draft.outlines[construct].is_used => {
                    self.open(draft, construct, innermost.replace(construct), is_leading);
                    is_leading = draft.outlines[construct].kind == Kind::Once;
                }
                Item::Close(construct) if draft.outlines[construct].is_used => {
                    (innermost, is_leading) = (self.close(construct), false);
                }
                Item::Open(_) | Item::Close(_) | Item::Step(Step::Code(_)) => {}
                Item::Jump(way) | Item::Fall(way) => {
                    if let Way::Break(construct) = way {
                        self.levels[construct].is_reached = true;
                    }
                    if let (Item::Jump(_), Some(from)) = (item, innermost)
                        && style != Style::Labelled
                    {
                        self.cross(from, way);
                    }
                }
                Item::Step(_) | Item::Forward(_) => is_leading = false,
            }
        }
    }

    fn open(&mut self, draft: &Draft, new: Construct, parent: Option<Construct>, is_leading: bool) {
        let outline = draft.outlines[new];
        if outline.kind == Kind::Loop {
            self.loops.push(new);
        }
        let depth = parent.map_or(0, |parent| self.levels[parent].depth) + 1;
        let parent_next = parent.and_then(|parent| draft.outlines[parent].next);
        self.levels[new] = Level {
            parent: parent.into(),
            depth,
            loop_depth: self.loops.len(),
            outermost_left: depth,
            shares_end: outline.next.is_some() && outline.next == parent_next,
            is_leading,
            ..Level::default()
        };
    }

    /// Gives the parent.
    fn close(&mut self, construct: Construct) -> Option<Construct> {
        self.loops.pop_if(|innermost| *innermost == construct);
        let level = self.levels[construct];
        let parent = &mut self.levels[level.parent.get()?];
        parent.outermost_left = parent.outermost_left.min(level.outermost_left);
        parent.is_reached |= level.shares_end && level.is_reached;
        parent.is_guarded |= level.is_leading && level.tests_break();
        level.parent.get()
    }

    fn cross(&mut self, from: Construct, way: Way) {
        let Some(last) = self.last_left(way, &self.loops) else { return };
        self.levels[last].continues_outer |= matches!(way, Way::Continue(_));
        let depth = self.levels[last].depth;
        let from = &mut self.levels[from];
        from.outermost_left = from.outermost_left.min(depth);
    }

    /// The last construct that `way` breaks out of, from inside `loops`. `Continue` passes through
    /// all but loops, so to the innermost loop it breaks out of none.
    pub fn last_left(&self, way: Way, loops: &[Construct]) -> Option<Construct> {
        match way {
            Way::Break(construct) => Some(construct),
            Way::Continue(construct) => loops.get(self.levels[construct].loop_depth).copied(),
        }
    }
}
