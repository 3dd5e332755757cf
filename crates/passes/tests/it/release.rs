//! The passes that prepare a shader for release: stripping, specializing and trimming.

use crate::support::{checked, has_inst};
use phiweb_check::{Interpreter, verify};
use phiweb_ir::numbers::{capability, decoration, execution_model, op};
use phiweb_ir::{
    Arg, Builder, Carried, Cursor, Decoration, Effects, Form, Function, Global, GlobalDef, Inst,
    Instruction, Location, Module, Op, StorageClass, Type, parse,
};
use phiweb_passes::{Context, PassError, Settings, opt};
use phiweb_testkit::{Check, Features, config};
use proptest::prelude::*;

type ModulePass = fn(&mut Module, &mut Context) -> Result<bool, PassError>;

fn plain(pass: ModulePass) -> impl FnMut(&mut Module) -> Result<bool, PassError> {
    move |module| pass(module, &mut Context::new())
}

fn carried(opcode: u16, args: impl Into<Vec<Arg>>) -> Carried {
    Carried::new(opcode, Effects::empty(), args.into())
}

fn variables(module: &Module, class: StorageClass) -> Vec<Global> {
    let globals = module.globals();
    let is_wanted = |def: &GlobalDef| matches!(def, &GlobalDef::Variable(ty, _) if globals.pointer(ty).unwrap().0 == class);
    globals.iter().filter(|(_, def)| is_wanted(def)).map(|(global, _)| global).collect()
}

fn is_named_by_code(module: &Module, global: Global) -> bool {
    has_inst(module, |function, inst| function.global_of(inst) == Some(global))
}

/// Adds a source file with lines, reflection, and a set for the debug instructions. Each holds `secret`.
fn describe(module: &mut Module) {
    let (globals, functions) = module.parts_mut();
    let text = |text: &str| [Arg::Text(text.into())];
    let import = carried(op::EXT_INST_IMPORT, text("NonSemantic.Shader.DebugInfo.secret"));
    let set = globals.add(GlobalDef::Carried(None, import));
    let file = globals.add(GlobalDef::Carried(None, carried(op::STRING, text("secret.glsl"))));
    globals.directives_mut().push(carried(op::SOURCE_EXTENSION, text("secret")));
    for function in functions {
        let semantic = Decoration::new(decoration::USER_SEMANTIC, None, text("TEXCOORD").into());
        globals.decorations_mut(function.global()).push(semantic);
        for inst in function.all_insts().collect::<Vec<_>>() {
            function.set_location(inst, Some(Location::new(file, 1, 1)));
            if let Some(value) = function.result(inst) {
                function.set_name(value, "secret");
            } else if function.op(inst) == Op::Debug {
                let operands = function.operands(inst).to_vec();
                let mut args = vec![Arg::Global(set), Arg::Word(0)];
                args.extend(operands.iter().map(|_| Arg::Operand));
                let words = carried(op::EXT_INST, args).to_words();
                function.replace(
                    inst,
                    Instruction::new(Op::Debug, Type::VOID, &operands).words(&words),
                );
            }
        }
    }
}

#[test]
fn strip_debug_leaves_no_word_of_the_source() {
    Check::new(Features::all())
        .cases(64)
        .prepare(describe)
        .changes_at_least(1.0)
        .ensure(|after| {
            !after.to_string().contains("secret") && after.to_string().contains("TEXCOORD")
        })
        .module_pass(plain(opt::strip_debug));
}

#[test]
fn strip_nonsemantic_leaves_only_names_and_lines() {
    Check::new(Features::all())
        .cases(64)
        .prepare(describe)
        .changes_at_least(1.0)
        .ensure(|after| {
            let text = after.to_string();
            text.contains("secret.glsl")
                && !text.contains("NonSemantic")
                && !text.contains("TEXCOORD")
        })
        .module_pass(plain(opt::strip_nonsemantic));
}

#[test]
fn strip_value_names_spares_variables_and_code_that_is_to_be_debugged() {
    let describe_without_lines = |module: &mut Module| {
        describe(module);
        for function in module.parts_mut().1 {
            function
                .all_insts()
                .collect::<Vec<_>>()
                .iter()
                .for_each(|&it| function.set_location(it, None));
        }
    };
    let is_misnamed = |function: &Function, inst: Inst| {
        function.name(inst).is_some() != (function.op(inst) == Op::Variable)
    };
    Check::new(Features::all() - Features::DEBUG)
        .cases(32)
        .prepare(describe_without_lines)
        .ensure(|after| !has_inst(after, is_misnamed))
        .function_pass(checked(opt::strip_value_names));
    let described = Check::new(Features::all()).cases(8).prepare(describe).changes_at_least(0.0);
    assert_eq!(described.function_pass(checked(opt::strip_value_names)).changed, 0);
}

