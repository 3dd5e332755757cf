//! Small files that ask for huge work, under a cap on memory and processor time.

use crate::support::{Desk, Ran};
use std::fmt::Write;

fn capped(desk: &Desk, arguments: &str) -> Ran {
    desk.shell(&format!("ulimit -v 1000000; ulimit -t 120; phiweb {arguments} --jobs 1"))
}

#[test]
fn four_billion_ids() {
    let desk = Desk::new();
    desk.write(
        "ids.spv",
        [0x0723_0203, 0x1_0000, 0, u32::MAX, 0].map(u32::to_le_bytes).as_flattened(),
    );
    capped(&desk, "opt ids.spv -O").fails(1, &["ids.spv: word 3"]);
}

#[test]
fn a_file_past_the_size_limit() {
    let desk = Desk::new();
    std::fs::File::create(desk.path("huge.spv")).unwrap().set_len((256 << 20) + 1).unwrap();
    capped(&desk, "check huge.spv").fails(1, &["huge.spv", "256 MiB"]);
}

#[test]
fn types_nested_too_deeply() {
    let (desk, mut text) = (Desk::new(), String::from("@t0 = type struct i32\n"));
    (0..10_000)
        .for_each(|level| writeln!(text, "@t{} = type struct @t{level}", level + 1).unwrap());
    desk.write("deep.pw", text);
    capped(&desk, "opt deep.pw -O").fails(1, &["deep.pw:25", "256"]);
}

#[test]
fn an_array_of_a_billion_elements() {
    let desk = Desk::new();
    desk.write(
        "array.pw",
        "@length: u32 = const 1000000000\n@array = type array i32, @length\n@zeros: @array = null\n\
         @whole = type pointer Function, @array\n@part = type pointer Function, i32\n\
         fn @f(%n: i32) -> i32 {\n  reg $table: i32[1000000000]\nentry:\n  %zeros: @array = global @zeros\n  \
         %a: @whole = variable %zeros\n  %b: @whole = variable\n  %i: i32 = const 999999999\n  \
         %p: @part = access_chain %a, %i\n  store %p, %n\n  copy_memory %b, %a\n  \
         %q: @part = access_chain %b, %i\n  %x: i32 = load %q\n  $table[%i] = mov %x\n  ret $table[%i]\n}\n",
    );
    let passes = phiweb::Pass::all().iter().map(|pass| format!("--passes {}", pass.name()));
    for pipeline in passes.chain(["-O".into()]) {
        capped(&desk, &format!("opt array.pw {pipeline} -o out.pw")).bytes();
        assert_eq!(desk.phiweb("run out.pw 7").text(), "7\n", "{pipeline}");
    }
}

/// Functions that each call the one before twice, down to one with this body.
fn doubling(levels: usize, body: &str) -> String {
    let mut text = format!("fn @f0(%n: i32) {{\nentry:\n{body}\n  ret\n}}\n");
    for level in 0..levels {
        let call = format!("  call @f{level}(%n)\n");
        writeln!(text, "fn @f{}(%n: i32) {{\nentry:\n{call}{call}  ret\n}}", level + 1).unwrap();
    }
    text
}

#[test]
fn calls_that_double_at_forty_levels() {
    let desk = Desk::new();
    desk.write("doubling.pw", doubling(40, "emit %n"));
    let result = capped(&desk, "opt doubling.pw --passes inline").text();
    assert!(result.contains("call @f") && result.lines().count() < 1_000_000);
}

#[test]
fn long_names_are_not_multiplied() {
    let (desk, name) = (Desk::new(), "x".repeat(20_000));
    let body = format!("%x: i32 = iadd %n, %n !name(\"-{name}\")\nemit %x");
    desk.write("inlined.pw", doubling(40, &body));
    assert!(capped(&desk, "opt inlined.pw --passes inline").bytes().len() < 50_000_000);

    let writes = "$r = iadd $r, %n\n".repeat(1000);
    let text =
        format!("fn @f(%n: i32) {{\nreg $r: i32 !name(\"-{name}\")\nentry:\n{writes}ret\n}}");
    desk.write("inherited.pw", text);
    assert!(capped(&desk, "opt inherited.pw --passes regs-to-ssa").bytes().len() < 100_000);
}

