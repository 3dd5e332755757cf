//! Turns a choice of registers into a plan, and counts a plan's copies.

use std::collections::BTreeMap;

use phiweb_destruct::parallel::{Machine, ParallelCopy, Step};
use phiweb_destruct::{Class, Move, Plan, Register, Source, Value};

use super::problem::{Node, Problem};

/// The plan in which each node lives in the register of the node that `homes` names for it.
pub fn plan(problem: &Problem, homes: &[Node]) -> Plan {
    let mut plan = Plan::default();
    for (&class, &value) in problem.classes.iter().zip(&problem.values) {
        plan.add_register(class, value);
    }
    let register = |node: Node| Register::new(homes[node]);
    (0..problem.value_bound).for_each(|node| plan.set_register(Value::new(node), register(node)));
    let mut solver = ParallelCopy::new();
    for parallel in &problem.parallels {
        let Some(place) = parallel.place else { continue };
        let copies =
            parallel.copies.iter().map(|&(to, from)| (to, Source::Location(register(from))));
        let constants =
            parallel.constants.iter().map(|&(to, number)| (to, Source::Constant(number)));
        // Copies to one register bring equal contents, so the cheapest of them will do.
        let mut sources = BTreeMap::new();
        for (to, source) in copies.chain(constants) {
            let chosen = sources.entry(register(to)).or_insert(source);
            if source == Source::Location(register(to)) {
                *chosen = source;
            }
        }
        sources.into_iter().for_each(|(destination, source)| solver.add(destination, source));
        let steps = solver.solve(&mut FreshTemporaries(&mut plan)).expect("temporaries are fresh");
        let moves = steps.iter().map(|&step| match step {
            Step::Move { destination, source } => Move { destination, source },
            Step::Swap(..) => unreachable!("there is always a temporary"),
        });
        plan.set_moves(place, &moves.collect::<Vec<_>>());
    }
    plan
}

/// The plan's moves that read a register, and the ordinary moves that it leaves.
pub fn count(problem: &Problem, plan: &Plan) -> usize {
    let moves = plan.sequences().flat_map(|sequence| sequence.1);
    let ordinary = problem.parallels.iter().filter(|parallel| parallel.place.is_none());
    let stays = |&&(to, from): &&(Node, Node)| {
        let [to, from] = [to, from].map(|node| plan.register(Value::new(node)));
        to.is_none() || to != from
    };
    moves.filter(|step| matches!(step.source, Source::Location(_))).count()
        + ordinary.flat_map(|parallel| &parallel.copies).filter(stays).count()
}

struct FreshTemporaries<'a>(&'a mut Plan);

impl Machine<Register> for FreshTemporaries<'_> {
    fn temporary(&mut self, class: Class) -> Option<Register> {
        let like = self.0.registers().find(|&register| self.0.class(register) == class)?;
        Some(self.0.add_register(class, self.0.representative(like)))
    }

    fn class(&self, register: Register) -> Class {
        self.0.class(register)
    }
}
