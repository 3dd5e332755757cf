//! Turns the virtual copies that coalescing has left into sequences of moves.

use alloc::vec::Vec;

use hashbrown::HashMap;
use phiweb_core::{Argument, Value};

use super::isolate::{Isolation, Room, SlotCopy};
use super::nodes::Nodes;
use super::scan::Code;
use crate::parallel::{Machine, ParallelCopy, Step};
use crate::{Class, Move, Place, Plan, Register, Source};

/// One part of a parallel copy.
#[derive(Clone, Copy, Debug)]
struct Pending {
    place: Place,
    /// At the start of a block, the copy out of the slots follows any late copy into them.
    out_of_slot: bool,
    copy: Move,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Moves {
    pending: Vec<Pending>,
    solver: ParallelCopy<Register, u32>,
    sequence: Vec<Move>,
    /// By class: one of its values, and its temporary. Empty until it is needed.
    temporaries: HashMap<Class, (Value, Option<Register>)>,
}

impl Moves {
    /// `registers` is by node.
    pub fn emit(
        &mut self,
        code: &Code,
        nodes: &Nodes,
        isolation: &Isolation,
        registers: &[Register],
        plan: &mut Plan,
    ) {
        self.collect(code, nodes, isolation, registers);
        // Nodes that share a destination hold equal contents, so one copy serves them all.
        let key =
            |pending: &Pending| (pending.place, pending.out_of_slot, pending.copy.destination);
        self.pending.sort_unstable_by_key(key);
        self.pending.dedup_by_key(|pending| key(pending));
        self.temporaries.clear();
        for at_place in self.pending.chunk_by(|a, b| a.place == b.place) {
            self.sequence.clear();
            for parallel in at_place.chunk_by(|a, b| a.out_of_slot == b.out_of_slot) {
                for Pending { copy, .. } in parallel {
                    self.solver.add(copy.destination, copy.source);
                }
                let mut machine = Registers { plan, temporaries: &mut self.temporaries };
                let steps = self.solver.solve(&mut machine);
                let steps = steps.expect("destinations are distinct and temporaries are fresh");
                self.sequence.extend(steps.iter().map(|&step| match step {
                    Step::Move { destination, source } => Move { destination, source },
                    Step::Swap(..) => unreachable!("there is always a temporary"),
                }));
            }
            plan.set_moves(at_place[0].place, &self.sequence);
        }
    }

    fn collect(
        &mut self,
        code: &Code,
        nodes: &Nodes,
        isolation: &Isolation,
        registers: &[Register],
    ) {
        self.pending.clear();
        let mut add =
            |place: Place, out_of_slot: bool, node: u32, source: Source<Register, u32>| {
                let destination = registers[node as usize];
                if source != Source::Location(destination) {
                    self.pending.push(Pending {
                        place,
                        out_of_slot,
                        copy: Move { destination, source },
                    });
                }
            };
        let in_node = |node: u32| Source::Location(registers[node as usize]);
        let start_of = |slot: u32| Place::Start(code.definition(nodes[slot].value).block);
        for slot in nodes.slots().filter(|&slot| nodes[slot].needed) {
            add(start_of(slot), true, nodes.phi_node(slot), in_node(slot));
        }
        let mut fill_slot = |place: Place, copy: &SlotCopy| match copy.argument {
            Argument::Value(value) => add(place, false, copy.slot, in_node(nodes.of(value))),
            Argument::Constant(number) => add(place, false, copy.slot, Source::Constant(number)),
            Argument::Undefined => {}
        };
        for copy in &isolation.early {
            let arrives = copy.from == code.arrival();
            fill_slot(if arrives { Place::Arrival } else { Place::End(copy.from) }, copy);
        }
        for late in &isolation.late {
            let place = match late.room {
                Room::Target => start_of(late.copy.slot),
                Room::NewBlock | Room::Nowhere => Place::Edge(late.edge),
            };
            fill_slot(place, &late.copy);
        }
    }
}

/// The plan's registers, with one temporary for each class that needs one.
struct Registers<'a> {
    plan: &'a mut Plan,
    temporaries: &'a mut HashMap<Class, (Value, Option<Register>)>,
}

impl Machine<Register> for Registers<'_> {
    fn temporary(&mut self, class: Class) -> Option<Register> {
        if self.temporaries.is_empty() {
            for register in self.plan.registers() {
                let first = (self.plan.representative(register), None);
                self.temporaries.entry(self.plan.class(register)).or_insert(first);
            }
        }
        let (value, temporary) = self.temporaries.get_mut(&class)?;
        Some(*temporary.get_or_insert_with(|| self.plan.add_register(class, *value)))
    }

    fn class(&self, register: Register) -> Class {
        self.plan.class(register)
    }
}
