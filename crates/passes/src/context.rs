//! What passes keep between calls.

use crate::Analyses;

/// Cached analyses and scratch memory. Reuse one for every pass and function on a thread, and a warm
/// run allocates almost nothing.
#[derive(Debug, Default)]
pub struct Context {
    pub(crate) analyses: Analyses,
    pub(crate) checks_plans: bool,
    pub(crate) into_ssa: crate::ssa::IntoSsa,
    pub(crate) dce: crate::opt::DceScratch,
    pub(crate) from_ssa: crate::ssa::FromSsaScratch,
}

impl Context {
    /// An empty context.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the SSA passes have each plan judged by its symbolic checker before they apply it.
    #[must_use]
    pub fn check_plans(self, checks_plans: bool) -> Self {
        Self { checks_plans, ..self }
    }

    /// The cached analyses, for a pass of your own.
    pub fn analyses(&mut self) -> &mut Analyses {
        &mut self.analyses
    }
}
