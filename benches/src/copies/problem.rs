//! A function with its phis isolated, and its whole interference graph: slow, plain and written
//! apart from the planner, so that the baselines owe nothing to it.

use std::collections::{BTreeMap, HashMap, HashSet};

use phiweb_cfg::Cfg;
use phiweb_destruct::{Argument, Block, Class, Constraints, Place, Site, Ssa, SsaVisitor, Value};

/// A value's index, or from the value bound up the slot that isolates a phi.
pub type Node = usize;

/// Copies that happen at once: one side of some phis, or an ordinary move.
pub struct Parallel {
    /// `None` for an ordinary move.
    pub place: Option<Place>,
    /// Destinations and sources.
    pub copies: Vec<(Node, Node)>,
    pub constants: Vec<(Node, u32)>,
}

/// What a node holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Of(Node),
    Constant(u32),
}

#[derive(Default)]
struct Step {
    reads: Vec<Node>,
    writes: Vec<(Node, Content)>,
}

/// Covers IRs with phis whose terminators define nothing, such as the bundled one.
pub struct Problem {
    pub value_bound: usize,
    /// By node: its value, or its phi's.
    pub values: Vec<Value>,
    pub classes: Vec<Class>,
    /// In block order, which is reverse postorder.
    pub parallels: Vec<Parallel>,
    /// By node: the same number for all that copies connect.
    pub webs: Vec<Node>,
    /// For nodes of one web that are live together: whether their contents ever differ then.
    overlaps: HashMap<(Node, Node), bool>,
    /// By node: the first node that it provably equals.
    equals: Vec<Node>,
}

impl Problem {
    pub fn new(ssa: &(impl Ssa + Constraints)) -> Self {
        let cfg = Cfg::new(ssa);
        let mut listings: BTreeMap<Block, Listing> = BTreeMap::new();
        for &block in cfg.preorder() {
            ssa.scan_block(block, listings.entry(block).or_default());
        }
        let mut problem = Self {
            value_bound: ssa.value_bound(),
            values: (0..ssa.value_bound()).map(Value::new).collect(),
            classes: Vec::new(),
            parallels: Vec::new(),
            webs: Vec::new(),
            overlaps: HashMap::new(),
            equals: (0..ssa.value_bound()).collect(),
        };
        problem.find_equal_values(&cfg, &listings);
        let steps = problem.isolate(&cfg, listings);
        problem.classes = problem.values.iter().map(|&value| ssa.class(value)).collect();
        problem.find_webs();
        problem.find_overlaps(&cfg, &steps);
        problem
    }

    /// Whether the live ranges of two nodes of one web overlap.
    pub fn overlap(&self, a: Node, b: Node) -> bool {
        self.overlaps.contains_key(&(a.min(b), a.max(b)))
    }

    /// Whether they overlap with contents that may differ.
    pub fn interfere(&self, a: Node, b: Node) -> bool {
        self.overlaps.get(&(a.min(b), a.max(b))) == Some(&true)
    }

    /// The first value that the value `node` provably equals.
    pub fn original(&self, mut node: Node) -> Node {
        while self.equals.get(node).is_some_and(|&next| next != node) {
            node = self.equals[node];
        }
        node
    }

    fn find_equal_values(&mut self, cfg: &Cfg, listings: &BTreeMap<Block, Listing>) {
        for &(destination, source) in listings.values().flat_map(|listing| &listing.moves) {
            self.equals[destination] = source;
        }
        for block in cfg.reverse_postorder() {
            for (phi, sources) in &listings[&block].phis {
                let reachable = sources.iter().filter(|source| cfg.is_reachable(source.0));
                let mut others: HashSet<_> = reachable
                    .map(|source| match source.1 {
                        Argument::Value(value) => Some(self.original(value.index())),
                        _ => None,
                    })
                    .collect();
                others.remove(&Some(*phi));
                if let [Some(only)] = Vec::from_iter(others)[..] {
                    self.equals[*phi] = only;
                }
            }
        }
    }

