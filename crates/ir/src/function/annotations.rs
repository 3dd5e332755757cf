//! Names, decorations and source locations. A function without them pays nothing.

use super::Function;
use crate::meaning::Allows;
use crate::{Block, Decoration, Global, Inst, Op, Register, Value};
use hashbrown::HashMap;
use std::sync::OnceLock;

/// Something inside a function that can be named and decorated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Local {
    /// A value, or more generally the instruction with its number.
    Value(Value),
    /// A register.
    Register(Register),
    /// A block.
    Block(Block),
}

/// A place in a source file, as SPIR-V's `OpLine` gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    file: Global,
    line: u32,
    column: u32,
}

impl Location {
    /// A place in the file whose name the global `file` holds.
    pub fn new(file: Global, line: u32, column: u32) -> Self {
        Self { file, line, column }
    }

    /// The global that holds the file's name.
    pub fn file(self) -> Global {
        self.file
    }

    /// The line.
    pub fn line(self) -> u32 {
        self.line
    }

    /// The column.
    pub fn column(self) -> u32 {
        self.column
    }
}

/// A range of the name pool. An empty name is a name, so none is a range that runs backwards.
type Span = (u32, u32);
const UNNAMED: Span = (1, 0);
const LONGEST_INHERITED: u32 = 256;

#[derive(Clone, Debug, Default)]
pub(super) struct Annotations {
    name_pool: String,
    /// The length of all inherited names. They share the pool, but are written out one by one.
    pub(super) inherited_bytes: usize,
    /// For values, registers and blocks; each only as long as its last name.
    names: [Vec<Span>; 3],
    locations: Vec<Option<Location>>,
    decorations: HashMap<Local, Vec<Decoration>>,
    /// Whether `decorations` has an entry, which spares most searches. Laid out like `names`.
    is_decorated: [Vec<bool>; 3],
    /// Whether any decoration forbids removal. Made anew by each edit of them, and boxed so that the
    /// compiler may take a `&Function` to be constant.
    any_fixed: Option<Box<OnceLock<bool>>>,
}

impl Local {
    #[inline]
    fn table_and_row(self) -> (usize, usize) {
        match self {
            Self::Value(value) => (0, value.index()),
            Self::Register(register) => (1, register.index()),
            Self::Block(block) => (2, block.index()),
        }
    }
}

impl Annotations {
    /// Out of line, so that the test for what has no decorations is inlined alone.
    #[inline(never)]
    fn decorations_of(&self, local: Local) -> &[Decoration] {
        self.decorations.get(&local).map_or(&[], Vec::as_slice)
    }

    #[inline]
    fn span(&self, local: Local) -> Span {
        let (table, row) = local.table_and_row();
        self.names[table].get(row).copied().unwrap_or(UNNAMED)
    }

    fn set_span(&mut self, local: Local, span: Span) {
        let (table, row) = local.table_and_row();
        if self.names[table].len() <= row {
            self.names[table].resize(row + 1, UNNAMED);
        }
        self.names[table][row] = span;
    }
}

impl Function {
    /// A name: any text, not necessarily unique.
    #[inline]
    pub fn name(&self, local: impl Into<Local>) -> Option<&str> {
        let (start, end) = self.annotations.span(local.into());
        self.annotations.name_pool.get(start as usize..end as usize)
    }

    /// Sets a name.
    pub fn set_name(&mut self, local: impl Into<Local>, name: &str) {
        let start = self.annotations.name_pool.len();
        self.annotations.name_pool.push_str(name);
        self.annotations.set_span(local.into(), (start as u32, (start + name.len()) as u32));
    }

    /// Gives `to` the name of `from`, if `from` has one and `to` has none. A name of more than 256
    /// bytes is not passed on, as the output would repeat it for each heir. An `undef` inherits
    /// none: it stands for no variable in particular.
    #[inline]
    pub fn inherit_name(&mut self, to: impl Into<Local>, from: impl Into<Local>) {
        let (to, span) = (to.into(), self.annotations.span(from.into()));
        if span != UNNAMED
            && span.1 - span.0 <= LONGEST_INHERITED
            && self.annotations.span(to) == UNNAMED
            && !matches!(to, Local::Value(value) if self.defining_op(value) == Op::Undef)
        {
            self.annotations.inherited_bytes += (span.1 - span.0) as usize;
            self.annotations.set_span(to, span);
        }
    }

    /// Removes a name.
    pub fn forget_name(&mut self, local: Local) {
        if self.annotations.span(local) != UNNAMED {
            self.annotations.set_span(local, UNNAMED);
        }
    }

    /// The decorations that [`Flags`](crate::Flags) do not cover. Any of them may change what an
    /// instruction computes, as a rounding mode does.
    #[inline(always)]
    pub fn decorations(&self, local: impl Into<Local>) -> &[Decoration] {
        let local = local.into();
        let (table, row) = local.table_and_row();
        if self.annotations.is_decorated[table].get(row) != Some(&true) {
            return &[];
        }
        self.annotations.decorations_of(local)
    }

    #[inline]
    pub(crate) fn has_decorations(&self) -> bool {
        !self.annotations.decorations.is_empty()
    }

    /// Whether anything here is decorated volatile, or with something else that forbids removal.
    pub(crate) fn has_fixed_decorations(&self) -> bool {
        let is_fixed = |all: &Vec<_>| !Allows::of_decorations(all).contains(Allows::REMOVE);
        let search = || self.annotations.decorations.values().any(is_fixed);
        self.annotations.any_fixed.as_ref().is_some_and(|known| *known.get_or_init(search))
    }

    /// The decorations, to edit.
    pub fn decorations_mut(&mut self, local: impl Into<Local>) -> &mut Vec<Decoration> {
        self.revisions.edits += 1;
        self.annotations.any_fixed.get_or_insert_default().take();
        let local = local.into();
        let (table, row) = local.table_and_row();
        let is_decorated = &mut self.annotations.is_decorated[table];
        is_decorated.resize(is_decorated.len().max(row + 1), false);
        is_decorated[row] = true;
        self.annotations.decorations.entry(local).or_default()
    }

    /// Removes every name and source location. Returns whether there were any.
    pub fn clear_names_and_locations(&mut self) -> bool {
        let annotations = &mut self.annotations;
        let names = std::mem::take(&mut annotations.names);
        let locations = std::mem::take(&mut annotations.locations);
        annotations.name_pool.clear();
        names.iter().flatten().any(|&span| span != UNNAMED) || locations.iter().any(Option::is_some)
    }

    /// Where in the source an instruction came from.
    #[inline]
    pub fn location(&self, inst: Inst) -> Option<Location> {
        *self.annotations.locations.get(inst.index())?
    }

    /// Sets or clears an instruction's source location.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Option<Location>) {
        let locations = &mut self.annotations.locations;
        if location.is_some() && locations.len() <= inst.index() {
            locations.resize(inst.index() + 1, None);
        }
        if let Some(place) = locations.get_mut(inst.index()) {
            *place = location;
        }
    }
}

impl From<Value> for Local {
    #[inline]
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Inst> for Local {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self::Value(inst.value())
    }
}

impl From<Register> for Local {
    #[inline]
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<Block> for Local {
    #[inline]
    fn from(block: Block) -> Self {
        Self::Block(block)
    }
}