#[test]
fn aggregates_are_taken_apart_only_within_an_allowance() {
    let declarations = "@length: u32 = const 250\n@array = type array i32, @length\n\
        @whole = type pointer Function, @array\n@part = type pointer Function, i32\n\
        @out = type pointer Output, @array\n@result: @out = variable\n";
    let copy = |i: usize| {
        format!(
            "%a{i}: @whole = variable\n%p{i}: @part = access_chain %a{i}, %one\nstore %p{i}, %n\n\
             %x{i}: @array = load %a{i}\n%y{i}: i32 = extract %x{i}, 1\nemit %y{i}\n\
             %r{i}: @out = global @result\nstore %r{i}, %x{i}\n"
        )
    };
    let desk = Desk::new();
    for (copies, is_whole) in [(10, true), (4000, false)] {
        let body: String = (0..copies).map(copy).collect();
        let function = format!("fn @f(%n: i32) {{\nentry:\n%one: i32 = const 1\n{body}ret\n}}\n");
        desk.write("copies.pw", declarations.to_owned() + &function);
        for (pass, left) in
            [("vars-to-ssa", "= load"), ("locals-to-regs", "= load"), ("lower-io", "store %r")]
        {
            let result = capped(&desk, &format!("opt copies.pw --passes {pass}")).text();
            assert_eq!(!result.contains(left), is_whole, "{pass} on {copies}");
            assert!(result.lines().count() < 300_000, "{pass} on {copies}");
        }
    }
}

#[test]
fn initializers_and_other_functions_share_the_allowance() {
    let declarations = "@length: u32 = const 1000\n@array = type array i32, @length\n\
        @whole = type pointer Function, @array\n@zeros: @array = null\n";
    let desk = Desk::new();
    for (functions, variables, most_lines) in [(1, 2000, 300_000), (4000, 5, 100_000)] {
        let body: String =
            (0..variables).map(|i| format!("%a{i}: @whole = variable %zeros\n")).collect();
        let function = |i: usize| {
            format!("fn @f{i}() {{\nentry:\n%zeros: @array = global @zeros\n{body}ret\n}}\n")
        };
        desk.write(
            "many.pw",
            declarations.to_owned() + &(0..functions).map(function).collect::<String>(),
        );
        let result = capped(&desk, "opt many.pw --passes locals-to-regs").text();
        assert!(result.lines().count() < most_lines, "{functions} functions");
    }
}

#[test]
fn many_phis_below_many_repeated_edges() {
    let lines = |line: fn(usize) -> String| (0..10_000).map(line).collect::<String>();
    let text = format!(
        "fn @f(%n: i32) -> i32 {{\n{}entry:\n{}  jump loop\nloop:\n{}  switch %n, exit{}\n\
         exit:\n  ret $r0\n}}\n",
        lines(|i| format!("  reg $r{i}: i32\n")),
        lines(|i| format!("  $r{i} = mov %n\n")),
        lines(|i| format!("  $r{i} = iadd $r{i}, %n\n")),
        lines(|i| format!(", [{i}: loop]")),
    );
    let desk = Desk::new();
    desk.write("edges.pw", text);
    let result = capped(&desk, "opt edges.pw --passes regs-to-ssa").text();
    assert_eq!(result.matches("= phi").count(), 10_000);
}

#[test]
fn a_phi_in_each_block_of_a_long_chain() {
    let mut text = String::from("fn @f(%v0: i32) -> i32 {\nb0:\n");
    for (above, block) in (0..30_000).zip(1..) {
        writeln!(text, "jump b{block}\nb{block}:\n%v{block}: i32 = phi [b{above}: %v{above}]")
            .unwrap();
    }
    let desk = Desk::new();
    desk.write("chain.pw", text + "ret %v30000\n}\n");
    capped(&desk, "opt chain.pw --passes phis-to-regs -o out.pw").bytes();
    assert_eq!(desk.phiweb("run out.pw 7").text(), "7\n");
}

#[test]
fn checking_a_switch_whose_cases_all_fall_through() {
    let mut text =
        String::from("fn @f(%n: i32) -> i32 {\nreg $x: i32\nentry:\n$x = mov %n\nswitch %n, b0");
    (1..20_000).for_each(|case| write!(text, ", [{case}: b{case}]").unwrap());
    for case in 0..20_000 {
        write!(text, "\nb{case}:\n$x = iadd $x, %n\njump b{}", case + 1).unwrap();
    }
    let desk = Desk::new();
    desk.write("cases.pw", text + "\nb20000:\nret $x\n}\n");
    capped(&desk, "opt cases.pw --passes regs-to-ssa,copy-prop,from-ssa --verify -o out.pw")
        .bytes();
    assert_eq!(desk.phiweb("run out.pw 19998").text(), "59994\n");
}

