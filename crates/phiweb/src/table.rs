//! The pass table. `docs/passes.md` has a row for each line.

use crate::pass::{FunctionPass, ModulePass, Pass, Scope};
use phiweb_passes as passes;

const fn function(name: &'static str, run: FunctionPass, summary: &'static str) -> Pass {
    Pass { name, summary, scope: Scope::Function(run) }
}

const fn module(name: &'static str, run: ModulePass, summary: &'static str) -> Pass {
    Pass { name, summary, scope: Scope::Module(run) }
}

#[rustfmt::skip]
pub(crate) static PASSES: &[Pass] = &[
    // Into SSA
    function("regs-to-ssa", passes::ssa::regs_to_ssa, "Turn registers into SSA values"),
    function("vars-to-ssa", passes::ssa::vars_to_ssa, "Turn local variables and their parts into SSA values"),
    function("repair-ssa", passes::ssa::repair_ssa, "Add phis where a definition does not dominate a use"),
    function("lcssa", passes::ssa::lcssa, "Send each value that leaves a loop through a phi at the exit"),

    // Out of SSA
    function("from-ssa", passes::ssa::from_ssa, "Remove phis and put all values in coalesced registers"),
    function("from-ssa-phi-webs", passes::ssa::from_ssa_phi_webs, "Remove phis and put only their webs in coalesced registers"),
    function("from-ssa-packed", passes::ssa::from_ssa_packed, "Remove phis and put all values in as few registers as can be"),
    function("phis-to-regs", passes::ssa::phis_to_regs, "Turn phis into register moves, without coalescing"),
    function("defs-to-regs", passes::ssa::defs_to_regs, "Turn values that leave their block into registers"),

    // Control flow
    function("structurize", passes::flow::structurize, "Turn any control flow into the loops and selections that shaders need"),

    // Optimise
    function("copy-prop", passes::opt::copy_prop, "Read the sources of moves directly"),
    function("dce", passes::opt::dce, "Remove code whose result is never used"),
    function("remove-phis", passes::opt::remove_phis, "Remove phis, and cycles of phis, that have only one value"),
    function("cse", passes::opt::cse, "Reuse results that were already computed or loaded"),
    function("const-fold", passes::opt::const_fold, "Compute operations on constants"),
    function("algebraic", passes::opt::algebraic, "Rewrite expressions by a table of identities"),
    function("simplify", passes::opt::simplify, "Do const-fold, algebraic and cse, and remove trivial phis, in one walk"),
    function("dead-cf", passes::opt::dead_cf, "Remove constant branches, dead blocks and empty selections; merge blocks"),
    function("dead-loops", passes::opt::dead_loops, "Remove loops that have no effect and that end"),
    function("skip-jumps", passes::opt::skip_jumps, "Send branches past the arms that only jump"),
    function("peephole-select", passes::opt::peephole_select, "Turn small branches into selects"),
    function("peephole-ffma", passes::opt::peephole_ffma, "Fuse multiplications into additions where that is allowed"),
    function("webgl-loops", passes::opt::webgl_loops, "Keep the counted loops of ESSL shaders in the form that WebGL 1 allows"),
    function("reload-handles", passes::flow::reload_handles, "Make pointers and images again outside the construct that defines them"),
    function("unroll", passes::opt::unroll, "Unroll loops that have the hint and a known trip count"),
    function("unroll-plain", passes::opt::unroll_plain, "Unroll only the innermost of those loops that have no early exit"),
    module("inline", passes::opt::inline, "Inline calls, remove dead functions, and make private variables local"),
    module("constant-tables", passes::opt::constant_tables, "Initialize once the locals that only ever hold one constant"),
    module("read-in-place", passes::opt::read_in_place, "Read a part straight from its buffer, instead of from a copy of the whole"),
    module("dead-globals", passes::opt::dead_globals, "Remove unused types, constants, functions and private variables"),
    function("share-reads", passes::opt::share_reads, "Read an input or uniform once where several branches read it"),
    function("sink-stores", passes::opt::sink_stores, "Merge equal stores at the ends of two arms into one after them"),
    function("dead-stores", passes::opt::dead_stores, "Remove stores that are overwritten before anything reads them"),
    function("join-steps", passes::opt::join_steps, "Join each loop's continue block to the end of its body"),
    function("fast-math", passes::opt::fast_math, "Make the inexact float folds that Vulkan allows"),

    // Prepare a shader for release
    module("strip-debug", passes::opt::strip_debug, "Remove names, source text, line numbers and debug information"),
    function("strip-value-names", passes::opt::strip_value_names, "Remove the names of intermediate values, unless there is debug information"),
    module("strip-nonsemantic", passes::opt::strip_nonsemantic, "Remove non-semantic instructions and HLSL's reflection"),
    module("set-spec-constants", passes::opt::set_spec_constants, "Give specialization constants new defaults"),
    module("freeze-spec-constants", passes::opt::freeze_spec_constants, "Turn specialization constants into constants"),
    module("fold-spec-constants", passes::opt::fold_spec_constants, "Compute specialization operations on constants"),
    module("dead-interface", passes::opt::dead_interface, "Remove unused bindings, inputs and specialization constants too"),
    module("trim-entry-points", passes::opt::trim_entry_points, "List only the variables that each entry point uses"),
    module("dead-capabilities", passes::opt::dead_capabilities, "Remove unused capabilities and their extensions"),

    // Legalise
    module("legalize-hlsl", passes::legalize::legalize_hlsl, "Make an HLSL compiler's output legal for Vulkan, or say why it is not"),
    module("try-legalize-hlsl", passes::legalize::try_legalize_hlsl, "The same, but only warn about a module that stays illegal"),
    module("flatten-resource-arrays", passes::legalize::flatten_resource_arrays, "Make each bound array of arrays a single array"),

    // Lower
    function("alu-to-scalar", passes::lower::alu_to_scalar, "Split vector arithmetic and reductions into scalar operations"),
    function("phis-to-scalar", passes::lower::phis_to_scalar, "Split vector phis into scalar ones"),
    function("const-to-scalar", passes::lower::const_to_scalar, "Split vector constants into scalar ones"),
    function("locals-to-regs", passes::lower::locals_to_regs, "Turn dynamically indexed locals into array registers"),
    function("lower-idiv", passes::lower::lower_idiv, "Do 32-bit division and remainder without a divide instruction"),
    module("lower-io", passes::lower::lower_io, "Turn inputs, outputs and uniforms into accesses at a base and an offset"),
    module("lower-system-values", passes::lower::lower_system_values, "Turn built-in variables into intrinsics, and compute derived ones"),
    module("lower-atomics", passes::lower::lower_atomics, "Turn atomic counters into a buffer index and an offset"),
];
