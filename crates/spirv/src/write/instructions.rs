//! Each operation's SPIR-V.

use super::body::Body;
use super::on_demand::{Words, unsigned};
use super::operands::{Nature, Written};
use crate::arithmetic;
use crate::grammar::{self, MEMORY_ACCESS, Slot, op};
use crate::numbers::{capability, debug};
use phiweb_ir::{Arg, Constant, Flags, Inst, Op, Operand, Swizzle, Type};

impl Body<'_, '_> {
    /// The scratch words, empty. Put them back to save the next instruction an allocation.
    #[inline]
    pub fn take_words(&mut self) -> Vec<u32> {
        let mut words = std::mem::take(&mut self.scratch.words);
        words.clear();
        words
    }

    /// The frequent operations have arms of their own, which keep their words on the stack.
    #[inline(always)]
    pub fn write_instruction(&mut self, inst: Inst) {
        match self.function.op(inst) {
            Op::Const | Op::Global if self.function.result(inst).is_some() => {}
            Op::Store => self.write_to_memory(op::STORE, inst),
            Op::Load if self.makes_handle(inst) => self.define_handle(inst),
            Op::Load => {
                self.locate(inst);
                let id = self.load_from_memory(inst).id;
                self.finish_result(inst, id);
            }
            Op::Jump => self.write_jump(inst),
            Op::Branch => self.write_branch(inst),
            op if let Some(opcodes) = arithmetic::binary_opcodes(op) => {
                self.write_binary(inst, op, opcodes);
            }
            _ => self.write_other(inst),
        }
    }

    /// Arithmetic or a comparison on two operands. `opcodes` are those for numbers and for booleans.
    #[inline(always)]
    fn write_binary(&mut self, inst: Inst, operation: Op, opcodes: [u16; 2]) {
        let function = self.function;
        let &[left, right] = function.operands(inst) else { unreachable!("it was verified") };
        self.locate(inst);
        let (opcode, operands) = match operation {
            Op::FMul if let Some(factor) = spread_lane(right) => {
                (op::VECTOR_TIMES_SCALAR, [left, factor])
            }
            Op::FMul if let Some(factor) = spread_lane(left) => {
                (op::VECTOR_TIMES_SCALAR, [right, factor])
            }
            _ if opcodes[0] != opcodes[1] && function.type_of(left).is_bool() => {
                (opcodes[1], [left, right])
            }
            _ => (opcodes[0], [left, right]),
        };
        let (first, second) = (self.id(operands[0]), self.id(operands[1]));
        let [ty, id] = self.begin_result(function.result_type(inst));
        self.push(opcode, [ty, id, first, second], &[]);
        self.finish_result(inst, id);
    }

    /// For the result `id` that has just been written.
    #[inline(always)]
    fn finish_result(&mut self, inst: Inst, id: u32) {
        let home = self.position();
        self.annotate(inst, id);
        // Built twice: one that a call may borrow goes through the stack, which stalls the copy.
        match self.function.destination(inst) {
            None => self.scratch.values[inst] = Written::computed(id, home),
            Some(_) => self.deliver(inst, Written::computed(id, home)),
        }
    }

    /// Makes `result` the instruction's value, or writes it to its register.
    #[inline(never)]
    fn deliver(&mut self, inst: Inst, result: Written) {
        match self.function.destination(inst) {
            None => self.scratch.values[inst] = result,
            Some(to) => {
                let pointer = self.register_pointer(to.operand());
                self.store_result(inst, to, pointer, result);
            }
        }
    }

    #[inline(never)]
    fn write_other(&mut self, inst: Inst) {
        let function = self.function;
        let (op, destination) = (function.op(inst), function.destination(inst));
        match op {
            Op::Undef if destination.is_none() => return self.keep_marked_undef(inst),
            Op::CopyMemory => return self.write_to_memory(op::COPY_MEMORY, inst),
            _ if op.is_terminator() => return self.write_terminator(inst),
            Op::Mov | Op::Carried if self.makes_handle(inst) => {
                return self.define_handle(inst);
            }
            Op::Variable if destination.is_none() => return self.initialize(inst),
            Op::Carried if self.scratch.values[inst].nature == Nature::Variable => return,
            Op::Debug if self.postpone_debug(inst) => return,
            _ => self.locate(inst),
        }
        if let (Op::Mov | Op::Vec, Some(to)) = (op, destination)
            && let ty = function.register_type(to.register())
            && let Some(mask) = to.mask().filter(|mask| mask.lanes().len() < ty.lanes())
        {
            let lanes = self.joined_lanes(function.operands(inst));
            let pointer = self.register_pointer(to.operand());
            let merged = self.merged(pointer, ty, mask, &lanes);
            let id = self.id_of(merged);
            return self.push(op::STORE, [pointer, id], &[]);
        }
        self.latest = 0;
        let mut result = self.compute(inst);
        if result.id != 0 && result.id == self.latest {
            self.annotate(inst, result.id);
        } else if function.result_type(inst) != Type::VOID {
            result = self.annotate_shared(inst, result);
        }
        self.deliver(inst, result);
    }

