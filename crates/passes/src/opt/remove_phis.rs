//! Removes the phis, and the cycles of phis, that only one value flows into.
//!
//! - Sources from unreachable blocks do not count, and equal constants count as one value.
//! - `phi(x, undef)` is `x` only where `x` dominates the phi.
//! - A phi that reads or writes a register stays.

use super::sweep::{Rewrite, edit, is_plain, normalized, sweep};
use crate::{Context, PassError};
use hashbrown::HashMap;
use phiweb_cfg::Dominators;
use phiweb_core::{Edge, Origin, Variable};
use phiweb_ir::{Constant, Function, Globals, Inst, Op, Operand, Value};
use phiweb_phi::{Definition, Phi, Phis, Simplifier};

/// Keeps the time near-linear, at worst leaving the end of a long chain of swizzled phis.
const MOST_ROUNDS: usize = 8;

/// Replaces each redundant phi by the one value that reaches it.
pub fn remove_phis(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    if function.blocks().all(|block| function.phis(block).next().is_none()) {
        return Ok(false);
    }
    let (_, dominators) = context.analyses.dominators(function);
    let before = function.revision();
    for _ in 0..MOST_ROUNDS {
        if !remove_round(function, dominators) {
            break;
        }
    }
    Ok(function.revision() != before)
}

/// Says whether another round may find more: the simplifier takes a swizzled phi for a value apart.
fn remove_round(function: &mut Function, dominators: &Dominators) -> bool {
    let mut web = Web { phi_of: vec![None; function.inst_bound()], ..Web::default() };
    let mut phis = Phis::default();
    for &block in dominators.preorder() {
        for inst in function.phis(block).filter(|&inst| is_candidate(function, inst)) {
            web.phi_of[inst.index()] = Some(phis.add(block, Variable::new(0)));
            web.insts.push(inst);
        }
    }
    web.tokens.reserve(2 * web.insts.len());
    web.inputs.reserve(2 * web.insts.len());
    for index in 0..web.insts.len() {
        let sources = function.phi_sources(web.insts[index]);
        // The simplifier asks only where an edge comes from.
        let sources =
            sources.map(|(from, source)| (Edge::new(from, 0), web.definition(function, source)));
        phis.set_sources(Phi::new(index), sources);
    }
    phis.arrange(dominators.preorder());
    if !Simplifier::default().run(&mut phis, dominators, &|token| web.origin(function, token)) {
        return false;
    }
    let is_phi = |value: Value| function.defining_op(value) == Op::Phi;
    let reads_lanes_of_phi = |input: &Input| matches!(input, Input::Operand(operand) if operand.value().is_some_and(is_phi));
    let may_find_more = web.inputs.iter().any(reads_lanes_of_phi);
    sweep(function, dominators, |function, inst| {
        let phi = web.phi_of.get_mut(inst.index())?.take()?;
        match phis.resolve(Definition::Phi(phi)) {
            Definition::Phi(other) => {
                (other != phi).then(|| Rewrite::Same(web.insts[other.index()].value().into()))
            }
            Definition::Value(token) => Some(match web.inputs[token.index()] {
                Input::Constant(constant) => Rewrite::Constant(constant),
                Input::Operand(operand) => Rewrite::Same(operand),
            }),
            Definition::Undefined => Some(edit(function, inst, Op::Undef, &[], &[])),
        }
    });
    may_find_more
}

fn is_candidate(function: &Function, phi: Inst) -> bool {
    function.result(phi).is_some()
        && is_plain(function, phi)
        && function.operands(phi).iter().all(|source| source.value().is_some())
}

/// What flows into the phis from elsewhere.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Input {
    Constant(Constant),
    Operand(Operand),
}

/// The function's phis and their sources, numbered as the simplifier wants them.
#[derive(Default)]
struct Web {
    phi_of: Vec<Option<Phi>>,
    insts: Vec<Inst>,
    inputs: Vec<Input>,
    tokens: HashMap<Input, Value>,
}

impl Web {
    fn definition(&mut self, function: &Function, source: Operand) -> Definition {
        let source = normalized(function, source);
        if let Some(phi) = source.whole_value().and_then(|value| self.phi_of[value.index()]) {
            return Definition::Phi(phi);
        }
        if source.value().is_some_and(|value| function.defining_op(value) == Op::Undef) {
            return Definition::Undefined;
        }
        let input = function.constant(source).map_or(Input::Operand(source), Input::Constant);
        Definition::Value(*self.tokens.entry(input).or_insert_with(|| {
            self.inputs.push(input);
            Value::new(self.inputs.len() - 1)
        }))
    }

    fn origin(&self, function: &Function, token: Value) -> Origin {
        let Input::Operand(operand) = self.inputs[token.index()] else { return Origin::Outside };
        let block = operand.value().and_then(|value| function.block_of(Inst::defining(value)));
        block.map_or(Origin::Unknown, Origin::Block)
    }
}
