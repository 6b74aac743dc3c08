//! What is carried beside the rows, and what the metadata remembers of them.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_shown_field_is_carried_and_still_encoded() {
    let folder = Folder::new();
    let record = r#"{"id": 7, "title": "Jaws"}"#;
    let line = &folder.pipe("encode --format jsonl --dim 16 --keep .id --show .title --show .", record).ok().lines()[0];
    assert_eq!(line["fields"], json!({"id": 7, "title": "Jaws", ".": {"id": 7, "title": "Jaws"}}));
    let vector: Vec<f32> = serde_json::from_value(line["vector"].clone()).unwrap();
    assert_eq!(vector, row("--dim 16", r#"{"title": "Jaws"}"#));
    folder.pipe("encode -o v.npz --show .title", record).ok();
    assert_eq!(folder.lines("v.npz.rows.jsonl"), [json!({"line": 1, "fields": {"title": "Jaws"}})]);
    folder.pipe("encode --show .title", record).fails(2, "--show needs --rows");
}

#[test]
fn rows_from_several_files_say_which() {
    let folder = Folder::new();
    folder.write("more.jsonl", "{\"a\":1}");
    folder.ok("encode customers.jsonl more.jsonl -o v.npy --dim 16");
    assert_eq!(folder.lines("v.npy.rows.jsonl")[300], json!({"file": "more.jsonl", "line": 1, "fields": {}}));
}

#[test]
fn one_object_is_one_group_in_any_key_order() {
    let records = [
        r#"{"g": {"a": 1, "b": [{"c": 2, "d": 3}]}, "x": "first"}"#,
        r#"{"g": {"a": 2, "b": [{"c": 2, "d": 3}]}, "x": "other"}"#,
        r#"{"g": {"b": [{"d": 3, "c": 2}], "a": 1.0}, "x": "second"}"#,
    ];
    let lines = Folder::new().pipe("encode --group-by .g --show .x --format jsonl", records.join("\n")).ok().lines();
    assert_eq!(column(&lines, "/line"), json!([1, 2]));
    assert_eq!(lines[0]["fields"], json!({"g": {"a": 1, "b": [{"c": 2, "d": 3}]}, "x": "first"}));
    let vector: Vec<f32> = serde_json::from_value(lines[0]["vector"].clone()).unwrap();
    for word in ["first", "second"] {
        assert!(cosine(&vector, &row("", &json!({"x": word}).to_string())) > 0.6);
    }
}

fn encoded_fields(flags: &str, records: &str) -> Value {
    let folder = Folder::new();
    folder.pipe(&format!("encode -o v.npy --dim 16 {flags}"), records).ok();
    folder.metadata("v.npy.meta.json")["output"]["fields"].take()
}

#[test]
fn the_metadata_lists_the_encoded_fields() {
    let records = lines(3000, |at| match at {
        2500 => json!({"id": at, "n": "many", "late": true}),
        _ if at % 4 == 0 => json!({"id": at, "n": at, "items": [{"name": "salt"}, {"name": "egg"}]}),
        _ => json!({"id": at, "n": at}),
    });
    let expected = json!({"complete": true, "counted_records": 1000, "paths": [
        {"path": ".items[].name", "text": true, "records": 250},
        {"path": ".late", "text": false, "records": 0},
        {"path": ".n", "text": true, "records": 1000},
    ]});
    assert_eq!(encoded_fields("--keep .id", &records), expected);
}

#[test]
fn the_list_of_fields_is_bounded_and_the_same_for_any_thread_count() {
    let records = lines(6000, |at| json!({"title": "a", "by_id": {format!("k{}", at * 7919 % 6007): 1}}));
    let fields = encoded_fields("--threads 1", &records);
    assert_eq!(fields["complete"], false);
    let paths = fields["paths"].as_array().unwrap();
    assert_eq!((paths.len(), &paths[4095]["path"]), (4096, &json!(".title")));
    assert!(encoded_fields("--threads 5", &records) == fields);
}

#[test]
fn a_long_key_is_not_copied_for_each_field_under_it() {
    let members: serde_json::Map<String, Value> = (0..20_000).map(|at| (format!("k{at}"), json!(true))).collect();
    let folder = Folder::new();
    folder.write("in.jsonl", json!({"x".repeat(500_000): members, "short": 1}).to_string());
    folder.shell("ulimit -v 2000000; jsonvec encode in.jsonl -o v.npy --threads 1").ok();
    let paths = [json!({"path": ".short", "text": false, "records": 1})];
    let expected = json!({"complete": false, "counted_records": 1, "paths": paths});
    assert_eq!(folder.metadata("v.npy.meta.json")["output"]["fields"], expected);
}

#[test]
fn a_field_that_the_model_encoded_cannot_be_kept() {
    let folder = encoded("");
    folder.ok("fit customers.jsonl --keep .id -o m.json");
    for model in ["v.npy.meta.json", "m.json"] {
        let run = |flags: &str| folder.run(&format!("encode customers.jsonl -o more.npy --model {model} {flags}"));
        for path in [".name", ".address", "..city"] {
            run(&format!("--keep {path}")).fails(2, &format!("use --show {path}"));
        }
        run("--keep .id --keep .new? --show .name").ok();
    }
}
