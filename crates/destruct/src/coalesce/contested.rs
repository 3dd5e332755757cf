//! Picks out the *contested* ranges of a web: those that overlap a range with another content.
//!
//! No other range can keep two members apart, so the rest of the coalescer never sees them.

use alloc::vec::Vec;
use core::cmp::Reverse;

use crate::ids::{Content, Member, Point};
use crate::range::LiveRange;

#[derive(Clone, Debug, Default)]
pub(super) struct Contested {
    /// In the order of their starts.
    pub ranges: Vec<LiveRange<Member>>,
    /// Beside the web's ranges.
    flags: Vec<bool>,
}

impl Contested {
    /// `all` is in the order of the starts. One sweep forwards finds the ranges that an earlier one
    /// runs into, and one backwards those that run into a later one.
    #[inline]
    pub fn find(&mut self, all: &[LiveRange<Member>]) {
        debug_assert!(all.is_sorted_by_key(|range| range.start));
        self.ranges.clear();
        let mut latest_end = Record::new(Point::new(0));
        let mut overlaps_earlier = |range: &LiveRange<Member>| {
            let overlaps = latest_end.without(range.content) > range.start;
            latest_end.add(range.end, range.content);
            overlaps
        };
        let Some(first) = all.iter().position(&mut overlaps_earlier) else { return };
        self.flags.clear();
        self.flags.resize(first, false);
        self.flags.push(true);
        self.flags.extend(all[first + 1..].iter().map(overlaps_earlier));

        let mut earliest_start = Record::new(Reverse(Point::from_raw(u32::MAX)));
        for (range, flag) in all.iter().zip(&mut self.flags).rev() {
            *flag |= earliest_start.without(range.content).0 < range.end;
            earliest_start.add(Reverse(range.start), range.content);
        }
        let flagged = all.iter().zip(&self.flags).filter(|(_, flag)| **flag);
        self.ranges.extend(flagged.map(|(range, _)| range));
    }
}

/// The greatest key so far, with any one content left out. Two keys are enough for that.
struct Record<Key> {
    best: Key,
    holder: Content,
    /// The greatest of any other content than `holder`.
    runner_up: Key,
}

impl<Key: Copy + Ord> Record<Key> {
    fn new(least: Key) -> Self {
        Self { best: least, holder: Content::default(), runner_up: least }
    }

    fn without(&self, content: Content) -> Key {
        if content == self.holder { self.runner_up } else { self.best }
    }

    fn add(&mut self, key: Key, content: Content) {
        if key > self.best {
            *self = Self { best: key, holder: content, runner_up: self.without(content) };
        } else if content != self.holder {
            self.runner_up = self.runner_up.max(key);
        }
    }
}
