//! What SPIR-V's marks let a pass do. For phiweb's own crates: not part of the promised API.
//!
//! A *mark* is a decoration, a function control bit, a memory operand or an image operand. The
//! table gives each a [`Role`], and each role [`Allows`] some changes. Something with several marks
//! allows what all of them do, and a mark that the table does not know allows nothing.
//!
//! These answers are about marks alone. What an operation itself does is in its
//! [`Effects`](crate::Effects).

mod table;

use crate::numbers::decoration;
use crate::{Arg, Decoration, Flags, Function, Global, GlobalDef, Globals, Inst, Local};

bitflags::bitflags! {
    /// The changes that keep a mark's meaning.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Allows: u8 {
        /// On a function, a parameter or a call: the call may be replaced by the body.
        const INLINE = 1;
        /// On a function: its body may be optimised.
        const OPTIMIZE = 2;
        /// It may run on paths that did not run it, after [`Function::drop_claims`].
        const HOIST = 4;
        /// It may give way to an equal one that has the same marks.
        const MERGE = 8;
        /// It may go if unused. On a variable or pointer: so may accesses, and it may be promoted.
        const REMOVE = 16;
        /// Its result may pass through a phi, a select, a composite or a register.
        const PHI = 32;
        /// It may be folded, rewritten or looked through, which loses the mark.
        const REWRITE = 64;
    }
}

/// What a mark is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A hint or a permission, which may be lost.
    Note,
    /// A promise that holds where it stands. It may be lost, but not taken anywhere else.
    Claim,
    /// Says that invocations differ. Passes hand it on, up to the final access.
    Divergence,
    /// Changes what an instruction computes.
    Mode,
    /// A mode that is also a promise.
    GuardedMode,
    /// A mode that, in a shader, ties the result to the store that uses it.
    StoreMode,
    /// Says who else reaches the memory. A parameter's may be lost only if the argument has it too.
    Sharing,
    /// Lets other modules use a definition, which stays.
    Export,
    /// Describes a declaration to the world outside it.
    Interface,
    /// Hands off.
    Fixed,
}

impl Role {
    /// The role of a decoration.
    pub fn of(decoration: &Decoration) -> Self {
        let word = match decoration.args().last() {
            Some(&Arg::Word(word)) => Some(word),
            _ => None,
        };
        table::decoration(decoration.kind(), word).unwrap_or(Self::Fixed)
    }

    /// What a mark with this role allows.
    pub const fn allows(self) -> Allows {
        const MOVE: Allows = Allows::MERGE.union(Allows::REMOVE);
        const DECLARE: Allows = Allows::OPTIMIZE.union(Allows::REMOVE);
        match self {
            Self::Note => Allows::all(),
            Self::Claim | Self::Divergence => Allows::all().difference(Allows::REWRITE),
            Self::Mode => MOVE.union(Allows::PHI).union(Allows::HOIST),
            Self::GuardedMode => MOVE.union(Allows::PHI),
            Self::StoreMode => MOVE,
            Self::Sharing => DECLARE.union(Allows::PHI),
            Self::Export => DECLARE.union(Allows::INLINE),
            Self::Interface => DECLARE,
            Self::Fixed => Allows::empty(),
        }
    }
}

impl Allows {
    /// What all of `decorations` allow.
    #[inline]
    pub fn of_decorations(decorations: &[Decoration]) -> Self {
        decorations.iter().fold(Self::all(), |all, it| all & Role::of(it).allows())
    }

    /// What a mask of memory operands allows.
    #[inline]
    pub fn of_memory_operands(mask: u32) -> Self {
        Self::of_mask(mask, table::memory_operand)
    }

    /// What a mask of image operands allows.
    pub fn of_image_operands(mask: u32) -> Self {
        Self::of_mask(mask, table::image_operand)
    }

    #[inline]
    fn of_mask(mut mask: u32, role: impl Fn(u32) -> Option<Role>) -> Self {
        let mut all = Self::all();
        while mask != 0 {
            let bit = 1 << mask.trailing_zeros();
            all &= role(bit).unwrap_or(Role::Fixed).allows();
            mask -= bit;
        }
        all
    }
}

