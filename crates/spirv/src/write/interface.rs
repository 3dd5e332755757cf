//! The global variables that an entry point uses, in its own body or through calls.
//!
//! Walking the calls anew for each entry point would be quadratic where many share their callees. So
//! each function gets a *summary*: all the variables that it reaches. One that adds nothing to a callee
//! shares that callee's summary. A walk goes through the calls only of functions without one.

use index_vec::IndexVec;
use phiweb_ir::{Global, GlobalDef, Globals, StorageClass};
use std::ops::Range;

/// The variables that summaries may copy, for each time that a function names a global. It runs out
/// only where summaries are long, and then the interfaces are too.
const BUDGET_PER_USE: usize = 16;

/// The globals that each function names.
pub struct Usage {
    named: Vec<Global>,
    ranges: IndexVec<Global, Range<usize>>,
}

impl Usage {
    pub fn new(bound: usize) -> Self {
        Self { named: Vec::new(), ranges: IndexVec::from_vec(vec![0..0; bound]) }
    }

    /// All of a function's calls must come together.
    #[inline]
    pub fn note(&mut self, function: Global, named: Global) {
        let range = &mut self.ranges[function];
        if range.end == 0 {
            range.start = self.named.len();
        }
        self.named.push(named);
        range.end = self.named.len();
    }

    fn of(&self, function: Global) -> &[Global] {
        &self.named[self.ranges[function].clone()]
    }
}

pub struct Interfaces<'a> {
    globals: &'a Globals,
    usage: Usage,
    /// From SPIR-V 1.4 an interface lists every variable, and before it only inputs and outputs.
    lists_all: bool,
    /// By function: where `pool` holds its summary, sorted.
    summaries: IndexVec<Global, Option<Range<usize>>>,
    pool: Vec<Global>,
    budget: usize,
    /// By function: the last walk that reached it, from 1.
    visits: IndexVec<Global, usize>,
    walks: usize,
}

impl<'a> Interfaces<'a> {
    pub fn new(globals: &'a Globals, usage: Usage, lists_all: bool) -> Self {
        Self {
            globals,
            lists_all,
            summaries: IndexVec::from_vec(vec![None; globals.bound()]),
            pool: Vec::new(),
            budget: BUDGET_PER_USE * usage.named.len(),
            visits: IndexVec::from_vec(vec![0; globals.bound()]),
            walks: 0,
            usage,
        }
    }

