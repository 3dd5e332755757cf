//! Search and replace over expression trees, by a table of rules, and folding of composites.
//!
//! - Patterns are matched through swizzles, and with commutative operands in either order.
//! - A built-in rule keeps every bit of a defined result: signed zeros, infinities and NaNs too.
//! - No rule looks through a decorated instruction, or applies to floats that are flushed or rounded
//!   other than to nearest.

mod aggregates;
mod chains;
mod lanes;
mod replace;
mod rule;
mod search;
mod table;
#[cfg(test)]
mod tests;

pub(super) use aggregates::logical_original;
pub use rule::{Rule, RuleError};

use super::sweep::{Rewrite, is_plain, sweep};
use crate::{Context, PassError};
use phiweb_ir::numbers::op;
use phiweb_ir::{Form, Function, Globals, Inst, Op, Operand, eval};
use replace::Replacement;
use rule::{Expression, Literal, MOST_VARIABLES};
use std::sync::{LazyLock, OnceLock};

/// Applies the built-in [`Rules`], folds extracts, inserts, constructs and shuffles, and joins access chains.
pub fn algebraic(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    Rules::built_in().apply(function, globals, context)
}

/// A table of [`Rule`]s. The first that applies to an instruction wins.
///
/// ```
/// use phiweb_ir::{Builder, Cursor, Module, Op, Type};
/// use phiweb_passes::{Context, opt::Rules};
///
/// let mut rules = Rules::built_in().clone();
/// rules.add("iadd(a, a) => ishl(a, 1)".parse()?);
///
/// let mut module = Module::new();
/// let function = module.add_function("double", &[Type::I32], Type::I32);
/// let (x, entry) = (function.parameters()[0], function.entry());
/// let mut build = Builder::new(function, Cursor::End(entry));
/// let sum = build.op(Op::IAdd, Type::I32, &[x.into(), x.into()]);
/// build.ret(Some(sum.into()));
///
/// let (globals, functions) = module.parts_mut();
/// assert!(rules.apply(&mut functions[0], globals, &mut Context::new())?);
/// assert_eq!(functions[0].defining_op(sum), Op::IShl);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rules {
    /// The built-in rules, or none. Each is read when its root is first met, which spares small runs.
    texts: &'static [&'static str],
    /// By the operation at the root: each rule, with the operations that must define the root's operands.
    by_root: Vec<OnceLock<Vec<(OpSet, Rule)>>>,
}

/// A quick filter: bits may be shared, which only lets more rules through to the search.
type OpSet = u64;

/// The bits from here on tell numbers apart. Those below [`REPEATS`] stand for operations.
const FIRST_NUMBER: u32 = 48;

/// Nothing for an operation that no pattern can hold.
#[inline]
fn bit(op: Op) -> OpSet {
    OpSet::from(is_in_patterns(op)) << (1 + op as u32 % (FIRST_NUMBER - 2))
}

#[inline]
fn is_in_patterns(op: Op) -> bool {
    op == Op::Select || matches!(op.form(), Form::LaneWise(..))
}

const CONSTANT: OpSet = 1;

/// Tells small integers apart, so that `iadd(a, 0)` is not tried on every sum with a constant.
fn low_bits(number: u64) -> OpSet {
    1 << (FIRST_NUMBER + number as u32 % (OpSet::BITS - FIRST_NUMBER))
}

/// The same for floats.
fn float_bits(number: f64) -> OpSet {
    /// Any odd number with well mixed bits: the top of the product depends on all of `number`.
    const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    low_bits((number.to_bits() >> 32).wrapping_mul(MIXER) >> 60)
}

/// Two operands may be the same, as `isub(a, a)` needs.
const REPEATS: OpSet = 1 << (FIRST_NUMBER - 1);

/// What rules may need of an operand.
#[inline(always)]
fn offers(function: &Function, operand: Operand) -> OpSet {
    let Some(definition) = operand.value().map(Inst::defining) else { return 0 };
    match function.op(definition) {
        Op::Const => {
            let halves = &function.words(definition)[2 * operand.swizzle().lane(0)..];
            let lane = u64::from(halves[0]) | u64::from(halves[1]) << 32;
            let ty = function.result_type(definition);
            let number = match eval::to_f64(ty, lane) {
                Some(float) => float_bits(float),
                None if lane == 1 && ty.is_bool() => low_bits(u64::MAX),
                None => low_bits(lane),
            };
            CONSTANT | number
        }
        op => bit(op),
    }
}

/// What rules may need of the operands of `inst`.
#[inline]
fn all_offers(function: &Function, inst: Inst) -> OpSet {
    let operands = function.operands(inst);
    operands.iter().enumerate().fold(0, |has, (position, &operand)| {
        let offered = offers(function, operand);
        // Equal constants count as the same operand.
        let repeats = has & offered & CONSTANT != 0 || operands[..position].contains(&operand);
        has | offered | if repeats { REPEATS } else { 0 }
    })
}

