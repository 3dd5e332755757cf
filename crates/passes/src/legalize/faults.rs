//! Finding what is illegal, what it depends on, and the words for it.

use super::operands::{Offset, needs_address};
use super::resources::Resources;
use crate::flow::structure::heads_loop;
use crate::pointers::PointerUses;
use crate::{Context, PassError};
use hashbrown::HashSet;
use phiweb_ir::numbers::capability;
use phiweb_ir::{
    Arg, Block, Function, Global, GlobalDef, Globals, Inst, Op, Operand, StorageClass, TypeDef,
};

/// A message names no more resources than this.
const MOST_NAMES: usize = 4;

/// From the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Call,
    Choice,
    Variable,
    Aggregate,
    Unset,
    NoAddress,
    ConstantOffset,
    VariableOffset,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Fault {
    inst: Inst,
    cause: Cause,
}

pub(super) fn find<'a>(
    function: &'a Function,
    globals: &'a Globals,
    resources: &'a Resources,
) -> impl Iterator<Item = Fault> + 'a {
    // In a kernel, pointers are values and offsets may vary.
    let insts = globals.has_capability(capability::SHADER).then(|| function.all_insts());
    insts
        .into_iter()
        .flatten()
        .filter_map(|inst| Some(Fault { inst, cause: cause(function, globals, resources, inst)? }))
}

fn cause(
    function: &Function,
    globals: &Globals,
    resources: &Resources,
    inst: Inst,
) -> Option<Cause> {
    let ty = function.result_type(inst);
    match function.op(inst) {
        Op::Call if !is_legal_call(function, globals, resources, inst) => Some(Cause::Call),
        Op::Phi | Op::Select if resources.is_in(ty) => Some(Cause::Choice),
        Op::Variable | Op::Global if resources.is_kept_at(globals, ty) => Some(Cause::Variable),
        Op::Variable | Op::Global => {
            let (_, held) = globals.pointer(ty)?;
            let is_struct = matches!(globals.type_def(held), Some(TypeDef::Struct(_)));
            (is_struct && resources.needs_splitting(globals, held)).then_some(Cause::Aggregate)
        }
        Op::Construct | Op::Insert | Op::Extract if resources.is_in(ty) => Some(Cause::Aggregate),
        Op::Undef if resources.is_in(ty) => Some(Cause::Unset),
        Op::Carried if needs_address(function, globals, inst) => Some(Cause::NoAddress),
        Op::Carried => match Offset::of(function, globals, inst)? {
            offset if offset.is_legal => None,
            offset if offset.is_marked_constant => Some(Cause::ConstantOffset),
            _ => Some(Cause::VariableOffset),
        },
        _ => None,
    }
}

fn is_legal_call(
    function: &Function,
    globals: &Globals,
    resources: &Resources,
    call: Inst,
) -> bool {
    let callee = function.global_of(call).and_then(|callee| globals.get(callee));
    let parameters = callee.and_then(GlobalDef::signature).map_or(&[][..], |it| it.parameters());
    let is_legal = |(&argument, &parameter): (&Operand, _)| {
        let ty = function.type_of(argument);
        let is_declared =
            |value| matches!(function.defining_op(value), Op::Variable | Op::Global | Op::Param);
        ty == parameter
            && match globals.pointer(ty).filter(|_| resources.is_one(ty)) {
                None => !resources.needs_splitting(globals, ty),
                Some((StorageClass::UNIFORM_CONSTANT, _)) => true,
                Some((
                    StorageClass::FUNCTION
                    | StorageClass::PRIVATE
                    | StorageClass::WORKGROUP
                    | StorageClass::ATOMIC_COUNTER,
                    _,
                )) => argument.value().is_some_and(is_declared),
                Some(_) => false,
            }
    };
    !resources.is_in(function.result_type(call))
        && function.operands(call).iter().zip(parameters).all(is_legal)
}

/// The headers of the loops whose counters some fault depends on.
pub(super) fn loops_behind(
    function: &Function,
    globals: &Globals,
    resources: &Resources,
    context: &mut Context,
) -> HashSet<Block> {
    let cfg = context.analyses.cfg(function);
    let starts =
        find(function, globals, resources).flat_map(|fault| fault.culprits(function, globals));
    let mut headers = HashSet::new();
    visit_causes(function, globals, starts.collect(), |inst, pending| {
        let block = function.block_of(inst).filter(|_| function.op(inst) == Op::Phi);
        let Some((block, merge)) = block.map(|block| (block, function.merge(block))) else {
            return;
        };
        // Which source a phi takes, or how often a loop runs, may hang on another loop's counter.
        let mut deciders: Vec<Block> =
            cfg.predecessors(block).iter().map(|edge| edge.from()).collect();
        if let Some(merge) = merge.filter(|_| heads_loop(function, block) && headers.insert(block))
        {
            deciders.extend(cfg.predecessors(merge.block()).iter().map(|edge| edge.from()));
        }
        for decider in deciders {
            let above = cfg.predecessors(decider).first().map(|edge| edge.from());
            pending.extend(
                [Some(decider), above].into_iter().filter_map(|it| function.terminator(it?)),
            );
        }
    });
    headers
}