/// Makes each `i32` constant that arithmetic reads a specialization constant.
fn generalize(module: &mut Module) {
    let (globals, functions) = module.parts_mut();
    for function in functions {
        let is_arithmetic = |&inst: &Inst| matches!(function.op(inst).form(), Form::LaneWise(..));
        for inst in function.all_insts().filter(is_arithmetic).collect::<Vec<_>>() {
            let last = function.operands(inst).len() - 1;
            let constant = function.constant(function.operands(inst)[last]);
            let Some(constant) = constant.filter(|it| it.ty() == Type::I32) else { continue };
            let def = carried(op::SPEC_CONSTANT, [Arg::Word(constant.lanes()[0] as u32)]);
            let global = globals.add(GlobalDef::Carried(Some(Type::I32), def));
            let spec_id = Decoration::new(decoration::SPEC_ID, None, vec![Arg::Word(global.raw())]);
            globals.decorations_mut(global).push(spec_id);
            let value = Builder::new(function, Cursor::Before(inst)).global(global, Type::I32);
            function.set_operand(inst, last, value);
        }
    }
}

#[test]
fn freezing_keeps_the_defaults() {
    Check::new(Features::all())
        .cases(64)
        .prepare(generalize)
        .changes_at_least(0.5)
        .ensure(|after| !after.to_string().contains("Spec"))
        .module_pass(plain(opt::freeze_spec_constants));
}

const OPERATIONS: [(u16, &str); 13] = [
    (op::I_ADD, "iadd"),
    (op::I_SUB, "isub"),
    (op::I_MUL, "imul"),
    (op::S_DIV, "idiv"),
    (op::U_DIV, "udiv"),
    (op::S_REM, "irem"),
    (op::S_MOD, "imod"),
    (op::U_MOD, "umod"),
    (op::BITWISE_XOR, "ixor"),
    (op::BITWISE_AND, "iand"),
    (op::SHIFT_LEFT_LOGICAL, "ishl"),
    (op::SHIFT_RIGHT_LOGICAL, "ushr"),
    (op::SHIFT_RIGHT_ARITHMETIC, "ishr"),
];

proptest! {
    #![proptest_config(config(256))]

    /// `@baked` returns the last of a chain of specialization operations, and `@direct` computes it.
    #[test]
    fn set_frozen_and_folded_constants_are_what_the_code_would_compute(
        values in [-9..9, i32::MIN..i32::MAX],
        steps in prop::collection::vec((prop::sample::select(&OPERATIONS[..]), any::<[usize; 2]>()), 1..5),
    ) {
        let (mut text, mut code, mut settings) = (String::new(), String::new(), Settings::new());
        for (id, value) in values.into_iter().enumerate() {
            text += &format!("@v{id}: i32 = OpSpecConstant 77 !SpecId({id})\n");
            code += &format!("%v{id}: i32 = const {value}\n");
            settings = settings.specialize(id as u32, value);
        }
        for (id, ((opcode, name), picks)) in (2..).zip(&steps) {
            let [a, b] = picks.map(|pick| pick % id);
            text += &format!("@v{id}: i32 = OpSpecConstantOp {opcode}, @v{a}, @v{b}\n");
            code += &format!("%v{id}: i32 = {name} %v{a}, %v{b}\n");
        }
        let last = steps.len() + 1;
        text += &format!("fn @baked() -> i32 {{\nentry:\n%x: i32 = global @v{last}\nret %x\n}}\n");
        text += &format!("fn @direct() -> i32 {{\nentry:\n{code}ret %v{last}\n}}\n");
        let (mut module, mut context) = (parse(&text).unwrap(), Context::new().settings(settings));
        for pass in [opt::set_spec_constants, opt::freeze_spec_constants, opt::fold_spec_constants] {
            pass(&mut module, &mut context).unwrap();
        }
        verify(&module).unwrap();
        let run = |name| Interpreter::new(&module).run(module.function_named(name).unwrap(), &[]);
        // What is undefined stays as it is.
        if let Ok(expected) = run("direct").to_string().parse::<i32>() {
            prop_assert_eq!(run("baked").to_string(), expected.to_string(), "{}", module);
        }
    }
}

