//! Keeps a promoted variable visible to a debugger.

use index_vec::{IndexVec, index_vec};
use phiweb_ir::numbers::debug;
use phiweb_ir::{Arg, Builder, Carried, Cursor, Function, Inst, Op, Operand, Type};

/// The `DebugScope` in force at each instruction, from before any was added.
#[derive(Default)]
pub(super) struct Scopes(IndexVec<Inst, Option<Inst>>);

impl Scopes {
    pub fn of(function: &Function) -> Self {
        let mut scopes = index_vec![None; function.inst_bound()];
        for block in function.blocks() {
            let mut scope = None;
            for inst in function.insts(block) {
                scopes[inst] = scope;
                let is_debug = function.op(inst) == Op::Debug && function.operands(inst).is_empty();
                match is_debug.then(|| function.carried_args(inst).nth(1)).flatten() {
                    Some(Arg::Word(debug::SCOPE)) => scope = Some(inst),
                    Some(Arg::Word(debug::NO_SCOPE)) => scope = None,
                    _ => {}
                }
            }
        }
        Self(scopes)
    }

    /// The scope in force just before `inst`. A new instruction shares that of the next old one.
    fn at(&self, function: &Function, inst: Inst) -> Option<Carried> {
        let mut onwards = std::iter::successors(Some(inst), |&inst| function.next_inst(inst));
        function.carried(onwards.find_map(|inst| self.0.get(inst).copied())??)
    }
}

/// The call that a scope was inlined at.
fn inlined_at(scope: Option<&Carried>) -> Option<&Arg> {
    scope?.args().get(3)
}

/// The `DebugValue` that stands for a `DebugDeclare`: it names a value where that named a variable.
#[derive(Clone)]
pub(super) struct Declaration {
    value: Carried,
    scope: Option<Carried>,
}

impl Declaration {
    /// None unless `inst` is a `DebugDeclare` of a whole variable.
    pub fn of(function: &Function, scopes: &Scopes, inst: Inst) -> Option<Self> {
        (function.op(inst) == Op::Debug && function.operands(inst).len() == 1).then_some(())?;
        let mut carried = function.carried(inst)?;
        let [_, Arg::Word(number @ debug::DECLARE), _, Arg::Operand, _] =
            &mut carried.args_mut()[..]
        else {
            return None;
        };
        *number = debug::VALUE;
        Some(Self { value: carried, scope: scopes.at(function, inst) })
    }

    /// Says that from `next` on, the variable's part at `path` holds `value`.
    ///
    /// A debugger tells the copies of an inlined variable apart by the scope in force. The caller
    /// writes a parameter, so there the variable's own scope is put in force for this one instruction.
    pub fn describe(
        &self,
        function: &mut Function,
        scopes: &Scopes,
        next: Inst,
        value: Operand,
        path: &[u32],
    ) {
        let around = scopes.at(function, next);
        let own =
            self.scope.as_ref().filter(|&own| inlined_at(Some(own)) != inlined_at(around.as_ref()));
        let mut build = Builder::new(function, Cursor::Before(next));
        let mut operands = vec![value];
        operands.extend(path.iter().map(|&index| Operand::from(build.constant(index))));
        let mut carried = self.value.clone();
        carried.args_mut().extend(path.iter().map(|_| Arg::Operand));
        if let Some(own) = own {
            build.carried(Op::Debug, Type::VOID, own, &[]);
        }
        build.carried(Op::Debug, Type::VOID, &carried, &operands);
        if let Some(own) = own {
            let restored = around.unwrap_or_else(|| {
                let mut no_scope = own.clone();
                no_scope.args_mut().truncate(1);
                no_scope.args_mut().push(Arg::Word(debug::NO_SCOPE));
                no_scope
            });
            build.carried(Op::Debug, Type::VOID, &restored, &[]);
        }
    }
}
