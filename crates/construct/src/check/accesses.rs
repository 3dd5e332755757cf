//! The checker's own record of what the code reads and writes.

use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashMap;
use phiweb_core::tables::IndexVec;
use phiweb_core::{
    AccessVisitor, Argument, Block, Origin, Site, Ssa, SsaVisitor, Value, Variable, Variables,
};
use phiweb_phi::Definition;

use super::{CheckError, Place};
use crate::Plan;

pub(super) struct Accesses {
    pub reads: Vec<Read>,
    /// What the last write of a variable in a block stores.
    pub last_writes: HashMap<(Variable, Block), Definition>,
    /// Each written value, and where.
    pub stored: Vec<(Value, Block)>,
    pub variable_bound: usize,
    /// The plan's claim for the result of each load.
    pub loaded: HashMap<Value, Definition>,
    block: Block,
    /// For SSA code only: where each value is defined and what it is a clone of.
    origins: IndexVec<Value, Origin>,
    originals: HashMap<Value, Value>,
}

pub(super) struct Read {
    pub variable: Variable,
    pub block: Block,
    pub site: Site,
    pub at_end: bool,
    pub debug: bool,
    /// What an earlier write in the same block stores. Not kept for reads at the end.
    pub local_write: Option<Definition>,
    pub claim: Definition,
    result: Option<Value>,
}

impl Read {
    pub fn place(&self) -> Place {
        Place::Read { site: self.site, block: self.block }
    }
}

impl Accesses {
    fn new(variable_bound: usize) -> Self {
        Self {
            reads: Vec::new(),
            last_writes: HashMap::new(),
            stored: Vec::new(),
            variable_bound,
            loaded: HashMap::new(),
            block: Block::new(0),
            origins: IndexVec::new(),
            originals: HashMap::new(),
        }
    }

    pub fn of_variables(code: &impl Variables) -> Self {
        let mut accesses = Self::new(code.variable_bound());
        for block in code.blocks() {
            accesses.block = block;
            code.scan_accesses(block, &mut accesses);
        }
        accesses
    }

    pub fn of_values(code: &impl Ssa, clones: &[(Value, Value)]) -> Self {
        let mut accesses = Self::new(code.value_bound());
        accesses.origins = vec![Origin::Outside; code.value_bound()].into();
        accesses.originals = clones.iter().map(|&(original, clone)| (clone, original)).collect();
        for block in code.blocks() {
            accesses.block = block;
            code.scan_block(block, &mut accesses);
        }
        accesses
    }

    pub fn origin(&self, value: Value) -> Origin {
        self.origins.get(value).copied().unwrap_or(Origin::Unknown)
    }

    /// Pairs each read with the plan's. Reads with the same site, block and variable pair in order.
    pub fn take_claims(
        &mut self,
        plan: &Plan,
        unlisted: impl Fn(Variable) -> Option<Definition>,
    ) -> Result<(), CheckError> {
        let key = |read: &crate::Read| (read.variable(), read.block(), read.site());
        let mut planned = plan.reads().to_vec();
        planned.sort_by_key(key);
        let mut planned = planned.into_iter().peekable();
        self.reads.sort_by_key(|read| (read.variable, read.block, read.site, read.at_end));
        for read in &mut self.reads {
            let own_key = (read.variable, read.block, read.site);
            if planned.peek().is_some_and(|next| key(next) < own_key) {
                break;
            }
            let listed =
                planned.next_if(|next| key(next) == own_key && next.result() == read.result);
            let claim = listed.map(|listed| listed.definition()).or(unlisted(read.variable));
            read.claim = claim.ok_or(CheckError::MissingRead(read.place()))?;
            self.loaded.extend(read.result.map(|result| (result, read.claim)));
        }
        planned.next().map_or(Ok(()), |extra| {
            Err(CheckError::UnknownRead(Place::Read { site: extra.site(), block: extra.block() }))
        })
    }

    fn add_read(
        &mut self,
        variable: Variable,
        block: Block,
        site: Site,
        at_end: bool,
    ) -> &mut Read {
        self.reads.push_mut(Read {
            variable,
            block,
            site,
            at_end,
            debug: false,
            local_write: self.last_writes.get(&(variable, block)).copied().filter(|_| !at_end),
            claim: Definition::Undefined,
            result: None,
        })
    }

    fn add_write(&mut self, variable: Variable, stored: Definition) {
        self.last_writes.insert((variable, self.block), stored);
    }
}

impl AccessVisitor for Accesses {
    fn read(&mut self, variable: Variable, site: Site) {
        self.add_read(variable, self.block, site, false);
    }

    fn load(&mut self, variable: Variable, result: Value, site: Site) {
        self.add_read(variable, self.block, site, false).result = Some(result);
    }

    fn read_at_end(&mut self, predecessor: Block, variable: Variable, site: Site) {
        self.add_read(variable, predecessor, site, true);
    }

    fn write(&mut self, variable: Variable, value: Value) {
        self.stored.push((value, self.block));
        self.add_write(variable, Definition::Value(value));
    }

    fn write_undefined(&mut self, variable: Variable) {
        self.add_write(variable, Definition::Undefined);
    }
}

impl SsaVisitor for Accesses {
    fn phi(&mut self, value: Value) {
        self.define(value);
    }

    fn phi_source(&mut self, predecessor: Block, source: Argument, site: Site) {
        if let Argument::Value(value) = source {
            self.add_read(Variable::new(value.index()), predecessor, site, true);
        }
    }

    fn read(&mut self, value: Value, site: Site) {
        self.add_read(Variable::new(value.index()), self.block, site, false);
    }

    fn debug_read(&mut self, value: Value, site: Site) {
        self.add_read(Variable::new(value.index()), self.block, site, false).debug = true;
    }

    fn define(&mut self, value: Value) {
        self.origins[value] = Origin::Block(self.block);
        for name in [Some(value), self.originals.get(&value).copied()].into_iter().flatten() {
            self.add_write(Variable::new(name.index()), Definition::Value(value));
        }
    }

    fn edge_argument(&mut self, _: usize, _: Value, source: Argument, site: Site) {
        self.phi_source(self.block, source, site);
    }
}
