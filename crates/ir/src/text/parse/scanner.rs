//! Reading words and punctuation. The scanner always rests at the start of a token or a line break.

use crate::text::labels::is_label_byte;
use crate::text::literal::{parse_literal, parse_string, parse_unsigned};
use crate::{ParseError, Type};
use std::fmt::Display;

pub(super) type Parsed<T> = Result<T, ParseError>;

/// A piece of the text, and where it starts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    pub(super) at: usize,
}

/// Shortened, for a message.
impl Display for Word<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:.80}{}", self.text, if self.text.len() > 80 { "..." } else { "" })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut scanner = Self { text, at: text.len() - text.trim_start_matches('\u{feff}').len() };
        scanner.advance(0);
        scanner.skip_line_breaks();
        scanner
    }

    pub(super) fn offset(&self) -> usize {
        self.at
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// A carriage return counts as a line feed.
    pub(super) fn peek(&self) -> Option<u8> {
        self.rest().first().map(|&byte| if byte == b'\r' { b'\n' } else { byte })
    }

    pub(super) fn error(&self, at: usize, message: impl Display) -> ParseError {
        ParseError::new(self.text, at, message)
    }

    #[cold]
    pub(super) fn expected(&self, wanted: impl Display) -> ParseError {
        let found = match (self.peek_word(), self.text[self.at..].chars().next()) {
            (_, None) => "the end of the text".to_owned(),
            (_, Some('\n' | '\r')) => "the end of the line".to_owned(),
            ("", Some(c)) => format!("`{}`", c.escape_default()),
            (text, _) => format!("`{}`", Word { text, at: self.at }),
        };
        self.error(self.at, format_args!("expected {wanted}, found {found}"))
    }

    /// Passes `length` bytes, then any blanks and comment.
    fn advance(&mut self, length: usize) {
        self.at += length;
        while let [b' ' | b'\t', ..] = self.rest() {
            self.at += 1;
        }
        if self.rest().starts_with(b"//") {
            self.pass_to_line_break();
        }
    }

    fn pass_to_line_break(&mut self) {
        self.at += self.rest().iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count();
    }

    pub(super) fn skip_line_breaks(&mut self) {
        while self.eat(b'\n') {}
    }

    pub(super) fn skip_line(&mut self) {
        self.pass_to_line_break();
        self.skip_line_breaks();
    }

    pub(super) fn end_line(&mut self) -> Parsed<()> {
        if !matches!(self.peek(), None | Some(b'\n')) {
            return Err(self.expected("the end of the line"));
        }
        self.skip_line_breaks();
        Ok(())
    }

    /// Whether nothing but attributes is left of the item.
    pub(super) fn at_end_of_arguments(&self) -> bool {
        matches!(self.peek(), None | Some(b'\n' | b'!'))
    }

    pub(super) fn eat(&mut self, punctuation: u8) -> bool {
        let is_next = self.peek() == Some(punctuation);
        if is_next {
            self.advance(1);
        }
        is_next
    }

    pub(super) fn expect(&mut self, punctuation: u8) -> Parsed<()> {
        if self.eat(punctuation) {
            return Ok(());
        }
        Err(self.expected(format_args!("`{}`", char::from(punctuation))))
    }

    /// A list may go on in the next line after a comma.
    pub(super) fn eat_comma(&mut self) -> bool {
        let is_next = self.eat(b',');
        if is_next {
            self.skip_line_breaks();
        }
        is_next
    }

    pub(super) fn comma(&mut self) -> Parsed<()> {
        if self.eat_comma() { Ok(()) } else { Err(self.expected("`,`")) }
    }

    pub(super) fn eat_arrow(&mut self) -> bool {
        let is_next = self.rest().starts_with(b"->");
        if is_next {
            self.advance(2);
        }
        is_next
    }

    fn peek_run(&self, belongs: impl Fn(u8) -> bool) -> &'a str {
        let length = self.rest().iter().take_while(|&&byte| belongs(byte)).count();
        &self.text[self.at..self.at + length]
    }

    pub(super) fn peek_word(&self) -> &'a str {
        self.peek_run(is_label_byte)
    }

    fn take(&mut self, text: &'a str) -> Option<Word<'a>> {
        let word = Word { text, at: self.at };
        self.advance(text.len());
        (!text.is_empty()).then_some(word)
    }

    pub(super) fn eat_word(&mut self) -> Option<Word<'a>> {
        self.take(self.peek_word())
    }

    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.peek_word() == keyword && self.eat_word().is_some()
    }

    pub(super) fn word(&mut self, wanted: &str) -> Parsed<Word<'a>> {
        self.eat_word().ok_or_else(|| self.expected(wanted))
    }

    /// A word straight after `sigil`. Its place is the sigil's.
    pub(super) fn eat_label(&mut self, sigil: u8) -> Option<Word<'a>> {
        let at = self.at;
        if !matches!(*self.rest(), [first, second, ..] if first == sigil && is_label_byte(second)) {
            return None;
        }
        self.at += 1;
        self.eat_word().map(|word| Word { at, ..word })
    }

    pub(super) fn label(&mut self, sigil: u8) -> Parsed<Word<'a>> {
        self.eat_label(sigil).ok_or_else(|| {
            self.expected(format_args!(
                "`{}` and a name of letters, digits and `_`",
                char::from(sigil)
            ))
        })
    }

    /// A word and the colon after it.
    pub(super) fn eat_block_label(&mut self) -> Option<Word<'a>> {
        let mut ahead = *self;
        let word = ahead.eat_word().filter(|_| ahead.eat(b':'))?;
        *self = ahead;
        Some(word)
    }

    pub(super) fn at_number(&self) -> bool {
        matches!(self.peek(), Some(b'0'..=b'9' | b'-'))
    }

    pub(super) fn number<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        let number = parse_unsigned(self.peek_word()).and_then(|number| number.try_into().ok());
        let number = number.ok_or_else(|| {
            self.expected(format_args!("an unsigned {}-bit number", 8 * size_of::<T>()))
        })?;
        self.eat_word();
        Ok(number)
    }

    /// A literal whose type need not be known yet.
    pub(super) fn literal(&mut self) -> Parsed<Word<'a>> {
        let text = self.peek_run(|byte| is_label_byte(byte) || matches!(byte, b'-' | b'+' | b'.'));
        self.take(text).ok_or_else(|| self.expected("a literal"))
    }

    pub(super) fn bits_of(&self, literal: Word<'_>, ty: Type) -> Parsed<u64> {
        parse_literal(ty, literal.text).ok_or_else(|| {
            self.error(
                literal.at,
                format_args!("`{literal}` is no value of type {}", ty.lane_type()),
            )
        })
    }

    pub(super) fn string(&mut self) -> Parsed<String> {
        let inside =
            self.text[self.at..].strip_prefix('"').ok_or_else(|| self.expected("a string"))?;
        let (string, rest) = parse_string(inside).map_err(|cause| self.error(self.at, cause))?;
        self.advance(self.rest().len() - rest.len());
        Ok(string)
    }

    /// The name of an attribute, which may stand first on a line of its own.
    pub(super) fn eat_attribute(&mut self) -> Option<Word<'a>> {
        let mut ahead = *self;
        ahead.skip_line_breaks();
        let word = ahead.eat_label(b'!')?;
        *self = ahead;
        Some(word)
    }
}
