//! Dominators of the same graphs, each library reading its own representation of them.

use std::hint::black_box;

use anyhow::{Result, ensure};
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir;
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use phiweb_benches::harness::{best_of, seconds};
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::Module;
use serde_json::{Value, json};

use crate::builders::Emitter;
use crate::stream::Stream;

pub fn race(runs: usize, module: &Module) -> Result<Value> {
    let streams: Vec<Stream> = module.functions().iter().map(Stream::new).collect();
    let cranelift_functions: Vec<ir::Function> = streams.iter().map(as_cranelift).collect();
    let graphs: Vec<DiGraph<(), ()>> = streams.iter().map(as_petgraph).collect();

    for (index, stream) in streams.iter().enumerate() {
        let ours = Dominators::new(&Cfg::new(&module.functions()[index]));
        let function = &cranelift_functions[index];
        let cranelift =
            DominatorTree::with_function(function, &ControlFlowGraph::with_function(function));
        let petgraph = simple_fast(&graphs[index], NodeIndex::new(0));
        for (position, &block) in stream.origins.iter().enumerate() {
            let theirs = [
                cranelift.idom(ir::Block::new(position)).map(|idom| stream.origins[idom.index()]),
                petgraph
                    .immediate_dominator(NodeIndex::new(position))
                    .map(|idom| stream.origins[idom.index()]),
            ];
            ensure!(
                theirs == [ours.idom(block); 2],
                "the libraries disagree on {block} of function {index}"
            );
        }
    }

    let (mut cfg, mut dominators) = (Cfg::default(), Dominators::default());
    let mut ours = || {
        for function in module.functions() {
            cfg.compute(function);
            dominators.compute(&cfg);
            black_box(&dominators);
        }
    };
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
    let [ours, cranelift, petgraph] =
        best_of(runs, || [seconds(&mut ours), seconds(&mut cranelift), seconds(petgraph)]);
    Ok(json!({ "ours": ours, "cranelift": cranelift, "petgraph": petgraph }))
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
