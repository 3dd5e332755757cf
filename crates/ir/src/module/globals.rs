//! The table of module-level declarations.

use super::decorations::Decorations;
use super::type_rules::TypeRules;
use crate::numbers::{implied_capabilities, op};
use crate::{Arg, Carried, Decoration, Global, GlobalDef};
use index_vec::IndexVec;
use std::sync::OnceLock;

#[derive(Clone, Debug)]
struct GlobalRecord {
    def: GlobalDef,
    name: Option<Box<str>>,
    member_names: Vec<(u32, Box<str>)>,
    decorations: Decorations,
    spirv_id: Option<u32>,
}

/// All that a module declares outside its function bodies.
///
/// A type or constant comes after those that it is made of.
#[derive(Clone, Debug, Default)]
pub struct Globals {
    records: IndexVec<Global, Option<GlobalRecord>>,
    directives: Vec<Carried>,
    spirv_version: Option<(u8, u8)>,
    spirv_generator: u32,
    hidden_id_bound: Option<u32>,
    resources_are_values: bool,
    /// Derived from the rest, and dropped by any edit that could change it. Boxed, so that the
    /// compiler may take a `&Globals` to be constant.
    type_rules: Box<OnceLock<TypeRules>>,
    /// The opcode and the first literal of each directive, and the implied capabilities. Sorted.
    statements: Box<OnceLock<Vec<(u16, u32)>>>,
}

fn statements_of(directives: &[Carried]) -> Vec<(u16, u32)> {
    let stated = directives.iter().filter_map(|directive| match directive.args() {
        &[Arg::Word(first), ..] => Some((directive.opcode(), first)),
        _ => None,
    });
    let (mut statements, mut next) = (Vec::from_iter(stated), 0);
    // The grammar's capabilities imply each other in no cycle.
    while let Some(&(opcode, first)) = statements.get(next) {
        if opcode == op::CAPABILITY {
            statements.extend(implied_capabilities(first).iter().map(|&it| (opcode, it)));
        }
        next += 1;
    }
    statements.sort_unstable();
    statements.dedup();
    statements
}

impl Globals {
    /// Declares a global after all the others.
    pub fn add(&mut self, def: GlobalDef) -> Global {
        let global = self.records.push(Some(GlobalRecord {
            def,
            name: None,
            member_names: Vec::new(),
            decorations: Decorations::default(),
            spirv_id: None,
        }));
        // Passes add globals between queries, so deriving the rules anew would be quadratic.
        if let Some(rules) = self.type_rules.take().and_then(|it| it.with_added(self, global)) {
            *self.type_rules = rules.into();
        }
        global
    }

    /// Makes room for so many more globals.
    #[doc(hidden)]
    pub fn reserve(&mut self, globals: usize) {
        self.records.reserve(globals);
    }

    /// Removes a global with its names and decorations. The caller sees to what still names it.
    pub fn remove(&mut self, global: Global) {
        self.type_rules.take();
        self.records[global] = None;
    }

