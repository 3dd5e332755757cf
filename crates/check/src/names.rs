//! How messages name things: by name where there is one, else by number.

use phiweb_ir::{Block, Function, Global, Globals, Inst, Local, Source, Type};

fn name_or_number(sigil: &str, name: Option<&str>, number: usize) -> String {
    match name.filter(|name| !name.is_empty()) {
        Some(name) => format!("{sigil}{}", name.escape_debug()),
        None => format!("{sigil}{number}"),
    }
}

pub(crate) fn global(globals: &Globals, global: Global) -> String {
    let number = globals.spirv_id(global).map_or(global.index(), |id| id as usize);
    name_or_number("@", globals.name(global), number)
}

pub(crate) fn ty(globals: &Globals, ty: Type) -> String {
    ty.declaration().map_or_else(|| ty.to_string(), |declaration| global(globals, declaration))
}

pub(crate) fn block(function: &Function, block: Block) -> String {
    name_or_number("block ", function.name(block), block.index())
}

pub(crate) fn source(function: &Function, source: impl Into<Source>) -> String {
    match source.into() {
        Source::Value(value) => name_or_number("%", function.name(value), value.index()),
        Source::Register(register) => {
            name_or_number("$", function.name(Local::Register(register)), register.index())
        }
    }
}

/// The function, block and instruction, as in ``@f, block loop, `%next = iadd` ``.
pub(crate) fn place(globals: &Globals, function: &Function, inst: Inst) -> String {
    let mut place = global(globals, function.global());
    if let Some(home) = function.block_of(inst) {
        place = format!("{place}, {}", block(function, home));
    }
    let op = function.op(inst).name();
    match (function.destination(inst), function.result(inst)) {
        (Some(written), _) => format!("{place}, `{} = {op}`", source(function, written.register())),
        (None, Some(value)) => format!("{place}, `{} = {op}`", source(function, value)),
        (None, None) => format!("{place}, `{op}`"),
    }
}
