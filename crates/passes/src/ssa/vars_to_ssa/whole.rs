//! Promoting the variables that are only loaded and stored whole.

use super::debug_values::{Declaration, Scopes};
use super::entry_stores;
use super::pending::Pending;
use super::scan::{Access, Action, Scan, Usage};
use crate::replacements::Replacements;
use crate::ssa::phi_budget::{Attempt, Outcome};
use crate::ssa::planned_values::{PhiModel, PlannedValues, origin};
use crate::ssa::{IntoSsa, graph_of_function, judge};
use crate::{Context, PassError};
use phiweb_construct::{Definition, Plan, Read};
use phiweb_core::{AccessVisitor, Origin, Site, Variables};
use phiweb_ir::{Block, Function, Globals, Inst, Op, Value};

pub(super) fn promote(
    function: &mut Function,
    globals: &Globals,
    scopes: &Scopes,
    context: &mut Context,
    attempt: Attempt,
) -> Result<Outcome, PassError> {
    let IntoSsa { scan, pending, replacements, .. } = &mut context.into_ssa;
    if !scan.keep_accesses_to_memory() {
        return Ok(Outcome::Done);
    }
    let is_forwarded = entry_stores::try_forward(function, scan, pending, replacements);
    let needs_plan = !is_forwarded || !pending.indices.is_empty();
    if is_forwarded && context.checks_plans {
        check_forwarding(function, globals, context, attempt)?;
    }
    if needs_plan
        && let Some(given_up) = merge(function, globals, scopes, context, attempt, is_forwarded)?
    {
        return Ok(given_up);
    }
    let IntoSsa { scan, replacements, .. } = &context.into_ssa;
    let gone = scan
        .accesses
        .iter()
        .filter(|access| matches!(access.action, Action::Load | Action::Store | Action::Describe));
    // A variable with an initializer counts as a store.
    let bare =
        scan.variables.iter().filter(|local| local.usage == Usage::Whole && !local.has_initializer);
    function.remove_all(gone.map(|access| access.inst));
    function.remove_all(bare.map(|local| local.inst));
    replacements.apply(function);
    Ok(Outcome::Done)
}

/// Makes the plan that [`entry_stores`] spared, checks it, and compares the two.
fn check_forwarding(
    function: &Function,
    globals: &Globals,
    context: &mut Context,
    attempt: Attempt,
) -> Result<(), PassError> {
    let IntoSsa { scan, pending, constructor, replacements, .. } = &mut context.into_ssa;
    let (cfg, dominators) = context.analyses.dominators(function);
    let mut all = Pending::default();
    all.take_all(&scan.accesses);
    all.divide_by_block(function, &scan.accesses);
    let code =
        WholeVariables { function, scan, pending: &all, forwarded: &Replacements::default() };
    let budget = attempt.budget(function, globals, cfg, scan.accesses.len(), true);
    constructor.set_phi_budget(Some(budget.sources));
    let plan = constructor.plan_with(&code, cfg, dominators);
    if !plan.left_out().is_empty() {
        // Nor will the pending accesses fit, so the forwarding will be taken back.
        return Ok(());
    }
    judge(function, globals, true, || phiweb_construct::check(&code, plan))?;
    let mut is_pending = vec![false; function.inst_bound()];
    for &index in &pending.indices {
        is_pending[scan.accesses[index as usize].inst.index()] = true;
    }
    let reads = plan.reads().iter().filter(|read| cfg.is_reachable(read.block()));
    let mut reads = reads.filter(|read| !is_pending[read.site().instruction()]);
    let forwarded =
        |read: &Read| read.result().map(|load| Definition::Value(replacements.get(load)));
    match reads.find(|read| forwarded(read) != Some(read.definition())) {
        Some(read) => {
            let cause =
                format!("the load at {} is given another value than its plan says", read.site());
            Err(PassError::new(function, globals, cause))
        }
        None => Ok(()),
    }
}

