//! Rules for all that is outside the function bodies.

use super::references::{
    check_args, check_data_type, check_decorations, check_global, check_same, check_type, is_opaque,
};
use super::{Rule, VerifyError, cold, composites};
use crate::names;
use phiweb_ir::numbers::op;
use phiweb_ir::{
    Arg, Carried, Global, GlobalDef, Globals, Module, Signature, StorageClass, Type, TypeDef,
};

/// How deeply declared types may nest. SPIR-V's own limit for structs is 255.
pub const MAX_TYPE_DEPTH: usize = 256;

/// With their word counts.
const OP_FUNCTION: u32 = 5 << 16 | op::FUNCTION as u32;
const OP_FUNCTION_END: u32 = 1 << 16 | op::FUNCTION_END as u32;

pub(super) fn check(module: &Module) -> Result<(), VerifyError> {
    let globals = module.globals();
    let mut depths = vec![0; globals.bound()];
    for (global, def) in globals.iter() {
        let mut declaration = Declaration { globals, global, depths: &mut depths };
        declaration.check(def).map_err(|cause| cause.at_global(globals, global))?;
    }
    for (position, directive) in globals.directives().iter().enumerate() {
        check_directive(globals, directive).map_err(|cause| cause.at_directive(position))?;
    }
    let mut has_body = vec![false; globals.bound()];
    for global in module.functions().iter().map(|function| function.global()) {
        if has_body.get_mut(global.index()).is_some_and(|seen| std::mem::replace(seen, true)) {
            return Err(cold(|| "the function has two bodies".into()).at_global(globals, global));
        }
    }
    Ok(())
}

fn check_directive(globals: &Globals, directive: &Carried) -> Rule {
    check_args(globals, directive.args(), 0)?;
    if directive.opcode() == op::ENTRY_POINT {
        check_entry_point(globals, directive.args())?;
    }
    Ok(())
}

fn check_entry_point(globals: &Globals, args: &[Arg]) -> Rule {
    let function = args.get(1).and_then(Arg::global);
    let signature = function.and_then(|function| globals.get(function)?.signature());
    require!(signature.is_some(), "an entry point must name a function");
    for global in args.iter().skip(3).filter_map(Arg::global) {
        // An untyped variable is carried.
        require!(
            matches!(globals.get(global), Some(GlobalDef::Variable(..) | GlobalDef::Carried(..))),
            "{} is in an entry point's interface, but is not a variable",
            names::global(globals, global)
        );
    }
    Ok(())
}

struct Declaration<'a> {
    globals: &'a Globals,
    global: Global,
    /// How deeply each earlier type nests.
    depths: &'a mut [usize],
}

