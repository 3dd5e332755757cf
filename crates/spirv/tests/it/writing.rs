//! What IR that only passes or people make becomes.

use crate::assembly::{all, code, instructions, read, write};
use phiweb_ir::{Builder, Cursor, Inst, Op};

/// The instructions for a function of two vectors, a float, two integers and a condition.
#[track_caller]
fn lowered(body: &str) -> String {
    let head = "fn @f(%a: f32x4, %b: f32x4, %s: f32, %i: i32, %j: i32, %c: bool)";
    let words = write(&format!("{head} {{\n{}\nret\n}}", body.replace("; ", "\n")));
    code(&words).trim_end_matches("Return").trim_end().to_owned()
}

fn header(version: &str) -> String {
    format!("spirv {version}\nOpCapability Shader\nOpCapability Linkage\nOpMemoryModel 0, 1\n")
}

#[test]
fn one_instruction_where_one_will_do() {
    let cases = [
        ("f32 = mov %a.z", "CompositeExtract"),
        ("f32x3 = mov %a.wzy", "VectorShuffle"),
        ("f32x3 = mov %s.xxx", "CompositeConstruct"),
        ("f32x4 = vec %a.x, %b.w, %a.y, %b.x", "VectorShuffle"),
        ("f32x4 = vec %a.xy, %s, %a.w", "CompositeInsert"),
        ("f32x4 = vec %a.x, %k.y, %a.zw", "CompositeInsert"),
        ("f32x4 = vec %a.yx, %k", "VectorShuffle"),
        ("f32x4 = vec %s, %k, %s", "CompositeConstruct"),
        ("f32x4 = vec %s, %a.wzy", "VectorShuffle CompositeInsert"),
        ("f32x4 = fmul %s.xxxx, %a", "VectorTimesScalar"),
        ("f32x4 = select %c.xxxx, %a, %b", "Select"),
        ("f32x2 = fadd %k.yx, %k", "FAdd"),
        ("f32x4 = vec %k.yx, %k", ""),
        ("f32x4 = vec %a.xy, %a.zw", ""),
    ];
    for (instruction, expected) in cases {
        let body = format!("entry:; %k: f32x2 = const 1.0, 2.0; %0: {instruction}");
        assert_eq!(lowered(&body), expected, "{instruction}");
    }
}

#[test]
fn a_swizzle_is_written_once_for_all_its_uses() {
    let body = "entry:; br %c, left, right; left:; %0: f32 = fneg %a.y; jump exit
        right:; %1: f32 = fadd %a.y, %s; jump exit; exit:; %2: f32 = phi [left: %a.y], [right: %1]";
    assert_eq!(
        lowered(body),
        "CompositeExtract BranchConditional Label FNegate Branch Label FAdd Branch Label Phi"
    );
}

#[test]
fn registers_are_variables() {
    let masked = "reg $v: f32x4; entry:; $v.y = mov %s; $v.xz = mov %a.ww";
    assert_eq!(lowered(masked), "Variable Load CompositeInsert Store Load VectorShuffle Store");
    let array = "reg $t: f32[4]; entry:; $t[%i] = fneg $t[1]";
    assert_eq!(lowered(array), "Variable AccessChain Load FNegate AccessChain Store");
    let swap = "reg $x: f32; reg $y: f32; entry:; jump next; next:
        $x = phi [entry: $y]; $y = phi [entry: $x]";
    assert_eq!(lowered(swap), "Variable Variable Load Load Branch Label Phi Phi Store Store");
}

