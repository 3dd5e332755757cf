//! What a module's execution modes and decorations ask of float arithmetic.

use crate::numbers::{decoration, execution_mode, op};
use crate::{Arg, Globals, Type};

/// The strictest float modes of any entry point, since functions may be shared between them.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloatModes {
    // Each is a set of widths: 16, 32 and 64 are distinct bits.
    flushing: u32,
    directed: u32,
    strict: u32,
}

impl FloatModes {
    pub(super) fn derive(globals: &Globals) -> Self {
        let mut modes = Self::default();
        for directive in globals.directives() {
            let (op::EXECUTION_MODE | op::EXECUTION_MODE_ID, [_, Arg::Word(mode), rest @ ..]) =
                (directive.opcode(), directive.args())
            else {
                continue;
            };
            let widths = if let [Arg::Word(width)] = rest { *width } else { u32::MAX };
            match *mode {
                execution_mode::DENORM_FLUSH_TO_ZERO => modes.flushing |= widths,
                execution_mode::ROUNDING_MODE_RTZ
                | execution_mode::ROUNDING_MODE_RTPINTEL
                | execution_mode::ROUNDING_MODE_RTNINTEL
                | execution_mode::FLOATING_POINT_MODE_ALTINTEL => modes.directed |= widths,
                execution_mode::CONTRACTION_OFF
                | execution_mode::DENORM_PRESERVE
                | execution_mode::SIGNED_ZERO_INF_NAN_PRESERVE
                | execution_mode::FP_FAST_MATH_DEFAULT => modes.strict |= widths,
                _ => {}
            }
        }
        for found in globals.iter().flat_map(|(global, _)| globals.decorations(global)) {
            match found.kind() {
                // An invariant output must come out the same in every shader that computes it alike.
                decoration::INVARIANT => modes.strict = u32::MAX,
                // The mode of one function reaches those that it calls.
                decoration::FUNCTION_ROUNDING_MODE_INTEL
                | decoration::FUNCTION_FLOATING_POINT_MODE_INTEL => modes.directed = u32::MAX,
                decoration::FUNCTION_DENORM_MODE_INTEL => modes.flushing = u32::MAX,
                _ => {}
            }
        }
        modes
    }

    /// Whether `ty` is a float type whose denormals must become zero.
    #[inline]
    pub fn flushes_denormals(self, ty: Type) -> bool {
        ty.is_float() && self.flushing & ty.bits() != 0
    }

    /// Whether `ty` is a float type that is not rounded to nearest even.
    #[inline]
    pub fn rounds_directed(self, ty: Type) -> bool {
        ty.is_float() && self.directed & ty.bits() != 0
    }

    /// Whether operations on `ty` may be fused or reassociated, unless they are marked
    /// [`EXACT`](crate::Flags::EXACT).
    #[inline]
    pub fn allows_contraction(self, ty: Type) -> bool {
        !ty.is_float() || (self.strict | self.flushing | self.directed) & ty.bits() == 0
    }
}

impl Globals {
    /// What the module asks of float arithmetic.
    #[inline]
    pub fn float_modes(&self) -> FloatModes {
        self.type_rules().float_modes
    }
}
