//! Operands that an HLSL compiler leaves in the wrong form: texel offsets that are not marked constant,
//! and values in place of addresses.

use crate::opt::glsl_number;
use crate::pointers::PointerTypes;
use phiweb_ir::numbers::{glsl, image_operands, op};
use phiweb_ir::{
    Arg, Builder, Cursor, Flags, Function, GlobalDef, Globals, Inst, Instruction, Op, Operand,
    StorageClass, Swizzle, Type, TypeDef,
};

/// The texel offset of an image instruction.
pub(super) struct Offset {
    /// Among the operands.
    pub position: usize,
    /// Whether it is `ConstOffset` or `ConstOffsets`, and not `Offset`.
    pub is_marked_constant: bool,
    pub is_legal: bool,
    is_constant: bool,
}

impl Offset {
    pub fn of(function: &Function, globals: &Globals, inst: Inst) -> Option<Self> {
        use image_operands::{BIAS, CONST_OFFSET, CONST_OFFSETS, GRAD, LOD, OFFSET};
        let is_gather = match function.carried_opcode(inst)? {
            op::IMAGE_GATHER
            | op::IMAGE_DREF_GATHER
            | op::IMAGE_SPARSE_GATHER
            | op::IMAGE_SPARSE_DREF_GATHER => true,
            op::IMAGE_SAMPLE_IMPLICIT_LOD..=op::IMAGE_WRITE
            | op::IMAGE_SPARSE_SAMPLE_IMPLICIT_LOD..=op::IMAGE_SPARSE_FETCH
            | op::IMAGE_SPARSE_READ => false,
            _ => return None,
        };
        // The mask is the only literal. Its operands follow it, in the order of their bits.
        let (before, mask) =
            function.carried_args(inst).enumerate().find_map(|(at, arg)| match arg {
                Arg::Word(mask) if mask & (OFFSET | CONST_OFFSET | CONST_OFFSETS) != 0 => {
                    Some((at, mask))
                }
                _ => None,
            })?;
        let position = before
            + ((mask & (BIAS | LOD | GRAD)).count_ones() + (mask & GRAD).count_ones()) as usize;
        let is_constant = is_constant(function, globals, *function.operands(inst).get(position)?);
        let is_marked_constant = mask & OFFSET == 0;
        let is_legal = if is_marked_constant { is_constant } else { is_gather };
        Some(Self { position, is_marked_constant, is_legal, is_constant })
    }
}

/// Whether the writer makes `operand` a constant or a specialization constant.
fn is_constant(function: &Function, globals: &Globals, operand: Operand) -> bool {
    let defining = |operand: Operand| operand.value().map(Inst::defining);
    let is_leaf =
        |inst: Inst| match function.global_of(inst).filter(|_| function.op(inst) == Op::Global) {
            Some(global) => !matches!(globals.get(global), Some(GlobalDef::Undef(_))),
            None => function.op(inst) == Op::Const,
        };
    let are_parts_constant =
        |inst: Inst| function.operands(inst).iter().all(|&part| function.constant(part).is_some());
    defining(operand).is_some_and(|inst| {
        is_leaf(inst) || function.op(inst) == Op::Construct && are_parts_constant(inst)
    })
}

/// The storage class that the first operand of `inst` must point to, if HLSL may give a value there.
fn addressed_class(function: &Function, globals: &Globals, inst: Inst) -> Option<StorageClass> {
    match function.carried_opcode(inst)? {
        op::IMAGE_TEXEL_POINTER => Some(StorageClass::UNIFORM_CONSTANT),
        op::EXT_INST => match glsl_number(function, globals, inst)? {
            glsl::INTERPOLATE_AT_CENTROID
            | glsl::INTERPOLATE_AT_SAMPLE
            | glsl::INTERPOLATE_AT_OFFSET => Some(StorageClass::INPUT),
            _ => None,
        },
        _ => None,
    }
}

/// Whether the first operand of `inst` is a value where an address must be.
pub(super) fn needs_address(function: &Function, globals: &Globals, inst: Inst) -> bool {
    // A carried type of another kind may be an untyped pointer.
    let is_image = |ty| matches!(globals.type_def(ty), Some(TypeDef::Carried(def)) if def.opcode() == op::TYPE_IMAGE);
    let is_value = |ty: Type| ty.is_numeric() || is_image(ty);
    addressed_class(function, globals, inst).is_some()
        && function.operands(inst).first().is_some_and(|&first| is_value(function.type_of(first)))
}

