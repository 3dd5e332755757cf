//! Deleting the code between two blocks.

use super::EditError;
use super::prune::{Undefs, prune};
use super::structure::{Structure, merges_bind};
use super::surgery::end_with_jump;
use crate::Analyses;
use phiweb_ir::{Block, Function, Globals, Inst, Op, Use, Value};

pub(super) fn delete(
    function: &mut Function,
    globals: &Globals,
    from: Block,
    to: Block,
) -> Result<(), EditError> {
    if !function.has_block(from) || !function.has_block(to) {
        return Err(EditError::NotInFunction);
    }
    let mut analyses = Analyses::default();
    let (_, dominators) = analyses.dominators(function);
    if !dominators.strictly_dominates(from, to) {
        return Err(EditError::RegionHasOtherEntry);
    }
    if merges_bind(globals) {
        let structure = Structure::of(function);
        if structure.scope(from) != structure.scope(to) {
            return Err(EditError::RegionCrossesConstruct);
        }
    }
    let skipped: Vec<Block> = std::iter::successors(dominators.idom(to), |&b| dominators.idom(b))
        .take_while(|&block| block != from)
        .collect();

    // Edit a copy, so that a refusal changes nothing.
    let mut edited = function.clone();
    end_with_jump(&mut edited, from, to);
    edited.set_merge(from, None);
    if skipped.iter().any(|&block| analyses.cfg(&edited).is_reachable(block)) {
        return Err(EditError::RegionHasOtherEntry);
    }
    prune(&mut edited, &mut analyses);
    undefine_deleted_values(&mut edited, globals)?;
    *function = edited;
    Ok(())
}

fn undefine_deleted_values(function: &mut Function, globals: &Globals) -> Result<(), EditError> {
    let mut dangling: Vec<(Inst, Use, Value)> = Vec::new();
    for inst in function.all_insts() {
        let values =
            function.reads(inst).filter_map(|(site, read)| Some((inst, site, read.value()?)));
        dangling.extend(
            values.filter(|&(.., value)| function.block_of(Inst::defining(value)).is_none()),
        );
    }
    let mut undefs = Undefs::default();
    for (user, site, value) in dangling {
        let ty = function.type_of(value);
        if function.op(user) == Op::Debug {
            function.remove(user);
        } else if globals.allows_phi(ty) {
            let undef = undefs.get(function, ty);
            function.rewrite_use(site, undef);
        } else {
            return Err(EditError::NoUndefined(value));
        }
    }
    Ok(())
}
