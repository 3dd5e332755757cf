//! `lower-idiv`, against the interpreter's division and against Rust's.

use crate::support::{checked, has_inst, run};
use phiweb_check::{Data, Interpreter};
use phiweb_ir::{Function, Inst, Op, parse};
use phiweb_passes::lower::lower_idiv;
use phiweb_testkit::{Check, Features, programs};

const DIVISIONS: [Op; 5] = [Op::UDiv, Op::UMod, Op::IDiv, Op::IRem, Op::IMod];

#[test]
fn no_32_bit_division_is_left() {
    let is_left = |function: &Function, inst: Inst| {
        DIVISIONS.contains(&function.op(inst)) && function.result_type(inst).bits() == 32
    };
    Check::new(programs(Features::all()).operations(&DIVISIONS))
        .cases(96)
        .changes_at_least(0.5)
        .ensure(|after| !has_inst(after, is_left))
        .function_pass(checked(lower_idiv));
}

#[test]
fn it_is_exact_around_powers_of_two_and_multiples_of_the_divisor() {
    let lines = DIVISIONS.map(|op| format!("%{0}: u32 = {0} %x, %y\nemit %{0}\n", op.name()));
    let mut module =
        parse(&format!("fn @f(%x: u32, %y: u32) {{\nentry:\n{}ret\n}}", lines.concat())).unwrap();
    run(&mut module, lower_idiv);
    for y in (0..32)
        .flat_map(|bit| [(1u32 << bit) - 1, 1 << bit, (1 << bit) + 1, !(1 << bit)])
        .filter(|&y| y != 0)
    {
        let last_multiple = u32::MAX / y * y;
        for x in [0, y - 1, y, last_multiple - 1, last_multiple, i32::MAX as u32, 1 << 31, u32::MAX]
        {
            let (a, b) = (i64::from(x as i32), i64::from(y as i32));
            let expected = [x / y, x % y, (a / b) as u32, (a % b) as u32, ((a % b + b) % b) as u32];
            let outcome =
                Interpreter::new(&module).run(&module.functions()[0], &[x.into(), y.into()]);
            assert_eq!(outcome.emitted(), expected.map(Data::from), "{x} and {y}");
        }
    }
}
