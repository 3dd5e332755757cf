//! Faults that no text can state, made through the editing API.

use crate::rules::{assert_refused, module};
use phiweb_ir::{
    Arg, Block, Carried, Constant, Cursor, Decoration, Effects, Function, Global, GlobalDef,
    Globals, Inst, Instruction, Location, Merge, Op, Register, Signature, Type, Value,
};

const FAR: usize = u32::MAX as usize - 300;

#[track_caller]
fn refuses<T>(cause: &str, damage: impl FnOnce(&mut Function, &mut Globals) -> T) {
    let mut module = module("%x: i32 = mov %i; emit %x; $r = mov %x; jump next; next:");
    let (globals, functions) = module.parts_mut();
    damage(&mut functions[0], globals);
    assert_refused(&module, cause);
}

/// Inserts before the entry block's terminator.
#[track_caller]
fn refuses_inst(cause: &str, instruction: Instruction<'_>) {
    refuses(cause, |f, _| f.insert(Cursor::BeforeTerminator(f.entry()), instruction));
}

fn nth(function: &Function, position: usize) -> Inst {
    function.all_insts().nth(position).unwrap()
}

#[test]
fn ids_out_of_range_or_removed() {
    let emit = |operands| Instruction::new(Op::Emit, Type::VOID, operands);
    let (value, register) = ([Value::new(FAR).into()], [Register::new(FAR).into()]);
    refuses_inst("is not defined", emit(&value));
    refuses_inst("is not declared", emit(&register));
    refuses_inst(
        "is not declared",
        Instruction::new(Op::Global, Type::I32, &[]).words(&[u32::MAX]),
    );
    refuses_inst(
        "is not a type",
        Instruction::new(Op::Undef, Type::declared_by(Global::new(FAR)), &[]),
    );
    refuses("does not exist", |f, _| f.set_successor(f.entry(), 0, Block::new(FAR)));
    refuses("does not exist", |f, _| f.remove_block(Block::new(1)));
    refuses("%x is not defined", |f, _| f.remove(nth(f, 0)));
    refuses("$r is not declared", |f, _| f.remove_register(Register::new(0)));
    refuses("is not declared", |f, globals| globals.remove(f.global()));
    refuses("is not defined", |f, _| f.set_operand(nth(f, 2), 0, nth(f, 1).value()));
    refuses("does not name a file", |f, _| {
        f.set_location(nth(f, 0), Some(Location::new(Global::new(FAR), 1, 1)));
    });
    refuses("is not declared", |f, _| {
        let decoration = Decoration::new(1, None, vec![Arg::Global(Global::new(FAR))]);
        f.decorations_mut(nth(f, 0)).push(decoration);
    });
}

#[test]
fn malformed_words() {
    let constant = |ty| Instruction::new(Op::Const, ty, &[]);
    refuses_inst("literal words is 1, expected 2", constant(Type::I32).words(&[1]));
    refuses_inst("does not fit in bool", constant(Type::BOOL).words(&[2, 0]));
    refuses_inst("not a SPIR-V instruction", Instruction::new(Op::Carried, Type::VOID, &[]));
    let words = Carried::new(1, Effects::all(), vec![Arg::Operand]).to_words();
    refuses_inst("name 1 operands", Instruction::new(Op::Debug, Type::VOID, &[]).words(&words));
    for (words, cause) in [(&[1, 1][..], "a switch needs"), (&[1, 1, 0, 1], "does not fit in i32")]
    {
        refuses(cause, |f, _| {
            let selector = [f.parameters()[0].into()];
            f.replace(nth(f, 3), Instruction::new(Op::Switch, Type::VOID, &selector).words(words));
        });
    }
    refuses("one predecessor for each source", |f, _| {
        f.insert(
            Cursor::Start(Block::new(1)),
            Instruction::new(Op::Phi, Type::I32, &[]).words(&[0]),
        )
    });
    refuses("no control mask", |f, _| {
        f.set_merge(f.entry(), Some(Merge::new(Block::new(1), None, Vec::new())))
    });
}

#[test]
fn instructions_out_of_place() {
    refuses_inst(
        "a parameter cannot stand in a block",
        Instruction::new(Op::Param, Type::I32, &[]),
    );
    refuses("no longer a parameter", |f, _| {
        f.replace_with_constant(Inst::defining(f.parameters()[0]), 1.into());
    });
    refuses("in no block, but has not been removed", |f, _| {
        let operands = [f.parameters()[0].into()];
        f.create(Instruction::new(Op::Emit, Type::VOID, &operands))
    });
    refuses("the instruction has been removed", |f, _| {
        let emit = nth(f, 1);
        f.remove(emit);
        f.place(emit, Cursor::BeforeTerminator(f.entry()));
    });
    refuses("the block has been removed", |f, _| {
        let block = f.add_block();
        f.remove_block(block);
        f.place(nth(f, 1), Cursor::End(block));
    });
    refuses("the result is bool, expected i32", |f, _| f.set_result_type(nth(f, 2), Type::BOOL));
}

#[test]
fn declarations_that_disagree() {
    let redeclare = |signature| {
        move |f: &mut Function, globals: &mut Globals| {
            globals.set(f.global(), GlobalDef::Function(signature))
        }
    };
    refuses("has 9 parameters, expected 0", redeclare(Signature::new(Vec::new(), Type::VOID, 0)));
    refuses("the body's result is void", redeclare(Signature::new(Vec::new(), Type::I32, 0)));
    refuses("a parameter is bool", redeclare(Signature::new(vec![Type::I32; 9], Type::VOID, 0)));
    refuses("not declared as a function", |f, globals| {
        globals.set(f.global(), GlobalDef::Undef(Type::I32))
    });
    refuses("must be numeric", |_, globals| {
        globals.add(GlobalDef::Constant(Constant::splat(Type::VOID, 0)))
    });
    refuses("at least one element", |f, _| f.add_array_register(Type::I32, 0));
    refuses("cannot be void", |f, _| f.add_register(Type::VOID));
    for (words, cause) in
        [(vec![], "do not start"), (vec![5 << 16 | 54, 0, 0, 0, 0, 0], "whole instructions")]
    {
        let signature = Signature::new(Vec::new(), Type::VOID, 0);
        refuses(cause, |_, globals| globals.add(GlobalDef::OpaqueFunction(signature, words)));
    }

    let mut twice = module("");
    let copy = twice.functions()[0].clone();
    twice.parts_mut().1.push(copy);
    assert_refused(&twice, "two bodies");
}
