//! The instructions that are one operation of the IR with the same operands, for both directions.

use super::op;
use crate::Op;

macro_rules! pairs {
    (numbers { $($opcode:ident $op:ident,)* } booleans { $($logical:ident $same:ident,)* }) => {
        /// The operation for an opcode, and whether its operands are booleans.
        #[inline]
        pub const fn operation(opcode: u16) -> Option<(Op, bool)> {
            match opcode {
                $(op::$opcode => Some((Op::$op, false)),)*
                $(op::$logical => Some((Op::$same, true)),)*
                _ => None,
            }
        }

        /// The opcode for an operation on booleans or on numbers.
        #[inline(always)]
        pub const fn opcode(operation: Op, on_booleans: bool) -> Option<u16> {
            match (operation, on_booleans) {
                $((Op::$op, false) => Some(op::$opcode),)*
                $((Op::$same, true) => Some(op::$logical),)*
                (Op::IXor, true) => Some(op::LOGICAL_NOT_EQUAL),
                _ => None,
            }
        }
    };
}

pairs! {
    numbers {
        I_ADD IAdd, I_SUB ISub, I_MUL IMul, S_NEGATE INeg,
        S_DIV IDiv, U_DIV UDiv, S_REM IRem, S_MOD IMod, U_MOD UMod,
        BITWISE_AND IAnd, BITWISE_OR IOr, BITWISE_XOR IXor, NOT INot,
        SHIFT_LEFT_LOGICAL IShl, SHIFT_RIGHT_ARITHMETIC IShr, SHIFT_RIGHT_LOGICAL UShr,
        BIT_COUNT BitCount, BIT_REVERSE BitReverse,
        I_EQUAL IEq, I_NOT_EQUAL INe,
        S_LESS_THAN ILt, S_LESS_THAN_EQUAL ILe, S_GREATER_THAN IGt, S_GREATER_THAN_EQUAL IGe,
        U_LESS_THAN ULt, U_LESS_THAN_EQUAL ULe, U_GREATER_THAN UGt, U_GREATER_THAN_EQUAL UGe,
        F_ADD FAdd, F_SUB FSub, F_MUL FMul, F_DIV FDiv, F_REM FRem, F_MOD FMod, F_NEGATE FNeg,
        F_ORD_EQUAL FEq, F_ORD_NOT_EQUAL FNe,
        F_ORD_LESS_THAN FLt, F_ORD_LESS_THAN_EQUAL FLe,
        F_ORD_GREATER_THAN FGt, F_ORD_GREATER_THAN_EQUAL FGe,
        F_UNORD_EQUAL FEqU, F_UNORD_NOT_EQUAL FNeU,
        F_UNORD_LESS_THAN FLtU, F_UNORD_LESS_THAN_EQUAL FLeU,
        F_UNORD_GREATER_THAN FGtU, F_UNORD_GREATER_THAN_EQUAL FGeU,
        IS_NAN IsNan, IS_INF IsInf,
        S_CONVERT IToI, U_CONVERT UToU, F_CONVERT FToF,
        CONVERT_S_TO_F IToF, CONVERT_U_TO_F UToF, CONVERT_F_TO_S FToI, CONVERT_F_TO_U FToU,
        DOT Dot, VECTOR_EXTRACT_DYNAMIC ExtractDynamic, VECTOR_INSERT_DYNAMIC InsertDynamic,
    }
    booleans {
        LOGICAL_AND IAnd, LOGICAL_OR IOr, LOGICAL_NOT INot, LOGICAL_EQUAL IEq,
        LOGICAL_NOT_EQUAL INe, ALL All, ANY Any,
    }
}

/// The operation for an opcode that takes two numbers and asks nothing more of their types than the IR does.
#[inline]
pub const fn binary(opcode: u16) -> Option<Op> {
    const TABLE: [Option<Op>; 256] = {
        let (mut table, mut opcode) = ([None; _], op::I_ADD);
        while opcode <= op::BITWISE_AND {
            if let Some((operation, _)) = operation(opcode)
                && matches!(opcode, op::I_ADD..=op::F_MOD | op::I_EQUAL..=op::BITWISE_AND)
                && !matches!(opcode, op::U_DIV | op::U_MOD)
            {
                table[opcode as usize] = Some(operation);
            }
            opcode += 1;
        }
        table
    };
    let table = &TABLE;
    if (opcode as usize) < table.len() { table[opcode as usize] } else { None }
}

/// For an operation that [`binary`] gives: its opcode on numbers, and that on booleans if it has one.
#[inline(always)]
pub fn binary_opcodes(operation: Op) -> Option<[u16; 2]> {
    static TABLE: [Option<[u16; 2]>; Op::ALL.len()] = {
        let (mut table, mut on_numbers) = ([None; _], op::I_ADD);
        while on_numbers <= op::BITWISE_AND {
            if let Some(operation) = binary(on_numbers) {
                table[operation as usize] = match opcode(operation, true) {
                    Some(on_booleans) => Some([on_numbers, on_booleans]),
                    None => Some([on_numbers; 2]),
                };
            }
            on_numbers += 1;
        }
        table
    };
    TABLE[operation as usize]
}
