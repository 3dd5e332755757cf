//! What instructions become.

use crate::assembly::{PRELUDE, all, assemble, bytes, instructions, read, with_body};
use crate::round_trips::module;
use phiweb_ir::{Decoration, Effects, Flags, Function, Inst, Op, SpirvNames};

fn operations(function: &Function) -> Vec<Op> {
    function.all_insts().map(|inst| function.op(inst)).collect()
}

fn find(function: &Function, op: Op) -> Inst {
    function.all_insts().find(|&inst| function.op(inst) == op).unwrap()
}

/// The name and effects of each carried instruction.
fn carried(name: &str) -> Vec<(&'static str, Effects)> {
    let module = read(&module(name));
    let function = &module.functions()[0];
    let carried = function.all_insts().filter(|&inst| function.op(inst) == Op::Carried);
    let name = |inst| SpirvNames::Opcode.name(function.carried_opcode(inst).unwrap().into());
    carried.map(|inst| (name(inst).unwrap(), function.effects(inst))).collect()
}

#[test]
fn vector_instructions_become_swizzles() {
    let text = read(&with_body(
        "OpFNegate %vec4 %a %origin; OpCompositeExtract %float %z %a 2
         OpCompositeInsert %vec4 %b %z %a 1; OpVectorShuffle %vec4 %c %a %b 3 2 4 4
         OpVectorTimesScalar %vec4 %d %c %z; OpReturn",
    ))
    .to_string();
    for line in ["mov %1.z", "vec %1.x, %2, %1.zw", "vec %1.wz, %3.xx", "fmul %4, %2.xxxx"] {
        assert!(text.contains(line), "no {line} in {text}");
    }
}

#[test]
fn only_what_the_ir_lacks_is_carried_and_with_its_effects() {
    let read = Effects::READS | Effects::MAY_TRAP;
    let expected = [
        ("OpSampledImage", Effects::empty()),
        ("OpImageSampleImplicitLod", read | Effects::CONVERGENT),
        ("OpImageFetch", read),
        ("OpDPdx", Effects::CONVERGENT),
        ("OpExtInst", Effects::empty()),
        ("OpExtInst", Effects::WRITES | Effects::MAY_TRAP),
        ("OpGroupNonUniformFAdd", Effects::CONVERGENT | Effects::READS),
        ("OpMatrixTimesVector", Effects::empty()),
    ];
    assert_eq!(carried("fragment"), expected);
    assert_eq!(carried("control"), []);
}

#[test]
fn arithmetic_on_carried_types_is_carried() {
    let found = carried("exotic");
    assert!(found.contains(&("OpFAdd", Effects::empty())));
    assert!(found.contains(&("OpAccessChain", Effects::MAY_TRAP)));
    assert!(found.contains(&("OpStore", Effects::all())));
}

#[test]
fn what_needs_an_index_in_range_may_trap() {
    let module = read(&assemble(
        0,
        "OpCapability Kernel; OpCapability Addresses; OpCapability Linkage; OpCapability Vector16
         OpMemoryModel 1 2; OpTypeVoid %void; OpTypeInt %int 32 0; OpTypeVector %wide %int 8
         OpTypePointer %pointer CrossWorkgroup %int; OpTypeFunction %type %void %pointer %wide %int
         OpFunction %void %f 0 %type; OpFunctionParameter %pointer %p
         OpFunctionParameter %wide %v; OpFunctionParameter %int %i; OpLabel %entry
         OpInBoundsPtrAccessChain %pointer %q %p %i; OpVectorExtractDynamic %int %x %v %i
         OpReturn; OpFunctionEnd",
    ));
    let function = &module.functions()[0];
    let carried = function.all_insts().filter(|&inst| function.op(inst) == Op::Carried);
    let effects: Vec<Effects> = carried.map(|inst| function.effects(inst)).collect();
    assert_eq!(effects, [Effects::MAY_TRAP; 2]);
}

