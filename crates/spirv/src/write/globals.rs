//! The module's own declarations, in its order.

use super::Writer;
use super::stream::push_text;
use crate::grammar::{self, Section, Set, op};
use crate::numbers::{capability, debug};
use phiweb_ir::{
    Arg, Carried, Decoration, Global, GlobalDef, Signature, StorageClass, Type, TypeDef,
};

#[derive(Clone, Copy, Default)]
pub struct GlobalState {
    /// Zero until it is first named.
    id: u32,
    is_declared: bool,
    /// It is a function, or must come after one.
    is_late: bool,
    /// A workgroup variable can start only as `OpConstantNull`.
    must_be_null: bool,
}

impl<'m> Writer<'m> {
    /// Where words were not understood, they may name any global by its old id.
    pub(super) fn keep_hidden_ids(&mut self) {
        let Some(bound) = self.globals.hidden_id_bound() else { return };
        for (global, _) in self.globals.iter() {
            let id = self.globals.spirv_id(global).filter(|&id| id < bound);
            self.states[global].id = id.unwrap_or(0);
        }
    }

    #[inline]
    pub(super) fn global_id(&mut self, global: Global) -> u32 {
        match self.states[global].id {
            0 => {
                self.states[global].id = self.fresh_id();
                self.states[global].id
            }
            id => id,
        }
    }

    /// Writes all that comes before the functions, and returns the other globals.
    pub(super) fn write_declarations(&mut self) -> Vec<Global> {
        let globals = self.globals;
        self.add_missing_memory_model();
        for (_, def) in globals.iter() {
            if let GlobalDef::Variable(ty, Some(initializer)) = *def {
                let class = globals.pointer(ty).map(|(class, _)| class);
                self.states[initializer].must_be_null |= class == Some(StorageClass::WORKGROUP);
            }
        }
        self.shared.reserve(globals);
        for section in [Section::Names, Section::Annotations, Section::Declarations] {
            self.section(section).words.reserve(5 * globals.bound());
        }
        let mut late = Vec::new();
        for (global, def) in globals.iter() {
            self.current = Some(global);
            let names_late = |arg: &Arg| arg.global().is_some_and(|it| self.is_late(it));
            self.states[global].is_late = match def {
                GlobalDef::Function(_) | GlobalDef::OpaqueFunction(..) => true,
                GlobalDef::Carried(_, carried) => match carried.opcode() {
                    op::NOP => !late.is_empty(),
                    op::EXT_INST | op::EXT_INST_WITH_FORWARD_REFS_KHR => {
                        carried.args().iter().any(names_late)
                    }
                    _ => false,
                },
                _ => false,
            };
            if self.states[global].is_late {
                late.push(global);
            } else {
                self.write_global(global, Section::Declarations);
            }
        }
        self.check_lengths();
        late
    }

    fn is_late(&self, global: Global) -> bool {
        self.states.get(global).is_some_and(|state| state.is_late)
    }

    pub(super) fn write_global(&mut self, global: Global, section: Section) {
        let mut words = std::mem::take(&mut self.shared.global_words);
        words.clear();
        self.write_global_through(&mut words, global, section);
        self.shared.global_words = words;
    }

