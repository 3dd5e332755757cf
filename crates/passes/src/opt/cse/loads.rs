//! What was last loaded or stored through each pointer.

use super::stays_in_block;
use super::timeline::Timeline;
use crate::opt::memory::{Place, Sharing};
use crate::opt::sweep::{Rewrite, defined_by, is_plain};
use hashbrown::HashMap;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::meaning::Allows;
use phiweb_ir::{Effects, Function, Globals, Inst, Op, Operand, StorageClass, Value};

pub(super) struct Loads<'a> {
    globals: &'a Globals,
    dominators: &'a Dominators,
    timeline: Timeline,
    /// By pointer, the last access and the value that it left there.
    last: HashMap<Value, (Inst, Operand)>,
}

impl<'a> Loads<'a> {
    pub(super) fn new(
        function: &Function,
        globals: &'a Globals,
        cfg: &Cfg,
        dominators: &'a Dominators,
    ) -> Self {
        let timeline = Timeline::new(function, globals, cfg, dominators);
        Self {
            globals,
            dominators,
            timeline,
            last: HashMap::with_capacity(function.inst_bound() / 32),
        }
    }

    #[inline(never)]
    pub(super) fn load(&mut self, function: &Function, load: Inst) -> Option<Rewrite> {
        let (pointer, result) = (self.pointer(function, load)?, function.result(load)?);
        if let Some((access, content)) = self.content(function, pointer, load) {
            let flags = function.flags(load);
            let is_alike = match function.op(access) {
                Op::Load => {
                    function.flags(access) == flags
                        && function.decorations(access) == function.decorations(load)
                }
                _ => is_plain(function, load),
            };
            let is_near = !stays_in_block(self.globals, function.result_type(load))
                || function.op(access) == Op::Load
                    && function.block_of(access) == function.block_of(load);
            if is_alike && is_near {
                return Some(Rewrite::Same(content));
            }
        }
        self.last.insert(pointer, (load, result.into()));
        None
    }

    #[inline(never)]
    pub(super) fn store(&mut self, function: &Function, store: Inst) -> Option<Rewrite> {
        let (pointer, stored) = (self.pointer(function, store)?, function.operands(store)[1]);
        // What the memory holds already is as good as any other undefined value.
        if defined_by(function, stored, Op::Undef).is_some() {
            return Some(Rewrite::Needless);
        }
        // A conversion with a rounding mode may be used by stores alone.
        stored.value().filter(|&value| function.allows(Inst::defining(value), Allows::PHI))?;
        let is_there = self.last.get(&pointer).is_some_and(|&(_, content)| content == stored)
            && Place::of(function, pointer.into()).is_some_and(|place| {
                self.timeline.sharing(self.globals, place.root) == Sharing::Invocation
            })
            && self.content(function, pointer, store).is_some();
        if is_there {
            return Some(Rewrite::Needless);
        }
        self.last.insert(pointer, (store, stored));
        None
    }

    /// The pointer of an access that does no more than load or store.
    fn pointer(&self, function: &Function, access: Inst) -> Option<Value> {
        let is_ordinary = self.globals.effects(function, access) != Effects::all()
            && function.allows(access, Allows::MERGE);
        function.operands(access)[0].value().filter(|_| is_ordinary)
    }

    /// The last access through `pointer` and its value, if that is still there at `now`.
    fn content(
        &mut self,
        function: &Function,
        pointer: Value,
        now: Inst,
    ) -> Option<(Inst, Operand)> {
        let (access, content) = *self.last.get(&pointer)?;
        if !self.dominators.dominates(function.block_of(access)?, function.block_of(now)?) {
            return None;
        }
        let place = Place::of(function, pointer.into());
        let (class, _) = self.globals.pointer(function.type_of(pointer))?;
        // Any other memory of unknown origin may be coherent.
        let is_known =
            place.is_some() || matches!(class, StorageClass::FUNCTION | StorageClass::PRIVATE);
        (is_known && self.timeline.is_unchanged(self.globals, place.as_ref(), access, now))
            .then_some((access, content))
    }
}
