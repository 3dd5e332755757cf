//! What programs mean, against results worked out by hand.

use phiweb_check::{Data, FaultKind, Interpreter, Outcome, verify};
use phiweb_ir::{Global, Module, parse};

fn load(text: &str) -> Module {
    let module = parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    verify(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module
}

fn run_with<'m>(module: &'m Module, interpreter: Interpreter<'m>, arguments: &[Data]) -> Outcome {
    interpreter.run(module.function_named("f").unwrap(), arguments)
}

fn run(text: &str, argument: i32) -> Outcome {
    let module = load(text);
    run_with(&module, Interpreter::new(&module).fuel(100_000), &[argument.into()])
}

/// The results, then the cause of any fault.
fn shown(outcome: &Outcome) -> String {
    outcome.fault().map_or(outcome.to_string(), |fault| format!("{outcome}! {}", fault.cause()))
}

const PRELUDE: &str = "
@three: u32 = const 3
@billion: u32 = const 1000000000
@Three = type array i32, @three
@Huge = type array i32, @billion
@Pair = type struct i32x2, @Three
@p = type pointer Function, i32
@pPair = type pointer Function, @Pair
@pHuge = type pointer Function, @Huge
@nothing: @Pair = null
";

/// A function around `lines`, which are separated by `;`.
fn program(lines: &str) -> String {
    format!(
        "{PRELUDE}fn @f(%n: i32) {{\nreg $v: i32x4\nreg $a: i32x2[3]\nreg $r: i32\nentry:
        %zero: i32 = const 0\n%one: i32 = const 1\n%u: i32 = undef\n%maybe: bool = undef
        %yes: bool = const true\n%no: bool = const false\n{}\nret\n}}",
        lines.replace(';', "\n")
    )
}

#[track_caller]
fn check(lines: &str, argument: i32, expected: &str) {
    assert_eq!(shown(&run(&program(lines), argument)), expected, "{lines}");
}

fn global(module: &Module, name: &str) -> Global {
    let globals = module.globals();
    globals.iter().find(|&(global, _)| globals.name(global) == Some(name)).unwrap().0
}

#[test]
fn masks_write_only_their_lanes() {
    check("$v.yw = const 1, -2; emit $v", 0, "(undef 1 undef -2)");
    check("$v = const 1, 2, 3, 4; $v.xz = iadd $v.zx, $v.ww; emit $v", 0, "(7 2 5 4)");
    let wide = "%w: i32x4 = const 5, 6, 7, 8; $v.yw = insert_dynamic %w, %n, %one; emit $v";
    check(wide, 9, "(undef 9 undef 8)");
}

#[test]
fn array_registers_keep_their_elements_apart() {
    check("$a[1] = const 1, 2; $a[%n].y = mov %n; emit $a[1]; emit $a[2]", 2, "(1 2) (undef 2)");
    check("$a[0] = const 1, 2; emit $a[%n]", 3, "(undef undef)");
    for index in [3, -1] {
        let cause = "! undefined behaviour: a write at an index that is undefined or out of range";
        check("$a[%n] = const 1, 2", index, cause);
    }
}

#[test]
fn undefined_lanes_spread_unless_settled() {
    for (computation, expected) in [
        ("iadd %u, %one", "undef"),
        ("iand %u, %zero", "0"),
        ("iand %u, %one", "undef"),
        ("ior %n, %u", "-1"),
        ("select %yes, %one, %u", "1"),
        ("select %no, %one, %u", "undef"),
        ("select %maybe, %one, %one", "undef"),
        ("ishl %one, %n", "undef"),
        ("udiv %u, %one", "undef"),
        ("extract_dynamic %one.xx, %n", "undef"),
    ] {
        check(&format!("$r = {computation}; emit $r"), -1, expected);
    }
    let reduce = "%b: boolx2 = vec %maybe, %no; %all: bool = all %b; %any: bool = any %b";
    check(&format!("{reduce}; emit %all; emit %any"), 0, "false undef");
    let repack = "%w: i32x2 = vec %n, %u; %h: u16x4 = repack %w; emit %h";
    check(repack, 0x0002_0001, "(1 2 undef undef)");
}

#[test]
fn wrap_flags_make_overflow_undefined() {
    check("$r = iadd %n, %one !no_signed_wrap; emit $r", i32::MAX, "undef");
    check("$r = iadd %n, %one !no_signed_wrap; emit $r", -1, "0");
    check("$r = iadd %n, %one !no_unsigned_wrap; emit $r", -1, "undef");
    check("$r = iadd %n, %one; emit $r", i32::MAX, "-2147483648");
}

