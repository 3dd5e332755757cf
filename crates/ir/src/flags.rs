//! What limits an instruction's removal, movement and rewriting.

bitflags::bitflags! {
    /// What an instruction does besides computing its result. None means pure.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u8 {
        /// The result depends on memory.
        const READS = 1;
        /// It writes memory or acts on the world, so it stays even when its result is unused.
        const WRITES = 2;
        /// It depends on which other invocations run it: never merge or move it across control flow.
        const CONVERGENT = 4;
        /// Some operands make it undefined behaviour: never run it on a path that did not.
        const MAY_TRAP = 8;
    }
}

bitflags::bitflags! {
    /// The marks that passes must honour, on an instruction or a register. Other decorations are in
    /// [`Function::decorations`](crate::Function::decorations).
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// Must not be fused or reassociated (`NoContraction`).
        const EXACT = 1;
        /// May be computed at lower precision (`RelaxedPrecision`).
        const RELAXED = 2;
        /// Differs between invocations (`NonUniform`). The mark must reach the final access.
        const NON_UNIFORM = 4;
        /// Signed overflow is undefined.
        const NO_SIGNED_WRAP = 8;
        /// Unsigned overflow is undefined.
        const NO_UNSIGNED_WRAP = 16;
        /// An access chain that stays inside its base object.
        const IN_BOUNDS = 32;
    }
}
