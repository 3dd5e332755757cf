//! The rules of [`Ssa`]. What a call alone can break is checked as it comes, and the rest once
//! every definition is known.

use alloc::vec::Vec;

use phiweb_core::{Argument, Block, Site, Ssa, SsaVisitor, Value};

use super::Rules;
use super::error::{AdapterError, Mistake, checked_bound};
use super::graph::{Moment, ValidGraph};

pub(super) fn validate(code: &impl Ssa, rules: Rules) -> Result<(), AdapterError> {
    let graph = &ValidGraph::new(code)?;
    let mut recorder = Recorder {
        graph,
        value_bound: checked_bound(code.value_bound(), "Ssa::value_bound")?,
        now: Moment::start_of(graph.entry),
        stage: Stage::Parameters,
        terminated: false,
        mistake: None,
        definitions: Vec::new(),
        uses: Vec::new(),
        passes: Vec::new(),
    };
    for &block in &graph.blocks {
        (recorder.now, recorder.stage) = (Moment::start_of(block), Stage::Parameters);
        recorder.terminated = false;
        code.scan_block(block, &mut recorder);
        recorder.mistake.map_or(Ok(()), Err)?;
        if rules == Rules::All && !recorder.terminated && graph.successor_count(block) > 1 {
            return Err(Mistake::NoTerminator.at(block, "SsaVisitor::terminator"));
        }
    }
    recorder.check_definitions()?;
    recorder.check_passes()?;
    if rules >= Rules::Dominance { recorder.check_uses(rules) } else { Ok(()) }
}

/// How far the scan of a block has come.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Parameters,
    /// With the latest phi.
    Phis(Value),
    /// In an instruction or the terminator, before its first definition.
    Reads,
    Defines,
    AfterCopy,
    EdgeArguments,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Parameter,
    Phi,
    Result,
}

struct Definition {
    value: Value,
    kind: Kind,
    moment: Moment,
    method: &'static str,
}

struct Use {
    value: Value,
    /// When the value must exist. For a phi's source, that is in another block.
    moment: Moment,
    site: Site,
    reported_in: Block,
    method: &'static str,
}

/// A phi's source, or an edge's argument.
struct Pass {
    phi: Value,
    /// None for entering the function.
    from: Option<Block>,
    /// None for every edge from that block.
    slot: Option<usize>,
    target: Block,
    source: Argument,
    reported_in: Block,
    method: &'static str,
}

struct Recorder<'a> {
    graph: &'a ValidGraph,
    value_bound: usize,
    now: Moment,
    stage: Stage,
    terminated: bool,
    /// The first one. A visitor cannot stop the scan.
    mistake: Option<AdapterError>,
    definitions: Vec<Definition>,
    uses: Vec<Use>,
    passes: Vec<Pass>,
}

impl Recorder<'_> {
    /// Sorts the definitions by value too.
    fn check_definitions(&mut self) -> Result<(), AdapterError> {
        self.definitions.sort_by_key(|definition| definition.value);
        match self.definitions.array_windows().find(|[a, b]| a.value == b.value) {
            Some([first, second]) => {
                let mistake =
                    Mistake::DefinedTwice { value: first.value, first: first.moment.block };
                Err(mistake.at(second.moment.block, second.method))
            }
            None => Ok(()),
        }
    }

    fn definition(&self, value: Value) -> Option<&Definition> {
        let index = self.definitions.binary_search_by_key(&value, |found| found.value).ok()?;
        Some(&self.definitions[index])
    }

    fn check_passes(&mut self) -> Result<(), AdapterError> {
        self.passes.sort_by_key(|pass| (pass.phi, pass.from, pass.slot));
        let mut previous: Option<&Pass> = None;
        for pass in &self.passes {
            let &Pass { phi, target, reported_in, method, .. } = pass;
            let is_parameter =
                |found: &Definition| found.kind == Kind::Phi && found.moment.block == target;
            if !self.definition(phi).is_some_and(is_parameter) {
                return Err(Mistake::NotAParameter { phi, target }.at(reported_in, method));
            }
            // A source for every edge sorts first, so each pass that overlaps it is compared with
            // one that equals it.
            let overlapped = previous.filter(|other| {
                (other.phi, other.from) == (phi, pass.from)
                    && (other.slot.is_none() || other.slot == pass.slot)
            });
            if overlapped.is_some_and(|other| other.source != pass.source) {
                return Err(Mistake::TwoSources(phi).at(reported_in, method));
            }
            previous = overlapped.or(Some(pass));
        }
        Ok(())
    }

    fn check_uses(&self, rules: Rules) -> Result<(), AdapterError> {
        for &Use { value, moment, site, reported_in, method } in &self.uses {
            let mistake = match self.definition(value) {
                None if rules == Rules::All && self.graph.is_reachable(moment.block) => {
                    Mistake::NotDefined(value, site)
                }
                Some(found)
                    if found.kind != Kind::Parameter
                        && !self.graph.precedes(found.moment, moment) =>
                {
                    Mistake::NotDominated { value, home: found.moment.block }
                }
                _ => continue,
            };
            return Err(mistake.at(reported_in, method));
        }
        Ok(())
    }

    /// Handles one call of the visitor, and keeps its mistake if that is the first.
    fn call(
        &mut self,
        method: &'static str,
        handle: impl FnOnce(&mut Self, &'static str) -> Result<(), Mistake>,
    ) {
        self.now.call += 1;
        if self.mistake.is_none() {
            self.mistake = handle(self, method).err().map(|found| found.at(self.now.block, method));
        }
    }

    fn check_bound(&self, value: Value) -> Result<(), Mistake> {
        let bound = self.value_bound;
        if value < bound { Ok(()) } else { Err(Mistake::ValueBeyondBound(value, bound)) }
    }

    fn add_definition(
        &mut self,
        value: Value,
        kind: Kind,
        method: &'static str,
    ) -> Result<(), Mistake> {
        self.definitions.push(Definition { value, kind, moment: self.now, method });
        self.check_bound(value)
    }

    fn add_use(
        &mut self,
        value: Value,
        moment: Moment,
        site: Site,
        method: &'static str,
    ) -> Result<(), Mistake> {
        self.uses.push(Use { value, moment, site, reported_in: self.now.block, method });
        self.check_bound(value)
    }

    fn add_pass(&mut self, pass: Pass, site: Site) -> Result<(), Mistake> {
        if let Argument::Value(value) = pass.source {
            let moment = pass.from.map_or(Moment::start_of(pass.target), Moment::end_of);
            self.add_use(value, moment, site, pass.method)?;
        }
        self.passes.push(pass);
        Ok(())
    }

    /// A source of the latest phi.
    fn add_source(
        &mut self,
        from: Option<Block>,
        source: Argument,
        site: Site,
        method: &'static str,
    ) -> Result<(), Mistake> {
        let Stage::Phis(phi) = self.stage else {
            return Err(Mistake::OutOfPlace("a source must directly follow its `phi`"));
        };
        let target = self.now.block;
        self.add_pass(
            Pass { phi, from, slot: None, target, source, reported_in: target, method },
            site,
        )
    }

    fn begin_instruction(&mut self, stage: Stage) -> Result<(), Mistake> {
        require(!self.terminated, "a block has one `terminator`, its last instruction")?;
        require(self.stage != Stage::EdgeArguments, "each `edge_argument` must come last")?;
        self.stage = stage;
        Ok(())
    }

    fn require_instruction(&self) -> Result<(), Mistake> {
        let is_open = matches!(self.stage, Stage::Reads | Stage::Defines);
        require(is_open, "it must follow an `instruction` or the `terminator`")
    }
}

