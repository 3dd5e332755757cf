//! Numbers and strings, in both directions.

use crate::{Constant, Kind, Type, eval};
use std::fmt::{self, Write};

/// The bits of one lane of type `ty`, as the text format spells it: `true`, `-7`, `0xff`, `1.5e3`,
/// `inf` or `nan`. An integer may be written signed or unsigned. For a float, `0x` gives the bits.
pub fn parse_literal(ty: Type, text: &str) -> Option<u64> {
    match ty.kind()? {
        Kind::Bool => match text {
            "true" | "1" => Some(1),
            "false" | "0" => Some(0),
            _ => None,
        },
        Kind::Float if !text.starts_with("0x") => parse_float(ty.lane_type(), text),
        _ => {
            let all_ones = u64::MAX >> (64 - ty.bits());
            match text.strip_prefix('-') {
                Some(magnitude) => parse_unsigned(magnitude)
                    .filter(|&magnitude| magnitude <= all_ones / 2 + 1)
                    .map(|magnitude| magnitude.wrapping_neg() & all_ones),
                None => parse_unsigned(text).filter(|&number| number <= all_ones),
            }
        }
    }
}

pub(super) fn parse_unsigned(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

fn quiet_nan(width: u32) -> u64 {
    match width {
        16 => 0x7e00,
        32 => 0x7fc0_0000,
        _ => 0x7ff8_0000_0000_0000,
    }
}

fn parse_float(ty: Type, text: &str) -> Option<u64> {
    if text == "nan" {
        return Some(quiet_nan(ty.bits()));
    }
    let bits = match ty.bits() {
        32 => text.parse::<f32>().ok()?.to_bits().into(),
        _ => eval::from_f64(ty, text.parse().ok()?)?,
    };
    (eval::to_f64(ty, bits)?.is_finite() || matches!(text, "inf" | "-inf")).then_some(bits)
}

/// One lane of type `ty`, spelled so that [`parse_literal`] gives the same bits.
pub fn display_literal(ty: Type, bits: u64) -> impl fmt::Display {
    fmt::from_fn(move |out| write_literal(out, ty, bits))
}

fn write_literal(out: &mut impl Write, ty: Type, bits: u64) -> fmt::Result {
    match ty.kind() {
        Some(Kind::Bool) => write!(out, "{}", bits != 0),
        Some(Kind::Signed) => write!(out, "{}", Constant::splat(ty, bits).signed(0)),
        Some(Kind::Float) => match eval::to_f64(ty, bits).unwrap_or(f64::NAN) {
            _ if bits == quiet_nan(ty.bits()) => out.write_str("nan"),
            number if number.is_nan() => write!(out, "{bits:#x}"),
            number if ty.bits() == 64 => write!(out, "{number:?}"),
            number => write!(out, "{:?}", number as f32),
        },
        _ => write!(out, "{bits}"),
    }
}

pub(super) fn write_string(out: &mut impl Write, text: &str) -> fmt::Result {
    out.write_char('"')?;
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => write!(out, "{}", c.escape_default())?,
            // Beside the controls, the marks that break a line or turn it round on the screen.
            '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}'
            | '\0'..='\x1f'
            | '\x7f'..='\u{9f}' => write!(out, "{}", c.escape_unicode())?,
            _ => out.write_char(c)?,
        }
    }
    out.write_char('"')
}

/// Reads on from just after an opening quote: the string and the text after it.
pub(super) fn parse_string(text: &str) -> Result<(String, &str), &'static str> {
    let (mut string, mut chars) = (String::new(), text.chars());
    loop {
        string.push(match chars.next() {
            None | Some('\n' | '\r') => return Err("the string does not end on its line"),
            Some('"') => return Ok((string, chars.as_str())),
            Some('\\') => parse_escape(&mut chars).ok_or(
                r#"the string has an escape other than \", \\, \n, \r, \t or \u{hex digits}"#,
            )?,
            Some(c) => c,
        });
    }
}

fn parse_escape(chars: &mut std::str::Chars<'_>) -> Option<char> {
    match chars.next()? {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'u' => {
            let (digits, rest) = chars.as_str().strip_prefix('{')?.split_once('}')?;
            *chars = rest.chars();
            char::from_u32(u32::from_str_radix(digits, 16).ok()?)
        }
        c => matches!(c, '"' | '\\').then_some(c),
    }
}
