//! `regs-to-ssa`: registers become SSA values.
//!
//! Array registers stay. A read with no write gives undef. Plain moves to and from the promoted
//! registers fold away, which is what shows a phi to be trivial. Control flow is untouched.

use super::live_lanes::writes_that_keep_lanes;
use super::phi_budget::{Attempt, Outcome, promote_within_budget};
use super::planned_values::{PhiModel, origin};
use super::register_writes::{give_phis_values, is_partial, merge_masked_write};
use super::{IntoSsa, judge};
use crate::{Context, PassError};
use hashbrown::{HashMap, HashSet};
use phiweb_core::{AccessVisitor, Origin, Site, Variable, Variables};
use phiweb_ir::{
    Block, Builder, Cursor, Flags, Function, Globals, Inst, Op, Operand, Register, Use, Value,
};

/// Promotes every register that is not an array, with phis only where pruned SSA needs them.
///
/// The phis have the same budget as those of [`vars_to_ssa`](super::vars_to_ssa()), and the registers
/// that do not fit it stay.
pub fn regs_to_ssa(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    promote_registers(function, globals, context, Register::new(0))
}

/// Promotes the registers from `first` on.
pub(super) fn promote_registers(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
    first: Register,
) -> Result<bool, PassError> {
    promote_within_budget(function, globals, context, |function, context, attempt| {
        promote(function, globals, context, first, attempt)
    })
}

fn promote(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
    first: Register,
    attempt: Attempt,
) -> Result<Outcome, PassError> {
    let mut chosen = Chosen { first, left_out: &[] };
    let mut registers: Vec<Register> =
        function.registers().filter(|&register| chosen.has(function, register)).collect();
    if registers.is_empty() {
        return Ok(Outcome::Done);
    }
    let mut writes = make_writes_whole(function, chosen, context);

    let IntoSsa { constructor, values, replacements, .. } = &mut context.into_ssa;
    let (cfg, dominators) = context.analyses.dominators(function);
    let budget = attempt.budget(function, globals, cfg, writes.len(), context.checks_plans);
    constructor.set_phi_budget(Some(budget.sources));
    let mut plan = constructor.plan_with(&Registers { function, chosen }, cfg, dominators);
    let left_out = plan.left_out().to_vec();
    if !left_out.is_empty() {
        if attempt == Attempt::First {
            return Ok(Outcome::OverBudget);
        }
        budget.may_leave_variables_out(function, globals)?;
        chosen.left_out = &left_out;
        registers.retain(|&register| chosen.has(function, register));
        writes.retain(|&(_, register)| chosen.has(function, register));
        // A move into a register that stays must stay too, so it is no longer reported as a load.
        constructor.set_phi_budget(None);
        plan = constructor.plan_with(&Registers { function, chosen }, cfg, dominators);
    }
    let code = Registers { function, chosen };
    judge(function, globals, context.checks_plans, || phiweb_construct::check(&code, plan))?;

    values.insert_phis(function, plan.phis(), |function, variable| {
        let register = chosen.register(variable);
        let (ty, flags) = (function.register_type(register), function.register_flags(register));
        Some(PhiModel { ty, flags, named_after: register.into() })
    });
    replacements.reset(function);
    for (inst, register) in writes {
        let defined = match chosen.folded_source(function, inst) {
            Some(source) => {
                function.remove(inst);
                source.value()
            }
            None => {
                function.set_destination(inst, None);
                Some(inst.value())
            }
        };
        if let Some(value) = defined {
            function.inherit_name(value, register);
        }
    }
    for read in plan.reads() {
        let ty = function.register_type(chosen.register(read.variable()));
        let value = values.value(function, read.definition(), ty);
        match read.result() {
            Some(copy) => {
                replacements.set(copy, value);
                function.inherit_name(value, copy);
                function.remove(Inst::defining(copy));
            }
            None => function.rewrite_use(Use::new(read.site().operand()), value),
        }
    }
    replacements.apply(function);
    registers.into_iter().for_each(|register| function.remove_register(register));
    Ok(Outcome::Done)
}

