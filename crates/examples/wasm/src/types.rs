//! Spells the validator's types as the module does.

use std::collections::HashMap;
use std::convert::Infallible;

use wasm_encoder::ValType;
use wasm_encoder::reencode::{Error, Reencode};
use wasmparser::UnpackedIndex;
use wasmparser::types::{CoreTypeId, TypesRef};

/// The module's index for each of the validator's type ids.
pub struct TypeIndices(HashMap<CoreTypeId, u32>);

impl TypeIndices {
    pub fn new(types: TypesRef) -> Self {
        let indices = (0..types.core_type_count_in_module()).rev();
        Self(indices.map(|index| (types.core_type_at_in_module(index), index)).collect())
    }

    pub fn spell(&self, ty: wasmparser::ValType) -> ValType {
        { self }.val_type(ty).expect("every type has an index")
    }
}

impl Reencode for &TypeIndices {
    type Error = Infallible;

    fn type_index_unpacked(&mut self, ty: UnpackedIndex) -> Result<u32, Error> {
        let index = ty.as_module_index().or_else(|| self.0.get(&ty.as_core_type_id()?).copied());
        index.ok_or(Error::CanonicalizedHeapTypeReference)
    }
}
