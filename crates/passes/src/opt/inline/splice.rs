//! Copying a template into the place of a call.

use super::debug::DebugInfo;
use super::fresh::forget_content;
use super::marks::forbids_stores;
use super::template::{CallSite, Template};
use crate::flow::phi_index::PhiIndex;
use crate::flow::structure::heads_loop;
use crate::flow::surgery::{end_with_jump, split_before};
use phiweb_ir::{
    Block, Builder, Cursor, Destination, Flags, Function, Globals, Index, Inst, Instruction, Local,
    Op, Operand, Register, Source, Type, Value,
};
use smallvec::SmallVec;

/// How a template's ids map to those of its copy. The copy's are consecutive, in the template's
/// order, so all are known before any is made.
pub(super) struct Copied<'t> {
    pub template: &'t Template,
    arguments: SmallVec<[Value; 8]>,
    first_inst: usize,
    first_block: usize,
    first_register: usize,
    /// What follows the copy: the move of its result, or else the instruction after the call.
    pub resumes_at: Inst,
}

impl Copied<'_> {
    pub fn inst(&self, inst: Inst) -> Inst {
        Inst::new(self.first_inst + self.template.inst_ranks[inst] as usize)
    }

    fn block(&self, block: Block) -> Block {
        Block::new(self.first_block + self.template.block_ranks[block] as usize)
    }

    fn register(&self, register: Register) -> Register {
        Register::new(self.first_register + self.template.register_ranks[register] as usize)
    }

    /// An operand that is no array element.
    #[inline(always)]
    fn plain(&self, operand: Operand) -> Operand {
        let whole: Operand = match operand.source() {
            Source::Register(register) => self.register(register).into(),
            Source::Value(value) if self.template.body.defining_op(value) == Op::Param => {
                self.arguments[self.template.inst_ranks[Inst::defining(value)] as usize].into()
            }
            Source::Value(value) => self.inst(Inst::defining(value)).value().into(),
        };
        whole.with_swizzle(operand.swizzle())
    }

    fn index(&self, index: Index) -> Index {
        match index {
            Index::Dynamic(operand) => Index::Dynamic(self.plain(operand)),
            number => number,
        }
    }

    #[inline(always)]
    fn operand(&self, operand: Operand) -> Operand {
        match operand.register().zip(operand.index()) {
            Some((array, index)) => Operand::element(self.register(array), self.index(index))
                .with_swizzle(operand.swizzle()),
            None => self.plain(operand),
        }
    }

    fn destination(&self, old: Destination) -> Destination {
        let register = self.register(old.register());
        let whole = old
            .index()
            .map_or(register.into(), |at| Destination::element(register, self.index(at)));
        old.mask().map_or(whole, |mask| whole.masked(mask))
    }

    /// The calls in the copy, which replaced `outer`.
    pub fn call_sites(&self, outer: &CallSite) -> impl Iterator<Item = CallSite> {
        self.template.calls.iter().map(|inner| CallSite {
            call: self.inst(inner.call),
            within_continue: outer.within_continue || inner.within_continue,
            within_loop: outer.within_loop || inner.within_loop,
            depth: outer.depth + inner.depth,
            position: inner.position.map(|inst| self.inst(inst)),
        })
    }
}