fn with_needs(rule: Rule) -> (OpSet, Rule) {
    let mut is_met = [false; MOST_VARIABLES];
    let needs = rule.operands.iter().fold(0, |needs, operand| match *operand {
        Expression::Variable(it) if std::mem::replace(&mut is_met[it], true) => needs | REPEATS,
        Expression::Variable(_) => needs,
        Expression::Literal(Literal::Int(number)) => needs | low_bits(number as u64),
        Expression::Literal(Literal::Bool(truth)) => needs | low_bits(u64::MAX * u64::from(truth)),
        Expression::Literal(Literal::Float(number)) => needs | float_bits(number),
        Expression::ConstantVariable(_) | Expression::Literal(_) => needs | CONSTANT,
        Expression::Operation(op, _) => needs | bit(op),
    });
    (needs, rule)
}

/// What `inst` casts back to its first type. Casts to and from pointers are carried, so no rule sees them.
#[inline(never)]
fn before_round_trip(function: &Function, inst: Inst) -> Option<Operand> {
    let cast = |inst: Inst| {
        function
            .carried_opcode(inst)
            .filter(|&it| it == op::BITCAST && is_plain(function, inst))?;
        function.operands(inst).first().copied()
    };
    let source = cast(Inst::defining(cast(inst)?.whole_value()?))?;
    (source.value().is_some() && function.type_of(source) == function.result_type(inst))
        .then_some(source)
}

/// No rules.
impl Default for Rules {
    fn default() -> Self {
        Self { texts: &[], by_root: vec![OnceLock::new(); Op::ALL.len()] }
    }
}

impl Rules {
    /// The rules that [`algebraic`] applies. Clone them to add your own.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Rules> = LazyLock::new(|| Rules::from_texts(table::RULES));
        &BUILT_IN
    }

    pub(super) fn from_texts(texts: &'static [&'static str]) -> Self {
        Self { texts, ..Self::default() }
    }

    /// Adds a rule after the others. Nothing checks that it is true.
    pub fn add(&mut self, rule: Rule) {
        let root = rule.root;
        let mut rules = self.by_root[root as usize].take().unwrap_or_else(|| self.read_texts(root));
        rules.push(with_needs(rule));
        self.by_root[root as usize] = rules.into();
    }

    fn read_texts(&self, root: Op) -> Vec<(OpSet, Rule)> {
        let has_root =
            |text: &&&str| text.strip_prefix(root.name()).is_some_and(|rest| rest.starts_with('('));
        let rules = self.texts.iter().filter(has_root).map(|text| text.parse());
        rules.map(|rule| with_needs(rule.expect("the built-in rules are well formed"))).collect()
    }

    /// Runs [`algebraic`] with these rules. It ends even if they undo each other.
    pub fn apply(
        &self,
        function: &mut Function,
        globals: &Globals,
        context: &mut Context,
    ) -> Result<bool, PassError> {
        if !globals.may_optimize(function) {
            return Ok(false);
        }
        let (_, dominators) = context.analyses.dominators(function);
        Ok(sweep(function, dominators, |function, inst| self.rewrite(function, globals, inst)))
    }

    #[inline(always)]
    pub(super) fn rewrite(
        &self,
        function: &mut Function,
        globals: &Globals,
        inst: Inst,
    ) -> Option<Rewrite> {
        if function.op(inst) == Op::AccessChain
            && let Some(joined) = chains::join(function, inst)
        {
            return Some(joined);
        }
        if function.operands(inst).is_empty() || !is_plain(function, inst) {
            return None;
        }
        lanes::shorten_operands(function, globals, inst);
        let ty = function.result_type(inst);
        if function.op(inst).is_carried()
            && let Some(source) = before_round_trip(function, inst)
        {
            return Some(Rewrite::Same(source));
        }
        if !ty.is_numeric() || function.op(inst) == Op::Extract {
            return aggregates::fold(function, globals, inst);
        }
        if !globals.allows_phi(ty) {
            return None;
        }
        match self.rewrite_by_table(function, globals, inst) {
            None => lanes::fold(function, inst),
            found => found,
        }
    }

    /// Applies a rule to a plain instruction, and folds no composite.
    #[inline(always)]
    pub(super) fn rewrite_by_table(
        &self,
        function: &mut Function,
        globals: &Globals,
        inst: Inst,
    ) -> Option<Rewrite> {
        if !is_in_patterns(function.op(inst)) {
            return None;
        }
        Some(self.find(function, globals, inst)?.apply(function, inst))
    }

    #[inline(never)]
    fn find(&self, function: &Function, globals: &Globals, inst: Inst) -> Option<Replacement> {
        let root = function.op(inst);
        let rules = self.by_root[root as usize].get_or_init(|| self.read_texts(root));
        if rules.is_empty() {
            return None;
        }
        let has = all_offers(function, inst);
        rules.iter().filter(|(needs, _)| needs & !has == 0).find_map(|(_, rule)| {
            search::search(function, rule, inst, |found| {
                Replacement::plan(function, globals, rule, found, inst)
            })
        })
    }
}
