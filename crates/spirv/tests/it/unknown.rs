//! What the grammar does not know passes through, and the rest of the module is still modelled.

use crate::assembly::{all, assemble, histogram, instructions, validate};

/// A module with `declaration` and `decoration` added, and `instruction` in its first function.
fn source(decoration: &str, declaration: &str, instruction: &str) -> String {
    format!(
        "OpCapability Shader; OpCapability Linkage; OpExtInstImport %glsl \"GLSL.std.450\"
         OpExtInstImport %vendor \"Vendor.secret\"; OpMemoryModel 0 1
         OpName %a \"a\"; OpDecorate %a RelaxedPrecision; {decoration}
         OpTypeVoid %void; OpTypeInt %int 32 1; OpTypePointer %private Private %int
         OpTypeFunction %action %void; OpConstant %int %one 1; OpVariable %private %global Private
         {declaration}
         OpFunction %void %odd 0 %action; OpLabel %start; OpIAdd %int %a %one %one; {instruction}
         OpReturn; OpFunctionEnd
         OpFunction %void %plain 0 %action; OpLabel %entry; OpFunctionCall %void %call %odd
         OpStore %global %one; OpReturn; OpFunctionEnd"
    )
}

#[track_caller]
fn passes_through(source: &str, bodies: usize) {
    let words = assemble(3, source);
    let (module, warnings) = phiweb_spirv::read_words(&words).unwrap();
    phiweb_check::verify(&module).unwrap();
    assert!(warnings[0].to_string().ends_with("passes through untouched"), "{}", warnings[0]);
    assert_eq!(module.functions().len(), bodies);
    assert_eq!(module.globals().hidden_id_bound(), Some(words[3]));

    let written = phiweb_spirv::write(&module).unwrap();
    assert_eq!(histogram(&written), histogram(&words));
    // All up to the last function keeps its words, though not every section keeps its order.
    let last = instructions(&words).iter().rfind(|found| found.1 == "OpFunction").unwrap().0;
    let start = instructions(&words).iter().find(|found| found.1 == "OpFunction").unwrap().0;
    let kept = &words[..if bodies == 1 { last } else { start }];
    for (_, name, operands) in instructions(kept) {
        let is_local = bodies == 2 && matches!(name, "OpName" | "OpDecorate");
        assert!(is_local || all(&written, name).contains(&operands), "{name} {operands:?}");
    }
    assert!(all(&written, "OpLabel").last().unwrap()[0] >= words[3]);

    let parsed = phiweb_ir::parse(&module.to_string()).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(phiweb_spirv::write(&parsed).unwrap(), written);
}

#[test]
fn in_a_function() {
    passes_through(&source("OpDecorate %b Flat", "", "60000 %int %b %a; OpStore %global %b"), 1);
    passes_through(&source("", "", "OpStore %global %a 1073741824 %a"), 1);
    passes_through(&source("", "", "OpExtInst %int %b %glsl 999 %a"), 1);
    passes_through(&source("", "", "OpExtInst %int %b %vendor 1 %a 5"), 1);
    passes_through(&source("OpDecorate %a 60000 %one", "", ""), 1);
}

#[test]
fn at_module_level() {
    passes_through(&source("OpDecorate %global 60000 %one", "", ""), 2);
    let declaration =
        "60000 %new %int; OpTypePointer %to_new Private %new; OpVariable %to_new %v Private";
    passes_through(&source("OpDecorate %v Flat", declaration, ""), 2);
    passes_through(&source("", declaration, "OpLoad %new %b %v"), 1);
}

/// A module with a non-semantic instruction that names `id`, in a function or after it.
fn naming(id: &str, is_inside: bool) -> Vec<u32> {
    let note = format!("OpExtInst %void %note %notes 1 {id}");
    let (inside, after) = if is_inside { (&*note, "") } else { ("", &*note) };
    let source = format!(
        "OpCapability Shader; OpCapability Linkage; OpExtInstImport %notes \"NonSemantic.Notes\"
         OpMemoryModel 0 1; OpDecorationGroup %group
         OpTypeVoid %void; OpTypeInt %int 32 1; OpTypeFunction %action %void; OpConstant %int %one 1
         OpFunction %void %f 0 %action; OpLabel %start; OpIAdd %int %a %one %one; {inside}
         OpReturn; OpFunctionEnd; {after}"
    );
    assemble(6, &source)
}

#[test]
fn a_non_semantic_instruction_may_name_any_id() {
    let places =
        [("%start", true), ("%group", true), ("%start", false), ("%a", false), ("%group", false)];
    for (id, is_inside) in places {
        let words = naming(id, is_inside);
        validate(&words);
        let (module, _) = phiweb_spirv::read_words(&words).unwrap();
        let written = phiweb_spirv::write(&module).unwrap();
        validate(&written);
        assert_eq!(all(&written, "OpExtInst"), all(&words, "OpExtInst"));
        let named = all(&words, "OpExtInst")[0][4];
        for (name, place) in [("OpLabel", 0), ("OpIAdd", 1), ("OpDecorationGroup", 0)] {
            let defines = |words| all(words, name).iter().any(|operands| operands[place] == named);
            assert_eq!(defines(&written), defines(&words), "{id} {is_inside}");
        }
    }
    let error = phiweb_spirv::read_words(&naming("%nothing", false)).unwrap_err();
    assert!(error.to_string().ends_with("is not defined"), "{error}");
}
