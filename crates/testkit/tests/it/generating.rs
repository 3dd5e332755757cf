//! Generated programs are valid, end, are mostly defined, and have the features asked for and no others.

use phiweb_cfg::{Cfg, Loops};
use phiweb_check::{FaultKind, Verifier, verify};
use phiweb_core::{Graph, Program as _};
use phiweb_ir::{Function, Inst, Op, parse};
use phiweb_testkit::{Features, Program, config, graphs, programs};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

type Sign = fn(&Function) -> bool;

fn sample(features: Features, count: u64) -> impl Iterator<Item = Program> {
    let programs = programs(features);
    (0..count).map(move |seed| programs.generate(seed))
}

fn any_inst(function: &Function, wanted: impl Fn(Inst) -> bool) -> bool {
    function.all_insts().any(wanted)
}

fn has_op(function: &Function, op: Op) -> bool {
    any_inst(function, |inst| function.op(inst) == op)
}

fn is_irreducible(graph: &impl Graph) -> bool {
    let loops = Loops::new(&Cfg::new(graph));
    loops.iter().any(|found| loops.is_irreducible(found))
}

fn repeats_an_edge(graph: &impl Graph) -> bool {
    let cfg = Cfg::new(graph);
    let mut lists = cfg.blocks().iter().map(|&block| cfg.predecessors(block));
    lists.any(|edges| edges.windows(2).any(|pair| pair[0].from() == pair[1].from()))
}

#[test]
fn programs_verify_end_and_are_mostly_defined() {
    let presets = [
        Features::empty(),
        Features::SSA_PROGRAMS,
        Features::REGISTER_PROGRAMS,
        Features::MEMORY_PROGRAMS,
        Features::all(),
    ];
    for features in presets {
        let (mut runs, mut ended, mut results, mut defined) = (0, 0, 0, 0);
        for program in sample(features, 300) {
            verify(program.module()).unwrap_or_else(|error| panic!("{error}\n{program}"));
            for outcome in program.outcomes() {
                let kind = outcome.fault().map(|fault| fault.kind());
                assert!(
                    matches!(kind, None | Some(FaultKind::UndefinedBehaviour)),
                    "{kind:?}\n{program}"
                );
                runs += 1;
                ended += usize::from(kind.is_none());
                results += outcome.emitted().len();
                defined += outcome.emitted().iter().filter(|data| data.is_defined()).count();
            }
        }
        println!("{ended} of {runs} runs end, {defined} of {results} results are defined");
        assert!(ended * 100 >= runs * 85 && defined * 100 >= results * 85 && results >= 3 * runs);
    }
}

#[test]
fn programs_survive_printing_and_parsing() {
    for program in sample(Features::all(), 100) {
        let text = program.module().to_string();
        let parsed = parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(parsed.to_string(), text);
    }
}

#[test]
fn a_feature_appears_when_allowed_and_only_then() {
    let signs: [(Features, Sign); 15] = [
        (Features::PHIS, |f| has_op(f, Op::Phi)),
        (Features::REGISTERS, |f| f.registers().next().is_some()),
        (Features::ARRAY_REGISTERS, |f| f.registers().any(|at| f.array_length(at).is_some())),
        (Features::PHIS_OVER_REGISTERS, |f| {
            let reads = |inst| f.operands(inst).iter().any(|read| read.register().is_some());
            any_inst(f, |inst| f.op(inst) == Op::Phi && (f.result(inst).is_none() || reads(inst)))
        }),
        (Features::VECTORS, |f| {
            any_inst(f, |inst| f.destination(inst).is_some_and(|to| to.mask().is_some()))
        }),
        (Features::LOOPS, |f| Loops::new(&Cfg::new(f)).iter().next().is_some()),
        (Features::IRREDUCIBLE, is_irreducible),
        (Features::REPEATED_EDGES, repeats_an_edge),
        (Features::DEAD_BLOCKS, |f| !Cfg::of_program(f).unreachable().is_empty()),
        (Features::STRUCTURED, |f| f.blocks().any(|block| f.merge(block).is_some())),
        (Features::FLOATS, |f| any_inst(f, |inst| f.result_type(inst).is_float())),
        (Features::WIDTHS, |f| any_inst(f, |inst| f.result_type(inst).bits() == 64)),
        (Features::AGGREGATES, |f| has_op(f, Op::Insert)),
        (Features::MEMORY, |f| has_op(f, Op::Variable)),
        (Features::CALLS, |f| has_op(f, Op::Call)),
    ];
    let all: Vec<_> = sample(Features::all(), 200).collect();
    for (feature, sign) in signs {
        let shows = |program: &Program| program.module().functions().iter().any(sign);
        assert!(all.iter().filter(|program| shows(program)).count() >= 5, "{feature:?} is rare");
        assert!(
            !sample(Features::all() - feature, 40).any(|program| shows(&program)),
            "{feature:?}"
        );
    }
}

#[test]
fn dominance_is_broken_on_request() {
    let programs = programs(Features::all()).broken_dominance();
    let mut lenient = Verifier::new().allow_broken_dominance(true);
    let broken = (0..100).map(|seed| programs.generate(seed)).filter(|program| {
        lenient.module(program.module()).unwrap();
        verify(program.module()).is_err()
    });
    assert!(broken.count() >= 50);
}

#[test]
fn graphs_have_every_awkward_shape() {
    let mut runner = TestRunner::new(config(1));
    let sample: Vec<_> =
        (0..100).map(|_| graphs(12).new_tree(&mut runner).unwrap().current()).collect();
    assert!(sample.iter().any(is_irreducible) && sample.iter().any(repeats_an_edge));
    assert!(sample.iter().any(|graph| !Cfg::of_program(graph).unreachable().is_empty()));
    assert!(
        sample.iter().any(|graph| graph.blocks().any(|at| graph.successors(at).any(|to| to == at)))
    );
}