#[test]
fn a_deep_nest_of_loops_with_counters_filled_lane_by_lane() {
    const DEPTH: usize = 15_000;
    let lines = |line: fn(usize) -> String| (0..DEPTH).map(line).collect::<String>();
    let text = format!(
        "fn @f(%n: i32) {{\n{}b0:\n%one: i32 = const 1\n{}jump next{}\n{}}}\n",
        lines(|i| format!("reg $v{i}: i32x2\n")),
        lines(|i| format!(
            "$v{i}.x = const 0\n$v{i}.y = mov %n\njump head{i}\nhead{i}:\n\
             %more{i}: bool = ilt $v{i}.x, $v{i}.y\nbr %more{i}, body{i}, exit{i}\nbody{i}:\n"
        )),
        DEPTH - 1,
        lines(|i| format!(
            "next{i}:\n$v{i}.x = iadd $v{i}.x, %one\njump head{i}\nexit{i}:\n{}\n",
            i.checked_sub(1).map_or("ret".into(), |outer| format!("jump next{outer}"))
        )),
    );
    let desk = Desk::new();
    desk.write("nest.pw", text);
    capped(&desk, "opt nest.pw --passes regs-to-ssa -o ssa.pw").bytes();
    assert_eq!(String::from_utf8(desk.read("ssa.pw")).unwrap().matches("= phi").count(), DEPTH);
    capped(&desk, "opt ssa.pw --passes from-ssa --verify -o out.pw").bytes();
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|k| line(k) + "\n").collect()
}

#[test]
fn a_file_that_memory_cannot_hold_fails_alone() {
    let desk = Desk::new();
    desk.write("in/large.pw", each(1_500_000, |k| format!("fn @f{k}() {{\nb:\nret\n}}")));
    desk.write("in/small.pw", "fn @f() {\nb:\nret\n}");
    capped(&desk, "opt in -O -o out").fails(1, &["large.pw", "MiB of memory", "1 of 2"]);
    assert!(desk.path("out/small.pw").exists());
}

/// A function that needs `count` phis of `count` sources.
fn many_phis(name: &str, count: usize) -> String {
    format!(
        "fn @{name}(%n: i32, %c: bool) {{\n{}entry:\n{}jump b0\n{}b{count}:\njump end\nend:\n{}ret\n}}",
        each(count, |k| format!("reg $r{k}: i32")),
        each(count, |k| format!("$r{k} = mov %n")),
        each(count, |k| format!("b{k}:\n$r{k} = ineg %n\nbr %c, end, b{}", k + 1)),
        each(count, |k| format!("emit $r{k}")),
    )
}

#[test]
fn small_files_with_many_phis_do_not_exhaust_memory_together() {
    let text = many_phis("f", 1000);
    let desk = Desk::new();
    (0..8).for_each(|k| desk.write(&format!("in/{k}.pw"), &text));
    desk.shell("ulimit -v 300000; phiweb opt in --passes regs-to-ssa --jobs 8 -o out").bytes();
    assert!((0..8).all(|k| desk.path(&format!("out/{k}.pw")).exists()));
}

#[test]
fn code_that_grows_past_memory_fails_alone() {
    let divisions = |functions: usize, count: usize| {
        let body = each(count, |k| format!("%v{}: i32 = imod %v{k}, %v0", k + 1));
        each(functions, |k| format!("fn @f{k}(%v0: i32) -> i32 {{\nb:\n{body}ret %v{count}\n}}"))
    };
    let phis = each(160, |k| many_phis(&format!("f{k}"), 180));
    for (text, pass) in [
        (divisions(1, 40_000), "lower-idiv"),
        (divisions(400, 100), "lower-idiv"),
        (phis, "regs-to-ssa"),
    ] {
        let desk = Desk::new();
        desk.write("in/large.pw", text);
        desk.write("in/small.pw", divisions(1, 1));
        desk.shell(&format!("ulimit -v 150000; phiweb opt in --passes {pass} --jobs 1 -o out"))
            .fails(1, &["large.pw", pass, "in @f", "MiB of memory", "1 of 2"]);
        assert!(desk.path("out/small.pw").exists());
    }
}

