//! One function: its parameters, its variables, and where each instruction goes.

use super::Writer;
use super::control::OpenPhi;
use super::debug_reads::DebugRead;
use super::on_demand::Words;
use super::operands::{Nature, Written};
use super::order::Order;
use super::stream::Stream;
use super::swizzles::Swizzles;
use crate::grammar::{Section, op};
use crate::numbers::decoration;
use hashbrown::HashMap;
use index_vec::IndexVec;
use phiweb_ir::{
    Block, Constant, Flags, Function, GlobalDef, Inst, Location, Op, Register, StorageClass, Type,
    TypeDef,
};
use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub struct BlockState {
    pub label: u32,
    /// The label that its successors' phis name.
    pub exit_label: u32,
    pub after_phis: usize,
    /// The position just before its merge and terminator.
    pub end: usize,
}

/// What every function of a module reuses.
#[derive(Default)]
pub struct Scratch {
    order: Order,
    pub blocks: IndexVec<Block, BlockState>,
    pub values: IndexVec<Inst, Written>,
    /// The variable of each register.
    pub registers: IndexVec<Register, u32>,
    pub constants: Vec<Constant>,
    pub swizzles: Swizzles,
    /// The latest copy of each image or sampler, and its block.
    pub handles: HashMap<Inst, (Block, Written)>,
    pub phis: Vec<OpenPhi>,
    pub debug_reads: Vec<DebugRead>,
    pub words: Vec<u32>,
    /// Instructions that belong at earlier positions, and those positions.
    late_code: Stream,
    insertions: Vec<(usize, Range<usize>)>,
}

/// A function being written. A *position* is an index into its code before any insertion.
pub struct Body<'w, 'm> {
    pub writer: &'w mut Writer<'m>,
    pub scratch: &'w mut Scratch,
    pub function: &'w Function,
    pub block: Block,
    pub block_start: usize,
    /// The position after the variables.
    pub prologue: usize,
    /// Where instructions go, if not at the end.
    pub cursor: Option<usize>,
    /// The id of the latest instruction that nothing else shares.
    pub latest: u32,
}

pub fn write(writer: &mut Writer<'_>, scratch: &mut Scratch, function: &Function) {
    let global = function.global();
    let Some(signature) = writer.globals.get(global).and_then(GlobalDef::signature) else {
        return writer.fail("it is not declared as a function");
    };
    scratch.order.compute(function);
    scratch.reset(function);
    writer.begin_function(global, signature);
    let order = std::mem::take(&mut scratch.order.blocks);
    for &block in &order {
        let label = writer.fresh_id();
        scratch.blocks[block] = BlockState { label, exit_label: label, after_phis: 0, end: 0 };
    }
    let block = function.entry();
    let mut body = Body {
        writer,
        scratch,
        function,
        block,
        block_start: 0,
        prologue: 0,
        cursor: None,
        latest: 0,
    };
    body.write_parameters();
    order.iter().for_each(|&block| body.write_block(block));
    body.close_phis();
    body.write_postponed_debug();
    body.code().push(op::FUNCTION_END, [], &[]);
    body.apply_insertions();
    scratch.order.blocks = order;
}

fn is_untyped_variable(function: &Function, inst: Inst) -> bool {
    function.carried_opcode(inst) == Some(op::UNTYPED_VARIABLE_KHR)
}

impl Scratch {
    fn reset(&mut self, function: &Function) {
        self.blocks.resize(function.block_bound(), BlockState::default());
        self.values.clear();
        self.values.resize(function.inst_bound(), Written::default());
        self.registers.resize(function.register_bound(), 0);
        self.constants.clear();
        self.swizzles.reset(function);
        // Clearing costs the capacity, which one large function must not impose on the rest.
        self.handles.shrink_to(function.inst_bound());
        self.handles.clear();
    }
}

impl Body<'_, '_> {
    #[inline]
    pub fn code(&mut self) -> &mut Stream {
        self.writer.section(Section::Functions)
    }

    #[inline]
    pub fn position(&mut self) -> usize {
        self.cursor.unwrap_or_else(|| self.code().words.len())
    }

