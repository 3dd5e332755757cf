//! SSA construction, SSA repair and loop-closed SSA for any IR.
//!
//! Each reads your function through a small trait and gives a [`Plan`]: the phis to insert, and
//! what each read becomes. You apply it.
//!
//! ```
//! use phiweb_construct::*;
//!
//! /// `x = %10; if (..) { x = %11 }; use(x)`
//! struct Example;
//! const X: Variable = Variable::from_raw_unchecked(0);
//!
//! impl Graph for Example {
//!     fn block_bound(&self) -> usize { 3 }
//!     fn entry(&self) -> Block { Block::new(0) }
//!     fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
//!         (block.index() + 1..3).map(Block::new)
//!     }
//! }
//!
//! impl Program for Example {
//!     fn blocks(&self) -> impl Iterator<Item = Block> { (0..3).map(Block::new) }
//! }
//!
//! impl Variables for Example {
//!     fn variable_bound(&self) -> usize { 1 }
//!     fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
//!         match block.index() {
//!             2 => visitor.read(X, Site::new(7, 0)),
//!             index => visitor.write(X, Value::new(10 + index)),
//!         }
//!     }
//! }
//!
//! let mut constructor = Constructor::default();
//! let plan = constructor.run(&Example);
//!
//! let phi = plan.phis().in_block(Block::new(2))[0];
//! let sources = plan.phis().incoming(phi).map(|(from, source)| format!("{from}: {source}"));
//! assert!(sources.eq(["block0: value10", "block1: value11"]));
//! assert_eq!(plan.reads()[0].site(), Site::new(7, 0));
//! assert_eq!(plan.reads()[0].definition(), Definition::Phi(phi));
//! ```

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod constructor;
mod plan;
mod scan;

pub use constructor::Constructor;
pub use phiweb_core::{
    AccessVisitor, Argument, Block, Edge, Graph, Origin, Program, Site, Ssa, SsaVisitor, Value,
    Variable, Variables,
};
pub use phiweb_phi::{Definition, Phi, Phis};
pub use plan::{Plan, Read};

/// "No such number", in tables of `u32`.
const NONE: u32 = u32::MAX;