    /// Whether a name or flag would be lost without an instruction. In plain text every value has a
    /// name, which is not worth one.
    fn is_marked(&self, inst: Inst) -> bool {
        self.function.name(inst).is_some() && self.writer.globals.spirv_version().is_some()
            || !self.function.flags(inst).is_empty()
    }

    /// Any other is hoisted and shared. SPIRV-Cross declares every `OpUndef` at module level under
    /// its name, so of those that inlining has copied only the first keeps it.
    fn keep_marked_undef(&mut self, inst: Inst) {
        if self.is_marked(inst) {
            let (function, ty) = (self.function, self.function.result_type(inst));
            self.locate(inst);
            let undefined = self.emit(op::UNDEF, ty, &[]);
            let name = function.name(inst);
            if let Some(name) = name.filter(|&it| self.writer.shared.undef_names.insert(it.into()))
            {
                self.writer.name(undefined.id, None, name);
            }
            let flags = function.flags(inst) & (Flags::RELAXED | Flags::NON_UNIFORM);
            self.writer.decorate_local(undefined.id, flags, function.decorations(inst));
            self.scratch.values[inst] = Written { nature: Nature::Undefined(ty), ..undefined };
        }
    }

    /// A result that needed no instruction gets one if it has marks that must not be lost.
    fn annotate_shared(&mut self, inst: Inst, result: Written) -> Written {
        let function = self.function;
        let must_mark = function.flags(inst).contains(Flags::NON_UNIFORM)
            || !function.decorations(inst).is_empty();
        // A constant or an undefined value is shared by the whole module, and inherits no name.
        let is_shared = result.is_constant() || matches!(result.nature, Nature::Undefined(_));
        // Nor is a name worth a copy where the lanes that were joined turn out to be another value.
        let is_joined = function.op(inst) == Op::Vec && function.flags(inst).is_empty();
        if !must_mark
            && (is_shared
                || is_joined
                || !self.is_marked(inst)
                || function.destination(inst).is_some())
        {
            return result;
        }
        let id = self.id_of(result);
        let copy = self.emit(op::COPY_OBJECT, function.result_type(inst), &[id]);
        self.annotate(inst, copy.id);
        // Some operands must be the constant, variable or handle itself.
        if must_mark || result.nature == Nature::Computed { copy } else { result }
    }

    fn initialize(&mut self, variable: Inst) {
        if let Some(&operand) = self.function.operands(variable).first()
            && self.constant_initializer(variable).is_none()
            && let value = self.operand(operand)
            && !matches!(value.nature, Nature::Undefined(_))
        {
            let operands = [self.scratch.values[variable].id, self.id_of(value)];
            self.push(op::STORE, operands, &[]);
        }
    }

    /// Writes `opcode` on some ids, the instruction's operands and some literals.
    #[inline]
    fn plain(
        &mut self,
        opcode: u16,
        ty: Type,
        ids: &[u32],
        operands: &[Operand],
        literals: &[u32],
    ) -> Written {
        let mut words = self.take_words();
        words.extend(ids);
        words.extend(operands.iter().map(|&operand| self.id(operand)));
        words.extend(literals);
        let result = self.emit(opcode, ty, &words);
        self.scratch.words = words;
        result
    }

    fn access_chain(&mut self, opcode: u16, ty: Type, operands: &[Operand]) -> Written {
        let mut words = self.take_words();
        words.push(self.id(operands[0]));
        words.extend(operands[1..].iter().map(|&index| self.index_id(index)));
        let result = self.emit(opcode, ty, &words);
        self.scratch.words = words;
        result
    }

