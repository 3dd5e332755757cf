//! Both directions on real shaders. In a debug build, the checkers also judge every plan.

use std::fs;
use std::path::Path;
use std::process::Command;

use phiweb_example_rspirv::{into_ssa, out_of_ssa};
use rspirv::binary::Assemble;
use rspirv::dr::{Module, load_bytes, load_words};
use rspirv::spirv::Op;

fn count(module: &Module, op: Op) -> usize {
    let bodies = module.functions.iter().flat_map(|function| function.all_inst_iter());
    bodies.filter(|inst| inst.class.opcode == op).count()
}

/// The module in SSA form and out of it again, each after a trip through its binary form.
fn round_trip(bytes: &[u8]) -> [Module; 2] {
    let mut module = load_bytes(bytes).unwrap();
    into_ssa(&mut module);
    let in_ssa = load_words(module.assemble()).unwrap();
    out_of_ssa(&mut module).unwrap();
    assert_eq!(count(&module, Op::Phi), 0);
    [in_ssa, load_words(module.assemble()).unwrap()]
}

#[test]
fn variables_become_phis_and_phis_variables() {
    let bytes = include_bytes!("../../../phiweb/examples/shaders/gcd.spv");
    let before = load_bytes(bytes).unwrap();
    let [in_ssa, mut out] = round_trip(bytes);
    assert!(count(&in_ssa, Op::Phi) > count(&before, Op::Phi));
    assert!(count(&in_ssa, Op::Variable) < count(&before, Op::Variable));
    into_ssa(&mut out);
    assert_eq!(count(&out, Op::Phi), count(&in_ssa, Op::Phi));
    assert_eq!(count(&out, Op::Store), count(&in_ssa, Op::Store));
}

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {output:?}");
}

#[test]
#[ignore = "needs glslang and spirv-val on PATH"]
fn spirv_val_accepts_both_directions() {
    let folder = tempfile::tempdir().unwrap();
    let shaders = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../xtask/shaders");
    let sources = ["compute", "graphics"].map(|kind| fs::read_dir(shaders.join(kind)).unwrap());
    let sources = sources.into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut phis = 0;
    for source in sources.filter(|path| path.extension().is_some_and(|end| end != "glsl")) {
        let binary = folder.path().join(source.file_name().unwrap()).with_extension("spv");
        run(Command::new("glslang")
            .args(["--target-env", "vulkan1.1", "-o"])
            .args([&binary, &source]));
        for module in round_trip(&fs::read(&binary).unwrap()) {
            let bytes = module.assemble().into_iter().flat_map(u32::to_le_bytes);
            fs::write(&binary, Vec::from_iter(bytes)).unwrap();
            run(Command::new("spirv-val").args(["--target-env", "vulkan1.1"]).arg(&binary));
            phis += count(&module, Op::Phi);
        }
    }
    assert!(phis > 50, "only {phis} phis");
}