#[test]
fn types_are_what_each_opcode_demands() {
    let cases = [
        ("i32 = udiv %i, %j", "Bitcast Bitcast UDiv Bitcast"),
        ("i32 = f2u %s", "ConvertFToU Bitcast"),
        ("i64 = u2u %i", "UConvert Bitcast"),
        ("u32 = u2u %i", "Bitcast"),
        ("u32 = bitreverse %i", "BitReverse Bitcast"),
        ("u32 = umulhi %i, %j", "Bitcast Bitcast UMulExtended CompositeExtract"),
        ("bool = ixor %c, %c", "LogicalNotEqual"),
        ("bool = iand %c, %c", "LogicalAnd"),
        ("f32 = ffma %s, %s, %s", "ExtInst"),
        ("f16 = f2f %s", "FConvert"),
    ];
    for (instruction, expected) in cases {
        assert_eq!(lowered(&format!("entry:; %0: {instruction}")), expected, "{instruction}");
    }
}

#[test]
fn before_1_4_a_vector_select_has_a_vector_condition() {
    let function = "fn @f(%c: bool, %a: f32x2) {\nb:\n%0: f32x2 = select %c.xx, %a, %a\nret\n}";
    assert_eq!(code(&write(&(header("1.3") + function))), "CompositeConstruct Select Return");
}

#[test]
fn from_1_6_a_branch_has_two_targets() {
    let function = "fn @f(%c: bool) {\na: !selection(c)\nbr %c, b, b\nb:\n\
        %0: bool = phi [a: %c]\nbr %0, c, c\nc:\nret\n}";
    let words = write(&(header("1.6") + function));
    let [&[_, then, otherwise]] = all(&words, "OpBranchConditional")[..] else { panic!() };
    assert_ne!(then, otherwise);
    assert_eq!(all(&words, "OpPhi")[0][3], otherwise);
}

#[test]
fn variables_come_first_and_start_only_as_constants() {
    let words = write(
        "@p = type pointer Function, i32\nfn @f(%i: i32) {\nb:\n%0: i32 = ineg %i\n%1: i32 = undef
         %2: i32 = const 7\n%3: @p = variable %0\n%4: @p = variable %1\n%5: @p = variable %2\nret\n}",
    );
    assert_eq!(code(&words), "Variable Variable Variable SNegate Store Return");
    assert!(all(&words, "OpVariable").iter().map(|operands| operands.len()).eq([3, 3, 4]));
}

#[test]
fn constants_are_hoisted_and_shared() {
    let function = "{\nb:\n%0: f32x2 = const 1.0, 1.0\n%1: @m = construct %0, %0.yx\nret %1\n}";
    let words = write(&format!(
        "@m = type matrix f32x2, 2\nfn @f() -> @m {function}\nfn @g() -> @m {function}"
    ));
    assert_eq!(code(&words), "ReturnValue");
    assert_eq!((all(&words, "OpConstant").len(), all(&words, "OpConstantComposite").len()), (1, 2));
}

#[test]
fn a_block_comes_after_its_dominator() {
    let late = "entry:; jump first; second:; %1: f32 = fadd %0, %0; jump exit
        first:; %0: f32 = fneg %s; jump second; exit:";
    assert_eq!(lowered(late), "Branch Label FNegate Branch Label FAdd Branch Label");
    let valid = "entry:; br %c, exit, late; early:; ret; exit:; unreachable
        late:; %0: f32 = fneg %s; jump last; last:";
    assert!(lowered(valid).starts_with("BranchConditional Label Return Label Unreachable"));
    let dead = "entry:; jump exit; dead:; %1: f32 = fadd %0, %1; unreachable
        exit:; %0: f32 = fneg %s";
    assert_eq!(lowered(dead), "Branch Label FNegate Return Label FAdd Unreachable");
}

#[test]
fn handles_are_made_in_the_block_that_uses_them() {
    let words = write(&format!(
        "{}@image = type OpTypeImage f32, 1, 0, 0, 0, 1, 0\n@sampler = type OpTypeSampler
         @both = type OpTypeSampledImage @image
         @p = type pointer UniformConstant, @image\n@q = type pointer UniformConstant, @sampler
         fn @f(%p: @p, %q: @q, %uv: f32x2) {{\na:\n%0: @image = load %p\n%1: @sampler = load %q
         %2: @both = spirv OpSampledImage %0, %1 !pure\njump b\nb:
         %3: f32x4 = spirv OpImageSampleImplicitLod %2, %uv\nret\n}}",
        header("1.0")
    ));
    assert!(code(&words).ends_with("Label Load Load SampledImage ImageSampleImplicitLod Return"));
    assert_eq!(all(&words, "OpSampledImage").len(), 1);
}

