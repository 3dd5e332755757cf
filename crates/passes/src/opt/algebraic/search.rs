//! Matching a rule's pattern against the instructions that lead to one result.

use super::rule::{Expression, Literal, MOST_VARIABLES, Rule};
use crate::opt::sweep::defined_by;
use phiweb_ir::{Constant, Flags, Function, Inst, Kind, Operand, Swizzle, Type, eval};

/// A pattern found in the code.
pub(super) struct Match {
    /// Each variable, with its lanes in the order of the root's.
    pub(super) variables: [Option<Operand>; MOST_VARIABLES],
    /// The flags that some instruction of the match has, and those that all have.
    pub(super) any_flags: Flags,
    pub(super) all_flags: Flags,
}

/// Offers `accept` each way in which the rule's pattern matches at `root`, which has the pattern's operation.
#[inline(never)]
pub(super) fn search<T>(
    function: &Function,
    rule: &Rule,
    root: Inst,
    mut accept: impl FnMut(&Match) -> Option<T>,
) -> Option<T> {
    (0..1 << rule.commutative_count).find_map(|swaps| {
        let found =
            Match { variables: [None; _], any_flags: Flags::empty(), all_flags: Flags::all() };
        let mut attempt = Attempt { function, root, swaps, found };
        attempt.operation(&rule.operands, root, Swizzle::WHOLE).then(|| accept(&attempt.found))?
    })
}

struct Attempt<'f> {
    function: &'f Function,
    root: Inst,
    /// A bit for each commutative operation yet to be met: whether to exchange its operands.
    swaps: u32,
    found: Match,
}

impl Attempt<'_> {
    /// Matches the operands of `inst`, whose result the root sees through `swizzle`.
    fn operation(&mut self, patterns: &[Expression], inst: Inst, swizzle: Swizzle) -> bool {
        let function = self.function;
        self.found.any_flags |= function.flags(inst);
        self.found.all_flags &= function.flags(inst);
        let mut swap = 0;
        if function.op(inst).is_commutative() {
            (swap, self.swaps) = (self.swaps as usize & 1, self.swaps >> 1);
        }
        patterns.iter().enumerate().all(|(position, pattern)| {
            let operand =
                function.operands(inst)[if position < 2 { position ^ swap } else { position }];
            // Further up, a register may have been written since it was read.
            (inst == self.root || operand.value().is_some())
                && self.operand(pattern, function.swizzled(operand, swizzle))
        })
    }

    fn operand(&mut self, pattern: &Expression, operand: Operand) -> bool {
        let function = self.function;
        match pattern {
            Expression::Variable(variable) => self.bind(*variable, operand),
            Expression::ConstantVariable(variable) => {
                function.constant(operand).is_some() && self.bind(*variable, operand)
            }
            Expression::Literal(literal) => function
                .constant(operand)
                .is_some_and(|constant| literal.at(constant.ty()) == Some(constant)),
            Expression::Operation(op, operands) => defined_by(function, operand, *op)
                .is_some_and(|inst| self.operation(operands, inst, operand.swizzle())),
        }
    }

    fn bind(&mut self, variable: usize, operand: Operand) -> bool {
        let bound = *self.found.variables[variable].get_or_insert(operand);
        let constant = |operand: Operand| self.function.constant(operand);
        bound == operand || constant(bound).is_some_and(|bound| Some(bound) == constant(operand))
    }
}

impl Literal {
    /// The literal as a constant of type `ty`, if that holds it exactly.
    pub(super) fn at(self, ty: Type) -> Option<Constant> {
        let bits = match (self, ty.kind()?) {
            (Self::Bool(value), Kind::Bool) => value.into(),
            (Self::Int(value @ -1..=0), Kind::Bool) => value as u64,
            (Self::Int(value), Kind::Signed | Kind::Unsigned) => {
                let range = -(1 << (ty.bits() - 1))..1 << ty.bits();
                range.contains(&i128::from(value)).then_some(value as u64)?
            }
            (Self::Float(value), Kind::Float) => {
                eval::from_f64(ty, value).filter(|&bits| eval::to_f64(ty, bits) == Some(value))?
            }
            _ => return None,
        };
        Some(Constant::splat(ty, bits))
    }
}
