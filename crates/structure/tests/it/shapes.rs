//! Large graphs of the shapes that make structurizers quadratic, deep or recursive.

use phiweb_structure::{Block, Graph, Structurizer, Style, check_with};

use crate::run::{MovesEvery, STYLES};

/// Blocks `0..=last`, of which the last is an exit. `targets` takes a block and `last`.
#[derive(Clone, Copy)]
struct Shape {
    last: usize,
    targets: Targets,
}

type Targets = fn(usize, usize) -> Vec<usize>;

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

const LADDER: Targets =
    |at, last| if at < last / 2 { vec![at + 1] } else { vec![last - 1 - at, at + 1] };
const TANGLE: Targets = |at, last| vec![at + 1, (at * at + 7) * 7919 % last];

/// Shapes that need not nest deeply without labels.
const FLAT: [(&str, Targets); 9] = [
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
    ("a tangle", TANGLE),
];

const DEEP: [(&str, Targets); 3] = [
    ("nested loops", LADDER),
    ("nested loops that are all left at once", |at, last| [LADDER(at, last), vec![last]].concat()),
    ("nested irreducible loops", |at, last| match at < last / 2 {
        true => vec![at + 1, last - 1 - at],
        false => vec![last - 1 - at, at + 1],
    }),
];

#[test]
fn plans_grow_in_proportion() {
    let mut structurizer = Structurizer::new();
    for (name, targets) in FLAT.into_iter().chain(DEEP) {
        for style in STYLES {
            let [small, large] = [300, 3000].map(|last| Shape { last, targets });
            let plan = structurizer.plan_with(&small, style, &MovesEvery(0));
            check_with(&small, style, &MovesEvery(0), plan).expect(name);
            let steps = plan.steps().len();
            let plan = structurizer.plan_with(&large, style, &MovesEvery(0));
            assert!(plan.steps().len() <= 12 * steps, "{name} in {style:?}");
            if style != Style::Labelled && FLAT.iter().any(|flat| flat.0 == name) {
                assert!(plan.depth() < 100, "{name} nests {} deep in {style:?}", plan.depth());
            }
        }
    }
}

#[test]
fn a_million_blocks_need_little_stack() {
    let work = || {
        let mut structurizer = Structurizer::new();
        for (last, targets, style) in [
            (1_000_000, LADDER, Style::Labelled),
            (50_000, LADDER, Style::InnermostWithContinuing),
            (50_000, TANGLE, Style::Labelled),
        ] {
            let shape = Shape { last, targets };
            let plan = structurizer.plan_with(&shape, style, &MovesEvery(0));
            check_with(&shape, style, &MovesEvery(0), plan).unwrap();
        }
    };
    std::thread::Builder::new().stack_size(256 * 1024).spawn(work).unwrap().join().unwrap();
}