    /// Writes what gives the instruction's result, if that needs anything.
    fn compute(&mut self, inst: Inst) -> Written {
        let function = self.function;
        let (ty, operands, words) =
            (function.result_type(inst), function.operands(inst), function.words(inst));
        match function.op(inst) {
            Op::Const | Op::Undef | Op::Global => self.leaf(inst),
            Op::Variable => {
                self.initialize(inst);
                self.scratch.values[inst]
            }
            Op::Mov if operands[0].swizzle().is_whole() => self.copy(inst, ty, operands[0]),
            Op::Mov | Op::Vec => {
                let lanes = self.joined_lanes(operands);
                let result = self.compose(ty, &lanes);
                if function.flags(inst).is_empty() && result.id == self.latest {
                    self.offer_swizzle(&lanes, result);
                }
                result
            }
            Op::AccessChain if function.flags(inst).contains(Flags::IN_BOUNDS) => {
                self.access_chain(op::IN_BOUNDS_ACCESS_CHAIN, ty, operands)
            }
            Op::AccessChain => self.access_chain(op::ACCESS_CHAIN, ty, operands),
            Op::Call => {
                let callee = phiweb_ir::Global::from_raw(words[0]);
                self.writer.usage.note(function.global(), callee);
                let callee = self.writer.global_id(callee);
                self.plain(op::FUNCTION_CALL, ty, &[callee], operands, &[])
            }
            Op::Construct => self.construct(ty, operands),
            Op::Extract => self.plain(op::COMPOSITE_EXTRACT, ty, &[], operands, words),
            Op::Insert => {
                self.plain(op::COMPOSITE_INSERT, ty, &[], &[operands[1], operands[0]], words)
            }
            Op::Select => self.select(ty, operands),
            Op::Carried | Op::Debug => self.carried(inst),
            operation => self.arithmetic(operation, ty, operands),
        }
    }

    fn copy(&mut self, inst: Inst, ty: Type, operand: Operand) -> Written {
        let source = self.source(operand);
        let is_computed = matches!(source.nature, Nature::Computed | Nature::Variable);
        let is_between_values =
            operand.value().is_some() && self.function.destination(inst).is_none();
        if is_computed && is_between_values && self.writer.globals.allows_phi(ty) {
            self.emit(op::COPY_OBJECT, ty, &[source.id])
        } else {
            source
        }
    }

    fn construct(&mut self, ty: Type, operands: &[Operand]) -> Written {
        let (mut words, mut is_constant) = (self.take_words(), true);
        for &operand in operands {
            let part = self.operand(operand);
            is_constant &= part.is_constant();
            words.push(self.id_of(part));
        }
        let result = if is_constant {
            let id = self.writer.shared_value(op::CONSTANT_COMPOSITE, ty, &words);
            Written { id, home: 0, nature: Nature::Aggregate }
        } else {
            self.emit(op::COMPOSITE_CONSTRUCT, ty, &words)
        };
        self.scratch.words = words;
        result
    }

    fn select(&mut self, ty: Type, operands: &[Operand]) -> Written {
        self.check_choice(ty);
        let mut condition = operands[0];
        if self.writer.version >= (1, 4) {
            condition = spread_lane(condition).unwrap_or(condition);
        } else if self.writer.globals.part_count(ty).is_some() && !ty.is_numeric() {
            self.writer.fail("a select of structs, arrays or matrices needs SPIR-V 1.4");
        }
        self.plain(op::SELECT, ty, &[], &[condition, operands[1], operands[2]], &[])
    }

    #[inline(always)]
    pub fn load_from_memory(&mut self, inst: Inst) -> Written {
        let pointer = self.id(self.function.operands(inst)[0]);
        let memory = self.memory_operands(inst, 1);
        let [ty, id] = self.begin_result(self.function.result_type(inst));
        self.push(op::LOAD, [ty, id, pointer], &memory);
        Written::computed(id, self.position())
    }

    /// A store or a copy.
    #[inline(always)]
    fn write_to_memory(&mut self, opcode: u16, inst: Inst) {
        let operands = self.function.operands(inst);
        self.locate(inst);
        let ids = [self.id(operands[0]), self.id(operands[1])];
        let memory = self.memory_operands(inst, 2);
        self.push(opcode, ids, &memory);
    }

    /// The words of an access that follow its first `count` operands.
    #[inline(always)]
    fn memory_operands(&mut self, inst: Inst, count: usize) -> Words {
        match self.function.words(inst) {
            [] => Words::new(),
            literals => self.interleaved(literals, &self.function.operands(inst)[count..]),
        }
    }

