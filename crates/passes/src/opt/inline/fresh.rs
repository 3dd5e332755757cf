//! Starting a callee's locals afresh at each call.
//!
//! A local is undefined on entry, but its copy in a caller's loop would hold what the last trip left.
//! Promotion would then carry it round the loop, through a phi at every join. A store of `undef` says
//! that nothing is carried. `vars-to-ssa` uses it up, and `cse` removes those that are left.

use crate::pointers::pointee;
use hashbrown::HashMap;
use phiweb_ir::{Block, Builder, Cursor, Function, Globals, Inst, Op, Type};

/// The variables of `body` that may be read before they are written, each with the type that it holds.
pub(super) fn maybe_unset(body: &Function, globals: &Globals) -> Vec<(Inst, Type)> {
    let is_bare = |inst: Inst| body.op(inst) == Op::Variable && body.operands(inst).is_empty();
    // By variable, the last block that wrote all of it.
    let mut written: HashMap<Inst, Block> = HashMap::new();
    let mut unset = Vec::new();
    for block in body.blocks() {
        for inst in body.insts(block).filter(|&inst| body.op(inst) != Op::Debug) {
            for (position, operand) in body.operands(inst).iter().enumerate() {
                let Some(variable) = operand.value().map(Inst::defining).filter(|&it| is_bare(it))
                else {
                    continue;
                };
                match written.get(&variable) {
                    Some(&home) if home == block || home == body.entry() => {}
                    _ if (body.op(inst), position) == (Op::Store, 0) => {
                        written.insert(variable, block);
                    }
                    _ => unset.push(variable),
                }
            }
        }
    }
    unset.sort_unstable();
    unset.dedup();
    let with_type = |variable: Inst| {
        let ty = pointee(body, globals, variable.value())?;
        let is_ordinary = body.decorations(variable).is_empty()
            && !globals.may_be_volatile(body, variable.value().into());
        (is_ordinary && globals.allows_phi(ty)).then_some((variable, ty))
    };
    unset.into_iter().filter_map(with_type).collect()
}

/// Stores `undef` to `variable`, which holds a `ty`, where it stands.
pub(super) fn forget_content(function: &mut Function, variable: Inst, ty: Type) {
    let mut build = Builder::new(function, Cursor::Before(variable));
    let operands = [variable.value().into(), build.undef(ty).into()];
    build.move_to(Cursor::After(variable));
    build.op(Op::Store, Type::VOID, &operands);
}
