//! `inline`: replaces calls by their callees' bodies, then removes the functions that are dead and
//! turns `Private` variables into locals.
//!
//! Callers come before callees, and each body is copied as it was written, so the work is in
//! proportion to the result. A call stays if:
//!
//! - its callee has no body, or is recursive;
//! - a mark of the caller, the call, the callee or a parameter would be lost;
//! - copies of its callee would take the module past [`INLINE_SIZE_LIMIT`];
//! - it is in a continue construct, and its callee can end the invocation;
//! - annotations describe only a part of its caller's or its callee's control flow;
//! - constructs would nest deeper than SPIR-V allows;
//! - joining its callee's returns would take a phi that SPIR-V forbids, such as one of images,
//!   or phis out of all proportion to the callee.

mod call_graph;
mod debug;
mod fresh;
mod marks;
mod private;
mod returns;
mod splice;
mod template;

use super::dead_globals::replace_by_no_info;
use crate::flow::phi_index::PhiIndex;
use crate::flow::prune::prune;
use crate::flow::structure::{ends_with, merges_bind};
use crate::{Context, PassError};
use call_graph::CallGraph;
use debug::DebugInfo;
use hashbrown::HashMap;
use phiweb_ir::{Function, Globals, Module, Op, Type};
use template::{CallSite, Template};

/// [`inline`] duplicates no function if that would take the module past about this many
/// instructions. Functions that are called once, and those of a few instructions, are always inlined.
pub const INLINE_SIZE_LIMIT: u64 = 500_000;

/// Room is made ahead for at most so many instructions in a module, as the calls may yet stay.
const MOST_RESERVED: u64 = 50_000;

/// SPIR-V allows 1,023 levels, and counts a little differently.
const DEEPEST_NESTING: u32 = 1000;

/// Inlines calls, up to [`INLINE_SIZE_LIMIT`]. In a module with entry points, then removes the
/// functions that none of them needs and that are not exported, and makes locals of each `Private`
/// variable through which no value passes from one call to another.
///
/// # Errors
/// Only in phiweb's commands, if memory runs short. Calls to a function that calls itself, directly or not, stay.
pub fn inline(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    let graph = CallGraph::new(module);
    let (is_chosen, sizes) = graph.choose_callees(module);
    let mut changed = is_chosen.contains(&true) && forget_mixed_structure(module, context);
    let (globals, functions) = module.parts_mut();
    let mut inliner = Inliner {
        debug: DebugInfo::new(globals),
        globals,
        context,
        is_chosen,
        templates: HashMap::new(),
        reserved: 0,
    };
    let mut is_needed = graph.roots().to_vec();
    for cycle in graph.cycles() {
        if !cycle.iter().any(|&member| is_needed[member]) {
            continue;
        }
        cycle.iter().for_each(|&member| is_needed[member] = true);
        for &caller in cycle.iter().filter(|&&member| graph.has_calls(member)) {
            // Take the body out, so that the others can be read while it is edited.
            let stand_in = Function::new(functions[caller].global(), &[], Type::VOID);
            let mut function = std::mem::replace(&mut functions[caller], stand_in);
            let expanded = inliner.expand(&mut function, sizes[caller], functions, &graph);
            graph.callees_of(&function).for_each(|(_, callee)| is_needed[callee] = true);
            functions[caller] = function;
            changed |= expanded?;
        }
    }

    let described = inliner.debug.described_functions(inliner.globals);
    for (function, _) in functions.iter().zip(&is_needed).filter(|(_, is_needed)| !**is_needed) {
        match described.get(&function.global()) {
            Some(&set) => replace_by_no_info(globals, function.global(), set),
            None => globals.remove(function.global()),
        }
        changed = true;
    }
    functions.retain(|function| {
        globals.get(function.global()).is_some_and(|it| it.signature().is_some())
    });
    Ok(private::make_locals(module, (!changed).then_some(graph), context)? | changed)
}

/// A function has all its merge annotations or none. So where some function lacks those that it would
/// need, which no valid shader does, the others lose theirs before their bodies are mixed.
fn forget_mixed_structure(module: &mut Module, context: &mut Context) -> bool {
    let is_annotated =
        |function: &Function| function.blocks().any(|at| function.merge(at).is_some());
    let is_unstructured = |function: &Function| {
        if is_annotated(function) || function.blocks().nth(1).is_none() {
            return false;
        }
        let (cfg, _, loops) = context.analyses.loops(function);
        cfg.preorder().iter().any(|&block| {
            let selects = matches!(cfg.successors(block), [then, otherwise] if then != otherwise);
            selects || ends_with(function, block, Op::Switch) || loops.depth(block) > 0
        })
    };
    let (globals, functions) = module.parts_mut();
    let is_mixed = merges_bind(globals)
        && functions.iter().any(is_annotated)
        && functions.iter().any(is_unstructured);
    if is_mixed {
        for function in functions {
            function
                .blocks()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|at| _ = function.set_merge(at, None));
        }
    }
    is_mixed
}

struct Inliner<'a> {
    globals: &'a mut Globals,
    context: &'a mut Context,
    debug: DebugInfo,
    is_chosen: Vec<bool>,
    /// By callee, and whether the call is in a continue construct.
    templates: HashMap<(usize, bool), Option<Template>>,
    reserved: u64,
}

impl Inliner<'_> {
    /// Inlines the calls in `function`, and those that this brings in.
    fn expand(
        &mut self,
        function: &mut Function,
        expected_size: u64,
        bodies: &[Function],
        graph: &CallGraph,
    ) -> Result<bool, PassError> {
        if !graph.callees_of(function).any(|(_, callee)| self.is_chosen[callee])
            || !self.globals.may_optimize(function)
            || template::is_partly_annotated(function, self.globals, self.context)
        {
            return Ok(false);
        }
        let before = function.revision();
        // This spares the arenas most of their moves, here and in the passes that follow.
        let insts = expected_size.min(MOST_RESERVED - self.reserved);
        self.reserved += insts;
        let insts = insts as usize;
        function.reserve(insts / 8, insts + insts / 4, 2 * insts);
        prune(function, &mut self.context.analyses);
        splice::hoist_entry_items(function, &self.debug);
        let mut phis = PhiIndex::default();
        let mut loses_code = false;
        // Last call first, so that a split moves only what lies between two calls.
        let mut sites: Vec<CallSite> =
            template::survey(function, self.globals, self.context, &self.debug).0;
        while let Some(site) = sites.pop() {
            let callee = function.global_of(site.call).and_then(|global| graph.position(global));
            let Some(callee) = callee.filter(|&callee| self.is_chosen[callee]) else { continue };
            if !marks::allow_call(function, self.globals, site.call, &bodies[callee]) {
                continue;
            }
            let template =
                self.templates.entry((callee, site.within_continue)).or_insert_with(|| {
                    let body = &bodies[callee];
                    Template::new(
                        body,
                        site.within_continue,
                        self.globals,
                        self.context,
                        &self.debug,
                    )
                });
            let Some(template) = template else { continue };
            if site.depth + template.depth <= DEEPEST_NESTING || template.depth == 0 {
                let copy = splice::splice(function, self.globals, &mut phis, &site, template);
                let inner = copy.call_sites(&site);
                self.debug.describe(function, self.globals, &site, &copy);
                sites.extend(inner);
                loses_code |= template.exit.is_none();
                self.context.check_room(function, self.globals)?;
            }
        }
        if loses_code {
            prune(function, &mut self.context.analyses);
        }
        Ok(function.revision() != before)
    }
}
