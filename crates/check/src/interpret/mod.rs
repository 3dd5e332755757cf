//! The reference interpreter: plain, bounded in time and memory, and strict about what is undefined.

mod arithmetic;
mod carried;
mod data;
mod lanes;
mod machine;
mod memory;
mod outcome;
mod ports;
mod shapes;
mod step;

pub use data::Data;
pub use outcome::{Fault, FaultKind, Outcome};
pub use ports::Port;

use machine::Machine;
use phiweb_ir::{Function, Global, Module};

/// Runs functions of a [verified](crate::verify) module, as one invocation.
///
/// Each lane is either defined or *undefined*, which stands for any bits.
///
/// - Registers, variables without an initializer and inputs not supplied start undefined. So does
///   a value whose definition has not run, in a function with broken dominance.
/// - A lane computed from an undefined lane is undefined, unless `and` with zero or `or` with all
///   ones settles it. `select` with a defined condition ignores its other operand.
/// - A wide shift, a conversion out of range, overflow that a flag rules out, and a read past the end
///   of a vector or array register give undefined lanes.
/// - [Undefined behaviour](FaultKind::UndefinedBehaviour) stops the run: a branch on an undefined
///   lane, an integer division that may be by zero or overflow, a memory access or array register
///   write that may be out of range, a store to read-only memory, and `unreachable`.
/// - A block's phis read together, then write in order.
#[derive(Clone, Debug)]
pub struct Interpreter<'m> {
    module: &'m Module,
    fuel: u64,
    portable_floats: bool,
    inputs: Vec<(Global, Data)>,
    ports: ports::Ports,
}

impl<'m> Interpreter<'m> {
    /// The fuel of a run, unless [set](Self::fuel).
    pub const DEFAULT_FUEL: u64 = 50_000_000;

    /// An interpreter for `module`. A run may panic if the module does not verify.
    pub fn new(module: &'m Module) -> Self {
        Self {
            module,
            fuel: Self::DEFAULT_FUEL,
            portable_floats: false,
            inputs: Vec::new(),
            ports: ports::Ports::new(),
        }
    }

    /// How much work a run may do. An instruction costs one, and more if it handles much data.
    #[must_use]
    pub fn fuel(self, fuel: u64) -> Self {
        Self { fuel, ..self }
    }

    /// Whether float results that a right compiler may change count as undefined: a NaN that
    /// arithmetic gives, and a product that needs rounding and, not being exact, may be fused or not.
    #[must_use]
    pub fn portable_floats(self, portable_floats: bool) -> Self {
        Self { portable_floats, ..self }
    }

    /// What a global variable holds when a run starts: an input, a built-in or a buffer.
    #[must_use]
    pub fn input(mut self, variable: Global, data: impl Into<Data>) -> Self {
        self.inputs.push((variable, data.into()));
        self
    }

    /// What a place that back-end intrinsics reach holds when a run starts.
    #[must_use]
    pub fn port(mut self, port: Port, data: impl Into<Data>) -> Self {
        self.ports.insert(port, data.into());
        self
    }

    /// Calls `function`, which must be one of the module's. Runs share no state.
    pub fn run(&self, function: &'m Function, arguments: &[Data]) -> Outcome {
        Machine::new(self, function).run(arguments)
    }
}
