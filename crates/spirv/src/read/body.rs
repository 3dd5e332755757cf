//! One function: its ids, its parameters, and the operands of its instructions.

use super::Reader;
use super::declarations::Declared;
use super::ids::Def;
use super::outline::Outline;
use super::raw::{Raw, Result, instructions};
use crate::grammar::op;
use index_vec::IndexVec;
use phiweb_ir::{
    Arg, Block, Cursor, Function, Global, GlobalDef, Inst, Instruction, Local, Location, Op,
    Operand, Signature, Type, Value,
};
use std::ops::Range;

/// What every function of a module reuses.
#[derive(Default)]
pub struct Scratch {
    /// The ids that the function defines.
    locals: Vec<u32>,
    /// The instruction that stands for each global, and the function that has it.
    leaves: IndexVec<Global, Option<(Global, Value)>>,
    pub operands: Vec<Operand>,
    pub words: Vec<u32>,
    pub args: Vec<Arg>,
}

/// A function being read.
pub struct Body<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    pub scratch: &'r mut Scratch,
    pub function: Function,
    pub block: Block,
    /// Whether the block has begun and still lacks its terminator.
    pub is_open: bool,
    /// Where the block's next phi goes, while it may have more.
    pub next_phi: Option<Cursor>,
    next_leaf: Cursor,
    pub location: Option<Location>,
}

#[derive(Default)]
struct Size {
    blocks: usize,
    instructions: usize,
    /// At least as many as there will be: labels and literals count too.
    operands: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn body_scratch(&self) -> Scratch {
        let leaves = IndexVec::from_vec(vec![None; self.declared.len()]);
        Scratch { leaves, ..Scratch::default() }
    }

    /// None for a function that is imported, or that passes through.
    pub(super) fn read_body(
        &mut self,
        outline: &Outline,
        (global, range): &(Global, Range<usize>),
        scratch: &mut Scratch,
    ) -> Result<Option<Function>> {
        let line = outline.declarations[global.index()].line;
        let (body, fate) = match self.read_function(*global, range.clone(), line, scratch) {
            Ok(body) => (body, Def::Foreign),
            Err(fault) if fault.is_unknown => {
                let id = self.words[range.start + 2];
                self.pass_through(*fault, &format!("function %{id}"));
                let words = self.words[range.clone()].to_vec();
                let def = GlobalDef::OpaqueFunction(self.signature_of(*global).clone(), words);
                self.globals.set(*global, def);
                (None, Def::Opaque)
            }
            Err(fault) => return Err(fault),
        };
        scratch.locals.drain(..).for_each(|id| self.ids.set(id, fate));
        Ok(body)
    }

    fn signature_of(&self, function: Global) -> &Signature {
        self.globals.get(function).and_then(GlobalDef::signature).expect("it was declared")
    }

    /// Defines all of a function's ids, so that any may be used early.
    fn define_locals(&mut self, inside: Range<usize>, locals: &mut Vec<u32>) -> Result<Size> {
        let (mut size, mut unknown) = (Size::default(), None);
        for raw in instructions(self.words, inside) {
            size.instructions += 1;
            let Some(layout) = raw.layout()? else {
                unknown.get_or_insert(raw);
                continue;
            };
            size.operands += raw.operands.len() - layout.prefix();
            if let Some(id) = raw.result(layout) {
                let mut def = Def::Pending(raw.offset);
                if raw.opcode == op::LABEL {
                    def = Def::Block(Block::new(size.blocks));
                    size.blocks += 1;
                }
                self.ids.define(raw, id, def)?;
                locals.push(id);
            }
        }
        unknown.map_or(Ok(size), |raw| Err(raw.unknown_opcode()))
    }

