//! Finds the debug reads whose register may have been given to something else.

use alloc::vec::Vec;

use super::nodes::Nodes;
use super::scan::Code;
use crate::coalesce::Range;
use crate::{Plan, Register};

#[derive(Clone, Debug, Default)]
pub(super) struct DebugReads {
    /// The live ranges of all webs. Filled only in a function that has debug reads.
    pub ranges: Vec<Range>,
}

impl DebugReads {
    /// A read is kept if its value is live there, or died earlier in the same block and nothing
    /// has taken the register since. `registers` is by node.
    pub fn judge(&mut self, code: &Code, nodes: &Nodes, registers: &[Register], plan: &mut Plan) {
        if code.debug_reads.is_empty() {
            return;
        }
        let key = |range: &Range| (registers[range.node as usize], range.start);
        self.ranges.sort_unstable_by_key(key);
        self.ranges.dedup_by(|later, earlier| {
            let overlap = key(later).0 == key(earlier).0 && later.start < earlier.end;
            if overlap {
                earlier.end = earlier.end.max(later.end);
            }
            overlap
        });
        for &(value, position, site) in &code.debug_reads {
            let (Some(node), Some(register)) = (nodes.find(value), plan.register(value)) else {
                continue;
            };
            let is_written = nodes.slot_of(value).is_none_or(|slot| nodes[slot].needed);
            let before =
                self.ranges.partition_point(|range| key(range) < (register, position.point));
            let is_intact = self.ranges[..before].last().is_some_and(|range| {
                key(range).0 == register
                    && range.content == nodes.content(node)
                    && range.end > code.span(position.block).start
            });
            if !(is_written && is_intact) {
                plan.lose_debug_read(site);
            }
        }
    }
}