/// Replaces the call by a copy of `template`. If that never returns, what follows is left unreachable.
pub(super) fn splice<'t>(
    function: &mut Function,
    globals: &Globals,
    phis: &mut PhiIndex,
    site: &CallSite,
    template: &'t Template,
) -> Copied<'t> {
    let (call, body) = (site.call, &template.body);
    let arguments = pass_arguments(function, call, body);
    let ends = (!template.is_straight()).then(|| make_room(function, phis, call));
    let mut copy = Copied {
        template,
        arguments,
        first_inst: function.inst_bound(),
        first_block: function.block_bound(),
        first_register: function.register_bound(),
        resumes_at: call,
    };
    copy_registers(function, template);
    if ends.is_some() {
        copy_blocks(function, &copy);
    }
    copy_insts(function, &copy, call);
    if site.within_loop {
        for &(variable, ty) in template.unset_variables(globals) {
            forget_content(function, copy.inst(variable), ty);
        }
    }
    for &variable in template.insts.iter().filter(|&&inst| body.op(inst) == Op::Variable) {
        match template.constant_variables.binary_search(&variable) {
            Ok(_) => hoist_with_initializer(function, copy.inst(variable)),
            Err(_) => hoist_variable(function, copy.inst(variable)),
        }
    }

    if !function.decorations(call).is_empty() {
        function.decorations_mut(call).clear();
    }
    let exit = template.exit.map(|exit| copy.inst(exit));
    match exit.and_then(|exit| function.operands(exit).first().copied()) {
        Some(result) => function.replace_with_copy(call, result),
        None if function.result_type(call) != Type::VOID => {
            function.replace(call, Instruction::new(Op::Undef, function.result_type(call), &[]));
        }
        None => {
            copy.resumes_at = function.next_inst(call).unwrap_or(call);
            function.remove(call);
        }
    }
    match ends {
        Some((before, after)) => {
            end_with_jump(function, before, copy.block(body.entry()));
            if let Some(last) = exit.and_then(|exit| function.block_of(exit)) {
                end_with_jump(function, last, after);
            }
        }
        None => exit.into_iter().for_each(|exit| function.remove(exit)),
    }
    copy
}

/// A value for each parameter: the argument itself, unless it is more than a plain value.
fn pass_arguments(function: &mut Function, call: Inst, body: &Function) -> SmallVec<[Value; 8]> {
    let pass = |(position, &parameter): (usize, &Value)| {
        let argument = function.operands(call)[position];
        let flags = body.flags(Inst::defining(parameter)) & Flags::NON_UNIFORM;
        argument.whole_value().filter(|_| flags.is_empty()).unwrap_or_else(|| {
            Builder::new(function, Cursor::Before(call)).with_flags(flags).mov(argument)
        })
    };
    body.parameters().iter().enumerate().map(pass).collect()
}

/// A call must be given a variable itself, not the copy that stands for a `NonUniform` parameter.
fn unmark_arguments(function: &Function, body: &Function, call: Inst, arguments: &mut [Operand]) {
    let is_marked_parameter = |inst: Inst| {
        body.op(inst) == Op::Param
            && body.flags(inst).contains(Flags::NON_UNIFORM)
            && !body.result_type(inst).is_numeric()
    };
    for (old, new) in body.operands(call).iter().zip(arguments) {
        if old.value().map(Inst::defining).is_some_and(is_marked_parameter)
            && let Some(marked) = new.value().map(Inst::defining)
            && let Some(original) = function.operands(marked)[0].whole_value()
        {
            *new = original.into();
        }
    }
}

/// Splits the block just before `call`, and returns the two halves.
fn make_room(function: &mut Function, phis: &mut PhiIndex, call: Inst) -> (Block, Block) {
    let mut block = function.block_of(call).expect("a call that is still to inline is in a block");
    if heads_loop(function, block) {
        // In a loop of one block, only the branch is to become the continue construct.
        if let Some(last) = function.terminator(block)
            && function.successors(block).any(|target| target == block)
        {
            split_before(function, phis, block, last);
        }
        let first = function.insts(block).find(|&inst| function.op(inst) != Op::Phi);
        block = split_before(function, phis, block, first.unwrap_or(call));
    }
    (block, split_before(function, phis, block, call))
}

#[inline(always)]
fn copy_annotations(
    function: &mut Function,
    new: impl Into<Local>,
    body: &Function,
    old: impl Into<Local>,
) {
    let (new, old) = (new.into(), old.into());
    if let Some(name) = body.name(old) {
        function.set_name(new, name);
    }
    if !body.decorations(old).is_empty() {
        *function.decorations_mut(new) = body.decorations(old).to_vec();
    }
}