    /// The globals in order of declaration.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Global, &GlobalDef)> {
        self.records
            .iter_enumerated()
            .filter_map(|(global, record)| Some((global, &record.as_ref()?.def)))
    }

    /// One more than the largest global id.
    pub fn bound(&self) -> usize {
        self.records.len()
    }

    #[inline]
    fn record(&self, global: Global) -> Option<&GlobalRecord> {
        self.records.get(global)?.as_ref()
    }

    fn record_mut(&mut self, global: Global) -> &mut GlobalRecord {
        self.records[global].as_mut().expect("the global was removed")
    }

    /// What `global` declares, unless it is removed or unknown.
    #[inline]
    pub fn get(&self, global: Global) -> Option<&GlobalDef> {
        self.record(global).map(|record| &record.def)
    }

    /// Changes what `global` declares.
    pub fn set(&mut self, global: Global, def: GlobalDef) {
        let is_plain = |def: &GlobalDef| {
            !matches!(def, GlobalDef::Type(_) | GlobalDef::Variable(..))
                && def.signature().is_none()
        };
        let keeps_rules = is_plain(&def) && self.get(global).is_some_and(is_plain);
        self.record_mut(global).def = def;
        match self.type_rules.get_mut() {
            // It may be an array's length.
            Some(rules) if keeps_rules => _ = rules.extents.take(),
            _ => _ = self.type_rules.take(),
        }
    }

    /// A name: any text, not necessarily unique.
    pub fn name(&self, global: Global) -> Option<&str> {
        self.record(global)?.name.as_deref()
    }

    /// Sets a name.
    pub fn set_name(&mut self, global: Global, name: &str) {
        self.record_mut(global).name = Some(name.into());
    }

    /// The names of a struct type's members, each with its position.
    pub fn member_names(&self, global: Global) -> impl Iterator<Item = (u32, &str)> {
        let names = self.record(global).into_iter().flat_map(|record| &record.member_names);
        names.map(|(member, name)| (*member, &**name))
    }

    /// Names a member of a struct type.
    pub fn add_member_name(&mut self, global: Global, member: u32, name: &str) {
        self.record_mut(global).member_names.push((member, name.into()));
    }

    /// Removes the names of a global and of its members. Returns whether there were any.
    pub fn clear_names(&mut self, global: Global) -> bool {
        let record = self.record_mut(global);
        record.name.take().is_some() | !std::mem::take(&mut record.member_names).is_empty()
    }

    /// The decorations of a global and of its members.
    #[inline]
    pub fn decorations(&self, global: Global) -> &[Decoration] {
        self.record(global).map_or(&[], |record| record.decorations.list())
    }

    /// The decorations, to edit.
    pub fn decorations_mut(&mut self, global: Global) -> &mut Vec<Decoration> {
        self.type_rules.take();
        self.record_mut(global).decorations.list_mut()
    }

    #[inline]
    pub(super) fn decoration_table(&self, global: Global) -> Option<&Decorations> {
        self.record(global).map(|record| &record.decorations)
    }

    /// The id that the global had in SPIR-V.
    pub fn spirv_id(&self, global: Global) -> Option<u32> {
        self.record(global)?.spirv_id
    }

    /// Records the id that the global had in SPIR-V.
    pub fn set_spirv_id(&mut self, global: Global, id: u32) {
        self.record_mut(global).spirv_id = Some(id);
    }

    /// Module-level SPIR-V instructions with no result: capabilities, extensions, the memory model,
    /// entry points, execution modes and source text.
    pub fn directives(&self) -> &[Carried] {
        &self.directives
    }

    /// The directives, to edit.
    pub fn directives_mut(&mut self) -> &mut Vec<Carried> {
        self.type_rules.take();
        self.statements.take();
        &mut self.directives
    }

    /// Whether a directive declares the SPIR-V capability with this number, or one that implies it.
    pub fn has_capability(&self, capability: u32) -> bool {
        self.states(op::CAPABILITY, capability)
    }

    /// Whether some directive has this opcode, and this literal as its first argument.
    #[doc(hidden)]
    pub fn states(&self, opcode: u16, first: u32) -> bool {
        let statements = self.statements.get_or_init(|| statements_of(&self.directives));
        statements.binary_search(&(opcode, first)).is_ok()
    }

    /// The function of each entry point.
    pub fn entry_points(&self) -> impl Iterator<Item = Global> + '_ {
        let entry_points =
            self.directives.iter().filter(|directive| directive.opcode() == op::ENTRY_POINT);
        entry_points.filter_map(|directive| directive.args().get(1)?.global())
    }

    /// The major and minor version, if the module came from SPIR-V and so must follow its rules.
    pub fn spirv_version(&self) -> Option<(u8, u8)> {
        self.spirv_version
    }

    /// The generator word of the SPIR-V header.
    pub fn spirv_generator(&self) -> u32 {
        self.spirv_generator
    }

    /// Records the SPIR-V header.
    pub fn set_spirv_header(&mut self, version: (u8, u8), generator: u32) {
        self.type_rules.take();
        (self.spirv_version, self.spirv_generator) = (Some(version), generator);
    }

    /// Set if the module holds words that were not understood, in which any SPIR-V id below the bound
    /// may hide. Then globals must keep their ids, and none may be taken for unused.
    pub fn hidden_id_bound(&self) -> Option<u32> {
        self.hidden_id_bound
    }

    /// Sets [`Globals::hidden_id_bound`].
    pub fn set_hidden_id_bound(&mut self, bound: u32) {
        self.hidden_id_bound = Some(bound);
    }

    /// While this is set, images, samplers, acceleration structures and all pointers allow phis and
    /// registers, as they do in HLSL. Whoever sets it must remove those again.
    #[doc(hidden)]
    pub fn set_resources_are_values(&mut self, resources_are_values: bool) {
        self.type_rules.take();
        self.resources_are_values = resources_are_values;
    }

    /// See [`Globals::set_resources_are_values`].
    #[doc(hidden)]
    pub fn resources_are_values(&self) -> bool {
        self.resources_are_values
    }

    #[inline]
    pub(super) fn type_rules(&self) -> &TypeRules {
        self.type_rules.get_or_init(|| TypeRules::derive(self))
    }
}