#[test]
fn undefined_behaviour_stops_the_run() {
    for (lines, cause) in [
        ("$r = idiv %one, %zero", "division by zero"),
        ("$r = umod %one, %u", "division by an undefined value"),
        ("%least: i32 = const 0x80000000; $r = irem %least, %n", "signed division overflows"),
        ("br %maybe, next, next; next:", "a branch on an undefined value"),
        ("switch %u, next; next:", "a branch on an undefined value"),
        ("unreachable; next:", "unreachable code was reached"),
    ] {
        let expected = format!("1! undefined behaviour: {cause}");
        check(&format!("emit %one; {lines}; emit %zero"), -1, &expected);
    }
}

#[test]
fn phis_read_together() {
    let swap = "jump loop; loop:; %a: i32 = phi [entry: %zero], [loop: %b];
        %b: i32 = phi [entry: %one], [loop: %a]; $r = phi [entry: %n], [loop: %next];
        emit %a; %next: i32 = isub $r, %one; switch %next, loop, [0: exit]; exit:; emit %b";
    check(swap, 3, "0 1 0 1");
    let indexed = "$r = const 0; jump next; next:; $r = phi [entry: %one];
        $a[$r].x = phi [entry: %n]; emit $a[0].x; emit $r";
    check(indexed, 5, "5 1");
}

#[test]
fn memory_holds_parts_and_copies_are_independent() {
    let lines =
        "%null: @Pair = global @nothing; %x: @pPair = variable %null; %y: @pPair = variable;
        %element: @p = access_chain %x, %one, %n; store %element, %n; copy_memory %y, %x;
        %lane: @p = access_chain %y, %zero, %one; store %lane, %one;
        %old: @Pair = load %x; %new: @Pair = load %y; emit %old; emit %new;
        %edited: @Pair = insert %new, %u, 1, 0; emit %edited; $r = extract %new, 0, 1; emit $r";
    check(lines, 2, "{(0 0) {0 0 2}} {(0 1) {0 0 2}} {(0 1) {undef 0 2}} 1");
    let cause = "! undefined behaviour: an access at an index that is undefined or out of range";
    check(lines, 3, cause);
    check("%x: @pPair = variable; %unused: @p = access_chain %x, %one, %n; emit %n", 3, "3");
}

#[test]
fn a_billion_elements_cost_only_those_written() {
    let lines = "%x: @pHuge = variable; %e: @p = access_chain %x, %n; store %e, %one;
        %all: @Huge = load %x; emit %all";
    check(lines, 999_999_998, "{undef*999999998 1 undef}");
}

#[test]
fn deep_calls_use_no_host_stack() {
    let module = load(
        "fn @f(%n: i32) -> i32 {\nentry:\nswitch %n, more, [0: done]\ndone:\nret %n\nmore:
        %one: i32 = const 1\n%less: i32 = isub %n, %one\n%below: i32 = call @f(%less)
        %sum: i32 = iadd %below, %n\nret %sum\n}",
    );
    let sum = |n: i32| run_with(&module, Interpreter::new(&module), &[n.into()]);
    assert_eq!(sum(50_000).to_string(), "1250025000");
    assert_eq!(sum(-1).fault().unwrap().kind(), FaultKind::OutOfMemory);
}

#[test]
fn a_local_dies_with_its_call() {
    let text = format!(
        "{}\nfn @leak() -> @p {{\nentry:\n%x: @p = variable\nret %x\n}}",
        program("%old: @p = call @leak(); %new: @p = variable; store %old, %n")
    );
    assert!(shown(&run(&text, 0)).ends_with("a variable whose function has returned"));
}

#[test]
fn an_endless_loop_runs_out_of_fuel_and_says_where() {
    let outcome = run(&program("emit %n; jump loop; loop:; jump loop; never:"), 4);
    assert_eq!(
        outcome.fault().unwrap().to_string(),
        "in @f, block loop, `jump`: no end after 100000 steps"
    );
    assert_eq!((outcome.to_string().as_str(), outcome.fuel_used()), ("4", 100_000));
}

#[test]
fn a_type_of_astronomic_size_is_not_walked() {
    let mut text = String::from("@t0 = type struct i32, i32\n");
    for level in 1..100 {
        text += &format!("@t{level} = type struct @t{0}, @t{0}\n", level - 1);
    }
    let outcome = run(&(text + &program("%x: @t99 = undef; emit %n; emit %x")), 1);
    assert_eq!(outcome.to_string(), "1");
    assert_eq!(outcome.fault().unwrap().kind(), FaultKind::OutOfMemory);
}

