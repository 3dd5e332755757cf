use crate::structured;
use phiweb_check::{Interpreter, verify};
use phiweb_ir::{Block, Function, Globals, Inst, Module, parse};
use phiweb_passes::flow::{Edge, EditError, Editor};
use phiweb_testkit::{Check, Features};
use std::cell::Cell;

/// Tries every edge and every third instruction, through one editor, then the edges that this made.
fn split_all(function: &mut Function, globals: &Globals) -> Result<bool, EditError> {
    let (mut editor, before) = (Editor::new(), function.revision());
    for round in 0..2 {
        for block in function.blocks().collect::<Vec<_>>() {
            let count = function.successors(block).len();
            for slot in (round..count).step_by(2) {
                _ = editor.split_edge(function, globals, Edge::new(block, slot));
            }
        }
        for inst in function.all_insts().step_by(7).collect::<Vec<Inst>>() {
            _ = editor.split_block(function, globals, inst);
        }
    }
    Ok(function.revision() != before)
}

#[test]
fn splits_preserve_behaviour() {
    Check::new(Features::all()).cases(100).changes_at_least(0.9).function_pass(split_all);
}

#[test]
fn splits_keep_control_flow_structured() {
    let check = Check::new(structured::features()).cases(60).changes_at_least(0.9);
    check.ensure(structured::holds).function_pass(split_all);
}

#[test]
fn deleting_a_region_leaves_a_valid_function_or_changes_nothing() {
    let deleted = Cell::new(0);
    let try_regions = |module: &mut Module| {
        for (at, function) in module.functions().iter().enumerate() {
            let blocks: Vec<Block> = function.blocks().take(6).collect();
            for (&from, &to) in
                blocks.iter().flat_map(|from| blocks.iter().map(move |to| (from, to)))
            {
                let mut copy = module.clone();
                let (globals, functions) = copy.parts_mut();
                let before = functions[at].revision();
                if Editor::new().delete_region(&mut functions[at], globals, from, to).is_err() {
                    assert_eq!(functions[at].revision(), before);
                    continue;
                }
                assert!(functions[at].successors(from).eq([to]));
                verify(&copy).unwrap();
                assert!(
                    structured::holds(&copy) || !structured::holds(module),
                    "{from} {to}\n{copy}"
                );
                deleted.set(deleted.get() + 1);
            }
        }
        Ok::<_, EditError>(false)
    };
    Check::new(Features::all()).cases(60).changes_at_least(0.0).module_pass(try_regions);
    assert!(deleted.get() > 100);
}

const SAMPLE: &str = "
@pointer = type pointer Function, i32
@sampler = type OpTypeSampler
@handle = type pointer UniformConstant, @sampler
fn @f(%c: bool, %n: i32, %h: @handle) -> i32 {
entry:
  %v: @pointer = variable
  jump head
head: !loop(choose, latch)
  %i: i32 = phi [entry: %n], [latch: %twice]
  br %c, body, choose
body:
  %twice: i32 = iadd %i, %i
  %p: @pointer = mov %v
  jump rest
rest:
  store %p, %i
  jump latch
latch:
  %s: @sampler = load %h
  %t: @sampler = mov %s
  br %c, head, choose
choose: !selection(exit)
  %sum: i32 = iadd %n, %n
  switch %n, exit, [1: first], [2: first], [3: second]
first:
  jump second
second:
  emit %n
  jump exit
exit:
  %r: i32 = phi [choose: %sum], [second: %n]
  ret %r
}";

struct Sample(Module);

impl Sample {
    fn new() -> Self {
        Self(parse(SAMPLE).unwrap())
    }

    fn block(&self, name: &str) -> Block {
        let function = &self.0.functions()[0];
        function.blocks().find(|&block| function.name(block) == Some(name)).unwrap()
    }

    fn value(&self, name: &str) -> Inst {
        let function = &self.0.functions()[0];
        function.all_insts().find(|&inst| function.name(inst) == Some(name)).unwrap()
    }

