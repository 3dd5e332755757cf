//! A file's bytes in memory.

use super::failure::{Failure, Outcome, is_standard_stream};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

const MAX_FILE_MIB: u64 = 256;
#[cfg(target_os = "linux")]
const HUGE_PAGE: usize = 2 << 20;

pub enum Bytes {
    Heap(Vec<u8>),
    /// The first so many of some huge pages. Faulting in small ones takes three times as long as
    /// reading the file.
    #[cfg(target_os = "linux")]
    Pages(memmap2::MmapMut, usize),
}

impl Bytes {
    pub fn read(path: &Path) -> Outcome<Self> {
        read_limited(path)
            .map_err(|error| Failure::in_file(path, format_args!("cannot read: {error}")))
    }

    pub fn into_vec(self) -> Vec<u8> {
        match self {
            Self::Heap(bytes) => bytes,
            #[cfg(target_os = "linux")]
            Self::Pages(..) => self.to_vec(),
        }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            #[cfg(target_os = "linux")]
            Self::Pages(pages, length) => &pages[..*length],
        }
    }
}

fn read_limited(path: &Path) -> io::Result<Bytes> {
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
        #[cfg(target_os = "linux")]
        if size as usize >= HUGE_PAGE / 2 {
            return read_into_huge_pages(file, size as usize);
        }
        bytes.try_reserve_exact(size as usize)?;
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(Bytes::Heap(bytes)) }
}

#[cfg(target_os = "linux")]
fn read_into_huge_pages(mut file: File, size: usize) -> io::Result<Bytes> {
    let mut pages = memmap2::MmapMut::map_anon(size.next_multiple_of(HUGE_PAGE))?;
    // A kernel without huge pages refuses, and gives small ones.
    _ = pages.advise(memmap2::Advice::HugePage);
    file.read_exact(&mut pages[..size])?;
    Ok(Bytes::Pages(pages, size))
}