fn copy_registers(function: &mut Function, template: &Template) {
    let body = &template.body;
    for &old in &template.registers {
        let new = match body.array_length(old) {
            Some(length) => function.add_array_register(body.register_type(old), length),
            None => function.add_register(body.register_type(old)),
        };
        function.set_register_flags(new, body.register_flags(old));
        copy_annotations(function, new, body, old);
    }
}

fn copy_blocks(function: &mut Function, copy: &Copied<'_>) {
    let body = &copy.template.body;
    for &old in &copy.template.blocks {
        let new = function.add_block();
        function.set_merge(
            new,
            body.merge(old).map(|merge| merge.map_blocks(|block| copy.block(block))),
        );
        copy_annotations(function, new, body, old);
    }
}

fn copy_insts(function: &mut Function, copy: &Copied<'_>, call: Inst) {
    let (body, is_straight) = (&copy.template.body, copy.template.is_straight());
    let (mut operands, mut mapped) = (Vec::with_capacity(8), Vec::new());
    for &block in &copy.template.blocks {
        let home = (!is_straight).then(|| copy.block(block));
        for old in body.insts(block) {
            operands.clear();
            operands.extend(body.operands(old).iter().map(|&operand| copy.operand(operand)));
            if body.op(old) == Op::Call {
                unmark_arguments(function, body, old, &mut operands);
            }
            let blocks_named = match body.op(old) {
                Op::Phi => body.words(old).len(),
                op if op.is_terminator() => body.successors(block).len(),
                _ => 0,
            };
            let mut words = body.words(old);
            if blocks_named > 0 {
                let (blocks, rest) = words.split_at(blocks_named);
                mapped.clear();
                mapped.extend(blocks.iter().map(|&word| copy.block(Block::from_raw(word)).raw()));
                mapped.extend(rest);
                words = &mapped;
            }
            let contents = Instruction::new(body.op(old), body.result_type(old), &operands)
                .words(words)
                .flags(body.flags(old))
                .writing(body.destination(old).map(|destination| copy.destination(destination)));
            let new = match home {
                Some(home) => function.append(home, contents),
                None => function.insert(Cursor::Before(call), contents),
            };
            function.set_location(new, body.location(old));
            copy_annotations(function, new, body, old);
        }
    }
}

/// Moves a variable to the start of the entry, with its constant ahead of it.
fn hoist_with_initializer(function: &mut Function, variable: Inst) {
    let initializer = function.operands(variable)[0].value().map(Inst::defining);
    for inst in [variable].into_iter().chain(initializer) {
        function.place(inst, Cursor::Start(function.entry()));
    }
}

/// Moves a variable to the start of the entry. Its initializer becomes a store where it stood.
fn hoist_variable(function: &mut Function, variable: Inst) {
    if let Some(&initializer) = function.operands(variable).first() {
        let operands = [variable.value().into(), initializer];
        Builder::new(function, Cursor::After(variable)).op(Op::Store, Type::VOID, &operands);
        let bare = Instruction::new(Op::Variable, function.result_type(variable), &[]);
        function.replace(variable, bare.flags(function.flags(variable)));
        if !function.decorations(variable).is_empty() {
            function.decorations_mut(variable).retain(|mark| !forbids_stores(mark));
        }
    }
    function.place(variable, Cursor::Start(function.entry()));
}

/// Moves what must stay in the entry block ahead of its calls.
pub(super) fn hoist_entry_items(function: &mut Function, debug: &DebugInfo) {
    let mut insts = function.insts(function.entry());
    let Some(first_call) = insts.find(|&inst| function.op(inst) == Op::Call) else { return };
    for inst in insts.collect::<Vec<Inst>>() {
        if function.op(inst) == Op::Variable {
            hoist_variable(function, inst);
        } else if debug.defines_function(function, inst) {
            function.place(inst, Cursor::Before(first_call));
        }
    }
}
