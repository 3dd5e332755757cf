//! A lazy phi builder for any IR.
//!
//! Say which blocks write a variable, then ask for its value wherever you need it. The builder
//! makes exactly the phis that the answers depend on, and leaves them in a [`Phis`] for you to
//! insert. To promote all the variables of a function, `phiweb-construct` does this for you.
//!
//! ```
//! use phiweb_cfg::{Cfg, Dominators};
//! use phiweb_core::{Block, Graph, Value, Variable};
//! use phiweb_phi::{Definition, PhiContext};
//!
//! struct Diamond;
//!
//! impl Graph for Diamond {
//!     fn block_bound(&self) -> usize { 4 }
//!     fn entry(&self) -> Block { Block::new(0) }
//!     fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
//!         [&[1, 2][..], &[3], &[3], &[]][block.index()].iter().map(|&target| Block::new(target))
//!     }
//! }
//!
//! let cfg = Cfg::new(&Diamond);
//! let dominators = Dominators::new(&cfg);
//! let [left, right, join] = [1, 2, 3].map(Block::new);
//! let [a, b] = [10, 11].map(|id| Definition::Value(Value::new(id)));
//! let x = Variable::new(0);
//!
//! let mut context = PhiContext::default();
//! let mut builder = context.builder(&cfg, &dominators);
//! builder.declare(x, [left, right]);
//! builder.set_block_def(x, left, a);
//! builder.set_block_def(x, right, b);
//! let Definition::Phi(phi) = builder.get_block_def(x, join) else { unreachable!() };
//!
//! let phis = builder.finish();
//! assert!(phis.incoming(phi).eq([(left, a), (right, b)]));
//! ```

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod builder;
mod context;
mod landmark_sets;
mod landmarks;
mod phis;
mod redundant;
mod wide_joins;
mod windows;

// For phiweb's other crates, which have their own names for writes. Not part of the promised API.
#[doc(hidden)]
pub use builder::{Builder, BuilderMemory, Reaching};
pub use context::{PhiBuilder, PhiContext};
pub use phis::{Definition, Phi, Phis};
pub use redundant::Simplifier;