    fn write_global_through(&mut self, words: &mut Vec<u32>, global: Global, section: Section) {
        let Some(def) = self.globals.get(global) else { return };
        let (opcode, ty) = match def {
            GlobalDef::Type(TypeDef::Builtin(ty)) => return self.write_builtin(global, *ty),
            GlobalDef::Type(def) => (self.type_operands(def, words), None),
            GlobalDef::Constant(constant)
                if self.states[global].must_be_null
                    && constant.lanes().iter().all(|&it| it == 0) =>
            {
                (op::CONSTANT_NULL, Some(constant.ty()))
            }
            GlobalDef::Constant(constant) => {
                let id = self.begin_global(global, section);
                self.declare_constant(*constant, id);
                // A decoration, such as `BuiltIn WorkgroupSize`, says nothing of equal constants.
                if self.has_no_marks(global) {
                    self.share_constant(*constant, id);
                }
                return;
            }
            GlobalDef::Composite(ty, parts) => {
                words.extend(parts.iter().map(|&part| self.global_id(part)));
                (op::CONSTANT_COMPOSITE, Some(*ty))
            }
            GlobalDef::Null(ty) => (op::CONSTANT_NULL, Some(*ty)),
            GlobalDef::Undef(ty) => (op::UNDEF, Some(*ty)),
            GlobalDef::Variable(ty, initializer) => {
                words.extend(self.globals.pointer(*ty).map(|(class, _)| class.number()));
                let is_defined =
                    |&it: &Global| !matches!(self.globals.get(it), Some(GlobalDef::Undef(_)));
                words.extend(initializer.filter(is_defined).map(|it| self.global_id(it)));
                (op::VARIABLE, Some(*ty))
            }
            GlobalDef::OpaqueFunction(_, words) => {
                self.begin_global(global, section);
                self.section(section).line = None;
                return self.section(section).words.extend(words);
            }
            GlobalDef::Carried(None, wrapped) if wrapped.opcode() == op::NOP => {
                self.push_args(wrapped, words);
                let section =
                    words.first().and_then(|&head| Section::of(head as u16)).unwrap_or(section);
                self.begin_global(global, section);
                return self.section(section).words.extend_from_slice(words);
            }
            GlobalDef::Carried(ty, carried) => {
                self.push_args(carried, words);
                (self.carried_opcode(carried.opcode(), carried.args().iter().cloned()), *ty)
            }
            _ => return self.fail("this kind of global has no SPIR-V form"),
        };
        let front = usize::from(ty.is_some());
        if let Some(ty) = ty {
            words.insert(0, self.type_id(ty));
        }

        let is_unique = matches!(def, GlobalDef::Type(TypeDef::Matrix(..) | TypeDef::Carried(_)));
        let twin = (is_unique && self.has_no_marks(global))
            .then(|| self.shared.find(opcode, words))
            .flatten();
        if let Some(twin) = twin.filter(|_| self.states[global].id == 0) {
            self.states[global].id = twin;
        }
        let section = Section::of(opcode).unwrap_or(section);
        let id = self.begin_global(global, section);
        if twin == Some(id) {
            return;
        }
        let is_shareable = !matches!(def, GlobalDef::Variable(..) | GlobalDef::Carried(..));
        if is_shareable && self.has_no_marks(global) {
            self.shared.offer(opcode, words, id);
        }
        if let (op::EXT_INST_IMPORT, GlobalDef::Carried(_, import)) = (opcode, def) {
            self.shared.imports.push((Set::imported_by(import), id));
        }
        words.insert(front, id);
        self.section(section).push(opcode, [], words);
    }

    fn has_no_marks(&self, global: Global) -> bool {
        self.globals.decorations(global).iter().all(|it| it.kind() == Decoration::SOURCE_LINE)
    }

    /// Writes a global's names, decorations and source line, and returns its id.
    pub(super) fn begin_global(&mut self, global: Global, section: Section) -> u32 {
        let id = self.global_id(global);
        self.states[global].is_declared = true;
        self.annotate_global(global, id);
        if section >= Section::Declarations {
            let line = self.globals.decoration(global, Decoration::SOURCE_LINE);
            let line = match line.map(Decoration::args) {
                Some(&[Arg::Global(file), Arg::Word(line), Arg::Word(column)]) => {
                    Some([self.global_id(file), line, column])
                }
                _ => None,
            };
            self.section(section).locate(line);
        }
        id
    }

    fn write_builtin(&mut self, global: Global, ty: Type) {
        let ty = self.canonical(ty);
        if self.globals.spirv_version().is_none() {
            // Nothing has declared the capabilities that it needs.
            self.type_id(ty);
        }
        let known = *self.shared.builtin(ty);
        if self.states[global].id == 0 {
            self.states[global].id = known;
        }
        let id = self.begin_global(global, Section::Declarations);
        if id != known {
            self.declare_builtin(ty, id);
        }
    }

    fn type_operands(&mut self, def: &TypeDef, words: &mut Vec<u32>) -> u16 {
        let (opcode, operands): (u16, &[u32]) = match def {
            TypeDef::Matrix(column, count) => {
                if !self.declares(capability::SHADER) && self.globals.spirv_version().is_none() {
                    self.require(capability::MATRIX);
                }
                (op::TYPE_MATRIX, &[self.part_id(*column), *count])
            }
            TypeDef::Array(element, length) => {
                (op::TYPE_ARRAY, &[self.part_id(*element), self.global_id(*length)])
            }
            TypeDef::RuntimeArray(element) => (op::TYPE_RUNTIME_ARRAY, &[self.part_id(*element)]),
            TypeDef::Pointer(class, pointee) => {
                (op::TYPE_POINTER, &[class.number(), self.part_id(*pointee)])
            }
            TypeDef::Struct(members) => {
                words.extend(members.iter().map(|&member| self.part_id(member)));
                (op::TYPE_STRUCT, &[])
            }
            TypeDef::Carried(carried) => {
                self.push_args(carried, words);
                (carried.opcode(), &[])
            }
            _ => {
                self.fail("this kind of type has no SPIR-V form");
                (op::NOP, &[])
            }
        };
        words.extend(operands);
        opcode
    }

