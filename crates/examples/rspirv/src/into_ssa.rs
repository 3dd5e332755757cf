//! Applies a construction plan: Function variables become phis.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

use phiweb_construct::{Block, Constructor, Definition, Plan, Value, Variable, check};
use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, Word};

use crate::globals::{Globals, edit_functions};
use crate::view::ids;

/// Promotes each Function variable of plain data that is only loaded and stored whole.
pub fn into_ssa(module: &mut Module) {
    let mut constructor = Constructor::default();
    let (pointees, decorated) = (plain_pointees(module), decorated_ids(module));
    let Ok(()) = edit_functions::<Infallible>(module, |function, globals| {
        let (pointers, types): (Vec<_>, Vec<_>) =
            promotable(function, &pointees, &decorated).unzip();
        let mut view = globals.view(function);
        view.variables = pointers.into_iter().zip((0..).map(Variable::new)).collect();
        let plan = constructor.run(&view);
        debug_assert_eq!(check(&view, plan), Ok(()));
        let variables = view.variables;
        apply(function, globals, &variables, &types, plan);
        Ok(())
    });
}

fn apply(
    function: &mut Function,
    globals: &mut Globals,
    variables: &HashMap<Word, Variable>,
    types: &[Word],
    plan: &Plan,
) {
    let phis = plan.phis();
    let phi_ids = Vec::from_iter((0..phis.bound()).map(|_| globals.fresh_id()));
    let labels = Vec::from_iter(function.blocks.iter().filter_map(|block| block.label_id()));
    let mut id_of = |variable: Variable, definition| match definition {
        Definition::Value(value) => value.raw(),
        Definition::Phi(phi) => phi_ids[phi.index()],
        Definition::Undefined => globals.undefined(types[variable.index()]),
    };
    let loads = plan.reads().iter().map(|r| (r.result(), id_of(r.variable(), r.definition())));
    let loads: HashMap<_, _> = loads.collect();
    for (index, block) in function.blocks.iter_mut().enumerate() {
        block
            .instructions
            .retain(|i| !ids(i).chain(i.result_id).any(|id| variables.contains_key(&id)));
        let operands = block.instructions.iter_mut().flat_map(|inst| &mut inst.operands);
        for id in operands.filter_map(Operand::id_ref_any_mut) {
            *id = *loads.get(&Some(Value::from_raw(*id))).unwrap_or(id);
        }
        let new_phis = phis.in_block(Block::new(index)).iter().map(|&phi| {
            let variable = phis.variable(phi);
            let pairs =
                phis.incoming(phi).map(|(from, d)| [id_of(variable, d), labels[from.index()]]);
            let operands = pairs.flatten().map(Operand::IdRef).collect();
            Instruction::new(
                Op::Phi,
                Some(types[variable.index()]),
                Some(phi_ids[phi.index()]),
                operands,
            )
        });
        block.instructions.splice(..0, new_phis);
    }
}

/// Each variable to promote, with the type that it holds.
fn promotable(
    function: &Function,
    pointees: &HashMap<Word, Word>,
    decorated: &HashSet<Word>,
) -> impl Iterator<Item = (Word, Word)> {
    let mut escaping = HashSet::new();
    for inst in function.all_inst_iter() {
        let plain =
            matches!((inst.class.opcode, inst.operands.len()), (Op::Load, 1) | (Op::Store, 2))
                && inst.result_id.is_none_or(|id| !decorated.contains(&id));
        escaping.extend(ids(inst).skip(plain.into()));
    }
    let variables = function.all_inst_iter().filter(|inst| inst.class.opcode == Op::Variable);
    let variables = variables.filter_map(|i| Some((i.result_id?, *pointees.get(&i.result_type?)?)));
    variables.filter(move |(id, _)| !escaping.contains(id))
}

/// By pointer type, what it points to, if that may have a phi under any capabilities.
fn plain_pointees(module: &Module) -> HashMap<Word, Word> {
    let (mut plain, mut pointees) = (HashSet::new(), HashMap::new());
    for inst in &module.types_global_values {
        let first = ids(inst).next().filter(|id| plain.contains(id));
        let is_plain = match inst.class.opcode {
            Op::TypeBool => true,
            Op::TypeInt | Op::TypeFloat => inst.operands[0].unwrap_literal_bit32() >= 32,
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray => first.is_some(),
            Op::TypeStruct => ids(inst).all(|member| plain.contains(&member)),
            Op::TypePointer => {
                pointees.extend(inst.result_id.zip(first));
                false
            }
            _ => false,
        };
        plain.extend(inst.result_id.filter(|_| is_plain));
    }
    pointees
}

/// The ids with a decoration that may not be dropped, such as NonUniform.
fn decorated_ids(module: &Module) -> HashSet<Word> {
    let relaxed = Operand::Decoration(Decoration::RelaxedPrecision);
    module
        .annotations
        .iter()
        .filter(|inst| !inst.operands.contains(&relaxed))
        .flat_map(ids)
        .collect()
}
