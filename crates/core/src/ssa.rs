//! Code in SSA form, as the algorithms see it.

use crate::ids::narrow;
use crate::{Block, Program, Value};

/// A function in SSA form. The algorithms scan each block once and keep what they need.
///
/// They trust what is reported, so test an implementation with `phiweb_cfg::validate_ssa`.
pub trait Ssa: Program {
    /// One more than the largest value id.
    fn value_bound(&self) -> usize;

    /// Reports what `block` holds to `visitor`, in the order given at [`SsaVisitor`].
    fn scan_block(&self, block: Block, visitor: &mut impl SsaVisitor);
}

/// Receives the contents of one block, in this order:
///
/// 1. In the entry block, each function [`parameter`](Self::parameter).
/// 2. Each [`phi`](Self::phi) or block parameter. An IR with phis follows each with its
///    [`phi_source`](Self::phi_source)s.
/// 3. Each instruction: either one call to [`copy`](Self::copy), or
///    [`instruction`](Self::instruction) followed by its [`read`](Self::read)s and then its
///    [`define`](Self::define)s.
/// 4. The [`terminator`](Self::terminator), followed by its reads and definitions. An IR with block
///    parameters then reports each [`edge_argument`](Self::edge_argument).
///
/// A value that is never mentioned is of no concern to the algorithms, so module-level constants
/// and the like can be left out. A method that a visitor does not implement does nothing.
#[allow(unused_variables)]
pub trait SsaVisitor {
    /// `value` is defined once, when the function is entered.
    fn parameter(&mut self, value: Value) {}

    /// `value` is a phi or a block parameter. All those of a block are written at the same moment.
    fn phi(&mut self, value: Value) {}

    /// The latest phi takes `source` on every edge from `predecessor`. The source is read on the
    /// edge, after the predecessor's terminator. An edge with no source gives an undefined value.
    fn phi_source(&mut self, predecessor: Block, source: Argument, site: Site) {}

    /// The latest phi, which is in the entry block, takes `source` when the function is entered.
    fn entry_source(&mut self, source: Argument, site: Site) {}

    /// An instruction begins. It reads all its operands before it defines its results.
    fn instruction(&mut self) {}

    /// A whole instruction that defines `destination` as exactly `source`, which is read at `site`.
    fn copy(&mut self, destination: Value, source: Value, site: Site) {
        self.instruction();
        self.read(source, site);
        self.define(destination);
    }

    /// The block's last instruction begins. What it defines can be read only on its edges and
    /// beyond them. The call may be left out if the terminator reads and defines nothing,
    /// though `phiweb_cfg::validate_ssa` asks for it in a block with several successors.
    fn terminator(&mut self) {
        self.instruction();
    }

    /// The current instruction reads `value`.
    fn read(&mut self, value: Value, site: Site) {}

    /// Debug information names `value` at the current instruction. This keeps nothing alive.
    fn debug_read(&mut self, value: Value, site: Site) {}

    /// The current instruction defines `value`. It may define several.
    fn define(&mut self, value: Value) {}

    /// The edge in successor slot `slot` passes `source` to `phi`, a parameter of its target.
    fn edge_argument(&mut self, slot: usize, phi: Value, source: Argument, site: Site) {}
}

/// What an edge passes to a phi or a block parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Argument {
    /// An SSA value.
    Value(Value),
    /// Something that can be had anywhere without a register, under a number of the caller's
    /// choosing. Equal numbers mean equal contents.
    Constant(u32),
    /// Anything will do.
    Undefined,
}

/// Where an operand is, in the caller's terms. Plans and errors hand it back unchanged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    instruction: u32,
    operand: u32,
}

impl Site {
    /// A site made of any two numbers below 2³², usually an instruction and one of its operands.
    ///
    /// # Panics
    /// If either is larger.
    #[inline]
    pub fn new(instruction: usize, operand: usize) -> Self {
        Self {
            instruction: narrow(instruction, "Site::new"),
            operand: narrow(operand, "Site::new"),
        }
    }

    /// The first number given to [`Site::new`].
    #[inline]
    pub fn instruction(self) -> usize {
        self.instruction as usize
    }

    /// The second number given to [`Site::new`].
    #[inline]
    pub fn operand(self) -> usize {
        self.operand as usize
    }
}

impl core::fmt::Display for Site {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "operand {} of instruction {}", self.operand, self.instruction)
    }
}
