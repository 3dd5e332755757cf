//! Parsing one instruction.

use super::Parser;
use super::function::Body;
use super::scanner::{Parsed, Word};
use crate::text::vocabulary::EFFECTS;
use crate::{
    Arg, Block, Carried, Cursor, Destination, Effects, Form, Index, Inst, Instruction, Location,
    Op, Operand, Swizzle, Type,
};
use smallvec::SmallVec;

/// What follows an operation's name.
#[derive(Default)]
struct Arguments<'a> {
    operands: SmallVec<[Operand; 4]>,
    words: SmallVec<[u32; 8]>,
    carried: Option<(u16, Vec<Arg>)>,
    case_literals: Vec<Word<'a>>,
}

impl<'a> Parser<'a> {
    pub(super) fn instruction(&mut self, body: &mut Body<'a>, block: Block) -> Parsed<()> {
        let (mut label, mut ty) = (Word { text: "", at: self.scanner.offset() }, Type::VOID);
        let mut destination = None;
        match self.scanner.peek() {
            Some(b'%') => (label, ty) = (self.scanner.label(b'%')?, self.value_type()?),
            Some(b'$') => destination = Some(self.destination(body)?),
            _ => {}
        }
        if ty != Type::VOID || destination.is_some() {
            self.scanner.expect(b'=')?;
        }
        let op = self.operation()?;
        if let Some(destination) = destination {
            ty = match op.follows_mask() {
                true => body.function.type_of(destination.operand()),
                false => body.function.register_type(destination.register()),
            };
        }
        let Arguments { operands, mut words, carried, case_literals } =
            self.arguments(body, op, ty)?;

        let (mut effects, mut location) = (op.effects(), None);
        let attributes = self.attributes(true, |this, word| {
            match word {
                "at" => location = Some(this.argument(Self::location)?),
                "pure" if op == Op::Carried => effects = Effects::empty(),
                "effects" if op == Op::Carried => {
                    effects = this.parenthesised(Self::effect)?.into_iter().collect();
                }
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        if let Some((opcode, args)) = carried {
            words = Carried::new(opcode, effects, args).to_words().into();
        }

        let instruction = Instruction::new(op, ty, &operands).words(&words).writing(destination);
        let inst = self.define(body, label, instruction.flags(attributes.flags))?;
        body.function.place(inst, Cursor::End(block));
        body.function.set_location(inst, location);
        self.annotate(&mut body.function, inst.into(), label, attributes);
        if op == Op::Select && ty.lanes() > 1 {
            body.selects.push(inst);
        }
        if !case_literals.is_empty() {
            body.switches.push((inst, case_literals));
        }
        Ok(())
    }

    fn define(
        &self,
        body: &mut Body<'a>,
        label: Word<'a>,
        instruction: Instruction<'_>,
    ) -> Parsed<Inst> {
        use hashbrown::hash_map::Entry;
        if label.text.is_empty() {
            return Ok(body.function.create(instruction));
        }
        match body.values.entry(label.text) {
            Entry::Vacant(entry) => {
                Ok(Inst::defining(*entry.insert(body.function.create(instruction).value())))
            }
            Entry::Occupied(entry) => {
                let inst = Inst::defining(*entry.get());
                if body.function.block_of(inst).is_some() {
                    return self.fail(label.at, format_args!("`%{label}` is defined twice"));
                }
                body.function.replace(inst, instruction);
                Ok(inst)
            }
        }
    }

    fn operation(&mut self) -> Parsed<Op> {
        if matches!(self.scanner.peek(), None | Some(b'@')) || self.scanner.peek_word() == "fn" {
            return Err(self.scanner.expected("an instruction or `}`"));
        }
        let word = self.scanner.word("an operation")?;
        match Op::from_name(word.text).filter(|&op| op != Op::Param) {
            Some(op) => Ok(op),
            None => self.fail(word.at, format_args!("there is no operation `{word}`")),
        }
    }

    fn arguments(&mut self, body: &mut Body<'a>, op: Op, ty: Type) -> Parsed<Arguments<'a>> {
        let mut arguments = Arguments::default();
        let Arguments { operands, words, carried, case_literals } = &mut arguments;
        match op {
            Op::Const => {
                let constant = self.constant(ty)?;
                words.extend(
                    constant.lanes().iter().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]),
                );
            }
            Op::Global => words.push(self.global()?.raw()),
            Op::Call => {
                words.push(self.global()?.raw());
                operands.extend(self.parenthesised(|this| this.operand(body))?);
            }
            Op::Phi => {
                self.list(|this| {
                    this.scanner.expect(b'[')?;
                    words.push(this.block(body)?.raw());
                    this.scanner.expect(b':')?;
                    operands.push(this.operand(body)?);
                    this.scanner.expect(b']')
                })?;
            }
            Op::Jump => words.push(self.block(body)?.raw()),
            Op::Branch => {
                operands.push(self.operand(body)?);
                for _ in 0..2 {
                    self.scanner.comma()?;
                    words.push(self.block(body)?.raw());
                }
                while self.scanner.eat_comma() {
                    words.push(self.scanner.number()?);
                }
            }
            Op::Switch => {
                operands.push(self.operand(body)?);
                self.scanner.comma()?;
                words.push(self.block(body)?.raw());
                while self.scanner.eat_comma() {
                    self.scanner.expect(b'[')?;
                    case_literals.push(self.scanner.literal()?);
                    self.scanner.expect(b':')?;
                    words.push(self.block(body)?.raw());
                    self.scanner.expect(b']')?;
                }
                words.resize(1 + 3 * case_literals.len(), 0);
            }
            _ if op.is_carried() => {
                *carried =
                    Some(self.carried("a SPIR-V opcode, such as `OpImageFetch`", |this| {
                        operands.push(this.operand(body)?);
                        Ok(Arg::Operand)
                    })?);
            }
            _ => {
                self.list(|this| {
                    if takes_words(op) && (this.scanner.at_number() || !words.is_empty()) {
                        words.push(this.scanner.number()?);
                    } else {
                        operands.push(this.operand(body)?);
                    }
                    Ok(())
                })?;
            }
        }
        Ok(arguments)
    }

    fn operand(&mut self, body: &mut Body<'a>) -> Parsed<Operand> {
        let mut operand = self.source(body)?;
        if let Some(register) = operand.register()
            && self.scanner.eat(b'[')
        {
            operand = Operand::element(register, self.index(body)?);
            self.scanner.expect(b']')?;
        }
        Ok(operand.with_swizzle(self.swizzle()?))
    }

    /// A whole value or register.
    fn source(&mut self, body: &mut Body<'a>) -> Parsed<Operand> {
        if let Some(label) = self.scanner.eat_label(b'%') {
            let value = body.values.entry(label.text).or_insert_with(|| {
                let value =
                    body.function.create(Instruction::new(Op::Undef, Type::VOID, &[])).value();
                body.awaited.push((label, value));
                value
            });
            Ok((*value).into())
        } else if let Some(label) = self.scanner.eat_label(b'$') {
            match body.registers.get(label.text) {
                Some(&register) => Ok(Operand::from(register)),
                None => self.fail(label.at, format_args!("`${label}` is not declared with `reg`")),
            }
        } else if self.scanner.at_number() {
            self.fail(
                self.scanner.offset(),
                "an operand cannot be a literal: define it with `const`",
            )
        } else {
            Err(self.scanner.expected("a `%value` or a `$register`"))
        }
    }

    fn index(&mut self, body: &mut Body<'a>) -> Parsed<Index> {
        if self.scanner.at_number() {
            return self.scanner.number().map(Index::Number);
        }
        let at = self.scanner.offset();
        let index = self.source(body)?.with_swizzle(self.swizzle()?);
        if index.swizzle().count() > Some(1) {
            return self.fail(at, "an array index has one lane");
        }
        Ok(Index::Dynamic(index))
    }

    fn swizzle(&mut self) -> Parsed<Swizzle> {
        if !self.scanner.eat(b'.') {
            return Ok(Swizzle::WHOLE);
        }
        let word = self.scanner.peek_word();
        let lanes = word.chars().map_while(|letter| "xyzw".find(letter));
        if !(1..=4).contains(&word.len()) || lanes.clone().count() != word.len() {
            return Err(self.scanner.expected("one to four of the lanes x, y, z and w"));
        }
        self.scanner.eat_word();
        Ok(Swizzle::new(lanes))
    }

    fn destination(&mut self, body: &mut Body<'a>) -> Parsed<Destination> {
        let at = self.scanner.offset();
        let place = self.operand(body)?;
        if !place.swizzle().lanes().is_sorted_by(|first, second| first < second) {
            return self.fail(at, "a write mask names each lane once, in the order x, y, z, w");
        }
        Ok(Destination(place))
    }

    pub(super) fn location(&mut self) -> Parsed<Location> {
        let file = self.global()?;
        self.scanner.comma()?;
        let line = self.scanner.number()?;
        self.scanner.comma()?;
        Ok(Location::new(file, line, self.scanner.number()?))
    }

    fn effect(&mut self) -> Parsed<Effects> {
        let effect = EFFECTS.meaning(self.scanner.peek_word());
        let effect = effect.ok_or_else(|| {
            self.scanner.expected("`reads`, `writes`, `convergent` or `may_trap`")
        })?;
        self.scanner.eat_word();
        Ok(effect)
    }
}

/// Whether numbers may follow the operands. The verifier judges how many.
fn takes_words(op: Op) -> bool {
    op.form() == Form::Special && !op.follows_mask() && op != Op::Emit
}
