//! The local variables whose every access is known, and whose writes go to fixed places.

use super::address::{Address, Path, is_ordinary};
use crate::opt::memory::Root;
use crate::pointers::{PointerUses, pointee};
use phiweb_ir::{Function, Globals, Inst, Op, Operand, Type};

pub(super) struct Local {
    pub variable: Inst,
    pub ty: Type,
    /// Loads, and copies out of it.
    pub reads: Vec<(Inst, Address)>,
    /// Stores, copies into it, and the variable itself if it has an initializer. Sorted by path.
    pub writes: Vec<(Path, Inst)>,
}

impl Local {
    /// Those that are both read and written.
    pub fn all(function: &Function, globals: &Globals) -> impl Iterator<Item = Self> {
        let variables =
            function.insts(function.entry()).filter(|&it| function.op(it) == Op::Variable);
        variables.filter_map(|variable| Self::of(function, globals, variable))
    }

    fn of(function: &Function, globals: &Globals, variable: Inst) -> Option<Self> {
        let ty =
            pointee(function, globals, variable.value()).filter(|&ty| globals.allows_phi(ty))?;
        let uses = PointerUses::of(function, globals, variable.value());
        uses.escapes.is_empty().then_some(())?;
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        writes.extend(function.operands(variable).first().map(|_| (Path::new(), variable)));
        for (access, pointer) in uses.accesses {
            is_ordinary(function, globals, access).then_some(())?;
            let address = Address::of(function, globals, pointer.into())?;
            debug_assert!(address.root == Root::Local(variable));
            match (function.op(access), function.operands(access)) {
                (Op::CopyMemory, [target, source]) if target == source => return None,
                (Op::Store | Op::CopyMemory, [target, _]) if target.value() == Some(pointer) => {
                    writes.push((
                        address.steps.iter().map(|it| it.fixed()).collect::<Option<_>>()?,
                        access,
                    ));
                }
                _ => reads.push((access, address)),
            }
        }
        writes.sort_unstable();
        (!reads.is_empty() && !writes.is_empty()).then_some(Self { variable, ty, reads, writes })
    }

    /// The writes to what holds the part at `path`, to that part, and to its own parts.
    pub fn writes_over<'a>(&'a self, path: &'a [u32]) -> impl Iterator<Item = &'a (Path, Inst)> {
        let from = |path: &[u32]| &self.writes[self.writes.partition_point(|it| *it.0 < *path)..];
        let outer = (0..path.len()).map(|length| &path[..length]);
        let outer =
            outer.flat_map(move |outer| from(outer).iter().take_while(move |it| *it.0 == *outer));
        outer.chain(from(path).iter().take_while(move |it| it.0.starts_with(path)))
    }
}

/// What a load, a store, a copy or an initializer takes its data from: a pointer or a value.
pub(super) fn source_of(function: &Function, access: Inst) -> Operand {
    *function.operands(access).last().expect("an ordinary access ends with its source")
}

/// Steps that a search of one function may take. Values are shared, so following each write's own
/// could take quadratic time or worse.
pub(super) struct Fuel(usize);

impl Fuel {
    pub fn of(function: &Function) -> Self {
        Self(4096 + 32 * function.inst_bound())
    }

    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.0 = self.0.saturating_sub(steps);
        (self.0 > 0).then_some(())
    }
}
