//! Modules stay valid, and do in Node.js what they did before.

use std::fs;
use std::process::Command;

use crate::generate::module;
use crate::{PACK, RESTRUCTURE, assemble, rewritten};

/// Module fields that end in the function `run`, and what that gives for the inputs 0, 1, 2 and 7.
const CASES: [(&str, &str); 9] = [
    (
        // A swap in a loop, and a copy that outlives it.
        "(func $run (param $n i32) (param $a i32) (result i32) (local $b i32) (local $t i32)
           (loop $again
             (local.set $t (local.get $a)) (local.set $a (local.get $b)) (local.set $b (local.get $t))
             (br_if $again (i32.ge_s (local.tee $n (i32.sub (local.get $n) (i32.const 1))) (i32.const 0))))
           (call $emit (local.get $a)) (local.get $t))",
        "0 =3 4 =0 0 =5 10 =0",
    ),
    (
        // A local that is zero on one path must not take the place of a dead parameter.
        "(func $run (param $c i32) (param $dead i32) (result i32) (local $x i32) (local $never f64)
           (if (local.get $c) (then (local.set $x (i32.const 9))))
           (i32.add (local.get $x) (i32.trunc_f64_s (local.get $never))))",
        "=0 =9 =9 =9",
    ),
    (
        // A value on the stack is not changed by a later write of its local.
        "(func $run (param $a i32) (param $b i32) (result i32)
           local.get $a (if (local.get $a) (then (local.set $a (local.get $b)))) local.get $a i32.sub)",
        "=0 =-3 =-3 =-3",
    ),
    (
        // Only the first write, which is dead, makes the last read valid.
        "(func $run (param $c i32) (param i32) (result i32) (local $r (ref i31))
           (local.set $r (ref.i31 (i32.const 1)))
           (if (local.get $c) (then (local.set $r (ref.i31 (i32.const 2))))
                              (else (local.set $r (ref.i31 (i32.const 3)))))
           (call $open (local.get $r) (local.get $c)))
         (func $open (param $r (ref i31)) (param $c i32) (result i32)
           (if (i32.gt_u (local.get $c) (i32.const 1)) (then (local.set $r (ref.i31 (i32.const 4)))))
           (i31.get_s (local.get $r)))",
        "=3 =2 =4 =4",
    ),
    (
        // Types of the module's own, on the stack across edges and in a tail call.
        "(rec (type $box (struct (field i32) (field (ref null $box))))
              (type $reader (func (param (ref $box)) (result i32))))
         (elem declare func $first)
         (func $first (type $reader) (struct.get $box 0 (local.get 0)))
         (func $run (param $c i32) (param $x i32) (result i32) (local $any anyref) (local $b (ref null $box))
           (local.set $any (local.get $b))
           (struct.new $box (local.get $x) (local.get $b))
           (if (ref.is_null (local.get $any)) (then (call $emit (local.get $c))))
           (return_call_ref $reader (ref.func $first)))",
        "0 =3 1 =4 2 =5 7 =10",
    ),
    (
        // Branches on references.
        "(func $run (param $c i32) (param $x i32) (result i32) (local $r anyref)
           (if (local.get $c) (then (local.set $r (ref.i31 (local.get $x)))))
           (block $null
             (local.set $x (i32.const -1))
             (drop (br_on_null $null (local.get $r)))
             (local.set $x (i31.get_s (block $small (result (ref i31))
               (br_on_cast $small anyref (ref i31) (local.get $r)) unreachable))))
           (local.get $x))",
        "=-1 =4 =5 =10",
    ),
    (
        // Several values go round a loop, through a table, and through an `if` with no `else`.
        "(func $run (param $n i32) (param $x i32) (result i32 i32)
           (i32.const 100) (i32.const 1)
           (block $out (param i32 i32) (result i32 i32)
             (loop $again (param i32 i32) (result i32 i32)
               (i32.mul (i32.const 2))
               (br_table $out $again $again 2 (local.get $n) (local.set $n (i32.sub (local.get $n) (i32.const 1))))))
           (if (param i32) (result i32) (i32.and (local.get $x) (i32.const 1)) (then (i32.add (local.get $x)))))",
        "=100,5 =100,4 =100,13 =100,2",
    ),
    (
        // SIMD and bulk memory.
        "(memory 1) (data $d \"\\01\\02\\03\\04\")
         (func $run (param $at i32) (param $fill i32) (result i32) (local $v v128) (local $w v128)
           (memory.fill (i32.const 0) (local.get $fill) (i32.const 16))
           (memory.init $d (local.get $at) (i32.const 0) (i32.const 4))
           (if (local.get $at) (then (local.set $w (v128.load (i32.const 0)))))
           (local.set $v (local.get $w))
           (i8x16.extract_lane_u 2 (i8x16.add (local.get $v) (local.get $w))))",
        "=0 =4 =2 =20",
    ),
    (
        // Code that nothing reaches, although a validator takes it for reachable.
        "(func $run (param $c i32) (param $x i32) (result i32)
           (block $b (br_if $b (local.get $c))
             (if (result i64) (local.get $x) (then (return (local.get $x))) (else unreachable))
             (loop (br_if 0 (local.get $c))) drop)
           (block (result f32) (return (i32.const 5)) (block (local.set $c (local.get $x))) i32.add drop)
           i32.trunc_f32_s)",
        "=3 =5 =5 =5",
    ),
];

fn written_modules() -> Vec<String> {
    let start =
        r#"(module (import "env" "emit" (func $emit (param i32))) (export "run" (func $run))"#;
    CASES.iter().map(|(fields, _)| format!("{start} {fields})")).collect()
}

/// Each module's trace, which must be the same after packing and after restructuring.
fn traces(modules: &[String]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/run.mjs"));
    for (index, text) in modules.iter().enumerate() {
        let forms = [assemble(text), rewritten(text, PACK).0, rewritten(text, RESTRUCTURE).0];
        for (form, bytes) in forms.iter().enumerate() {
            let path = folder.path().join(format!("{index}-{form}.wasm"));
            fs::write(&path, bytes).unwrap();
            node.arg(path);
        }
    }
    let output = node.output().expect("node runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    let lines: Vec<&str> = printed.lines().collect();
    assert_eq!(lines.len(), 3 * modules.len());
    for (traces, text) in lines.chunks(3).zip(modules) {
        assert_eq!(traces[1], traces[0], "packed:\n{text}");
        assert_eq!(traces[2], traces[0], "restructured:\n{text}");
    }
    lines.into_iter().step_by(3).map(String::from).collect()
}

#[test]
fn plans_pass_their_checkers_and_the_output_is_valid() {
    for text in written_modules().into_iter().chain((0..40).map(module)) {
        assert_eq!(rewritten(&text, PACK).1, [""; 0], "{text}");
        let warnings = rewritten(&text, RESTRUCTURE).1;
        assert_eq!(warnings.len(), usize::from(text.contains("br_on_")), "{warnings:?}\n{text}");
    }
}

#[test]
#[ignore = "needs Node.js 22"]
fn written_modules_give_their_results() {
    assert_eq!(traces(&written_modules()), CASES.map(|(_, trace)| trace));
}

#[test]
#[ignore = "needs Node.js 22"]
fn generated_modules_do_what_they_did() {
    let traces = traces(&Vec::from_iter((100..250).map(module)));
    let long = traces.iter().filter(|trace| trace.split(' ').count() > 40).count();
    assert!(2 * long > traces.len(), "only {long} modules emit much");
}
