//! `fit`: the weights and quantiles that it learns, and the models that it writes.

use jsonvec::{Encoder, Fitter};
use serde_json::{Value, json};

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
        (model.replacen("\"encoding\": ", "\"encoding\": 9", 1), "newer version"),
        (model.replacen("\"jsonvec\": ", "\"more\": 1, \"jsonvec\": 9", 1), "newer version"),
        (CUSTOMERS.to_owned(), "not a jsonvec model"),
    ] {
        folder.write("model.json", text);
        folder.run("encode customers.jsonl --model model.json").fails(1, message);
    }
    folder.write("model.json", format!("\u{feff}{}", model.replace('\n', "\r\n")));
    folder.ok("encode customers.jsonl --model model.json");
}

/// The weight that a model gives the one term of `record`.
fn weight(encoder: &Encoder, record: Value) -> f64 {
    length(&encoder.encode(record.to_string()).unwrap())
}

#[test]
fn weights_match_the_documented_formulas() {
    // Word `w{n}` is in the first n of 200 records, and a record's class is its number's remainder by 7, up to 2.
    const COUNTS: [usize; 6] = [1, 2, 3, 20, 150, 200];
    let class = |at: usize| (at % 7).min(2);
    let record = |at| {
        let words = COUNTS.iter().filter(|&&count| at < count).map(|count| (format!("w{count}"), json!(true)));
        words.chain([("y".to_owned(), json!(class(at)))]).collect()
    };
    let records = lines(200, record);
    let idf = |df: f64| (201.0 / (df + 1.0)).ln() / 2.0 + 0.1;
    let plain = |count: usize| idf(count as f64).sqrt() * (count as f64 - 0.8) / (count as f64 + 2.0);
    let linking = |count: usize| idf(count as f64).powf(1.3);
    let labelled = |count: usize| {
        let members = |of: usize, among: usize| (0..among).filter(|&at| class(at) == of).count() as f64;
        let divergence = |of: usize| {
            let prior = members(of, 200) / 200.0;
            let given = (members(of, count) + 5.0 * prior) / (count as f64 + 5.0);
            given * (given / prior).ln()
        };
        ((0..3).map(divergence).sum::<f64>().max(0.0).sqrt() * (count as f64 - 1.0) / (count as f64 + 3.0)).max(0.02)
    };
    let formulas: [(&str, &dyn Fn(usize) -> f64); 3] =
        [("", &plain), ("--preset match", &linking), ("--label .y", &labelled)];
    for (flags, formula) in formulas {
        let encoder = fitted(&format!("--normalize none --dim 8192 {flags}"), &records);
        for count in COUNTS {
            let found = weight(&encoder, json!({format!("w{count}"): true}));
            // A weight is saved with five significant bits.
            assert!((found / formula(count) - 1.0).abs() < 0.033, "{flags} {count}: {found}, not {}", formula(count));
        }
    }
}

#[test]
fn quantiles_are_evenly_spaced_in_rank() {
    let model = fitted("", &lines(161, |at| json!({"x": (at * 50 % 161).pow(2)}))).to_json().unwrap();
    let model: Value = serde_json::from_str(&model).unwrap();
    let series: Vec<&Value> = model["fitted"]["quantiles"].as_object().unwrap().values().collect();
    assert_eq!(series, [&(0..=16).map(|step| f64::from(100 * step * step)).collect::<Value>()]);
}

#[test]
fn a_number_that_is_mostly_at_either_end_is_a_label() {
    for usual in [0, 1000] {
        let record = |at: usize| json!({"odd": at < 30, "y": if at < 30 { at + 1 } else { usual }});
        let encoder = fitted("--label .y --normalize none", &lines(1000, record));
        assert!(weight(&encoder, json!({"odd": true})) > 1.0, "{usual}");
    }
}

#[test]
fn labels_are_equal_as_values_are() {
    let folder = Folder::new();
    for same in [["12", "12.0"], [r#"{"a":1,"b":2}"#, r#"{"b":2,"a":1}"#], [r#""\u00e9""#, r#""e\u0301""#]] {
        folder
            .pipe("fit --label .y", same.map(|label| format!("{{\"y\":{label}}}\n")).concat())
            .fails(1, "fewer than two");
    }
    folder.pipe("fit --label .y", "{\"y\":9007199254740992}\n{\"y\":9007199254740993}").ok();
}

#[test]
fn records_in_memory_give_the_command_s_model() {
    let mut by_path = Fitter::with_label(&encoder(""), ".churned".parse().unwrap());
    let mut apart = Fitter::new(&encoder(""));
    for line in CUSTOMERS.lines() {
        assert!(by_path.add("{").is_err() && by_path.add_with_target(line, "1").is_err());
        by_path.add(line).unwrap();
        let mut record: serde_json::Map<String, Value> = serde_json::from_str(line).unwrap();
        let target = record.remove("churned");
        apart.add_value_with_target(&record, &target).unwrap();
    }
    let command = fitted("--label .churned", CUSTOMERS);
    assert_eq!(by_path.finish().unwrap().space(), command.space());
    let record = r#"{"plan":"team","age":40,"tags":["sso"]}"#;
    assert_eq!(apart.finish().unwrap().encode(record).unwrap(), command.encode(record).unwrap());

    let mut mistyped = Fitter::new(&Encoder::new(&options("--exclude .churnd")).unwrap());
    mistyped.add(r#"{"churned":true}"#).unwrap();
    assert!(mistyped.finish().unwrap_err().to_string().contains("did you mean"));
}

#[test]
fn a_very_large_record_still_counts() {
    let record = |kind: &str| json!({"kind": kind, "text": "é ".repeat(200_000), "zeros": vec![0; 40_000]});
    let encoder = fitted("--normalize none", &lines(3, |at| record(["a", "a", "b"][at])));
    assert!(weight(&encoder, json!({"kind": "a"})) > 2.0 * weight(&encoder, json!({"kind": "b"})));
}
