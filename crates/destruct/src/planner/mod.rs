//! The planner. Its steps, each in a file of its own, are best read in this order:
//!
//! | Step | What it does |
//! |---|---|
//! | [`scan`] | Lays the blocks out in a line, and notes where each value is defined and read |
//! | [`nodes`] | Gives each phi an *inbox*, and finds the values that are provably equal |
//! | [`isolate`] | Places a virtual copy into the inbox on each edge |
//! | [`twins`] | Lets the targets of a wide fork share their inboxes |
//! | [`webs`] | Groups the values and inboxes that copies connect |
//! | [`liveness`] | Finds where each member of a web is live |
//! | [`rows`] | Walks the blocks in which one value is live, and joins them into ranges |
//! | [`affinities`] | Weighs a web's copies |
//! | [`coalesce`](crate::coalesce) | Divides the web into sets, each of which gets a register |
//! | [`moves`] | Turns the copies between different registers into sequences of moves |
//! | [`pack`] | On request, lets unrelated sets share a register |
//! | [`numbering`] | Puts the registers in their final order |
//! | [`debug`] | Finds the debug reads that no longer see their value |
//!
//! Take the "lost copy" loop, in which the old `x` is still needed once `y` exists:
//!
//! ```text
//! in SSA form              isolated               planned
//!
//!                          inbox = 7              r0 = 7
//! loop:                    loop:                  loop:
//!   x = phi(7, y)            x = inbox              r1 = r0
//!   y = f(x)                 y = f(x)               r0 = f(r1)
//!                            inbox = y
//!   branch y, loop, exit     branch y, ...          branch r0, ...
//! exit:                    exit:                  exit:
//!   return x                 return x               return r1
//! ```
//!
//! The isolated form is right whatever registers are chosen, as long as no two things that are live
//! together share one. Here `x` is live together with both `y` and the inbox, so it gets a register
//! of its own. The other two share, which makes the copy between them vanish.

mod affinities;
mod debug;
mod isolate;
mod liveness;
mod moves;
mod nodes;
mod numbering;
mod pack;
mod rows;
mod scan;
mod twins;
mod webs;

use alloc::vec::Vec;

use phiweb_cfg::Cfg;
use phiweb_core::tables::{IndexVec, Packed, indices, refill};
use phiweb_core::{Ssa, Value};

use crate::coalesce::Coalescer;
use crate::ids::{Bundle, Content, Member, Node, Web};
use crate::range::LiveRange;
use crate::{Constraints, Error, Plan, Register, Scope};
use scan::Code;

/// Plans the way out of SSA form. Keep one and reuse it: a warm run allocates almost nothing.
///
/// Values share a register if a phi or a copy connects them and they are never live together with
/// different contents. Moves go at the start of a block or before its terminator. An edge is split
/// only if its terminator defines an argument or repeated edges pass different ones, and then only
/// if coalescing cannot remove the move. Undefined arguments, unreachable edges and phis that
/// nothing needs cost no moves. With [`Scope::Packed`], unrelated values share registers too.
#[derive(Clone, Debug, Default)]
pub struct Destructor {
    cfg: Cfg,
    scan: scan::Scan,
    planner: Planner,
}

impl Destructor {
    /// A planner that has no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Plans one function. The plan lasts until the next call; clone it to keep it.
    ///
    /// # Errors
    /// If the constraints cannot be met, or a value in a web is not in strict SSA form. With
    /// [`Scope::Packed`], that goes for every value.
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

/// All that follows the scan, which no longer depends on the caller's types.
#[derive(Clone, Debug, Default)]
struct Planner {
    nodes: nodes::Nodes,
    isolation: isolate::Isolation,
    webs: webs::Webs,
    liveness: liveness::Liveness,
    affinities: affinities::Affinities,
    coalescer: Coalescer,
    moves: moves::Moves,
    packer: pack::Packer,
    numbering: numbering::Numbering,
    pinned: Vec<Value>,
    /// The live ranges of the web in hand.
    web_ranges: Vec<LiveRange<Member>>,
    /// The live ranges of every register, in its order. Kept only if a later step needs them.
    register_ranges: Vec<LiveRange<Register>>,
    /// The register of each set of the web in hand, by its leader. Entries that earlier webs have
    /// left need no clearing, as they name earlier registers.
    set_registers: IndexVec<Bundle, Packed<Register>>,
    registers: IndexVec<Node, Packed<Register>>,
    plan: Plan,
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
        let request = Request { constraints, scope };
        self.webs.build(code, &mut self.nodes, &self.isolation, request)?;

