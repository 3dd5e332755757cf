//! Labels: the unique words that stand in the text for names, which may be anything or nothing.
//!
//! A label is its owner's name, unless a `!name` attribute says otherwise. A module from SPIR-V must
//! also keep the lack of a name, so there one shape of label in each namespace is anonymous.

use hashbrown::{HashMap, HashSet};
use std::borrow::Cow;
use std::fmt;

/// Keeps the text linear when a very long name is mentioned many times.
const LONGEST_DERIVED_LABEL: usize = 64;

pub(super) fn is_label_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The rules of one namespace.
#[derive(Clone, Copy, Debug)]
pub(super) struct Namespace {
    pub(super) from_spirv: bool,
    pub(super) of_blocks: bool,
}

impl Namespace {
    fn looks_numbered(self, label: &str) -> bool {
        let number = if self.of_blocks { label.strip_prefix('b').unwrap_or("") } else { label };
        number.starts_with(|c: char| c.is_ascii_digit())
    }

    /// Whether `label` gives its owner no name.
    pub(super) fn is_anonymous(self, label: &str) -> bool {
        self.from_spirv && self.looks_numbered(label)
    }

    fn can_be_label(self, name: &str) -> bool {
        let fits = !self.from_spirv || name.len() <= LONGEST_DERIVED_LABEL;
        fits && !name.is_empty() && name.bytes().all(is_label_byte) && !self.is_anonymous(name)
    }

    /// Whether `name` must be spelled out beside `label`. Outside SPIR-V, uniqueness may change a name.
    pub(super) fn needs_attribute(self, name: &str, label: &Label<'_>) -> bool {
        let is_the_label = matches!(label, Label::Text(text) if text == name);
        !self.can_be_label(name) || (self.from_spirv && !is_the_label)
    }

    fn label_like(self, name: &str) -> String {
        // Compilers put a function's signature after its name.
        let stem = name.split('(').next().unwrap_or("").chars().take(LONGEST_DERIVED_LABEL);
        let label: String = stem.map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        if label.is_empty() || self.is_anonymous(&label) { format!("_{label}") } else { label }
    }

    /// A table of `bound` labels. `owners` gives rows and their wishes, in the order of printing, so
    /// that printing what was parsed chooses the same labels again.
    pub(super) fn assign<'a>(
        self,
        bound: usize,
        owners: impl Iterator<Item = (usize, Wish<'a>)>,
    ) -> Vec<Label<'a>> {
        let mut labels = vec![Label::Missing; bound];
        let mut taken = HashSet::<Cow<'a, str>>::new();
        let (mut derived, mut numbered) = (Vec::new(), Vec::new());
        for (row, wish) in owners {
            match wish {
                Wish::Name(name) if !self.can_be_label(name) => {
                    derived.push((row, Cow::Owned(self.label_like(name))));
                }
                Wish::Name(name) if taken.insert(name.into()) => {
                    labels[row] = Label::Text(name.into());
                }
                Wish::Name(name) => derived.push((row, name.into())),
                Wish::Stem(stem) => derived.push((row, stem.into())),
                Wish::Number => numbered.push(row),
            }
        }
        let mut suffixes = HashMap::<Cow<'a, str>, u32>::new();
        for (row, stem) in derived {
            let mut label = stem.clone();
            if taken.contains(&label) {
                let suffix = suffixes.entry(stem.clone()).or_default();
                while taken.contains(&label) {
                    *suffix += 1;
                    label = format!("{stem}_{suffix}").into();
                }
            }
            taken.insert(label.clone());
            labels[row] = Label::Text(label);
        }
        let may_collide = taken.iter().any(|label| self.looks_numbered(label));
        let numbers = (0..).map(if self.of_blocks { Label::Block } else { Label::Number });
        let free = numbers.filter(|label| !may_collide || !taken.contains(&*label.to_string()));
        for (row, label) in numbered.into_iter().zip(free) {
            labels[row] = label;
        }
        labels
    }
}

/// What a label should be made from.
pub(super) enum Wish<'a> {
    Name(&'a str),
    Stem(String),
    Number,
}

#[derive(Clone, Debug)]
pub(super) enum Label<'a> {
    /// For something removed, which only invalid code mentions.
    Missing,
    Number(u32),
    Block(u32),
    Text(Cow<'a, str>),
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => out.write_str("<removed>"),
            Self::Number(number) => number.fmt(out),
            Self::Block(number) => write!(out, "b{number}"),
            Self::Text(text) => out.write_str(text),
        }
    }
}

/// The SPIR-V id that an anonymous global's label starts with. Zero stands for none.
pub(super) fn id_in_label(label: &str) -> Option<u32> {
    label.split('_').next()?.parse().ok().filter(|&id| id != 0)
}