    /// Gives each phi a slot, and returns each block's steps with the copies among them.
    fn isolate(
        &mut self,
        cfg: &Cfg,
        mut listings: BTreeMap<Block, Listing>,
    ) -> BTreeMap<Block, Vec<Step>> {
        let mut at: HashMap<Place, Parallel> = HashMap::new();
        let empty = |place: Place| Parallel {
            place: Some(place),
            copies: Vec::new(),
            constants: Vec::new(),
        };
        for (&block, listing) in &listings {
            for (phi, sources) in &listing.phis {
                let (slot, start) = (self.values.len(), Place::Start(block));
                self.values.push(Value::new(*phi));
                at.entry(start).or_insert(empty(start)).copies.push((*phi, slot));
                for &(from, argument) in sources.iter().filter(|source| cfg.is_reachable(source.0))
                {
                    let parallel = at.entry(Place::End(from)).or_insert(empty(Place::End(from)));
                    match argument {
                        Argument::Value(value) => parallel.copies.push((slot, value.index())),
                        Argument::Constant(number) => parallel.constants.push((slot, number)),
                        Argument::Undefined => {}
                    }
                }
            }
        }
        let mut blocks = BTreeMap::new();
        for block in cfg.reverse_postorder() {
            let Some(mut listing) = listings.remove(&block) else { continue };
            let [start, end] = [Place::Start(block), Place::End(block)]
                .map(|place| at.remove(&place).unwrap_or(empty(place)));
            let of_phi = |phi: Node| Content::Of(self.original(phi));
            let arrive = Step {
                reads: Vec::new(),
                writes: start.copies.iter().map(|&(phi, slot)| (slot, of_phi(phi))).collect(),
            };
            let leave_slots = Step {
                reads: start.copies.iter().map(|copy| copy.1).collect(),
                writes: start.copies.iter().map(|&(phi, _)| (phi, of_phi(phi))).collect(),
            };
            let copied = end.copies.iter().map(|&(slot, source)| (slot, Content::Of(source)));
            let constants =
                end.constants.iter().map(|&(slot, number)| (slot, Content::Constant(number)));
            let fill_slots = Step {
                reads: end.copies.iter().map(|copy| copy.1).collect(),
                writes: copied.chain(constants).collect(),
            };
            let depart = Step {
                reads: fill_slots.writes.iter().map(|write| write.0).collect(),
                writes: Vec::new(),
            };
            listing.steps.insert(listing.terminator.unwrap_or(listing.steps.len()), fill_slots);
            blocks.insert(
                block,
                [arrive, leave_slots].into_iter().chain(listing.steps).chain([depart]).collect(),
            );
            let moves = listing.moves.into_iter().map(|copy| Parallel {
                place: None,
                copies: vec![copy],
                constants: Vec::new(),
            });
            self.parallels.extend([start].into_iter().chain(moves).chain([end]));
        }
        self.parallels.retain(|parallel| parallel.copies.len() + parallel.constants.len() > 0);
        blocks
    }

    fn find_webs(&mut self) {
        let mut neighbours = vec![Vec::new(); self.values.len()];
        for &(a, b) in self.parallels.iter().flat_map(|parallel| &parallel.copies) {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
        self.webs = (0..self.values.len()).collect();
        for first in 0..self.values.len() {
            let mut open = std::mem::take(&mut neighbours[first]);
            while let Some(node) = open.pop() {
                self.webs[node] = first;
                open.append(&mut neighbours[node]);
            }
        }
    }

    fn find_overlaps(&mut self, cfg: &Cfg, blocks: &BTreeMap<Block, Vec<Step>>) {
        let in_web: HashSet<Node> = (self.parallels.iter().flat_map(|parallel| &parallel.copies))
            .flat_map(|&(a, b)| [a, b])
            .collect();
        let mut live_in: HashMap<Block, HashSet<Node>> = HashMap::new();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in cfg.postorder() {
                let successors = cfg.successors(*block).iter().filter_map(|next| live_in.get(next));
                let mut live: HashSet<Node> = successors.flatten().copied().collect();
                for (index, step) in blocks[block].iter().enumerate().rev() {
                    live.extend(step.writes.iter().map(|write| write.0));
                    self.note_overlaps(step, &blocks[block][..=index], &live);
                    step.writes.iter().for_each(|write| _ = live.remove(&write.0));
                    live.extend(step.reads.iter().filter(|node| in_web.contains(node)));
                }
                changed |= live_in.get(block) != Some(&live);
                live_in.insert(*block, live);
            }
        }
    }

    /// `live` is what is live after `step`, which is the last of `so_far`.
    fn note_overlaps(&mut self, step: &Step, so_far: &[Step], live: &HashSet<Node>) {
        for &(node, content) in &step.writes {
            for &other in live {
                if other != node && self.webs[other] == self.webs[node] {
                    let mut writes = so_far.iter().rev().flat_map(|step| &step.writes);
                    let held = writes
                        .find(|write| write.0 == other)
                        .map_or(Content::Of(other), |write| write.1);
                    let [a, b] = [content, held].map(|content| match content {
                        Content::Of(node) => Content::Of(self.original(node)),
                        constant => constant,
                    });
                    *self.overlaps.entry((node.min(other), node.max(other))).or_default() |= a != b;
                }
            }
        }
    }
}

#[derive(Default)]
struct Listing {
    phis: Vec<(Node, Vec<(Block, Argument)>)>,
    steps: Vec<Step>,
    moves: Vec<(Node, Node)>,
    terminator: Option<usize>,
}

impl Listing {
    fn current(&mut self) -> &mut Step {
        self.steps.last_mut().expect("an instruction has begun")
    }
}

impl SsaVisitor for Listing {
    fn phi(&mut self, value: Value) {
        self.phis.push((value.index(), Vec::new()));
    }

    fn phi_source(&mut self, predecessor: Block, source: Argument, _: Site) {
        self.phis.last_mut().expect("a phi has begun").1.push((predecessor, source));
    }

    fn instruction(&mut self) {
        self.steps.push(Step::default());
    }

    fn copy(&mut self, destination: Value, source: Value, site: Site) {
        self.instruction();
        self.read(source, site);
        self.define(destination);
        self.moves.push((destination.index(), source.index()));
    }

    fn terminator(&mut self) {
        self.terminator = Some(self.steps.len());
        self.instruction();
    }

    fn read(&mut self, value: Value, _: Site) {
        self.current().reads.push(value.index());
    }

    fn define(&mut self, value: Value) {
        self.current().writes.push((value.index(), Content::Of(value.index())));
    }
}
