//! The checks that follow no path.

use hashbrown::{HashMap, HashSet};
use phiweb_cfg::Cfg;
use phiweb_core::{Argument, Block, Value};

use super::CheckError;
use super::listing::{Listing, Origin};
use crate::{Constraints, Place, Plan, Register, Source};

/// The plan names only registers and places that exist, and splits only what may be split.
pub(super) fn check_shape(
    cfg: &Cfg,
    value_bound: usize,
    plan: &Plan,
    constraints: &dyn Constraints,
) -> Result<(), CheckError> {
    let declared = |register: Register| {
        let exists = register.index() < plan.registers().len();
        exists.then_some(()).ok_or(CheckError::UnknownRegister(register))
    };
    for value in (0..value_bound).map(Value::new) {
        if let Some(register) = plan.register(value) {
            declared(register)?;
            if plan.class(register) != constraints.class(value) {
                return Err(CheckError::WrongClass(value));
            }
        }
    }
    let exists = |block: Block| block.index() < cfg.block_bound();
    for (place, moves) in plan.sequences() {
        let is_allowed = match place {
            Place::Arrival => true,
            Place::Start(block) | Place::End(block) => exists(block),
            Place::Edge(edge) => {
                exists(edge.from())
                    && edge.slot() < cfg.successors(edge.from()).len()
                    && constraints.can_split(edge)
            }
        };
        if !is_allowed {
            return Err(CheckError::BadPlace(place));
        }
        for step in moves {
            declared(step.destination)?;
            if let Source::Location(register) = step.source {
                declared(register)?;
            }
        }
    }
    Ok(())
}

/// Values have the registers that they need, pairs are together or apart as asked, and classes are respected.
pub(super) fn check_registers(
    listing: &Listing,
    plan: &Plan,
    constraints: &dyn Constraints,
) -> Result<(), CheckError> {
    let missing =
        |value: Value| plan.register(value).is_none().then_some(CheckError::NoRegister(value));
    let is_kept = |value: &Value| !(plan.is_packed() && constraints.can_discard(*value));
    let mut fault = listing.phis.iter().copied().filter(is_kept).find_map(missing);
    if plan.is_packed() {
        let is_defined = |value: &Value| !matches!(listing.origins[*value], Origin::Unknown);
        let read = listing.reads.iter().map(|read| read.value);
        let needed = listing.origins.indices().filter(is_kept).chain(read);
        fault = fault.or(needed.filter(is_defined).find_map(missing));
    }
    let pinned = listing.parameters.iter().filter(|&&value| constraints.is_pinned(value));
    for (position, &value) in pinned.enumerate() {
        let is_elsewhere = plan.register(value) != Some(Register::new(position));
        fault = fault.or(is_elsewhere.then_some(CheckError::NotPinned(value)));
    }
    constraints.must_share(&mut |a, b| {
        let apart = (plan.register(a) != plan.register(b)).then_some(CheckError::NotShared(a, b));
        fault = fault.or(missing(a)).or(apart);
    });
    constraints.never_share(&mut |a, b| {
        let together = plan.register(a).is_some() && plan.register(a) == plan.register(b);
        fault = fault.or(together.then_some(CheckError::Shared(a, b)));
    });
    fault.map_or_else(|| check_conversions(listing, plan, constraints), Err)
}

/// A move may change class only as some phi does, and a value that a sequence has taken out of its
/// class may not leave the new one in the same sequence.
fn check_conversions(
    listing: &Listing,
    plan: &Plan,
    constraints: &dyn Constraints,
) -> Result<(), CheckError> {
    let conversions: HashSet<_> = (listing.arguments.iter())
        .filter_map(|(&(phi, _), &argument)| match argument {
            Argument::Value(source) => Some((constraints.class(source), constraints.class(phi))),
            _ => None,
        })
        .collect();
    for (place, moves) in plan.sequences() {
        let mut first_class = HashMap::new();
        for step in moves {
            let to = plan.class(step.destination);
            let mut first = to;
            if let Source::Location(source) = step.source {
                let from = plan.class(source);
                first = first_class.get(&source).copied().unwrap_or(from);
                if from != to && (first != from || !conversions.contains(&(from, to))) {
                    return Err(CheckError::WrongConversion {
                        place,
                        destination: step.destination,
                    });
                }
            }
            first_class.insert(step.destination, first);
        }
    }
    Ok(())
}
