//! Finds the debug reads whose register may have been given to something else.

use alloc::vec::Vec;

use super::nodes::Nodes;
use super::scan::Code;
use crate::range::LiveRange;
use crate::{Plan, Register, Scope};

/// A debug read is kept if its value is live there, or died earlier in the same block and nothing
/// has taken the register since. `ranges` are those of every register that is shared.
pub(super) fn find_lost_reads(
    code: &Code,
    nodes: &Nodes,
    scope: Scope,
    ranges: &mut Vec<LiveRange<Register>>,
    plan: &mut Plan,
) {
    if code.debug_reads.is_empty() {
        return;
    }
    ranges.sort_unstable_by_key(|range| (range.owner, range.start));
    ranges.dedup_by(|later, earlier| {
        let overlaps = later.owner == earlier.owner && later.start < earlier.end;
        if overlaps {
            debug_assert_eq!(
                later.content, earlier.content,
                "`validate_ssa` would refuse this code"
            );
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    for &(value, spot, site) in &code.debug_reads {
        let may_be_shared = match scope {
            Scope::Packed => code.definition(value).exists(),
            _ => nodes.find(value).is_some() && plan.register(value).is_some(),
        };
        if !may_be_shared {
            continue;
        }
        let Some(register) = plan.register(value) else {
            plan.lose_debug_read(site);
            continue;
        };
        let is_written = nodes.phi_defining(value).is_none_or(|phi| nodes.is_needed(phi));
        let earlier =
            ranges.partition_point(|range| (range.owner, range.start) < (register, spot.point));
        let is_intact = ranges[..earlier].last().is_some_and(|latest| {
            latest.owner == register
                && latest.content == nodes.value_content(value)
                && latest.end > code.span(spot.block).start
        });
        if !(is_written && is_intact) {
            plan.lose_debug_read(site);
        }
    }
}
