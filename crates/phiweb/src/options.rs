//! What [`optimize_with`](crate::optimize_with) does besides `-O`.

use crate::Pipeline;
use phiweb_passes::Settings;
use std::collections::BTreeSet;

/// Choices for [`optimize_with`](crate::optimize_with). With none made, it does what
/// [`optimize`](crate::optimize) does.
///
/// ```
/// use phiweb::{Options, passes::Settings};
///
/// # let bytes = include_bytes!("../examples/shaders/gcd.spv");
/// # let words: Vec<u32> = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
/// let options = Options::like_spirv_opt()
///     .settings(Settings::new().preserve_bindings(true))
///     .strip_debug(true);
/// let optimized = phiweb::optimize_with(&words, &options)?;
/// assert!(optimized.words.len() < phiweb::optimize(&words)?.len());
/// assert!(optimized.warnings.is_empty());
/// # Ok::<(), phiweb::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    /// The names of the optional passes that run.
    passes: BTreeSet<&'static str>,
    settings: Settings,
}

impl Options {
    /// No choices made.
    pub fn new() -> Self {
        Self::default()
    }

    /// What `phiweb-spirv-opt -O` does.
    pub fn like_spirv_opt() -> Self {
        Self::new()
            .run("try-legalize-hlsl", true)
            .run("unroll-plain", true)
            .compact(true)
            .fast_math(true)
            .fold_spec_constants(true)
            .remove_unused_interface(true)
    }

    /// New defaults for specialization constants, and what to preserve of the interface.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self.run("set-spec-constants", true) }
    }

    /// Whether to remove names, source text, line numbers and debug information.
    pub fn strip_debug(self, strips: bool) -> Self {
        self.run("strip-debug", strips)
    }

    /// Whether to remove non-semantic instructions, and the decorations for HLSL's reflection.
    pub fn strip_nonsemantic(self, strips: bool) -> Self {
        self.run("strip-nonsemantic", strips)
    }

    /// Whether to turn every specialization constant into a constant, and fold what is made of them.
    pub fn freeze_spec_constants(self, freezes: bool) -> Self {
        self.run("freeze-spec-constants", freezes)
    }

    /// Whether to compute the specialization operations whose operands are plain constants.
    pub fn fold_spec_constants(self, folds: bool) -> Self {
        self.run("fold-spec-constants", folds)
    }

    /// Whether to remove the unused bindings, inputs and specialization constants that the
    /// [`settings`](Self::settings) do not preserve.
    pub fn remove_unused_interface(self, removes: bool) -> Self {
        self.run("dead-interface", removes)
    }

    /// Whether to remove unused capabilities and their extensions.
    pub fn remove_unused_capabilities(self, removes: bool) -> Self {
        self.run("dead-capabilities", removes)
    }

    /// Whether to make an HLSL compiler's output legal for Vulkan, and fail if it stays illegal. Bound
    /// arrays of arrays become single arrays, and entry points list only what they use.
    pub fn legalize_hlsl(self, legalizes: bool) -> Self {
        let passes = ["legalize-hlsl", "trim-entry-points", "flatten-resource-arrays"];
        let strict = self.run("try-legalize-hlsl", false);
        passes.into_iter().fold(strict, |options, pass| options.run(pass, legalizes))
    }

    /// Whether to unroll the loops that have the hint and a known trip count.
    pub fn unroll_loops(self, unrolls: bool) -> Self {
        self.run("unroll-plain", false).run("unroll", unrolls)
    }

    /// Whether to make the inexact float folds that Vulkan allows.
    pub fn fast_math(self, folds: bool) -> Self {
        self.run("fast-math", folds)
    }

    /// Whether to take a little more time for a smaller module. As after spirv-opt, promoted variables
    /// then lose their names, and SPIRV-Cross writes a loop's step at the end of its body.
    pub fn compact(self, compacts: bool) -> Self {
        let passes = [
            "share-reads",
            "sink-stores",
            "dead-stores",
            "unread-shared",
            "join-steps",
            "strip-value-names",
        ];
        passes.into_iter().fold(self, |options, pass| options.run(pass, compacts))
    }

    /// The passes that these options stand for, to extend or to run on a module of your own.
    pub fn pipeline(&self) -> Pipeline {
        Pipeline::new().then_optimize_with(self).settings(self.settings.clone())
    }

    fn run(mut self, pass: &'static str, runs: bool) -> Self {
        _ = if runs { self.passes.insert(pass) } else { self.passes.remove(pass) };
        self
    }

    pub(crate) fn asks_for(&self, pass: &str) -> bool {
        self.passes.contains(pass)
            || pass == "fold-spec-constants" && self.passes.contains("freeze-spec-constants")
    }
}
