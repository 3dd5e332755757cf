//! The module around the function being edited: ids, types and undefined values.

use std::collections::{HashMap, HashSet};

use phiweb_construct::Block;
use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{Op, StorageClass, Word};

use crate::view::{View, ids};

pub struct Globals<'a> {
    pub module: &'a mut Module,
    id_bound: Word,
    /// By opcode and type, an `OpUndef` of it or an `OpTypePointer` to it in Function storage.
    declared: HashMap<(Op, Word), Word>,
}

/// Calls `edit` on each function that has a body, then drops names and decorations of deleted ids.
pub fn edit_functions<E>(
    module: &mut Module,
    mut edit: impl FnMut(&mut Function, &mut Globals) -> Result<(), E>,
) -> Result<(), E> {
    let id_bound = module.header.as_ref().expect("the module has a header").bound;
    let local = Operand::StorageClass(StorageClass::Function);
    let pointers = module.types_global_values.iter();
    let pointers = pointers.filter(|i| i.class.opcode == Op::TypePointer && i.operands[0] == local);
    let declared = pointers.filter_map(|i| Some(((Op::TypePointer, ids(i).next()?), i.result_id?)));
    let declared = declared.collect();
    let mut functions = std::mem::take(&mut module.functions);
    let mut globals = Globals { module, id_bound, declared };
    let mut bodies = functions.iter_mut().filter(|function| !function.blocks.is_empty());
    let outcome = bodies.try_for_each(|function| edit(function, &mut globals));
    let id_bound = globals.id_bound;
    module.header.iter_mut().for_each(|header| header.bound = id_bound);
    module.functions = functions;
    let defined: HashSet<Word> = module.all_inst_iter().filter_map(|inst| inst.result_id).collect();
    for section in [&mut module.debug_names, &mut module.annotations] {
        section.retain(|inst| ids(inst).next().is_none_or(|target| defined.contains(&target)));
    }
    outcome
}

impl Globals<'_> {
    /// A view of `function` with no variables and no values yet.
    pub fn view<'f>(&self, function: &'f Function) -> View<'f> {
        let labels = function.blocks.iter().filter_map(|block| block.label_id());
        let labels = labels.zip((0..).map(Block::new)).collect();
        let (variables, types) = (HashMap::new(), HashMap::new());
        View { function, labels, variables, types, id_bound: self.id_bound }
    }

    pub fn fresh_id(&mut self) -> Word {
        self.id_bound += 1;
        self.id_bound - 1
    }

    pub fn undefined(&mut self, ty: Word) -> Word {
        self.declare(ty, Instruction::new(Op::Undef, Some(ty), None, Vec::new()))
    }

    pub fn pointer_to(&mut self, ty: Word) -> Word {
        let operands = vec![StorageClass::Function.into(), Operand::IdRef(ty)];
        self.declare(ty, Instruction::new(Op::TypePointer, None, None, operands))
    }

    fn declare(&mut self, ty: Word, inst: Instruction) -> Word {
        if let Some(&id) = self.declared.get(&(inst.class.opcode, ty)) {
            return id;
        }
        let id = self.fresh_id();
        self.declared.insert((inst.class.opcode, ty), id);
        self.module.types_global_values.push(Instruction { result_id: Some(id), ..inst });
        id
    }
}
