#![no_main]

mod mutate;

use fastrand::Rng;
use phiweb::ir::Op;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    phiweb_fuzz::text(bytes);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::half_the_time(data, size, max_size, seed, mutant)
});

const NUMBERS: &[&str] =
    &["0", "1", "2", "3", "31", "32", "255", "65536", "2147483648", "4294967295"];
const TYPES: &[&str] =
    &["bool", "i8", "u16", "i32", "u32", "i64", "f16", "f32", "f64", "i32x2", "f32x4"];

/// Rearranges the lines, or exchanges a word for another of its kind.
fn mutant(bytes: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let text = str::from_utf8(bytes).ok()?;
    if random.bool() {
        let mut lines: Vec<_> = text.split_inclusive('\n').collect();
        mutate::rearrange(&mut lines, random);
        return Some(lines.concat().into_bytes());
    }
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_%$@".contains(byte);
    let runs = bytes.chunk_by(|first, second| in_word(first) == in_word(second));
    let mut pieces: Vec<_> = runs.map(str::from_utf8).collect::<Result<_, _>>().ok()?;
    let words = pieces.iter().enumerate().filter(|(_, piece)| in_word(&piece.as_bytes()[0]));
    let (place, &old) = random.choice(words.collect::<Vec<_>>())?;
    let choices: Vec<&str> = match old.as_bytes()[0] {
        b'0'..=b'9' => NUMBERS.into(),
        b'%' | b'$' => pieces.iter().copied().filter(|word| word.starts_with(['%', '$'])).collect(),
        b'@' => pieces.iter().copied().filter(|word| word.starts_with('@')).collect(),
        _ if Op::from_name(old).is_some() => Op::ALL.iter().map(|op| op.name()).collect(),
        _ if TYPES.contains(&old) => {
            return Some(text.replace(old, random.choice(TYPES)?).into_bytes());
        }
        _ => text
            .lines()
            .filter_map(|line| Some(line.split_once(':')?.0))
            .filter(|label| !label.contains(' '))
            .collect(),
    };
    pieces[place] = random.choice(choices)?;
    Some(pieces.concat().into_bytes())
}
