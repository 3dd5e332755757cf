//! Reading operands, writing results, and the instructions that go on to the next.

use super::arithmetic::Arithmetic;
use super::data::{Data, Pointer, Repr};
use super::lanes::Lanes;
use super::machine::Machine;
use super::outcome::{Step, Stop};
use crate::names;
use phiweb_ir::{Global, Index, Inst, Op, Operand, Register, Source, Swizzle, Type};

impl Machine<'_, '_> {
    pub(super) fn read(&self, operand: Operand) -> Data {
        let held = match operand.source() {
            Source::Value(value) => &self.frame.values[value.index()],
            Source::Register(register) => &self.frame.registers[register.index()],
        };
        let data = match operand.index() {
            None => held.clone(),
            Some(index) => self.element(index).and_then(|at| held.part(at)).unwrap_or_default(),
        };
        match &data.0 {
            Repr::Undefined => self.shapes.undefined(self.frame.function.type_of(operand)),
            Repr::Numeric(lanes) if !operand.swizzle().is_whole() => {
                lanes.swizzled(operand.swizzle()).into()
            }
            _ => data,
        }
    }

    /// Anything that is not numeric reads as one undefined lane.
    pub(super) fn read_lanes(&self, operand: Operand) -> Lanes {
        self.read(operand).lanes().copied().unwrap_or(Lanes::undefined(Type::I32))
    }

    fn element(&self, index: Index) -> Option<u64> {
        match index {
            Index::Number(number) => Some(number.into()),
            Index::Dynamic(index) => self.read_lanes(index).index(),
        }
    }

    /// The element of an array register that `inst` would write now, if it writes one.
    pub(super) fn written_element(&self, inst: Inst) -> Step<Option<u64>> {
        let function = self.frame.function;
        let Some(destination) = function.destination(inst) else { return Ok(None) };
        let Some(index) = destination.index() else { return Ok(None) };
        let length = function.array_length(destination.register()).map_or(0, u64::from);
        match self.element(index) {
            Some(element) if element < length => Ok(Some(element)),
            _ => Err(Stop::undefined("a write at an index that is undefined or out of range")),
        }
    }

    pub(super) fn write(&mut self, inst: Inst, element: Option<u64>, mut data: Data) -> Step {
        let function = self.frame.function;
        let Some(destination) = function.destination(inst) else {
            self.frame.values[inst.index()] = data;
            return Ok(());
        };
        let register = destination.register();
        if let (Some(mask), Some(given)) = (destination.mask(), data.lanes()) {
            let mut merged = self.read_lanes(match element {
                Some(element) => Operand::element(register, Index::Number(element as u32)),
                None => register.into(),
            });
            let picks =
                if function.op(inst).follows_mask() { Swizzle::WHOLE } else { mask.swizzle() };
            for (position, lane) in mask.lanes().enumerate() {
                merged.set(lane, given.get(picks.lane(position)));
            }
            data = merged.into();
        }
        self.write_register(register, element, data)
    }

    fn write_register(&mut self, register: Register, element: Option<u64>, data: Data) -> Step {
        let held = &mut self.frame.registers[register.index()];
        if let (Repr::Undefined, Some(length)) =
            (&held.0, self.frame.function.array_length(register))
        {
            *held = Data::repeated(Data::undefined(), length.into());
        }
        let cells = held.replace(element.as_slice(), data).unwrap_or(0);
        self.allocate(cells)
    }

