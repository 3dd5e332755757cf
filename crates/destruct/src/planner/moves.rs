//! Turns the virtual copies that coalescing has left into sequences of moves.

use alloc::vec::Vec;

use hashbrown::HashMap;
use phiweb_core::tables::{IndexVec, Packed};
use phiweb_core::{Argument, Value};

use super::isolate::{InboxCopy, Isolation, Room};
use super::nodes::Nodes;
use super::scan::Code;
use crate::ids::Node;
use crate::parallel::{Machine, ParallelCopy, Step};
use crate::{Class, Move, Place, Plan, Register, Scope, Source};

/// One part of a parallel copy.
#[derive(Clone, Copy, Debug)]
struct Pending {
    place: Place,
    /// At the start of a block, the copy out of the inboxes follows any late copy into them.
    empties_inbox: bool,
    copy: Move,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Moves {
    pending: Vec<Pending>,
    solver: ParallelCopy<Register, u32>,
    sequence: Vec<Move>,
    temporaries: Temporaries,
}

impl Moves {
    pub fn emit(
        &mut self,
        code: &Code,
        nodes: &Nodes,
        isolation: &Isolation,
        registers: &IndexVec<Node, Packed<Register>>,
        scope: Scope,
        plan: &mut Plan,
    ) {
        self.collect(code, nodes, isolation, registers);
        // Nodes that share a destination hold equal contents, so one copy serves them all.
        let key =
            |pending: &Pending| (pending.place, pending.empties_inbox, pending.copy.destination);
        self.pending.sort_unstable_by_key(key);
        self.pending.dedup_by_key(|pending| key(pending));
        self.temporaries.by_class.clear();
        self.temporaries.made.clear();
        for at_place in self.pending.chunk_by(|a, b| a.place == b.place) {
            self.sequence.clear();
            for parallel in at_place.chunk_by(|a, b| a.empties_inbox == b.empties_inbox) {
                // Most copies have one part, which nothing can be in the way of.
                if let [only] = parallel {
                    self.sequence.push(only.copy);
                    continue;
                }
                for Pending { copy, .. } in parallel {
                    self.solver.add(copy.destination, copy.source);
                }
                let mut machine =
                    Registers { plan, scope, parallel, temporaries: &mut self.temporaries };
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

    /// Each temporary, with the first place that needs it. In a packed plan that is the only one.
    pub fn temporaries(&self) -> &[(Register, Place)] {
        &self.temporaries.made
    }

    fn collect(
        &mut self,
        code: &Code,
        nodes: &Nodes,
        isolation: &Isolation,
        registers: &IndexVec<Node, Packed<Register>>,
    ) {
        self.pending.clear();
        let register = |node: Node| registers[node].get().expect("it is in a web");
        for phi in nodes.needed_phis() {
            let (inbox, result) = (register(nodes.inbox(phi)), register(nodes.result(phi)));
            let copy = Move { destination: result, source: Source::Location(inbox) };
            self.add(Place::Start(code.home(phi)), true, copy);
        }
        for copy in &isolation.early {
            let place =
                if copy.from == code.arrival() { Place::Arrival } else { Place::End(copy.from) };
            self.add(place, false, into_inbox(copy, nodes, register));
        }
        for late in &isolation.late {
            let place = match late.room {
                Room::Target => Place::Start(code.home(late.copy.phi)),
                Room::NewBlock | Room::Nowhere => Place::Edge(late.edge),
            };
            self.add(place, false, into_inbox(&late.copy, nodes, register));
        }
    }

    #[inline(always)]
    fn add(&mut self, place: Place, empties_inbox: bool, copy: Move) {
        if copy.source != Source::Location(copy.destination) {
            self.pending.push(Pending { place, empties_inbox, copy });
        }
    }
}

#[inline(always)]
fn into_inbox(copy: &InboxCopy, nodes: &Nodes, register: impl Fn(Node) -> Register) -> Move {
    let source = match copy.argument {
        Argument::Value(value) => Source::Location(register(nodes.of(value))),
        Argument::Constant(number) => Source::Constant(number),
        Argument::Undefined => unreachable!("it needs no copy"),
    };
    Move { destination: register(nodes.inbox(copy.phi)), source }
}

#[derive(Clone, Debug, Default)]
struct Temporaries {
    /// For some classes: one of its values, and its latest temporary with the place that made it.
    by_class: HashMap<Class, (Value, Option<(Register, Place)>)>,
    made: Vec<(Register, Place)>,
}

/// The plan's registers, as the solver of one `parallel` copy sees them.
struct Registers<'a> {
    plan: &'a mut Plan,
    scope: Scope,
    parallel: &'a [Pending],
    temporaries: &'a mut Temporaries,
}

impl Machine<Register> for Registers<'_> {
    /// One for each class. In a packed plan one for each place too, as it has no need to be the
    /// same register everywhere.
    fn temporary(&mut self, class: Class) -> Option<Register> {
        let Temporaries { by_class, made } = self.temporaries;
        if !by_class.contains_key(&class) {
            for register in self.parallel.iter().map(|pending| pending.copy.destination) {
                let first = (self.plan.representative(register), None);
                by_class.entry(self.plan.class(register)).or_insert(first);
            }
        }
        let (place, (value, latest)) = (self.parallel[0].place, by_class.get_mut(&class)?);
        if latest.is_none_or(|(_, made_at)| self.scope == Scope::Packed && made_at != place) {
            *latest = Some((self.plan.add_register(class, *value), place));
            made.extend(*latest);
        }
        latest.map(|(register, _)| register)
    }

    fn class(&self, register: Register) -> Class {
        self.plan.class(register)
    }
}
