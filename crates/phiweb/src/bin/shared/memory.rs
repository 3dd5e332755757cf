//! Refusing a file that memory could not hold. To run out halfway would end the process, and with it
//! the rest of a batch. The passes do the same for what they add.

use super::failure::{Failure, Outcome};
use super::input::Format;
use phiweb::ir::Module;
use phiweb::ir::room::{self, NoRoom};
use std::fmt::{self, Write};
use std::path::Path;

/// No smaller file is asked about.
const SMALL_FILE: usize = 4 << 20;

/// The most that was measured for the densest files, from reading to writing with `--verify`, and a
/// margin.
const FOR_A_BINARY_BYTE: usize = 80;
const FOR_A_TEXT_BYTE: usize = 6;
const FOR_A_LINE: usize = 500;
const FOR_A_COMMA: usize = 64;

/// Fails unless as much memory as the file may need can be reserved.
pub fn check_room_to_read(path: &Path, bytes: &[u8], format: Format) -> Outcome {
    if bytes.len() < SMALL_FILE {
        return Ok(());
    }
    let count = |wanted: u8| bytes.iter().filter(|&&byte| byte == wanted).count();
    let terms = match format {
        Format::Spv => vec![(bytes.len(), FOR_A_BINARY_BYTE)],
        Format::Pw => vec![
            (bytes.len(), FOR_A_TEXT_BYTE),
            (count(b'\n'), FOR_A_LINE),
            (count(b','), FOR_A_COMMA),
        ],
    };
    let need: u64 = terms.into_iter().map(|(count, each)| count as u64 * each as u64).sum();
    room::ask(need.try_into().unwrap_or(usize::MAX)).map_err(|lack| Failure::in_file(path, lack))
}

/// The module as text, if there is room for that.
pub fn text_of(module: &Module) -> Result<String, NoRoom> {
    // The labels of a function take less than its footprint.
    let largest = module.functions().iter().map(|function| function.footprint()).max();
    let for_labels = largest.unwrap_or(0);
    room::ask(for_labels)?;
    let mut text = Text { so_far: String::new(), for_labels, room: Ok(()) };
    // Nothing but a lack of room stops it.
    _ = write!(text, "{module}");
    text.room.map(|()| text.so_far)
}

/// A string that asks before it doubles.
struct Text {
    so_far: String,
    for_labels: usize,
    room: Result<(), NoRoom>,
}

impl Write for Text {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let length = self.so_far.len() + piece.len();
        if length > self.so_far.capacity() {
            self.room = self.room.and_then(|()| room::ask(length.saturating_add(self.for_labels)));
            self.room.map_err(|_| fmt::Error)?;
        }
        self.so_far.write_str(piece)
    }
}

/// Whether a batch should take this file alone, as two may not fit where each does.
pub fn is_large(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.len() >= SMALL_FILE as u64)
}
