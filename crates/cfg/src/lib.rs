//! Dominators, frontiers, loops and liveness for any control-flow graph.
//!
//! [`Cfg`] reads the caller's graph once, and every other analysis works from it. Each has a
//! `compute` method that reuses its memory, so one set serves a whole module. All take near-linear
//! time and none recurses.
//!
//! The algorithms trust the traits through which they read your IR. [`validate_ssa`] and
//! [`validate_variables`] find the mistakes in an implementation of those.
//!
//! ```
//! use phiweb_cfg::{Block, Cfg, Dominators, Graph, Loops};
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
//! let cfg = Cfg::new(&Lists(vec![vec![1], vec![2, 3], vec![1], vec![]]));
//! let [header, body, exit] = [1, 2, 3].map(Block::new);
//!
//! let dominators = Dominators::new(&cfg);
//! assert_eq!(dominators.idom(exit), Some(header));
//! assert!(!dominators.dominates(body, exit));
//! assert_eq!(Loops::new(&cfg).depth(body), 1);
//! ```

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod back_edges;
mod cfg;
mod dominators;
mod frontier_tree;
mod frontiers;
mod ids;
mod liveness;
mod loops;
mod post_dominators;
mod semi_nca;
mod small_graph;
mod validate;
mod window;

#[doc(hidden)]
pub use back_edges::BackEdges;
pub use cfg::Cfg;
pub use dominators::Dominators;
pub use frontiers::Frontiers;
#[doc(hidden)]
pub use ids::Position;
pub use liveness::{LiveRange, LiveSets, Liveness};
pub use loops::{Loop, Loops};
pub use phiweb_core::{Block, Edge, Graph, Program};
pub use post_dominators::PostDominators;
#[doc(hidden)]
pub use small_graph::{BlockSet, SmallGraph};
#[doc(hidden)]
pub use validate::Rules;
pub use validate::{AdapterError, validate_ssa, validate_variables};
pub use window::Window;
