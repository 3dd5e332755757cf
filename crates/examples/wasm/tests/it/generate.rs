//! Seeded modules that use locals heavily, and carry operands across all kinds of branches.

use fastrand::Rng;

/// Each type, how an `i32` on the stack becomes one, and how one becomes an `i32`.
const TYPES: [[&str; 3]; 6] = [
    ["i32", "", ""],
    ["i64", "i64.extend_i32_s", "i32.wrap_i64"],
    ["f64", "f64.convert_i32_s", "i32.trunc_sat_f64_s"],
    ["v128", "i32x4.splat", "i32x4.extract_lane 3"],
    ["(ref i31)", "ref.i31", "i31.get_s"],
    ["anyref", "ref.i31", "call $number"],
];

/// An index of [`TYPES`].
type Type = usize;
const I32: Type = 0;
const NEVER_NULL: Type = 4;

/// Local `n` has type `n / LOCALS_PER_TYPE`. The first two are parameters.
const LOCALS_PER_TYPE: usize = 4;

const START: &str = r#"(module
(import "env" "emit" (func $emit (param i32)))
(global $fuel (mut i32) (i32.const 30))
(func $has_fuel (result i32)
  (global.set $fuel (i32.sub (global.get $fuel) (i32.const 1)))
  (i32.gt_s (global.get $fuel) (i32.const 0)))
(func $number (param anyref) (result i32)
  (if (result i32) (ref.is_null (local.get 0))
    (then (i32.const -1)) (else (i31.get_s (ref.cast i31ref (local.get 0))))))
