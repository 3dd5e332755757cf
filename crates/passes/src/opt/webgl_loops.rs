//! `webgl-loops`: keeps the counted loops of ESSL shaders in the one form that WebGL 1 allows.
//!
//! SPIRV-Cross assigns every phi of a loop's header in the third clause of the `for`, where WebGL 1
//! wants the counter's step alone. So the other phis become registers, written at the end of the body.

use crate::flow::structure::ends_with;
use crate::{Context, PassError};
use phiweb_cfg::Cfg;
use phiweb_ir::meaning::Allows;
use phiweb_ir::numbers::{execution_model, op, source_language};
use phiweb_ir::{Block, Builder, Cursor, Flags, Function, Globals, Inst, Op, Operand, Use};

/// In a vertex or fragment shader whose source is ESSL, leaves only the counter in a phi in each loop
/// that counts from one constant to another. Run it last: `regs-to-ssa` undoes it.
pub fn webgl_loops(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !may_be_for_webgl(globals) || !globals.may_optimize(function) {
        return Ok(false);
    }
    let (before, cfg) = (function.revision(), context.analyses.cfg(function));
    // Outer loops first, so that what a loop's phis read is still all values.
    for header in cfg.reverse_postorder() {
        demote_phis(function, globals, cfg, header);
    }
    Ok(function.revision() != before)
}

pub(super) fn may_be_for_webgl(globals: &Globals) -> bool {
    let has_entry_point = |model: u32| globals.states(op::ENTRY_POINT, model);
    globals.states(op::SOURCE, source_language::ESSL)
        && (has_entry_point(execution_model::FRAGMENT) || has_entry_point(execution_model::VERTEX))
}

/// The phi that starts at a constant and that the header compares with one.
pub(super) fn counter(function: &Function, header: Block) -> Option<Inst> {
    let branch = function.last_inst(header).filter(|&last| function.op(last) == Op::Branch)?;
    let test = Inst::defining(function.operands(branch)[0].value()?);
    let &[count, bound] = function.operands(test) else { return None };
    let phi = Inst::defining(count.value()?);
    let is_counted = function.op(phi) == Op::Phi
        && function.block_of(phi) == Some(header)
        && function.constant(bound).is_some()
        && function.operands(phi).iter().any(|&start| function.constant(start).is_some());
    is_counted.then_some(phi)
}

fn demote_phis(function: &mut Function, globals: &Globals, cfg: &Cfg, header: Block) -> Option<()> {
    let latch = function.merge(header)?.continue_target()?;
    let counter = counter(function, header)?;
    let ends: Vec<Block> = cfg.predecessors(latch).iter().map(|edge| edge.from()).collect();
    // Nothing but the latch then runs between a write and the header.
    let is_plain_loop = function.successors(latch).eq([header])
        && ends.iter().all(|&end| ends_with(function, end, Op::Jump));
    let phis = function.phis(header).filter(|&phi| is_plain_loop && phi != counter);
    let planned = phis.map(|phi| Some((phi, writes(function, globals, phi, latch, &ends)?)));
    for (phi, writes) in planned.collect::<Option<Vec<_>>>()? {
        let register = function.add_register(function.result_type(phi));
        let flags = function.flags(phi) & (Flags::RELAXED | Flags::NON_UNIFORM);
        function.set_register_flags(register, flags);
        function.inherit_name(register, phi);
        for (block, source) in writes {
            Builder::new(function, Cursor::BeforeTerminator(block)).assign(register, source);
        }
        let joined = function.operands(phi).iter().find_map(|&it| phi_in(function, it, latch));
        let uses: Vec<(Inst, Use)> = function.uses(phi.value()).collect();
        uses.into_iter().for_each(|(_, site)| function.rewrite_use(site, register));
        function.remove(phi);
        if let Some(joined) = joined.filter(|it| function.uses(it.value()).next().is_none()) {
            function.remove(joined);
        }
    }
    Some(())
}

fn phi_in(function: &Function, operand: Operand, block: Block) -> Option<Inst> {
    let inst = Inst::defining(operand.whole_value()?);
    (function.op(inst) == Op::Phi && function.block_of(inst) == Some(block)).then_some(inst)
}

/// What the register of `phi` is to get at the end of which blocks. None if a read would come after
/// the write of the next trip's value, or a write before its source exists.
fn writes(
    function: &Function,
    globals: &Globals,
    phi: Inst,
    latch: Block,
    ends: &[Block],
) -> Option<Vec<(Block, Operand)>> {
    let (ty, value) = (function.result_type(phi), function.result(phi)?);
    let mut writes: Vec<(Block, Operand)> = function.phi_sources(phi).collect();
    let (_, next) = writes.remove(writes.iter().position(|&(from, _)| from == latch)?);
    let joined = phi_in(function, next, latch);
    match joined {
        Some(joined) => writes.extend(function.phi_sources(joined)),
        None if function.block_of(Inst::defining(next.value()?)) == Some(latch) => return None,
        None => writes.extend(ends.iter().map(|&end| (end, next))),
    }
    let is_read_in_time = |(user, site): (Inst, Use)| {
        user == phi
            || Some(user) == joined && function.uses(user.value()).all(|(it, _)| it == phi)
            || function.block_of(user) != Some(latch)
                && function.block_of_use(user, site) != Some(latch)
    };
    let can_demote = globals.allows_register(ty)
        && globals.pointer(ty).is_none()
        && function.allows(phi, Allows::REWRITE)
        && function.uses(value).all(is_read_in_time);
    can_demote.then_some(writes)
}
