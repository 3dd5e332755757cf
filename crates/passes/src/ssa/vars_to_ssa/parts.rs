//! The tree of a variable's parts that constant indices reach, and which of them can leave memory.

use crate::pointers::{PointerUses, base_and_indices, constant_index};
use hashbrown::HashMap;
use index_vec::{IndexVec, index_vec};
use phiweb_ir::{Function, Globals, Inst, Op, Operand, Type};

/// An access to an aggregate touches each of its parts, so their number is bounded.
const MOST_PARTS: usize = 256;

index_vec::define_index_type! {
    /// A parent is numbered before its children.
    pub(super) struct PartId = u32;
}

pub(super) const ROOT: PartId = PartId::from_raw_unchecked(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    /// It goes to a register, or its children do.
    Registers,
    /// It stays in memory, but some of its descendants may leave.
    Both,
    /// It is, or is inside, something indexed dynamically.
    Memory,
}

#[derive(Debug)]
pub(super) struct Part {
    pub ty: Type,
    pub parent: PartId,
    /// The position in the parent.
    pub index: u32,
    pub children: Vec<PartId>,
    pub home: Home,
    /// Whether it is loaded whole, alone or within an ancestor.
    is_loaded: bool,
}

/// What a pointer points to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub part: PartId,
    pub lane: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Parts {
    pub tree: IndexVec<PartId, Part>,
    /// The loads, stores and copies, and the variable itself if it has an initializer.
    pub accesses: Vec<(Inst, Place)>,
    /// The variable, the pointers derived from it, and the debug information on those.
    pub pointers: Vec<(Inst, Place)>,
    child_at: HashMap<(PartId, u32), PartId>,
}

impl Parts {
    /// The parts of `variable`, unless it escapes or none of them can leave memory.
    pub fn of(function: &Function, globals: &Globals, variable: Inst) -> Option<Self> {
        let (_, ty) = globals
            .pointer(function.result_type(variable))
            .filter(|&(_, ty)| globals.allows_phi(ty))?;
        let mut parts = Self::default();
        parts.add(ty, ROOT, 0);
        parts.place_pointers(function, globals, variable)?;
        parts.choose_homes();
        parts.complete_loaded_parts(globals)?;
        let touches_aggregate =
            parts.accesses.iter().any(|(_, place)| !parts.tree[place.part].children.is_empty());
        let movable = parts
            .tree
            .iter()
            .filter(|part| part.home == Home::Registers && part.children.is_empty())
            .count();
        (movable > 0 && (movable <= MOST_PARTS || !touches_aggregate)).then_some(parts)
    }

    /// How many parts all the accesses touch. One with a long path counts as several.
    pub fn touched(&self) -> u64 {
        let mut depths: IndexVec<PartId, u64> = index_vec![0; self.tree.len()];
        for part in self.tree.indices().skip(1) {
            depths[part] = depths[self.tree[part].parent] + 1;
        }
        let mut weights: IndexVec<PartId, u64> = depths.iter().map(|depth| 1 + depth / 8).collect();
        for part in self.tree.indices().skip(1).rev() {
            let weight = weights[part];
            weights[self.tree[part].parent] += weight;
        }
        self.accesses.iter().map(|(_, place)| weights[place.part]).sum()
    }

    fn add(&mut self, ty: Type, parent: PartId, index: u32) -> PartId {
        self.tree.push(Part {
            ty,
            parent,
            index,
            children: Vec::new(),
            home: Home::Registers,
            is_loaded: false,
        })
    }

    fn child(&mut self, globals: &Globals, parent: PartId, index: u32) -> Option<PartId> {
        if let Some(&child) = self.child_at.get(&(parent, index)) {
            return Some(child);
        }
        let child = self.add(globals.part_type(self.tree[parent].ty, index.into())?, parent, index);
        self.child_at.insert((parent, index), child);
        self.tree[parent].children.push(child);
        Some(child)
    }

