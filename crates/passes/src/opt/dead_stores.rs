//! `dead-stores`: removes a store that a later one in its block overwrites before anything reads it.
//!
//! Shaders often build an output in steps. `cse` hands each step's value to the next, and leaves the stores.

use super::cse::SAMPLING;
use super::memory::{Place, Sharing};
use super::sweep::is_plain;
use crate::{Context, PassError};
use phiweb_ir::{Block, Effects, Function, Globals, Inst, Op, Operand, StorageClass};

/// No more later stores than this are remembered, so that the time stays linear.
const MOST_STORES: usize = 32;

/// Removes overwritten stores to outputs, and to local and private variables.
pub fn dead_stores(
    function: &mut Function,
    globals: &Globals,
    _: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    let mut dead = Vec::new();
    function.blocks().for_each(|block| find_in(function, globals, block, &mut dead));
    dead.iter().for_each(|&store| function.remove(store));
    Ok(!dead.is_empty())
}

fn find_in(function: &Function, globals: &Globals, block: Block, dead: &mut Vec<Inst>) {
    // What is written after the instruction at hand, before it can be read.
    let mut written: Vec<(Operand, Place)> = Vec::new();
    for inst in std::iter::successors(function.last_inst(block), |&it| function.previous_inst(it)) {
        let op = function.op(inst);
        if op != Op::Store && written.is_empty() {
            continue;
        }
        let effects = globals.effects(function, inst);
        match op {
            _ if effects == Effects::all() => written.clear(),
            Op::Store => {
                let Some((pointer, place)) = own_target(function, globals, inst) else { continue };
                if written.iter().any(|(later, whole)| *later == pointer || covers(whole, &place)) {
                    dead.push(inst);
                } else if written.len() < MOST_STORES {
                    written.push((pointer, place));
                }
            }
            Op::Load => match Place::of(function, function.operands(inst)[0]) {
                Some(read) => written.retain(|(_, it)| it.root != read.root || it.is_beside(&read)),
                None => written.clear(),
            },
            _ if function.carried_opcode(inst).is_some_and(|it| SAMPLING.contains(&it)) => {}
            _ if effects.intersects(Effects::READS | Effects::WRITES) => written.clear(),
            _ => {}
        }
    }
}

/// Where an ordinary `store` writes, if only a call, a barrier or the like can show that to others.
fn own_target(function: &Function, globals: &Globals, store: Inst) -> Option<(Operand, Place)> {
    use StorageClass as Class;
    let pointer = function.operands(store)[0];
    let (Class::OUTPUT | Class::FUNCTION | Class::PRIVATE, _) =
        globals.pointer(function.type_of(pointer))?
    else {
        return None;
    };
    let place = Place::of(function, pointer)?;
    let is_own = matches!(place.root.sharing(globals), Sharing::Invocation | Sharing::Group);
    (is_own && is_plain(function, store)).then_some((pointer, place))
}

fn covers(whole: &Place, part: &Place) -> bool {
    whole.root == part.root && !whole.path.contains(&None) && part.path.starts_with(&whole.path)
}
