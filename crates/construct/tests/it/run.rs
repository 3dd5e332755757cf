//! Runs code and its plan side by side along a few paths: a judge that shares no idea with the
//! planners or the checkers.

use std::collections::BTreeMap;

use phiweb_construct::*;

use crate::ssa_code::{Item, SsaCode};
use crate::variable_code::{Code, Step};

/// A value and the moment at which it was computed, or nothing if undefined.
type Contents = Option<(Value, usize)>;

/// Whether each read that is defined gets the same contents from the plan.
pub fn agrees(code: &Code, plan: &Plan) -> bool {
    let claims = BTreeMap::from_iter(plan.reads().iter().map(|r| (r.site(), r.definition())));
    let mut late = vec![Vec::new(); code.block_bound()];
    for (site, step) in code.blocks().flat_map(|block| code.sited(block)) {
        if let Step::ReadAtEnd(from, variable) = step {
            late[from.index()].push((site, Step::Read(variable)));
        }
    }
    (1..5).all(|seed| agrees_on_path(code, plan.phis(), &claims, &late, seed))
}

fn agrees_on_path(
    code: &Code,
    phis: &Phis,
    claims: &BTreeMap<Site, Definition>,
    late: &[Vec<(Site, Step)>],
    mut seed: u64,
) -> bool {
    let mut variables = Vec::from_iter(code.initial.iter().map(|value| value.map(|v| (v, 0))));
    let mut computed = BTreeMap::<Definition, Contents>::new();
    let get = |computed: &BTreeMap<_, _>, definition| match (computed.get(&definition), definition)
    {
        (Some(&contents), _) => contents,
        (None, Definition::Value(value)) => Some((value, 0)),
        (None, _) => None,
    };
    let (mut block, mut arrival) = (code.entry(), None);
    for moment in 1..40 + 2 * code.block_bound() {
        let merged = Vec::from_iter(phis.in_block(block).iter().map(|&phi| {
            let source = phis.sources(phi).find(|source| Some(source.0) == arrival);
            let source = source.map(|source| source.1).or(phis.entry_source(phi)).unwrap();
            (Definition::Phi(phi), get(&computed, source))
        }));
        computed.extend(merged);
        for (site, step) in code.sited(block).chain(late[block.index()].iter().copied()) {
            match step {
                Step::Define(value) => {
                    computed.insert(Definition::Value(value), Some((value, moment)));
                }
                Step::Write(variable, value) => {
                    variables[variable.index()] = get(&computed, Definition::Value(value));
                }
                Step::Forget(variable) => variables[variable.index()] = None,
                Step::Read(variable) | Step::Load(variable, _) => {
                    let held = variables[variable.index()];
                    let unchanged = Definition::Value(Value::new(variable.index()));
                    if held.is_some()
                        && held != get(&computed, *claims.get(&site).unwrap_or(&unchanged))
                    {
                        return false;
                    }
                    if let Step::Load(_, result) = step {
                        computed.insert(Definition::Value(result), held);
                    }
                }
                Step::ReadAtEnd(..) => {}
            }
        }
        let targets = &code.graph.targets[block.index()];
        if targets.is_empty() {
            break;
        }
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        let slot = (seed >> 33) as usize % targets.len();
        (arrival, block) = (Some(Edge::new(block, slot)), Block::new(targets[slot]));
    }
    true
}

/// What repair and loop closing must preserve: a use gives the definition that ran last.
pub fn as_variables(code: &SsaCode, clones: &[(Value, Value)]) -> Code {
    let variable = |value: Value| Variable::new(value.index());
    let define = |value: Value| {
        let originals = clones.iter().filter(move |pair| pair.1 == value).map(|pair| pair.0);
        let writes = originals.chain([value]).map(move |name| Step::Write(variable(name), value));
        [Step::Define(value)].into_iter().chain(writes)
    };
    let steps = code.blocks().map(|block| {
        let mut steps = Vec::from_iter(code.phis[block.index()].into_iter().flat_map(define));
        for &item in &code.items[block.index()] {
            match item {
                Item::Define(value) => steps.extend(define(value)),
                Item::Read(value) | Item::DebugRead(value) | Item::Pass(_, value) => {
                    steps.push(Step::Read(variable(value)));
                }
            }
        }
        steps
    });
    let mut initial = vec![None; code.value_bound];
    initial[0] = Some(Value::new(0));
    Code { graph: code.graph.clone(), steps: steps.collect(), initial, origins: Vec::new() }
}

/// [`agrees`], for a plan over SSA code.
pub fn ssa_agrees(code: &SsaCode, clones: &[(Value, Value)], plan: &Plan) -> bool {
    let variables = as_variables(code, clones);
    let mut claims = BTreeMap::new();
    for block in code.blocks() {
        let uses = code.sited(block).filter(|(_, item)| !matches!(item, Item::Define(_)));
        let reads = variables.sited(block).filter(|(_, step)| matches!(step, Step::Read(_)));
        for ((site, _), (renamed, _)) in uses.zip(reads) {
            let changed = plan.reads().iter().find(|read| read.site() == site);
            claims.extend(changed.map(|read| (renamed, read.definition())));
        }
    }
    let late = vec![Vec::new(); code.block_bound()];
    (1..5).all(|seed| agrees_on_path(&variables, plan.phis(), &claims, &late, seed))
}
