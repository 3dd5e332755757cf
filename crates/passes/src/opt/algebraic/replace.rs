//! Building a rule's replacement: first typed and folded on the side, then as instructions.

use super::rule::{Expression, Literal, Rule};
use super::search::Match;
use crate::opt::const_fold::evaluate;
use crate::opt::sweep::{Rewrite, edit};
use phiweb_ir::numbers::capability;
use phiweb_ir::{
    Builder, Class, Constant, Cursor, Flags, Form, Function, Globals, Inst, Instruction, Kind, Op,
    Operand, Type,
};
use smallvec::SmallVec;

/// A well-typed expression.
enum Term {
    Operand(Operand, Type),
    Constant(Constant),
    Operation(Op, Type, Vec<Term>),
}

impl Term {
    fn ty(&self) -> Type {
        match self {
            Self::Operand(_, ty) | Self::Operation(_, ty, _) => *ty,
            Self::Constant(constant) => constant.ty(),
        }
    }

    fn constant(&self, function: &Function) -> Option<Constant> {
        match self {
            Self::Operand(operand, _) => function.constant(*operand),
            Self::Constant(constant) => Some(*constant),
            Self::Operation(..) => None,
        }
    }

    fn build(&self, builder: &mut Builder<'_>, flags: Flags) -> Operand {
        match self {
            Self::Operand(operand, _) => *operand,
            Self::Constant(constant) => builder.constant(*constant).into(),
            Self::Operation(op, ty, terms) => {
                let operands: SmallVec<[_; 3]> =
                    terms.iter().map(|term| term.build(builder, flags)).collect();
                builder
                    .insert(Instruction::new(*op, *ty, &operands).flags(fitting(flags, *op)))
                    .value()
                    .into()
            }
        }
    }
}

/// `NoContraction` may stand on arithmetic only.
fn fitting(flags: Flags, op: Op) -> Flags {
    use Op::*;
    match op {
        FAdd | FSub | FMul | FDiv | FRem | FMod | FNeg | FFma | Dot => flags,
        IAdd | ISub | IMul | INeg | IDiv | UDiv | IRem | IMod | UMod => flags,
        _ => flags - Flags::EXACT,
    }
}

/// What a matched instruction is to become.
pub(super) struct Replacement {
    term: Term,
    flags: Flags,
}

impl Replacement {
    /// The replacement of `root`, unless the rule does not apply after all.
    pub(super) fn plan(
        function: &Function,
        globals: &Globals,
        rule: &Rule,
        found: &Match,
        root: Inst,
    ) -> Option<Self> {
        let (planner, ty) = (Planner { function, globals, found }, function.result_type(root));
        let modes = globals.float_modes();
        let variables =
            found.variables.iter().flatten().map(|&variable| function.type_of(variable));
        let is_allowed = |ty: Type| {
            let may_differ =
                modes.allows_contraction(ty) && !found.any_flags.contains(Flags::EXACT);
            globals.allows_phi(ty)
                && !modes.flushes_denormals(ty)
                && !modes.rounds_directed(ty)
                && (rule.is_exact || may_differ)
        };
        if !variables.chain([ty]).all(is_allowed) {
            return None;
        }
        if let Some(condition) = &rule.condition {
            let truth = planner.term(condition, None)?.constant(function)?;
            if !truth.ty().is_bool() || truth.lanes().contains(&0) {
                return None;
            }
        }
        let mut term = planner.term(&rule.replacement, Some(ty))?;
        if term.ty() != ty {
            // Only signedness may differ, and a bitcast is no better than the one that is there.
            let is_castable = agree(Class::Int, ty, term.ty()) && function.op(root) != Op::Bitcast;
            term = is_castable.then(|| Term::Operation(Op::Bitcast, ty, vec![term]))?;
        }
        Some(Self {
            term,
            flags: found.any_flags & Flags::EXACT | found.all_flags & Flags::RELAXED,
        })
    }

    pub(super) fn apply(&self, function: &mut Function, root: Inst) -> Rewrite {
        match &self.term {
            Term::Operand(operand, _) => Rewrite::Same(*operand),
            Term::Constant(constant) => Rewrite::Constant(*constant),
            Term::Operation(op, _, terms) => {
                let mut builder = Builder::new(function, Cursor::Before(root));
                let operands: SmallVec<[_; 3]> =
                    terms.iter().map(|term| term.build(&mut builder, self.flags)).collect();
                function.set_flags(root, fitting(self.flags, *op));
                edit(function, root, *op, &operands, &[])
            }
        }
    }
}

