//! Properties of the passes, on generated programs.

mod clean_up;
mod compact;
mod dead_cf;
mod fast_math;
mod flow;
mod from_ssa;
mod idle_code;
mod in_place;
mod inline;
mod into_ssa;
mod local_register_tools;
mod locals_to_regs;
mod loose_annotations;
mod lower_atomics;
mod lower_idiv;
mod lower_io;
mod lower_system_values;
mod peephole_select;
mod release;
mod rewriting;
mod structured;
mod structurize;
mod support;
mod to_scalar;
mod unroll;
mod webgl_loops;
