//! Keeps a promoted variable visible to a debugger.

use phiweb_ir::numbers::debug;
use phiweb_ir::{Arg, Builder, Carried, Cursor, Function, Inst, Op, Operand, Type};

/// The `DebugValue` that stands for a `DebugDeclare`: it names a value where that named a variable.
#[derive(Clone)]
pub(super) struct Declaration(Carried);

impl Declaration {
    /// None unless `inst` is a `DebugDeclare` of a whole variable.
    pub fn of(function: &Function, inst: Inst) -> Option<Self> {
        (function.op(inst) == Op::Debug && function.operands(inst).len() == 1).then_some(())?;
        let mut carried = function.carried(inst)?;
        let [_, Arg::Word(number @ debug::DECLARE), _, Arg::Operand, _] =
            &mut carried.args_mut()[..]
        else {
            return None;
        };
        *number = debug::VALUE;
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
