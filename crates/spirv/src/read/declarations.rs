//! Directives, types, constants, global variables and function signatures.

use super::Reader;
use super::args::{as_words, decode};
use super::ids::Def;
use super::outline::Outline;
use super::raw::{Raw, Result, instructions};
use crate::grammar::{self, Class, Layout, Set, op};
use phiweb_ir::numbers::FIRST_EXTENSION;
use phiweb_ir::{
    Arg, Carried, Constant, Decoration, Effects, Global, GlobalDef, Kind, Signature, StorageClass,
    Type, TypeDef,
};
use smallvec::SmallVec;

/// SPIR-V allows structs to nest 255 deep.
const DEEPEST_TYPE: u16 = 256;

/// What a global is, as far as an operand cares.
#[derive(Clone, Copy, Debug)]
pub enum Declared {
    Later,
    /// A pointer type that has not been reached yet. Other types may already name it.
    LaterPointer,
    Type {
        ty: Type,
        depth: u16,
    },
    Value(Type),
    Set(Set),
    String,
    Function,
    /// Has no value: debug information, for example.
    Record,
    /// Kept as words.
    Hidden,
}

impl Reader<'_> {
    pub(super) fn declare_all(&mut self, outline: &Outline) -> Result<()> {
        self.globals.to_mut().reserve(outline.declarations.len());
        for declaration in &outline.declarations {
            let raw = Raw::at(self.words, declaration.offset);
            let layout = raw.layout()?;
            let understood = match layout {
                None => Err(raw.unknown_opcode()),
                Some(_) if outline.first_graph.is_some_and(|first| raw.offset >= first) => {
                    Err(raw.unknown("graphs are not modelled"))
                }
                Some(layout) => {
                    self.pin_named_locals(raw).and_then(|()| self.definition(raw, layout))
                }
            };
            let (def, declared) = match understood {
                Ok(def) => {
                    let declared = self.classify(raw, &def)?;
                    (def, declared)
                }
                Err(fault) if !fault.is_unknown => return Err(fault),
                // Its body will pass through, with a warning of its own.
                Err(_) if raw.opcode == op::FUNCTION => {
                    let signature = Signature::new(Vec::new(), Type::VOID, raw.operands[2]);
                    (GlobalDef::Function(signature), Declared::Hidden)
                }
                Err(fault) => {
                    self.pass_through(*fault, "it");
                    let words = as_words(&self.words[raw.offset..raw.end()]).collect();
                    let wrapped = Carried::new(op::NOP, Effects::empty(), words);
                    (GlobalDef::Carried(None, wrapped), Declared::Hidden)
                }
            };
            let global = self.globals.to_mut().add(def);
            self.declared[global] = declared;
            if let Some(id) = layout.and_then(|layout| raw.result(layout)) {
                self.globals.to_mut().set_spirv_id(global, id);
            }
        }
        // These may name any global.
        for (index, declaration) in outline.declarations.iter().enumerate() {
            let global = Global::new(index);
            if let Some(id) = self.globals.spirv_id(global) {
                self.annotate_global(id, global, None)?;
            }
            if let Some(line) = declaration.line {
                let at = self.location(Raw::at(self.words, line))?;
                let args =
                    vec![Arg::Global(at.file()), Arg::Word(at.line()), Arg::Word(at.column())];
                let decoration = Decoration::new(Decoration::SOURCE_LINE, None, args);
                self.globals.to_mut().decorations_mut(global).push(decoration);
            }
        }
        outline.directives.iter().try_for_each(|&at| self.directive(Raw::at(self.words, at)))
    }

    /// A non-semantic instruction at module level may name what is inside a function. It then
    /// passes through, and so does that function, to keep the id.
    fn pin_named_locals(&mut self, raw: Raw<'_>) -> Result<()> {
        if !matches!(self.set_of(raw)?, Some((_, Set::NonSemantic | Set::ShaderDebugInfo))) {
            return Ok(());
        }
        let mut outcome = Ok(());
        for &id in raw.operands[4..].iter().filter(|&&id| self.ids.global(id).is_none()) {
            self.pinned.entry(id).or_insert(raw.offset);
            outcome = Err(raw.unknown(format!("it names %{id}, which is no global")));
        }
        outcome
    }

    /// Refuses a pinned id that nothing turned out to define, and keeps a group's.
    pub(super) fn check_pinned(&mut self) -> Result<()> {
        for (id, offset) in std::mem::take(&mut self.pinned) {
            match self.ids.get(id) {
                Def::Missing if !self.has_unseen_ids => {
                    return Err(
                        Raw::at(self.words, offset).invalid(format!("%{id} is not defined"))
                    );
                }
                Def::Group => {
                    let group =
                        Carried::new(op::DECORATION_GROUP, Effects::empty(), vec![Arg::Word(id)]);
                    self.globals.to_mut().directives_mut().push(group);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn directive(&mut self, raw: Raw<'_>) -> Result<()> {
        let mut args = Vec::new();
        let outcome = match grammar::layout(raw.opcode) {
            Some(layout) => {
                decode(raw, layout.slots, raw.operands, &mut args, |id| self.global_arg(raw, id))
            }
            None => {
                args.extend(as_words(raw.operands));
                Err(raw.unknown_opcode())
            }
        };
        match outcome {
            Err(fault) if fault.is_unknown => self.pass_through(*fault, "it"),
            other => other?,
        }
        let function = match raw.opcode {
            op::ENTRY_POINT => Some(raw.operands[1]),
            op::EXECUTION_MODE | op::EXECUTION_MODE_ID => Some(raw.operands[0]),
            _ => None,
        };
        if let Some(id) = function
            && !matches!(self.lookup(id), Some((_, Declared::Function | Declared::Hidden)))
        {
            return Err(raw.invalid(format!("%{id} is not a function")));
        }
        self.globals.to_mut().directives_mut().push(Carried::new(
            raw.opcode,
            Effects::empty(),
            args,
        ));
        Ok(())
    }

    fn classify(&mut self, raw: Raw<'_>, def: &GlobalDef) -> Result<Declared> {
        Ok(match def {
            GlobalDef::Type(TypeDef::Builtin(ty)) => Declared::Type { ty: *ty, depth: 0 },
            GlobalDef::Type(def) => {
                self.has_exotic_types |= matches!(def, TypeDef::Carried(_))
                    && !matches!(raw.opcode, op::TYPE_IMAGE..=op::TYPE_FUNCTION);
                let parts = match def {
                    TypeDef::Struct(_) => &raw.operands[1..],
                    TypeDef::Pointer(..) => &[],
                    _ => raw.operands.get(1..2).unwrap_or_default(),
                };
                let depths = parts.iter().filter_map(|&id| match self.lookup(id)? {
                    (_, Declared::Type { depth, .. }) => Some(depth),
                    _ => None,
                });
                let depth = depths.max().unwrap_or(0) + 1;
                if depth > DEEPEST_TYPE {
                    return Err(raw.invalid(format!("types nest past the limit of {DEEPEST_TYPE}")));
                }
                Declared::Type { ty: Type::declared_by(Global::new(self.globals.bound())), depth }
            }
            GlobalDef::Function(_) => Declared::Function,
            GlobalDef::Carried(_, import) if raw.opcode == op::EXT_INST_IMPORT => {
                Declared::Set(Set::imported_by(import))
            }
            _ if raw.opcode == op::STRING => Declared::String,
            _ => match def.value_type() {
                None | Some(Type::VOID) => Declared::Record,
                Some(ty) => Declared::Value(ty),
            },
        })
    }

    fn definition(&self, raw: Raw<'_>, layout: &Layout) -> Result<GlobalDef> {
        const FIRST_EXTENSION_OPCODE: u16 = FIRST_EXTENSION as u16;
        let is_continued = self.words.get(raw.end()).is_some_and(|&next| {
            (op::TYPE_STRUCT_CONTINUED_INTEL..=op::SPEC_CONSTANT_COMPOSITE_CONTINUED_INTEL)
                .contains(&(next as u16))
        });
        if is_continued || !layout.has_result && raw.opcode >= FIRST_EXTENSION_OPCODE {
            return Err(raw.unknown("it is not modelled at module level"));
        }
        if layout.class == Class::Type {
            return self.type_definition(raw, layout).map(GlobalDef::Type);
        }
        let ty = layout.has_type.then(|| self.ty(raw, raw.operands[0])).transpose()?;
        let modelled = match (raw.opcode, ty) {
            (op::FUNCTION, Some(ty)) => Some(GlobalDef::Function(self.signature(raw, ty)?)),
            (op::UNDEF, Some(ty)) => Some(GlobalDef::Undef(ty)),
            (op::VARIABLE, Some(ty)) => {
                self.check_variable(raw, ty, false)?;
                let initializer = raw.operands.get(3).map(|&id| self.global_value(raw, id));
                Some(GlobalDef::Variable(ty, initializer.transpose()?))
            }
            (op::CONSTANT_TRUE..=op::SPEC_CONSTANT_OP, Some(ty)) => self.constant(raw, ty)?,
            (op::STRING | op::EXT_INST_IMPORT | op::EXT_INST | op::CONSTANT_PIPE_STORAGE, _) => {
                None
            }
            (FIRST_EXTENSION_OPCODE.., _) if layout.class == Class::Other => None,
            _ => return Err(raw.invalid("it cannot stand outside a function")),
        };
        modelled.map_or_else(|| Ok(GlobalDef::Carried(ty, self.carried_global(raw, layout)?)), Ok)
    }

    pub(super) fn check_variable(&self, raw: Raw<'_>, ty: Type, is_local: bool) -> Result<()> {
        let class = StorageClass::new(raw.operands[2]);
        if self.globals.pointer(ty).is_none_or(|(expected, _)| expected != class) {
            Err(raw.invalid("its type is not a pointer to its storage class"))
        } else if is_local != (class == StorageClass::FUNCTION) {
            Err(raw.invalid("variables in functions, and no others, have storage class Function"))
        } else if raw.operands.len() > 4 {
            Err(raw.unknown_operands())
        } else {
            Ok(())
        }
    }

    fn carried_global(&self, raw: Raw<'_>, layout: &Layout) -> Result<Carried> {
        let mut args = Vec::new();
        let (slots, words) = self.operand_slots(raw, layout, &mut args)?;
        let may_look_ahead = !args.is_empty() || raw.opcode == op::CONSTANT_FUNCTION_POINTER_INTEL;
        decode(raw, slots, words, &mut args, |id| match self.lookup(id) {
            Some((_, Declared::LaterPointer)) => self.part_type(raw, id).map(Arg::Type),
            Some((_, Declared::Later)) if !may_look_ahead => Err(self.misuse(raw, id, "defined")),
            Some((_, Declared::Hidden)) => Err(self.misuse(raw, id, "understood")),
            _ => self.global_arg(raw, id),
        })?;
        Ok(Carried::new(raw.opcode, Effects::empty(), args))
    }

    /// A type inside another, which may be a pointer that is declared later.
    fn part_type(&self, raw: Raw<'_>, id: u32) -> Result<Type> {
        match self.lookup(id) {
            Some((global, Declared::LaterPointer))
                if raw.opcode != op::TYPE_POINTER || raw.operands[0] != id =>
            {
                Ok(Type::declared_by(global))
            }
            _ => self.ty(raw, id),
        }
    }

    fn type_definition(&self, raw: Raw<'_>, layout: &Layout) -> Result<TypeDef> {
        let part = |id| self.part_type(raw, id);
        let modelled = match (raw.opcode, &raw.operands[1..]) {
            (op::TYPE_VOID, []) => Some(TypeDef::Builtin(Type::VOID)),
            (op::TYPE_BOOL, []) => Some(TypeDef::Builtin(Type::BOOL)),
            (op::TYPE_INT, &[bits, 0]) => Type::scalar(Kind::Unsigned, bits).map(TypeDef::Builtin),
            (op::TYPE_INT, &[bits, 1]) => Type::scalar(Kind::Signed, bits).map(TypeDef::Builtin),
            (op::TYPE_FLOAT, &[bits]) => Type::scalar(Kind::Float, bits).map(TypeDef::Builtin),
            (op::TYPE_VECTOR, &[lane, count]) => {
                let lane = self.ty(raw, lane)?;
                if count == 0 || lane == Type::VOID || lane.lanes() > 1 {
                    return Err(raw.invalid("a vector has one or more scalar components"));
                }
                let is_short = lane.is_numeric() && (2..=4).contains(&count);
                is_short.then(|| TypeDef::Builtin(lane.with_lanes(count as usize)))
            }
            (op::TYPE_MATRIX, &[column, count]) => {
                let column = self.ty(raw, column)?;
                (column.is_numeric() && count <= 4).then_some(TypeDef::Matrix(column, count))
            }
            (op::TYPE_ARRAY, &[element, length]) => {
                Some(TypeDef::Array(part(element)?, self.global_value(raw, length)?))
            }
            (op::TYPE_RUNTIME_ARRAY, &[element]) => Some(TypeDef::RuntimeArray(part(element)?)),
            (op::TYPE_STRUCT, members) => {
                Some(TypeDef::Struct(members.iter().map(|&id| part(id)).collect::<Result<_>>()?))
            }
            (op::TYPE_POINTER, &[class, pointee]) => {
                Some(TypeDef::Pointer(StorageClass::new(class), part(pointee)?))
            }
            _ => None,
        };
        modelled.map_or_else(|| self.carried_global(raw, layout).map(TypeDef::Carried), Ok)
    }

    /// None for a constant that must be carried.
    fn constant(&self, raw: Raw<'_>, ty: Type) -> Result<Option<GlobalDef>> {
        let number = |bits: u64| Some(GlobalDef::Constant(Constant::splat(ty, bits)));
        let is_number = ty.is_numeric() && ty.lanes() == 1 && !ty.is_bool();
        Ok(match (raw.opcode, &raw.operands[2..]) {
            (op::CONSTANT_NULL, []) if ty.is_numeric() => number(0),
            (op::CONSTANT_NULL, []) => Some(GlobalDef::Null(ty)),
            (op::CONSTANT_SAMPLER | op::SPEC_CONSTANT_TRUE.., _) => None,
            _ if self.is_carried_type(ty) => None,
            (op::CONSTANT_TRUE, []) if ty == Type::BOOL => number(1),
            (op::CONSTANT_FALSE, []) if ty == Type::BOOL => number(0),
            (op::CONSTANT, &[low]) if is_number && ty.bits() <= 32 => number(low.into()),
            (op::CONSTANT, &[low, high]) if is_number && ty.bits() == 64 => {
                number(u64::from(high) << 32 | u64::from(low))
            }
            (op::CONSTANT_COMPOSITE, parts) => self.composite(raw, ty, parts)?,
            _ => return Err(raw.invalid("its value does not fit its type")),
        })
    }

    fn composite(&self, raw: Raw<'_>, ty: Type, parts: &[u32]) -> Result<Option<GlobalDef>> {
        let parts = parts.iter().map(|&id| self.global_value(raw, id));
        let parts = parts.collect::<Result<SmallVec<[Global; 4]>>>()?;
        let defs = parts.iter().filter_map(|&part| self.globals.get(part));
        if !ty.is_numeric() {
            let is_fixed =
                |def: &GlobalDef| !matches!(def, GlobalDef::Carried(..) | GlobalDef::Variable(..));
            return Ok(defs
                .clone()
                .all(is_fixed)
                .then(|| GlobalDef::Composite(ty, parts.to_vec())));
        }
        if ty.lanes() == 1
            || parts.len() != ty.lanes()
            || defs.clone().any(|def| def.value_type() != Some(ty.lane_type()))
        {
            return Err(raw.invalid("its components do not fit its type"));
        }
        let lanes = parts.iter().map(|&part| Some(self.globals.constant(part)?.lanes()[0]));
        let lanes: Option<SmallVec<[u64; 4]>> = lanes.collect();
        Ok(lanes.map(|lanes| GlobalDef::Constant(Constant::new(ty, lanes))))
    }

    fn signature(&self, raw: Raw<'_>, result: Type) -> Result<Signature> {
        let args = match self.globals.type_def(self.ty(raw, raw.operands[3])?) {
            Some(TypeDef::Carried(def)) if def.opcode() == op::TYPE_FUNCTION => def.args(),
            _ => &[],
        };
        // Counted first, so that many short functions cannot each copy one long type.
        let present = instructions(self.words, raw.end()..self.words.len())
            .take_while(|next| next.opcode != op::FUNCTION_END && next.opcode != op::LABEL)
            .count();
        if args.len() > present + 1 {
            return Err(raw.invalid("it has fewer parameters than its type"));
        }
        let types = args.iter().map(|arg| if let Arg::Type(ty) = arg { Some(*ty) } else { None });
        match types.collect::<Option<SmallVec<[Type; 8]>>>().as_deref() {
            Some([returned, parameters @ ..]) if *returned == result => {
                Ok(Signature::new(parameters.to_vec(), result, raw.operands[2]))
            }
            _ => Err(self.misuse(raw, raw.operands[3], "a function type with this result")),
        }
    }

    #[inline]
    pub(super) fn is_carried_type(&self, ty: Type) -> bool {
        matches!(self.globals.type_def(ty), Some(TypeDef::Carried(_)))
    }
}
