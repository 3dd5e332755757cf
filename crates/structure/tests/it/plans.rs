//! What the plans of well-known shapes look like.

use phiweb_structure::{Structurizer, Style};

use crate::run::{MovesEvery, graph, print};

fn plan(style: Style, targets: &[&[usize]]) -> String {
    print(style, Structurizer::new().plan_with(&graph(targets), style, &MovesEvery(0)).steps())
}

#[test]
fn a_diamond_keeps_the_order_of_its_slots() {
    let diamond = plan(Style::Labelled, &[&[1, 2], &[3], &[3], &[]]);
    assert_eq!(diamond, "0 if 0 { 1 } else { 2 } 3 exit");
}

#[test]
fn early_exits_do_not_nest() {
    let guards = plan(Style::Innermost, &[&[1, 2], &[], &[4, 3], &[], &[6, 5], &[], &[7], &[]]);
    assert_eq!(guards, "0 if 0 { 1 exit } 2 if 1 { 3 exit } 4 if 1 { 5 exit } 6 7 exit");
}

#[test]
fn a_short_circuit_with_an_else_needs_no_flag() {
    let either = plan(Style::Innermost, &[&[2, 1], &[2, 3], &[4], &[4], &[]]);
    assert_eq!(either, "once { 0 if 1 { 1 if 1 { 3 break } } 2 } 4 exit");
}

#[test]
fn code_that_ends_in_a_break_or_a_return_stays_in_its_loop() {
    let targets: &[&[usize]] = &[&[1, 6], &[2, 3], &[], &[4, 5], &[6], &[0], &[]];
    assert_eq!(
        plan(Style::Innermost, targets),
        "loop { 0 if 1 { break } 1 if 0 { 2 exit } 3 if 0 { 4 break } 5 } 6 exit"
    );
}

#[test]
fn a_for_loop_with_break_and_continue_needs_a_flag_only_without_continuing() {
    let targets: &[&[usize]] = &[&[1, 6], &[2, 3], &[5, 3], &[6, 4], &[5], &[0], &[]];
    assert_eq!(
        plan(Style::InnermostWithContinuing, targets),
        "loop { 0 if 1 { break } 1 if 0 { 2 if 0 { continue } } 3 if 0 { break } 4 \
         continuing: 5 } 6 exit"
    );
    assert_eq!(
        plan(Style::Innermost, targets),
        "loop { 0 if 1 { break } once { 1 if 0 { 2 if 0 { f=4 break } } 3 if 0 { f=2 break } 4 \
         f=4 } if f<4 { break } 5 } 6 exit"
    );
}

#[test]
fn one_flag_serves_every_exit_through_several_levels() {
    let targets: &[&[usize]] = &[&[1], &[6, 2], &[0, 3], &[4, 1], &[5, 0], &[6], &[]];
    assert_eq!(
        plan(Style::Innermost, targets),
        "loop { 0 loop { 1 if 0 { f=2 break } 2 if 0 { f=5 break } 3 if 0 { f=4 break } } \
         if f==5 { continue } if f<4 { break } 4 if 0 { 5 break } } 6 exit"
    );
    assert_eq!(
        plan(Style::Labelled, targets),
        "loop'0 { 0 loop'1 { 1 if 0 { break'0 } 2 if 0 { continue'0 } 3 if 1 { continue'1 } \
         break'1 } 4 if 1 { continue'0 } 5 break'0 } 6 exit"
    );
}

#[test]
fn only_edges_into_an_irreducible_loops_entries_set_the_selector() {
    assert_eq!(
        plan(Style::Labelled, &[&[1, 2], &[2], &[1, 3], &[]]),
        "0 if 1 { s=1 } else { s=0 } loop'0 { if s==0 { 1 } 2 if 0 { s=0 continue'0 } break'0 } 3 exit"
    );
}

#[test]
fn cases_are_shared_unless_they_have_moves() {
    let switch = graph(&[&[1, 2, 1, 1], &[2], &[]]);
    let plan = |every| {
        let mut structurizer = Structurizer::new();
        let plan = structurizer.plan_with(&switch, Style::Innermost, &MovesEvery(every));
        print(Style::Innermost, plan.steps())
    };
    assert_eq!(plan(0), "0 switch { 0: 2: 3: 1 break 1: break } 2 exit");
    assert_eq!(
        plan(4),
        "0 switch { 0: 2: f=4 break 1: f=2 break 3: moves0.3 f=4 break } if f>=4 { 1 } 2 exit"
    );
}

#[test]
fn unreachable_blocks_are_left_out_and_endless_loops_kept() {
    assert_eq!(plan(Style::Labelled, &[&[2], &[2, 1], &[2]]), "0 loop'0 { 2 continue'0 }");
}
