//! Gives a generated program what only shaders have, for the passes that prepare one for release.

use fastrand::Rng;
use phiweb::ir::numbers::{capability, decoration, op};
use phiweb::ir::{
    Arg, Builder, Carried, Cursor, Decoration, Effects, Form, GlobalDef, Module, Type,
};

/// Adds capabilities, reflection and specialization constants. The results stay the same.
pub fn as_shader(mut module: Module, random: &mut Rng) -> Module {
    let carried = |opcode, args| Carried::new(opcode, Effects::empty(), args);
    let (globals, functions) = module.parts_mut();
    for declared in [capability::INT64, capability::FLOAT64] {
        globals.directives_mut().insert(0, carried(op::CAPABILITY, vec![Arg::Word(declared)]));
    }
    for function in functions {
        let semantic =
            Decoration::new(decoration::USER_SEMANTIC, None, vec![Arg::Text("A".into())]);
        globals.decorations_mut(function.global()).push(semantic);
        for inst in function.all_insts().collect::<Vec<_>>() {
            let Form::LaneWise(classes, _) = function.op(inst).form() else { continue };
            let position = random.usize(..classes.len());
            let constant = function.constant(function.operands(inst)[position]);
            let Some(constant) = constant.filter(|it| it.ty() == Type::I32) else { continue };
            let default = carried(op::SPEC_CONSTANT, vec![Arg::Word(constant.lanes()[0] as u32)]);
            let global = globals.add(GlobalDef::Carried(Some(Type::I32), default));
            let spec_id = Decoration::new(decoration::SPEC_ID, None, vec![Arg::Word(global.raw())]);
            globals.decorations_mut(global).push(spec_id);
            // Nothing reads this one, since the interpreter could not compute it.
            let square =
                vec![Arg::Word(op::I_MUL.into()), Arg::Global(global), Arg::Global(global)];
            globals.add(GlobalDef::Carried(Some(Type::I32), carried(op::SPEC_CONSTANT_OP, square)));
            let value = Builder::new(function, Cursor::Before(inst)).global(global, Type::I32);
            function.set_operand(inst, position, value);
        }
    }
    module
}