/// Visits `pending`, and all that their values come from. `visit` may add more.
fn visit_causes(
    function: &Function,
    globals: &Globals,
    mut pending: Vec<Inst>,
    mut visit: impl FnMut(Inst, &mut Vec<Inst>),
) {
    let mut seen = HashSet::new();
    while let Some(inst) = pending.pop() {
        if !seen.insert(inst) {
            continue;
        }
        visit(inst, &mut pending);
        pending
            .extend(function.reads(inst).filter_map(|(_, read)| read.value()).map(Inst::defining));
        let class = globals.pointer(function.result_type(inst)).map(|(class, _)| class);
        if function.op(inst) == Op::Variable
            || function.op(inst) == Op::Global && class == Some(StorageClass::PRIVATE)
        {
            let accesses = PointerUses::of(function, globals, inst.value()).accesses;
            pending.extend(accesses.iter().map(|&(access, _)| access));
        }
    }
}

impl Fault {
    pub fn rank(&self) -> impl Ord + use<> {
        self.cause
    }

    /// Vulkan's `maintenance8` allows a variable offset.
    pub fn is_allowed_by_some_devices(&self) -> bool {
        self.cause == Cause::VariableOffset
    }

    /// What would have to be known for the fault to go.
    fn culprits(self, function: &Function, globals: &Globals) -> Option<Inst> {
        match Offset::of(function, globals, self.inst) {
            Some(offset) => {
                function.operands(self.inst)[offset.position].value().map(Inst::defining)
            }
            None => Some(self.inst),
        }
    }

    pub fn report(
        &self,
        function: &Function,
        globals: &Globals,
        resources: &Resources,
    ) -> PassError {
        let involved = self.involved(function, globals, resources);
        let own = match function.global_of(self.inst) {
            Some(global) => Some(global_name(globals, global)),
            None => function.name(self.inst).map(|name| format!("`{}`", name.escape_debug())),
        };
        let own = own.unwrap_or_else(|| "a value".into());
        let what = match self.cause {
            Cause::Call => {
                format!("{own} could not be inlined, and is called with what Vulkan cannot pass")
            }
            Cause::Choice => format!("{own} is a resource that is chosen at run time"),
            Cause::Variable => {
                format!("{own} holds a resource, and which one is not known before run time")
            }
            Cause::Aggregate => {
                format!("{own} is a struct or array with a resource in it that cannot be taken out")
            }
            Cause::Unset => format!("{own} is a resource that is used but never set"),
            Cause::NoAddress => {
                "an interpolation or a texel's atomic needs the bound variable itself".into()
            }
            Cause::ConstantOffset => "a texel offset that must be constant is not".into(),
            Cause::VariableOffset => {
                "a texel offset is not constant, which takes Vulkan's maintenance8".into()
            }
        };
        let involved =
            if involved.is_empty() { String::new() } else { format!(" ({})", involved.join(", ")) };
        PassError::new(
            function,
            globals,
            format!("{}{what}{involved}", self.line(function, globals).unwrap_or_default()),
        )
    }

    /// The names of the bound resources that flow into the fault.
    fn involved(
        &self,
        function: &Function,
        globals: &Globals,
        resources: &Resources,
    ) -> Vec<String> {
        let mut found: Vec<Global> = Vec::new();
        visit_causes(function, globals, vec![self.inst], |inst, _| {
            let is_bound = |(class, held)| match class {
                StorageClass::UNIFORM_CONSTANT => resources.is_in(held),
                _ => {
                    matches!(class, StorageClass::UNIFORM | StorageClass::STORAGE_BUFFER)
                        && is_passed_on(function, resources, inst)
                }
            };
            if function.op(inst) == Op::Global
                && globals.pointer(function.result_type(inst)).is_some_and(is_bound)
            {
                found.extend(function.global_of(inst));
            }
        });
        found.sort();
        found.dedup();
        found.into_iter().take(MOST_NAMES).map(|global| global_name(globals, global)).collect()
    }

    /// "FILE:LINE: ", of the instruction or else of a user.
    fn line(&self, function: &Function, globals: &Globals) -> Option<String> {
        let users = function.uses(self.inst.value()).map(|(user, _)| user);
        let location =
            std::iter::once(self.inst).chain(users).find_map(|it| function.location(it))?;
        let GlobalDef::Carried(_, string) = globals.get(location.file())? else { return None };
        let Arg::Text(file) = string.args().first()? else { return None };
        Some(format!("{}:{}: ", file.escape_debug(), location.line()))
    }
}

/// Whether a buffer's address is itself used as a value, and not just to reach its data.
fn is_passed_on(function: &Function, resources: &Resources, address: Inst) -> bool {
    function.uses(address.value()).any(|(user, site)| match function.op(user) {
        Op::Store => function.operand_position(user, site) == Some(1),
        Op::Call => true,
        op => op != Op::AccessChain && resources.is_in(function.result_type(user)),
    })
}

fn global_name(globals: &Globals, global: Global) -> String {
    match globals.name(global).filter(|name| !name.is_empty()) {
        Some(name) => format!("`{}`", name.escape_debug()),
        None => format!("%{}", globals.spirv_id(global).map_or(global.index(), |id| id as usize)),
    }
}
