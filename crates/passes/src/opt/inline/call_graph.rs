//! Who calls whom, and which callees fit the size limit. A function is known by its position.

use super::{INLINE_SIZE_LIMIT, marks};
use crate::opt::references::{self, Mention};
use index_vec::{IndexVec, index_vec};
use phiweb_ir::{Arg, Decoration, Function, Global, Inst, Local, Module, Op};

/// A callee up to this size adds too little at each call to be worth limiting.
const TINY: u64 = 16;

#[derive(Default)]
pub(super) struct CallGraph {
    positions: IndexVec<Global, Option<u32>>,
    /// One for each call.
    callees: Vec<Vec<usize>>,
    callers_first: Vec<usize>,
    /// The function that stands for all those that both call this one and are called by it.
    cycle: Vec<usize>,
    is_recursive: Vec<bool>,
    is_root: Vec<bool>,
    is_escaping: Vec<bool>,
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let (globals, functions) = (module.globals(), module.functions());
        let mut positions = index_vec![None; globals.bound()];
        functions
            .iter()
            .zip(0..)
            .for_each(|(function, at)| positions[function.global()] = Some(at));
        let mut graph = Self { positions, ..Self::default() };
        let callees = |function| graph.callees_of(function).map(|(_, callee)| callee).collect();
        graph.callees = functions.iter().map(callees).collect();
        graph.group_cycles();
        graph.find_roots(module);
        graph
    }

    pub fn position(&self, global: Global) -> Option<usize> {
        self.positions.get(global)?.map(|position| position as usize)
    }

    /// The calls that `function` now makes to functions with bodies.
    pub fn callees_of(&self, function: &Function) -> impl Iterator<Item = (Inst, usize)> {
        let calls = function.all_insts().filter(|&inst| function.op(inst) == Op::Call);
        calls.filter_map(|call| Some((call, self.position(function.global_of(call)?)?)))
    }

    pub fn has_calls(&self, function: usize) -> bool {
        !self.callees[function].is_empty()
    }

    pub fn callers_first(&self) -> &[usize] {
        &self.callers_first
    }

    /// The same order, in groups that call each other. Without recursion each has one function.
    pub fn cycles(&self) -> impl Iterator<Item = &[usize]> {
        self.callers_first.chunk_by(|&a, &b| self.cycle[a] == self.cycle[b])
    }

    pub fn is_recursive(&self, function: usize) -> bool {
        self.is_recursive[function]
    }

    /// For each function, whether it must stay even if nothing calls it.
    pub fn roots(&self) -> &[bool] {
        &self.is_root
    }

    /// Whether the function may be run by something other than a call or an entry point.
    pub fn is_escaping(&self, function: usize) -> bool {
        self.is_escaping[function]
    }

    /// Reverse postorder.
    fn sort(&self) -> Vec<usize> {
        let count = self.callees.len();
        let mut is_seen = vec![false; count];
        let (mut order, mut path) = (Vec::with_capacity(count), Vec::new());
        for start in 0..count {
            if !std::mem::replace(&mut is_seen[start], true) {
                path.push((start, self.callees[start].iter()));
            }
            while let Some((caller, callees)) = path.last_mut() {
                match callees.next() {
                    Some(&callee) if is_seen[callee] => {}
                    Some(&callee) => {
                        is_seen[callee] = true;
                        path.push((callee, self.callees[callee].iter()));
                    }
                    None => {
                        order.push(*caller);
                        path.pop();
                    }
                }
            }
        }
        order.reverse();
        order
    }

    /// Kosaraju's algorithm. It lists the functions of a cycle together, after their other callers.
    fn group_cycles(&mut self) {
        let count = self.callees.len();
        let mut callers = vec![Vec::new(); count];
        for (caller, callees) in self.callees.iter().enumerate() {
            callees.iter().for_each(|&callee| callers[callee].push(caller));
        }
        let (mut cycle, mut order) = (vec![None; count], Vec::with_capacity(count));
        for first in self.sort() {
            let mut pending = vec![first];
            while let Some(member) = pending.pop() {
                if cycle[member].is_none() {
                    cycle[member] = Some(first);
                    order.push(member);
                    pending.extend(&callers[member]);
                }
            }
        }
        let calls_own_cycle = |at: usize| self.callees[at].iter().any(|&to| cycle[to] == cycle[at]);
        self.is_recursive = (0..count).map(calls_own_cycle).collect();
        (self.cycle, self.callers_first) = (cycle.into_iter().flatten().collect(), order);
    }

    fn find_roots(&mut self, module: &Module) {
        let (globals, functions) = (module.globals(), module.functions());
        let all_escape =
            globals.hidden_id_bound().is_some() || globals.entry_points().next().is_none();
        let escapes =
            |function: &Function| all_escape || references::is_linked(globals, function.global());
        let mut is_escaping: Vec<bool> = functions.iter().map(escapes).collect();
        let note = |marks: &mut [bool], mention: Mention| {
            if let Mention::Global(global) = mention
                && let Some(position) = self.position(global)
            {
                marks[position] = true;
            }
        };
        let debug = super::debug::DebugInfo::new(globals);
        for (global, _) in globals.iter() {
            if debug.set_of_function_record(globals, global).is_none() {
                references::in_global(globals, global, &mut |mention| {
                    note(&mut is_escaping, mention)
                });
            }
        }
        for function in functions {
            let (own, mut own_mentions) = (function.global(), 0);
            references::around_code(function, &mut |mention| match mention {
                Mention::Global(global) if global == own => own_mentions += 1,
                _ => note(&mut is_escaping, mention),
            });
            // A debug definition names the function that it is in, but is left out of copies.
            let definitions =
                function.all_insts().filter(|&inst| debug.defines_function(function, inst));
            let dropped = definitions
                .flat_map(|inst| function.carried_args(inst))
                .filter(|arg| arg.global() == Some(own));
            if own_mentions > 0 && own_mentions > dropped.count() {
                note(&mut is_escaping, Mention::Global(own));
            }
        }
        let mut is_root = is_escaping.clone();
        references::in_directives(globals, &mut |mention| note(&mut is_root, mention));
        (self.is_root, self.is_escaping) = (is_root, is_escaping);
    }

    /// For each function, whether calls to it are to be inlined, and about how large its own inlining
    /// makes it. The innermost have first claim.
    pub fn choose_callees(&self, module: &Module) -> (Vec<bool>, Vec<u64>) {
        let (globals, functions) = (module.globals(), module.functions());
        let (mut calls, mut sizes) = (vec![0u64; functions.len()], vec![0u64; functions.len()]);
        for &caller in &self.callers_first {
            if self.is_root[caller] || self.is_recursive[caller] || calls[caller] > 0 {
                self.callees[caller].iter().for_each(|&callee| calls[callee] += 1);
                sizes[caller] = size(&functions[caller]);
            }
        }
        let mut total: u64 = sizes.iter().sum();
        let mut is_chosen = vec![false; functions.len()];
        for &at in self.callers_first.iter().rev() {
            let chosen = self.callees[at].iter().filter(|&&callee| is_chosen[callee]);
            sizes[at] = chosen.fold(sizes[at], |sum, &callee| sum.saturating_add(sizes[callee]));
            let more_copies = calls[at].saturating_sub(u64::from(!self.is_root[at]));
            let new_total = total.saturating_add(more_copies.saturating_mul(sizes[at]));
            let fits = more_copies == 0 || sizes[at] <= TINY || new_total <= INLINE_SIZE_LIMIT;
            if fits && !self.is_recursive[at] && marks::allow_callee(&functions[at], globals) {
                (is_chosen[at], total) = (true, new_total);
            }
        }
        (is_chosen, sizes)
    }
}

/// The number of instructions, where a very wide one, or a long annotation, counts as several.
fn size(function: &Function) -> u64 {
    let annotation_words = |local: Local| {
        let args = function.decorations(local).iter().flat_map(Decoration::args);
        let texts = args.map(|arg| if let Arg::Text(text) = arg { 4 + text.len() / 4 } else { 4 });
        let name = function.name(local).map_or(0, |name| name.len() / 4);
        name + 8 * function.decorations(local).len() + texts.sum::<usize>()
    };
    let of_insts = function.all_insts().map(|inst| {
        let words = function.operands(inst).len() + function.words(inst).len();
        1 + (words + annotation_words(inst.into())) / 16
    });
    let of_registers = function.registers().map(|it| 1 + annotation_words(it.into()) / 16);
    let of_blocks = function.blocks().map(|block| {
        let control = function.merge(block).map_or(0, |merge| merge.control().len());
        (control + annotation_words(block.into())) / 16
    });
    of_insts.chain(of_registers).chain(of_blocks).sum::<usize>() as u64
}