    /// Each mask among `literals`, followed by the ids and literals that its bits take.
    #[inline(never)]
    fn interleaved(&mut self, mut literals: &[u32], ids: &[Operand]) -> Words {
        let (mut words, mut ids) = (Words::new(), ids.iter());
        while let Some(&mask) = literals.split_off_first() {
            words.push(mask);
            let present = MEMORY_ACCESS.iter().filter(|&&(bit, _)| mask & bit != 0);
            for slot in present.flat_map(|&(_, slots)| slots) {
                let word = match slot {
                    Slot::Id => ids.next().map(|&operand| self.id(operand)),
                    _ => literals.split_off_first().copied(),
                };
                match word {
                    Some(word) => words.push(word),
                    None => self.writer.fail("a memory operand lacks its parameter"),
                }
            }
        }
        words
    }

    /// The same bits as another type.
    pub fn cast(&mut self, value: Written, from: Type, to: Type) -> Written {
        match value.nature {
            _ if self.writer.canonical(from) == self.writer.canonical(to) => value,
            Nature::Undefined(_) => Written::undefined(to),
            Nature::Constant(index) => {
                let constant = self.scratch.constants[index as usize];
                self.constant(Constant::new(to, constant.lanes().iter().copied()))
            }
            _ => self.emit(op::BITCAST, to, &[value.id]),
        }
    }

    fn id_as(&mut self, operand: Operand, ty: Type) -> u32 {
        let value = self.operand(operand);
        let value = self.cast(value, self.function.type_of(operand), ty);
        self.id_of(value)
    }

    /// A lane that does not exist gives any value in the IR, but is undefined behaviour in SPIR-V. A
    /// module from there has ruled it out, and no pass moves these to a path that did not run them.
    fn dynamic_lane(&mut self, opcode: u16, ty: Type, operands: &[Operand]) -> Written {
        let ([data @ .., index], None) = (operands, self.writer.globals.spirv_version()) else {
            return self.plain(opcode, ty, &[], operands, &[]);
        };
        let mut ids: Words = data.iter().map(|&it| self.id(it)).collect();
        ids.push(self.index_modulo(*index, self.function.type_of(operands[0]).lanes() as u32));
        self.emit(opcode, ty, &ids)
    }

    fn arithmetic(&mut self, operation: Op, ty: Type, operands: &[Operand]) -> Written {
        let first = operands.first().map_or(Type::VOID, |&first| self.function.type_of(first));
        let opcode = match operation {
            Op::Bitcast | Op::Repack => op::BITCAST,
            Op::FFma => {
                let fma = self.writer.fma();
                return self.plain(op::EXT_INST, ty, &fma, operands, &[]);
            }
            Op::UMulHigh => return self.multiply_high(ty, operands),
            Op::IToI | Op::UToU | Op::FToF if first.bits() == ty.bits() => {
                let value = self.operand(operands[0]);
                return self.cast(value, first, ty);
            }
            Op::Dot if first.lanes() == 1 => op::F_MUL,
            Op::All | Op::Any | Op::ExtractDynamic if first.lanes() == 1 => {
                return self.operand(operands[0]);
            }
            Op::InsertDynamic if first.lanes() == 1 => return self.operand(operands[1]),
            Op::ExtractDynamic => {
                return self.dynamic_lane(op::VECTOR_EXTRACT_DYNAMIC, ty, operands);
            }
            Op::InsertDynamic => return self.dynamic_lane(op::VECTOR_INSERT_DYNAMIC, ty, operands),
            _ => arithmetic::opcode(operation, first.is_bool()).unwrap_or_else(|| {
                let name = operation.name();
                self.writer.fail(match operation {
                    Op::Emit => format!("`{name}` has no SPIR-V form"),
                    _ => format!("the back-end intrinsic `{name}` has no SPIR-V form"),
                });
                op::NOP
            }),
        };
        // The type that SPIR-V demands of the result, and whether it does of the operands too.
        let (computed, is_strict) = match opcode {
            op::U_DIV | op::U_MOD => (unsigned(ty), true),
            op::CONVERT_F_TO_U | op::U_CONVERT => (unsigned(ty), false),
            op::BIT_REVERSE => {
                if !self.writer.is_shader() {
                    self.writer.require(capability::BIT_INSTRUCTIONS);
                }
                (first, false)
            }
            _ => return self.plain(opcode, ty, &[], operands, &[]),
        };
        let id = |&it: &Operand| if is_strict { self.id_as(it, computed) } else { self.id(it) };
        let ids: Words = operands.iter().map(id).collect();
        let result = self.emit(opcode, computed, &ids);
        self.cast(result, computed, ty)
    }

