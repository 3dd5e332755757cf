//! Vectors become moves with swizzles; structs, arrays and matrices keep operations of their own.

use super::body::Body;
use super::raw::{Raw, Result};
use crate::grammar::op;
use crate::numbers::UNDEFINED_LANE;
use phiweb_ir::{Instruction, Op, Operand, Swizzle, Type};

/// Each method gives none for an instruction that reaches into a type that the IR does not model.
impl Body<'_, '_> {
    pub fn access_chain(&mut self, raw: Raw<'_>, ids: &[u32]) -> Result<Option<Op>> {
        self.values(raw, ids)?;
        if self.reader.has_exotic_types {
            let base = self.function.type_of(self.scratch.operands[0]);
            let pointee = self.reader.globals.pointer(base).map_or(base, |(_, pointee)| pointee);
            let path = self.scratch.operands[1..].iter().map(|&index| {
                self.function.constant(index).map_or(0, |constant| constant.lanes()[0])
            });
            if self.names_carried_type(Type::VOID) || self.enters_carried_type(pointee, path) {
                return Ok(None);
            }
        }
        Ok(Some(Op::AccessChain))
    }

    fn enters_carried_type(&self, mut ty: Type, path: impl Iterator<Item = u64>) -> bool {
        for index in path {
            match self.reader.globals.part_type(ty, index) {
                Some(part) => ty = part,
                None => return self.reader.is_carried_type(ty),
            }
        }
        false
    }

    pub fn composite(&mut self, raw: Raw<'_>, ty: Type, rest: &[u32]) -> Result<Option<Op>> {
        let (ids, literals) = rest.split_at(match raw.opcode {
            op::COMPOSITE_CONSTRUCT => rest.len(),
            op::COMPOSITE_EXTRACT => 1,
            _ => 2,
        });
        self.values(raw, ids)?;
        match raw.opcode {
            op::COMPOSITE_CONSTRUCT if self.reader.is_carried_type(ty) => Ok(None),
            op::COMPOSITE_CONSTRUCT if !ty.is_numeric() => Ok(Some(Op::Construct)),
            _ if ty.is_numeric()
                && raw.opcode <= op::COMPOSITE_CONSTRUCT
                && self.names_carried_type(ty) =>
            {
                Ok(None)
            }
            op::COMPOSITE_CONSTRUCT => Ok(Some(Op::Vec)),
            op::VECTOR_SHUFFLE if self.reader.is_carried_type(ty) => Ok(None),
            op::VECTOR_SHUFFLE => self.shuffle(raw, ty, literals).map(Some),
            _ => self.part(raw, ty, literals),
        }
    }

    /// An extract or an insert.
    fn part(&mut self, raw: Raw<'_>, ty: Type, path: &[u32]) -> Result<Option<Op>> {
        let is_insert = raw.opcode == op::COMPOSITE_INSERT;
        self.scratch.operands.reverse();
        let whole = self.scratch.operands[0];
        let whole_type = self.function.type_of(whole);
        if !whole_type.is_numeric() {
            self.scratch.words.extend(path);
            let is_carried = self.enters_carried_type(whole_type, path.iter().map(|&it| it.into()));
            return Ok((!is_carried).then_some(if is_insert { Op::Insert } else { Op::Extract }));
        }
        let lanes = whole_type.lanes();
        let lane = match *path {
            [lane] if lanes > 1 && (lane as usize) < lanes => lane as usize,
            _ => return Err(raw.invalid(format!("its indices name no part of {whole_type}"))),
        };
        if !is_insert {
            self.scratch.operands[0] = whole.with_swizzle(Swizzle::new([lane]));
            return Ok(Some(Op::Mov));
        }
        let part = self.scratch.operands[1];
        if ty != whole_type || self.function.type_of(part) != ty.lane_type() {
            return Err(raw.invalid("an operand has the wrong type"));
        }
        self.scratch.operands.clear();
        for position in 0..lanes {
            if position == lane { self.push_lane(part, 0) } else { self.push_lane(whole, position) }
        }
        Ok(Some(self.join()))
    }

    fn shuffle(&mut self, raw: Raw<'_>, ty: Type, components: &[u32]) -> Result<Op> {
        let sources = [self.scratch.operands[0], self.scratch.operands[1]];
        let types = sources.map(|source| self.function.type_of(source));
        let fits = |source: Type| source.lanes() > 1 && source.lane_type() == ty.lane_type();
        if !fits(ty) || !types.into_iter().all(fits) || components.len() != ty.lanes() {
            return Err(raw.invalid("its operands do not fit its type"));
        }
        self.scratch.operands.clear();
        let [first, second] = types.map(Type::lanes);
        for &component in components {
            match component as usize {
                _ if component == UNDEFINED_LANE => {
                    let undefined = self.add_leaf(Instruction::new(Op::Undef, ty.lane_type(), &[]));
                    self.push_lane(undefined.into(), 0);
                }
                lane if lane < first => self.push_lane(sources[0], lane),
                lane if lane < first + second => self.push_lane(sources[1], lane - first),
                _ => return Err(raw.invalid(format!("there is no component {component}"))),
            }
        }
        Ok(self.join())
    }

    /// Adds a lane to the scratch operands, in the last one if that has the same source.
    fn push_lane(&mut self, source: Operand, lane: usize) {
        match self.scratch.operands.last_mut() {
            Some(last) if last.source() == source.source() => {
                *last = last.with_swizzle(Swizzle::new(last.swizzle().lanes().chain([lane])));
            }
            _ => self.scratch.operands.push(source.with_swizzle(Swizzle::new([lane]))),
        }
    }

    /// Drops the swizzles that change nothing, and picks the operation that joins the operands.
    fn join(&mut self) -> Op {
        for operand in &mut self.scratch.operands {
            *operand =
                self.function.swizzled(operand.with_swizzle(Swizzle::WHOLE), operand.swizzle());
        }
        if self.scratch.operands.len() == 1 { Op::Mov } else { Op::Vec }
    }
}
