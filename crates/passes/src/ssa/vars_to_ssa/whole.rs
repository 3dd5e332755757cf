//! Promoting the variables that are only loaded and stored whole.

use super::debug_values::{Declaration, Scopes};
use super::entry_stores;
use super::scan::{Access, Action, Scan, Usage};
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
    let IntoSsa { scan, replacements, .. } = &mut context.into_ssa;
    if !scan.keep_accesses_to_memory() {
        return Ok(Outcome::Done);
    }
    if entry_stores::try_forward(function, scan, replacements) {
        if context.checks_plans {
            check_forwarding(function, globals, context)?;
        }
    } else if let Some(given_up) = merge(function, globals, scopes, context, attempt)? {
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
) -> Result<(), PassError> {
    let IntoSsa { scan, constructor, replacements, .. } = &mut context.into_ssa;
    let (cfg, dominators) = context.analyses.dominators(function);
    let code = WholeVariables { function, scan };
    constructor.set_phi_budget(None);
    let plan = constructor.plan_with(&code, cfg, dominators);
    judge(function, globals, true, || phiweb_construct::check(&code, plan))?;
    let mut reads = plan.reads().iter().filter(|read| cfg.is_reachable(read.block()));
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
) -> Result<Option<Outcome>, PassError> {
    let IntoSsa { scan, constructor, values, replacements, .. } = &mut context.into_ssa;
    let (cfg, dominators) = context.analyses.dominators(function);
    let budget = attempt.budget(function, globals, cfg, scan.accesses.len(), context.checks_plans);
    constructor.set_phi_budget(Some(budget.sources));
    let mut has_withdrawn = false;
    let plan = loop {
        let plan = constructor.plan_with(&WholeVariables { function, scan }, cfg, dominators);
        if plan.left_out().is_empty() {
            if !withdraw_unmergeable(scan, globals, plan, has_withdrawn) {
                break plan;
            }
            has_withdrawn = true;
        } else if attempt == Attempt::First {
            return Ok(Some(Outcome::OverBudget));
        } else {
            budget.may_leave_variables_out(function, globals)?;
        }
        plan.left_out()
            .iter()
            .for_each(|&variable| scan.variables[variable].usage = Usage::InMemory);
        if !scan.keep_accesses_to_memory() {
            return Ok(Some(Outcome::Done));
        }
    };
    let code = WholeVariables { function, scan };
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
    for access in scan.accesses.iter().filter(|access| access.action == Action::StoreToMove) {
        let operands = function.operands(access.inst);
        function.replace_with_copy(access.inst, operands[operands.len() - 1]);
    }
    replacements.reset(function);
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
    if scan.variables.iter().all(|local| globals.allows_phi(local.ty)) {
        return false;
    }
    let merged = plan.phis().iter().map(|phi| plan.phis().variable(phi));
    let undefined = plan.reads().iter().filter(|read| read.definition() == Definition::Undefined);
    let mut withdrew = false;
    for variable in merged.chain(undefined.map(|read| read.variable())) {
        if !globals.allows_phi(scan.variables[variable].ty) {
            scan.variables[variable].usage = Usage::InMemory;
            withdrew = true;
        }
    }
    if withdrew && is_retry {
        let restricted = scan.variables.iter_mut().filter(|local| !globals.allows_phi(local.ty));
        restricted.for_each(|local| local.usage = Usage::InMemory);
    }
    withdrew
}

struct WholeVariables<'a> {
    function: &'a Function,
    scan: &'a Scan,
}

graph_of_function!(WholeVariables.function);

impl Variables for WholeVariables<'_> {
    fn variable_bound(&self) -> usize {
        self.scan.variables.len()
    }

    #[inline]
    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
        for &Access { inst, variable, action, value } in self.scan.accesses_in(block) {
            let site = Site::new(inst.index(), 0);
            match action {
                Action::Load => visitor.load(variable, value, site),
                Action::LoadToMove => visitor.read(variable, site),
                Action::Store | Action::StoreToMove => visitor.write(variable, value),
                Action::Describe | Action::Keep => {}
            }
        }
    }

    fn origin(&self, value: Value) -> Origin {
        origin(self.function, value)
    }
}