    /// Runs an instruction that neither branches, calls nor emits, and gives its result.
    pub(super) fn compute(&mut self, inst: Inst) -> Step<Option<Data>> {
        let function = self.frame.function;
        let (op, ty) = (function.op(inst), function.result_type(inst));
        let operands = function.operands(inst);
        let path = || function.words(inst).iter().map(|&word| word.into()).collect::<Vec<u64>>();
        let result = match (op, operands) {
            (Op::Debug, _) => return Ok(None),
            (Op::Carried, _) => return self.run_carried(inst),
            _ if op.is_intrinsic() => return self.run_intrinsic(inst),
            (Op::Const, _) => function.constant_of(inst).map(Data::from).unwrap_or_default(),
            (Op::Undef, _) => self.shapes.undefined(ty),
            (Op::Global, _) => self.global_value(Global::from_raw(function.words(inst)[0]))?,
            (Op::Mov, &[source]) => self.read(source),
            (Op::Select, &[condition, then, otherwise]) if !ty.is_numeric() => {
                match self.read_lanes(condition).get(0) {
                    Some(bit) => self.read(if bit != 0 { then } else { otherwise }),
                    None => self.shapes.undefined(ty),
                }
            }
            (Op::Construct, _) => {
                self.require_shape(ty)?;
                self.allocate(operands.len())?;
                Data::composite(operands.iter().map(|&part| self.read(part)))
            }
            (Op::Extract, &[whole]) => self.read(whole).at(&path()).ok_or_else(no_such_part)?,
            (Op::Insert, &[whole, part]) => {
                let mut whole = self.read(whole);
                let cells = whole.replace(&path(), self.read(part)).ok_or_else(no_such_part)?;
                self.allocate(cells)?;
                whole
            }
            (Op::Variable, _) => {
                let pointee = self.pointee(ty)?;
                let initial = operands.first().map(|&initial| self.read(initial));
                self.memory.allocate(initial.unwrap_or_else(|| self.shapes.undefined(pointee)))
            }
            (Op::AccessChain, &[base, ref indices @ ..]) => self.access_chain(ty, base, indices)?,
            (Op::Load, &[pointer, ..]) => self.load(pointer)?,
            (Op::Store, &[pointer, data, ..]) => {
                return self.store(pointer, self.read(data)).map(|()| None);
            }
            (Op::CopyMemory, &[target, source, ..]) => {
                return self.store(target, self.load(source)?).map(|()| None);
            }
            _ => {
                let mut lanes = [Lanes::undefined(ty); 4];
                lanes.iter_mut().zip(operands).for_each(|(to, &from)| *to = self.read_lanes(from));
                let (flags, portable_floats) = (function.flags(inst), self.portable_floats());
                let arithmetic = Arithmetic { op, ty, flags, portable_floats };
                arithmetic.apply(&lanes[..operands.len().min(4)])?.into()
            }
        };
        Ok(Some(result))
    }

    fn global_value(&self, global: Global) -> Step<Data> {
        self.memory.address(global).or_else(|| self.shapes.constant(global)).ok_or_else(|| {
            let name = names::global(self.globals, global);
            Stop::unsupported(format!("the interpreter cannot compute {name}"))
        })
    }

    fn require_shape(&self, ty: Type) -> Step {
        if self.shapes.is_opaque(ty) { Err(self.opaque(ty)) } else { Ok(()) }
    }

    fn opaque(&self, ty: Type) -> Stop {
        let name = names::ty(self.globals, ty);
        Stop::unsupported(format!("the interpreter cannot see inside {name}"))
    }

    /// Refusing untyped pointers keeps all data in memory of its variable's type.
    pub(super) fn pointee(&self, pointer: Type) -> Step<Type> {
        self.globals
            .pointer(pointer)
            .map(|(_, pointee)| pointee)
            .ok_or_else(|| self.opaque(pointer))
    }

    /// An index out of range is harmless until the pointer is used.
    fn access_chain(&mut self, ty: Type, base: Operand, indices: &[Operand]) -> Step<Data> {
        self.pointee(ty)?;
        let mut whole = self.pointee(self.frame.function.type_of(base))?;
        let Repr::Pointer(base) = self.read(base).0 else { return Ok(Data::undefined()) };
        let mut pointer = Pointer::clone(&base);
        for &index in indices {
            self.require_shape(self.frame.function.type_of(index))?;
            let position = self.read_lanes(index).index().unwrap_or(u64::MAX);
            whole = self.globals.part_type(whole, position).ok_or_else(|| self.opaque(whole))?;
            pointer.path.push(position);
        }
        self.allocate(pointer.cells())?;
        Ok(pointer.into())
    }

    pub(super) fn load(&self, pointer: Operand) -> Step<Data> {
        self.pointee(self.frame.function.type_of(pointer))?;
        self.memory.load(&self.read(pointer))
    }

    pub(super) fn store(&mut self, pointer: Operand, data: Data) -> Step {
        self.pointee(self.frame.function.type_of(pointer))?;
        let cells = self.memory.store(&self.read(pointer), data)?;
        self.allocate(cells)
    }
}

fn no_such_part() -> Stop {
    Stop::unsupported("the path leads into an opaque type, or past a specialized length")
}
