//! `-O`: its order of passes, and the one call that applies it to SPIR-V.

use crate::{Error, Options, Pass, Pipeline, Report, Warning};

enum Step {
    Once(&'static [&'static str]),
    /// Round after round on each function, until nothing changes.
    Repeat(&'static [&'static str]),
}

/// A pass with a question mark runs only if [`Options`] ask for it.
#[rustfmt::skip]
const ORDER: &[Step] = &[
    // First, as only then may arguments be of another storage class than their parameters.
    Step::Once(&["legalize-hlsl?", "try-legalize-hlsl?"]),
    Step::Once(&["strip-debug?", "strip-nonsemantic?"]),
    Step::Once(&["set-spec-constants?", "freeze-spec-constants?", "fold-spec-constants?"]),
    Step::Once(&["inline", "regs-to-ssa"]),
    Step::Repeat(&["vars-to-ssa", "simplify", "fast-math?", "remove-phis", "share-reads?", "dead-stores?", "dce", "dead-loops", "dead-cf", "sink-stores?", "peephole-select", "unroll?", "unroll-plain?"]),
    Step::Once(&["constant-tables", "read-in-place"]),
    // `simplify` has left only moves of handles.
    Step::Once(&["copy-prop", "skip-jumps", "join-steps?", "webgl-loops", "reload-handles", "strip-value-names?"]),
    Step::Once(&["trim-entry-points?", "dead-globals", "dead-interface?", "flatten-resource-arrays?", "dead-capabilities?"]),
];

impl Pipeline {
    /// The passes of `-O`.
    pub fn optimize() -> Self {
        Self::new().then_optimize()
    }

    /// Then the passes of `-O`.
    pub fn then_optimize(self) -> Self {
        self.then_optimize_with(&Options::new())
    }

    pub(crate) fn then_optimize_with(self, options: &Options) -> Self {
        let chosen = |name: &&'static str| match name.strip_suffix('?') {
            Some(optional) => options.asks_for(optional).then_some(optional),
            None => Some(*name),
        };
        let passes = |names: &'static [&str]| {
            let names = names.iter().filter_map(chosen);
            names.map(|name| Pass::named(name).expect("-O names passes of the table"))
        };
        ORDER.iter().fold(self, |pipeline, step| match step {
            Step::Once(names) => pipeline.then(passes(names)),
            Step::Repeat(names) => pipeline.then_repeat(passes(names)),
        })
    }
}

/// A transformed SPIR-V module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// The module.
    pub words: Vec<u32>,
    /// What was not understood, or was left undone.
    pub warnings: Vec<Warning>,
    /// What the passes did. Its own warnings have moved to those above.
    pub report: Report,
}

/// Optimises a SPIR-V module as `phiweb opt -O` does, on the calling thread.
///
/// The shader's interface does not change. Malformed input gives an error.
pub fn optimize(words: &[u32]) -> Result<Vec<u32>, Error> {
    optimize_with(words, &Options::new()).map(|optimized| optimized.words)
}

/// As [`optimize`], with options, and with the warnings.
pub fn optimize_with(words: &[u32], options: &Options) -> Result<Optimized, Error> {
    options.pipeline().run_spirv(words)
}
