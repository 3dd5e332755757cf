//! Editing a function: use lists, rewriting, placement and revisions.

use phiweb_ir::{
    Block, Builder, Cursor, Destination, Function, Index, Inst, Instruction, Module, Op, Operand,
    Register, Source, Swizzle, Type, Use, Value, parse,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn named(function: &Function, name: &str) -> Value {
    function.all_insts().find(|&inst| function.name(inst) == Some(name)).unwrap().value()
}

fn edited(text: &str, edit: impl FnOnce(&mut Function)) -> String {
    let mut module = parse(text).unwrap();
    edit(&mut module.parts_mut().1[0]);
    module.to_string()
}

const READS_OLD: &str = "fn @f(%p: i32x4, %c: boolx2) -> i32 {
  reg $r: i32x4
  reg $t: i32[4]
entry:
  %old: i32x2 = mov %p.wy
  %test: bool = mov %c.y
  $t[%old.y] = mov $t[%old.x]
  br %test, join, join
join:
  %phi: i32x2 = phi [entry: %old.yx]
  ret %old.x
}
";

#[test]
fn rewriting_composes_swizzles_in_phis_conditions_and_indices() {
    let expected = READS_OLD
        .replace("%old.yx", "%p.yw")
        .replace("%old.y", "%p.y")
        .replace("%old.x", "%p.w")
        .replace("br %test", "br %c.y");
    let source = |function: &Function, value: Value| function.operands(Inst::defining(value))[0];
    let one_by_one = edited(READS_OLD, |function| {
        for value in [named(function, "old"), named(function, "test")] {
            function.rewrite_uses(value, source(function, value));
        }
    });
    assert_eq!(one_by_one, expected);
    let all_at_once = edited(READS_OLD, |function| {
        let moves = [named(function, "old"), named(function, "test")]
            .map(|value| (value, source(function, value)));
        function.rewrite_all_uses(|read| {
            moves.iter().find(|(value, _)| *value == read).map(|&(_, source)| source)
        });
    });
    assert_eq!(all_at_once, expected);
}

#[test]
fn a_register_can_replace_a_value() {
    let printed = edited(READS_OLD, |function| {
        function.rewrite_uses(
            named(function, "old"),
            function.swizzled(Register::new(0), Swizzle::new([2, 0])),
        );
    });
    assert_eq!(
        printed,
        READS_OLD.replace("%old.yx", "$r.xz").replace("%old.y", "$r.x").replace("%old.x", "$r.z")
    );
}

#[test]
fn only_control_flow_edits_change_the_control_flow_revision() {
    let mut module = parse(READS_OLD).unwrap();
    let function = &mut module.parts_mut().1[0];
    let (code, flow) = (function.revision(), function.control_flow_revision());
    assert_ne!(function.clone().control_flow_revision(), flow);
    Builder::new(function, Cursor::Start(function.entry())).constant(1);
    assert_ne!(function.revision(), code);
    assert_eq!(function.control_flow_revision(), flow);
    function.set_successor(function.entry(), 1, function.entry());
    assert_ne!(function.control_flow_revision(), flow);
}

#[test]
fn removing_a_terminator_in_bulk_removes_its_edges() {
    let mut module = parse(READS_OLD).unwrap();
    let function = &mut module.parts_mut().1[0];
    let (entry, flow) = (function.entry(), function.control_flow_revision());
    let all: Vec<Inst> = function.insts(entry).collect();
    function.remove_all(all);
    assert_eq!((function.insts(entry).count(), function.successors(entry).len()), (0, 0));
    assert_ne!(function.control_flow_revision(), flow);
}

#[test]
fn terminators_are_the_operations_of_that_form() {
    for &op in Op::ALL {
        assert_eq!(op.is_terminator(), op.form() == phiweb_ir::Form::Terminator, "{op:?}");
        assert_eq!(Op::from_name(op.name()), Some(op));
    }
}

