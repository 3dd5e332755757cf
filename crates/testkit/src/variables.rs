//! Programs over variables that belong to no IR, for testing an adapter to one.

use std::fmt;

use phiweb_core::{Block, Variable};
use proptest::collection::vec;
use proptest::prelude::{Strategy, any, prop_oneof};
use proptest::sample::Index;

/// How often a program may take an edge that does not lead forward.
const FUEL: i32 = 12;

/// One step of a [`VariableProgram`]. Variables hold 32-bit integers, and arithmetic wraps.
///
/// The list is closed, so that a translation needs no arm for the unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statement {
    /// `a = 7`
    Constant(Variable, i32),
    /// `a = b`
    Copy(Variable, Variable),
    /// `a = b - c`
    Subtract(Variable, Variable, Variable),
    /// Adds the variable's value to the trace.
    Emit(Variable),
}

/// How a block of a [`VariableProgram`] ends. The list is closed too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terminator {
    /// Goes to the block.
    Jump(Block),
    /// Goes to the first block if the variable is above zero, and else to the second.
    IfPositive(Variable, Block, Block),
    /// Ends the program.
    Return,
}

/// A program that ends, with the trace that it must give. Translate it to your IR, take that
/// through your adapter, run it, and compare.
///
/// Block 0 is the entry. It writes every variable, and nothing branches to it.
#[derive(Clone, PartialEq, Eq)]
pub struct VariableProgram {
    variable_count: usize,
    blocks: Vec<(Vec<Statement>, Terminator)>,
}

impl VariableProgram {
    /// Variables are numbered from 0.
    pub fn variable_count(&self) -> usize {
        self.variable_count
    }

    /// The blocks, in the order of their numbers.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = (&[Statement], Terminator)> {
        self.blocks.iter().map(|(statements, terminator)| (&statements[..], *terminator))
    }

    /// What the program emits.
    pub fn trace(&self) -> Vec<i32> {
        let (mut values, mut trace) = (vec![0; self.variable_count], Vec::new());
        let mut block = Block::new(0);
        loop {
            let (statements, terminator) = &self.blocks[block.index()];
            for statement in statements {
                match *statement {
                    Statement::Constant(to, number) => values[to.index()] = number,
                    Statement::Copy(to, from) => values[to.index()] = values[from.index()],
                    Statement::Subtract(to, a, b) => {
                        values[to.index()] = values[a.index()].wrapping_sub(values[b.index()]);
                    }
                    Statement::Emit(variable) => trace.push(values[variable.index()]),
                }
            }
            block = match *terminator {
                Terminator::Jump(target) => target,
                Terminator::IfPositive(tested, then, _) if values[tested.index()] > 0 => then,
                Terminator::IfPositive(_, _, otherwise) => otherwise,
                Terminator::Return => return trace,
            };
        }
    }
}

/// A listing, since this is how proptest shows a failing program.
impl fmt::Debug for VariableProgram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (statements, terminator)) in self.blocks().enumerate() {
            write!(f, "\n{}:", Block::new(index))?;
            for statement in statements {
                match statement {
                    Statement::Constant(to, number) => write!(f, "\n  {to} = {number}")?,
                    Statement::Copy(to, from) => write!(f, "\n  {to} = {from}")?,
                    Statement::Subtract(to, a, b) => write!(f, "\n  {to} = {a} - {b}")?,
                    Statement::Emit(variable) => write!(f, "\n  emit {variable}")?,
                }
            }
            match terminator {
                Terminator::Jump(target) => write!(f, "\n  jump {target}")?,
                Terminator::IfPositive(tested, then, otherwise) => {
                    write!(f, "\n  if {tested} > 0 then {then} else {otherwise}")?;
                }
                Terminator::Return => write!(f, "\n  return")?,
            }
        }
        Ok(())
    }
}

/// A block before its variables and targets are fitted to the size of the program.
#[derive(Clone, Debug)]
struct Draft {
    statements: Vec<(u8, [Index; 3])>,
    kind: u8,
    tested: Index,
    targets: [Index; 2],
}

/// Programs of up to `max_blocks` blocks and `max_variables` variables, plus a few that make them
/// end. They have swaps, copies that outlive a loop, irreducible loops, self loops, repeated edges
/// and unreachable blocks. They shrink by losing blocks, statements and variables.
pub fn variable_programs(
    max_blocks: usize,
    max_variables: usize,
) -> impl Strategy<Value = VariableProgram> {
    let statements = vec((0..8_u8, any::<[Index; 3]>()), 0..6);
    let kind = prop_oneof![1 => 0..1_u8, 12 => 1..8_u8];
    let draft = (statements, kind, any::<(Index, [Index; 2])>()).prop_map(
        |(statements, kind, (tested, targets))| Draft { statements, kind, tested, targets },
    );
    (vec(draft, 1..=max_blocks.max(1)), 1..=max_variables.max(1))
        .prop_map(|(drafts, variables)| fit(&drafts, variables))
}

/// Puts the drafts between an entry that writes all `variables` and an exit that emits them.
fn fit(drafts: &[Draft], variables: usize) -> VariableProgram {
    use Statement::*;
    let [fuel, one] = [variables, variables + 1].map(Variable::new);
    let ordinary = || (0..variables).map(Variable::new);
    let pick = |index: Index| Variable::new(index.index(variables));
    let exit = Block::new(drafts.len() + 1);

    let start = ordinary().zip(1..).map(|(variable, n)| Constant(variable, n * n));
    let start = start.chain([Constant(fuel, FUEL), Constant(one, 1)]).collect();
    let mut blocks = vec![(start, Terminator::Jump(Block::new(1)))];
    for draft in drafts {
        let mut statements = Vec::new();
        for &(kind, operands) in &draft.statements {
            let [a, b, c] = operands.map(pick);
            match kind {
                0 => statements.push(Emit(a)),
                1 => statements.push(Constant(a, operands[1].index(100) as i32)),
                2..4 => statements.push(Copy(a, b)),
                4..7 => statements.push(Subtract(a, b, c)),
                _ => statements.extend([Copy(c, a), Copy(a, b), Copy(b, c)]),
            }
        }
        let next = Block::new(blocks.len() + 1);
        let forward =
            draft.targets.map(|index| next + index.index(exit.index() + 1 - next.index()));
        let terminator = match draft.kind {
            0 => Terminator::Jump(forward[0]),
            1 => Terminator::Jump(next),
            2 => Terminator::IfPositive(pick(draft.tested), forward[0], forward[1]),
            3..5 => Terminator::IfPositive(pick(draft.tested), next, forward[0]),
            // Only this edge can lead back, and it costs fuel, so the program ends.
            _ => {
                statements.push(Subtract(fuel, fuel, one));
                let back = Block::new(1 + draft.targets[0].index(blocks.len()));
                Terminator::IfPositive(fuel, back, next)
            }
        };
        blocks.push((statements, terminator));
    }
    blocks.push((ordinary().map(Emit).collect(), Terminator::Return));
    VariableProgram { variable_count: variables + 2, blocks }
}
