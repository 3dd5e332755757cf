//! The one table of operations, read by the parser, printer, verifier, folder and interpreter.

use crate::Effects;

/// What a numeric operand or result may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// Booleans.
    Bool,
    /// Integers of either signedness, as wide as the instruction's other `Int`s.
    Int,
    /// Integers or booleans, as wide as the instruction's other `Bits`.
    Bits,
    /// Floats as wide as the instruction's other `Float`s.
    Float,
    /// Integers or floats, as wide as the instruction's other `Number`s.
    Number,
    /// Integers of any width.
    AnyInt,
    /// Floats of any width.
    AnyFloat,
}

/// How an operation's operands and result are shaped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// Numeric operands with as many lanes as the result, each lane computed alone.
    LaneWise(&'static [Class], Class),
    /// Numeric operands with equally many lanes, and a scalar result.
    Reduction(&'static [Class], Class),
    /// Rules of its own, stated at the operation.
    Special,
    /// Ends a block. Rules of its own, stated at the operation.
    Terminator,
}

const PURE: Effects = Effects::empty();
const TRAP: Effects = Effects::MAY_TRAP;
const READ: Effects = Effects::READS.union(Effects::MAY_TRAP);
const WRITE: Effects = Effects::WRITES.union(Effects::MAY_TRAP);
const UPDATE: Effects = READ.union(WRITE);
const ALL: Effects = Effects::all();

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $name:literal $form:expr, $effects:expr $(, $commutes:ident)?;)*) => {
        /// An operation. *Words* are its literal operands: see [`Function::words`](crate::Function::words).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            /// Every operation.
            pub const ALL: &[Op] = &[$(Op::$op),*];

            /// The name in the text format.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// The operation with this name in the text format.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Op::$op),)*
                    _ => None,
                }
            }

            /// The shape of the operands and result.
            #[inline]
            pub fn form(self) -> Form {
                use {Class::*, Form::*};
                static FORMS: &[Form] = &[$($form),*];
                FORMS[self as usize]
            }

            /// Whether the first two operands may be exchanged.
            #[inline]
            pub fn is_commutative(self) -> bool {
                static COMMUTATIVE: &[bool] = &[$(false $(|| $commutes)?),*];
                COMMUTATIVE[self as usize]
            }

            #[inline]
            pub(crate) fn effects(self) -> Effects {
                static EFFECTS: &[Effects] = &[$($effects),*];
                EFFECTS[self as usize]
            }
        }
    };
}

const COMMUTES: bool = true;

