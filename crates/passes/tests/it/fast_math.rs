//! `fast-math` keeps the value that an expression has in real numbers.

use crate::support::{checked, run};
use phiweb_check::{Interpreter, verify};
use phiweb_ir::{Constant, Flags, Kind, Module, Type, parse};
use phiweb_passes::opt::{algebraic, fast_math};
use phiweb_testkit::{Check, Features};

const X: f64 = 1.375;
const Y: f64 = -5.25;

fn function(body: &str) -> Module {
    let constants = "%c: f64 = const 3.0\n%d: f64 = const -7.0\n%zero: f64 = const 0.0\n%minus: f64 = const -0.0";
    parse(&format!("fn @f(%x: f64, %y: f64) -> f64 {{\nentry:\n{constants}\n{body}\nret %r\n}}"))
        .unwrap()
}

fn result(module: &Module) -> f64 {
    let arguments = [X, Y]
        .map(|it| Constant::splat(Type::scalar(Kind::Float, 64).unwrap(), it.to_bits()).into());
    let outcome = Interpreter::new(module).run(&module.functions()[0], &arguments);
    outcome.to_string().parse().unwrap()
}

/// Every operation on `operands`, as text.
fn operations(operands: &[&str]) -> Vec<String> {
    let mut all: Vec<String> = operands.iter().map(|a| format!("fneg {a}")).collect();
    for name in ["fadd", "fsub", "fmul", "fdiv"] {
        all.extend(
            operands.iter().flat_map(|a| operands.iter().map(move |b| format!("{name} {a}, {b}"))),
        );
    }
    all
}

/// The rules' patterns are at most two operations deep, so this meets them all.
#[test]
fn every_small_expression_keeps_its_value() {
    let mut outers = operations(&["%t", "%n", "%y", "%d", "%zero", "%minus"]);
    outers.retain(|outer| outer.contains("%t"));
    outers.extend(["ffma %t, %zero, %y", "ffma %t, %y, %zero"].map(String::from));
    let mut changed = 0;
    for inner in operations(&["%x", "%y", "%c"]) {
        for outer in &outers {
            let mut module =
                function(&format!("%n: f64 = fneg %y\n%t: f64 = {inner}\n%r: f64 = {outer}"));
            let (before, expected) = (module.to_string(), result(&module));
            run(&mut module, fast_math);
            verify(&module).unwrap();
            let error = (result(&module) - expected).abs();
            assert!(!expected.is_finite() || error <= 1e-12, "{before}\n{module}");
            changed += usize::from(module.to_string() != before);
        }
    }
    assert!(changed > 800, "only {changed} expressions changed");
}

#[test]
fn constants_that_would_leave_the_normal_range_stay_apart() {
    for (size, name) in [("1e300", "fmul"), ("1e-160", "fmul"), ("1.7e308", "fadd")] {
        let body =
            format!("%k: f64 = const {size}\n%t: f64 = {name} %x, %k\n%r: f64 = {name} %t, %k");
        let mut module = function(&body);
        run(&mut module, fast_math);
        assert_eq!(module.to_string(), function(&body).to_string());
    }
}

#[test]
fn code_without_contraction_is_left_alone() {
    let forbid = |module: &mut Module| {
        // It gives the rules more to match.
        run(module, algebraic);
        for function in module.parts_mut().1 {
            for inst in function.all_insts().collect::<Vec<_>>() {
                if function.result_type(inst).is_float() && !function.op(inst).is_leaf() {
                    function.set_flags(inst, function.flags(inst) | Flags::EXACT);
                }
            }
        }
    };
    let check = Check::new(Features::all()).cases(64).prepare(forbid).changes_at_least(0.0);
    assert_eq!(check.function_pass(checked(fast_math)).changed, 0);
}
