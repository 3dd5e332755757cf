//! Taking apart the structs and arrays that keep a resource beside data which must stay in memory, or
//! which a phi chooses. Each part gets a variable or a phi of its own, one level a round.

use super::resources::Resources;
use crate::growth::Growth;
use crate::pointers::{PointerTypes, constant_index, expand_copy, pointee};
use phiweb_ir::{
    Block, Builder, Cursor, Flags, Function, Globals, Inst, Instruction, Op, Operand, StorageClass,
    Swizzle, Type, Value,
};

pub(super) fn split(
    function: &mut Function,
    globals: &mut Globals,
    resources: &Resources,
    pointers: &mut PointerTypes,
) -> bool {
    let (before, mut growth) = (function.revision(), Growth::of(function, globals));
    let is_candidate =
        |&inst: &Inst| matches!(function.op(inst), Op::Variable | Op::Phi | Op::Select);
    for inst in function.all_insts().filter(is_candidate).collect::<Vec<Inst>>() {
        let (is_variable, Some(value)) = (function.op(inst) == Op::Variable, function.result(inst))
        else {
            continue;
        };
        let held = if is_variable {
            pointee(function, globals, value)
        } else {
            Some(function.type_of(value))
        };
        let Some(ty) = held.filter(|&ty| resources.needs_splitting(globals, ty)) else { continue };
        let Some(count) = globals.part_count(ty) else { continue };
        let places =
            if is_variable { function.uses(value).count() } else { function.operands(inst).len() };
        if is_variable && !is_splittable(function, globals, inst, ty)
            || !growth.grant(places, count.saturating_mul(places as u64 + 1))
        {
            continue;
        }
        let parts: Vec<Type> =
            (0..count).filter_map(|index| globals.part_type(ty, index)).collect();
        match is_variable {
            true => split_variable(function, globals, pointers, inst, ty, &parts),
            false => split_choice(function, inst, &parts),
        }
    }
    function.revision() != before
}

fn is_splittable(function: &Function, globals: &Globals, variable: Inst, ty: Type) -> bool {
    let is_bare =
        function.operands(variable).is_empty() && function.decorations(variable).is_empty();
    is_bare
        && function.uses(variable.value()).all(|(user, site)| {
            match (function.op(user), function.operand_position(user, site)) {
                (Op::AccessChain, Some(0)) => {
                    function.result(user).is_some()
                        && function
                            .operands(user)
                            .get(1)
                            .is_some_and(|&it| constant_index(function, globals, ty, it).is_some())
                }
                (Op::Load | Op::Store, Some(0)) | (Op::CopyMemory, _) => {
                    function.words(user).is_empty()
                }
                (op, _) => op == Op::Debug,
            }
        })
}

fn users(function: &Function, value: Value) -> Vec<Inst> {
    function.uses(value).map(|(user, _)| user).collect()
}

fn extract(build: &mut Builder<'_>, whole: Operand, index: u32, part: Type) -> Operand {
    build.insert(Instruction::new(Op::Extract, part, &[whole]).words(&[index])).value().into()
}

fn split_variable(
    function: &mut Function,
    globals: &mut Globals,
    pointers: &mut PointerTypes,
    variable: Inst,
    ty: Type,
    parts: &[Type],
) {
    let mut homes: Vec<Operand> = Vec::new();
    for &part in parts {
        let pointer = pointers.get(globals, StorageClass::FUNCTION, part);
        let home = Builder::new(function, Cursor::Before(variable)).op(Op::Variable, pointer, &[]);
        function.inherit_name(home, variable);
        homes.push(home.into());
    }
    users(function, variable.value())
        .into_iter()
        .for_each(|user| expand_copy(function, globals, user));
    for user in users(function, variable.value()) {
        let (op, operands, flags) =
            (function.op(user), function.operands(user).to_vec(), function.flags(user));
        let mut build = Builder::new(function, Cursor::Before(user));
        match op {
            Op::Load => {
                let loaded = parts
                    .iter()
                    .zip(&homes)
                    .map(|(&part, &home)| build.op(Op::Load, part, &[home]).into());
                let loaded: Vec<Operand> = loaded.collect();
                let whole = build.op(Op::Construct, ty, &loaded);
                function.replace_with_copy(user, whole);
            }
            Op::Store => {
                for ((index, &part), &home) in (0..).zip(parts).zip(&homes) {
                    let stored = extract(&mut build, operands[1], index, part);
                    build.op(Op::Store, Type::VOID, &[home, stored]);
                }
                function.remove(user);
            }
            Op::AccessChain => {
                let index = constant_index(function, globals, ty, operands[1])
                    .expect("the variable is splittable");
                let chain = [&[homes[index as usize]], &operands[2..]].concat();
                function.replace(
                    user,
                    Instruction::new(op, function.result_type(user), &chain).flags(flags),
                );
            }
            _ => function.remove(user),
        }
    }
    function.remove(variable);
}

/// A phi or a select.
fn split_choice(function: &mut Function, choice: Inst, parts: &[Type]) {
    let (is_phi, operands) = (function.op(choice) == Op::Phi, function.operands(choice).to_vec());
    let sources: Vec<(Block, Operand)> = function.phi_sources(choice).collect();
    let flags = function.flags(choice) & Flags::NON_UNIFORM;
    let mut chosen: Vec<Operand> = Vec::new();
    for (index, &part) in (0..).zip(parts) {
        let mut take =
            |cursor, whole| extract(&mut Builder::new(function, cursor), whole, index, part);
        let value = if is_phi {
            let taken: Vec<_> = sources
                .iter()
                .map(|&(from, whole)| (from, take(Cursor::BeforeTerminator(from), whole)))
                .collect();
            Builder::new(function, Cursor::Before(choice)).with_flags(flags).phi(part, taken)
        } else {
            let [then, otherwise] =
                [operands[1], operands[2]].map(|whole| take(Cursor::Before(choice), whole));
            let condition = function.swizzled(operands[0], Swizzle::new(vec![0; part.lanes()]));
            Builder::new(function, Cursor::Before(choice)).with_flags(flags).op(
                Op::Select,
                part,
                &[condition, then, otherwise],
            )
        };
        function.inherit_name(value, choice);
        chosen.push(value.into());
    }
    let place = function
        .block_of(choice)
        .filter(|_| is_phi)
        .map_or(Cursor::Before(choice), Cursor::AfterPhis);
    let ty = function.result_type(choice);
    let whole = Builder::new(function, place).op(Op::Construct, ty, &chosen);
    function.rewrite_uses(choice.value(), whole);
    function.remove(choice);
}
