//! What the tests share.

use std::path::{Path, PathBuf};

pub fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The path and the text of each file test.
pub fn file_tests() -> Vec<(PathBuf, String)> {
    let entries = walkdir::WalkDir::new(in_crate("tests/files")).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let files = paths.filter(|path| path.extension().is_some_and(|extension| extension == "pw"));
    files.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}
