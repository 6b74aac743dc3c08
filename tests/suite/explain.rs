//! `explain` and `decode`.

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn explain_accounts_for_the_cosine() {
    let folder = Folder::new();
    folder.ok("fit customers.jsonl -o model.json");
    let (a, b) = (
        r#"{"name":"Molecule-Man","age":29,"tags":["api","sso"],"x":1}"#,
        r#"{"name":"molecule","age":31,"tags":["sso"]}"#,
    );
    for flags in ["", "--preset match", "--preset mbat", "--preset kanerva", "--model model.json"] {
        let report = folder.ok(&format!("explain {a} {b} {flags}")).lines().remove(0);
        folder.pipe(&format!("encode -o v.npy {flags}"), format!("{a}\n{b}")).ok();
        let (rows, number) = (folder.matrix("v.npy"), |value: &Value| value.as_f64().unwrap());
        let shares: f64 = report["fields"].as_array().unwrap().iter().map(|field| number(&field["share"])).sum();
        assert!((number(&report["cosine"]) - dot(&rows[0], &rows[1])).abs() < 1e-5, "{flags}");
        assert!(
            (shares + number(&report["noise"]) - number(&report["cosine"])).abs() < 1e-9
                && number(&report["noise"]).abs() < 0.12
        );
    }
    let report = folder.ok(&format!("explain {a} {b}")).lines().remove(0);
    let field = |path: &str| report["fields"].as_array().unwrap().iter().find(|field| field["path"] == path).unwrap();
    assert_eq!((&field(".name")["matched"], &field(".tags[]")["matched"]), (&json!(["molecule"]), &json!(["sso"])));
    assert_eq!((&field(".age")["near"], &field(".x")["share"]), (&json!([29, 31]), &json!(0.0)));
    folder.run(&format!("explain {a} {b} --exclude .nme")).fails(1, "did you mean .name?");
}

fn terms(run: &Run) -> BTreeSet<String> {
    run.lines().iter().map(|line| format!("{}={}", line["path"].as_str().unwrap(), line["value"])).collect()
}

fn words(range: Range<usize>) -> String {
    range.map(|at| format!("w{at} ")).collect()
}

/// The [`terms`] of those [`words`] under `.text`.
fn truth(range: Range<usize>) -> BTreeSet<String> {
    range.map(|at| format!(".text=\"w{at}\"")).collect()
}

#[test]
fn decode_reads_a_row_back_with_every_binding_and_a_model() {
    let folder = Folder::new();
    let record = |at: usize| json!({"name": format!("w{} x{at}", at % 50), "n": at as f64 * 1.5, "tags": [format!("t{}", at % 7)], "ok": at.is_multiple_of(2)});
    folder.write("in.jsonl", (0..600).map(|at| format!("{}\n", record(at))).collect::<String>());
    folder.ok("fit in.jsonl -o model.json");
    for flags in [
        "",
        "--dtype f16",
        "--model model.json",
        "--preset mbat --dim 300",
        "--preset kanerva --dim 2000",
        "--nonzeros all",
    ] {
        folder.ok(&format!("encode in.jsonl -o v.npy {flags}"));
        let run = folder.ok("decode v.npy --row 123 --vocabulary in.jsonl -q");
        let words: &[&str] = if flags.contains("kanerva") { &[] } else { &[".name=\"w23\"", ".name=\"x123\""] };
        let mut found = terms(&run);
        for expected in words.iter().chain(&[".n=184.5", ".tags[0]=\"t4\"", ".ok=false"]) {
            assert!(found.remove(*expected), "{flags}: {expected} is not in {}", run.text());
        }
        found.retain(|term| ![".tags[]=\"t4\"", ".name=\"w23 x123\""].contains(&term.as_str()));
        assert!(found.is_empty() && run.stderr.is_empty(), "{flags}: {found:?} {}", run.stderr);
    }
    let tags = terms(&folder.ok("decode v.npy --row 123 --vocabulary in.jsonl --path .tags --method dot"));
    assert!(tags.contains(".tags[]=\"t4\"") && tags.iter().all(|term| term.starts_with(".tags")));
}

#[test]
fn decode_tells_the_positions_of_nested_arrays_apart_with_dense_binding() {
    let folder = Folder::new();
    folder.write("in.jsonl", r#"{"a":["p",{"b":["q","r"]},"s",{"b":["t"]},"u"],"c":["v","w"]}"#);
    folder.ok("encode in.jsonl -o v.npy --preset mbat --dim 200");
    let found = Vec::from_iter(terms(&folder.ok("decode v.npy --row 0 --vocabulary in.jsonl"))).join(" ");
    assert_eq!(
        found.replace('"', ""),
        ".a[0]=p .a[1].b[0]=q .a[1].b[1]=r .a[2]=s .a[3].b[0]=t .a[4]=u .c[0]=v .c[1]=w"
    );
}

#[test]
fn decode_does_not_present_guesses_as_facts() {
    let folder = Folder::new();
    let text = |range| json!({"text": words(range)}).to_string();
    folder.write("vocabulary.jsonl", text(0..20_000) + "\n{\"n\":100}");
    folder
        .pipe(
            "encode -o v.npy",
            [text(19_980..20_010), text(30_000..30_040), text(0..3000), "{\"n\":100.5}".into()].join("\n"),
        )
        .ok();
    let decode = |row: usize| folder.ok(&format!("decode v.npy -q --row {row} --vocabulary vocabulary.jsonl"));

    let partly = decode(0);
    assert!(terms(&partly).is_subset(&truth(19_980..20_000)) && terms(&partly).len() >= 15, "{}", partly.text());
    assert!(partly.stderr.contains("% of the vector is unexplained"));
    assert!(decode(1).stdout.is_empty() && decode(1).stderr.contains("100.0%"));
    assert!(terms(&decode(2)).is_subset(&truth(0..3000)) && decode(2).stderr.contains("unexplained"));
    let near = decode(3).lines().remove(0);
    assert!((near["value"].as_f64().unwrap() - 100.5).abs() <= near["within"].as_f64().unwrap(), "{near}");
}

#[test]
fn decode_finds_light_words_beside_heavy_ones_that_the_vocabulary_lacks() {
    let folder = Folder::new();
    folder.write("vocabulary.jsonl", json!({"text": words(0..20_000)}).to_string());
    let record = json!({"text": words(500..540), "a": "new", "b": "unseen", "c": "other words"}).to_string();
    for flags in ["", "--dtype f16", "--seed 1", "--dim 3000 --nonzeros 8"] {
        folder.pipe(&format!("encode -o v.npy --weight .text=0.3 {flags}"), record.clone()).ok();
        let run = folder.ok("decode v.npy -q --row 0 --vocabulary vocabulary.jsonl");
        assert!(terms(&run).is_subset(&truth(500..540)) && terms(&run).len() >= 38, "{flags}: {}", run.text());
        assert!(run.stderr.contains("% of the vector is unexplained"), "{flags}: {}", run.stderr);
    }
}
