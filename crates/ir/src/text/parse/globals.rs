//! Parsing what stands outside function bodies.

use super::scanner::{Parsed, Word};
use super::{Declared, Parser};
use crate::text::labels::id_in_label;
use crate::text::vocabulary::builtin_type;
use crate::{
    Carried, Effects, Global, GlobalDef, Signature, SpirvNames, StorageClass, Type, TypeDef,
};

impl<'a> Parser<'a> {
    /// Numbers the globals, from the starts of the lines that define them.
    pub(super) fn declare_globals(&mut self) {
        let mut ahead = self.scanner;
        while let Some(first) = ahead.peek() {
            let is_function = first == b'f' && ahead.eat_keyword("fn");
            if let Some(label) = ahead.eat_label(b'@')
                && (is_function || matches!(ahead.peek(), Some(b'=' | b':')))
            {
                // Code names a built-in type by its own word, so its declaration is a plain global.
                let is_type = ahead.eat(b'=')
                    && ahead.eat_keyword("type")
                    && builtin_type(ahead.peek_word()).is_none();
                self.declared.entry(label.text).or_insert_with(|| {
                    let global = self.module.globals_mut().add(GlobalDef::Undef(Type::VOID));
                    Declared { global, at: label.at, is_type }
                });
            }
            ahead.skip_line();
        }
    }

    pub(super) fn header(&mut self) -> Parsed<()> {
        if !self.scanner.eat_keyword("spirv") {
            return Ok(());
        }
        let major = self.scanner.number()?;
        self.scanner.expect(b'.')?;
        let minor = self.scanner.number()?;
        let generator = match self.scanner.eat_attribute() {
            Some(Word { text: "generator", .. }) => self.argument(|this| this.scanner.number())?,
            Some(other) => return self.fail(other.at, "expected `!generator`"),
            None => 0,
        };
        self.module.globals_mut().set_spirv_header((major, minor), generator);
        self.scanner.end_line()
    }

    pub(super) fn item(&mut self) -> Parsed<()> {
        if self.scanner.eat_keyword("fn") {
            return self.function();
        }
        if self.scanner.eat_keyword("hidden_ids") {
            let bound = self.scanner.number()?;
            self.module.globals_mut().set_hidden_id_bound(bound);
        } else if self.scanner.peek() == Some(b'@') {
            let label = self.scanner.label(b'@')?;
            let def = self.global_def()?;
            let global = self.defined_here(label)?;
            self.finish_global(global, label, def)?;
        } else {
            let directive = self.module_level("`fn`, a global or a SPIR-V directive")?;
            self.module.globals_mut().directives_mut().push(directive);
        }
        Ok(())
    }

    pub(super) fn defined_here(&mut self, label: Word<'a>) -> Parsed<Global> {
        let Declared { global, at, .. } = self.look_up(label)?;
        if at != label.at {
            return self.fail(label.at, format_args!("`@{label}` is defined twice"));
        }
        self.record(global, None, at);
        Ok(global)
    }

    fn module_level(&mut self, wanted: &str) -> Parsed<Carried> {
        let (opcode, args) = self.carried(wanted, |this| this.arg(None))?;
        Ok(Carried::new(opcode, Effects::empty(), args))
    }

