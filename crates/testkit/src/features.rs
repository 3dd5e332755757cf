//! What generated programs may contain.

bitflags::bitflags! {
    /// What generated programs may contain, beside branches, switches and arithmetic on `i32` and `bool`.
    ///
    /// Each program leaves out a few of the features at random, which lets the others meet more often.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Features: u32 {
        /// Phis whose sources and results overlap in lifetime: swaps, lost copies and the like.
        const PHIS = 1;
        /// Registers; with `VECTORS`, write masks.
        const REGISTERS = 1 << 1;
        /// With `REGISTERS`, array registers.
        const ARRAY_REGISTERS = 1 << 2;
        /// With `PHIS` and `REGISTERS`, phis that read and write registers.
        const PHIS_OVER_REGISTERS = 1 << 3;
        /// Vectors, swizzles, reductions and dynamic lanes.
        const VECTORS = 1 << 4;
        /// Loops. They count in a register or a variable if those are allowed, and otherwise in phis.
        const LOOPS = 1 << 5;
        /// With `LOOPS`, loops with several entries.
        const IRREDUCIBLE = 1 << 6;
        /// Several edges from one block to one target.
        const REPEATED_EDGES = 1 << 7;
        /// Unreachable blocks, with edges into live code and uses that nothing dominates.
        const DEAD_BLOCKS = 1 << 8;
        /// SPIR-V's structured control flow, with merge annotations, breaks, continues and early
        /// returns: in every program, or with `IRREDUCIBLE` in half of them.
        const STRUCTURED = 1 << 9;
        /// Floats.
        const FLOATS = 1 << 10;
        /// Unsigned integers, and numbers of 8, 16 and 64 bits.
        const WIDTHS = 1 << 11;
        /// Undefined values, reads before writes, and unguarded divisions and indices.
        const UNDEFINED = 1 << 12;
        /// Structs, arrays and matrices, as values and in memory.
        const AGGREGATES = 1 << 13;
        /// Local variables, with initializers, access chains and copies.
        const MEMORY = 1 << 14;
        /// Indices that are not constants.
        const DYNAMIC_INDICES = 1 << 15;
        /// Private, input, built-in, uniform, output and buffer variables, and an entry point.
        const GLOBALS = 1 << 16;
        /// Calls, without recursion.
        const CALLS = 1 << 17;
        /// With `MEMORY`, pointers that are passed to calls, copied and selected.
        const ESCAPES = 1 << 18;
        /// The flags for exactness, relaxed precision and no wrapping.
        const FLAGS = 1 << 19;
        /// Debug instructions.
        const DEBUG = 1 << 20;
        /// The terminators `exit` and `unreachable`.
        const EXITS = 1 << 21;
        /// With `GLOBALS`, atomic counters, and atomic operations on them and on buffers.
        const ATOMICS = 1 << 22;

        /// Any control-flow graph.
        const CONTROL_FLOW = Self::LOOPS.bits()
            | Self::IRREDUCIBLE.bits()
            | Self::REPEATED_EDGES.bits()
            | Self::DEAD_BLOCKS.bits();
        /// Non-conventional SSA.
        const SSA_PROGRAMS = Self::CONTROL_FLOW.bits()
            | Self::PHIS.bits()
            | Self::VECTORS.bits()
            | Self::UNDEFINED.bits();
        /// Programs over registers, without phis.
        const REGISTER_PROGRAMS = Self::CONTROL_FLOW.bits()
            | Self::REGISTERS.bits()
            | Self::ARRAY_REGISTERS.bits()
            | Self::DYNAMIC_INDICES.bits()
            | Self::VECTORS.bits()
            | Self::UNDEFINED.bits();
        /// Programs over local variables, as a front end writes them.
        const MEMORY_PROGRAMS = Self::CONTROL_FLOW.bits()
            | Self::STRUCTURED.bits()
            | Self::MEMORY.bits()
            | Self::AGGREGATES.bits()
            | Self::DYNAMIC_INDICES.bits()
            | Self::CALLS.bits()
            | Self::ESCAPES.bits()
            | Self::VECTORS.bits()
            | Self::UNDEFINED.bits();
    }
}