#[test]
fn debug_information_is_inert_but_printing_is_not() {
    assert_eq!(carried("debug"), [("OpExtInst", Effects::all())]);
    let module = read(&module("debug"));
    let function = &module.functions()[0];
    assert_eq!(operations(function).iter().filter(|&&op| op == Op::Debug).count(), 3);
    let line = |op| function.location(find(function, op)).map(|location| location.line());
    assert_eq!([Op::Variable, Op::Store, Op::IAdd].map(line), [Some(1), Some(2), None]);
}

#[test]
fn a_specialization_constant_is_no_constant() {
    let module = read(&module("buffers"));
    let function = &module.functions()[0];
    let vector = function.operands(find(function, Op::Mov))[0];
    let global = function.global_of(Inst::defining(vector.value().unwrap())).unwrap();
    assert_eq!((function.constant(vector), module.globals().constant(global)), (None, None));
}

#[test]
fn null_is_a_constant_condition_and_an_initializer_is_an_operand() {
    let source = "OpConstantNull %bool %no; OpTypePointer %local Function %int
        OpFunction %void %f 0 %action; OpLabel %entry; OpVariable %local %v Function %one
        OpSelectionMerge %b 0; OpBranchConditional %no %a %b
        OpLabel %a; OpBranch %b; OpLabel %b; OpReturn; OpFunctionEnd";
    let module = read(&assemble(0, &format!("{PRELUDE}; {source}")));
    let function = &module.functions()[0];
    let first = |op| function.constant(function.operands(find(function, op))[0]);
    assert_eq!((first(Op::Branch), first(Op::Variable)), (Some(false.into()), Some(1.into())));
}

#[test]
fn groups_are_expanded_and_no_decoration_is_written_twice() {
    let words = assemble(
        0,
        "OpCapability Shader; OpCapability Linkage; OpMemoryModel 0 1; OpName %group \"group\"
         OpDecorate %group RelaxedPrecision; OpDecorationGroup %group
         OpGroupDecorate %group %sum %sum; OpGroupMemberDecorate %group %pair 1 %pair 1
         OpTypeInt %int 32 1; OpTypeStruct %pair %int %int; OpTypeFunction %signature %int %int
         OpFunction %int %f 0 %signature; OpFunctionParameter %int %x; OpLabel %entry
         OpIAdd %int %sum %x %x; OpReturnValue %sum; OpFunctionEnd",
    );
    let module = phiweb_spirv::read_words(&words).unwrap().0;
    let function = &module.functions()[0];
    assert_eq!(function.flags(find(function, Op::IAdd)), Flags::RELAXED);
    let written = phiweb_spirv::write(&module).unwrap();
    read(&written);
    assert_eq!((all(&written, "OpDecorate").len(), all(&written, "OpName").len()), (1, 0));
    let pair = all(&written, "OpTypeStruct")[0][0];
    assert_eq!(all(&written, "OpMemberDecorate"), [[pair, 1, Decoration::RELAXED_PRECISION]]);
}

#[test]
fn removing_an_instruction_removes_its_name_and_decorations() {
    let mut module = read(&module("control"));
    let before = phiweb_spirv::write(&module).unwrap();
    let function = &mut module.parts_mut().1[0];
    let phi = find(function, Op::Phi);
    function.rewrite_uses(phi.value(), function.parameters()[0]);
    function.remove(phi);
    let after = phiweb_spirv::write(&module).unwrap();
    read(&after);
    for name in ["OpName", "OpDecorate"] {
        assert_eq!(all(&after, name).len() + 1, all(&before, name).len());
    }
}

#[test]
fn a_verifiers_error_can_be_traced_to_its_word() {
    let words = with_body("OpIAdd %int %a %one %one; OpFAdd %float %b %a %a; OpReturn");
    let module = phiweb_spirv::read_words(&words).unwrap().0;
    let error = phiweb_check::verify(&module).unwrap_err();
    let offset = |name| instructions(&words).iter().find(|it| it.1 == name).map(|it| it.0);
    let locate = |local| phiweb_spirv::locate(&bytes(&words), error.global().unwrap(), local);
    assert_eq!(locate(error.inst().map(Into::into)), offset("OpFAdd"));
    assert_eq!(locate(error.block().map(Into::into)), offset("OpLabel"));
    assert_eq!(locate(None), offset("OpFunction"));
}
