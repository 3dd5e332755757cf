//! Types, constants, imports and capabilities: each is shared, and made when first needed.

use super::Writer;
use super::stream::push_text;
use crate::grammar::{Section, Set, op};
use crate::numbers::capability;
use hashbrown::{HashMap, HashSet};
use phiweb_ir::{Constant, GlobalDef, Globals, Kind, Signature, StorageClass, Type};
use smallvec::SmallVec;

pub type Words = SmallVec<[u32; 8]>;

#[derive(Default)]
pub struct Shared {
    /// Types and their ids, each where its number says. No type has id 0.
    recent_types: [(u32, u32); 32],
    /// Void and the numeric types, by kind, width and lanes.
    builtins: [[[u32; 4]; 7]; 5],
    constants: HashMap<Constant, u32>,
    /// Other declarations, by their operands but the result, and then their opcode.
    by_words: HashMap<Words, u32>,
    /// What [`Writer::variable_type`] gave for structs and arrays.
    pub twins: HashMap<Type, u32>,
    /// What the module lacked.
    pub added_capabilities: Vec<u32>,
    pub imports: Vec<(Set, u32)>,
    pub has_forward_references: bool,
    pub undef_names: HashSet<Box<str>>,
    /// Saves an allocation for each name and decoration.
    pub spare_words: Vec<u32>,
    /// Likewise for each global.
    pub global_words: Vec<u32>,
}

impl Shared {
    pub fn reserve(&mut self, globals: &Globals) {
        let count = |is_counted: fn(&GlobalDef) -> bool| {
            globals.iter().filter(|(_, def)| is_counted(def)).count()
        };
        self.constants.reserve(count(|def| matches!(def, GlobalDef::Constant(_))));
        self.by_words.reserve(count(|def| matches!(def, GlobalDef::Type(_))));
    }

    #[inline]
    pub fn builtin(&mut self, ty: Type) -> &mut u32 {
        let kind = ty.kind().map_or(0, |kind| kind as usize);
        &mut self.builtins[kind][ty.bits().max(1).ilog2() as usize][ty.lanes() - 1]
    }

    fn key(opcode: u16, operands: &[u32]) -> Words {
        let mut key = Words::from_slice(operands);
        key.push(opcode.into());
        key
    }

    pub fn find(&self, opcode: u16, operands: &[u32]) -> Option<u32> {
        self.by_words.get(&Self::key(opcode, operands)).copied()
    }

    /// Lets later needs use `id`, unless an equal declaration came first.
    pub fn offer(&mut self, opcode: u16, operands: &[u32], id: u32) {
        self.by_words.entry(Self::key(opcode, operands)).or_insert(id);
    }
}

/// The same width and lanes, unsigned.
pub fn unsigned(ty: Type) -> Type {
    Type::scalar(Kind::Unsigned, ty.bits()).map_or(ty, |lane| lane.with_lanes(ty.lanes()))
}

