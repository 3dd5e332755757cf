//! Generated shaders that pass buffers about as DXC does: by address, in variables and through calls.

use crate::support::has_inst;
use phiweb_check::{Data, Interpreter, verify};
use phiweb_ir::{Constant, Function, Inst, Module, Op, parse};
use phiweb_passes::Context;
use phiweb_passes::legalize::{flatten_resource_arrays, legalize_hlsl};
use phiweb_testkit::config;
use proptest::collection::vec;
use proptest::prelude::*;

const PRELUDE: &str = "spirv 1.3
OpCapability Shader
OpMemoryModel 0, 1
@two: u32 = const 2
@three: u32 = const 3
@block = type struct u32 !Block !Offset[0](0)
@row = type array @block, @three
@rows = type array @row, @two
@buffer = type pointer StorageBuffer, @block
@to_rows = type pointer StorageBuffer, @rows
@word = type pointer StorageBuffer, u32
@alias = type pointer Function, @buffer
@b0: @buffer = variable !DescriptorSet(0) !Binding(0)
@b1: @buffer = variable !DescriptorSet(0) !Binding(1)
@b2: @buffer = variable !DescriptorSet(0) !Binding(2)
@grid: @to_rows = variable !DescriptorSet(0) !Binding(3)
fn @get(%from: @alias) -> @buffer {
entry:
  %held: @buffer = load %from
  ret %held
}
fn @main(%x: u32) {
entry:
  %a0: @alias = variable
  %a1: @alias = variable
  %a2: @alias = variable
  %b0: @buffer = global @b0
  %b1: @buffer = global @b1
  %b2: @buffer = global @b2
  %grid: @to_rows = global @grid
  %0: u32 = const 0
  %1: u32 = const 1
  %2: u32 = const 2
  %odd: u32 = iand %x, %1
  %is_odd: bool = ieq %odd, %1
  store %a0, %b0
  store %a1, %b1
  store %a2, %b2
";

fn shader(steps: impl Iterator<Item = String>) -> Module {
    parse(&format!("{PRELUDE}{}ret\n}}\n", steps.collect::<String>())).unwrap()
}

/// Shows what the buffer at `%p{k}` holds, and leaves a trace of step `k` in it.
fn touch(k: usize) -> String {
    format!(
        "%w{k}: @word = access_chain %p{k}, %0\n%old{k}: u32 = load %w{k}\nemit %old{k}\n\
         %k{k}: u32 = const {k}\n%new{k}: u32 = iadd %x, %k{k}\nstore %w{k}, %new{k}\n"
    )
}

fn alias_step((k, &(kind, a, b)): (usize, &(u8, u8, u8))) -> String {
    match kind {
        0 => format!("store %a{a}, %b{b}\n"),
        1 => format!("%p{k}: @buffer = load %a{b}\nstore %a{a}, %p{k}\n"),
        2 => format!("%p{k}: @buffer = call @get(%a{b})\nstore %a{a}, %p{k}\n"),
        // This makes a choice at run time, unless the alias holds that buffer already.
        3 => format!(
            "jump if{k}\nif{k}: !selection(end{k})\nbr %is_odd, then{k}, end{k}\n\
             then{k}:\nstore %a{a}, %b{b}\njump end{k}\nend{k}:\n"
        ),
        _ => format!("%p{k}: @buffer = load %a{a}\n{}", touch(k)),
    }
}

/// Whether some buffer that `steps` touch is chosen at run time.
fn chooses(steps: &[(u8, u8, u8)]) -> bool {
    // For each alias, what it holds for an even `%x` and for an odd one.
    let mut holds = [[0; 2], [1; 2], [2; 2]];
    steps.iter().any(|&(kind, a, b)| {
        let [even, odd] = holds[usize::from(a)];
        holds[usize::from(a)] = match kind {
            0 => [b, b],
            1 | 2 => holds[usize::from(b)],
            3 => [even, b],
            _ => return even != odd,
        };
        false
    })
}

/// What the shader emits, for an even and for an odd argument.
fn shown(module: &Module) -> [Vec<Data>; 2] {
    verify(module).unwrap();
    [400u32, 701].map(|x| {
        let main = module.function_named("main").unwrap();
        let outcome = Interpreter::new(module).run(main, &[Constant::from(x).into()]);
        assert_eq!(outcome.fault(), None);
        outcome.emitted().to_vec()
    })
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn buffers_are_traced_to_their_bindings(steps in vec((0..6u8, 0..3u8, 0..3u8), 1..12)) {
        let module = shader(steps.iter().enumerate().map(alias_step));
        let mut result = module.clone();
        if legalize_hlsl(&mut result, &mut Context::new()).is_err() {
            prop_assert!(steps.iter().any(|step| step.0 == 3), "nothing is chosen in {module}");
            prop_assert_eq!(result.to_string(), module.to_string());
        } else {
            prop_assert!(!chooses(&steps));
            let holds_a_buffer = |function: &Function, inst: Inst| {
                function.name(inst).is_some_and(|name| name.starts_with('a'))
                    && matches!(function.op(inst), Op::Variable | Op::Phi)
            };
            prop_assert!(!has_inst(&result, holds_a_buffer));
            prop_assert_eq!(shown(&result), shown(&module));
        }
    }

    #[test]
    fn a_flat_array_keeps_its_elements_apart(places in vec((0..3usize, 0..4usize), 1..12)) {
        // Every element is written first, so that the later reads tell them apart.
        let all = (0..2).flat_map(|row| (0..3).map(move |column| (row, column)));
        let step = |(k, (row, column)): (usize, (usize, usize))| {
            let (row, column) = (["%0", "%1", "%odd"][row], ["%0", "%1", "%2", "%odd"][column]);
            format!("%p{k}: @buffer = access_chain %grid, {row}, {column}\n{}", touch(k))
        };
        let module = shader(all.chain(places).enumerate().map(step));
        let mut flat = module.clone();
        prop_assert_eq!(flatten_resource_arrays(&mut flat, &mut Context::new()), Ok(true));
        prop_assert_eq!(shown(&flat), shown(&module));
    }
}
