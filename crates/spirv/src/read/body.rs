//! One function: its ids, its parameters, and the operands of its instructions.

use super::Reader;
use super::declarations::Declared;
use super::ids::Def;
use super::outline::Extent;
use super::raw::{Raw, Result, instructions};
use crate::grammar::{self, op};
use phiweb_ir::{
    Arg, Block, Cursor, Function, Global, GlobalDef, Inst, Instruction, Local, Location, Op,
    Operand, Signature, Type, Value,
};
use std::ops::Range;

/// What every function of a module reuses.
#[derive(Default)]
pub struct Scratch {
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

/// The ids that a function defines, but for its own.
fn local_ids<'a>(words: &'a [u32], extent: &Extent) -> impl Iterator<Item = u32> + use<'a> {
    let inside = instructions(words, extent.words.clone()).skip(1);
    inside.filter_map(|raw| raw.result(grammar::layout(raw.opcode)?))
}

impl<'a> Reader<'a> {
    /// None for a function that is imported, or that passes through.
    pub(super) fn read_body(
        &mut self,
        extent: &Extent,
        line: Option<usize>,
        scratch: &mut Scratch,
    ) -> Result<Option<Function>> {
        self.ids.enter(extent.words.clone());
        match self.read_function(extent, line, scratch) {
            Err(fault) if fault.is_unknown => {
                let (global, words) = (extent.global, self.words[extent.words.clone()].to_vec());
                self.pass_through(*fault, &format!("function %{}", words[2]));
                let def = GlobalDef::OpaqueFunction(self.signature_of(global).clone(), words);
                self.globals.to_mut().set(global, def);
                local_ids(self.words, extent).for_each(|id| self.ids.set(id, Def::Opaque));
                Ok(None)
            }
            outcome => outcome,
        }
    }

    fn signature_of(&self, function: Global) -> &Signature {
        self.globals.get(function).and_then(GlobalDef::signature).expect("it was declared")
    }

    /// None for a function that is imported.
    fn read_function(
        &mut self,
        extent: &Extent,
        line: Option<usize>,
        scratch: &mut Scratch,
    ) -> Result<Option<Function>> {
        let (words, global) = (self.words, extent.global);
        let start = Raw::at(words, extent.words.start);
        if let Some(offset) = extent.unknown {
            return Err(Raw::at(words, offset).unknown_opcode());
        }
        if let Declared::Hidden = self.declared[global] {
            return Err(start.unknown("its type is not understood"));
        }
        if !self.pinned.is_empty()
            && let Some(id) = local_ids(words, extent).find(|id| self.pinned.contains_key(id))
        {
            return Err(start.unknown(format!("%{id} is named outside it")));
        }
        let signature = self.signature_of(global);
        // Labels and merges leave room for the constants. The rest is for the phis and blocks that passes add.
        let blocks = extent.blocks + extent.blocks / 4;
        let room = [blocks, extent.instructions + extent.blocks / 2 + 4, extent.operands];
        let mut function =
            Function::with_room(global, signature.parameters(), signature.result(), room);
        (1..extent.blocks).for_each(|_| _ = function.add_block());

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
        let rest = body.read_until_sought(first_block..extent.words.end)?;
        body.read_instructions(rest)?;
        let mut function = body.function;

        if extent.blocks == 0 {
            return self.annotate_import(extent).map(|()| None);
        }
        for id in self.notes.locals_in(&extent.words) {
            self.local(id).map_or(Ok(()), |local| self.annotate_local(id, &mut function, local))?;
        }
        if self.names_by_id {
            for (id, local) in local_ids(words, extent).filter_map(|id| Some((id, self.local(id)?)))
            {
                if function.name(local).is_none_or(str::is_empty) {
                    function.set_name(local, &id.to_string());
                }
            }
        }
        Ok(Some(function))
    }

    fn local(&self, id: u32) -> Option<Local> {
        match self.ids.get(id) {
            Def::Value(value) => Some(value.into()),
            Def::Void(inst) => Some(inst.into()),
            Def::Block(block) => Some(block.into()),
            _ => None,
        }
    }

    /// An import has no body, so its global takes the notes of its parameters.
    fn annotate_import(&mut self, extent: &Extent) -> Result<()> {
        let ids = local_ids(self.words, extent);
        self.notes.locals_in(&extent.words).try_for_each(|id| self.check_notes(id))?;
        let parameters: Vec<u32> = ids.filter(|&id| self.ids.value(id).is_some()).collect();
        for (position, id) in (0..).zip(parameters) {
            self.annotate_global(id, extent.global, Some(position))?;
        }
        Ok(())
    }
}

