//! Released encodings are frozen. The files in `fixtures/golden/stored` were written by 0.1.0 and those in `stored-2` by
//! 0.2.0, and they are never regenerated: every later build must open them and reproduce their rows.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::support::*;

/// The flags that made a stored file.
#[derive(Deserialize)]
struct Case {
    fit: Option<Vec<String>>,
    encode: Vec<String>,
}

/// `presets` are those whose flags alone still give the release's rows.
fn check_release(suffix: &str, presets: &[&str]) {
    let folder = Folder::with_fixtures();
    let cases: BTreeMap<String, Case> =
        serde_json::from_slice(&folder.read(&format!("fixtures/golden/cases{suffix}.json"))).unwrap();
    for (name, case) in cases {
        let stem = format!("fixtures/golden/stored{suffix}/{name}");
        let extension = if name.starts_with("sparse") { "npz" } else { "npy" };
        let stored = format!("{stem}.{extension}");
        let meta: Value = serde_json::from_slice(&folder.read(&format!("{stored}.meta.json"))).unwrap();
        let check = |flags: &[String], model: &str| {
            let output = format!("out.{extension}");
            let mut command =
                folder.command(&format!("encode fixtures/golden/records{suffix}.jsonl -o {output} {model}"));
            assert!(command.args(flags).output().unwrap().status.success(), "{name} {model}");
            if meta["settings"]["binding"] == "dense" {
                assert_close(&folder.matrix(&output).concat(), &folder.matrix(&stored).concat());
            } else {
                assert!(folder.read(&output) == folder.read(&stored), "{name} {model}");
            }
            let new: Value = serde_json::from_slice(&folder.read(&format!("{output}.meta.json"))).unwrap();
            assert_eq!(new["space"], meta["space"], "{name} {model}");
        };

        if case.fit.is_some() {
            check(&case.encode, &format!("--model {stem}.model.json"));
        } else if presets.iter().any(|preset| meta["settings"]["preset"] == *preset) {
            check(&case.encode, "");
        }
        // Grouping and skipping belong to a run, and are not saved.
        let is_grouped = case.encode.iter().any(|flag| flag == "--group-by");
        check(if is_grouped { &case.encode } else { &[] }, &format!("--model {stored}.meta.json"));
        if !name.starts_with("table") {
            assert_eq!(folder.ok(&format!("search {stored} --row 1 -k 1")).lines()[0]["score"], 1.0, "{name}");
        }
    }
}

#[test]
fn files_of_0_1_open_and_their_rows_are_reproduced() {
    check_release("", &["mbat", "kanerva"]);
}

#[test]
fn files_of_0_2_open_and_their_rows_are_reproduced() {
    check_release("-2", &["default", "match", "sparse"]);
}

#[test]
fn a_query_against_rows_of_0_1_is_encoded_as_they_were() {
    let folder = Folder::with_fixtures();
    let hits =
        folder.ok("search fixtures/golden/stored/default.npy --queries fixtures/golden/records.jsonl -k 1").lines();
    assert_eq!(hits.len(), 33);
    assert!(hits.iter().all(|hit| hit["score"] == 1.0));
}
