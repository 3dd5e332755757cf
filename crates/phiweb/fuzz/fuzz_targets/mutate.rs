//! Whole-piece mutations, which get past a parser far more often than changed bytes do.

use fastrand::Rng;

/// Removes, repeats, moves or overwrites one piece.
pub fn rearrange<T: Clone>(pieces: &mut Vec<T>, random: &mut Rng) {
    if pieces.is_empty() {
        return;
    }
    let (from, to) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
    match random.u8(..4) {
        0 => _ = pieces.remove(to),
        1 => pieces.insert(to, pieces[from].clone()),
        2 => {
            let moved = pieces.remove(from);
            pieces.insert(to, moved);
        }
        _ => pieces[to] = pieces[from].clone(),
    }
}

/// Half the time gives what `mutate` makes of the input, and otherwise leaves it to libFuzzer.
pub fn half_the_time(
    data: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
    mutate: impl FnOnce(&[u8], &mut Rng) -> Option<Vec<u8>>,
) -> usize {
    let mut random = Rng::with_seed(seed.into());
    match random.bool().then(|| mutate(&data[..size], &mut random)).flatten() {
        Some(mutant) if mutant.len() <= max_size => {
            data[..mutant.len()].copy_from_slice(&mutant);
            mutant.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}
