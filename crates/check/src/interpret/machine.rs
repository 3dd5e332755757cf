//! The state of a run: its calls, its control flow, and its limits.

use super::memory::Memory;
use super::outcome::{Ending, Fault, FaultKind, Outcome, Step, Stop};
use super::ports::Ports;
use super::shapes::Shapes;
use super::{Data, Interpreter};
use crate::names;
use phiweb_ir::{Block, Function, Global, GlobalDef, Globals, Inst, Op, Type};
use std::collections::HashSet;

/// A cell is the room for one scalar or vector.
const MAX_CELLS: usize = 1 << 22;
/// How many cells or operands one unit of fuel pays for.
const BULK: usize = 16;

/// One call.
pub(super) struct Frame<'m> {
    pub(super) function: &'m Function,
    /// The instruction being run, or in a caller the call.
    inst: Option<Inst>,
    pub(super) values: Vec<Data>,
    pub(super) registers: Vec<Data>,
    /// How many memory objects there were before this call's variables.
    objects: usize,
}

impl<'m> Frame<'m> {
    fn new(function: &'m Function, objects: usize) -> Self {
        let values = vec![Data::undefined(); function.inst_bound()];
        let registers = vec![Data::undefined(); function.register_bound()];
        Self { function, inst: None, values, registers, objects }
    }

    fn cells(&self) -> usize {
        2 + self.values.len() + self.registers.len()
    }
}

pub(super) struct Machine<'a, 'm> {
    options: &'a Interpreter<'m>,
    pub(super) globals: &'m Globals,
    pub(super) shapes: Shapes<'m>,
    pub(super) memory: Memory,
    pub(super) ports: Ports,
    pub(super) frame: Frame<'m>,
    callers: Vec<Frame<'m>>,
    /// By global.
    bodies: Vec<Option<&'m Function>>,
    emitted: Vec<Data>,
    fuel: u64,
    /// The cells left for calls, data and output. Output is never given back.
    room: usize,
    /// The cells allocated since the live ones were last counted.
    uncounted: usize,
}

impl<'a, 'm> Machine<'a, 'm> {
    pub(super) fn new(options: &'a Interpreter<'m>, function: &'m Function) -> Self {
        let globals = options.module.globals();
        let mut bodies = vec![None; globals.bound()];
        for body in options.module.functions() {
            bodies[body.global().index()] = Some(body);
        }
        let shapes = Shapes::new(globals);
        let (memory, frame) = (Memory::new(globals, &shapes), Frame::new(function, 0));
        let room = MAX_CELLS + frame.cells();
        let (callers, emitted, fuel) = (Vec::new(), Vec::new(), options.fuel);
        Self {
            options,
            globals,
            shapes,
            memory,
            ports: options.ports.clone(),
            frame,
            callers,
            bodies,
            emitted,
            fuel,
            room,
            uncounted: 0,
        }
    }

    pub(super) fn portable_floats(&self) -> bool {
        self.options.portable_floats
    }

    pub(super) fn run(mut self, arguments: &[Data]) -> Outcome {
        let ending = self.run_to_end(arguments).unwrap_or_else(|stop| {
            let Frame { function, inst, .. } = self.frame;
            let place = match inst {
                Some(inst) => names::place(self.globals, function, inst),
                None => names::global(self.globals, function.global()),
            };
            Ending::Faulted(Fault { stop, function: function.global(), inst, place })
        });
        let variables = self.memory.into_variables();
        Outcome {
            emitted: self.emitted,
            ending,
            variables,
            ports: self.ports,
            fuel_used: self.options.fuel - self.fuel,
        }
    }

    fn run_to_end(&mut self, arguments: &[Data]) -> Step<Ending> {
        self.take_inputs(arguments)?;
        let ending = loop {
            let (function, inst) = (self.frame.function, self.current());
            self.spend(1 + (function.operands(inst).len() + function.words(inst).len()) / BULK)?;
            match function.op(inst) {
                Op::Jump | Op::Branch | Op::Switch => self.leave_block(inst)?,
                Op::Call => self.call(inst)?,
                Op::Return => {
                    let result = function.operands(inst).first().map(|&result| self.read(result));
                    let Some(caller) = self.callers.pop() else { break Ending::Returned(result) };
                    self.memory.free_from(std::mem::replace(&mut self.frame, caller).objects);
                    self.finish(self.current(), result)?;
                }
                Op::Exit => {
                    break Ending::Exited(function.carried(inst).map_or(0, |exit| exit.opcode()));
                }
                Op::Unreachable => return Err(Stop::undefined("unreachable code was reached")),
                Op::Emit => {
                    let data = self.read(function.operands(inst)[0]);
                    self.reserve_output(&data)?;
                    self.emitted.push(data);
                    self.finish(inst, None)?;
                }
                _ => {
                    let result = self.compute(inst)?;
                    self.finish(inst, result)?;
                }
            }
        };
        let returned = if let Ending::Returned(result) = &ending { result.clone() } else { None };
        let results: Vec<_> = self.memory.outputs().cloned().chain(returned).collect();
        results.iter().try_for_each(|data| self.reserve_output(data))?;
        Ok(ending)
    }

    fn current(&self) -> Inst {
        self.frame.inst.expect("a verified block ends with a terminator")
    }

