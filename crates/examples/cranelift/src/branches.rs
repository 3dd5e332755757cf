//! Editing the edges that leave a block.

use cranelift_codegen::ir::{Block, BlockCall, Function, ValueListPool};

/// Calls `edit` with the destinations of `block`'s terminator, by successor slot.
pub fn edit_branches<T>(
    function: &mut Function,
    block: Block,
    edit: impl FnOnce(&mut [BlockCall], &mut ValueListPool) -> T,
) -> T {
    let last = function.layout.last_inst(block).expect("a block has a terminator");
    let dfg = &mut function.stencil.dfg;
    let calls =
        dfg.insts[last].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables);
    edit(calls, &mut dfg.value_lists)
}
