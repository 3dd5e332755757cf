//! Memory that decorations make volatile or coherent.
//!
//! Any decoration that forbids removal, as an unknown one does, counts as volatile.

use super::type_rules::Limits;
use crate::meaning::Allows;
use crate::{Effects, Function, Global, GlobalDef, Globals, Inst, Op, Operand, StorageClass};

/// A pointer that is further than this from its variable counts as being of unknown origin.
const LONGEST_CHAIN: usize = 16;

impl Globals {
    /// [`Function::effects`], with all effects for an access to what may be decorated volatile,
    /// and for an instruction whose own decorations are not known to be harmless.
    #[inline(always)]
    pub fn effects(&self, function: &Function, inst: Inst) -> Effects {
        if !function.allows(inst, Allows::REMOVE) {
            return Effects::all();
        }
        let pointers = match function.op(inst) {
            Op::Load | Op::Store => 1,
            Op::CopyMemory => 2,
            _ => return function.effects(inst),
        };
        let mut pointers = function.operands(inst).iter().take(pointers);
        if pointers.any(|&pointer| self.may_be_volatile(function, pointer)) {
            Effects::all()
        } else {
            function.effects(inst)
        }
    }

    /// Whether a global variable, or a member of it at any depth, is decorated coherent.
    pub fn is_coherent(&self, variable: Global) -> bool {
        let Some(&GlobalDef::Variable(pointer, _)) = self.get(variable) else { return false };
        let rules = self.type_rules();
        let of_members = self.pointer(pointer).map(|(_, pointee)| rules.limits(pointee));
        (rules.global_limits(variable) | of_members.unwrap_or_default()).contains(Limits::COHERENT)
    }

    /// Whether `pointer` may point into a variable that is, or has a member that is, decorated volatile.
    #[inline]
    pub fn may_be_volatile(&self, function: &Function, pointer: Operand) -> bool {
        (self.type_rules().any_volatile || function.has_decorations())
            && self.leads_to_volatile(function, pointer)
    }

    fn leads_to_volatile(&self, function: &Function, mut pointer: Operand) -> bool {
        let rules = self.type_rules();
        let has_volatile_member = |pointer: Operand| {
            let pointee = self.pointer(function.type_of(pointer));
            pointee.is_some_and(|(_, pointee)| rules.limits(pointee).contains(Limits::VOLATILE))
        };
        let mut is_parameter = false;
        for _ in 0..LONGEST_CHAIN {
            let Some(inst) = pointer.value().map(Inst::defining) else { break };
            let decorated = !function.allows(inst, Allows::REMOVE);
            if decorated || rules.any_volatile && has_volatile_member(pointer) {
                return true;
            }
            match (function.op(inst), function.operands(inst), function.global_of(inst)) {
                (Op::AccessChain | Op::Mov, &[base, ..], _) => pointer = base,
                (Op::Variable, ..) => return false,
                (Op::Global, _, Some(global)) => {
                    return rules.global_limits(global).contains(Limits::VOLATILE);
                }
                (op, ..) => {
                    is_parameter = op == Op::Param;
                    break;
                }
            }
        }
        let class = self.pointer(function.type_of(pointer)).map(|(class, _)| class);
        // Arithmetic, a phi or memory may have brought it here from any local or parameter.
        rules.any_volatile && class != Some(StorageClass::FUNCTION)
            || !is_parameter && function.has_fixed_decorations()
    }
}
