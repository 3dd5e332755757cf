//! Files as people save them, and files that must be refused.

use crate::support::{Desk, GCD, SWAP};

#[test]
fn untidy_files_give_the_same_result() {
    let desk = Desk::new();
    let clean = desk.phiweb("opt swap.pw -O").text();
    for (name, text) in [
        ("crlf.pw", SWAP.replace('\n', "\r\n")),
        ("cr.pw", SWAP.replace('\n', "\r")),
        ("bom.pw", format!("\u{feff}{SWAP}")),
        ("tabs.pw", SWAP.replace(' ', "\t")),
        ("unended.pw", SWAP.trim_end().into()),
        ("größe/交換.pw", SWAP.replace('\n', " // φ → 変数\n")),
        ("UPPER.PW", SWAP.into()),
        ("no-extension", SWAP.into()),
    ] {
        desk.write(name, text);
        assert_eq!(desk.phiweb(&format!("opt {name} -O")).text(), clean, "{name}");
    }

    desk.phiweb("opt gcd.spv -O -o clean.spv").bytes();
    let big_endian: Vec<u8> = GCD.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    for (name, bytes) in [("big.spv", &big_endian[..]), ("GCD.SPV", GCD), ("gcd.comp.bin", GCD)] {
        desk.write(name, bytes);
        desk.phiweb(&format!("opt {name} -O -o OUT.SPV")).bytes();
        assert_eq!(desk.read("OUT.SPV"), desk.read("clean.spv"), "{name}");
    }
}

#[test]
fn other_languages_get_advice() {
    let desk = Desk::new();
    for (extension, source, tool) in [
        ("frag", "// Red.\n#version 450\nvoid main() {}\n", "glslang"),
        ("wgsl", "@compute @workgroup_size(1)\nfn main() {}\n", "naga"),
        ("hlsl", "[numthreads(1, 1, 1)]\nvoid main() {}\n", "dxc"),
        (
            "spvasm",
            "  OpCapability Shader\n  OpMemoryModel Logical GLSL450\n%1 = OpTypeVoid\n",
            "spirv-as",
        ),
    ] {
        for name in [extension, "spv", "pw"].map(|extension| format!("shader.{extension}")) {
            desk.write(&name, source);
            desk.phiweb(&format!("opt {name} -O")).fails(1, &[&name, tool]);
            desk.piped(&name, "check -").fails(1, &["<stdin>", tool]);
        }
    }
    desk.write("binary.pw", GCD);
    desk.phiweb("check binary.pw").fails(1, &["binary.pw", "name it .spv"]);
    desk.write("text.spv", SWAP);
    desk.phiweb("check text.spv").fails(1, &["text.spv", "name it .pw"]);
}

#[test]
fn an_empty_module_is_read_back() {
    let desk = Desk::new();
    desk.write("comment.pw", "// Nothing yet.\n");
    desk.phiweb("opt comment.pw -o out.pw").bytes();
    assert_eq!(desk.phiweb("check out.pw").text(), "");
}

#[test]
fn unreadable_files_are_named() {
    let desk = Desk::new();
    desk.write("cut.spv", &GCD[..24]);
    desk.write("empty.spv", "");
    desk.write("empty.pw", "");
    desk.write("latin.pw", b"\n// caf\xe9\n");
    desk.write("nothing/notes.txt", "");
    for command in ["opt", "check", "dot", "run"] {
        desk.phiweb(&format!("{command} absent.spv")).fails(1, &["absent.spv: cannot read"]);
        desk.phiweb(&format!("{command} cut.spv")).fails(1, &["cut.spv: word 5"]);
        desk.phiweb(&format!("{command} empty.spv")).fails(1, &["empty.spv: word 0"]);
        desk.phiweb(&format!("{command} empty.pw")).fails(1, &["empty.pw", "empty"]);
        desk.phiweb(&format!("{command} latin.pw")).fails(1, &["latin.pw: line 2", "UTF-8"]);
        desk.phiweb(&format!("{command} nothing")).fails(1, &["nothing: "]);
    }
}

const UNDOMINATED: &str =
    "br %c, left, join\nleft:\n  %x: i32 = iadd %n, %n\n  jump join\njoin:\n  ret %x";

fn function(body: &str) -> String {
    format!("fn @f(%n: i32, %c: bool) -> i32 {{\nentry:\n  {body}\n}}\n")
}

#[test]
fn broken_rules_are_shown_at_their_line_under_any_pass() {
    let desk = Desk::new();
    for (body, phrases) in [
        ("ret %m", ["bad.pw:3:7", "never defined", "3 |   ret %m"]),
        ("ret %c", ["bad.pw:3:3", "expected i32", "3 |   ret %c"]),
        ("emit %n", ["bad.pw:2:1", "terminator", "2 | entry:"]),
        (UNDOMINATED, ["bad.pw:8:3", "dominate", "8 |   ret %x"]),
    ] {
        desk.write("bad.pw", function(body));
        desk.phiweb("check bad.pw").fails(1, &phrases);
        for pass in phiweb::Pass::all().iter().filter(|pass| pass.name() != "repair-ssa") {
            desk.phiweb(&format!("opt bad.pw --passes {},repair-ssa", pass.name()))
                .fails(1, &phrases);
        }
    }
    assert!(desk.phiweb("opt bad.pw --passes repair-ssa,dce --verify").text().contains("= phi"));
}

#[test]
fn inline_leaves_recursion() {
    let desk = Desk::new();
    desk.write("again.pw", function("%r: i32 = call @f(%n, %c)\n  ret %r"));
    assert!(desk.phiweb("opt again.pw --passes inline --verify").text().contains("call @f("));
}

#[test]
fn a_pass_names_an_unnamed_function_by_its_id() {
    let desk = Desk::new();
    let body =
        "b0:\n  br %c, b1, b2\nb1:\n  %x: @s = load %p\n  jump b2\nb2:\n  store %p, %x\n  ret";
    let types = "@s = type OpTypeSampler\n@ps = type pointer Function, @s";
    desk.write("phi.pw", format!("spirv 1.4\n{types}\nfn @60(%c: bool, %p: @ps) {{\n{body}\n}}\n"));
    desk.phiweb("opt phi.pw --passes repair-ssa").fails(1, &["in @60", "allows no phi"]);
}
