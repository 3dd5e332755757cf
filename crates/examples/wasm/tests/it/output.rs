//! What the output holds: its code, its sections, and the warnings.

use phiweb_example_wasm::rewrite;

use crate::{PACK, RESTRUCTURE, assemble, rewritten};

#[track_caller]
fn assert_packs_to(before: &str, after: &str) {
    let module = |function| format!("(module (func {function}))");
    assert_eq!(rewritten(&module(before), PACK), (assemble(&module(after)), vec![]));
}

#[test]
fn copies_and_dead_writes_go() {
    assert_packs_to(
        "(param i32) (result i32) (local i32 i32 f32 i32)
         local.get 0 local.set 1  local.get 1 local.set 2  f32.const 1 local.set 3  nop
         i32.const 1 local.get 2 i32.add local.set 4  local.get 4",
        "(param i32) (result i32) f32.const 1 drop  i32.const 1 local.get 0 i32.add",
    );
}

#[test]
fn a_chain_takes_one_local_however_long_it_is() {
    let chain = |local: fn(usize) -> usize| -> String {
        let link = |n| format!("local.set {0} i32.const 3 local.get {0} i32.mul ", local(n));
        (0..5000).map(link).collect()
    };
    assert_packs_to(
        &format!("(result i32) (local {}) i32.const 1 {}", "i32 ".repeat(5000), chain(|n| n)),
        &format!("(result i32) (local i32) i32.const 1 {}", chain(|_| 0)),
    );
}

#[test]
fn a_loop_relies_on_its_counter_starting_at_zero() {
    let count =
        |local| format!("loop local.get {local} i32.const 1 i32.add local.tee {local} br_if 0 end");
    assert_packs_to(&format!("(local f64 i32) {}", count(1)), &format!("(local i32) {}", count(0)));
}

#[test]
fn restructuring_forgets_needless_blocks() {
    let text = "(module (func (param i32) block block loop local.get 0 br_if 0 br 2 end end end))";
    let plain = "(module (func (param i32) loop local.get 0 br_if 0 end return))";
    assert_eq!(rewritten(text, RESTRUCTURE).0, assemble(plain));
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let (opening, closing) = ("local.get 0 if ".repeat(5000), "end ".repeat(5000));
    let text = format!("(module (func (param i32) {opening} {closing}))");
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    let both = move || [PACK, RESTRUCTURE].map(|options| rewritten(&text, options).1.len());
    assert_eq!(thread.spawn(both).unwrap().join().unwrap(), [0, 0]);
}

#[test]
fn a_function_that_catches_exceptions_is_copied() {
    for catching in ["block try_table (catch_all 0) throw 0 end end", "try throw 0 catch_all end"] {
        let module = |spare| {
            format!("(module (tag) (func {spare} throw 0) (func (local i32 i32) {catching}))")
        };
        for options in [PACK, RESTRUCTURE] {
            let (output, warnings) = rewritten(&module("(local i32)"), options);
            assert_eq!(warnings, ["function 1 is copied unchanged: it catches exceptions"]);
            assert!(output.ends_with(&assemble(&module(""))[30..]));
        }
    }
}

#[test]
fn a_function_that_would_need_too_many_locals_is_copied() {
    let (operands, drops) = ("i32.const 0 ".repeat(50_002), "drop ".repeat(50_002));
    let text = format!("(module (func {operands} loop end {drops}))");
    let warning = "function 0 is copied unchanged: it would need over 50000 locals";
    let options = phiweb_example_wasm::Options { check: false, ..RESTRUCTURE };
    assert_eq!(rewritten(&text, options).1, [warning]);
}

#[test]
fn a_deep_stack_under_many_branches_keeps_its_blocks() {
    let [operands, branches] = ["local.get 0 ", "local.get 0 br_if 0 "].map(|it| it.repeat(500));
    let text = format!("(module (func (param i32) {operands} {branches} return))");
    let warning = "function 0 keeps its blocks: too many operands cross its edges";
    assert_eq!(rewritten(&text, RESTRUCTURE), (assemble(&text), vec![warning.into()]));
}

#[test]
fn sections_that_describe_the_old_code_go_and_the_others_stay() {
    let text = r#"(module $m (func $f (local $x i32) block $label end) (@custom "mine" "a")
        (@custom ".debug_line" "b") (@custom "sourceMappingURL" "c"))"#;
    let (output, warnings) = rewritten(text, PACK);
    assert_eq!(output, assemble(r#"(module $m (func $f block end) (@custom "mine" "a"))"#));
    let dropped = |name| format!("section {name:?} is dropped: it describes the old code");
    assert_eq!(warnings, [".debug_line", "sourceMappingURL"].map(dropped));

    let (output, warnings) = rewritten(r#"(module (@custom "name" "\01\7f"))"#, PACK);
    assert_eq!((output, warnings.len()), (assemble("(module)"), 1));
}

#[test]
fn a_damaged_module_is_refused_or_comes_out_valid() {
    let module = assemble(&crate::generate::module(3));
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..300 {
        let mut damaged = module.clone();
        damaged[random.usize(..module.len())] = random.u8(..0x24);
        let is_valid = wasmparser::validate(&damaged).is_ok();
        for options in [PACK, RESTRUCTURE] {
            assert_eq!(rewrite(&damaged, options, drop).is_ok(), is_valid);
        }
        refused += usize::from(!is_valid);
    }
    assert!((100..295).contains(&refused), "{refused} were refused");
}
