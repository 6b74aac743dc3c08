//! Encoding 1 is frozen. The files in `fixtures/golden/stored` were written by its first release, and are never
//! regenerated: every later build must open them and reproduce their rows.

use std::collections::BTreeMap;

use crate::support::*;

const STORED: &str = "fixtures/golden/stored";

#[test]
fn stored_files_open_and_their_rows_are_reproduced() {
    let cases: BTreeMap<String, BTreeMap<String, Vec<String>>> =
        serde_json::from_str(include_str!("../../fixtures/golden/cases.json")).unwrap();
    let folder = Folder::with_fixtures();
    for (name, case) in cases {
        let (stored, flags) = (format!("{STORED}/{name}.npy"), &case["encode"]);
        let dense = String::from_utf8(folder.read(&format!("{stored}.meta.json"))).unwrap().contains("\"dense\"");
        let check = |flags: &[String], model: &str| {
            let mut command = folder.command(&format!("encode fixtures/golden/records.jsonl -o out.npy {model}"));
            assert!(command.args(flags).output().unwrap().status.success(), "{name} {model}");
            if dense {
                assert_close(&folder.matrix("out.npy").concat(), &folder.matrix(&stored).concat());
            } else {
                assert!(folder.read("out.npy") == folder.read(&stored), "{name} {model}");
            }
        };
        let model = case.contains_key("fit").then(|| format!("--model {STORED}/{name}.model.json"));
        // Of the presets, only the papers' still give the rows of encoding 1.
        if model.is_some() || flags.iter().any(|flag| flag == "mbat" || flag == "kanerva") {
            check(flags, &model.unwrap_or_default());
        }
        // Grouping and skipping belong to a run, and are not saved.
        let grouped = flags.iter().any(|flag| flag == "--group-by");
        check(if grouped { flags } else { &[] }, &format!("--model {stored}.meta.json"));
        assert_eq!(folder.ok(&format!("search {stored} --row 1 -k 1")).lines()[0]["score"], 1.0, "{name}");
    }
}
