//! Finding the memory that a part of a local is a copy of.

use super::address::{Address, Path, Step, is_ordinary, is_plain_memory};
use super::local::{Fuel, source_of};
use crate::opt::algebraic::logical_original;
use phiweb_ir::{Flags, Function, Globals, Inst, Op, Operand};

/// The memory that one write copies from.
pub(super) struct Origin {
    /// What corresponds to the whole part that is asked about, though the write may cover less.
    pub address: Address,
    /// The loads and copies that read it.
    pub reads: Vec<Inst>,
}

/// The part of `value` at `from` goes to `to`.
struct Transfer {
    value: Operand,
    from: Path,
    to: Path,
}

impl Origin {
    /// For a `write` whose part at `from` goes to `to`, which counts from the part that is asked about.
    pub fn of(
        function: &Function,
        globals: &Globals,
        write: Inst,
        (from, to): (&[u32], &[u32]),
        fuel: &mut Fuel,
    ) -> Option<Self> {
        let mut search =
            Search { function, globals, address: None, reads: Vec::new(), pending: Vec::new() };
        let transfer =
            Transfer { value: source_of(function, write), from: from.into(), to: to.into() };
        match function.op(write) {
            Op::CopyMemory => search.arrive(write, &transfer)?,
            _ => search.pending.push(transfer),
        }
        while let Some(transfer) = search.pending.pop() {
            fuel.spend(1 + (transfer.from.len() + transfer.to.len()) / 4)?;
            search.step_back(transfer, fuel)?;
        }
        let address = search.address.filter(|it| is_plain_memory(it.class))?;
        Some(Self { address, reads: search.reads })
    }
}

struct Search<'a> {
    function: &'a Function,
    globals: &'a Globals,
    address: Option<Address>,
    reads: Vec<Inst>,
    pending: Vec<Transfer>,
}

impl Search<'_> {
    /// Looks through the instruction that defines the value.
    fn step_back(&mut self, mut transfer: Transfer, fuel: &mut Fuel) -> Option<()> {
        let function = self.function;
        let inst = Inst::defining(transfer.value.whole_value()?);
        function.decorations(inst).is_empty().then_some(())?;
        let (operands, words) = (function.operands(inst), function.words(inst));
        let has_each_part =
            || self.globals.part_count(function.result_type(inst)) == Some(operands.len() as u64);
        transfer.value = match function.op(inst) {
            Op::Load if is_ordinary(function, self.globals, inst) => {
                return self.arrive(inst, &transfer);
            }
            Op::Mov => operands[0],
            Op::Extract => {
                transfer.from.insert_from_slice(0, words);
                operands[0]
            }
            Op::Insert if transfer.from.starts_with(words) => {
                transfer.from.drain(..words.len());
                operands[1]
            }
            Op::Insert if !words.starts_with(&transfer.from) => operands[0],
            Op::Construct if has_each_part() && transfer.from.is_empty() => {
                fuel.spend(operands.len())?;
                self.pending.extend((0..).zip(operands).map(|(index, &value)| {
                    let to = transfer.to.iter().copied().chain([index]).collect();
                    Transfer { value, from: Path::new(), to }
                }));
                return Some(());
            }
            Op::Construct if has_each_part() => *operands.get(transfer.from.remove(0) as usize)?,
            _ => logical_original(function, transfer.value)?,
        };
        self.pending.push(transfer);
        Some(())
    }

    /// Fails unless the data has the same place in the original as in the copy, and the original is
    /// the one that was found before.
    fn arrive(&mut self, read: Inst, transfer: &Transfer) -> Option<()> {
        let mut address = Address::of(self.function, self.globals, source_of(self.function, read))?;
        address.flags |= self.function.flags(read) & Flags::NON_UNIFORM;
        address.steps.extend(transfer.from.iter().map(|&index| Step::Fixed(index)));
        for &index in transfer.to.iter().rev() {
            (address.steps.pop()? == Step::Fixed(index)).then_some(())?;
        }
        self.reads.push(read);
        (*self.address.get_or_insert_with(|| address.clone()) == address).then_some(())
    }
}
