//! A malformed module is refused with the place and the cause.

use crate::assembly::{PRELUDE, assemble, bytes, instructions, with_body};
use phiweb_spirv::{read, read_words};

/// The error must be at the last instruction called `culprit`.
#[track_caller]
fn refused(words: &[u32], culprit: &str, cause: &str) {
    let error = read_words(words).map(drop).expect_err(cause);
    assert!(error.cause().contains(cause), "{error}");
    let offset = instructions(words).iter().rfind(|found| found.1 == culprit).unwrap().0;
    assert_eq!(error.offset(), offset, "{error}");
}

#[test]
fn headers() {
    let cases: [(&[u32], &str); 5] = [
        (&[], "word 0: not SPIR-V"),
        (&[0x0723_0203, 0x1_0000], "word 2: the file ends inside the header"),
        (&[0x0723_0203, 0x1_0700, 0, 1, 0], "word 1: version 0x00010700"),
        (&[0x0723_0203, 0x1_0000, 0, u32::MAX, 0], "word 3: the id bound 4294967295 is past"),
        (&[0x0723_0203, 0x1_0000, 0, 1, 0, 17], "word 5: OpCapability: its word count is zero"),
    ];
    for (words, start) in cases {
        let error = read(&bytes(words)).unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn a_file_cut_inside_its_function_or_a_word() {
    let words = with_body("OpIAdd %int %a %one %one; OpReturn");
    let start = instructions(&words).iter().find(|found| found.1 == "OpFunction").unwrap().0;
    let file = bytes(&words);
    for length in (0..file.len()).filter(|length| length % 4 != 0 || *length > 4 * start) {
        assert!(read(&file[..length]).is_err(), "{length}");
    }
}

#[test]
fn bodies() {
    let other = "OpReturn; OpFunctionEnd; OpFunction %void %g 0 %action; OpLabel %start";
    let cases = [
        ("OpIAdd %int %a %one %missing; OpReturn", "OpIAdd", "is not defined"),
        ("OpIAdd %int %one %one %one; OpReturn", "OpIAdd", "is defined twice"),
        ("OpIAdd %int 999 %one %one; OpReturn", "OpIAdd", "below the bound"),
        ("OpIAdd %one %a %one %one; OpReturn", "OpIAdd", "is not a type"),
        ("OpIAdd %int %a %int %one; OpReturn", "OpIAdd", "is not a value"),
        ("OpIAdd %int %a %entry %one; OpReturn", "OpIAdd", "is not a value"),
        ("OpIAdd %int %a %one; OpReturn", "OpIAdd", "too few operands"),
        ("OpLogicalAnd %int %a %one %one; OpReturn", "OpLogicalAnd", "wrong type"),
        ("OpCompositeExtract %float %a %origin 4; OpReturn", "OpCompositeExtract", "no part"),
        ("OpVectorShuffle %vec4 %a %origin %origin 0 1 2 8; OpReturn", "OpVectorShuffle", "8"),
        ("OpFunctionCall %void %a %one; OpReturn", "OpFunctionCall", "is not a function"),
        ("OpBranch %one", "OpBranch", "is not a label"),
        ("OpLabel %next; OpReturn", "OpLabel", "no terminator"),
        ("OpNop", "OpFunctionEnd", "no terminator"),
        ("OpReturn; OpNop", "OpNop", "not inside a block"),
        ("OpTypeBool %again; OpReturn", "OpTypeBool", "inside a block"),
        ("OpSelectionMerge %entry 0; OpReturn", "OpSelectionMerge", "directly precede"),
        ("OpBranch %b; OpLabel %b; OpNop; OpPhi %int %p %one %entry; OpReturn", "OpPhi", "first"),
        (&format!("{other}; OpBranch %entry"), "OpBranch", "another function"),
        (&format!("OpNot %int %a %one; {other}; OpNot %int %b %a; OpReturn"), "OpNot", "another"),
    ];
    for (body, culprit, cause) in cases {
        refused(&with_body(body), culprit, cause);
    }
}

#[test]
fn declarations() {
    let cases = [
        ("OpCapability Int64", "OpCapability", "cannot come after the types"),
        ("OpIAdd %int %a %one %one", "OpIAdd", "outside a function"),
        ("OpTypeStruct %s %s", "OpTypeStruct", "before it is defined"),
        ("OpConstant %int %a 1 2", "OpConstant", "does not fit"),
        ("OpConstantComposite %vec4 %a %one", "OpConstantComposite", "do not fit"),
        ("OpVariable %int %a Private", "OpVariable", "not a pointer"),
        ("OpFunction %int %f 0 %action; OpFunctionEnd", "OpFunction", "function type"),
    ];
    for (source, culprit, cause) in cases {
        refused(&assemble(0, &format!("{PRELUDE}; {source}")), culprit, cause);
    }
    refused(&assemble(0, "OpMemoryModel 0 1; OpName %a \"a\""), "OpName", "not defined");
    refused(&assemble(0, "OpCapability Shader"), "OpCapability", "one OpMemoryModel");
}

#[test]
fn limits() {
    let nested: String = (1..300).map(|n| format!("; OpTypeStruct %s{n} %s{}", n - 1)).collect();
    let error = read_words(&assemble(0, &format!("OpMemoryModel 0 1; OpTypeBool %s0{nested}")));
    assert!(error.unwrap_err().cause().contains("nest past the limit of 256"));

    let (marks, targets) = ("OpDecorate %g Flat;".repeat(2000), " %t".repeat(2000));
    let source = format!(
        "OpMemoryModel 0 1; {marks} OpDecorationGroup %g; OpGroupDecorate %g{targets}; OpTypeBool %t"
    );
    refused(&assemble(0, &source), "OpGroupDecorate", "groups expand past the limit");
}
