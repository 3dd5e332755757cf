//! Applies a destruction plan: phis become Function variables, one for each register.

use std::collections::{HashMap, HashSet};

use phiweb_destruct::{
    Block, Destructor, Error, Place, Plan, Register, Scope, Source, Value, check,
};
use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use crate::globals::{Globals, edit_functions};
use crate::view::ids;

/// Removes every `OpPhi` whose type a Function variable may hold. No edge is split, so structured
/// control flow stays as it is.
pub fn out_of_ssa(module: &mut Module) -> Result<(), Error> {
    let mut destructor = Destructor::new();
    let unstorable = unstorable_types(module);
    edit_functions(module, |function, globals| {
        let mut view = globals.view(function);
        // Parameters and variables can be named anywhere, so they pass for constants.
        let body = function.blocks.iter().flat_map(|block| &block.instructions);
        let results = body.filter(|inst| inst.class.opcode != Op::Variable);
        view.types = results.filter_map(|inst| inst.result_id.zip(inst.result_type)).collect();
        view.types.retain(|_, ty| !unstorable.contains(ty));
        let plan = destructor.plan(&view, &view, Scope::PhiWebs)?;
        debug_assert_eq!(check(&view, &view, plan), Ok(()));
        let types = view.types;
        apply(function, globals, &types, plan);
        Ok(())
    })
}

fn apply(function: &mut Function, globals: &mut Globals, types: &HashMap<Word, Word>, plan: &Plan) {
    let mut writer = Writer { globals, homes: Vec::new(), out: Vec::new() };
    plan.registers()
        .for_each(|register| writer.declare(types[&plan.representative(register).raw()]));
    let register = |id: Word| plan.register(Value::from_raw(id));
    for (block, body) in (0..).map(Block::new).zip(&mut function.blocks) {
        let phis = body.instructions.extract_if(.., |inst| inst.class.opcode == Op::Phi);
        writer
            .out
            .extend(phis.filter(|phi| phi.result_id.is_none_or(|id| !types.contains_key(&id))));
        writer.moves(plan, Place::Start(block));
        let terminator = body.instructions.len() - 1;
        // A merge instruction must stay directly before its branch.
        let mut merge = None;
        for (index, mut inst) in body.instructions.drain(..).enumerate() {
            match inst.class.opcode {
                Op::SelectionMerge | Op::LoopMerge => {
                    merge = Some(inst);
                    continue;
                }
                _ if index == terminator => writer.moves(plan, Place::End(block)),
                _ => {}
            }
            for id in inst.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
                *id = register(*id).map_or(*id, |register| writer.load(register));
            }
            let result = inst.result_id.and_then(|id| register(id).zip(Some(id)));
            writer.out.extend(merge.take().into_iter().chain([inst]));
            result.inspect(|&(register, id)| writer.store(register, id));
        }
        body.instructions = std::mem::take(&mut writer.out);
    }
}

/// Emits the instructions of one block after another.
struct Writer<'a, 'm> {
    globals: &'a mut Globals<'m>,
    /// By register, its variable and the type that this holds.
    homes: Vec<(Word, Word)>,
    out: Vec<Instruction>,
}

impl Writer<'_, '_> {
    fn emit(&mut self, op: Op, ty: Word, operand: Operand) -> Word {
        let id = self.globals.fresh_id();
        self.out.push(Instruction::new(op, Some(ty), Some(id), vec![operand]));
        id
    }

    fn declare(&mut self, ty: Word) {
        let pointer = self.globals.pointer_to(ty);
        let variable = self.emit(Op::Variable, pointer, StorageClass::Function.into());
        self.homes.push((variable, ty));
    }

    fn load(&mut self, register: Register) -> Word {
        let (variable, ty) = self.homes[register.index()];
        self.emit(Op::Load, ty, Operand::IdRef(variable))
    }

    fn store(&mut self, register: Register, id: Word) {
        let operands = [self.homes[register.index()].0, id].map(Operand::IdRef);
        self.out.push(Instruction::new(Op::Store, None, None, operands.into()));
    }

    fn moves(&mut self, plan: &Plan, place: Place) {
        for step in plan.moves(place) {
            let id = match step.source {
                Source::Location(register) => self.load(register),
                Source::Constant(id) => id,
            };
            self.store(step.destination, id);
        }
    }
}

/// The types that have an explicit layout, or a part that has one.
fn unstorable_types(module: &Module) -> HashSet<Word> {
    let layout = [Decoration::Offset, Decoration::ArrayStride].map(Operand::Decoration);
    let marks = module.annotations.iter().filter(|i| i.operands.iter().any(|o| layout.contains(o)));
    let mut found: HashSet<Word> = marks.flat_map(ids).collect();
    for inst in module.types_global_values.iter().filter(|i| i.class.opcode != Op::TypePointer) {
        found.extend(inst.result_id.filter(|_| ids(inst).any(|part| found.contains(&part))));
    }
    found
}
