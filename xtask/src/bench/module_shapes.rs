//! Modules in the text format, in which many things share one large thing: a type, a callee or a join.
//!
//! In every shape the right output grows at most in proportion to the size.

use super::shader_shapes::each;

pub struct ModuleShape {
    pub name: &'static str,
    pub text: fn(usize) -> String,
    /// Whether it can be written as SPIR-V.
    pub is_shader: bool,
}

pub const ALL: [ModuleShape; 7] = [
    ModuleShape { name: "wide-bindings", text: wide_bindings, is_shader: true },
    ModuleShape { name: "wide-entry-points", text: wide_entry_points, is_shader: true },
    ModuleShape { name: "wide-locals", text: wide_locals, is_shader: true },
    ModuleShape { name: "shared-calls", text: shared_calls, is_shader: true },
    ModuleShape { name: "wide-join", text: wide_join, is_shader: false },
    ModuleShape { name: "irreducible", text: irreducible, is_shader: false },
    ModuleShape { name: "loops-before-nest", text: loops_before_nest, is_shader: false },
];

/// Opens a module with entry points `@e0` and so on, and a variable that they write.
fn header(entry_points: usize) -> String {
    "spirv 1.4\nOpCapability Shader\nOpMemoryModel 0, 1\n".to_owned()
        + &each(entry_points, |k| format!("OpEntryPoint GLCompute, @e{k}, \"e{k}\""))
        + &each(entry_points, |k| format!("OpExecutionMode @e{k}, LocalSize, 1, 1, 1"))
        + "@shared = type pointer Workgroup, u32\n@out: @shared = variable\n"
}

const ENTRY: &str = "entry:\n%out: @shared = global @out\n";

/// A struct of `n` members, each with a `decoration`, and the pointers to it and into it.
fn wide_struct(n: usize, class: &str, decoration: impl Fn(usize) -> String) -> String {
    format!("@wide = type struct {}\n{}", vec!["u32"; n].join(", "), each(n, decoration))
        + &format!("@whole = type pointer {class}, @wide\n@member = type pointer {class}, u32\n")
}

fn uniform_block(n: usize, bindings: usize) -> String {
    let block = |k| if k == 0 { "!Block " } else { "" };
    wide_struct(n, "Uniform", |k| format!("{}!Offset[{k}]({})", block(k), 4 * k))
        + &each(bindings, |k| format!("@b{k}: @whole = variable !DescriptorSet(0) !Binding({k})"))
}

/// Makes `%p{k}` the address of member `k` of `%v{k}`.
fn member(k: usize) -> String {
    format!("%i{k}: u32 = const {k}\n%p{k}: @member = access_chain %v{k}, %i{k}\n")
}

fn copy_member_out(k: usize) -> String {
    format!("%x{k}: u32 = load %p{k}\nstore %out, %x{k}")
}

fn read_binding(k: usize, binding: usize) -> String {
    format!("%v{k}: @whole = global @b{binding}\n") + &member(k) + &copy_member_out(k)
}

/// n uniform buffers of one struct with n members.
fn wide_bindings(n: usize) -> String {
    let reads = each(n, |k| read_binding(k, k));
    header(1) + &uniform_block(n, n) + &format!("fn @e0() {{\n{ENTRY}{reads}ret\n}}\n")
}

/// n entry points that each read one member of such a buffer.
fn wide_entry_points(n: usize) -> String {
    header(n)
        + &uniform_block(n, 1)
        + &each(n, |k| format!("fn @e{k}() {{\n{ENTRY}{}\nret\n}}", read_binding(k, 0)))
}

/// n local variables of one struct with n members.
fn wide_locals(n: usize) -> String {
    header(1)
        + &wide_struct(n, "Function", |k| format!("!RelaxedPrecision[{k}]"))
        + &format!("fn @e0() {{\n{ENTRY}%x: u32 = load %out\n")
        + &each(n, |k| format!("%v{k}: @whole = variable"))
        + &each(n, |k| member(k) + &format!("store %p{k}, %x\n") + &copy_member_out(k))
        + "ret\n}\n"
}

/// n entry points that all call one chain of n functions, which are marked `DontInline`.
fn shared_calls(n: usize) -> String {
    header(n)
        + &format!("fn @c0() !control(2) {{\n{ENTRY}%x: u32 = const 1\nstore %out, %x\nret\n}}\n")
        + &each(n, |k| format!("fn @c{}() !control(2) {{\nentry:\ncall @c{k}()\nret\n}}", k + 1))
        + &each(n, |k| format!("fn @e{k}() {{\nentry:\ncall @c{n}()\nret\n}}"))
}

/// A function whose n registers are written before `body`, and read in its last block.
fn with_registers(n: usize, body: &str) -> String {
    "fn @f(%n: i32, %c: bool) {\nreg $x: i32\n".to_owned()
        + &each(n, |k| format!("reg $r{k}: i32"))
        + "entry:\n$x = mov %n\n"
        + &each(n, |k| format!("$x = imul $x, %n\n$r{k} = mov $x"))
        + body
        + &each(n, |k| format!("emit $r{k}"))
        + "emit $x\nret\n}\n"
}

/// n registers that are each copied back unchanged, before one of n breaks.
fn wide_join(n: usize) -> String {
    let step = |k| format!("b{k}:\n$r{k} = mov $r{k}\nemit %n\nbr %c, exit, b{}", (k + 1) % n);
    with_registers(n, &format!("jump b0\n{}exit:\n", each(n, step)))
}

/// n registers that cross a row of n blocks, which is entered in two places and walked both ways.
fn irreducible(n: usize) -> String {
    let step = |k: usize| {
        format!("b{k}:\n$x = iadd $x, $r{k}\nbr %c, b{}, b{}", k + 1, k.saturating_sub(1))
    };
    with_registers(n, &format!("br %c, b0, b{}\n{}b{n}:\n", n / 2, each(n, step)))
}

/// n loops that each change one register, which then crosses a nest of a hundred loops.
fn loops_before_nest(n: usize) -> String {
    const DEPTH: usize = 100;
    let row = each(n, |k| format!("b{k}:\n$r{k} = iadd $r{k}, %n\nbr %c, b{k}, b{}", k + 1));
    let headers = each(DEPTH, |k| format!("b{}:\n$x = iadd $x, %n\njump b{}", n + k, n + k + 1));
    let latches = each(DEPTH, |k| {
        format!("b{}:\nbr %c, b{}, b{}", n + DEPTH + k, n + DEPTH - 1 - k, n + DEPTH + k + 1)
    });
    with_registers(n, &format!("jump b0\n{row}{headers}{latches}b{}:\n", n + 2 * DEPTH))
}
