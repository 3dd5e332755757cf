//! The IR to SPIR-V: the globals, then each function, then the directives, which depend on both.

mod annotations;
mod body;
mod control;
mod debug_reads;
mod directives;
mod globals;
mod handles;
mod instructions;

mod lanes;
mod on_demand;
mod operands;
mod order;
mod plain_types;
mod refused_constants;
mod stream;
mod swizzles;

use crate::WriteError;
use crate::grammar::{Section, op};
use crate::numbers::{HEADER_WORDS, MAGIC, capability};
use globals::GlobalState;
use index_vec::IndexVec;

use on_demand::Shared;
use phiweb_ir::reach::Mentions;
use phiweb_ir::room::Room;
use phiweb_ir::{Function, Global, GlobalDef, Globals, Module, Printer};
use std::convert::Infallible;
use stream::Stream;

/// The first version that can select between any two values, as the IR can.
const DEFAULT_VERSION: (u8, u8) = (1, 4);

/// Writing a function takes at most this many times its footprint.
const WORKING_MEMORY: usize = 3;

/// Writes a verified module as SPIR-V words.
///
/// Registers become `Function` variables. A module that did not come from SPIR-V gets a header, and
/// unless it has an entry point it exports its functions.
///
/// # Errors
/// If the module holds what SPIR-V cannot express, such as `emit` or a back end's intrinsics.
///
/// # Panics
/// Perhaps, if the module would not pass `phiweb_check::verify`.
pub fn write(module: &Module) -> Result<Vec<u32>, WriteError> {
    let words = module.functions().iter().map(|function| 4 * function.inst_bound()).sum();
    let Ok(written) = write_with_rest::<Infallible>(module, None, words, || unreachable!());
    written
}

/// [`write`], for a module that lacks the bodies from `first_unread` on. `next_body` gives each of
/// those in turn, or stops the writing.
pub(crate) fn write_with_rest<Stop>(
    module: &Module,
    first_unread: Option<Global>,
    expected_words: usize,
    next_body: impl FnMut() -> Result<Function, Stop>,
) -> Result<Result<Vec<u32>, WriteError>, Stop> {
    let mut writer = Writer::new(module);
    let late = writer.write_declarations();
    // Only a guess. What is needed is asked for function by function.
    _ = writer.section(Section::Functions).words.try_reserve(expected_words);
    writer.write_functions(module, &late, first_unread, next_body)?;
    writer.write_directives(module);
    Ok(writer.finish())
}

/// The module being written.
struct Writer<'m> {
    globals: &'m Globals,
    version: (u8, u8),
    /// Kernels have no signed types, and no decorations for precision.
    is_kernel: bool,
    allows_string_decorations: bool,
    allows_wrap_flags: bool,
    has_untyped_pointers: bool,
    next_id: u32,
    states: IndexVec<Global, GlobalState>,
    sections: [Stream; Section::COUNT],
    shared: Shared,
    usage: Mentions,
    /// The least limit on vertices, and on primitives, that any mesh shader states.
    mesh_limits: [u32; 2],
    /// The global being written, for messages.
    current: Option<Global>,
    /// The first. Writing goes on after it, with nonsense ids.
    error: Option<WriteError>,
}

impl<'m> Writer<'m> {
    fn new(module: &'m Module) -> Self {
        let globals = module.globals();
        let mut writer = Self {
            globals,
            version: globals.spirv_version().unwrap_or(DEFAULT_VERSION),
            is_kernel: directives::is_kernel(module),
            allows_string_decorations: has_feature(
                globals,
                (1, 4),
                &["SPV_GOOGLE_decorate_string", "SPV_GOOGLE_hlsl_functionality1"],
            ),
            allows_wrap_flags: has_feature(
                globals,
                (1, 4),
                &["SPV_KHR_no_integer_wrap_decoration"],
            ),
            has_untyped_pointers: globals.has_capability(capability::UNTYPED_POINTERS_KHR),
            next_id: globals.hidden_id_bound().unwrap_or(1).max(1),
            states: IndexVec::from_vec(vec![GlobalState::default(); globals.bound()]),
            sections: Default::default(),
            shared: Shared::default(),
            usage: Mentions::new(globals.bound()),
            mesh_limits: refused_constants::mesh_limits(globals),
            current: None,
            error: None,
        };
        writer.keep_hidden_ids();
        writer
    }

    #[inline]
    fn fresh_id(&mut self) -> u32 {
        self.next_id = self.next_id.saturating_add(1);
        self.next_id - 1
    }

    #[inline]
    fn section(&mut self, section: Section) -> &mut Stream {
        &mut self.sections[section as usize]
    }