    fn finish(&mut self, inst: Inst, result: Option<Data>) -> Step {
        if let Some(result) = result {
            let element = self.written_element(inst)?;
            self.write(inst, element, result)?;
        }
        self.frame.inst = self.frame.function.next_inst(inst);
        Ok(())
    }

    fn take_inputs(&mut self, arguments: &[Data]) -> Step {
        let (function, globals) = (self.frame.function, self.globals);
        let refuse = |cause: String| Stop::new(FaultKind::BadInput, cause);
        let conform = |shapes: &Shapes<'_>, what: String, data: &Data, ty: Type| {
            let conformed = shapes.conform(data, ty);
            conformed.ok_or_else(|| refuse(format!("{what} must be {}", names::ty(globals, ty))))
        };
        let (found, expected) = (arguments.len(), function.parameters().len());
        if found != expected {
            return Err(refuse(format!("the number of arguments is {found}, expected {expected}")));
        }
        for ((&parameter, argument), position) in
            function.parameters().iter().zip(arguments).zip(1..)
        {
            let (what, ty) = (format!("argument {position}"), function.type_of(parameter));
            self.frame.values[parameter.index()] = conform(&self.shapes, what, argument, ty)?;
        }
        for (variable, data) in &self.options.inputs {
            let name = names::global(globals, *variable);
            let Some(ty) = variable_type(globals, *variable) else {
                return Err(refuse(format!("{name} is not a variable")));
            };
            self.memory.supply(*variable, conform(&self.shapes, name, data, ty)?);
        }
        self.frame.inst = function.first_inst(function.entry());
        Ok(())
    }

    fn call(&mut self, inst: Inst) -> Step {
        let function = self.frame.function;
        let callee = Global::from_raw(function.words(inst)[0]);
        let Some(body) = self.bodies[callee.index()] else {
            let name = names::global(self.globals, callee);
            return Err(Stop::unsupported(format!("{name} has no body to run")));
        };
        let mut frame = Frame::new(body, self.memory.object_count());
        self.allocate(frame.cells())?;
        for (&parameter, &argument) in body.parameters().iter().zip(function.operands(inst)) {
            frame.values[parameter.index()] = self.read(argument);
        }
        frame.inst = body.first_inst(body.entry());
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        Ok(())
    }

    fn leave_block(&mut self, terminator: Inst) -> Step {
        let function = self.frame.function;
        let target = |slot: usize| Block::from_raw(function.words(terminator)[slot]);
        let target = match function.operands(terminator).first() {
            None => target(0),
            Some(&choice) => {
                let choice = self.read_lanes(choice).get(0);
                let choice =
                    choice.ok_or_else(|| Stop::undefined("a branch on an undefined value"))?;
                match function.op(terminator) {
                    Op::Branch => target(usize::from(choice == 0)),
                    _ => function
                        .switch_cases(terminator)
                        .find(|&(literal, _)| literal == choice)
                        .map_or(target(0), |(_, case)| case),
                }
            }
        };
        self.enter_block(function.block_of(terminator), target)
    }

    fn enter_block(&mut self, from: Option<Block>, block: Block) -> Step {
        let function = self.frame.function;
        let mut arrivals = Vec::new();
        for phi in function.phis(block) {
            self.frame.inst = Some(phi);
            self.spend(1 + function.operands(phi).len() / BULK)?;
            let source = function.phi_sources(phi).find(|&(source, _)| Some(source) == from);
            let (_, source) = source.expect("a verified phi has a source for each predecessor");
            arrivals.push((phi, self.written_element(phi)?, self.read(source)));
        }
        self.frame.inst = function.insts(block).nth(arrivals.len());
        arrivals.into_iter().try_for_each(|(phi, element, data)| self.write(phi, element, data))
    }

    fn spend(&mut self, fuel: usize) -> Step {
        let left = self.fuel.checked_sub(fuel as u64);
        self.fuel = left.unwrap_or(0);
        left.map(drop).ok_or_else(|| {
            Stop::new(FaultKind::OutOfFuel, format!("no end after {} steps", self.options.fuel))
        })
    }

    fn reserve_output(&mut self, data: &Data) -> Step {
        data.measure(&mut self.room).ok_or_else(out_of_memory)
    }

    /// Pays for `cells`. Now and then, which keeps the cost constant, it counts all that are alive.
    pub(super) fn allocate(&mut self, cells: usize) -> Step {
        self.spend(cells / BULK)?;
        self.uncounted += cells;
        if self.uncounted < MAX_CELLS / 2 {
            return Ok(());
        }
        self.uncounted = 0;
        let frames = || self.callers.iter().chain([&self.frame]);
        let roots = frames().flat_map(|frame| frame.values.iter().chain(&frame.registers));
        let mut seen = HashSet::new();
        let held: usize =
            roots.chain(self.memory.contents()).map(|data| data.live_cells(&mut seen)).sum();
        let live = held + frames().map(Frame::cells).sum::<usize>() + self.memory.object_count();
        if live > self.room { Err(out_of_memory()) } else { Ok(()) }
    }
}

fn out_of_memory() -> Stop {
    Stop::new(FaultKind::OutOfMemory, format!("calls, data and output take over {MAX_CELLS} cells"))
}

/// What a global variable holds.
fn variable_type(globals: &Globals, global: Global) -> Option<Type> {
    let GlobalDef::Variable(ty, _) = globals.get(global)? else { return None };
    Some(globals.pointer(*ty)?.1)
}
