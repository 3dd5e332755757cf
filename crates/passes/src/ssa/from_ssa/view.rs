//! A function as the out-of-SSA planner sees it.

use std::num::NonZeroU32;

use phiweb_core::{Argument, Block, Site, Ssa, SsaVisitor, Value};
use phiweb_destruct::{Class, Constraints};
use phiweb_ir::{Flags, Function, Globals, Inst, Op, Operand, StorageClass};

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
        Self::reusing(function, globals, Shown::default())
    }

    pub(super) fn reusing(function: &'f mut Function, globals: &Globals, mut shown: Shown) -> Self {
        while !find_shown(function, globals, &mut shown) {
            make_phis_plain(function);
        }
        Self { function, shown }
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

    /// The shown value that an operand reads, itself or as its array index.
    #[inline]
    fn number_in(&self, operand: Operand) -> Option<Value> {
        self.shown.number(operand.value().or_else(|| operand.dynamic_index()?.value())?)
    }
}

/// Lists the values that phis and copies name. Gives up, with `false`, at a phi that is not plain.
fn find_shown(function: &Function, globals: &Globals, shown: &mut Shown) -> bool {
    shown.values.clear();
    shown.numbers.clear();
    shown.numbers.resize(function.inst_bound(), None);
    let fits = |value: Value| fits_register(function, globals, value);
    for inst in (0..function.inst_bound()).map(Inst::new) {
        let op = function.op(inst);
        if !matches!(op, Op::Phi | Op::Mov) || function.block_of(inst).is_none() {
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
#[inline]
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
                (Op::Mov, Some(number))
                    if let Some(source) =
                        copied(function, inst).and_then(|it| self.shown.number(it)) =>
                {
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
        Class::from_raw(self.function.result_type(Inst::defining(self.value(number))).to_word())
    }
}
