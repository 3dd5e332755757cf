//! Folding of `extract`, `insert`, `construct` and the like, on structs, arrays and matrices.

use crate::opt::cse::stays_in_block;
use crate::opt::sweep::{Rewrite, defined_by, edit};
use crate::pointers::type_at;
use phiweb_ir::numbers::op;
use phiweb_ir::{Function, Globals, Inst, Op, Operand};
use smallvec::SmallVec;

/// How far a chain of inserts is followed, and how many parts a new `construct` may have.
const MOST_STEPS: usize = 64;

type Path = SmallVec<[u32; 8]>;

#[inline(always)]
pub(super) fn fold(function: &mut Function, globals: &Globals, inst: Inst) -> Option<Rewrite> {
    if stays_in_block(globals, function.result_type(inst)) {
        return None;
    }
    match (function.op(inst), function.operands(inst)) {
        (Op::Extract, &[whole]) => fold_extract(function, globals, inst, whole),
        (Op::Insert, &[whole, part]) => fold_insert(function, globals, inst, whole, part),
        (Op::Construct, _) => fold_construct(function, globals, inst),
        (Op::Select, &[condition, then, otherwise]) => match function.constant(condition) {
            Some(truth) => {
                Some(Rewrite::Same(if truth.lanes()[0] == 0 { otherwise } else { then }))
            }
            None => (then == otherwise).then_some(Rewrite::Same(then)),
        },
        (Op::AccessChain, &[base]) if function.type_of(base) == function.result_type(inst) => {
            Some(Rewrite::Same(base))
        }
        (Op::Mov, &[source]) if function.result(inst).is_some() => {
            source.value().map(|_| Rewrite::Same(source))
        }
        _ => None,
    }
}

/// The instruction that defines `operand`, if it is an `op` that reads no register.
fn made_by(function: &Function, operand: Operand, op: Op) -> Option<Inst> {
    let inst = defined_by(function, operand, op)?;
    function.operands(inst).iter().all(|operand| operand.value().is_some()).then_some(inst)
}

/// What `copy` is an `OpCopyLogical` of: the same parts, in a type with another layout.
pub(in crate::opt) fn logical_original(function: &Function, copy: Operand) -> Option<Operand> {
    let inst = made_by(function, copy, Op::Carried)?;
    function
        .operands(inst)
        .first()
        .copied()
        .filter(|_| function.carried_opcode(inst) == Some(op::COPY_LOGICAL))
}

/// The parts of a `construct` that has an operand for each.
fn parts_of<'f>(
    function: &'f Function,
    globals: &Globals,
    construct: Inst,
) -> Option<&'f [Operand]> {
    let parts = function.operands(construct);
    (globals.part_count(function.result_type(construct)) == Some(parts.len() as u64))
        .then_some(parts)
}

#[inline(never)]
fn fold_extract(
    function: &mut Function,
    globals: &Globals,
    inst: Inst,
    start: Operand,
) -> Option<Rewrite> {
    let (mut whole, mut path) = (start, Path::from_slice(function.words(inst)));
    for step in 0.. {
        if step > MOST_STEPS {
            return None;
        }
        let Some(&index) = path.first() else { return Some(Rewrite::Same(whole)) };
        if function.type_of(whole).is_numeric() {
            return Some(Rewrite::Same(function.lane(whole, index as usize)));
        } else if let Some(construct) = defined_by(function, whole, Op::Construct)
            && let Some(&part) =
                parts_of(function, globals, construct).and_then(|parts| parts.get(index as usize))
            && part.value().is_some()
        {
            whole = part;
            path.remove(0);
        } else if let Some(insert) = made_by(function, whole, Op::Insert) {
            let (written, operands) = (function.words(insert), function.operands(insert));
            if path.starts_with(written) {
                whole = operands[1];
                path.drain(..written.len());
            } else if written.starts_with(&path) {
                break;
            } else {
                whole = operands[0];
            }
        } else if let Some(outer) = made_by(function, whole, Op::Extract) {
            whole = function.operands(outer)[0];
            path.insert_from_slice(0, function.words(outer));
        } else if let Some(original) = logical_original(function, whole)
            && type_at(globals, function.type_of(original), &path)
                == Some(function.result_type(inst))
        {
            whole = original;
        } else if defined_by(function, whole, Op::Undef).is_some()
            && globals.allows_phi(function.result_type(inst))
        {
            return Some(edit(function, inst, Op::Undef, &[], &[]));
        } else {
            break;
        }
    }
    (whole != start).then(|| edit(function, inst, Op::Extract, &[whole], &path))
}

#[inline(never)]
fn fold_insert(
    function: &mut Function,
    globals: &Globals,
    inst: Inst,
    whole: Operand,
    part: Operand,
) -> Option<Rewrite> {
    let path = Path::from_slice(function.words(inst));
    if is_part_of(function, part, whole, &path) {
        return Some(Rewrite::Same(whole));
    }
    if let Some(earlier) = made_by(function, whole, Op::Insert)
        && function.words(earlier).starts_with(&path)
    {
        let before = function.operands(earlier)[0];
        return Some(edit(function, inst, Op::Insert, &[before, part], &path));
    }
    let parts = all_parts(function, globals, inst)?;
    Some(edit(function, inst, Op::Construct, &parts, &[]))
}

/// Every part of what `insert` gives, if the inserts and the `construct` that lead to it name them all.
fn all_parts(
    function: &Function,
    globals: &Globals,
    mut insert: Inst,
) -> Option<SmallVec<[Operand; 8]>> {
    let count = globals
        .part_count(function.result_type(insert))
        .filter(|&count| count <= MOST_STEPS as u64)?;
    let mut parts: SmallVec<[Option<Operand>; 8]> = SmallVec::from_elem(None, count as usize);
    for _ in 0..MOST_STEPS {
        let (&[whole, part], &[index]) = (function.operands(insert), function.words(insert)) else {
            break;
        };
        parts.get_mut(index as usize)?.get_or_insert(part);
        if let Some(construct) = defined_by(function, whole, Op::Construct) {
            for (part, &old) in parts.iter_mut().zip(parts_of(function, globals, construct)?) {
                *part = part.or(old.value().map(|_| old));
            }
        }
        let Some(earlier) = made_by(function, whole, Op::Insert) else { break };
        insert = earlier;
    }
    parts.into_iter().collect()
}

/// A composite that is taken apart and put together again is itself. One of undefined parts is undefined.
#[inline(never)]
fn fold_construct(function: &mut Function, globals: &Globals, inst: Inst) -> Option<Rewrite> {
    let parts = parts_of(function, globals, inst)?;
    if parts.iter().all(|&part| defined_by(function, part, Op::Undef).is_some())
        && !parts.is_empty()
        && globals.allows_phi(function.result_type(inst))
    {
        return Some(edit(function, inst, Op::Undef, &[], &[]));
    }
    let whole = function.operands(made_by(function, *parts.first()?, Op::Extract)?)[0];
    let is_whole = function.type_of(whole) == function.result_type(inst)
        && (0..).zip(parts).all(|(index, &part)| is_part_of(function, part, whole, &[index]));
    is_whole.then_some(Rewrite::Same(whole))
}

fn is_part_of(function: &Function, part: Operand, whole: Operand, path: &[u32]) -> bool {
    part.swizzle().is_whole()
        && made_by(function, part, Op::Extract).is_some_and(|extract| {
            function.operands(extract) == [whole] && function.words(extract) == path
        })
}
