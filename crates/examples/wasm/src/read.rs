//! Cuts a valid function body into basic blocks, and leaves out unreachable code.

use anyhow::{Result, bail};
use phiweb_construct::{Block, Variable};
use wasm_encoder::Encode;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasmparser::{FunctionBody, Operator};

use crate::function::{Exit, Function};
use crate::module::Body;
use crate::types::TypeIndices;

const UNREACHABLE: &[u8] = &[0x00];

/// An open `block`, `loop` or `if`, or the function itself. Edges are indices of
/// [`Function::successors`].
#[derive(Default)]
struct Frame {
    /// Where a branch to a loop goes.
    header: Option<Block>,
    /// The edge that an `if` takes when its condition fails, until an `else` claims it.
    else_edge: Option<usize>,
    /// The edges that go to the code after the `end`.
    exits: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Reachable,
    /// After a branch or a trap, and inside this many frames that opened since.
    Unreachable {
        depth: usize,
    },
    /// After an `end` that nothing reaches, which a validator does not know.
    PastDeadEnd,
}

/// What becomes of a `block` or an `end` that starts no basic block.
#[derive(PartialEq)]
pub enum Nesting {
    Keep,
    Forget,
}

pub struct Reader {
    pub function: Function,
    frames: Vec<Frame>,
    reach: Reach,
    nesting: Nesting,
}

/// Fails if the function has control flow that is not modelled.
pub fn read(body: &Body, types: &TypeIndices) -> Result<Function> {
    let mut reader = Reader::new(body, types, Nesting::Keep)?;
    for_each_operator(&body.code, |operator, bytes| reader.operator(operator, bytes))?;
    Ok(reader.finish())
}

pub fn for_each_operator(
    body: &FunctionBody,
    mut visit: impl FnMut(&Operator, &[u8]) -> Result<()>,
) -> Result<()> {
    let mut operators = body.get_operators_reader()?;
    let offset = |position: u64| (position - body.range().start) as usize;
    while !operators.eof() {
        let start = offset(operators.original_position());
        let operator = operators.read()?;
        visit(&operator, &body.as_bytes()[start..offset(operators.original_position())])?;
    }
    Ok(())
}

impl Reader {
    pub fn new(body: &Body, types: &TypeIndices, nesting: Nesting) -> Result<Self> {
        let parameters = body.function_type(body.context.ty).params().iter();
        let mut function = Function::new(parameters.map(|&ty| types.spell(ty)));
        for group in body.code.get_locals_reader()? {
            let (count, ty) = group?;
            function.declare(count as usize, types.spell(ty));
        }
        Ok(Self { function, frames: vec![Frame::default()], reach: Reach::Reachable, nesting })
    }

    pub fn finish(mut self) -> Function {
        if self.is_reachable() {
            self.function.finish_block(Exit::Return);
        }
        self.function
    }

    pub fn is_reachable(&self) -> bool {
        self.reach == Reach::Reachable
    }

    pub fn operator(&mut self, operator: &Operator, bytes: &[u8]) -> Result<()> {
        use Operator::*;
        let local = |index: u32| Variable::from_raw(index);
        match *operator {
            Try { .. } | TryTable { .. } => bail!("it catches exceptions"),
            Resume { .. } | ResumeThrow { .. } | ResumeThrowRef { .. } => {
                bail!("it switches stacks")
            }
            _ if self.skips(operator) => {}

            LocalGet { local_index } => self.function.get(local(local_index)),
            LocalSet { local_index } => self.function.set(local(local_index)),
            LocalTee { local_index } => {
                self.function.set(local(local_index));
                self.function.get(local(local_index));
            }

            Block { .. } => {
                self.frames.push(Frame::default());
                self.nesting_within_block(bytes);
            }
            Loop { .. } => {
                self.edge_to_next_block();
                self.end_block(Exit::Jump, bytes, Reach::Reachable);
                self.frames.push(Frame { header: Some(self.open_block()), ..Frame::default() });
            }
            If { .. } => {
                self.edge_to_next_block();
                let else_edge = Some(self.edge_to_next_block());
                self.frames.push(Frame { else_edge, ..Frame::default() });
                self.end_block(Exit::Branch, bytes, Reach::Reachable);
            }
            Else => self.start_else(bytes),
            End => self.end_frame(bytes),

            Br { relative_depth } => {
                self.edge_to_label(relative_depth);
                self.end_block(Exit::Jump, bytes, Reach::Unreachable { depth: 0 });
            }
            BrIf { relative_depth }
            | BrOnNull { relative_depth }
            | BrOnNonNull { relative_depth }
            | BrOnCast { relative_depth, .. }
            | BrOnCastFail { relative_depth, .. } => {
                self.edge_to_label(relative_depth);
                self.edge_to_next_block();
                self.end_block(Exit::Branch, bytes, Reach::Reachable);
            }
            BrTable { ref targets } => {
                for depth in targets.targets() {
                    self.edge_to_label(depth?);
                }
                self.edge_to_label(targets.default());
                self.end_block(Exit::Table, bytes, Reach::Unreachable { depth: 0 });
            }
            Return => self.end_block(Exit::Return, bytes, Reach::Unreachable { depth: 0 }),
            Unreachable
            | Throw { .. }
            | ThrowRef
            | ReturnCall { .. }
            | ReturnCallIndirect { .. }
            | ReturnCallRef { .. } => {
                self.plain(operator)?;
                self.end_block(Exit::Never, &[], Reach::Unreachable { depth: 0 });
            }

            Nop => {}
            // The features in `module.rs` allow no other instruction that branches.
            _ => self.plain(operator)?,
        }
        Ok(())
    }

