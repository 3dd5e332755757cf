//! What passes keep between calls.

use crate::{Analyses, PassError, Settings};
use phiweb_ir::room::Room;
use phiweb_ir::{Function, Globals, Module};

/// The memory that most passes work in, as a multiple of the function's footprint. One that needs
/// more, or makes the function several times larger, asks for itself.
const TO_WORK: usize = 4;
const TO_WORK_AND_CHECK_PLANS: usize = 6;

/// So many times its footprint lets a function's arenas and use lists double.
const TO_GROW: usize = 2;

/// Cached analyses and scratch memory. Reuse one for every pass and function on a thread, and a warm
/// run allocates almost nothing.
#[derive(Debug, Default)]
pub struct Context {
    pub(crate) analyses: Analyses,
    pub(crate) checks_plans: bool,
    pub(crate) settings: Settings,
    warnings: Vec<PassError>,
    room: Room,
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

    /// Fails unless there is memory for `function` to go on growing. It is cheap enough to call after
    /// each edit.
    #[doc(hidden)] // For the pipeline, as are the other three: they may change in any release.
    #[inline]
    pub fn check_room(&mut self, function: &Function, globals: &Globals) -> Result<(), PassError> {
        self.room
            .check(function, TO_GROW, 0)
            .map_err(|lack| PassError::new(function, globals, lack))
    }

    /// Fails unless there is memory to start a pass on `function`.
    #[doc(hidden)]
    #[inline]
    pub fn check_room_for_pass(
        &mut self,
        function: &Function,
        globals: &Globals,
    ) -> Result<(), PassError> {
        let times = self.working_memory();
        self.room.check(function, times, 0).map_err(|lack| PassError::new(function, globals, lack))
    }

    /// Fails unless there is memory for a pass on all of `module`, which may hold a copy of it.
    #[doc(hidden)]
    pub fn check_room_for_module(&mut self, module: &Module) -> Result<(), PassError> {
        let total: usize = module.functions().iter().map(Function::footprint).sum();
        self.room.ask(total.saturating_mul(TO_WORK)).map_err(PassError::in_module)
    }

    /// Fails unless there is memory for a pass on `function` that takes so many bytes more for each
    /// phi and each of their sources.
    pub(crate) fn check_room_for_phis(
        &mut self,
        function: &Function,
        globals: &Globals,
        [for_a_phi, for_a_source]: [usize; 2],
    ) -> Result<(), PassError> {
        /// The phis of a smaller function fit in the margin, and counting them takes time.
        const SMALL: usize = 1 << 20;
        if function.footprint() < SMALL {
            return Ok(());
        }
        let phis = function.blocks().flat_map(|block| function.phis(block));
        let need = phis.map(|phi| for_a_phi + for_a_source * function.operands(phi).len());
        let times = self.working_memory();
        let need = need.fold(function.footprint().saturating_mul(times), usize::saturating_add);
        self.room.ask(need).map_err(|lack| PassError::new(function, globals, lack))
    }

    fn working_memory(&self) -> usize {
        if self.checks_plans { TO_WORK_AND_CHECK_PLANS } else { TO_WORK }
    }

    /// Lets other threads count on the memory that was checked for.
    #[doc(hidden)]
    #[inline]
    pub fn release_room(&mut self) {
        self.room.release();
    }
}