    /// Finds what each pointer and access reaches. Fails if the variable escapes.
    fn place_pointers(
        &mut self,
        function: &Function,
        globals: &Globals,
        variable: Inst,
    ) -> Option<()> {
        let uses = PointerUses::of(function, globals, variable.value());
        uses.escapes.is_empty().then_some(())?;
        let whole = Place { part: ROOT, lane: None };
        let mut places: HashMap<_, _> = HashMap::from([(variable.value(), whole)]);
        self.pointers.push((variable, whole));
        for &pointer in &uses.derived {
            let (base, indices) = base_and_indices(function, pointer);
            let place = indices
                .iter()
                .fold(places[&base], |place, &index| self.step(function, globals, place, index));
            places.insert(pointer.value(), place);
            self.pointers.push((pointer, place));
        }
        self.pointers
            .extend(uses.descriptions.iter().map(|(debug, pointer)| (*debug, places[pointer])));
        if !function.operands(variable).is_empty() {
            self.accesses.push((variable, whole));
        }
        for (access, pointer) in uses.accesses {
            let is_load = match function.op(access) {
                Op::CopyMemory => function.operands(access)[1].value() == Some(pointer),
                op => op == Op::Load,
            };
            self.tree[places[&pointer].part].is_loaded |= is_load;
            self.accesses.push((access, places[&pointer]));
        }
        Some(())
    }

    /// Goes one index down. A dynamic or out-of-range index pins the part, and stays at it.
    fn step(
        &mut self,
        function: &Function,
        globals: &Globals,
        place: Place,
        index: Operand,
    ) -> Place {
        let Part { ty, home, .. } = self.tree[place.part];
        let next = constant_index(function, globals, ty, index)
            .filter(|_| home != Home::Memory)
            .and_then(|index| match ty.is_numeric() {
                true => Some(Place { lane: Some(index as usize), ..place }),
                false => Some(Place { part: self.child(globals, place.part, index)?, lane: None }),
            });
        next.unwrap_or_else(|| {
            self.tree[place.part].home = Home::Memory;
            place
        })
    }

    fn choose_homes(&mut self) {
        for part in self.tree.indices().skip(1) {
            if self.tree[self.tree[part].parent].home == Home::Memory {
                self.tree[part].home = Home::Memory;
            }
        }
        for part in self.tree.indices().rev() {
            let Part { parent, home, .. } = self.tree[part];
            if home != Home::Registers && self.tree[parent].home == Home::Registers {
                self.tree[parent].home = Home::Both;
            }
        }
    }

    /// A split part that is loaded whole is rebuilt from its children, so it needs all of them.
    fn complete_loaded_parts(&mut self, globals: &Globals) -> Option<()> {
        let mut added = 0;
        for part in self.tree.indices() {
            self.tree[part].is_loaded |= self.tree[self.tree[part].parent].is_loaded;
            let Part { ty, home, is_loaded, ref children, .. } = self.tree[part];
            if home == Home::Registers && is_loaded && !children.is_empty() {
                let count = u32::try_from(globals.part_count(ty)?).ok()?;
                added += count as usize - children.len();
                if added > MOST_PARTS {
                    return None;
                }
                let children = (0..count).map(|index| self.child(globals, part, index));
                self.tree[part].children = children.collect::<Option<_>>()?;
            }
        }
        Some(())
    }

    /// `top` and its descendants that are not wholly in memory, parents first.
    pub fn subtree(&self, top: PartId) -> Vec<PartId> {
        let mut found = vec![top];
        let mut next = 0;
        while let Some(&part) = found.get(next) {
            found.extend(
                self.tree[part]
                    .children
                    .iter()
                    .filter(|&&child| self.tree[child].home != Home::Memory),
            );
            next += 1;
        }
        found
    }

    /// The indices that lead from `top` down to `part`.
    pub fn path(&self, top: PartId, part: PartId) -> Vec<u32> {
        let upwards = std::iter::successors(Some(part), |&part| Some(self.tree[part].parent));
        let mut path: Vec<u32> =
            upwards.take_while(|&part| part != top).map(|part| self.tree[part].index).collect();
        path.reverse();
        path
    }
}
