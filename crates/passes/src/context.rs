//! What passes keep between calls.

use crate::{Analyses, PassError, Settings};

/// Cached analyses and scratch memory. Reuse one for every pass and function on a thread, and a warm
/// run allocates almost nothing.
#[derive(Debug, Default)]
pub struct Context {
    pub(crate) analyses: Analyses,
    pub(crate) checks_plans: bool,
    pub(crate) settings: Settings,
    warnings: Vec<PassError>,
    pub(crate) into_ssa: crate::ssa::IntoSsa,
    pub(crate) dce: crate::opt::DceScratch,
    pub(crate) structurize: crate::flow::structurize::Scratch,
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

    /// What the passes are told.
    #[must_use]
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Notes something that a pass left undone, though its result is usable.
    pub fn warn(&mut self, warning: PassError) {
        self.warnings.push(warning);
    }

    /// The warnings since the last call, oldest first.
    pub fn take_warnings(&mut self) -> impl Iterator<Item = PassError> + '_ {
        self.warnings.drain(..)
    }

    /// The cached analyses, for a pass of your own.
    pub fn analyses(&mut self) -> &mut Analyses {
        &mut self.analyses
    }
}
