//! Moving a variable's parts into registers.
//!
//! A part that stays in memory keeps its place in the original variable. A load of an aggregate that
//! holds both kinds reads memory and inserts the registers; a store writes both.

use super::debug_values::{Declaration, Scopes};
use super::parts::{Home, PartId, Parts, Place, ROOT};
use crate::growth::Growth;
use crate::pointers::expand_copy;
use crate::precision::is_relaxed_member;
use crate::{Context, PassError};
use index_vec::{IndexVec, index_vec};
use phiweb_ir::{
    Builder, Cursor, Destination, Flags, Function, Globals, Inst, Instruction, Mask, Op, Operand,
    Register,
};

/// Returns whether any part of `variable` left memory.
pub(super) fn split_variable(
    function: &mut Function,
    globals: &Globals,
    scopes: &Scopes,
    variable: Inst,
    growth: &mut Growth,
    context: &mut Context,
) -> Result<bool, PassError> {
    let Some(parts) = Parts::of(function, globals, variable) else { return Ok(false) };
    if !growth.grant(parts.accesses.len(), parts.touched()) {
        return Ok(false);
    }
    let mut expanded_a_copy = false;
    for &(inst, place) in &parts.accesses {
        // A copy within one variable is listed twice.
        if function.op(inst) == Op::CopyMemory && parts.tree[place.part].home != Home::Memory {
            expand_copy(function, globals, inst);
            expanded_a_copy = true;
        }
    }
    let parts = if expanded_a_copy { Parts::of(function, globals, variable) } else { Some(parts) };
    if let Some(parts) = parts {
        Splitter::new(function, globals, scopes, &parts, variable)
            .rewrite(function, globals, context)?;
    }
    Ok(true)
}

struct Splitter<'a> {
    parts: &'a Parts,
    scopes: &'a Scopes,
    /// A register for each part that leaves memory and is not split further.
    registers: IndexVec<PartId, Option<Register>>,
    /// During a load, what each part was found to hold.
    loaded: IndexVec<PartId, Option<Operand>>,
    /// What a debugger knows the variable as, if all of it leaves memory.
    declaration: Option<Declaration>,
}

impl<'a> Splitter<'a> {
    fn new(
        function: &mut Function,
        globals: &Globals,
        scopes: &'a Scopes,
        parts: &'a Parts,
        variable: Inst,
    ) -> Self {
        // A part comes after its parent, whose precision it shares unless it is a relaxed member.
        let mut flags: IndexVec<PartId, Flags> =
            index_vec![function.flags(variable) & Flags::RELAXED; parts.tree.len()];
        for (id, part) in parts.tree.iter_enumerated().skip(1) {
            let is_relaxed = is_relaxed_member(globals, parts.tree[part.parent].ty, part.index);
            flags[id] = if is_relaxed { Flags::RELAXED } else { flags[part.parent] };
        }
        let registers = parts.tree.iter().zip(&flags).map(|(part, &flags)| {
            (part.home == Home::Registers && part.children.is_empty()).then(|| {
                let register = function.add_register(part.ty);
                function.set_register_flags(register, flags);
                function.inherit_name(register, variable);
                register
            })
        });
        let registers: IndexVec<PartId, Option<Register>> = registers.collect();
        let loaded = registers.iter().map(|register| register.map(Operand::from)).collect();
        let declaration = (parts.pointers.iter())
            .filter(|(_, place)| place.part == ROOT && parts.tree[ROOT].home == Home::Registers)
            .find_map(|&(inst, _)| Declaration::of(function, scopes, inst));
        Self { parts, scopes, registers, loaded, declaration }
    }

    fn rewrite(
        mut self,
        function: &mut Function,
        globals: &Globals,
        context: &mut Context,
    ) -> Result<(), PassError> {
        let parts = self.parts;
        for &(inst, place) in &parts.accesses {
            match function.op(inst) {
                _ if parts.tree[place.part].home == Home::Memory => {}
                Op::Load => self.rewrite_load(function, inst, place),
                _ => self.rewrite_store(function, inst, place),
            }
            context.check_room(function, globals)?;
        }
        for &(inst, place) in &parts.pointers {
            if parts.tree[place.part].home == Home::Registers {
                function.remove(inst);
            }
        }
        Ok(())
    }

    fn rewrite_load(&mut self, function: &mut Function, load: Inst, place: Place) {
        let (tree, top) = (&self.parts.tree, place.part);
        let (operands, words) = (function.operands(load).to_vec(), function.words(load).to_vec());
        let mut build = Builder::new(function, Cursor::Before(load));
        let mut from_memory = (tree[top].home == Home::Both).then(|| {
            build
                .insert(Instruction::new(Op::Load, tree[top].ty, &operands).words(&words))
                .value()
                .into()
        });
        for part in self
            .parts
            .subtree(top)
            .into_iter()
            .rev()
            .filter(|&part| tree[part].home == Home::Registers)
        {
            if !tree[part].children.is_empty() {
                let children: Vec<Operand> =
                    tree[part].children.iter().filter_map(|&child| self.loaded[child]).collect();
                self.loaded[part] = Some(build.op(Op::Construct, tree[part].ty, &children).into());
            }
            if let (Some(aggregate), Some(inserted)) = (&mut from_memory, self.loaded[part])
                && tree[tree[part].parent].home == Home::Both
            {
                let (operands, path) = ([*aggregate, inserted], self.parts.path(top, part));
                *aggregate = build
                    .insert(Instruction::new(Op::Insert, tree[top].ty, &operands).words(&path))
                    .value()
                    .into();
            }
        }
        if let Some(whole) = from_memory.or(self.loaded[top]) {
            function.replace_with_copy(
                load,
                place.lane.map_or(whole, |lane| function.lane(whole, lane)),
            );
        }
    }

    /// `store` may also be the variable, with its initializer.
    fn rewrite_store(&self, function: &mut Function, store: Inst, place: Place) {
        let Some(&stored) = function.operands(store).last() else { return };
        let mut build = Builder::new(function, Cursor::Before(store));
        for part in self.parts.subtree(place.part) {
            let Some(register) = self.registers[part] else { continue };
            let whole = Destination::from(register);
            if part == place.part {
                let mask = place.lane.and_then(|lane| Mask::from_bits(1 << lane));
                build.assign(mask.map_or(whole, |mask| whole.masked(mask)), stored);
            } else {
                let (ty, path) = (self.parts.tree[part].ty, self.parts.path(place.part, part));
                build.insert(
                    Instruction::new(Op::Extract, ty, &[stored]).words(&path).writing(whole),
                );
            }
        }
        if let Some(declaration) = &self.declaration {
            for part in self.parts.subtree(place.part) {
                let Some(register) = self.registers[part] else { continue };
                let path = self.parts.path(ROOT, part);
                declaration.describe(function, self.scopes, store, register.into(), &path);
            }
        }
        if self.parts.tree[place.part].home == Home::Registers {
            function.remove(store);
        }
    }
}
