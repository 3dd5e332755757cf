//! A function as the out-of-SSA planner sees it.

use phiweb_core::tables::indices;
use phiweb_core::{Argument, Block, Site, Ssa, SsaVisitor, Value};
use phiweb_destruct::{Class, Constraints, Scope};
use phiweb_ir::{Flags, Function, Globals, Inst, Op};

use super::marks::{MARKS, spread};
use super::plain_phis::make_phis_plain;
use super::shown::{Shown, copied, number_in};
use crate::ssa::graph_of_function;

/// A function in the terms of `phiweb-destruct`, for planning it yourself. Each type is a class.
///
/// Only the values that phis and copies name are shown, under dense numbers of their own, and only
/// the instructions that name those. Values that have to stay reach a phi as a constant, whose number
/// is the value's in the function. A site holds the number of an [`Inst`] and an operand's position.
#[derive(Clone, Debug)]
pub struct OutOfSsaView<'f> {
    function: &'f Function,
    pub(super) shown: Shown,
}

impl<'f> OutOfSsaView<'f> {
    /// Views `function`, after adding moves so that its phis name no registers and no swizzles.
    pub fn new(function: &'f mut Function, globals: &Globals) -> Self {
        Self::reusing(function, globals, Scope::AllValues, Shown::default())
    }

    /// The view for [`Scope::Packed`]. It shows every value that may go in a register, and each type
    /// has a class for each mix of the marks *relaxed* and *non-uniform*.
    pub fn for_packing(function: &'f mut Function, globals: &Globals) -> Self {
        Self::reusing(function, globals, Scope::Packed, Shown::default())
    }

    pub(super) fn reusing(
        function: &'f mut Function,
        globals: &Globals,
        scope: Scope,
        mut shown: Shown,
    ) -> Self {
        let is_packed = scope == Scope::Packed;
        while !shown.find(function, globals, is_packed) {
            make_phis_plain(function);
        }
        let mut view = Self { function, shown };
        if is_packed {
            view.find_marks();
        }
        view
    }

    /// The function.
    pub fn function(&self) -> &'f Function {
        self.function
    }

    /// The function's value that the planner knows as `number`.
    #[inline]
    pub fn value(&self, number: Value) -> Value {
        self.shown.values[number]
    }

    #[inline]
    fn scan_phi(&self, phi: Inst, number: Value, visitor: &mut impl SsaVisitor) {
        visitor.phi(number);
        for (position, (from, source)) in self.function.phi_sources(phi).enumerate() {
            let Some(value) = source.value() else { continue };
            let argument = match self.shown.number(value) {
                Some(number) => Argument::Value(number),
                None if self.function.defining_op(value) == Op::Undef => Argument::Undefined,
                None => Argument::Constant(value.raw()),
            };
            visitor.phi_source(from, argument, Site::new(phi.index(), position));
        }
    }

    /// The shown value that `mov` copies.
    #[inline]
    fn copied_number(&self, mov: Inst) -> Option<Value> {
        self.shown.number(copied(self.function, mov)?)
    }

    /// Fills in the marks of the shown values.
    fn find_marks(&mut self) {
        let function = self.function;
        let mut marks = std::mem::take(&mut self.shown.marks);
        let insts = self.shown.values.iter().map(|&value| Inst::defining(value));
        marks.extend(insts.clone().map(|inst| function.flags(inst) & MARKS));
        if marks.iter().any(|marks| !marks.is_empty()) {
            let is_link = |&(_, inst): &(Value, Inst)| match function.op(inst) {
                Op::Mov => self.copied_number(inst).is_some(),
                op => op == Op::Phi,
            };
            let shown = &self.shown;
            let links =
                indices(marks.len()).zip(insts).filter(is_link).flat_map(|(number, inst)| {
                    let sources = function.operands(inst).iter();
                    sources.filter_map(move |source| Some([number, shown.number(source.value()?)?]))
                });
            spread(&mut marks, links);
        }
        self.shown.marks = marks;
    }
}

graph_of_function!(OutOfSsaView.function);

impl Ssa for OutOfSsaView<'_> {
    #[inline]
    fn value_bound(&self) -> usize {
        self.shown.values.len()
    }

    #[inline]
    fn scan_block(&self, block: Block, visitor: &mut impl SsaVisitor) {
        let (function, numbers) = (self.function, self.shown.numbers());
        let mut is_terminated = false;
        for &inst in self.shown.steps_in(block) {
            let (op, result) = (function.op(inst), self.shown.number(inst.value()));
            let site = |position: usize| Site::new(inst.index(), position);
            match (op, result) {
                (Op::Phi, Some(number)) => {
                    self.scan_phi(inst, number, visitor);
                    continue;
                }
                // A phi that stays reads only values of its own type, which stay too.
                (Op::Phi, None) => continue,
                (Op::Mov, Some(number)) if let Some(source) = self.copied_number(inst) => {
                    visitor.copy(number, source, site(0));
                    continue;
                }
                _ if op.is_terminator() => {
                    visitor.terminator();
                    is_terminated = true;
                }
                _ => visitor.instruction(),
            }
            let operands = function.operands(inst);
            for (position, &operand) in operands.iter().enumerate() {
                match number_in(numbers, operand) {
                    Some(number) if op == Op::Debug => visitor.debug_read(number, site(position)),
                    Some(number) => visitor.read(number, site(position)),
                    None => {}
                }
            }
            if let Some(number) = result {
                visitor.define(number);
            } else if let Some(index) =
                function.destination(inst).and_then(|to| number_in(numbers, to.operand()))
            {
                visitor.read(index, site(operands.len()));
            }
        }
        if !is_terminated {
            visitor.terminator();
        }
    }
}

impl Constraints for OutOfSsaView<'_> {
    #[inline]
    fn class(&self, number: Value) -> Class {
        let value = self.value(number);
        let ty = self.function.result_type(Inst::defining(value)).to_word() as usize;
        let Some(marks) = self.shown.marks.get(number) else { return Class::new(ty) };
        let has = |mark: Flags| usize::from(marks.contains(mark));
        Class::new(4 * ty + 2 * has(Flags::NON_UNIFORM) + has(Flags::RELAXED))
    }
}
