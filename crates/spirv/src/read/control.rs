//! Blocks, phis, merges and terminators.

use super::body::Body;
use super::raw::{Fault, Raw, Result, instructions};
use crate::grammar::{self, Piece, op};
use phiweb_ir::{Constant, Cursor, Merge, Op, Type};

#[cold]
fn wrong_count(raw: Raw<'_>) -> Box<Fault> {
    raw.invalid("it has the wrong number of operands")
}

impl Body<'_, '_> {
    /// A label, or the end of the function.
    #[inline(always)]
    pub fn read_boundary(&mut self, raw: Raw<'_>) -> Result<()> {
        if self.is_open {
            return Err(raw.invalid("the block before it has no terminator"));
        }
        if raw.opcode == op::LABEL {
            self.block = self.label(raw, raw.operands[0])?;
            self.is_open = true;
            self.next_phi = Some(Cursor::Start(self.block)).filter(|_| self.block.index() != 0);
        }
        Ok(())
    }

    #[inline(always)]
    fn close_block(&mut self) {
        (self.is_open, self.location) = (false, None);
    }

    /// With `op` on the scratch operands and words.
    pub fn terminate_gathered(&mut self, op: Op) {
        self.add_gathered(None, op, Type::VOID, None);
        self.close_block();
    }

    #[inline(always)]
    pub fn read_jump(&mut self, raw: Raw<'_>) -> Result<()> {
        let &[target] = raw.operands else { return Err(wrong_count(raw)) };
        let targets = [self.label(raw, target)?.raw()];
        self.append(Op::Jump, Type::VOID, None, [], &targets);
        self.close_block();
        Ok(())
    }

    #[inline(always)]
    pub fn read_branch(&mut self, raw: Raw<'_>) -> Result<()> {
        let [condition, then, otherwise, ref weights @ ..] = *raw.operands else {
            return Err(wrong_count(raw));
        };
        let condition = [self.value(raw, condition)?];
        let [then, otherwise] = [self.label(raw, then)?.raw(), self.label(raw, otherwise)?.raw()];
        match *weights {
            [] => self.append(Op::Branch, Type::VOID, None, condition, &[then, otherwise]),
            [a, b] => {
                self.append(Op::Branch, Type::VOID, None, condition, &[then, otherwise, a, b])
            }
            _ => return Err(wrong_count(raw)),
        }
        self.close_block();
        Ok(())
    }

    fn target(&mut self, raw: Raw<'_>, id: u32) -> Result<()> {
        self.scratch.words.push(self.label(raw, id)?.raw());
        Ok(())
    }

    pub fn read_control(&mut self, raw: Raw<'_>) -> Result<()> {
        let terminator = match (raw.opcode, raw.operands) {
            (op::PHI, _) => return self.read_phi(raw),
            (op::LOOP_MERGE | op::SELECTION_MERGE, _) => return self.read_merge(raw),
            (op::SWITCH, _) => self.read_switch(raw).map(|()| Op::Switch)?,
            (op::RETURN, []) | (op::RETURN_VALUE, [_]) => {
                self.values(raw, raw.operands).map(|()| Op::Return)?
            }
            (op::UNREACHABLE, []) => Op::Unreachable,
            _ => return Err(wrong_count(raw)),
        };
        self.terminate_gathered(terminator);
        Ok(())
    }

    fn read_phi(&mut self, raw: Raw<'_>) -> Result<()> {
        let cursor = self.next_phi.ok_or_else(|| {
            raw.invalid("phis come first in their block, and the entry block has none")
        })?;
        let ty = self.reader.ty(raw, raw.operands[0])?;
        let (pairs, []) = raw.operands[2..].as_chunks() else {
            return Err(raw.invalid("its last source has no block"));
        };
        for &[source, predecessor] in pairs {
            self.values(raw, &[source])?;
            self.target(raw, predecessor)?;
        }
        let phi = self.add_gathered(Some(cursor), Op::Phi, ty, Some(raw.operands[1]));
        self.next_phi = Some(Cursor::After(phi));
        Ok(())
    }

    fn read_merge(&mut self, raw: Raw<'_>) -> Result<()> {
        let is_loop = raw.opcode == op::LOOP_MERGE;
        let words = self.reader.words;
        // The function's end stops the search.
        let next = instructions(words, raw.end()..words.len())
            .find(|next| !matches!(next.opcode, op::LINE | op::NO_LINE));
        match (next.map(|next| next.opcode), is_loop) {
            (Some(op::BRANCH_CONDITIONAL), _) | (Some(op::BRANCH), true) => {}
            (Some(op::SWITCH), false) => {}
            _ => return Err(raw.invalid("it does not directly precede a branch that it can mark")),
        }
        let mut is_known = true;
        let slots = grammar::layout(raw.opcode).map_or(&[][..], |layout| layout.slots);
        grammar::walk(slots, raw.operands, &mut |piece| {
            is_known &= matches!(piece, Piece::Id(_) | Piece::Word(_));
        });
        if !is_known {
            return Err(raw.unknown_operands());
        }
        let block = self.label(raw, raw.operands[0])?;
        let continue_target = is_loop.then(|| self.label(raw, raw.operands[1])).transpose()?;
        let control = raw.operands[1 + usize::from(is_loop)..].to_vec();
        self.function.set_merge(self.block, Some(Merge::new(block, continue_target, control)));
        Ok(())
    }

    fn read_switch(&mut self, raw: Raw<'_>) -> Result<()> {
        self.values(raw, &raw.operands[..1])?;
        let ty = self.function.type_of(self.scratch.operands[0]);
        if self.reader.is_carried_type(ty) {
            return Err(raw.unknown("its selector's type is not modelled"));
        }
        let width = if ty.bits() == 64 { 2 } else { 1 };
        let cases = raw.operands[2..].chunks_exact(width + 1);
        if !ty.is_int() || !cases.remainder().is_empty() {
            return Err(raw.invalid(format!("its cases do not fit a selector of type {ty}")));
        }
        self.target(raw, raw.operands[1])?;
        cases.clone().try_for_each(|case| self.target(raw, case[width]))?;
        for case in cases {
            let bits = case[..width].iter().rfold(0, |high, &low| high << 32 | u64::from(low));
            let literal = Constant::splat(ty, bits).lanes()[0];
            self.scratch.words.extend([literal as u32, (literal >> 32) as u32]);
        }
        Ok(())
    }
}