        self.liveness.reset(code);
        self.affinities.reset();
        self.register_ranges.clear();
        self.plan.reset(code.value_bound());
        refill(&mut self.registers, self.nodes.count(), Packed::NONE);
        refill(&mut self.set_registers, self.nodes.count(), Packed::NONE);
        self.pinned.clear();
        self.pinned.extend(code.parameters.iter().filter(|&&value| constraints.is_pinned(value)));
        for web in indices(self.webs.count()) {
            self.find_ranges(web, code, request)?;
            self.coalesce(web, code, constraints)?;
            self.assign_registers(web, code, request);
            if scope == Scope::Packed || !code.debug_reads.is_empty() {
                self.keep_ranges(web);
            }
        }
        self.assign_lone_values(code, request)?;

        let Self { nodes, isolation, registers, plan, .. } = self;
        self.moves.emit(code, nodes, isolation, registers, scope, plan);
        if scope == Scope::Packed || !self.pinned.is_empty() {
            self.rename_registers(code, request);
        }
        debug::find_lost_reads(code, &self.nodes, scope, &mut self.register_ranges, &mut self.plan);
        Ok(&self.plan)
    }

    /// Fills `web_ranges`, in the order of their starts.
    fn find_ranges(&mut self, web: Web, code: &Code, request: Request) -> Result<(), Error> {
        let (nodes, ranges) = (&self.nodes, &mut self.web_ranges);
        ranges.clear();
        for (owner, &node) in self.webs.members(web).iter_enumerated() {
            let nodes::NodeData { value, is_tied, .. } = nodes[node];
            if let Some(phi) = nodes.phi_of_inbox(node) {
                liveness::add_inbox_ranges(phi, owner, code, nodes, &self.isolation, ranges);
            } else if is_tied || request.is_written(value, code, nodes) {
                let content = nodes.content(node);
                let add = |start, end| ranges.push(LiveRange { start, end, owner, content });
                self.liveness.find(value, is_tied, code, add)?;
            }
        }
        ranges.sort_unstable_by_key(|range| range.start);
        Ok(())
    }

    /// Leaves the web's division into sets in the coalescer.
    fn coalesce(
        &mut self,
        web: Web,
        code: &Code,
        constraints: &dyn Constraints,
    ) -> Result<(), Error> {
        if self.coalescer.fits_one_register(&self.web_ranges, self.webs.barriers(web)) {
            return Ok(());
        }
        self.bundle(web, code);
        let Self { nodes, isolation, webs, coalescer, .. } = self;
        let links = (webs.phis(web, nodes), webs.other_links(web));
        let bundle_of = |node: Node| coalescer.bundles.of(webs.member(node));
        let affinities =
            self.affinities.of_web(links, bundle_of, code, nodes, isolation, constraints);
        let Err(refused) = coalescer.divide(affinities) else { return Ok(()) };
        // If the same tie holds once the barriers are gone, then `never_share` is to blame.
        let is_live_together = !coalescer.fits_one_register(&self.web_ranges, &[]) && {
            self.bundle(web, code);
            self.coalescer.divide(&[]) == Err(refused)
        };
        Err(match self.webs.ties(web)[refused].otherwise {
            Error::CannotShare(a, b) if !is_live_together => Error::KeptApart(a, b),
            error => error,
        })
    }

    /// Tells the coalescer of the web's twins, its families if it is large, and its ties.
    fn bundle(&mut self, web: Web, code: &Code) {
        let Self { nodes, isolation, webs, coalescer, .. } = self;
        let members = |[a, b]: [Node; 2]| [webs.member(a), webs.member(b)];
        // With no other links, the only family is the web itself, which does not fit.
        let has_families = coalescer.is_large() && !webs.other_links(web).is_empty();
        let bundles = &mut coalescer.bundles;
        bundles.reset(webs.members(web).len());
        for phi in webs.phis(web, nodes) {
            let [inbox, host] = members([nodes.inbox(phi), nodes.inbox(isolation.hosts[phi])]);
            bundles.set_host(inbox, host);
            if has_families {
                let relate = |link: webs::Link| bundles.relate(members(link.nodes));
                webs::inbox_links(phi, code, nodes, isolation, relate);
            }
        }
        coalescer.bundle(webs.ties(web).iter().map(|tie| members(tie.nodes)));
    }

    /// Gives each set of the web a new register.
    fn assign_registers(&mut self, web: Web, code: &Code, request: Request) {
        let members = self.webs.members(web);
        let first = self.plan.registers().len();
        for (member, &node) in members.iter_enumerated() {
            let nodes::NodeData { class, value, is_tied, .. } = self.nodes[node];
            let is_value = self.nodes.phi_of_inbox(node).is_none();
            if is_value && !is_tied && request.discards(value, code, &self.nodes) {
                continue;
            }
            let of_set = &mut self.set_registers[self.coalescer.leader(member)];
            let known = of_set.get().filter(|&register| register >= first);
            let register = known.unwrap_or_else(|| self.plan.add_register(class, value));
            *of_set = register.into();
            self.registers[node] = register.into();
            if is_value {
                self.plan.set_register(value, register);
            }
        }
    }

