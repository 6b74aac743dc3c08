//! Files whose top-level values are not their records get a message that names the cause.

use serde_json::{Value, json};

use super::{customers, ids};
use crate::support::*;

fn order(id: usize, items: usize) -> Value {
    json!({"id": id, "items": customers()[..items]})
}

#[test]
fn a_wrapper_around_the_records_names_their_path() {
    let folder = Folder::new();
    for (wrapper, path, count) in [
        (json!({"Records": customers()}), ".Records[]", 300),
        (json!({"Records": customers()[..6]}), ".Records[]", 6),
        (json!({"took": 3, "hits": {"total": 40, "all hits": customers()[..40]}}), ".hits.\"all hits\"[]", 40),
    ] {
        for text in [wrapper.to_string(), format!("{wrapper:#}\n")] {
            folder.write("a.json", &text);
            let advice = format!("--records '{path}'");
            folder.run("encode a.json").fails(1, &advice);
            folder.pipe("inspect", &text).fails(1, &advice);
            assert_eq!(
                folder.shell(&format!("jsonvec encode a.json --dim 16 {advice}")).ok().text().lines().count(),
                count
            );
            assert_eq!(folder.ok("encode a.json --dim 16 --records .").text().lines().count(), 1);
        }
    }
}

#[test]
fn orders_are_records() {
    let folder = Folder::new();
    folder.write("one.json", format!("{:#}", order(1, 4)));
    assert_eq!(ids(&folder, "one.json"), json!([1]));
    folder.write("many.jsonl", lines(3, |id| order(id, 50)));
    assert_eq!(ids(&folder, "many.jsonl"), json!([0, 1, 2]));
    std::fs::create_dir(folder.path("orders")).unwrap();
    for (id, items) in [2, 50, 3].into_iter().enumerate() {
        folder.write(&format!("orders/{id}.json"), order(id, items).to_string());
    }
    assert_eq!(ids(&folder, "orders"), json!([0, 1, 2]));
    folder.write("orders/0.json", order(0, 50).to_string());
    folder.run("encode orders").fails(1, "--records '.items[]'");
}

#[test]
fn other_formats_are_named_even_when_skipping() {
    let folder = Folder::new();
    folder.ok("encode customers.jsonl -o v.parquet");
    for (bytes, cause) in [
        (&folder.read("v.parquet")[..], "this is a Parquet file, and jsonvec reads JSON and CSV; docs/recipes.md"),
        (b"PK\x03\x04\n12\n", "zip archive"),
        (b"{\"index\":{\"_index\":\"a\",\"_id\":\"1\"}}\n{\"a\":1}\n", "Elasticsearch bulk dump"),
        (b"{ \"create\" : {} }\n{\"a\":1}\n", "Elasticsearch bulk dump"),
        (b"2024-01-31T10:00:00Z INFO {\"a\":1,\"b\":2}\n", "text before the JSON"),
        (b"[main] { \"a\": 1}\n", "text before the JSON"),
        (b"a,b\n", "--input-format csv"),
    ] {
        folder.pipe("encode -o v.npy", bytes).fails(1, cause);
        folder.pipe("encode -o v.npy --skip-invalid", bytes).fails(1, cause);
    }
    folder.pipe("encode", "{\"index\":{\"name\":\"a\"}}\n{\"update\":{\"version\":2}}\n").ok();
}
