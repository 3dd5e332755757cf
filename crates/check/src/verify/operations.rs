//! What each operation asks of its operands, words and result. Each operand is already well formed.

use super::control::fits;
use super::references::{are_alike, check_args, check_global, check_same, check_type};
use super::{Arguments, Body, Rule};
use crate::names;
use phiweb_ir::{Global, Inst, Op, Type};

impl Body<'_> {
    /// All but those that [`Walk`](super::walk::Walk) sends elsewhere.
    pub(super) fn check_operation(
        self,
        inst: Inst,
        arguments: Arguments,
        literals: &mut Vec<u64>,
    ) -> Rule {
        let Self { function, globals } = self;
        let (op, ty) = (function.op(inst), function.result_type(inst));
        check_type(globals, ty)?;
        if op.is_terminator() || matches!(op, Op::Emit | Op::Debug | Op::StoreOutput) {
            self.check_no_result(inst)?;
        } else if !matches!(op, Op::Call | Op::Carried) {
            self.data_result(inst)?;
        }
        match op {
            Op::Param => fail!("a parameter cannot stand in a block"),
            Op::Phi => fail!("phis must come first in their block"),
            Op::Undef | Op::Unreachable => self.plain_operands::<0>(inst).map(drop),
            Op::Global => self.check_global_value(inst),
            Op::Mov => {
                let [source] = self.plain_operands(inst)?;
                check_same(globals, "the source", source, ty)
            }
            Op::Vec => self.check_vec(inst),
            Op::Select => self.check_select(inst),
            Op::Repack => self.check_repack(inst),
            Op::Construct => self.check_construct(inst),
            Op::Extract => self.check_extract(inst),
            Op::Insert => self.check_insert(inst),
            Op::ExtractDynamic => self.check_extract_dynamic(inst),
            Op::InsertDynamic => self.check_insert_dynamic(inst),
            Op::Variable => self.check_variable(inst),
            Op::AccessChain => self.check_access_chain(inst),
            Op::Call => self.check_call(inst, arguments),
            Op::Emit => self.plain_operands::<1>(inst).map(drop),
            Op::Carried | Op::Debug | Op::Exit => {
                let Some(carried) = function.carried(inst) else {
                    fail!("the words are not a SPIR-V instruction")
                };
                check_args(globals, carried.args(), function.operands(inst).len())
            }
            Op::Switch => {
                let [selector] = self.operand_types(inst)?;
                self.check_switch(inst, selector, literals)
            }
            Op::Return => self.check_return(inst),
            _ if op.is_intrinsic() => self.check_intrinsic(inst),
            _ => fail!("the verifier does not know this operation"),
        }
    }

    #[inline(always)]
    pub(super) fn check_no_result(self, inst: Inst) -> Rule {
        let is_void = self.function.result_type(inst) == Type::VOID;
        require!(is_void, "{} has no result", self.function.op(inst).name());
        Ok(())
    }

    /// The result's type, for an operation that must give one.
    #[inline]
    pub(super) fn data_result(self, inst: Inst) -> Rule<Type> {
        let ty = self.function.result_type(inst);
        require!(ty != Type::VOID, "{} needs a result", self.function.op(inst).name());
        Ok(ty)
    }

    #[inline]
    pub(super) fn check_operand_count(self, inst: Inst, expected: usize) -> Rule {
        let found = self.function.operands(inst).len();
        require!(found == expected, "the number of operands is {found}, expected {expected}");
        Ok(())
    }

    #[inline]
    pub(super) fn check_word_count(self, inst: Inst, expected: usize) -> Rule {
        let found = self.function.words(inst).len();
        require!(found == expected, "the number of literal words is {found}, expected {expected}");
        Ok(())
    }

    /// The types of exactly `N` operands.
    #[inline]
    pub(super) fn operand_types<const N: usize>(self, inst: Inst) -> Rule<[Type; N]> {
        self.check_operand_count(inst, N)?;
        let operands = self.function.operands(inst);
        Ok(std::array::from_fn(|position| self.function.type_of(operands[position])))
    }

    /// Likewise, for an operation with no words.
    #[inline]
    pub(super) fn plain_operands<const N: usize>(self, inst: Inst) -> Rule<[Type; N]> {
        self.check_word_count(inst, 0)?;
        self.operand_types(inst)
    }

    #[inline]
    pub(super) fn numeric_result(self, inst: Inst) -> Rule<Type> {
        let ty = self.function.result_type(inst);
        require!(
            ty.is_numeric(),
            "the result is {}, expected a scalar or vector",
            names::ty(self.globals, ty)
        );
        Ok(ty)
    }

    #[inline]
    pub(super) fn check_const(self, inst: Inst) -> Rule {
        check_type(self.globals, self.data_result(inst)?)?;
        let ty = self.numeric_result(inst)?;
        self.check_operand_count(inst, 0)?;
        self.check_word_count(inst, 2 * ty.lanes())?;
        for halves in self.function.words(inst).chunks_exact(2) {
            let bits = u64::from(halves[0]) | u64::from(halves[1]) << 32;
            require!(fits(bits, ty), "{bits:#x} does not fit in {}", ty.lane_type());
        }
        Ok(())
    }

    fn named_global(self, inst: Inst) -> Rule<Global> {
        self.check_word_count(inst, 1)?;
        Ok(Global::from_raw(self.function.words(inst)[0]))
    }

    fn check_global_value(self, inst: Inst) -> Rule {
        self.check_operand_count(inst, 0)?;
        let global = self.named_global(inst)?;
        let Some(ty) = check_global(self.globals, global)?.value_type() else {
            fail!("{} is not a value", names::global(self.globals, global))
        };
        check_same(self.globals, "the result", self.function.result_type(inst), ty)
    }

    fn check_vec(self, inst: Inst) -> Rule {
        let ty = self.numeric_result(inst)?;
        self.check_word_count(inst, 0)?;
        let mut lanes = 0;
        for &operand in self.function.operands(inst) {
            let part = self.function.type_of(operand);
            check_same(self.globals, "an operand's lane", part.lane_type(), ty.lane_type())?;
            lanes += part.lanes();
        }
        require!(lanes == ty.lanes(), "the operands have {lanes} lanes, expected {}", ty.lanes());
        Ok(())
    }

    fn check_select(self, inst: Inst) -> Rule {
        let (globals, ty) = (self.globals, self.function.result_type(inst));
        let [condition, if_true, if_false] = self.plain_operands(inst)?;
        check_same(globals, "the condition", condition, Type::BOOL.with_lanes(ty.lanes()))?;
        check_same(globals, "operand 2", if_true, ty)?;
        check_same(globals, "operand 3", if_false, ty)
    }

    fn check_repack(self, inst: Inst) -> Rule {
        let ([from], to) = (self.plain_operands(inst)?, self.function.result_type(inst));
        let size =
            |ty: Type| (ty.is_int() || ty.is_float()).then(|| ty.bits() as usize * ty.lanes());
        require!(
            size(from).is_some() && size(from) == size(to),
            "{} and {} are not numbers of the same size",
            names::ty(self.globals, from),
            names::ty(self.globals, to)
        );
        Ok(())
    }

    fn check_call(self, inst: Inst, arguments: Arguments) -> Rule {
        let Self { function, globals } = self;
        let callee = self.named_global(inst)?;
        let Some(signature) = check_global(globals, callee)?.signature() else {
            fail!("{} is not a function", names::global(globals, callee))
        };
        self.check_operand_count(inst, signature.parameters().len())?;
        for (&argument, &ty) in function.operands(inst).iter().zip(signature.parameters()) {
            let types = [function.type_of(argument), ty];
            let [found, expected] = match types.map(|ty| globals.pointer(ty)) {
                [Some((_, found)), Some((_, expected))]
                    if arguments == Arguments::AnyStorageClass =>
                {
                    [if are_alike(globals, found, expected) { expected } else { found }, expected]
                }
                _ => types,
            };
            check_same(globals, "an argument", found, expected)?;
        }
        check_same(globals, "the result", function.result_type(inst), signature.result())
    }

    fn check_return(self, inst: Inst) -> Rule {
        let found = match self.function.operands(inst) {
            [] => self.plain_operands::<0>(inst).map(|_| Type::VOID)?,
            _ => self.plain_operands::<1>(inst)?[0],
        };
        check_same(self.globals, "the value returned", found, self.function.return_type())
    }
}
