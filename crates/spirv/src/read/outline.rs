//! The first walk: checks lengths and section order, numbers the globals, and defines
//! every id, so that any may be used early.

use super::Reader;
use super::declarations::Declared;
use super::ids::{Def, Ids};
use super::raw::{Fault, Raw, Result};
use crate::grammar::{Section, op};
use crate::numbers::HEADER_WORDS;
use phiweb_ir::{Block, Global};
use std::ops::Range;

/// Where things are, as word offsets.
#[derive(Default)]
pub struct Outline {
    pub directives: Vec<usize>,
    /// Names and decorations.
    pub notes: Vec<usize>,
    /// One for each global, in order.
    pub declarations: Vec<Declaration>,
    pub functions: Vec<Extent>,
    /// Where graphs start. They nest like functions, and are kept as they are.
    pub first_graph: Option<usize>,
}

/// Where a function is, and how much it holds.
pub struct Extent {
    pub global: Global,
    /// From its `OpFunction` to after its `OpFunctionEnd`.
    pub words: Range<usize>,
    pub blocks: usize,
    pub instructions: usize,
    /// At least as many as there will be: labels and literals count too.
    pub operands: usize,
    /// The first instruction whose opcode is not in the grammar.
    pub unknown: Option<usize>,
}

pub struct Declaration {
    pub offset: usize,
    /// The `OpLine` in force.
    pub line: Option<usize>,
}

impl Outline {
    pub fn scan(reader: &mut Reader<'_>) -> Result<Self> {
        let words = reader.words;
        // A guess that spares a shader's tables their first moves.
        let expected = (words.len() / 16).min(1024);
        let (notes, declarations) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
        let mut outline = Self { notes, declarations, ..Self::default() };
        reader.declared.reserve(expected);
        let (mut section, mut line, mut memory_models) = (Section::Capabilities, None, 0);
        let mut offset = HEADER_WORDS;
        while offset < words.len() {
            let raw = Raw::checked(words, offset)?;
            offset = raw.end();
            let layout = raw.layout()?;
            reader.has_unseen_ids |= layout.is_none();
            let home = match Section::of(raw.opcode) {
                // These may follow the declarations that they name.
                Some(home)
                    if matches!(raw.opcode, op::DECORATE_ID | op::MEMBER_DECORATE_ID_EXT) =>
                {
                    section.clamp(home, Section::Declarations)
                }
                Some(home) => home,
                // Their extension puts these before the decorations, and the validator after them.
                None if declares_aliasing(raw.opcode) => {
                    section.clamp(Section::Annotations, Section::Declarations)
                }
                None if raw.opcode == op::FUNCTION => Section::Functions,
                None if layout.is_none() => section,
                None if may_follow_functions(raw.opcode) || outline.first_graph.is_some() => {
                    section.max(Section::Declarations)
                }
                None => Section::Declarations,
            };
            if home < section {
                return Err(raw.invalid(format!("it cannot come after the {}", section.contents())));
            }
            section = home;

            let result = layout.and_then(|layout| raw.result(layout));
            match raw.opcode {
                op::LINE => line = Some(raw.offset),
                op::NO_LINE => line = None,
                op::TYPE_FORWARD_POINTER => {}
                op::DECORATION_GROUP => reader.ids.define(raw, raw.operands[0], Def::Group)?,
                _ if matches!(
                    Section::of(raw.opcode),
                    Some(Section::Names | Section::Annotations)
                ) =>
                {
                    outline.notes.push(raw.offset);
                }
                _ if result.is_none()
                    && (home < Section::Sources || Section::of(raw.opcode).is_some()) =>
                {
                    memory_models += usize::from(raw.opcode == op::MEMORY_MODEL);
                    outline.directives.push(raw.offset);
                }
                _ => {
                    let is_pointer = raw.opcode == op::TYPE_POINTER;
                    let later = if is_pointer { Declared::LaterPointer } else { Declared::Later };
                    let global = reader.declared.push(later);
                    outline.declarations.push(Declaration { offset: raw.offset, line });
                    result.map_or(Ok(()), |id| reader.ids.define(raw, id, Def::Global(global)))?;
                    if raw.opcode == op::FUNCTION {
                        let extent = Extent::scan(global, raw, words, &mut reader.ids)?;
                        (offset, line) = (extent.words.end, None);
                        outline.functions.push(extent);
                    } else if matches!(raw.opcode, op::GRAPH_ENTRY_POINT_ARM | op::GRAPH_ARM) {
                        outline.first_graph.get_or_insert(raw.offset);
                    }
                }
            }
        }
        if memory_models != 1 {
            let cause = format!("a module needs one OpMemoryModel, and this has {memory_models}");
            return Err(Fault::invalid(HEADER_WORDS, cause));
        }
        Ok(outline)
    }
}

pub fn declares_aliasing(opcode: u16) -> bool {
    (op::ALIAS_DOMAIN_DECL_INTEL..=op::ALIAS_SCOPE_LIST_DECL_INTEL).contains(&opcode)
}

fn may_follow_functions(opcode: u16) -> bool {
    matches!(
        opcode,
        op::LINE
            | op::NO_LINE
            | op::EXT_INST
            | op::EXT_INST_WITH_FORWARD_REFS_KHR
            | op::GRAPH_ENTRY_POINT_ARM
            | op::GRAPH_ARM
    )
}

impl Extent {
    #[inline(never)]
    fn scan(global: Global, start: Raw<'_>, words: &[u32], ids: &mut Ids) -> Result<Self> {
        let (mut blocks, mut instructions, mut operands, mut unknown) = (0, 0, 0, None);
        ids.enter(start.offset..words.len());
        let mut offset = start.end();
        while offset < words.len() {
            let raw = Raw::checked(words, offset)?;
            offset = raw.end();
            instructions += 1;
            let Some(layout) = raw.layout()? else {
                unknown.get_or_insert(raw.offset);
                continue;
            };
            operands += raw.operands.len() - layout.prefix();
            match raw.opcode {
                op::FUNCTION => break,
                op::FUNCTION_END => {
                    let (words, blocks) = (start.offset..offset, blocks as usize);
                    return Ok(Self { global, words, blocks, instructions, operands, unknown });
                }
                _ => ids.announce(raw, layout, Block::from_raw(blocks))?,
            }
            blocks += u32::from(raw.opcode == op::LABEL);
        }
        Err(start.invalid("it has no OpFunctionEnd"))
    }

    /// Whether it has a body, and every opcode in that is known.
    pub fn is_usual(&self) -> bool {
        self.blocks > 0 && self.unknown.is_none()
    }
}
