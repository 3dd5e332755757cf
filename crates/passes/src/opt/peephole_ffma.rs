//! Fuses a multiplication into the addition or subtraction that is its only user.
//!
//! The fused result is rounded once, so it may differ in the last place. That is allowed unless
//! either instruction is exact (`NoContraction`) or decorated, or the module's float modes forbid it.

use super::sweep::{defined_by, edit, is_plain};
use crate::{Context, PassError};
use phiweb_ir::{Builder, Cursor, Flags, Function, Globals, Inst, Op, Operand, eval};

/// Turns `a * b + c`, `a * b - c` and `c - a * b` into `ffma`, where contraction is allowed.
pub fn peephole_ffma(
    function: &mut Function,
    globals: &Globals,
    _context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    let is_sum = |&inst: &Inst| {
        matches!(function.op(inst), Op::FAdd | Op::FSub)
            && globals.float_modes().allows_contraction(function.result_type(inst))
            && !function.flags(inst).contains(Flags::EXACT)
            && is_plain(function, inst)
    };
    let sums: Vec<Inst> = function.all_insts().filter(is_sum).collect();
    if sums.is_empty() {
        return Ok(false);
    }
    let mut read_counts = vec![ReadCount::default(); function.inst_bound()];
    for inst in function.all_insts() {
        for value in function.operands(inst).iter().filter_map(|operand| operand.value()) {
            let reads = &mut read_counts[value.index()];
            *if function.op(inst) == Op::Debug { &mut reads.debug } else { &mut reads.real } += 1;
        }
    }
    let mut progress = false;
    for sum in sums {
        progress |= (0..2).any(|side| fuse(function, &read_counts, sum, side).is_some());
    }
    Ok(progress)
}

#[derive(Clone, Copy, Default)]
struct ReadCount {
    real: u32,
    debug: u32,
}

/// Fuses the product that is operand number `side` of `sum`. One with debug users is left for `dce`.
fn fuse(function: &mut Function, read_counts: &[ReadCount], sum: Inst, side: usize) -> Option<()> {
    let (read, mut addend) = (function.operands(sum)[side], function.operands(sum)[1 - side]);
    let product = defined_by(function, read, Op::FMul)?;
    let flags = function.flags(product);
    // A register may have been written since the product read it.
    let reads_values = function.operands(product).iter().all(|factor| factor.value().is_some());
    if read_counts[product.index()].real != 1 || flags.contains(Flags::EXACT) || !reads_values {
        return None;
    }
    let [mut a, mut b] =
        [0, 1].map(|at| function.swizzled(function.operands(product)[at], read.swizzle()));
    let flags = function.flags(sum) & flags & Flags::RELAXED;
    if function.op(sum) == Op::FSub {
        let negated = match side {
            0 => &mut addend,
            _ if function.constant(b).is_some() => &mut b,
            _ => &mut a,
        };
        *negated = negate(function, sum, *negated, flags);
    }
    edit(function, sum, Op::FFma, &[a, b, addend], &[]);
    function.set_flags(sum, flags);
    if read_counts[product.index()].debug == 0 {
        function.remove(product);
    }
    Some(())
}

fn negate(function: &mut Function, before: Inst, operand: Operand, flags: Flags) -> Operand {
    let ty = function.type_of(operand);
    let folded =
        function.constant(operand).and_then(|constant| eval::constant(Op::FNeg, ty, &[constant]));
    let mut build = Builder::new(function, Cursor::Before(before)).with_flags(flags);
    match folded {
        Some(constant) => build.constant(constant).into(),
        None => build.op(Op::FNeg, ty, &[operand]).into(),
    }
}
