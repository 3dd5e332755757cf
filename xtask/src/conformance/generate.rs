//! Random GLSL compute shaders, dense in control flow: nested loops and switches, breaks, continues,
//! early returns, constant conditions, and calls in every position. All end, and none is undefined.

use super::random::Random;

const PRELUDE: &str = "#version 450
#extension GL_GOOGLE_include_directive : require
#include \"common.glsl\"
uint shared_by_all = 7u;
uint table[2] = uint[](1u, 2u);
";

const LOCALS: &str = "uint x = a ^ 21u, y = b + 1u, k = 2u; uvec2 v = uvec2(b, a);";
const PLACES: [&str; 8] = ["x", "x", "y", "y", "b", "v.y", "shared_by_all", "table[x & 1u]"];
const CONSTANT_CONDITIONS: [&str; 5] = ["true", "false", "k > 1u", "k == 3u", "flag"];

struct Generator {
    random: Random,
    /// How many functions are declared, and so may be called.
    functions: usize,
    /// How many more calls the current function may make, which bounds the inlined size.
    calls_left: usize,
    counters: usize,
}

/// What a statement may jump out of.
#[derive(Clone, Copy, Default)]
struct Around {
    depth: usize,
    loops: usize,
    can_break: bool,
}

/// The source of a shader that includes `common.glsl`.
pub fn shader(seed: u64) -> String {
    let mut random = Random::new(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let count = 1 + random.below(3);
    let mut generator = Generator { random, functions: 0, calls_left: 0, counters: 0 };
    let mut source = PRELUDE.to_owned();
    for number in 0..=count {
        (generator.functions, generator.calls_left) = (number, 2);
        let around = Around { depth: generator.random.below(2), ..Around::default() };
        let body = generator.statement(around) + &generator.block(around);
        source += &format!(
            "uint f{number}(uint a, inout uint b, const bool flag) {{\n{LOCALS}\n{body}\
             return mixed(mixed(x, y), v.x + v.y);\n}}\n"
        );
    }
    source
        + &format!(
            "uvec4 compute(uvec4 seed) {{\n\
             seed.x = f{count}(seed.x, seed.y, (seed.z & 4u) == 0u) + {salt}u;\n\
             seed.z = f{other}(seed.z, seed.w, true);\n\
             seed.w = mixed(mixed(seed.w, shared_by_all), table[0] - table[1]);\n\
             return seed;\n}}\n",
            other = count - 1,
            salt = seed as u32,
        )
}

impl Generator {
    fn place(&mut self) -> &'static str {
        PLACES[self.random.below(PLACES.len())]
    }

    fn value(&mut self) -> String {
        match self.random.below(10) {
            0..3 if self.functions > 0 && self.calls_left > 0 => {
                self.calls_left -= 1;
                let callee = self.functions - 1 - self.random.below(self.functions.min(2));
                let flag = self.random.pick(&["true", "false", "flag", "x > y"]);
                format!("f{callee}({}, y, {flag})", self.random.pick(&["x", "a", "3u"]))
            }
            0..4 => format!("({} * 5u + {})", self.place(), self.place()),
            4 => format!("({} ? {} : {} + 1u)", self.condition(), self.place(), self.place()),
            5 => format!("{}u", self.random.below(4)),
            _ => self.place().to_owned(),
        }
    }

    fn condition(&mut self) -> String {
        match self.random.below(10) {
            0..3 => self.random.pick(&CONSTANT_CONDITIONS).to_string(),
            3 => {
                let operator = self.random.pick(&["&&", "||"]);
                format!("({} {operator} {})", self.condition(), self.condition())
            }
            _ => format!("(({} >> {} & 3u) == 1u)", self.value(), self.random.below(8)),
        }
    }

    fn block(&mut self, around: Around) -> String {
        let inner = Around { depth: around.depth + 1, ..around };
        let mut text: String = (0..self.random.below(3)).map(|_| self.statement(inner)).collect();
        if around.depth > 0 {
            text += &match self.random.below(8) {
                0 | 1 if around.can_break => "break;\n".to_owned(),
                2 if around.loops > 0 => "continue;\n".to_owned(),
                3 | 4 => format!("return {};\n", self.value()),
                _ => String::new(),
            };
        }
        text
    }

    fn statement(&mut self, around: Around) -> String {
        let nested = Around { depth: around.depth.max(1), ..around };
        match self.random.below(if around.depth > 3 { 4 } else { 13 }) {
            0 => format!("k = {}u;\n", 2 + self.random.below(2)),
            1..4 => format!("{0} = {0} * 33u + {1};\n", self.place(), self.value()),
            4..6 => format!("if ({}) {{\n{}}}\n", self.condition(), self.block(nested)),
            6..8 => {
                let (then, otherwise) = (self.block(nested), self.block(nested));
                format!("if ({}) {{\n{then}}} else {{\n{otherwise}}}\n", self.condition())
            }
            8 | 9 => self.switch(Around { can_break: true, ..nested }),
            _ if around.loops == 2 => "x += y;\n".to_owned(),
            _ => self.repetition(Around { can_break: true, loops: around.loops + 1, ..nested }),
        }
    }

    fn switch(&mut self, around: Around) -> String {
        let selector = if self.random.below(3) == 0 { "k".to_owned() } else { self.value() };
        let mut labels = vec!["case 0u", "case 1u", "case 2u", "case 3u", "default"];
        let mut text = format!("switch ({selector} & 3u) {{\n");
        for _ in 0..1 + self.random.below(3) {
            let label = labels.swap_remove(self.random.below(labels.len()));
            text += &format!("{label}: {{\n{}}}\n", self.block(around));
        }
        text + "break;\n}\n"
    }

    fn repetition(&mut self, around: Around) -> String {
        self.counters += 1;
        let (i, body) = (format!("i{}", self.counters), self.block(around));
        let limit = self.random.pick(&["2u", "(x & 1u) + 1u", "0u"]);
        match self.random.below(6) {
            0 => format!("do {{\n{body}}} while (false);\n"),
            1 => format!(
                "uint {i} = 0u; do {{\n{body}}} while ({i}++ < 2u && {});\n",
                self.condition()
            ),
            2 => {
                let leave = self.random.pick(&["break", "return y"]);
                format!("for (uint {i} = 0u;; {i}++) {{\nif ({i} >= {limit}) {leave};\n{body}}}\n")
            }
            3 => {
                let (test, step) = (self.value(), self.value());
                format!(
                    "for (uint {i} = 0u; {i} <= ({test} & 1u); {i}++, x += {step}) {{\n{body}}}\n"
                )
            }
            4 => {
                format!("uint {i} = 0u; do {{ x ^= {}; }} while ({i}++ < {limit});\n", self.value())
            }
            _ => format!("for (uint {i} = 0u; {i} < {limit}; {i}++) {{\n{body}}}\n"),
        }
    }
}
