//! Names and decorations. No decoration is written twice on an id.

use super::Writer;
use super::stream::push_text;
use crate::grammar::{Section, op};
use crate::numbers::{FLAG_DECORATIONS, capability, decoration};
use hashbrown::HashSet;
use phiweb_ir::{Arg, Decoration, Flags, Function, Global, GlobalDef, Local};

/// The decorations that SPIR-V has, each once.
fn distinct(decorations: &[Decoration]) -> impl Iterator<Item = &Decoration> {
    const WORTH_HASHING: usize = 32;
    let mut seen = None;
    let first =
        decorations.iter().enumerate().filter(move |&(position, it)| match decorations.len() {
            WORTH_HASHING.. => seen.get_or_insert_with(HashSet::new).insert(it),
            _ => !decorations[..position].contains(it),
        });
    first.map(|(_, it)| it).filter(|it| it.kind() != Decoration::SOURCE_LINE)
}

impl Writer<'_> {
    pub(super) fn name(&mut self, id: u32, member: Option<u32>, name: &str) {
        let mut words = std::mem::take(&mut self.shared.spare_words);
        words.clear();
        words.extend(member);
        push_text(&mut words, name);
        let opcode = if member.is_some() { op::MEMBER_NAME } else { op::NAME };
        self.section(Section::Names).push(opcode, [id], &words);
        self.shared.spare_words = words;
    }

    pub(super) fn decorate(&mut self, id: u32, member: Option<u32>, kind: u32, args: &[Arg]) {
        let takes_ids = args.iter().any(|arg| matches!(arg, Arg::Global(_) | Arg::Type(_)));
        // Where `OpDecorateString` is missing, `OpDecorate` takes the text.
        let takes_text = self.allows_string_decorations
            && matches!(kind, decoration::USER_SEMANTIC | decoration::USER_TYPE_GOOGLE);
        let opcode = match (member, takes_ids, takes_text) {
            (None, true, _) => op::DECORATE_ID,
            (None, _, true) => op::DECORATE_STRING,
            (None, ..) => op::DECORATE,
            (_, true, _) => op::MEMBER_DECORATE_ID_EXT,
            (_, _, true) => op::MEMBER_DECORATE_STRING,
            _ => op::MEMBER_DECORATE,
        };
        let mut words = std::mem::take(&mut self.shared.spare_words);
        words.clear();
        words.extend(member.into_iter().chain([kind]));
        for arg in args {
            match arg {
                // A decoration comes before every type, so none needs announcing.
                Arg::Type(ty) => words.push(self.type_id(*ty)),
                _ => self.push_arg(arg, &mut words),
            }
        }
        self.section(Section::Annotations).push(opcode, [id], &words);
        self.shared.spare_words = words;
    }

    pub(super) fn annotate_global(&mut self, global: Global, id: u32) {
        let globals = self.globals;
        // A function's members are its parameters.
        let has_members = !matches!(globals.get(global), Some(GlobalDef::Function(_)));
        if let Some(name) = globals.name(global) {
            self.name(id, None, name);
        }
        for (member, name) in globals.member_names(global).filter(|_| has_members) {
            self.name(id, Some(member), name);
        }
        for found in distinct(globals.decorations(global)) {
            if has_members || found.member().is_none() {
                self.decorate(id, found.member(), found.kind(), found.args());
            }
        }
    }

    pub(super) fn annotate_parameters(&mut self, import: Global, ids: &[u32]) {
        let globals = self.globals;
        let id_of = |position: u32| ids.get(position as usize).copied();
        for (position, name) in globals.member_names(import) {
            id_of(position).inspect(|&id| self.name(id, None, name));
        }
        for found in distinct(globals.decorations(import)) {
            let id = found.member().and_then(id_of);
            id.inspect(|&id| self.decorate(id, None, found.kind(), found.args()));
        }
    }

    #[inline]
    pub(super) fn annotate_local(
        &mut self,
        function: &Function,
        local: Local,
        flags: Flags,
        id: u32,
    ) {
        if let Some(name) = function.name(local) {
            self.name(id, None, name);
        }
        let decorations = function.decorations(local);
        if !flags.is_empty() || !decorations.is_empty() {
            self.decorate_local(id, flags, decorations);
        }
    }

    pub(super) fn decorate_local(&mut self, id: u32, mut flags: Flags, decorations: &[Decoration]) {
        if !self.is_shader() {
            flags -= Flags::RELAXED | Flags::EXACT;
        }
        if !self.allows_wrap_flags {
            flags -= Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
        }
        if flags.contains(Flags::NON_UNIFORM) && self.globals.spirv_version().is_none() {
            self.require(capability::SHADER_NON_UNIFORM);
        }
        for (kind, flag) in FLAG_DECORATIONS {
            if flags.contains(flag) && decorations.iter().all(|found| found.kind() != kind) {
                self.decorate(id, None, kind, &[]);
            }
        }
        for found in distinct(decorations) {
            self.decorate(id, None, found.kind(), found.args());
        }
    }
}
