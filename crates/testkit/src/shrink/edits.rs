//! The edits that shrinking tries. One may leave an invalid program: the verifier then rejects it.

use crate::Program;
use phiweb_cfg::Cfg;
use phiweb_ir::{
    Block, Builder, Constant, Cursor, Effects, Function, Global, Inst, Op, Operand, Register, Type,
};

#[derive(Clone, Copy, Debug)]
pub(super) enum Edit {
    KeepOnlyRun(usize),
    RemoveDirectives,
    RemoveGlobal(Global),
    InFunction { function: Global, change: Change, then_sweep: bool },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    Nothing,
    Return(Block),
    KeepOnlyEdge(Block, usize),
    RemoveMerge(Block),
    RemoveBlock(Block),
    AbsorbSuccessor(Block),
    Bypass(Block),
    Remove(Inst),
    MakeConstant(Inst, u64),
    /// Uses of the result take this operand instead.
    Forward(Inst, usize),
    /// This operand reads a parameter instead.
    ReadParameter(Inst, usize),
    RemoveRegister(Register),
}

/// The boldest first. Each change is tried with dead code swept away, then without.
pub(super) fn list(program: &Program) -> Vec<Edit> {
    let module = program.module();
    let mut edits: Vec<_> = (0..program.runs().len()).map(Edit::KeepOnlyRun).collect();
    edits.push(Edit::RemoveDirectives);
    for then_sweep in [true, false] {
        for body in module.functions().iter().rev() {
            let function = body.global();
            edits.extend(changes(body).map(|change| Edit::InFunction {
                function,
                change,
                then_sweep,
            }));
        }
        edits.extend(module.globals().iter().rev().map(|(global, _)| Edit::RemoveGlobal(global)));
    }
    edits
}

fn changes(function: &Function) -> impl Iterator<Item = Change> {
    use Change::*;
    let cuts = function.blocks().flat_map(|block| {
        let edges = (0..function.successors(block).len()).map(move |at| KeepOnlyEdge(block, at));
        [Return(block)].into_iter().chain(edges)
    });
    let insts = function.all_insts().collect::<Vec<_>>().into_iter().rev();
    let removals = insts.clone().map(Remove);
    let simplifications = insts.flat_map(|inst| {
        let operands = 0..function.operands(inst).len();
        let operands = operands.flat_map(move |at| [Forward(inst, at), ReadParameter(inst, at)]);
        [MakeConstant(inst, 0), MakeConstant(inst, 1)].into_iter().chain(operands)
    });
    let tidying = function.blocks().flat_map(|block| {
        [RemoveMerge(block), RemoveBlock(block), AbsorbSuccessor(block), Bypass(block)]
    });
    let registers = function.registers().map(RemoveRegister);
    [Nothing]
        .into_iter()
        .chain(cuts)
        .chain(removals)
        .chain(simplifications)
        .chain(tidying)
        .chain(registers)
}

impl Edit {
    /// The edited program, unless earlier edits have made this one meaningless.
    pub(super) fn apply(self, program: &Program) -> Option<Program> {
        let mut module = program.module().clone();
        let (globals, functions) = module.parts_mut();
        match self {
            Self::KeepOnlyRun(run) => {
                return (run < program.runs().len()).then(|| program.with_only_run(run));
            }
            Self::RemoveDirectives => globals.directives_mut().clear(),
            Self::RemoveGlobal(global) => {
                (global != program.entry()).then(|| globals.remove(global))?;
                functions.retain(|function| function.global() != global);
            }
            Self::InFunction { function, change, then_sweep } => {
                let function = functions.iter_mut().find(|body| body.global() == function)?;
                change.apply(function)?;
                if then_sweep {
                    sweep(function);
                }
            }
        }
        Some(program.with_module(module))
    }
}

impl Change {
    fn apply(self, function: &mut Function) -> Option<()> {
        let present = |function: &Function, inst: Inst| function.block_of(inst).map(drop);
        match self {
            Self::Nothing => {}
            Self::Return(block) => {
                let ty = function.return_type();
                let mut build = reopen(function, block)?;
                let result = (ty != Type::VOID).then(|| placeholder(&mut build, ty));
                build.ret(result);
                drop_stale_sources(function);
            }
            Self::KeepOnlyEdge(block, slot) => {
                let target = function.successors(block).nth(slot)?;
                reopen(function, block)?.jump(target);
                drop_stale_sources(function);
            }
            Self::RemoveMerge(block) => _ = function.set_merge(block, None)?,
            Self::RemoveBlock(block) => {
                (block != function.entry()).then(|| function.remove_block(block))?;
                drop_stale_sources(function);
            }
            Self::AbsorbSuccessor(block) => absorb_successor(function, block)?,
            Self::Bypass(block) => bypass(function, block)?,
            Self::Remove(inst) => {
                present(function, inst)?;
                function.remove(inst);
            }
            Self::MakeConstant(inst, bits) => {
                let (block, ty) = (function.block_of(inst)?, function.result_type(inst));
                let follows_mask = function.op(inst).follows_mask();
                (ty.is_numeric() && (follows_mask || function.result(inst).is_some()))
                    .then_some(())?;
                if function.op(inst) == Op::Phi {
                    function.place(inst, Cursor::AfterPhis(block));
                }
                function.replace_with_constant(inst, Constant::splat(ty, bits));
            }
            Self::Forward(inst, position) => {
                present(function, inst)?;
                let result = function.result(inst)?;
                let source = function.operands(inst).get(position)?.whole_value()?;
                (source != result && function.type_of(source) == function.type_of(result))
                    .then(|| function.rewrite_uses(result, source))?;
                function.remove(inst);
            }
            Self::ReadParameter(inst, position) => {
                present(function, inst)?;
                let ty = function.type_of(*function.operands(inst).get(position)?);
                let fits = |&&parameter: &&_| function.type_of(parameter) == ty;
                let parameter: phiweb_ir::Value = *function.parameters().iter().find(fits)?;
                function.set_use(function.operand_use(inst, position), parameter);
            }
            Self::RemoveRegister(register) => function.remove_register(register),
        }
        Some(())
    }
}

