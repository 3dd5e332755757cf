//! The blocks in which one value is live, as bits in the order of the layout.
//!
//! Most edges are short, so one `or` adds all the predecessors of a block. And blocks that are
//! neighbours make a *row* of bits, which becomes one range however long it is.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;

use phiweb_core::tables::{IndexVec, Span, refill};

use super::scan::{Code, Rank, Scan};
use crate::ids::Point;

phiweb_core::index_types! {
    /// As many ranks as a word has bits.
    struct Page;
    /// An edge from one page to another.
    struct FarEdge;
}

const PAGE_SIZE: usize = u64::BITS as usize;

impl Page {
    /// The page of a block, and its bit there.
    #[inline(always)]
    fn and_bit_of(rank: Rank) -> (Self, u64) {
        (Self::new(rank.index() / PAGE_SIZE), 1 << (rank.index() % PAGE_SIZE))
    }

    #[inline(always)]
    fn rank(self, place: u32) -> Rank {
        Rank::new(self.index() * PAGE_SIZE + place as usize)
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Bits {
    /// The value is live at the start of these blocks.
    entered: u64,
    /// And up to the end of these.
    crossed: u64,
    /// The predecessors of these have been added.
    walked: u64,
}

impl Bits {
    #[inline(always)]
    fn waiting(self) -> u64 {
        self.entered & !self.walked
    }
}

/// The reachable predecessors of a block.
#[derive(Clone, Copy, Debug, Default)]
struct Predecessors {
    /// Those on its own page.
    near: u64,
    far: Span<FarEdge>,
    /// What it costs to walk the block.
    edge_count: usize,
}

/// Why a walk has ended.
pub(super) enum Stop {
    Done,
    /// The allowance did not cover the next block. This is the latest of those that still wait.
    Spent(Rank),
    /// The value is live in this block, which comes before its definition.
    TooEarly(Rank),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Rows {
    predecessors: IndexVec<Rank, Predecessors>,
    far_sources: IndexVec<FarEdge, Rank>,
    pages: Pages,
    /// Up to where the value is live. Means something only in a block that it enters and does not
    /// cross.
    last_reads: IndexVec<Rank, Point>,
}

#[derive(Clone, Debug, Default)]
struct Pages {
    bits: IndexVec<Page, Bits>,
    /// The pages that have any bits, so that the others cost nothing.
    used: Vec<Page>,
    /// The pages on which blocks wait to be walked.
    waiting: BinaryHeap<Page>,
}

impl Pages {
    /// Returns whether the value is new to the block.
    #[inline(always)]
    fn enter(&mut self, rank: Rank, crosses: bool) -> bool {
        let (page, bit) = Page::and_bit_of(rank);
        let bits = &mut self.bits[page];
        let before = *bits;
        bits.entered |= bit;
        bits.crossed |= if crosses { bit } else { 0 };
        if before.waiting() == 0 && bits.waiting() != 0 {
            self.waiting.push(page);
            if before.entered == 0 {
                self.used.push(page);
            }
        }
        before.entered & bit == 0
    }
}

impl Rows {
    pub fn reset(&mut self, code: &Code) {
        self.far_sources.clear();
        self.predecessors.clear();
        // The arrival has none.
        self.predecessors.push(Predecessors::default());
        self.predecessors.extend(code.cfg.reverse_postorder().zip(1..).map(|(block, rank)| {
            let (edges, first) = (code.cfg.predecessors(block), self.far_sources.next_idx());
            let (own_page, mut near) = (Page::and_bit_of(Rank::new(rank)).0, 0);
            for from in edges.iter().map(|edge| code.span(edge.from())).filter(|it| !it.is_empty())
            {
                match Page::and_bit_of(from.rank) {
                    (page, bit) if page == own_page => near |= bit,
                    _ => _ = self.far_sources.push(from.rank),
                }
            }
            let far = Span::new(first, self.far_sources.next_idx());
            Predecessors { near, far, edge_count: edges.len() }
        }));
        let rank_bound = self.predecessors.len();
        refill(&mut self.pages.bits, rank_bound.div_ceil(PAGE_SIZE), Bits::default());
        self.pages.used.clear();
        self.pages.waiting.clear();
        self.last_reads.resize(self.last_reads.len().max(rank_bound), Point::new(0));
    }

    /// Notes that the value is live from the start of a block up to `read`.
    #[inline(always)]
    pub fn reach(&mut self, rank: Rank, read: Point) {
        let is_new = self.pages.enter(rank, false);
        let last = &mut self.last_reads[rank];
        *last = if is_new { read } else { read.max(*last) };
    }

    /// Adds the blocks that lead to those reached without passing `home`, later ones first. Each
    /// edge is paid for out of `allowance`.
    #[inline]
    pub fn walk(&mut self, home: Rank, allowance: &mut usize) -> Stop {
        let (home_page, home_bit) = Page::and_bit_of(home);
        while let Some(page) = self.pages.waiting.pop() {
            let allowed = if page == home_page { !home_bit } else { u64::MAX };
            // Far edges lead to other pages, so nothing else changes these bits meanwhile.
            let mut bits = self.pages.bits[page];
            while let Some(place) = bits.waiting().checked_ilog2() {
                let rank = page.rank(place);
                if rank < home {
                    return Stop::TooEarly(rank);
                }
                let Predecessors { near, far, edge_count } = self.predecessors[rank];
                let Some(left) = allowance.checked_sub(edge_count) else {
                    self.pages.bits[page] = bits;
                    return Stop::Spent(self.latest_waiting().map_or(rank, |it| it.max(rank)));
                };
                *allowance = left;
                bits.walked |= 1 << place;
                bits.entered |= near & allowed;
                bits.crossed |= near & allowed;
                if !far.is_empty() {
                    for &from in far.of(&self.far_sources).iter().filter(|&&from| from != home) {
                        self.pages.enter(from, true);
                    }
                }
            }
            self.pages.bits[page] = bits;
        }
        Stop::Done
    }

    fn latest_waiting(&self) -> Option<Rank> {
        let &page = self.pages.waiting.peek()?;
        Some(page.rank(self.pages.bits[page].waiting().ilog2()))
    }

    /// Calls `visit` with the start and end of each row, in order, and forgets them. A row may end
    /// just where the next starts.
    #[inline]
    pub fn drain(&mut self, scan: &Scan, mut visit: impl FnMut(Point, Point)) {
        self.pages.used.sort_unstable();
        for &page in &self.pages.used {
            let Bits { mut entered, crossed, .. } = core::mem::take(&mut self.pages.bits[page]);
            while entered != 0 {
                // The row crosses some blocks, and then may enter one more.
                let first = entered.trailing_zeros();
                let next = first + (crossed >> first).trailing_ones();
                let end = match entered.unbounded_shr(next) & 1 {
                    0 => scan.start_of(page.rank(next)),
                    _ => self.last_reads[page.rank(next)],
                };
                visit(scan.start_of(page.rank(first)), end);
                entered &= u64::MAX.unbounded_shl(next + 1);
            }
        }
        self.pages.used.clear();
        self.pages.waiting.clear();
    }
}
