//! Turns unoptimised LLVM IR into a SPIR-V module that poses the same SSA problem.
//!
//! Each function keeps its reachable blocks, its phis, and every load and store of a variable that
//! mem2reg would promote. All else becomes integer additions over the same operands, so the result
//! is for timing and counting beside mem2reg, not for running.

mod llvm_ir;

use std::collections::HashMap;

use anyhow::Result;

use self::llvm_ir::{Function, Instruction};
use crate::spirv::{MAGIC, op};

const VOID: u32 = 1;
const BOOL: u32 = 2;
const INT: u32 = 3;
const POINTER: u32 = 4;
const FUNCTION_STORAGE: u32 = 7;

/// What becomes of the phis that the LLVM IR has already.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum OwnPhis {
    #[default]
    Kept,
    /// Each becomes a sum of constants, as in the input on which NIR's copies were counted.
    Dropped,
}

#[derive(Default)]
struct Writer<'a> {
    own_phis: OwnPhis,
    last_id: u32,
    code: Vec<u32>,
    /// The function type for each number of parameters.
    signatures: Vec<(usize, u32)>,
    /// Anything that is not a local value is some distinct constant.
    constants: HashMap<&'a str, u32>,
    /// The current function's values and blocks.
    values: HashMap<&'a str, u32>,
    labels: HashMap<String, u32>,
}

pub fn translate(llvm_ir: &str, own_phis: OwnPhis) -> Result<Vec<u32>> {
    let text = llvm_ir::join_switches(llvm_ir);
    let mut writer = Writer { own_phis, last_id: POINTER, ..Writer::default() };
    for function in llvm_ir::functions(&text) {
        writer.function(&function?);
    }
    Ok(writer.finish())
}

impl<'a> Writer<'a> {
    fn emit(&mut self, opcode: u32, operands: &[u32]) {
        self.code.push((operands.len() as u32 + 1) << 16 | opcode);
        self.code.extend(operands);
    }

