//! Constructs that no longer choose or repeat: selections with one target, and loops that run once.
//!
//! Such a *wrapper* serves only to be broken out of. What becomes of it depends on its breaks:
//!
//! | Breaks | Result |
//! |---|---|
//! | One, at its end | No construct |
//! | One more, conditional | That branch heads a selection |
//! | The others straight from the arms of one `if` | That `if` merges where the wrapper did |
//! | Any others | A switch with only a default; a loop if one comes from a nested switch |

use crate::flow::structure::{Scope, Structure, ends_with, heads_loop};
use crate::flow::surgery::{
    end_with_jump, end_with_wrapper, is_wrapper, let_continues_pass, selection,
};
use crate::opt::branches::{Known, plain_target};
use hashbrown::HashSet;
use index_vec::{IndexVec, index_vec};
use phiweb_cfg::Cfg;
use phiweb_ir::{Block, Function, Merge, Op};
use smallvec::SmallVec;

type Blocks = SmallVec<[Block; 4]>;

struct Wrappers<'a> {
    function: &'a mut Function,
    /// The graph as it was at the start. Only back edges go meanwhile.
    cfg: &'a Cfg,
    structure: Structure,
    /// For a header whose construct is gone, the header of one that was around it, or the entry.
    gone_into: IndexVec<Block, Option<Option<Block>>>,
    position: IndexVec<Block, u32>,
}

/// Returns whether anything changed. Then blocks may be unreachable, and phis have stale sources.
pub(super) fn dissolve(function: &mut Function, cfg: &Cfg) -> bool {
    let before = function.revision();
    let mut position = index_vec![0; function.block_bound()];
    cfg.reverse_postorder().zip(0..).for_each(|(block, at)| position[block] = at);
    let (structure, gone_into) = (Structure::of(function), index_vec![None; position.len()]);
    let mut wrappers = Wrappers { function, cfg, structure, gone_into, position };
    // Inner constructs first, as their breaks may then stand directly in the outer.
    for &header in cfg.postorder() {
        wrappers.visit(header);
    }
    function.revision() != before
}

/// Readies for the next tool each switch that a `continue` leaves.
pub(super) fn keep_continues(function: &mut Function, structure: &Structure) {
    let mut switches = HashSet::new();
    for block in function.blocks() {
        let Scope { loop_header, mut breakable, .. } = structure.scope(block);
        let continues = |to| structure.continue_of(to) == loop_header;
        if breakable != loop_header
            && loop_header.is_some()
            && function.successors(block).any(continues)
        {
            while let Some(switch) = breakable.filter(|_| breakable != loop_header) {
                breakable = structure.scope(switch).breakable.filter(|_| switches.insert(switch));
            }
        }
    }
    for switch in function.blocks().filter(|it| switches.contains(it)).collect::<Vec<Block>>() {
        let_continues_pass(function, switch);
    }
}

