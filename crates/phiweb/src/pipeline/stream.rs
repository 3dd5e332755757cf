//! Running function passes on SPIR-V without ever holding the whole module.

use super::step::Step;
use super::worker::{Worker, gather};
use super::{Measure, Pipeline, each_function, run_fused};
use crate::{Counts, Report};
use phiweb_check::Verifier;
use phiweb_ir::{Function, Globals, Module};

/// On one thread, a batch's IR stays in the processor's cache from the reader to the writer.
const BATCH_BYTES: usize = 32 << 10;
/// Threads need enough functions to share evenly.
const BATCH_BYTES_PER_THREAD: usize = 128 << 10;

impl Pipeline {
    /// A short cut for reading SPIR-V, [running](Self::run) and writing it, a few functions at a
    /// time. It gives the same words, and on a large module takes less time and memory.
    ///
    /// It gives `None` if a pass takes the whole module, if the module is small, or where
    /// `spirv::rewrite` does, as on any fault. Take the three steps then.
    #[doc(hidden)] // For the command alone: it may change in any release.
    pub fn stream(&self, spirv: &[u8]) -> Option<(Vec<u32>, Report)> {
        let has_module_pass = self.steps.iter().any(Step::takes_module);
        if has_module_pass || spirv.len() <= BATCH_BYTES {
            return None;
        }
        let is_shared = self.is_parallel && !self.steps.is_empty();
        let threads = if is_shared { rayon::current_num_threads() } else { 1 };
        let batch_bytes = if threads > 1 { threads * BATCH_BYTES_PER_THREAD } else { BATCH_BYTES };
        let mut workers: Vec<_> = (0..threads).map(|_| Worker::new(self)).collect();
        let mut report = Report::default();

        let admit = |declarations: &Module| Verifier::new().declarations(declarations).is_ok();
        let edit = |functions: &mut [Function], globals: &Globals| {
            let workers = &mut workers[..threads.min(functions.len())];
            let outcome =
                each_function((globals, functions), workers, |worker, function, globals| {
                    worker.admit(function, globals)?;
                    run_fused(&self.stages, worker, function, globals)
                });
            if outcome.is_ok() && self.measure != Measure::Nothing {
                report.after += Counts::of(functions);
            }
            outcome.is_ok()
        };
        let words = crate::spirv::rewrite(spirv, batch_bytes, admit, edit)?;
        gather(workers, &mut report);
        Some((words, report))
    }
}
