//! Makes input for a structurizer out of a real module, and counts what the structurizer adds.
//!
//! Every merge instruction is dropped, and so are the blocks that nothing reaches. That is what a
//! recompiler or an LLVM-based front end has in hand: a shader in all but its control flow. A
//! kernel, such as a C program's skeleton, becomes a shader that exports its functions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use crate::spirv::{self, HEADER_WORDS, op};

const SHADER: u32 = 1;
const LINKAGE: u32 = 5;
const KERNEL: u32 = 6;
const LINKAGE_ATTRIBUTES: u32 = 41;

/// An opcode, then its operands.
type Instruction = Vec<u32>;

/// The size of a module's control flow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shape {
    /// Branches and switches that have different targets.
    pub forks: usize,
    pub blocks: usize,
    pub phis: usize,
}

pub fn shape(path: &Path) -> Result<Shape> {
    Ok(shape_of(&decode(&spirv::read(path)?)?))
}

pub fn unstructure(input: &Path, output: &Path) -> Result<()> {
    let words = spirv::read(input)?;
    let mut result = words[..HEADER_WORDS].to_vec();
    for instruction in without_structure(decode(&words)?) {
        result.push((instruction.len() as u32) << 16 | instruction[0]);
        result.extend(&instruction[1..]);
    }
    spirv::write(output, &result)
}

fn decode(words: &[u32]) -> Result<Vec<Instruction>> {
    let decode = |words: &[u32]| [&[words[0] & 0xffff], &words[1..]].concat();
    Ok(spirv::instructions(words)?.into_iter().map(decode).collect())
}

fn labels(code: &[Instruction]) -> BTreeSet<u32> {
    code.iter().filter(|it| it[0] == op::LABEL).map(|label| label[1]).collect()
}

fn targets(instruction: &[u32], labels: &BTreeSet<u32>) -> Vec<u32> {
    match instruction[0] {
        op::BRANCH => instruction[1..2].to_vec(),
        op::BRANCH_CONDITIONAL => instruction[2..4].to_vec(),
        op::SWITCH => {
            // A case's literal takes one word or two, so go by where the labels are.
            let every = |step| instruction[2..].iter().copied().step_by(step);
            let is_narrow = instruction.len() % 2 == 1 && every(2).all(|it| labels.contains(&it));
            every(if is_narrow { 2 } else { 3 }).collect()
        }
        _ => Vec::new(),
    }
}

fn shape_of(code: &[Instruction]) -> Shape {
    let labels = labels(code);
    let is_fork = |it: &&Instruction| targets(it, &labels).windows(2).any(|two| two[0] != two[1]);
    Shape {
        forks: code.iter().filter(is_fork).count(),
        blocks: labels.len(),
        phis: code.iter().filter(|it| it[0] == op::PHI).count(),
    }
}

/// The labels of the blocks that their function's entry leads to.
fn reachable(code: &[Instruction]) -> BTreeSet<u32> {
    let (labels, mut successors) = (labels(code), BTreeMap::<u32, Vec<u32>>::new());
    let (mut pending, mut block) = (Vec::new(), None);
    for instruction in code {
        match (instruction[0], block) {
            (op::FUNCTION_END, _) => block = None,
            (op::LABEL, _) => {
                pending.extend(block.is_none().then_some(instruction[1]));
                block = Some(instruction[1]);
            }
            (_, Some(from)) => {
                successors.entry(from).or_default().extend(targets(instruction, &labels))
            }
            _ => {}
        }
    }
    let mut reached = BTreeSet::new();
    while let Some(label) = pending.pop() {
        if reached.insert(label) {
            pending.extend(&successors[&label]);
        }
    }
    reached
}

fn without_structure(code: Vec<Instruction>) -> Vec<Instruction> {
    let (reached, mut is_reached) = (reachable(&code), true);
    let (mut kept, dropped): (Vec<_>, Vec<_>) = code.into_iter().partition(|instruction| {
        match instruction[0] {
            op::LABEL => is_reached = reached.contains(&instruction[1]),
            op::FUNCTION_END => is_reached = true,
            _ => {}
        }
        is_reached && !matches!(instruction[0], op::LOOP_MERGE | op::SELECTION_MERGE)
    });
    for phi in kept.iter_mut().filter(|it| it[0] == op::PHI) {
        let sources = phi.split_off(3);
        phi.extend(sources.chunks(2).filter(|source| reached.contains(&source[1])).flatten());
    }
    // A result's id is one of the first two operands. Those that are gone lose their annotations.
    let is_annotation = |it: &Instruction| matches!(it[0], op::NAME | op::DECORATE);
    let ids = |code: &[Instruction]| -> BTreeSet<u32> {
        let others = code.iter().filter(|it| !is_annotation(it));
        others.flat_map(|it| it.iter().copied().skip(1).take(2)).collect()
    };
    let gone = &ids(&dropped) - &ids(&kept);
    kept.retain(|it| !(is_annotation(it) && gone.contains(&it[1])));
    if kept.contains(&vec![op::CAPABILITY, KERNEL]) { kernel_to_shader(kept) } else { kept }
}

fn kernel_to_shader(code: Vec<Instruction>) -> Vec<Instruction> {
    let mut shader = vec![
        vec![op::CAPABILITY, SHADER],
        vec![op::CAPABILITY, LINKAGE],
        vec![op::MEMORY_MODEL, 0, 1],
    ];
    for id in code.iter().filter(|it| it[0] == op::FUNCTION).map(|function| function[2]) {
        // The name is followed by its terminator, and by the linkage type Export.
        let name = format!("f{id:07}");
        let name = name.as_bytes().as_chunks().0.iter().copied().map(u32::from_le_bytes);
        shader.push(
            [op::DECORATE, id, LINKAGE_ATTRIBUTES].into_iter().chain(name).chain([0, 0]).collect(),
        );
    }
    shader.extend(code.into_iter().skip_while(|it| it[0] != op::TYPE_VOID));
    shader
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_go_and_so_does_what_only_they_reach() {
        let code =
            |instructions: &[&[u32]]| Vec::from_iter(instructions.iter().map(|it| it.to_vec()));
        let before = code(&[
            &[op::NAME, 12, 0],
            &[op::LABEL, 10],
            &[op::SELECTION_MERGE, 13, 0],
            &[op::SWITCH, 2, 11, 7, 0, 13],
            &[op::LABEL, 11],
            &[op::BRANCH_CONDITIONAL, 3, 13, 13],
            &[op::LABEL, 12],
            &[op::BRANCH, 13],
            &[op::LABEL, 13],
            &[op::PHI, 1, 20, 4, 10, 5, 12, 6, 11],
            &[op::RETURN],
            &[op::FUNCTION_END],
        ]);
        let after = without_structure(before.clone());
        let mut expected = [1, 3, 4, 5, 8, 9, 10, 11].map(|at| before[at].clone());
        expected[5] = vec![op::PHI, 1, 20, 4, 10, 6, 11];
        assert_eq!(after, expected);
        assert_eq!(shape_of(&after), Shape { forks: 1, blocks: 3, phis: 1 });
    }
}
