//! The driver as a library.

use crate::support::{Desk, GCD, file_tests, words_of};
use phiweb::ir::parse;
use phiweb::{Error, Pipeline};

#[test]
fn one_call_does_what_the_command_does() {
    let expected = words_of(&Desk::new().phiweb("opt gcd.spv -O -o -").bytes());
    assert_eq!(phiweb::optimize(&words_of(GCD)).unwrap(), expected);
}

#[test]
fn a_pipeline_that_has_run_gives_what_a_new_one_gives() {
    let used = Pipeline::optimize();
    for (path, text) in file_tests().into_iter().step_by(4) {
        let Ok(module) = parse(&text) else { continue };
        let [again, fresh] = [&used, &Pipeline::optimize()].map(|pipeline| {
            let mut module = module.clone();
            pipeline.run(&mut module).ok().map(|_| module.to_string())
        });
        assert_eq!(again, fresh, "{}", path.display());
    }
}

#[test]
fn errors_say_what_the_command_says() {
    let desk = Desk::new();
    desk.write("cut.spv", &GCD[..24]);
    let error = phiweb::optimize(&words_of(&GCD[..24])).unwrap_err();
    assert_eq!(desk.phiweb("opt cut.spv -O").stderr, format!("error: cut.spv: {error}\n"));
    let mut unended = parse("fn @f() {\nentry:\n}").unwrap();
    assert!(matches!(Pipeline::optimize().run(&mut unended), Err(Error::Invalid(_))));
}

#[test]
fn spirv_loses_nothing_through_text() {
    let (module, _) = phiweb::spirv::read(GCD).unwrap();
    let through_text = parse(&module.to_string()).unwrap();
    assert_eq!(phiweb::spirv::write(&through_text), phiweb::spirv::write(&module));
}

#[test]
fn an_index_that_folds_to_a_negative_number_is_written_unsigned() {
    let text = "
        @vector = type pointer Function, f32x4
        @lane = type pointer Function, f32
        fn @f(%v: @vector) -> f32 {
        entry:
          %one: i32 = const 1
          %index: i32 = ineg %one
          %lane: @lane = access_chain %v, %index
          %x: f32 = load %lane
          ret %x
        }";
    let mut module = parse(text).unwrap();
    Pipeline::optimize().run(&mut module).unwrap();
    let (written, _) = phiweb::spirv::read_words(&phiweb::spirv::write(&module).unwrap()).unwrap();
    assert!(written.to_string().contains("u32 = const 4294967295"), "{written}");
}

#[test]
fn any_number_of_threads_gives_the_same_text() {
    let cases =
        file_tests().into_iter().filter(|(path, _)| path.parent().unwrap().ends_with("cases"));
    let cases: Vec<_> =
        cases.map(|(_, text)| text).filter(|text| text.contains("fn @f(")).collect();
    let renamed = cases.iter().cycle().take(400).enumerate();
    let text: String =
        renamed.map(|(number, case)| case.replace("fn @f(", &format!("fn @f{number}("))).collect();
    for pipeline in [Pipeline::optimize(), "regs-to-ssa,copy-prop,from-ssa".parse().unwrap()] {
        let results = [1, 2, 5].map(|threads| {
            let (mut module, pipeline) = (parse(&text).unwrap(), pipeline.clone().parallel(true));
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| pipeline.run(&mut module)).unwrap();
            module.to_string()
        });
        assert!(results[0] != parse(&text).unwrap().to_string());
        assert!(results[0] == results[1] && results[0] == results[2]);
    }
}

#[test]
fn errors_in_spirv_name_the_files_own_ids() {
    const UNSIGNED_REMAINDER: u32 = 5 << 16 | 137;
    const FLOAT_ADD: u32 = 5 << 16 | 129;
    let mut words = words_of(GCD);
    let at = words.iter().position(|&word| word == UNSIGNED_REMAINDER).unwrap();
    words[at] = FLOAT_ADD;
    let named = format!("`%{} = fadd`", words[at + 2]);
    let error = phiweb::optimize(&words).unwrap_err().to_string();
    assert!(error.contains(&named), "{error}");

    let desk = Desk::new();
    desk.write("bad.spv", words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
    for command in ["check", "opt -O", "dot"] {
        desk.phiweb(&format!("{command} bad.spv")).fails(1, &[&format!("word {at}"), &error]);
    }
}

/// About 300 KiB of SPIR-V, which is several batches.
fn large_module(declarations: &str) -> Vec<u8> {
    let function = |i: usize| {
        format!(
            "fn @f{i}(%n: i32) -> i32 {{\nreg $x: i32\nentry:\n$x = const {i}\njump loop\nloop:\n\
             $x = iadd $x, $x\n%more: bool = ilt $x, %n\nbr %more, loop, exit\nexit:\nret $x\n}}\n"
        )
    };
    let text = declarations.to_owned() + &(0..1000).map(function).collect::<String>();
    let words = phiweb::spirv::write(&phiweb::ir::parse(&text).unwrap()).unwrap();
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Returns how many warnings there are.
fn assert_batches_give_what_the_three_steps_give(bytes: &[u8]) -> usize {
    let pipeline: Pipeline = "vars-to-ssa,copy-prop,from-ssa-phi-webs".parse().unwrap();
    let pipeline = pipeline.measure(phiweb::Measure::Time);
    let (mut module, warnings) = phiweb::spirv::read(bytes).unwrap();
    let expected = pipeline.run(&mut module).unwrap();
    for is_parallel in [false, true] {
        let optimized = pipeline.clone().parallel(is_parallel).run_spirv(&words_of(bytes)).unwrap();
        let (words, report) = (optimized.words, optimized.report);
        assert!(words == phiweb::spirv::write(&module).unwrap());
        assert_eq!((report.before, report.after), (expected.before, expected.after));
        assert!(report.passes[0].progress);
        assert_eq!(optimized.warnings.len(), warnings.len());
    }
    warnings.len()
}

#[test]
fn streaming_gives_what_the_three_steps_give() {
    for declarations in ["", "@elsewhere = import (i32)\n"] {
        assert_eq!(assert_batches_give_what_the_three_steps_give(&large_module(declarations)), 0);
    }
}

#[test]
fn what_is_not_understood_in_the_last_batch_passes_through() {
    const INTEGER_ADD: u32 = 5 << 16 | 128;
    // An opcode that the grammar lacks, and a negation with an operand too many.
    for opcode in [9999u16, 126] {
        let mut bytes = large_module("");
        let at = words_of(&bytes).iter().rposition(|&word| word == INTEGER_ADD).unwrap();
        bytes[4 * at..][..2].copy_from_slice(&opcode.to_le_bytes());
        assert_eq!(assert_batches_give_what_the_three_steps_give(&bytes), 1);
    }
}

#[test]
fn a_fault_in_the_last_batch_is_reported_and_nothing_is_written() {
    const INTEGER_ADD: [u8; 4] = (5u32 << 16 | 128).to_le_bytes();
    let mut bytes = large_module("");
    let at = bytes.as_chunks().0.iter().rposition(|&word| word == INTEGER_ADD).unwrap();
    // Now it adds floats.
    bytes[4 * at] += 1;
    let desk = Desk::new();
    desk.write("large.spv", bytes);
    desk.phiweb("opt large.spv -p dce -o gcd.spv").fails(1, &[&format!("word {at}: in @f999")]);
    assert_eq!(desk.read("gcd.spv"), GCD);
}
