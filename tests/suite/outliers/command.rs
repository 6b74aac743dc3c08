//! `jsonvec outliers` on files and pipes.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::support::*;

const TODAY: &str = "fixtures/requests.jsonl";
const BEFORE: &str = "fixtures/requests-before.jsonl";
/// The rows of the fixture that have one odd field.
const ODD_ROWS: [u64; 7] = [17, 58, 101, 140, 188, 230, 271];

fn rows(run: &Run) -> Vec<u64> {
    run.lines().iter().map(|line| line["row"].as_u64().unwrap()).collect()
}

#[test]
fn the_most_unusual_come_first_with_reasons() {
    let folder = Folder::with_fixtures();
    for baseline in [String::new(), format!("--baseline {BEFORE}")] {
        let run = folder.ok(&format!("outliers {TODAY} -k 7 --keep .id --show .event {baseline}"));
        let mut found = rows(&run);
        found.sort_unstable();
        assert_eq!(found, ODD_ROWS);
        assert!(run.lines().is_sorted_by(|a, b| a["score"].as_f64() >= b["score"].as_f64()));
        let port = run.lines().into_iter().find(|line| line["row"] == 17).unwrap();
        assert_eq!(port["line"], 18);
        assert_eq!(port["fields"], json!({"id": folder.lines(TODAY)[17]["id"], "event": "login"}));
        let reason = &port["reasons"][0];
        assert_eq!((&reason["path"], &reason["value"]), (&json!(".port"), &json!(4444)));
        assert!(reason["usual"].as_str().unwrap().starts_with("443") && reason["share"].as_f64() > Some(0.9));
    }
    assert_eq!(rows(&folder.ok(&format!("outliers {TODAY}"))).len(), 10);
}

#[test]
fn every_way_of_choosing_records_agrees_with_all() {
    let folder = Folder::with_fixtures();
    // Many equal scores, over many chunks.
    folder.write("log.jsonl", folder.read(TODAY).repeat(12));
    let run = |flags: &str| folder.ok(&format!("outliers log.jsonl --baseline {BEFORE} {flags}"));
    assert_eq!(rows(&run("--all")), (0..3600).collect::<Vec<_>>());
    let mut all = run("--all --threads 1").lines();
    let score = |line: &Value| line["score"].as_f64().unwrap();
    let reaching: Vec<Value> = all.iter().filter(|line| score(line) >= 1.5).cloned().collect();
    assert_eq!(run("--threshold 1.5").lines(), reaching);
    all.sort_by(|a, b| score(b).total_cmp(&score(a)));
    assert_eq!(run("-k 30 --threads 3").lines(), all[..30]);
    assert_eq!(run("-k 99999 --threshold 1.5").lines(), all[..reaching.len()]);
}

#[test]
fn a_pipe_without_a_baseline_gives_what_the_file_does() {
    let folder = Folder::with_fixtures();
    let pretty = folder.lines(TODAY).iter().map(|record| format!("{record:#}\n")).collect::<String>().repeat(8);
    folder.write("pretty.json", &pretty);
    let from_file = folder.ok("outliers pretty.json --all --keep .id --threads 1");
    assert_eq!(from_file.lines().len(), 2400);
    assert_eq!(folder.pipe("outliers --all --keep .id --threads 3", &pretty).ok().text(), from_file.text());
}

#[test]
fn a_live_log_is_reported_as_it_arrives() {
    let folder = Folder::with_fixtures();
    folder.ok(&format!("outliers {BEFORE} --save-baseline saved"));
    let log = String::from_utf8(folder.read(TODAY)).unwrap();
    for baseline in [BEFORE, "saved"] {
        // Only backups have a bucket, and the wait for one must not hold back the login.
        let mut child = folder.command(&format!("outliers --baseline {baseline} --show .bucket")).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let mut reports = BufReader::new(child.stdout.take().unwrap()).lines();
        for (sent, row) in [17, 58].into_iter().enumerate() {
            writeln!(stdin, "{}", log.lines().nth(row).unwrap()).unwrap();
            let report: Value = serde_json::from_str(&reports.next().unwrap().unwrap()).unwrap();
            assert_eq!(report["row"], sent);
        }
        drop(stdin);
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(rows(&folder.pipe("outliers --baseline saved", &log).ok()), ODD_ROWS);
}

#[test]
fn a_chosen_path_must_be_in_the_input_or_the_baseline() {
    let folder = Folder::with_fixtures();
    let run = folder.ok(&format!("outliers {TODAY} --baseline {BEFORE} --exclude .copy_to --threshold 3"));
    assert_eq!(rows(&run), [17, 58, 101, 140, 188, 271]);
    folder.ok(&format!("outliers {BEFORE} --baseline {TODAY} --exclude .copy_to"));
    folder.run(&format!("outliers {TODAY} --exclude .prot")).fails(1, ".port");
    let run = folder.run(&format!("outliers {TODAY} --baseline {BEFORE} --all --exclude .prot")).fails(1, ".port");
    assert_eq!(run.text(), "");
}

#[test]
fn bad_and_empty_input() {
    let folder = Folder::with_fixtures();
    folder.write("bad.jsonl", [&b"{oops\n"[..], &folder.read(TODAY)].concat());
    folder.run("outliers bad.jsonl").fails(1, "line 1");
    for run in [
        folder.ok("outliers bad.jsonl --skip-invalid -k 1"),
        folder.pipe("outliers --skip-invalid -k 1", folder.read("bad.jsonl")).ok(),
    ] {
        assert!(run.stderr.contains("skipped 1 invalid record;"), "{}", run.stderr);
        assert_eq!((&run.lines()[0]["row"], &run.lines()[0]["line"]), (&json!(58), &json!(60)));
    }
    folder.write("empty.jsonl", "");
    assert_eq!(folder.ok("outliers empty.jsonl").text(), "");
    folder.run(&format!("outliers {TODAY} --baseline empty.jsonl")).fails(1, "too few records");
    folder.run("outliers empty.jsonl --save-baseline saved").fails(1, "no records");
    folder.run("outliers --baseline -").fails(2, "standard input");
    folder.run(&format!("outliers {TODAY} --threshold NaN")).fails(2, "--threshold");
    folder.run("outliers bad.jsonl --save-baseline bad.jsonl").fails(2, "bad.jsonl");
}

#[test]
fn control_characters_stay_text() {
    let folder = Folder::with_fixtures();
    let record = json!({"event": "login", "user": "\u{1b}[2J\u{9b}\u{202e}"}).to_string();
    let run = folder.pipe(&format!("outliers --baseline {BEFORE} --all --show .user"), record).ok();
    assert!(run.text().trim_end().bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{}", run.text());
    assert_eq!(run.lines()[0]["fields"]["user"], "\u{1b}[2J\u{9b}\u{202e}");
}