    /// Adds `web_ranges` to `register_ranges`.
    fn keep_ranges(&mut self, web: Web) {
        let (members, first) = (self.webs.members(web), self.register_ranges.len());
        self.register_ranges.extend(self.web_ranges.iter().map(|range| {
            range.owned_by(self.registers[members[range.owner]].get().expect("it was assigned"))
        }));
        self.register_ranges[first..].sort_by_key(|range| range.owner);
    }

    /// Gives a register of its own to each value that needs one and is in no web.
    fn assign_lone_values(&mut self, code: &Code, request: Request) -> Result<(), Error> {
        let mut assign = |value: Value| {
            if self.plan.register(value).is_none() {
                let register = self.plan.add_register(request.constraints.class(value), value);
                self.plan.set_register(value, register);
            }
        };
        match request.scope {
            Scope::PhiWebs => {
                code.unreachable_phis.iter().chain(&self.pinned).copied().for_each(assign);
            }
            Scope::AllValues => code.defined_values().for_each(&mut assign),
            Scope::Packed => self.chain_lone_values(code, request)?,
        }
        Ok(())
    }

    /// For packing: also finds their ranges, and lets a value take over the register of the one
    /// before it, if it is born where that dies. Such a chain is no harder to pack than its values
    /// were, and there are far fewer.
    fn chain_lone_values(&mut self, code: &Code, request: Request) -> Result<(), Error> {
        let mut may_chain = true;
        request.constraints.never_share(&mut |_, _| may_chain = false);
        self.liveness.raise_budget(code);
        let (plan, ranges) = (&mut self.plan, &mut self.register_ranges);
        let first = ranges.len();
        for value in code.defined_values() {
            if plan.register(value).is_some() || request.discards(value, code, &self.nodes) {
                continue;
            }
            let (class, birth) = (request.constraints.class(value), code.definition(value).point);
            let owner = match ranges[first..].last() {
                Some(last) if may_chain && last.end == birth && plan.class(last.owner) == class => {
                    last.owner
                }
                _ => plan.add_register(class, value),
            };
            plan.set_register(value, owner);
            let content = self.nodes.value_content(value);
            let add = |start, end| ranges.push(LiveRange { start, end, owner, content });
            self.liveness.find(value, false, code, add)?;
        }
        Ok(())
    }

    /// Packs the registers if that is asked for, and numbers them.
    fn rename_registers(&mut self, code: &Code, Request { constraints, scope }: Request) {
        let (ranges, plan) = (&mut self.register_ranges, &mut self.plan);
        let colours = (scope == Scope::Packed).then(|| {
            ranges.extend(self.moves.temporaries().iter().map(|&(owner, place)| {
                let start = code.point_of(place);
                LiveRange { start, end: start + 1, owner, content: Content::ANONYMOUS }
            }));
            self.packer.pack(code, constraints, ranges, plan)
        });
        let renamed = self.numbering.rename(colours, &self.pinned, code, plan);
        if !code.debug_reads.is_empty() {
            ranges.iter_mut().for_each(|range| range.owner = renamed[range.owner]);
        }
    }
}

/// What the caller has asked for.
#[derive(Clone, Copy)]
struct Request<'a> {
    constraints: &'a dyn Constraints,
    scope: Scope,
}

impl Request<'_> {
    /// Whether `value` gets no register, unless a tie demands one.
    #[inline(always)]
    fn discards(self, value: Value, code: &Code, nodes: &nodes::Nodes) -> bool {
        self.scope == Scope::Packed
            && !is_used(value, code, nodes)
            && self.constraints.can_discard(value)
            && !(code.definition(value).block == code.arrival()
                && self.constraints.is_pinned(value))
    }

    /// Whether `value` takes up a register when it is defined. Packing knows that a phi which
    /// nothing needs does not: it needs a register only to be rid of, and no move writes it.
    #[inline]
    fn is_written(self, value: Value, code: &Code, nodes: &nodes::Nodes) -> bool {
        self.scope != Scope::Packed
            || is_used(value, code, nodes)
            || nodes.phi_defining(value).is_none() && !self.discards(value, code, nodes)
    }
}

/// Whether anything reads `value`, or a move may write it. A needed phi goes unread if it is passed
/// only on a repeated edge, where the copy of an equal value serves for it.
#[inline]
fn is_used(value: Value, code: &Code, nodes: &nodes::Nodes) -> bool {
    code.is_read(value) || nodes.phi_defining(value).is_some_and(|phi| nodes.is_needed(phi))
}