    /// The variables that belong in the interface of `entry`, in order of declaration.
    pub fn of(&mut self, entry: Global) -> Vec<Global> {
        self.walks += 1;
        let (mut variables, mut summaries) = (Vec::new(), Vec::new());
        // Each function comes twice: before its callees, and after them.
        let mut stack = vec![(entry, false)];
        while let Some((function, is_after)) = stack.pop() {
            if is_after {
                self.summaries[function] = self.summarise(function);
            } else if std::mem::replace(&mut self.visits[function], self.walks) == self.walks {
                continue;
            } else if let Some(summary) = self.summaries[function].clone() {
                summaries.push(summary);
            } else {
                stack.push((function, true));
                stack.extend(self.callees(function).map(|callee| (callee, false)));
                variables.extend(self.variables(function));
            }
        }
        summaries.sort_unstable_by_key(|summary| (summary.start, summary.end));
        summaries.dedup();
        variables.extend(summaries.into_iter().flat_map(|summary| &self.pool[summary]));
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    /// None if a callee has no summary, as in recursion, or if the budget has run out.
    fn summarise(&mut self, function: Global) -> Option<Range<usize>> {
        let parts = self.callees(function).map(|callee| self.summaries[callee].clone());
        let mut parts = parts.collect::<Option<Vec<_>>>()?;
        parts.sort_unstable_by_key(|part| (part.len(), part.start));
        parts.dedup();
        let longest = parts.pop().unwrap_or_default();
        self.budget = self.budget.checked_sub(parts.iter().map(Range::len).sum())?;
        let others = parts.into_iter().flat_map(|part| self.pool[part].iter().copied());
        let is_new = |it: &Global| self.pool[longest.clone()].binary_search(it).is_err();
        let mut summary: Vec<_> = self.variables(function).chain(others).filter(is_new).collect();
        if summary.is_empty() {
            return Some(longest);
        }
        self.budget = self.budget.checked_sub(longest.len())?;
        summary.extend(&self.pool[longest]);
        summary.sort_unstable();
        summary.dedup();
        self.pool.extend(&summary);
        Some(self.pool.len() - summary.len()..self.pool.len())
    }

    fn callees(&self, function: Global) -> impl Iterator<Item = Global> {
        let is_function =
            |&it: &Global| matches!(self.globals.get(it), Some(GlobalDef::Function(_)));
        self.usage.of(function).iter().copied().filter(is_function)
    }

    fn variables(&self, function: Global) -> impl Iterator<Item = Global> {
        self.usage.of(function).iter().copied().filter(|&global| {
            let Some(&GlobalDef::Variable(ty, _)) = self.globals.get(global) else { return false };
            let class = self.globals.pointer(ty).map(|(class, _)| class);
            self.lists_all || matches!(class, Some(StorageClass::INPUT | StorageClass::OUTPUT))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use phiweb_ir::{Signature, Type, TypeDef};
    use std::collections::BTreeSet;

    fn declare(count: usize) -> (Globals, Vec<Global>, Vec<Global>) {
        let mut globals = Globals::default();
        let pointer = globals.add_type(TypeDef::Pointer(StorageClass::INPUT, Type::F32));
        let function = GlobalDef::Function(Signature::new(Vec::new(), Type::VOID, 0));
        let variables =
            (0..count).map(|_| globals.add(GlobalDef::Variable(pointer, None))).collect();
        let functions = (0..count).map(|_| globals.add(function.clone())).collect();
        (globals, variables, functions)
    }

    #[test]
    fn summaries_give_what_a_plain_walk_gives() {
        let (globals, variables, functions) = declare(12);
        let mut state = 1usize;
        let mut below = |bound: usize| {
            state = (state * 75 + 74) % 65_537;
            state % bound
        };
        for round in 0..300 {
            let mut usage = Usage::new(globals.bound());
            for (position, &function) in functions.iter().enumerate() {
                // Every third graph may be recursive.
                let callable = if round % 3 == 0 { functions.len() } else { position };
                for _ in 0..below(3).min(callable) {
                    usage.note(function, functions[below(callable)]);
                }
                (0..below(3)).for_each(|_| usage.note(function, variables[below(12)]));
            }
            let mut interfaces = Interfaces::new(&globals, usage, false);
            interfaces.budget = below(40);
            for entry in (0..12).map(|_| functions[below(12)]) {
                let (mut reached, mut stack) = (BTreeSet::new(), vec![entry]);
                while let Some(global) = stack.pop() {
                    stack.extend(
                        interfaces.usage.of(global).iter().filter(|&&it| reached.insert(it)),
                    );
                }
                reached.retain(|global| variables.contains(global));
                assert_eq!(interfaces.of(entry), Vec::from_iter(reached), "round {round}");
            }
        }
    }

    #[test]
    fn a_chain_of_calls_is_walked_once() {
        let (globals, variables, functions) = declare(1000);
        let mut usage = Usage::new(globals.bound());
        variables[..100].iter().for_each(|&variable| usage.note(functions[0], variable));
        for pair in functions.windows(2) {
            usage.note(pair[1], pair[0]);
            usage.note(pair[1], variables[0]);
        }
        let mut interfaces = Interfaces::new(&globals, usage, false);
        assert_eq!(interfaces.of(functions[999]), variables[..100]);
        assert_eq!(interfaces.of(functions[998]), variables[..100]);
        assert_eq!((interfaces.visits[functions[997]], interfaces.pool.len()), (1, 100));
    }
}