/// The decorations that the IR keeps as flags.
pub const FLAG_DECORATIONS: [(u32, Flags); 5] = [
    (decoration::RELAXED_PRECISION, Flags::RELAXED),
    (decoration::NO_CONTRACTION, Flags::EXACT),
    (decoration::NO_SIGNED_WRAP, Flags::NO_SIGNED_WRAP),
    (decoration::NO_UNSIGNED_WRAP, Flags::NO_UNSIGNED_WRAP),
    (decoration::NON_UNIFORM, Flags::NON_UNIFORM),
];

impl Function {
    /// Whether the marks of an instruction, a parameter or a variable allow all of `wanted`.
    ///
    /// For `REWRITE`, the caller sees to the flags other than `NON_UNIFORM`: it keeps `EXACT`, and
    /// drops the claims that no longer hold.
    #[doc(hidden)]
    #[inline(always)]
    pub fn allows(&self, inst: Inst, wanted: Allows) -> bool {
        // No other flag forbids anything, which a test checks against the table.
        let forbidding = |change: Allows, flag: Flags| {
            wanted.intersects(change) && self.flags(inst).contains(flag)
        };
        !forbidding(Allows::REWRITE, Flags::NON_UNIFORM)
            && !forbidding(Allows::INLINE, Flags::EXACT)
            && (self.decorations(inst).is_empty() || self.decorations_allow(inst, wanted))
    }

    #[inline(never)]
    fn decorations_allow(&self, inst: Inst, wanted: Allows) -> bool {
        Allows::of_decorations(self.decorations(inst)).contains(wanted)
    }

    /// Takes from `inst` the promises that held only where it stood.
    #[doc(hidden)]
    pub fn drop_claims(&mut self, inst: Inst) {
        let claims = Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP | Flags::IN_BOUNDS;
        self.set_flags(inst, self.flags(inst) - claims);
        if !self.decorations(inst).is_empty() {
            self.decorations_mut(Local::from(inst)).retain(|it| Role::of(it) != Role::Claim);
        }
    }
}

impl Globals {
    /// Whether a global's decorations, and a function's control mask, allow all of `wanted`.
    #[doc(hidden)]
    pub fn allows(&self, global: Global, wanted: Allows) -> bool {
        let control = self.get(global).and_then(GlobalDef::signature).map_or(0, |it| it.control());
        let of_control = Allows::of_mask(control, table::function_control);
        (of_control & Allows::of_decorations(self.decorations(global))).contains(wanted)
    }

    /// Whether an optimisation may change the body of `function`. Every one asks this first.
    #[doc(hidden)]
    pub fn may_optimize(&self, function: &Function) -> bool {
        self.allows(function.global(), Allows::OPTIMIZE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Module, Type};

    #[test]
    fn what_is_unknown_allows_nothing() {
        let unknown = Decoration::new(4000, None, Vec::new());
        assert_eq!(Allows::of_decorations(&[unknown]), Allows::empty());
        assert_eq!(Allows::of_memory_operands(1 << 30), Allows::empty());
        assert_eq!(Allows::of_image_operands(1 << 30), Allows::empty());
    }

    #[test]
    fn a_flag_means_what_its_decoration_does() {
        let mut module = Module::new();
        let function = module.add_function("f", &[Type::I32], Type::VOID);
        let inst = Inst::defining(function.parameters()[0]);
        for (kind, flag) in FLAG_DECORATIONS {
            let role = Role::of(&Decoration::new(kind, None, Vec::new()));
            function.set_flags(inst, flag);
            for change in (Allows::all() - Allows::OPTIMIZE - Allows::REWRITE).iter() {
                assert_eq!(function.allows(inst, change), role.allows().contains(change));
            }
            assert_eq!(function.allows(inst, Allows::REWRITE), role != Role::Divergence);
            function.drop_claims(inst);
            assert_eq!(function.flags(inst).is_empty(), role == Role::Claim);
        }
    }
}
