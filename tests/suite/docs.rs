//! Every `sh` block in the manual runs, in order within its page.

use std::path::Path;

use crate::support::*;

#[test]
fn shell_examples_run() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages =
        root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([root.join("README.md")]);
    let mut blocks = 0;
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let (folder, text) = (Folder::with_fixtures(), std::fs::read_to_string(&page).unwrap());
        for block in text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            let run = folder.shell(&format!("set -e -o pipefail\n{block}"));
            assert_eq!(run.status, Some(0), "{}:\n{block}\n{}", page.display(), run.stderr);
            blocks += 1;
        }
    }
    assert!(blocks >= 15, "only {blocks} examples were found");
}