/// Plans the promotion, inserts its phis and moves, and notes what replaces each load. If it
/// promotes nothing, it gives the outcome instead.
fn merge(
    function: &mut Function,
    globals: &Globals,
    scopes: &Scopes,
    context: &mut Context,
    attempt: Attempt,
    mut is_forwarded: bool,
) -> Result<Option<Outcome>, PassError> {
    let IntoSsa { scan, pending, constructor, values, replacements, .. } = &mut context.into_ssa;
    let (cfg, dominators) = context.analyses.dominators(function);
    let budget = attempt.budget(function, globals, cfg, scan.accesses.len(), context.checks_plans);
    constructor.set_phi_budget(Some(budget.sources));
    // In a plan, every load in unreachable code is undefined.
    is_forwarded &= cfg.unreachable().is_empty();
    let mut has_withdrawn = false;
    let plan = loop {
        if !is_forwarded {
            replacements.reset(function);
            pending.take_all(&scan.accesses);
        }
        pending.divide_by_block(function, &scan.accesses);
        let code = WholeVariables { function, scan, pending, forwarded: replacements };
        let plan = constructor.plan_with(&code, cfg, dominators);
        if plan.left_out().is_empty() {
            if !withdraw_unmergeable(scan, globals, plan, has_withdrawn) {
                break plan;
            }
            has_withdrawn = true;
        } else if is_forwarded {
            // The planner allows more work for more accesses, so all of them together may fit.
            is_forwarded = false;
            continue;
        } else if attempt == Attempt::First {
            return Ok(Some(Outcome::OverBudget));
        } else {
            budget.may_leave_variables_out(function, globals)?;
        }
        plan.left_out().iter().for_each(|&variable| scan.restrict(variable, Usage::InMemory));
        if !scan.keep_accesses_to_memory() {
            return Ok(Some(Outcome::Done));
        }
        // What stays in memory keeps all its loads.
        is_forwarded = false;
    };
    let code = WholeVariables { function, scan, pending, forwarded: replacements };
    judge(function, globals, context.checks_plans, || phiweb_construct::check(&code, plan))?;

    values.insert_phis(function, plan.phis(), |function, variable| {
        let local = scan.variables[variable];
        Some(PhiModel {
            ty: local.ty,
            flags: function.flags(local.inst),
            named_after: local.inst.into(),
        })
    });
    if scan.has_descriptions {
        describe_writes(function, scopes, scan, plan, values);
    }
    // Forwarding gives up on a move.
    if !is_forwarded {
        for access in scan.accesses.iter().filter(|access| access.action == Action::StoreToMove) {
            let operands = function.operands(access.inst);
            function.replace_with_copy(access.inst, operands[operands.len() - 1]);
        }
    }
    // Only now do the stores that became moves have a type for their readers to take.
    for read in plan.reads() {
        let value = values.value(function, read.definition(), scan.variables[read.variable()].ty);
        match read.result() {
            Some(loaded) => replacements.set(loaded, value),
            None => function.replace_with_copy(Inst::new(read.site().instruction()), value),
        }
    }
    Ok(None)
}

/// Tells a debugger what each promoted variable holds after each of its phis and stores.
fn describe_writes(
    function: &mut Function,
    scopes: &Scopes,
    scan: &Scan,
    plan: &Plan,
    values: &mut PlannedValues,
) {
    let mut declarations = vec![None; scan.variables.len()];
    for &Access { inst, variable, action, .. } in &scan.accesses {
        let declaration = &mut declarations[variable.index()];
        if action == Action::Describe && declaration.is_none() {
            *declaration = Declaration::of(function, scopes, inst);
        }
    }
    let mut after_phis = vec![None; function.block_bound()];
    for phi in plan.phis().iter() {
        let (variable, block) = (plan.phis().variable(phi), plan.phis().block(phi));
        if let Some(declaration) = &declarations[variable.index()] {
            let value = values.value(function, Definition::Phi(phi), scan.variables[variable].ty);
            let next = *after_phis[block.index()].get_or_insert_with(|| {
                let mut others = function.insts(block).filter(|&it| function.op(it) != Op::Phi);
                others.next().expect("a block has a terminator")
            });
            declaration.describe(function, scopes, next, value.into(), &[]);
        }
    }
    for &Access { inst, variable, action, .. } in &scan.accesses {
        if let (Action::Store | Action::StoreToMove, Some(declaration), Some(&stored)) =
            (action, &declarations[variable.index()], function.operands(inst).last())
        {
            declaration.describe(function, scopes, inst, stored, &[]);
        }
    }
}

/// Leaves in memory each variable for which `plan` needs a phi or an undef that its type forbids, and
/// says whether there were any. One withdrawal can force the next, so a retry that still fails
/// withdraws every variable of such a type.
fn withdraw_unmergeable(scan: &mut Scan, globals: &Globals, plan: &Plan, is_retry: bool) -> bool {
    if !scan.has_unmergeable {
        return false;
    }
    let merged = plan.phis().iter().map(|phi| plan.phis().variable(phi));
    let undefined = plan.reads().iter().filter(|read| read.definition() == Definition::Undefined);
    let mut withdrew = false;
    for variable in merged.chain(undefined.map(|read| read.variable())) {
        if !globals.allows_phi(scan.variables[variable].ty) {
            scan.restrict(variable, Usage::InMemory);
            withdrew = true;
        }
    }
    if withdrew && is_retry {
        for variable in scan.variables.indices() {
            if !globals.allows_phi(scan.variables[variable].ty) {
                scan.restrict(variable, Usage::InMemory);
            }
        }
    }
    withdrew
}

struct WholeVariables<'a> {
    function: &'a Function,
    scan: &'a Scan,
    pending: &'a Pending,
    /// What the loads that are not pending give.
    forwarded: &'a Replacements,
}

graph_of_function!(WholeVariables.function);

impl Variables for WholeVariables<'_> {
    fn variable_bound(&self) -> usize {
        self.scan.variables.len()
    }

    #[inline]
    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
        for &index in self.pending.in_block(block) {
            let Access { inst, variable, action, value } = self.scan.accesses[index as usize];
            let site = Site::new(inst.index(), 0);
            match action {
                Action::Load => visitor.load(variable, value, site),
                Action::LoadToMove => visitor.read(variable, site),
                // Only loads and stores are pending.
                _ => visitor.write(variable, self.forwarded.get(value)),
            }
        }
    }

    fn origin(&self, value: Value) -> Origin {
        origin(self.function, value)
    }
}
