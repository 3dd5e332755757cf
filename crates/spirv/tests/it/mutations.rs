//! Damaged modules never cause a panic, and what is accepted can be written and read again.

use crate::round_trips::modules;
use phiweb_ir::Module;
use std::error::Error;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

fn mutate(words: &mut Vec<u32>, random: &mut Random) {
    let (at, other) = (random.below(words.len()), random.below(words.len()));
    match random.below(8) {
        0 => words[at] ^= 1 << random.below(32),
        1 => words.swap(at, other),
        2 => words[at] = words[at] & 0xffff_0000 | random.below(420) as u32,
        3 => words[at] = [0, u32::MAX, 1 << 31][random.below(3)],
        4 => _ = words.drain(at..words.len().min(at + (words[at] >> 16) as usize % 8)),
        5 => words[at] = words[at].wrapping_add(1),
        _ => words[at] = random.below(90) as u32,
    }
}

fn write_and_read(module: &Module) -> Result<(), Box<dyn Error>> {
    let (again, _) = phiweb_spirv::read_words(&phiweb_spirv::write(module)?)?;
    Ok(phiweb_check::verify(&again)?)
}

#[test]
fn seeded_mutations() {
    let rounds = std::env::var("PHIWEB_MUTATIONS").map_or(1500, |rounds| rounds.parse().unwrap());
    let (mut random, mut refused, mut written) = (Random(1), 0, 0);
    for (name, original) in modules() {
        for round in 0..rounds {
            let mut words = original.clone();
            (0..=random.below(3)).for_each(|_| mutate(&mut words, &mut random));
            match phiweb_spirv::read_words(&words) {
                Err(error) => {
                    assert!(error.offset() <= words.len(), "{name} {round}: {error}");
                    refused += 1;
                }
                Ok((module, _)) if phiweb_check::verify(&module).is_ok() => {
                    write_and_read(&module)
                        .unwrap_or_else(|error| panic!("{name} {round}: {error}"));
                    written += 1;
                }
                Ok(_) => {}
            }
        }
    }
    assert!(refused > rounds && written > rounds / 4, "{refused} refused, {written} written");
}