impl Body<'_, '_> {
    /// Reads as far as what [`locate`](super::locate) seeks in this function, and returns the rest.
    fn read_until_sought(&mut self, mut rest: Range<usize>) -> Result<Range<usize>> {
        let search = self.reader.search.as_ref().filter(|it| it.global == self.function.global());
        let Some(sought) = search.and_then(|search| search.local) else { return Ok(rest) };
        for raw in instructions(self.reader.words, rest.clone()) {
            self.read_instructions(raw.offset..raw.end())?;
            rest.start = raw.end();
            if self.has_reached(sought) {
                self.reader.search.iter_mut().for_each(|search| search.offset = Some(raw.offset));
                break;
            }
        }
        Ok(rest)
    }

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
                (op::LINE | op::NO_LINE, _) => self.read_instructions(raw.offset..raw.end())?,
                _ if self.is_debug_info(raw)? => self.read_instructions(raw.offset..raw.end())?,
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
    pub fn value(&mut self, raw: Raw<'_>, id: u32) -> Result<Value> {
        match self.reader.ids.operand(id) {
            Some(value) => Ok(value),
            None => self.distant_value(raw, id),
        }
    }

    /// A global that this function has not used yet, or a result that comes later.
    #[inline(never)]
    fn distant_value(&mut self, raw: Raw<'_>, id: u32) -> Result<Value> {
        match self.reader.lookup(id) {
            Some((global, Declared::Value(ty))) => Ok(self.leaf(global, ty)),
            _ => self.early_value(raw, id),
        }
    }

    /// Stands in for a result that comes later, until its instruction takes its place.
    #[inline(never)]
    fn early_value(&mut self, raw: Raw<'_>, id: u32) -> Result<Value> {
        if let Def::Pending(offset) = self.reader.ids.get(id)
            && let later = Raw::at(self.reader.words, offset)
            && later.layout()?.is_some_and(|layout| layout.has_type)
            && let ty = self.reader.ty(later, later.operands[0])?
            && ty != Type::VOID
        {
            let value = self.function.create(Instruction::new(Op::Undef, ty, &[])).value();
            self.reader.ids.set(id, Def::Value(value));
            return Ok(value);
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
        self.reader.ids.set_leaf(global, value);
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
            let value = self.value(raw, id)?;
            self.scratch.operands.push(value.into());
        }
        Ok(())
    }

    #[inline(always)]
    pub fn label(&self, raw: Raw<'_>, id: u32) -> Result<Block> {
        self.reader.ids.block(id).ok_or_else(|| self.reader.misuse(raw, id, "a label"))
    }

    /// Adds an instruction at the end of the block, as the definition of `id` if there is one.
    #[inline(always)]
    pub fn append<const N: usize>(
        &mut self,
        op: Op,
        ty: Type,
        id: Option<u32>,
        values: [Value; N],
        words: &[u32],
    ) {
        self.next_phi = None;
        // Each arm has its own operands: those that a call may borrow go through the stack.
        let inst = match id.and_then(|id| self.reader.ids.value(id)) {
            Some(early) => {
                let operands = values.map(Operand::from);
                let instruction = Instruction::new(op, ty, &operands).words(words);
                fill_in(&mut self.function, early, Cursor::End(self.block), instruction)
            }
            None => {
                let operands = values.map(Operand::from);
                self.function.append(self.block, Instruction::new(op, ty, &operands).words(words))
            }
        };
        self.note_placed(inst, ty, id);
    }

    #[inline(always)]
    fn note_placed(&mut self, inst: Inst, ty: Type, id: Option<u32>) -> Inst {
        if let Some(id) = id {
            match ty {
                Type::VOID => self.reader.ids.set(id, Def::Void(inst)),
                _ => self.reader.ids.set(id, Def::Value(inst.value())),
            }
        }
        if self.location.is_some() {
            self.function.set_location(inst, self.location);
        }
        inst
    }

    /// Adds `op` on the scratch operands and words: at `cursor`, or else at the end of the block.
    pub fn add_gathered(
        &mut self,
        cursor: Option<Cursor>,
        op: Op,
        ty: Type,
        id: Option<u32>,
    ) -> Inst {
        let instruction =
            Instruction::new(op, ty, &self.scratch.operands).words(&self.scratch.words);
        let inst = match (id.and_then(|id| self.reader.ids.value(id)), cursor) {
            (Some(early), _) => {
                let cursor = cursor.unwrap_or(Cursor::End(self.block));
                fill_in(&mut self.function, early, cursor, instruction)
            }
            (None, Some(cursor)) => self.function.insert(cursor, instruction),
            (None, None) => self.function.append(self.block, instruction),
        };
        if cursor.is_none() {
            self.next_phi = None;
        }
        self.note_placed(inst, ty, id)
    }
}

/// Puts `instruction` in the place of what stood in for its result.
#[inline(never)]
fn fill_in(
    function: &mut Function,
    early: Value,
    cursor: Cursor,
    instruction: Instruction<'_>,
) -> Inst {
    let inst = Inst::defining(early);
    function.replace(inst, instruction);
    function.place(inst, cursor);
    inst
}
