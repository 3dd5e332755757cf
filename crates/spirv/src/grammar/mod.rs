//! What the specification says of each instruction's words.

#[rustfmt::skip]
mod generated;
mod sections;
mod sets;
mod walk;

pub use generated::{DECORATION, MEMORY_ACCESS};
pub use phiweb_ir::numbers::op;
pub use sections::Section;
pub use sets::Set;
pub use walk::{Piece, text_bytes, walk};

/// An operand, or a run of them. Any that comes after the required ones may be absent.
#[derive(Clone, Copy, Debug)]
pub enum Slot {
    Id,
    Word,
    Text,
    /// Ids to the end.
    Ids,
    /// Literals to the end.
    Words,
    /// An id and a literal, repeated to the end.
    IdWordPairs,
    /// A switch's literals and labels, whose width depends on the selector.
    Cases,
    /// An opcode, then its operands.
    Operation,
    /// An enumerant, then its parameters.
    ValueEnum(&'static Enumerants),
    /// A mask, then the parameters of each bit, lowest first.
    BitEnum(&'static Enumerants),
}

/// The parameters of each enumerant, sorted by its number.
pub type Enumerants = &'static [(u32, &'static [Slot])];

/// The grammar's classes, merged where no code tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Type,
    Math,
    Image,
    Derivative,
    Subgroup,
    Other,
}

/// The shape of one opcode's instructions.
#[derive(Debug)]
pub struct Layout {
    pub class: Class,
    pub has_type: bool,
    pub has_result: bool,
    /// The fewest words after the first, with the result type and id.
    pub required: u8,
    /// The operands after the result type and id.
    pub slots: &'static [Slot],
}

impl Layout {
    /// How many words the result type and id take.
    #[inline]
    pub fn prefix(&self) -> usize {
        usize::from(self.has_type) + usize::from(self.has_result)
    }
}

/// The layout of an opcode that the grammar knows.
#[inline]
pub fn layout(opcode: u16) -> Option<&'static Layout> {
    // The core's opcodes are dense, and one load costs less than a jump that is hard to predict.
    static CORE: [Option<&Layout>; 512] = {
        let (mut table, mut opcode) = ([None; _], 0);
        while opcode < table.len() {
            table[opcode] = generated::layout(opcode as u16);
            opcode += 1;
        }
        table
    };
    CORE.get(usize::from(opcode)).copied().unwrap_or_else(|| generated::layout(opcode))
}

/// An opcode's name, for messages.
pub fn name(opcode: u16) -> String {
    let name = phiweb_ir::SpirvNames::Opcode.name(opcode.into());
    name.map_or_else(|| format!("opcode {opcode}"), str::to_owned)
}
