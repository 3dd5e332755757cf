//! Printing what stands outside function bodies.

use super::{List, Printer, label_at, write_constant, write_name, write_named};
use crate::text::labels::is_label_byte;
use crate::text::literal::write_string;
use crate::{Global, GlobalDef, Globals, Signature, SpirvNames, Type, TypeDef};
use std::fmt::{self, Display, Formatter};

const WORDS_PER_LINE: usize = 8;

/// An anonymous label: the global's SPIR-V id, then a hint at what it is.
pub(super) fn describe(globals: &Globals, global: Global) -> String {
    let id = globals.spirv_id(global).unwrap_or(0);
    let of = |ty: Type| match ty.declaration().map(|part| globals.name(part)) {
        None => format!("_{ty}"),
        Some(Some(name)) if name.len() <= 32 && name.bytes().all(is_label_byte) => {
            format!("_{name}")
        }
        Some(_) => String::new(),
    };
    match globals.get(global) {
        Some(GlobalDef::Type(def)) => match *def {
            TypeDef::Builtin(ty) => format!("{id}{}", of(ty)),
            TypeDef::Matrix(column, _) => format!("{id}_matrix{}", of(column)),
            TypeDef::Array(part, _) | TypeDef::RuntimeArray(part) => {
                format!("{id}_array{}", of(part))
            }
            TypeDef::Struct(_) => format!("{id}_struct"),
            TypeDef::Pointer(_, pointee) => format!("{id}_ptr{}", of(pointee)),
            TypeDef::Carried(_) => format!("{id}_type"),
        },
        _ => id.to_string(),
    }
}

impl Printer<'_> {
    /// Returns whether there was anything to write.
    pub(super) fn write_header(&self, out: &mut Formatter<'_>) -> Result<bool, fmt::Error> {
        let globals = self.globals;
        if let Some((major, minor)) = globals.spirv_version() {
            writeln!(out, "spirv {major}.{minor} !generator({:#x})", globals.spirv_generator())?;
        }
        if let Some(bound) = globals.hidden_id_bound() {
            writeln!(out, "hidden_ids {bound}")?;
        }
        for directive in globals.directives() {
            self.write_carried(out, directive)?;
            out.write_str("\n")?;
        }
        Ok(globals.spirv_version().is_some()
            || globals.hidden_id_bound().is_some()
            || !globals.directives().is_empty())
    }

    pub(super) fn write_global(&self, out: &mut Formatter<'_>, global: Global) -> fmt::Result {
        let Some(def) = self.globals.get(global) else { return Ok(()) };
        self.global(global).fmt(out)?;
        if let Some(ty) = def.value_type() {
            write!(out, ": {}", self.ty(ty))?;
        }
        out.write_str(" = ")?;
        match def {
            GlobalDef::Type(def) => self.write_type_def(out, def)?,
            GlobalDef::Constant(constant) => {
                out.write_str("const")?;
                write_constant(out, *constant)?;
            }
            GlobalDef::Composite(_, parts) => {
                out.write_str("composite")?;
                List::after(" ").extend(out, parts.iter().map(|&part| self.global(part)))?;
            }
            GlobalDef::Null(_) => out.write_str("null")?,
            GlobalDef::Undef(_) => out.write_str("undef")?,
            GlobalDef::Variable(_, initializer) => {
                out.write_str("variable")?;
                List::after(" ").extend(out, initializer.map(|global| self.global(global)))?;
            }
            GlobalDef::Function(signature) => self.write_signature(out, "import", signature)?,
            GlobalDef::OpaqueFunction(signature, words) => {
                self.write_signature(out, "opaque", signature)?;
                for line in words.chunks(WORDS_PER_LINE) {
                    let hex =
                        line.iter().map(|word| fmt::from_fn(move |out| write!(out, "{word:#x}")));
                    List::after(",\n    ").extend(out, hex)?;
                }
            }
            GlobalDef::Carried(_, carried) => self.write_carried(out, carried)?,
        }
        self.write_global_attributes(out, global)?;
        out.write_str("\n")
    }

    fn write_signature(
        &self,
        out: &mut Formatter<'_>,
        keyword: &str,
        signature: &Signature,
    ) -> fmt::Result {
        write!(out, "{keyword} (")?;
        List::after("").extend(out, signature.parameters().iter().map(|&ty| self.ty(ty)))?;
        out.write_str(")")?;
        self.write_result_type(out, signature.result())
    }

    fn write_type_def(&self, out: &mut Formatter<'_>, def: &TypeDef) -> fmt::Result {
        out.write_str("type ")?;
        match def {
            TypeDef::Builtin(ty) => self.ty(*ty).fmt(out),
            TypeDef::Matrix(column, count) => write!(out, "matrix {}, {count}", self.ty(*column)),
            TypeDef::Array(element, length) => {
                write!(out, "array {}, {}", self.ty(*element), self.global(*length))
            }
            TypeDef::RuntimeArray(element) => write!(out, "runtime_array {}", self.ty(*element)),
            TypeDef::Struct(members) => {
                out.write_str("struct")?;
                List::after(" ").extend(out, members.iter().map(|&member| self.ty(member)))
            }
            TypeDef::Pointer(class, pointee) => {
                out.write_str("pointer ")?;
                write_named(out, Some(SpirvNames::StorageClass), class.number())?;
                write!(out, ", {}", self.ty(*pointee))
            }
            TypeDef::Carried(carried) => self.write_carried(out, carried),
        }
    }

    /// Each member gets a line, as far as the order of the names and of the decorations allows.
    pub(super) fn write_global_attributes(
        &self,
        out: &mut Formatter<'_>,
        global: Global,
    ) -> fmt::Result {
        let (globals, label) = (self.globals, label_at(&self.labels, global.index()));
        let name = globals.name(global);
        if let Some(name) = name.filter(|name| self.namespace.needs_attribute(name, label)) {
            write_name(out, name)?;
        }
        let label_holds_id = self.namespace.from_spirv && name.is_none();
        if let Some(id) = globals.spirv_id(global).filter(|_| !label_holds_id) {
            write!(out, " !id({id})")?;
        }
        let signature = globals.get(global).and_then(GlobalDef::signature);
        if let Some(control @ 1..) = signature.map(Signature::control) {
            write!(out, " !control({control})")?;
        }

        let mut line = None;
        let mut move_to = |out: &mut Formatter<'_>, member: Option<u32>| {
            let is_new = std::mem::replace(&mut line, member) != member;
            if is_new { out.write_str("\n   ") } else { Ok(()) }
        };
        let mut decorations = globals.decorations(global).iter().peekable();
        let mut names = globals.member_names(global).peekable();
        loop {
            let next_named = names.peek().map(|&(member, _)| member);
            if let Some(decoration) =
                decorations.next_if(|next| next_named.is_none() || next.member() < next_named)
            {
                move_to(out, decoration.member())?;
                self.write_decoration(out, decoration)?;
            } else if let Some((member, name)) = names.next() {
                move_to(out, Some(member))?;
                write!(out, " !name[{member}]({})", fmt::from_fn(|out| write_string(out, name)))?;
            } else {
                return Ok(());
            }
        }
    }
}
