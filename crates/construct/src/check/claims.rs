//! Follows each claim of the form "here this variable holds that definition" back to the writes.
//!
//! Every claim may assume the others about earlier moments, so together they hold by induction on
//! the length of an execution. A definition's *home* is the block that defines it.

use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashSet;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::tables::{Groups, IndexVec};
use phiweb_core::{Block, Origin, Value, Variable};
use phiweb_phi::{Definition, Phi, Phis};

use super::accesses::Accesses;
use super::stops::Stops;
use super::{CheckError, Place};
use crate::Plan;

pub(super) struct Judge<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    accesses: &'a Accesses,
    stops: Stops<'a>,
    phis: &'a Phis,
    initial: &'a dyn Fn(Variable) -> Option<Value>,
    origin: &'a dyn Fn(Value) -> Origin,
    /// Whether the plan inserts each phi.
    inserted: IndexVec<Phi, bool>,
    /// The first claim about the current variable that was followed from the top of each block.
    followed: IndexVec<Block, Option<(Variable, Definition)>>,
    /// Further ones, which are rare.
    also_followed: HashSet<(Variable, Block, Definition)>,
}

#[derive(Clone, Copy)]
struct Claim {
    place: Place,
    variable: Variable,
    block: Block,
    at_end: bool,
    local_write: Option<Definition>,
    found: Definition,
}

impl<'a> Judge<'a> {
    pub fn new(
        cfg: &'a Cfg,
        dominators: &'a Dominators,
        accesses: &'a Accesses,
        plan: &'a Plan,
        initial: &'a dyn Fn(Variable) -> Option<Value>,
        origin: &'a dyn Fn(Value) -> Origin,
    ) -> Self {
        let phis = plan.phis();
        let mut inserted = IndexVec::from_vec(vec![false; phis.bound()]);
        phis.iter().for_each(|phi| inserted[phi] = true);
        let (followed, also_followed) =
            (IndexVec::from_vec(vec![None; cfg.block_bound()]), HashSet::new());
        Self {
            cfg,
            dominators,
            accesses,
            stops: Stops::new(cfg, dominators),
            phis,
            initial,
            origin,
            inserted,
            followed,
            also_followed,
        }
    }

    pub fn run(mut self) -> Result<(), CheckError> {
        let mut claims = Vec::from_iter(self.accesses.reads.iter().map(|read| Claim {
            place: read.place(),
            variable: read.variable,
            block: read.block,
            at_end: read.at_end,
            local_write: read.local_write,
            found: read.claim,
        }));
        for phi in self.phis.iter() {
            self.check_edges(phi)?;
            let mut latest = None;
            let sources = self.phis.sources(phi).map(|(edge, found)| (edge.from(), found));
            let distinct = sources.filter(|&source| latest.replace(source) != Some(source));
            claims.extend(distinct.map(|(block, found)| Claim {
                place: Place::Source { phi, from: Some(block) },
                variable: self.phis.variable(phi),
                block,
                at_end: true,
                local_write: None,
                found,
            }));
        }
        claims.sort_by_key(|claim| claim.variable);
        let mut writers = Groups::default();
        writers.extend(self.accesses.last_writes.keys().copied());
        writers.sort(self.accesses.variable_bound);
        for claims in claims.chunk_by(|a, b| a.variable == b.variable) {
            let walked = claims.iter().filter(|claim| self.needs_walk(claim));
            let starts = Vec::from_iter(walked.map(|claim| (claim.block, self.home(claim.found))));
            if !starts.is_empty() {
                self.stops.start(writers.get(claims[0].variable), starts.into_iter());
            }
            claims.iter().try_for_each(|&claim| self.check_claim(claim))?;
        }
        Ok(())
    }

    /// The write in the claim's own block that it speaks of.
    fn local_write(&self, claim: &Claim) -> Option<Definition> {
        if claim.at_end { self.last_write(claim.variable, claim.block) } else { claim.local_write }
    }

    fn needs_walk(&self, claim: &Claim) -> bool {
        self.exists(claim.found)
            && self.cfg.is_reachable(claim.block)
            && self.local_write(claim).is_none()
    }

    fn check_edges(&self, phi: Phi) -> Result<(), CheckError> {
        let (block, variable) = (self.phis.block(phi), self.phis.variable(phi));
        let edges = self.phis.sources(phi).map(|(edge, _)| edge);
        if block.index() >= self.cfg.block_bound()
            || variable.index() >= self.accesses.variable_bound
            || !edges.eq(self.cfg.predecessors(block).iter().copied())
            || self.phis.entry_source(phi).is_some() != (block == self.cfg.entry())
        {
            return Err(CheckError::WrongEdges(phi));
        }
        let Some(found) = self.phis.entry_source(phi) else { return Ok(()) };
        let (place, expected) = (Place::Source { phi, from: None }, self.initial(variable));
        let anything_goes = expected == Definition::Undefined
            && self.exists(found)
            && self.origin(found) == Origin::Outside;
        match found == expected || anything_goes {
            true => Ok(()),
            false => Err(CheckError::WrongValue { place, variable, expected, found }),
        }
    }

