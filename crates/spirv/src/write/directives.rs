//! Capabilities, entry points and the other instructions that open a module.

use super::Writer;

use super::stream::push_text;
use crate::grammar::{Section, op};
use crate::numbers::capability;
use index_vec::IndexVec;
use phiweb_ir::numbers::linkage_type::{EXPORT, IMPORT};
use phiweb_ir::numbers::{addressing_model, memory_model};
use phiweb_ir::reach::Reach;
use phiweb_ir::{Arg, Carried, Decoration, Global, GlobalDef, Globals, Module, StorageClass};

const SHADER_MODELS: [u32; 2] = [addressing_model::LOGICAL, memory_model::GLSL450];
const KERNEL_MODELS: [u32; 2] = [addressing_model::PHYSICAL64, memory_model::OPEN_CL];

/// Many entry points that each use many variables, and list none, would take quadratic space.
const MOST_ENTRY_POINT_WORDS: usize = 1 << 26;

/// From SPIR-V 1.4 an interface lists every variable, and before it only inputs and outputs.
fn belongs_in_interface(globals: &Globals, version: (u8, u8), global: Global) -> bool {
    let Some(&GlobalDef::Variable(ty, _)) = globals.get(global) else { return false };
    let class = globals.pointer(ty).map(|(class, _)| class);
    version >= (1, 4) || matches!(class, Some(StorageClass::INPUT | StorageClass::OUTPUT))
}

fn has_memory_model(globals: &Globals) -> bool {
    globals.directives().iter().any(|directive| directive.opcode() == op::MEMORY_MODEL)
}

pub fn has_extension(globals: &Globals, name: &str) -> bool {
    globals.directives().iter().any(|directive| {
        directive.opcode() == op::EXTENSION
            && matches!(directive.args(), [Arg::Text(text)] if &**text == name)
    })
}

/// Where the module does not say, it is a kernel if it branches without the merges that shaders need.
pub fn is_kernel(module: &Module) -> bool {
    let globals = module.globals();
    if globals.has_capability(capability::KERNEL) {
        return true;
    }
    let mut functions = module.functions().iter();
    !has_memory_model(globals)
        && !globals.has_capability(capability::SHADER)
        && globals.entry_points().next().is_none()
        && functions.any(|function| {
            let may_need_merge = |block| {
                let mut targets = function.successors(block);
                targets.len() > 1 || targets.any(|target| target <= block)
            };
            function.blocks().any(may_need_merge)
                && function.blocks().all(|block| function.merge(block).is_none())
        })
}

impl Writer<'_> {
    pub(super) fn add_missing_memory_model(&mut self) {
        if !has_memory_model(self.globals) {
            let (needed, models): (&[u32], _) = match self.is_kernel {
                true => (&[capability::KERNEL, capability::ADDRESSES], KERNEL_MODELS),
                false => (&[capability::SHADER], SHADER_MODELS),
            };
            needed.iter().for_each(|&needed| self.require(needed));
            self.section(Section::MemoryModel).push(op::MEMORY_MODEL, models, &[]);
        }
    }

    pub(super) fn write_directives(&mut self, module: &Module) {
        let (mut section, mut words) = (Section::Capabilities, Vec::new());
        let mut visits = IndexVec::from_vec(vec![usize::MAX; self.globals.bound()]);
        let (globals, version) = (self.globals, self.version);
        let is_listed = |global| belongs_in_interface(globals, version, global);
        let mut interfaces = Reach::new(std::mem::take(&mut self.usage), is_listed);
        for (visit, directive) in self.globals.directives().iter().enumerate() {
            // One that is not known stays behind the one before it.
            section = Section::of(directive.opcode()).unwrap_or(section);
            words.clear();
            if directive.opcode() == op::ENTRY_POINT {
                self.push_entry_point(directive, &mut interfaces, &mut words, |global| {
                    std::mem::replace(&mut visits[global], visit) != visit
                });
            } else {
                self.push_args(directive, &mut words);
            }
            self.section(section).push(directive.opcode(), [], &words);
            if self.section(Section::EntryPoints).words.len() > MOST_ENTRY_POINT_WORDS {
                return self.fail("its entry points' interfaces would take more than 256 MiB");
            }
        }
        if self.globals.spirv_version().is_none() || !has_memory_model(self.globals) {
            self.link(module);
        }
        for added in std::mem::take(&mut self.shared.added_capabilities) {
            self.section(Section::Capabilities).push(op::CAPABILITY, [added], &[]);
            if let Some((_, extension)) = capability::EXTENSIONS.iter().find(|it| it.0 == added) {
                self.add_extension(extension);
            }
        }
        if self.shared.has_forward_references {
            self.add_extension("SPV_KHR_relaxed_extended_instruction");
        }
    }

    fn add_extension(&mut self, name: &str) {
        if !has_extension(self.globals, name) {
            let mut words = Vec::new();
            push_text(&mut words, name);
            self.section(Section::Extensions).push(op::EXTENSION, [], &words);
        }
    }

    /// Keeps the interface that is listed, and adds the variables that are used but missing.
    fn push_entry_point(
        &mut self,
        entry_point: &Carried,
        interfaces: &mut Reach<impl Fn(Global) -> bool>,
        words: &mut Vec<u32>,
        mut is_new: impl FnMut(Global) -> bool,
    ) {
        let globals = self.globals;
        let mut functions = Vec::new();
        for arg in entry_point.args() {
            match arg.global().map(|global| (global, globals.get(global))) {
                Some((global, Some(def))) if is_new(global) => {
                    functions.extend(def.signature().and(Some(global)));
                    self.push_arg(arg, words);
                }
                Some(_) => {}
                None => self.push_arg(arg, words),
            }
        }
        if functions.is_empty() {
            self.fail("an entry point has no function");
        }
        for variable in functions.into_iter().flat_map(|function| interfaces.of(function)) {
            if is_new(variable) {
                words.push(self.global_id(variable));
            }
        }
    }

    /// Imports the functions that have no body, and exports the others if there is no entry point.
    fn link(&mut self, module: &Module) {
        let globals = self.globals;
        let is_library = globals.entry_points().next().is_none();
        let defined: hashbrown::HashSet<Global> =
            module.functions().iter().map(|function| function.global()).collect();
        for (global, _) in globals.iter().filter(|(_, def)| matches!(def, GlobalDef::Function(_))) {
            let linkage = if defined.contains(&global) { EXPORT } else { IMPORT };
            let is_linked = globals.decoration(global, Decoration::LINKAGE_ATTRIBUTES).is_some();
            if !is_linked && (is_library || linkage == IMPORT) {
                let name =
                    globals.name(global).map_or_else(|| format!("{global:?}"), str::to_owned);
                let (id, args) =
                    (self.global_id(global), [Arg::Text(name.into()), Arg::Word(linkage)]);
                self.decorate(id, None, Decoration::LINKAGE_ATTRIBUTES, &args);
            }
            if is_linked || linkage == IMPORT {
                self.require(capability::LINKAGE);
            }
        }
        if is_library {
            self.require(capability::LINKAGE);
        }
    }
}
