//! The two simpler ways to choose registers. Each returns, by node, the node whose register it takes.

use phiweb_cfg::Cfg;
use phiweb_ir::{Builder, Cursor, Function, Inst};

use super::problem::{Node, Problem};

/// No coalescing: a copy on every edge and one more for each phi.
pub fn naive(problem: &Problem) -> Vec<Node> {
    (0..problem.values.len()).collect()
}

/// The rule of Mesa's NIR: take the phis' copies in block order, and merge the two sets unless any
/// of their live ranges overlap.
pub fn overlap_only(problem: &Problem) -> Vec<Node> {
    let mut homes = naive(problem);
    let mut sets: Vec<Vec<Node>> = homes.iter().map(|&node| vec![node]).collect();
    let of_phis = problem.parallels.iter().filter(|parallel| parallel.place.is_some());
    for &(to, from) in of_phis.flat_map(|parallel| &parallel.copies) {
        let (a, b) = (homes[to], homes[from]);
        let overlap = || sets[a].iter().any(|&x| sets[b].iter().any(|&y| problem.overlap(x, y)));
        if a != b && problem.classes[a] == problem.classes[b] && !overlap() {
            let moved = std::mem::take(&mut sets[b]);
            moved.iter().for_each(|&node| homes[node] = a);
            sets[a].extend(moved);
        }
    }
    homes
}

/// A copy of `function` with a block on each edge that leads from a branch to phis. It is for
/// counting: SPIR-V's rules for structured control flow are ignored.
pub fn with_critical_edges_split(function: &Function) -> Function {
    let (cfg, mut split) = (Cfg::new(function), function.clone());
    for &block in cfg.blocks() {
        let phis: Vec<Inst> = function.phis(block).collect();
        for edges in cfg.predecessor_groups(block) {
            let from = edges[0].from();
            if phis.is_empty() || cfg.successors(from).len() == edges.len() {
                continue;
            }
            let middle = split.add_block();
            Builder::new(&mut split, Cursor::End(middle)).jump(block);
            edges.iter().for_each(|edge| split.set_successor(from, edge.slot(), middle));
            for &phi in &phis {
                let position = function.phi_sources(phi).position(|source| source.0 == from);
                split.set_word(phi, position.expect("a source for each predecessor"), middle.raw());
            }
        }
    }
    split
}