/// Takes away the block's terminator and merge annotation.
fn reopen(function: &mut Function, block: Block) -> Option<Builder<'_>> {
    function.remove(function.terminator(block)?);
    function.set_merge(block, None);
    Some(Builder::new(function, Cursor::End(block)))
}

fn placeholder(build: &mut Builder<'_>, ty: Type) -> Operand {
    if ty.is_numeric() { build.constant(Constant::splat(ty, 0)) } else { build.undef(ty) }.into()
}

/// Removes phi sources whose edges are gone, and merge annotations whose blocks are.
fn drop_stale_sources(function: &mut Function) {
    for block in function.blocks().collect::<Vec<_>>() {
        for phi in function.phis(block).collect::<Vec<_>>() {
            let has_edge =
                |&(from, _): &(Block, _)| function.successors(from).any(|to| to == block);
            let sources: Vec<_> = function.phi_sources(phi).filter(has_edge).collect();
            function.set_phi_sources(phi, sources);
        }
        let is_stale = function.merge(block).is_some_and(|merge| {
            [merge.block()]
                .into_iter()
                .chain(merge.continue_target())
                .any(|to| !function.has_block(to))
        });
        if is_stale {
            function.set_merge(block, None);
        }
    }
}

fn jump_target(function: &Function, block: Block) -> Option<Block> {
    let is_jump = function.op(function.terminator(block)?) == Op::Jump;
    function.successors(block).next().filter(|&target| is_jump && target != block)
}

/// In the phis of `block`, the source from `old` comes from each of `new` instead.
fn rename_predecessor(function: &mut Function, block: Block, old: Block, new: &[Block]) {
    for phi in function.phis(block).collect::<Vec<_>>() {
        let sources = function.phi_sources(phi).flat_map(|(from, source)| {
            let names = if from == old { new.to_vec() } else { vec![from] };
            names.into_iter().map(move |from| (from, source))
        });
        function.set_phi_sources(phi, sources.collect::<Vec<_>>());
    }
}

fn absorb_successor(function: &mut Function, block: Block) -> Option<()> {
    let next = jump_target(function, block)?;
    reopen(function, block)?;
    while let Some(inst) = function.first_inst(next) {
        function.place(inst, Cursor::End(block));
    }
    let merge = function.set_merge(next, None);
    function.set_merge(block, merge);
    function.remove_block(next);
    for target in function.successors(block).collect::<Vec<_>>() {
        rename_predecessor(function, target, next, &[block]);
    }
    Some(())
}

/// Removes a block that ends with a jump, and leads its predecessors to the target.
fn bypass(function: &mut Function, block: Block) -> Option<()> {
    let target = jump_target(function, block).filter(|_| block != function.entry())?;
    let mut predecessors = Vec::new();
    for edge in Cfg::of_program(function).predecessors(block) {
        function.set_successor(edge.from(), edge.slot(), target);
        predecessors.push(edge.from());
    }
    predecessors.dedup();
    rename_predecessor(function, target, block, &predecessors);
    function.remove_block(block);
    drop_stale_sources(function);
    Some(())
}

/// Removes unreachable blocks, and the values and registers that no effect depends on.
fn sweep(function: &mut Function) {
    for &block in Cfg::of_program(function).unreachable() {
        function.remove_block(block);
    }
    drop_stale_sources(function);
    let mut is_needed = vec![false; function.inst_bound()];
    let acts = |&inst: &Inst| function.effects(inst).contains(Effects::WRITES);
    let mut pending: Vec<_> = function.all_insts().filter(acts).collect();
    let mut is_read = vec![false; function.register_bound()];
    while let Some(inst) = pending.pop() {
        if std::mem::replace(&mut is_needed[inst.index()], true) {
            continue;
        }
        for (_, read) in function.reads(inst) {
            pending.extend(read.value().map(Inst::defining));
            if let Some(register) = read.register()
                && !std::mem::replace(&mut is_read[register.index()], true)
            {
                pending.extend(function.writes(register));
            }
        }
    }
    for inst in function.all_insts().filter(|inst| !is_needed[inst.index()]).collect::<Vec<_>>() {
        function.remove(inst);
    }
    for register in function.registers().filter(|at| !is_read[at.index()]).collect::<Vec<_>>() {
        if function.writes(register).next().is_none() {
            function.remove_register(register);
        }
    }
}
