//! Small functions whose best plan, or whose fault, is known.

use phiweb_destruct::*;

use crate::model::{Function, Instruction, checked_plan, copies, debug_site};

/// Block 1 loops on itself and leaves to block 2. The caller adds the edges into block 1.
fn one_loop() -> Function {
    let mut function = Function::with_blocks(3);
    function.edge(1, 2, &[]);
    function
}

/// A phi that is read after its loop, and the value that replaces it on each turn.
fn lost_copy() -> (Function, Value, Value) {
    let mut function = one_loop();
    let (first, x) = (function.compute(0, &[]), function.phi(1));
    let y = function.compute(1, &[x]);
    function.edge(0, 1, &[first]);
    function.edge(1, 1, &[y]);
    function.compute(2, &[x]);
    (function, x, y)
}

/// Phis that take each other's values, by index, on the back edge. All are read in the loop.
fn permutation(sources: &[usize]) -> (Function, Vec<Value>) {
    let mut function = one_loop();
    let phis: Vec<_> = sources.iter().map(|_| function.phi(1)).collect();
    let constants = (0..).take(phis.len()).map(Argument::Constant).collect();
    function.blocks[0].edges.push((Block::new(1), constants));
    function.edge(1, 1, &sources.iter().map(|&source| phis[source]).collect::<Vec<_>>());
    function.compute(1, &phis);
    (function, phis)
}

#[test]
fn the_lost_copy_takes_one_move() {
    assert_eq!(copies(&checked_plan(&lost_copy().0, Scope::PhiWebs).unwrap()), 1);
}

#[test]
fn a_cycle_needs_a_temporary_unless_a_copy_leads_out() {
    for sources in [&[1, 0][..], &[1, 0, 0]] {
        assert_eq!(copies(&checked_plan(&permutation(sources).0, Scope::PhiWebs).unwrap()), 3);
    }
}

#[test]
fn a_uniform_value_is_not_read_back_from_a_divergent_register() {
    let (mut function, phis) = permutation(&[1, 0, 0]);
    function.classes[phis[2].index()] = Class::new(1);
    let mut plan = checked_plan(&function, Scope::PhiWebs).unwrap();
    assert_eq!(copies(&plan), 4);

    let [a, b, divergent] = [0, 1, 2].map(|index| plan.register(phis[index]).unwrap());
    let shortcut = [(divergent, a), (a, b), (b, divergent)]
        .map(|(destination, source)| Move { destination, source: Source::Location(source) });
    let place = Place::End(Block::new(1));
    plan.set_moves(place, &shortcut);
    let fault = CheckError::WrongConversion { place, destination: b };
    assert_eq!(check(&function, &function, &plan), Err(fault));
}

#[test]
fn the_move_goes_where_the_weight_is_lowest() {
    // Two values that are live together meet in a phi, so one of them has to move.
    let mut function = Function::with_blocks(4);
    let (a, b, phi) = (function.compute(0, &[]), function.compute(0, &[]), function.phi(3));
    function.compute(3, &[phi]);
    for (arm, value) in [(1, a), (2, b)] {
        function.edge(0, arm, &[]);
        function.edge(arm, 3, &[value]);
    }
    for (weights, cold) in [([9, 1, 8, 9], 1), ([9, 8, 1, 9], 2)] {
        function.weights = weights.to_vec();
        let plan = checked_plan(&function, Scope::PhiWebs).unwrap();
        let places: Vec<_> = plan.sequences().map(|sequence| sequence.0).collect();
        assert_eq!(places, [Place::End(Block::new(cold))]);
    }
}

#[test]
fn a_phi_of_one_value_shares_with_it() {
    let mut function = one_loop();
    let (value, phi) = (function.compute(0, &[]), function.phi(1));
    function.edge(0, 1, &[value]);
    function.edge(1, 1, &[phi]);
    let unrelated = function.compute(2, &[value, phi]);
    let plan = checked_plan(&function, Scope::PhiWebs).unwrap();
    assert_eq!((plan.registers().len(), plan.sequences().count()), (1, 0));
    assert_eq!(plan.register(unrelated), None);
}

#[test]
fn a_result_of_a_terminator_needs_no_split_if_it_can_share() {
    let mut function = one_loop();
    let (phi, result) = (function.phi(1), function.value());
    function.blocks[0].edges.push((Block::new(1), vec![Argument::Undefined]));
    function.blocks[1].terminator =
        Instruction { reads: vec![phi], results: vec![result], ..Instruction::default() };
    function.edge(1, 1, &[result]);
    assert_eq!(checked_plan(&function, Scope::PhiWebs).unwrap().sequences().count(), 0);
}

#[test]
fn repeated_edges_with_different_arguments_split_one_that_may_be() {
    let mut function = Function::with_blocks(2);
    let (a, b, phi) = (function.compute(0, &[]), function.compute(0, &[]), function.phi(1));
    function.compute(1, &[phi]);
    function.edge(0, 1, &[a]);
    function.edge(0, 1, &[b]);
    let edges = [0, 1].map(|slot| Edge::new(Block::new(0), slot));
    for slot in [0, 1] {
        function.unsplittable = vec![edges[slot]];
        let plan = checked_plan(&function, Scope::PhiWebs).unwrap();
        assert_eq!(plan.split_edges().collect::<Vec<_>>(), [edges[1 - slot]]);
        function.unsplittable = edges.to_vec();
        let fault = CheckError::BadPlace(Place::Edge(edges[1 - slot]));
        assert_eq!(check(&function, &function, &plan), Err(fault));
    }
    assert_eq!(
        checked_plan(&function, Scope::PhiWebs).unwrap_err().to_string(),
        "edge 1 of block0 may not be split, but needs a move to pass operand 1 of instruction 0 to value2"
    );
}

