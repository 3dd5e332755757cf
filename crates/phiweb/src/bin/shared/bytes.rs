//! A file's bytes in memory.

use super::failure::{Failure, Outcome, is_standard_stream};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const MAX_FILE_MIB: u64 = 256;

pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    read_limited(path).map_err(|error| Failure::in_file(path, format_args!("cannot read: {error}")))
}

fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    let limit = MAX_FILE_MIB << 20;
    let too_large =
        || io::Error::other(format!("it is larger than the limit of {MAX_FILE_MIB} MiB"));
    let mut bytes = Vec::new();
    if is_standard_stream(path) {
        io::stdin().lock().take(limit + 1).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        if size > limit {
            return Err(too_large());
        }
        bytes.try_reserve_exact(size as usize)?;
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}
