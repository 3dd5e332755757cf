//! Takes any IR out of SSA form, with few copies and none lost.
//!
//! A [`Destructor`] reads a function through [`Ssa`] and returns a [`Plan`]: a register for each
//! value, and the moves that stand in for the phis. The method is that of Boissinot et al.,
//! "Revisiting Out-of-SSA Translation for Correctness, Code Quality, and Efficiency" (2009).
//! With [`Scope::Packed`], the values then go into as few registers as it can find.
//! [`check`] judges a plan on all paths, and [`parallel`] orders parallel copies on its own.
//!
//! ```
//! use phiweb_destruct::*;
//!
//! // 0: jump 1
//! // 1: x = phi [0: 7], [1: y];  y = f(x);  branch on y to 1 or 2
//! // 2: return x
//! struct Counter;
//! const X: Value = Value::from_raw_unchecked(0);
//! const Y: Value = Value::from_raw_unchecked(1);
//!
//! impl Graph for Counter {
//!     fn block_bound(&self) -> usize { 3 }
//!     fn entry(&self) -> Block { Block::new(0) }
//!     fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
//!         [&[1][..], &[1, 2], &[]][block.index()].iter().map(|&target| Block::new(target))
//!     }
//! }
//! impl Program for Counter {
//!     fn blocks(&self) -> impl Iterator<Item = Block> { (0..3).map(Block::new) }
//! }
//! impl Ssa for Counter {
//!     fn value_bound(&self) -> usize { 2 }
//!     fn scan_block(&self, block: Block, visitor: &mut impl SsaVisitor) {
//!         let site = Site::default();
//!         if block == 1 {
//!             visitor.phi(X);
//!             visitor.phi_source(Block::new(0), Argument::Constant(7), site);
//!             visitor.phi_source(block, Argument::Value(Y), site);
//!             visitor.instruction();
//!             visitor.read(X, site);
//!             visitor.define(Y);
//!             visitor.terminator();
//!             visitor.read(Y, site);
//!         } else if block == 2 {
//!             visitor.terminator();
//!             visitor.read(X, site);
//!         }
//!     }
//! }
//!
//! let mut destructor = Destructor::new();
//! let plan = destructor.plan(&Counter, &Unconstrained, Scope::PhiWebs)?;
//! check(&Counter, &Unconstrained, plan)?;
//!
//! // The old x outlives the loop, so it takes one copy to keep it apart from y.
//! let [x, y] = [X, Y].map(|value| plan.register(value).unwrap());
//! let mov = |destination, source| [Move { destination, source }];
//! assert_eq!(plan.moves(Place::End(Block::new(0))), mov(y, Source::Constant(7)));
//! assert_eq!(plan.moves(Place::Start(Block::new(1))), mov(x, Source::Location(y)));
//! assert_eq!(plan.sequences().count(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod checker;
mod coalesce;
mod constraints;
mod error;
mod ids;
mod misuse;
pub mod parallel;
mod plan;
mod planner;
mod range;

pub use checker::{CheckError, Found, check};
pub use constraints::{Constraints, Scope, Unconstrained};
pub use error::Error;
pub use ids::{Class, Register};
pub use parallel::Source;
pub use phiweb_cfg::{AdapterError, Cfg};
pub use phiweb_core::{Argument, Block, Edge, Graph, Program, Site, Ssa, SsaVisitor, Value};
pub use plan::{Move, Place, Plan};
pub use planner::Destructor;
