//! Printing a function body.

use super::{List, Printer, label_at, write_constant, write_name, write_opcode};
use crate::text::labels::{Label, Namespace, Wish};
use crate::text::literal::display_literal;
use crate::text::vocabulary::{EFFECTS, FLAGS};
use crate::{
    Arg, Block, Effects, Flags, Function, Global, Index, Inst, Local, Op, Operand, Source, Type,
};
use std::fmt::{self, Display, Formatter};

/// Displays a function, or parts of it with the same labels. [`Printer::function`] makes one.
#[derive(Debug)]
pub struct FunctionPrinter<'a> {
    printer: &'a Printer<'a>,
    function: &'a Function,
    values: Vec<Label<'a>>,
    registers: Vec<Label<'a>>,
    blocks: Vec<Label<'a>>,
}

impl<'a> FunctionPrinter<'a> {
    pub(super) fn new(printer: &'a Printer<'a>, function: &'a Function) -> Self {
        let wish = |local: Local| function.name(local).map_or(Wish::Number, Wish::Name);
        let results = function.all_insts().filter_map(|inst| function.result(inst));
        let values = function.parameters().iter().copied().chain(results);
        let values = values.map(|value| (value.index(), wish(value.into())));
        let registers =
            function.registers().map(|register| (register.index(), wish(register.into())));
        let blocks = function.blocks().map(|block| (block.index(), wish(block.into())));
        let namespace = printer.namespace;
        Self {
            printer,
            function,
            values: namespace.assign(function.inst_bound(), values),
            registers: namespace.assign(function.register_bound(), registers),
            blocks: Namespace { of_blocks: true, ..namespace }
                .assign(function.block_bound(), blocks),
        }
    }

    fn sigil_and_label(&self, local: Local) -> (&'static str, &Label<'a>) {
        match local {
            Local::Value(value) => ("%", label_at(&self.values, value.index())),
            Local::Register(register) => ("$", label_at(&self.registers, register.index())),
            Local::Block(block) => ("", label_at(&self.blocks, block.index())),
        }
    }

    /// The label of a value, register or block, with its `%` or `$`.
    pub fn label(&self, local: impl Into<Local>) -> impl Display {
        let (sigil, label) = self.sigil_and_label(local.into());
        fmt::from_fn(move |out| {
            out.write_str(sigil)?;
            label.fmt(out)
        })
    }

    /// An operand, with its index and swizzle.
    pub fn operand(&self, operand: Operand) -> impl Display {
        fmt::from_fn(move |out| self.write_operand(out, operand))
    }

    /// An instruction, on one line with no indent and no line break.
    pub fn inst(&self, inst: Inst) -> impl Display {
        fmt::from_fn(move |out| self.write_inst(out, inst))
    }

    fn write_operand(&self, out: &mut Formatter<'_>, operand: Operand) -> fmt::Result {
        match operand.source() {
            Source::Value(value) => self.label(value).fmt(out)?,
            Source::Register(register) => self.label(register).fmt(out)?,
        }
        match operand.index() {
            Some(Index::Number(number)) => write!(out, "[{number}]")?,
            Some(Index::Dynamic(index)) => write!(out, "[{}]", self.operand(index))?,
            None => {}
        }
        operand.swizzle().fmt(out)
    }

    fn write_inst(&self, out: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        let function = self.function;
        let (op, ty) = (function.op(inst), function.result_type(inst));
        if let Some(destination) = function.destination(inst) {
            write!(out, "{} = ", self.operand(destination.operand()))?;
        } else if ty != Type::VOID {
            write!(out, "{}: {} = ", self.label(inst), self.printer.ty(ty))?;
        }
        out.write_str(op.name())?;
        self.write_arguments(out, inst)?;

        if op == Op::Carried {
            write_effects(out, function.effects(inst))?;
        }
        write_flags(out, function.flags(inst))?;
        // What writes a register goes by the register's name.
        let is_named = function.destination(inst).is_none()
            && (ty != Type::VOID || self.printer.namespace.from_spirv);
        if is_named {
            self.write_name(out, inst.into())?;
        }
        self.write_decorations(out, inst.into())?;
        self.write_location(out, inst)
    }

    fn write_location(&self, out: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        match self.function.location(inst) {
            Some(at) => {
                write!(
                    out,
                    " !at({}, {}, {})",
                    self.printer.global(at.file()),
                    at.line(),
                    at.column()
                )
            }
            None => Ok(()),
        }
    }