#[test]
fn a_debug_read_is_lost_only_once_its_register_is_reused() {
    let (mut function, x, _) = lost_copy();
    function.blocks[2].body.clear();
    function.blocks[1].body[0].debug_reads.push(x);
    function.blocks[1].terminator.debug_reads.push(x);
    let plan = checked_plan(&function, Scope::PhiWebs).unwrap();
    assert_eq!(copies(&plan), 0);
    assert_eq!(plan.lost_debug_reads(), [debug_site(Block::new(1), 1, 0)]);
}

#[test]
fn a_debug_read_may_name_what_nothing_defines() {
    let (mut function, ..) = lost_copy();
    let outside = function.value();
    function.blocks[1].terminator.debug_reads.push(outside);
    for scope in [Scope::PhiWebs, Scope::AllValues, Scope::Packed] {
        assert_eq!(checked_plan(&function, scope).unwrap().lost_debug_reads(), []);
    }
}

#[test]
fn the_checker_names_the_read_and_both_values() {
    let (function, x, y) = lost_copy();
    let mut plan = checked_plan(&function, Scope::PhiWebs).unwrap();
    plan.set_register(x, plan.register(y).unwrap());
    let error = check(&function, &function, &plan).unwrap_err();
    assert_eq!(
        error,
        CheckError::WrongValue { site: Site::new(2, 0), expected: x, found: Found::Value(y) }
    );
    assert_eq!(
        error.to_string(),
        "operand 0 of instruction 2 expects value1, but on some path finds value2"
    );
}

#[test]
fn the_checker_refuses_malformed_plans() {
    let (mut function, x, y) = lost_copy();
    let right = checked_plan(&function, Scope::PhiWebs).unwrap();
    assert_eq!(check(&function, &function, &Plan::default()), Err(CheckError::NoRegister(x)));
    let mut plan = right.clone();
    plan.set_register(x, Register::new(99));
    assert_eq!(
        check(&function, &function, &plan),
        Err(CheckError::UnknownRegister(Register::new(99)))
    );
    function.must_share.push((x, y));
    assert_eq!(check(&function, &function, &right), Err(CheckError::NotShared(x, y)));
    function.classes[y.index()] = Class::new(1);
    assert_eq!(check(&function, &function, &right), Err(CheckError::WrongClass(y)));
}

#[test]
fn broken_input_gets_an_error() {
    let error = |edit: &dyn Fn(&mut Function, Value, Value)| {
        let (mut function, x, y) = lost_copy();
        edit(&mut function, x, y);
        checked_plan(&function, Scope::PhiWebs).unwrap_err()
    };
    let (_, x, y) = lost_copy();
    assert_eq!(error(&|f, x, y| f.must_share.push((x, y))), Error::CannotShare(x, y));
    assert_eq!(error(&|f, x, _| f.never_share.push((x, x))), Error::CannotSeparate(x));
    assert_eq!(error(&|f, _, y| f.blocks[2].body[0].results.push(y)), Error::DefinedTwice(y));
    assert_eq!(error(&|f, _, _| f.blocks[1].body[0].results.clear()), Error::NotDefined(y));
    let block = Block::new(0);
    assert_eq!(
        error(&|f, _, y| f.blocks[0].terminator.reads.push(y)),
        Error::NotDominated { value: y, block }
    );
}

#[test]
fn a_failed_tie_names_its_cause() {
    let mut function = Function::with_blocks(1);
    let a = function.compute(0, &[]);
    let b = function.compute(0, &[a]);
    let c = function.compute(0, &[b]);
    let refusal = |function: &Function| checked_plan(function, Scope::PhiWebs).unwrap_err();
    function.must_share = vec![(a, b), (b, c)];
    function.never_share = vec![(a, c)];
    assert_eq!(refusal(&function), Error::KeptApart(b, c));
    function.compute(0, &[a]);
    assert_eq!(refusal(&function), Error::CannotShare(a, b));
    function.classes[c.index()] = Class::new(1);
    assert_eq!(refusal(&function), Error::ClassesDiffer(b, c));
}

#[test]
#[should_panic = "`SsaVisitor::read` names value9, but ids must be below `Ssa::value_bound`"]
fn a_bound_that_is_too_small_is_named() {
    let (mut function, ..) = lost_copy();
    function.compute(2, &[Value::new(9)]);
    let _ = Destructor::new().plan(&function, &function, Scope::PhiWebs);
}

#[test]
fn the_checker_refuses_a_faulty_adapter() {
    let (mut function, ..) = lost_copy();
    let plan = checked_plan(&function, Scope::PhiWebs).unwrap();
    function.compute(2, &[Value::new(9)]);
    let Err(CheckError::Adapter(error)) = check(&function, &function, &plan) else { panic!() };
    assert_eq!((error.block(), error.method()), (Some(Block::new(2)), "SsaVisitor::read"));
}

#[test]
fn a_branch_that_is_not_reported_as_the_terminator_keeps_its_operand() {
    // 1: x = phi [0: first], [1: y];  y = f(x);  branch on x to 1 or 2
    let mut function = Function::with_blocks(3);
    let (first, x) = (function.compute(0, &[]), function.phi(1));
    let y = function.compute(1, &[x]);
    function.blocks[1].terminator.reads.push(x);
    function.edge(0, 1, &[first]);
    function.edge(1, 1, &[y]);
    function.edge(1, 2, &[]);
    function.forgets_terminators = true;
    let plan = checked_plan(&function, Scope::PhiWebs).unwrap();
    function.forgets_terminators = false;
    assert_eq!(check(&function, &function, &plan), Ok(()));
}
