//! Following a variable's address to the loads and stores that use it.

use hashbrown::HashMap;
use phiweb_ir::numbers::memory_access;
use phiweb_ir::{
    Builder, Cursor, Effects, Function, GlobalDef, Globals, Inst, Instruction, Op, Operand,
    StorageClass, Type, TypeDef, Value,
};

/// All that is done with one address and with the pointers derived from it.
#[derive(Debug, Default)]
pub(crate) struct PointerUses {
    /// Access chains and moves, each after the one that it is based on.
    pub derived: Vec<Inst>,
    /// Plain loads, stores and copies, with the pointer that they go through. A copy may be listed twice.
    pub accesses: Vec<(Inst, Value)>,
    /// Debug information, with the pointer that it names.
    pub descriptions: Vec<(Inst, Value)>,
    /// Every other use, volatile accesses included.
    pub escapes: Vec<(Inst, Value)>,
}

impl PointerUses {
    pub fn of(function: &Function, globals: &Globals, address: Value) -> Self {
        let mut found = Self::default();
        found.follow(function, globals, address);
        let mut next = 0;
        while let Some(&pointer) = found.derived.get(next) {
            found.follow(function, globals, pointer.value());
            next += 1;
        }
        found
    }

    fn follow(&mut self, function: &Function, globals: &Globals, pointer: Value) {
        for (user, site) in function.uses(pointer) {
            let pointee_at =
                |position: usize| pointee(function, globals, function.operands(user)[position]);
            let list = match (function.op(user), function.operand_position(user, site)) {
                (Op::AccessChain | Op::Mov, Some(0))
                    if function.result(user).is_some() && has_plain_indices(function, user) =>
                {
                    self.derived.push(user);
                    continue;
                }
                (Op::Debug, _) => &mut self.descriptions,
                _ if globals.effects(function, user) == Effects::all() => &mut self.escapes,
                (Op::Load | Op::Store, Some(0)) => &mut self.accesses,
                (Op::CopyMemory, _) if pointee_at(0) == pointee_at(1) => &mut self.accesses,
                _ => &mut self.escapes,
            };
            list.push((user, pointer));
        }
    }

    /// As [`PointerUses::of`], after turning each copy among the accesses into a load and a store.
    pub fn without_copies(function: &mut Function, globals: &Globals, address: Value) -> Self {
        let found = Self::of(function, globals, address);
        let before = function.revision();
        found.accesses.iter().for_each(|&(access, _)| expand_copy(function, globals, access));
        if function.revision() == before { found } else { Self::of(function, globals, address) }
    }

    /// Whether no access writes.
    pub fn only_reads(&self, function: &Function) -> bool {
        let writes = |&(access, pointer): &(Inst, Value)| {
            function.op(access) != Op::Load && function.operands(access)[0] == pointer.into()
        };
        !self.accesses.iter().any(writes)
    }

    /// Removes the address, the pointers derived from it and their debug information.
    pub fn remove_pointers(&self, function: &mut Function, address: Value) {
        let descriptions = self.descriptions.iter().map(|&(debug, _)| debug);
        for inst in
            descriptions.chain(self.derived.iter().copied()).chain([Inst::defining(address)])
        {
            function.remove(inst);
        }
    }
}

/// No pass can compute with an integer of a width that the IR only carries.
fn has_plain_indices(function: &Function, derived: Inst) -> bool {
    function.operands(derived)[1..].iter().all(|&index| function.type_of(index).is_numeric())
}

/// The type that `pointer` points to.
pub(crate) fn pointee(
    function: &Function,
    globals: &Globals,
    pointer: impl Into<Operand>,
) -> Option<Type> {
    globals.pointer(function.type_of(pointer)).map(|(_, ty)| ty)
}

/// The type of the part of a `ty` that `path` leads to.
pub(crate) fn type_at(globals: &Globals, ty: Type, path: &[u32]) -> Option<Type> {
    path.iter().try_fold(ty, |ty, &index| globals.part_type(ty, index.into()))
}

/// A derived pointer's base and indices.
pub(crate) fn base_and_indices(function: &Function, derived: Inst) -> (Value, &[Operand]) {
    let operands = function.operands(derived);
    (operands[0].value().expect("it was found as a use of a value"), &operands[1..])
}

/// An index that is a constant, and names a part of `ty`.
pub(crate) fn constant_index(
    function: &Function,
    globals: &Globals,
    ty: Type,
    index: Operand,
) -> Option<u32> {
    let index = u32::try_from(function.constant(index)?.signed(0)).ok()?;
    (u64::from(index) < globals.part_count(ty)?).then_some(index)
}

/// If `copy` is a `copy_memory`, turns it into a load and a store.
pub(crate) fn expand_copy(function: &mut Function, globals: &Globals, copy: Inst) {
    let (Op::CopyMemory, &[target, source]) = (function.op(copy), function.operands(copy)) else {
        return;
    };
    let Some(ty) = pointee(function, globals, source) else { return };
    // A second group of memory operands is the source's. One alone serves both.
    let words = function.words(copy).to_vec();
    let first_group =
        words.first().map_or(0, |mask| 1 + usize::from(mask & memory_access::ALIGNED != 0));
    let (for_target, rest) = words.split_at(first_group.min(words.len()));
    let for_source = if rest.is_empty() { for_target } else { rest };
    let operands = [source];
    let load = Instruction::new(Op::Load, ty, &operands).words(for_source);
    let loaded = Builder::new(function, Cursor::Before(copy)).insert(load).value();
    function.replace(
        copy,
        Instruction::new(Op::Store, Type::VOID, &[target, loaded.into()]).words(for_target),
    );
}

/// Finds the type of a pointer, or declares it.
pub(crate) struct PointerTypes(HashMap<(StorageClass, Type), Type>);

impl PointerTypes {
    pub fn new(globals: &Globals) -> Self {
        let known = globals.iter().rev().filter_map(|(global, def)| match *def {
            GlobalDef::Type(TypeDef::Pointer(class, held)) => {
                Some(((class, held), Type::declared_by(global)))
            }
            _ => None,
        });
        Self(known.collect())
    }

    pub fn get(&mut self, globals: &mut Globals, class: StorageClass, held: Type) -> Type {
        let declare = || globals.add_type(TypeDef::Pointer(class, held));
        *self.0.entry((class, held)).or_insert_with(declare)
    }
}
