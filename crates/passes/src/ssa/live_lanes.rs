//! Which masked writes must keep the register's other lanes.
//!
//! A vector that is filled lane by lane seems to read its old value, and in a loop would get a phi at
//! every join on the way round. So each real read is followed back, with the lanes that it still
//! lacks, and only the writes that it passes keep anything.

use hashbrown::HashSet;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::Variable;
use phiweb_ir::{Block, Function, Inst, Op, Operand, Register, Value};
use phiweb_phi::{Definition, PhiContext};

/// A bit for each lane.
type Lanes = u8;

/// Where to look for what a register holds.
#[derive(Clone, Copy)]
enum Point {
    AfterWrite(usize),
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
    writes: Vec<Write>,
    reads: Vec<(Point, Lanes)>,
}

impl Accesses {
    /// The point in `block` that the scan has reached.
    fn here(&self, block: Block) -> Point {
        match self.writes.last() {
            Some(write) if write.block == block => Point::AfterWrite(self.writes.len() - 1),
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
    phi_context: &mut PhiContext,
) -> HashSet<Inst> {
    let mut builder = phi_context.builder(cfg, dominators);
    let (mut keepers, mut followed) = (HashSet::new(), Vec::<Lanes>::new());
    for (number, accesses) in scan(function, registers, cfg).into_iter().enumerate() {
        let (variable, Accesses { mut writes, reads: mut pending }) =
            (Variable::new(number), accesses);
        let ends_block = |&index: &usize| {
            writes.get(index + 1).is_none_or(|next| next.block != writes[index].block)
        };
        let last_writes = (0..writes.len()).filter(ends_block);
        let numbered = |index: usize| (writes[index].block, Definition::Value(Value::new(index)));
        builder.declare_with_defs(variable, last_writes.map(numbered));
        // Any other lane is undefined everywhere.
        let ever_written = writes.iter().fold(0, |lanes, write| lanes | write.written);

        while let Some((point, lanes)) = pending.pop() {
            let lanes = lanes & ever_written;
            let found = match point {
                _ if lanes == 0 => continue,
                Point::AfterWrite(index) => Definition::Value(Value::new(index)),
                Point::Top(block) => builder.get_incoming_def(variable, block),
                Point::End(block) => builder.get_block_def(variable, block),
            };
            match found {
                Definition::Value(index) => {
                    let write = &mut writes[index.index()];
                    let lacking = lanes & !write.written & !write.kept;
                    write.kept |= lacking;
                    pending.push((write.before, lacking));
                }
                Definition::Phi(phi) => {
                    followed.resize(builder.phis().bound(), 0);
                    let new = lanes & !followed[phi.index()];
                    followed[phi.index()] |= new;
                    if new != 0 {
                        let ways_in = cfg.predecessor_groups(builder.phis().block(phi));
                        pending.extend(ways_in.map(|edges| (Point::End(edges[0].from()), new)));
                    }
                }
                Definition::Undefined => {}
            }
        }
        keepers.extend(writes.iter().filter(|write| write.kept != 0).map(|write| write.inst));
    }
    keepers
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
