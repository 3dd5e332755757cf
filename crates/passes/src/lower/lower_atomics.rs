//! `lower-atomics`: operations on atomic counters become intrinsics with a buffer index and an offset.
//!
//! The buffer is the variable's `Binding`. The offset, in bytes, is its `Offset` plus four for each
//! element before the one used. Counters passed to calls stay until `inline` has run. The result has
//! no SPIR-V form.

use super::flat_memory::{Layout, Offset, Step, count_parts, locate};
use super::global_addresses::{lowerable_addresses, variable};
use crate::pointers::{PointerUses, pointee};
use crate::{Context, PassError};
use phiweb_ir::numbers::decoration;
use phiweb_ir::{
    Builder, Cursor, Decoration, Function, Global, Globals, Inst, Instruction, Module, Op,
    SpirvNames, StorageClass, Type, TypeDef, Value,
};

const COUNTER_BYTES: u32 = 4;
const MOST_COUNTERS: u64 = 1 << 20;

/// Replaces every atomic operation on a counter with `atomic_counter`.
pub fn lower_atomics(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    let globals = module.globals();
    let addresses = lowerable_addresses(
        module,
        |global| holds_counters(globals, global),
        |function: &Function, _, uses, _| {
            let is_lowerable = |&(user, pointer): &(Inst, Value)| {
                atomic_operation(function, globals, user, pointer).is_some()
            };
            uses.accesses.is_empty() && uses.escapes.iter().all(is_lowerable)
        },
    );
    let (globals, functions) = module.parts_mut();
    for address in &addresses {
        let function = &mut functions[address.function];
        let decorated = |kind: u32| {
            globals.decoration(address.variable, kind).and_then(Decoration::word).unwrap_or(0)
        };
        let uses = PointerUses::of(function, globals, address.value);
        let start = Offset::default().plus(decorated(Decoration::OFFSET));
        let check_room = |function: &_, globals: &_| context.check_room(function, globals);
        let targets = locate(
            function,
            globals,
            &mut Counters { globals },
            (address.value, start),
            &uses,
            check_room,
        )?;
        for &(atomic, pointer) in &uses.escapes {
            let Some((opcode, data_count)) = atomic_operation(function, globals, atomic, pointer)
            else {
                continue;
            };
            let mut operands = vec![
                targets[&pointer]
                    .place
                    .operand(&mut Builder::new(function, Cursor::Before(atomic))),
            ];
            // The scope and the memory semantics come before the data, and mean nothing for a counter.
            operands.extend(function.operands(atomic).iter().rev().take(data_count).rev());
            let words = [opcode.into(), decorated(decoration::BINDING)];
            let intrinsic =
                Instruction::new(Op::AtomicCounter, function.result_type(atomic), &operands)
                    .words(&words);
            function.replace(atomic, intrinsic.writing(function.destination(atomic)));
        }
        uses.remove_pointers(function, address.value);
    }
    Ok(!addresses.is_empty())
}

fn is_counter(ty: Type) -> bool {
    ty.is_int() && ty.bits() == 32 && ty.lanes() == 1
}

fn holds_counters(globals: &Globals, global: Global) -> bool {
    let Some((StorageClass::ATOMIC_COUNTER, ty)) = variable(globals, global) else { return false };
    count_parts(globals, ty, MOST_COUNTERS).is_some() && is_counter(innermost(globals, ty).0)
}

/// The element type of nested arrays, and how many of it they hold.
fn innermost(globals: &Globals, mut ty: Type) -> (Type, u32) {
    let mut count = 1u32;
    while let Some(TypeDef::Array(element, _)) = globals.type_def(ty) {
        count = count.wrapping_mul(globals.part_count(ty).unwrap_or(0) as u32);
        ty = *element;
    }
    (ty, count)
}

/// The opcode and the number of data operands, if `user` is an atomic operation on the counter at `pointer`.
fn atomic_operation(
    function: &Function,
    globals: &Globals,
    user: Inst,
    pointer: Value,
) -> Option<(u16, usize)> {
    let opcode = function.carried(user).filter(|_| function.op(user) == Op::Carried)?.opcode();
    let data_count = match SpirvNames::Opcode.name(opcode.into())?.strip_prefix("OpAtomic")? {
        "Load" | "IIncrement" | "IDecrement" => 0,
        "Exchange" | "IAdd" | "ISub" | "SMin" | "UMin" | "SMax" | "UMax" | "And" | "Or" | "Xor" => {
            1
        }
        "CompareExchange" => 2,
        _ => return None,
    };
    let (&first, rest) = function.operands(user).split_first()?;
    let is_well_formed = first == pointer.into()
        && pointee(function, globals, pointer) == Some(function.result_type(user))
        && is_counter(function.result_type(user))
        && rest.len() >= data_count
        && rest.iter().all(|&operand| is_counter(function.type_of(operand)));
    is_well_formed.then_some((opcode, data_count))
}

struct Counters<'g> {
    globals: &'g Globals,
}

impl Layout for Counters<'_> {
    type Place = Offset;

    fn step(&mut self, build: &mut Builder<'_>, place: Offset, ty: Type, index: Step) -> Offset {
        let counters =
            self.globals.part_type(ty, 0).map_or(1, |element| innermost(self.globals, element).1);
        place.plus_scaled(build, index, counters * COUNTER_BYTES)
    }
}
