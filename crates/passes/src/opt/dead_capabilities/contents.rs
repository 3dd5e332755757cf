//! What a module holds that may need a capability.

use crate::opt::references::{self, Mention};
use hashbrown::{HashMap, HashSet};
use phiweb_ir::numbers::{decoration, glsl, op};
use phiweb_ir::{
    Arg, Decoration, Function, GlobalDef, Globals, Module, StorageClass, Type, TypeDef,
};

/// A set of the widths 8, 16, 32 and 64, which are distinct bits.
pub(super) type Widths = u32;

#[derive(Default)]
pub(super) struct Contents {
    /// The opcodes of carried instructions and types.
    pub(super) opcodes: HashSet<u16>,
    pub(super) decorations: HashSet<u32>,
    pub(super) built_ins: HashSet<u32>,
    /// The operands of each image type after its sampled type: the dimension first.
    pub(super) images: Vec<Vec<u32>>,
    /// The union of the masks of all instructions that take image operands. Other carried
    /// instructions' first literals are in it too, which only keeps more.
    pub(super) image_operands: u32,
    pub(super) interpolates: bool,
    pub(super) integers: Widths,
    pub(super) floats: Widths,
    /// The widths in the memory of each storage class.
    stored: HashMap<StorageClass, Widths>,
    /// The widths that the module may only load and store.
    storage_only: Widths,
}

impl Contents {
    pub(super) fn of(module: &Module) -> Self {
        let (globals, mut contents) = (module.globals(), Self::default());
        for (global, def) in globals.iter() {
            references::in_global(globals, global, &mut |mention| {
                contents.note_mention(globals, mention)
            });
            contents.note_decorations(globals.decorations(global));
            if let GlobalDef::Type(TypeDef::Carried(carried)) | GlobalDef::Carried(_, carried) = def
            {
                contents.opcodes.insert(carried.opcode());
                let words: Vec<u32> = carried.args().iter().filter_map(word).collect();
                match (carried.opcode(), &words[..]) {
                    (op::TYPE_IMAGE, _) => contents.images.push(words),
                    (op::TYPE_INT, [width, ..]) => contents.integers |= width,
                    (op::TYPE_FLOAT, [width, ..]) => contents.floats |= width,
                    _ => {}
                }
            }
        }
        module.functions().iter().for_each(|function| contents.note_function(function, globals));
        contents.note_storage(globals);
        contents
    }

    /// Whether numbers of this width may be in memory of one of `classes`.
    pub(super) fn stores(&self, width: Widths, classes: &[StorageClass]) -> bool {
        let stored = classes.iter().filter_map(|class| self.stored.get(class));
        // An untyped pointer may reach anything. A type that is for storage only may be declared
        // only under one of these capabilities.
        let anywhere = match self.opcodes.contains(&op::TYPE_UNTYPED_POINTER_KHR) {
            true => self.integers | self.floats,
            false => self.storage_only & !self.stored_in_interface(),
        };
        stored.fold(anywhere, |all, widths| all | widths) & width != 0
    }

    fn stored_in_interface(&self) -> Widths {
        let own = [
            StorageClass::FUNCTION,
            StorageClass::PRIVATE,
            StorageClass::WORKGROUP,
            StorageClass::UNIFORM_CONSTANT,
        ];
        let interface = self.stored.iter().filter(|(class, _)| !own.contains(class));
        interface.fold(0, |all, (_, widths)| all | widths)
    }

    fn note_mention(&mut self, globals: &Globals, mention: Mention) {
        let Mention::Type(ty) = mention else { return };
        if ty.is_int() || ty.is_float() {
            *if ty.is_int() { &mut self.integers } else { &mut self.floats } |= ty.bits();
            self.storage_only |= if globals.allows_phi(ty) { 0 } else { ty.bits() };
        }
    }

    fn note_decorations(&mut self, decorations: &[Decoration]) {
        for found in decorations {
            self.decorations.insert(found.kind());
            self.built_ins.extend(found.word().filter(|_| found.kind() == decoration::BUILT_IN));
        }
    }

    fn note_function(&mut self, function: &Function, globals: &Globals) {
        references::around_code(function, &mut |mention| self.note_mention(globals, mention));
        for inst in function.all_insts() {
            self.note_decorations(function.decorations(inst));
            let Some(opcode) = function.carried_opcode(inst) else { continue };
            self.opcodes.insert(opcode);
            let first = function.carried_args(inst).find_map(|arg| word(&arg)).unwrap_or(0);
            match opcode {
                op::EXT_INST => {
                    self.interpolates |= (glsl::INTERPOLATE_AT_CENTROID
                        ..=glsl::INTERPOLATE_AT_OFFSET)
                        .contains(&first);
                }
                _ => self.image_operands |= first,
            }
        }
    }

    fn note_storage(&mut self, globals: &Globals) {
        // Parts are declared before their composites, but a pointer may be named before its pointee.
        let mut inside: HashMap<Type, Widths> = HashMap::new();
        let widths = |inside: &HashMap<Type, Widths>, ty: Type| {
            inside.get(&ty).copied().unwrap_or(ty.bits())
        };
        let mut pointers = Vec::new();
        for (global, def) in globals.iter() {
            match def {
                GlobalDef::Type(TypeDef::Pointer(class, pointee)) => {
                    pointers.push((*class, *pointee))
                }
                GlobalDef::Type(def) => {
                    let mut all = match def {
                        TypeDef::Carried(it)
                            if matches!(it.opcode(), op::TYPE_INT | op::TYPE_FLOAT) =>
                        {
                            it.args().first().and_then(word).unwrap_or(0)
                        }
                        _ => 0,
                    };
                    references::in_global(globals, global, &mut |mention| {
                        if let Mention::Type(part) = mention {
                            all |= widths(&inside, part);
                        }
                    });
                    inside.insert(Type::declared_by(global), all);
                }
                _ => {}
            }
        }
        for (class, pointee) in pointers {
            *self.stored.entry(class).or_default() |= widths(&inside, pointee);
        }
    }
}

fn word(arg: &Arg) -> Option<u32> {
    if let Arg::Word(word) = *arg { Some(word) } else { None }
}