    /// None for a function that is imported.
    fn read_function(
        &mut self,
        global: Global,
        range: Range<usize>,
        line: Option<usize>,
        scratch: &mut Scratch,
    ) -> Result<Option<Function>> {
        let (words, start) = (self.words, Raw::at(self.words, range.start));
        let size = self.define_locals(start.end()..range.end, &mut scratch.locals)?;
        if let Declared::Hidden = self.declared[global] {
            return Err(start.unknown("its type is not understood"));
        }
        if !self.pinned.is_empty()
            && let Some(id) = scratch.locals.iter().find(|id| self.pinned.contains_key(id))
        {
            return Err(start.unknown(format!("%{id} is named outside it")));
        }
        let signature = self.signature_of(global);
        let mut function = Function::new(global, signature.parameters(), signature.result());
        // Labels and merges leave room for the constants. The rest is for the phis that passes add.
        let room = size.instructions + size.blocks / 2 + 4;
        function.reserve(size.blocks.saturating_sub(1), room, size.operands);
        (1..size.blocks).for_each(|_| _ = function.add_block());

        let location = line.map(|line| self.location(Raw::at(words, line))).transpose()?;
        let entry = function.entry();
        let mut body = Body {
            reader: self,
            scratch,
            function,
            block: entry,
            is_open: false,
            next_phi: None,
            next_leaf: Cursor::Start(entry),
            location,
        };
        let first_block = body.read_parameters(start)?;
        let search = body.reader.search.as_ref().filter(|search| search.global == global);
        let mut sought = search.and_then(|search| search.local);
        for raw in instructions(words, first_block..range.end) {
            if !body.read_common(raw)? {
                body.read_instruction(raw)?;
            }
            if sought.take_if(|local| body.has_reached(*local)).is_some()
                && let Some(search) = &mut body.reader.search
            {
                search.offset = Some(raw.offset);
            }
        }
        let mut function = body.function;

        if size.blocks == 0 {
            scratch.locals.iter().try_for_each(|&id| self.check_notes(id))?;
            let is_parameter = |&id: &u32| self.ids.value(id).is_some();
            let parameters: Vec<u32> =
                scratch.locals.iter().copied().filter(is_parameter).collect();
            for (position, id) in (0..).zip(parameters) {
                self.annotate_global(id, global, Some(position))?;
            }
            return Ok(None);
        }
        for &id in scratch.locals.iter().filter(|&&id| self.names_by_id || self.notes.has(id)) {
            let local = match self.ids.get(id) {
                Def::Value(value) => Local::Value(value),
                Def::Void(inst) => inst.into(),
                Def::Block(block) => block.into(),
                _ => continue,
            };
            self.annotate_local(id, &mut function, local)?;
            if self.names_by_id && function.name(local).is_none_or(str::is_empty) {
                function.set_name(local, &id.to_string());
            }
        }
        Ok(Some(function))
    }
}

impl Body<'_, '_> {
    fn has_reached(&self, local: Local) -> bool {
        match local {
            Local::Value(value) => self.function.block_of(Inst::defining(value)).is_some(),
            Local::Block(block) => self.block == block,
            _ => false,
        }
    }

    /// Returns the offset of what follows them.
    fn read_parameters(&mut self, start: Raw<'_>) -> Result<usize> {
        let (mut raw, mut count) = (start, 0);
        loop {
            raw = Raw::at(self.reader.words, raw.end());
            let expected = self.function.parameters().get(count).copied();
            match (raw.opcode, expected) {
                (op::LINE | op::NO_LINE, _) => self.read_instruction(raw)?,
                _ if self.is_debug_info(raw)? => self.read_instruction(raw)?,
                (op::FUNCTION_PARAMETER, Some(value))
                    if self.reader.ty(raw, raw.operands[0])? == self.function.type_of(value) =>
                {
                    self.function.set_location(Inst::defining(value), self.location);
                    self.reader.ids.set(raw.operands[1], Def::Value(value));
                    count += 1;
                }
                (op::FUNCTION_PARAMETER, _) | (_, Some(_)) => {
                    return Err(raw.invalid("the parameters do not match the function's type"));
                }
                _ => return Ok(raw.offset),
            }
        }
    }

