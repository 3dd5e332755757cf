//! What the caller says about its target and its code.

use phiweb_core::{Block, Edge};

/// Which jumps the target language has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Style {
    /// Any enclosing construct can be left or continued by its label: WebAssembly, JavaScript,
    /// Java, Rust. The flag is never used, and the selector only for irreducible loops.
    Labelled,
    /// Only the innermost loop or switch can be left, and only the innermost loop continued: GLSL,
    /// HLSL, C without `goto`. A jump through several levels sets the flag.
    Innermost,
    /// As [`Innermost`](Self::Innermost), but a loop may end with a
    /// [`Continuing`](crate::Step::Continuing) part, which saves flags: SPIR-V, WGSL.
    InnermostWithContinuing,
}

/// What the caller knows beyond the graph. `()` says that every edge may have moves, and that no
/// block is convergent, so it will not do for a shader with barriers or derivatives.
pub trait Hints {
    /// Whether `edge` needs a place of its own, for the moves of an out-of-SSA plan. Only such
    /// edges get a [`Step::Edge`](crate::Step::Edge). Others that lead from one switch to one block
    /// share a case.
    fn has_moves(&self, edge: Edge) -> bool {
        let _ = edge;
        true
    }

    /// Whether the threads of a shader must be together in `block`, as for a barrier or a
    /// derivative. It is then never placed in a loop that it is not part of.
    fn is_convergent(&self, block: Block) -> bool {
        let _ = block;
        false
    }
}

impl Hints for () {}