    /// Writes an instruction at the cursor.
    #[inline(always)]
    pub fn push<const N: usize>(&mut self, opcode: u16, front: [u32; N], rest: &[u32]) {
        match self.cursor {
            None => self.code().push(opcode, front, rest),
            Some(position) => self.push_late(position, opcode, front, rest),
        }
    }

    #[inline(never)]
    fn push_late<const N: usize>(
        &mut self,
        position: usize,
        opcode: u16,
        front: [u32; N],
        rest: &[u32],
    ) {
        let start = self.scratch.late_code.words.len();
        self.scratch.late_code.push(opcode, front, rest);
        self.scratch.insertions.push((position, start..self.scratch.late_code.words.len()));
    }

    /// Writes an instruction with a result at the cursor.
    #[inline]
    pub fn emit(&mut self, opcode: u16, ty: Type, operands: &[u32]) -> Written {
        let result = self.begin_result(ty);
        self.push(opcode, result, operands);
        Written::computed(self.latest, self.position())
    }

    /// The type and the id of the result that is written next.
    #[inline(always)]
    pub fn begin_result(&mut self, ty: Type) -> [u32; 2] {
        let type_id = self.writer.type_id(ty);
        self.latest = self.writer.fresh_id();
        [type_id, self.latest]
    }

    #[inline]
    pub fn emit_typed(&mut self, opcode: u16, type_id: u32, operands: &[u32]) -> Written {
        self.latest = self.writer.fresh_id();
        self.push(opcode, [type_id, self.latest], operands);
        Written::computed(self.latest, self.position())
    }

    /// Runs `write` with the cursor at an earlier position.
    pub fn at<T>(&mut self, position: usize, write: impl FnOnce(&mut Self) -> T) -> T {
        let is_end = position == self.code().words.len();
        let saved = (self.cursor, self.latest);
        self.cursor = (!is_end).then_some(position);
        let result = write(self);
        (self.cursor, self.latest) = saved;
        result
    }

    /// Shifts the code once, from the back, to make room for each insertion.
    fn apply_insertions(&mut self) {
        let Scratch { late_code, insertions, .. } = self.scratch;
        let code = &mut self.writer.section(Section::Functions).words;
        insertions.sort_by_key(|&(position, _)| position);
        let (mut unmoved, mut shift) = (code.len(), late_code.words.len());
        code.resize(unmoved + shift, 0);
        for (position, range) in insertions.drain(..).rev() {
            code.copy_within(position..unmoved, position + shift);
            (unmoved, shift) = (position, shift - range.len());
            code[position + shift..][..range.len()].copy_from_slice(&late_code.words[range]);
        }
        late_code.words.clear();
    }

    /// Puts the instruction's source line in force.
    #[inline(always)]
    pub fn locate(&mut self, inst: Inst) {
        let location = self.function.location(inst);
        if location.is_some() || self.code().line.is_some() {
            self.write_location(location);
        }
    }

    #[inline(never)]
    fn write_location(&mut self, location: Option<Location>) {
        let line = location.map(|at| [self.writer.global_id(at.file()), at.line(), at.column()]);
        self.code().locate(line);
    }

    /// Gives `id` the name and decorations of `inst`.
    #[inline(always)]
    pub fn annotate(&mut self, inst: Inst, id: u32) {
        let function = self.function;
        if !function.flags(inst).is_empty()
            || function.name(inst).is_some()
            || !function.decorations(inst).is_empty()
        {
            self.write_annotations(inst, id);
        }
    }

    #[inline(never)]
    fn write_annotations(&mut self, inst: Inst, id: u32) {
        let mut flags = self.function.flags(inst) - Flags::IN_BOUNDS;
        let may_wrap = matches!(
            self.function.op(inst),
            Op::IAdd | Op::ISub | Op::IMul | Op::IShl | Op::INeg | Op::Carried
        );
        if !may_wrap {
            flags -= Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
        }
        self.writer.annotate_local(self.function, inst.into(), flags, id);
    }

    fn write_parameters(&mut self) {
        for inst in self.function.parameters().iter().copied().map(Inst::defining) {
            self.locate(inst);
            let parameter = self.emit(op::FUNCTION_PARAMETER, self.function.result_type(inst), &[]);
            self.annotate(inst, parameter.id);
            self.scratch.values[inst] = Written { nature: Nature::Variable, ..parameter };
        }
    }

