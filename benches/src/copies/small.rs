//! Small programs whose phis take any values that are in reach, so that their webs are tangled.

use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::{Block, Builder, Cursor, Function, Inst, Module, Op, Type, Value};

use crate::random::Random;

/// A function of 3 to 7 blocks with up to 3 phis at each join, all of them read.
pub fn program(seed: u64) -> Module {
    let mut random = Random(seed);
    let mut module = Module::new();
    let function = module.add_function("small", &[Type::I32, Type::BOOL], Type::VOID);
    add_control_flow(function, &mut random);
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut in_reach = vec![Vec::new(); function.block_bound()];
    for &block in dominators.preorder() {
        let mut values = match dominators.idom(block) {
            Some(dominator) => in_reach[dominator.index()].clone(),
            None => vec![function.parameters()[0]],
        };
        let phi_count = if cfg.predecessors(block).len() > 1 { 1 + random.below(3) } else { 0 };
        fill_block(function, block, phi_count, &mut values, &mut random);
        in_reach[block.index()] = values;
    }
    for &block in cfg.blocks() {
        for phi in function.phis(block).collect::<Vec<Inst>>() {
            let predecessors = cfg.predecessors(block).iter().map(|edge| edge.from());
            function.set_phi_sources(
                phi,
                predecessors.map(|from| (from, random.pick(&in_reach[from.index()]).into())),
            );
        }
    }
    module
}

/// A chain of blocks, most of which also branch to some other.
fn add_control_flow(function: &mut Function, random: &mut Random) {
    let (count, condition) = (3 + random.below(5), function.parameters()[1]);
    (1..count).for_each(|_| _ = function.add_block());
    for index in 0..count {
        let (next, other) = (Block::new(index + 1), Block::new(1 + random.below(count - 1)));
        let mut build = Builder::new(function, Cursor::End(Block::new(index)));
        match random.below(4) {
            _ if next == count => build.ret(None),
            1.. if other != next => build.branch(condition, next, other),
            _ => build.jump(next),
        };
    }
}

fn fill_block(
    function: &mut Function,
    block: Block,
    phi_count: usize,
    values: &mut Vec<Value>,
    random: &mut Random,
) {
    let mut build = Builder::new(function, Cursor::Start(block));
    let phis: Vec<Value> = (0..phi_count).map(|_| build.phi(Type::I32, [])).collect();
    values.extend(&phis);
    for phi in phis {
        build.op(Op::Emit, Type::VOID, &[phi.into()]);
    }
    for _ in 0..random.below(3) + usize::from(values.len() == 1) {
        let operands = [random.pick(values).into(), random.pick(values).into()];
        values.push(match random.below(5) {
            0 => build.mov(operands[0]),
            _ => build.op(Op::IAdd, Type::I32, &operands),
        });
    }
}
