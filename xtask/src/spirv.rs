//! Counts what a SPIR-V module holds. It shares no code with the reader whose output it judges.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Sum;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::files;

pub const MAGIC: u32 = 0x0723_0203;
pub const HEADER_WORDS: usize = 5;

/// The opcodes that the tasks look for or write.
pub mod op {
    pub const NAME: u32 = 5;
    pub const MEMORY_MODEL: u32 = 14;
    pub const ENTRY_POINT: u32 = 15;
    pub const CAPABILITY: u32 = 17;
    pub const TYPE_VOID: u32 = 19;
    pub const TYPE_BOOL: u32 = 20;
    pub const TYPE_INT: u32 = 21;
    pub const TYPE_POINTER: u32 = 32;
    pub const TYPE_FUNCTION: u32 = 33;
    pub const CONSTANT: u32 = 43;
    pub const FUNCTION: u32 = 54;
    pub const FUNCTION_PARAMETER: u32 = 55;
    pub const FUNCTION_END: u32 = 56;
    pub const FUNCTION_CALL: u32 = 57;
    pub const VARIABLE: u32 = 59;
    pub const LOAD: u32 = 61;
    pub const STORE: u32 = 62;
    pub const DECORATE: u32 = 71;
    pub const I_ADD: u32 = 128;
    pub const I_EQUAL: u32 = 170;
    pub const PHI: u32 = 245;
    pub const LOOP_MERGE: u32 = 246;
    pub const SELECTION_MERGE: u32 = 247;
    pub const LABEL: u32 = 248;
    pub const BRANCH: u32 = 249;
    pub const BRANCH_CONDITIONAL: u32 = 250;
    pub const SWITCH: u32 = 251;
    pub const RETURN: u32 = 253;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    /// Everything from each OpFunction to its OpFunctionEnd.
    pub instructions: usize,
    pub phis: usize,
    /// Only in functions that an entry point reaches, if the module has one.
    pub live_loads_and_stores: usize,
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(modules: I) -> Self {
        modules.fold(Self::default(), |a, b| Self {
            instructions: a.instructions + b.instructions,
            phis: a.phis + b.phis,
            live_loads_and_stores: a.live_loads_and_stores + b.live_loads_and_stores,
        })
    }
}

#[derive(Default)]
struct Function {
    loads_and_stores: usize,
    callees: Vec<u32>,
}

pub fn write(path: &Path, words: &[u32]) -> Result<()> {
    files::write(path, words.iter().copied().flat_map(u32::to_le_bytes).collect::<Vec<u8>>())
}

pub fn read(path: &Path) -> Result<Vec<u32>> {
    Ok(files::read(path)?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

/// The words of each instruction.
pub fn instructions(words: &[u32]) -> Result<Vec<&[u32]>> {
    ensure!(words.len() >= HEADER_WORDS && words[0] == MAGIC, "no header");
    let (mut rest, mut instructions) = (&words[HEADER_WORDS..], Vec::new());
    while let Some(&first) = rest.first() {
        let instruction = rest.split_off(..(first >> 16) as usize).filter(|it| !it.is_empty());
        instructions.push(instruction.context("an instruction has a wrong length")?);
    }
    Ok(instructions)
}

pub fn count(path: &Path) -> Result<Counts> {
    count_words(&read(path)?).with_context(|| format!("{} is not SPIR-V", path.display()))
}

pub fn count_words(words: &[u32]) -> Result<Counts> {
    let mut counts = Counts::default();
    let mut functions = BTreeMap::<u32, Function>::new();
    let (mut roots, mut current) = (Vec::new(), None);
    for instruction in instructions(words)? {
        let opcode = instruction[0] & 0xffff;
        let word = |index: usize| instruction.get(index).copied().context("too few operands");
        match opcode {
            op::ENTRY_POINT => roots.push(word(2)?),
            op::FUNCTION => current = Some(functions.entry(word(2)?).or_default()),
            _ => {}
        }
        if let Some(function) = &mut current {
            counts.instructions += 1;
            match opcode {
                op::PHI => counts.phis += 1,
                op::LOAD | op::STORE => function.loads_and_stores += 1,
                op::FUNCTION_CALL => function.callees.push(word(3)?),
                op::FUNCTION_END => current = None,
                _ => {}
            }
        }
    }

    if roots.is_empty() {
        roots.extend(functions.keys());
    }
    let mut seen = BTreeSet::new();
    while let Some(id) = roots.pop() {
        if seen.insert(id) {
            let function = functions.get(&id).context("a function is not defined")?;
            counts.live_loads_and_stores += function.loads_and_stores;
            roots.extend(&function.callees);
        }
    }
    Ok(counts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(instructions: &[&[u32]]) -> Vec<u32> {
        let mut words = vec![MAGIC, 0x10000, 0, 100, 0];
        for instruction in instructions {
            words.push((instruction.len() as u32) << 16 | instruction[0]);
            words.extend(&instruction[1..]);
        }
        words
    }

    #[test]
    fn loads_in_dead_functions_are_left_out() {
        let words = module(&[
            &[op::ENTRY_POINT, 5, 10],
            &[op::FUNCTION, 1, 10],
            &[op::FUNCTION_CALL, 1, 20, 11],
            &[op::FUNCTION_END],
            &[op::FUNCTION, 1, 11],
            &[op::STORE, 2, 3],
            &[op::FUNCTION_END],
            &[op::FUNCTION, 1, 12],
            &[op::PHI, 1, 21],
            &[op::LOAD, 1, 22, 2],
            &[op::FUNCTION_END],
        ]);
        let expected = Counts { instructions: 10, phis: 1, live_loads_and_stores: 1 };
        assert_eq!(count_words(&words).unwrap(), expected);
        assert!(count_words(&words[..words.len() - 2]).is_err());
    }
}
