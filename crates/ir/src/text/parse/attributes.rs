//! The `!attributes` that several kinds of item share.

use super::Parser;
use super::scanner::{Parsed, Word};
use crate::text::labels::Namespace;
use crate::text::vocabulary::{FLAGS, decoration_argument_names};
use crate::{Decoration, Flags, Function, Local, SpirvNames};

#[derive(Default)]
pub(super) struct Attributes {
    pub(super) flags: Flags,
    pub(super) name: Option<String>,
    pub(super) decorations: Vec<Decoration>,
}

impl Attributes {
    /// The name of what has these attributes and `label`.
    pub(super) fn name<'a>(
        &'a self,
        label: Option<&'a str>,
        namespace: Namespace,
    ) -> Option<&'a str> {
        self.name.as_deref().or(label.filter(|label| !namespace.is_anonymous(label)))
    }
}

impl<'a> Parser<'a> {
    /// Names and decorations, and the attributes that `own` parses and answers true for.
    pub(super) fn attributes(
        &mut self,
        takes_flags: bool,
        mut own: impl FnMut(&mut Self, &str) -> Parsed<bool>,
    ) -> Parsed<Attributes> {
        let mut attributes = Attributes::default();
        while let Some(word) = self.scanner.eat_attribute() {
            if own(self, word.text)? {
                continue;
            }
            if let Some(flag) = FLAGS.meaning(word.text).filter(|_| takes_flags) {
                attributes.flags |= flag;
            } else if word.text == "name" {
                attributes.name = Some(self.argument(|this| this.scanner.string())?);
            } else {
                attributes.decorations.push(self.decoration(word)?);
            }
        }
        Ok(attributes)
    }

    /// What `inside` parses, in parentheses.
    pub(super) fn argument<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.scanner.expect(b'(')?;
        let argument = inside(self)?;
        self.scanner.expect(b')')?;
        Ok(argument)
    }

    /// `[number]`, if it comes next.
    pub(super) fn subscript(&mut self) -> Parsed<Option<u32>> {
        if !self.scanner.eat(b'[') {
            return Ok(None);
        }
        let number = self.scanner.number()?;
        self.scanner.expect(b']')?;
        Ok(Some(number))
    }

    fn decoration(&mut self, word: Word<'a>) -> Parsed<Decoration> {
        let unnamed = || match word.text {
            "declared_at" => Some(Decoration::SOURCE_LINE),
            text => text.strip_prefix("Decoration")?.parse().ok(),
        };
        let Some(kind) = SpirvNames::Decoration.number(word.text).or_else(unnamed) else {
            return self.fail(word.at, format_args!("there is no attribute `!{word}` here"));
        };
        let member = self.subscript()?;
        let has_args = self.scanner.peek() == Some(b'(');
        let args = if has_args {
            self.parenthesised(|this| this.arg(decoration_argument_names(kind)))?
        } else {
            Vec::new()
        };
        Ok(Decoration::new(kind, member, args))
    }

    /// Gives `local` its name, its decorations and its place in the source map.
    pub(super) fn annotate(
        &mut self,
        function: &mut Function,
        local: Local,
        label: Word<'a>,
        attributes: Attributes,
    ) {
        let namespace =
            Namespace { of_blocks: matches!(local, Local::Block(_)), ..self.namespace() };
        if let Some(name) =
            attributes.name(Some(label.text).filter(|text| !text.is_empty()), namespace)
        {
            function.set_name(local, name);
        }
        if !attributes.decorations.is_empty() {
            *function.decorations_mut(local) = attributes.decorations;
        }
        self.record(function.global(), Some(local), label.at);
    }
}
