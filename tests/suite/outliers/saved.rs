//! The saved baseline.

use serde_json::Value;

use crate::support::*;

const TODAY: &str = "fixtures/requests.jsonl";
const BEFORE: &str = "fixtures/requests-before.jsonl";

fn with_saved(flags: &str) -> Folder {
    let folder = Folder::with_fixtures();
    folder.ok(&format!("outliers {BEFORE} --save-baseline saved {flags}"));
    folder
}

#[test]
fn it_gives_what_its_records_do_with_their_settings() {
    let flags = "--keep .id --exclude .user --field .status=category";
    let folder = with_saved(flags);
    let expected = folder.ok(&format!("outliers {TODAY} --all --baseline {BEFORE} {flags} --save-baseline again"));
    assert_eq!(folder.read("again"), folder.read("saved"));
    folder.shell("gzip -k saved").ok();
    for rest in ["saved".to_owned(), "saved.gz".to_owned(), format!("saved {flags}")] {
        assert_eq!(folder.ok(&format!("outliers {TODAY} --all --baseline {rest}")).text(), expected.text());
    }
    let own = folder.ok(&format!("outliers {BEFORE} --all {flags}"));
    assert_eq!(folder.ok(&format!("outliers {BEFORE} --all --baseline saved")).text(), own.text());
}

#[test]
fn it_quotes_no_rare_or_excluded_text() {
    let folder = with_saved("--exclude .user");
    let saved = String::from_utf8(folder.read("saved")).unwrap();
    assert!(saved.contains("weekly") && !saved.contains("chidi"));
    assert!(
        folder.lines(BEFORE).iter().all(|record| !saved.contains(&format!("\"{}", record["id"].as_str().unwrap())))
    );
}

#[test]
fn fields_may_be_left_out_later_but_nothing_else_may_change() {
    let folder = with_saved("");
    let run = folder.ok(&format!("outliers {TODAY} --baseline saved --threshold 3 --keep .id --exclude .port"));
    assert_eq!(column(&run.lines(), "/row"), serde_json::json!([58, 101, 140, 188, 230, 271]));
    assert!(run.lines()[0]["fields"]["id"].is_string());
    folder.run(&format!("outliers {TODAY} --baseline saved --only .port")).fails(2, "fixes every setting");
    folder.run(&format!("outliers {TODAY} --baseline saved --keep .event")).fails(2, "--show");
    folder.run(&format!("outliers {TODAY} --baseline saved --baseline {BEFORE}")).fails(1, "give it alone");
}

#[test]
fn a_damaged_newer_or_foreign_file_is_refused() {
    let folder = with_saved("");
    let saved = String::from_utf8(folder.read("saved")).unwrap();
    let cases = [
        (saved[..saved.len() / 2].to_owned(), "damaged"),
        (saved.replacen("\"records\":600", "\"records\":601", 1), "checksum"),
        (saved.replacen("\"jsonvec_baseline\":1", "\"jsonvec_baseline\":2", 1), "newer version"),
        (encoder("").to_json().unwrap(), "not a saved baseline"),
    ];
    for (text, message) in cases {
        folder.write("other", text);
        folder.run(&format!("outliers {TODAY} --baseline other")).fails(1, message);
    }
}

/// The checked-in files must never be made again: they stand for those that users have.
#[test]
fn a_file_of_the_first_format_still_gives_its_scores() {
    let folder = Folder::with_fixtures();
    let golden = "fixtures/golden/baseline";
    let run = folder.ok(&format!("outliers {golden}/records.jsonl --all --baseline {golden}/format-1.baseline"));
    let brief = |line: &Value| ["/score", "/reasons/0/path", "/reasons/0/problem"].map(|at| line.pointer(at).cloned());
    let expected = folder.lines(&format!("{golden}/expected.jsonl"));
    assert!(expected.len() > 50);
    assert_eq!(run.lines().iter().map(brief).collect::<Vec<_>>(), expected.iter().map(brief).collect::<Vec<_>>());
}
