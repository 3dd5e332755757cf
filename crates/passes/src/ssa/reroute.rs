//! Applying a plan whose variables are values: that of SSA repair or of loop closing.

use super::planned_values::{PhiModel, PlannedValues};
use super::reads_view::use_at;
use super::register_writes::give_phis_values;
use crate::phi_rules::may_pass_through_phi;
use phiweb_construct::Plan;
use phiweb_core::Variable;
use phiweb_ir::{Cursor, Function, Globals, Inst, Op};
use std::collections::BTreeSet;

fn definition(variable: Variable) -> Inst {
    Inst::new(variable.index())
}

fn is_hoisted(function: &Function, inst: Inst, hoists_constants: bool) -> bool {
    hoists_constants && matches!(function.op(inst), Op::Const | Op::Undef | Op::Global)
}

/// The values whose reads [`reroute_reads`] has to leave alone, as they may pass through no phi.
pub(super) fn stuck_values(
    function: &Function,
    globals: &Globals,
    plan: &Plan,
    hoists_constants: bool,
) -> BTreeSet<Inst> {
    let (mut stuck, mut is_judged) = (BTreeSet::new(), vec![false; function.inst_bound()]);
    for inst in plan.reads().iter().map(|read| definition(read.variable())) {
        if !std::mem::replace(&mut is_judged[inst.index()], true)
            && !is_hoisted(function, inst, hoists_constants)
            && !may_pass_through_phi(function, globals, inst.value())
        {
            stuck.insert(inst);
        }
    }
    stuck
}

/// Inserts the plan's phis and redirects its reads, except for the `stuck` values. Returns
/// whether anything changed.
pub(super) fn reroute_reads(
    function: &mut Function,
    stuck: &BTreeSet<Inst>,
    values: &mut PlannedValues,
    plan: &Plan,
    hoists_constants: bool,
) -> bool {
    let before = function.revision();
    let model = |function: &Function, variable: Variable| {
        let (inst, ty) = (definition(variable), function.result_type(definition(variable)));
        let is_merged = !is_hoisted(function, inst, hoists_constants) && !stuck.contains(&inst);
        is_merged.then(|| PhiModel { ty, flags: function.flags(inst), named_after: inst.into() })
    };
    values.insert_phis(function, plan.phis(), model);
    for read in plan.reads() {
        let inst = definition(read.variable());
        if let Some(PhiModel { ty, .. }) = model(function, read.variable()) {
            let value = values.value(function, read.definition(), ty);
            function.rewrite_use(use_at(read.site()).1, value);
        } else if is_hoisted(function, inst, hoists_constants) {
            function.place(inst, Cursor::Start(function.entry()));
        }
    }
    free_indexed_phis(function);
    function.revision() != before
}

/// Phis take effect together, so one that writes the element that another now names must wait for it.
pub(crate) fn free_indexed_phis(function: &mut Function) {
    if function.register_bound() == 0 {
        return;
    }
    for block in function.blocks().collect::<Vec<_>>() {
        let is_indexed_here = |phi: Inst| {
            let index =
                function.destination(phi).and_then(|to| to.operand().dynamic_index()?.value());
            index.map(Inst::defining).is_some_and(|index| {
                function.op(index) == Op::Phi && function.block_of(index) == Some(block)
            })
        };
        if function.phis(block).any(is_indexed_here) {
            give_phis_values(function, block);
        }
    }
}
