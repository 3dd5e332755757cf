#![no_main]

mod mutate;

use fastrand::Rng;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    phiweb_fuzz::spirv(bytes);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::half_the_time(data, size, max_size, seed, mutant)
});

const HEADER_WORDS: usize = 5;

/// Rearranges the instructions or the operands of one, or gives an operand a nearby value.
fn mutant(bytes: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let words: Vec<u32> =
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (header, mut rest) = words.split_at_checked(HEADER_WORDS)?;
    let mut instructions = Vec::new();
    while let Some(head) = rest.first() {
        let (_, operands) = rest.split_off(..(head >> 16) as usize)?.split_first()?;
        instructions.push((head & 0xffff, operands.to_vec()));
    }
    let place = random.choice(0..instructions.len())?;
    let operands = &mut instructions[place].1;
    match random.u8(..4) {
        0 => mutate::rearrange(&mut instructions, random),
        1 => mutate::rearrange(operands, random),
        2 => *random.choice(operands)? = *random.choice(&words)?,
        _ => {
            let operand = random.choice(operands)?;
            *operand = operand.wrapping_add_signed(random.i32(-4..=4));
        }
    }
    let body = instructions.into_iter().flat_map(|(opcode, operands)| {
        std::iter::once(opcode | (operands.len() as u32 + 1) << 16).chain(operands)
    });
    Some(header.iter().copied().chain(body).flat_map(u32::to_le_bytes).collect())
}
