//! Where an operand's swizzle is written.
//!
//! Just after its source it dominates every use, so one copy serves them all. The exception is a
//! source in a loop's *head*: its header, and the block after that if it holds the loop's test.
//! SPIRV-Cross writes a `for` only if the head has nothing but the test, and WebGL allows no other
//! loop. So what only other blocks read opens the loop's body, or the code after the loop.

use super::body::Body;
use super::lanes::{Lane, as_swizzle};
use super::operands::Written;
use hashbrown::HashMap;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::{Block, Function, Merge, Swizzle, Type};

#[derive(Default)]
pub struct Swizzles {
    /// By the source's id. One that is away from its source also has the block that it opens.
    written: HashMap<(u32, Swizzle, Option<Block>), Written>,
    /// The blocks of heads, in the order written.
    heads: Vec<HeadBlock>,
    /// Whether the next two describe this function. Few functions need them.
    has_dominators: bool,
    cfg: Cfg,
    dominators: Dominators,
}

struct HeadBlock {
    start: usize,
    block: Block,
    header: Block,
}

impl Swizzles {
    pub fn reset(&mut self, function: &Function) {
        // Clearing costs the capacity, which one large function must not impose on the rest.
        self.written.shrink_to(function.inst_bound());
        self.written.clear();
        self.heads.clear();
        self.has_dominators = false;
    }

    /// Notes that `block` is written from the position `start`.
    #[inline]
    pub fn begin_block(&mut self, function: &Function, block: Block, start: usize) {
        let header = match self.heads.last() {
            _ if is_loop_header(function, block) => block,
            Some(last) if test_block(function, last.header) == block => last.header,
            _ => return,
        };
        self.heads.push(HeadBlock { start, block, header });
    }

    /// The first block past the head of `header` that runs before `user` whenever that does.
    fn first_block_towards(
        &mut self,
        function: &Function,
        header: Block,
        user: Block,
    ) -> Option<Block> {
        if !std::mem::replace(&mut self.has_dominators, true) {
            self.cfg.compute(function);
            self.dominators.compute(&self.cfg);
        }
        let test = test_block(function, header);
        if user == header || user == test || !self.dominators.is_reachable(user) {
            return None;
        }
        let leads_to_user = |&next: &Block| {
            !is_loop_header(function, next) && self.dominators.dominates(next, user)
        };
        Some(self.dominators.children(test).find(leads_to_user).unwrap_or(user))
    }
}

fn is_loop_header(function: &Function, block: Block) -> bool {
    function.merge(block).and_then(Merge::continue_target).is_some()
}

/// The last block of a loop's head.
fn test_block(function: &Function, header: Block) -> Block {
    let exit = function.merge(header).map(Merge::block);
    let is_test = |&next: &Block| {
        function.successors(header).len() == 1
            && function.merge(next).is_none()
            && function.successors(next).any(|target| Some(target) == exit)
    };
    function.successors(header).next().filter(is_test).unwrap_or(header)
}

impl Body<'_, '_> {
    /// The value of a swizzled operand of the current block.
    pub fn swizzled(&mut self, source: Written, ty: Type, swizzle: Swizzle) -> Written {
        if swizzle.is_identity(ty.lanes()) {
            return source;
        }
        if let Some(&known) = self.scratch.swizzles.written.get(&(source.id, swizzle, None)) {
            return known;
        }
        let lanes = self.lanes(source, ty, swizzle);
        let ty = ty.with_lanes(lanes.len());
        if !matches!(lanes[0], Lane::Of(..)) {
            return self.compose(ty, &lanes);
        }
        let opened = self.header_of_head_at(source.home as usize).and_then(|header| {
            self.scratch.swizzles.first_block_towards(self.function, header, self.block)
        });
        let key = (source.id, swizzle, opened);
        if let Some(&known) = opened.and_then(|_| self.scratch.swizzles.written.get(&key)) {
            return known;
        }
        let position = match opened {
            Some(block) => self.scratch.blocks[block].after_phis,
            None => (source.home as usize).max(self.prologue),
        };
        let swizzled = self.at(position, |body| body.compose(ty, &lanes));
        self.scratch.swizzles.written.insert(key, swizzled);
        swizzled
    }

    /// Whether this swizzle stands beside its source already.
    pub fn has_swizzle(&self, source: Written, swizzle: Swizzle) -> bool {
        self.written_swizzle(source, swizzle).is_some()
    }

    pub fn written_swizzle(&self, source: Written, swizzle: Swizzle) -> Option<Written> {
        self.scratch.swizzles.written.get(&(source.id, swizzle, None)).copied()
    }

    /// Lets operands share a move's result, if it dominates all that its source does.
    pub fn offer_swizzle(&mut self, lanes: &[Lane], result: Written) {
        if let Some((source, swizzle)) = as_swizzle(lanes)
            && source.home as usize >= self.block_start
        {
            self.scratch.swizzles.written.entry((source.id, swizzle, None)).or_insert(result);
        }
    }

    /// The header of the loop in whose head `position` lies, unless it lies in the current block.
    fn header_of_head_at(&self, position: usize) -> Option<Block> {
        let heads = &self.scratch.swizzles.heads;
        let head = heads[..heads.partition_point(|head| head.start <= position)].last()?;
        (head.block != self.block && position <= self.scratch.blocks[head.block].end)
            .then_some(head.header)
    }
}