    #[inline(always)]
    pub fn value(&mut self, raw: Raw<'_>, id: u32) -> Result<Operand> {
        match self.reader.ids.value(id) {
            Some(value) => Ok(value.into()),
            None => self.distant_value(raw, id).map(Operand::from),
        }
    }

    /// A global, or a result that comes later.
    fn distant_value(&mut self, raw: Raw<'_>, id: u32) -> Result<Value> {
        match self.reader.ids.get(id) {
            Def::Global(global) => {
                if let Some((owner, value)) = self.scratch.leaves[global]
                    && owner == self.function.global()
                {
                    return Ok(value);
                }
                if let Declared::Value(ty) = self.reader.declared[global] {
                    return Ok(self.leaf(global, ty));
                }
            }
            Def::Pending(offset) => {
                let later = Raw::at(self.reader.words, offset);
                if later.layout()?.is_some_and(|layout| layout.has_type) {
                    let ty = self.reader.ty(later, later.operands[0])?;
                    if ty != Type::VOID {
                        let value =
                            self.function.create(Instruction::new(Op::Undef, ty, &[])).value();
                        self.reader.ids.set(id, Def::Value(value));
                        return Ok(value);
                    }
                }
            }
            _ => {}
        }
        Err(self.reader.misuse(raw, id, "a value"))
    }

    fn leaf(&mut self, global: Global, ty: Type) -> Value {
        let mut words = [global.raw(); 8];
        let (op, count) = match self.reader.globals.get(global) {
            Some(GlobalDef::Constant(constant)) => {
                for (halves, &lane) in words.chunks_exact_mut(2).zip(constant.lanes()) {
                    halves.copy_from_slice(&[lane as u32, (lane >> 32) as u32]);
                }
                (Op::Const, 2 * ty.lanes())
            }
            Some(GlobalDef::Undef(_)) => (Op::Undef, 0),
            _ => (Op::Global, 1),
        };
        let value = self.add_leaf(Instruction::new(op, ty, &[]).words(&words[..count]));
        self.scratch.leaves[global] = Some((self.function.global(), value));
        value
    }

    /// Places an instruction with the constants, at the start of the entry.
    pub fn add_leaf(&mut self, instruction: Instruction<'_>) -> Value {
        let inst = self.function.insert(self.next_leaf, instruction);
        self.next_leaf = Cursor::After(inst);
        inst.value()
    }

    /// Fills the scratch operands.
    #[inline]
    pub fn values(&mut self, raw: Raw<'_>, ids: &[u32]) -> Result<()> {
        for &id in ids {
            let operand = self.value(raw, id)?;
            self.scratch.operands.push(operand);
        }
        Ok(())
    }

    #[inline]
    pub fn label(&self, raw: Raw<'_>, id: u32) -> Result<Block> {
        self.reader.ids.block(id).ok_or_else(|| self.reader.misuse(raw, id, "a label"))
    }

    /// Places `op` on the scratch operands and words, as the definition of `id` if there is one.
    #[inline]
    pub fn place(&mut self, cursor: Cursor, op: Op, ty: Type, id: Option<u32>) -> Inst {
        let instruction =
            Instruction::new(op, ty, &self.scratch.operands).words(&self.scratch.words);
        let inst = match id.map(|id| self.reader.ids.get(id)) {
            Some(Def::Value(early)) => {
                let inst = Inst::defining(early);
                self.function.replace(inst, instruction);
                self.function.place(inst, cursor);
                inst
            }
            _ => self.function.insert(cursor, instruction),
        };
        if let Some(id) = id {
            let def = if ty == Type::VOID { Def::Void(inst) } else { Def::Value(inst.value()) };
            self.reader.ids.set(id, def);
        }
        if self.location.is_some() {
            self.function.set_location(inst, self.location);
        }
        inst
    }

    /// [`place`](Self::place), at the end of the block.
    #[inline]
    pub fn append(&mut self, op: Op, ty: Type, id: Option<u32>) -> Inst {
        self.next_phi = None;
        self.place(Cursor::End(self.block), op, ty, id)
    }
}
