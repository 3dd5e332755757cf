//! Parsing. Globals and blocks are numbered by a quick look ahead, so that they may be mentioned
//! before they are defined and still keep their order.

mod attributes;
mod function;
mod globals;
mod instruction;
mod scanner;

use super::labels::Namespace;
use super::vocabulary::{argument_names, builtin_type};
use crate::{Arg, Constant, Global, Local, Module, ParseError, SpirvNames, Type};
use hashbrown::HashMap;
use scanner::{Parsed, Scanner, Word};

/// Reads the text format. The result has not been verified.
///
/// ```
/// let error = phiweb_ir::parse("fn @f() {\nentry:\n  jump exit\n}").unwrap_err();
/// assert_eq!(error.to_string(), "3:8: there is no block `exit`\n 3 |   jump exit\n   |        ^");
/// ```
pub fn parse(text: &str) -> Result<Module, ParseError> {
    Parser::new(text, None).run().map(|parser| parser.module)
}

/// As [`parse`], and tells where everything stands in the text.
pub fn parse_with_source_map(text: &str) -> Result<(Module, SourceMap), ParseError> {
    let parser = Parser::new(text, Some(SourceMap::default())).run()?;
    Ok((parser.module, parser.source_map.unwrap_or_default()))
}

/// Where the parts of a parsed module stand, as byte offsets for [`ParseError::new`].
#[derive(Clone, Debug, Default)]
pub struct SourceMap(HashMap<(Global, Option<Local>), usize>);

impl SourceMap {
    /// Where a global is declared.
    pub fn global(&self, global: Global) -> Option<usize> {
        self.0.get(&(global, None)).copied()
    }

    /// Where an instruction, parameter, register or block of `function` stands.
    pub fn local(&self, function: Global, local: impl Into<Local>) -> Option<usize> {
        self.0.get(&(function, Some(local.into()))).copied()
    }
}

