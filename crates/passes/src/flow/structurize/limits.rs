//! Whether a plan stays within SPIR-V's limits.

use super::wiring::unmerged_jump;
use phiweb_structure::Step;

/// SPIR-V's universal limit on the nesting of control flow.
const DEEPEST_NESTING: usize = 1023;

/// Its limit on the cases of one switch, which has a default besides.
const MOST_CASES: usize = 16_383;

pub(super) fn check_limits(steps: &[Step]) -> Result<(), String> {
    // Each level and each case takes a step.
    if steps.len() <= DEEPEST_NESTING.min(MOST_CASES) {
        return Ok(());
    }
    let depth = nesting_depth(steps);
    if depth > DEEPEST_NESTING {
        return Err(format!(
            "its loops and selections would nest {depth} deep, and SPIR-V allows {DEEPEST_NESTING}"
        ));
    }
    if steps.iter().any(|&step| matches!(step, Step::SetSelector(n) if n as usize > MOST_CASES)) {
        return Err(format!(
            "one of its loops has too many entries for a switch, in which SPIR-V allows {MOST_CASES} cases"
        ));
    }
    Ok(())
}

fn nesting_depth(steps: &[Step]) -> usize {
    let (mut open, mut deepest) = (Vec::new(), 0);
    for (at, &step) in steps.iter().enumerate() {
        match step {
            Step::Once(_) | Step::Loop(_) | Step::If(_) | Step::Switch(..) => {
                let is_unmerged = matches!(step, Step::If(_))
                    && unmerged_jump(open.last().copied(), &steps[at + 1..]).is_some();
                deepest = deepest.max(open.len() + usize::from(!is_unmerged));
                open.push(step);
            }
            Step::End => _ = open.pop(),
            _ => {}
        }
    }
    deepest
}
