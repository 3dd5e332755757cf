//! Pointers that were passed to a parameter of another type.
//!
//! DXC passes any variable to a parameter that says `Function`, and a struct in a buffer to a method
//! that expects it without a layout. Once the callee is inlined, each pointer can take its type from
//! the one that it is made from.

use crate::growth::Growth;
use crate::opt::Conversion;
use crate::pointers::{PointerTypes, constant_index, pointee};
use crate::{Context, PassError};
use phiweb_ir::{Builder, Cursor, Function, Globals, Inst, Instruction, Op, Type, TypeDef};

/// Bounds the parts of one value that changes its layout, and so the recursion over its type.
const MOST_PARTS: usize = 1024;

pub(super) fn follow_types(
    function: &mut Function,
    globals: &mut Globals,
    pointers: &mut PointerTypes,
    context: &mut Context,
) -> Result<bool, PassError> {
    let (before, mut growth) = (function.revision(), Growth::of(function, globals));
    for block in context.analyses.cfg(function).reverse_postorder() {
        for inst in function.insts(block).collect::<Vec<Inst>>() {
            match function.op(inst) {
                Op::AccessChain | Op::Mov => _ = retype(function, globals, pointers, inst),
                Op::Load | Op::Store | Op::CopyMemory => {
                    convert(function, globals, &mut growth, inst).ok_or_else(|| {
                        let cause = "a whole struct or array that is passed in another layout cannot be copied";
                        PassError::new(function, globals, cause)
                    })?;
                }
                _ => {}
            }
        }
    }
    Ok(function.revision() != before)
}

fn retype(
    function: &mut Function,
    globals: &mut Globals,
    pointers: &mut PointerTypes,
    derived: Inst,
) -> Option<()> {
    let (&base, indices) = function.operands(derived).split_first()?;
    let (class, whole) = globals.pointer(function.type_of(base))?;
    let declared = globals.pointer(function.result_type(derived))?;
    let part = |ty, &index| {
        globals.part_type(ty, constant_index(function, globals, ty, index).unwrap_or(0).into())
    };
    let held = indices.iter().try_fold(whole, part).unwrap_or(declared.1);
    if declared != (class, held) {
        function.set_result_type(derived, pointers.get(globals, class, held));
    }
    Some(())
}

/// Makes `access` move data in the layout that its pointer now has. None if it cannot.
fn convert(
    function: &mut Function,
    globals: &Globals,
    growth: &mut Growth,
    access: Inst,
) -> Option<()> {
    let (op, operands) = (function.op(access), function.operands(access).to_vec());
    let has_layout =
        |&ty: &Type| matches!(globals.type_def(ty), Some(TypeDef::Struct(_) | TypeDef::Array(..)));
    let Some(held) = pointee(function, globals, operands[0]).filter(has_layout) else {
        return Some(());
    };
    let (from, to) = match op {
        Op::Load => (held, function.result_type(access)),
        Op::Store => (function.type_of(operands[1]), held),
        _ => {
            return pointee(function, globals, operands[1])
                .is_none_or(|it| it == held)
                .then_some(());
        }
    };
    if from == to {
        return Some(());
    }
    let mut parts_left = MOST_PARTS;
    let conversion = Conversion::within(globals, from, to, &mut parts_left)?;
    growth.grant(1, (MOST_PARTS - parts_left) as u64).then_some(())?;
    let (words, flags) = (function.words(access).to_vec(), function.flags(access));
    let mut build = Builder::new(function, Cursor::Before(access));
    if op == Op::Load {
        let loaded = build.insert(Instruction::new(op, held, &operands).words(&words).flags(flags));
        let converted = conversion.build(&mut build, loaded.value().into());
        function.replace_with_copy(access, converted);
    } else {
        let converted = conversion.build(&mut build, operands[1]);
        function.set_operand(access, 1, converted);
    }
    Some(())
}
