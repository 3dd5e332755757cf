//! SPIR-V that the IR carries without modelling it, with every id visible.

use crate::numbers::decoration;
use crate::{Effects, Global, Type};
use smallvec::SmallVec;

/// An argument of a carried instruction or of a decoration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arg {
    /// A literal word.
    Word(u32),
    /// A literal string.
    Text(Box<str>),
    /// The id of a type.
    Type(Type),
    /// The id of a global that is not a type.
    Global(Global),
    /// Inside a function: the id of the instruction's next operand.
    Operand,
}

impl Arg {
    /// The global that this argument names, itself or as a type.
    pub fn global(&self) -> Option<Global> {
        match *self {
            Self::Global(global) => Some(global),
            Self::Type(ty) => ty.declaration(),
            _ => None,
        }
    }
}

/// A SPIR-V instruction, less its result type and result id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Carried {
    opcode: u16,
    effects: Effects,
    args: Vec<Arg>,
}

const WORD: u32 = 0;
const TEXT: u32 = 1;
const TYPE: u32 = 2;
const GLOBAL: u32 = 3;
const OPERAND: u32 = 4;

impl Carried {
    /// An instruction with SPIR-V's `opcode`. `effects` matter only inside a function.
    pub fn new(opcode: u16, effects: Effects, args: Vec<Arg>) -> Self {
        Self { opcode, effects, args }
    }

    /// SPIR-V's opcode.
    pub fn opcode(&self) -> u16 {
        self.opcode
    }

    /// What passes must assume that the instruction does.
    pub fn effects(&self) -> Effects {
        self.effects
    }

    /// The arguments, in SPIR-V's order.
    pub fn args(&self) -> &[Arg] {
        &self.args
    }

    /// The arguments, to edit.
    pub fn args_mut(&mut self) -> &mut Vec<Arg> {
        &mut self.args
    }

    /// The words of an instruction that carries this. Equal instructions give equal words.
    pub fn to_words(&self) -> Vec<u32> {
        let mut words = Vec::with_capacity(1 + 2 * self.args.len());
        self.append_words(&mut words);
        words
    }

    /// [`to_words`](Self::to_words), into a buffer that the caller reuses.
    pub fn append_words(&self, words: &mut Vec<u32>) {
        words.push(u32::from(self.opcode) | u32::from(self.effects.bits()) << 16);
        for arg in &self.args {
            match arg {
                Arg::Word(word) => words.extend([WORD, *word]),
                Arg::Type(ty) => words.extend([TYPE, ty.to_word()]),
                Arg::Global(global) => words.extend([GLOBAL, global.raw()]),
                Arg::Operand => words.extend([OPERAND, 0]),
                Arg::Text(text) => {
                    words.extend([TEXT, text.chars().count() as u32]);
                    words.extend(text.chars().map(u32::from));
                }
            }
        }
    }

    pub(crate) fn from_words(words: &[u32]) -> Option<Self> {
        let (&head, mut rest) = words.split_first()?;
        let mut args = Vec::with_capacity(rest.len() / 2);
        while rest.len() >= 2 {
            args.push(Self::take_arg(&mut rest)?);
        }
        Some(Self::new(head as u16, Self::effects_in(words), args))
    }

    #[inline(always)]
    pub(crate) fn take_arg(rest: &mut &[u32]) -> Option<Arg> {
        let (&[tag, word], tail) = rest.split_first_chunk()?;
        *rest = tail;
        Some(match tag {
            WORD => Arg::Word(word),
            TYPE => Arg::Type(Type::from_word(word)),
            GLOBAL => Arg::Global(Global::from_raw(word)),
            OPERAND => Arg::Operand,
            TEXT => Arg::Text(Self::text(rest.split_off(..word as usize)?)?),
            _ => return None,
        })
    }

    #[cold]
    fn text(chars: &[u32]) -> Option<Box<str>> {
        chars.iter().map(|&code| char::from_u32(code)).collect()
    }

    #[inline]
    pub(crate) fn effects_in(words: &[u32]) -> Effects {
        words.first().map_or(Effects::all(), |head| Effects::from_bits_truncate((head >> 16) as u8))
    }
}

/// A SPIR-V decoration, on an id or on one member of a struct type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decoration {
    kind: u32,
    member: Option<u32>,
    /// Nearly all have one or none.
    args: SmallVec<[Arg; 1]>,
}

impl Decoration {
    /// `RelaxedPrecision`
    pub const RELAXED_PRECISION: u32 = decoration::RELAXED_PRECISION;
    /// `Block`
    pub const BLOCK: u32 = decoration::BLOCK;
    /// `BufferBlock`
    pub const BUFFER_BLOCK: u32 = decoration::BUFFER_BLOCK;
    /// `ArrayStride`
    pub const ARRAY_STRIDE: u32 = decoration::ARRAY_STRIDE;
    /// `MatrixStride`
    pub const MATRIX_STRIDE: u32 = decoration::MATRIX_STRIDE;
    /// `BuiltIn`
    pub const BUILT_IN: u32 = decoration::BUILT_IN;
    /// `Volatile`
    pub const VOLATILE: u32 = decoration::VOLATILE;
    /// `Coherent`
    pub const COHERENT: u32 = decoration::COHERENT;
    /// `Offset`
    pub const OFFSET: u32 = decoration::OFFSET;
    /// `LinkageAttributes`
    pub const LINKAGE_ATTRIBUTES: u32 = decoration::LINKAGE_ATTRIBUTES;
    /// Not SPIR-V's, and without meaning: the file, line and column of the `OpLine` over a global.
    pub const SOURCE_LINE: u32 = 0x7fff_ffff;

    /// A decoration with SPIR-V's number `kind`.
    pub fn new(kind: u32, member: Option<u32>, args: Vec<Arg>) -> Self {
        Self::with_args(kind, member, args)
    }

    /// As [`new`](Self::new), with no vector to allocate.
    #[doc(hidden)]
    #[inline]
    pub fn with_args(kind: u32, member: Option<u32>, args: impl IntoIterator<Item = Arg>) -> Self {
        Self { kind, member, args: args.into_iter().collect() }
    }

    /// SPIR-V's number for the decoration.
    pub fn kind(&self) -> u32 {
        self.kind
    }

    /// The struct member that it applies to, if any.
    pub fn member(&self) -> Option<u32> {
        self.member
    }

    /// The arguments.
    pub fn args(&self) -> &[Arg] {
        &self.args
    }

    /// The first argument, if it is a literal word.
    pub fn word(&self) -> Option<u32> {
        match self.args.first() {
            Some(&Arg::Word(word)) => Some(word),
            _ => None,
        }
    }
}
