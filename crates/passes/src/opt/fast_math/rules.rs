//! The inexact rules. None makes the code longer.

/// A rule that makes a new factor applies only if that is a normal number: then 4 over it is finite.
macro_rules! with_factor {
    ($pattern:literal, $before:literal $factor:literal $after:literal) => {
        concat!(
            $pattern,
            " ~> ",
            $before,
            $factor,
            $after,
            " if flt(fmul(",
            $factor,
            ", fdiv(4.0, ",
            $factor,
            ")), 5.0)"
        )
    };
}

/// A rule that makes a new term applies only if that is finite.
macro_rules! with_term {
    ($pattern:literal, $before:literal $term:literal $after:literal) => {
        concat!($pattern, " ~> ", $before, $term, $after, " if feq(fmul(", $term, ", 0.0), 0.0)")
    };
}

#[rustfmt::skip]
pub(super) const RULES: &[&str] = &[
    // Zeros.
    "fadd(a, 0.0) ~> a",
    "fsub(a, -0.0) ~> a",
    "fsub(0.0, a) ~> fneg(a)",
    "fsub(-0.0, a) ~> fneg(a)",
    "fmul(a, 0.0) ~> 0.0",
    "fmul(a, -0.0) ~> 0.0",
    "fdiv(0.0, a) ~> 0.0",
    "ffma(a, 0.0, b) ~> b",
    "ffma(a, b, 0.0) ~> fmul(a, b)",
    // Signs.
    "fadd(a, fneg(b)) ~> fsub(a, b)",
    "fsub(a, fneg(b)) ~> fadd(a, b)",
    "fsub(fneg(a), #b) ~> fsub(fneg(b), a)",
    "fneg(fsub(a, b)) ~> fsub(b, a)",
    "fneg(fadd(a, #b)) ~> fsub(fneg(b), a)",
    "fneg(fmul(a, #b)) ~> fmul(a, fneg(b))",
    "fneg(fdiv(#a, b)) ~> fdiv(fneg(a), b)",
    "fmul(fneg(a), #b) ~> fmul(a, fneg(b))",
    "fmul(fneg(a), fneg(b)) ~> fmul(a, b)",
    "fdiv(#a, fneg(b)) ~> fdiv(fneg(a), b)",
    "fdiv(fneg(a), fneg(b)) ~> fdiv(a, b)",
    // What cancels.
    "fadd(fsub(a, b), b) ~> a",
    "fdiv(fmul(a, b), b) ~> a",
    "fmul(fdiv(a, b), b) ~> a",
    // Constants that meet.
    with_term!("fadd(fadd(a, #b), #c)", "fadd(a, " "fadd(b, c)" ")"),
    with_term!("fadd(fsub(a, #b), #c)", "fadd(a, " "fsub(c, b)" ")"),
    with_term!("fadd(fsub(#a, b), #c)", "fsub(" "fadd(a, c)" ", b)"),
    with_term!("fsub(fadd(a, #b), #c)", "fadd(a, " "fsub(b, c)" ")"),
    with_term!("fsub(fsub(a, #b), #c)", "fsub(a, " "fadd(b, c)" ")"),
    with_term!("fsub(fsub(#a, b), #c)", "fsub(" "fsub(a, c)" ", b)"),
    with_term!("fsub(#a, fadd(b, #c))", "fsub(" "fsub(a, c)" ", b)"),
    with_term!("fsub(#a, fsub(b, #c))", "fsub(" "fadd(a, c)" ", b)"),
    with_term!("fsub(#a, fsub(#b, c))", "fadd(c, " "fsub(a, b)" ")"),
    with_factor!("fmul(fmul(a, #b), #c)", "fmul(a, " "fmul(b, c)" ")"),
    with_factor!("fmul(fdiv(a, #b), #c)", "fmul(a, " "fdiv(c, b)" ")"),
    with_factor!("fmul(fdiv(#a, b), #c)", "fdiv(" "fmul(a, c)" ", b)"),
    with_factor!("fdiv(fmul(a, #b), #c)", "fmul(a, " "fdiv(b, c)" ")"),
    with_factor!("fdiv(fdiv(a, #b), #c)", "fdiv(a, " "fmul(b, c)" ")"),
    with_factor!("fdiv(fdiv(#a, b), #c)", "fdiv(" "fdiv(a, c)" ", b)"),
    with_factor!("fdiv(#a, fmul(b, #c))", "fdiv(" "fdiv(a, c)" ", b)"),
    with_factor!("fdiv(#a, fdiv(#b, c))", "fmul(c, " "fdiv(a, b)" ")"),
    with_factor!("fdiv(a, #b)", "fmul(a, " "fdiv(1.0, b)" ")"),
];
