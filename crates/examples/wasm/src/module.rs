//! Validates a module, and writes it again with new function bodies.

use anyhow::{Context, Result, ensure};
use wasm_encoder::{CodeSection, Module, RawSection};
use wasmparser::{
    FuncToValidate, FuncType, FuncValidator, FunctionBody, Parser, Payload, ValidPayload,
    Validator, ValidatorResources, WasmFeatures, WasmModuleResources,
};

use crate::custom;
use crate::types::TypeIndices;

/// `read.rs` knows every instruction of these proposals that branches. Look there before adding one.
const FEATURES: WasmFeatures = WasmFeatures::WASM3
    .union(WasmFeatures::THREADS)
    .union(WasmFeatures::WIDE_ARITHMETIC)
    .union(WasmFeatures::CUSTOM_PAGE_SIZES)
    .union(WasmFeatures::COMPACT_IMPORTS)
    .union(WasmFeatures::LEGACY_EXCEPTIONS)
    .union(WasmFeatures::STACK_SWITCHING);

/// A function of a valid module.
pub struct Body<'a> {
    pub code: FunctionBody<'a>,
    pub context: FuncToValidate<ValidatorResources>,
}

impl Body<'_> {
    /// The module's type with this index, which the body or its header names as a function type.
    pub fn function_type(&self, index: u32) -> &FuncType {
        self.context.resources.sub_type_at(index).expect("the module is valid").unwrap_func()
    }

    /// A validator at the start of the body.
    pub fn validator(&self) -> FuncValidator<ValidatorResources> {
        let resources = self.context.resources.clone();
        FuncToValidate { resources, ..self.context }.into_validator(Default::default())
    }
}

pub struct ValidModule<'a> {
    bytes: &'a [u8],
    payloads: Vec<Payload<'a>>,
    pub bodies: Vec<Body<'a>>,
    pub types: TypeIndices,
}

impl<'a> ValidModule<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        ensure!(!Parser::is_component(bytes), "it is a component, and only core modules are read");
        ensure!(bytes.starts_with(b"\0asm"), "it is not binary WebAssembly");
        let (mut parser, mut validator) = (Parser::new(0), Validator::new_with_features(FEATURES));
        parser.set_features(FEATURES);
        let (mut payloads, mut bodies, mut types) = (Vec::new(), Vec::new(), None);
        for payload in parser.parse_all(bytes) {
            let payload = payload?;
            match validator.payload(&payload)? {
                ValidPayload::Func(context, code) => {
                    let body = Body { code, context };
                    let valid = body.validator().validate(&body.code);
                    valid.with_context(|| format!("function {}", body.context.index))?;
                    bodies.push(body);
                }
                ValidPayload::End(all) => types = Some(TypeIndices::new(all.as_ref())),
                _ => payloads.push(payload),
            }
            if let Some(Payload::CustomSection(section)) = payloads.last() {
                custom::refuse_object_file(section)?;
            }
        }
        Ok(Self { bytes, payloads, bodies, types: types.context("the module has no end")? })
    }

    /// The module with `code` in place of its code section.
    pub fn with_code(&self, code: &CodeSection, warn: &impl Fn(String)) -> Vec<u8> {
        let mut module = Module::new();
        for payload in &self.payloads {
            match (payload, payload.as_section()) {
                (Payload::CodeSectionStart { .. }, _) => _ = module.section(code),
                (Payload::CustomSection(section), _) => match custom::carry(section) {
                    Ok(section) => _ = module.section(&section),
                    Err(why) => warn(format!("section {:?} is dropped: {why}", section.name())),
                },
                (_, Some((id, range))) => {
                    let data = &self.bytes[range.start as usize..range.end as usize];
                    module.section(&RawSection { id, data });
                }
                (_, None) => {}
            }
        }
        module.finish()
    }
}
