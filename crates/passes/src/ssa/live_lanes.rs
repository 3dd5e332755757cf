//! Which masked writes must keep the register's other lanes.
//!
//! A vector that is filled lane by lane seems to read its old value, and in a loop would get a phi at
//! every join on the way round. So each real read is followed back, with the lanes that it still
//! lacks, and only the writes that it passes keep anything.

use hashbrown::HashSet;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::Variable;
use phiweb_core::tables::IndexVec;
use phiweb_ir::{Block, Function, Inst, Op, Operand, Register};
use phiweb_phi::{Builder, BuilderMemory, Phi, Phis, Reaching};

/// The search may take this many steps for each instruction and edge, and `BASE_STEPS` more. Past
/// that, every write is taken to keep its other lanes, which is always right.
const STEPS_PER_ITEM: usize = 32;
const BASE_STEPS: usize = 1 << 16;

phiweb_core::index_types! {
    /// Numbers the writes of one register.
    struct WriteId;
}

#[derive(Debug, Default)]
pub(super) struct LaneScratch {
    builder: BuilderMemory<WriteId>,
    phis: Phis,
}

/// A bit for each lane.
type Lanes = u8;

/// Where to look for what a register holds.
#[derive(Clone, Copy)]
enum Point {
    AfterWrite(WriteId),
    Top(Block),
    End(Block),
}

struct Write {
    inst: Inst,
    block: Block,
    before: Point,
    written: Lanes,
    kept: Lanes,
}

/// One register's accesses.
#[derive(Default)]
struct Accesses {
    writes: IndexVec<WriteId, Write>,
    reads: Vec<(Point, Lanes)>,
}

impl Accesses {
    /// The point in `block` that the scan has reached.
    fn here(&self, block: Block) -> Point {
        match self.writes.last() {
            Some(write) if write.block == block => Point::AfterWrite(self.writes.last_idx()),
            _ => Point::Top(block),
        }
    }
}

/// Of the writes to `registers`, those whose unwritten lanes may be read. `registers` are sorted, are
/// no arrays, and are written by no phi.
pub(super) fn writes_that_keep_lanes(
    function: &Function,
    registers: &[Register],
    (cfg, dominators): (&Cfg, &Dominators),
    scratch: &mut LaneScratch,
) -> HashSet<Inst> {
    let mut search = Search {
        builder: Builder::new(cfg, dominators, &mut scratch.builder, &mut scratch.phis),
        followed: IndexVec::new(),
        steps: 0,
        most_steps: BASE_STEPS + STEPS_PER_ITEM * (function.inst_bound() + cfg.edge_count()),
    };
    let mut keepers = HashSet::new();
    for (number, mut accesses) in scan(function, registers, cfg).into_iter().enumerate() {
        let is_exact = search.mark_kept_lanes(Variable::new(number), &mut accesses).is_some();
        let writes = accesses.writes.iter().filter(|write| write.kept != 0 || !is_exact);
        keepers.extend(writes.map(|write| write.inst));
    }
    keepers
}

struct Search<'a> {
    builder: Builder<'a, WriteId>,
    /// The lanes that were already followed back through each phi.
    followed: IndexVec<Phi, Lanes>,
    steps: usize,
    most_steps: usize,
}

impl Search<'_> {
    /// None once the steps are spent.
    fn take_step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps + self.builder.size() <= self.most_steps).then_some(())
    }

    /// Sets `kept` in the writes of one register, unless the steps run out.
    fn mark_kept_lanes(&mut self, variable: Variable, accesses: &mut Accesses) -> Option<()> {
        let Accesses { writes, reads } = accesses;
        self.take_step()?;
        let ends_block =
            |&id: &WriteId| writes.get(id + 1).is_none_or(|next| next.block != writes[id].block);
        let last_writes = writes.indices().filter(ends_block);
        self.builder.declare(variable, last_writes.map(|id| (writes[id].block, Some(id))));
        // Any other lane is undefined everywhere.
        let ever_written = writes.iter().fold(0, |lanes, write| lanes | write.written);

        let mut pending = Vec::new();
        while let Some((point, lanes)) = reads.pop() {
            let found = match point {
                _ if lanes & ever_written == 0 => continue,
                Point::AfterWrite(id) => Reaching::Write(id),
                Point::Top(block) => self.builder.at_top(variable, block),
                Point::End(block) => self.builder.at_end(variable, block),
            };
            pending.push((found, lanes & ever_written));
            while let Some((found, lanes)) = pending.pop() {
                self.take_step()?;
                match found {
                    Reaching::Write(id) => {
                        let write = &mut writes[id];
                        let lacking = lanes & !write.written & !write.kept;
                        write.kept |= lacking;
                        reads.push((write.before, lacking));
                    }
                    Reaching::Phi(phi) => {
                        self.followed.resize(self.builder.phis.bound(), 0);
                        let new = lanes & !self.followed[phi];
                        self.followed[phi] |= new;
                        if new != 0 {
                            self.builder
                                .look_up_sources(phi, |_, _, source| pending.push((source, new)));
                        }
                    }
                    Reaching::Initial | Reaching::Unreachable => {}
                }
            }
        }
        Some(())
    }
}

fn scan(function: &Function, registers: &[Register], cfg: &Cfg) -> Vec<Accesses> {
    let mut all: Vec<Accesses> = registers.iter().map(|_| Accesses::default()).collect();
    let number = |operand: Operand| registers.binary_search(&operand.register()?).ok();
    for &block in cfg.preorder() {
        for inst in function.insts(block) {
            for (site, operand) in function.reads(inst) {
                let Some(accesses) = number(operand).map(|number| &mut all[number]) else {
                    continue;
                };
                let point = match function.block_of_use(inst, site) {
                    Some(from) if function.op(inst) == Op::Phi => Point::End(from),
                    _ => accesses.here(block),
                };
                accesses.reads.push((point, lanes_of(operand)));
            }
            if let Some(place) = function.destination(inst).map(|to| to.operand())
                && let Some(accesses) = number(place).map(|number| &mut all[number])
            {
                let (before, written) = (accesses.here(block), lanes_of(place));
                accesses.writes.push(Write { inst, block, before, written, kept: 0 });
            }
        }
    }
    all
}

fn lanes_of(place: Operand) -> Lanes {
    match place.swizzle() {
        swizzle if swizzle.is_whole() => Lanes::MAX,
        swizzle => swizzle.lanes().fold(0, |lanes, lane| lanes | 1 << lane),
    }
}
