//! Terminators, and the counter that makes every loop end.

use super::body::Body;
use super::shape::Node;
use crate::Features;
use phiweb_ir::numbers::op;
use phiweb_ir::{
    Block, Carried, Constant, Effects, Instruction, Merge, Op, Operand, Register, Type, Value,
};

/// Where a function counts the guarded blocks that it has run.
#[derive(Clone, Copy)]
pub(super) enum Counter {
    Phis,
    Register(Register),
    Variable(Value),
}

impl Body<'_, '_> {
    pub(super) fn declare_counter(&mut self) {
        let homes =
            self.generator.features & (Features::PHIS | Features::REGISTERS | Features::MEMORY);
        let zero = self.build().constant(0);
        self.counter = Some(match self.generator.random.pick(&homes.iter().collect::<Vec<_>>()) {
            Some(Features::REGISTERS) => {
                let register = self.function.add_register(Type::I32);
                self.build().assign(register, zero);
                Counter::Register(register)
            }
            Some(Features::MEMORY) => {
                Counter::Variable(self.variable(Type::I32, Some(zero.into())))
            }
            _ => {
                self.scope.count = Some(zero);
                Counter::Phis
            }
        });
    }

    /// Counts one step, and gives whether the counter has not yet run out.
    fn guard(&mut self) -> Operand {
        let one = self.build().constant(1).into();
        let count: Operand = match self.counter {
            Some(Counter::Register(register)) => {
                let operands = [register.into(), one];
                self.build().insert(
                    Instruction::new(Op::IAdd, Type::I32, &operands).writing(Some(register.into())),
                );
                register.into()
            }
            Some(Counter::Variable(variable)) => {
                let old = self.build().op(Op::Load, Type::I32, &[variable.into()]);
                let new = self.value(Op::IAdd, Type::I32, &[old.into(), one]);
                self.build().op(Op::Store, Type::VOID, &[variable.into(), new]);
                new
            }
            _ => {
                let old = self.scope.count.expect("a function with a guard has a counter");
                let new = self.value(Op::IAdd, Type::I32, &[old.into(), one]);
                // The old count stays in use too, which is the lost-copy problem.
                self.scope.values.push(old);
                self.scope.count = new.value();
                new
            }
        };
        self.count_limit += self.generator.random.between(2, 4) as i32;
        let limit = self.count_limit;
        let limit = self.build().constant(limit).into();
        self.build().op(Op::ILt, Type::BOOL, &[count, limit]).into()
    }

    pub(super) fn condition(&mut self) -> Operand {
        match self.generator.random.below(10) {
            0 => self.constant(Type::BOOL),
            1..4 => self.operand(Type::BOOL),
            _ => self.comparison(1),
        }
    }

    pub(super) fn end_block(&mut self, node: &Node) {
        let targets: Vec<_> = node.targets.iter().map(|&target| Block::new(target)).collect();
        let guard = node.is_guarded.then(|| self.guard());
        match (node.terminator, &targets[..]) {
            (Op::Jump, &[target]) => _ = self.build().jump(target),
            (Op::Branch, &[then, otherwise]) => self.branch(guard, then, otherwise),
            (Op::Switch, [cases @ .., default]) => self.switch(guard, cases, *default),
            (Op::Unreachable, _) => _ = self.build().unreachable(),
            (Op::Exit, _) => {
                let kill = Carried::new(op::KILL, Effects::all(), Vec::new());
                self.build().carried(Op::Exit, Type::VOID, &kill, &[]);
            }
            _ => {
                self.show_state();
                let ty = self.function.return_type();
                let result = (ty != Type::VOID).then(|| self.operand(ty));
                self.build().ret(result);
            }
        }
        if let Some((merge, latch)) = node.merge {
            let merge = Merge::new(Block::new(merge), latch.map(Block::new), vec![0]);
            self.function.set_merge(self.block, Some(merge));
        }
    }

    /// Emits a part of what is in scope, so that a wrong result shows, and not all stays alive.
    fn show_state(&mut self) {
        for _ in 0..self.generator.random.below(5) {
            if self.generator.random.percent(40) {
                self.load();
            }
            self.emit();
        }
    }

    fn branch(&mut self, guard: Option<Operand>, then: Block, otherwise: Block) {
        let condition = match guard {
            None => self.condition(),
            Some(guard) if self.generator.random.percent(75) => guard,
            Some(guard) => {
                let also = self.condition();
                self.build().op(Op::IAnd, Type::BOOL, &[guard, also]).into()
            }
        };
        self.build().branch(condition, then, otherwise);
    }

    fn switch(&mut self, guard: Option<Operand>, cases: &[Block], default: Block) {
        let ty = self.scalar_where(Type::is_int).unwrap_or(Type::I32);
        let mut selector = self.operand(ty);
        let first = if self.generator.random.percent(20) {
            u64::MAX
        } else {
            let mask = self.build().constant(Constant::splat(ty, 3)).into();
            selector = self.value(Op::IAnd, ty, &[selector, mask]);
            0
        };
        let literal = |step: usize| Constant::splat(ty, first.wrapping_add(step as u64));
        if let Some(guard) = guard {
            let no_case = self.build().constant(literal(cases.len())).into();
            selector = self.build().op(Op::Select, ty, &[guard, selector, no_case]).into();
        }
        let cases = cases.iter().enumerate().map(|(step, &case)| (literal(step).lanes()[0], case));
        self.build().switch(selector, default, &cases.collect::<Vec<_>>());
    }
}
