//! Loading the parts of a struct or an array that are used, instead of all of it.
//!
//! The new loads stand where the old one did, so it does not matter what is written afterwards.

use super::address::{Path, Step, access_chain, is_ordinary, is_plain_memory, is_struct_or_array};
use super::shapes::Sizes;
use crate::pointers::{PointerTypes, type_at};
use phiweb_ir::{
    Builder, Cursor, Flags, Function, Globals, Inst, Instruction, Op, StorageClass, Type,
};

/// A load whose result is only taken apart.
pub(super) struct Narrowing {
    load: Inst,
    class: StorageClass,
    pieces: Vec<Piece>,
}

/// A part to load, and the extracts that it serves.
struct Piece {
    path: Path,
    ty: Type,
    extracts: Vec<Inst>,
}

pub(super) fn find(function: &Function, globals: &Globals, sizes: &mut Sizes) -> Vec<Narrowing> {
    let is_candidate = |&inst: &Inst| {
        function.op(inst) == Op::Load && is_struct_or_array(globals, function.result_type(inst))
    };
    let loads = function.all_insts().filter(is_candidate);
    loads.filter_map(|load| Narrowing::of(function, globals, sizes, load)).collect()
}

impl Narrowing {
    fn of(function: &Function, globals: &Globals, sizes: &mut Sizes, load: Inst) -> Option<Self> {
        let (class, ty) = globals.pointer(function.type_of(function.operands(load)[0]))?;
        (is_plain_memory(class) && globals.allows_phi(ty) && is_ordinary(function, globals, load))
            .then_some(())?;
        let mut extracts = Vec::new();
        for (user, _) in function.uses(function.result(load)?) {
            match function.op(user) {
                Op::Extract if function.decorations(user).is_empty() => extracts.push(user),
                Op::Debug => {}
                _ => return None,
            }
        }
        extracts.sort_unstable_by_key(|&extract| (function.words(extract), extract));
        let (mut pieces, mut pending) = (Vec::new(), vec![(0, &extracts[..])]);
        while let Some((depth, group)) = pending.pop() {
            let (first, last) = (function.words(*group.first()?), function.words(*group.last()?));
            let path = if first == last { first } else { &first[..depth] };
            let part = type_at(globals, ty, path)?;
            if first != last && is_worth_splitting(function, globals, sizes, part, depth, group) {
                let same_part =
                    |a: &Inst, b: &Inst| function.words(*a)[depth] == function.words(*b)[depth];
                pending.extend(group.chunk_by(same_part).rev().map(|group| (depth + 1, group)));
            } else {
                (!path.is_empty()).then_some(())?;
                pieces.push(Piece { path: path.into(), ty: part, extracts: group.to_vec() });
            }
        }
        Some(Self { load, class, pieces })
    }

    pub fn apply(
        &self,
        function: &mut Function,
        globals: &mut Globals,
        pointers: &mut PointerTypes,
    ) {
        let base = function.operands(self.load)[0];
        let of_base = base.value().map(|base| function.flags(Inst::defining(base)));
        let divergence =
            (function.flags(self.load) | of_base.unwrap_or_default()) & Flags::NON_UNIFORM;
        for Piece { path, ty, extracts } in &self.pieces {
            let precision =
                extracts.iter().fold(Flags::RELAXED, |all, &it| all & function.flags(it));
            let mut build = Builder::new(function, Cursor::Before(self.load));
            let (pointer_type, steps) =
                (pointers.get(globals, self.class, *ty), path.iter().map(|&it| Step::Fixed(it)));
            let pointer = [access_chain(&mut build, pointer_type, base, steps, divergence)];
            let flags = if ty.is_numeric() { divergence | precision } else { divergence };
            let loaded =
                build.insert(Instruction::new(Op::Load, *ty, &pointer).flags(flags)).value();
            for &extract in extracts {
                let rest = Path::from_slice(&function.words(extract)[path.len()..]);
                let (result, flags) = (function.result_type(extract), function.flags(extract));
                let part = match rest[..] {
                    [] => loaded.into(),
                    [lane] if ty.is_numeric() => function.lane(loaded, lane as usize),
                    _ => Builder::new(function, Cursor::Before(extract))
                        .insert(
                            Instruction::new(Op::Extract, result, &[loaded.into()])
                                .words(&rest)
                                .flags(flags),
                        )
                        .value()
                        .into(),
                };
                function.replace_with_copy(extract, part);
            }
        }
    }
}

/// Whether the sorted `extracts`, which all go through a `ty` after `depth` indices, leave at least one
/// scalar of it unread for each instruction that separate loads would add. A vector or a matrix
/// counts as read if any of it is.
fn is_worth_splitting(
    function: &Function,
    globals: &Globals,
    sizes: &mut Sizes,
    ty: Type,
    depth: usize,
    extracts: &[Inst],
) -> bool {
    let (mut unread, mut loads) = (sizes.get(globals, ty), 0);
    let mut previous: Option<&[u32]> = None;
    for path in extracts.iter().map(|&extract| &function.words(extract)[depth..]) {
        if previous.is_some_and(|previous| path.starts_with(previous)) {
            continue;
        }
        let (mut part, mut length) = (ty, 0);
        while let Some(&index) = path.get(length).filter(|_| is_struct_or_array(globals, part)) {
            (part, length) =
                (globals.part_type(part, index.into()).unwrap_or(Type::VOID), length + 1);
        }
        (unread, loads) = (unread.saturating_sub(sizes.get(globals, part)), loads + 1);
        previous = Some(&path[..length]);
    }
    unread > 0 && unread >= loads - 1
}
