//! Reads a function so that the operand stack is empty on every edge. Only then is its bare graph
//! all there is to its control flow.
//!
//! Operands that would cross an edge go through new locals, which are then packed like any others.
//! The stack holds only the operands of the innermost frame: the others wait in locals for its `end`.

use anyhow::{Result, bail, ensure};
use phiweb_construct::Variable;
use wasm_encoder::Instruction;
use wasmparser::{BlockType, FrameKind, FuncValidator, Operator, ValType, ValidatorResources};

use crate::function::Function;
use crate::module::Body;
use crate::read::{Nesting, Reader, for_each_operator};
use crate::types::TypeIndices;

const ELSE: &[u8] = &[0x05];

/// The most steps for each byte of input. A deep stack under many branches would be quadratic.
const MOST_GROWTH: usize = 64;

/// The locals of an open frame, each list from the bottom of the stack up.
#[derive(Default)]
struct Frame {
    beneath: Vec<Variable>,
    parameters: Vec<Variable>,
    results: Vec<Variable>,
    is_loop: bool,
}

struct Spiller<'a> {
    body: &'a Body<'a>,
    reader: Reader,
    /// It knows the types on the stack.
    validator: FuncValidator<ValidatorResources>,
    types: &'a TypeIndices,
    frames: Vec<Frame>,
}

/// Fails if the function has a branch that only works on the stack, or would grow too much.
pub fn read(body: &Body, types: &TypeIndices) -> Result<Function> {
    let mut validator = body.validator();
    validator.read_locals(&mut body.code.get_binary_reader())?;
    let reader = Reader::new(body, types, Nesting::Forget)?;
    let mut spiller = Spiller { body, reader, validator, types, frames: Vec::new() };
    let results = spiller.declare(&spiller.signature(BlockType::FuncType(body.context.ty)).1);
    spiller.frames.push(Frame { results, ..Frame::default() });
    for_each_operator(&body.code, |operator, bytes| spiller.operator(operator, bytes))?;
    Ok(spiller.reader.finish())
}

impl Spiller<'_> {
    fn operator(&mut self, operator: &Operator, bytes: &[u8]) -> Result<()> {
        // An `if` without an `else` passes its parameters on as its results.
        let in_if = self.innermost().kind == FrameKind::If;
        if *operator == Operator::End && in_if && !self.frame(0).results.is_empty() {
            self.operator(&Operator::Else, ELSE)?;
        }
        let reloads = self.spill_before(operator)?;
        self.validator.op(self.body.code.range().start, operator)?;
        self.reader.operator(operator, bytes)?;
        self.load(&reloads);
        let most_ops = MOST_GROWTH * self.body.code.as_bytes().len();
        ensure!(self.reader.function.ops.len() <= most_ops, "too many operands cross its edges");
        Ok(())
    }

    /// Returns the locals to put back on the stack after `operator`.
    fn spill_before(&mut self, operator: &Operator) -> Result<Vec<Variable>> {
        use Operator::*;
        Ok(match *operator {
            Block { blockty } | Loop { blockty } | If { blockty } => {
                let condition = if matches!(operator, If { .. }) { self.hide_top() } else { None };
                let (parameters, results) = self.signature(blockty);
                let (parameters, results) = (self.declare(&parameters), self.declare(&results));
                self.store(&parameters);
                let is_loop = matches!(operator, Loop { .. });
                let skipped = parameters.len() + usize::from(matches!(operator, If { .. }));
                let beneath = self.spill_below(skipped);
                self.load(condition.as_slice());
                self.frames.push(Frame { beneath, parameters, results, is_loop });
                self.frame(0).parameters.clone()
            }
            Else => {
                self.store(&self.frame(0).results.clone());
                self.frame(0).parameters.clone()
            }
            End => {
                let frame = self.frames.pop().expect("the body is valid");
                self.store(&frame.results);
                [frame.beneath, frame.results].concat()
            }
            Br { relative_depth } if self.reader.is_reachable() => {
                let label = self.label(relative_depth);
                self.store(&label);
                for _ in label.len()..self.operand_count() {
                    self.reader.function.instruction(&Instruction::Drop);
                }
                Vec::new()
            }
            BrIf { relative_depth } => self.fork(vec![relative_depth]),
            BrTable { ref targets } => self
                .fork(targets.targets().chain([Ok(targets.default())]).collect::<Result<_, _>>()?),
            BrOnNull { .. } | BrOnNonNull { .. } | BrOnCast { .. } | BrOnCastFail { .. } => {
                bail!("it branches on a reference")
            }
            _ => Vec::new(),
        })
    }

    /// Spills all but the condition, and passes the topmost operands to each of the labels.
    fn fork(&mut self, mut depths: Vec<u32>) -> Vec<Variable> {
        let condition = self.hide_top();
        let operands = self.spill_below(1);
        depths.sort_unstable();
        depths.dedup();
        for depth in depths {
            for (&from, &to) in operands.iter().rev().zip(self.label(depth).iter().rev()) {
                self.load(&[from]);
                self.store(&[to]);
            }
        }
        self.load(condition.as_slice());
        operands
    }

    /// Puts the condition in a local, if there is anything under it.
    fn hide_top(&mut self) -> Option<Variable> {
        (self.operand_count() > 1).then(|| self.spill(ValType::I32))
    }

    /// Spills the frame's operands under the top `skipped`, which are already out of the way.
    fn spill_below(&mut self, skipped: usize) -> Vec<Variable> {
        let mut locals = Vec::new();
        for depth in skipped..self.operand_count() {
            let ty = self.validator.get_operand_type(depth).flatten();
            locals.push(self.spill(ty.expect("in reachable code all types are known")));
        }
        locals.reverse();
        locals
    }

    fn spill(&mut self, ty: ValType) -> Variable {
        let local = self.reader.function.declare(1, self.types.spell(ty));
        self.reader.function.set(local);
        local
    }

    fn store(&mut self, locals: &[Variable]) {
        if self.reader.is_reachable() {
            locals.iter().rev().for_each(|&local| self.reader.function.set(local));
        }
    }

    fn load(&mut self, locals: &[Variable]) {
        if self.reader.is_reachable() {
            locals.iter().for_each(|&local| self.reader.function.get(local));
        }
    }

    fn declare(&mut self, types: &[ValType]) -> Vec<Variable> {
        types.iter().map(|&ty| self.reader.function.declare(1, self.types.spell(ty))).collect()
    }

    /// How many operands the innermost frame has on the stack. Unreachable code is left out, so
    /// it has none.
    fn operand_count(&self) -> usize {
        match self.reader.is_reachable() {
            true => self.validator.operand_stack_height() as usize - self.innermost().height,
            false => 0,
        }
    }

    fn innermost(&self) -> &wasmparser::Frame {
        self.validator.get_control_frame(0).expect("the body is valid")
    }

    fn frame(&self, depth: u32) -> &Frame {
        &self.frames[self.frames.len() - 1 - depth as usize]
    }

    /// Where a branch leaves its operands.
    fn label(&self, depth: u32) -> Vec<Variable> {
        let frame = self.frame(depth);
        if frame.is_loop { frame.parameters.clone() } else { frame.results.clone() }
    }

    /// A frame's parameters and results.
    fn signature(&self, ty: BlockType) -> (Vec<ValType>, Vec<ValType>) {
        match ty {
            BlockType::Empty => (Vec::new(), Vec::new()),
            BlockType::Type(result) => (Vec::new(), vec![result]),
            BlockType::FuncType(index) => {
                let ty = self.body.function_type(index);
                (ty.params().to_vec(), ty.results().to_vec())
            }
        }
    }
}
