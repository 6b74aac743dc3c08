//! The `link` command.

#[path = "link/quality.rs"]
mod quality;
#[path = "link/records.rs"]
mod records;

use serde_json::json;

use crate::support::*;

const CATALOGUES: &str = "link fixtures/link/shop.jsonl fixtures/link/supplier.jsonl --keep .sku --keep .ref";

#[test]
fn two_tables_give_pairs_with_their_provenance() {
    let run = Folder::with_fixtures().ok(&format!("{CATALOGUES} --unmatched"));
    let lines = run.lines();
    assert_eq!(column(&lines, "/left"), json!([0, 1, 2, 3, 5, 4, null]));
    assert_eq!(column(&lines, "/right"), json!([3, 1, 5, 4, 0, null, 2]));
    assert_eq!(column(&lines, "/right_line"), json!([4, 2, 6, 5, 1, null, 3]));
    assert_eq!([&lines[0]["left_fields"], &lines[0]["right_fields"]], [&json!({"sku": "S-01"}), &json!({"ref": 7004})]);
    assert!(run.stderr.contains("5 pairs, with 1 left record and 1 right record unmatched; threshold 0."));
}

#[test]
fn one_table_gives_groups() {
    let folder = Folder::with_fixtures();
    let lines = folder.ok("link fixtures/link/customers.jsonl --keep .id --unmatched").lines();
    let ids = lines.iter().map(|group| column(group["rows"].as_array().unwrap(), "/fields/id"));
    assert_eq!(json!(ids.collect::<Vec<_>>()), json!([[101, 103, 107], [102, 105], [104], [106], [108]]));
    assert_eq!(column(&lines, "/group"), json!([0, 1, 2, 3, 4]));

    let csv = folder.ok("link fixtures/link/customers.jsonl --keep .id --format csv");
    assert!(csv.text().starts_with("group,row,score,line,fields.id\n0,0,"), "{}", csv.text());
    assert_eq!(csv.text().lines().count(), 6);
}

#[test]
fn explanations_pair_the_fields_that_correspond() {
    let folder = Folder::new();
    folder.write("a.jsonl", r#"{"name":"Otter Books","town":"Oban"} {"name":"Tern Outdoor Supplies","town":"Truro"}"#);
    folder.write("b.jsonl", r#"{"firm":"Otter Books","city":"Oban"} {"firm":"Tern Outdoor Supplies","city":"Ely"}"#);
    let lines = folder.ok("link a.jsonl b.jsonl --explain").lines();
    assert_eq!(lines[1]["agreed"], json!([{"left": ".name", "right": ".firm", "similarity": 1.0}]));
    assert_eq!(lines[1]["differed"], json!([{"left": ".town", "right": ".city", "similarity": 0.0}]));
    let swapped = folder.ok("link b.jsonl a.jsonl --explain --format tsv");
    assert!(swapped.text().ends_with("\t.firm~.name 1\t.city~.town 0\n"), "{}", swapped.text());
}

#[test]
fn csv_comes_in_and_goes_out_as_text() {
    let folder = Folder::new();
    folder.write("a.csv", "id,name\n=1+1,Otter Books\n\"a,\"\"b\"\"\",Juniper Florists\n");
    let right = r#"{"ref":-7,"firm":"juniper florists"} {"ref":"@x","firm":"otter books"}"#;
    folder.pipe("link a.csv - --keep .id --keep .ref -o pairs.csv", right).ok();
    let bytes = folder.read("pairs.csv");
    let mut reader = csv::Reader::from_reader(&bytes[..]);
    let header = ["left", "right", "score", "left_line", "left_fields.id", "right_line", "right_fields.ref"];
    assert_eq!(reader.headers().unwrap(), &header[..]);
    let kept: Vec<_> = reader.records().map(Result::unwrap).map(|row| [row[4].to_owned(), row[6].to_owned()]).collect();
    assert_eq!(kept, [["'=1+1", "'@x"], ["a,\"b\"", "-7"]]);
}

#[test]
fn a_failed_run_leaves_its_output_as_it_was() {
    let folder = Folder::new();
    folder.write("pairs.csv", "before");
    folder.write("bad.jsonl", "{\"name\":\"a\"}\n{\"name\":}\n");
    folder.run("link customers.jsonl bad.jsonl -o pairs.csv").fails(1, "bad.jsonl: line 2");
    assert_eq!(folder.read("pairs.csv"), b"before");
    folder.run("link customers.jsonl bad.jsonl -o bad.jsonl").fails(2, "is also an input");
    assert_eq!(folder.files(), ["bad.jsonl", "pairs.csv"]);
    assert!(folder.ok("link customers.jsonl bad.jsonl --skip-invalid").stderr.contains("skipped 1 invalid record"));
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::with_fixtures();
    folder.run(&format!("{CATALOGUES} --exclude .makr")).fails(1, "did you mean .maker?");
    folder.run(&format!("{CATALOGUES} --threshold 1.5")).fails(2, "--threshold must be from 0 to 1");
    folder.run(&format!("{CATALOGUES} -o pairs.xlsx")).fails(2, "choose one with --format");
    folder.run(&format!("{CATALOGUES} --preset table")).fails(2, "linking needs terms");
    folder.run("link customers.jsonl --many").fails(2, "<RIGHT>");
    folder.run("link - -").fails(2, "only one of the tables");
    assert!(folder.ok(&format!("{CATALOGUES} --only .title")).stderr.contains("supplier.jsonl has a value"));
}
