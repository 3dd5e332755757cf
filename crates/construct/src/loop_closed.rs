//! Loop-closed SSA.
//!
//! Go down the dominator tree from a definition in a loop to a use outside it. The first block on
//! the way that is outside the loop dominates no block of the loop, so a phi there serves all the
//! uses below it. That block is an exit or a meeting point of exits, so the phi is also needed. It
//! may itself be in a loop, and its sources are uses too: both are dealt with in the same way.
//! Each phi source costs one logarithmic climb, however many exits the loop has.
//!
//! ```text
//! L: %1 = ..; br X, M      The loop is L and M. The tree path from L to the use leaves it at U,
//! M: br Y, L               so U gets a phi. Its sources are uses at the ends of X and Y, whose
//! X: jump U                tree paths leave the loop at X and Y themselves. So these get phis
//! Y: jump U                too, and their sources are inside the loop.
//! U: use %1
//! ```

use alloc::vec::Vec;

use hashbrown::HashMap;
use phiweb_cfg::{Cfg, Dominators, Loops};
use phiweb_core::tables::IndexVec;
use phiweb_core::{Block, Origin, Ssa, Value, Variable};
use phiweb_phi::{Definition, Phi, Phis};

use crate::crossing_uses::{CrossingUses, UseKind};
use crate::{Plan, Read};

/// Plans the phis after which no value that a loop defines is used outside that loop.
///
/// A phi's source counts as used in the predecessor, so values leave loops only through phis in
/// exit blocks. The loops are those of [`Loops`], irreducible ones included. Debug reads, uses in
/// unreachable code and uses that their definition does not dominate stay as they are.
///
/// In the [`Plan`], a variable has the index of the value that it stands for, and the reads are the
/// operands that change. Keep one, and later runs allocate almost nothing.
#[derive(Clone, Debug, Default)]
pub struct LoopCloser {
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    work: Work,
}

#[derive(Clone, Debug, Default)]
struct Work {
    crossing: CrossingUses,
    exit_phis: ExitPhis,
    /// The current value and the phis that carry it, each dominating the next.
    chain: Vec<Carrier>,
    sources: Vec<Definition>,
    plan: Plan,
    budget: Option<usize>,
}

/// A value, or a phi that equals it.
#[derive(Clone, Copy, Debug)]
struct Carrier {
    definition: Definition,
    block: Block,
}

#[derive(Clone, Debug, Default)]
struct ExitPhis {
    made: HashMap<(Variable, Block), Phi>,
    /// The carrier that each phi takes the value from.
    feeds: IndexVec<Phi, Carrier>,
}

impl LoopCloser {
    /// A planner with no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Limits the sources that the phis of later plans may have in all. A plan that would need more is
    /// empty, and has every variable as [left out](Plan::left_out). By default there is no limit.
    pub fn set_phi_budget(&mut self, sources: Option<usize>) {
        self.work.budget = sources;
    }

    /// Plans for `code`.
    pub fn plan(&mut self, code: &impl Ssa) -> &Plan {
        self.cfg.compute_program(code);
        self.dominators.compute(&self.cfg);
        self.loops.compute(&self.cfg);
        self.work.run(code, &self.cfg, &self.dominators, &self.loops)
    }

    /// Plans for `code`, with analyses that the caller already has.
    ///
    /// # Panics
    ///
    /// If `cfg` was not scanned as a [`Program`](crate::Program).
    pub fn plan_with(
        &mut self,
        code: &impl Ssa,
        cfg: &Cfg,
        dominators: &Dominators,
        loops: &Loops,
    ) -> &Plan {
        crate::require_whole_program(cfg, "LoopCloser::plan_with");
        self.work.run(code, cfg, dominators, loops)
    }

    /// Another name for [`plan`](Self::plan).
    pub fn run(&mut self, code: &impl Ssa) -> &Plan {
        self.plan(code)
    }

    /// Another name for [`plan_with`](Self::plan_with).
    pub fn run_with(
        &mut self,
        code: &impl Ssa,
        cfg: &Cfg,
        dominators: &Dominators,
        loops: &Loops,
    ) -> &Plan {
        self.plan_with(code, cfg, dominators, loops)
    }
}