    /// Linkers pad numbers to five bytes. Encoding them again makes them short.
    fn plain(&mut self, operator: &Operator) -> Result<()> {
        let instruction = RoundtripReencoder.instruction(operator.clone())?;
        self.function.code(|code| instruction.encode(code));
        Ok(())
    }

    fn nesting_within_block(&mut self, bytes: &[u8]) {
        if self.nesting == Nesting::Keep {
            self.function.code(|code| code.extend(bytes));
        }
    }

    /// Whether `operator` is unreachable, and so is left out.
    fn skips(&mut self, operator: &Operator) -> bool {
        use Operator::*;
        let depth = match self.reach {
            Reach::Reachable => return false,
            Reach::Unreachable { depth } => depth,
            Reach::PastDeadEnd => 0,
        };
        let depth = match operator {
            Else | End if depth == 0 => return false,
            End => depth - 1,
            Block { .. } | Loop { .. } | If { .. } => depth + 1,
            _ => depth,
        };
        if self.reach == Reach::PastDeadEnd {
            self.function.extend_ending(UNREACHABLE);
        }
        self.reach = Reach::Unreachable { depth };
        true
    }

    fn start_else(&mut self, bytes: &[u8]) {
        if self.is_reachable() {
            self.edge_to_label(0);
            self.function.finish_block(Exit::Jump);
        }
        self.function.extend_ending(bytes);
        let else_edge = self.frames.last_mut().and_then(|frame| frame.else_edge.take());
        self.arrive_from(else_edge);
    }

    fn end_frame(&mut self, bytes: &[u8]) {
        let Frame { else_edge, mut exits, .. } = self.frames.pop().expect("the body is valid");
        exits.extend(else_edge);
        if exits.is_empty() && self.is_reachable() {
            self.nesting_within_block(bytes);
        } else {
            if self.is_reachable() {
                self.edge_to_next_block();
                self.function.finish_block(Exit::Jump);
            }
            self.function.extend_ending(bytes);
            self.reach = Reach::PastDeadEnd;
            self.arrive_from(exits);
        }
    }

    fn open_block(&self) -> Block {
        Block::new(self.function.blocks.len())
    }

    fn edge_to_next_block(&mut self) -> usize {
        self.function.successors.push(self.open_block() + 1);
        self.function.successors.len() - 1
    }

    fn edge_to_label(&mut self, depth: u32) {
        let (edge, index) = (self.edge_to_next_block(), self.frames.len() - 1 - depth as usize);
        match self.frames[index].header {
            Some(header) => self.function.successors[edge] = header,
            None => self.frames[index].exits.push(edge),
        }
    }

    /// Points `edges` at the block that starts here.
    fn arrive_from(&mut self, edges: impl IntoIterator<Item = usize>) {
        for edge in edges {
            self.function.successors[edge] = self.open_block();
            self.reach = Reach::Reachable;
        }
    }

    fn end_block(&mut self, exit: Exit, ending: &[u8], next: Reach) {
        self.function.finish_block(exit);
        self.function.extend_ending(ending);
        self.reach = next;
    }
}