    fn fresh(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    fn value(&mut self, text: &'a str) -> u32 {
        if let Some(&id) = self.values.get(text).or(self.constants.get(text)) {
            return id;
        }
        let id = self.fresh();
        self.constants.insert(text, id);
        id
    }

    fn values_in(&self, instruction: Instruction) -> Vec<u32> {
        instruction.locals().filter_map(|name| self.values.get(name).copied()).collect()
    }

    fn function(&mut self, function: &Function<'a>) {
        let instructions = function.blocks.iter().flat_map(|block| &block.instructions);
        let results: Vec<&str> =
            instructions.filter_map(|instruction| instruction.result).collect();
        self.values =
            function.parameters.iter().chain(&results).map(|&name| (name, self.fresh())).collect();
        self.labels =
            function.blocks.iter().map(|block| (block.label.clone(), self.fresh())).collect();

        let (id, unused, arity) = (self.fresh(), self.fresh(), function.parameters.len());
        let known = self.signatures.iter().find(|signature| signature.0 == arity).map(|s| s.1);
        self.signatures.extend(known.is_none().then_some((arity, unused)));
        self.emit(op::FUNCTION, &[VOID, id, 0, known.unwrap_or(unused)]);
        for name in &function.parameters {
            self.emit(op::FUNCTION_PARAMETER, &[INT, self.values[name]]);
        }
        for (position, block) in function.blocks.iter().enumerate() {
            self.emit(op::LABEL, &[self.labels[&block.label]]);
            if position == 0 {
                for name in results.iter().filter(|name| function.variables.contains(*name)) {
                    self.emit(op::VARIABLE, &[POINTER, self.values[name], FUNCTION_STORAGE]);
                }
            }
            for &instruction in &block.instructions[..block.instructions.len() - 1] {
                self.instruction(function, instruction);
            }
            self.terminator(block.terminator());
        }
        self.emit(op::FUNCTION_END, &[]);
    }

    fn instruction(&mut self, function: &Function, instruction: Instruction<'a>) {
        let result = instruction.result.map(|name| self.values[name]);
        let access =
            instruction.access().filter(|access| function.variables.contains(access.pointer));
        if let Some(access) = access {
            let pointer = self.values[access.pointer];
            match access.stored.map(|text| self.value(text)) {
                Some(stored) => self.emit(op::STORE, &[pointer, stored]),
                None => self.emit(op::LOAD, &[INT, result.expect("a load is named"), pointer]),
            }
        } else if self.own_phis == OwnPhis::Dropped && instruction.phi_sources().is_some() {
            let [zero, one] = ["0", "1"].map(|text| self.value(text));
            self.emit(op::I_ADD, &[INT, result.expect("a phi is named"), zero, one]);
        } else if let Some(sources) = instruction.phi_sources() {
            let mut entries: Vec<[u32; 2]> = Vec::new();
            for (text, predecessor) in sources {
                let label = self.labels.get(predecessor).copied();
                if let Some(label) =
                    label.filter(|label| entries.iter().all(|entry| entry[1] != *label))
                {
                    entries.push([self.value(text), label]);
                }
            }
            self.emit(
                op::PHI,
                &[&[INT, result.expect("a phi is named")], entries.as_flattened()].concat(),
            );
        } else if !instruction.result.is_some_and(|name| function.variables.contains(name)) {
            self.sum(instruction, result);
        }
    }

    /// Adds up all the values that an instruction reads.
    fn sum(&mut self, instruction: Instruction, result: Option<u32>) {
        let mut terms = self.values_in(instruction);
        for filler in ["0", "1"].into_iter().skip(terms.len()) {
            terms.push(self.value(filler));
        }
        let mut total = terms[0];
        for (position, &term) in terms.iter().enumerate().skip(1) {
            let next =
                result.filter(|_| position + 1 == terms.len()).unwrap_or_else(|| self.fresh());
            self.emit(op::I_ADD, &[INT, next, total, term]);
            total = next;
        }
    }

    fn terminator(&mut self, terminator: Instruction) {
        let read = self.values_in(terminator).first().copied();
        let targets: Vec<u32> = terminator.targets().map(|label| self.labels[label]).collect();
        match targets[..] {
            [] => {
                if let Some(read) = read {
                    let id = self.fresh();
                    self.emit(op::I_ADD, &[INT, id, read, read]);
                }
                self.emit(op::RETURN, &[]);
            }
            [target] => self.emit(op::BRANCH, &[target]),
            [then, otherwise] => {
                let (test, zero) = (self.fresh(), self.value("0"));
                self.emit(op::I_EQUAL, &[BOOL, test, read.unwrap_or(zero), zero]);
                self.emit(op::BRANCH_CONDITIONAL, &[test, then, otherwise]);
            }
            [default, ref cases @ ..] => {
                let mut operands = vec![read.unwrap_or_else(|| self.value("0")), default];
                operands.extend((0..).zip(cases).flat_map(|(literal, &target)| [literal, target]));
                self.emit(op::SWITCH, &operands);
            }
        }
    }

    /// An OpenCL module, since those need no structured control flow.
    fn finish(mut self) -> Vec<u32> {
        let header = vec![MAGIC, 0x10000, 0, self.fresh(), 0];
        let functions = std::mem::replace(&mut self.code, header);
        let [addresses, linkage, kernel, physical64, opencl] = [4, 5, 6, 2, 2];
        for capability in [addresses, linkage, kernel] {
            self.emit(op::CAPABILITY, &[capability]);
        }
        self.emit(op::MEMORY_MODEL, &[physical64, opencl]);
        self.emit(op::TYPE_VOID, &[VOID]);
        self.emit(op::TYPE_BOOL, &[BOOL]);
        self.emit(op::TYPE_INT, &[INT, 32, 0]);
        self.emit(op::TYPE_POINTER, &[POINTER, FUNCTION_STORAGE, INT]);
        for (arity, id) in std::mem::take(&mut self.signatures) {
            self.emit(op::TYPE_FUNCTION, &[vec![id, VOID], vec![INT; arity]].concat());
        }
        let mut constants: Vec<u32> = self.constants.values().copied().collect();
        constants.sort_unstable();
        for (literal, id) in (0..).zip(constants) {
            self.emit(op::CONSTANT, &[INT, id, literal]);
        }
        self.code.extend(functions);
        self.code
    }
}

#[cfg(test)]
mod tests {
    use crate::spirv::count_words;

    #[test]
    fn only_promotable_variables_keep_their_loads_and_stores() {
        let text = "
define i32 @f(i32 noundef %0, ptr byval(%struct.Pair) %1) {
  %3 = alloca i32, align 4
  %4 = alloca i32, align 4
  %5 = alloca i64, align 8
  store i32 %0, ptr %3, align 4
  store i32 %0, ptr %4, align 4
  store i32 %0, ptr %5, align 4
  call void @escape(ptr %4)
  switch i32 %0, label %7 [
    i32 1, label %7
    i32 2, label %7
  ]

6:                                                ; No predecessors!
  store i32 1, ptr %3, align 4
  br label %7

7:                                                ; preds = %2, %2, %2, %6
  %8 = phi i32 [ 1, %2 ], [ 1, %2 ], [ 1, %2 ], [ 2, %6 ]
  %9 = load i32, ptr %3, align 4
  ret i32 %9
}
";
        let counts = count_words(&super::translate(text, super::OwnPhis::Kept).unwrap()).unwrap();
        assert_eq!((counts.live_loads_and_stores, counts.phis), (2, 1));
    }
}
