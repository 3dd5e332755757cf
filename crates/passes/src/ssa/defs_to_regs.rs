//! `defs-to-regs`: each value that outlives its block becomes a register of its own.
//!
//! A definition dominates its uses, so the register's latest write is always the right one. Values
//! whose type no register can hold stay, and so do operands that SPIR-V requires to be constant.

use crate::constant_operands::may_need_constant;
use crate::{Context, PassError};
use phiweb_ir::meaning::Allows;
use phiweb_ir::{Block, Builder, Cursor, Flags, Function, Globals, Inst, Op, StorageClass, Use};

/// Runs [`defs_to_regs_in_block`] on every block.
pub fn defs_to_regs(
    function: &mut Function,
    globals: &Globals,
    _: &mut Context,
) -> Result<bool, PassError> {
    let blocks = (0..function.block_bound()).map(Block::new);
    Ok(blocks
        .fold(false, |changed, block| changed | defs_to_regs_in_block(function, globals, block)))
}

/// Turns the values of `block` into registers, so that it need not dominate their uses any more.
///
/// A value stays if it is used only inside the block, and by no phi or branch condition. A constant
/// stays too, and is moved into its register. `regs-to-ssa` undoes this. Returns whether anything changed.
pub fn defs_to_regs_in_block(function: &mut Function, globals: &Globals, block: Block) -> bool {
    let mut changed = false;
    for inst in function.insts(block).collect::<Vec<_>>() {
        let (op, ty) = (function.op(inst), function.result_type(inst));
        let is_fixed = matches!(op, Op::Const | Op::Undef | Op::Global);
        let is_address = op == Op::Variable
            || globals.pointer(ty).is_some_and(|(class, _)| {
                is_fixed || class != StorageClass::PHYSICAL_STORAGE_BUFFER
            });
        // A decoration such as a rounding mode binds the value to its user.
        let is_bound = op == Op::Debug || !function.allows(inst, Allows::PHI);
        if function.result(inst).is_none() || !globals.allows_register(ty) || is_address || is_bound
        {
            continue;
        }
        let movable = |&(user, site): &(Inst, Use)| {
            !is_fixed || !may_need_constant(function, globals, user, site)
        };
        let uses: Vec<(Inst, Use)> = function.uses(inst.value()).filter(movable).collect();
        if !uses.iter().any(|&(user, _)| leaves_block(function, user, block)) {
            continue;
        }
        let register = function.add_register(ty);
        function.set_register_flags(
            register,
            function.flags(inst) & (Flags::RELAXED | Flags::NON_UNIFORM),
        );
        function.inherit_name(register, inst);
        uses.into_iter().for_each(|(_, site)| function.rewrite_use(site, register));
        if is_fixed {
            Builder::new(function, Cursor::After(inst)).assign(register, inst.value());
        } else {
            function.set_destination(inst, Some(register.into()));
        }
        changed = true;
    }
    changed
}

fn leaves_block(function: &Function, user: Inst, block: Block) -> bool {
    match function.op(user) {
        Op::Debug => false,
        Op::Phi | Op::Branch | Op::Switch => true,
        _ => function.block_of(user) != Some(block),
    }
}
