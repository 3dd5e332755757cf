//! Counts the copies that leaving SSA costs: ours beside two simpler rules and the exact optimum.
//!
//! Every method makes a whole plan, which has to pass the checker, and all are counted alike: the
//! moves left in the function whose source is not a constant, undefined or a parameter.

mod baselines;
mod lower;
mod optimum;
mod problem;
mod small;

use std::ops::AddAssign;

use phiweb_destruct::{Destructor, Plan, Scope, check};
use phiweb_ir::{Function, Globals, Module, Op};
use phiweb_passes::ssa::OutOfSsaView;

use problem::{Node, Problem};

/// The copies that each method leaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Copies {
    /// With no coalescing.
    pub naive: usize,
    /// With NIR's rule: coalescing in block order, unless live ranges overlap.
    pub overlap_only: usize,
    /// With NIR's rule after splitting the critical edges, of which NIR's own graphs have none.
    pub overlap_only_split: usize,
    /// With `from-ssa-phi-webs`.
    pub ours: usize,
    /// With `from-ssa-phi-webs` after splitting the critical edges.
    pub ours_split: usize,
}

impl AddAssign for Copies {
    fn add_assign(&mut self, other: Self) {
        self.naive += other.naive;
        self.overlap_only += other.overlap_only;
        self.overlap_only_split += other.overlap_only_split;
        self.ours += other.ours;
        self.ours_split += other.ours_split;
    }
}

/// The totals over small generated programs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Small {
    /// The programs that count.
    pub programs: usize,
    /// The programs that are left out, because the search for their optimum gave up.
    pub skipped: usize,
    /// What the methods leave. Ours is `from-ssa` here, as all moves count.
    pub copies: Copies,
    /// The fewest copies that any choice of registers leaves, with no edge split.
    pub optimum: usize,
}

/// Counts the copies for a verified module in SSA form.
///
/// # Panics
/// If any method's plan is wrong.
pub fn compare(module: &Module) -> Copies {
    let mut total = Copies::default();
    for function in module.functions() {
        let mut function = function.clone();
        total += Contest::new(OutOfSsaView::new(&mut function, module.globals()))
            .copies(module.globals(), Scope::PhiWebs);
    }
    total
}

/// Counts the copies for the first `count` generated programs, which are the same in every run.
///
/// # Panics
/// If any method's plan is wrong, or beats the optimum.
pub fn compare_small(count: usize) -> Small {
    let mut total = Small::default();
    for seed in 0..count as u64 {
        let mut module = small::program(seed);
        let (globals, functions) = module.parts_mut();
        let contest = Contest::new(OutOfSsaView::new(&mut functions[0], globals));
        let Some(homes) = optimum::optimum(&contest.problem) else {
            total.skipped += 1;
            continue;
        };
        let optimum = contest.count(&lower::plan(&contest.problem, &homes));
        let copies = contest.copies(globals, Scope::AllValues);
        assert!(
            optimum <= copies.ours.min(copies.overlap_only),
            "program {seed} beats its optimum"
        );
        total.programs += 1;
        total.copies += copies;
        total.optimum += optimum;
    }
    total
}

struct Contest<'f> {
    view: OutOfSsaView<'f>,
    problem: Problem,
    /// The moves that no method can remove, such as those with a swizzle.
    fixed: usize,
}

impl<'f> Contest<'f> {
    fn new(view: OutOfSsaView<'f>) -> Self {
        let problem = Problem::new(&view);
        let removable =
            problem.parallels.iter().filter(|parallel| parallel.place.is_none()).count();
        Self { fixed: moves_in(view.function()) - removable, view, problem }
    }

    fn copies(&self, globals: &Globals, scope: Scope) -> Copies {
        let mut split = baselines::with_critical_edges_split(self.view.function());
        let split = Contest::new(OutOfSsaView::new(&mut split, globals));
        Copies {
            naive: self.count_rule(baselines::naive),
            overlap_only: self.count_rule(baselines::overlap_only),
            overlap_only_split: split.count_rule(baselines::overlap_only),
            ours: self.count_ours(scope),
            ours_split: split.count_ours(scope),
        }
    }

    fn count_rule(&self, rule: fn(&Problem) -> Vec<Node>) -> usize {
        self.count(&lower::plan(&self.problem, &rule(&self.problem)))
    }

    fn count_ours(&self, scope: Scope) -> usize {
        self.count(Destructor::new().plan(&self.view, &self.view, scope).expect("valid SSA"))
    }

    fn count(&self, plan: &Plan) -> usize {
        check(&self.view, &self.view, plan).expect("the plan is right");
        self.fixed + lower::count(&self.problem, plan)
    }
}

pub(crate) fn moves_in(function: &Function) -> usize {
    let moves = function.all_insts().filter(|&inst| function.op(inst) == Op::Mov);
    let sources = moves.map(|inst| function.operands(inst)[0].value());
    sources
        .filter(|source| source.is_none_or(|value| !function.defining_op(value).is_leaf()))
        .count()
}

#[cfg(test)]
mod tests {
    #[test]
    fn ours_are_within_a_twentieth_of_the_optimum() {
        let small = super::compare_small(200);
        assert!(small.skipped <= 2, "{small:?}");
        assert!(20 * small.copies.ours <= 21 * small.optimum, "{small:?}");
        assert!(small.copies.ours < small.copies.overlap_only, "{small:?}");
        assert!(small.copies.overlap_only < small.copies.naive, "{small:?}");
    }
}
