//! A seeded, unguided share of what the fuzzers in `fuzz/` do.

use crate::exercise;
use crate::support::{GCD, file_tests, words_of};
use phiweb::ir::parse;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use std::cell::Cell;

const CASES: u32 = 1_500;

/// How to damage a list of lines, tokens or words: a kind, and two places.
type Damage = (u8, Index, Index);

fn damage<T: Clone>(items: &mut Vec<T>, &(kind, from, to): &Damage) {
    if items.is_empty() {
        return;
    }
    let (from, to) = (from.index(items.len()), to.index(items.len()));
    match kind % 4 {
        0 => _ = items.remove(to),
        1 => items.insert(to, items[from].clone()),
        2 => items.swap(from, to),
        _ => items[to] = items[from].clone(),
    }
}

/// Runs `exercise` on mutants, of which a fair share must be valid and a fair share not.
fn survive(mutants: impl Strategy<Value = Vec<u8>>, exercise: fn(&[u8]) -> bool) {
    let config = ProptestConfig {
        cases: CASES,
        failure_persistence: None,
        max_shrink_iters: 0,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        ..ProptestConfig::default()
    };
    let valid = Cell::new(0);
    let outcome = TestRunner::new(config).run(&mutants, |bytes| {
        valid.set(valid.get() + u32::from(exercise(&bytes)));
        Ok(())
    });
    assert!(outcome.is_ok(), "{outcome:?}");
    assert!((CASES / 20..CASES * 19 / 20).contains(&valid.get()), "{} were valid", valid.get());
}

#[test]
fn damaged_text() {
    let texts =
        file_tests().into_iter().filter_map(|(_, text)| Some(parse(&text).ok()?.to_string()));
    let mutants =
        (select(texts.collect::<Vec<_>>()), any::<Damage>(), 0..3).prop_map(|(text, how, unit)| {
            let ends: &[char] =
                [&['\n'][..], &[' ', '\n'], &['%', '$', '@', ',', ':', '\n']][unit as usize];
            let mut pieces: Vec<_> = text.split_inclusive(ends).collect();
            damage(&mut pieces, &how);
            pieces.concat().into_bytes()
        });
    survive(mutants, exercise::text);
}

#[test]
fn damaged_spirv() {
    let written = file_tests().into_iter().filter_map(|(_, text)| {
        let module = parse(&text).ok().filter(|module| phiweb::check::verify(module).is_ok())?;
        phiweb::spirv::write(&module).ok()
    });
    let modules: Vec<_> = written.chain([words_of(GCD)]).collect();
    let nudges = select(&[0, 1, u32::MAX, 1 << 16, 1 << 31]);
    let mutants = (select(modules), any::<Damage>(), nudges).prop_map(|(mut words, how, nudge)| {
        let place = how.2.index(words.len());
        words[place] = words[place].wrapping_add(nudge);
        if nudge == 0 {
            damage(&mut words, &how);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    });
    survive(mutants, exercise::spirv);
}

#[test]
fn speculating_what_the_interpreter_cannot_run_is_no_finding() {
    let text = "fn @f(%c: bool, %n: f32) -> f32 {\nentry:\nbr %c, then, exit\nthen:\n\
        %x: f32 = spirv OpQuantizeToF16 %n !pure\njump exit\nexit:\n\
        %r: f32 = phi [entry: %n], [then: %x]\nret %r\n}\n";
    assert!(crate::exercise::text(text.as_bytes()));
}
