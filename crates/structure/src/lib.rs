//! Structured control flow from any graph, for targets with no `goto`.
//!
//! A [`Structurizer`] reads a [`Graph`] and gives a [`Plan`]: a flat list of [`Step`]s that open
//! constructs, place blocks, leave and close. No block is copied. [`check`] follows every edge
//! through a plan, and shares no logic with the planner.
//!
//! ```
//! use phiweb_structure::{Block, Condition, Graph, Step, Structurizer, Style, check};
//!
//! struct Lists(Vec<Vec<usize>>);
//!
//! impl Graph for Lists {
//!     fn block_bound(&self) -> usize { self.0.len() }
//!     fn entry(&self) -> Block { Block::new(0) }
//!     fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
//!         self.0[block.index()].iter().map(|&target| Block::new(target))
//!     }
//! }
//!
//! // Block 1 heads a loop whose body is block 2.
//! let graph = Lists(vec![vec![1], vec![2, 3], vec![1], vec![]]);
//! let mut structurizer = Structurizer::new();
//! let plan = structurizer.plan(&graph, Style::Innermost);
//! check(&graph, Style::Innermost, plan)?;
//!
//! let mut text = String::new();
//! for step in plan.steps() {
//!     text += &match step {
//!         Step::Code(block) => format!("{block}; "),
//!         Step::Exit(_) => "return;".into(),
//!         Step::Loop(_) => "loop { ".into(),
//!         Step::If(Condition::Takes(edge)) => format!("if slot == {} {{ ", edge.slot()),
//!         Step::Break(_) => "break; ".into(),
//!         Step::End => "} ".into(),
//!         Step::Edge(_) => continue,
//!         other => unreachable!("this graph needs no {other:?}"),
//!     };
//! }
//! assert_eq!(text, "block0; loop { block1; if slot == 1 { break; } block2; } block3; return;");
//! # Ok::<(), phiweb_structure::CheckError>(())
//! ```
//!
//! # Where threads meet again
//!
//! A graph does not say where the threads of a shader reconverge. In a plan, those that part at a
//! branch meet as early as possible: a block with several ways in comes after the construct in
//! which those ways parted. Code that leads out of a loop and is not the loop's main exit may stay
//! inside it, which saves a flag, unless it [is convergent](Hints::is_convergent).

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod checker;
mod crossings;
mod flow;
mod irreducible;
mod layout;
mod lower;
mod placement;
mod plan;
mod structurizer;
mod target;

pub use checker::{CheckError, Fault, check, check_with};
pub use phiweb_core::{Block, Edge, Graph};
pub use plan::{Condition, Label, Plan, Step, Subject};
pub use structurizer::Structurizer;
pub use target::{Hints, Style};