fn require(holds: bool, rule: &'static str) -> Result<(), Mistake> {
    if holds { Ok(()) } else { Err(Mistake::OutOfPlace(rule)) }
}

impl SsaVisitor for Recorder<'_> {
    fn parameter(&mut self, value: Value) {
        self.call("SsaVisitor::parameter", |this, method| {
            let is_first = this.now.block == this.graph.entry && this.stage == Stage::Parameters;
            require(is_first, "parameters must come first in the entry block")?;
            this.add_definition(value, Kind::Parameter, method)
        });
    }

    fn phi(&mut self, value: Value) {
        self.call("SsaVisitor::phi", |this, method| {
            let is_early = matches!(this.stage, Stage::Parameters | Stage::Phis(_));
            require(is_early, "phis must come before the block's instructions")?;
            this.stage = Stage::Phis(value);
            this.add_definition(value, Kind::Phi, method)
        });
    }

    fn phi_source(&mut self, predecessor: Block, source: Argument, site: Site) {
        self.call("SsaVisitor::phi_source", |this, method| {
            this.add_source(Some(predecessor), source, site, method)?;
            this.graph.check_edge(predecessor, this.now.block)
        });
    }

    fn entry_source(&mut self, source: Argument, site: Site) {
        self.call("SsaVisitor::entry_source", |this, method| {
            require(this.now.block == this.graph.entry, "only a phi of the entry block has one")?;
            this.add_source(None, source, site, method)
        });
    }

    fn instruction(&mut self) {
        self.call("SsaVisitor::instruction", |this, _| this.begin_instruction(Stage::Reads));
    }

    fn copy(&mut self, destination: Value, source: Value, site: Site) {
        self.call("SsaVisitor::copy", |this, method| {
            this.begin_instruction(Stage::AfterCopy)?;
            this.add_use(source, this.now, site, method)?;
            this.add_definition(destination, Kind::Result, method)
        });
    }

    fn terminator(&mut self) {
        self.call("SsaVisitor::terminator", |this, _| this.begin_instruction(Stage::Reads));
        self.terminated = true;
    }

    fn read(&mut self, value: Value, site: Site) {
        self.call("SsaVisitor::read", |this, method| {
            this.require_instruction()?;
            require(
                this.stage == Stage::Reads,
                "an instruction's reads must precede each `define`",
            )?;
            this.add_use(value, this.now, site, method)
        });
    }

    fn debug_read(&mut self, value: Value, _: Site) {
        self.call("SsaVisitor::debug_read", |this, _| this.check_bound(value));
    }

    fn define(&mut self, value: Value) {
        self.call("SsaVisitor::define", |this, method| {
            this.require_instruction()?;
            this.stage = Stage::Defines;
            this.add_definition(value, Kind::Result, method)
        });
    }

    fn edge_argument(&mut self, slot: usize, phi: Value, source: Argument, site: Site) {
        self.call("SsaVisitor::edge_argument", |this, method| {
            this.stage = Stage::EdgeArguments;
            this.check_bound(phi)?;
            let block = this.now.block;
            let (from, target) = (Some(block), this.graph.target(block, slot)?);
            let slot = Some(slot);
            this.add_pass(
                Pass { phi, from, slot, target, source, reported_in: block, method },
                site,
            )
        });
    }
}
