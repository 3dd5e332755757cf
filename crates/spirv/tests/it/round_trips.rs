//! Whole modules lose nothing on the way through the IR, or through its text.

use crate::assembly::{all, assemble, bytes, histogram, read};
use phiweb_spirv::write;

/// Each module's name, minor version and source.
const MODULES: [(&str, u32, &str); 7] = [
    ("control", 4, include_str!("../modules/control.spvasm")),
    ("kernel", 0, include_str!("../modules/kernel.spvasm")),
    ("buffers", 5, include_str!("../modules/buffers.spvasm")),
    ("debug", 6, include_str!("../modules/debug.spvasm")),
    ("fragment", 5, include_str!("../modules/fragment.spvasm")),
    ("exotic", 6, include_str!("../modules/exotic.spvasm")),
    ("opencl-debug", 1, include_str!("../modules/opencl-debug.spvasm")),
];

pub fn modules() -> impl Iterator<Item = (&'static str, Vec<u32>)> {
    MODULES.into_iter().map(|(name, minor, source)| (name, assemble(minor, source)))
}

pub fn module(name: &str) -> Vec<u32> {
    modules().find(|found| found.0 == name).unwrap().1
}

#[test]
fn every_instruction_survives() {
    for (name, words) in modules() {
        let written = write(&read(&words)).unwrap();
        assert_eq!(histogram(&written), histogram(&words), "{name}");
        assert_eq!(written.len(), words.len(), "{name}");
        assert_eq!(written[..3], words[..3], "{name}");
    }
}

#[test]
fn a_second_trip_changes_nothing() {
    for (name, words) in modules() {
        let once = write(&read(&words)).unwrap();
        assert_eq!(write(&read(&once)).unwrap(), once, "{name}");
    }
}

#[test]
fn text_keeps_all_that_is_written() {
    for (name, words) in modules() {
        let module = read(&words);
        let parsed =
            phiweb_ir::parse(&module.to_string()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(write(&parsed).unwrap(), write(&module).unwrap(), "{name}");
    }
}

#[test]
fn byte_order_and_alignment_make_no_difference() {
    for (name, words) in modules() {
        let expected = write(&read(&words)).unwrap();
        let swapped: Vec<u32> = words.iter().map(|word| word.swap_bytes()).collect();
        let shifted = [vec![0], bytes(&swapped)].concat();
        for file in [&bytes(&words), &bytes(&swapped), &shifted[1..]] {
            assert_eq!(write(&phiweb_spirv::read(file).unwrap().0).unwrap(), expected, "{name}");
        }
    }
}

#[test]
fn switch_literals_are_as_wide_as_the_selector() {
    let written = write(&read(&module("control"))).unwrap();
    let [wide, narrow, only_default] = all(&written, "OpSwitch")[..] else { panic!() };
    assert_eq!([&wide[2..4], &wide[5..7], &wide[8..10]], [[u32::MAX; 2], [0, 1], [5, 0]]);
    assert_eq!(wide[4], wide[7]);
    assert_eq!(narrow[2], -2i32 as u32);
    assert_eq!(only_default.len(), 2);
    assert_eq!(all(&written, "OpLoopMerge")[0][2..], [8, 4]);
    assert_eq!(all(&written, "OpBranchConditional")[0][3..], [9, 1]);
}

#[test]
fn text_that_is_not_utf8_survives() {
    let mut words = module("debug");
    let at = words.iter().position(|word| word.to_le_bytes() == *b"void").unwrap();
    words[at] = u32::from_le_bytes(*b"voi\xc3");
    assert!(write(&read(&words)).unwrap().contains(&words[at]));
}
