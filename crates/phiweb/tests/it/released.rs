//! The files in tests/released were saved by release 0.1.0, and are never to be edited.

use crate::support::{Desk, in_crate};

#[test]
fn files_saved_by_the_release_open_whole() {
    let (desk, mut count) = (Desk::new(), 0);
    for entry in std::fs::read_dir(in_crate("tests/released")).unwrap() {
        let path = entry.unwrap().path();
        let saved = std::fs::read_to_string(&path).unwrap();
        desk.write("saved.pw", &saved);
        assert_eq!(desk.phiweb("opt saved.pw").text(), saved, "{}", path.display());
        count += 1;
    }
    assert_eq!(count, 6);
}
