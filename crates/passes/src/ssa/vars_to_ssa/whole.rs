//! Promoting the variables that are only loaded and stored whole.

use super::debug_values::Declaration;
use super::scan::{Access, Action, Scan, Usage};
use crate::ssa::planned_values::{PhiModel, PlannedValues, origin};
use crate::ssa::{IntoSsa, graph_of_function, judge};
use crate::{Context, PassError};
use phiweb_construct::{Definition, Plan};
use phiweb_core::{AccessVisitor, Origin, Site, Variables};
use phiweb_ir::{Block, Cursor, Function, Globals, Inst, Op, Value};

pub(super) fn promote(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    let IntoSsa { scan, constructor, values, replacements, .. } = &mut context.into_ssa;
    let mut is_retry = false;
    let plan = loop {
        if scan.variables.iter().all(|local| local.usage != Usage::Whole) {
            return Ok(false);
        }
        let (cfg, dominators) = context.analyses.dominators(function);
        let plan = constructor.run_with(&WholeVariables { function, scan }, cfg, dominators);
        if !withdraw_unmergeable(scan, globals, plan, is_retry) {
            break plan;
        }
        is_retry = true;
    };
    let code = WholeVariables { function, scan };
    judge(function, globals, context.checks_plans, || phiweb_construct::check(&code, plan))?;

    replacements.reset(function);
    values.insert_phis(function, plan.phis(), |function, variable| {
        let local = scan.variables[variable];
        Some(PhiModel {
            ty: local.ty,
            flags: function.flags(local.inst),
            named_after: local.inst.into(),
        })
    });
    if scan.has_descriptions {
        describe_writes(function, scan, plan, values);
    }
    for &Access { inst, variable, action } in &scan.accesses {
        match action {
            _ if !scan.is_whole(variable) => {}
            Action::LoadToMove => {}
            Action::StoreToMove => {
                let stored = function.operands(inst)[function.operands(inst).len() - 1];
                function.replace_with_copy(inst, stored);
            }
            Action::Load | Action::Store(_) | Action::Describe => function.remove(inst),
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
    for local in scan.variables.iter().filter(|local| local.usage == Usage::Whole) {
        // One whose initializer needed a move has become that move.
        if function.op(local.inst) == Op::Variable {
            function.remove(local.inst);
        }
    }
    replacements.apply(function);
    Ok(true)
}

/// Tells a debugger what each promoted variable holds after each of its phis and stores.
fn describe_writes(function: &mut Function, scan: &Scan, plan: &Plan, values: &mut PlannedValues) {
    let mut declarations = vec![None; scan.variables.len()];
    for &Access { inst, variable, action } in &scan.accesses {
        let declaration = &mut declarations[variable.index()];
        if action == Action::Describe && scan.is_whole(variable) && declaration.is_none() {
            *declaration = Declaration::of(function, inst);
        }
    }
    let mut after_phis = vec![None; function.block_bound()];
    for phi in plan.phis().iter() {
        let (variable, block) = (plan.phis().variable(phi), plan.phis().block(phi));
        if let Some(declaration) = &declarations[variable.index()] {
            let cursor = &mut after_phis[block.index()];
            let value = values.value(function, Definition::Phi(phi), scan.variables[variable].ty);
            let place = cursor.unwrap_or(Cursor::AfterPhis(block));
            *cursor = Some(Cursor::After(declaration.describe(function, place, value.into(), &[])));
        }
    }
    for &Access { inst, variable, action } in &scan.accesses {
        if let (Action::Store(_) | Action::StoreToMove, Some(declaration), Some(&stored)) =
            (action, &declarations[variable.index()], function.operands(inst).last())
        {
            declaration.describe(function, Cursor::Before(inst), stored, &[]);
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
        for &Access { inst, variable, action } in self.scan.accesses_in(block) {
            let site = Site::new(inst.index(), 0);
            match action {
                _ if !self.scan.is_whole(variable) => {}
                Action::Load => visitor.load(variable, inst.value(), site),
                Action::LoadToMove => visitor.read(variable, site),
                Action::Store(value) => visitor.write(variable, value),
                Action::StoreToMove => visitor.write(variable, inst.value()),
                Action::Describe => {}
            }
        }
    }

    fn origin(&self, value: Value) -> Origin {
        origin(self.function, value)
    }
}
