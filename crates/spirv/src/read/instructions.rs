//! Decides what each instruction in a function becomes.

use super::args::decode;
use super::body::Body;
use super::declarations::Declared;
use super::effects;
use super::ids::Def;
use super::outline::declares_aliasing;
use super::raw::{Raw, Result, instructions};
use crate::arithmetic;
use crate::grammar::{self, Class, Layout, MEMORY_ACCESS, Section, Slot, op};
use phiweb_ir::{Arg, Carried, Cursor, Flags, Op, Operand, Swizzle, Type, Value};
use std::ops::Range;

const TOO_FEW: &str = "the outline refuses an instruction with too few operands";

impl Body<'_, '_> {
    /// The frequent instructions have arms of their own, which keep their operands on the stack.
    #[inline(never)]
    pub fn read_instructions(&mut self, range: Range<usize>) -> Result<()> {
        for raw in instructions(self.reader.words, range) {
            match raw.opcode {
                op::LABEL | op::FUNCTION_END => self.read_boundary(raw)?,
                _ if !self.is_open => self.read_gathering(raw)?,
                op::LOAD => self.read_load(raw)?,
                op::STORE => self.read_write(raw, Op::Store)?,
                op::BRANCH => self.read_jump(raw)?,
                op::BRANCH_CONDITIONAL => self.read_branch(raw)?,
                opcode if let Some(op) = arithmetic::binary(opcode) => self.read_binary(raw, op)?,
                op::VARIABLE => self.read_variable(raw)?,
                _ => self.read_gathering(raw)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn read_variable(&mut self, raw: Raw<'_>) -> Result<()> {
        let [ty, id, _, ref rest @ ..] = *raw.operands else { unreachable!("{TOO_FEW}") };
        let ty = self.reader.ty(raw, ty)?;
        self.reader.check_variable(raw, ty, true)?;
        match rest.first().map(|&initializer| self.value(raw, initializer)).transpose()? {
            Some(initializer) => self.append(Op::Variable, ty, Some(id), [initializer], &[]),
            None => self.append(Op::Variable, ty, Some(id), [], &[]),
        }
        Ok(())
    }

    /// Arithmetic or a comparison on two numbers.
    #[inline(always)]
    fn read_binary(&mut self, raw: Raw<'_>, op: Op) -> Result<()> {
        let &[ty, id, left, right] = raw.operands else { return Err(raw.unknown_operands()) };
        let ty = self.reader.ty(raw, ty)?;
        let operands = [self.value(raw, left)?, self.value(raw, right)?];
        if self.has_carried_type(operands)
            || self.reader.has_exotic_types && self.reader.is_carried_type(ty)
        {
            return self.carry(raw);
        }
        if self.function.type_of(operands[0]).is_bool() {
            return Err(raw.invalid("an operand has the wrong type"));
        }
        self.append(op, ty, Some(id), operands, &[]);
        Ok(())
    }

    #[inline(always)]
    fn read_load(&mut self, raw: Raw<'_>) -> Result<()> {
        let [ty, id, pointer, ref memory @ ..] = *raw.operands else { unreachable!("{TOO_FEW}") };
        let (ty, operands) = (self.reader.ty(raw, ty)?, [self.value(raw, pointer)?]);
        self.add_access(raw, Op::Load, ty, Some(id), operands, memory)
    }

    /// A store or a copy.
    #[inline(always)]
    fn read_write(&mut self, raw: Raw<'_>, op: Op) -> Result<()> {
        let [target, source, ref memory @ ..] = *raw.operands else { unreachable!("{TOO_FEW}") };
        let operands = [self.value(raw, target)?, self.value(raw, source)?];
        self.add_access(raw, op, Type::VOID, None, operands, memory)
    }

    #[inline(always)]
    fn add_access<const N: usize>(
        &mut self,
        raw: Raw<'_>,
        op: Op,
        ty: Type,
        id: Option<u32>,
        operands: [Value; N],
        memory: &[u32],
    ) -> Result<()> {
        if self.has_carried_type([operands[0]])
            || op == Op::CopyMemory && self.has_carried_type(operands)
        {
            return self.carry(raw);
        }
        if memory.is_empty() {
            self.append(op, ty, id, operands, &[]);
        } else {
            self.start_gathering();
            self.scratch.operands.extend(operands.map(Operand::from));
            self.memory_operands(raw, memory)?;
            self.add_gathered(None, op, ty, id);
        }
        Ok(())
    }

    #[inline(always)]
    fn has_carried_type<const N: usize>(&self, operands: [Value; N]) -> bool {
        self.reader.has_exotic_types
            && operands.into_iter().any(|it| self.reader.is_carried_type(self.function.type_of(it)))
    }

    #[inline]
    fn start_gathering(&mut self) {
        self.scratch.operands.clear();
        self.scratch.words.clear();
    }

    /// Any other instruction. Its operands and words are gathered in the scratch lists.
    #[inline(never)]
    fn read_gathering(&mut self, raw: Raw<'_>) -> Result<()> {
        self.start_gathering();
        match raw.opcode {
            op::LINE => self.location = Some(self.reader.location(raw)?),
            op::NO_LINE => self.location = None,
            _ if !self.is_open && !self.is_debug_info(raw)? => {
                return Err(raw.invalid("it is not inside a block"));
            }
            op::PHI..=op::UNREACHABLE if raw.opcode != op::KILL => self.read_control(raw)?,
            op::COPY_MEMORY => self.read_write(raw, Op::CopyMemory)?,
            _ => {
                let (layout, ty) = self.layout_and_type(raw)?;
                let Some(op) = self.model(raw, layout, ty)? else { return self.carry(raw) };
                let inst = self.add_gathered(None, op, ty, raw.result(layout));
                if raw.opcode == op::IN_BOUNDS_ACCESS_CHAIN {
                    self.function.set_flags(inst, Flags::IN_BOUNDS);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn layout_and_type(&self, raw: Raw<'_>) -> Result<(&'static Layout, Type)> {
        let layout = grammar::layout(raw.opcode).ok_or_else(|| raw.unknown_opcode())?;
        let ty = if layout.has_type { self.reader.ty(raw, raw.operands[0])? } else { Type::VOID };
        Ok((layout, ty))
    }

    pub fn is_debug_info(&self, raw: Raw<'_>) -> Result<bool> {
        Ok(self.reader.set_of(raw)?.is_some_and(|(_, set)| set.is_debug_info()))
    }

    /// Fills the scratch operands and words, unless the instruction must be carried.
    #[inline]
    fn model(&mut self, raw: Raw<'_>, layout: &Layout, ty: Type) -> Result<Option<Op>> {
        let rest = &raw.operands[layout.prefix()..];
        let simple = match raw.opcode {
            op::ACCESS_CHAIN | op::IN_BOUNDS_ACCESS_CHAIN => return self.access_chain(raw, rest),
            op::VECTOR_SHUFFLE..=op::COMPOSITE_INSERT => return self.composite(raw, ty, rest),
            op::FUNCTION_CALL => {
                let Some((callee, Declared::Function)) = self.reader.lookup(rest[0]) else {
                    return Err(self.reader.misuse(raw, rest[0], "a function"));
                };
                self.scratch.words.push(callee.raw());
                self.values(raw, &rest[1..])?;
                return Ok(Some(Op::Call));
            }
            op::EXT_INST => {
                let fma = self.reader.set_of(raw)?.and_then(|(_, set)| set.fma());
                if fma != Some(rest[1]) || !ty.is_numeric() {
                    return Ok(None);
                }
                self.values(raw, &rest[2..])?;
                return Ok(Some(Op::FFma));
            }
            op::UNDEF => Op::Undef,
            op::COPY_OBJECT => Op::Mov,
            op::SELECT => Op::Select,
            op::BITCAST => Op::Bitcast,
            op::VECTOR_TIMES_SCALAR => Op::FMul,
            opcode => match arithmetic::operation(opcode) {
                Some((op, _)) => op,
                None => return Ok(None),
            },
        };
        if rest.len() != layout.slots.len() {
            return Err(raw.unknown_operands());
        }
        self.values(raw, rest)?;
        self.refine(raw, simple, ty)
    }

    /// Settles what depends on the operands' types.
    #[inline]
    fn refine(&mut self, raw: Raw<'_>, op: Op, ty: Type) -> Result<Option<Op>> {
        if matches!(op, Op::Undef | Op::Mov) {
            return Ok(Some(op));
        }
        let first = self.function.type_of(self.scratch.operands[0]);
        match raw.opcode {
            op::SELECT if first == Type::BOOL => {
                if ty.lanes() > 1 {
                    self.spread(0, ty);
                }
                return Ok(Some(op));
            }
            op::BITCAST if !first.is_numeric() || !ty.is_numeric() => return Ok(None),
            op::BITCAST if first.lanes() != ty.lanes() => return Ok(Some(Op::Repack)),
            _ => {}
        }
        if self.reader.has_exotic_types && self.names_carried_type(ty) {
            return Ok(None);
        }
        // What the operation would accept but the opcode does not.
        let fits = match arithmetic::operation(raw.opcode) {
            Some((Op::ExtractDynamic | Op::InsertDynamic | Op::Dot | Op::All | Op::Any, _)) => {
                first.lanes() > 1
            }
            Some((_, on_booleans)) => first.is_bool() == on_booleans,
            None if raw.opcode == op::VECTOR_TIMES_SCALAR => {
                let factor = self.function.type_of(self.scratch.operands[1]);
                self.spread(1, ty);
                ty.lanes() > 1 && factor == ty.lane_type()
            }
            None => true,
        };
        if fits { Ok(Some(op)) } else { Err(raw.invalid("an operand has the wrong type")) }
    }

    fn spread(&mut self, position: usize, ty: Type) {
        let operand = &mut self.scratch.operands[position];
        *operand = operand.with_swizzle(Swizzle::new((0..ty.lanes()).map(|_| 0)));
    }

    /// Whether the result or a scratch operand has a type that the IR does not model.
    pub fn names_carried_type(&self, result: Type) -> bool {
        let types = self.scratch.operands.iter().map(|&operand| self.function.type_of(operand));
        types.chain([result]).any(|ty| self.reader.is_carried_type(ty))
    }

    fn memory_operands(&mut self, raw: Raw<'_>, words: &[u32]) -> Result<()> {
        let masks = [Slot::BitEnum(&MEMORY_ACCESS); 2];
        let masks = &masks[..1 + usize::from(raw.opcode == op::COPY_MEMORY)];
        let mut args = std::mem::take(&mut self.scratch.args);
        args.clear();
        decode(raw, masks, words, &mut args, |id| match self.operand_arg(raw, id, false)? {
            Arg::Operand => Ok(Arg::Operand),
            _ => Err(raw.unknown(format!("its memory operand %{id} is not a value"))),
        })?;
        let literals = args.iter().filter_map(|arg| match arg {
            Arg::Word(word) => Some(*word),
            _ => None,
        });
        self.scratch.words.extend(literals);
        self.scratch.args = args;
        Ok(())
    }

    /// The argument for an id. A value also joins the scratch operands.
    fn operand_arg(&mut self, raw: Raw<'_>, id: u32, is_debug: bool) -> Result<Arg> {
        match (self.reader.ids.get(id), self.reader.lookup(id)) {
            (_, Some((_, Declared::Hidden))) => Err(self.reader.misuse(raw, id, "understood")),
            (_, Some((_, declared))) if is_debug || !matches!(declared, Declared::Value(_)) => {
                self.reader.global_arg(raw, id)
            }
            (Def::Group, _) if may_name_records(raw.opcode) => {
                self.reader.pinned.insert(id, raw.offset);
                Err(raw.unknown(format!("it names %{id}, which is a decoration group")))
            }
            (Def::Void(_) | Def::Block(_), _) if may_name_records(raw.opcode) => {
                Err(raw.unknown(format!("it names %{id}, which has no value")))
            }
            (Def::Pending(_), _) if raw.opcode == op::EXT_INST_WITH_FORWARD_REFS_KHR => {
                Err(raw.unknown(format!("it names %{id}, which comes later in the function")))
            }
            _ => self.values(raw, &[id]).map(|()| Arg::Operand),
        }
    }

    #[inline(never)]
    fn carry(&mut self, raw: Raw<'_>) -> Result<()> {
        let (layout, ty) = self.layout_and_type(raw)?;
        let is_constant = matches!(raw.opcode, op::CONSTANT_TRUE..=op::FUNCTION_PARAMETER);
        if is_constant || layout.class == Class::Type || Section::of(raw.opcode).is_some() {
            return Err(raw.invalid("it cannot stand inside a block"));
        }
        if matches!(raw.opcode, op::COMPOSITE_CONSTRUCT_CONTINUED_INTEL | op::LOOP_CONTROL_INTEL) {
            return Err(raw.unknown("it must stay next to another instruction"));
        }
        self.start_gathering();
        let set = self.reader.set_of(raw)?.map(|(_, set)| set);
        let is_debug = self.is_debug_info(raw)?;
        let mut args = std::mem::take(&mut self.scratch.args);
        args.clear();
        let (slots, words) = self.reader.operand_slots(raw, layout, &mut args)?;
        decode(raw, slots, words, &mut args, |id| self.operand_arg(raw, id, is_debug))?;

        let mut types = self.scratch.operands.iter().map(|&operand| self.function.type_of(operand));
        let facts = effects::Facts {
            set,
            takes_pointer: types.any(|ty| !ty.is_numeric() && self.reader.may_be_pointer(ty)),
            any_volatile: self.reader.notes.any_volatile,
        };
        let mut carried = Carried::new(raw.opcode, effects::of(raw, layout.class, facts), args);
        carried.append_words(&mut self.scratch.words);
        self.scratch.args = std::mem::take(carried.args_mut());

        let id = raw.result(layout);
        if is_debug {
            // Some sets may stand among the phis, which then go before them, or after a terminator.
            self.add_gathered(Some(Cursor::BeforeTerminator(self.block)), Op::Debug, ty, id);
        } else if effects::ends_invocation(raw.opcode) {
            self.terminate_gathered(Op::Exit);
        } else {
            self.add_gathered(None, Op::Carried, ty, id);
        }
        Ok(())
    }
}

/// Whether an operand may be a local id that has no value.
fn may_name_records(opcode: u16) -> bool {
    matches!(opcode, op::EXT_INST | op::EXT_INST_WITH_FORWARD_REFS_KHR) || declares_aliasing(opcode)
}
