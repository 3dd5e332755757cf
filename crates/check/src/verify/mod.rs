//! The verifier. It trusts no id, count or type, and takes time linear in the module.
//!
//! A rule is never stricter than SPIR-V's own. What a carried type hides is taken to be right.

/// Returns the formatted cause from the enclosing rule, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($cause:tt)+) => {
        if !$condition {
            fail!($($cause)+);
        }
    };
}

/// Returns the formatted cause from the enclosing rule.
macro_rules! fail {
    ($($cause:tt)+) => {
        return Err($crate::verify::cold(move || format!($($cause)+)))
    };
}

mod body;
mod composites;
mod control;
mod declarations;
mod error;
mod forms;
mod intrinsics;
mod known;
mod memory;
mod operands;
mod operations;
mod references;
mod structure;
mod walk;

pub use declarations::MAX_TYPE_DEPTH;
pub use error::VerifyError;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::{Block, Function, Globals, Module};
use structure::Structure;

/// The outcome of one rule: on failure, the cause without its place.
type Rule<T = ()> = Result<T, Box<Cause>>;

/// Boxed, so that a rule's outcome fits in a machine register.
struct Cause(String);

/// Keeps the formatting of a message out of the code that runs for every instruction. The closure
/// moves what it shows, since a borrow would make that code keep it in memory.
#[cold]
#[inline(never)]
fn cold(message: impl FnOnce() -> String) -> Box<Cause> {
    Box::new(Cause(message()))
}

/// Checks a whole module, and returns its first fault.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    Verifier::new().module(module)
}

/// The verifier's options and scratch memory. Reuse one for all the functions on a thread.
#[derive(Debug, Default)]
pub struct Verifier {
    allows_broken_dominance: bool,
    arguments: Arguments,
    cfg: Cfg,
    dominators: Dominators,
    structure: Structure,
    scratch: Scratch,
}

/// How well a call's arguments must fit its parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Arguments {
    #[default]
    Exact,
    AnyStorageClass,
}

#[derive(Debug, Default)]
struct Scratch {
    /// By instruction: what the walk has found, once it has passed it.
    known: Vec<known::Known>,
    forms: forms::Forms,
    /// By block: whether a header merges there.
    is_merge: Vec<bool>,
    /// By block: the stamp of the last phi that expected it as a predecessor and has not named it yet.
    expected: Vec<u32>,
    /// The distinct predecessors of the block being walked, if it has phis.
    predecessors: Vec<Block>,
    literals: Vec<u64>,
}

impl Verifier {
    /// A verifier that applies every rule.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to accept uses that their definitions do not dominate, as SSA repair does.
    #[must_use]
    pub fn allow_broken_dominance(self, allows_broken_dominance: bool) -> Self {
        Self { allows_broken_dominance, ..self }
    }

    /// Whether to accept a pointer argument of another storage class or layout than its parameter,
    /// as HLSL legalisation does.
    #[doc(hidden)] // For the `phiweb` crate alone: it may change in any release.
    #[must_use]
    pub fn allow_any_storage_class(self, allows: bool) -> Self {
        Self {
            arguments: if allows { Arguments::AnyStorageClass } else { Arguments::Exact },
            ..self
        }
    }

    /// Checks the [declarations](Self::declarations), then each [function](Self::function).
    pub fn module(&mut self, module: &Module) -> Result<(), VerifyError> {
        self.declarations(module)?;
        module.functions().iter().try_for_each(|function| self.function(function, module.globals()))
    }

    /// Checks all that is outside the function bodies, and that no function has two bodies.
    pub fn declarations(&mut self, module: &Module) -> Result<(), VerifyError> {
        declarations::check(module)
    }

    /// Checks one function body. Success means something only if the declarations pass too.
    pub fn function(&mut self, function: &Function, globals: &Globals) -> Result<(), VerifyError> {
        let body = Body { function, globals };
        self.check_graph(body)?;
        self.cfg.compute_program(function);
        let dominators = (!self.allows_broken_dominance).then(|| {
            self.dominators.compute(&self.cfg);
            &self.dominators
        });
        body.check_code(&self.cfg, dominators, self.arguments, &mut self.scratch)
    }

    /// As [`function`](Self::function), but `analyse` gives the function's graph and dominators, which
    /// the caller can then keep for its passes. It is called only once that is safe.
    #[doc(hidden)] // For the `phiweb` crate alone: it may change in any release.
    pub fn function_with<'a>(
        &mut self,
        function: &Function,
        globals: &Globals,
        analyse: impl FnOnce() -> (&'a Cfg, &'a Dominators),
    ) -> Result<(), VerifyError> {
        let body = Body { function, globals };
        self.check_graph(body)?;
        let (cfg, dominators) = analyse();
        let dominators = (!self.allows_broken_dominance).then_some(dominators);
        body.check_code(cfg, dominators, self.arguments, &mut self.scratch)
    }

    fn check_graph(&mut self, body: Body<'_>) -> Result<(), VerifyError> {
        let function = body.function;
        body.check_outline(&mut self.scratch)?;
        if function.blocks().any(|block| function.merge(block).is_some())
            && let Err(error) = self.structure.check(body)
            && !body.merges_are_hints()
        {
            return Err(error);
        }
        Ok(())
    }
}

/// The function being checked.
#[derive(Clone, Copy)]
struct Body<'a> {
    function: &'a Function,
    globals: &'a Globals,
}
