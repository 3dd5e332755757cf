//! Code that reads and writes variables, as SSA construction sees it.

use crate::{Block, Program, Site, Value, Variable};

/// A function whose variables are to become SSA values.
///
/// Report only the variables to be promoted, and every access to them. A write to part of a
/// variable is a read, and then a write of the whole.
///
/// The algorithms trust what is reported, so test an implementation with
/// `phiweb_cfg::validate_variables`.
pub trait Variables: Program {
    /// One more than the largest variable id.
    fn variable_bound(&self) -> usize;

    /// Reports the accesses in `block` to `visitor`, in the order in which they happen.
    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor);

    /// What `variable` holds before its first write. By default it is undefined.
    ///
    /// The value must be usable anywhere in the function, as a constant or a parameter is.
    fn initial_value(&self, _variable: Variable) -> Option<Value> {
        None
    }

    /// Where `value` is defined. This is optional and seldom asked: it lets a phi of `value` and
    /// undefined be replaced by `value`, where that dominates the phi.
    fn origin(&self, _value: Value) -> Origin {
        Origin::Unknown
    }
}

/// Receives the accesses of one block.
///
/// A written [`Value`] is only compared and handed back, so it may be any number that the caller
/// can turn into an operand later: a constant, or a result that does not exist yet. Equal numbers
/// must mean the same value. Only the results of [`load`](Self::load)s index a table.
pub trait AccessVisitor {
    /// The operand at `site` reads `variable`.
    fn read(&mut self, variable: Variable, site: Site);

    /// The instruction at `site` reads `variable` and calls that `result`.
    ///
    /// A later write of `result` is then seen to be a copy. No plan mentions `result` as a
    /// definition, so the instruction can be deleted.
    fn load(&mut self, variable: Variable, result: Value, site: Site);

    /// The source of a phi at `site` reads `variable`, after everything in `predecessor`.
    fn read_at_end(&mut self, predecessor: Block, variable: Variable, site: Site);

    /// `variable` now holds `value`.
    fn write(&mut self, variable: Variable, value: Value);

    /// `variable` is now undefined, as at the start of a new lifetime.
    fn write_undefined(&mut self, variable: Variable);
}

/// Where a value is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The caller does not say.
    Unknown,
    /// Before the function starts: a constant or a parameter.
    Outside,
    /// Somewhere in this block.
    Block(Block),
}
