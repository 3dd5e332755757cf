//! `locals-to-regs`: local variables become registers, and indexed ones array registers.
//!
//! Each path of struct members gets a register of its own. The arrays and matrices along the path are
//! flattened into its one index. Variables that escape or are volatile stay.

use super::flat_memory::{
    FlatMemory, Layout, Offset, Step, can_flatten, count_parts, expanded_parts, flatten,
    is_aggregate, is_struct,
};
use crate::growth::Growth;
use crate::pointers::{PointerUses, pointee};
use crate::{Context, PassError};
use hashbrown::HashMap;
use phiweb_ir::{
    Builder, Destination, Flags, Function, Globals, Index, Inst, Mask, Op, Operand, Register, Type,
};

const MOST_PARTS: u64 = 1 << 16;

/// Moves local variables of up to 65,536 parts into registers. One that is loaded or stored more than
/// 1,024 parts at a time stays.
pub fn locals_to_regs(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    let (before, mut growth) = (function.revision(), Growth::of(function, globals));
    let variables =
        function.insts(function.entry()).filter(|&inst| function.op(inst) == Op::Variable);
    for variable in variables.collect::<Vec<_>>() {
        if can_lower(function, globals, variable, &mut growth) {
            let mut memory =
                Registers { globals, variable, paths: HashMap::new(), registers: HashMap::new() };
            flatten(
                function,
                globals,
                &mut memory,
                variable.value(),
                Place::default(),
                |function, globals| context.check_room(function, globals),
            )?;
        }
    }
    Ok(function.revision() != before)
}

fn can_lower(function: &Function, globals: &Globals, variable: Inst, growth: &mut Growth) -> bool {
    let Some(address) = function.result(variable) else { return false };
    let Some(ty) = pointee(function, globals, address) else { return false };
    // An access chain can reach into a long vector, which a register's swizzle cannot.
    // Nor can logical pointers be put together into a composite.
    let extent = globals.extent(ty);
    let fits = match is_aggregate(globals, ty) {
        true => extent.fits_registers && (extent.is_numeric || globals.allows_phi(ty)),
        false => globals.allows_register(ty),
    };
    let uses = PointerUses::of(function, globals, address);
    fits && count_parts(globals, ty, MOST_PARTS).is_some()
        && (function.operands(variable).is_empty()
            || expanded_parts(globals, ty).is_some_and(|parts| growth.grant(1, parts)))
        && (uses.derived.is_empty() || globals.part_count(ty).is_some() || ty.is_numeric())
        && can_flatten(function, globals, &uses, growth)
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// Numbers the struct members passed on the way here.
    path: usize,
    /// The product of the lengths of the arrays passed, if any.
    length: Option<u32>,
    element: Offset,
}

struct Registers<'g> {
    globals: &'g Globals,
    variable: Inst,
    paths: HashMap<(usize, u32), usize>,
    registers: HashMap<usize, Register>,
}

impl Registers<'_> {
    fn destination(&mut self, build: &mut Builder<'_>, place: Place, ty: Type) -> Destination {
        let function = build.function();
        let register = *self.registers.entry(place.path).or_insert_with(|| {
            let register = match place.length {
                Some(length) => function.add_array_register(ty, length),
                None => function.add_register(ty),
            };
            function.set_register_flags(register, function.flags(self.variable) & Flags::RELAXED);
            function.inherit_name(register, self.variable);
            register
        });
        match (place.length, place.element.variable) {
            (None, _) => register.into(),
            (_, None) => Destination::element(register, Index::Number(place.element.constant)),
            _ => Destination::element(register, Index::Dynamic(place.element.operand(build))),
        }
    }
}

impl Layout for Registers<'_> {
    type Place = Place;

    fn step(&mut self, build: &mut Builder<'_>, place: Place, ty: Type, index: Step) -> Place {
        if let (Step::Constant(member), true) = (index, is_struct(self.globals, ty)) {
            let unused = self.paths.len() + 1;
            return Place {
                path: *self.paths.entry((place.path, member)).or_insert(unused),
                ..place
            };
        }
        // The outermost index varies fastest, so that a stride never depends on what lies further in.
        let stride = place.length.unwrap_or(1);
        let count = self.globals.part_count(ty).unwrap_or(1) as u32;
        Place {
            length: Some(stride * count),
            element: place.element.plus_scaled(build, index, stride),
            ..place
        }
    }
}

impl FlatMemory for Registers<'_> {
    fn read(&mut self, build: &mut Builder<'_>, place: Place, ty: Type) -> Operand {
        self.destination(build, place, ty).operand()
    }

    fn write(
        &mut self,
        build: &mut Builder<'_>,
        place: Place,
        ty: Type,
        lane: Option<usize>,
        value: Operand,
    ) {
        let whole = self.destination(build, place, ty);
        let mask = lane.and_then(|lane| Mask::from_bits(1 << lane));
        build.assign(mask.map_or(whole, |mask| whole.masked(mask)), value);
    }
}
