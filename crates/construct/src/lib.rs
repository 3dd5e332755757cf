//! SSA construction, SSA repair and loop-closed SSA for any IR.
//!
//! Each reads your function through a small trait and gives a [`Plan`]: the phis to insert, and
//! what each read becomes. You apply it.
//!
//! | To | Use | Judge the plan with |
//! |---|---|---|
//! | Promote variables | [`Constructor`] | [`check`] |
//! | Get values while still emitting code | [`SsaBuilder`] | |
//! | Mend dominance after cloning code or moving edges | [`Repairer`] | [`check_repair`] |
//! | Pass values out of loops through phis | [`LoopCloser`] | [`check_loop_closed`] |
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
//! let mut constructor = Constructor::new();
//! let plan = constructor.plan(&Example);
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

mod budget;
mod builder;
mod cells;
mod check;
mod constructor;
mod crossing_uses;
mod loop_closed;
mod plan;
mod planner;
mod repair;
mod scan;
mod suspects;

pub use builder::SsaBuilder;
pub use check::{CheckError, Place, check, check_loop_closed, check_repair};
pub use constructor::Constructor;
pub use loop_closed::LoopCloser;
pub use phiweb_cfg::{AdapterError, validate_ssa, validate_variables};
pub use phiweb_core::{
    AccessVisitor, Argument, Block, Edge, Graph, Origin, Program, Site, Ssa, SsaVisitor, Value,
    Variable, Variables,
};
pub use phiweb_phi::{Definition, Phi, Phis};
pub use plan::{Plan, Read};
pub use repair::Repairer;

/// Otherwise phis would lack sources for unreachable predecessors.
#[inline]
fn require_whole_program(cfg: &phiweb_cfg::Cfg, method: &str) {
    let rule = "the Cfg must come from `of_program` or `compute_program`";
    assert!(cfg.is_whole_program(), "`{method}`: {rule}");
}