    fn edit<T>(&mut self, edit: impl FnOnce(&mut Editor, &mut Function, &Globals) -> T) -> T {
        let (globals, functions) = self.0.parts_mut();
        let result = edit(&mut Editor::new(), &mut functions[0], globals);
        verify(&self.0).unwrap();
        result
    }

    fn split_edge(&mut self, from: &str, slot: usize) -> Result<Block, EditError> {
        let edge = Edge::new(self.block(from), slot);
        self.edit(|editor, function, globals| editor.split_edge(function, globals, edge))
    }

    fn split_block(&mut self, before: &str) -> Result<Block, EditError> {
        let inst = self.value(before);
        self.edit(|editor, function, globals| editor.split_block(function, globals, inst))
    }

    fn delete(&mut self, from: &str, to: &str) -> Result<(), EditError> {
        let (from, to) = (self.block(from), self.block(to));
        self.edit(|editor, function, globals| editor.delete_region(function, globals, from, to))
    }
}

#[test]
fn forbidden_edits_are_refused_with_the_reason() {
    let mut sample = Sample::new();
    let [v, s] = ["v", "s"].map(|name| sample.value(name).value());
    assert_eq!(sample.split_edge("latch", 0), Err(EditError::ConditionalBackEdge));
    assert_eq!(sample.split_edge("latch", 1), Err(EditError::BackEdgeBlockExit));
    assert_eq!(sample.split_edge("head", 1), Err(EditError::ConditionalBreak));
    assert_eq!(sample.split_edge("choose", 3), Err(EditError::FallenIntoCase));
    assert_eq!(sample.split_edge("exit", 0), Err(EditError::NotInFunction));
    assert_eq!(sample.split_block("i"), Err(EditError::AmongPhis));
    assert_eq!(sample.split_block("v"), Err(EditError::VariableLeavesEntry(v)));
    assert_eq!(sample.split_block("t"), Err(EditError::HandleLeavesBlock(s)));
    assert_eq!(sample.delete("first", "second"), Err(EditError::RegionHasOtherEntry));
    assert_eq!(sample.delete("entry", "body"), Err(EditError::RegionCrossesConstruct));
    assert_eq!(sample.0.to_string(), Sample::new().0.to_string());
}

#[test]
fn the_literals_of_one_case_are_split_together() {
    let mut sample = Sample::new();
    let (middle, [exit, second]) = (
        sample.split_edge("choose", 2).unwrap(),
        ["exit", "second"].map(|name| sample.block(name)),
    );
    assert!(
        sample.0.functions()[0]
            .successors(sample.block("choose"))
            .eq([exit, middle, middle, second])
    );
}

#[test]
fn a_deleted_loop_and_switch_no_longer_run() {
    let mut sample = Sample::new();
    assert_eq!(sample.delete("entry", "choose"), Ok(()));
    assert_eq!(sample.delete("choose", "exit"), Ok(()));
    let function = &sample.0.functions()[0];
    assert_eq!(function.blocks().count(), 3);
    assert!(!sample.0.to_string().contains('!'));
    let arguments = [true.into(), 3.into(), phiweb_check::Data::undefined()];
    assert_eq!(Interpreter::new(&sample.0).run(function, &arguments).to_string(), "6");
}

#[test]
fn uses_of_deleted_values_become_undefined_where_they_may() {
    let delete = |definition: &str| {
        let text = format!(
            "@pointer = type pointer Function, i32\nfn @f(%n: i32, %p: @pointer) {{\nentry:\njump middle\n\
             middle:\n{definition}\njump exit\nexit:\ndebug OpNop %x\nspirv OpNop %x\nret\n}}"
        );
        let mut sample = Sample(parse(&text).unwrap());
        sample.delete("entry", "exit").map(|()| sample.0.to_string())
    };
    let text = delete("%x: i32 = iadd %n, %n").unwrap();
    assert!(text.contains("undef") && !text.contains("iadd") && !text.contains("debug"));
    assert!(matches!(delete("%x: @pointer = mov %p"), Err(EditError::NoUndefined(_))));
}
