//! What becomes of custom sections, now that instructions move and locals have new numbers.

use anyhow::{Result, bail};
use wasm_encoder::{CustomSection, Encode};
use wasmparser::{BinaryReader, CustomSectionReader};

/// How the names of the sections start that point into the code: DWARF, source maps and hints.
const HOLD_OFFSETS: [&str; 4] =
    [".debug_", "external_debug_info", "sourceMappingURL", "metadata.code."];

/// The parts of the name section that name locals and labels.
const LOCAL_AND_LABEL_NAMES: [u8; 2] = [2, 3];

pub fn refuse_object_file(section: &CustomSectionReader) -> Result<()> {
    if section.name() == "linking" {
        bail!(
            "it has relocations, which point into the code: link it first, without --emit-relocs"
        );
    }
    Ok(())
}

/// The section as it can stay, or why it cannot.
pub fn carry<'a>(section: &CustomSectionReader<'a>) -> Result<CustomSection<'a>> {
    let name = section.name();
    let data = match name {
        "name" => without_local_names(section)?.into(),
        _ if HOLD_OFFSETS.iter().any(|start| name.starts_with(start)) => {
            bail!("it describes the old code")
        }
        _ => section.data().into(),
    };
    Ok(CustomSection { name: name.into(), data })
}

fn without_local_names(section: &CustomSectionReader) -> Result<Vec<u8>> {
    let mut reader = BinaryReader::new(section.data(), section.data_offset());
    let mut kept = Vec::new();
    while !reader.eof() {
        let (id, size) = (reader.read_u8()?, reader.read_var_u32()?);
        let names = reader.read_bytes(size as usize)?;
        if !LOCAL_AND_LABEL_NAMES.contains(&id) {
            kept.push(id);
            names.encode(&mut kept);
        }
    }
    Ok(kept)
}
