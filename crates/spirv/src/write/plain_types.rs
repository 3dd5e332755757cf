//! Types for the variables that stand for registers.
//!
//! From SPIR-V 1.5 a local variable's type has no explicit layout. A register of such a type gets a
//! twin of it without decorations, and `OpCopyLogical` converts at each read and write.

use super::Writer;
use super::on_demand::Words;
use crate::grammar::op;
use phiweb_ir::{Decoration, Global, Type, TypeDef};

impl<'m> Writer<'m> {
    /// The id of the type that a variable has if it holds values of `ty`.
    pub(super) fn variable_type(&mut self, ty: Type) -> u32 {
        if let Some(id) = self.known_variable_type(ty) {
            return id;
        }
        let mut pending = vec![ty];
        while let Some(&whole) = pending.last() {
            if self.known_variable_type(whole).is_some() {
                pending.pop();
                continue;
            }
            let (parts, before) = (self.parts_of(whole), pending.len());
            pending.extend(parts.iter().filter(|&&part| self.known_variable_type(part).is_none()));
            if pending.len() == before {
                let twin = self.twin(whole, parts);
                self.shared.twins.insert(whole, twin);
            }
        }
        self.shared.twins[&ty]
    }

    fn parts_of(&self, ty: Type) -> &'m [Type] {
        match self.globals.type_def(ty) {
            Some(TypeDef::Struct(members)) => members,
            Some(TypeDef::Array(element, _)) => std::slice::from_ref(element),
            _ => &[],
        }
    }

    #[inline]
    fn known_variable_type(&mut self, ty: Type) -> Option<u32> {
        if self.parts_of(ty).is_empty() || self.version < (1, 4) {
            return Some(self.type_id(ty));
        }
        self.shared.twins.get(&ty).copied()
    }

    /// For a struct or array whose parts have theirs.
    fn twin(&mut self, ty: Type, parts: &[Type]) -> u32 {
        let mut operands: Words = parts.iter().map(|&part| self.variable_type(part)).collect();
        let is_plain = ty.declaration().is_some_and(|global| !self.has_layout(global))
            && parts.iter().zip(&operands).all(|(&part, &id)| self.type_id(part) == id);
        match self.globals.type_def(ty) {
            _ if is_plain => self.type_id(ty),
            Some(&TypeDef::Array(_, length)) => {
                operands.push(self.global_id(length));
                self.shared_type(op::TYPE_ARRAY, &operands)
            }
            _ => self.shared_type(op::TYPE_STRUCT, &operands),
        }
    }

    fn has_layout(&self, global: Global) -> bool {
        let mut kinds = self.globals.decorations(global).iter().map(Decoration::kind);
        kinds.any(|kind| !matches!(kind, Decoration::RELAXED_PRECISION | Decoration::SOURCE_LINE))
    }
}
