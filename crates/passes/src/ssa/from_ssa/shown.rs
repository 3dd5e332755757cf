//! The part of a function that the planner sees: some values, and the instructions that name them.

use phiweb_core::tables::{IndexSlice, IndexVec, Packed, indices};
use phiweb_ir::{Block, Flags, Function, Globals, Inst, Op, Operand, StorageClass, Use, Value};

phiweb_core::index_types! {
    /// An index of `Shown::steps`.
    struct Step;
}

/// By value of the function: the planner's number for it.
type Numbers = IndexSlice<Value, [Packed<Value>]>;

#[derive(Clone, Debug, Default)]
pub(super) struct Shown {
    /// By the planner's number: the value of the function.
    pub values: IndexVec<Value, Value>,
    /// The other way round. It keeps the length of the largest function so far.
    numbers: IndexVec<Value, Packed<Value>>,
    /// By the planner's number: the marks of the value's register. Empty unless it is for packing.
    pub marks: IndexVec<Value, Flags>,
    /// At least the instructions that define or read those values, block by block.
    steps: IndexVec<Step, Inst>,
    /// Where each block's part of `steps` starts, and last where they all end.
    starts: IndexVec<Block, Step>,
    /// Where instructions other than phis read those values, and their numbers. Empty if it is for packing.
    pub reads: Vec<(Use, Value)>,
    movs: Vec<Inst>,
}

impl Shown {
    /// Shows the values that phis and copies name, or `all` that may be in a register. Gives up, with
    /// `false`, at a phi that is not plain.
    pub fn find(&mut self, function: &Function, globals: &Globals, all: bool) -> bool {
        self.values.drain(..).for_each(|value| self.numbers[value] = Packed::NONE);
        self.numbers.resize(self.numbers.len().max(function.inst_bound()), Packed::NONE);
        self.marks.clear();
        self.reads.clear();
        // A removed block is empty, so it need not be told apart.
        for block in indices(function.block_bound()) {
            if !function.phis(block).all(|phi| self.show_phi(function, globals, phi)) {
                return false;
            }
        }
        if all {
            self.show_all(function, globals);
            return true;
        }
        // Copies are found on the way. If there are any, a second walk finds all that names them.
        self.list_steps(function);
        let count = self.values.len();
        for index in 0..self.movs.len() {
            self.show_copy(function, globals, self.movs[index]);
        }
        if self.values.len() > count {
            self.list_steps(function);
        }
        true
    }

    /// The planner's number for `value`, if it is shown.
    #[inline]
    pub fn number(&self, value: Value) -> Option<Value> {
        self.numbers.get(value)?.get()
    }

    #[inline]
    pub fn numbers(&self) -> &Numbers {
        &self.numbers
    }

    #[inline]
    pub fn steps_in(&self, block: Block) -> &[Inst] {
        &self.steps.raw[self.starts[block].index()..self.starts[block + 1].index()]
    }

    #[inline(always)]
    fn show(&mut self, function: &Function, globals: &Globals, value: Value) {
        if self.numbers[value].is_none() && fits_register(function, globals, value) {
            self.numbers[value] = self.values.push(value).into();
        }
    }

    /// Returns whether `phi` is plain.
    fn show_phi(&mut self, function: &Function, globals: &Globals, phi: Inst) -> bool {
        let Some(result) = function.result(phi) else { return false };
        self.show(function, globals, result);
        let mut sources = function.operands(phi).iter().map(|source| source.whole_value());
        sources.all(|source| source.inspect(|&it| self.show(function, globals, it)).is_some())
    }

    fn show_copy(&mut self, function: &Function, globals: &Globals, mov: Inst) {
        let Some(source) = copied(function, mov) else { return };
        let ends = [mov.value(), source];
        if ends.iter().all(|&value| fits_register(function, globals, value)) {
            ends.iter().for_each(|&value| self.show(function, globals, value));
        }
    }

