//! `flatten-resource-arrays`: Vulkan binds arrays of one dimension only, so `T[2][3]` becomes `T[6]`.

use crate::opt::{const_fold, copy_prop, dce, remove_unneeded};
use crate::pointers::PointerTypes;
use crate::{Context, PassError};
use hashbrown::HashMap;
use phiweb_ir::numbers::{decoration, op};
use phiweb_ir::{
    Arg, Builder, Cursor, Decoration, Flags, Function, Global, GlobalDef, Globals, Inst,
    Instruction, Module, Op, Operand, StorageClass, Type, TypeDef, Value,
};

/// A bound array of arrays.
struct Nest {
    class: StorageClass,
    element: Type,
    /// Of every dimension but the outermost, from the outside in.
    inner_lengths: Vec<u32>,
    /// None if the outermost dimension is sized at run time.
    total: Option<u32>,
}

/// The variable that takes a nest's place.
struct Flat {
    variable: Global,
    pointer: Type,
    inner_lengths: Vec<u32>,
}

/// Makes each bound array of arrays a single array with the same binding, in row-major order.
///
/// # Errors
/// If a length is a specialization constant, or if a row is used as a whole. The module is then unchanged.
pub fn flatten_resource_arrays(
    module: &mut Module,
    context: &mut Context,
) -> Result<bool, PassError> {
    let mut nests = Vec::new();
    for (global, _) in module.globals().iter() {
        nests.extend(Nest::of(module.globals(), global)?.map(|nest| (global, nest)));
    }
    if nests.is_empty() {
        return Ok(false);
    }
    let mut attempt = module.clone();
    let (globals, functions) = attempt.parts_mut();
    let mut pointers = PointerTypes::new(globals);
    let declare = |(old, nest): (Global, Nest)| (old, nest.declare(old, globals, &mut pointers));
    let flats: HashMap<Global, Flat> = nests.into_iter().map(declare).collect();
    for function in functions {
        let before = function.revision();
        for inst in function.all_insts().collect::<Vec<Inst>>() {
            let Some(old) = function.global_of(inst) else { continue };
            if flats.get(&old).is_some_and(|flat| flat.redirect(function, inst).is_none()) {
                return Err(refusal(globals, old, "more than one element is used at once"));
            }
        }
        // An index that was constant must stay so: any other takes a capability.
        if function.revision() != before {
            for pass in [const_fold, copy_prop, dce] {
                pass(function, globals, context)?;
            }
        }
    }
    let entry_points = globals.directives_mut().iter_mut();
    for entry_point in entry_points.filter(|it| it.opcode() == op::ENTRY_POINT) {
        for arg in entry_point.args_mut() {
            if let Some(flat) = arg.global().and_then(|old| flats.get(&old)) {
                *arg = Arg::Global(flat.variable);
            }
        }
    }
    remove_unneeded(&mut attempt, |_, global, _| flats.contains_key(&global));
    let is_left =
        |&&old: &&Global| matches!(attempt.globals().get(old), Some(GlobalDef::Variable(..)));
    if let Some(&old) = flats.keys().filter(is_left).min() {
        return Err(refusal(module.globals(), old, "something else names it"));
    }
    *module = attempt;
    Ok(true)
}

fn refusal(globals: &Globals, variable: Global, cause: &str) -> PassError {
    let text =
        format!("Vulkan binds no array of arrays, and this one cannot be flattened: {cause}");
    PassError::at_global(variable, globals, text)
}

impl Nest {
    fn of(globals: &Globals, global: Global) -> Result<Option<Self>, PassError> {
        let Some(&GlobalDef::Variable(pointer, None)) = globals.get(global) else {
            return Ok(None);
        };
        let Some((class, mut element)) = globals.pointer(pointer) else { return Ok(None) };
        let is_unsized = matches!(globals.type_def(element), Some(TypeDef::RuntimeArray(_)));
        let mut lengths = Vec::new();
        while let Some(&(TypeDef::Array(part, _) | TypeDef::RuntimeArray(part))) =
            globals.type_def(element)
        {
            lengths.push(globals.part_count(element).and_then(|it| u32::try_from(it).ok()));
            element = part;
        }
        if lengths.len() < 2 || globals.decoration(global, decoration::DESCRIPTOR_SET).is_none() {
            return Ok(None);
        }
        let known: Option<Vec<u32>> = lengths[usize::from(is_unsized)..].iter().copied().collect();
        let product = known.and_then(|it| it.into_iter().try_fold(1, u32::checked_mul));
        let product = product.ok_or_else(|| refusal(globals, global, "its size is not fixed"))?;
        let inner_lengths = lengths[1..].iter().flatten().copied().collect();
        Ok(Some(Self { class, element, inner_lengths, total: (!is_unsized).then_some(product) }))
    }

