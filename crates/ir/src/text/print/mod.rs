//! Printing. Invalid code prints too, so that it can be shown in an error.

mod function;
mod globals;

pub use function::FunctionPrinter;

use super::labels::{Label, Namespace, Wish};
use super::literal::{display_literal, write_string};
use super::vocabulary::{argument_names, decoration_argument_names, is_glsl};
use crate::{
    Arg, Carried, Constant, Decoration, Function, Global, Globals, Module, SpirvNames, Type,
};
use std::fmt::{self, Display, Formatter};

/// Prints parts of a module. Making one takes time in proportion to the number of globals.
///
/// ```
/// let module = phiweb_ir::parse("fn @f(%x: i32) -> i32 {\nentry:\n  ret %x\n}\n")?;
/// let (printer, function) = (phiweb_ir::Printer::new(module.globals()), &module.functions()[0]);
/// let printer = printer.function(function);
/// assert_eq!(printer.to_string(), module.to_string());
/// assert_eq!(printer.inst(function.all_insts().next().unwrap()).to_string(), "ret %x");
/// # Ok::<(), phiweb_ir::ParseError>(())
/// ```
#[derive(Debug)]
pub struct Printer<'a> {
    globals: &'a Globals,
    namespace: Namespace,
    labels: Vec<Label<'a>>,
}

impl<'a> Printer<'a> {
    /// A printer for the module with these declarations.
    pub fn new(globals: &'a Globals) -> Self {
        Self::in_order(globals, globals.iter().map(|(global, _)| global))
    }

    fn in_order(globals: &'a Globals, order: impl Iterator<Item = Global>) -> Self {
        let namespace =
            Namespace { from_spirv: globals.spirv_version().is_some(), of_blocks: false };
        let wishes = order.map(|global| {
            let wish = match globals.name(global) {
                Some(name) => Wish::Name(name),
                None if namespace.from_spirv => Wish::Stem(globals::describe(globals, global)),
                None => Wish::Stem(global.index().to_string()),
            };
            (global.index(), wish)
        });
        Self { globals, namespace, labels: namespace.assign(globals.bound(), wishes) }
    }

    /// Chooses the labels of one function, to print it or parts of it.
    pub fn function<'b>(&'b self, function: &'b Function) -> FunctionPrinter<'b> {
        FunctionPrinter::new(self, function)
    }

    /// A global's label, with its `@`.
    pub fn global(&self, global: Global) -> impl Display + '_ {
        fmt::from_fn(move |out| write!(out, "@{}", label_at(&self.labels, global.index())))
    }

    /// A type.
    pub fn ty(&self, ty: Type) -> impl Display + '_ {
        fmt::from_fn(move |out| match ty.declaration() {
            Some(global) => self.global(global).fmt(out),
            None => ty.fmt(out),
        })
    }

    fn arg<'b>(&'b self, arg: &'b Arg, names: Option<SpirvNames>) -> impl Display + 'b {
        fmt::from_fn(move |out| match arg {
            Arg::Word(word) => write_named(out, names, *word),
            Arg::Text(text) => write_string(out, text),
            Arg::Type(ty) => self.ty(*ty).fmt(out),
            Arg::Global(global) => self.global(*global).fmt(out),
            Arg::Operand => out.write_str("<missing operand>"),
        })
    }

    fn carried_args<'b>(&'b self, carried: &'b Carried) -> impl Iterator<Item = impl Display + 'b> {
        carried.args().iter().enumerate().map(move |(position, arg)| {
            let names = argument_names(carried.opcode(), position).filter(|names| {
                !matches!(names, SpirvNames::Glsl) || is_glsl(self.globals, &carried.args()[0])
            });
            self.arg(arg, names)
        })
    }

    fn write_carried(&self, out: &mut Formatter<'_>, carried: &Carried) -> fmt::Result {
        write_opcode(out, carried.opcode())?;
        List::after(" ").extend(out, self.carried_args(carried))
    }

    fn write_decoration(&self, out: &mut Formatter<'_>, decoration: &Decoration) -> fmt::Result {
        match SpirvNames::Decoration.name(decoration.kind()) {
            Some(word) => write!(out, " !{word}")?,
            None if decoration.kind() == Decoration::SOURCE_LINE => {
                out.write_str(" !declared_at")?
            }
            None => write!(out, " !Decoration{}", decoration.kind())?,
        }
        if let Some(member) = decoration.member() {
            write!(out, "[{member}]")?;
        }
        if !decoration.args().is_empty() {
            let names = decoration_argument_names(decoration.kind());
            List::after("(")
                .extend(out, decoration.args().iter().map(|arg| self.arg(arg, names)))?;
            out.write_str(")")?;
        }
        Ok(())
    }

    fn write_result_type(&self, out: &mut Formatter<'_>, ty: Type) -> fmt::Result {
        if ty == Type::VOID { Ok(()) } else { write!(out, " -> {}", self.ty(ty)) }
    }
}

