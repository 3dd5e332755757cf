//! Every small graph, and generated ones: the plan passes the checker and runs as the graph does.

use phiweb_cfg::{Cfg, Loops};
use phiweb_structure::{Block, Edge, Hints, Step, Structurizer, Style, check_with};
use proptest::prelude::*;

use crate::graphs::{Lists, for_all, graphs};
use crate::run::{MovesEvery, STYLES, print, trace_of_graph, trace_of_plan};

fn try_styles(structurizer: &mut Structurizer, graph: &Lists, hints: &impl Hints, runs: u64) {
    let loops = Loops::new(&Cfg::new(graph));
    let is_irreducible = loops.iter().any(|id| loops.is_irreducible(id));
    for style in STYLES {
        let plan = structurizer.plan_with(graph, style, hints);
        let context = || format!("{graph:?} in {style:?}: {}", print(style, plan.steps()));
        check_with(graph, style, hints, plan)
            .unwrap_or_else(|error| panic!("{}: {error}", context()));
        assert_eq!(plan.uses_selector(), is_irreducible, "{}", context());
        for seed in 0..runs {
            let trace = trace_of_plan(graph, style, plan.steps(), seed);
            assert_eq!(trace, trace_of_graph(graph, hints, seed), "{}", context());
        }
    }
}

/// Every graph of `count` blocks with at most `most` successors each, entered at the first.
fn all_graphs(count: usize, most: u32) -> impl Iterator<Item = Lists> {
    let digits = |number: usize, base: usize, len: u32| {
        (0..len).map(move |place| number / base.pow(place) % base)
    };
    let lists: Vec<Vec<usize>> = (0..=most)
        .flat_map(|len| (0..count.pow(len)).map(move |n| digits(n, count, len).collect()))
        .collect();
    (0..lists.len().pow(count as u32)).map(move |number| {
        let choices = digits(number, lists.len(), count as u32);
        Lists { entry: 0, targets: choices.map(|choice| lists[choice].clone()).collect() }
    })
}

/// Graphs that differ only in how the blocks are numbered, or in unreachable ones, are tried once.
fn is_in_preorder(graph: &Lists) -> bool {
    Cfg::new(graph).preorder().iter().map(|block| block.index()).eq(0..graph.targets.len())
}

#[test]
fn every_graph_of_up_to_four_blocks() {
    let mut structurizer = Structurizer::new();
    for graph in (1..=4).flat_map(|count| all_graphs(count, 2)).filter(is_in_preorder) {
        try_styles(&mut structurizer, &graph, &(), 1);
    }
}

#[test]
fn every_graph_of_up_to_three_blocks_with_switches() {
    let mut structurizer = Structurizer::new();
    for graph in (1..=3).flat_map(|count| all_graphs(count, 3)).filter(is_in_preorder) {
        try_styles(&mut structurizer, &graph, &MovesEvery(3), 0);
    }
}

/// Mostly short jumps, so that loops nest and are left through several levels.
fn nests() -> impl Strategy<Value = Lists> {
    let edge = prop_oneof![6 => Just(1), 4 => 2..5_isize, 2 => 5..30_isize, 2 => -6..1_isize];
    let edges = prop_oneof![
        1 => Just(Vec::new()),
        8 => prop::collection::vec(edge.clone(), 1),
        16 => prop::collection::vec(edge.clone(), 2),
        2 => prop::collection::vec(edge, 3..6),
    ];
    prop::collection::vec(edges, 1..150).prop_map(|jumps| {
        let last = jumps.len() - 1;
        let target = move |from: usize, &jump: &isize| from.saturating_add_signed(jump).min(last);
        let targets = (0..=last).map(|from| jumps[from].iter().map(move |j| target(from, j)));
        Lists { entry: 0, targets: targets.map(Vec::from_iter).collect() }
    })
}

/// The same without the edges that make loops irreducible.
fn reducible_nests() -> impl Strategy<Value = Lists> {
    nests().prop_map(|mut graph| {
        let dominators = phiweb_cfg::Dominators::new(&Cfg::new(&graph));
        for (from, targets) in graph.targets.iter_mut().enumerate() {
            targets
                .retain(|&to| to > from || dominators.dominates(Block::new(to), Block::new(from)));
        }
        graph
    })
}

#[test]
fn generated_graphs() {
    let mut structurizer = Structurizer::new();
    let mut test = |(graph, every)| try_styles(&mut structurizer, &graph, &MovesEvery(every), 3);
    for_all((graphs(), 0..4_usize), &mut test);
    for_all((nests(), 0..4_usize), &mut test);
    for_all((reducible_nests(), 0..4_usize), &mut test);
}

#[test]
fn a_reused_structurizer_plans_as_a_new_one_does() {
    let mut reused = Structurizer::new();
    for_all(graphs(), |graph| {
        for style in STYLES {
            assert_eq!(reused.plan(&graph, style), Structurizer::new().plan(&graph, style));
        }
    });
}

struct AllConvergent;

impl Hints for AllConvergent {
    fn has_moves(&self, _: Edge) -> bool {
        false
    }

    fn is_convergent(&self, _: Block) -> bool {
        true
    }
}

#[test]
fn a_convergent_block_is_only_in_its_own_loops() {
    let mut structurizer = Structurizer::new();
    for_all(reducible_nests(), |graph| {
        try_styles(&mut structurizer, &graph, &AllConvergent, 1);
        let (loops, mut open) = (Loops::new(&Cfg::new(&graph)), Vec::new());
        for &step in structurizer.plan_with(&graph, Style::Innermost, &AllConvergent).steps() {
            match step {
                Step::Loop(_) => open.push(1),
                Step::Once(_) | Step::If(_) | Step::Switch(..) => open.push(0),
                Step::End => drop(open.pop()),
                Step::Code(block) => assert_eq!(open.iter().sum::<u32>(), loops.depth(block)),
                _ => {}
            }
        }
    });
}
