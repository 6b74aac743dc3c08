//! `explain` and `decode`.

use std::collections::BTreeSet;
use std::ops::Range;

use jsonvec::analysis::decode::{DecodeOptions, Vocabulary};
use serde_json::{Value, json};

use crate::support::*;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn explained(folder: &Folder, a: &Value, b: &Value, flags: &str) -> Value {
    let run = folder.shell(&format!("jsonvec explain '{a}' '{b}' {flags}")).ok();
    run.lines().remove(0)
}

fn field<'a>(report: &'a Value, path: &str) -> &'a Value {
    let found = report["fields"].as_array().unwrap().iter().find(|field| field["path"] == path);
    found.unwrap_or_else(|| panic!("{path} is not in {report}"))
}

/// A row is a sum over its fields. So a field's share is the dot product of the rows of that field alone, divided by the
/// lengths of the whole rows, and in so many dimensions nothing else adds to it.
#[test]
fn each_share_is_what_its_field_alone_contributes() {
    let folder = Folder::new();
    let a = json!({"name": "Molecule Man", "seats": 29, "tags": ["api", "sso"], "plan": "team", "x": 1});
    let b = json!({"name": "molecule", "seats": 31, "tags": ["api", "audit", "sso"], "plan": "team"});
    let fields = [("name", ".name"), ("seats", ".seats"), ("tags", ".tags[]"), ("plan", ".plan")];
    let wide = "--normalize none --dim 65536";
    folder.ok(&format!("fit customers.jsonl -o model.json {wide}"));
    for flags in [wide, &format!("{wide} --weight .name=3 --field .tags=set"), "--model model.json"] {
        let alone = fields.iter().flat_map(|&(key, _)| [json!({key: a[key]}), json!({key: b[key]})]);
        let records: Vec<String> =
            [a.clone(), b.clone()].into_iter().chain(alone).map(|json| json.to_string()).collect();
        folder.pipe(&format!("encode -o v.npy {flags}"), records.join("\n")).ok();
        let rows = folder.matrix("v.npy");
        let report = explained(&folder, &a, &b, flags);
        assert!((number(&report["cosine"]) - cosine(&rows[0], &rows[1])).abs() < 1e-5, "{flags}");
        for ((_, path), alone) in fields.iter().zip(rows[2..].chunks(2)) {
            let expected = dot(&alone[0], &alone[1]) / length(&rows[0]) / length(&rows[1]);
            let share = number(&field(&report, path)["share"]);
            assert!(
                expected > 0.0 && (share - expected).abs() < 0.02 * expected,
                "{flags}: {path} has {share}, not {expected}"
            );
        }
    }
}

#[test]
fn explain_says_what_matched_in_every_preset() {
    let folder = Folder::new();
    let a = json!({"name": "Molecule-Man", "age": 29, "tags": ["api", "sso"], "x": 1});
    let b = json!({"name": "molecule", "age": 31, "tags": ["sso"]});
    for flags in ["", "--preset sparse", "--preset sparse --dim 16777216"] {
        let report = explained(&folder, &a, &b, flags);
        assert_eq!(field(&report, ".name")["matched"], json!(["molecule"]));
        assert_eq!(field(&report, ".tags[]")["matched"], json!(["sso"]));
        assert_eq!(field(&report, ".age")["near"], json!([29, 31]));
        assert_eq!(field(&report, ".x")["share"], 0.0);
        assert!(flags.is_empty() || number(&report["noise"]).abs() < 1e-5, "{report}");
    }
    for flags in ["--preset match", "--preset mbat", "--preset kanerva"] {
        let report = explained(&folder, &a, &b, flags);
        let expected = cosine(&row(flags, &a.to_string()), &row(flags, &b.to_string()));
        assert!(
            (number(&report["cosine"]) - expected).abs() < 1e-5 && number(&report["noise"]).abs() < 0.12,
            "{flags}"
        );
    }
    folder.run(&format!("explain {a} {b} --exclude .nme")).fails(1, "did you mean .name?");
    folder.run(&format!("explain {a} {b} --preset table")).fails(2, "--preset table");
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
    let record = |at: usize| json!({"name": format!("w{} x{at}", at % 50), "n": at as f64 * 1.5, "tags": [format!("t{}", at % 7), "u"], "ok": at.is_multiple_of(2)});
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
        let copies = [".tags[]=\"t4\"", ".tags[]=\"u\"", ".tags[1]=\"u\"", ".name=\"w23 x123\""];
        found.retain(|term| !copies.contains(&term.as_str()));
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
    let unknown = decode(1);
    assert!(unknown.stdout.is_empty() && unknown.stderr.contains("100.0%"));
    let crowded = decode(2);
    assert!(terms(&crowded).is_subset(&truth(0..3000)) && crowded.stderr.contains("unexplained"));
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

/// With 30,000 candidates in 65,536 dimensions, a fifth of the unknown words have a false one in their place.
#[test]
fn sparse_rows_decode_whole_from_the_vocabulary_and_without_false_words_from_outside_it() {
    let mut random = Random::new(5);
    let mut record = |at: usize| {
        let rare: String = (0..10).map(|word| format!("r{at}x{word} ")).collect();
        json!({"text": format!("c{} c{} {rare}", random.below(5), 5 + random.below(5)), "plan": random.pick(&["a", "b"])})
    };
    let records: Vec<Value> = (0..3020).map(&mut record).collect();
    for dim in [1 << 16, 1 << 20, 1 << 24] {
        let encoder = encoder(&format!("--preset sparse --dim {dim}"));
        let mut vocabulary = Vocabulary::new(&encoder).unwrap();
        records[..3000].iter().for_each(|record| vocabulary.add(record.to_string()).unwrap());
        let mut common_words = 0;
        for (at, record) in records.iter().enumerate().skip(2995) {
            let rows = encoder.encode_sparse(&[record.to_string()]).unwrap();
            let decoded = vocabulary.decode_sparse(rows.iter().next().unwrap(), &DecodeOptions::default()).unwrap();
            for term in &decoded.terms {
                let mut words = record[&term.path[1..]].as_str().unwrap().split(' ');
                assert!(words.any(|word| term.value == word), "{dim}: {term:?} is not in {record}");
            }
            assert_eq!(decoded.exact, at < 3000, "{dim}: {record}");
            assert!(at >= 3000 || decoded.terms.len() == 13);
            common_words += if at < 3000 { 0 } else { decoded.terms.len() };
        }
        assert!(common_words >= 57, "{dim}: {common_words} of 60");
    }
}

#[test]
fn decode_reads_a_row_of_an_npz_file_and_refuses_a_table() {
    let folder = Folder::new();
    folder.write("in.jsonl", lines(200, |at| json!({"name": format!("n{at}"), "size": at % 9})));
    for flags in ["--preset sparse", "--preset sparse --dim 16777216 --nonzeros 2", ""] {
        folder.ok(&format!("encode in.jsonl -o v.npz {flags}"));
        let run = folder.ok("decode v.npz --row 57 --vocabulary in.jsonl -q");
        assert_eq!(Vec::from_iter(terms(&run)), [".name=\"n57\"", ".size=3"], "{flags}");
        assert_eq!(run.stderr, "");
    }
    folder.ok("fit in.jsonl --preset table -o model.json");
    folder.ok("encode in.jsonl --model model.json -o table.npy");
    let refused = folder.run("decode table.npy --row 0 --vocabulary in.jsonl");
    assert!(refused.status != Some(0) && refused.stderr.contains("cosine"), "{}", refused.stderr);
}
