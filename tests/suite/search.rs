//! `search`, `dedup` and `plot`, through the binary.

mod queries;

use std::collections::BTreeSet;

use jsonvec::analysis::rows::Rows;
use jsonvec::analysis::search::{SearchOptions, search};
use jsonvec::store::Vectors;
use serde_json::{Value, json};

use crate::support::*;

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
    folder.ok("search v.npy --query {\"plan\":\"team\"} --word-vectors moved.txt");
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

#[test]
fn dedup_groups_only_identical_rows_unless_asked_through_several_files() {
    let folder = Folder::new();
    let words = (0..2000).map(|word| format!("w{word} ")).collect::<String>();
    let record = |port: u32| format!("{}\n", json!({"text": words, "port": port}));
    folder.write("a.jsonl", record(50_001) + &record(50_002));
    folder.write("b.jsonl", record(50_002));
    for (flags, a, b) in [("", "a.npy", "b.npy"), ("--preset sparse", "a.npz", "b.npz")] {
        folder.ok(&format!("encode a.jsonl -o {a} {flags}"));
        folder.ok(&format!("encode b.jsonl -o {b} {flags}"));
        let identical = folder.ok(&format!("dedup {a} {b}")).lines();
        let member = |row, vectors| json!({"row": row, "score": 1.0, "vectors": vectors, "fields": {}});
        assert_eq!(identical, [json!({"group": 0, "rows": [member(1, a), member(2, b)]})]);
        let near = folder.ok(&format!("dedup {a} {b} --threshold 0.999")).lines();
        assert_eq!(column(near[0]["rows"].as_array().unwrap(), "/row"), json!([0, 1, 2]));
    }
}

#[test]
fn sparse_files_give_the_cosines_of_dense_ones() {
    let folder = encoded("");
    folder.ok("encode customers.jsonl -o v.npz --keep .id");
    for query in ["--row 7", "--queries customers.jsonl -k 3"] {
        let search = |file| folder.ok(&format!("search {file} {query}")).lines();
        assert_eq!(search("v.npz"), search("v.npy"));
    }
    folder.run("search v.npy v.npz --row 0").fails(1, "write both in one format");
}

#[test]
fn damage_to_a_sparse_file_is_never_missed() {
    let folder = Folder::new();
    folder.pipe("encode --preset sparse -o v.npz", lines(40, |row| json!({"word": format!("w{row} x")}))).ok();
    let whole = folder.read("v.npz");
    let search = || -> jsonvec::Result<_> {
        let vectors = Vectors::open(&[folder.path("v.npz")])?;
        let options = SearchOptions { k: 40, ..SearchOptions::default() };
        search(&vectors, &vectors.gather(&[3])?.view(), &options, |_| Ok(()))
    };
    let expected = search().unwrap();
    for at in (0..whole.len()).step_by(7) {
        let mut damaged = whole.clone();
        damaged[at] ^= 1 << (at % 8);
        folder.write("v.npz", damaged);
        // Some bytes, such as a member's date, decide nothing.
        assert!(search().ok().is_none_or(|hits| hits == expected), "byte {at}");
        folder.write("v.npz", &whole[..at]);
        assert!(search().is_err(), "cut at {at}");
    }
}

#[test]
fn rows_of_bytes_have_the_neighbours_of_floats() {
    let folder = encoded("");
    folder.ok("encode customers.jsonl -o bytes.npy --keep .id --dtype i8");
    let pairs = |file| -> BTreeSet<String> {
        let found = folder.ok(&format!("search {file} --queries customers.jsonl")).lines();
        found.iter().map(|hit| format!("{} {}", hit["query"], hit["row"])).collect()
    };
    assert!(pairs("bytes.npy").intersection(&pairs("v.npy")).count() >= 2970);
    assert!((length(&folder.matrix("bytes.npy")[5]) - 1.0).abs() < 1e-6);
}

#[test]
fn table_rows_are_refused() {
    let folder = Folder::new();
    folder.ok("fit customers.jsonl --preset table -o table.json");
    folder.ok("encode customers.jsonl --model table.json -o v.npy");
    for command in ["search v.npy --row 0", "dedup v.npy", "plot v.npy -o p.svg"] {
        folder.run(command).fails(1, "no meaningful cosine");
    }
}

#[test]
fn a_field_may_not_be_kept_by_one_file_and_encoded_by_another() {
    let folder = encoded("");
    folder.ok("encode customers.jsonl -o kept.npy --keep .id --keep .address");
    folder.ok("encode customers.jsonl -o shown.npy --keep .id --show .address");
    for command in ["search v.npy kept.npy --row 0", "search kept.npy v.npy --row 0", "dedup v.npy kept.npy"] {
        assert!(folder.run(command).stderr.contains("--show .address"));
    }
    assert_eq!(column(&folder.ok("search v.npy shown.npy --row 0 -k 2").lines(), "/score"), json!([1.0, 1.0]));
}