    fn declare(self, old: Global, globals: &mut Globals, pointers: &mut PointerTypes) -> Flat {
        let array = match self.total {
            Some(total) => {
                TypeDef::Array(self.element, globals.add(GlobalDef::Constant(total.into())))
            }
            None => TypeDef::RuntimeArray(self.element),
        };
        let array = globals.add_type(array);
        let pointer = pointers.get(globals, self.class, array);
        let variable = globals.add(GlobalDef::Variable(pointer, None));
        let decorations: Vec<Decoration> = globals.decorations(old).to_vec();
        *globals.decorations_mut(variable) = decorations;
        if let Some(name) = globals.name(old).map(str::to_owned) {
            globals.set_name(variable, &name);
        }
        Flat { variable, pointer, inner_lengths: self.inner_lengths }
    }
}

/// A pointer to the whole nest or to a row of it.
#[derive(Clone, Copy)]
struct Row {
    pointer: Value,
    /// How many dimensions have been indexed.
    depth: usize,
    /// The row's number among all those of its depth.
    number: Option<Operand>,
    flags: Flags,
}

impl Flat {
    /// Makes every access that starts at `address` go to the flat variable. None if one ends at a row.
    fn redirect(&self, function: &mut Function, address: Inst) -> Option<()> {
        let base =
            Builder::new(function, Cursor::Before(address)).global(self.variable, self.pointer);
        let pointer = function.result(address)?;
        let mut rows = vec![Row { pointer, depth: 0, number: None, flags: Flags::empty() }];
        let mut next = 0;
        while let Some(&row) = rows.get(next) {
            let users: Vec<Inst> = function.uses(row.pointer).map(|(user, _)| user).collect();
            for user in users {
                match function.op(user) {
                    Op::Debug => function.remove(user),
                    Op::AccessChain | Op::Mov => self.step(function, base, row, user, &mut rows)?,
                    _ => return None,
                }
            }
            next += 1;
        }
        rows.iter().rev().for_each(|row| function.remove(Inst::defining(row.pointer)));
        Some(())
    }

    /// Follows `chain` from `row`, to an element or else to another of the `rows`.
    fn step(
        &self,
        function: &mut Function,
        base: Value,
        mut row: Row,
        chain: Inst,
        rows: &mut Vec<Row>,
    ) -> Option<()> {
        let indices = function.operands(chain)[1..].to_vec();
        let dimensions_left = self.inner_lengths.len() + 1 - row.depth;
        let (outer, inside) = indices.split_at(dimensions_left.min(indices.len()));
        row.flags |= function.flags(chain) & Flags::NON_UNIFORM;
        for &index in outer {
            let index_flags = index.value().map(|it| function.flags(Inst::defining(it)));
            row.flags |= index_flags.unwrap_or_default() & Flags::NON_UNIFORM;
            row.number = Some(self.number_within(function, chain, row, index)?);
            row.depth += 1;
        }
        if outer.len() < dimensions_left {
            rows.push(Row { pointer: function.result(chain)?, ..row });
            return Some(());
        }
        let operands = [&[base.into(), row.number?], inside].concat();
        let flat = Instruction::new(Op::AccessChain, function.result_type(chain), &operands);
        let flat = flat.flags(function.flags(chain) | row.flags);
        function.replace(chain, flat.writing(function.destination(chain)));
        Some(())
    }

    /// The number of the part of `row` at `index`, computed before `chain`.
    fn number_within(
        &self,
        function: &mut Function,
        chain: Inst,
        row: Row,
        index: Operand,
    ) -> Option<Operand> {
        let bits = Some(function.type_of(index)).filter(|ty| ty.is_numeric())?.bits();
        let mut build = Builder::new(function, Cursor::Before(chain));
        let before = row
            .number
            .map(|number| [number, build.constant(self.inner_lengths[row.depth - 1]).into()]);
        let mut build = build.with_flags(row.flags);
        let index = if bits == 32 { index } else { build.op(Op::UToU, Type::U32, &[index]).into() };
        let Some(before) = before else { return Some(build.mov(index).into()) };
        let first = build.op(Op::IMul, Type::U32, &before);
        Some(build.op(Op::IAdd, Type::U32, &[first.into(), index]).into())
    }
}
