//! Statements that compute: the operations of the table, copies, vectors and aggregates.

use super::body::Body;
use crate::Features;
use phiweb_ir::{Class, Constant, Effects, Form, Inst, Op, Operand, Type};

fn is_of(class: Class, ty: Type) -> bool {
    match class {
        Class::Bool => ty.is_bool(),
        Class::Int | Class::AnyInt => ty.is_int(),
        Class::Bits => !ty.is_float(),
        Class::Float | Class::AnyFloat => ty.is_float(),
        _ => !ty.is_bool(),
    }
}

impl Body<'_, '_> {
    pub(super) fn arithmetic(&mut self) {
        // Of all operations, most only compare or convert, and would drown the rest.
        const COMMON: [Op; 7] =
            [Op::IAdd, Op::IAdd, Op::ISub, Op::IMul, Op::IXor, Op::FAdd, Op::FMul];
        let operations = &self.generator.options.operations;
        for _ in 0..20 {
            let common = self.generator.random.one_of(COMMON);
            let op = if operations == Op::ALL && self.generator.random.percent(15) {
                Some(common)
            } else {
                self.generator.random.pick(operations)
            };
            if op.and_then(|op| self.operation(op)).is_some() {
                return;
            }
        }
    }

    /// Nothing, if `op` is not numeric or the program lacks a type for it.
    fn operation(&mut self, op: Op) -> Option<()> {
        let (classes, result_class, lanes, result_lanes) = match op.form() {
            Form::LaneWise(classes, result) => {
                let lanes = self.generator.lane_count();
                (classes, result, lanes, lanes)
            }
            Form::Reduction(classes, result) if self.generator.has(Features::VECTORS) => {
                (classes, result, self.generator.random.between(2, 4), 1)
            }
            _ => return None,
        };
        let first = self.scalar_where(|ty| is_of(classes[0], ty))?;
        let result = self.companion(result_class, classes[0], first)?.with_lanes(result_lanes);
        let mut operands = vec![self.operand(first.with_lanes(lanes))];
        for &class in &classes[1..] {
            let ty = self.companion(class, classes[0], first)?.with_lanes(lanes);
            operands.push(self.later_operand(op, ty, operands[0]));
        }
        if op.is_commutative() {
            self.generator.random.shuffle(&mut operands[..2]);
        }
        self.define(op, result, &operands, &[]);
        Some(())
    }

    /// A lane type of `class`, in an instruction whose first operand is `first`.
    fn companion(&mut self, class: Class, first_class: Class, first: Type) -> Option<Type> {
        if class != first_class {
            self.scalar_where(|ty| is_of(class, ty))
        } else if class == Class::Number || self.generator.random.percent(20) {
            self.scalar_where(|ty| is_of(class, ty) && ty.bits() == first.bits())
        } else {
            Some(first)
        }
    }

    fn later_operand(&mut self, op: Op, ty: Type, first: Operand) -> Operand {
        let is_unguarded = self.generator.sometimes(Features::UNDEFINED, 25);
        let is_constant = self.generator.random.percent(50);
        match op {
            Op::IDiv | Op::UDiv | Op::IRem | Op::IMod | Op::UMod if !is_unguarded => {
                if is_constant {
                    let drawn = self.generator.random.constant(ty);
                    let lanes = drawn.lanes().iter().map(|&lane| lane.max(1));
                    return self.build().constant(Constant::new(ty, lanes)).into();
                }
                let bit = self.generator.random.one_of([1, 2]);
                self.combined(Op::IOr, ty, bit)
            }
            Op::IShl | Op::IShr | Op::UShr if !is_unguarded => {
                let width = self.function.type_of(first).bits() as usize;
                if is_constant {
                    let count = self.generator.random.below(width) as u64;
                    return self.build().constant(Constant::splat(ty, count)).into();
                }
                self.combined(Op::IAnd, ty, width as u64 - 1)
            }
            Op::FAdd | Op::FSub if self.generator.random.percent(35) => {
                let factors = [self.operand(ty), self.operand(ty)];
                self.define(Op::FMul, ty, &factors, &[]);
                let is_product = |&value: &_| self.function.type_of(value) == ty;
                self.scope.values.last().copied().filter(is_product).map_or(first, Operand::from)
            }
            _ if self.function.type_of(first) == ty && self.generator.random.percent(6) => first,
            _ if self.generator.random.percent(20) => self.constant(ty),
            _ => self.operand(ty),
        }
    }

    fn combined(&mut self, op: Op, ty: Type, bits: u64) -> Operand {
        let operands = [self.operand(ty), self.build().constant(Constant::splat(ty, bits)).into()];
        self.value(op, ty, &operands)
    }

