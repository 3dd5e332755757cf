//! Adapters that replay a script, so that each mistake is one edit of a sound one.

use phiweb_cfg::{AdapterError, Rules, validate_ssa, validate_variables};
use phiweb_core::*;
use proptest::prelude::*;

use crate::graphs::for_all;
use crate::ssa_code::ssa_code;
use Call::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Parameter(u32),
    Phi(u32),
    /// A predecessor and a value.
    Source(u32, u32),
    EntrySource(u32),
    Instruction,
    Copy(u32, u32),
    Terminator,
    Read(u32),
    DebugRead(u32),
    Define(u32),
    /// A slot, a phi and a value.
    Pass(usize, u32, u32),
    /// A variable and a value.
    Load(u32, u32),
    Write(u32, u32),
    /// A predecessor and a variable.
    ReadAtEnd(u32, u32),
}

#[derive(Clone, Debug)]
struct Script {
    entry: u32,
    listed: Vec<u32>,
    targets: Vec<Vec<u32>>,
    calls: Vec<Vec<Call>>,
    block_bound: usize,
    /// Of values and of variables.
    bound: usize,
    initial: Option<u32>,
    origin: Option<u32>,
}

/// Block 0 forks to 1 and 2, and 1 leads to 2.
fn triangle(calls: [&[Call]; 3]) -> Script {
    Script {
        entry: 0,
        listed: vec![0, 1, 2],
        targets: vec![vec![1, 2], vec![2], vec![]],
        calls: calls.map(<[Call]>::to_vec).into(),
        block_bound: 3,
        bound: 4,
        initial: None,
        origin: None,
    }
}

fn with_phi() -> Script {
    triangle([
        &[Parameter(0), Terminator, Read(0)],
        &[Instruction, Read(0), Define(1)],
        &[Phi(2), Source(0, 0), Source(1, 1), Copy(3, 2)],
    ])
}

fn with_variable() -> Script {
    triangle([&[Write(0, 9)], &[Load(0, 1), Write(1, 1)], &[ReadAtEnd(1, 1), Load(1, 2)]])
}

impl Graph for Script {
    fn block_bound(&self) -> usize {
        self.block_bound
    }

    fn entry(&self) -> Block {
        Block::from_raw(self.entry)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.targets[block.index()].iter().copied().map(Block::from_raw)
    }
}

impl Program for Script {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.listed.iter().copied().map(Block::from_raw)
    }
}

impl Ssa for Script {
    fn value_bound(&self) -> usize {
        self.bound
    }

    fn scan_block(&self, block: Block, visitor: &mut impl SsaVisitor) {
        let (value, site) = (Value::from_raw, Site::default());
        let argument = |id| Argument::Value(value(id));
        for &call in &self.calls[block.index()] {
            match call {
                Parameter(id) => visitor.parameter(value(id)),
                Phi(id) => visitor.phi(value(id)),
                Source(from, id) => visitor.phi_source(Block::from_raw(from), argument(id), site),
                EntrySource(id) => visitor.entry_source(argument(id), site),
                Instruction => visitor.instruction(),
                Copy(to, from) => visitor.copy(value(to), value(from), site),
                Terminator => visitor.terminator(),
                Read(id) => visitor.read(value(id), site),
                DebugRead(id) => visitor.debug_read(value(id), site),
                Define(id) => visitor.define(value(id)),
                Pass(slot, phi, id) => visitor.edge_argument(slot, value(phi), argument(id), site),
                _ => {}
            }
        }
    }
}

impl Variables for Script {
    fn variable_bound(&self) -> usize {
        self.bound
    }

    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
        let (variable, value, site) = (Variable::from_raw, Value::from_raw, Site::default());
        for &call in &self.calls[block.index()] {
            match call {
                Load(from, id) => visitor.load(variable(from), value(id), site),
                Write(to, id) => visitor.write(variable(to), value(id)),
                ReadAtEnd(from, id) => {
                    visitor.read_at_end(Block::from_raw(from), variable(id), site)
                }
                _ => {}
            }
        }
    }

    fn initial_value(&self, _: Variable) -> Option<Value> {
        self.initial.map(Value::from_raw)
    }

    fn origin(&self, _: Value) -> Origin {
        self.origin.map_or(Origin::Unknown, |block| Origin::Block(Block::from_raw(block)))
    }
}

