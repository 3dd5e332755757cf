//! A function as the out-of-SSA planner sees it.

use phiweb_core::{Argument, Block, Ssa, SsaVisitor, Value};
use phiweb_destruct::{Class, Constraints};
use phiweb_ir::{Flags, Function, Globals, Inst, Op, StorageClass};

use super::plain_phis::make_phis_plain;
use crate::ssa::graph_of_function;
use crate::ssa::reads_view::{scan_instruction, site_of};

/// A function in the terms of `phiweb-destruct`, for planning it yourself. Each type is a class.
///
/// Values that have to stay values take part in no copy, and reach a phi as a constant whose number
/// is the value's. A site holds the numbers of an [`Inst`] and of its [`Use`](phiweb_ir::Use).
#[derive(Clone, Copy, Debug)]
pub struct OutOfSsaView<'f> {
    function: &'f Function,
    globals: &'f Globals,
}

impl<'f> OutOfSsaView<'f> {
    /// Views `function`, after adding moves so that its phis name no registers and no swizzles.
    pub fn new(function: &'f mut Function, globals: &'f Globals) -> Self {
        make_phis_plain(function);
        Self { function, globals }
    }

    /// The function.
    pub fn function(&self) -> &'f Function {
        self.function
    }

    #[inline]
    fn fits_register(&self, value: Value) -> bool {
        fits_register(self.function, self.globals, value)
    }

    #[inline]
    fn scan_phi(&self, phi: Inst, visitor: &mut impl SsaVisitor) {
        visitor.phi(phi.value());
        for (position, (from, source)) in self.function.phi_sources(phi).enumerate() {
            let argument = match source.value() {
                Some(value) if self.fits_register(value) => Argument::Value(value),
                Some(value) if self.function.defining_op(value) != Op::Undef => {
                    Argument::Constant(value.raw())
                }
                _ => Argument::Undefined,
            };
            visitor.phi_source(
                from,
                argument,
                site_of(phi, self.function.operand_use(phi, position)),
            );
        }
    }

    /// What a `mov` copies, if the two values could be one register.
    #[inline]
    fn copied(&self, inst: Inst) -> Option<Value> {
        let function = self.function;
        if function.op(inst) != Op::Mov || function.flags(inst).contains(Flags::NON_UNIFORM) {
            return None;
        }
        let source = function.operands(inst).first()?.whole_value()?;
        (self.fits_register(function.result(inst)?) && self.fits_register(source)).then_some(source)
    }
}

/// Whether `value` may be replaced by a register.
#[inline]
pub(super) fn fits_register(function: &Function, globals: &Globals, value: Value) -> bool {
    let inst = Inst::defining(value);
    let (op, ty) = (function.op(inst), function.result_type(inst));
    if op.is_leaf() || matches!(op, Op::Variable | Op::Debug) || !globals.allows_register(ty) {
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
        self.function.inst_bound()
    }

    #[inline]
    fn scan_block(&self, block: Block, visitor: &mut impl SsaVisitor) {
        let function = self.function;
        if block == function.entry() {
            function.parameters().iter().for_each(|&parameter| visitor.parameter(parameter));
        }
        let mut insts = function.insts(block).peekable();
        let mut keeps_phis = false;
        while let Some(phi) = insts.next_if(|&inst| function.op(inst) == Op::Phi) {
            if self.fits_register(phi.value()) {
                self.scan_phi(phi, visitor)
            } else {
                keeps_phis = true
            }
        }
        // A phi that stays reads only values of its own type, which stay too.
        if keeps_phis {
            visitor.instruction();
            let kept =
                function.phis(block).map(Inst::value).filter(|&phi| !self.fits_register(phi));
            kept.for_each(|phi| visitor.define(phi));
        }
        for inst in insts {
            match self.copied(inst) {
                Some(source) => {
                    visitor.copy(inst.value(), source, site_of(inst, function.operand_use(inst, 0)))
                }
                None => scan_instruction(function, inst, visitor),
            }
        }
    }
}

impl Constraints for OutOfSsaView<'_> {
    #[inline]
    fn class(&self, value: Value) -> Class {
        Class::from_raw(self.function.result_type(Inst::defining(value)).to_word())
    }
}
