//! Redirecting reads: one, all of one value, or all at once.

use super::Function;
use super::uses::List;
use crate::{Inst, Operand, Source, Use, Value};

impl Function {
    /// Makes `site` read exactly `new`.
    ///
    /// # Panics
    /// If `site` is an array index and `new` an array element.
    #[inline]
    pub fn set_use(&mut self, site: Use, new: impl Into<Operand>) {
        let (old, new) = (self.read_at(site), new.into());
        let slot = &mut self.slots[site.slot()];
        *slot = if site.is_array_index() { slot.with_dynamic_index(new) } else { new };
        self.revisions.edits += 1;
        self.update_lists(|_, lists| {
            let index_site = Use::of_index(site.slot());
            let user = lists.unlink(List::Reads(old.source()), site);
            if let Some(index) = old.dynamic_index() {
                lists.unlink(List::Reads(index.source()), index_site);
            }
            lists.link(List::Reads(new.source()), site, user);
            if let Some(index) = new.dynamic_index() {
                lists.link(List::Reads(index.source()), index_site, user);
            }
        });
    }

    /// Replaces operand number `position` of `inst`.
    #[inline]
    pub fn set_operand(&mut self, inst: Inst, position: usize, new: impl Into<Operand>) {
        self.set_use(self.operand_use(inst, position), new);
    }

    /// Drops source number `position` of `phi` in constant time. The last source takes its place.
    ///
    /// # Panics
    /// If there is no such source.
    pub fn swap_remove_phi_source(&mut self, phi: Inst, position: usize) {
        let last = self.operands(phi).len() - 1;
        let (predecessor, source) = (self.words(phi)[last], self.operands(phi)[last]);
        self.set_word(phi, position, predecessor);
        self.set_operand(phi, position, source);
        let site = self.operand_use(phi, last);
        self.update_lists(|_, lists| {
            lists.unlink(List::Reads(source.source()), site);
            if let Some(index) = source.dynamic_index() {
                lists.unlink(List::Reads(index.source()), Use::of_index(site.slot()));
            }
        });
        self.insts[phi].operand_count -= 1;
        self.words[self.insts[phi].words as usize] -= 1;
    }

    /// Makes `site` read `new` in place of its source, through the swizzle that it has.
    #[inline]
    pub fn rewrite_use(&mut self, site: Use, new: impl Into<Operand>) {
        self.set_use(site, self.swizzled(new, self.read_at(site).swizzle()));
    }

    /// Makes every read of `old` read `new`, composing swizzles, in time proportional to their number.
    /// That covers phi sources, branch conditions and array indices.
    ///
    /// # Panics
    /// If `new` is an array element and `old` is used as an index.
    pub fn rewrite_uses(&mut self, old: impl Into<Source>, new: impl Into<Operand>) {
        let (old, new) = (old.into(), new.into());
        let sites: smallvec::SmallVec<[Use; 16]> = self.uses(old).map(|(_, site)| site).collect();
        for site in sites {
            self.rewrite_use(site, new);
        }
    }

    /// Makes every read of a value read what `replacement` gives for it, if anything, composing
    /// swizzles. Replacements are not replaced in turn.
    ///
    /// This is one sweep over the operand pool and needs no use lists: the fast way to replace many
    /// values. `replacement` may be asked about values that only removed instructions read.
    ///
    /// # Panics
    /// If an index is replaced by an array element.
    #[inline]
    pub fn rewrite_all_uses(&mut self, mut replacement: impl FnMut(Value) -> Option<Operand>) {
        self.use_lists.take();
        self.revisions.edits += 1;
        // Out of `self`, the pool's address and length stay in registers.
        let mut slots = std::mem::take(&mut self.slots);
        for slot in &mut slots {
            let operand = *slot;
            if let Some(value) = operand.whole_value() {
                *slot = replacement(value).unwrap_or(operand);
            } else if let Some(value) = operand.value() {
                if let Some(new) = replacement(value) {
                    *slot = self.swizzled(new, operand.swizzle());
                }
            } else if let Some(index) = operand.dynamic_index()
                && let Some(new) = index.value().and_then(&mut replacement)
            {
                *slot = operand.with_dynamic_index(self.swizzled(new, index.swizzle()));
            }
        }
        self.slots = slots;
    }

    /// A faster [`rewrite_all_uses`](Function::rewrite_all_uses), where each value gives way to a
    /// whole value of its own type, or to itself. Swizzles stay as they are.
    #[inline]
    pub fn map_all_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        self.use_lists.take();
        self.revisions.edits += 1;
        self.slots.iter_mut().for_each(|slot| slot.map_value(&mut map));
    }
}
