//! GLSL compute shaders of shapes on which an optimiser goes quadratic or gives up.
//!
//! In every shape the right output grows at most in proportion to the size.

pub struct ShaderShape {
    pub name: &'static str,
    body: fn(usize) -> String,
}

pub const ALL: [ShaderShape; 4] = [
    ShaderShape { name: "dead-counters", body: dead_counters },
    ShaderShape { name: "unchanged-inout", body: unchanged_inout },
    ShaderShape { name: "out-parameters", body: out_parameters },
    ShaderShape { name: "shift-register", body: shift_register },
];

impl ShaderShape {
    pub fn text(&self, size: usize) -> String {
        "#version 450\nlayout(std430, binding = 0) buffer Words { uint w[]; };\n".to_owned()
            + &(self.body)(size)
    }
}

pub fn each(n: usize, line: impl Fn(usize) -> String) -> String {
    (0..n).map(|k| line(k) + "\n").collect()
}

/// Counters that nothing reads, each bumped before an early return: n dead phis of n sources.
fn dead_counters(n: usize) -> String {
    each(n, |k| format!("uint g{k};"))
        + "void pass() {\n"
        + &each(n, |k| format!("if (w[{k}] == {k}u) {{ g{k}++; w[0] = {k}u; return; }}"))
        + "}\nvoid main() { while (w[1] != 0u) pass(); }\n"
}

/// Arguments that are copied back unchanged, each before a break: n trivial phis of n sources.
fn unchanged_inout(n: usize) -> String {
    "void show(inout uint x) { w[0] = x; }\nvoid main() {\n".to_owned()
        + &each(n, |k| format!("uint v{k} = w[{k}];"))
        + "while (w[1] != 0u) {\n"
        + &each(n, |k| format!("show(v{k}); if (w[{k}] == {k}u) break;"))
        + "}\n"
        + &each(n, |k| format!("w[{k}] = v{k};"))
        + "}\n"
}

/// A callee's locals, inlined into a loop, seem to live round it unless each call starts afresh.
fn out_parameters(n: usize) -> String {
    "bool hit(uint k, out uint t) { if (w[k] == 0u) return false; t = w[k]; return true; }\n\
     void trace() {\nuint t;\n"
        .to_owned()
        + &each(n, |k| format!("if (hit({k}u, t)) {{ w[0] = t; return; }}"))
        + "}\nvoid main() { while (w[1] != 0u) trace(); }\n"
}

/// Zeros handed down a line of variables in a loop: all constant, but found one a round.
fn shift_register(n: usize) -> String {
    "void main() {\n".to_owned()
        + &each(n + 1, |k| format!("uint v{k} = 0u;"))
        + "while (w[1] != 0u) {\n"
        + &each(n, |k| format!("v{k} = v{} * 3u;", k + 1))
        + "w[1] += v0 - 1u;\n}\n}\n"
}
