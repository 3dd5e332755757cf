//! Keeping debug information right: inlined code says where it was inlined, and the caller's scope
//! and line hold again after it.

use super::splice::Copied;
use super::template::CallSite;
use crate::opt::references;
use hashbrown::HashMap;
use phiweb_ir::numbers::{debug, op};
use phiweb_ir::{
    Arg, Carried, Cursor, Effects, Function, Global, GlobalDef, Globals, Inst, Instruction, Op,
    Type,
};

/// The debug instructions in force at some point of a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    scope: Option<Inst>,
    line: Option<Inst>,
}

impl Position {
    pub fn map(self, map: impl Fn(Inst) -> Inst) -> Self {
        Self { scope: self.scope.map(&map), line: self.line.map(&map) }
    }
}

/// An instruction of a debug information set.
struct Record {
    set: Global,
    number: u32,
    args: Vec<Arg>,
}

impl Record {
    fn to_carried(&self) -> Carried {
        let head = [Arg::Global(self.set), Arg::Word(self.number)];
        Carried::new(op::EXT_INST, Effects::empty(), [&head[..], &self.args].concat())
    }

    fn declare(&self, globals: &mut Globals) -> Global {
        globals.add(GlobalDef::Carried(Some(Type::VOID), self.to_carried()))
    }

    fn write(&self, function: &mut Function, inst: Inst) {
        let words = self.to_carried().to_words();
        function.replace(inst, Instruction::new(Op::Debug, Type::VOID, &[]).words(&words));
    }
}

pub(super) struct DebugInfo {
    /// The imported sets, and whether each takes numbers as constants rather than literals.
    sets: Vec<(Global, bool)>,
    line_constants: HashMap<u32, Global>,
    /// By set, the `DebugExpression` that does nothing.
    empty_expressions: HashMap<Global, Global>,
}

/// Where a `DebugGlobalVariable` has its linkage name, its variable and its flags. What comes before
/// is as in a `DebugLocalVariable`.
const LINKAGE_NAME: usize = 6;
const VARIABLE: usize = 7;
const FLAGS: usize = 8;

impl DebugInfo {
    pub fn new(globals: &Globals) -> Self {
        let sets = globals.iter().filter_map(|(global, def)| match def {
            GlobalDef::Carried(_, import) if import.opcode() == op::EXT_INST_IMPORT => {
                let Some(Arg::Text(name)) = import.args().first() else { return None };
                let takes_constants = name.starts_with("NonSemantic.Shader.DebugInfo.");
                (takes_constants || &**name == "OpenCL.DebugInfo.100")
                    .then_some((global, takes_constants))
            }
            _ => None,
        });
        Self {
            sets: sets.collect(),
            line_constants: HashMap::new(),
            empty_expressions: HashMap::new(),
        }
    }

    fn parse(&self, carried: &Carried) -> Option<Record> {
        let &[Arg::Global(set), Arg::Word(number), ref args @ ..] = carried.args() else {
            return None;
        };
        let is_known =
            carried.opcode() == op::EXT_INST && self.sets.iter().any(|known| known.0 == set);
        is_known.then(|| Record { set, number, args: args.to_vec() })
    }

    /// Scopes, lines and definitions name only globals. One with an operand is not understood.
    fn record(&self, function: &Function, inst: Inst) -> Option<Record> {
        let is_record = function.op(inst) == Op::Debug && function.operands(inst).is_empty();
        self.parse(&is_record.then(|| function.carried(inst))??)
    }

    pub fn defines_function(&self, function: &Function, inst: Inst) -> bool {
        self.record(function, inst)
            .is_some_and(|record| record.number == debug::FUNCTION_DEFINITION)
    }

    fn global_record(&self, globals: &Globals, global: Global) -> Option<Record> {
        let GlobalDef::Carried(_, carried) = globals.get(global)? else { return None };
        self.parse(carried)
    }

    /// By variable, a `DebugGlobalVariable` that describes it.
    pub fn variable_records(&self, globals: &Globals) -> HashMap<Global, Global> {
        let described = |(global, _)| {
            let record = self.global_record(globals, global)?;
            let is_variable = record.number == debug::GLOBAL_VARIABLE && record.args.len() > FLAGS;
            Some((is_variable.then(|| record.args[VARIABLE].global())??, global))
        };
        globals.iter().filter_map(described).collect()
    }

    /// If `global` is a `DebugFunction`, its set. In `OpenCL.DebugInfo.100` it names its function.
    pub fn set_of_function_record(&self, globals: &Globals, global: Global) -> Option<Global> {
        let GlobalDef::Carried(_, carried) = globals.get(global)? else { return None };
        (carried.args().get(1) == Some(&Arg::Word(debug::FUNCTION))).then_some(())?;
        Some(self.parse(carried)?.set)
    }

