//! Just enough of LLVM's text format to follow control flow and variables in clang's -O0 output.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};

pub struct Function<'a> {
    pub parameters: Vec<&'a str>,
    /// The reachable blocks, in reverse postorder.
    pub blocks: Vec<Block<'a>>,
    /// The allocas that mem2reg would promote.
    pub variables: HashSet<&'a str>,
}

pub struct Block<'a> {
    pub label: String,
    pub instructions: Vec<Instruction<'a>>,
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub result: Option<&'a str>,
    pub text: &'a str,
}

/// A load or a store through a local pointer.
pub struct Access<'a> {
    ty: &'a str,
    pub stored: Option<&'a str>,
    pub pointer: &'a str,
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '.'
}

/// The `%name` that `text` starts with, given that it starts with `%`.
fn leading_local(text: &str) -> &str {
    &text[..text[1..].find(|c| !is_name_character(c)).map_or(text.len(), |length| length + 1)]
}

impl<'a> Instruction<'a> {
    /// Every `%name` that is mentioned: values, labels and types.
    pub fn locals(self) -> impl Iterator<Item = &'a str> {
        self.text.match_indices('%').map(move |(at, _)| leading_local(&self.text[at..]))
    }

    pub fn targets(self) -> impl Iterator<Item = &'a str> {
        self.text.split("label ").skip(1).filter(|rest| rest.starts_with('%')).map(leading_local)
    }

    pub fn access(self) -> Option<Access<'a>> {
        let (opcode, rest) = self.text.split_once(' ')?;
        let (typed, pointer) = rest.rsplit_once(", align")?.0.rsplit_once(", ptr ")?;
        match opcode {
            _ if !pointer.starts_with('%') => None,
            "load" => Some(Access { ty: typed, stored: None, pointer }),
            "store" => typed.rsplit_once(' ').map(|(ty, value)| Access {
                ty,
                stored: Some(value),
                pointer,
            }),
            _ => None,
        }
    }

    /// A phi's values and predecessors.
    pub fn phi_sources(self) -> Option<impl Iterator<Item = (&'a str, &'a str)>> {
        let entries = self.text.strip_prefix("phi ")?.split("[ ").skip(1);
        Some(entries.filter_map(|entry| entry.split_once(" ]")?.0.rsplit_once(", ")))
    }
}

impl<'a> Block<'a> {
    pub fn terminator(&self) -> Instruction<'a> {
        self.instructions[self.instructions.len() - 1]
    }
}

/// The module's text with each switch on one line, as [`functions`] needs it.
pub fn join_switches(text: &str) -> String {
    text.replace("\n    ", " ").replace("\n  ]", " ")
}

pub fn functions(text: &str) -> impl Iterator<Item = Result<Function<'_>>> {
    text.split("\ndefine ").skip(1).map(|rest| {
        let text = rest.split_once("\n}").context("a function does not end")?.0;
        let (header, body) = text.split_once('\n').context("a function has no body")?;
        function(header, body).with_context(|| format!("in {header}"))
    })
}

fn function<'a>(header: &'a str, body: &'a str) -> Result<Function<'a>> {
    let list = header.split_once('(').context("no parameter list")?.1;
    // Types, as in `byval(%struct.Pair)`, are the only other locals here.
    let is_numbered = |name: &&str| name[1..].starts_with(|c: char| c.is_ascii_digit());
    let parameters: Vec<&str> =
        Instruction { result: None, text: list }.locals().filter(is_numbered).collect();

    let mut blocks =
        vec![Block { label: format!("%{}", parameters.len()), instructions: Vec::new() }];
    for line in body.lines() {
        if let Some(text) = line.strip_prefix("  ") {
            let named = text.split_once(" = ").filter(|_| text.starts_with('%'));
            let instruction =
                Instruction { result: named.map(|n| n.0), text: named.map_or(text, |n| n.1) };
            blocks.last_mut().expect("the entry is there").instructions.push(instruction);
        } else if let Some((label, _)) = line.split_once(':') {
            blocks.push(Block { label: format!("%{label}"), instructions: Vec::new() });
        }
    }
    ensure!(blocks.iter().all(|block| !block.instructions.is_empty()), "a block is empty");
    Ok(Function { parameters, variables: promotable(&blocks), blocks: reverse_postorder(blocks)? })
}

/// The allocas that are only loaded and stored, whole.
fn promotable<'a>(blocks: &[Block<'a>]) -> HashSet<&'a str> {
    let instructions = || blocks.iter().flat_map(|block| &block.instructions);
    let alloca = |instruction: &Instruction<'a>| {
        let ty = instruction.text.strip_prefix("alloca ")?.rsplit_once(", align")?.0;
        Some((instruction.result?, ty))
    };
    let mut types: HashMap<&str, &str> = instructions().filter_map(alloca).collect();
    for instruction in instructions() {
        let mut escaping: Vec<&str> = instruction.locals().collect();
        if instruction.access().is_some_and(|access| types.get(access.pointer) == Some(&access.ty))
        {
            escaping.pop();
        }
        for name in escaping {
            types.remove(name);
        }
    }
    types.into_keys().collect()
}

fn reverse_postorder(blocks: Vec<Block<'_>>) -> Result<Vec<Block<'_>>> {
    let mut unvisited: HashMap<String, Block> = HashMap::new();
    let labels: HashSet<String> = blocks.iter().map(|block| block.label.clone()).collect();
    let mut blocks = blocks.into_iter();
    let entry = blocks.next().expect("the entry is there");
    unvisited.extend(blocks.map(|block| (block.label.clone(), block)));

    let (mut order, mut stack) = (Vec::new(), vec![(entry.terminator().targets(), entry)]);
    while let Some((targets, _)) = stack.last_mut() {
        match targets.next() {
            Some(target) => {
                ensure!(labels.contains(target), "no block is called {target}");
                stack.extend(
                    unvisited.remove(target).map(|block| (block.terminator().targets(), block)),
                );
            }
            None => order.extend(stack.pop().map(|(_, block)| block)),
        }
    }
    order.reverse();
    Ok(order)
}