    pub(super) fn copy(&mut self) {
        let ty = self.generator.data_type();
        if ty.is_numeric() && self.generator.random.percent(15) {
            let constant = self.generator.random.constant(ty);
            let halves =
                constant.lanes().iter().flat_map(|&lane| [lane as u32, (lane >> 32) as u32]);
            return self.define(Op::Const, ty, &[], &halves.collect::<Vec<_>>());
        }
        if self.generator.sometimes(Features::UNDEFINED, 8) {
            return self.define(Op::Undef, ty, &[], &[]);
        }
        let source = self.operand(ty);
        self.define(Op::Mov, ty, &[source], &[]);
    }

    pub(super) fn select(&mut self) {
        let ty = self.generator.data_type();
        let operands = [Type::BOOL.with_lanes(ty.lanes()), ty, ty].map(|ty| self.operand(ty));
        self.define(Op::Select, ty, &operands, &[]);
    }

    /// An earlier instruction again, exactly or nearly: work for value numbering, and traps for it.
    pub(super) fn repeat_earlier(&mut self) {
        let can_repeat = |&inst: &Inst| {
            let op = self.function.op(inst);
            !matches!(op, Op::Param | Op::Phi | Op::Variable | Op::Const | Op::Undef)
                && (op == Op::Call || !self.function.effects(inst).contains(Effects::WRITES))
        };
        let earlier = self.scope.values.iter().map(|&value| Inst::defining(value));
        let earlier: Vec<_> = earlier.filter(can_repeat).collect();
        let Some(inst) = self.generator.random.recent(&earlier) else { return };
        let (op, ty) = (self.function.op(inst), self.function.result_type(inst));
        let (mut operands, words) =
            (self.function.operands(inst).to_vec(), self.function.words(inst).to_vec());
        let may_trap = self.function.effects(inst).contains(Effects::MAY_TRAP);
        if let [a, b, ..] = &mut operands[..]
            && self.function.type_of(*a) == self.function.type_of(*b)
            && matches!(op.form(), Form::LaneWise(..))
            && !may_trap
            && self.generator.random.percent(40)
        {
            std::mem::swap(a, b);
        }
        self.define(op, ty, &operands, &words);
    }

    pub(super) fn vector_statement(&mut self) {
        let lanes = self.generator.random.between(2, 4);
        let ty = self.generator.numeric_type().with_lanes(lanes);
        match self.generator.random.below(8) {
            0 => {
                let operands = [self.operand(ty), self.index(lanes)];
                self.define(Op::ExtractDynamic, ty.lane_type(), &operands, &[]);
            }
            1 => {
                let operands = [self.operand(ty), self.operand(ty.lane_type()), self.index(lanes)];
                self.define(Op::InsertDynamic, ty, &operands, &[]);
            }
            2 if !ty.is_bool() && self.generator.has(Features::WIDTHS) => {
                let size = ty.bits() * lanes as u32;
                let divides = |to: Type| {
                    to.bits() != ty.bits()
                        && size.is_multiple_of(to.bits())
                        && size / to.bits() <= 4
                };
                if let Some(to) = self.scalar_where(|to| !to.is_bool() && divides(to)) {
                    let source = self.operand(ty);
                    self.define(
                        Op::Repack,
                        to.with_lanes((size / to.bits()) as usize),
                        &[source],
                        &[],
                    );
                }
            }
            _ => {
                let (mut parts, mut missing) = (Vec::new(), lanes);
                while missing > 0 {
                    let part = self.generator.random.between(1, missing.min(2));
                    parts.push(self.operand(ty.with_lanes(part)));
                    missing -= part;
                }
                self.define(Op::Vec, ty, &parts, &[]);
            }
        }
    }

    pub(super) fn aggregate_statement(&mut self) {
        let Some(ty) = self.generator.random.pick(&self.generator.aggregates) else { return };
        if self.generator.random.percent(25) {
            let parts = self.parts(ty);
            return self.define(Op::Construct, ty, &parts, &[]);
        }
        let (whole, mut part, mut path) = (self.operand(ty), ty, Vec::new());
        while path.is_empty() || self.generator.random.percent(55) {
            let parts = self.generator.part_types(part);
            let position = self.generator.random.below(parts.len());
            let Some(&inner) = parts.get(position) else { break };
            part = inner;
            path.push(position as u32);
        }
        if self.generator.random.percent(55) {
            self.define(Op::Extract, part, &[whole], &path);
        } else {
            let part = self.operand(part);
            self.define(Op::Insert, ty, &[whole, part], &path);
        }
    }
}
