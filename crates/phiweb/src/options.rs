//! What [`optimize_with`](crate::optimize_with) does besides `-O`.

use crate::Pipeline;
use phiweb_passes::Settings;

/// Choices for [`optimize_with`](crate::optimize_with). With none made, it does what
/// [`optimize`](crate::optimize) does.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    settings: Settings,
}

impl Options {
    /// No choices made.
    pub fn new() -> Self {
        Self::default()
    }

    /// Values for specialization constants, and what to preserve.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings }
    }

    /// The passes that these options stand for, to extend or to run on a module of your own.
    pub fn pipeline(&self) -> Pipeline {
        Pipeline::optimize().settings(self.settings.clone())
    }
}
