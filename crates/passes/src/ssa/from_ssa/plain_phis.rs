//! Makes every phi define a value and read whole values, by adding moves around it.

use phiweb_ir::{Block, Builder, Cursor, Destination, Function, Index, Inst, Op, Operand, Swizzle};

pub(super) fn make_phis_plain(function: &mut Function) {
    for block in (0..function.block_bound()).map(Block::new) {
        let mut writers = Vec::new();
        let mut next = function.first_inst(block);
        while let Some(phi) = next.filter(|&inst| function.op(inst) == Op::Phi) {
            move_sources_out(function, phi);
            writers.extend(function.destination(phi).map(|destination| (phi, destination)));
            next = function.next_inst(phi);
        }
        if !writers.is_empty() {
            move_writes_out(function, block, writers);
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

fn move_writes_out(function: &mut Function, block: Block, mut writers: Vec<(Inst, Destination)>) {
    writers.iter().for_each(|&(phi, _)| function.set_destination(phi, None));
    let mut build = Builder::new(function, Cursor::AfterPhis(block));
    // Phis read at one moment, so an index is taken before any of them writes.
    for (_, destination) in &mut writers {
        if let Some(index) =
            destination.operand().dynamic_index().filter(|it| it.register().is_some())
        {
            let element = Destination::element(
                destination.register(),
                Index::Dynamic(Operand::from(build.mov(index))),
            );
            *destination = destination.mask().map_or(element, |mask| element.masked(mask));
        }
    }
    for (phi, destination) in writers {
        build.assign(destination, phi.value());
    }
}
