//! The planner: isolate the phis, coalesce each web, give each set a register, order the rest.

mod debug;
mod isolate;
mod liveness;
mod moves;
mod nodes;
mod scan;
mod webs;

use alloc::vec::Vec;

use phiweb_cfg::Loops;
use phiweb_core::{Block, Ssa, Value};

use crate::coalesce::{Affinity, Coalescer};
use crate::tables::{NONE, refill};
use crate::{Constraints, Error, Plan, Register, Scope};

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
    code: scan::Code,
    nodes: nodes::Nodes,
    isolation: isolate::Isolation,
    webs: webs::Webs,
    liveness: liveness::Liveness,
    loops: Loops,
    has_loops: bool,
    coalescer: Coalescer,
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
        self.code.scan(ssa)?;
        self.plan_scanned(constraints, scope)?;
        Ok(&self.plan)
    }

    fn plan_scanned(&mut self, constraints: &dyn Constraints, scope: Scope) -> Result<(), Error> {
        self.nodes.build(&self.code, constraints)?;
        self.isolation.build(&self.code, &self.nodes, constraints);
        self.webs.build(&self.code, &mut self.nodes, &self.isolation, constraints, scope)?;
        self.liveness.reset(&self.code);
        self.has_loops = false;
        self.debug_reads.ranges.clear();
        self.plan.reset(self.code.definitions.len());
        refill(&mut self.registers, self.nodes.list.len(), UNASSIGNED);
        self.member_index.resize(self.nodes.list.len(), 0);
        for web in 0..self.webs.count {
            let is_divided = self.coalesce(web, constraints)?;
            self.assign_web(web, is_divided);
        }
        self.assign_lone_values(constraints, scope);
        self.moves.emit(&self.code, &self.nodes, &self.isolation, &self.registers, &mut self.plan);
        self.debug_reads.judge(&self.code, &self.nodes, &self.registers, &mut self.plan);
        Ok(())
    }

    /// Returns `false` if the whole web fits one register. Otherwise the coalescer has its sets.
    fn coalesce(&mut self, web: u32, constraints: &dyn Constraints) -> Result<bool, Error> {
        let members = self.webs.members.get(web);
        let ranges = &mut self.coalescer.ranges;
        ranges.clear();
        ranges.extend_from_slice(self.webs.fixed_ranges.get(web));
        for &node in members.iter().filter(|&&node| node >= self.nodes.slots().end) {
            self.liveness.add_ranges(
                node,
                self.webs.uses.get(node),
                &self.code,
                &self.nodes,
                ranges,
            )?;
        }
        if !self.code.debug_reads.is_empty() {
            self.debug_reads.ranges.extend_from_slice(ranges);
        }
        if !self.coalescer.keep_contested_ranges() {
            return Ok(false);
        }

        for (index, &node) in members.iter().enumerate() {
            self.member_index[node as usize] = index as u32;
        }
        let index_of = |node: u32| self.member_index[node as usize];
        self.coalescer.ranges.iter_mut().for_each(|range| range.node = index_of(range.node));
        let mut weight = |block: Block| {
            if block == self.code.arrival() {
                return 1;
            }
            constraints.weight(block).unwrap_or_else(|| {
                if !core::mem::replace(&mut self.has_loops, true) {
                    self.loops.compute(&self.code.cfg);
                }
                LOOP_WEIGHT.saturating_pow(self.loops.depth(block))
            })
        };
        let links = self.webs.links.get(web).iter();
        let affinities =
            links.map(|link| Affinity::new(link.nodes.map(index_of), weight(link.block)));
        let ties = self.webs.ties.get(web);
        let tied = ties.iter().map(|tie| tie.nodes.map(index_of));
        self.coalescer.run(members.len(), tied, affinities).map_err(|tie| ties[tie].otherwise)?;
        Ok(true)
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

    fn assign_lone_values(&mut self, constraints: &dyn Constraints, scope: Scope) {
        let mut assign = |value: Value| {
            if self.plan.register(value).is_none() {
                let register = self.plan.add_register(constraints.class(value), value);
                self.plan.set_register(value, register);
            }
        };
        match scope {
            Scope::PhiWebs => self.code.unreachable_phis.iter().copied().for_each(assign),
            Scope::AllValues => {
                for (index, definition) in self.code.definitions.iter().enumerate() {
                    if definition.exists() {
                        assign(Value::new(index));
                    }
                }
            }
        }
    }
}
