//! What a plan amounts to, and whether SPIR-V allows that much.

use super::wiring::unmerged_jump;
use phiweb_structure::Step;
use smallvec::SmallVec;

/// SPIR-V's universal limit on the nesting of control flow.
const DEEPEST_NESTING: usize = 1023;

/// Its limit on the cases of one switch, which has a default besides.
const MOST_CASES: usize = 16_383;

#[derive(Default)]
pub(super) struct Extent {
    /// How many of the function's blocks are in the plan: the reachable ones.
    pub blocks: usize,
    pub uses_flag: bool,
    /// How deeply the constructs of SPIR-V will nest.
    depth: usize,
    largest_selector: usize,
}

impl Extent {
    pub fn of(steps: &[Step]) -> Self {
        let (mut extent, mut open) = (Self::default(), SmallVec::<[Step; 16]>::new());
        for (at, &step) in steps.iter().enumerate() {
            match step {
                Step::Once(_) | Step::Loop(_) | Step::If(_) | Step::Switch(..) => {
                    if open.len() >= extent.depth {
                        let is_unmerged = matches!(step, Step::If(_))
                            && unmerged_jump(open.last().copied(), &steps[at + 1..]).is_some();
                        extent.depth = open.len() + usize::from(!is_unmerged);
                    }
                    open.push(step);
                }
                Step::End => _ = open.pop(),
                Step::Code(_) => extent.blocks += 1,
                Step::SetFlag(_) => extent.uses_flag = true,
                Step::SetSelector(value) => {
                    extent.largest_selector = extent.largest_selector.max(value as usize);
                }
                _ => {}
            }
        }
        extent
    }

    pub fn check_limits(&self) -> Result<(), String> {
        match *self {
            Self { depth, .. } if depth > DEEPEST_NESTING => Err(format!(
                "its loops and selections would nest {depth} deep, and SPIR-V allows {DEEPEST_NESTING}"
            )),
            Self { largest_selector, .. } if largest_selector > MOST_CASES => Err(format!(
                "one of its loops has too many entries for a switch, in which SPIR-V allows {MOST_CASES} cases"
            )),
            _ => Ok(()),
        }
    }
}
