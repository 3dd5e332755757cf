//! The rules of [`Variables`]. What a call alone can break is checked as it comes, and the rest
//! once every load is known.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use phiweb_core::{AccessVisitor, Block, Origin, Site, Value, Variable, Variables};

use super::Rules;
use super::error::{AdapterError, Mistake, checked_bound};
use super::graph::{Moment, ValidGraph};

const LOAD: &str = "AccessVisitor::load";
const WRITE: &str = "AccessVisitor::write";
const ORIGIN: &str = "Variables::origin";

pub(super) fn validate(code: &impl Variables, rules: Rules) -> Result<(), AdapterError> {
    let graph = &ValidGraph::new(code)?;
    let mut recorder = Recorder {
        graph,
        variable_bound: checked_bound(code.variable_bound(), "Variables::variable_bound")?,
        now: Moment::start_of(graph.entry),
        mistake: None,
        accessed: BTreeSet::new(),
        loads: Vec::new(),
        writes: Vec::new(),
    };
    for &block in &graph.blocks {
        recorder.now = Moment::start_of(block);
        code.scan_accesses(block, &mut recorder);
        recorder.mistake.map_or(Ok(()), Err)?;
    }
    recorder.check_loads()?;
    recorder.check_writes(code, rules)?;
    recorder.check_initial_values(code, rules)
}

struct Recorder<'a> {
    graph: &'a ValidGraph,
    variable_bound: usize,
    now: Moment,
    /// The first one. A visitor cannot stop the scan.
    mistake: Option<AdapterError>,
    accessed: BTreeSet<Variable>,
    /// The result of each load.
    loads: Vec<(Value, Moment)>,
    /// The value of each write.
    writes: Vec<(Value, Moment)>,
}

impl Recorder<'_> {
    /// Sorts the loads by result too.
    fn check_loads(&mut self) -> Result<(), AdapterError> {
        self.loads.sort_by_key(|&(result, _)| result);
        match self.loads.array_windows().find(|[a, b]| a.0 == b.0) {
            Some(&[(value, first), (_, second)]) => {
                Err(Mistake::DefinedTwice { value, first: first.block }.at(second.block, LOAD))
            }
            None => Ok(()),
        }
    }

    fn load_of(&self, value: Value) -> Option<Moment> {
        let index = self.loads.binary_search_by_key(&value, |&(result, _)| result).ok()?;
        Some(self.loads[index].1)
    }

    fn check_writes(&self, code: &impl Variables, rules: Rules) -> Result<(), AdapterError> {
        for &(value, write) in self.writes.iter().filter(|w| self.graph.is_reachable(w.1.block)) {
            let (definition, method) = match self.load_of(value) {
                Some(load) => (load, WRITE),
                None => match self.home_of(code, value, Some(write.block))? {
                    Some(home) => (Moment::start_of(home), ORIGIN),
                    None => continue,
                },
            };
            if rules >= Rules::Dominance && !self.graph.precedes(definition, write) {
                let mistake = Mistake::NotDominated { value, home: definition.block };
                return Err(mistake.at(write.block, method));
            }
        }
        Ok(())
    }

    fn check_initial_values(
        &self,
        code: &impl Variables,
        rules: Rules,
    ) -> Result<(), AdapterError> {
        for &variable in &self.accessed {
            let Some(value) = code.initial_value(variable) else { continue };
            // An IR may keep its constants and parameters at the top of the entry block.
            let home = match self.load_of(value) {
                Some(load) => Some(load.block),
                None => self.home_of(code, value, None)?.filter(|&home| home != self.graph.entry),
            };
            if let Some(home) = home.filter(|_| rules >= Rules::Dominance) {
                let mistake = Mistake::InitialValueComesLate { variable, value, home };
                return Err(mistake.at(None, "Variables::initial_value"));
            }
        }
        Ok(())
    }

    /// The block that `code` gives as the origin of `value`, which `user` uses.
    fn home_of(
        &self,
        code: &impl Variables,
        value: Value,
        user: Option<Block>,
    ) -> Result<Option<Block>, AdapterError> {
        let Origin::Block(home) = code.origin(value) else { return Ok(None) };
        self.graph.check_bound(home).map_err(|mistake| mistake.at(user, ORIGIN))?;
        Ok(Some(home))
    }

    /// Notes one call of the visitor, given what else is right or wrong with it.
    fn access(&mut self, variable: Variable, method: &'static str, rest: Result<(), Mistake>) {
        self.now.call += 1;
        self.accessed.insert(variable);
        let verdict = match variable < self.variable_bound {
            true => rest,
            false => Err(Mistake::VariableBeyondBound(variable, self.variable_bound)),
        };
        self.mistake = self.mistake.or(verdict.err().map(|found| found.at(self.now.block, method)));
    }
}

impl AccessVisitor for Recorder<'_> {
    fn read(&mut self, variable: Variable, _: Site) {
        self.access(variable, "AccessVisitor::read", Ok(()));
    }

    fn load(&mut self, variable: Variable, result: Value, _: Site) {
        let fits = result.raw() != u32::MAX;
        self.access(
            variable,
            LOAD,
            if fits { Ok(()) } else { Err(Mistake::ReservedResult(result)) },
        );
        self.loads.push((result, self.now));
    }

    fn read_at_end(&mut self, predecessor: Block, variable: Variable, _: Site) {
        // An IR with block parameters reports an edge's argument in the block that the edge leaves.
        let edge = match predecessor == self.now.block {
            true => Ok(()),
            false => self.graph.check_edge(predecessor, self.now.block),
        };
        self.access(variable, "AccessVisitor::read_at_end", edge);
    }

    fn write(&mut self, variable: Variable, value: Value) {
        self.access(variable, WRITE, Ok(()));
        self.writes.push((value, self.now));
    }

    fn write_undefined(&mut self, variable: Variable) {
        self.access(variable, "AccessVisitor::write_undefined", Ok(()));
    }
}
