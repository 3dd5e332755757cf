//! Refusing a file that memory could not hold. To run out halfway would end the process, and with it
//! the rest of a batch.

use super::failure::{Failure, Outcome};
use super::input::Format;
use std::path::Path;

/// No smaller file is asked about.
const SMALL_FILE: usize = 4 << 20;

/// The most that was measured for the densest files, from reading to writing with `--verify`, and a
/// margin. The passes see to the phis that they add.
const FOR_A_BINARY_BYTE: usize = 80;
const FOR_A_TEXT_BYTE: usize = 6;
const FOR_A_LINE: usize = 500;
const FOR_A_COMMA: usize = 64;

/// Fails unless as much memory as the file may need can be reserved. None of it is touched or kept.
pub fn check_room(path: &Path, bytes: &[u8], format: Format) -> Outcome {
    if bytes.len() < SMALL_FILE {
        return Ok(());
    }
    let count = |wanted: u8| bytes.iter().filter(|&&byte| byte == wanted).count();
    let terms = match format {
        Format::Spv => vec![(bytes.len(), FOR_A_BINARY_BYTE)],
        Format::Pw => {
            vec![
                (bytes.len(), FOR_A_TEXT_BYTE),
                (count(b'\n'), FOR_A_LINE),
                (count(b','), FOR_A_COMMA),
            ]
        }
    };
    let need: u64 = terms.into_iter().map(|(count, each)| count as u64 * each as u64).sum();
    let mut room = Vec::<u8>::new();
    std::hint::black_box(&mut room)
        .try_reserve_exact(need.try_into().unwrap_or(usize::MAX))
        .map_err(|_| {
            let cause =
                format!("it may need {} MiB of memory, which cannot be reserved", need >> 20);
            Failure::in_file(path, cause)
        })
}

/// Whether a batch should take this file alone, as two may not fit where each does.
pub fn is_large(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.len() >= SMALL_FILE as u64)
}
