//! `fit` and `inspect`.

use jsonvec::Encoder;
use serde_json::json;

use crate::support::*;

fn fitted(flags: &str, records: &str) -> Encoder {
    Encoder::from_json(Folder::new().pipe(&format!("fit {flags}"), records).ok().text()).unwrap()
}

fn alike(encoder: &Encoder, a: &str, b: &str) -> f64 {
    cosine(&encoder.encode(a).unwrap(), &encoder.encode(b).unwrap())
}

#[test]
fn the_model_is_the_same_for_any_threads_and_from_a_pipe() {
    let (folder, records) = (Folder::new(), CUSTOMERS.repeat(70));
    folder.write("many.jsonl", &records);
    for flags in ["", "--label .churned", "--label .monthly_spend", "--preset match"] {
        let model = folder.ok(&format!("fit many.jsonl --threads 1 {flags}")).stdout;
        assert!(folder.pipe(&format!("fit --threads 5 {flags}"), &records).ok().stdout == model, "{flags}");
    }
}

#[test]
fn ids_and_constants_fade() {
    let records = lines(500, |at| json!({"id": format!("id{at}"), "same": "x", "kind": format!("k{}", at % 10)}));
    let encoder = fitted("--normalize none", &records);
    let weight = |record| length(&encoder.encode(record).unwrap());
    let kind = weight(r#"{"kind":"k3"}"#);
    assert!((kind - 1.05).abs() < 0.04, "{kind}");
    assert!(weight(r#"{"id":"id7"}"#) < kind / 5.0 && weight(r#"{"same":"x"}"#) < kind / 3.0);
    assert_eq!(weight(r#"{"id":"id7"}"#), weight(r#"{"new key":"unseen"}"#));
}

#[test]
fn a_label_weighs_terms_and_is_always_excluded() {
    for label in [|at: usize| json!(at.is_multiple_of(2)), |at: usize| json!((at % 2 * 1000 + at) as f64 + 0.5)] {
        let record = |at| json!({"signal": format!("s{}", at % 2), "noise": format!("n{}", at % 7), "y": label(at)});
        let encoder = fitted("--label .y", &(lines(700, record) + "{\"signal\":\"s0\"}\n{\"y\":null}"));
        let base = r#"{"signal":"s0","noise":"n1"}"#;
        assert!(alike(&encoder, base, r#"{"signal":"s0","noise":"n2"}"#) > 0.95);
        assert!(alike(&encoder, base, r#"{"signal":"s1","noise":"n1"}"#) < 0.1);
        assert_eq!(encoder.encode(base).unwrap(), encoder.encode(base.replace('}', ",\"y\":true}")).unwrap());
        assert!((length(&encoder.encode(r#"{"never":"seen"}"#).unwrap()) - 1.0).abs() < 1e-6);
    }
    let folder = Folder::new();
    folder.run("fit customers.jsonl --label .churn -o m.json").fails(1, "did you mean .churned?");
    folder.pipe("fit --label .y -o m.json", "{\"y\":1}\n{\"y\":1}").fails(1, "fewer than two");
    folder.pipe("fit -o m.json", "").fails(1, "no records");
    assert!(folder.files().is_empty());
}

#[test]
fn numbers_outside_the_fitted_range_still_differ() {
    for flags in ["", "--label .y"] {
        let encoder = fitted(flags, &lines(1000, |at| json!({"x": at % 101, "y": at % 101 > 50})));
        let alike = |a: f64, b: f64| alike(&encoder, &json!({"x": a}).to_string(), &json!({"x": b}).to_string());
        assert!(alike(1e3, 1e6) < 0.99 && alike(1e3, 1e6) < alike(1e3, 1.1e3), "{flags}: {}", alike(1e3, 1e6));
        assert!(alike(1e3, 100.0) > alike(1e3, 1.0) + 0.2, "{flags}");
        assert!((alike(-1.7e308, -1.7e308) - 1.0).abs() < 1e-9);
    }
}

#[test]
fn frequent_terms_do_not_collide() {
    let records = lines(3000, |at| json!({"word": format!("w{}", at % 30)}));
    let (plain, fitted) = (encoder("--dim 64"), fitted("--dim 64", &records));
    let worst = |encoder: &Encoder| {
        let rows = encoder.encode_batch(&records.lines().take(30).collect::<Vec<_>>()).unwrap();
        (rows.dot(&rows.t()) - ndarray::Array2::<f32>::eye(30)).fold(0f32, |worst, x| x.abs().max(worst))
    };
    assert!(worst(&fitted) <= 0.25 && worst(&plain) >= 0.5);
}

#[test]
fn a_model_travels_in_the_metadata_and_holds_no_words() {
    let folder = Folder::new();
    folder.ok("fit customers.jsonl --label .churned -o model.json");
    folder.ok("encode customers.jsonl --model model.json --keep .churned -o a.npy");
    folder.ok("encode customers.jsonl --model a.npy.meta.json -o b.npy");
    assert!(folder.read("a.npy") == folder.read("b.npy"));
    assert!(folder.lines("b.npy.rows.jsonl")[0]["fields"]["churned"].is_boolean());
    let model = String::from_utf8(folder.read("model.json")).unwrap();
    assert!(!["Lisbon", "lisbon", "billing"].iter().any(|word| model.contains(word)));
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let folder = Folder::new();
    let model = folder.ok("fit customers.jsonl").text().to_owned();
    let entries = model.find("\"entries\": \"").unwrap() + 20;
    for (text, message) in [
        (model[..model.len() / 2].to_owned(), "damaged"),
        (format!("{}AAAAAAAA{}", &model[..entries], &model[entries + 8..]), "damaged"),
        (model.replace("\"dim\": 1024", "\"dim\": 0"), "damaged"),
        (model.replace("\"encoding\": 1", "\"encoding\": 2"), "newer version"),
        (model.replace("\"jsonvec\": 1", "\"jsonvec\": 2, \"more\": 1"), "newer version"),
        (CUSTOMERS.to_owned(), "not a jsonvec model"),
    ] {
        folder.write("model.json", text);
        folder.run("encode customers.jsonl --model model.json").fails(1, message);
    }
    folder.write("model.json", format!("\u{feff}{}", model.replace('\n', "\r\n")));
    folder.ok("encode customers.jsonl --model model.json");
}