struct Planner<'a> {
    function: &'a Function,
    globals: &'a Globals,
    found: &'a Match,
}

impl Planner<'_> {
    /// `wanted` is the type that the user of the expression would like, if it knows one.
    fn term(&self, expression: &Expression, wanted: Option<Type>) -> Option<Term> {
        match *expression {
            Expression::Variable(variable) | Expression::ConstantVariable(variable) => {
                let operand = self.found.variables[variable]?;
                Some(Term::Operand(operand, self.function.type_of(operand)))
            }
            Expression::Literal(Literal::Width(variable)) => {
                let bits = self.function.type_of(self.found.variables[variable]?).bits();
                Literal::Int(bits.into()).at(wanted?).map(Term::Constant)
            }
            Expression::Literal(literal) => literal.at(wanted?).map(Term::Constant),
            Expression::Operation(op, ref operands) => self.operation(op, operands, wanted),
        }
    }

    fn operation(&self, op: Op, operands: &[Expression], wanted: Option<Type>) -> Option<Term> {
        let (classes, gives) = match op.form() {
            Form::LaneWise(classes, gives) => (classes, gives),
            _ => return self.select(operands, wanted),
        };
        let keeps_type = gives == classes[0] && op != Op::Bitcast;
        // Literals wait for the type of the operands beside them.
        let typed: Vec<Option<Term>> =
            operands.iter().map(|operand| self.term(operand, None)).collect();
        let alike = typed.iter().zip(classes).filter(|(_, class)| **class == classes[0]);
        let shared = alike.filter_map(|(term, _)| term.as_ref()).map(Term::ty).next();
        let shared = shared.or(wanted.filter(|_| keeps_type))?;
        let terms = typed
            .into_iter()
            .zip(operands)
            .map(|(term, operand)| term.or_else(|| self.term(operand, Some(shared))));
        let terms: Vec<Term> = terms.collect::<Option<_>>()?;
        let ty = match gives {
            Class::Bool => Type::BOOL.with_lanes(shared.lanes()),
            // naga gives a shift the type of its operand.
            _ if matches!(op, Op::IShl | Op::IShr | Op::UShr) => terms[0].ty(),
            _ if keeps_type => wanted.unwrap_or(shared),
            _ if op == Op::BitCount => wanted.unwrap_or(shared),
            _ => wanted?,
        };
        let fits = |class: Class, ty: Type| {
            if class == classes[0] { agree(class, ty, shared) } else { agree(class, ty, ty) }
        };
        let is_typed = terms.iter().zip(classes).all(|(term, &class)| fits(class, term.ty()))
            && fits(gives, ty);
        let term = is_typed.then(|| self.folded(op, ty, terms))??;
        // naga refuses a shader that negates an unsigned number.
        let is_refused = matches!(term, Term::Operation(Op::INeg, ..))
            && ty.kind() == Some(Kind::Unsigned)
            && self.globals.has_capability(capability::SHADER);
        (!is_refused).then_some(term)
    }

    fn select(&self, operands: &[Expression], wanted: Option<Type>) -> Option<Term> {
        let ty = wanted
            .or_else(|| operands[1..].iter().find_map(|side| Some(self.term(side, None)?.ty())))?;
        let types = [Type::BOOL.with_lanes(ty.lanes()), ty, ty];
        let terms = operands
            .iter()
            .zip(types)
            .map(|(operand, ty)| self.term(operand, Some(ty)).filter(|term| term.ty() == ty));
        self.folded(Op::Select, ty, terms.collect::<Option<_>>()?)
    }

    fn folded(&self, op: Op, ty: Type, terms: Vec<Term>) -> Option<Term> {
        match terms
            .iter()
            .map(|term| term.constant(self.function))
            .collect::<Option<SmallVec<[_; 3]>>>()
        {
            Some(constants) => {
                evaluate(self.globals.float_modes(), op, ty, &constants).map(Term::Constant)
            }
            None => Some(Term::Operation(op, ty, terms)),
        }
    }
}

/// Whether both types belong to `class` and are equally wide.
fn agree(class: Class, a: Type, b: Type) -> bool {
    let belongs = |ty: Type| match class {
        Class::Bool => ty.is_bool(),
        Class::Int | Class::AnyInt => ty.is_int(),
        Class::Float | Class::AnyFloat => ty.is_float(),
        Class::Bits => ty.is_int() || ty.is_bool(),
        _ => ty.is_int() || ty.is_float(),
    };
    belongs(a) && belongs(b) && a.bits() == b.bits()
}
