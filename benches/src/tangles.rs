//! Small functions with random branches, in which most blocks are joins that need several phis.

use crate::random::Random;

const FUNCTIONS: usize = 1000;
const BLOCKS: usize = 8;
const VARIABLES: usize = 5;

/// The module, in the text format.
pub fn text() -> String {
    let mut random = Random(0);
    let functions = (0..FUNCTIONS).map(|index| function(index, &mut random));
    "@pointer = type pointer Function, i32\n".to_owned() + &functions.collect::<String>()
}

fn function(index: usize, random: &mut Random) -> String {
    let mut text = format!("fn @f{index}(%n: i32) -> i32 {{\nentry:\n");
    text.extend((0..VARIABLES).map(|v| format!("  %v{v}: @pointer = variable\n")));
    text.extend((0..VARIABLES).map(|v| format!("  store %v{v}, %n\n")));
    text += "  jump b0\n";
    text.extend((0..BLOCKS).map(|k| block(k, random)));
    text + &format!("b{BLOCKS}:\n  ret %n\n}}\n")
}

/// Stores the sum of two variables in a third, and goes on to the next block or to any other.
fn block(k: usize, random: &mut Random) -> String {
    let [left, right, sum] = [(); 3].map(|()| random.below(VARIABLES));
    format!("b{k}:\n  %l{k}: i32 = load %v{left}\n  %r{k}: i32 = load %v{right}\n")
        + &format!("  %s{k}: i32 = iadd %l{k}, %r{k}\n  store %v{sum}, %s{k}\n")
        + &format!("  %c{k}: bool = ilt %s{k}, %n\n")
        + &format!("  br %c{k}, b{}, b{}\n", k + 1, random.below(BLOCKS))
}