impl Writer<'_> {
    /// The type that stands for `ty` in this module.
    #[inline]
    pub(super) fn canonical(&self, ty: Type) -> Type {
        if self.is_kernel && ty.kind() == Some(Kind::Signed) { unsigned(ty) } else { ty }
    }

    #[inline(always)]
    pub(super) fn type_id(&mut self, ty: Type) -> u32 {
        // Mixes in the kind, which is all that tells `i32` from `f32`.
        let place = (ty.to_word() ^ ty.to_word() >> 5) as usize % self.shared.recent_types.len();
        match self.shared.recent_types[place] {
            (recent, id) if recent == ty.to_word() && id != 0 => id,
            _ => {
                let id = self.find_type(ty);
                self.shared.recent_types[place] = (ty.to_word(), id);
                id
            }
        }
    }

    fn find_type(&mut self, ty: Type) -> u32 {
        if let Some(global) = ty.declaration() {
            return self.global_id(global);
        }
        let ty = self.canonical(ty);
        match *self.shared.builtin(ty) {
            0 => self.add_builtin(ty),
            id => id,
        }
    }

    #[cold]
    fn add_builtin(&mut self, ty: Type) -> u32 {
        let needed = match (ty.is_float(), ty.bits()) {
            (false, 8) => Some(capability::INT8),
            (false, 16) => Some(capability::INT16),
            (false, 64) => Some(capability::INT64),
            (true, 16) => Some(capability::FLOAT16),
            (true, 64) => Some(capability::FLOAT64),
            _ => None,
        };
        let is_stored_only = ty.bits() < 32
            && capability::NARROW_STORAGE.iter().any(|&storage| self.declares(storage));
        if let Some(needed) = needed.filter(|_| ty.lanes() == 1 && !is_stored_only) {
            self.require(needed);
        }
        let id = self.fresh_id();
        self.declare_builtin(ty, id);
        id
    }

    pub(super) fn declare_builtin(&mut self, ty: Type, id: u32) {
        let (opcode, operands): (u16, &[u32]) = match ty.kind() {
            _ if ty.lanes() > 1 => {
                (op::TYPE_VECTOR, &[self.type_id(ty.lane_type()), ty.lanes() as u32])
            }
            None => (op::TYPE_VOID, &[]),
            Some(Kind::Bool) => (op::TYPE_BOOL, &[]),
            Some(Kind::Float) => (op::TYPE_FLOAT, &[ty.bits()]),
            Some(kind) => (op::TYPE_INT, &[ty.bits(), (kind == Kind::Signed).into()]),
        };
        self.section(Section::Declarations).push(opcode, [id], operands);
        *self.shared.builtin(ty) = id;
    }

    pub(super) fn require(&mut self, capability: u32) {
        if !self.declares(capability) {
            self.shared.added_capabilities.push(capability);
        }
    }

    /// A declaration with these operands, of which the first `before_id` come before its result.
    fn intern(&mut self, opcode: u16, before_id: usize, operands: &[u32]) -> u32 {
        self.shared.find(opcode, operands).unwrap_or_else(|| {
            let id = self.fresh_id();
            let mut words = Words::from_slice(operands);
            words.insert(before_id, id);
            self.section(Section::Declarations).push(opcode, [], &words);
            self.shared.offer(opcode, operands, id);
            id
        })
    }

    pub(super) fn shared_type(&mut self, opcode: u16, operands: &[u32]) -> u32 {
        self.intern(opcode, 0, operands)
    }

    pub(super) fn shared_value(&mut self, opcode: u16, ty: Type, operands: &[u32]) -> u32 {
        let words: Words = [self.type_id(ty)].into_iter().chain(operands.iter().copied()).collect();
        self.intern(opcode, 1, &words)
    }

    pub(super) fn local_pointer_type(&mut self, pointee: u32) -> u32 {
        self.shared_type(op::TYPE_POINTER, &[StorageClass::FUNCTION.number(), pointee])
    }

    pub(super) fn function_type(&mut self, signature: &Signature) -> u32 {
        let types = [signature.result()].into_iter().chain(signature.parameters().iter().copied());
        let types: Words = types.map(|ty| self.type_id(ty)).collect();
        self.shared_type(op::TYPE_FUNCTION, &types)
    }

    #[inline]
    fn canonical_constant(&self, constant: Constant) -> Constant {
        match self.canonical(constant.ty()) {
            ty if ty == constant.ty() => constant,
            ty => Constant::new(ty, constant.lanes().iter().copied()),
        }
    }

    pub(super) fn constant_id(&mut self, constant: Constant) -> u32 {
        self.shared.constants.get(&self.canonical_constant(constant)).copied().unwrap_or_else(
            || {
                let id = self.fresh_id();
                self.declare_constant(constant, id);
                self.share_constant(constant, id);
                id
            },
        )
    }

    pub(super) fn declare_constant(&mut self, constant: Constant, id: u32) {
        let constant = self.canonical_constant(constant);
        let (ty, lanes) = (constant.ty(), constant.lanes());
        let type_id = self.type_id(ty);
        let lane = |bits| Constant::splat(ty.lane_type(), bits);
        let (opcode, operands): (u16, Words) = match lanes {
            [0] if ty.is_bool() => (op::CONSTANT_FALSE, Words::new()),
            [_] if ty.is_bool() => (op::CONSTANT_TRUE, Words::new()),
            [_] => (op::CONSTANT, literal(constant).collect()),
            _ if lanes.iter().all(|&bits| bits == 0)
                && !self.shared.constants.contains_key(&lane(0)) =>
            {
                (op::CONSTANT_NULL, Words::new())
            }
            _ => (
                op::CONSTANT_COMPOSITE,
                lanes.iter().map(|&it| self.constant_id(lane(it))).collect(),
            ),
        };
        self.section(Section::Declarations).push(opcode, [type_id, id], &operands);
    }

    /// Lets later needs use `id`, unless an equal constant came first.
    pub(super) fn share_constant(&mut self, constant: Constant, id: u32) {
        self.shared.constants.entry(self.canonical_constant(constant)).or_insert(id);
    }

    /// The import of the set that has this module's fused multiply-add, and that instruction's number.
    pub(super) fn fma(&mut self) -> [u32; 2] {
        let imported = self.shared.imports.iter().find_map(|&(set, id)| Some([id, set.fma()?]));
        imported.unwrap_or_else(|| {
            let (set, name) = match self.is_kernel {
                true => (Set::OpenCl, Set::OPEN_CL_NAME),
                false => (Set::Glsl, Set::GLSL_NAME),
            };
            let (id, mut words) = (self.fresh_id(), Vec::new());
            push_text(&mut words, name);
            self.section(Section::Imports).push(op::EXT_INST_IMPORT, [id], &words);
            self.shared.imports.push((set, id));
            self.fma()
        })
    }
}

/// The words of a scalar. A signed one is sign-extended to fill them.
pub fn literal(constant: Constant) -> impl Iterator<Item = u32> {
    let is_signed = constant.ty().kind() == Some(Kind::Signed);
    let bits = if is_signed { constant.signed(0) as u64 } else { constant.lanes()[0] };
    [bits as u32, (bits >> 32) as u32].into_iter().take(constant.ty().bits().div_ceil(32) as usize)
}
