//! Symbolic checkers: does a plan give each read the right value, on all paths?
//!
//! They share nothing with the planners but the analyses of `phiweb-cfg`. They place no phis: they
//! take each claim of a plan and follow it backwards along every path, to the writes that must bear
//! it out. Each first checks that the code keeps the rules of its trait.

mod accesses;
mod claims;
mod error;
mod stops;

use hashbrown::HashMap;
use phiweb_cfg::{Cfg, Dominators, Loops, Rules};
use phiweb_core::tables::beyond_bound;
use phiweb_core::{Origin, Ssa, Value, Variable, Variables};
use phiweb_phi::Definition;

use self::accesses::Accesses;
use self::claims::Judge;
pub use self::error::{CheckError, Place};
use crate::Plan;
use crate::budget::Without;

/// Judges a [`Constructor`](crate::Constructor)'s plan for `code`.
///
/// Where a variable is undefined, any value that dominates the read is accepted.
pub fn check(code: &impl Variables, plan: &Plan) -> Result<(), CheckError> {
    Rules::Shape.validate_variables(code).map_err(CheckError::Adapter)?;
    let code = &Without { code, left_out: plan.left_out() };
    let cfg = Cfg::of_program(code);
    let mut accesses = Accesses::of_variables(code);
    accesses.take_claims(plan, |_| None)?;
    let dominators = Dominators::new(&cfg);
    let inferred = infer_origins(code, &accesses, &dominators);
    let origin = |value| match code.origin(value) {
        Origin::Unknown => inferred.get(&value).copied().unwrap_or(Origin::Unknown),
        known => known,
    };
    let initial = |variable| code.initial_value(variable);
    Judge::new(&cfg, &dominators, &accesses, plan, &initial, &origin).run()
}

/// A value dominates all its writes, so it exists by the end of their common dominator.
fn infer_origins(
    code: &impl Variables,
    accesses: &Accesses,
    dominators: &Dominators,
) -> HashMap<Value, Origin> {
    let initial = (0..code.variable_bound()).filter_map(|id| code.initial_value(Variable::new(id)));
    let mut origins: HashMap<_, _> = initial.map(|value| (value, Origin::Outside)).collect();
    for &(value, block) in accesses.stored.iter().filter(|item| dominators.is_reachable(item.1)) {
        if let Origin::Block(home) = origins.entry(value).or_insert(Origin::Block(block)) {
            *home = dominators.common_dominator(*home, block).unwrap_or(block);
        }
    }
    origins
}

/// Judges a [`Repairer`](crate::Repairer)'s plan for `code` and `clones`.
///
/// # Panics
///
/// If `clones` names a value at or past the bound, as the planner does.
pub fn check_repair(
    code: &impl Ssa,
    clones: &[(Value, Value)],
    plan: &Plan,
) -> Result<(), CheckError> {
    Rules::Shape.validate_ssa(code).map_err(CheckError::Adapter)?;
    let mut named = clones.iter().flat_map(|&(original, clone)| [original, clone]);
    if let Some(stray) = named.find(|&value| value >= code.value_bound()) {
        beyond_bound(stray, code.value_bound(), "check_repair");
    }
    check_values(&value_claims(code, clones, plan)?, &Cfg::of_program(code), plan)
}

/// Judges a [`LoopCloser`](crate::LoopCloser)'s plan for `code`: each use keeps its value, and
/// none is outside a loop that holds its definition.
pub fn check_loop_closed(code: &impl Ssa, plan: &Plan) -> Result<(), CheckError> {
    Rules::Shape.validate_ssa(code).map_err(CheckError::Adapter)?;
    let cfg = Cfg::of_program(code);
    let mut accesses = value_claims(code, &[], plan)?;
    // A debug read need not be dominated, so one that the plan leaves alone is as right as it was.
    accesses.reads.retain(|read| !(read.debug && read.claim == own_value(read.variable)));
    check_values(&accesses, &cfg, plan)?;
    let (loops, phis) = (Loops::new(&cfg), plan.phis());
    let reads = accesses.reads.iter().filter(|read| !read.debug);
    let reads = reads.map(|read| (read.place(), read.block, read.claim));
    let sources = phis.iter().flat_map(|phi| {
        phis.incoming(phi)
            .map(move |(from, source)| (Place::Source { phi, from: Some(from) }, from, source))
    });
    for (place, block, found) in reads.chain(sources) {
        let origin = match found {
            Definition::Value(value) => accesses.origin(value),
            Definition::Phi(phi) => Origin::Block(phis.block(phi)),
            Definition::Undefined => Origin::Outside,
        };
        if let Origin::Block(home) = origin
            && let Some(id) = loops.innermost(home)
            && cfg.is_reachable(block)
            && !loops.contains(id, block)
        {
            return Err(CheckError::LeavesLoop { place, found, header: loops.header(id) });
        }
    }
    Ok(())
}

/// Each value is a variable, and an operand that the plan leaves alone claims to be that value.
fn value_claims(
    code: &impl Ssa,
    clones: &[(Value, Value)],
    plan: &Plan,
) -> Result<Accesses, CheckError> {
    let mut accesses = Accesses::of_values(code, clones);
    accesses.take_claims(plan, |variable| Some(own_value(variable)))?;
    Ok(accesses)
}

fn own_value(variable: Variable) -> Definition {
    Definition::Value(Value::new(variable.index()))
}

fn check_values(accesses: &Accesses, cfg: &Cfg, plan: &Plan) -> Result<(), CheckError> {
    let origin = |value| accesses.origin(value);
    let initial = |variable: Variable| {
        Some(Value::new(variable.index())).filter(|&value| origin(value) == Origin::Outside)
    };
    Judge::new(cfg, &Dominators::new(cfg), accesses, plan, &initial, &origin).run()
}