    #[cold]
    fn fail(&mut self, cause: impl std::fmt::Display) {
        if self.error.is_none() {
            let name = |global| Printer::new(self.globals).global(global).to_string();
            let place = self.current.map_or_else(|| "the module".to_owned(), name);
            self.error = Some(WriteError { place, cause: cause.to_string() });
        }
    }

    fn check_lengths(&mut self) {
        if let Some(opcode) = self.sections.iter().find_map(Stream::overlong) {
            let name = crate::grammar::name(opcode);
            self.fail(format!("an {name} would be longer than SPIR-V's limit of 65535 words"));
        }
    }

    /// Writes the imported functions, then the others with the `late` globals in their places.
    fn write_functions<Stop>(
        &mut self,
        module: &'m Module,
        late: &[Global],
        first_unread: Option<Global>,
        mut next_body: impl FnMut() -> Result<Function, Stop>,
    ) -> Result<(), Stop> {
        let mut bodies: IndexVec<Global, _> = IndexVec::from_vec(vec![None; self.states.len()]);
        for function in module.functions() {
            bodies[function.global()] = Some(function);
        }
        let is_unread = |global: Global| first_unread.is_some_and(|first| global >= first);
        let globals = self.globals;
        let is_import = |&global: &Global| match globals.get(global) {
            Some(GlobalDef::OpaqueFunction(_, words)) => !stream::holds(words, op::LABEL),
            Some(GlobalDef::Function(_)) => bodies[global].is_none() && !is_unread(global),
            _ => false,
        };
        let (imports, others): (Vec<Global>, Vec<Global>) =
            late.iter().copied().partition(is_import);
        let (mut scratch, mut room) = (body::Scratch::default(), Room::default());
        for global in imports.into_iter().chain(others) {
            self.current = Some(global);
            let is_function = matches!(globals.get(global), Some(GlobalDef::Function(_)));
            let is_next = is_function && bodies[global].is_none() && is_unread(global);
            let next = is_next.then(&mut next_body).transpose()?;
            match (globals.get(global), bodies[global].or(next.as_ref())) {
                (_, Some(function)) => self.write_body(function, &mut scratch, &mut room),
                (Some(GlobalDef::Function(signature)), None) => {
                    self.write_import(global, signature)
                }
                _ => self.write_global(global, Section::Functions),
            }
            self.check_lengths();
        }
        self.current = None;
        Ok(())
    }

    fn write_body(&mut self, function: &Function, scratch: &mut body::Scratch, room: &mut Room) {
        /// More than the bodies between two checks for room can take.
        const NEARLY_FULL: usize = 8 << 20;
        // What is written so far doubles when it is full.
        let words = &self.section(Section::Functions).words;
        let [used, held] = [words.len(), words.capacity()].map(|it| it * size_of::<u32>());
        let may_double = held - used < NEARLY_FULL + function.footprint();
        match room.check(function, WORKING_MEMORY, if may_double { held } else { 0 }) {
            Ok(()) => body::write(self, scratch, function),
            Err(lack) => self.fail(lack),
        }
        room.release();
    }

    fn finish(mut self) -> Result<Vec<u32>, WriteError> {
        if self.next_id == u32::MAX {
            self.fail("it has too many ids");
        }
        self.check_lengths();
        self.section(Section::Declarations).locate(None);
        if let Some(error) = self.error {
            return Err(error);
        }
        let version = u32::from_be_bytes([0, self.version.0, self.version.1, 0]);
        let header: [u32; HEADER_WORDS] =
            [MAGIC, version, self.globals.spirv_generator(), self.next_id, 0];
        let [early @ .., functions] = self.sections;
        let parts = early.iter().map(|section| &section.words[..]);
        let front = std::iter::once(&header[..]).chain(parts).collect::<Vec<_>>().concat();
        let mut words = functions.words;
        words.reserve_exact(front.len());
        words.splice(0..0, front);
        Ok(words)
    }

    fn is_shader(&self) -> bool {
        !self.is_kernel || self.declares(capability::SHADER)
    }

    /// Whether the module has a capability: listed, implied by another, or added by the writer.
    fn declares(&self, capability: u32) -> bool {
        self.shared.added_capabilities.contains(&capability)
            || self.globals.has_capability(capability)
    }
}

/// Whether the module may use what SPIR-V has from `version`, and before it in these extensions.
fn has_feature(globals: &Globals, version: (u8, u8), extensions: &[&str]) -> bool {
    globals.spirv_version().unwrap_or(DEFAULT_VERSION) >= version
        || extensions.iter().any(|name| directives::has_extension(globals, name))
}
