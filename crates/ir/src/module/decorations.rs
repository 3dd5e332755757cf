//! The decorations of one global. A wide struct has thousands, and is asked about at each of its uses.

use crate::{Decoration, Global, Globals};
use std::ops::RangeInclusive;
use std::sync::OnceLock;

/// A longer list is searched through its index.
const LONGEST_SCANNED: usize = 32;

/// A decoration's kind and member.
type Key = (u32, Option<u32>);

#[derive(Clone, Debug, Default)]
pub(super) struct Decorations {
    list: Vec<Decoration>,
    /// The positions in `list`, sorted by key.
    index: OnceLock<Box<[u32]>>,
}

fn key(decoration: &Decoration) -> Key {
    (decoration.kind(), decoration.member())
}

impl Decorations {
    #[inline]
    pub fn list(&self) -> &[Decoration] {
        &self.list
    }

    pub fn list_mut(&mut self) -> &mut Vec<Decoration> {
        self.index.take();
        &mut self.list
    }

    /// Those with equal keys come in the order of the list.
    #[inline]
    fn within(&self, keys: RangeInclusive<Key>) -> impl Iterator<Item = &Decoration> {
        let (scanned, positions) = match self.list.len() {
            ..=LONGEST_SCANNED => (&self.list[..], &[][..]),
            _ => (&[][..], self.positions_within(&keys)),
        };
        let indexed = positions.iter().map(|&position| &self.list[position as usize]);
        scanned.iter().filter(move |it| keys.contains(&key(it))).chain(indexed)
    }

    fn positions_within(&self, keys: &RangeInclusive<Key>) -> &[u32] {
        let key_at = |&position: &u32| key(&self.list[position as usize]);
        let index = self.index.get_or_init(|| {
            let mut positions: Box<[u32]> = (0..self.list.len() as u32).collect();
            positions.sort_by_key(key_at);
            positions
        });
        let rest = &index[index.partition_point(|it| key_at(it) < *keys.start())..];
        &rest[..rest.partition_point(|it| key_at(it) <= *keys.end())]
    }
}

impl Globals {
    /// The decoration `kind` on the global itself, not on a member.
    pub fn decoration(&self, global: Global, kind: u32) -> Option<&Decoration> {
        self.decoration_table(global)?.within((kind, None)..=(kind, None)).next()
    }

    /// The decoration `kind` on one member of a struct type.
    #[doc(hidden)]
    pub fn member_decoration(&self, global: Global, member: u32, kind: u32) -> Option<&Decoration> {
        self.decoration_table(global)?.within((kind, Some(member))..=(kind, Some(member))).next()
    }

    /// The decorations `kind` on the global and on its members, in no particular order.
    #[doc(hidden)]
    pub fn decorations_of_kind(
        &self,
        global: Global,
        kind: u32,
    ) -> impl Iterator<Item = &Decoration> {
        let table = self.decoration_table(global).into_iter();
        table.flat_map(move |table| table.within((kind, None)..=(kind, Some(u32::MAX))))
    }
}

#[cfg(test)]
mod tests {
    use crate::{Arg, Decoration, GlobalDef, Globals, Type};

    #[test]
    fn a_search_finds_what_a_scan_does_as_the_list_grows() {
        let mut globals = Globals::default();
        let global = globals.add(GlobalDef::Undef(Type::I32));
        for step in 0..100u32 {
            let member = (step * 7 % 11).checked_sub(1);
            let new = Decoration::new(step * 3 % 5, member, vec![Arg::Word(step)]);
            globals.decorations_mut(global).push(new);
            for kind in 0..6 {
                let scan = || globals.decorations(global).iter().filter(|it| it.kind() == kind);
                let first = |member| scan().find(|it| it.member() == member);
                assert_eq!(globals.decoration(global, kind), first(None));
                assert_eq!(globals.member_decoration(global, 4, kind), first(Some(4)));
                assert_eq!(globals.decorations_of_kind(global, kind).count(), scan().count());
            }
        }
    }
}