    fn write_block(&mut self, block: Block) {
        let (function, label) = (self.function, self.scratch.blocks[block].label);
        self.code().push(op::LABEL, [label], &[]);
        self.writer.annotate_local(function, block.into(), Flags::empty(), label);
        (self.block, self.block_start) = (block, self.position());
        self.scratch.swizzles.begin_block(function, block, self.block_start);
        if block == function.entry() {
            self.write_variables();
        }
        let has_phis = function.phis(block).next().is_some();
        let mut next = if has_phis { self.open_phis() } else { function.first_inst(block) };
        self.scratch.blocks[block].after_phis = self.position();
        while let Some(inst) = next {
            self.write_instruction(inst);
            next = function.next_inst(inst);
        }
        self.code().line = None;
    }

    /// The initializer of a variable, if SPIR-V allows it as one. Any other becomes a store.
    pub fn constant_initializer(&mut self, variable: Inst) -> Option<Written> {
        let &operand = self.function.operands(variable).first()?;
        let is_fixed = |op| matches!(op, Op::Const | Op::Global);
        is_fixed(self.function.defining_op(operand.value()?)).then_some(())?;
        let is_whole = operand.swizzle().is_whole() || self.function.constant(operand).is_some();
        is_whole
            .then(|| self.operand(operand))
            .filter(|written| !matches!(written.nature, Nature::Undefined(_)))
    }

    #[inline(never)]
    fn write_variables(&mut self) {
        let function = self.function;
        let variables = function.insts(self.block).filter(|&it| function.op(it) == Op::Variable);
        for inst in variables {
            let mut operands = Words::from_slice(&[StorageClass::FUNCTION.number()]);
            operands.extend(self.constant_initializer(inst).map(|it| self.id_of(it)));
            self.locate(inst);
            let variable = self.emit(op::VARIABLE, function.result_type(inst), &operands);
            self.annotate(inst, variable.id);
            self.scratch.values[inst] = Written { nature: Nature::Variable, ..variable };
        }
        if self.writer.has_untyped_pointers {
            // Inlining may have left them in any block.
            for inst in function.all_insts().filter(|&inst| is_untyped_variable(function, inst)) {
                let variable = self.carried(inst);
                self.annotate(inst, variable.id);
                self.scratch.values[inst] = Written { nature: Nature::Variable, ..variable };
            }
        }
        function.registers().for_each(|register| self.write_register(register));
        self.prologue = self.position();
        for &parameter in function.parameters() {
            self.scratch.values[Inst::defining(parameter)].home = self.prologue as u32;
        }
    }

    fn write_register(&mut self, register: Register) {
        let function = self.function;
        let element = function.register_type(register);
        let mut held = self.writer.variable_type(element);
        if let Some(length) = function.array_length(register) {
            let length = self.writer.constant_id(length.into());
            held = self.writer.shared_type(op::TYPE_ARRAY, &[held, length]);
        }
        let pointer = self.writer.local_pointer_type(held);
        let id = self.emit_typed(op::VARIABLE, pointer, &[StorageClass::FUNCTION.number()]).id;
        self.scratch.registers[register] = id;
        let flags = function.register_flags(register) & (Flags::RELAXED | Flags::NON_UNIFORM);
        self.writer.annotate_local(function, register.into(), flags, id);

        let aliasing = [decoration::ALIASED_POINTER, decoration::RESTRICT_POINTER];
        if self.is_buffer_address(element)
            && function.decorations(register).iter().all(|it| !aliasing.contains(&it.kind()))
        {
            self.writer.decorate(id, None, decoration::ALIASED_POINTER, &[]);
        }
    }

    /// Whether `ty` is a pointer to a physical storage buffer, or an array of them.
    fn is_buffer_address(&self, mut ty: Type) -> bool {
        let globals = self.writer.globals;
        while let Some(&TypeDef::Array(element, _)) = globals.type_def(ty) {
            ty = element;
        }
        globals.pointer(ty).is_some_and(|(class, _)| class == StorageClass::PHYSICAL_STORAGE_BUFFER)
    }
}