fn label_at<'a, 'b>(labels: &'b [Label<'a>], row: usize) -> &'b Label<'a> {
    labels.get(row).unwrap_or(&Label::Missing)
}

fn write_opcode(out: &mut Formatter<'_>, opcode: u16) -> fmt::Result {
    match SpirvNames::Opcode.name(opcode.into()) {
        Some(name) => out.write_str(name),
        None => write!(out, "Op{opcode}"),
    }
}

fn write_named(out: &mut Formatter<'_>, names: Option<SpirvNames>, number: u32) -> fmt::Result {
    match names.and_then(|names| names.name(number)) {
        Some(name) => out.write_str(name),
        None => number.fmt(out),
    }
}

fn write_name(out: &mut Formatter<'_>, name: &str) -> fmt::Result {
    out.write_str(" !name(")?;
    write_string(out, name)?;
    out.write_str(")")
}

fn write_constant(out: &mut Formatter<'_>, constant: Constant) -> fmt::Result {
    let lanes = constant.lanes().iter();
    let literals = lanes.map(|&bits| display_literal(constant.ty(), bits));
    List::after(" ").extend(out, literals)
}

/// Writes items with commas between them.
struct List(&'static str);

impl List {
    /// `opening` comes before the first item, if there is one.
    fn after(opening: &'static str) -> Self {
        Self(opening)
    }

    fn push(&mut self, out: &mut Formatter<'_>, item: impl Display) -> fmt::Result {
        out.write_str(std::mem::replace(&mut self.0, ", "))?;
        item.fmt(out)
    }

    fn extend(
        &mut self,
        out: &mut Formatter<'_>,
        items: impl IntoIterator<Item = impl Display>,
    ) -> fmt::Result {
        items.into_iter().try_for_each(|item| self.push(out, item))
    }
}

/// The text format, which [`parse`](crate::parse) reads.
impl Display for Module {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let items = print_order(self);
        let printer = Printer::in_order(self.globals(), items.iter().map(|item| item.0));
        let mut started = printer.write_header(out)?;
        for (position, &(global, body)) in items.iter().enumerate() {
            let follows_body = position > 0 && items[position - 1].1.is_some();
            if started && (position == 0 || body.is_some() || follows_body) {
                out.write_str("\n")?;
            }
            match body {
                Some(function) => printer.function(function).fmt(out)?,
                None => printer.write_global(out, global)?,
            }
            started = true;
        }
        // An empty file is what a failed command leaves, and is refused.
        if started { Ok(()) } else { out.write_str("// An empty module.\n") }
    }
}

/// Globals stay in their order, and so do bodies, in the places of the functions that have one.
fn print_order(module: &Module) -> Vec<(Global, Option<&Function>)> {
    let with_body: hashbrown::HashSet<_> =
        module.functions().iter().map(Function::global).collect();
    let mut bodies = module.functions().iter().map(|function| (function.global(), Some(function)));
    let item = |(global, _)| {
        if with_body.contains(&global) { bodies.next() } else { Some((global, None)) }
    };
    let items: Vec<_> = module.globals().iter().filter_map(item).collect();
    let strays = bodies.filter(|(global, _)| global.index() < module.globals().bound());
    items.into_iter().chain(strays).collect()
}
