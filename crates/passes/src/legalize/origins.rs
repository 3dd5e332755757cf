//! Tracing a resource back to its binding, through phis, aggregates and local arrays.
//!
//! Every way back must end at the same place, or at nothing: a resource that is not set may not be
//! used, so any will do for it. A local array that is indexed at run time must mirror a bound one:
//!
//! ```text
//! local[0] = bound[0]; local[1] = bound[1]; use(local[i])
//! ```
//!
//! The search for `local[i]` goes into each store, and notes that this `0` or `1` stands for `i`.
//! Both ways then end at `bound[i]`.

use super::resources::Resources;
use crate::Context;
use crate::pointers::{PointerTypes, PointerUses};
use hashbrown::HashSet;
use phiweb_cfg::Dominators;
use phiweb_ir::{
    Block, Builder, Cursor, Effects, Flags, Function, Global, Globals, Inst, Op, Operand,
    StorageClass, Type, Value,
};

/// Bounds one search, and so the time on a web of phis that leads nowhere.
const MOST_STEPS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Index {
    Constant(u32),
    Variable(Operand),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Root {
    Global(Global, Type),
    Value(Value),
}

/// Where a resource comes from: the address of a part of `root`, or what is loaded from there.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Origin {
    root: Root,
    path: Vec<Index>,
    is_loaded: bool,
}

/// One way back: the resource is the part at `path` of what `inst` gives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Way {
    inst: Inst,
    path: Vec<Index>,
    /// The array elements gone into, each with the index that it stands for.
    stand_ins: Vec<(Index, Index)>,
    /// Whether it led through a variable, after which it is not known when a value was computed.
    is_through_memory: bool,
}

/// Replaces each resource that is picked or copied by one that is fetched from its binding, if that is
/// known.
pub(super) fn fetch_directly(
    function: &mut Function,
    globals: &mut Globals,
    resources: &Resources,
    pointers: &mut PointerTypes,
    context: &mut Context,
) -> bool {
    let before = function.revision();
    let (cfg, dominators) = context.analyses.dominators(function);
    for block in cfg.reverse_postorder() {
        let is_indirect = |&inst: &Inst| match function.op(inst) {
            _ if function.result(inst).is_none()
                || !resources.is_one(function.result_type(inst)) =>
            {
                false
            }
            Op::Load => resources.is_kept_at(globals, function.type_of(function.operands(inst)[0])),
            op => matches!(op, Op::Phi | Op::Select | Op::Extract),
        };
        for inst in function.insts(block).filter(is_indirect).collect::<Vec<Inst>>() {
            let mut search = Search {
                function,
                globals,
                ways: Vec::new(),
                origin: None,
                joins: Vec::new(),
                flags: Flags::empty(),
            };
            let Some(origin) = search.run(inst, dominators) else { continue };
            let flags = search.flags & Flags::NON_UNIFORM;
            let cursor = if function.op(inst) == Op::Phi {
                Cursor::AfterPhis(block)
            } else {
                Cursor::Before(inst)
            };
            let ty = function.result_type(inst);
            let fetched =
                origin.fetch(Builder::new(function, cursor), globals, pointers, ty, flags);
            function.rewrite_uses(inst.value(), fetched);
            function.remove(inst);
        }
    }
    function.revision() != before
}

impl Origin {
    fn fetch(
        &self,
        mut build: Builder<'_>,
        globals: &mut Globals,
        pointers: &mut PointerTypes,
        ty: Type,
        flags: Flags,
    ) -> Value {
        let mut value = match self.root {
            Root::Global(global, ty) => build.global(global, ty),
            Root::Value(value) => value,
        };
        let mut chain = vec![Operand::from(value)];
        chain.extend(self.path.iter().map(|&index| match index {
            Index::Constant(number) => build.constant(number).into(),
            Index::Variable(operand) => operand,
        }));
        let mut build = build.with_flags(flags);
        if !self.path.is_empty() {
            let address = if self.is_loaded {
                pointers.get(globals, StorageClass::UNIFORM_CONSTANT, ty)
            } else {
                ty
            };
            value = build.op(Op::AccessChain, address, &chain);
        }
        if self.is_loaded { build.op(Op::Load, ty, &[value.into()]) } else { value }
    }
}

struct Search<'a> {
    function: &'a Function,
    globals: &'a Globals,
    ways: Vec<Way>,
    origin: Option<Origin>,
    /// The blocks of the phis passed.
    joins: Vec<Block>,
    /// Those of every instruction passed.
    flags: Flags,
}