    fn check_claim(&mut self, claim: Claim) -> Result<(), CheckError> {
        let Claim { place, variable, block, found, .. } = claim;
        let unavailable = Err(CheckError::Unavailable { place, found });
        if !self.exists(found) {
            return unavailable;
        }
        if !self.cfg.is_reachable(block) {
            return Ok(());
        }
        let write = self.local_write(&claim);
        let outcome = match write {
            Some(stored) => self.compare(stored, found),
            None => self.follow(variable, block, found),
        };
        match outcome {
            // The variable holds what this definition gave on an earlier turn of a loop.
            Err(expected) if expected == found => return unavailable,
            Err(expected) => {
                return Err(CheckError::WrongValue { place, variable, expected, found });
            }
            Ok(()) => {}
        }
        // Within one block, only a write of the value shows that its definition has been passed.
        let passed = claim.at_end
            || matches!(found, Definition::Phi(_))
            || write.is_some_and(|stored| self.after_plan(stored) == found);
        match self.origin(found) {
            Origin::Block(home) if home == block && !passed => unavailable,
            Origin::Block(home) if !self.dominators.dominates(home, block) => unavailable,
            _ => Ok(()),
        }
    }

    /// Checks that `variable` holds `found` at the top of `start`, or gives what else it may hold.
    fn follow(
        &mut self,
        variable: Variable,
        start: Block,
        found: Definition,
    ) -> Result<(), Definition> {
        let mut stack = vec![(start, found)];
        while let Some((block, mut found)) = stack.pop() {
            if !self.is_new(variable, block, found) {
                continue;
            }
            if self.home(found) == Some(block) {
                if matches!(found, Definition::Phi(phi) if self.phis.variable(phi) == variable) {
                    continue;
                }
                // It is computed anew from here on, so nothing written earlier can equal it.
                found = Definition::Undefined;
            }
            if block == self.cfg.entry() {
                self.compare(self.initial(variable), found)?;
            }
            // A home that does not dominate the claim is an error that `check_claim` finds.
            let home = self.home(found).filter(|&home| self.dominators.dominates(home, block));
            for stop in self.stops.before(block, home) {
                match stop.map(|stop| (stop, self.last_write(variable, stop))) {
                    Some((_, Some(stored))) => self.compare(stored, found)?,
                    Some((stop, None)) => stack.push((stop, found)),
                    None => self.compare(self.initial(variable), found)?,
                }
            }
        }
        Ok(())
    }

    fn is_new(&mut self, variable: Variable, block: Block, found: Definition) -> bool {
        match &mut self.followed[block] {
            Some((other, first)) if *other == variable => {
                *first != found && self.also_followed.insert((variable, block, found))
            }
            slot => {
                *slot = Some((variable, found));
                true
            }
        }
    }

    /// In place of undefined anything will do, if it is known where it is defined.
    fn compare(&self, stored: Definition, found: Definition) -> Result<(), Definition> {
        let expected = self.after_plan(stored);
        let anything_goes =
            expected == Definition::Undefined && self.origin(found) != Origin::Unknown;
        if expected == found || anything_goes { Ok(()) } else { Err(expected) }
    }

    fn after_plan(&self, stored: Definition) -> Definition {
        let Definition::Value(value) = stored else { return stored };
        self.accesses.loaded.get(&value).copied().unwrap_or(stored)
    }

    fn exists(&self, definition: Definition) -> bool {
        match definition {
            Definition::Value(value) => !self.accesses.loaded.contains_key(&value),
            Definition::Phi(phi) => self.inserted.get(phi) == Some(&true),
            Definition::Undefined => true,
        }
    }

    fn origin(&self, definition: Definition) -> Origin {
        match definition {
            Definition::Value(value) => (self.origin)(value),
            Definition::Phi(phi) => Origin::Block(self.phis.block(phi)),
            Definition::Undefined => Origin::Outside,
        }
    }

    fn home(&self, definition: Definition) -> Option<Block> {
        match self.origin(definition) {
            Origin::Block(home) => Some(home),
            _ => None,
        }
    }

    fn initial(&self, variable: Variable) -> Definition {
        (self.initial)(variable).map_or(Definition::Undefined, Definition::Value)
    }

    fn last_write(&self, variable: Variable, block: Block) -> Option<Definition> {
        self.accesses.last_writes.get(&(variable, block)).copied()
    }
}
