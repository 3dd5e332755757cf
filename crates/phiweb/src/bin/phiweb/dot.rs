//! `phiweb dot`. Nodes are numbered, and all that comes from the input is escaped text in a label.

use crate::entry;
use crate::failure::{Failure, Outcome, is_standard_stream, shown};
use crate::input::{Format, Input};
use crate::output::{Output, has_extension, resolved};
use phiweb::cfg::{Cfg, Dominators};
use phiweb::check::nesting::{Nesting, ends_with, heads_loop};
use phiweb::core::tables::Groups;
use phiweb::ir::{Block, Function, FunctionPrinter, Inst, Op, Printer, Value};
use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  phiweb dot shader.spv --entry main | dot -Tsvg > main.svg
  phiweb opt shader.spv --passes vars-to-ssa | phiweb dot - --phi-webs | dot -Tpng > webs.png
  phiweb opt shader.spv -O | phiweb dot - --constructs | dot -Tsvg > boxes.svg";

const WEB_COLOURS: [&str; 10] = [
    "#a6cee3", "#b2df8a", "#fb9a99", "#fdbf6f", "#cab2d6", "#ffff99", "#8dd3c7", "#fccde5",
    "#d9c7a0", "#9fa8ff",
];
const LONGEST_LINE: usize = 100;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A file (.spv or .pw), or - for standard input
    input: PathBuf,
    /// The function to draw [default: all]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Add the dominator tree, as dashed blue edges
    #[arg(long)]
    dominators: bool,
    /// Draw the loops and selections that merge annotations describe, as nested boxes
    #[arg(long)]
    constructs: bool,
    /// Give the values that phis join one colour a web
    #[arg(long)]
    phi_webs: bool,
    /// A file, or - for standard output
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
}

pub fn execute(options: &Options) -> Outcome {
    check_output(options)?;
    let module = Input::read_verified(&options.input)?.module;
    let functions = match &options.entry {
        Some(name) => std::slice::from_ref(entry::named(&options.input, &module, name)?),
        None => module.functions(),
    };
    let printer = Printer::new(module.globals());
    let graph = fmt::from_fn(|out| {
        writeln!(out, "digraph {{")?;
        writeln!(out, "  fontname=monospace; node [shape=plain, fontname=monospace, fontsize=11]")?;
        writeln!(out, "  edge [fontname=monospace, fontsize=10]")?;
        for function in functions {
            let webs = if options.phi_webs { phi_webs(function) } else { Vec::new() };
            let drawing = Drawing { function, text: printer.function(function), webs };
            writeln!(out, "  subgraph cluster_{} {{", function.global().index())?;
            writeln!(out, "    color=gray; label=<{}>", escaped(drawing.title(&printer)))?;
            drawing.write(out, options)?;
            writeln!(out, "  }}")?;
        }
        writeln!(out, "}}")
    });
    Output::open(&options.output)?.write(graph.to_string().as_bytes())
}

fn check_output(Options { input, output, .. }: &Options) -> Outcome {
    let is_input = !is_standard_stream(output) && resolved(output) == resolved(input);
    let cause = if is_input || Format::of_path(output).is_some() {
        "a module's name; try graph.dot"
    } else if has_extension(output, &["svg", "png", "pdf", "jpg"]) {
        "a picture's name; Graphviz draws it, as in `phiweb dot INPUT | dot -Tsvg > graph.svg`"
    } else {
        return Ok(());
    };
    Err(Failure::WrongCall(format!("the output is DOT text, but {} is {cause}", shown(output))))
}

struct Drawing<'a> {
    function: &'a Function,
    text: FunctionPrinter<'a>,
    /// By value: the number of its phi web.
    webs: Vec<Option<usize>>,
}

