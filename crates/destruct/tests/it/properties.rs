//! Random functions, judged by the checker and by the oracles.

use phiweb_destruct::*;

use crate::generate::Random;
use crate::model::{Function, copies};
use crate::oracle::{interfere, runs_alike};

/// Runs `test` on seeded functions, with one planner for all. `PHIWEB_CASES` sets how many.
pub fn for_functions(
    max_blocks: usize,
    mut test: impl FnMut(&mut Destructor, Function, &mut Random),
) {
    let cases = std::env::var("PHIWEB_CASES").map_or(600, |count| count.parse().unwrap());
    let mut destructor = Destructor::new();
    for seed in 0..cases {
        let mut random = Random::new(seed);
        test(&mut destructor, random.function(max_blocks), &mut random);
    }
}

pub fn assert_right(function: &Function, plan: &Plan, random: &mut Random) {
    assert_eq!(check(function, function, plan), Ok(()), "{function:?}\n{plan:?}");
    assert!((0..2).all(|_| runs_alike(function, plan, random)), "{function:?}\n{plan:?}");
}

pub fn any_pair(function: &Function, random: &mut Random) -> Option<(Value, Value)> {
    let count = function.value_bound();
    (count > 1).then(|| {
        let first = random.below(count);
        (Value::new(first), Value::new((first + 1 + random.below(count - 1)) % count))
    })
}

#[test]
fn plans_are_right_in_both_scopes() {
    for_functions(8, |destructor, function, random| {
        let webs = destructor.plan(&function, &function, Scope::PhiWebs).unwrap().clone();
        assert_right(&function, &webs, random);
        let all = destructor.plan(&function, &function, Scope::AllValues).unwrap();
        assert_right(&function, all, random);
        assert!((0..function.value_bound()).all(|value| all.register(Value::new(value)).is_some()));
        assert_eq!(copies(&webs), copies(all));
        let (mut fresh, cfg) = (Destructor::new(), Cfg::of_program(&function));
        assert_eq!(Ok(all), fresh.plan_with(&function, &cfg, &function, Scope::AllValues));
    });
}

#[test]
fn plans_for_large_webs_are_right() {
    for_functions(1, |destructor, _, random| {
        if random.one_in(20) {
            let function = random.function(150);
            let plan = destructor.plan(&function, &function, Scope::AllValues).unwrap();
            assert_right(&function, plan, random);
        }
    });
}

#[test]
fn edges_are_split_only_for_a_reason() {
    let mut splits = 0;
    for_functions(6, |destructor, function, _| {
        for edge in destructor.plan(&function, &function, Scope::PhiWebs).unwrap().split_edges() {
            let block = &function.blocks[edge.from().index()];
            let (target, arguments) = &block.edges[edge.slot()];
            let passes = |&value: &Value| arguments.contains(&Argument::Value(value));
            let differs =
                |other: &(Block, Vec<Argument>)| other.0 == *target && other.1 != *arguments;
            assert!(block.terminator.results.iter().any(passes) || block.edges.iter().any(differs));
            splits += 1;
        }
    });
    assert!(splits > 25);
}

#[test]
fn unsplittable_edges_get_a_right_plan_or_an_error() {
    let (mut avoided, mut refused) = (0, 0);
    for_functions(6, |destructor, mut function, random| {
        let free = destructor.plan(&function, &function, Scope::PhiWebs).unwrap();
        function.unsplittable = free.split_edges().filter(|_| !random.one_in(4)).collect();
        match destructor.plan(&function, &function, Scope::PhiWebs) {
            Ok(plan) => {
                assert_right(&function, plan, random);
                avoided += function.unsplittable.len();
            }
            Err(Error::CannotSplit { edge, .. }) => {
                assert!(function.unsplittable.contains(&edge));
                refused += 1;
            }
            Err(other) => panic!("{other}"),
        }
    });
    assert!(avoided > 5 && refused > 5, "{avoided} {refused}");
}

#[test]
fn two_values_can_share_unless_they_interfere() {
    let (mut shared, mut refused) = (0, 0);
    for_functions(6, |destructor, mut function, random| {
        let Some((a, b)) = any_pair(&function, random) else { return };
        function.must_share.push((a, b));
        if let Ok(plan) = destructor.plan(&function, &function, Scope::PhiWebs) {
            assert_right(&function, plan, random);
            shared += 1;
        } else {
            assert!(
                function.class(a) != function.class(b) || interfere(&function, a, b),
                "{function:?}"
            );
            refused += 1;
        }
    });
    assert!(shared > 50 && refused > 50);
}

#[test]
fn values_that_would_share_can_be_kept_apart() {
    let mut separated = 0;
    for_functions(6, |destructor, mut function, random| {
        let free = destructor.plan(&function, &function, Scope::AllValues).unwrap().clone();
        function.never_share = (0..20).filter_map(|_| any_pair(&function, random)).collect();
        if let Err(error) = check(&function, &function, &free) {
            assert!(matches!(error, CheckError::Shared(..)));
            separated += 1;
        }
        assert_right(
            &function,
            destructor.plan(&function, &function, Scope::AllValues).unwrap(),
            random,
        );
    });
    assert!(separated > 50);
}

#[test]
fn debug_reads_change_no_register_and_no_move() {
    let mut lost = 0;
    for_functions(6, |destructor, mut function, _| {
        let with = destructor.plan(&function, &function, Scope::AllValues).unwrap().clone();
        for block in &mut function.blocks {
            block
                .body
                .iter_mut()
                .chain([&mut block.terminator])
                .for_each(|it| it.debug_reads.clear());
        }
        let mut without = destructor.plan(&function, &function, Scope::AllValues).unwrap().clone();
        with.lost_debug_reads().iter().for_each(|&site| without.lose_debug_read(site));
        assert_eq!(with, without);
        lost += with.lost_debug_reads().len();
    });
    assert!(lost > 50);
}

/// Drops a move, swaps two, gives one another source, or puts a value in another register.
pub fn corrupt(
    kind: usize,
    function: &Function,
    plan: &mut Plan,
    random: &mut Random,
) -> Option<()> {
    let register = random.pick(&plan.registers().collect::<Vec<_>>())?;
    let suitable = plan.sequences().filter(|sequence| kind != 1 || sequence.1.len() > 1);
    let place = random.pick(&suitable.map(|sequence| sequence.0).collect::<Vec<_>>())?;
    let mut moves = plan.moves(place).to_vec();
    let at = random.below(moves.len());
    match kind {
        0 => drop(moves.remove(at)),
        1 => moves.swap(at, usize::from(at == 0)),
        2 => moves[at].source = Source::Location(register),
        _ => plan.set_register(any_pair(function, random)?.0, register),
    }
    plan.set_moves(place, &moves);
    Some(())
}

#[test]
fn the_checker_rejects_corrupt_plans_that_misbehave() {
    let mut caught = [0; 4];
    for_functions(5, |destructor, mut function, random| {
        function.classes.fill(Class::default());
        let right = destructor.plan(&function, &function, Scope::AllValues).unwrap();
        for (kind, caught) in caught.iter_mut().enumerate() {
            let mut plan = right.clone();
            if corrupt(kind, &function, &mut plan, random).is_none() {
                continue;
            }
            match check(&function, &function, &plan) {
                Ok(()) => assert!(
                    (0..4).all(|_| runs_alike(&function, &plan, random)),
                    "{function:?}\n{plan:?}"
                ),
                Err(CheckError::WrongValue { .. }) => *caught += 1,
                Err(other) => panic!("{other}"),
            }
        }
    });
    assert!(caught.iter().all(|&count| count > 10), "{caught:?}");
}
