//! `search`, `dedup`, `explain`, `decode` and `plot`, through the binary.

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::{Value, json};

use crate::support::*;

fn encoded(flags: &str) -> Folder {
    let folder = Folder::new();
    folder.ok(&format!("encode customers.jsonl -o v.npy --keep .id {flags}"));
    folder
}

fn column(lines: &[Value], name: &str) -> Value {
    lines.iter().map(|line| line.pointer(name).cloned().unwrap_or_default()).collect()
}

#[test]
fn search_finds_records_from_part_of_one() {
    let record: Value = serde_json::from_str(CUSTOMERS.lines().nth(17).unwrap()).unwrap();
    for flags in ["", "--dtype f16", "--preset match"] {
        let query =
            json!({"name": record["name"], "age": record["age"], "id": "mine"}).to_string().replace(' ', "\\u0020");
        let found = encoded(flags).ok(&format!("search v.npy --query {query} -k 3")).lines();
        assert_eq!(column(&found, "/rank"), json!([1, 2, 3]));
        assert_eq!(
            (&found[0]["query"], &found[0]["row"], &found[0]["fields"]),
            (&json!(0), &json!(17), &json!({"id": "c-0018"}))
        );
        assert_eq!(found[0]["query_fields"], json!({"id": "mine"}));
    }
}

#[test]
fn search_runs_over_several_files_and_many_queries() {
    let folder = encoded("");
    folder.ok("encode customers.jsonl -o w.npy --model v.npy.meta.json");
    let found = folder.ok("search v.npy w.npy --queries customers.jsonl --threshold 0.9999").lines();
    assert_eq!(column(&found, "/row"), Value::from_iter((0..300).flat_map(|row| [row, row + 300])));
    assert_eq!(column(&found, "/fields"), column(&found, "/query_fields"));
    std::fs::remove_file(folder.path("w.npy.meta.json")).unwrap();
    assert_eq!(
        folder.ok("search w.npy --row 5 -k 1").lines(),
        [json!({"query": 0, "rank": 1, "row": 5, "score": 1.0, "fields": {}})]
    );
    folder.run("search w.npy --query {}").fails(1, "w.npy.meta.json");
    folder.run("search v.npy --row 300").fails(2, "no row 300");
    folder.run("search v.npy --query {").fails(1, "--query: line 1");
}

#[test]
fn files_that_do_not_belong_together_are_refused() {
    let folder = encoded("");
    folder.ok("encode customers.jsonl -o seed.npy --seed 1");
    folder.run("search v.npy seed.npy --row 0").fails(1, "cannot be compared");
    // One changed record, deep in the file.
    folder.pipe("encode -o other.npy --keep .id", CUSTOMERS.replace("\"c-0203\",", "\"x\",\"new\":1,")).ok();
    for suffix in ["", ".meta.json", ".rows.jsonl"] {
        let (name, original) = (format!("v.npy{suffix}"), folder.read(&format!("v.npy{suffix}")));
        folder.write(&name, folder.read(&format!("other.npy{suffix}")));
        for command in ["search v.npy --row 0", "dedup v.npy", "plot v.npy -o p.svg"] {
            assert!(folder.run(command).fails(1, "different runs").stdout.is_empty());
        }
        folder.write(&name, original);
    }
    folder.write("v.npy", &folder.read("v.npy")[..5000]);
    folder.run("search v.npy --row 0").fails(1, "cut off");

    folder.write("words.txt", "basic 1 0\nteam 0 1\n");
    folder.ok("encode customers.jsonl -o v.npy --word-vectors words.txt");
    folder.write("moved.txt", folder.read("words.txt"));
    folder.write("words.txt", "basic 1 0\nteam 1 1\n");
    folder.run("search v.npy --query {}").fails(1, "have changed");
    folder.ok("search v.npy --query {} --word-vectors moved.txt");
}

#[test]
fn dedup_reports_groups() {
    let (folder, lines) = (Folder::new(), CUSTOMERS.lines().collect::<Vec<_>>());
    let copies = [lines[4].replace("c-0005", "again"), lines[9].replace("basic", "BASIC"), lines[4].to_owned()];
    folder.pipe("encode -o v.npy --keep .id", CUSTOMERS.to_owned() + &copies.join("\n")).ok();
    let groups = folder.ok("dedup v.npy").lines();
    let rows = |group: &Value| column(group["rows"].as_array().unwrap(), "/row");
    assert_eq!(groups.iter().map(rows).collect::<Value>(), json!([[4, 300, 302], [9, 301]]));
    assert_eq!((&groups[0]["rows"][1]["fields"]["id"], &groups[0]["rows"][1]["score"]), (&json!("again"), &json!(1.0)));
}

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

#[test]
fn plot_draws_a_legend_and_keeps_text_as_text() {
    let folder = encoded("--keep .plan");
    folder.ok("plot v.npy -o map.svg --color .plan");
    let svg = String::from_utf8(folder.read("map.svg")).unwrap();
    assert!(svg.contains("<svg") && ["basic", "team", "business"].iter().all(|plan| svg.contains(plan)));
    folder.run("plot v.npy -o map.svg --color .age").fails(2, "--keep .age");
    folder.run("plot v.npy -o v.npy.meta.json").fails(2, "also an input");
    folder.pipe("encode -o v.npy --keep .id", "{\"id\":\"<script>\",\"a\":1}\n{\"id\":\"b\",\"a\":2}").ok();
    folder.ok("plot v.npy -o map.svg --color id");
    let svg = String::from_utf8(folder.read("map.svg")).unwrap();
    assert!(svg.contains("&lt;script&gt;") && !svg.contains("<script"));
}
