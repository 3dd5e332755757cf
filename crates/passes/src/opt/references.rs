//! Every place where a global or a type is named.

use phiweb_ir::numbers::op;
use phiweb_ir::{
    Arg, Carried, Decoration, Function, Global, GlobalDef, Globals, Local, Type, TypeDef,
};

/// A mention of something declared.
#[derive(Clone, Copy)]
pub(super) enum Mention {
    Global(Global),
    Type(Type),
}

impl Mention {
    /// The global, unless a type is mentioned.
    pub(super) fn global(self) -> Option<Global> {
        if let Self::Global(global) = self { Some(global) } else { None }
    }
}

#[inline(always)]
fn in_args(args: &[Arg], visit: &mut impl FnMut(Mention)) {
    for arg in args {
        match *arg {
            Arg::Global(global) => visit(Mention::Global(global)),
            Arg::Type(ty) => visit(Mention::Type(ty)),
            _ => {}
        }
    }
}

#[inline(always)]
fn in_decorations(decorations: &[Decoration], visit: &mut impl FnMut(Mention)) {
    for decoration in decorations {
        in_args(decoration.args(), visit);
    }
}

/// What the declaration and the decorations of `global` name.
pub(super) fn in_global(globals: &Globals, global: Global, visit: &mut impl FnMut(Mention)) {
    let Some(def) = globals.get(global) else { return };
    in_decorations(globals.decorations(global), visit);
    let (mut types, mut others): (&[Type], &[Global]) = (&[], &[]);
    match def {
        GlobalDef::Type(TypeDef::Builtin(ty)) => visit(Mention::Type(ty.lane_type())),
        GlobalDef::Type(
            TypeDef::Matrix(part, _) | TypeDef::RuntimeArray(part) | TypeDef::Pointer(_, part),
        ) => visit(Mention::Type(*part)),
        GlobalDef::Type(TypeDef::Array(part, length)) => {
            (types, others) = (std::slice::from_ref(part), std::slice::from_ref(length));
        }
        GlobalDef::Type(TypeDef::Struct(members)) => types = members,
        GlobalDef::Type(TypeDef::Carried(carried)) | GlobalDef::Carried(_, carried) => {
            in_args(carried.args(), visit);
        }
        GlobalDef::Composite(_, parts) => others = parts,
        GlobalDef::Variable(_, initializer) => others = initializer.as_slice(),
        _ => {}
    }
    if let Some(signature) = def.signature() {
        types = signature.parameters();
        visit(Mention::Type(signature.result()));
    }
    types.iter().copied().chain(def.value_type()).for_each(|ty| visit(Mention::Type(ty)));
    others.iter().for_each(|&other| visit(Mention::Global(other)));
}

/// Where an entry point's list of the variables that it uses starts.
pub(super) fn interface_start(directive: &Carried) -> usize {
    let count = directive.args().len();
    if directive.opcode() == op::ENTRY_POINT { count.min(3) } else { count }
}

/// What the directives name, apart from the entry points' lists of variables.
pub(super) fn in_directives(globals: &Globals, visit: &mut impl FnMut(Mention)) {
    for directive in globals.directives() {
        in_args(&directive.args()[..interface_start(directive)], visit);
    }
}

/// Takes removed variables out of the entry points' lists, also those whose place has gone to
/// debug information.
pub(super) fn trim_interfaces(globals: &mut Globals) {
    let mut directives = std::mem::take(globals.directives_mut());
    for directive in &mut directives {
        let start = interface_start(directive);
        let interface = directive.args_mut().split_off(start);
        let has_value =
            |global| globals.get(global).is_some_and(|def| def.value_type() != Some(Type::VOID));
        let exists = |arg: &Arg| arg.global().is_none_or(has_value);
        directive.args_mut().extend(interface.into_iter().filter(exists));
    }
    *globals.directives_mut() = directives;
}

/// What a body names, apart from the operands of its `global`s and `call`s.
pub(super) fn around_code(function: &Function, visit: &mut impl FnMut(Mention)) {
    let parameters = function.parameters().iter().map(|&value| Local::from(value));
    let registers = function.registers().map(Local::from);
    for local in parameters.chain(registers).chain(function.blocks().map(Local::from)) {
        in_decorations(function.decorations(local), visit);
    }
    function
        .registers()
        .for_each(|register| visit(Mention::Type(function.register_type(register))));
    function.all_insts().for_each(|inst| {
        visit(Mention::Type(function.result_type(inst)));
        in_decorations(function.decorations(inst), visit);
        if let Some(location) = function.location(inst) {
            visit(Mention::Global(location.file()));
        }
        if function.op(inst).is_carried() {
            function.carried_args(inst).for_each(|arg| in_args(&[arg], visit));
        }
    });
}

/// Whether other modules can name `global`.
pub(super) fn is_linked(globals: &Globals, global: Global) -> bool {
    globals.decoration(global, Decoration::LINKAGE_ATTRIBUTES).is_some()
}