impl Declaration<'_> {
    fn check(&mut self, def: &GlobalDef) -> Rule {
        let globals = self.globals;
        if let Some(ty) = def.value_type() {
            self.check_earlier_type(ty)?;
        }
        match def {
            GlobalDef::Type(def) => self.check_type_def(def)?,
            GlobalDef::Constant(constant) => {
                require!(constant.ty().is_numeric(), "a constant's type must be numeric");
            }
            GlobalDef::Composite(ty, parts) => {
                let parts = parts.iter().map(|&part| self.earlier_value_type(part));
                composites::check_parts(
                    globals,
                    *ty,
                    parts.collect::<Rule<Vec<_>>>()?.into_iter(),
                )?;
            }
            GlobalDef::Null(ty) => {
                require!(ty.declaration().is_some(), "a null constant needs a declared type");
            }
            GlobalDef::Undef(ty) => check_data_type(globals, "an undefined value", *ty)?,
            GlobalDef::Variable(ty, initializer) => self.check_variable(*ty, *initializer)?,
            GlobalDef::Function(signature) => check_signature(globals, signature)?,
            GlobalDef::OpaqueFunction(signature, words) => {
                check_signature(globals, signature)?;
                check_framing(words)?;
            }
            GlobalDef::Carried(_, carried) => check_args(globals, carried.args(), 0)?,
            _ => fail!("the verifier does not know this kind of global"),
        }
        let members = match def {
            GlobalDef::Type(TypeDef::Struct(members)) => members.len(),
            GlobalDef::Type(TypeDef::Carried(_)) => usize::MAX,
            // An import has no body to hold the names and decorations of its parameters.
            GlobalDef::Function(signature) => signature.parameters().len(),
            _ => 0,
        };
        for (member, _) in globals.member_names(self.global) {
            require!((member as usize) < members, "there is no member {member} to name");
        }
        check_decorations(globals, globals.decorations(self.global), members)
    }

    fn check_type_def(&mut self, def: &TypeDef) -> Rule {
        match def {
            TypeDef::Builtin(ty) => {
                require!(ty.declaration().is_none(), "only void and numeric types are built in");
                check_type(self.globals, *ty)
            }
            TypeDef::Matrix(column, columns) => {
                let is_vector = column.is_float() && column.lanes() > 1;
                require!(
                    is_vector || is_opaque(self.globals, *column),
                    "a matrix's column must be a vector of floats"
                );
                require!(*columns >= 2, "a matrix needs at least two columns");
                self.nest(*column)
            }
            TypeDef::Array(element, length) => {
                self.check_length(*length)?;
                self.contain(*element)
            }
            TypeDef::RuntimeArray(element) => self.contain(*element),
            TypeDef::Struct(members) => members.iter().try_for_each(|&member| self.contain(member)),
            TypeDef::Pointer(_, pointee) => self.nest(*pointee),
            TypeDef::Carried(carried) => {
                check_args(self.globals, carried.args(), 0)?;
                carried.args().iter().try_for_each(|arg| match *arg {
                    Arg::Type(ty) => self.nest(ty),
                    _ => Ok(()),
                })
            }
            _ => fail!("the verifier does not know this kind of type"),
        }
    }

    fn contain(&mut self, part: Type) -> Rule {
        require!(part != Type::VOID, "a member or element cannot be void");
        self.nest(part)
    }

    /// Records that the type being declared is made of `part`.
    fn nest(&mut self, part: Type) -> Rule {
        self.check_earlier_type(part)?;
        let depth = 1 + part.declaration().map_or(0, |part| self.depths[part.index()]);
        require!(depth <= MAX_TYPE_DEPTH, "types nest more than {MAX_TYPE_DEPTH} deep");
        let own = &mut self.depths[self.global.index()];
        *own = depth.max(*own);
        Ok(())
    }

    /// Only a pointer may be named early, so every cycle of types passes a pointer and a composite.
    fn check_earlier_type(&self, ty: Type) -> Rule {
        let globals = self.globals;
        check_type(globals, ty)?;
        let is_forward_pointer =
            || globals.pointer(ty).is_some_and(|(_, pointee)| globals.pointer(pointee).is_none());
        require!(
            ty.declaration() < Some(self.global) || is_forward_pointer(),
            "{} is used before it is declared",
            names::ty(globals, ty)
        );
        Ok(())
    }

    fn earlier_value_type(&self, global: Global) -> Rule<Type> {
        let name = || names::global(self.globals, global);
        let def = check_global(self.globals, global)?;
        require!(global < self.global, "{} is used before it is declared", name());
        let Some(ty) = def.value_type() else { fail!("{} is not a value", name()) };
        Ok(ty)
    }

    fn check_length(&self, length: Global) -> Rule {
        let ty = self.earlier_value_type(length)?;
        let is_length = match self.globals.get(length) {
            Some(GlobalDef::Constant(constant)) if ty.is_int() && ty.lanes() == 1 => {
                let is_negative =
                    ty.kind() == Some(phiweb_ir::Kind::Signed) && constant.signed(0) < 0;
                constant.lanes() != [0] && !is_negative
            }
            Some(GlobalDef::Carried(..)) => composites::is_index(self.globals, ty),
            _ => false,
        };
        require!(is_length, "an array's length must be a positive integer constant");
        Ok(())
    }

    fn check_variable(&self, ty: Type, initializer: Option<Global>) -> Rule {
        let Some((class, pointee)) = self.globals.pointer(ty) else {
            fail!("a variable's type must be a pointer")
        };
        require!(class != StorageClass::FUNCTION, "a global variable cannot be a function's local");
        require!(pointee != Type::VOID, "a variable cannot hold void");
        initializer.map_or(Ok(()), |initializer| {
            let found = self.earlier_value_type(initializer)?;
            check_same(self.globals, "the initializer", found, pointee)
        })
    }
}

fn check_signature(globals: &Globals, signature: &Signature) -> Rule {
    check_type(globals, signature.result())?;
    signature.parameters().iter().try_for_each(|&ty| check_data_type(globals, "a parameter", ty))
}

/// The words of an opaque function must be whole instructions, from its first to its last.
fn check_framing(words: &[u32]) -> Rule {
    require!(words.first() == Some(&OP_FUNCTION), "the words do not start with OpFunction");
    let mut rest = words;
    while rest != [OP_FUNCTION_END] {
        let count = rest.first().map_or(0, |head| (head >> 16) as usize);
        require!(
            (1..rest.len()).contains(&count),
            "the words are not whole instructions that end with OpFunctionEnd"
        );
        rest = &rest[count..];
    }
    Ok(())
}
