//! The stages of planning, in order.

use phiweb_cfg::{Cfg, Dominators, Loops};
use phiweb_core::Graph;

use crate::crossings::Crossings;
use crate::flow::Flow;
use crate::irreducible::IrreducibleLoops;
use crate::layout::Layout;
use crate::lower::Lowering;
use crate::placement::Placement;
use crate::{Hints, Plan, Style};

/// Plans structured control flow, in near-linear time. Keep one for many functions: it reuses its
/// memory.
#[derive(Debug, Default)]
pub struct Structurizer {
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    flow: Flow,
    irreducible: IrreducibleLoops,
    placement: Placement,
    layout: Layout,
    crossings: Crossings,
    lowering: Lowering,
    plan: Plan,
}

impl Structurizer {
    /// A structurizer that holds no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Plans `graph`, with a place of its own for every edge.
    pub fn plan(&mut self, graph: &impl Graph, style: Style) -> &Plan {
        self.plan_with(graph, style, &())
    }

    /// Plans `graph`, making use of `hints`.
    pub fn plan_with(&mut self, graph: &impl Graph, style: Style, hints: &impl Hints) -> &Plan {
        let Self { cfg, dominators, loops, flow, placement, layout, crossings, .. } = self;
        cfg.compute(graph);
        dominators.compute(cfg);
        flow.read(cfg, hints);
        if self.irreducible.add_dispatchers(flow, cfg, dominators, style) {
            cfg.compute(flow);
            dominators.compute(cfg);
        }
        placement.compute(flow, (cfg, dominators), loops, hints);
        let draft = layout.compute(flow, dominators, placement, style);
        crossings.compute(draft, style);
        self.lowering.write(draft, crossings, style, &mut self.plan);
        &self.plan
    }
}
