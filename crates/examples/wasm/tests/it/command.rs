//! Exit statuses, messages, and what becomes of the output file.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::assemble;

fn run(folder: &Path, arguments: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_phiweb-example-wasm"));
    let output = command.args(arguments).current_dir(folder).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_module_is_rewritten_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.wasm");
    fs::write(&path, assemble("(module (func (local i32)))")).unwrap();
    assert_eq!(run(folder.path(), &["a.wasm", "a.wasm"]), (0, String::new()));
    assert_eq!(fs::read(path).unwrap(), assemble("(module (func))"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_refused_input_leaves_the_output_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("in.wasm"), folder.path().join("out.wasm"));
    fs::write(&output, "before").unwrap();
    let valid = assemble("(module (func nop))");
    for (bytes, cause) in [
        (&b""[..], "not binary WebAssembly"),
        (b"(module)", "not binary WebAssembly"),
        (b"\0asm\x0d\0\x01\0", "a component"),
        (&valid[..valid.len() - 1], "unexpected end"),
        (&assemble("(module (func) (func local.get 3 drop))"), "function 1: unknown local 3"),
        (&assemble(r#"(module (@custom "linking" "\02"))"#), "relocations"),
    ] {
        fs::write(&input, bytes).unwrap();
        let (status, message) = run(folder.path(), &["in.wasm", "out.wasm"]);
        assert!(message.starts_with("error: in.wasm: ") && message.contains(cause), "{message}");
        assert_eq!((status, fs::read(&output).unwrap()), (1, b"before".to_vec()));
    }
}

#[test]
fn a_missing_file_is_status_1_and_a_wrong_call_is_2() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.wasm"), assemble("(module)")).unwrap();
    for (arguments, status, part) in [
        (&["no.wasm", "out.wasm"][..], 1, "no.wasm: cannot read"),
        (&["in.wasm", "no/out.wasm"], 1, "no/out.wasm: cannot write"),
        (&["in.wasm", "."], 1, ".: cannot write"),
        (&["in.wasm"], 2, "OUT.wasm"),
        (&["in.wasm", "out.wasm", "--fast"], 2, "--fast"),
    ] {
        let (found, message) = run(folder.path(), arguments);
        assert!(found == status && message.contains(part), "{arguments:?}: {found}, {message}");
    }
}
