//! What a run did, and whether another run may stand in for it.

use super::Data;
use super::ports::{Port, Ports, ports_refine};
use phiweb_ir::{Global, Inst};
use std::fmt;

/// All that can be observed of one run.
///
/// It displays as what was emitted and then what was returned, with spaces between: `1 (2 3) 4`.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(super) emitted: Vec<Data>,
    pub(super) ending: Ending,
    /// In order of declaration.
    pub(super) variables: Vec<FinalVariable>,
    pub(super) ports: Ports,
    pub(super) fuel_used: u64,
}

#[derive(Clone, Debug)]
pub(super) enum Ending {
    Returned(Option<Data>),
    /// With the SPIR-V opcode that ended the invocation.
    Exited(u16),
    Faulted(Fault),
}

#[derive(Clone, Debug)]
pub(super) struct FinalVariable {
    pub(super) global: Global,
    pub(super) data: Data,
    pub(super) start: Data,
    /// Written, and visible outside the invocation.
    pub(super) is_output: bool,
}

/// Why a run stopped early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The arguments or inputs do not fit their types.
    BadInput,
    /// The program did something after which anything may happen.
    UndefinedBehaviour,
    /// The fuel ran out.
    OutOfFuel,
    /// Calls, data and output together took more than four million cells.
    OutOfMemory,
    /// The interpreter cannot run this, such as a call of an imported function or an image sample.
    Unsupported,
}

/// What stopped a run early, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub(super) stop: Stop,
    pub(super) function: Global,
    pub(super) inst: Option<Inst>,
    pub(super) place: String,
}

/// A fault that does not yet know its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Stop {
    kind: FaultKind,
    cause: String,
}

pub(super) type Step<T = ()> = Result<T, Stop>;

impl Stop {
    pub(super) fn new(kind: FaultKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into() }
    }

    pub(super) fn undefined(cause: &str) -> Self {
        Self::new(FaultKind::UndefinedBehaviour, format!("undefined behaviour: {cause}"))
    }

    pub(super) fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(FaultKind::Unsupported, cause)
    }
}

impl Fault {
    /// What kind of fault it is.
    pub fn kind(&self) -> FaultKind {
        self.stop.kind
    }

    /// What happened, without the place.
    pub fn cause(&self) -> &str {
        &self.stop.cause
    }

    /// The function that was running.
    pub fn function(&self) -> Global {
        self.function
    }

    /// The instruction that was running, if the run had begun.
    pub fn inst(&self) -> Option<Inst> {
        self.inst
    }
}

impl Outcome {
    /// The operand of each `emit`, in order.
    pub fn emitted(&self) -> &[Data] {
        &self.emitted
    }

    /// What the function returned, if it returned something.
    pub fn returned(&self) -> Option<&Data> {
        match &self.ending {
            Ending::Returned(data) => data.as_ref(),
            _ => None,
        }
    }

    /// Whether an `exit` ended the invocation.
    pub fn exited(&self) -> bool {
        matches!(self.ending, Ending::Exited(_))
    }

    /// What stopped the run, unless it returned or exited.
    pub fn fault(&self) -> Option<&Fault> {
        match &self.ending {
            Ending::Faulted(fault) => Some(fault),
            _ => None,
        }
    }

    /// What a global variable held at the end.
    pub fn variable(&self, global: Global) -> Option<&Data> {
        self.find(global).map(|variable| &variable.data)
    }

    fn find(&self, global: Global) -> Option<&FinalVariable> {
        let position = self.variables.binary_search_by_key(&global, |found| found.global).ok()?;
        Some(&self.variables[position])
    }

    /// The global variables that were written and are not private, with what they held at the end.
    pub fn outputs(&self) -> impl Iterator<Item = (Global, &Data)> {
        let outputs = self.variables.iter().filter(|variable| variable.is_output);
        outputs.map(|variable| (variable.global, &variable.data))
    }

    /// What a place that back-end intrinsics reach held at the end.
    pub fn port(&self, port: Port) -> Option<&Data> {
        self.ports.get(&port)
    }

    /// How much fuel the run took.
    pub fn fuel_used(&self) -> u64 {
        self.fuel_used
    }

    /// Whether a compiler may turn a program that ran as `original` into one that ran like this:
    /// it emits, returns and outputs the same wherever the original is defined. If the original
    /// has a fault, only what it emitted until then counts.
    pub fn refines(&self, original: &Outcome) -> bool {
        let (new, old) = (&self.emitted, &original.emitted);
        let starts_alike =
            new.len() >= old.len() && new.iter().zip(old).all(|(new, old)| new.refines(old));
        let ends_alike = match (&self.ending, &original.ending) {
            (_, Ending::Faulted(_)) => return starts_alike,
            (Ending::Returned(Some(new)), Ending::Returned(Some(old))) => new.refines(old),
            (Ending::Returned(None), Ending::Returned(None)) => true,
            (Ending::Exited(new), Ending::Exited(old)) => new == old,
            _ => false,
        };
        let outputs_alike = original.outputs().chain(self.outputs()).all(|(global, _)| {
            // Memory that the new program does not declare keeps what it started with.
            let refines = |old: &FinalVariable| {
                self.variable(global).unwrap_or(&old.start).refines(&old.data)
            };
            original.find(global).is_some_and(refines)
        });
        starts_alike
            && new.len() == old.len()
            && ends_alike
            && outputs_alike
            && ports_refine(&self.ports, &original.ports)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, data) in self.emitted.iter().chain(self.returned()).enumerate() {
            write!(out, "{}{data}", if position == 0 { "" } else { " " })?;
        }
        Ok(())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "in {}: {}", self.place, self.stop.cause)
    }
}

impl std::error::Error for Fault {}