    /// By what a `DebugFunction` names, its set.
    pub fn described_functions(&self, globals: &Globals) -> HashMap<Global, Global> {
        let mut described = HashMap::new();
        for (global, _) in globals.iter() {
            if let Some(set) = self.set_of_function_record(globals, global) {
                references::in_global(globals, global, &mut |it| {
                    described.extend(it.global().zip(Some(set)))
                });
            }
        }
        described
    }

    /// Turns one of [`Self::variable_records`] into a `DebugLocalVariable`, and returns its `DebugDeclare`.
    pub fn make_local(&mut self, globals: &mut Globals, global: Global) -> Option<Carried> {
        let Record { set, mut args, .. } = self.global_record(globals, global)?;
        args.truncate(FLAGS + 1);
        args.drain(LINKAGE_NAME..FLAGS);
        let local = Record { set, number: debug::LOCAL_VARIABLE, args };
        globals.set(global, GlobalDef::Carried(Some(Type::VOID), local.to_carried()));
        let declare = || Record { set, number: debug::EXPRESSION, args: vec![] }.declare(globals);
        let expression = *self.empty_expressions.entry(set).or_insert_with(declare);
        let args = vec![Arg::Global(global), Arg::Operand, Arg::Global(expression)];
        Some(Record { set, number: debug::DECLARE, args }.to_carried())
    }

    /// Steps `position` over `inst`.
    pub fn advance(&self, position: &mut Position, function: &Function, inst: Inst) {
        match self.record(function, inst).map(|record| record.number) {
            Some(number @ (debug::SCOPE | debug::NO_SCOPE)) => {
                position.scope = (number == debug::SCOPE).then_some(inst)
            }
            Some(number @ (debug::LINE | debug::NO_LINE)) => {
                position.line = (number == debug::LINE).then_some(inst)
            }
            _ => {}
        }
    }

    /// Adjusts the debug instructions of a fresh copy.
    pub fn describe(
        &mut self,
        function: &mut Function,
        globals: &mut Globals,
        site: &CallSite,
        copy: &Copied<'_>,
    ) {
        if self.sets.is_empty() {
            return;
        }
        let call_record = self.describe_call(function, globals, site);
        let mut extended = HashMap::new();
        for inst in copy.template.insts.iter().map(|&inst| copy.inst(inst)) {
            let Some(mut record) = self.record(function, inst) else { continue };
            match (record.number, call_record) {
                (debug::FUNCTION_DEFINITION, _) => function.remove(inst),
                (debug::SCOPE, Some(call_record)) => {
                    let old = record.args.get(1).and_then(Arg::global);
                    let new = self.extend_chain(globals, old, call_record, &mut extended);
                    record.args.truncate(1);
                    record.args.push(Arg::Global(new));
                    record.write(function, inst);
                }
                _ => {}
            }
        }
        for inst in [site.position.scope, site.position.line].into_iter().flatten() {
            let words = function.words(inst).to_vec();
            let again = Instruction::new(Op::Debug, Type::VOID, &[]).words(&words);
            function.insert(Cursor::Before(copy.resumes_at), again);
        }
    }

    /// Declares the `DebugInlinedAt` of a call, if it is in a scope.
    fn describe_call(
        &mut self,
        function: &Function,
        globals: &mut Globals,
        site: &CallSite,
    ) -> Option<Global> {
        let Record { set, mut args, .. } = self.record(function, site.position.scope?)?;
        let line =
            site.position.line.and_then(|line| self.record(function, line)?.args.get(1).cloned());
        let line = line.filter(|line| line.global().is_some()).unwrap_or_else(|| {
            let number = function.location(site.call).map_or(0, |location| location.line());
            if self.sets.contains(&(set, false)) {
                return Arg::Word(number);
            }
            let declare = || globals.add(GlobalDef::Constant(number.into()));
            Arg::Global(*self.line_constants.entry(number).or_insert_with(declare))
        });
        args.insert(0, line);
        Some(Record { set, number: debug::INLINED_AT, args }.declare(globals))
    }

    /// A copy of the chain of `DebugInlinedAt`s from `first`, with `last` added at its end.
    fn extend_chain(
        &self,
        globals: &mut Globals,
        first: Option<Global>,
        last: Global,
        extended: &mut HashMap<Global, Global>,
    ) -> Global {
        let (mut links, mut next) = (Vec::new(), first);
        while let Some(link) = next.filter(|link| !extended.contains_key(link)) {
            let Some(record) = self.global_record(globals, link) else { break };
            // A link names only earlier ones, which also ends a malformed cycle.
            next = record.args.get(2).and_then(Arg::global).filter(|&outer| outer < link);
            links.push((link, record));
        }
        let mut outer = next.and_then(|link| extended.get(&link).copied()).unwrap_or(last);
        for (link, mut record) in links.into_iter().rev() {
            record.args.truncate(2);
            record.args.push(Arg::Global(outer));
            outer = record.declare(globals);
            extended.insert(link, outer);
        }
        outer
    }
}
