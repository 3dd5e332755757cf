//! The planner: isolate the phis, coalesce each web, give each set a register, order the rest.

mod debug;
mod isolate;
mod liveness;
mod moves;
mod nodes;
mod scan;
mod webs;

use alloc::vec::Vec;

use phiweb_cfg::{Cfg, Loops};
use phiweb_core::{Block, Ssa, Value};

use crate::coalesce::{Affinity, Coalescer};
use crate::tables::{NONE, refill};
use crate::{Constraints, Error, Plan, Register, Scope};
use scan::Code;
use webs::Link;

/// With no weights from the caller, each loop makes a move cost this many times more.
const LOOP_WEIGHT: u64 = 4;

const UNASSIGNED: Register = Register::from_raw_unchecked(NONE);

/// Plans the way out of SSA form. Keep one and reuse it: a warm run allocates almost nothing.
///
/// Values share a register if a phi or a copy connects them and they are never live together with
/// different contents. Moves go at the start of a block or before its terminator. An edge is split
/// only if its terminator defines an argument or repeated edges pass different ones, and then only
/// if coalescing cannot remove the move. Undefined arguments, unreachable edges and phis that
/// nothing needs cost no moves.
#[derive(Clone, Debug, Default)]
pub struct Destructor {
    cfg: Cfg,
    scan: scan::Scan,
    planner: Planner,
}

/// All that follows the scan, which no longer depends on the caller's types.
#[derive(Clone, Debug, Default)]
struct Planner {
    nodes: nodes::Nodes,
    isolation: isolate::Isolation,
    webs: webs::Webs,
    liveness: liveness::Liveness,
    loops: Loops,
    has_loops: bool,
    coalescer: Coalescer,
    /// A web's early copies: the block, the source's content and the slot.
    twins: Vec<(Block, u32, u32)>,
    /// By node: its place among the members of its web.
    member_index: Vec<u32>,
    /// By node.
    registers: Vec<Register>,
    debug_reads: debug::DebugReads,
    moves: moves::Moves,
    plan: Plan,
}

impl Destructor {
    /// A planner that has no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Plans one function. The plan lasts until the next call; clone it to keep it.
    ///
    /// # Errors
    /// If the constraints cannot be met, or a value in a web is not in strict SSA form.
    ///
    /// # Panics
    /// If `ssa` or `constraints` names a block or a value at or past the bounds that `ssa` gives.
    pub fn plan(
        &mut self,
        ssa: &impl Ssa,
        constraints: &impl Constraints,
        scope: Scope,
    ) -> Result<&Plan, Error> {
        self.cfg.compute(ssa);
        self.scan.run(ssa, &self.cfg)?;
        self.planner.plan(&mut self.scan, &self.cfg, constraints, scope)
    }

    /// [`plan`](Self::plan), for a caller that already has the [`Cfg`] of `ssa`.
    ///
    /// # Errors
    /// As for `plan`.
    pub fn plan_with(
        &mut self,
        ssa: &impl Ssa,
        cfg: &Cfg,
        constraints: &impl Constraints,
        scope: Scope,
    ) -> Result<&Plan, Error> {
        self.scan.run(ssa, cfg)?;
        self.planner.plan(&mut self.scan, cfg, constraints, scope)
    }
}

impl Planner {
    fn plan(
        &mut self,
        scan: &mut scan::Scan,
        cfg: &Cfg,
        constraints: &dyn Constraints,
        scope: Scope,
    ) -> Result<&Plan, Error> {
        self.nodes.build(&Code { scan, cfg }, constraints)?;
        self.isolation.build(&Code { scan, cfg }, &self.nodes, constraints);
        self.isolation.add_reads(scan);
        let code = &Code { scan, cfg };
        self.webs.build(code, &mut self.nodes, &self.isolation, constraints, scope)?;
        self.liveness.reset(code);
        self.has_loops = false;
        self.debug_reads.ranges.clear();
        self.plan.reset(code.definitions.len());
        refill(&mut self.registers, self.nodes.list.len(), UNASSIGNED);
        self.member_index.resize(self.nodes.list.len(), 0);
        for web in 0..self.webs.count {
            self.collect_ranges(web, code)?;
            let is_divided = self.coalescer.keep_contested_ranges();
            if is_divided {
                self.divide(web, code, constraints)?;
            }
            self.assign_web(web, is_divided);
        }
        self.assign_lone_values(code, constraints, scope);
        self.moves.emit(code, &self.nodes, &self.isolation, &self.registers, &mut self.plan);
        self.debug_reads.judge(code, &self.nodes, &self.registers, &mut self.plan);
        Ok(&self.plan)
    }

