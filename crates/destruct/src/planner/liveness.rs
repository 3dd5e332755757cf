//! Live ranges, one value at a time, by walking back from its uses to its definition.
//!
//! Many values that each cross many blocks would make the walks quadratic, so a function has a
//! budget in proportion to its size. Once that is spent, a value is followed only near its uses,
//! and is taken to be live in one solid stretch before that. The estimate covers the true range,
//! so it can cost a copy but never a result.

use alloc::vec::Vec;

use phiweb_core::Block;

use super::isolate::Isolation;
use super::nodes::Nodes;
use super::scan::{Code, Position};
use crate::Error;
use crate::coalesce::Range;
use crate::tables::{NONE, refill};

/// How many edges any function may walk, and how many more for each of its points.
const BASE_BUDGET: usize = 1 << 17;
const BUDGET_PER_POINT: usize = 16;
/// How many edges a value may still walk for each of its uses when the budget is spent.
const ALLOWANCE_PER_USE: usize = 16;

/// Appends the ranges of a needed slot: from each early copy to the end of that block, and the start
/// of its own block. That covers late copies too, as whatever lives across an edge is live there.
#[inline]
pub(super) fn add_slot_ranges(
    node: u32,
    code: &Code,
    nodes: &Nodes,
    isolation: &Isolation,
    ranges: &mut Vec<Range>,
) {
    let arrival = code.definition(nodes[node].value).point - 1;
    let content = nodes.content(nodes.phi_node(node));
    ranges.push(Range { start: arrival, end: arrival + 1, node, content });
    for copy in isolation.early_into(node) {
        if let Some(content) = nodes.argument_content(node, copy.argument) {
            let span = code.span(copy.from);
            ranges.push(Range { start: span.exit_copy(), end: span.end, node, content });
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Liveness {
    /// By block: the last node that was live in it, and until which point.
    marks: Vec<(u32, u32)>,
    /// The blocks in which the current value is live, each as its start above its id.
    blocks: Vec<u64>,
    budget: usize,
    cycles: Cycles,
}

impl Liveness {
    pub fn reset(&mut self, code: &Code) {
        refill(&mut self.marks, code.arrival().index() + 1, (NONE, 0));
        self.budget = BASE_BUDGET + BUDGET_PER_POINT * code.point_bound as usize;
        self.cycles.starts.clear();
    }

    /// Appends the ranges in which the value of `node` is live.
    pub fn add_ranges(
        &mut self,
        node: u32,
        code: &Code,
        nodes: &Nodes,
        ranges: &mut Vec<Range>,
    ) -> Result<(), Error> {
        let value = nodes[node].value;
        let definition = code.definition(value);
        let mut last_local = definition.point + 1;
        self.blocks.clear();
        let mut use_count = 0;
        for used in code.reads(value) {
            use_count += 1;
            if used.point <= definition.point {
                let block =
                    if used.block == code.arrival() { code.cfg.entry() } else { used.block };
                return Err(Error::NotDominated { value, block });
            } else if used.block == definition.block {
                last_local = last_local.max(used.point);
            } else {
                self.mark(node, used.block, used.point, code);
            }
        }
        if !definition.is_reachable() {
            return Ok(());
        }
        let content = nodes.content(node);
        if self.blocks.is_empty() {
            ranges.push(Range { start: definition.point, end: last_local, node, content });
            return Ok(());
        }
        let mut allowance = match nodes[node].tied {
            true => usize::MAX,
            false => self.budget + ALLOWANCE_PER_USE * use_count,
        };
        let (entry, mut walked) = (code.cfg.entry(), 0);
        while let Some(&key) = self.blocks.get(walked) {
            let block = Block::from_raw(key as u32);
            if ((key >> 32) as u32) < definition.point {
                return Err(Error::NotDominated { value, block });
            }
            let edges = code.predecessors(block);
            if edges.len() > allowance {
                last_local = self.estimate_rest(walked, definition, code);
                break;
            }
            allowance -= edges.len();
            self.budget = self.budget.saturating_sub(edges.len());
            let mut live_out_of = |from: Block| {
                if from == definition.block {
                    last_local = code.span(from).end;
                } else {
                    self.mark(node, from, code.span(from).end, code);
                }
            };
            edges.iter().for_each(|edge| live_out_of(edge.from()));
            if block == entry {
                live_out_of(code.arrival());
            }
            walked += 1;
        }

        self.blocks.sort_unstable();
        let mut range = Range { start: definition.point, end: last_local, node, content };
        for &key in &self.blocks {
            let (start, end) = ((key >> 32) as u32, self.marks[key as u32 as usize].1);
            if start > range.end {
                ranges.push(range);
                range.start = start;
            }
            range.end = range.end.max(end);
        }
        ranges.push(range);
        Ok(())
    }

    #[inline]
    fn mark(&mut self, node: u32, block: Block, until: u32, code: &Code) {
        let mark = &mut self.marks[block.index()];
        if mark.0 == node {
            mark.1 = mark.1.max(until);
        } else {
            *mark = (node, until);
            self.blocks.push(u64::from(code.span(block).start) << 32 | u64::from(block.raw()));
        }
    }

    /// A point past every block from which the blocks not yet walked can be reached without
    /// passing the definition.
    #[cold]
    fn estimate_rest(&mut self, walked: usize, definition: Position, code: &Code) -> u32 {
        let last = self.blocks[walked..].iter().map(|&key| (key >> 32) as u32).max().unwrap_or(0);
        let end = self.cycles.close(code, definition.point, last);
        end.max(last).max(definition.point + 1)
    }
}

/// How far the edges that lead backwards reach: a tree of maxima over the blocks in their order.
#[derive(Clone, Debug, Default)]
struct Cycles {
    /// Empty until it is needed.
    starts: Vec<u32>,
    /// A leaf holds the end of the last block that can get back to its block without going further
    /// back than that, or 0 if there is none.
    tree: Vec<u32>,
}

impl Cycles {
    /// The end of the last block that can get back to a block that starts in `after < _ <= last`.
    fn close(&mut self, code: &Code, after: u32, last: u32) -> u32 {
        if self.starts.is_empty() {
            self.build(code);
        }
        let leaf =
            |point: u32| self.starts.len() + self.starts.partition_point(|&start| start <= point);
        let (mut low, mut high, mut end) = (leaf(after), leaf(last), 0);
        while low < high {
            end = end.max(self.tree[low]).max(self.tree[high - 1]);
            (low, high) = (low.div_ceil(2), high / 2);
        }
        end
    }

    fn build(&mut self, code: &Code) {
        self.starts.extend(code.cfg.reverse_postorder().map(|block| code.span(block).start));
        let count = self.starts.len();
        refill(&mut self.tree, 2 * count, 0);
        let mut later: Vec<(u32, u32)> = Vec::new();
        for (&block, leaf) in code.cfg.postorder().iter().zip(self.tree.iter_mut().rev()) {
            let start = code.span(block).start;
            let sources = code.predecessors(block).iter().map(|edge| code.span(edge.from()).end);
            let Some(mut end) = sources.max().filter(|&end| end > start) else { continue };
            while let Some((_, inner_end)) = later.pop_if(|inner| inner.0 < end) {
                end = end.max(inner_end);
            }
            later.push((start, end));
            *leaf = end;
        }
        for parent in (1..count).rev() {
            self.tree[parent] = self.tree[2 * parent].max(self.tree[2 * parent + 1]);
        }
    }
}
