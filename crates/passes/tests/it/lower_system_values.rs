//! `lower-system-values`: derived ids are computed as the Vulkan specification defines them.

use phiweb_check::{Data, Interpreter, Port, verify};
use phiweb_ir::{Constant, Op, Type, parse};
use phiweb_passes::{Context, lower::lower_system_values};
use proptest::prelude::*;

fn triple(lanes: [u32; 3]) -> Data {
    Constant::new(Type::U32.with_lanes(3), lanes.map(u64::from)).into()
}

proptest! {
    #![proptest_config(phiweb_testkit::config(64))]

    #[test]
    fn derived_ids_match_their_definitions(
        size in [1..9u32, 1..9u32, 1..9u32],
        group in any::<[u32; 3]>(),
        local in any::<[u32; 3]>(),
        stated_by in 0..3,
        lane in 0..3u32,
    ) {
        let [x, y, z] = size;
        let statement = match stated_by {
            0 => format!("OpExecutionMode @main, LocalSize, {x}, {y}, {z}"),
            1 => format!("OpExecutionMode @main, LocalSize, 99, 99, 99\n@size: u32x3 = const {x}, {y}, {z} !BuiltIn(WorkgroupSize)"),
            _ => String::new(),
        };
        let before = parse(&format!(
            "OpEntryPoint GLCompute, @main, \"main\"
            {statement}
            @to_triple = type pointer Input, u32x3
            @to_word = type pointer Input, u32
            @id: @to_triple = variable !BuiltIn(GlobalInvocationId)
            @index: @to_word = variable !BuiltIn(LocalInvocationIndex)
            @group: @to_triple = variable !BuiltIn(WorkgroupId)
            fn @main(%lane: u32) {{
            entry:
              %id: @to_triple = global @id
              %index: @to_word = global @index
              %group: @to_triple = global @group
              %part: @to_word = access_chain %id, %lane
              %a: u32x3 = load %id
              %b: u32 = load %part
              %c: u32 = load %index
              %d: u32x3 = load %group
              emit %a
              emit %b
              emit %c
              emit %d
              ret
            }}"
        )).unwrap();
        let mut after = before.clone();
        prop_assert!(lower_system_values(&mut after, &mut Context::new()).unwrap());
        verify(&after).unwrap();
        let function = &after.functions()[0];
        prop_assert!(!function.all_insts().any(|inst| matches!(function.op(inst), Op::Load | Op::Global)));

        let local = [0, 1, 2].map(|axis| local[axis] % size[axis]);
        let id = [0, 1, 2].map(|axis| group[axis].wrapping_mul(size[axis]).wrapping_add(local[axis]));
        let index = local[2] * x * y + local[1] * x + local[0];
        let mut interpreter = Interpreter::new(&after).port(Port::SystemValue(26, 0), triple(group)).port(Port::SystemValue(27, 0), triple(local));
        if statement.is_empty() {
            interpreter = interpreter.port(Port::SystemValue(25, 0), triple(size));
        }
        let outcome = interpreter.run(function, &[lane.into()]);
        prop_assert_eq!(outcome.emitted(), [triple(id), id[lane as usize].into(), index.into(), triple(group)]);
    }
}
