//! Three ways to emit the same stream as Cranelift IR: with cranelift-frontend, with phiweb's
//! `SsaBuilder` and its plan applied, and with no variables at all, which is the floor of both.
//!
//! All keep their memory from function to function. Cranelift's blocks, and both builders' blocks and
//! variables, are numbered from 0 as they are declared, so the stream's numbers serve for all.

use anyhow::Result;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Block, Function, InstBuilder, JumpTable, JumpTableData, Value};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use cranelift_codegen::{settings, verify_function};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use phiweb_benches::harness::{in_turns, seconds};
use phiweb_construct::{self as phiweb, Definition, SsaBuilder};
use phiweb_ir::Module;
use serde_json::json;
use target_lexicon::PointerWidth;

use crate::stream::{Step, Stream, StreamBlock};

#[derive(Default)]
pub struct Emitter {
    /// The Cranelift value for each of the stream's.
    values: Vec<Value>,
    frontend: FunctionBuilderContext,
    builder: SsaBuilder,
    parameters: Vec<Value>,
}

type Method = fn(&mut Emitter, &Stream, &mut Function);

pub fn race(runs: usize, module: &Module) -> Result<serde_json::Value> {
    let streams: Vec<Stream> = module.functions().iter().map(Stream::new).collect();
    let methods: [Method; 3] =
        [Emitter::without_variables, Emitter::with_phiweb, Emitter::with_frontend];
    let (mut emitter, mut function) = (Emitter::default(), Function::new());

    let (flags, mut phis) = (settings::Flags::new(settings::builder()), [0; 3]);
    for (method, phis) in methods.iter().zip(&mut phis) {
        for stream in &streams {
            method(&mut emitter, stream, &mut function);
            verify_function(&function, &flags)?;
            *phis +=
                function.layout.blocks().map(|b| function.dfg.num_block_params(b)).sum::<usize>();
        }
    }
    let [emission, ours, cranelift] = in_turns(runs, || {
        methods.map(|method| {
            seconds(|| streams.iter().for_each(|s| method(&mut emitter, s, &mut function)))
        })
    });
    Ok(json!({
        "emission": emission, "ours": ours, "cranelift": cranelift,
        "our_phis": phis[1], "cranelift_phis": phis[2],
    }))
}

impl Emitter {
    fn start(&mut self, stream: &Stream, function: &mut Function) {
        function.clear();
        if self.values.len() < stream.values {
            self.values.resize(stream.values, Value::new(0));
        }
    }

    fn with_frontend(&mut self, stream: &Stream, function: &mut Function) {
        self.start(stream, function);
        let (values, mut build) =
            (&mut self.values, FunctionBuilder::new(function, &mut self.frontend));
        for _ in 0..stream.variables {
            build.declare_var(I32);
        }
        for _ in &stream.blocks {
            build.create_block();
        }
        build.seal_block(Block::new(0));
        for (index, block) in stream.blocks.iter().enumerate() {
            build.switch_to_block(Block::new(index));
            for &step in &block.steps {
                match step {
                    Step::Constant { result } => values[result] = build.ins().iconst(I32, 1),
                    Step::Add { result, terms: [a, b] } => {
                        values[result] = build.ins().iadd(values[a], values[b])
                    }
                    Step::Read { result, variable } => {
                        values[result] = build.use_var(Variable::new(variable))
                    }
                    Step::Write { variable, value } => {
                        build.def_var(Variable::new(variable), values[value])
                    }
                }
            }
            let table = jump_table(build.func, block);
            terminate(build.ins(), block, table, values);
            block.seals.iter().for_each(|&sealed| build.seal_block(Block::new(sealed)));
        }
        build.finalize(TargetFrontendConfig {
            default_call_conv: CallConv::SystemV,
            pointer_width: PointerWidth::U64,
            page_size_align_log2: 12,
        });
    }

    /// A read gives some constant, and a write does nothing.
    pub fn without_variables(&mut self, stream: &Stream, function: &mut Function) {
        self.start(stream, function);
        let values = &mut self.values;
        let (mut cursor, zero) = lay_out(stream, function);
        for (index, block) in stream.blocks.iter().enumerate() {
            cursor.goto_bottom(Block::new(index));
            for &step in &block.steps {
                match step {
                    Step::Constant { result } => values[result] = cursor.ins().iconst(I32, 1),
                    Step::Add { result, terms: [a, b] } => {
                        values[result] = cursor.ins().iadd(values[a], values[b])
                    }
                    Step::Read { result, .. } => values[result] = zero,
                    Step::Write { .. } => {}
                }
            }
            let table = jump_table(cursor.func, block);
            terminate(cursor.ins(), block, table, values);
        }
    }