#[test]
fn a_value_that_does_not_fit_is_an_error_and_a_stray_one_a_warning() {
    let text = "@on: bool = OpSpecConstantFalse !SpecId(1)\n@n: i16 = OpSpecConstant 1 !SpecId(2)";
    let set = |settings: Settings| {
        let (mut module, mut context) = (parse(text).unwrap(), Context::new().settings(settings));
        let outcome = opt::set_spec_constants(&mut module, &mut context);
        let warnings: Vec<_> = context.take_warnings().map(|it| it.to_string()).collect();
        outcome.map(|_| (module.to_string(), warnings)).map_err(|error| error.to_string())
    };
    let (text, warnings) =
        set(Settings::new().specialize(1, true).specialize(2, -1).specialize(9, 0)).unwrap();
    assert!(
        text.contains("OpSpecConstantTrue") && text.contains("OpSpecConstant 4294967295"),
        "{text}"
    );
    assert_eq!(warnings, ["in the module: no constant has SpecId 9"]);
    for value in ["1.5", "70000", "true"] {
        let expected = format!("in @n: SpecId 2 cannot take the value `{value}`");
        assert_eq!(set(Settings::new().specialize(2, value)), Err(expected));
    }
}

/// Gives the module one entry point, which lists every input and output.
fn list_all(module: &mut Module) {
    let main = Arg::Global(module.function_named("f").unwrap().global());
    let mut args = vec![Arg::Word(execution_model::VERTEX), main, Arg::Text("f".into())];
    for class in [StorageClass::INPUT, StorageClass::OUTPUT] {
        args.extend(variables(module, class).into_iter().map(Arg::Global));
    }
    *module.globals_mut().directives_mut() = vec![carried(op::ENTRY_POINT, args)];
}

#[test]
fn dead_interface_leaves_the_outputs_and_what_is_used() {
    let outputs = std::cell::Cell::new(0);
    Check::new(Features::all())
        .cases(128)
        .prepare(|before| {
            list_all(before);
            outputs.set(variables(before, StorageClass::OUTPUT).len());
        })
        .ensure(|after| {
            let optional =
                [StorageClass::INPUT, StorageClass::UNIFORM, StorageClass::STORAGE_BUFFER];
            let mut optional = optional.iter().flat_map(|&class| variables(after, class));
            let is_sample_input =
                |global| after.globals().decoration(global, decoration::BUILT_IN).is_some();
            optional.all(|global| is_named_by_code(after, global) || is_sample_input(global))
                && variables(after, StorageClass::OUTPUT).len() == outputs.get()
        })
        .module_pass(plain(opt::dead_interface));
}

#[test]
fn trim_entry_points_lists_only_what_is_used() {
    Check::new(Features::all() - Features::CALLS)
        .cases(128)
        .prepare(list_all)
        .ensure(|after| {
            let args = || after.globals().directives().iter().flat_map(Carried::args);
            let all =
                [StorageClass::INPUT, StorageClass::OUTPUT].map(|class| variables(after, class));
            let is_listed = |global| args().any(|arg| arg.global() == Some(global));
            all.concat()
                .into_iter()
                .all(|global| is_listed(global) == is_named_by_code(after, global))
        })
        .module_pass(plain(opt::trim_entry_points));
}

#[test]
fn dead_capabilities_leaves_those_of_the_widths_in_use() {
    let widths = [
        (capability::INT8, ["i8", "u8"]),
        (capability::INT16, ["i16", "u16"]),
        (capability::INT64, ["i64", "u64"]),
        (capability::FLOAT16, ["f16"; 2]),
        (capability::FLOAT64, ["f64"; 2]),
    ];
    let declare_all = |module: &mut Module| {
        let declared = widths.map(|(number, _)| carried(op::CAPABILITY, [Arg::Word(number)]));
        module.globals_mut().directives_mut().splice(0..0, declared);
    };
    Check::new(Features::all())
        .cases(128)
        .prepare(declare_all)
        .changes_at_least(0.9)
        .ensure(|after| {
            let text = after.to_string();
            widths.iter().all(|(number, names)| {
                after.globals().has_capability(*number)
                    == names.iter().any(|name| text.contains(name))
            })
        })
        .module_pass(plain(opt::dead_capabilities));
}
