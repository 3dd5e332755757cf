//! A function's arguments, written as the interpreter prints its results.

use phiweb_check::Data;
use phiweb_ir::{Constant, Function, Type, parse_literal};
use std::fmt;

/// The arguments do not fit the function's parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentError(String);

impl fmt::Display for ArgumentError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for ArgumentError {}

/// Reads arguments for `function`: a literal for each lane of each parameter, as in `1 (2 3) true`.
/// Spaces, commas and parentheses only separate the literals.
pub fn parse_arguments(function: &Function, text: &str) -> Result<Vec<Data>, ArgumentError> {
    let types: Vec<Type> =
        function.parameters().iter().map(|&value| function.type_of(value)).collect();
    if !types.iter().all(|ty| ty.is_numeric()) {
        return Err(ArgumentError("only scalars and vectors can be given as arguments".into()));
    }
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | '(' | ')');
    let mut literals = text.split(is_separator).filter(|literal| !literal.is_empty());
    let (wanted, given) =
        (types.iter().map(|ty| ty.lanes()).sum::<usize>(), literals.clone().count());
    if wanted != given {
        let types = types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        return Err(ArgumentError(format!(
            "the function takes ({types}), so the number of literals must be {wanted}, not {given}"
        )));
    }
    let argument = |&ty: &Type| {
        let lanes = literals.by_ref().take(ty.lanes()).map(|literal| {
            parse_literal(ty, literal).ok_or_else(|| {
                ArgumentError(format!(
                    "`{}` is no value of type {}",
                    literal.escape_debug(),
                    ty.lane_type()
                ))
            })
        });
        Ok(Constant::new(ty, lanes.collect::<Result<Vec<_>, _>>()?).into())
    };
    types.iter().map(argument).collect()
}
