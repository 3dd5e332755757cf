//! Each rule that text can break rejects something, and names its cause.

use phiweb_check::{MAX_TYPE_DEPTH, Verifier, verify};
use phiweb_ir::{Arg, Carried, Effects, Module, parse};

const DECLARATIONS: &str = "
@two: u32 = const 2
@Array = type array i32, @two
@Pair = type struct i32, f32x2
@Opaque = type OpTypeSampler
@p = type pointer Function, i32
@pFloat = type pointer Function, f32
@pArray = type pointer Function, @Array
@pPair = type pointer Function, @Pair
@pOpaque = type pointer Function, @Opaque
@pPrivate = type pointer Private, i32
@g = import (i32) -> f32
";

/// A function around `lines`, which are separated by `;`.
pub fn module(lines: &str) -> Module {
    load(&format!(
        "{DECLARATIONS}fn @f(%i: i32, %c: bool, %v: f32x2, %long: i64, %pair: @Pair, %p: @p,
        %pp: @pPair, %pa: @pArray, %po: @pOpaque) {{
        reg $r: i32; reg $v: f32x4; reg $a: i32[2]; entry:; {lines}; ret; }}"
    ))
}

fn load(text: &str) -> Module {
    parse(&text.replace(';', "\n").replace(",\n", ",")).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub fn assert_refused(module: &Module, cause: &str) {
    let Err(error) = verify(module) else { panic!("accepted, though {cause}:\n{module}") };
    assert!(error.cause().contains(cause), "expected `{cause}`, found `{error}`");
}

#[track_caller]
fn refuses(cases: &[(&str, &str)]) {
    cases.iter().for_each(|(lines, cause)| assert_refused(&module(lines), cause));
}

#[test]
fn operands_and_destinations() {
    refuses(&[
        ("emit %v.z", "does not have the lanes .z"),
        ("emit %pair.x", "does not have the lanes .x"),
        ("$r.y = mov %i", "does not have the lanes .y"),
        ("emit $a", "$a is an array, and needs an index"),
        ("emit $r[0]", "$r is not an array"),
        ("emit $a[2]", "$a has no element 2"),
        ("$a[%c] = mov %i", "an array index is bool"),
        ("$r = mov %c", "the source is bool, expected i32"),
    ]);
}

#[test]
fn numeric_operations() {
    refuses(&[
        ("$r = iadd %i", "the number of operands is 1, expected 2"),
        ("$r = iadd %i, %long", "operand 2 is i64, expected one integer of 32 bits"),
        ("$r = iadd %i.xx, %i", "operand 1 is i32x2"),
        ("$r = fadd %v.x, %v.y", "the result is i32, expected one float of 32 bits"),
        ("$r = iand %c, %c", "the result is i32, expected one boolean"),
        ("$r = bitcast %long", "the result is i32, expected one number of 64 bits"),
        ("$r = ieq %i, %i", "the result is i32, expected one boolean"),
        ("%x: f32x2 = dot %v, %v", "the result is f32x2, expected one float"),
        ("%x: f32 = dot %v, %v.x", "operand 2 is f32, expected 2 lanes"),
        ("$v = vec %v, %v.x", "the operands have 3 lanes, expected 4"),
        ("$v = vec %v, %i.xx", "an operand's lane is i32, expected f32"),
        ("%x: @Pair = vec %pair", "expected a scalar or vector"),
        ("$r = select %i, %i, %i", "the condition is i32, expected bool"),
        ("$r = select %c, %i, %long", "operand 3 is i64"),
        ("$r = repack %v", "not numbers of the same size"),
        ("iadd %i, %i", "iadd needs a result"),
        ("%x: i32 = emit %i", "emit has no result"),
    ]);
}

#[test]
fn composites() {
    refuses(&[
        ("%x: @Pair = construct %i", "the number of parts is 1, expected 2"),
        ("%x: @Pair = construct %i, %i", "a part is i32, expected f32x2"),
        ("%x: i32x2 = construct %i, %i", "is not a struct, array or matrix"),
        ("%x: f32 = extract %v, 0", "use a swizzle"),
        ("%x: @Pair = extract %pair", "the path is empty"),
        ("%x: f32 = extract %pair, 1, 2", "f32x2 has no part 2"),
        ("%x: i32 = extract %pair, 0, 0", "i32 has no part 0"),
        ("%x: i32 = extract %pair, 1, 0", "the result is i32, expected f32"),
        ("%x: @Pair = insert %pair, %i, 1", "the part is i32, expected f32x2"),
        ("%x: @Array = insert %pair, %i, 0", "the result is @Array, expected @Pair"),
        ("$r = extract_dynamic %i, %i", "i32 is not a vector"),
        ("%x: f32 = extract_dynamic %v, %c", "the index is bool"),
        ("%x: f32x2 = insert_dynamic %v, %i, %i", "the lane is i32, expected f32"),
    ]);
}

#[test]
fn memory_and_calls() {
    refuses(&[
        ("%x: @pPrivate = variable", "must be a pointer to function storage"),
        ("%x: @p = variable %c", "the initializer is bool, expected i32"),
        ("jump next; next:; %x: @p = variable", "must stand in the entry block"),
        ("%x: @p = access_chain", "needs a base pointer"),
        ("%x: @p = access_chain %i", "the base is i32, expected a pointer"),
        ("%x: @p = access_chain %pa, %c", "an index is bool"),
        ("%x: @p = access_chain %pp, %i", "must be a const"),
        ("%k: i32 = const 2; %x: @p = access_chain %pp, %k", "@Pair has no part 2"),
        ("%x: @p = access_chain %p, %i", "i32 has no part"),
        ("%x: @pFloat = access_chain %pa, %i", "what the result points to is f32, expected i32"),
        ("%x: @pPrivate = access_chain %pa, %i", "storage class"),
        ("%x: f32 = load %p", "the result is f32, expected i32"),
        ("$r = load %i", "operand 1 is i32, expected a pointer"),
        ("$r = load %p, 2", "lack an alignment"),
        ("$r = load %p, 0, 0", "too many memory operands"),
        ("$r = load %p, 16", "the number of operands is 1, expected 2"),
        ("store %p, %c", "the value stored is bool"),
        ("copy_memory %p, %pp", "what is copied is @Pair, expected i32"),
        ("$r = global @two", "the result is i32, expected u32"),
        ("$r = global @g", "@g is not a value"),
        ("call @two()", "@two is not a function"),
        ("%x: f32 = call @g()", "the number of operands is 0, expected 1"),
        ("%x: f32 = call @g(%c)", "an argument is bool, expected i32"),
        ("$r = call @g(%i)", "the result is i32, expected f32"),
    ]);
}

#[test]
fn control_flow() {
    refuses(&[
        ("emit %i; next:", "does not end with a terminator"),
        ("ret", "instructions follow the terminator"),
        ("jump entry; next:", "the entry block cannot be a target"),
        ("ret %i; next:", "the value returned is i32, expected void"),
        ("br %i, a, a; a:", "the condition is i32"),
        ("switch %i.xx, a; a:", "the selector is i32x2"),
        ("switch %i, a, [3: a], [1: a], [3: a]; a:", "case 3 appears twice"),
        ("jump a; a: !selection(b); jump b; b:", "must end with br or switch"),
        ("jump a; a: !loop(b, a); switch %i, b; b:", "must end with jump or br"),
        ("jump a; a: !loop(b, b); jump b; b:", "the continue target is also the merge block"),
        ("jump a; a: !selection(a); br %c, b, b; b:", "its own merge block"),
        ("br %c, a, b; a: !selection(b); br %c, b, b; b:", "the header does not dominate block b"),
        (
            "jump a; a: !selection(c); br %c, b, c; b: !selection(c); br %c, c, c; c:",
            "another header",
        ),
    ]);
}

#[test]
fn constructs_nest_and_are_left_in_order() {
    let in_loop = |lines: &str| format!("jump h; h: !loop(m, l); jump a; a:; {lines}; m:");
    for (lines, cause) in [
        (in_loop("jump l; l:; jump m"), "one block that branches back to its header, not 0"),
        (in_loop("br %c, h, l; l:; jump h"), "not 2"),
        (in_loop("br %c, a, l; l:; jump h"), "the loop at block a has none"),
        (in_loop("br %c, x, y; x:; jump l; y:; jump l; l:; jump h"), "this selection has none"),
        (in_loop("switch %i, l; l:; jump h"), "this selection has none"),
        (in_loop("br %c, h, l; l:; jump m"), "does not end the continue construct"),
        (in_loop("jump l; l:; br %c, a, k; k:; jump h"), "the branch to block a is not"),
        (in_loop("jump l; l:; br %c, m, k; k:; jump h"), "the branch to block m is not"),
        (in_loop("jump l; l:; br %c, x, k; x:; ret; k:; jump h"), "ends before the back edge"),
        (in_loop("jump i; i: !loop(j, i); br %c, i, m; j:; jump l; l:; jump h"), "to block m"),
        (in_loop("jump s; s: !selection(l); br %c, l, m; l:; jump h"), "does not dominate block l"),
        ("jump s; s: !selection(m); br %c, s, m; m:".into(), "a back edge leads to a selection"),
        ("jump s; s: !selection(m); br %c, a, m; m:; jump a; a:".into(), "the branch to block a"),
    ] {
        assert_refused(&module(&lines), cause);
        let mut kernel = module(&lines);
        let capability = Carried::new(17, Effects::empty(), vec![Arg::Word(6)]);
        kernel.globals_mut().directives_mut().push(capability);
        verify(&kernel).unwrap();
    }
    for lines in [
        "br %c, m, l; l:; br %c, m, h",
        "jump s; s: !selection(t); switch %i, t, [0: m], [1: l]; t:; ret; l:; jump h",
        "jump l; l: !loop(k, l); br %c, l, k; k:; jump h",
    ] {
        verify(&module(&in_loop(lines))).unwrap_or_else(|error| panic!("{lines}: {error}"));
    }
}

#[test]
fn phis() {
    refuses(&[
        ("%x: i32 = phi", "the entry block cannot have a phi"),
        ("jump a; a:; emit %i; $r = phi [entry: %i]", "phis must come first"),
        ("jump a; a:; $r = phi [entry: %c]", "a source is bool, expected i32"),
        ("jump a; a:; $r = phi [entry: %i], [a: %i]", "block a is not a predecessor"),
        ("br %c, a, a; a:; $r = phi [entry: %i], [entry: %i]", "block entry has two sources"),
        (
            "jump a; dead:; jump a; a:; $r = phi [entry: %i]",
            "no source for the predecessor block dead",
        ),
    ]);
}

#[test]
fn dominance_is_required_unless_waived() {
    for lines in [
        "%x: i32 = iadd %x, %i",
        "emit %x; %x: i32 = mov %i",
        "br %c, a, b; a:; %x: i32 = mov %i; jump b; b:; emit $a[%x]",
        "jump b; dead:; %x: i32 = mov %i; jump b; b:; $a[%x] = mov %i",
        "jump a; a:; %x: i32 = phi [entry: %x]",
        "jump a; a:; %x: i32 = phi [entry: %i]; $a[%x] = phi [entry: %i]",
    ] {
        assert_refused(&module(lines), "does not dominate");
        Verifier::new().allow_broken_dominance(true).module(&module(lines)).unwrap();
    }
}

#[test]
fn what_spirv_allows_is_accepted() {
    let mut verifier = Verifier::new();
    for lines in [
        "%k: i32 = const 99; %x: @p = access_chain %pa, %k",
        "%x: @p = access_chain %po, %i, %long",
        "%u: u32 = iadd %i, %i; %s: i32 = ishl %u, %long",
        "$r = load %p, %i, 18, 4; copy_memory %p, %p, 2, 4, 1",
        "ret; dead:; %x: i32 = iadd %x, %y; %y: i32 = mov %x; jump dead; last:",
        "jump a; dead:; jump a; a:; %x: i32 = phi [entry: %i], [dead: %y]; %y: i32 = mov %x",
        "jump a; a: !loop(b, c); jump b; c:; jump a; b:",
    ] {
        verifier.module(&module(lines)).unwrap_or_else(|error| panic!("{lines}: {error}"));
    }
}

#[test]
fn declarations() {
    for (text, cause) in [
        ("@m = type matrix i32x2, 2", "a vector of floats"),
        ("@m = type matrix f32x2, 1", "at least two columns"),
        ("@s = type struct void", "cannot be void"),
        ("@s = type struct @s", "@s is used before it is declared"),
        ("@s = type struct @t; @t = type struct i32", "@t is used before it is declared"),
        ("@q = type pointer Private, @q", "@q is used before it is declared"),
        ("@n: i32 = const 0; @a = type array i32, @n", "positive integer"),
        ("@n: i32 = const -1; @a = type array i32, @n", "positive integer"),
        ("@n: f32 = const 1.0; @a = type array i32, @n", "positive integer"),
        ("@s = OpString \"x\"; @a = type array i32, @s", "@s is not a value"),
        ("@x: @Array = composite @two, @two", "a part is u32, expected i32"),
        ("@x: @Array = composite @x, @x", "@x is used before it is declared"),
        ("@x: i32 = null", "needs a declared type"),
        ("@x: i32 = variable", "must be a pointer"),
        ("@x: @p = variable", "cannot be a function's local"),
        ("@x: @pPrivate = variable @two", "the initializer is u32, expected i32"),
        ("@s = type struct i32 !Offset[1](0)", "no member 1 to decorate"),
        ("@s = type struct i32 !name[1](\"x\")", "no member 1 to name"),
        ("@h = import (void)", "a parameter cannot be void"),
        ("@x = OpString \"\\u{0}\"", "NUL"),
        ("OpEntryPoint Fragment, @two, \"main\"", "an entry point must name a function"),
        ("OpEntryPoint Fragment, @h, \"h\", @h; @h = import ()", "@h is in an entry point's"),
        ("OpEntryPoint Fragment, @h, \"h\", @two; @h = import ()", "but is not a variable"),
        ("fn @f() {; reg $p: @p; entry:; ret; }", "a register cannot hold @p"),
    ] {
        assert_refused(&load(&format!("{DECLARATIONS}{text}")), cause);
    }
    verify(&load("@node = type struct i32, @next; @next = type pointer Private, @node")).unwrap();
}

#[test]
fn types_nest_up_to_the_limit() {
    let nested = |depth: usize| {
        let levels = (1..depth).map(|level| format!("@t{level} = type struct @t{};", level - 1));
        load(&format!("@t0 = type struct i32;{}", levels.collect::<String>()))
    };
    verify(&nested(MAX_TYPE_DEPTH)).unwrap();
    assert_refused(&nested(MAX_TYPE_DEPTH + 1), "types nest more than 256 deep");
}

#[test]
fn an_error_names_its_place() {
    let module = module("jump next; next:; %sum: i32 = iadd %i, %c");
    let (error, function) = (verify(&module).unwrap_err(), &module.functions()[0]);
    assert_eq!(
        error.to_string(),
        "in @f, block next, `%sum = iadd`: operand 2 is bool, expected one integer of 32 bits"
    );
    assert_eq!(error.global(), Some(function.global()));
    assert_eq!(function.name(error.block().unwrap()), Some("next"));
    assert_eq!(function.name(error.inst().unwrap()), Some("sum"));
}
