//! A run of instructions.

use crate::grammar::op;

/// An `OpLine`'s operands.
pub type Line = [u32; 3];

#[derive(Default)]
pub struct Stream {
    pub words: Vec<u32>,
    /// The `OpLine` in force.
    pub line: Option<Line>,
    overlong: Option<u16>,
}

impl Stream {
    /// Appends an instruction whose operands are up to four in `front` and then `rest`.
    #[inline(always)]
    pub fn push<const N: usize>(&mut self, opcode: u16, front: [u32; N], rest: &[u32]) {
        let length = 1 + N + rest.len();
        if length > usize::from(u16::MAX) {
            self.overlong = Some(opcode);
        }
        let mut first = [(length as u32) << 16 | u32::from(opcode); 5];
        first[1..=N].copy_from_slice(&front);
        self.words.extend_from_slice(&first[..=N]);
        // A call to copy a few words would cost more than the copy.
        match *rest {
            [] => {}
            [only] => self.words.push(only),
            [first, second] => self.words.extend([first, second]),
            _ => self.words.extend_from_slice(rest),
        }
    }

    /// Puts `line` in force.
    #[inline]
    pub fn locate(&mut self, line: Option<Line>) {
        if self.line != line {
            self.line = line;
            match line {
                Some(line) => self.push(op::LINE, line, &[]),
                None => self.push(op::NO_LINE, [], &[]),
            }
        }
    }

    /// The opcode of an instruction that was too long to encode.
    pub fn overlong(&self) -> Option<u16> {
        self.overlong
    }
}

/// Appends a literal string, which ends at its first NUL.
pub fn push_text(words: &mut Vec<u32>, text: &str) {
    let length = text.bytes().position(|byte| byte == 0).unwrap_or(text.len());
    let (whole, tail) = text.as_bytes()[..length].as_chunks();
    words.extend(whole.iter().copied().map(u32::from_le_bytes));
    words.push(tail.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
}

/// Whether some instruction among `words` has `opcode`.
pub fn holds(words: &[u32], opcode: u16) -> bool {
    let next = |&at: &usize| Some(at + (*words.get(at)? as usize >> 16).max(1));
    std::iter::successors(Some(0), next)
        .any(|at| words.get(at).map(|&it| it as u16) == Some(opcode))
}