#[test]
fn a_non_uniform_copy_follows_its_handle() {
    let words = write(
        "spirv 1.5\nOpCapability Shader\nOpCapability Linkage\nOpCapability ShaderNonUniform
         OpMemoryModel 0, 1\n@image = type OpTypeImage f32, 1, 0, 0, 0, 1, 0
         @both = type OpTypeSampledImage @image\n@p = type pointer UniformConstant, @both
         fn @f(%p: @p, %uv: f32x2) {\na:\n%0: @both = load %p\n%1: @both = mov %0 !non_uniform
         jump b\nb:\n%2: f32x4 = spirv OpImageSampleImplicitLod %1, %uv\nret\n}",
    );
    assert!(code(&words).ends_with("Label Load CopyObject ImageSampleImplicitLod Return"));
    let [copy] = all(&words, "OpCopyObject")[..] else { panic!() };
    assert_eq!(all(&words, "OpDecorate"), [[copy[1], 5300]]);
}

#[test]
fn an_entry_point_lists_what_its_version_asks_for() {
    for (version, listed) in [("1.3", 1), ("1.4", 2)] {
        let words = write(&format!(
            "spirv {version}\nOpCapability Shader\nOpMemoryModel 0, 1
             OpEntryPoint Vertex, @main, \"m\"
             @o = type pointer Output, f32\n@p = type pointer Private, f32
             @out: @o = variable !Location(0)\n@kept: @p = variable\n@unused: @p = variable
             fn @main() {{\nb:\ncall @copy()\nret\n}}
             fn @copy() {{\nb:\n%0: @o = global @out\n%1: @p = global @kept\ncopy_memory %0, %1\nret\n}}"
        ));
        assert_eq!(all(&words, "OpEntryPoint")[0].len(), 3 + listed);
    }
}

#[test]
fn a_register_keeps_its_marks_and_an_address_in_one_may_alias() {
    let words = write(
        "spirv 1.5\nOpCapability Shader\nOpCapability Linkage
         OpCapability PhysicalStorageBufferAddresses\nOpMemoryModel 5348, 1
         @p = type pointer PhysicalStorageBuffer, f32
         fn @f() {\nreg $address: @p\nreg $x: f32 !relaxed\nb:\nret\n}",
    );
    let [address, x] = all(&words, "OpVariable")[..] else { panic!() };
    assert_eq!(all(&words, "OpDecorate"), [[address[1], 5356], [x[1], 0]]);
}

#[test]
fn a_register_of_a_type_with_a_layout_gets_a_twin_without() {
    let words = write(&format!(
        "{}@n: u32 = const 2\n@row = type array f32, @n !ArrayStride(4)\n@plain = type struct @row
         fn @f(%a: @plain) -> @plain {{\nreg $r: @plain\nb:\n$r = mov %a\nret $r\n}}",
        header("1.5")
    ));
    assert_eq!(code(&words), "Variable CopyLogical Store Load CopyLogical ReturnValue");
    assert_eq!(["OpTypeArray", "OpTypeStruct"].map(|name| all(&words, name).len()), [2, 2]);
}

#[test]
fn a_declaration_of_what_is_no_variable_becomes_a_debug_value() {
    let mut module = read(&crate::round_trips::module("debug"));
    let function = &mut module.parts_mut().1[0];
    let has_operand =
        |&inst: &Inst| function.op(inst) == Op::Debug && function.operands(inst).len() == 1;
    let declare = function.all_insts().find(has_operand).unwrap();
    let seven = Builder::new(function, Cursor::Before(declare)).constant(7u32);
    function.set_operand(declare, 0, seven);
    let written = phiweb_spirv::write(&module).unwrap();
    read(&written);
    let count = |number| all(&written, "OpExtInst").iter().filter(|it| it[3] == number).count();
    assert_eq!((count(28), count(29)), (0, 1));
}

