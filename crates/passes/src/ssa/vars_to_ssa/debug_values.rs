//! Keeps a promoted variable visible to a debugger.

use phiweb_ir::{Arg, Builder, Carried, Cursor, Function, Inst, Op, Operand, Type};

/// SPIR-V's three sets of debug information number these alike.
const DEBUG_DECLARE: u32 = 28;
const DEBUG_VALUE: u32 = 29;

/// The `DebugValue` that stands for a `DebugDeclare`: it names a value where that named a variable.
#[derive(Clone)]
pub(super) struct Declaration(Carried);

impl Declaration {
    /// None unless `inst` is a `DebugDeclare` of a whole variable.
    pub fn of(function: &Function, inst: Inst) -> Option<Self> {
        (function.op(inst) == Op::Debug && function.operands(inst).len() == 1).then_some(())?;
        let mut carried = function.carried(inst)?;
        let [_, Arg::Word(number @ DEBUG_DECLARE), _, Arg::Operand, _] =
            &mut carried.args_mut()[..]
        else {
            return None;
        };
        *number = DEBUG_VALUE;
        Some(Self(carried))
    }

    /// Says that from `cursor` on, the variable's part at `path` holds `value`.
    pub fn describe(
        &self,
        function: &mut Function,
        cursor: Cursor,
        value: Operand,
        path: &[u32],
    ) -> Inst {
        let mut build = Builder::new(function, cursor);
        let mut operands = vec![value];
        operands.extend(path.iter().map(|&index| Operand::from(build.constant(index))));
        let mut carried = self.0.clone();
        carried.args_mut().extend(path.iter().map(|_| Arg::Operand));
        build.carried(Op::Debug, Type::VOID, &carried, &operands)
    }
}