impl Work {
    fn run(&mut self, code: &impl Ssa, cfg: &Cfg, dominators: &Dominators, loops: &Loops) -> &Plan {
        self.plan.clear();
        if loops.iter().len() != 0 {
            self.crossing.scan(code, dominators);
            self.exit_phis.made.clear();
            self.exit_phis.feeds.clear();
            if self
                .close_uses(dominators, loops)
                .and_then(|()| self.fill_sources(cfg, dominators, loops))
                .is_none()
            {
                self.plan.give_up(self.crossing.uses.iter().map(|found| found.value));
            }
        }
        &self.plan
    }

    /// None, as from the next, once the budget has run out.
    fn close_uses(&mut self, dominators: &Dominators, loops: &Loops) -> Option<()> {
        let budget = self.budget.unwrap_or(usize::MAX);
        let Self { crossing: CrossingUses { origins, uses }, exit_phis, chain, plan, .. } = self;
        let home = |value: Value| match origins[value] {
            Origin::Block(block) => Some(block),
            _ => None,
        };
        uses.retain(|found| {
            let escapes = |home| {
                loops.innermost(home).is_some_and(|id| !loops.contains(id, found.block))
                    && dominators.dominates(home, found.block)
            };
            found.kind != UseKind::Debug && home(found.value).is_some_and(escapes)
        });
        uses.sort_unstable_by_key(|u| (u.value, dominators.position(u.block), u.site));
        for group in uses.chunk_by(|a, b| a.value == b.value) {
            let (value, variable) = (group[0].value, Variable::new(group[0].value.index()));
            let definition = Definition::Value(value);
            chain.clear();
            chain.extend(home(value).map(|block| Carrier { definition, block }));
            for found in group {
                while chain.pop_if(|top| !dominators.dominates(top.block, found.block)).is_some() {}
                let mut top = chain[chain.len() - 1];
                while let Some(block) = way_out(dominators, loops, top.block, found.block) {
                    top = exit_phis.get(&mut plan.phis, variable, block, top);
                    chain.push(top);
                }
                let mut read = Read::new(variable, found.block, found.site);
                read.definition = top.definition;
                plan.reads.push(read);
            }
            // Each phi will have a source.
            budget.checked_sub(exit_phis.feeds.len())?;
        }
        Some(())
    }

    fn fill_sources(&mut self, cfg: &Cfg, dominators: &Dominators, loops: &Loops) -> Option<()> {
        let (phis, mut budget) = (&mut self.plan.phis, self.budget.unwrap_or(usize::MAX));
        let mut phi = Phi::new(0);
        while let Some(&feed) = self.exit_phis.feeds.get(phi) {
            for from in cfg.predecessor_groups(phis.block(phi)).map(|edges| edges[0].from()) {
                if !dominators.is_reachable(from) {
                    self.sources.push(Definition::Undefined);
                    continue;
                }
                let mut top = feed;
                while let Some(block) = way_out(dominators, loops, top.block, from) {
                    top = self.exit_phis.get(phis, phis.variable(phi), block, top);
                }
                self.sources.push(top.definition);
            }
            let count = self.sources.len();
            phis.set_incoming(phi, cfg, self.sources.drain(..));
            budget = budget.checked_sub(count)?;
            phi += 1;
        }
        phis.arrange(dominators.preorder());
        Some(())
    }
}

impl ExitPhis {
    fn get(&mut self, phis: &mut Phis, variable: Variable, block: Block, feed: Carrier) -> Carrier {
        let phi = self.made.entry((variable, block)).or_insert_with(|| {
            self.feeds.push(feed);
            phis.add(block, variable)
        });
        Carrier { definition: Definition::Phi(*phi), block }
    }
}

/// If `home` is in a loop that `user` is not, the first block outside it on the tree path between.
fn way_out(dominators: &Dominators, loops: &Loops, home: Block, user: Block) -> Option<Block> {
    let id = loops.innermost(home).filter(|&id| !loops.contains(id, user))?;
    Some(
        dominators.climb_while(user, |above| {
            !loops.contains(id, above) && dominators.dominates(home, above)
        }),
    )
}
