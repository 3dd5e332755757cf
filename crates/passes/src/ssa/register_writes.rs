//! Reducing masked writes, and phis that write registers, to plain writes of whole registers.

use phiweb_ir::{
    Block, Builder, Cursor, Destination, Function, Index, Inst, Instruction, Op, Operand,
};
use smallvec::SmallVec;

/// Makes every phi of `block` define a value, and moves those values into the registers that the phis wrote.
pub(crate) fn give_phis_values(function: &mut Function, block: Block) {
    let written = function.phis(block).filter_map(|phi| Some((phi, function.destination(phi)?)));
    let mut writes: Vec<(Inst, Destination)> = written.collect();
    if writes.is_empty() {
        return;
    }
    let mut build = Builder::new(function, Cursor::AfterPhis(block));
    // Phis read at the same moment, so no index may see what another phi writes.
    for (_, destination) in &mut writes {
        if let Some(index) =
            destination.operand().dynamic_index().filter(|index| index.register().is_some())
        {
            let element = Destination::element(
                destination.register(),
                Index::Dynamic(build.mov(index).into()),
            );
            *destination = destination.mask().map_or(element, |mask| element.masked(mask));
        }
    }
    for (phi, destination) in writes {
        build.function().set_destination(phi, None);
        build.assign(destination, phi.value());
    }
}

/// Whether `inst` writes only some lanes of a register.
pub(super) fn is_partial(function: &Function, inst: Inst) -> bool {
    function.destination(inst).is_some_and(|to| {
        to.mask()
            .is_some_and(|mask| mask.lanes().len() < function.register_type(to.register()).lanes())
    })
}

/// Makes a masked write compute a value, and returns the `vec` that merges this with the remaining
/// lanes of `others`. `inst` is no phi and writes no array.
pub(super) fn merge_masked_write(function: &mut Function, inst: Inst, others: Operand) -> Inst {
    let Some((register, mask)) =
        function.destination(inst).and_then(|to| Some((to.register(), to.mask()?)))
    else {
        return inst;
    };
    let ty = function.register_type(register);
    function.set_destination(inst, None);
    let is_packed = function.op(inst).follows_mask();
    let parts: SmallVec<[Operand; 4]> = (0..ty.lanes())
        .map(|lane| match mask.lanes().position(|written| written == lane) {
            Some(position) => function.lane(inst.value(), if is_packed { position } else { lane }),
            None => function.lane(others, lane),
        })
        .collect();
    let merge = Instruction::new(Op::Vec, ty, &parts).writing(Destination::from(register));
    Builder::new(function, Cursor::After(inst)).insert(merge)
}
