//! Locals that only ever hold one constant.
//!
//! Before its stores such a variable is undefined, so it may as well hold the constant from the start,
//! wherever the stores are.

use super::address::Path;
use super::local::{Fuel, Local, source_of};
use crate::opt::memory::innermost_element;
use crate::opt::webgl_loops::may_be_for_webgl;
use hashbrown::{HashMap, HashSet};
use phiweb_ir::{
    Builder, Constant, Cursor, Function, Global, GlobalDef, Globals, Inst, Instruction, Op, Type,
    TypeDef,
};

/// Bounds the recursion over a table's type.
const DEEPEST_TABLE: usize = 16;

pub(super) struct Table {
    local: Local,
    content: Content,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Content {
    Declared(Global),
    Number(Constant),
    /// What is never written.
    Zero(Type),
    Parts(Type, Vec<Content>),
}

/// The tables of `function`, unless they are all as they should be.
pub(super) fn find(function: &Function, globals: &Globals) -> Option<Vec<Table>> {
    let mut fuel = Fuel::of(function);
    let table = |local: Local| {
        Some(Table { content: content(function, globals, &local, &mut fuel)?, local })
    };
    let tables: Vec<Table> = Local::all(function, globals).filter_map(table).collect();
    let mut seen = HashSet::new();
    let is_finished = |Table { local, content }: &Table| {
        matches!(content, Content::Declared(_))
            && local.writes.iter().all(|&(_, write)| write == local.variable)
            && fixed_loads(function, local).next().is_none()
            && seen.insert((
                content.clone(),
                function.result_type(local.variable),
                function.flags(local.variable),
            ))
    };
    (!tables.iter().all(is_finished)).then_some(tables)
}

fn fixed_loads(function: &Function, local: &Local) -> impl Iterator<Item = (Inst, Path)> {
    local.reads.iter().filter_map(|(read, address)| {
        let path = address.fixed_path();
        (function.op(*read) == Op::Load && path.len() == address.steps.len())
            .then_some((*read, path))
    })
}

fn content(
    function: &Function,
    globals: &Globals,
    local: &Local,
    fuel: &mut Fuel,
) -> Option<Content> {
    (!local.ty.is_numeric()).then_some(())?;
    let (mut pieces, mut pending) = (Vec::new(), Vec::new());
    for (path, write) in &local.writes {
        (function.op(*write) != Op::CopyMemory).then_some(())?;
        pending.push((path.clone(), source_of(function, *write)));
        while let Some((path, value)) = pending.pop() {
            let inst = Inst::defining(value.value()?);
            let parts = function.operands(inst);
            fuel.spend(1 + parts.len())?;
            (path.len() <= DEEPEST_TABLE && function.decorations(inst).is_empty()).then_some(())?;
            match function.op(inst) {
                Op::Const => pieces.push((path, Content::Number(function.constant(value)?))),
                Op::Global => {
                    let global = function.global_of(inst)?;
                    let is_fixed = matches!(
                        globals.get(global)?,
                        GlobalDef::Composite(..) | GlobalDef::Null(_)
                    );
                    // A specialization constant may be the whole, but no part of a constant.
                    let is_whole =
                        path.is_empty() && matches!(globals.get(global)?, GlobalDef::Carried(..));
                    pieces
                        .push((path, (is_fixed || is_whole).then_some(Content::Declared(global))?));
                }
                Op::Construct
                    if globals.part_count(function.result_type(inst))
                        == Some(parts.len() as u64) =>
                {
                    let path_to = |index| path.iter().copied().chain([index]).collect();
                    pending.extend((0..).map(path_to).zip(parts.iter().copied()));
                }
                Op::Undef => {}
                _ => return None,
            }
        }
    }
    // WebGL 1 has no array constructors.
    if local.writes.iter().any(|(path, _)| !path.is_empty()) && may_be_for_webgl(globals) {
        return None;
    }
    pieces.sort_by(|a, b| a.0.cmp(&b.0));
    pieces.dedup();
    pieces.first()?;
    assemble(globals, local.ty, 0, &pieces, fuel)
}

/// The `ty` that sorted `pieces` make up, whose paths agree in their first `depth` indices. None if
/// they overlap, or fill less than half of an array.
fn assemble(
    globals: &Globals,
    ty: Type,
    depth: usize,
    pieces: &[(Path, Content)],
    fuel: &mut Fuel,
) -> Option<Content> {
    match pieces {
        [] if ty.is_numeric() => return Some(Content::Number(Constant::splat(ty, 0))),
        [] => return has_null(globals, ty).then_some(Content::Zero(ty)),
        [(path, only)] if path.len() == depth => return Some(only.clone()),
        [(path, _), ..] if path.len() == depth || ty.is_numeric() => return None,
        _ => {}
    }
    let count = u32::try_from(globals.part_count(ty)?).ok()?;
    (count as usize <= 2 * pieces.len()).then_some(())?;
    fuel.spend(count as usize)?;
    let mut rest = pieces;
    let parts = (0..count).map(|index| {
        let own = rest.split_off(..rest.partition_point(|(path, _)| path[depth] == index))?;
        assemble(globals, globals.part_type(ty, index.into())?, depth + 1, own, fuel)
    });
    Some(Content::Parts(ty, parts.collect::<Option<_>>()?))
}

/// Matrices and arrays of numbers surely have one. What holds a buffer's address has none.
fn has_null(globals: &Globals, ty: Type) -> bool {
    let element = innermost_element(globals, ty);
    element.is_numeric() || matches!(globals.type_def(element), Some(TypeDef::Matrix(..)))
}

pub(super) fn apply(
    function: &mut Function,
    globals: &mut Globals,
    constants: &mut Constants,
    tables: Vec<Table>,
) {
    let mut homes = HashMap::new();
    for Table { local, content } in tables {
        let (variable, constant) = (local.variable, constants.declare(globals, content));
        let (pointer_type, flags) = (function.result_type(variable), function.flags(variable));
        let whole =
            Builder::new(function, Cursor::Start(function.entry())).global(constant, local.ty);
        for (load, path) in fixed_loads(function, &local).collect::<Vec<_>>() {
            let (ty, operands) = (function.result_type(load), [whole.into()]);
            let extract = Instruction::new(Op::Extract, ty, &operands).words(&path);
            let part = if path.is_empty() {
                whole
            } else {
                function.insert(Cursor::Before(load), extract).value()
            };
            function.replace_with_copy(load, part);
        }
        for &(_, write) in local.writes.iter().filter(|&&(_, write)| write != variable) {
            function.remove(write);
        }
        let home = *homes.entry((constant, pointer_type, flags)).or_insert(variable);
        if home == variable {
            function.replace(
                variable,
                Instruction::new(Op::Variable, pointer_type, &[whole.into()]).flags(flags),
            );
        } else {
            function.rewrite_uses(variable.value(), home.value());
            function.remove(variable);
        }
    }
}

/// Finds a constant, or declares it.
pub(super) struct Constants(HashMap<GlobalDef, Global>);

impl Constants {
    pub fn new(globals: &Globals) -> Self {
        let constants = globals.iter().rev().filter(|&(global, def)| {
            matches!(def, GlobalDef::Constant(_) | GlobalDef::Composite(..) | GlobalDef::Null(_))
                && globals.decorations(global).is_empty()
        });
        Self(constants.map(|(global, def)| (def.clone(), global)).collect())
    }

    fn declare(&mut self, globals: &mut Globals, content: Content) -> Global {
        let def = match content {
            Content::Declared(global) => return global,
            Content::Number(number) => GlobalDef::Constant(number),
            Content::Zero(ty) => GlobalDef::Null(ty),
            Content::Parts(ty, parts) => GlobalDef::Composite(
                ty,
                parts.into_iter().map(|it| self.declare(globals, it)).collect(),
            ),
        };
        *self.0.entry(def).or_insert_with_key(|def| globals.add(def.clone()))
    }
}
