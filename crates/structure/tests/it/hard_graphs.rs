//! Graphs of the shapes that make structurizers quadratic, deep or recursive. The benchmarks
//! include this file too.

use phiweb_structure::{Block, Graph};

/// Blocks `0..=last`, of which the last is an exit. `targets` takes a block and `last`.
#[derive(Clone, Copy)]
pub struct Shape {
    pub last: usize,
    pub targets: Targets,
}

pub type Targets = fn(usize, usize) -> Vec<usize>;

impl Graph for Shape {
    fn block_bound(&self) -> usize {
        self.last + 1
    }

    fn entry(&self) -> Block {
        Block::new(0)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let (from, last) = (block.index(), self.last);
        let targets = if from == last { Vec::new() } else { (self.targets)(from, last) };
        targets.into_iter().map(move |target| Block::new(target.min(last)))
    }
}

pub const LADDER: Targets =
    |at, last| if at < last / 2 { vec![at + 1] } else { vec![last - 1 - at, at + 1] };
pub const TANGLE: Targets = |at, last| vec![at + 1, (at * at + 7) * 7919 % last];

/// Shapes that need not nest deeply without labels.
pub const FLAT: [(&str, Targets); 11] = [
    ("guards", |at, last| vec![last, at + 1]),
    ("triangles", |at, _| if at % 2 == 0 { vec![at + 1, at + 2] } else { vec![at + 1] }),
    ("crossing jumps", |at, _| vec![at + 1, at + 2]),
    ("loops with an error exit", |at, last| {
        if at % 2 == 0 { vec![at + 1, at + 2] } else { vec![at - 1, last] }
    }),
    ("switches with an error exit", |at, last| vec![at + 1, last, last]),
    (
        "cases that fall through",
        |at, last| if at == 0 { (1..=last).collect() } else { vec![at + 1] },
    ),
    ("an interpreter", |at, last| if at == 0 { (1..=last).collect() } else { vec![0] }),
    ("a two-way chain entered at both ends", |at, last| {
        if at == 0 { vec![1, last - 1] } else { vec![at + 1, (at - 1).max(1)] }
    }),
    ("a tangle without cycles", |at, last| {
        vec![at + 1, at + 1 + TANGLE(at, last)[1] % (last - at)]
    }),
    ("a threaded interpreter", |at, last| match at <= last.isqrt() {
        true => (1..=last.isqrt() + 1).collect(),
        false => vec![at + 1],
    }),
    ("a tangle", TANGLE),
];

/// Shapes that nest as deeply as they are large.
pub const DEEP: [(&str, Targets); 3] = [
    ("nested loops", LADDER),
    ("nested loops that are all left at once", |at, last| [LADDER(at, last), vec![last]].concat()),
    ("nested irreducible loops", |at, last| match at < last / 2 {
        true => vec![at + 1, last - 1 - at],
        false => vec![last - 1 - at, at + 1],
    }),
];