#[test]
fn plain_text_becomes_a_library() {
    let capabilities = |text| all(&write(text), "OpCapability").concat();
    assert_eq!(capabilities("fn @f(%x: f64) {\nb:\nret\n}"), [1, 10, 5]);
    let branching = "fn @f(%c: bool, %x: i32, %y: u32) {\na:\nbr %c, b, c\nb:\njump c\nc:\nret\n}";
    assert_eq!(capabilities(branching), [6, 4, 5]);
    let words = write(&format!("{branching}\n@g = import (i32) -> i32"));
    assert_eq!(all(&words, "OpTypeInt").len(), 1);
    let linkage = all(&words, "OpDecorate").into_iter().map(|operands| operands[3]);
    assert!(linkage.eq([0, 1]));
    let first = instructions(&words).iter().position(|found| found.1 == "OpFunction").unwrap();
    assert_eq!(instructions(&words)[first + 2].1, "OpFunctionEnd");
}

#[test]
fn what_spirv_cannot_say_is_an_error() {
    let error =
        |text: &str| phiweb_spirv::write(&phiweb_ir::parse(text).unwrap()).unwrap_err().to_string();
    assert_eq!(
        error("fn @f(%x: i32) {\nb:\nemit %x\nret\n}"),
        "cannot write @f as SPIR-V: `emit` has no SPIR-V form"
    );
    let choice = "fn @f(%c: bool, %p: @p) {\nb:\n%0: @p = select %c, %p, %p\nret\n}";
    assert!(error(&format!("@p = type pointer Function, i32\n{choice}")).contains("cannot choose"));
    let cases: String = (0..40_000).map(|case| format!(", [{case}: b]")).collect();
    let wide = error(&format!("fn @f(%x: i32) {{\na:\nswitch %x, b{cases}\nb:\nret\n}}"));
    assert!(wide.contains("OpSwitch would be longer than SPIR-V's limit"), "{wide}");
}

#[test]
fn a_loop_header_holds_only_the_swizzles_that_its_test_reads() {
    let body = |test: &str| {
        format!(
            "entry:; jump head; head: !loop(after, step); %v: f32x4 = phi [entry: %a], [step: %v.yxzw]
             {test}%t: bool = flt %v.x, %s; br %t, body, after
             body:; %0: f32 = fadd %v.x, %v.y; jump step; step:; %1: f32 = fneg %v.y; jump head
             after:; %2: f32 = fadd %v.y, %v.y"
        )
    };
    let rest = "CompositeExtract FOrdLessThan@ BranchConditional \
        Label VectorShuffle CompositeExtract FAdd Branch Label FNegate Branch \
        Label CompositeExtract FAdd";
    assert_eq!(lowered(&body("")), format!("Branch Label Phi {}", rest.replace('@', " LoopMerge")));
    assert_eq!(
        lowered(&body("jump test; test:; ")),
        format!(
            "Branch Label Phi CompositeExtract LoopMerge Branch Label {}",
            &rest[17..].replace('@', "")
        )
    );
}

#[test]
fn a_read_of_an_array_register_stays_in_range() {
    let read =
        |index: &str| lowered(&format!("reg $t: f32[3]; entry:; {index}; %1: f32 = fneg $t[%0]"));
    assert_eq!(read("%0: u32 = f2u %s"), "Variable ConvertFToU UMod AccessChain Load FNegate");
    assert_eq!(
        read("%0: i16 = f2i %s"),
        "Variable ConvertFToS UConvert UMod AccessChain Load FNegate"
    );
    let words = write("fn @f() -> f32 {\nreg $t: f32[3]\nb:\n%0: i32 = const 7\nret $t[%0]\n}");
    let index = all(&words, "OpAccessChain")[0][3];
    assert!(all(&words, "OpConstant").iter().any(|constant| constant[1..] == [index, 1]));
}

