//! A small assembler, and ways to look at words. None of it shares code with the reader or writer.

use phiweb_ir::{Module, SpirvNames};
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::process::{Command, Stdio};

/// Declarations for a library of shader functions.
pub const PRELUDE: &str = "
    OpCapability Shader; OpCapability Linkage; OpMemoryModel 0 1
    OpTypeVoid %void; OpTypeBool %bool; OpTypeInt %int 32 1; OpTypeFloat %float 32
    OpTypeVector %vec4 %float 4; OpTypeFunction %action %void
    OpConstant %int %one 1; OpConstantNull %vec4 %origin";

/// One instruction a line or between semicolons, its words in binary order: `%id`, `"text"`, a
/// number, or the name of an enumerant.
pub fn assemble(minor: u32, source: &str) -> Vec<u32> {
    let mut ids = HashMap::new();
    let mut words = vec![0x0723_0203, 0x1_0000 | minor << 8, 0, 0, 0];
    let lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    for instruction in lines.flat_map(|line| line.split(';')) {
        let mut tokens = instruction.split_whitespace();
        let Some(name) = tokens.next() else { continue };
        let start = words.len();
        words.push(SpirvNames::Opcode.number(name).unwrap_or_else(|| name.parse().expect(name)));
        for token in tokens {
            if token.starts_with('%') {
                let next = ids.len() as u32 + 1;
                words.push(*ids.entry(token).or_insert(next));
            } else if token.starts_with('"') {
                let mut bytes = token.trim_matches('"').as_bytes().to_vec();
                bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
                words.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
            } else {
                words.push(number(name, token));
            }
        }
        words[start] |= ((words.len() - start) as u32) << 16;
    }
    words[3] = ids.len() as u32 + 1;
    words
}

fn number(opcode: &str, token: &str) -> u32 {
    let tables: &[SpirvNames] = match opcode {
        "OpCapability" => &[SpirvNames::Capability],
        "OpEntryPoint" => &[SpirvNames::ExecutionModel],
        "OpExtInst" => &[SpirvNames::Glsl],
        _ if opcode.starts_with("OpExecutionMode") => &[SpirvNames::ExecutionMode],
        _ if opcode.contains("Decorate") => &[SpirvNames::Decoration, SpirvNames::BuiltIn],
        _ => &[SpirvNames::StorageClass, SpirvNames::Opcode],
    };
    let named = tables.iter().find_map(|table| table.number(token));
    named.unwrap_or_else(|| token.parse::<i64>().expect(token) as u32)
}

/// A function with no parameters, after the prelude.
pub fn with_body(body: &str) -> Vec<u32> {
    let function = "OpFunction %void %main 0 %action; OpLabel %entry";
    assemble(3, &format!("{PRELUDE}; {function}; {body}; OpFunctionEnd"))
}

/// Each instruction's offset, name and operands.
pub fn instructions(words: &[u32]) -> Vec<(usize, &'static str, &[u32])> {
    let (mut found, mut at) = (Vec::new(), 5);
    while let Some(&head) = words.get(at) {
        let end = at + (head >> 16) as usize;
        found.push((
            at,
            SpirvNames::Opcode.name(head & 0xffff).unwrap_or("?"),
            &words[at + 1..end],
        ));
        at = end;
    }
    found
}

/// The operands of each instruction with this name.
pub fn all<'a>(words: &'a [u32], name: &str) -> Vec<&'a [u32]> {
    instructions(words).into_iter().filter(|found| found.1 == name).map(|found| found.2).collect()
}

pub fn histogram(words: &[u32]) -> BTreeMap<&'static str, i32> {
    let mut counts = BTreeMap::new();
    instructions(words).iter().for_each(|found| *counts.entry(found.1).or_default() += 1);
    counts
}

/// The opcodes from the first function's first label to its end, without their `Op`.
pub fn code(words: &[u32]) -> String {
    let names = instructions(words).into_iter().map(|found| found.1.trim_start_matches("Op"));
    let body = names.skip_while(|&name| name != "Label").skip(1);
    body.take_while(|&name| name != "FunctionEnd").collect::<Vec<_>>().join(" ")
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[track_caller]
pub fn validate(words: &[u32]) {
    let Some(validator) = std::env::var_os("PHIWEB_SPIRV_VAL") else { return };
    let mut command = Command::new(validator);
    command.arg("-").stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("PHIWEB_SPIRV_VAL does not start");
    child.stdin.take().unwrap().write_all(&bytes(words)).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Reads and verifies a module that holds nothing unknown.
#[track_caller]
pub fn read(words: &[u32]) -> Module {
    validate(words);
    let (module, warnings) = phiweb_spirv::read_words(words).unwrap();
    assert_eq!(warnings, []);
    phiweb_check::verify(&module).unwrap_or_else(|error| panic!("{error}\n{module}"));
    module
}

/// Writes a module given as text, and checks that the words can be read back.
#[track_caller]
pub fn write(text: &str) -> Vec<u32> {
    let module = phiweb_ir::parse(text).unwrap_or_else(|error| panic!("{error}"));
    phiweb_check::verify(&module).unwrap_or_else(|error| panic!("{error}"));
    let words = phiweb_spirv::write(&module).unwrap();
    read(&words);
    words
}