    fn write_arguments(&self, out: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        let (function, mut list) = (self.function, List::after(" "));
        let mut operands = function.operands(inst).iter().map(|&operand| self.operand(operand));
        let target = |&word: &u32| self.label(Block::from_raw(word));
        let global = |word: u32| self.printer.global(Global::from_raw(word));
        if let Some(constant) = function.constant_of(inst).filter(|c| c.ty().is_numeric()) {
            return write_constant(out, constant);
        }
        if let Some(carried) = function.carried(inst) {
            out.write_str(" ")?;
            write_opcode(out, carried.opcode())?;
            for (arg, text) in carried.args().iter().zip(self.printer.carried_args(&carried)) {
                match (*arg == Arg::Operand).then(|| operands.next()).flatten() {
                    Some(operand) => list.push(out, operand)?,
                    None => list.push(out, text)?,
                }
            }
            return list.extend(out, operands);
        }
        match (function.op(inst), function.words(inst)) {
            (Op::Global, &[word]) => list.push(out, global(word)),
            (Op::Call, &[word]) => {
                write!(out, " {}(", global(word))?;
                List::after("").extend(out, operands)?;
                out.write_str(")")
            }
            (Op::Phi, _) => function.phi_sources(inst).try_for_each(|(block, source)| {
                list.push(out, format_args!("[{}: {}]", self.label(block), self.operand(source)))
            }),
            (Op::Jump | Op::Branch, words) => {
                let (targets, weights) = words.split_at(words.len().min(2));
                list.extend(out, operands)?;
                list.extend(out, targets.iter().map(target))?;
                list.extend(out, weights)
            }
            (Op::Switch, [default, ..]) => {
                list.extend(out, operands)?;
                list.push(out, target(default))?;
                let ty = self.selector_type(inst);
                function.switch_cases(inst).try_for_each(|(bits, block)| {
                    let literal = display_literal(ty, bits);
                    list.push(out, format_args!("[{literal}: {}]", self.label(block)))
                })
            }
            (_, words) => {
                list.extend(out, operands)?;
                list.extend(out, words)
            }
        }
    }

    fn selector_type(&self, switch: Inst) -> Type {
        let selector =
            self.function.operands(switch).first().filter(|selector| match selector.source() {
                Source::Value(value) => value.index() < self.function.inst_bound(),
                Source::Register(register) => self.function.has_register(register),
            });
        selector.map_or(Type::VOID, |&selector| self.function.type_of(selector))
    }

    fn write_name(&self, out: &mut Formatter<'_>, local: Local) -> fmt::Result {
        let Some(name) = self.function.name(local) else { return Ok(()) };
        let namespace =
            Namespace { of_blocks: matches!(local, Local::Block(_)), ..self.printer.namespace };
        let is_lost = namespace.needs_attribute(name, self.sigil_and_label(local).1);
        if is_lost { write_name(out, name) } else { Ok(()) }
    }

    fn write_decorations(&self, out: &mut Formatter<'_>, local: Local) -> fmt::Result {
        let mut decorations = self.function.decorations(local).iter();
        decorations.try_for_each(|decoration| self.printer.write_decoration(out, decoration))
    }

    fn write_annotations(&self, out: &mut Formatter<'_>, local: Local) -> fmt::Result {
        self.write_name(out, local)?;
        self.write_decorations(out, local)
    }

    fn write_head(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (function, printer) = (self.function, self.printer);
        write!(out, "fn {}(", printer.global(function.global()))?;
        let mut list = List::after("");
        for &value in function.parameters() {
            let ty = printer.ty(function.type_of(value));
            list.push(out, format_args!("{}: {ty}", self.label(value)))?;
            write_flags(out, function.flags(Inst::defining(value)))?;
            self.write_annotations(out, value.into())?;
            self.write_location(out, Inst::defining(value))?;
        }
        out.write_str(")")?;
        printer.write_result_type(out, function.return_type())?;
        printer.write_global_attributes(out, function.global())?;
        out.write_str(" {\n")
    }

    fn write_block_head(&self, out: &mut Formatter<'_>, block: Block) -> fmt::Result {
        write!(out, "{}:", self.label(block))?;
        if let Some(merge) = self.function.merge(block) {
            let mut list = List::after(if merge.continue_target().is_some() {
                " !loop("
            } else {
                " !selection("
            });
            list.push(out, self.label(merge.block()))?;
            list.extend(out, merge.continue_target().map(|target| self.label(target)))?;
            if merge.control() != [0] {
                list.extend(out, merge.control())?;
            }
            out.write_str(")")?;
        }
        self.write_annotations(out, block.into())?;
        out.write_str("\n")
    }
}

fn write_flags(out: &mut Formatter<'_>, flags: Flags) -> fmt::Result {
    flags.iter().filter_map(|flag| FLAGS.word(flag)).try_for_each(|word| write!(out, " !{word}"))
}

fn write_effects(out: &mut Formatter<'_>, effects: Effects) -> fmt::Result {
    if effects.is_empty() {
        out.write_str(" !pure")?;
    } else if !effects.is_all() {
        List::after(" !effects(")
            .extend(out, effects.iter().filter_map(|bit| EFFECTS.word(bit)))?;
        out.write_str(")")?;
    }
    Ok(())
}

impl Display for FunctionPrinter<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let function = self.function;
        self.write_head(out)?;
        for register in function.registers() {
            let ty = self.printer.ty(function.register_type(register));
            write!(out, "  reg {}: {ty}", self.label(register))?;
            if let Some(length) = function.array_length(register) {
                write!(out, "[{length}]")?;
            }
            write_flags(out, function.register_flags(register))?;
            self.write_annotations(out, register.into())?;
            out.write_str("\n")?;
        }
        for block in function.blocks() {
            self.write_block_head(out, block)?;
            for inst in function.insts(block) {
                out.write_str("  ")?;
                self.write_inst(out, inst)?;
                out.write_str("\n")?;
            }
        }
        out.write_str("}\n")
    }
}
