//! Parsing a function's head, registers and blocks.

use super::Parser;
use super::scanner::{Parsed, Word};
use crate::{Block, Function, GlobalDef, Inst, Merge, Register, Signature, Swizzle, Type, Value};
use hashbrown::HashMap;

/// A function, while it is being read.
pub(super) struct Body<'a> {
    pub(super) function: Function,
    pub(super) values: HashMap<&'a str, Value>,
    pub(super) registers: HashMap<&'a str, Register>,
    blocks: HashMap<&'a str, Block>,
    /// The values that were used before their definition, each with its first use.
    pub(super) awaited: Vec<(Word<'a>, Value)>,
    /// Switches and their literals, which wait for the selector's type.
    pub(super) switches: Vec<(Inst, Vec<Word<'a>>)>,
    /// Selects of vectors, which wait for the condition's type.
    pub(super) selects: Vec<Inst>,
}

impl<'a> Parser<'a> {
    pub(super) fn function(&mut self) -> Parsed<()> {
        let mut body = self.head()?;
        self.scanner.skip_line_breaks();
        self.scanner.expect(b'{')?;
        self.scanner.end_line()?;
        self.declare_blocks(&mut body)?;
        let mut current = None;
        while current.is_none() || !self.scanner.eat(b'}') {
            if let Some(label) = self.scanner.eat_block_label() {
                current = Some(self.block_head(&mut body, label)?);
            } else if self.scanner.peek_word() == "reg" {
                if current.is_some() {
                    return self.fail(
                        self.scanner.offset(),
                        "registers are declared before the first block",
                    );
                }
                self.register(&mut body)?;
            } else if let Some(block) = current {
                self.instruction(&mut body, block)?;
            } else {
                return Err(self.scanner.expected("`reg` or a block's label, such as `entry:`"));
            }
            self.scanner.end_line()?;
        }
        self.finish_body(body)
    }

    fn head(&mut self) -> Parsed<Body<'a>> {
        let label = self.scanner.label(b'@')?;
        let global = self.defined_here(label)?;
        let parameters = self.parenthesised(|this| {
            let (label, ty, mut location) = (this.scanner.label(b'%')?, this.value_type()?, None);
            let attributes = this.attributes(true, |this, word| {
                if word == "at" {
                    location = Some(this.argument(Self::location)?);
                }
                Ok(word == "at")
            })?;
            Ok((label, ty, attributes, location))
        })?;
        let types: Vec<_> = parameters.iter().map(|parameter| parameter.1).collect();
        let result = self.result_type()?;
        let mut body = Body {
            function: Function::new(global, &types, result),
            values: HashMap::new(),
            registers: HashMap::new(),
            blocks: HashMap::new(),
            awaited: Vec::new(),
            switches: Vec::new(),
            selects: Vec::new(),
        };
        self.finish_global(global, label, GlobalDef::Function(Signature::new(types, result, 0)))?;
        for (position, (label, _, attributes, location)) in parameters.into_iter().enumerate() {
            let value = body.function.parameters()[position];
            if body.values.insert(label.text, value).is_some() {
                return self.fail(label.at, format_args!("`%{label}` is defined twice"));
            }
            body.function.set_flags(Inst::defining(value), attributes.flags);
            body.function.set_location(Inst::defining(value), location);
            self.annotate(&mut body.function, value.into(), label, attributes);
        }
        Ok(body)
    }

    /// Numbers the blocks, from the labels up to the closing brace.
    fn declare_blocks(&self, body: &mut Body<'a>) -> Parsed<()> {
        let (mut ahead, mut lines) = (self.scanner, 0);
        while !matches!(ahead.peek(), None | Some(b'}')) {
            if let Some(label) = ahead.eat_block_label() {
                let function = &mut body.function;
                let block =
                    if body.blocks.is_empty() { function.entry() } else { function.add_block() };
                if body.blocks.insert(label.text, block).is_some() {
                    return self.fail(label.at, format_args!("block `{label}` is defined twice"));
                }
            } else if ahead.peek_word() == "fn" {
                break;
            }
            ahead.skip_line();
            lines += 1;
        }
        let insts = lines - body.blocks.len();
        body.function.reserve(0, insts, 2 * insts);
        Ok(())
    }

    pub(super) fn block(&mut self, body: &Body<'a>) -> Parsed<Block> {
        let label = self.scanner.word("a block's label")?;
        self.block_labelled(body, label)
    }

    fn block_labelled(&self, body: &Body<'a>, label: Word<'a>) -> Parsed<Block> {
        match body.blocks.get(label.text) {
            Some(&block) => Ok(block),
            None => self.fail(label.at, format_args!("there is no block `{label}`")),
        }
    }

    fn block_head(&mut self, body: &mut Body<'a>, label: Word<'a>) -> Parsed<Block> {
        let (block, mut merge) = (self.block_labelled(body, label)?, None);
        let attributes = self.attributes(false, |this, word| {
            let is_merge = matches!(word, "loop" | "selection");
            if is_merge {
                merge = Some(this.argument(|this| this.merge(body, word == "loop"))?);
            }
            Ok(is_merge)
        })?;
        body.function.set_merge(block, merge);
        self.annotate(&mut body.function, block.into(), label, attributes);
        Ok(block)
    }

    fn merge(&mut self, body: &Body<'a>, is_loop: bool) -> Parsed<Merge> {
        let (block, mut continue_target, mut control) = (self.block(body)?, None, vec![0]);
        if is_loop {
            self.scanner.comma()?;
            continue_target = Some(self.block(body)?);
        }
        if self.scanner.eat_comma() {
            control = self.list(|this| this.scanner.number())?;
        }
        Ok(Merge::new(block, continue_target, control))
    }

    fn register(&mut self, body: &mut Body<'a>) -> Parsed<()> {
        self.scanner.eat_word();
        let (label, ty) = (self.scanner.label(b'$')?, self.value_type()?);
        let register = match self.subscript()? {
            Some(length) => body.function.add_array_register(ty, length),
            None => body.function.add_register(ty),
        };
        if body.registers.insert(label.text, register).is_some() {
            return self.fail(label.at, format_args!("`${label}` is declared twice"));
        }
        let attributes = self.attributes(true, |_, _| Ok(false))?;
        body.function.set_register_flags(register, attributes.flags);
        self.annotate(&mut body.function, register.into(), label, attributes);
        Ok(())
    }

    fn finish_body(&mut self, body: Body<'a>) -> Parsed<()> {
        let Body { mut function, awaited, switches, selects, .. } = body;
        let is_undefined = |value: Value| function.block_of(Inst::defining(value)).is_none();
        if let Some((label, _)) = awaited.iter().find(|(_, value)| is_undefined(*value)) {
            return self.fail(label.at, format_args!("`%{label}` is never defined"));
        }
        for (switch, literals) in switches {
            let ty = function.type_of(function.operands(switch)[0]);
            for (case, &literal) in literals.iter().enumerate() {
                if !ty.is_int() {
                    return self.fail(literal.at, "the selector of a switch must be an integer");
                }
                let (bits, low) =
                    (self.scanner.bits_of(literal, ty)?, 1 + literals.len() + 2 * case);
                function.set_word(switch, low, bits as u32);
                function.set_word(switch, low + 1, (bits >> 32) as u32);
            }
        }
        selects.into_iter().for_each(|select| spread_condition(&mut function, select));
        self.module.parts_mut().1.push(function);
        Ok(())
    }
}

/// In text, one `bool` may choose for all lanes. In the IR each lane has its own.
fn spread_condition(function: &mut Function, select: Inst) {
    let Some(&condition) = function.operands(select).first() else { return };
    if function.type_of(condition) == Type::BOOL {
        let lanes = std::iter::repeat_n(0, function.result_type(select).lanes());
        let spread = condition.swizzle().then(Swizzle::new(lanes));
        function.set_operand(select, 0, condition.with_swizzle(spread));
    }
}