(func $same (param i32) (result i32) (local.get 0))
(func (export "run") (param i32 i32) (result i32)"#;

struct Generator {
    random: Rng,
    text: String,
    /// What a branch to each open frame carries, innermost last.
    labels: Vec<Vec<Type>>,
}

pub fn module(seed: u64) -> String {
    let mut generator =
        Generator { random: Rng::with_seed(seed), text: START.into(), labels: vec![vec![I32]] };
    let locals = 0..TYPES.len() * LOCALS_PER_TYPE;
    generator.put(list("local", &Vec::from_iter(locals.clone().skip(2).map(type_of))));
    for local in locals.clone().filter(|&local| type_of(local) == NEVER_NULL) {
        generator.put(format!("i32.const {local} ref.i31 local.set {local}"));
    }
    for _ in 0..8 {
        generator.statement(4);
    }
    for local in locals {
        if generator.random.bool() {
            generator.put(format!("local.get {local} {} call $emit", TYPES[type_of(local)][2]));
        }
    }
    generator.text + " local.get 0))"
}

fn type_of(local: usize) -> Type {
    local / LOCALS_PER_TYPE
}

fn list(keyword: &str, types: &[Type]) -> String {
    format!("({keyword} {})", Vec::from_iter(types.iter().map(|&ty| TYPES[ty][0])).join(" "))
}

impl Generator {
    fn put(&mut self, line: impl AsRef<str>) {
        self.text.extend(["\n", line.as_ref()]);
    }

    fn any_type(&mut self) -> Type {
        if self.random.bool() { I32 } else { self.random.usize(..TYPES.len()) }
    }

    fn some_types(&mut self) -> Vec<Type> {
        (0..self.random.usize(..5).saturating_sub(2)).map(|_| self.any_type()).collect()
    }

    fn local(&mut self, instruction: &str, ty: Type) {
        let local = ty * LOCALS_PER_TYPE + self.random.usize(..LOCALS_PER_TYPE);
        self.put(format!("local.{instruction} {local}"));
    }

    fn push(&mut self, types: &[Type], depth: u32) {
        types.iter().for_each(|&ty| self.expression(ty, depth));
    }

    fn pop(&mut self, types: &[Type]) {
        for &ty in types.iter().rev() {
            match self.random.u8(..8) {
                0 => self.put("drop"),
                1 | 2 => self.put(format!("{} call $emit", TYPES[ty][2])),
                3 => self.local("set", if ty == NEVER_NULL { ty + 1 } else { ty }),
                _ => self.local("set", ty),
            }
        }
    }

    fn expression(&mut self, ty: Type, depth: u32) {
        match self.random.u8(..if depth == 0 { 4 } else { 8 }) {
            0 => {
                let number = self.random.u8(..50);
                self.put(format!("i32.const {number} {}", TYPES[ty][1]));
            }
            1..4 => self.local("get", ty),
            4 => {
                self.expression(ty, depth - 1);
                self.local("tee", ty);
            }
            5 | 6 => {
                let other = self.any_type();
                self.push(&[I32, other], depth - 1);
                self.put(format!("{} i32.add {}", TYPES[other][2], TYPES[ty][1]));
            }
            _ => self.frame(&[ty], depth - 1),
        }
    }

    fn condition(&mut self, mask: u8) {
        self.expression(I32, 1);
        self.put(format!("i32.const {mask} i32.and"));
    }

    fn statement(&mut self, depth: u32) {
        let mut types = self.some_types();
        match self.random.u8(..if depth == 0 { 4 } else { 8 }) {
            0..3 => {
                types.push(self.any_type());
                self.push(&types, depth.min(2));
            }
            3 => {
                let label = self.label(depth);
                let carried = self.labels[self.labels.len() - 1 - label].clone();
                types.extend(carried);
                self.push(&types, 0);
                self.condition(1);
                self.put(format!("br_if {label}"));
            }
            _ => self.frame(&types, depth - 1),
        }
        self.pop(&types);
    }

    /// Seldom the function's own, or little would run. With only that one open, no choice is left.
    fn label(&mut self, depth: u32) -> usize {
        let inner = self.labels.len() - 1;
        if inner == 0 || (depth == 0 && self.random.u8(..16) == 0) {
            return inner;
        }
        self.random.usize(..inner)
    }

    fn frame(&mut self, results: &[Type], depth: u32) {
        let kind = ["block", "loop", "if", "if"][self.random.usize(..4)];
        let has_else = kind == "if" && self.random.bool();
        let parameters =
            if kind == "if" && !has_else { results.to_vec() } else { self.some_types() };
        self.push(&parameters, 0);
        if kind == "if" {
            self.condition(1);
        }
        self.put(format!("{kind} {} {}", list("param", &parameters), list("result", results)));
        self.labels.push(if kind == "loop" { parameters.clone() } else { results.to_vec() });
        if kind == "loop" {
            self.put("call $has_fuel i32.eqz if");
            self.push(results, 0);
            self.put("local.get 1 return_call $same end");
        }
        self.body(&parameters, results, depth);
        if has_else {
            self.put("else");
            self.body(&parameters, results, depth);
        }
        self.labels.pop();
        self.put("end");
    }

    fn body(&mut self, parameters: &[Type], results: &[Type], depth: u32) {
        self.pop(parameters);
        for _ in 0..self.random.usize(..4) {
            self.statement(depth);
        }
        if self.random.u8(..4) == 0 {
            self.jump();
        }
        self.push(results, depth.min(1));
    }

    /// Leaves operands behind, and what follows is unreachable.
    fn jump(&mut self) {
        let (label, left_behind) = (self.label(0), self.some_types());
        let carried = self.labels[self.labels.len() - 1 - label].clone();
        self.push(&[left_behind, carried.clone()].concat(), 0);
        if self.random.bool() {
            return self.put(format!("br {label}"));
        }
        let alike = self.labels.iter().rev().enumerate().filter(|label| *label.1 == carried);
        let alike: Vec<String> = alike.map(|label| label.0.to_string()).collect();
        let count = self.random.usize(..5);
        let table = Vec::from_iter((0..count).map(|_| &*alike[self.random.usize(..alike.len())]));
        self.condition(3);
        self.put(format!("br_table {} {label}", table.join(" ")));
    }
}