impl Drawing<'_> {
    fn title(&self, printer: &Printer<'_>) -> String {
        let parameters =
            self.function.parameters().iter().map(|&value| self.text.label(value).to_string());
        format!(
            "{}({})",
            printer.global(self.function.global()),
            parameters.collect::<Vec<_>>().join(", ")
        )
    }

    fn node(&self, block: Block) -> String {
        format!("n{}_{}", self.function.global().index(), block.index())
    }

    fn write(&self, out: &mut Formatter<'_>, options: &Options) -> fmt::Result {
        if options.constructs {
            self.write_constructs(out)?;
        }
        for block in self.function.blocks() {
            self.write_block(out, block)?;
            self.write_edges(out, block)?;
        }
        if options.dominators {
            let dominators = Dominators::new(&Cfg::new(self.function));
            for block in self.function.blocks() {
                if let Some(parent) = dominators.idom(block) {
                    let (parent, child) = (self.node(parent), self.node(block));
                    writeln!(
                        out,
                        "    {parent} -> {child} [style=dashed, color=blue, constraint=false]"
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Names each node in its box, before anything else mentions it. A header stands in its own.
    fn write_constructs(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (function, mut nesting) = (self.function, Nesting::default());
        nesting.compute(function);
        let (mut inside, mut pending) = (Groups::default(), Vec::new());
        for block in function.blocks().rev() {
            match nesting.scope(block).header {
                Some(header) => inside.push(header, block),
                None => pending.push(Some(block)),
            }
        }
        inside.sort(function.block_bound());
        // None closes a box.
        while let Some(next) = pending.pop() {
            let Some(block) = next else {
                writeln!(out, "    }}")?;
                continue;
            };
            if function.merge(block).is_some() {
                let (kind, colour) = match heads_loop(function, block) {
                    true => ("loop", "#1f78b4"),
                    false if ends_with(function, block, Op::Switch) => ("switch", "#6a3d9a"),
                    false => ("if", "#33a02c"),
                };
                writeln!(out, "    subgraph cluster_{} {{", self.node(block))?;
                writeln!(
                    out,
                    r#"    label="{kind}"; labeljust=l; style=rounded; color="{colour}""#
                )?;
                pending.push(None);
                pending.extend(inside.get(block).iter().copied().map(Some));
            }
            writeln!(out, "    {}", self.node(block))?;
        }
        Ok(())
    }

    fn write_block(&self, out: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let (node, label) = (self.node(block), escaped(self.text.label(block)));
        writeln!(
            out,
            r#"    {node} [label=<<table border="1" cellborder="0" cellspacing="0" cellpadding="2">"#
        )?;
        writeln!(
            out,
            r##"      <tr><td align="left" bgcolor="#e8e8e8"><b>{label}:</b></td></tr>"##
        )?;
        for inst in self.function.insts(block) {
            out.write_str(r#"      <tr><td align="left""#)?;
            if let Some(Some(web)) = self.webs.get(inst.index()) {
                write!(out, r#" bgcolor="{}""#, WEB_COLOURS[web % WEB_COLOURS.len()])?;
            }
            writeln!(out, ">{}</td></tr>", escaped(self.text.inst(inst)))?;
        }
        writeln!(out, "    </table>>]")
    }

    fn write_edges(&self, out: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let Some(terminator) = self.function.terminator(block) else { return Ok(()) };
        let labels = match self.function.op(terminator) {
            Op::Branch => vec!["true".to_owned(), "false".to_owned()],
            Op::Switch => {
                let ty = self.function.type_of(self.function.operands(terminator)[0]);
                let cases = self.function.switch_cases(terminator);
                let literals =
                    cases.map(|(bits, _)| phiweb::ir::display_literal(ty, bits).to_string());
                std::iter::once("default".to_owned()).chain(literals).collect()
            }
            _ => vec![String::new()],
        };
        self.function.successors(block).zip(labels).try_for_each(|(target, label)| {
            writeln!(out, "    {} -> {} [label=\" {label}\"]", self.node(block), self.node(target))
        })
    }
}

/// One line of text inside an HTML-like label, where Graphviz also gives the backslash a meaning.
fn escaped(text: impl Display) -> String {
    let (text, mut escaped) = (text.to_string(), String::new());
    for (position, c) in text.chars().enumerate() {
        match c {
            _ if position == LONGEST_LINE => return escaped + "...",
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\\' => escaped.push_str(r"\\"),
            '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Numbers the sets of values that phis join. Constants and parameters join nothing, as in `from-ssa`.
fn phi_webs(function: &Function) -> Vec<Option<usize>> {
    let phis = || {
        function
            .blocks()
            .flat_map(|block| function.phis(block))
            .filter_map(|phi| function.result(phi))
    };
    let mut neighbours: Vec<Vec<Value>> = vec![Vec::new(); function.inst_bound()];
    for phi in phis() {
        let sources =
            function.operands(Inst::defining(phi)).iter().filter_map(|source| source.value());
        for source in sources.filter(|&source| !function.defining_op(source).is_leaf()) {
            neighbours[phi.index()].push(source);
            neighbours[source.index()].push(phi);
        }
    }
    let (mut webs, mut web) = (vec![None; function.inst_bound()], 0);
    for phi in phis() {
        let (is_new, mut pending) = (webs[phi.index()].is_none(), vec![phi]);
        while let Some(value) = pending.pop() {
            webs[value.index()].get_or_insert(web);
            pending.append(&mut neighbours[value.index()]);
        }
        web += usize::from(is_new);
    }
    webs
}
