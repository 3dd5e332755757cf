//! `const-to-scalar`: a vector constant becomes a constant for each lane, and a `vec` of them.

use crate::constant_operands::may_need_constant;
use crate::{Context, PassError};
use phiweb_ir::{
    Builder, Constant, Cursor, Function, Globals, Inst, Instruction, Op, Operand, Use,
};
use smallvec::SmallVec;

/// Splits every vector constant. One stays only where SPIR-V needs it whole, as an image offset does.
pub fn const_to_scalar(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    let before = function.revision();
    let constants =
        function.all_insts().filter_map(|inst| Some((inst, function.constant_of(inst)?)));
    for (inst, constant) in
        constants.filter(|(_, constant)| constant.ty().lanes() > 1).collect::<Vec<_>>()
    {
        let (fixed, free): (Vec<(Inst, Use)>, Vec<_>) = function
            .uses(inst.value())
            .partition(|&(user, site)| may_need_constant(function, globals, user, site));
        let (lanes, fixed): (Vec<_>, Vec<_>) = fixed
            .into_iter()
            .partition(|&(_, site)| function.type_of(function.read_at(site)).lanes() == 1);
        for (user, site) in lanes {
            if let Some(lane) = function.constant(function.read_at(site))
                && let Some(position) = function.operand_position(user, site)
            {
                let scalar = Builder::new(function, Cursor::Before(inst)).constant(lane);
                function.set_operand(user, position, scalar);
            }
        }
        if !fixed.is_empty() {
            if free.is_empty() {
                continue;
            }
            let whole = Builder::new(function, Cursor::Before(inst)).constant(constant);
            fixed.into_iter().for_each(|(_, site)| function.rewrite_use(site, whole));
        }
        let mut build = Builder::new(function, Cursor::Before(inst));
        let scalars = constant
            .lanes()
            .iter()
            .map(|&bits| build.constant(Constant::splat(constant.ty().lane_type(), bits)));
        let scalars: SmallVec<[Operand; 4]> = scalars.map(Operand::from).collect();
        let destination = function.destination(inst);
        function
            .replace(inst, Instruction::new(Op::Vec, constant.ty(), &scalars).writing(destination));
        context.check_room(function, globals)?;
    }
    Ok(function.revision() != before)
}