    fn multiply_high(&mut self, ty: Type, operands: &[Operand]) -> Written {
        let half = unsigned(ty);
        let factors = [operands[0], operands[1]].map(|operand| self.id_as(operand, half));
        let halves = [self.writer.type_id(half); 2];
        let pair = self.writer.shared_type(op::TYPE_STRUCT, &halves);
        let product = self.emit_typed(op::U_MUL_EXTENDED, pair, &factors);
        let high = self.emit(op::COMPOSITE_EXTRACT, half, &[product.id, 1]);
        self.cast(high, half, ty)
    }

    pub fn carried(&mut self, inst: Inst) -> Written {
        let function = self.function;
        let (ty, opcode) = (function.result_type(inst), function.carried_opcode(inst).unwrap_or(0));
        let mut operands = function.operands(inst).iter().enumerate();
        let first_index = first_chain_index(opcode).unwrap_or(usize::MAX);
        let mut words = self.take_words();
        for arg in function.carried_args(inst) {
            match arg {
                Arg::Operand => words.extend(operands.next().map(|(position, &operand)| {
                    if position < first_index {
                        self.accepted_id(inst, position, operand)
                    } else {
                        self.index_id(operand)
                    }
                })),
                Arg::Global(global) if function.op(inst) != Op::Debug => {
                    self.writer.usage.note(function.global(), global);
                    words.push(self.writer.global_id(global));
                }
                _ => self.writer.push_arg(&arg, &mut words),
            }
        }
        let opcode = match opcode {
            op::EXT_INST | op::EXT_INST_WITH_FORWARD_REFS_KHR => {
                self.writer.carried_opcode(opcode, function.carried_args(inst))
            }
            _ => opcode,
        };
        let shape = grammar::layout(opcode).map(|layout| (layout.has_type, layout.has_result));
        let mut result = Written::default();
        match shape.unwrap_or((ty != Type::VOID, ty != Type::VOID)) {
            _ if function.op(inst) == Op::Debug && !self.adapt_debug(inst, &mut words) => {}
            (true, _) => result = self.emit(opcode, ty, &words),
            (false, true) => {
                self.latest = self.writer.fresh_id();
                result.id = self.latest;
                self.push(opcode, [result.id], &words);
            }
            (false, false) => self.push(opcode, [], &words),
        }
        self.scratch.words = words;
        result
    }

    /// Passes move debug instructions and replace their operands. Returns whether this one can stay.
    fn adapt_debug(&mut self, inst: Inst, words: &mut [u32]) -> bool {
        let function = self.function;
        match (words, function.operands(inst)) {
            ([_, number @ debug::DECLARE, ..], &[declared, ..]) => {
                let written =
                    declared.whole_value().map(|it| self.scratch.values[Inst::defining(it)]);
                if written.is_some_and(|written| written.nature == Nature::Variable) {
                    return true;
                }
                *number = debug::VALUE;
                self.writer.globals.pointer(function.type_of(declared)).is_none()
            }
            (&mut [_, debug::FUNCTION_DEFINITION, _, defined], _) => {
                self.block == function.entry()
                    && defined == self.writer.global_id(function.global())
            }
            _ => true,
        }
    }
}

/// For an access chain, how many operands come before its indices.
fn first_chain_index(opcode: u16) -> Option<usize> {
    match opcode {
        op::ACCESS_CHAIN
        | op::IN_BOUNDS_ACCESS_CHAIN
        | op::UNTYPED_ACCESS_CHAIN_KHR
        | op::UNTYPED_IN_BOUNDS_ACCESS_CHAIN_KHR => Some(1),
        op::PTR_ACCESS_CHAIN
        | op::IN_BOUNDS_PTR_ACCESS_CHAIN
        | op::UNTYPED_PTR_ACCESS_CHAIN_KHR
        | op::UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN_KHR => Some(2),
        _ => None,
    }
}

/// The one lane that an operand repeats, if it reads several and they are all the same.
fn spread_lane(operand: Operand) -> Option<Operand> {
    let swizzle = operand.swizzle();
    let lane = swizzle.lane(0);
    let is_spread = swizzle.count()? > 1 && swizzle.lanes().all(|other| other == lane);
    is_spread.then(|| operand.with_swizzle(Swizzle::new([lane])))
}