/// A loop that `count` branches return from, with `values` made in it and `after` it.
fn loop_of_returns(count: usize, value: fn(usize) -> String, after: fn(usize) -> String) -> String {
    let step = |k| {
        let (next, value) = (k + 1, value(k));
        format!("b{k}: !selection(b{next})\n{value}\nbr %c, r{k}, b{next}\nr{k}:\nret")
    };
    format!(
        "fn @g(%n: i32, %c: bool) {{\nentry:\njump head\nhead: !loop(end, latch)\njump b0\n{}\
         b{count}:\njump latch\nlatch:\nbr %c, head, end\nend:\n{}ret\n}}\n\
         fn @f(%n: i32, %c: bool) {{\nentry:\ncall @g(%n, %c)\nret\n}}\n",
        each(count, step),
        each(count, after)
    )
}

#[test]
fn a_call_stays_if_joining_its_returns_takes_too_many_phis() {
    let desk = Desk::new();
    for (count, calls) in [(10, 0), (10_000, 1)] {
        let values =
            loop_of_returns(count, |k| format!("%v{k}: i32 = ineg %n"), |k| format!("emit %v{k}"));
        let phis =
            loop_of_returns(count, |_| String::new(), |k| format!("%p{k}: i32 = phi [latch: %n]"));
        for text in [values, phis] {
            desk.write("returns.pw", text);
            let result = capped(&desk, "opt returns.pw --passes inline").text();
            assert_eq!(result.matches("call @g").count(), calls);
        }
    }
}

#[test]
fn phis_that_memory_cannot_hold_are_an_error() {
    const COUNT: usize = 20_000;
    let desk = Desk::new();
    desk.write(
        "exits.pw",
        format!(
            "fn @f(%n: i32, %c: bool) {{\nentry:\njump head\nhead:\n{}jump b0\n{}b{COUNT}:\njump head\nend:\n{}ret\n}}",
            each(COUNT, |k| format!("%v{k}: i32 = ineg %n")),
            each(COUNT, |k| format!("b{k}:\nbr %c, end, b{}", k + 1)),
            each(COUNT, |k| format!("emit %v{k}")),
        ),
    );
    capped(&desk, "opt exits.pw --passes lcssa").fails(1, &["lcssa", "@f", "no room for phis"]);
}

#[test]
fn structurize_stops_when_its_phis_outgrow_memory() {
    const COUNT: usize = 1000;
    let desk = Desk::new();
    // Each value must get from the innermost loop past the flag test of every other.
    let latch = |k| format!("l{}:\nbr %c, h{k}, l{k}", k + 1);
    desk.write(
        "nest.pw",
        format!(
            "fn @f(%n: i32, %c: bool) {{\nentry:\njump h0\n{}h{COUNT}:\n{}br %c, l0, l{COUNT}\n{}l0:\n{}jump end\nend:\nret\n}}",
            each(COUNT, |k| format!("h{k}:\nbr %c, end, h{}", k + 1)),
            each(COUNT, |k| format!("%v{k}: i32 = ineg %n")),
            each(COUNT, latch),
            each(COUNT, |k| format!("emit %v{k}")),
        ),
    );
    desk.shell("ulimit -v 200000; phiweb opt nest.pw --passes structurize --jobs 1")
        .fails(1, &["structurize", "in @f", "MiB of memory"]);
}

#[test]
fn a_wide_constant_is_not_repeated_for_each_insert() {
    const COUNT: usize = 20_000;
    let desk = Desk::new();
    desk.write(
        "inserts.pw",
        format!(
            "@n: u32 = const {COUNT}\n@array = type array u32, @n\n@s0: @array = composite @n{}\n{}",
            ", @n".repeat(COUNT - 1),
            each(COUNT, |k| format!("@s{}: @array = OpSpecConstantOp 82, @n, @s{k}, {k}", k + 1)),
        ),
    );
    let result = capped(&desk, "opt inserts.pw --passes fold-spec-constants").text();
    assert!((10..100).contains(&result.matches("composite").count()));
}

#[test]
fn a_long_name_is_not_repeated_in_each_user_of_a_variable() {
    let (desk, name) = (Desk::new(), "-".repeat(100_000));
    let user = |k| {
        format!("fn @f{k}() {{\nb:\n%p: @pointer = global @v\n%x: i32 = load %p\nemit %x\nret\n}}")
    };
    let variable = format!(
        "@pointer = type pointer Private, i32\n@v: @pointer = variable !name(\"{name}\")\n"
    );
    desk.write("users.pw", variable + &each(1000, user));
    assert!(capped(&desk, "opt users.pw --passes inline").text().len() < 1_000_000);
}
