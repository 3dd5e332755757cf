//! Makes every phi define a value and read whole values, by adding moves around it.

use phiweb_ir::{Block, Builder, Cursor, Function, Inst, Op, Swizzle};

use crate::ssa::register_writes::give_phis_values;

pub(super) fn make_phis_plain(function: &mut Function) {
    for block in (0..function.block_bound()).map(Block::new) {
        let mut writes_register = false;
        let mut next = function.first_inst(block);
        while let Some(phi) = next.filter(|&inst| function.op(inst) == Op::Phi) {
            move_sources_out(function, phi);
            writes_register |= function.destination(phi).is_some();
            next = function.next_inst(phi);
        }
        if writes_register {
            give_phis_values(function, block);
        }
    }
}

/// A register or a swizzle is read at the end of the predecessor, so a move there does the same.
fn move_sources_out(function: &mut Function, phi: Inst) {
    for position in 0..function.operands(phi).len() {
        let source = function.operands(phi)[position];
        if source.whole_value().is_none() {
            // This drops a swizzle that changes nothing.
            let mut plain =
                function.swizzled(source.with_swizzle(Swizzle::WHOLE), source.swizzle());
            if plain.whole_value().is_none() {
                let predecessor = Block::from_raw(function.words(phi)[position]);
                plain = Builder::new(function, Cursor::BeforeTerminator(predecessor))
                    .mov(source)
                    .into();
            }
            function.set_operand(phi, position, plain);
        }
    }
}
