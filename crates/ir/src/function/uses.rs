//! Use lists: doubly linked, beside the operand pool, built on first demand.

use super::{Function, NONE};
use crate::{Destination, Inst, Register, Source, Use};

/// What a list is of.
#[derive(Clone, Copy)]
pub(super) enum List {
    Reads(Source),
    Writes(Register),
}

#[derive(Clone, Copy, Debug)]
struct Node {
    user: Inst,
    previous: u32,
    next: u32,
}

impl Node {
    const UNLINKED: Self = Self { user: Inst::from_raw_unchecked(0), previous: NONE, next: NONE };
}

/// Makes `table` long enough for `row`, and by a margin, as more rows will follow.
#[cold]
fn grow<T: Clone>(table: &mut Vec<T>, row: usize, blank: T) {
    table.resize((row + 1).max(table.capacity().min(row + 256)), blank);
}

/// Whoever asks for the lists mostly goes on to add code, and the first growth then moves nothing.
fn with_spare_capacity<T: Clone>(blank: T, rows: usize) -> Vec<T> {
    let mut table = Vec::with_capacity(rows + rows / 8);
    table.resize(rows, blank);
    table
}

/// A destination's own node, which is no read, links its register's writes.
#[derive(Clone, Debug, Default)]
pub(super) struct UseLists {
    /// The first node of each value's reads, each register's reads and each register's writes.
    heads: [Vec<u32>; 3],
    /// The nodes of operands, and those of array indices, by slot.
    nodes: [Vec<Node>; 2],
}

impl List {
    #[inline(always)]
    fn table_and_row(self) -> (usize, usize) {
        match self {
            Self::Reads(Source::Value(value)) => (0, value.index()),
            Self::Reads(Source::Register(register)) => (1, register.index()),
            Self::Writes(register) => (2, register.index()),
        }
    }
}

impl UseLists {
    fn build(function: &Function) -> Self {
        let mut lists = Self::default();
        lists.heads[0] = with_spare_capacity(NONE, function.insts.len());
        lists.nodes[0] = with_spare_capacity(Node::UNLINKED, function.slots.len());
        for (inst, record) in function.insts.iter_enumerated().filter(|(_, it)| !it.removed) {
            for slot in function.operand_slots(inst) {
                match function.slots[slot].value() {
                    // Apart from the rest, so that the compiler knows which tables these go to.
                    Some(value) => {
                        lists.link(List::Reads(value.into()), Use::of_source(slot), inst)
                    }
                    None => lists.link_register_read(function, slot, inst),
                }
            }
            if record.writes_register {
                function.for_each_destination_node(inst, |list, site| lists.link(list, site, inst));
            }
        }
        lists
    }

    #[inline(never)]
    fn link_register_read(&mut self, function: &Function, slot: usize, user: Inst) {
        function.for_each_operand_node(slot, |list, site| self.link(list, site, user));
    }

    #[inline(always)]
    fn node_mut(&mut self, site: Use) -> &mut Node {
        let nodes = &mut self.nodes[usize::from(site.is_array_index())];
        if nodes.len() <= site.slot() {
            grow(nodes, site.slot(), Node::UNLINKED);
        }
        &mut nodes[site.slot()]
    }

    #[inline(always)]
    fn head_mut(&mut self, list: List) -> &mut u32 {
        let (table, row) = list.table_and_row();
        if self.heads[table].len() <= row {
            grow(&mut self.heads[table], row, NONE);
        }
        &mut self.heads[table][row]
    }

    #[inline(always)]
    pub(super) fn link(&mut self, list: List, site: Use, user: Inst) {
        let next = std::mem::replace(self.head_mut(list), site.raw());
        *self.node_mut(site) = Node { user, previous: NONE, next };
        if next != NONE {
            self.node_mut(Use::from_raw(next)).previous = site.raw();
        }
    }