const SHADER: &str = "
@List = type runtime_array i32
@pList = type pointer Uniform, @List
@pUniform = type pointer Uniform, i32
@pOutput = type pointer Output, i32
@pPrivate = type pointer Private, i32
@ten: i32 = const 10
@list: @pList = variable
@out: @pOutput = variable
@bias: @pPrivate = variable @ten
fn @f(%n: i32) {
entry:
  %list: @pList = global @list
  %out: @pOutput = global @out
  %bias: @pPrivate = global @bias
  %element: @pUniform = access_chain %list, %n
  %x: i32 = load %element
  %old: i32 = spirv OpAtomicIAdd %bias, %n, %n, %x
  copy_memory %out, %bias
  emit %old
  exit OpKill
}";

#[test]
fn inputs_are_supplied_and_outputs_observed() {
    let module = load(SHADER);
    let (list, out) = (global(&module, "list"), global(&module, "out"));
    let with = |data: Data, n: i32| {
        run_with(&module, Interpreter::new(&module).input(list, data), &[n.into()])
    };
    let two = || Data::composite([3.into(), 4.into()]);
    let outcome = with(two(), 1);
    assert!(outcome.exited());
    assert_eq!(outcome.to_string(), "10");
    assert_eq!(outcome.outputs().collect::<Vec<_>>(), [(out, &Data::from(14))]);
    assert_eq!(outcome.variable(global(&module, "bias")), Some(&Data::from(14)));
    assert_eq!(with(two(), 2).fault().unwrap().kind(), FaultKind::UndefinedBehaviour);
    assert_eq!(shown(&with(Data::composite([1.0.into()]), 0)), "! @list must be @List");

    let open = with(Data::undefined(), 1);
    assert!(outcome.refines(&open) && !open.refines(&outcome));
    assert!(!with(two(), 0).refines(&outcome));
}

#[test]
fn a_uniform_cannot_be_written() {
    let text = SHADER.replace("copy_memory %out", "copy_memory %element");
    assert_eq!(shown(&run(&text, 0)), "! undefined behaviour: a store to read-only memory");
}

#[test]
fn wrong_arguments_are_refused() {
    let module = load(&program(""));
    let with = |arguments: &[Data]| shown(&run_with(&module, Interpreter::new(&module), arguments));
    assert_eq!(with(&[]), "! the number of arguments is 0, expected 1");
    assert_eq!(with(&[true.into()]), "! argument 1 must be i32");
}

#[test]
fn a_buffer_may_go_only_if_it_ends_as_it_may_have_started() {
    let storing = |value: &str| {
        let text = format!(
            "@to = type pointer StorageBuffer, i32\n@buffer: @to = variable\n\
             fn @f(%n: i32) {{\nb:\n%p: @to = global @buffer\n%u: i32 = undef\nstore %p, {value}\nret\n}}"
        );
        let module = load(&text);
        let interpreter = Interpreter::new(&module).input(global(&module, "buffer"), 5);
        [5, 6].map(|n: i32| interpreter.run(&module.functions()[0], &[n.into()]))
    };
    let without = run("fn @f(%n: i32) {\nb:\nret\n}", 0);
    assert_eq!(storing("%u").map(|old| without.refines(&old)), [true, true]);
    assert_eq!(storing("%n").map(|old| without.refines(&old)), [true, false]);
}

#[test]
fn refinement_runs_one_way() {
    let refines = |new: &str, old: &str| run(&program(new), 0).refines(&run(&program(old), 0));
    assert!(refines("emit %one", "emit %u"));
    assert!(!refines("emit %u", "emit %one"));
    assert!(!refines("emit %zero", "emit %one"));
    assert!(!refines("emit %yes", "emit %u"));
    assert!(!refines("emit %one; emit %one", "emit %one"));
    assert!(!refines("", "emit %u"));
    let faults = "emit %one; $r = idiv %one, %n";
    assert!(refines("emit %one; emit %zero", faults));
    assert!(!refines("emit %zero", faults));
    assert!(!refines(faults, "emit %one"));
}

#[test]
fn portable_floats_leave_open_what_fusing_may_change() {
    let module = load(&program(
        "%x: f32x3 = const 0.1, 1.5, 0.0; %loose: f32x3 = fmul %x, %x; emit %loose;
        %exact: f32 = fmul %x.x, %x.x !exact; emit %exact; %q: f32x3 = fdiv %x, %x; emit %q",
    ));
    let with = |portable| {
        let interpreter = Interpreter::new(&module).portable_floats(portable);
        run_with(&module, interpreter, &[0.into()]).to_string()
    };
    assert_eq!(with(false), "(0.010000001 2.25 0.0) 0.010000001 (1.0 1.0 NaN)");
    assert_eq!(with(true), "(undef 2.25 0.0) 0.010000001 (1.0 1.0 undef)");
}