    fn global_def(&mut self) -> Parsed<GlobalDef> {
        let ty = if self.scanner.eat(b':') { Some(self.ty()?) } else { None };
        self.scanner.expect(b'=')?;
        let start = self.scanner;
        Ok(match (self.scanner.eat_word().map(|word| word.text), ty) {
            (Some("type"), None) => GlobalDef::Type(self.type_def()?),
            (Some("import"), None) => GlobalDef::Function(self.signature()?),
            (Some("opaque"), None) => {
                let (signature, mut words) = (self.signature()?, Vec::new());
                while self.scanner.eat_comma() {
                    words.push(self.scanner.number()?);
                }
                GlobalDef::OpaqueFunction(signature, words)
            }
            (Some("const"), Some(ty)) => GlobalDef::Constant(self.constant(ty)?),
            (Some("composite"), Some(ty)) => GlobalDef::Composite(ty, self.list(Self::global)?),
            (Some("null"), Some(ty)) => GlobalDef::Null(ty),
            (Some("undef"), Some(ty)) => GlobalDef::Undef(ty),
            (Some("variable"), Some(ty)) => {
                let is_initialized = !self.scanner.at_end_of_arguments();
                GlobalDef::Variable(ty, is_initialized.then(|| self.global()).transpose()?)
            }
            _ => {
                self.scanner = start;
                let wanted = match ty {
                    Some(_) => {
                        "`const`, `composite`, `null`, `undef`, `variable` or a SPIR-V opcode"
                    }
                    None => {
                        "`type`, `import`, `opaque` or a SPIR-V opcode, as the global has no type"
                    }
                };
                GlobalDef::Carried(ty, self.module_level(wanted)?)
            }
        })
    }

    fn signature(&mut self) -> Parsed<Signature> {
        Ok(Signature::new(self.parenthesised(Self::ty)?, self.result_type()?, 0))
    }

    fn type_def(&mut self) -> Parsed<TypeDef> {
        Ok(if self.scanner.eat_keyword("matrix") {
            let column = self.ty()?;
            self.scanner.comma()?;
            TypeDef::Matrix(column, self.scanner.number()?)
        } else if self.scanner.eat_keyword("array") {
            let element = self.ty()?;
            self.scanner.comma()?;
            TypeDef::Array(element, self.global()?)
        } else if self.scanner.eat_keyword("runtime_array") {
            TypeDef::RuntimeArray(self.ty()?)
        } else if self.scanner.eat_keyword("struct") {
            TypeDef::Struct(self.list(Self::ty)?)
        } else if self.scanner.eat_keyword("pointer") {
            let class = self.storage_class()?;
            self.scanner.comma()?;
            TypeDef::Pointer(class, self.ty()?)
        } else if builtin_type(self.scanner.peek_word()).is_some() {
            TypeDef::Builtin(self.ty()?)
        } else {
            TypeDef::Carried(self.module_level(
                "`struct`, `array`, `runtime_array`, `matrix`, `pointer`, a numeric type or a SPIR-V opcode",
            )?)
        })
    }

    fn storage_class(&mut self) -> Parsed<StorageClass> {
        if self.scanner.at_number() {
            return self.scanner.number().map(StorageClass::new);
        }
        let class = self.eat_named(SpirvNames::StorageClass);
        let class =
            class.ok_or_else(|| self.scanner.expected("a storage class, such as `Function`"))?;
        Ok(StorageClass::new(class))
    }

    /// Parses the attributes, and stores them with the definition.
    pub(super) fn finish_global(
        &mut self,
        global: Global,
        label: Word<'a>,
        mut def: GlobalDef,
    ) -> Parsed<()> {
        let namespace = self.namespace();
        let mut id = id_in_label(label.text).filter(|_| namespace.is_anonymous(label.text));
        let mut control = 0;
        let attributes = self.attributes(false, |this, word| {
            match word {
                "id" => {
                    id = Some(this.argument(|this| this.scanner.number())?).filter(|&id| id != 0)
                }
                "control" if def.signature().is_some() => {
                    control = this.argument(|this| this.scanner.number())?;
                }
                "name" => {
                    let Some(member) = this.subscript()? else { return Ok(false) };
                    let name = this.argument(|this| this.scanner.string())?;
                    this.module.globals_mut().add_member_name(global, member, &name);
                }
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        if let GlobalDef::Function(old) | GlobalDef::OpaqueFunction(old, _) = &mut def {
            *old = Signature::new(old.parameters().to_vec(), old.result(), control);
        }
        let globals = self.module.globals_mut();
        globals.set(global, def);
        if let Some(name) = attributes.name(Some(label.text), namespace) {
            globals.set_name(global, name);
        }
        if let Some(id) = id {
            globals.set_spirv_id(global, id);
        }
        *globals.decorations_mut(global) = attributes.decorations;
        Ok(())
    }
}
