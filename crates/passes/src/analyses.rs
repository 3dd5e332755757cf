//! Control-flow analyses, computed on demand and kept until the control flow changes.

use phiweb_cfg::{Cfg, Dominators, Loops};
use phiweb_ir::{Function, Revision};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    struct Computed: u8 {
        const CFG = 1;
        const DOMINATORS = 2;
        const LOOPS = 4;
    }
}

/// The analyses of the function last asked about.
///
/// Each request compares [`Function::control_flow_revision`], so none is ever stale, and a pass need
/// not say what it preserves.
#[derive(Debug, Default)]
pub struct Analyses {
    revision: Option<Revision>,
    computed: Computed,
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
}

impl Analyses {
    /// Orders and predecessors, with unreachable blocks and their edges.
    pub fn cfg(&mut self, function: &Function) -> &Cfg {
        self.require(function, Computed::CFG);
        &self.cfg
    }

    /// The graph and its dominator tree.
    pub fn dominators(&mut self, function: &Function) -> (&Cfg, &Dominators) {
        self.require(function, Computed::CFG | Computed::DOMINATORS);
        (&self.cfg, &self.dominators)
    }

    /// The graph, its dominator tree and its loop forest.
    pub fn loops(&mut self, function: &Function) -> (&Cfg, &Dominators, &Loops) {
        self.require(function, Computed::all());
        (&self.cfg, &self.dominators, &self.loops)
    }

    fn require(&mut self, function: &Function, wanted: Computed) {
        let revision = Some(function.control_flow_revision());
        if std::mem::replace(&mut self.revision, revision) != revision {
            self.computed = Computed::empty();
        }
        let missing = wanted - self.computed;
        if missing.contains(Computed::CFG) {
            self.cfg.compute_program(function);
        }
        if missing.contains(Computed::DOMINATORS) {
            self.dominators.compute(&self.cfg);
        }
        if missing.contains(Computed::LOOPS) {
            self.loops.compute(&self.cfg);
        }
        self.computed |= missing;
    }
}
