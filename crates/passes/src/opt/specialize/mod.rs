//! Specialization constants: `set-spec-constants` changes their defaults, `freeze-spec-constants`
//! makes those final, and `fold-spec-constants` computes what is built from final ones.

mod fold;

use crate::{Context, PassError};
use hashbrown::HashSet;
use phiweb_ir::numbers::{decoration, op};
use phiweb_ir::{
    Arg, Carried, Constant, Effects, Global, GlobalDef, Globals, Kind, Module, Type, TypeDef,
    parse_literal,
};

/// Makes the values of the [`Settings`](crate::Settings) the defaults of the constants with their
/// `SpecId`s. A value that does not fit its constant is an error, and one that has none a warning.
pub fn set_spec_constants(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    let (globals, values) = (module.globals_mut(), &context.settings.specializations);
    let (mut changes, mut met) = (Vec::new(), HashSet::new());
    for (global, def) in globals.iter() {
        let spec_id = globals.decoration(global, decoration::SPEC_ID).and_then(|it| it.word());
        let Some((spec_id, text)) = spec_id.and_then(|id| values.get_key_value(&id)) else {
            continue;
        };
        met.insert(*spec_id);
        // In the text format, `0x` gives a float's bits, which nobody would expect here.
        let value = default_value(def)
            .filter(|old| !(old.ty().is_float() && text.starts_with("0x")))
            .and_then(|old| Some(Constant::splat(old.ty(), parse_literal(old.ty(), text)?)));
        let Some(value) = value else {
            let cause = format!("SpecId {spec_id} cannot take the value `{}`", text.escape_debug());
            return Err(PassError::at_global(global, globals, cause));
        };
        if default_value(def) != Some(value) {
            changes.push((global, with_default(value)));
        }
    }
    let strays: Vec<u32> = values.keys().copied().filter(|id| !met.contains(id)).collect();
    for spec_id in strays {
        context.warn(PassError::in_module(format!("no constant has SpecId {spec_id}")));
    }
    let progress = !changes.is_empty();
    changes.into_iter().for_each(|(global, def)| globals.set(global, def));
    Ok(progress)
}

/// Turns each scalar specialization constant into a constant with its default value.
pub fn freeze_spec_constants(module: &mut Module, _: &mut Context) -> Result<bool, PassError> {
    redefine(module, |_, _, def| match (default_value(def), def) {
        (Some(value), _) => Some(GlobalDef::Constant(value)),
        // A number of a type that the IR only carries.
        (None, GlobalDef::Carried(Some(ty), it))
            if it.opcode() == op::SPEC_CONSTANT && !ty.is_numeric() =>
        {
            Some(carried(*ty, op::CONSTANT, it.args().to_vec()))
        }
        _ => None,
    })
}

/// Computes the composites and operations on specialization constants whose operands are all final.
/// What is undefined, such as a division by zero, stays. So do operations on aggregates, once
/// their results have about a million parts, and with a warning those that would empty an array.
pub fn fold_spec_constants(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    let length_of = |(_, def): (Global, &GlobalDef)| match *def {
        GlobalDef::Type(TypeDef::Array(_, length)) => Some(length),
        _ => None,
    };
    let lengths: HashSet<Global> = module.globals().iter().filter_map(length_of).collect();
    // Each insert or extract repeats a whole aggregate, so a long row of them would be quadratic.
    let mut parts_left = (1 << 20) + 8 * module.globals().bound();
    redefine(module, |globals, global, def| {
        let copies_parts = matches!(def, GlobalDef::Carried(Some(ty), it) if it.opcode() == op::SPEC_CONSTANT_OP && !ty.is_numeric());
        if copies_parts {
            let parts = globals.part_count(def.value_type()?).unwrap_or(0);
            parts_left = parts_left.checked_sub(parts.try_into().ok()?)?;
        }
        let folded = fold::fold(globals, def)?;
        // Such an array is often for a variant that these values turn off.
        if let GlobalDef::Constant(length) = folded
            && lengths.contains(&global)
            && length.signed(0) < 1
        {
            let cause = "it is an array's length, but is not positive, and so is not folded";
            context.warn(PassError::at_global(global, globals, cause));
            return None;
        }
        Some(folded)
    })
}

/// Gives globals their final definitions, in order, so that each sees those before it.
fn redefine(
    module: &mut Module,
    mut final_def: impl FnMut(&Globals, Global, &GlobalDef) -> Option<GlobalDef>,
) -> Result<bool, PassError> {
    let globals = module.globals_mut();
    let mut changed = HashSet::new();
    for global in (0..globals.bound()).map(Global::new) {
        if let Some(def) = globals.get(global).and_then(|def| final_def(globals, global, def)) {
            globals.set(global, def);
            changed.insert(global);
        }
    }
    // Only now, since after each such edit the next query would derive the rules of all types anew.
    for &global in &changed {
        globals.decorations_mut(global).retain(|it| it.kind() != decoration::SPEC_ID);
    }
    // A length that is now known may be zero, or too short for the code.
    let is_resized = |def: &GlobalDef| matches!(def, GlobalDef::Type(TypeDef::Array(_, length)) if changed.contains(length));
    if globals.iter().any(|(_, def)| is_resized(def)) {
        phiweb_check::verify(module).map_err(|error| {
            PassError::in_module(format!("these values make it invalid: {error}"))
        })?;
    }
    Ok(!changed.is_empty())
}

fn default_value(def: &GlobalDef) -> Option<Constant> {
    let GlobalDef::Carried(Some(ty), carried) = def else { return None };
    let bits = match (carried.opcode(), carried.args()) {
        (op::SPEC_CONSTANT_TRUE, []) => 1,
        (op::SPEC_CONSTANT_FALSE, []) => 0,
        (op::SPEC_CONSTANT, &[Arg::Word(low)]) => low.into(),
        (op::SPEC_CONSTANT, &[Arg::Word(low), Arg::Word(high)]) => {
            u64::from(high) << 32 | u64::from(low)
        }
        _ => return None,
    };
    (ty.is_numeric() && ty.lanes() == 1).then(|| Constant::splat(*ty, bits))
}

fn with_default(value: Constant) -> GlobalDef {
    let ty = value.ty();
    match (ty.kind(), value.lanes()[0]) {
        (Some(Kind::Bool), 0) => carried(ty, op::SPEC_CONSTANT_FALSE, Vec::new()),
        (Some(Kind::Bool), _) => carried(ty, op::SPEC_CONSTANT_TRUE, Vec::new()),
        (kind, bits) => {
            // SPIR-V fills a narrow signed number's word with its sign.
            let bits = if kind == Some(Kind::Signed) { value.signed(0) as u64 } else { bits };
            let words = [bits as u32, (bits >> 32) as u32].map(Arg::Word);
            carried(ty, op::SPEC_CONSTANT, words[..ty.bits().div_ceil(32) as usize].to_vec())
        }
    }
}

fn carried(ty: Type, opcode: u16, args: Vec<Arg>) -> GlobalDef {
    GlobalDef::Carried(Some(ty), Carried::new(opcode, Effects::empty(), args))
}
