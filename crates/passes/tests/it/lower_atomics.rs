//! `lower-atomics` on generated sequences of operations on an array of counters.

use phiweb_check::{Data, Interpreter, Port, verify};
use phiweb_ir::{Op, parse};
use phiweb_passes::{Context, lower::lower_atomics};
use proptest::prelude::*;
use std::fmt::Write;

const OPERATIONS: &[(&str, &str)] = &[
    ("Load", ""),
    ("IIncrement", ""),
    ("IDecrement", ""),
    ("IAdd", ", %data.x"),
    ("ISub", ", %data.y"),
    ("UMin", ", %data.x"),
    ("UMax", ", %data.y"),
    ("Xor", ", %data.x"),
    ("Exchange", ", %data.y"),
    ("CompareExchange", ", %c0, %data.x, %data.y"),
];

proptest! {
    #![proptest_config(phiweb_testkit::config(64))]

    #[test]
    fn counters_in_a_buffer_count_as_the_variable_did(
        steps in prop::collection::vec((prop::sample::select(OPERATIONS), 0..2u32, prop::option::of(0..3u32)), 1..8),
        (binding, offset, column) in (0..4u32, 0..8u32, 0..3u32),
        data in [0..6u32, 0..6u32],
    ) {
        let mut text = format!(
            "@two: u32 = const 2
            @three: u32 = const 3
            @row = type array u32, @three
            @table = type array @row, @two
            @to_table = type pointer AtomicCounter, @table
            @to_counter = type pointer AtomicCounter, u32
            @counters: @to_table = variable !Binding({binding}) !Offset({})
            fn @f(%column: u32) {{
            entry:
              %counters: @to_table = global @counters
              %data: u32x2 = const {}, {}\n",
            4 * offset, data[0], data[1],
        );
        (0..3).for_each(|number| writeln!(text, "%c{number}: u32 = const {number}").unwrap());
        for (n, ((name, operands), row, column)) in steps.iter().enumerate() {
            let column = column.map_or("%column".to_owned(), |column| format!("%c{column}"));
            writeln!(text, "%p{n}: @to_counter = access_chain %counters, %c{row}, {column}").unwrap();
            writeln!(text, "%old{n}: u32 = spirv OpAtomic{name} %p{n}, %c1, %c0{operands}\nemit %old{n}").unwrap();
        }
        let before = parse(&(text + "ret\n}")).unwrap();
        let mut after = before.clone();
        prop_assert!(lower_atomics(&mut after, &mut Context::new()).unwrap());
        verify(&after).unwrap();
        let function = &after.functions()[0];
        prop_assert!(!function.all_insts().any(|inst| matches!(function.op(inst), Op::Carried | Op::Global | Op::AccessChain)));

        let counters = before.globals().iter().next_back().map(|(function, _)| function - 1).unwrap();
        let table = Data::composite([0, 3].map(|first: u32| Data::composite((first..first + 3).map(Data::from))));
        let old = Interpreter::new(&before).input(counters, table).run(&before.functions()[0], &[column.into()]);
        let port = |counter: u32| Port::Counter(binding, 4 * (offset + counter));
        let new = (0..6).fold(Interpreter::new(&after), |new, counter| new.port(port(counter), counter)).run(function, &[column.into()]);
        prop_assert_eq!((old.fault(), new.fault()), (None, None));
        prop_assert_eq!(new.emitted(), old.emitted());
        for counter in 0..6 {
            let expected = old.variable(counters).and_then(|table| table.part((counter / 3).into())?.part((counter % 3).into()));
            prop_assert_eq!(new.port(port(counter)), expected.as_ref());
        }
    }
}
