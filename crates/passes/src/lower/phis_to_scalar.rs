//! `phis-to-scalar`: a vector phi becomes a phi for each lane, and a `vec` after the block's phis.

use crate::ssa::give_phis_values;
use crate::{Context, PassError};
use phiweb_ir::{Block, Builder, Cursor, Function, Globals, Inst, Instruction, Op, Operand};
use smallvec::SmallVec;

/// Splits every vector phi. The new phis read single lanes of the old sources.
pub fn phis_to_scalar(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    let before = function.revision();
    for block in (0..function.block_bound()).map(Block::new) {
        let vectors: Vec<Inst> =
            function.phis(block).filter(|&phi| function.result_type(phi).lanes() > 1).collect();
        if vectors.is_empty() {
            continue;
        }
        give_phis_values(function, block);
        let after_phis = function.phis(block).last().and_then(|last| function.next_inst(last));
        for phi in vectors {
            split(function, phi);
            function.place(phi, after_phis.map_or(Cursor::End(block), Cursor::Before));
            context.check_room(function, globals)?;
        }
    }
    Ok(function.revision() != before)
}

fn split(function: &mut Function, phi: Inst) {
    let (ty, flags) = (function.result_type(phi), function.flags(phi));
    let mut scalars: SmallVec<[Operand; 4]> = SmallVec::new();
    for lane in 0..ty.lanes() {
        let sources: Vec<_> = function
            .phi_sources(phi)
            .map(|(from, source)| (from, function.lane(source, lane)))
            .collect();
        let scalar = Builder::new(function, Cursor::Before(phi))
            .with_flags(flags)
            .phi(ty.lane_type(), sources);
        function.inherit_name(scalar, phi);
        scalars.push(scalar.into());
    }
    function.replace(phi, Instruction::new(Op::Vec, ty, &scalars).flags(flags));
}
