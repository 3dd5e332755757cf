//! Which stack slots can be promoted: those only loaded and stored whole, as one type.

use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use cranelift_codegen::ir::{Function, Inst, InstructionData, Opcode, StackSlot, Type, Value};

/// What an instruction does with a slot.
pub enum Access {
    Address,
    Load(Value),
    Store(Value),
}

pub struct Slots {
    pub types: SecondaryMap<StackSlot, Type>,
    staying: EntitySet<StackSlot>,
}

impl Slots {
    pub fn new(function: &Function) -> Self {
        let (mut types, mut staying) = (SecondaryMap::new(), EntitySet::new());
        let dfg = &function.dfg;
        for inst in instructions(function) {
            let mut escaping = dfg.inst_values(inst);
            if let Some((slot, Access::Load(value) | Access::Store(value))) = access(function, inst)
            {
                escaping.next_back();
                let before = std::mem::replace(&mut types[slot], dfg.value_type(value));
                staying.extend((!before.is_invalid() && before != types[slot]).then_some(slot));
            }
            staying.extend(escaping.filter_map(|value| Some(address(function, value)?.0)));
            staying.extend(dfg.user_stack_map_entries(inst).into_iter().flatten().map(|e| e.slot));
        }
        Self { types, staying }
    }

    pub fn promoted_access(&self, function: &Function, inst: Inst) -> Option<(StackSlot, Access)> {
        access(function, inst).filter(|(slot, _)| !self.staying.contains(*slot))
    }
}

pub fn instructions(function: &Function) -> impl Iterator<Item = Inst> {
    function.layout.blocks().flat_map(|block| function.layout.block_insts(block))
}

/// The slot and the offset that `value` points to.
fn address(function: &Function, value: Value) -> Option<(StackSlot, i32)> {
    match function.dfg.insts[function.dfg.value_def(value).inst()?] {
        InstructionData::StackAddr { stack_slot, offset, .. } => Some((stack_slot, offset.into())),
        _ => None,
    }
}

fn access(function: &Function, inst: Inst) -> Option<(StackSlot, Access)> {
    let (dfg, data) = (&function.dfg, &function.dfg.insts[inst]);
    let (pointer, access) = match (data.opcode(), dfg.inst_args(inst)) {
        (Opcode::StackAddr, _) => return Some((data.stack_slot()?, Access::Address)),
        (Opcode::Load, &[pointer]) => (pointer, Access::Load(dfg.first_result(inst))),
        (Opcode::Store, &[value, pointer]) => (pointer, Access::Store(value)),
        _ => return None,
    };
    let (slot, offset) = address(function, pointer)?;
    let native = data.memflags_data(dfg)?.explicit_endianness().is_none();
    (native && offset == 0 && data.load_store_offset() == Some(0)).then_some((slot, access))
}