#[test]
fn a_dynamic_lane_stays_in_range_unless_spirv_has_promised_it() {
    assert_eq!(
        lowered("entry:; %1: f32 = extract_dynamic %a, %i"),
        "Bitcast UMod VectorExtractDynamic"
    );
    assert_eq!(
        lowered("entry:; %1: f32x4 = insert_dynamic %a, %s, %i"),
        "Bitcast UMod VectorInsertDynamic"
    );
    let function =
        "fn @f(%v: f32x3, %i: u32) -> f32 {\nb:\n%0: f32 = extract_dynamic %v, %i\nret %0\n}";
    let words = write(function);
    let modulus = all(&words, "OpUMod")[0][3];
    assert!(all(&words, "OpConstant").iter().any(|constant| constant[1..] == [modulus, 3]));
    assert!(all(&write(&(header("1.3") + function)), "OpUMod").is_empty());
}

#[test]
fn a_decorated_constant_is_not_shared() {
    let words = write(&format!(
        "{}@one: u32 = const 1 !RelaxedPrecision\n@size: u32x3 = const 1, 1, 1 !BuiltIn(WorkgroupSize)
         fn @f() -> u32x3 {{\nb:\n%0: u32x3 = const 1, 1, 1\nret %0\n}}",
        header("1.3")
    ));
    let decorated: Vec<u32> =
        all(&words, "OpDecorate").iter().map(|operands| operands[0]).collect();
    assert!(!decorated.contains(&all(&words, "OpReturnValue")[0][0]));
    assert!(all(&words, "OpConstantComposite").iter().all(|it| !decorated.contains(&it[2])));
}

#[test]
fn a_version_gets_only_the_decorations_that_it_has() {
    let extensions = "OpExtension \"SPV_GOOGLE_decorate_string\"
        OpExtension \"SPV_KHR_no_integer_wrap_decoration\"";
    for (version, more, expected) in
        [("1.3", "", [0, 1]), ("1.3", extensions, [1, 1]), ("1.4", "", [1, 1])]
    {
        let words = write(&format!(
            "{}OpExtension \"SPV_GOOGLE_user_type\"\n{more}
             @p = type pointer Private, i32\n@v: @p = variable !UserTypeGOOGLE(\"t\")
             fn @f(%x: i32) {{\nb:\n%0: i32 = ineg %x !no_signed_wrap\nret\n}}",
            header(version)
        ));
        assert_eq!(["OpDecorateString", "OpDecorate"].map(|it| all(&words, it).len()), expected);
    }
}

#[test]
fn constants_get_no_name_and_undefs_none_twice() {
    let function = "{\nb:\n%u: i32 = undef\n%0: i32 = const 1\n%k: i32 = mov %0\n%1: i32 = iadd %u, %k\nret\n}";
    let words = write(&format!("{}fn @0() {function}\nfn @1() {function}", header("1.3")));
    assert_eq!(code(&words), "Undef IAdd Return");
    let is_named = |undef: &&[u32]| all(&words, "OpName").iter().any(|name| name[0] == undef[1]);
    assert!(all(&words, "OpUndef").iter().map(is_named).eq([true, false]));
}

#[test]
fn only_an_instruction_that_names_a_later_id_says_so() {
    let function = |opcode: &str| format!("() {{\nb:\nspirv {opcode} @notes, 1, @middle\nret\n}}");
    let words = write(&format!(
        "{}@notes = OpExtInstImport \"NonSemantic.Notes\"
         fn @early{}\nfn @middle() {{\nb:\nret\n}}\nfn @late{}",
        header("1.6"),
        function("OpExtInst"),
        function("OpExtInstWithForwardRefsKHR")
    ));
    assert_eq!(code(&words), "ExtInstWithForwardRefsKHR Return");
    assert_eq!(all(&words, "OpExtInst").len(), 1);
}
