//! Mentions of types and globals, wherever they stand.

use super::Rule;
use crate::names;
use phiweb_ir::{Arg, Decoration, Global, GlobalDef, Globals, Type, TypeDef};

pub(super) fn check_global(globals: &Globals, global: Global) -> Rule<&GlobalDef> {
    let Some(def) = globals.get(global) else { fail!("@{} is not declared", global.index()) };
    Ok(def)
}

/// Any type, void included.
#[inline]
pub(super) fn check_type(globals: &Globals, ty: Type) -> Rule {
    let exists = match ty.kind() {
        Some(kind) => Type::scalar(kind, ty.bits()).is_some(),
        None if ty == Type::VOID => true,
        None => globals.type_def(ty).is_some_and(|def| !matches!(def, TypeDef::Builtin(_))),
    };
    require!(exists, "{} is not a type", names::ty(globals, ty));
    Ok(())
}

/// The type of something that holds data.
pub(super) fn check_data_type(globals: &Globals, what: &str, ty: Type) -> Rule {
    require!(ty != Type::VOID, "{what} cannot be void");
    check_type(globals, ty)
}

#[inline(always)]
pub(super) fn check_same(globals: &Globals, what: &str, found: Type, expected: Type) -> Rule {
    require!(
        found == expected,
        "{what} is {}, expected {}",
        names::ty(globals, found),
        names::ty(globals, expected)
    );
    Ok(())
}

/// Whether the IR cannot see inside `ty`, so that no rule about its parts can be decided.
pub(super) fn is_opaque(globals: &Globals, ty: Type) -> bool {
    matches!(globals.type_def(ty), Some(TypeDef::Carried(_)))
}

/// The arguments of something that has `operands` operands.
pub(super) fn check_args(globals: &Globals, args: &[Arg], operands: usize) -> Rule {
    let mut named = 0;
    for arg in args {
        match *arg {
            Arg::Type(ty) => check_type(globals, ty)?,
            Arg::Global(global) => _ = check_global(globals, global)?,
            Arg::Text(ref text) => require!(!text.contains('\0'), "a string holds a NUL character"),
            Arg::Operand => named += 1,
            _ => {}
        }
    }
    require!(named == operands, "the arguments name {named} operands, but there are {operands}");
    Ok(())
}

/// The decorations of something with `members` members.
#[inline]
pub(super) fn check_decorations(
    globals: &Globals,
    decorations: &[Decoration],
    members: usize,
) -> Rule {
    for decoration in decorations {
        if let Some(member) = decoration.member() {
            require!((member as usize) < members, "there is no member {member} to decorate");
        }
        check_args(globals, decoration.args(), 0)?;
    }
    Ok(())
}

/// Whether two types differ in layout at most. Types too large to compare quickly do not count.
pub(super) fn are_alike(globals: &Globals, first: Type, second: Type) -> bool {
    const MOST_PAIRS: usize = 1024;
    let (mut pairs, mut next) = (vec![(first, second)], 0);
    while let Some(&(a, b)) = pairs.get(next).filter(|_| pairs.len() <= MOST_PAIRS) {
        let same_count = globals.part_count(a).is_some_and(|it| globals.part_count(b) == Some(it));
        match (globals.type_def(a), globals.type_def(b)) {
            _ if a == b => {}
            (Some(TypeDef::Array(a, _)), Some(TypeDef::Array(b, _))) if same_count => {
                pairs.push((*a, *b));
            }
            (Some(TypeDef::Struct(a)), Some(TypeDef::Struct(b))) if same_count => {
                pairs.extend(a.iter().copied().zip(b.iter().copied()));
            }
            _ => return false,
        }
        next += 1;
    }
    next == pairs.len()
}
