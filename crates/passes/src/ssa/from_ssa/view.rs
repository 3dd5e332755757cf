//! A function as the out-of-SSA planner sees it.

use std::num::NonZeroU32;

use phiweb_core::tables::{IndexVec, indices};
use phiweb_core::{Argument, Block, Site, Ssa, SsaVisitor, Value};
use phiweb_destruct::{Class, Constraints, Scope};
use phiweb_ir::{Flags, Function, Globals, Inst, Op, Operand, StorageClass};

use super::marks::{MARKS, spread};
use super::plain_phis::make_phis_plain;
use crate::ssa::graph_of_function;

/// A function in the terms of `phiweb-destruct`, for planning it yourself. Each type is a class.
///
/// Only the values that phis and copies name are shown, under dense numbers of their own. Those that
/// have to stay values reach a phi as a constant, whose number is the value's in the function. A
/// site holds the number of an [`Inst`] and the position of an operand.
#[derive(Clone, Debug)]
pub struct OutOfSsaView<'f> {
    function: &'f Function,
    pub(super) shown: Shown,
}

/// The two numberings of the values that the planner sees.
#[derive(Clone, Debug, Default)]
pub(super) struct Shown {
    pub values: Vec<Value>,
    /// By value of the function: one more than its index in `values`.
    numbers: Vec<Option<NonZeroU32>>,
    /// By the planner's number: the marks of the value's register. Empty unless it is for packing.
    pub marks: IndexVec<Value, Flags>,
}

impl Shown {
    #[inline]
    pub fn number(&self, value: Value) -> Option<Value> {
        Some(Value::from_raw((*self.numbers.get(value.index())?)?.get() - 1))
    }

    #[inline]
    fn add(&mut self, value: Value) {
        self.values.push(value);
        self.numbers[value.index()] = NonZeroU32::new(self.values.len() as u32);
    }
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
        while !find_shown(function, globals, is_packed, &mut shown) {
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
        self.shown.values[number.index()]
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

    /// The shown value that an operand reads, itself or as its array index.
    #[inline]
    fn number_in(&self, operand: Operand) -> Option<Value> {
        self.shown.number(operand.value().or_else(|| operand.dynamic_index()?.value())?)
    }
}

/// Lists the values that phis and copies name, or `all`. Gives up, with `false`, at a phi that is
/// not plain.
fn find_shown(function: &Function, globals: &Globals, all: bool, shown: &mut Shown) -> bool {
    shown.values.clear();
    shown.marks.clear();
    shown.numbers.clear();
    shown.numbers.resize(function.inst_bound(), None);
    let fits = |value: Value| fits_register(function, globals, value);
    for inst in (0..function.inst_bound()).map(Inst::new) {
        let op = function.op(inst);
        if !(all || matches!(op, Op::Phi | Op::Mov)) || function.block_of(inst).is_none() {
            continue;
        }
        if all && op != Op::Phi {
            let result = function.result(inst).filter(|&value| shown.number(value).is_none());
            result.filter(|&value| fits(value)).inspect(|&value| shown.add(value));
            continue;
        }
        if op == Op::Mov
            && !copied(function, inst).is_some_and(|source| fits(source) && fits(inst.value()))
        {
            continue;
        }
        let operands = function.operands(inst).iter().map(|operand| operand.whole_value());
        for value in [function.result(inst)].into_iter().chain(operands) {
            let Some(value) = value else { return false };
            if shown.number(value).is_none() && fits(value) {
                shown.add(value);
            }
        }
    }
    true
}

/// The value that a `mov` defines its own as, with nothing changed or added.
#[inline]
fn copied(function: &Function, mov: Inst) -> Option<Value> {
    let is_plain =
        function.result(mov).is_some() && !function.flags(mov).contains(Flags::NON_UNIFORM);
    function.operands(mov).first()?.whole_value().filter(|_| is_plain)
}

/// Whether `value` may be replaced by a register.
#[inline(always)]
pub(super) fn fits_register(function: &Function, globals: &Globals, value: Value) -> bool {
    let inst = Inst::defining(value);
    let (op, ty) = (function.op(inst), function.result_type(inst));
    if op.is_leaf() || op == Op::Variable || !globals.allows_register(ty) {
        return false;
    }
    // A logical pointer that has been through a variable is a variable pointer, of which less is
    // allowed, and a decoration such as a rounding mode can tie a result to its very user.
    let is_physical = |(class, _)| class == StorageClass::PHYSICAL_STORAGE_BUFFER;
    op == Op::Phi
        || function.decorations(value).is_empty() && globals.pointer(ty).is_none_or(is_physical)
}

graph_of_function!(OutOfSsaView.function);

impl Ssa for OutOfSsaView<'_> {
    #[inline]
    fn value_bound(&self) -> usize {
        self.shown.values.len()
    }

    #[inline]
    fn scan_block(&self, block: Block, visitor: &mut impl SsaVisitor) {
        let function = self.function;
        for inst in function.insts(block) {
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
                _ if op.is_terminator() => visitor.terminator(),
                _ => visitor.instruction(),
            }
            let operands = function.operands(inst);
            for (position, &operand) in operands.iter().enumerate() {
                match self.number_in(operand) {
                    Some(number) if op == Op::Debug => visitor.debug_read(number, site(position)),
                    Some(number) => visitor.read(number, site(position)),
                    None => {}
                }
            }
            if let Some(number) = result {
                visitor.define(number);
            } else if let Some(index) =
                function.destination(inst).and_then(|to| self.number_in(to.operand()))
            {
                visitor.read(index, site(operands.len()));
            }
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
