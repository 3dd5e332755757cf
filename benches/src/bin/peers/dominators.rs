//! Dominators of the same graphs. Each peer reads its own representation, and phiweb reads that too.

use std::hint::black_box;

use anyhow::{Result, ensure};
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir;
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use phiweb_benches::harness::{in_turns, seconds};
use phiweb_cfg::{Block, Cfg, Dominators, Graph, Program};
use phiweb_ir::Module;
use serde_json::{Value, json};

use crate::builders::Emitter;
use crate::stream::Stream;

pub fn race(runs: usize, module: &Module) -> Result<Value> {
    let streams: Vec<Stream> = module.functions().iter().map(Stream::new).collect();
    let cranelift_functions: Vec<ir::Function> = streams.iter().map(as_cranelift).collect();
    let graphs: Vec<DiGraph<(), ()>> = streams.iter().map(as_petgraph).collect();

    for (function, graph) in cranelift_functions.iter().zip(&graphs) {
        ensure!(all_agree(function, graph), "the libraries find different dominators");
    }

    let mut ours = Ours::default();
    let (mut flow, mut tree) = (ControlFlowGraph::new(), DominatorTree::new());
    let mut cranelift = || {
        for function in &cranelift_functions {
            flow.compute(function);
            tree.compute(function, &flow);
            black_box(&tree);
        }
    };
    // It makes its own predecessor sets, and has no way to keep memory between calls.
    let petgraph =
        || graphs.iter().for_each(|graph| drop(black_box(simple_fast(graph, NodeIndex::new(0)))));
    let [on_cranelift, cranelift, on_petgraph, petgraph] = in_turns(runs, || {
        [
            second_run(|| {
                cranelift_functions.iter().for_each(|f| ours.compute(&CraneliftGraph(f)))
            }),
            second_run(&mut cranelift),
            second_run(|| graphs.iter().for_each(|graph| ours.compute(&Petgraph(graph)))),
            second_run(petgraph),
        ]
    });
    Ok(json!({
        "on_cranelift": on_cranelift, "cranelift": cranelift,
        "on_petgraph": on_petgraph, "petgraph": petgraph,
    }))
}

/// Two contestants read the same data, so each fetches it for itself before it is timed.
fn second_run(mut job: impl FnMut()) -> f64 {
    job();
    seconds(job)
}

fn all_agree(function: &ir::Function, graph: &DiGraph<(), ()>) -> bool {
    let ours = [Cfg::of_program(&CraneliftGraph(function)), Cfg::of_program(&Petgraph(graph))]
        .map(|cfg| Dominators::new(&cfg));
    let cranelift =
        DominatorTree::with_function(function, &ControlFlowGraph::with_function(function));
    let petgraph = simple_fast(graph, NodeIndex::new(0));
    (0..graph.node_count()).all(|block| {
        let idom = cranelift.idom(ir::Block::new(block)).map(|idom| idom.index());
        idom == petgraph.immediate_dominator(NodeIndex::new(block)).map(NodeIndex::index)
            && ours.iter().all(|ours| idom == ours.idom(Block::new(block)).map(Block::index))
    })
}

#[derive(Default)]
struct Ours {
    cfg: Cfg,
    dominators: Dominators,
}

impl Ours {
    fn compute(&mut self, graph: &impl Program) {
        self.cfg.compute_program(graph);
        self.dominators.compute(&self.cfg);
        black_box(&self.dominators);
    }
}

struct CraneliftGraph<'a>(&'a ir::Function);

impl Graph for CraneliftGraph<'_> {
    fn block_bound(&self) -> usize {
        self.0.dfg.num_blocks()
    }

    fn entry(&self) -> Block {
        Block::new(0)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.0
            .block_successors(ir::Block::new(block.index()))
            .map(|target| Block::new(target.index()))
    }
}

impl Program for CraneliftGraph<'_> {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.0.layout.blocks().map(|block| Block::new(block.index()))
    }
}

struct Petgraph<'a>(&'a DiGraph<(), ()>);

impl Graph for Petgraph<'_> {
    fn block_bound(&self) -> usize {
        self.0.node_count()
    }

    fn entry(&self) -> Block {
        Block::new(0)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.0.neighbors(NodeIndex::new(block.index())).map(|target| Block::new(target.index()))
    }
}

impl Program for Petgraph<'_> {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..self.0.node_count()).map(Block::new)
    }
}

fn as_cranelift(stream: &Stream) -> ir::Function {
    let mut function = ir::Function::new();
    Emitter::default().without_variables(stream, &mut function);
    function
}

fn as_petgraph(stream: &Stream) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    let nodes: Vec<NodeIndex> = stream.blocks.iter().map(|_| graph.add_node(())).collect();
    for (block, &node) in stream.blocks.iter().zip(&nodes) {
        graph.extend_with_edges(block.targets.iter().map(|&target| (node, nodes[target])));
    }
    graph
}