    fn collect_ranges(&mut self, web: u32, code: &Code) -> Result<(), Error> {
        let ranges = &mut self.coalescer.ranges;
        ranges.clear();
        for &node in self.webs.members.get(web) {
            if node < self.nodes.slots().end {
                liveness::add_slot_ranges(node, code, &self.nodes, &self.isolation, ranges);
            } else {
                self.liveness.add_ranges(node, code, &self.nodes, ranges)?;
            }
        }
        if !code.debug_reads.is_empty() {
            self.debug_reads.ranges.extend_from_slice(ranges);
        }
        ranges.extend(self.webs.barriers.get(web));
        Ok(())
    }

    /// Has the coalescer divide a web that does not fit one register.
    fn divide(
        &mut self,
        web: u32,
        code: &Code,
        constraints: &dyn Constraints,
    ) -> Result<(), Error> {
        let members = self.webs.members.get(web);
        (0..).zip(members).for_each(|(index, &node)| self.member_index[node as usize] = index);
        let index_of = |node: u32| self.member_index[node as usize];
        let Coalescer { ranges, affinities, .. } = &mut self.coalescer;
        ranges.iter_mut().for_each(|range| range.node = index_of(range.node));
        affinities.clear();
        let mut add = |Link { nodes, block }| {
            let weight = if block == code.arrival() { Some(1) } else { constraints.weight(block) };
            let weight = weight.unwrap_or_else(|| {
                if !core::mem::replace(&mut self.has_loops, true) {
                    self.loops.compute(code.cfg);
                }
                LOOP_WEIGHT.saturating_pow(self.loops.depth(block))
            });
            affinities.push(Affinity::new(nodes.map(index_of), weight));
        };
        self.twins.clear();
        for &slot in members.iter().take_while(|&&node| node < self.nodes.slots().end) {
            webs::slot_links(slot, code, &self.nodes, &self.isolation, &mut add);
            self.twins.extend(self.isolation.early_into(slot).iter().filter_map(|copy| {
                Some((copy.from, self.nodes.argument_content(slot, copy.argument)?, slot))
            }));
        }
        self.webs.rare_links.get(web).iter().copied().for_each(add);
        // Slots that get one content in one place need only one move if they share, which is worth
        // having once all else is settled.
        self.twins.sort_unstable();
        let twins = self.twins.array_windows().filter(|[a, b]| (a.0, a.1) == (b.0, b.1));
        affinities.extend(twins.map(|[a, b]| Affinity::new([index_of(a.2), index_of(b.2)], 0)));
        let ties = self.webs.ties.get(web);
        let tied = ties.iter().map(|tie| tie.nodes.map(index_of));
        self.coalescer.run(members.len(), tied).map_err(|tie| ties[tie].otherwise)
    }

    fn assign_web(&mut self, web: u32, is_divided: bool) {
        let members = self.webs.members.get(web);
        for (index, &node) in members.iter().enumerate() {
            let leader = if is_divided { self.coalescer.leader(index as u32) } else { 0 };
            let shared = &mut self.registers[members[leader as usize] as usize];
            let nodes::Node { class, value, .. } = self.nodes[node];
            if *shared == UNASSIGNED {
                *shared = self.plan.add_register(class, value);
            }
            let register = *shared;
            self.registers[node as usize] = register;
            if node >= self.nodes.slots().end {
                self.plan.set_register(value, register);
            }
        }
    }

    fn assign_lone_values(&mut self, code: &Code, constraints: &dyn Constraints, scope: Scope) {
        let mut assign = |value: Value| {
            if self.plan.register(value).is_none() {
                let register = self.plan.add_register(constraints.class(value), value);
                self.plan.set_register(value, register);
            }
        };
        match scope {
            Scope::PhiWebs => code.unreachable_phis.iter().copied().for_each(assign),
            Scope::AllValues => {
                for (index, definition) in code.definitions.iter().enumerate() {
                    if definition.exists() {
                        assign(Value::new(index));
                    }
                }
            }
        }
    }
}
