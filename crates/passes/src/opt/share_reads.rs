//! `share-reads`: reads an input, a push constant or a uniform once, where several branches each read it.
//!
//! `cse` reuses only what dominates. This pass takes the equal accesses that are left, and puts one in
//! the entry block. That also lets the lanes of an input come from one load of the vector.

use super::safe_reads::FixedPlace;
use crate::{Context, PassError};
use hashbrown::HashMap;
use phiweb_ir::{
    Builder, Cursor, Decoration, Flags, Function, Global, Globals, Inst, Instruction, Op, Operand,
    Type,
};

/// Accesses with equal keys give the same.
type Key = (Op, Type, Flags, FixedPlace);

/// Moves repeated access chains with constant indices, and repeated loads of memory that nobody writes,
/// to the entry block, and merges them.
pub fn share_reads(
    function: &mut Function,
    globals: &Globals,
    _: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    let mut groups = find_groups(function, globals);
    groups.retain(|(_, accesses)| accesses.len() > 1);
    let front = function.insts(function.entry()).find(|&inst| !is_preamble(function, inst));
    let Some(front) = front.filter(|_| !groups.is_empty()) else {
        return Ok(false);
    };
    let mut shared = Vec::new();
    for ((op, ty, flags, place), accesses) in &groups {
        let mut build = Builder::new(function, Cursor::Before(front));
        let pointer = copy_of_pointer(&mut build, accesses[0], place);
        let value = match op {
            Op::Load => build
                .insert(Instruction::new(Op::Load, *ty, &[pointer]).flags(*flags))
                .value()
                .into(),
            _ => pointer,
        };
        shared.push(value);
    }
    let mut replacements = HashMap::new();
    for (((_, ty, ..), accesses), value) in groups.iter().zip(shared) {
        for &access in accesses {
            let value =
                match lane_read(function, access).filter(|_| function.result_type(access) != *ty) {
                    Some(lane) => function.lane(value, lane),
                    None => value,
                };
            replacements.insert(access.value(), value);
        }
    }
    function.rewrite_all_uses(|value| replacements.get(&value).copied());
    function.remove_all(groups.iter().flat_map(|(_, accesses)| accesses.iter().copied()));
    Ok(true)
}

/// Local variables come first, and so does the debug information that opens a function.
fn is_preamble(function: &Function, inst: Inst) -> bool {
    matches!(function.op(inst), Op::Variable | Op::Debug) || function.op(inst).is_leaf()
}

/// The accesses that may run in the entry block, grouped in the order of their first.
fn find_groups(function: &Function, globals: &Globals) -> Vec<(Key, Vec<Inst>)> {
    // A buffer that is read before anything can end the invocation must be bound, up to that member.
    let surely_run =
        function.insts(function.entry()).take_while(|&inst| !matches!(function.op(inst), Op::Call));
    let reads = surely_run.filter_map(|inst| FixedPlace::read_by(function, globals, inst));
    let mut bound: HashMap<Global, u32> = HashMap::new();
    for place in reads {
        let end = bound.entry(place.variable).or_default();
        *end = member_offset(globals, &place).unwrap_or(0).max(*end);
    }
    let is_bound = |place: &FixedPlace| {
        member_offset(globals, place)
            .zip(bound.get(&place.variable))
            .is_some_and(|(at, &end)| at < end)
    };

    let (mut groups, mut positions) = (Vec::new(), HashMap::new());
    for inst in function.all_insts() {
        let (op, mut ty) = (function.op(inst), function.result_type(inst));
        let place = match op {
            Op::AccessChain => {
                function.result(inst).and_then(|it| FixedPlace::of(function, globals, it.into()))
            }
            Op::Load => FixedPlace::read_by(function, globals, inst)
                .filter(|place| place.always_exists(globals) || is_bound(place)),
            _ => None,
        };
        let Some(mut place) = place else { continue };
        // Those that hold an aggregate would keep many registers busy.
        if op == Op::Load && !ty.is_numeric() {
            continue;
        }
        let held = globals.get(place.variable).and_then(|def| globals.pointer(def.value_type()?));
        if let (Op::Load, Some((_, vector))) = (op, held.filter(|(_, held)| held.is_numeric())) {
            place.path.clear();
            ty = vector;
        }
        let position = *positions.entry((op, ty, function.flags(inst), place)).or_insert_with_key(
            |key: &Key| {
                groups.push((key.clone(), Vec::new()));
                groups.len() - 1
            },
        );
        groups[position].1.push(inst);
    }
    groups
}

/// Where the member of a block that `place` lies in starts.
fn member_offset(globals: &Globals, place: &FixedPlace) -> Option<u32> {
    let (_, block) = globals.pointer(globals.get(place.variable)?.value_type()?)?;
    globals
        .member_decoration(block.declaration()?, *place.path.first()?, Decoration::OFFSET)?
        .word()
}

/// The last index of the access chain that `load` goes through.
fn lane_read(function: &Function, load: Inst) -> Option<usize> {
    let chain = Inst::defining(function.operands(load)[0].value()?);
    Some(function.constant(*function.operands(chain).last()?)?.lanes()[0] as usize)
}

/// Builds the pointer of `access` anew. With an empty path, that is the variable.
fn copy_of_pointer(build: &mut Builder<'_>, access: Inst, place: &FixedPlace) -> Operand {
    let function = build.function();
    let source = |inst: Inst| {
        Inst::defining(function.operands(inst)[0].value().expect("it has a fixed place"))
    };
    let pointer = if function.op(access) == Op::Load { source(access) } else { access };
    let variable = if function.op(pointer) == Op::AccessChain { source(pointer) } else { pointer };
    let (ty, variable_type) = (function.result_type(pointer), function.result_type(variable));
    let flags = function.flags(pointer);
    let indices: Vec<_> =
        function.operands(pointer).iter().filter_map(|&it| function.constant(it)).collect();

    let mut operands = vec![build.global(place.variable, variable_type).into()];
    if place.path.is_empty() {
        return operands[0];
    }
    operands.extend(indices.into_iter().map(|index| Operand::from(build.constant(index))));
    build.insert(Instruction::new(Op::AccessChain, ty, &operands).flags(flags)).value().into()
}
