//! The text format: what is printed parses to the same, and what is wrong is pointed at.

use phiweb_ir::{Builder, Constant, Cursor, Kind, Module, Type, parse, parse_with_source_map};
use proptest::prelude::*;

/// Written for release 0.1. Every later release must open it, so never edit it.
const FULL_FORMAT: &str = include_str!("full-format.pw");

#[track_caller]
fn assert_prints_itself(text: &str) {
    assert_eq!(parse(text).unwrap_or_else(|error| panic!("{error}")).to_string(), text);
}

fn in_function(lines: &str) -> String {
    format!("fn @f(%n: i32) {{\n  reg $v: i32x4\nentry:\n  {lines}\n}}\n")
}

#[test]
fn the_full_format_prints_itself() {
    assert_prints_itself(FULL_FORMAT);
    assert_prints_itself(
        "spirv 1.0 !generator(0x0)\nhidden_ids 9\nOp65000 1, 2\n\n\
         @1_ptr_u8 = type pointer 77, u8 !Decoration99999(\"a\", u8)\n",
    );
    assert_prints_itself("@f = import (i32) -> i32\n@g = opaque (),\n    0x36, 0x1 !control(1)\n");
}

#[test]
fn labels_give_names_and_ids() {
    let module = parse(FULL_FORMAT).unwrap();
    let (globals, main) = (module.globals(), &module.functions()[0]);
    let described: Vec<_> = globals
        .iter()
        .map(|(global, _)| (globals.name(global), globals.spirv_id(global)))
        .collect();
    assert_eq!(described[4], (None, Some(5)));
    assert_eq!(described[9], (Some(""), Some(10)));
    assert_eq!(described[20], (None, None));
    assert_eq!(described[23], (Some("scale(f1;"), Some(24)));
    let names: Vec<_> = main.all_insts().take(3).map(|inst| main.name(inst)).collect();
    assert_eq!(names, [Some("x"), Some("x"), None]);
}

#[test]
fn the_core_prints_itself() {
    assert_prints_itself(
        "fn @1(%0: i32, %_: boolx2) -> i32 {\n  reg $7: i32[4]\n  reg $v: i32x4\nreg:\n  \
         $v.xz = const -1, 2\n  $7[$v.y] = mov $7[3]\n  switch %0, fn, [-1: ret], [2: 9]\nfn:\n  \
         ret %later\nret:\n  unreachable\n9:\n  %later: i32 = undef\n  jump fn\n}\n",
    );
}

#[test]
fn one_condition_selects_all_lanes() {
    let selects = |[first, second]: [&str; 2]| {
        in_function(&format!(
            "$v = select {first}, $v, $v\n  $v.xz = select {second}, $v.xx, $v.yy\n  \
             %c: bool = undef\n  %d: boolx4 = undef\n  ret"
        ))
    };
    let printed = parse(&selects(["%c", "%d.z"])).unwrap().to_string();
    assert_eq!(printed, selects(["%c.xxxx", "%d.zz"]));
}

#[test]
fn layout_means_nothing() {
    let untidy = FULL_FORMAT.replace("  ", "\t").replace('\n', " // ∀ comment\r\n\r\n");
    assert_eq!(parse(&format!("\u{feff}{}", untidy.trim_end())).unwrap().to_string(), FULL_FORMAT);
}

#[test]
fn errors_name_the_place_and_the_cause() {
    for (lines, column, message) in [
        ("emit %m", 8, "`%m` is never defined"),
        ("emit $m", 8, "`$m` is not declared with `reg`"),
        ("%n: i32 = undef", 3, "`%n` is defined twice"),
        ("%m = undef", 6, "expected `:` and a type, found `=`"),
        ("%m: i32 = iadd %n, 1", 22, "an operand cannot be a literal: define it with `const`"),
        ("%m: i8 = const 256", 18, "`256` is no value of type i8"),
        ("%m: i8 = const -129", 18, "`-129` is no value of type i8"),
        ("%m: f32 = const 1e39", 19, "`1e39` is no value of type f32"),
        ("$v.xy = const 1", 17, "i32x2 takes a literal a lane: 2, not 1"),
        ("$v.yx = undef", 3, "a write mask names each lane once, in the order x, y, z, w"),
        ("emit $v.xyzwx", 11, "expected one to four of the lanes x, y, z and w, found `xyzwx`"),
        ("frob", 3, "there is no operation `frob`"),
        ("ret !frob", 7, "there is no attribute `!frob` here"),
        ("call @g()", 8, "`@g` is never defined"),
        ("entry:", 3, "block `entry` is defined twice"),
        ("switch %n, entry, [4294967296: entry]", 22, "`4294967296` is no value of type i32"),
    ] {
        for line_break in ["\n", "\r\n", "\r"] {
            let error = parse(&in_function(lines).replace('\n', line_break)).unwrap_err();
            assert_eq!((error.line(), error.column(), error.message()), (4, column, message));
        }
    }
}

#[test]
fn every_truncation_is_read_or_refused() {
    let refused =
        FULL_FORMAT.char_indices().filter(|&(end, _)| parse(&FULL_FORMAT[..end]).is_err());
    assert!(refused.count() > FULL_FORMAT.len() / 2);
}

#[test]
fn the_source_map_finds_an_instruction() {
    let text = in_function("emit %n\n  ret");
    let (module, map) = parse_with_source_map(&text).unwrap();
    let function = &module.functions()[0];
    let last = function.all_insts().last().unwrap();
    assert_eq!(map.local(function.global(), last), text.find("ret"));
    assert_eq!(map.global(function.global()), text.find("@f"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        failure_persistence: None,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn constants_keep_their_bits(
        kind in prop::sample::select(&[Kind::Signed, Kind::Unsigned, Kind::Float]),
        width in prop::sample::select(&[16, 32, 64]),
        lanes: [u64; 4],
    ) {
        let ty = Type::scalar(kind, width).unwrap().with_lanes(4);
        // The last lane is a NaN with a payload.
        let constant = Constant::new(ty, [lanes[0], lanes[1], lanes[2] & 0xff, lanes[3] | !0x3f]);
        let mut module = Module::new();
        let function = module.add_function("f", &[], Type::VOID);
        let entry = function.entry();
        Builder::new(function, Cursor::End(entry)).constant(constant);
        let module = parse(&module.to_string()).unwrap();
        let function = &module.functions()[0];
        prop_assert_eq!(function.constant_of(function.all_insts().next().unwrap()), Some(constant));
    }

    #[test]
    fn any_names_survive(
        names in prop::collection::vec(prop::option::of("[xb01_]{0,3}|[x1 (\"\\\\\né]{1,2}"), 1..20),
        from_spirv: bool,
    ) {
        let mut module = Module::new();
        if from_spirv {
            module.globals_mut().set_spirv_header((1, 0), 0);
        }
        for name in &names {
            let function = module.add_function(name.as_deref().unwrap_or("f"), &[], Type::VOID);
            for name in &names {
                let block = function.add_block();
                let value = Builder::new(function, Cursor::End(block)).undef(Type::I32);
                if let Some(name) = name {
                    function.set_name(block, name);
                    function.set_name(value, name);
                }
            }
        }
        let text = module.to_string();
        let parsed = parse(&text).unwrap();
        prop_assert_eq!(parsed.to_string(), text);
        if from_spirv {
            let function = &parsed.functions()[0];
            for (block, name) in function.blocks().skip(1).zip(&names) {
                prop_assert_eq!(function.name(block), name.as_deref());
                prop_assert_eq!(function.name(function.first_inst(block).unwrap()), name.as_deref());
            }
        }
    }
}
