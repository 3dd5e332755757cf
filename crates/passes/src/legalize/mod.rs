//! `legalize-hlsl`: makes the SPIR-V of an HLSL compiler legal for Vulkan.
//!
//! HLSL treats a texture, a sampler or a buffer as a value that can be copied, passed and kept in a
//! struct. Vulkan wants each use to name the bound *resource* itself. So for a while resources count
//! as ordinary values, and the ordinary passes inline them and take them into SSA. Then each is traced
//! back to its binding, and fetched from there. Loops are unrolled only if that is not enough.

mod aggregates;
mod arguments;
mod faults;
mod flatten;
mod interlock;
mod operands;
mod origins;
mod resources;

use crate::opt::{dce, dead_cf, dead_globals, inline, remove_phis, simplify, unroll_loops};
use crate::pointers::PointerTypes;
use crate::ssa::vars_to_ssa;
use crate::{Context, PassError};
use faults::Fault;
pub use flatten::flatten_resource_arrays;
use phiweb_ir::{Function, Globals, Module};
use resources::Resources;

/// A round takes one more level of pointers to pointers, or of loops.
const MOST_ROUNDS: usize = 64;

/// Takes resources out of structs, arrays, local and `Private` variables, parameters and results, makes
/// texel offsets constant, gives interpolation its inputs by address, and leaves one interlocked section
/// in a fragment shader. A legal module is left as it is. A texel offset that stays variable gives a warning, as some devices allow it.
///
/// # Errors
/// If the module stays illegal, as when a texture is chosen at run time. The error names the resource
/// and the place, and the module is unchanged.
pub fn legalize_hlsl(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    let resources = Resources::of(module.globals());
    if !resources.is_any_misdeclared()
        && first_faults(module, &resources).next().is_none()
        && !interlock::is_misplaced(module, context)
    {
        return Ok(false);
    }
    // Halfway, the module has phis of images, which are worse than what it came with.
    let mut attempt = module.clone();
    let changed = rewrite(&mut attempt, &resources, context)?;
    let mut warnings = Vec::new();
    for (function, fault) in first_faults(&attempt, &resources) {
        let report = fault.report(function, attempt.globals(), &resources);
        if !fault.is_allowed_by_some_devices() {
            return Err(report);
        }
        warnings.push(report);
    }
    warnings.into_iter().for_each(|warning| context.warn(warning));
    *module = attempt;
    Ok(changed)
}

/// As [`legalize_hlsl`], for modules that may not be meant for Vulkan: one that would stay illegal is
/// left as it is, with a warning.
pub fn try_legalize_hlsl(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    Ok(legalize_hlsl(module, context).unwrap_or_else(|error| {
        context.warn(error);
        false
    }))
}

/// The worst fault of each function that has one.
fn first_faults<'a>(
    module: &'a Module,
    resources: &'a Resources,
) -> impl Iterator<Item = (&'a Function, Fault)> {
    module.functions().iter().filter_map(|function| {
        let all = faults::find(function, module.globals(), resources);
        Some((function, all.min_by_key(Fault::rank)?))
    })
}

fn rewrite(
    module: &mut Module,
    resources: &Resources,
    context: &mut Context,
) -> Result<bool, PassError> {
    let (globals, functions) = module.parts_mut();
    let mut changed = false;
    for function in functions {
        changed |= operands::load_texel_images(function, globals);
    }
    globals.set_resources_are_values(true);
    changed |= inline(module, context)?;
    let (globals, functions) = module.parts_mut();
    let mut pointers = PointerTypes::new(globals);
    for function in functions {
        changed |= arguments::follow_types(function, globals, &mut pointers, context)?;
        for _ in 0..MOST_ROUNDS {
            if !round(function, globals, resources, &mut pointers, context)? {
                break;
            }
            changed = true;
        }
    }
    globals.set_resources_are_values(false);
    changed |= dead_globals(module, context)?;
    Ok(interlock::place(module, context) | changed)
}

/// Says whether another round may get further.
fn round(
    function: &mut Function,
    globals: &mut Globals,
    resources: &Resources,
    pointers: &mut PointerTypes,
    context: &mut Context,
) -> Result<bool, PassError> {
    let mut changed = false;
    for pass in [vars_to_ssa, simplify, remove_phis, dead_cf] {
        context.check_room_for_pass(function, globals)?;
        changed |= pass(function, globals, context)?;
    }
    changed |= origins::fetch_directly(function, globals, resources, pointers, context);
    changed |= operands::mend(function, globals, pointers);
    changed |= dce(function, globals, context)?;
    changed |= aggregates::split(function, globals, resources, pointers);
    if changed {
        return Ok(true);
    }
    let needed = faults::loops_behind(function, globals, resources, context);
    unroll_loops(function, globals, context, |_, header| needed.contains(&header))
}
