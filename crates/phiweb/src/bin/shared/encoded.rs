//! A module as it is written.

use super::failure::Outcome;
use super::input::{Format, Input};
use super::memory::text_of;
use phiweb::Error;

/// Words stay words: turning them into bytes would copy them.
pub enum Encoded {
    Text(String),
    LittleEndianWords(Vec<u32>),
}

impl Encoded {
    pub fn new(input: &Input<'_>, format: Format) -> Outcome<Self> {
        if format == Format::Pw {
            return text_of(&input.module).map(Self::Text).map_err(|lack| input.refusal(lack));
        }
        let words = phiweb::spirv::write(&input.module)
            .map_err(|error| input.refusal(Error::Write(error)))?;
        Ok(Self::of_words(words))
    }

    pub fn of_words(words: Vec<u32>) -> Self {
        Self::LittleEndianWords(words.into_iter().map(u32::to_le).collect())
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::LittleEndianWords(words) => bytemuck::cast_slice(words),
        }
    }
}