    /// Returns the instruction that `site` belongs to.
    #[inline]
    pub(super) fn unlink(&mut self, list: List, site: Use) -> Inst {
        let Node { user, previous, next } = *self.node_mut(site);
        match previous {
            NONE => *self.head_mut(list) = next,
            _ => self.node_mut(Use::from_raw(previous)).next = next,
        }
        if next != NONE {
            self.node_mut(Use::from_raw(next)).previous = previous;
        }
        user
    }

    #[inline]
    fn iter(&self, list: List) -> impl Iterator<Item = (Inst, Use)> + '_ {
        let (table, row) = list.table_and_row();
        let mut next = self.heads[table].get(row).copied().unwrap_or(NONE);
        std::iter::from_fn(move || {
            let site = (next != NONE).then(|| Use::from_raw(next))?;
            let node = self.nodes[usize::from(site.is_array_index())][site.slot()];
            next = node.next;
            Some((node.user, site))
        })
    }
}

impl Function {
    /// Every read of a value or register, with the instruction that makes it.
    #[inline]
    pub fn uses(&self, source: impl Into<Source>) -> impl Iterator<Item = (Inst, Use)> + '_ {
        self.use_lists.get_or_init(|| UseLists::build(self)).iter(List::Reads(source.into()))
    }

    /// Every instruction that writes `register`.
    pub fn writes(&self, register: Register) -> impl Iterator<Item = Inst> + '_ {
        let lists = self.use_lists.get_or_init(|| UseLists::build(self));
        lists.iter(List::Writes(register)).map(|(inst, _)| inst)
    }

    #[inline(always)]
    fn for_each_node(&self, inst: Inst, mut visit: impl FnMut(List, Use)) {
        if self.insts[inst].removed {
            return;
        }
        for slot in self.operand_slots(inst) {
            self.for_each_operand_node(slot, &mut visit);
        }
        self.for_each_destination_node(inst, visit);
    }

    #[inline(always)]
    fn for_each_operand_node(&self, slot: usize, mut visit: impl FnMut(List, Use)) {
        visit(List::Reads(self.slots[slot].source()), Use::of_source(slot));
        if let Some(index) = self.slots[slot].dynamic_index() {
            visit(List::Reads(index.source()), Use::of_index(slot));
        }
    }

    #[inline(always)]
    fn for_each_destination_node(&self, inst: Inst, mut visit: impl FnMut(List, Use)) {
        if let Some(slot) = self.destination_slot(inst).filter(|_| !self.insts[inst].removed) {
            let destination = Destination(self.slots[slot]);
            visit(List::Writes(destination.register()), Use::of_source(slot));
            if let Some(index) = destination.operand().dynamic_index() {
                visit(List::Reads(index.source()), Use::of_index(slot));
            }
        }
    }

    /// Runs `update` if the lists have been built.
    #[inline]
    pub(super) fn update_lists(&mut self, update: impl FnOnce(&Self, &mut UseLists)) {
        if self.use_lists.get_mut().is_some() {
            self.update_built_lists(update);
        }
    }

    #[inline(never)]
    fn update_built_lists(&mut self, update: impl FnOnce(&Self, &mut UseLists)) {
        let mut lists = self.use_lists.get_mut().map(std::mem::take).unwrap_or_default();
        update(self, &mut lists);
        if let Some(place) = self.use_lists.get_mut() {
            *place = lists;
        }
    }

    #[inline]
    pub(super) fn register_uses(&mut self, inst: Inst) {
        self.update_lists(|this, lists| {
            this.for_each_node(inst, |list, site| lists.link(list, site, inst))
        });
    }

    #[inline]
    pub(super) fn forget_uses(&mut self, inst: Inst) {
        self.update_lists(|this, lists| {
            this.for_each_node(inst, |list, site| _ = lists.unlink(list, site))
        });
    }

    #[inline]
    pub(super) fn register_destination(&mut self, inst: Inst) {
        self.update_lists(|this, lists| {
            this.for_each_destination_node(inst, |list, site| lists.link(list, site, inst));
        });
    }

    #[inline]
    pub(super) fn forget_destination(&mut self, inst: Inst) {
        self.update_lists(|this, lists| {
            this.for_each_destination_node(inst, |list, site| _ = lists.unlink(list, site));
        });
    }
}
