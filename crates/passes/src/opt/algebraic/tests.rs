//! Each built-in rule against the interpreter.
//!
//! A rule's pattern is built as code with random types, swizzles, operand orders and constants, and
//! is run before and after the rewrite on the numbers where identities tend to fail.

use super::*;
use phiweb_check::{Data, Interpreter, verify};
use phiweb_ir::{
    Builder, Class, Constant, Cursor, Form, Kind, Module, Operand, Swizzle, Type, eval,
};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// How often each rule must apply, and the most programs that may be tried to get there.
const APPLICATIONS: usize = 40;
const ATTEMPTS: usize = 20_000;
const RUNS: usize = 12;

struct Dice(TestRng);

impl Dice {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.0.next_u32() as usize % options.len()]
    }

    /// A type of `class`, as wide as `bits` if that is given.
    fn ty(&mut self, class: Class, bits: Option<u32>) -> Option<Type> {
        let kind = self.pick(match class {
            Class::Bool => &[Kind::Bool][..],
            Class::Int | Class::AnyInt => &[Kind::Signed, Kind::Unsigned],
            Class::Float | Class::AnyFloat => &[Kind::Float],
            Class::Bits => &[Kind::Bool, Kind::Signed, Kind::Unsigned],
            _ => &[Kind::Signed, Kind::Unsigned, Kind::Float],
        });
        let any_width = if kind == Kind::Bool { 1 } else { self.pick(&[8, 16, 32, 64]) };
        Type::scalar(kind, bits.unwrap_or(any_width))
    }

    fn constant(&mut self, ty: Type) -> Constant {
        let top = 1 << (ty.bits() - 1);
        let lanes = [(); 4].map(|()| {
            let any = self.0.next_u64();
            let float =
                self.pick(&[0.0, -0.0, 1.0, -1.0, 0.1, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
            let fraction_bits = eval::from_f64(ty, 1.0).map_or(0, u64::trailing_zeros);
            let power_of_two = any << fraction_bits;
            match eval::from_f64(ty, float) {
                Some(bits) => self.pick(&[bits, bits, bits, any, 1, power_of_two]),
                None => self.pick(&[0, 1, 2, 4, 5, 7, u64::MAX, top, top - 1, any, any % 64]),
            }
        });
        Constant::new(ty, lanes)
    }
}

/// Builds a pattern as code. A variable that is no constant is an `undef`, which each run fills in.
struct Instance<'a> {
    dice: &'a mut Dice,
    build: Builder<'a>,
    variables: [Option<Operand>; rule::MOST_VARIABLES],
    inputs: Vec<Inst>,
}

impl Instance<'_> {
    /// An operand whose lane `n` is lane `order[n]` of the expression's value.
    fn operand(&mut self, expression: &Expression, ty: Type, order: Swizzle) -> Option<Operand> {
        let value = match *expression {
            Expression::Literal(literal) => self.build.constant(literal.at(ty)?).into(),
            Expression::Variable(index) | Expression::ConstantVariable(index) => {
                let value = *self.variables[index].get_or_insert_with(|| match expression {
                    Expression::Variable(_) => {
                        let input = self.build.undef(ty);
                        self.inputs.push(Inst::defining(input));
                        input.into()
                    }
                    _ => self.build.constant(self.dice.constant(ty)).into(),
                });
                Some(value).filter(|&value| self.build.function().type_of(value) == ty)?
            }
            Expression::Operation(op, ref operands) => {
                let shuffles =
                    [([0, 1, 2], [0, 1, 2]), ([1, 0, 2], [1, 0, 2]), ([1, 2, 0], [2, 0, 1])];
                let (there, back) =
                    self.dice.pick(if ty.lanes() == 3 { &shuffles } else { &shuffles[..1] });
                let [there, back] =
                    [there, back].map(|lanes| Swizzle::new(lanes[..ty.lanes()].iter().copied()));
                let value = self.operation(op, operands, ty, there)?;
                self.build.function().swizzled(value, back)
            }
        };
        Some(self.build.function().swizzled(value, order))
    }

    fn operation(
        &mut self,
        op: Op,
        patterns: &[Expression],
        ty: Type,
        order: Swizzle,
    ) -> Option<Operand> {
        let types: Vec<Type> = match op.form() {
            Form::LaneWise(classes, gives) => {
                let shared = match gives == classes[0] {
                    true => ty,
                    false => self.dice.ty(classes[0], None)?,
                };
                let choose = |&class: &Class| match (class, self.dice.pick(&[true, false, false])) {
                    (Class::AnyInt, true) => self.dice.ty(class, None),
                    (_, true) => self.dice.ty(class, Some(shared.bits())),
                    _ => Some(shared),
                };
                classes.iter().map(choose).collect::<Option<_>>()?
            }
            _ => vec![Type::BOOL, ty, ty],
        };
        let lanes = ty.lanes();
        let operands = patterns
            .iter()
            .zip(types)
            .map(|(pattern, ty)| self.operand(pattern, ty.with_lanes(lanes), order));
        let mut operands: Vec<Operand> = operands.collect::<Option<_>>()?;
        if op.is_commutative() && self.dice.pick(&[true, false]) {
            operands.swap(0, 1);
        }
        Some(self.build.op(op, ty, &operands).into())
    }
}

