//! SPIR-V's rules of structured control flow, checked slowly and straight from their definitions.

use phiweb_ir::{Block, Function, Module, Op};
use phiweb_testkit::Features;
use std::collections::BTreeSet;

type Blocks = BTreeSet<Block>;

/// Programs that keep the rules.
pub fn features() -> Features {
    Features::all() - Features::IRREDUCIBLE
}

pub fn holds(module: &Module) -> bool {
    module.functions().iter().all(|function| Rules(function).hold())
}

/// Whether some branch leaves a switch and the loop around it at once, which naga misreads.
pub fn breaks_through_a_switch(module: &Module) -> bool {
    module.functions().iter().any(|function| {
        let rules = Rules(function);
        let construct = |header: Block| {
            let merge = function.merge(header)?;
            let blocks = &rules.dominated(header) - &rules.dominated(merge.block());
            Some((header, merge.block(), blocks))
        };
        let constructs: Vec<_> = function.blocks().filter_map(construct).collect();
        let switches = constructs.iter().filter(|(header, ..)| rules.op(*header) == Op::Switch);
        switches.into_iter().any(|(switch, _, inside)| {
            constructs.iter().any(|(outer, merge, around)| {
                outer != switch && around.contains(switch) && rules.exits(inside).contains(merge)
            })
        })
    })
}

struct Rules<'a>(&'a Function);

impl Rules<'_> {
    /// Branches, and the edges from a header to the blocks that it names.
    fn edges(&self, block: Block) -> Vec<Block> {
        let named = self.0.merge(block).map(|merge| [Some(merge.block()), merge.continue_target()]);
        self.0.successors(block).chain(named.into_iter().flatten().flatten()).collect()
    }

    fn reached(&self, start: Block, avoiding: Option<Block>) -> Blocks {
        let (mut seen, mut pending) = (Blocks::new(), vec![start]);
        while let Some(block) = pending.pop() {
            if Some(block) != avoiding && seen.insert(block) {
                pending.extend(self.edges(block));
            }
        }
        seen
    }

    fn dominated(&self, by: Block) -> Blocks {
        &self.reached(self.0.entry(), None) - &self.reached(self.0.entry(), Some(by))
    }

    fn exits(&self, construct: &Blocks) -> Blocks {
        &construct.iter().flat_map(|&block| self.0.successors(block)).collect() - construct
    }

    fn op(&self, block: Block) -> Op {
        self.0.op(self.0.terminator(block).unwrap())
    }

    fn hold(&self) -> bool {
        let live = self.reached(self.0.entry(), None);
        let mut named = Blocks::new();
        // The headers, outermost first, each with its construct.
        let mut headers: Vec<(Block, Blocks)> = Vec::new();
        for &header in &live {
            let below = self.dominated(header);
            let latches: Vec<Block> = below
                .iter()
                .copied()
                .filter(|&it| self.0.successors(it).any(|to| to == header))
                .collect();
            let Some(merge) = self.0.merge(header) else {
                if !latches.is_empty() || self.op(header) == Op::Switch {
                    return false;
                }
                continue;
            };
            let is_right = match (merge.continue_target(), &latches[..]) {
                (None, []) => matches!(self.op(header), Op::Branch | Op::Switch),
                (Some(target), &[latch]) => self.loop_holds(header, target, latch, merge.block()),
                _ => false,
            };
            if !is_right || merge.block() == header || !below.contains(&merge.block()) {
                return false;
            }
            named.extend(merge.continue_target().into_iter().chain([merge.block()]));
            headers.push((header, &below - &self.dominated(merge.block())));
        }
        headers.sort_by_key(|(_, blocks)| std::cmp::Reverse(blocks.len()));
        let switches = live.iter().filter(|&&block| self.op(block) == Op::Switch);
        named.extend(switches.flat_map(|&block| self.0.successors(block)));
        let chooses_freely = |&block: &Block| {
            let is_selection = self.0.merge(block).is_some_and(|it| it.continue_target().is_none());
            let plain: Blocks = self.0.successors(block).filter(|to| !named.contains(to)).collect();
            !is_selection && plain.len() > 1
        };
        !live.iter().any(chooses_freely)
            && (0..headers.len()).all(|at| self.exits_hold(&headers[at], &headers[..at]))
    }

    /// Every path from the continue target passes the back-edge block, which alone leaves it.
    fn loop_holds(&self, header: Block, target: Block, latch: Block, merge: Block) -> bool {
        let before_latch = self.reached(target, Some(latch));
        matches!(self.op(header), Op::Jump | Op::Branch)
            && target != merge
            && self.dominated(header).contains(&target)
            && self.dominated(target).contains(&latch)
            && self.0.successors(latch).all(|to| to == header || to == merge)
            && before_latch.iter().all(|&block| block != merge && !self.edges(block).is_empty())
    }

    fn exits_hold(&self, (header, blocks): &(Block, Blocks), outer: &[(Block, Blocks)]) -> bool {
        let merge = self.0.merge(*header).unwrap();
        let (mut allowed, mut blocks) = (Blocks::from([merge.block()]), blocks.clone());
        let mut seeks_switch = self.op(*header) != Op::Switch;
        let around = outer.iter().rev().filter(|(_, blocks)| blocks.contains(header));
        for (depth, (outer, _)) in around.enumerate() {
            let outer_merge = self.0.merge(*outer).unwrap();
            let may_leave = merge.continue_target().is_none();
            if let Some(target) = outer_merge.continue_target() {
                if depth == 0 && target == merge.block() {
                    return false;
                }
                if !self.dominated(target).contains(header) {
                    blocks = &blocks - &self.dominated(target);
                }
                allowed.extend([target, outer_merge.block()].into_iter().filter(|_| may_leave));
                break;
            }
            if may_leave && self.op(*outer) == Op::Switch && std::mem::take(&mut seeks_switch) {
                allowed.insert(outer_merge.block());
            }
        }
        self.exits(&blocks).is_subset(&allowed)
    }
}

#[test]
fn the_rules_reject_what_the_validator_does() {
    let holds =
        |body: &str| holds(&phiweb_ir::parse(&format!("fn @f(%c: bool) {{\n{body}\n}}")).unwrap());
    assert!(holds("e: !selection(b)\nbr %c, a, b\na:\njump b\nb:\nret"));
    assert!(!holds("e:\nbr %c, a, b\na:\njump b\nb:\nret"));
    assert!(!holds("e:\njump h\nh: !loop(m, l)\njump m\nl:\nunreachable\nm:\nret"));
    assert!(!holds("e:\njump h\nh: !loop(m, l)\njump l\nl:\nbr %c, x, m\nx:\njump h\nm:\nret"));
    assert!(!holds(
        "e: !selection(m)\nbr %c, a, m\na: !selection(b)\nbr %c, m, b\nb:\njump m\nm:\nret"
    ));
}
