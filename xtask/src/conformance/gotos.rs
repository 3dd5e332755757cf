//! Random compute shaders with arbitrary gotos, in the text format, and the words they must write.
//!
//! No other compiler can run them, so the expected words come from running the graph here.

use std::fmt::Write;

use super::random::Random;

const INVOCATIONS: usize = 64;
/// How many chances to jump backwards an invocation gets.
const FUEL: u32 = 12;

const PRELUDE: &str = r#"spirv 1.3
OpCapability Shader
OpMemoryModel 0, 1
OpEntryPoint GLCompute, @main, "main", @id
OpExecutionMode @main, LocalSize, 64, 1, 1
@array = type runtime_array u32 !ArrayStride(4)
@block = type struct @array !Block !Offset[0](0)
@to_block = type pointer StorageBuffer, @block
@to_word = type pointer StorageBuffer, u32
@to_id = type pointer Input, u32x3
@words: @to_block = variable !Binding(0) !DescriptorSet(0)
@id: @to_id = variable !BuiltIn(GlobalInvocationId)

fn @main() {
  reg $x: u32
  reg $y: u32
  reg $fuel: u32
entry:
  %words: @to_block = global @words
  %to_id: @to_id = global @id
  %id: u32x3 = load %to_id
  %zero: u32 = const 0
  %one: u32 = const 1
  %four: u32 = const 4
  %shift: u32 = const 13
  %factor: u32 = const 2654435761
  %first: u32 = imul %id.x, %four
  %seed: @to_word = access_chain %words, %zero, %first
  $x = load %seed
  $y = mov %one
"#;

/// Blocks by number, each with its targets. The last has none.
pub struct Gotos(Vec<Vec<usize>>);

impl Gotos {
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let last = 3 + random.below(20);
        let targets = |from: usize| {
            let count = *random.pick(&[1, 2, 2, 2, 2, 3, 5]);
            let mut targets: Vec<usize> = (0..count)
                .map(|_| match random.below(8) {
                    0 => random.below(last),
                    1 | 2 => from.saturating_sub(random.below(3)),
                    3 => from + 1 + random.below(last - from),
                    _ => last.min(from + 1 + random.below(3)),
                })
                .collect();
            targets[random.below(count)] = from + 1;
            targets
        };
        Self((0..last).map(targets).chain([Vec::new()]).collect())
    }

    /// Each block mixes its number into `x`, swaps that with `y`, and chooses a target by the
    /// result. Without fuel it takes none that leads backwards.
    pub fn text(&self) -> String {
        let mut text = format!("{PRELUDE}  $fuel = const {FUEL}\n  jump at0\n");
        for (at, targets) in self.0.iter().enumerate() {
            _ = write!(
                text,
                "at{at}:\n  %n{at}: u32 = const {at}\n  %s{at}: u32 = iadd $x, %n{at}\n  \
                 %m{at}: u32 = imul %s{at}, %factor\n  $x = ixor $y, %m{at}\n  $y = mov %s{at}\n"
            );
            text += &match targets[..] {
                [] => "  %other: u32 = iadd %first, %one\n  store %seed, $x\n  \
                       %to_other: @to_word = access_chain %words, %zero, %other\n  \
                       store %to_other, $y\n  ret\n"
                    .to_owned(),
                [only] => format!("  jump at{only}\n"),
                _ => self.choice(at),
            };
        }
        text + "}\n"
    }

    fn choice(&self, at: usize) -> String {
        let targets = &self.0[at];
        let mut text = format!(
            "  %h{at}: u32 = ushr $x, %shift\n  %k{at}: u32 = const {}\n  $y = iadd $y, %h{at}\n  \
             %slot{at}: u32 = umod %h{at}, %k{at}\n",
            targets.len()
        );
        let mut slot = format!("%slot{at}");
        if let Some(onward) = self.way_on(at) {
            _ = write!(
                text,
                "  %go{at}: bool = ine $fuel, %zero\n  %less{at}: u32 = isub $fuel, %one\n  \
                 $fuel = select %go{at}, %less{at}, %zero\n  %on{at}: u32 = const {onward}\n  \
                 %safe{at}: u32 = select %go{at}, {slot}, %on{at}\n"
            );
            slot = format!("%safe{at}");
        }
        if let [then, otherwise] = targets[..] {
            return text
                + &format!(
                    "  %c{at}: bool = ieq {slot}, %zero\n  br %c{at}, at{then}, at{otherwise}\n"
                );
        }
        let cases =
            targets.iter().enumerate().skip(1).map(|(slot, to)| format!(", [{slot}: at{to}]"));
        text + &format!("  switch {slot}, at{}{}\n", targets[0], String::from_iter(cases))
    }

    /// For a block that may lead backwards, a slot that does not.
    fn way_on(&self, at: usize) -> Option<usize> {
        let onward = self.0[at].iter().position(|&to| to > at);
        onward.filter(|_| self.0[at].iter().any(|&to| to <= at))
    }

    /// The buffer after the shader has run on the one that run-compute.c fills.
    pub fn expected(&self) -> Vec<u32> {
        let mut state = 12345_u32;
        let mut next = || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            state >> 8
        };
        let mut words: Vec<u32> = (0..4 * INVOCATIONS).map(|_| next()).collect();
        for own in words.chunks_mut(4) {
            (own[0], own[1]) = self.run(own[0]);
        }
        words
    }

    fn run(&self, mut x: u32) -> (u32, u32) {
        let (mut at, mut y, mut fuel) = (0, 1_u32, FUEL);
        loop {
            let sum = x.wrapping_add(at as u32);
            (x, y) = (y ^ sum.wrapping_mul(2_654_435_761), sum);
            at = match self.0[at][..] {
                [] => return (x, y),
                [only] => only,
                ref targets => {
                    y = y.wrapping_add(x >> 13);
                    let mut slot = (x >> 13) as usize % targets.len();
                    match self.way_on(at) {
                        Some(onward) if fuel == 0 => slot = onward,
                        Some(_) => fuel -= 1,
                        None => {}
                    }
                    targets[slot]
                }
            };
        }
    }
}