    /// The id of a type, which is announced if it is a pointer that comes later.
    fn part_id(&mut self, ty: Type) -> u32 {
        let id = self.type_id(ty);
        if let Some(global) = ty.declaration().filter(|&global| !self.states[global].is_declared) {
            self.states[global].is_declared = true;
            match self.globals.pointer(ty) {
                Some((class, _)) => {
                    let operands = [id, class.number()];
                    self.section(Section::Declarations).push(
                        op::TYPE_FORWARD_POINTER,
                        operands,
                        &[],
                    );
                }
                None => self.fail("it names a type that is declared later"),
            }
        }
        id
    }

    /// The set of an extended instruction, with the global that imports it.
    pub(super) fn set_of(&self, opcode: u16, first: Option<&Arg>) -> Option<(Global, Set)> {
        let is_extended = matches!(opcode, op::EXT_INST | op::EXT_INST_WITH_FORWARD_REFS_KHR);
        let global = first.filter(|_| is_extended)?.global()?;
        match self.globals.get(global)? {
            GlobalDef::Carried(_, import) => Some((global, Set::imported_by(import))),
            _ => None,
        }
    }

    /// A non-semantic instruction has one opcode if it names a global that is still to come, and
    /// another if it does not. Inlining and removing globals can change which is right.
    pub(super) fn carried_opcode(
        &mut self,
        opcode: u16,
        mut args: impl Iterator<Item = Arg>,
    ) -> u16 {
        let set = self.set_of(opcode, args.next().as_ref());
        if !matches!(set, Some((_, Set::NonSemantic | Set::ShaderDebugInfo))) {
            return opcode;
        }
        let is_to_come =
            |it: Global| self.globals.get(it).is_some() && !self.states[it].is_declared;
        if !args.filter_map(|arg| arg.global()).any(is_to_come) {
            return op::EXT_INST;
        }
        self.shared.has_forward_references = true;
        op::EXT_INST_WITH_FORWARD_REFS_KHR
    }

    pub(super) fn push_args(&mut self, carried: &Carried, words: &mut Vec<u32>) {
        for arg in carried.args() {
            if arg.global().is_none_or(|global| self.globals.get(global).is_some()) {
                self.push_arg(arg, words);
            } else if let Some((set, kind)) = self.set_of(carried.opcode(), carried.args().first())
                && kind.is_debug_info()
            {
                let operands = [self.global_id(set), debug::INFO_NONE];
                words.push(self.shared_value(op::EXT_INST, Type::VOID, &operands));
            } else {
                self.fail(format!(
                    "its {} names a removed global",
                    grammar::name(carried.opcode())
                ));
            }
        }
    }

    pub(super) fn push_arg(&mut self, arg: &Arg, words: &mut Vec<u32>) {
        match arg {
            Arg::Word(word) => words.push(*word),
            Arg::Text(text) => push_text(words, text),
            Arg::Type(ty) => words.push(self.part_id(*ty)),
            Arg::Global(global) => words.push(self.global_id(*global)),
            _ => self.fail("only an instruction in a function has operands"),
        }
    }

    /// Writes an `OpFunction`.
    pub(super) fn begin_function(&mut self, global: Global, signature: &Signature) {
        let (result, ty) = (self.type_id(signature.result()), self.function_type(signature));
        let operands =
            [result, self.begin_global(global, Section::Functions), signature.control(), ty];
        self.section(Section::Functions).push(op::FUNCTION, operands, &[]);
    }

    pub(super) fn write_import(&mut self, global: Global, signature: &Signature) {
        self.begin_function(global, signature);
        let ids: Vec<u32> = signature.parameters().iter().map(|_| self.fresh_id()).collect();
        for (&ty, &id) in signature.parameters().iter().zip(&ids) {
            let operands = [self.type_id(ty), id];
            self.section(Section::Functions).push(op::FUNCTION_PARAMETER, operands, &[]);
        }
        self.annotate_parameters(global, &ids);
        self.section(Section::Functions).push(op::FUNCTION_END, [], &[]);
    }
}
