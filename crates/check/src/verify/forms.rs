//! The rule for the operations that the table describes in full, by the classes of their types.

use super::Rule;
use super::references::check_type;
use crate::names;
use phiweb_ir::{Class, Form, Globals, Op, Type};

/// The result's type, then those of the operands, filled up with void.
type Types = [Type; 4];

/// By operation, the types that last passed. The rule depends on nothing else, so they pass again.
#[derive(Debug)]
pub(super) struct Forms([Types; Op::ALL.len()]);

impl Default for Forms {
    /// No operand is void, so nothing matches these.
    fn default() -> Self {
        Self([[Type::VOID; 4]; _])
    }
}

impl Forms {
    #[inline(always)]
    pub(super) fn check(&mut self, globals: &Globals, op: Op, types: Types) -> Rule {
        if self.0[op as usize] != types {
            check_classes(globals, op, types)?;
            self.0[op as usize] = types;
        }
        Ok(())
    }
}

#[inline(never)]
fn check_classes(globals: &Globals, op: Op, [ty, operands @ ..]: Types) -> Rule {
    require!(ty != Type::VOID, "{} needs a result", op.name());
    check_type(globals, ty)?;
    let (classes, result_class, lanes, result_lanes) = match op.form() {
        Form::LaneWise(classes, result) => (classes, result, ty.lanes(), ty.lanes()),
        Form::Reduction(classes, result) => (classes, result, operands[0].lanes(), 1),
        _ => fail!("the verifier does not know this operation"),
    };
    // Of each class, the first operand sets the width.
    let mut widths = [0; 4];
    for (position, (found, &class)) in operands.into_iter().zip(classes).enumerate() {
        require!(
            belongs(found, class, &mut widths) && found.lanes() == lanes,
            "operand {} is {}, expected {}",
            position + 1,
            names::ty(globals, found),
            describe(class, widths, lanes)
        );
    }
    require!(
        belongs(ty, result_class, &mut widths) && ty.lanes() == result_lanes,
        "the result is {}, expected {}",
        names::ty(globals, ty),
        describe(result_class, widths, result_lanes)
    );
    Ok(())
}

/// Where the width that a class's members share is kept, if they share one.
#[inline]
fn width_slot(class: Class) -> Option<usize> {
    [Class::Int, Class::Bits, Class::Float, Class::Number].iter().position(|&tied| tied == class)
}

#[inline]
fn belongs(ty: Type, class: Class, widths: &mut [u32; 4]) -> bool {
    let is_of_kind = match class {
        Class::Bool => ty.is_bool(),
        Class::Int | Class::AnyInt => ty.is_int(),
        Class::Bits => ty.is_int() || ty.is_bool(),
        Class::Float | Class::AnyFloat => ty.is_float(),
        Class::Number => ty.is_int() || ty.is_float(),
        _ => false,
    };
    is_of_kind
        && width_slot(class).is_none_or(|slot| {
            if widths[slot] == 0 {
                widths[slot] = ty.bits();
            }
            widths[slot] == ty.bits()
        })
}

fn describe(class: Class, widths: [u32; 4], lanes: usize) -> String {
    let width = width_slot(class).map_or(0, |slot| widths[slot]);
    let kind = match class {
        Class::Bool => "boolean",
        Class::Bits if width == 1 => "boolean",
        Class::Bits if width == 0 => "integer or boolean",
        Class::Float | Class::AnyFloat => "float",
        Class::Number => "number",
        _ => "integer",
    };
    let width = if width > 1 { format!(" of {width} bits") } else { String::new() };
    if lanes == 1 {
        format!("one {kind}{width}")
    } else {
        format!("{lanes} lanes of {kind}{width}")
    }
}
