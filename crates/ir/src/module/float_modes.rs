//! What a module's execution modes and decorations ask of float arithmetic.

use crate::numbers::{OP_EXECUTION_MODE, OP_EXECUTION_MODE_ID};
use crate::{Arg, Globals, Type};

const CONTRACTION_OFF: u32 = 31;
const DENORM_PRESERVE: u32 = 4459;
const DENORM_FLUSH_TO_ZERO: u32 = 4460;
const SIGNED_ZERO_INF_NAN_PRESERVE: u32 = 4461;
const ROUNDING_MODE_RTZ: u32 = 4463;
const ROUNDING_MODE_RTP: u32 = 5620;
const ROUNDING_MODE_RTN: u32 = 5621;
const FLOATING_POINT_MODE_ALT: u32 = 5622;
const FP_FAST_MATH_DEFAULT: u32 = 6028;

const INVARIANT: u32 = 18;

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
            let (OP_EXECUTION_MODE | OP_EXECUTION_MODE_ID, [_, Arg::Word(mode), rest @ ..]) =
                (directive.opcode(), directive.args())
            else {
                continue;
            };
            let widths = if let [Arg::Word(width)] = rest { *width } else { u32::MAX };
            match *mode {
                DENORM_FLUSH_TO_ZERO => modes.flushing |= widths,
                ROUNDING_MODE_RTZ
                | ROUNDING_MODE_RTP
                | ROUNDING_MODE_RTN
                | FLOATING_POINT_MODE_ALT => modes.directed |= widths,
                CONTRACTION_OFF
                | DENORM_PRESERVE
                | SIGNED_ZERO_INF_NAN_PRESERVE
                | FP_FAST_MATH_DEFAULT => modes.strict |= widths,
                _ => {}
            }
        }
        // An invariant output must come out the same in every shader that computes it alike.
        let mut decorations = globals.iter().flat_map(|(global, _)| globals.decorations(global));
        if decorations.any(|decoration| decoration.kind() == INVARIANT) {
            modes.strict = u32::MAX;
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