#[derive(Clone, Copy)]
struct Declared {
    global: Global,
    at: usize,
    is_type: bool,
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    module: Module,
    declared: HashMap<&'a str, Declared>,
    source_map: Option<SourceMap>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, source_map: Option<SourceMap>) -> Self {
        Self {
            scanner: Scanner::new(text),
            module: Module::new(),
            declared: HashMap::new(),
            source_map,
        }
    }

    fn run(mut self) -> Parsed<Self> {
        self.declare_globals();
        self.header()?;
        while self.scanner.peek().is_some() {
            self.item()?;
            self.scanner.end_line()?;
        }
        Ok(self)
    }

    fn namespace(&self) -> Namespace {
        Namespace { from_spirv: self.module.globals().spirv_version().is_some(), of_blocks: false }
    }

    fn record(&mut self, global: Global, local: Option<Local>, at: usize) {
        if let Some(map) = &mut self.source_map {
            map.0.insert((global, local), at);
        }
    }

    fn fail<T>(&self, at: usize, message: impl std::fmt::Display) -> Parsed<T> {
        Err(self.scanner.error(at, message))
    }

    fn look_up(&self, label: Word<'a>) -> Parsed<Declared> {
        match self.declared.get(label.text) {
            Some(&declared) => Ok(declared),
            None => self.fail(label.at, format_args!("`@{label}` is never defined")),
        }
    }

    /// A global that is not a type.
    fn global(&mut self) -> Parsed<Global> {
        let label = self.scanner.label(b'@')?;
        match self.look_up(label)? {
            Declared { is_type: true, .. } => {
                self.fail(label.at, format_args!("`@{label}` is a type"))
            }
            Declared { global, .. } => Ok(global),
        }
    }

    fn ty(&mut self) -> Parsed<Type> {
        if let Some(label) = self.scanner.eat_label(b'@') {
            return match self.look_up(label)? {
                Declared { is_type: true, global, .. } => Ok(Type::declared_by(global)),
                _ => self.fail(
                    label.at,
                    format_args!(
                        "`@{label}` is not a declared type; built-in ones are written as `i32` is"
                    ),
                ),
            };
        }
        let ty = builtin_type(self.scanner.peek_word())
            .ok_or_else(|| self.scanner.expected("a type, such as `i32`, `bool` or `f32x4`"))?;
        self.scanner.eat_word();
        Ok(ty)
    }

    /// `: type`, for something that holds a value.
    fn value_type(&mut self) -> Parsed<Type> {
        if !self.scanner.eat(b':') {
            return Err(self.scanner.expected("`:` and a type"));
        }
        let at = self.scanner.offset();
        match self.ty()? {
            Type::VOID => self.fail(at, "a value or register cannot be void"),
            ty => Ok(ty),
        }
    }

    fn result_type(&mut self) -> Parsed<Type> {
        if self.scanner.eat_arrow() { self.ty() } else { Ok(Type::VOID) }
    }

    /// Any number of items, up to the attributes or the end of the line.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let (mut items, mut more) = (Vec::new(), !self.scanner.at_end_of_arguments());
        while more {
            items.push(item(self)?);
            more = self.scanner.eat_comma();
        }
        Ok(items)
    }

    fn parenthesised<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.scanner.expect(b'(')?;
        let items = if self.scanner.peek() == Some(b')') { Vec::new() } else { self.list(item)? };
        self.scanner.expect(b')')?;
        Ok(items)
    }

    fn constant(&mut self, ty: Type) -> Parsed<Constant> {
        let at = self.scanner.offset();
        if !ty.is_numeric() {
            return self.fail(at, "`const` gives only scalars and vectors");
        }
        let lanes = self.list(|this| {
            let literal = this.scanner.literal()?;
            this.scanner.bits_of(literal, ty)
        })?;
        if lanes.len() != ty.lanes() {
            let (wanted, found) = (ty.lanes(), lanes.len());
            return self
                .fail(at, format_args!("{ty} takes a literal a lane: {wanted}, not {found}"));
        }
        Ok(Constant::new(ty, lanes))
    }

    fn opcode(&mut self, wanted: &str) -> Parsed<u16> {
        let word = self.scanner.peek_word();
        let opcode =
            SpirvNames::Opcode.number(word).or_else(|| word.strip_prefix("Op")?.parse().ok());
        let opcode = opcode
            .and_then(|opcode| u16::try_from(opcode).ok())
            .ok_or_else(|| self.scanner.expected(wanted))?;
        self.scanner.eat_word();
        Ok(opcode)
    }

    fn eat_named(&mut self, names: SpirvNames) -> Option<u32> {
        let number = names.number(self.scanner.peek_word())?;
        self.scanner.eat_word();
        Some(number)
    }

    /// An opcode and its arguments. `operand` takes those that are values or registers.
    fn carried(
        &mut self,
        wanted: &str,
        mut operand: impl FnMut(&mut Self) -> Parsed<Arg>,
    ) -> Parsed<(u16, Vec<Arg>)> {
        let (opcode, mut position) = (self.opcode(wanted)?, 0);
        let args = self.list(|this| {
            position += 1;
            match this.scanner.peek() {
                Some(b'%' | b'$') => operand(this),
                _ => this.arg(argument_names(opcode, position - 1)),
            }
        })?;
        Ok((opcode, args))
    }

    fn arg(&mut self, names: Option<SpirvNames>) -> Parsed<Arg> {
        if let Some(number) = names.and_then(|names| self.eat_named(names)) {
            return Ok(Arg::Word(number));
        }
        if let Some(label) = self.scanner.eat_label(b'@') {
            let Declared { global, is_type, .. } = self.look_up(label)?;
            return Ok(if is_type {
                Arg::Type(Type::declared_by(global))
            } else {
                Arg::Global(global)
            });
        }
        match self.scanner.peek() {
            Some(b'"') => Ok(Arg::Text(self.scanner.string()?.into())),
            _ if self.scanner.at_number() => self.scanner.number().map(Arg::Word),
            _ if builtin_type(self.scanner.peek_word()).is_some() => self.ty().map(Arg::Type),
            _ => Err(self.scanner.expected("a number, a string, a type or a global")),
        }
    }
}
