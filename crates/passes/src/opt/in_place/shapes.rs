//! The sizes of types, and types that differ only in layout.

use super::local::Fuel;
use hashbrown::{HashMap, HashSet};
use phiweb_ir::{Builder, GlobalDef, Globals, Instruction, Op, Operand, Type, TypeDef};

/// How many parts a value may be taken into to change its layout.
const MOST_PARTS_CONVERTED: usize = 64;

/// How many scalars each type holds. It is filled on first use.
#[derive(Default)]
pub(super) struct Sizes(HashMap<Type, u64>);

impl Sizes {
    pub fn get(&mut self, globals: &Globals, ty: Type) -> u64 {
        if self.0.is_empty() {
            // A type is declared after its parts.
            for (global, def) in globals.iter() {
                let ty = Type::declared_by(global);
                let size = match def {
                    GlobalDef::Type(TypeDef::Struct(members)) => {
                        members.iter().map(|&it| self.known(it)).fold(0, u64::saturating_add)
                    }
                    GlobalDef::Type(TypeDef::Array(part, _) | TypeDef::Matrix(part, _)) => self
                        .known(*part)
                        .saturating_mul(globals.part_count(ty).unwrap_or(u32::MAX.into())),
                    _ => continue,
                };
                self.0.insert(ty, size);
            }
        }
        self.known(ty)
    }

    fn known(&self, ty: Type) -> u64 {
        self.0.get(&ty).copied().unwrap_or(ty.lanes().max(1) as u64)
    }
}

/// Succeeds if the same indices lead to the same numbers in both types.
pub(super) fn check_alike(globals: &Globals, a: Type, b: Type, fuel: &mut Fuel) -> Option<()> {
    let (mut pending, mut seen) = (vec![(a, b)], HashSet::new());
    while let Some((a, b)) = pending.pop() {
        if a == b || !seen.insert((a, b)) {
            continue;
        }
        let same_count = globals.part_count(a).is_some_and(|it| globals.part_count(b) == Some(it));
        match (globals.type_def(a)?, globals.type_def(b)?) {
            (TypeDef::Array(a, first), TypeDef::Array(b, second))
                if same_count || first == second =>
            {
                pending.push((*a, *b));
            }
            (TypeDef::Struct(a), TypeDef::Struct(b)) if same_count => {
                fuel.spend(a.len())?;
                pending.extend(a.iter().copied().zip(b.iter().copied()));
            }
            _ => return None,
        }
    }
    Some(())
}

/// How to make a value from one of an alike type, part by part. `OpCopyLogical` needs SPIR-V 1.4.
pub(crate) struct Conversion {
    pub from: Type,
    pub to: Type,
    /// None if the types are the same.
    parts: Option<Vec<Conversion>>,
}

impl Conversion {
    /// None if it would take too many instructions.
    pub fn new(globals: &Globals, from: Type, to: Type) -> Option<Self> {
        Self::within(globals, from, to, &mut { MOST_PARTS_CONVERTED })
    }

    /// Takes one from `budget` for each part.
    pub fn within(globals: &Globals, from: Type, to: Type, budget: &mut usize) -> Option<Self> {
        if from == to {
            return Some(Self { from, to, parts: None });
        }
        let parts = (0..globals.part_count(to)?).map(|index| {
            *budget = budget.checked_sub(1)?;
            Self::within(
                globals,
                globals.part_type(from, index)?,
                globals.part_type(to, index)?,
                budget,
            )
        });
        Some(Self { from, to, parts: Some(parts.collect::<Option<_>>()?) })
    }

    pub fn build(&self, build: &mut Builder<'_>, value: Operand) -> Operand {
        let Some(parts) = &self.parts else { return value };
        let convert = |(index, part): (u32, &Self)| {
            let taken =
                build.insert(Instruction::new(Op::Extract, part.from, &[value]).words(&[index]));
            part.build(build, taken.value().into())
        };
        let parts: Vec<Operand> = (0..).zip(parts).map(convert).collect();
        build.op(Op::Construct, self.to, &parts).into()
    }
}