/// Returns the writes of the chosen registers, none of them masked or a phi.
fn make_writes_whole(
    function: &mut Function,
    chosen: Chosen<'_>,
    context: &mut Context,
) -> Vec<(Inst, Register)> {
    let mut writes = list_writes(function, chosen);
    let partial = writes.iter().filter(|&&(inst, _)| is_partial(function, inst));
    let mut by_lanes: Vec<Register> = partial.map(|&(_, register)| register).collect();
    by_lanes.sort_unstable();
    by_lanes.dedup();
    let mut keepers = HashSet::new();
    if !by_lanes.is_empty() {
        let analyses = context.analyses.dominators(function);
        keepers =
            writes_that_keep_lanes(function, &by_lanes, analyses, &mut context.into_ssa.lanes);
    }
    let mut undefs = HashMap::new();
    for (inst, register) in &mut writes {
        if is_partial(function, *inst) {
            let ty = function.register_type(*register);
            let start = Cursor::Start(function.entry());
            let undef = || Builder::new(function, start).undef(ty);
            let others = match keepers.contains(inst) {
                true => Operand::from(*register),
                false => Operand::from(*undefs.entry(ty).or_insert_with(undef)),
            };
            *inst = merge_masked_write(function, *inst, others);
        } else if function.destination(*inst).is_some_and(|to| to.mask().is_some()) {
            function.set_destination(*inst, Some((*register).into()));
        }
    }
    writes
}

/// The writes of the chosen registers, after moving those of phis out of them.
fn list_writes(function: &mut Function, chosen: Chosen<'_>) -> Vec<(Inst, Register)> {
    let mut writes = Vec::new();
    for block in (0..function.block_bound()).map(Block::new) {
        // A promoted index cannot stay in a phi's destination either: it may become a phi of this block.
        let concerns_us = |phi: Inst| {
            function.destination(phi).is_some_and(|to| {
                chosen.has(function, to.register()) || to.operand().dynamic_index().is_some()
            })
        };
        if function.phis(block).any(concerns_us) {
            give_phis_values(function, block);
        }
        let write = |inst: Inst| Some((inst, chosen.written_by(function, inst)?));
        writes.extend(function.insts(block).filter_map(write));
    }
    writes
}

/// The registers to promote, numbered from zero as variables.
#[derive(Clone, Copy)]
struct Chosen<'a> {
    first: Register,
    /// Sorted.
    left_out: &'a [Variable],
}

impl Chosen<'_> {
    fn has(self, function: &Function, register: Register) -> bool {
        register >= self.first
            && function.array_length(register).is_none()
            && self.left_out.binary_search(&self.variable(register)).is_err()
    }

    fn variable(self, register: Register) -> Variable {
        Variable::new(register.index() - self.first.index())
    }

    fn register(self, variable: Variable) -> Register {
        self.first + variable.index()
    }

    fn read_by(self, function: &Function, operand: Operand) -> Option<Variable> {
        operand
            .register()
            .filter(|&register| self.has(function, register))
            .map(|register| self.variable(register))
    }

    fn written_by(self, function: &Function, inst: Inst) -> Option<Register> {
        function
            .destination(inst)
            .map(|to| to.register())
            .filter(|&register| self.has(function, register))
    }

    /// The source of a plain move that promotion makes needless.
    fn folded_source(self, function: &Function, inst: Inst) -> Option<Operand> {
        let (Op::Mov, &[source]) = (function.op(inst), function.operands(inst)) else {
            return None;
        };
        let is_plain = source.swizzle().is_whole()
            && !function.flags(inst).contains(Flags::NON_UNIFORM)
            && function.decorations(inst).is_empty();
        let writes_chosen = self.written_by(function, inst).is_some();
        let folds = match self.read_by(function, source) {
            Some(_) => writes_chosen || function.result(inst).is_some(),
            None => writes_chosen && source.value().is_some(),
        };
        (is_plain && folds).then_some(source)
    }
}

struct Registers<'a> {
    function: &'a Function,
    chosen: Chosen<'a>,
}

super::graph_of_function!(Registers.function);

impl Variables for Registers<'_> {
    fn variable_bound(&self) -> usize {
        self.function.register_bound() - self.chosen.first.index()
    }

    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
        let Self { function, chosen } = *self;
        for inst in function.insts(block) {
            let folded = chosen.folded_source(function, inst);
            for (site, operand) in function.reads(inst) {
                let Some(variable) = chosen.read_by(function, operand) else { continue };
                let place = Site::new(inst.index(), site.index());
                match function.block_of_use(inst, site) {
                    Some(from) if function.op(inst) == Op::Phi => {
                        visitor.read_at_end(from, variable, place)
                    }
                    _ if folded.is_some() => visitor.load(variable, inst.value(), place),
                    _ => visitor.read(variable, place),
                }
            }
            if let Some(register) = chosen.written_by(function, inst) {
                visitor.write(
                    chosen.variable(register),
                    folded.and_then(Operand::value).unwrap_or(inst.value()),
                );
            }
        }
    }

    fn origin(&self, value: Value) -> Origin {
        origin(self.function, value)
    }
}