/// Applies one edit, chosen by `dice`, to the function and to the list that models its entry block.
fn apply_edit(function: &mut Function, model: &mut Vec<Inst>, dice: [usize; 4]) {
    let (plain, array) = (Register::new(0), Register::new(1));
    let scalar = |roll: usize| match roll % 4 {
        0 => Operand::from(plain),
        _ => Value::new(roll / 4 % function.inst_bound()).into(),
    };
    let element = Destination::element(array, Index::Dynamic(scalar(dice[3])));
    let operands = [
        scalar(dice[2]),
        if dice[3].is_multiple_of(3) { element.operand() } else { scalar(dice[3]) },
    ];
    let destination = [None, Some(plain.into()), Some(element)][dice[2] % 3];
    let instruction = Instruction::new(Op::IAdd, Type::I32, &operands).writing(destination);
    let position = dice[1] % model.len();
    let inst = model[position];
    match dice[0] % 11 {
        0 | 1 => model.insert(position, function.insert(Cursor::Before(inst), instruction)),
        2 if model.len() > 1 => function.remove(model.remove(position)),
        3 => function.replace(inst, instruction),
        4 => function.set_destination(inst, destination),
        5 => function.set_operand(inst, 0, operands[1]),
        6 => function.rewrite_uses(operands[0].source(), scalar(dice[3])),
        7 => function.rewrite_all_uses(|value| (value == inst.value()).then_some(operands[0])),
        8 if model.len() > 3 => {
            // Out of order, and with one repeated.
            let gone = [2, 3].map(|die| model.remove(dice[die] % model.len()));
            function.remove_all([gone[0], gone[1], gone[0]]);
            assert!(
                gone.iter()
                    .all(|&inst| function.is_removed(inst) && function.block_of(inst).is_none())
            );
        }
        9 => {
            let map = |value: Value| if value == inst.value() { Value::new(0) } else { value };
            let mut expected = function.clone();
            expected.rewrite_all_uses(|value| Some(map(value).into()));
            function.map_all_uses(map);
            for &inst in &*model {
                assert!(function.reads(inst).eq(expected.reads(inst)));
            }
        }
        _ => {
            function.place(inst, Cursor::End(function.entry()));
            model[position..].rotate_left(1);
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 128, ..Config::default() })]

    #[test]
    fn lists_agree_with_a_scan_after_any_edits(edits in prop::collection::vec([0..1000usize, 0..1000, 0..1000, 0..1000], 1..40)) {
        let mut module = Module::new();
        let function = module.add_function("f", &[Type::I32], Type::VOID);
        let registers = [function.add_register(Type::I32), function.add_array_register(Type::I32, 4)];
        let parameter = function.parameters()[0];
        let mut model = vec![Inst::defining(Builder::new(function, Cursor::End(function.entry())).mov(parameter))];
        for dice in edits {
            apply_edit(function, &mut model, dice);
            prop_assert_eq!(&function.all_insts().collect::<Vec<_>>(), &model);
            let backwards = std::iter::successors(function.last_inst(function.entry()), |&inst| function.previous_inst(inst));
            prop_assert!(backwards.eq(model.iter().rev().copied()));
            let values = (0..function.inst_bound()).map(|index| Source::from(Value::new(index)));
            for source in values.chain(registers.map(Source::from)) {
                let reads = |inst: Inst| function.reads(inst).filter(|(_, read)| read.source() == source).map(move |(site, _)| (inst, site));
                let mut scanned: Vec<(Inst, Use)> = function.all_insts().flat_map(reads).collect();
                let mut listed: Vec<(Inst, Use)> = function.uses(source).collect();
                scanned.sort();
                listed.sort();
                prop_assert_eq!(listed, scanned);
            }
            for register in registers {
                let writes = |&inst: &Inst| function.destination(inst).is_some_and(|to| to.register() == register);
                let mut listed: Vec<Inst> = function.writes(register).collect();
                listed.sort_by_key(|inst| model.iter().position(|other| other == inst));
                prop_assert_eq!(listed, function.all_insts().filter(writes).collect::<Vec<_>>());
            }
        }
    }
}

/// Makes one edit of the blocks' instructions, whether or not it leaves valid code.
fn edit_branches(function: &mut Function, dice: [usize; 4]) {
    let words = [dice[2] as u32 % 3, dice[3] as u32 % 3, 7, 0];
    let (op, count) =
        [(Op::Jump, 1), (Op::Branch, 2), (Op::Switch, 4), (Op::Const, 2)][dice[2] % 4];
    let instruction = Instruction::new(op, Type::VOID, &[]).words(&words[..count]);
    let block = Block::new(dice[3] % 3);
    let chosen = function.all_insts().nth(dice[1] % 6);
    match (dice[0] % 8, chosen) {
        (0, Some(inst)) => function.remove(inst),
        (1, Some(inst)) => function.replace(inst, instruction),
        (2, Some(inst)) => function.place(inst, Cursor::End(block)),
        (3, Some(inst)) => function.place(inst, Cursor::Start(block)),
        (4, Some(inst)) => function.set_word(inst, 0, words[1]),
        (5, Some(inst)) => _ = function.insert(Cursor::After(inst), instruction),
        _ => _ = function.append(block, instruction),
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 128, ..Config::default() })]

    #[test]
    fn successors_are_the_last_instructions_targets_after_any_edits(edits in prop::collection::vec([0..1000usize, 0..1000, 0..1000, 0..1000], 1..40)) {
        let mut module = Module::new();
        let function = module.add_function("f", &[], Type::VOID);
        let blocks = [function.entry(), function.add_block(), function.add_block()];
        for dice in edits {
            edit_branches(function, dice);
            for block in blocks {
                let expected = match function.last_inst(block).map(|last| (function.op(last), function.words(last))) {
                    Some((Op::Jump | Op::Branch, words)) => words,
                    Some((Op::Switch, words)) => &words[..2],
                    _ => &[],
                };
                prop_assert_eq!(function.successors(block).map(Block::raw).collect::<Vec<_>>(), expected);
            }
        }
    }

    #[test]
    fn the_fast_walk_agrees_with_the_plain_one_after_any_edits(edits in prop::collection::vec([0..1000usize, 0..1000, 0..1000, 0..1000], 1..40)) {
        let mut module = Module::new();
        let function = module.add_function("f", &[Type::I32], Type::VOID);
        (0..3).for_each(|_| _ = function.add_block());
        for dice in edits {
            edit_branches(function, dice);
            let mut walked = Vec::new();
            function.for_each_op(|inst, op| walked.push((inst, op)));
            prop_assert_eq!(walked, Vec::from_iter(function.all_insts().map(|inst| (inst, function.op(inst)))));
        }
    }
}

#[test]
fn swizzles_compose_lane_by_lane() {
    let lanes = |count: usize, bits: usize| (0..count).map(move |at| bits >> (2 * at) & 3);
    let of_length =
        |count: usize| (0..1usize << (2 * count)).map(move |bits| Swizzle::new(lanes(count, bits)));
    let all = Vec::from_iter((1..=4).flat_map(of_length));
    for &inner in &all {
        assert!((1..=4).all(|count| inner.is_identity(count) == inner.lanes().eq(0..count)));
        assert_eq!([inner.then(Swizzle::WHOLE), Swizzle::WHOLE.then(inner)], [inner; 2]);
        for &outer in &all {
            assert_eq!(inner.then(outer), Swizzle::new(outer.lanes().map(|lane| inner.lane(lane))));
        }
    }
}