impl Wrappers<'_> {
    fn visit(&mut self, header: Block) -> Option<()> {
        let merge = self.function.merge(header)?;
        let (end, continue_target) = (merge.block(), merge.continue_target());
        let latch = match continue_target {
            Some(target) => self.last_block_of_single_trip(header, target, end)?,
            None if is_wrapper(self.function, header) => None,
            None => return None,
        };
        let (mut conditional, mut nested) = (Blocks::new(), Blocks::new());
        let is_if = continue_target.is_none() && ends_with(self.function, header, Op::Jump);
        for from in self.entries(end) {
            if !is_if && !self.stands_directly_in(from, header) {
                nested.push(from);
            } else if ends_with(self.function, from, Op::Branch) && Some(from) != latch {
                conditional.push(from);
            }
        }

        if nested.is_empty() && (is_if || conditional.len() < 2) {
            self.function.set_merge(header, None);
            match conditional.into_iter().min_by_key(|&from| self.position[from]) {
                Some(first) => _ = self.function.set_merge(first, selection(end)),
                None => self.gone_into[header] = Some(self.structure.scope(header).header),
            }
        } else if conditional.is_empty()
            && let Some(inner) = self.sole_if(header, &nested)
        {
            let control = self.function.merge(inner)?.control().to_vec();
            self.function.set_merge(inner, Some(Merge::new(end, None, control)));
            self.function.set_merge(header, None);
        } else if continue_target.is_some() && self.can_be_switch(header, &nested) {
            end_with_wrapper(self.function, header, self.cfg.successors(header)[0]);
            self.function.set_merge(header, selection(end));
            return latch.map(|latch| end_with_jump(self.function, latch, end));
        } else {
            return None;
        }
        if ends_with(self.function, header, Op::Switch) {
            end_with_jump(self.function, header, self.cfg.successors(header)[0]);
        }
        latch.map(|latch| end_with_jump(self.function, latch, end))
    }

    /// The reachable blocks that lead into `block`, other than round a loop that it heads.
    fn entries(&self, block: Block) -> Blocks {
        let sources = self.cfg.predecessors(block).iter().map(|edge| edge.from());
        let mut entries: Blocks = sources
            .filter(|&from| {
                self.cfg.is_reachable(from) && !self.structure.is_back_edge(from, block)
            })
            .collect();
        entries.dedup();
        entries
    }

    /// If the loop never repeats, and nothing skips to its continue target: the block with its back
    /// edge, where that is reachable.
    fn last_block_of_single_trip(
        &mut self,
        header: Block,
        continue_target: Block,
        end: Block,
    ) -> Option<Option<Block>> {
        let sources = self.cfg.predecessors(header).iter().map(|edge| edge.from());
        let mut latches = sources.filter(|&from| {
            self.cfg.is_reachable(from) && self.structure.is_back_edge(from, header)
        });
        let latch = latches.next();
        if latches.next().is_some() || latch.is_some_and(|latch| !self.always_goes_to(latch, end)) {
            return None;
        }
        match self.entries(continue_target)[..] {
            _ if continue_target == header => Some(latch),
            [] => Some(latch),
            [from] if self.stands_directly_in(from, header) => {
                let mut targets = self.function.successors(from);
                targets.all(|to| to == continue_target || to == end).then_some(latch)
            }
            _ => None,
        }
    }

    fn always_goes_to(&self, block: Block, target: Block) -> bool {
        let last = self.function.last_inst(block);
        last.is_some_and(|last| plain_target(self.function, last) == Known::Always(target))
    }

    /// The header of the innermost construct that is still around `block`.
    fn header_around(&mut self, block: Block) -> Option<Block> {
        let innermost = self.structure.scope(block).header;
        let mut found = innermost;
        while let Some(outer) = found.and_then(|header| self.gone_into[header]) {
            found = outer;
        }
        // Shorten the way for the next search.
        let mut passed = innermost;
        while let Some(header) = passed.filter(|_| passed != found) {
            passed = self.gone_into[header].replace(found).flatten();
        }
        found
    }

    /// Whether the terminator of `block` is in the construct of `header`, and in none inside it.
    fn stands_directly_in(&mut self, block: Block, header: Block) -> bool {
        block == header
            || self.function.merge(block).is_none() && self.header_around(block) == Some(header)
    }

    /// The header of the `if` that all of `breaks` end an arm of, provided that it stands directly in
    /// the wrapper and that the code after it can become the rest of another arm.
    fn sole_if(&mut self, wrapper: Block, breaks: &[Block]) -> Option<Block> {
        let first = *breaks.first()?;
        let inner =
            if self.function.merge(first).is_some() { first } else { self.header_around(first)? };
        let after = self.function.merge(inner)?.block();
        let rejoining = self.entries(after);
        let is_if =
            ends_with(self.function, inner, Op::Branch) && !heads_loop(self.function, inner);
        let fits = is_if
            && rejoining.len() < 2
            && self.header_around(inner) == Some(wrapper)
            && breaks.iter().chain(&rejoining).all(|&from| {
                from == inner
                    || ends_with(self.function, from, Op::Jump)
                        && self.stands_directly_in(from, inner)
            });
        fits.then_some(inner)
    }

    /// Whether every break would still be allowed to leave this loop, were it a switch.
    fn can_be_switch(&self, header: Block, nested: &[Block]) -> bool {
        ends_with(self.function, header, Op::Jump)
            && nested.iter().all(|&from| {
                self.structure.scope(from).breakable == Some(header)
                    && !ends_with(self.function, from, Op::Switch)
            })
    }
}