/// Makes each `OpImageTexelPointer` into a copy of an image take the image as a value, which can be
/// traced like any other. [`mend`] then gives it the bound image's address.
pub(super) fn load_texel_images(function: &mut Function, globals: &Globals) -> bool {
    let before = function.revision();
    let is_texel_pointer =
        |&inst: &Inst| function.carried_opcode(inst) == Some(op::IMAGE_TEXEL_POINTER);
    for inst in function.all_insts().filter(is_texel_pointer).collect::<Vec<Inst>>() {
        if let Some(&address) = function.operands(inst).first()
            && let Some((StorageClass::FUNCTION | StorageClass::PRIVATE, image)) =
                globals.pointer(function.type_of(address))
        {
            let loaded =
                Builder::new(function, Cursor::Before(inst)).op(Op::Load, image, &[address]);
            function.set_operand(inst, 0, loaded);
        }
    }
    function.revision() != before
}

/// Marks the offsets that are now constant, and passes addresses where the load is now in sight.
pub(super) fn mend(
    function: &mut Function,
    globals: &mut Globals,
    pointers: &mut PointerTypes,
) -> bool {
    let before = function.revision();
    for inst in
        function.all_insts().filter(|&inst| function.op(inst) == Op::Carried).collect::<Vec<Inst>>()
    {
        if Offset::of(function, globals, inst)
            .is_some_and(|it| it.is_constant && !it.is_marked_constant)
        {
            mark_offset_constant(function, inst);
        } else if needs_address(function, globals, inst) {
            pass_address(function, globals, pointers, inst);
        }
    }
    function.revision() != before
}

/// The two bits are neighbours, so the operand keeps its place.
fn mark_offset_constant(function: &mut Function, inst: Inst) -> Option<()> {
    let mut carried = function.carried(inst)?;
    for arg in carried.args_mut() {
        if let Arg::Word(mask) = arg {
            *mask = *mask & !image_operands::OFFSET | image_operands::CONST_OFFSET;
        }
    }
    let (operands, words) = (function.operands(inst).to_vec(), carried.to_words());
    let marked = Instruction::new(Op::Carried, function.result_type(inst), &operands).words(&words);
    function.replace(inst, marked.flags(function.flags(inst)).writing(function.destination(inst)));
    Some(())
}

fn pass_address(
    function: &mut Function,
    globals: &mut Globals,
    pointers: &mut PointerTypes,
    inst: Inst,
) -> Option<()> {
    let (class, value) = (addressed_class(function, globals, inst)?, function.operands(inst)[0]);
    let result = function.result(inst)?;
    let (mut source, mut path) = (Inst::defining(value.value()?), Vec::new());
    let mut flags = function.flags(source);
    while matches!(function.op(source), Op::Mov | Op::Extract) {
        path.splice(..0, function.words(source).iter().copied());
        source = Inst::defining(function.operands(source)[0].whole_value()?);
        flags |= function.flags(source);
    }
    let base = *function.operands(source).first().filter(|_| function.op(source) == Op::Load)?;
    globals.pointer(function.type_of(base)).filter(|&(found, _)| found == class)?;

    let whole = function.type_of(value.with_swizzle(Swizzle::WHOLE));
    let flags = flags & Flags::NON_UNIFORM;
    let mut build = Builder::new(function, Cursor::Before(inst));
    let mut chain = vec![base];
    chain.extend(path.into_iter().map(|index| Operand::from(build.constant(index))));
    let address = match chain.len() > 1 || !flags.is_empty() {
        true => build
            .with_flags(flags)
            .op(Op::AccessChain, pointers.get(globals, class, whole), &chain)
            .into(),
        false => base,
    };
    function.set_operand(inst, 0, address);
    // Lanes have no address together, so the whole vector is interpolated and the lanes picked after.
    if !value.swizzle().is_whole() {
        function.set_result_type(inst, whole);
        function.rewrite_uses(result, Operand::from(result).with_swizzle(value.swizzle()));
    }
    Some(())
}