    /// Makes a step of every instruction, and shows what it defines.
    fn show_all(&mut self, function: &Function, globals: &Globals) {
        self.clear_steps();
        for block in indices(function.block_bound()) {
            for inst in function.insts(block) {
                if let Some(value) = function.result(inst) {
                    self.show(function, globals, value);
                }
                self.steps.push(inst);
            }
            self.starts.push(self.steps.next_idx());
        }
    }

    fn clear_steps(&mut self) {
        self.steps.clear();
        self.starts.clear();
        self.starts.push(Step::new(0));
    }

    /// Lists the instructions that name a shown value, their reads, and the `mov`s.
    #[inline(never)]
    fn list_steps(&mut self, function: &Function) {
        self.clear_steps();
        self.reads.clear();
        self.movs.clear();
        let numbers = self.numbers.as_slice();
        let is_shown = |operand: Operand| number_in(numbers, operand).is_some();
        for block in indices(function.block_bound()) {
            for inst in function.insts(block) {
                if function.op(inst) == Op::Mov {
                    self.movs.push(inst);
                }
                let reads_any = match *function.operands(inst) {
                    // The most common number of operands, for which a loop costs more than the test.
                    [first, second] => is_shown(first) || is_shown(second),
                    ref operands => operands.iter().copied().any(is_shown),
                };
                if reads_any || function.destination(inst).is_some_and(|to| is_shown(to.operand()))
                {
                    self.steps.push(inst);
                    list_reads(function, inst, numbers, &mut self.reads);
                } else if numbers[inst.value()].is_some() {
                    self.steps.push(inst);
                }
            }
            self.starts.push(self.steps.next_idx());
        }
    }
}

/// Adds to `reads` the places where `inst` reads a shown value, unless it is a phi.
#[inline(never)]
fn list_reads(function: &Function, inst: Inst, numbers: &Numbers, reads: &mut Vec<(Use, Value)>) {
    if function.op(inst) == Op::Phi {
        return;
    }
    let shown = |operand: Operand| numbers.get(operand.value()?)?.get();
    let mut names_register = function.destination(inst).is_some();
    for (position, &operand) in function.operands(inst).iter().enumerate() {
        names_register |= operand.register().is_some();
        if let Some(number) = shown(operand) {
            reads.push((function.operand_use(inst, position), number));
        }
    }
    if names_register {
        std::hint::cold_path();
        let indices = function.reads(inst).filter(|(site, _)| site.is_array_index());
        reads.extend(indices.filter_map(|(site, index)| Some((site, shown(index)?))));
    }
}

/// The shown value that an operand reads, itself or as its array index.
#[inline(always)]
pub(super) fn number_in(numbers: &Numbers, operand: Operand) -> Option<Value> {
    let value = operand.value().or_else(|| {
        std::hint::cold_path();
        operand.dynamic_index()?.value()
    })?;
    numbers.get(value)?.get()
}

/// The value that a `mov` defines its own as, with nothing changed or added.
#[inline]
pub(super) fn copied(function: &Function, mov: Inst) -> Option<Value> {
    let is_plain =
        function.result(mov).is_some() && !function.flags(mov).contains(Flags::NON_UNIFORM);
    function.operands(mov).first()?.whole_value().filter(|_| is_plain)
}

/// Whether `value` may be replaced by a register.
#[inline(always)]
pub(super) fn fits_register(function: &Function, globals: &Globals, value: Value) -> bool {
    let inst = Inst::defining(value);
    let (op, ty) = (function.op(inst), function.result_type(inst));
    if op.is_leaf() || op == Op::Variable || !globals.allows_register(ty) {
        return false;
    }
    // A logical pointer that has been through a variable is a variable pointer, of which less is
    // allowed, and a decoration such as a rounding mode can tie a result to its very user.
    let is_physical = |(class, _)| class == StorageClass::PHYSICAL_STORAGE_BUFFER;
    op == Op::Phi
        || function.decorations(value).is_empty() && globals.pointer(ty).is_none_or(is_physical)
}
