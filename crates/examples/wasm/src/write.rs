//! Applies the out-of-SSA plan: each register becomes a local.

use phiweb_destruct::{Block, Class, Constraints, Place, Plan, Program, Register, Source, Value};
use wasm_encoder::{InstructionSink, RefType, ValType};

use crate::function::{Function, Op, ZERO};
use crate::view::InSsa;

pub struct Writer<'a> {
    ssa: &'a InSsa<'a>,
    plan: &'a Plan,
    /// The local of each register.
    locals: Vec<u32>,
    body: wasm_encoder::Function,
    /// A `local.set` that is held back, to become a `local.tee` if its register is read next.
    pending_set: Option<Register>,
}

/// The body with the blocks and loops that it had.
pub fn write(function: &Function, mut writer: Writer) -> Vec<u8> {
    for block in function.blocks() {
        writer.block(block);
        writer.raw(&function.bytes[function.blocks[block.index()].ending.clone()]);
    }
    writer.finish()
}

impl<'a> Writer<'a> {
    pub fn new(ssa: &'a InSsa, plan: &'a Plan) -> Self {
        let function = ssa.function;
        // The first registers are the parameters. The others are declared in one run for each type.
        let mut declared: Vec<Register> = plan.registers().skip(function.parameter_count).collect();
        declared.sort_by_key(|&register| plan.class(register));
        let mut locals: Vec<u32> = plan.registers().map(Register::raw).collect();
        for (local, register) in (function.parameter_count as u32..).zip(&declared) {
            locals[register.index()] = local;
        }
        let types = declared.iter().map(|&register| function.type_of(plan.class(register)));
        let body = wasm_encoder::Function::new_with_locals_types(types.map(nullable));
        Self { ssa, plan, locals, body, pending_set: None }
    }

    /// Writes all of `block` but its ending.
    pub fn block(&mut self, block: Block) {
        let (function, plan) = (self.ssa.function, self.plan);
        self.moves(Place::Start(block));
        for (index, op) in function.ops_in(block) {
            let operand = self.ssa.operands[index];
            match *op {
                Op::Code(ref range) => self.raw(&function.bytes[range.clone()]),
                Op::Get(local) => self.read(operand, function.locals[local.index()]),
                Op::Set(_, value) => self.define(value),
                Op::Tee(_, value) => {
                    if let Some(register) = plan.register(value) {
                        self.set(register);
                        self.get(register);
                    }
                }
                Op::Copy { value, .. } => {
                    let destination = plan.register(value);
                    if destination.is_some() && destination != plan.register(operand) {
                        self.read(operand, self.ssa.class(value));
                        self.define(value);
                    }
                }
            }
        }
        self.moves(Place::End(block));
    }

    pub fn sink(&mut self) -> InstructionSink<'_> {
        if let Some(register) = self.pending_set.take() {
            self.body.instructions().local_set(self.locals[register.index()]);
        }
        self.body.instructions()
    }

    pub fn finish(self) -> Vec<u8> {
        self.body.into_raw_body()
    }

    fn raw(&mut self, bytes: &[u8]) {
        self.sink();
        self.body.raw(bytes.iter().copied());
    }

    fn moves(&mut self, place: Place) {
        for step in self.plan.moves(place) {
            match step.source {
                Source::Location(register) => self.get(register),
                Source::Constant(_) => self.zero(self.plan.class(step.destination)),
            }
            self.set(step.destination);
        }
    }

    fn read(&mut self, value: Value, class: Class) {
        match value {
            ZERO => self.zero(class),
            _ => self.get(self.plan.register(value).expect("a value that is read has a register")),
        }
    }

    fn define(&mut self, value: Value) {
        match self.plan.register(value) {
            Some(register) => self.set(register),
            None => _ = self.sink().drop(),
        }
    }

    fn get(&mut self, register: Register) {
        let local = self.locals[register.index()];
        match self.pending_set.take_if(|pending| *pending == register) {
            Some(_) => self.sink().local_tee(local),
            None => self.sink().local_get(local),
        };
        let ty = self.ssa.function.type_of(self.plan.class(register));
        if ty != nullable(ty) && register.index() >= self.ssa.function.parameter_count {
            self.sink().ref_as_non_null();
        }
    }

    fn set(&mut self, register: Register) {
        self.sink();
        self.pending_set = Some(register);
    }

    fn zero(&mut self, class: Class) {
        match self.ssa.function.type_of(class) {
            ValType::I32 => self.sink().i32_const(0),
            ValType::I64 => self.sink().i64_const(0),
            ValType::F32 => self.sink().f32_const(0.0.into()),
            ValType::F64 => self.sink().f64_const(0.0.into()),
            ValType::V128 => self.sink().v128_const(0),
            ValType::Ref(ty) => self.sink().ref_null(ty.heap_type),
        };
    }
}

/// A local that cannot be null counts as written only until the next `end`, even if every path
/// writes it. So each local is declared nullable, and its reads restore the type.
fn nullable(ty: ValType) -> ValType {
    match ty {
        ValType::Ref(ty) => ValType::Ref(RefType { nullable: true, ..ty }),
        _ => ty,
    }
}