operations! {
    /// A function parameter. It belongs to the entry block but is not in its list.
    Param "param" Special, PURE;
    /// A numeric constant. Words: low then high half of each lane.
    Const "const" Special, PURE;
    /// An undefined value of any type.
    Undef "undef" Special, PURE;
    /// A module-level constant, or the address of a global variable. Words: the global.
    Global "global" Special, PURE;
    /// A copy of one operand of any type.
    Mov "mov" Special, PURE;
    /// Joins the lanes of its operands, which have the result's lane type.
    Vec "vec" Special, PURE;
    /// One operand for each distinct predecessor, read at its end. Words: the predecessors.
    Phi "phi" Special, PURE;
    /// Condition, if true, if false; lane by lane. Other types than numeric ones take one `bool`.
    Select "select" Special, PURE;

    /// Wrapping addition.
    IAdd "iadd" LaneWise(&[Int, Int], Int), PURE, COMMUTES;
    /// Wrapping subtraction.
    ISub "isub" LaneWise(&[Int, Int], Int), PURE;
    /// Wrapping multiplication.
    IMul "imul" LaneWise(&[Int, Int], Int), PURE, COMMUTES;
    /// The high half of the unsigned product.
    UMulHigh "umulhi" LaneWise(&[Int, Int], Int), PURE, COMMUTES;
    /// Wrapping negation.
    INeg "ineg" LaneWise(&[Int], Int), PURE;
    /// Signed division, rounded towards zero.
    IDiv "idiv" LaneWise(&[Int, Int], Int), TRAP;
    /// Unsigned division.
    UDiv "udiv" LaneWise(&[Int, Int], Int), TRAP;
    /// Signed remainder with the dividend's sign.
    IRem "irem" LaneWise(&[Int, Int], Int), TRAP;
    /// Signed remainder with the divisor's sign.
    IMod "imod" LaneWise(&[Int, Int], Int), TRAP;
    /// Unsigned remainder.
    UMod "umod" LaneWise(&[Int, Int], Int), TRAP;
    /// Bitwise or logical and.
    IAnd "iand" LaneWise(&[Bits, Bits], Bits), PURE, COMMUTES;
    /// Bitwise or logical or.
    IOr "ior" LaneWise(&[Bits, Bits], Bits), PURE, COMMUTES;
    /// Bitwise or logical exclusive or.
    IXor "ixor" LaneWise(&[Bits, Bits], Bits), PURE, COMMUTES;
    /// Bitwise or logical not.
    INot "inot" LaneWise(&[Bits], Bits), PURE;
    /// Left shift. A count of the width or more gives an undefined result, as in the other shifts.
    IShl "ishl" LaneWise(&[Int, AnyInt], Int), PURE;
    /// Arithmetic right shift.
    IShr "ishr" LaneWise(&[Int, AnyInt], Int), PURE;
    /// Logical right shift.
    UShr "ushr" LaneWise(&[Int, AnyInt], Int), PURE;
    /// The number of bits set.
    BitCount "bitcount" LaneWise(&[Int], AnyInt), PURE;
    /// The bits in reverse order.
    BitReverse "bitreverse" LaneWise(&[Int], Int), PURE;

    /// Equal integers or booleans.
    IEq "ieq" LaneWise(&[Bits, Bits], Bool), PURE, COMMUTES;
    /// Unequal integers or booleans.
    INe "ine" LaneWise(&[Bits, Bits], Bool), PURE, COMMUTES;
    /// Signed `<`.
    ILt "ilt" LaneWise(&[Int, Int], Bool), PURE;
    /// Signed `<=`.
    ILe "ile" LaneWise(&[Int, Int], Bool), PURE;
    /// Signed `>`.
    IGt "igt" LaneWise(&[Int, Int], Bool), PURE;
    /// Signed `>=`.
    IGe "ige" LaneWise(&[Int, Int], Bool), PURE;
    /// Unsigned `<`.
    ULt "ult" LaneWise(&[Int, Int], Bool), PURE;
    /// Unsigned `<=`.
    ULe "ule" LaneWise(&[Int, Int], Bool), PURE;
    /// Unsigned `>`.
    UGt "ugt" LaneWise(&[Int, Int], Bool), PURE;
    /// Unsigned `>=`.
    UGe "uge" LaneWise(&[Int, Int], Bool), PURE;

    /// Addition.
    FAdd "fadd" LaneWise(&[Float, Float], Float), PURE, COMMUTES;
    /// Subtraction.
    FSub "fsub" LaneWise(&[Float, Float], Float), PURE;
    /// Multiplication.
    FMul "fmul" LaneWise(&[Float, Float], Float), PURE, COMMUTES;
    /// Division.
    FDiv "fdiv" LaneWise(&[Float, Float], Float), PURE;
    /// Remainder with the dividend's sign.
    FRem "frem" LaneWise(&[Float, Float], Float), PURE;
    /// Remainder with the divisor's sign.
    FMod "fmod" LaneWise(&[Float, Float], Float), PURE;
    /// Flips the sign.
    FNeg "fneg" LaneWise(&[Float], Float), PURE;
    /// `a * b + c`, fused.
    FFma "ffma" LaneWise(&[Float, Float, Float], Float), PURE, COMMUTES;

    /// `==`, false for NaN.
    FEq "feq" LaneWise(&[Float, Float], Bool), PURE, COMMUTES;
    /// `!=`, false for NaN.
    FNe "fne" LaneWise(&[Float, Float], Bool), PURE, COMMUTES;
    /// `<`, false for NaN.
    FLt "flt" LaneWise(&[Float, Float], Bool), PURE;
    /// `<=`, false for NaN.
    FLe "fle" LaneWise(&[Float, Float], Bool), PURE;
    /// `>`, false for NaN.
    FGt "fgt" LaneWise(&[Float, Float], Bool), PURE;
    /// `>=`, false for NaN.
    FGe "fge" LaneWise(&[Float, Float], Bool), PURE;
    /// `==`, true for NaN.
    FEqU "fequ" LaneWise(&[Float, Float], Bool), PURE, COMMUTES;
    /// `!=`, true for NaN.
    FNeU "fneu" LaneWise(&[Float, Float], Bool), PURE, COMMUTES;
    /// `<`, true for NaN.
    FLtU "fltu" LaneWise(&[Float, Float], Bool), PURE;
    /// `<=`, true for NaN.
    FLeU "fleu" LaneWise(&[Float, Float], Bool), PURE;
    /// `>`, true for NaN.
    FGtU "fgtu" LaneWise(&[Float, Float], Bool), PURE;
    /// `>=`, true for NaN.
    FGeU "fgeu" LaneWise(&[Float, Float], Bool), PURE;
    /// Whether the operand is a NaN.
    IsNan "isnan" LaneWise(&[Float], Bool), PURE;
    /// Whether the operand is an infinity.
    IsInf "isinf" LaneWise(&[Float], Bool), PURE;

    /// Sign-extends or truncates.
    IToI "i2i" LaneWise(&[Int], AnyInt), PURE;
    /// Zero-extends or truncates.
    UToU "u2u" LaneWise(&[Int], AnyInt), PURE;
    /// Changes a float's width.
    FToF "f2f" LaneWise(&[Float], AnyFloat), PURE;
    /// Signed integer to float.
    IToF "i2f" LaneWise(&[Int], Float), PURE;
    /// Unsigned integer to float.
    UToF "u2f" LaneWise(&[Int], Float), PURE;
    /// Float to signed integer, rounded towards zero; undefined out of range.
    FToI "f2i" LaneWise(&[Float], Int), TRAP;
    /// Float to unsigned integer, rounded towards zero; undefined out of range.
    FToU "f2u" LaneWise(&[Float], Int), TRAP;
    /// The same bits as another kind.
    Bitcast "bitcast" LaneWise(&[Number], Number), PURE;
    /// The same bits in another number of lanes, the first lane lowest.
    Repack "repack" Special, PURE;

    /// The dot product.
    Dot "dot" Reduction(&[Float, Float], Float), PURE, COMMUTES;
    /// Whether every lane is true.
    All "all" Reduction(&[Bool], Bool), PURE;
    /// Whether some lane is true.
    Any "any" Reduction(&[Bool], Bool), PURE;

    /// A struct, array or matrix, from one operand for each part.
    Construct "construct" Special, PURE;
    /// A part of a struct, array or matrix. Words: the path, which may end at a vector's lane.
    Extract "extract" Special, PURE;
    /// The first operand, with the part at a path replaced by the second. Words: as for `Extract`.
    Insert "insert" Special, PURE;
    /// Vector, index: one lane, undefined out of range.
    ExtractDynamic "extract_dynamic" Special, PURE;
    /// Vector, scalar, index: the vector with one lane replaced, undefined out of range.
    InsertDynamic "insert_dynamic" Special, PURE;

    /// The address of a local variable, in the entry block. An operand is its initializer.
    Variable "variable" Special, PURE;
    /// Pointer, then indices: the address of a part.
    AccessChain "access_chain" Special, PURE;
    /// Reads through a pointer. Words, if any: SPIR-V's memory operands, whose ids are further operands.
    Load "load" Special, READ;
    /// Pointer, value. Words and further operands as for `Load`.
    Store "store" Special, WRITE;
    /// Target pointer, source pointer. Words and further operands as for `Load`.
    CopyMemory "copy_memory" Special, UPDATE;
    /// Calls a function with the operands. Words: the function's global.
    Call "call" Special, ALL;
    /// Outputs its operand.
    Emit "emit" Special, Effects::WRITES;

    /// Reads a scalar or vector input at an offset. Words: the base.
    LoadInput "load_input" Special, TRAP;
    /// Reads a uniform likewise.
    LoadUniform "load_uniform" Special, TRAP;
    /// Reads an output back likewise.
    LoadOutput "load_output" Special, READ;
    /// Offset, value: writes an output. Words: the base, and the first lane written.
    StoreOutput "store_output" Special, WRITE;
    /// A built-in input, or with an index one of its elements. Words: SPIR-V's number for it.
    SystemValue "system_value" Special, READ;
    /// Byte offset, then any data: acts on a counter and gives its old value. Words: the opcode of
    /// SPIR-V's atomic instruction, and the buffer.
    AtomicCounter "atomic_counter" Special, ALL;

    /// A SPIR-V instruction that the IR does not model. Words: a [`Carried`](crate::Carried).
    Carried "spirv" Special, ALL;
    /// Non-semantic debug information, carried likewise. It keeps no operand alive, and goes when one goes.
    Debug "debug" Special, PURE;

    /// Words: the target.
    Jump "jump" Terminator, Effects::WRITES;
    /// Branches on a `bool`. Words: the two targets, then two weights or none.
    Branch "br" Terminator, Effects::WRITES;
    /// Branches on an integer. Words: the default, each case's target, then each literal's low and high half.
    Switch "switch" Terminator, Effects::WRITES;
    /// Returns its operand, if it has one.
    Return "ret" Terminator, Effects::WRITES;
    /// Never reached.
    Unreachable "unreachable" Terminator, Effects::WRITES;
    /// Ends the invocation, as `OpKill` does. Words: a [`Carried`](crate::Carried).
    Exit "exit" Terminator, ALL;
}

impl Op {
    /// Whether the operation ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        // The table lists them last.
        self as u8 >= Op::Jump as u8
    }

    /// Whether the result is known on entry: a parameter, a constant, undefined or a global.
    #[inline]
    pub fn is_leaf(self) -> bool {
        matches!(self, Op::Param | Op::Const | Op::Undef | Op::Global)
    }

    /// Whether the operation is for back ends, and has no SPIR-V form.
    pub fn is_intrinsic(self) -> bool {
        (Op::LoadInput as u8..=Op::AtomicCounter as u8).contains(&(self as u8))
    }

    /// Whether the words are a [`Carried`](crate::Carried).
    #[inline]
    pub fn is_carried(self) -> bool {
        matches!(self, Op::Carried | Op::Debug | Op::Exit)
    }

    /// Whether, under a write mask, the operation gives one lane for each lane written. The others
    /// give all the register's lanes, and the mask picks among them.
    #[inline]
    pub fn follows_mask(self) -> bool {
        matches!(self, Op::Const | Op::Undef | Op::Mov | Op::Vec | Op::Phi | Op::Select)
            || matches!(self.form(), Form::LaneWise(..))
    }
}
