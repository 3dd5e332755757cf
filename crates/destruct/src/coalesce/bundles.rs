//! Shrinks a web before the search, by making one *bundle* of members that will share anyway.
//!
//! The inbox of a *twin* phi is always bundled with that of its host: see `planner/twins.rs`.
//!
//! A large web also has *families*: the members that phis alone connect. Where nothing has moved the
//! code since it went into SSA form, a family is one of the original variables, and has no
//! interference within it. One sweep shows which families are like that, and each of those is a
//! bundle. Every other member is a bundle of its own.

use alloc::vec::Vec;

use phiweb_core::tables::{IndexVec, UnionFind, indices, refill};

use crate::ids::{Bundle, Content, Member, Point};
use crate::range::LiveRange;

/// What the sweep knows of a family.
#[derive(Clone, Copy, Debug, Default)]
struct Family {
    /// The latest end of its ranges so far, and what it holds until then.
    end: Point,
    content: Content,
    is_broken: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Bundles {
    /// In the order of their starts. Those of one bundle do not overlap.
    pub(super) ranges: Vec<LiveRange<Bundle>>,
    bundle_of: IndexVec<Member, Bundle>,
    /// Where each bundle's latest range is in `ranges`.
    latest: IndexVec<Bundle, Option<u32>>,
    /// The lowest member of each family is its root.
    related: UnionFind<Member>,
    /// By root.
    families: IndexVec<Member, Family>,
    hosts: IndexVec<Member, Member>,
}

impl Bundles {
    pub fn reset(&mut self, member_count: usize) {
        self.related.reset(member_count);
        refill(&mut self.families, member_count, Family::default());
        self.hosts.clear();
        self.hosts.extend(indices::<Member>(member_count));
    }

    /// Puts two members in one family.
    #[inline]
    pub fn relate(&mut self, pair: [Member; 2]) {
        let (a, b) = (self.related.root(pair[0]), self.related.root(pair[1]));
        self.related.link(a.min(b), a.max(b));
    }

    /// Bundles `twin` with `host`, whatever becomes of their family.
    #[inline]
    pub fn set_host(&mut self, twin: Member, host: Member) {
        debug_assert!(host <= twin);
        self.hosts[twin] = host;
        self.relate([twin, host]);
    }

    /// Keeps the family of `member`, which must be complete, from becoming one bundle.
    pub fn break_family(&mut self, member: Member) {
        self.families[self.related.root(member)].is_broken = true;
    }

    /// Makes the bundles, given the web's contested ranges in the order of their starts.
    pub(super) fn form(&mut self, contested: &[LiveRange<Member>]) {
        for range in contested {
            let family = &mut self.families[self.related.root(range.owner)];
            family.is_broken |= range.start < family.end && range.content != family.content;
            (family.end, family.content) = (family.end.max(range.end), range.content);
        }
        self.bundle_of.clear();
        self.latest.clear();
        for (member, &host) in self.hosts.iter_enumerated() {
            let root = self.related.root(member);
            let first = if self.families[root].is_broken { host } else { root };
            let known = self.bundle_of.get(first).copied();
            self.bundle_of.push(known.unwrap_or_else(|| self.latest.push(None)));
        }
        self.ranges.clear();
        contested.iter().for_each(|range| self.add(range.owned_by(self.bundle_of[range.owner])));
    }

    #[inline]
    fn add(&mut self, range: LiveRange<Bundle>) {
        let latest = &mut self.latest[range.owner];
        match latest.map(|index| &mut self.ranges[index as usize]) {
            Some(earlier) if range.start <= earlier.end && range.content == earlier.content => {
                earlier.end = earlier.end.max(range.end);
            }
            earlier => {
                debug_assert!(earlier.is_none_or(|earlier| earlier.end <= range.start));
                *latest = Some(self.ranges.len() as u32);
                self.ranges.push(range);
            }
        }
    }

    pub(super) fn count(&self) -> usize {
        self.latest.len()
    }

    #[inline]
    pub fn of(&self, member: Member) -> Bundle {
        self.bundle_of[member]
    }
}