impl Search<'_> {
    fn run(&mut self, inst: Inst, dominators: &Dominators) -> Option<Origin> {
        self.ways.push(Way {
            inst,
            path: Vec::new(),
            stand_ins: Vec::new(),
            is_through_memory: false,
        });
        let mut seen = HashSet::new();
        while let Some(way) = self.ways.pop() {
            (seen.len() + self.ways.len() < MOST_STEPS).then_some(())?;
            if seen.insert(way.clone()) {
                self.follow(way)?;
            }
        }
        // A value that is computed above every phi passed cannot have been computed again since the
        // resource was fetched with it.
        let origin = self.origin.take()?;
        let is_current = |value: Value| {
            let home = self.function.block_of(Inst::defining(value));
            let is_above =
                |&join: &Block| home.is_some_and(|home| dominators.strictly_dominates(home, join));
            self.joins.iter().all(is_above)
        };
        let is_available = origin.values().all(|value| value.is_some_and(is_current));
        is_available.then_some(origin)
    }

    /// Takes one step back. None if the resource's origin is unknown, or not the one found before.
    fn follow(&mut self, way: Way) -> Option<()> {
        let (function, inst) = (self.function, way.inst);
        let (operands, words) = (function.operands(inst), function.words(inst));
        let constant_path: Vec<Index> = words.iter().map(|&word| Index::Constant(word)).collect();
        self.flags |= function.flags(inst);
        match function.op(inst) {
            Op::Undef => Some(()),
            Op::Mov => self.go_into(&way, &[], operands[0]),
            Op::Select => operands[1..].iter().try_for_each(|&side| self.go_into(&way, &[], side)),
            Op::Phi => {
                self.joins.extend(function.block_of(inst));
                operands.iter().try_for_each(|&source| self.go_into(&way, &[], source))
            }
            Op::Extract => self.go_into(
                &Way { path: [constant_path, way.path].concat(), ..way },
                &[],
                operands[0],
            ),
            Op::Construct => (0..)
                .zip(operands)
                .try_for_each(|(at, &part)| self.go_into(&way, &[Index::Constant(at)], part)),
            Op::Insert => {
                self.go_into(&way, &constant_path, operands[1])?;
                if way.path.starts_with(&constant_path) {
                    Some(())
                } else {
                    self.go_into(&way, &[], operands[0])
                }
            }
            Op::Load if self.globals.effects(function, inst) != Effects::all() => {
                let (root, path) = self.address(operands[0])?;
                match self.globals.pointer(function.type_of(operands[0]))?.0 {
                    StorageClass::UNIFORM_CONSTANT => {
                        self.arrive(way, Origin { root, path, is_loaded: true })
                    }
                    _ => self.go_into_stores(way, root, path),
                }
            }
            _ if way.path.is_empty() => {
                let (root, path) = self.address(inst.value().into())?;
                self.arrive(way, Origin { root, path, is_loaded: false })
            }
            _ => None,
        }
    }

    /// Goes on with `part`, which is at `place` in what `way` has reached, if the resource may be in it.
    fn go_into(&mut self, way: &Way, place: &[Index], part: Operand) -> Option<()> {
        let mut stand_ins = way.stand_ins.clone();
        for (&found, &wanted) in place.iter().zip(&way.path) {
            match (found, wanted) {
                (Index::Constant(_), Index::Constant(_)) if found != wanted => return Some(()),
                (Index::Constant(_), Index::Constant(_)) => {}
                _ => stand_ins.push((found, wanted)),
            }
        }
        let (inst, path) = (Inst::defining(part.value()?), way.path.get(place.len()..)?.to_vec());
        self.ways.push(Way { inst, path, stand_ins, is_through_memory: way.is_through_memory });
        Some(())
    }

    /// Any store to the variable may be the one that the load sees.
    fn go_into_stores(&mut self, way: Way, root: Root, loaded_at: Vec<Index>) -> Option<()> {
        let function = self.function;
        let Root::Value(variable) = root else { return None };
        let is_bare_variable = function.defining_op(variable) == Op::Variable
            && function.operands(Inst::defining(variable)).is_empty();
        let is_timeless =
            |index: &Index| !way.is_through_memory || matches!(index, Index::Constant(_));
        let uses = PointerUses::of(function, self.globals, variable);
        (is_bare_variable && uses.escapes.is_empty() && loaded_at.iter().all(is_timeless))
            .then_some(())?;
        let way = Way { path: [loaded_at, way.path].concat(), is_through_memory: true, ..way };
        for (access, pointer) in uses.accesses {
            match (function.op(access), function.operands(access)) {
                (Op::Store, &[_, stored, ..]) => {
                    let (_, place) = self.address(pointer.into())?;
                    self.go_into(&way, &place, stored)?;
                }
                (Op::Load, _) => {}
                _ => return None,
            }
        }
        Some(())
    }

    /// What `pointer` is a part of, and which part.
    fn address(&mut self, pointer: Operand) -> Option<(Root, Vec<Index>)> {
        let function = self.function;
        let (mut inst, mut path) = (Inst::defining(pointer.value()?), Vec::new());
        while matches!(function.op(inst), Op::AccessChain | Op::Mov) {
            let (base, indices) = function.operands(inst).split_first()?;
            let index = |&index: &Operand| {
                let number =
                    function.constant(index).and_then(|it| u32::try_from(it.signed(0)).ok());
                number.map_or(Index::Variable(index), Index::Constant)
            };
            path.splice(..0, indices.iter().map(index));
            self.flags |= function.flags(inst);
            inst = Inst::defining(base.value()?);
        }
        let global = function.global_of(inst).filter(|_| function.op(inst) == Op::Global);
        Some((
            global.map_or(Root::Value(inst.value()), |it| {
                Root::Global(it, function.result_type(inst))
            }),
            path,
        ))
    }

    fn arrive(&mut self, way: Way, mut origin: Origin) -> Option<()> {
        let mirrored = origin.path.split_off(origin.path.len().checked_sub(way.stand_ins.len())?);
        let is_mirror = mirrored.iter().eq(way.stand_ins.iter().map(|(found, _)| found));
        (is_mirror && (!way.is_through_memory || origin.values().next().is_none())).then_some(())?;
        origin.path.extend(way.stand_ins.iter().map(|&(_, wanted)| wanted).chain(way.path));
        (*self.origin.get_or_insert_with(|| origin.clone()) == origin).then_some(())
    }
}

impl Origin {
    /// What the function computes for it: `None` for a register.
    fn values(&self) -> impl Iterator<Item = Option<Value>> + '_ {
        let root = match self.root {
            Root::Global(..) => None,
            Root::Value(value) => Some(Some(value)),
        };
        root.into_iter().chain(self.path.iter().filter_map(|index| match index {
            Index::Constant(_) => None,
            Index::Variable(operand) => Some(operand.value()),
        }))
    }
}
