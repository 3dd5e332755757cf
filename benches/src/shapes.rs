//! Functions of shapes that make SSA code quadratic, or overflow its stack.
//!
//! In every shape the right output grows in proportion to the size, so time and memory should too.

/// A family of functions, one for each size.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// What it is called in the tables.
    pub name: &'static str,
    /// The blocks that each step in size adds, or 0 if it adds phis or edges instead.
    pub blocks_per_step: usize,
    body: fn(usize) -> String,
}

/// Every shape.
pub const ALL: [Shape; 7] = [
    Shape { name: "diamonds", blocks_per_step: 3, body: diamonds },
    Shape { name: "long-lived", blocks_per_step: 2, body: long_lived },
    Shape { name: "ladder", blocks_per_step: 2, body: ladder },
    Shape { name: "guards", blocks_per_step: 1, body: guards },
    Shape { name: "dispatch", blocks_per_step: 1, body: dispatch },
    Shape { name: "rotation", blocks_per_step: 0, body: rotation },
    Shape { name: "threaded", blocks_per_step: 0, body: threaded },
];

impl Shape {
    /// The function of this shape and size, in the text format. The size is at least 1.
    pub fn text(self, size: usize) -> String {
        format!("fn @f(%n: i32) -> i32 {{\n  reg $x: i32\n{}}}\n", (self.body)(size))
    }
}

fn each(n: usize, piece: impl Fn(usize) -> String) -> String {
    (0..n).map(piece).collect()
}

/// A chain of diamonds, each with a short-lived register; one more lives throughout.
fn diamonds(n: usize) -> String {
    each(n, |k| format!("  reg $r{k}: i32\n"))
        + "entry:\n  $x = mov %n\n  %c: bool = ilt %n, $x\n  jump h0\n"
        + &each(n, |k| {
            format!("h{k}:\n  $r{k} = iadd %n, %n\n  br %c, t{k}, j{k}\n")
                + &format!("t{k}:\n  $r{k} = imul $r{k}, %n\n  jump j{k}\n")
                + &format!("j{k}:\n  emit $r{k}\n  jump h{}\n", k + 1)
        })
        + &format!("h{n}:\n  ret $x\n")
}

/// Many registers written first and read last: live sets per block are quadratic in total.
fn long_lived(n: usize) -> String {
    each(n, |k| format!("  reg $r{k}: i32\n"))
        + "entry:\n  $x = mov %n\n  %c: bool = ilt %n, $x\n"
        + &each(n, |k| format!("  $r{k} = iadd %n, %n\n"))
        + "  jump h0\n"
        + &each(n, |k| {
            format!("h{k}:\n  br %c, t{k}, h{0}\nt{k}:\n  $x = iadd $x, %n\n  jump h{0}\n", k + 1)
        })
        + &format!("h{n}:\n")
        + &each(n, |k| format!("  emit $r{k}\n"))
        + "  ret $x\n"
}

/// Nested repeat-until loops: dominance frontiers are quadratic in total.
fn ladder(n: usize) -> String {
    let latch = |k: usize| {
        let outer = if k == 0 { "exit".into() } else { format!("l{}", k - 1) };
        format!("l{k}:\n  %c{k}: bool = ilt $x, %n\n  br %c{k}, h{k}, {outer}\n")
    };
    "entry:\n  $x = mov %n\n  jump h0\n".to_owned()
        + &each(n, |k| format!("h{k}:\n  $x = iadd $x, %n\n  jump h{}\n", k + 1))
        + &format!("h{n}:\n  jump l{}\n", n - 1)
        + &each(n, |k| latch(n - 1 - k))
        + "exit:\n  ret $x\n"
}

/// A chain of guards with one shared exit: a deep dominator tree and one very wide phi.
fn guards(n: usize) -> String {
    let guard = |k: usize| {
        format!(
            "g{k}:\n  $x = iadd $x, %n\n  %c{k}: bool = ilt $x, %n\n  br %c{k}, exit, g{}\n",
            k + 1
        )
    };
    format!(
        "entry:\n  $x = mov %n\n  jump g0\n{}g{n}:\n  jump exit\nexit:\n  ret $x\n",
        each(n, guard)
    )
}

/// An interpreter's loop around one wide switch.
fn dispatch(n: usize) -> String {
    "entry:\n  $x = mov %n\n  jump head\nhead:\n  switch $x, exit".to_owned()
        + &each(n, |k| format!(", [{k}: op{k}]"))
        + "\n"
        + &each(n, |k| format!("op{k}:\n  $x = iadd $x, %n\n  jump head\n"))
        + "exit:\n  ret $x\n"
}

/// One block of phis that form a single cycle: one very long parallel copy.
fn rotation(n: usize) -> String {
    "entry:\n".to_owned()
        + &each(n, |k| format!("  %v{k}: i32 = iadd %n, %n\n"))
        + "  jump loop\nloop:\n"
        + &each(n, |k| format!("  %p{k}: i32 = phi [entry: %v{k}], [loop: %p{}]\n", (k + 1) % n))
        + "  $x = iadd %p0, %n\n  %c: bool = ilt $x, %n\n  br %c, loop, exit\nexit:\n  ret $x\n"
}

/// A threaded interpreter: each handler can jump to every other, so n edges carry eight phi sources.
fn threaded(n: usize) -> String {
    let table = each(n.isqrt(), |k| format!(", [{k}: h{k}]"));
    let handler = |k: usize| {
        let (a, b) = (k % 7, (3 * k + 1) % 7);
        format!("h{k}:\n  %t{k}: i32 = mov $r{a}\n  $r{a} = iadd $r{b}, $x\n  $r{b} = mov %t{k}\n")
            + &format!("  $x = iadd $x, %one\n  switch $x, exit{table}\n")
    };
    each(7, |k| format!("  reg $r{k}: i32\n"))
        + "entry:\n  $x = mov %n\n  %one: i32 = const 1\n"
        + &each(7, |k| format!("  $r{k} = const {k}\n"))
        + "  jump h0\n"
        + &each(n.isqrt(), handler)
        + "exit:\n"
        + &each(7, |k| format!("  emit $r{k}\n"))
        + "  ret $x\n"
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_shape_is_valid_and_grows_as_it_says() {
        for shape in super::ALL {
            let [small, large] = [25, 35].map(|size| {
                let module = phiweb_ir::parse(&shape.text(size)).unwrap();
                phiweb_check::verify(&module).unwrap();
                module.functions()[0].blocks().count()
            });
            assert_eq!(large - small, 10 * shape.blocks_per_step, "{}", shape.name);
        }
    }
}
