//! Common subexpression elimination over the dominator tree.
//!
//! - An instruction gives way to an equal one that dominates it. Equal constants meet in the entry.
//! - Registers are not values: what reads or writes one is left alone.
//! - A load gives way to an earlier load or store only where the memory cannot have changed.
//! - A store of `undef` goes.
//! - Images, samplers, and operations that depend on other invocations merge within a block only.

mod loads;
mod table;
mod timeline;
mod values;

pub(super) use timeline::Timeline;
pub(super) use values::SAMPLING;

use super::sweep::{Rewrite, sweep};
use crate::{Context, PassError};
use loads::Loads;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::{Function, Globals, Inst, Op, Type};
use values::Values;

/// Replaces each instruction whose result is already at hand.
pub fn cse(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    let (cfg, dominators) = context.analyses.dominators(function);
    let mut known = Known::new(function, globals, cfg, dominators);
    Ok(sweep(function, dominators, |function, inst| known.rewrite(function, inst)))
}

/// What a sweep has met so far.
pub(super) struct Known<'a> {
    values: Values<'a>,
    loads: Loads<'a>,
}

impl<'a> Known<'a> {
    pub(super) fn new(
        function: &Function,
        globals: &'a Globals,
        cfg: &Cfg,
        dominators: &'a Dominators,
    ) -> Self {
        let loads = Loads::new(function, globals, cfg, dominators);
        Self { values: Values::new(function, globals, dominators), loads }
    }

    /// An instruction that is kept is remembered, so it must not be edited afterwards.
    #[inline(always)]
    pub(super) fn rewrite(&mut self, function: &mut Function, inst: Inst) -> Option<Rewrite> {
        self.values.note_effects(function, inst);
        match function.op(inst) {
            Op::Load => self.loads.load(function, inst),
            Op::Store => self.loads.store(function, inst),
            _ => self.values.rewrite(function, inst),
        }
    }
}

/// Whether a value of this type must be made in the block that uses it, as a sampled image must.
pub(super) fn stays_in_block(globals: &Globals, ty: Type) -> bool {
    !ty.is_numeric() && !globals.allows_phi(ty) && globals.pointer(ty).is_none()
}