    fn with_phiweb(&mut self, stream: &Stream, function: &mut Function) {
        self.start(stream, function);
        let (values, builder) = (&mut self.values, &mut self.builder);
        let (mut cursor, zero) = lay_out(stream, function);
        // Placeholders are the parameters of a block that is not in the layout.
        let limbo = cursor.func.dfg.make_block();
        builder.clear();
        for _ in 0..stream.variables {
            builder.declare_variable(None);
        }
        for _ in &stream.blocks {
            builder.declare_block();
        }
        builder.seal(phiweb::Block::new(0));
        for (index, block) in stream.blocks.iter().enumerate() {
            let here = phiweb::Block::new(index);
            cursor.goto_bottom(Block::new(index));
            for &step in &block.steps {
                match step {
                    Step::Constant { result } => values[result] = cursor.ins().iconst(I32, 1),
                    Step::Add { result, terms: [a, b] } => {
                        values[result] = cursor.ins().iadd(values[a], values[b])
                    }
                    Step::Read { result, variable } => {
                        let placeholder =
                            || cursor.func.dfg.append_block_param(limbo, I32).index().into();
                        values[result] =
                            Value::new(builder.read(variable.into(), here, placeholder).index());
                    }
                    Step::Write { variable, value } => {
                        builder.write(variable.into(), here, values[value].index().into())
                    }
                }
            }
            let table = jump_table(cursor.func, block);
            terminate(cursor.ins(), block, table, values);
            block.targets.iter().for_each(|&target| builder.add_edge(here, target.into()));
            block.seals.iter().for_each(|&sealed| builder.seal(sealed.into()));
        }
        function.dfg.detach_block_params(limbo);
        self.apply_plan(function, zero);
    }

    fn apply_plan(&mut self, Function { stencil, .. }: &mut Function, undefined: Value) {
        let (dfg, plan) = (&mut stencil.dfg, self.builder.finish());
        let phis = plan.phis();
        self.parameters.resize(phis.bound(), undefined);
        for phi in phis.iter() {
            self.parameters[phi.index()] =
                dfg.append_block_param(Block::new(phis.block(phi).index()), I32);
        }
        let value_of = |definition| match definition {
            Definition::Value(value) => Value::new(value.index()),
            Definition::Phi(phi) => self.parameters[phi.index()],
            Definition::Undefined => undefined,
        };
        for (edge, source) in phis.iter().flat_map(|phi| phis.sources(phi)) {
            let branch =
                stencil.layout.last_inst(Block::new(edge.from().index())).expect("it is filled");
            let calls = dfg.insts[branch]
                .branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables);
            calls[edge.slot()].append_argument(value_of(source), &mut dfg.value_lists);
        }
        for read in plan.reads() {
            let placeholder = read.result().expect("each read is a placeholder");
            dfg.change_to_alias(Value::new(placeholder.index()), value_of(read.definition()));
        }
    }
}

/// Makes the blocks, and a constant in the first.
fn lay_out<'f>(stream: &Stream, function: &'f mut Function) -> (FuncCursor<'f>, Value) {
    for _ in &stream.blocks {
        let block = function.dfg.make_block();
        function.layout.append_block(block);
    }
    let mut cursor = FuncCursor::new(function).at_bottom(Block::new(0));
    let zero = cursor.ins().iconst(I32, 0);
    (cursor, zero)
}

fn jump_table(function: &mut Function, block: &StreamBlock) -> Option<JumpTable> {
    (block.targets.len() > 2).then(|| {
        let call = |&target: &usize| function.dfg.block_call(Block::new(target), &[]);
        let calls: Vec<_> = block.targets.iter().map(call).collect();
        function.create_jump_table(JumpTableData::new(calls[0], &calls[1..]))
    })
}

fn terminate<'f>(
    ins: impl InstBuilder<'f>,
    block: &StreamBlock,
    table: Option<JumpTable>,
    values: &[Value],
) {
    let condition = || values[block.condition.expect("a choice reads a value")];
    match block.targets[..] {
        [] => ins.return_(&[]),
        [target] => ins.jump(Block::new(target), &[]),
        [then, otherwise] => {
            ins.brif(condition(), Block::new(then), &[], Block::new(otherwise), &[])
        }
        _ => ins.br_table(condition(), table.expect("a switch has a table")),
    };
}
