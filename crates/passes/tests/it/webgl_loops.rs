//! `webgl-loops`, on loops of the one form that it serves, which the testkit's programs lack.

use crate::structured;
use crate::support::{count_insts, run};
use phiweb_check::{Interpreter, verify};
use phiweb_ir::{Module, Op, parse};
use phiweb_passes::opt::webgl_loops;

/// Writes counted loops whose phis take each other, the counter, and values from anywhere in the loop.
struct Writer {
    seed: u64,
    names: usize,
}

impl Writer {
    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % bound
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    /// Mostly one of the latest.
    fn pick(&mut self, values: &[String]) -> String {
        let among = if self.below(4) == 0 { values.len() } else { values.len().min(4) };
        format!("%{}", values[values.len() - 1 - self.below(among)])
    }

    fn sum(&mut self, values: &mut Vec<String>) -> String {
        let (name, a, b) = (self.name(), self.pick(values), self.pick(values));
        values.push(name.clone());
        format!("%{name}: i32 = iadd {a}, {b}\nemit %{name}\n")
    }

    /// Ends the current block, and leaves another open. The header's phis join the `values`.
    fn counted_loop(&mut self, values: &mut Vec<String>, depth: usize) -> String {
        let n = self.name();
        let phis: Vec<String> = (0..1 + self.below(2)).map(|_| self.name()).collect();
        let starts: Vec<String> = phis.iter().map(|_| self.pick(values)).collect();
        values.push(format!("{n}_i"));
        values.extend(phis.clone());

        let mut inside = values.clone();
        let mut body = self.sum(&mut inside);
        if depth > 0 && self.below(2) == 0 {
            body += &self.counted_loop(&mut inside, depth - 1);
        }
        let leaves_to = ["step", "after", "rest"][self.below(3)];
        body += &format!(
            "jump {n}_if\n{n}_if: !selection({n}_rest)\n%{n}_c: bool = ieq %{n}_i, %one\n\
             br %{n}_c, {n}_then, {n}_rest\n{n}_then:\njump {n}_{leaves_to}\n{n}_rest:\n"
        );
        let mut late = inside.clone();
        body += &(self.sum(&mut late) + &format!("jump {n}_step\n{n}_step:\n"));
        if leaves_to == "step" {
            let (early, late) = (self.pick(&inside), self.pick(&late));
            body += &format!("%{n}_j: i32 = phi [{n}_then: {early}], [{n}_rest: {late}]\n");
            inside.push(format!("{n}_j"));
        } else {
            inside = late;
        }
        if self.below(5) == 0 {
            body += &self.sum(&mut inside);
        }

        let mut text = format!(
            "jump {n}_before\n{n}_before:\njump {n}\n{n}: !loop({n}_after, {n}_step)\n\
             %{n}_i: i32 = phi [{n}_before: %zero], [{n}_step: %{n}_next]\n"
        );
        for (phi, start) in phis.iter().zip(starts) {
            let next = self.pick(&inside);
            text += &format!("%{phi}: i32 = phi [{n}_before: {start}], [{n}_step: {next}]\n");
        }
        text + &format!(
            "%{n}_test: bool = ilt %{n}_i, %three\nbr %{n}_test, {n}_body, {n}_after\n{n}_body:\n\
             {body}%{n}_next: i32 = iadd %{n}_i, %one\njump {n}\n{n}_after:\n{}",
            self.sum(values)
        )
    }
}

pub fn shader(seed: u64) -> String {
    let (mut writer, mut values) = (Writer { seed, names: 0 }, vec!["one".into(), "three".into()]);
    let loops = writer.counted_loop(&mut values, 2) + &writer.counted_loop(&mut values, 0);
    format!(
        "OpEntryPoint Fragment, @main, \"main\"\nOpSource 1, 100\nfn @main() {{\nentry:\n\
         %zero: i32 = const 0\n%one: i32 = const 1\n%three: i32 = const 3\n{loops}ret\n}}"
    )
}

#[test]
fn preserves_behaviour_and_structure() {
    let observe = |module: &Module| {
        verify(module).unwrap();
        let outcome = Interpreter::new(module).run(&module.functions()[0], &[]);
        assert!(outcome.fault().is_none());
        outcome.to_string()
    };
    let phis = |module: &Module| count_insts(module, |function, inst| function.op(inst) == Op::Phi);
    let mut changed = 0;
    for text in (0..300).map(shader) {
        let mut module = parse(&text).unwrap();
        let before = (observe(&module), phis(&module));
        run(&mut module, webgl_loops);
        assert_eq!(observe(&module), before.0, "{text}\n{module}");
        assert!(structured::holds(&module), "{module}");
        changed += usize::from(phis(&module) < before.1);
    }
    assert!(changed > 150, "only {changed} changed");
}