/// An edit, and how the message about it starts.
type Case = (fn(&mut Script), &'static str);

fn expect(sound: Script, validate: fn(&Script) -> Result<(), AdapterError>, cases: &[Case]) {
    assert_eq!(validate(&sound), Ok(()));
    for (edit, expected) in cases {
        let mut script = sound.clone();
        edit(&mut script);
        let message = validate(&script).map_or_else(|error| error.to_string(), |()| "ok".into());
        assert!(message.starts_with(expected), "{message}\nis not\n{expected}");
    }
}

#[test]
#[rustfmt::skip]
fn mistakes_in_the_graph() {
    let cases: &[Case] = &[
        (|s| s.block_bound = usize::MAX, "`Graph::block_bound` gives"),
        (|s| (s.block_bound, s.bound) = (u32::MAX as usize, u32::MAX as usize), "ok"),
        (|s| s.block_bound = 2, "in block2, `Program::blocks` names block2, but ids must be below"),
        (|s| s.listed.push(1), "in block1, `Program::blocks` lists block1 twice"),
        (|s| s.listed.clear(), "in block0, `Graph::entry` names block0, but `Program::blocks`"),
        (|s| s.entry = 7, "in block7, `Graph::entry` names block7, but ids"),
        (|s| s.listed = vec![0, 2], "in block0, `Graph::successors` names block1, but `Program"),
        (|s| s.targets[1].push(3), "in block1, `Graph::successors` names block3, but ids"),
    ];
    expect(with_phi(), validate_ssa, cases);
    expect(with_variable(), validate_variables, cases);
}

#[test]
#[rustfmt::skip]
fn mistakes_in_ssa_code() {
    expect(with_phi(), validate_ssa, &[
        (|s| s.bound = usize::MAX, "`Ssa::value_bound` gives"),
        (|s| s.bound = 3, "in block2, `SsaVisitor::copy` names value3, but ids"),
        (|s| s.calls[1].push(DebugRead(4)), "in block1, `SsaVisitor::debug_read` names value4"),
        (|s| s.calls[1].push(DebugRead(3)), "ok"),
        (|s| s.calls[0][1] = Instruction, "in block0, `SsaVisitor::terminator` is not called"),
        (|s| s.calls[0].push(Terminator), "in block0, `SsaVisitor::terminator` is called out of"),
        (|s| s.calls[0].push(Instruction), "in block0, `SsaVisitor::instruction` is called out of"),
        (|s| s.calls[1][0] = Parameter(3), "in block1, `SsaVisitor::parameter` is called out of"),
        (|s| s.calls[1].push(Phi(3)), "in block1, `SsaVisitor::phi` is called out of"),
        (|s| s.calls[1].swap(1, 2), "in block1, `SsaVisitor::read` is called out of"),
        (|s| s.calls[1].swap(0, 2), "in block1, `SsaVisitor::define` is called out of"),
        (|s| s.calls[2].push(Read(0)), "in block2, `SsaVisitor::read` is called out of"),
        (|s| s.calls[2].swap(0, 1), "in block2, `SsaVisitor::phi_source` is called out of"),
        (|s| s.calls[2][1] = EntrySource(0), "in block2, `SsaVisitor::entry_source` is called out"),
        (|s| s.calls[2][1] = Source(2, 0), "in block2, `SsaVisitor::phi_source` names block2, which"),
        (|s| s.calls[2][1] = Source(1, 0), "in block2, `SsaVisitor::phi_source` gives value2 a second"),
        (|s| s.calls[2][1] = Source(1, 1), "ok"),
        (|s| s.calls[2][1] = Source(0, 1), "in block2, `SsaVisitor::phi_source` uses value1, but its"),
        (|s| s.calls[1].push(Pass(0, 2, 1)), "ok"),
        (|s| s.calls[1].push(Pass(0, 2, 0)), "in block1, `SsaVisitor::edge_argument` gives value2"),
        (|s| s.calls[1].push(Pass(1, 2, 1)), "in block1, `SsaVisitor::edge_argument` names slot 1"),
        (|s| s.calls[0].push(Pass(0, 2, 0)), "in block0, `SsaVisitor::edge_argument` passes to value2"),
        (|s| s.calls[1].insert(0, Pass(0, 2, 0)), "in block1, `SsaVisitor::instruction` is called"),
        (|s| s.calls[1].push(Define(0)), "in block1, `SsaVisitor::define` defines value0, as block0"),
        (|s| s.calls[1][1] = Read(1), "in block1, `SsaVisitor::read` uses value1, but its"),
        (|s| s.calls[2][3] = Copy(3, 3), "in block2, `SsaVisitor::copy` uses value3, but its"),
        (|s| s.calls[0][0] = Instruction, "in block0, `SsaVisitor::read` uses value0 at operand 0"),
    ]);
}

#[test]
#[rustfmt::skip]
fn mistakes_in_code_with_variables() {
    expect(with_variable(), validate_variables, &[
        (|s| s.bound = usize::MAX, "`Variables::variable_bound` gives"),
        (|s| s.bound = 1, "in block1, `AccessVisitor::write` names variable1, but ids"),
        (|s| s.calls[1].push(ReadAtEnd(2, 0)), "in block1, `AccessVisitor::read_at_end` names block2"),
        (|s| s.calls[1].push(ReadAtEnd(1, 0)), "ok"),
        (|s| s.calls[2].push(Load(0, 1)), "in block2, `AccessVisitor::load` defines value1, as"),
        (|s| s.calls[2].push(Load(0, u32::MAX)), "in block2, `AccessVisitor::load` has the result"),
        (|s| s.calls[1].swap(0, 1), "in block1, `AccessVisitor::write` uses value1, but its"),
        (|s| s.calls[2].push(Write(0, 1)), "in block2, `AccessVisitor::write` uses value1, but its"),
        (|s| s.origin = Some(0), "ok"),
        (|s| s.origin = Some(1), "in block0, `Variables::origin` uses value9, but its"),
        (|s| s.origin = Some(3), "in block0, `Variables::origin` names block3"),
        (|s| s.initial = Some(2), "`Variables::initial_value` gives value2 for variable0"),
    ]);
}

#[test]
fn the_checkers_allow_what_the_traits_allow() {
    let mut script = with_phi();
    script.calls[0] = vec![];
    assert_eq!(Rules::Dominance.validate_ssa(&script), Ok(()));
    for_all(ssa_code(true), |code| assert_eq!(Rules::Dominance.validate_ssa(&code), Ok(())));
    for_all(ssa_code(false), |code| assert_eq!(Rules::Shape.validate_ssa(&code), Ok(())));
}

/// The script itself panics if it is asked about a block that it does not list.
#[test]
fn any_calls_at_all_get_a_verdict_that_names_a_method() {
    let id = || prop_oneof![9 => 0..4u32, 1 => Just(u32::MAX)];
    let call = (0..14usize, id(), id()).prop_map(|(kind, a, b)| {
        let ssa = [Parameter(a), Phi(a), Source(a, b), EntrySource(a), Instruction, Copy(a, b)];
        let rest = [Terminator, Read(a), DebugRead(a), Define(a), Pass(a as usize, b, a)];
        [&ssa[..], &rest, &[Load(a, b), Write(a, b), ReadAtEnd(a, b)]].concat()[kind]
    });
    let block = (prop::collection::vec(id(), 0..2), prop::collection::vec(call, 0..3));
    for_all((prop::collection::vec(block, 3), id(), id()), |(blocks, bound, origin)| {
        let (targets, calls) = blocks.into_iter().unzip();
        let (bound, origin) = (bound as usize, Some(origin));
        let script = Script { targets, calls, bound, origin, ..with_phi() };
        for error in [validate_ssa(&script), validate_variables(&script)].map(Result::err) {
            assert!(error.is_none_or(|error| error.to_string().contains(error.method())));
        }
    });
}

#[test]
#[cfg(target_pointer_width = "64")]
fn no_number_is_cut_to_32_bits() {
    let makers: [fn(usize); 6] = [
        |number| _ = Block::new(number),
        |number| _ = Value::new(number),
        |number| _ = Variable::new(number),
        |number| _ = Site::new(number, 0),
        |number| _ = Site::new(0, number),
        |number| _ = Edge::new(Block::new(0), number),
    ];
    for make in makers {
        make(u32::MAX as usize);
        assert!(std::panic::catch_unwind(|| make(1 << 32)).is_err());
    }
}