/// A valid module that emits one instance of the pattern, and the instance's root.
fn instance(rule: &Rule, dice: &mut Dice) -> Option<(Module, Inst, Vec<Inst>)> {
    let (op, operands) = (rule.root, &rule.operands);
    let class = if let Form::LaneWise(_, gives) = op.form() {
        gives
    } else {
        dice.pick(&[Class::Bits, Class::Number])
    };
    let ty = dice.ty(class, None)?.with_lanes(dice.pick(&[1, 3]));
    let mut module = Module::new();
    let function = module.add_function("f", &[], Type::VOID);
    let build = Builder::new(function, Cursor::End(function.entry()));
    let mut instance = Instance { dice, build, variables: [None; _], inputs: Vec::new() };
    let root = instance.operation(op, operands, ty, Swizzle::WHOLE)?;
    instance.build.op(Op::Emit, Type::VOID, &[root]);
    instance.build.ret(None);
    let (root, inputs) = (Inst::defining(root.value()?), instance.inputs);
    verify(&module).ok().map(|()| (module, root, inputs))
}

fn run(module: &Module, inputs: &[(Inst, Constant)]) -> phiweb_check::Outcome {
    let mut module = module.clone();
    for &(input, constant) in inputs {
        module.parts_mut().1[0].replace_with_constant(input, constant);
    }
    Interpreter::new(&module).run(&module.functions()[0], &[] as &[Data])
}

fn check(text: &str) -> Result<(), String> {
    let rule: Rule = text.parse().unwrap();
    let mut rules = Rules::default();
    rules.add(rule.clone());
    let mut dice = Dice(TestRng::deterministic_rng(RngAlgorithm::XorShift));
    let mut applications = 0;
    for _ in 0..ATTEMPTS {
        let Some((before, root, inputs)) = instance(&rule, &mut dice) else { continue };
        let function = &before.functions()[0];
        if rules.find(function, before.globals(), root).is_none() {
            continue;
        }
        let mut after = before.clone();
        let (globals, functions) = after.parts_mut();
        assert_eq!(rules.apply(&mut functions[0], globals, &mut Context::new()), Ok(true));
        verify(&after).map_err(|error| format!("{rule}: {error}\n{before}\n{after}"))?;
        for _ in 0..RUNS {
            let inputs: Vec<_> = inputs
                .iter()
                .map(|&input| (input, dice.constant(function.result_type(input))))
                .collect();
            let (expected, found) = (run(&before, &inputs), run(&after, &inputs));
            if !found.refines(&expected) {
                return Err(format!(
                    "{rule} gives {found}, not {expected}, for {inputs:?}\n{before}\n{after}"
                ));
            }
        }
        applications += 1;
        if applications == APPLICATIONS {
            return Ok(());
        }
    }
    Err(format!("{rule} applied only {applications} times"))
}

#[test]
fn every_built_in_rule_applies_and_keeps_the_result() {
    let failures: Vec<String> = table::RULES.iter().filter_map(|text| check(text).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_built_in_table_finds_every_rule_by_its_root() {
    let found = Op::ALL.iter().map(|&root| Rules::built_in().read_texts(root).len());
    assert_eq!(found.sum::<usize>(), table::RULES.len());
}

#[test]
fn false_rules_are_caught() {
    for text in [
        "fadd(a, 0.0) => a",
        "fmul(a, 0.0) => 0.0",
        "fsub(a, a) => 0.0",
        "inot(flt(a, b)) => fge(a, b)",
        "idiv(a, 2) => ishr(a, 1)",
        "ilt(isub(a, b), 0) => ilt(a, b)",
        "ishl(ishl(a, #b), #c) => ishl(a, iadd(b, c))",
    ] {
        assert!(check(text).is_err_and(|error| error.contains(" gives ")), "{text}");
    }
}

#[test]
fn a_bad_rule_is_refused_with_its_column_and_cause() {
    let deep = format!("{}a => a", "ineg(".repeat(100_000));
    for (text, message) in [
        ("a => a", "column 1: a pattern starts with an operation"),
        ("iadd(a) => a", "column 7: expected `,`"),
        ("iadd(a, é) => a", "column 9: expected an operation, a variable or a number"),
        ("ineg(a) => b", "column 12: `b` is not in the pattern"),
        ("load(a) => a", "column 1: `load` is not a lane-wise operation"),
        ("ineg(a) a", "column 9: expected `=>`"),
        ("ineg(a) => a a", "column 14: expected `if` or the end of the rule"),
        (&deep, "column 41: a tree has at most 8 operations"),
    ] {
        assert_eq!(text.parse::<Rule>().unwrap_err().to_string(), message);
    }
}

/// The operation that gives the returned value after `rules` ran on `%r = fsub(fadd(a, b), b)`.
fn after_rules(rules: &[&str], mark: &str) -> Op {
    let text = format!(
        "fn @f(%a: f32, %b: f32) -> f32 {{\nentry:\n%s: f32 = fadd %a, %b {mark}\n%r: f32 = fsub %s, %b\nret %r\n}}"
    );
    let (mut module, mut table) = (phiweb_ir::parse(&text).unwrap(), Rules::default());
    rules.iter().for_each(|rule| table.add(rule.parse().unwrap()));
    let (globals, functions) = module.parts_mut();
    let function = &mut functions[0];
    table.apply(function, globals, &mut Context::new()).unwrap();
    let returned = function.operands(function.terminator(function.entry()).unwrap())[0];
    function.defining_op(returned.value().unwrap())
}

#[test]
fn an_inexact_rule_skips_a_pattern_with_an_exact_node() {
    assert_eq!(after_rules(&["fsub(fadd(a, b), b) ~> a"], ""), Op::Param);
    assert_eq!(after_rules(&["fsub(fadd(a, b), b) ~> a"], "!exact"), Op::FSub);
}

#[test]
fn rules_that_go_round_or_grow_still_end() {
    assert_eq!(after_rules(&["fadd(a, b) => fadd(b, a)"], ""), Op::FSub);
    assert_eq!(after_rules(&["fsub(a, b) => fsub(fsub(a, 0.0), b)"], ""), Op::FSub);
}
