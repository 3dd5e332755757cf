//! A rewrite rule, and how one is read from text.

use phiweb_ir::{Form, Op};
use std::fmt;
use std::str::FromStr;

pub(super) const MOST_VARIABLES: usize = 8;
/// Bounds the depth of recursion, and the orders of commutative operands to try.
const MOST_OPERATIONS: usize = 8;

/// A number that takes its type from the operands beside it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Literal {
    Int(i64),
    Float(f64),
    Bool(bool),
    /// The width of a variable's lanes.
    Width(usize),
}

#[derive(Clone, Debug)]
pub(super) enum Expression {
    Variable(usize),
    ConstantVariable(usize),
    Literal(Literal),
    Operation(Op, Vec<Expression>),
}

impl Expression {
    fn commutative_count(&self) -> u32 {
        let Self::Operation(op, operands) = self else { return 0 };
        u32::from(op.is_commutative()) + operands.iter().map(Self::commutative_count).sum::<u32>()
    }
}

/// A rewrite of one expression tree into another, read from text such as `iadd(a, 0) => a`.
///
/// | Form | Meaning |
/// |---|---|
/// | `op(x, y)` | A lane-wise operation or `select`, by its name in the text format. Commutative operands match in either order. |
/// | `a` | Any operand, with its swizzle; the same one wherever the name recurs. |
/// | `#a` | Any constant. Operations on constants in the replacement are computed. |
/// | `0`, `-1`, `0.5`, `-0.0`, `true` | That number in every lane, at the width of the operands beside it. `-1` is also `true`. |
/// | `width(a)` | After the arrow: the number of bits in a lane of `a`. |
/// | `x => y` | `y` gives the same bits wherever `x` is defined. |
/// | `x ~> y` | `y` may differ, so the rule applies only where contraction is allowed. |
/// | `... if c` | The rule applies only if `c` comes out as a constant that is true in every lane. |
///
/// A rule holds at every width and for any mix of signedness. Where its replacement would be badly
/// typed, it does not apply. A conversion may be the root of a replacement, but no deeper part.
#[derive(Clone, Debug)]
pub struct Rule {
    text: Box<str>,
    /// The pattern: its root, and the root's operands.
    pub(super) root: Op,
    pub(super) operands: Vec<Expression>,
    /// How many of the pattern's operations are commutative.
    pub(super) commutative_count: u32,
    pub(super) replacement: Expression,
    pub(super) condition: Option<Expression>,
    pub(super) is_exact: bool,
}

/// Why a rule's text was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleError {
    column: usize,
    cause: String,
}

impl fmt::Display for RuleError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "column {}: {}", self.column, self.cause)
    }
}

impl std::error::Error for RuleError {}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl FromStr for Rule {
    type Err = RuleError;

    fn from_str(text: &str) -> Result<Self, RuleError> {
        let mut parser =
            Parser { text, rest: text, names: Vec::new(), in_pattern: true, operations: 0 };
        let pattern = parser.tree()?;
        let commutative_count = pattern.commutative_count();
        let Expression::Operation(root, operands) = pattern else {
            return Err(parser.error(text, "a pattern starts with an operation"));
        };
        let is_exact = !parser.eat("~>");
        if is_exact {
            parser.expect("=>")?;
        }
        parser.in_pattern = false;
        let replacement = parser.tree()?;
        let condition = parser.eat("if ").then(|| parser.tree()).transpose()?;
        if !parser.rest.trim().is_empty() {
            return Err(parser.error(parser.rest, "expected `if` or the end of the rule"));
        }
        Ok(Self {
            text: text.into(),
            root,
            operands,
            commutative_count,
            replacement,
            condition,
            is_exact,
        })
    }
}

struct Parser<'t> {
    text: &'t str,
    rest: &'t str,
    names: Vec<&'t str>,
    in_pattern: bool,
    operations: usize,
}

impl<'t> Parser<'t> {
    /// `at` is the text from the fault on.
    fn error(&self, at: &str, cause: impl Into<String>) -> RuleError {
        let column = self.text.chars().count() - at.trim_start().chars().count() + 1;
        RuleError { column, cause: cause.into() }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), RuleError> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.error(self.rest, format!("expected `{token}`")))
        }
    }

    fn word(&mut self) -> &'t str {
        let rest = self.rest.trim_start();
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '.' | '-'));
        let word;
        (word, self.rest) = rest.split_at(end.unwrap_or(rest.len()));
        word
    }

    fn tree(&mut self) -> Result<Expression, RuleError> {
        self.operations = 0;
        self.expression()
    }

    fn expression(&mut self) -> Result<Expression, RuleError> {
        let start = self.rest;
        if self.eat("#") {
            let name = self.word();
            return self.variable(start, name).map(Expression::ConstantVariable);
        }
        let word = self.word();
        if self.eat("(") {
            return self.call(start, word);
        }
        let literal = (word.parse().map(Literal::Int).ok())
            .or_else(|| word.parse().map(Literal::Float).ok())
            .or_else(|| word.parse().map(Literal::Bool).ok());
        match literal {
            Some(literal) => Ok(Expression::Literal(literal)),
            None => self.variable(start, word).map(Expression::Variable),
        }
    }

    fn variable(&mut self, at: &str, name: &'t str) -> Result<usize, RuleError> {
        if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
            return Err(self.error(at, "expected an operation, a variable or a number"));
        }
        match self.names.iter().position(|&known| known == name) {
            Some(index) => Ok(index),
            None if !self.in_pattern => {
                Err(self.error(at, format!("`{name}` is not in the pattern")))
            }
            None if self.names.len() == MOST_VARIABLES => {
                Err(self.error(at, format!("a rule has at most {MOST_VARIABLES} variables")))
            }
            None => {
                self.names.push(name);
                Ok(self.names.len() - 1)
            }
        }
    }

    /// The rest of `name(...)`, after the opening bracket.
    fn call(&mut self, at: &str, name: &str) -> Result<Expression, RuleError> {
        if name == "width" && !self.in_pattern {
            let (at, name) = (self.rest, self.word());
            let variable = self.variable(at, name)?;
            return self.expect(")").map(|()| Expression::Literal(Literal::Width(variable)));
        }
        let (op, count) = match Op::from_name(name).map(|op| (op, op.form())) {
            Some((op, Form::LaneWise(classes, _))) => (op, classes.len()),
            Some((Op::Select, _)) => (Op::Select, 3),
            _ => return Err(self.error(at, format!("`{name}` is not a lane-wise operation"))),
        };
        self.operations += 1;
        if self.operations > MOST_OPERATIONS {
            return Err(self.error(at, format!("a tree has at most {MOST_OPERATIONS} operations")));
        }
        let operands = (1..=count).map(|position| {
            let operand = self.expression()?;
            self.expect(if position == count { ")" } else { "," }).map(|()| operand)
        });
        Ok(Expression::Operation(op, operands.collect::<Result<_, _>>()?))
    }
}
