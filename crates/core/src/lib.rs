//! Ids, and the small traits through which phiweb reads any IR.
//!
//! | Implement | For |
//! |---|---|
//! | [`Graph`] | Dominators, frontiers and loops in `phiweb-cfg`; the phi builder in `phiweb-phi` |
//! | [`Program`] and [`Variables`] | Going into SSA with `phiweb-construct` |
//! | [`Program`] and [`Ssa`] | Liveness, repair, and leaving SSA with `phiweb-destruct` |
//!
//! ```
//! use phiweb_core::{Block, Edge, Graph};
//!
//! /// Each block leads to the next, and the last to the first.
//! struct Ring(usize);
//!
//! impl Graph for Ring {
//!     fn block_bound(&self) -> usize { self.0 }
//!     fn entry(&self) -> Block { Block::new(0) }
//!     fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
//!         std::iter::once(Block::new((block.index() + 1) % self.0))
//!     }
//! }
//!
//! let (ring, back) = (Ring(3), Edge::new(Block::new(2), 0));
//! assert_eq!(ring.successors(back.from()).nth(back.slot()), Some(ring.entry()));
//! ```

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod graph;
mod ids;
mod ssa;
#[doc(hidden)]
pub mod tables;
mod variables;

pub use graph::{Edge, Graph, Program};
pub use ids::{Block, Value, Variable};
pub use ssa::{Argument, Site, Ssa, SsaVisitor};
pub use variables::{AccessVisitor, Origin, Variables};
