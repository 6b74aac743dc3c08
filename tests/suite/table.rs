//! `--preset table`: named columns, and scores that never hold a row's own label.

use std::collections::HashSet;

use jsonvec::{Encoder, Fitter};
use serde_json::{Value, json};

use crate::support::*;

fn table(flags: &str, records: &str) -> Encoder {
    Encoder::from_json(Folder::new().pipe(&format!("fit --preset table {flags}"), records).ok().text()).unwrap()
}

fn names(table: &Encoder) -> Vec<&str> {
    table.columns().unwrap().iter().map(|column| column.name.as_str()).collect()
}

#[track_caller]
fn cell(table: &Encoder, record: &Value, name: &str) -> f32 {
    let names = names(table);
    let at = names.iter().position(|&other| other == name).unwrap_or_else(|| panic!("no {name} in {names:?}"));
    table.encode(record.to_string()).unwrap()[at]
}

/// The share of the pairs of a true and a false case in which the true one scores higher.
fn auc(cases: &[(f32, bool)]) -> f64 {
    let of = |class: bool| cases.iter().filter(move |case| case.1 == class).map(|case| case.0);
    let wins = of(true).flat_map(|high| of(false).map(move |low| 0.5 + 0.5 * f64::from(high.total_cmp(&low) as i8)));
    wins.sum::<f64>() / (of(true).count() * of(false).count()) as f64
}

fn prose(random: &mut Random, words: usize, stem: &str, vocabulary: usize) -> String {
    (0..words).map(|_| format!("{stem}{}", random.below(vocabulary))).collect::<Vec<_>>().join(" ")
}

#[test]
fn columns_hold_what_their_names_say() {
    let mut random = Random::new(1);
    let record = |at: usize| {
        let items: Vec<Value> = (0..1 + random.below(4)).map(|_| json!({"price": random.below(90)})).collect();
        json!({
            "age": random.below(80),
            "at": format!("2024-{:02}-{:02}T{:02}:00:00Z", 1 + at % 12, 1 + at % 28, at % 23),
            "items": items,
            "point": [random.below(50), random.below(50)],
            "plan": random.pick(&["free", "team", "Big Business"]),
            "city": if at.is_multiple_of(4) { "Oslo".to_owned() } else { format!("town{}", random.below(400)) },
            "same": 7,
        })
    };
    let table = table("", &lines(400, record));
    let record = json!({
        "at": "2024-02-29T13:30:00Z",
        "items": [{"price": 4}, {"price": 1}, {"price": 10}],
        "point": [-3.5, 1e300],
        "plan": "TEAM",
        "city": "Oslo",
    });
    for (name, expected) in [
        (".at", 1_709_213_400.0),
        (".at#month", 2.0),
        (".at#weekday", 4.0),
        (".at#hour", 13.0),
        (".items#length", 3.0),
        (".items.price#first", 4.0),
        (".items.price#mean", 5.0),
        (".items.price#least", 1.0),
        (".items.price#greatest", 10.0),
        (".items.price#sum", 15.0),
        (".point#1", f32::MAX),
        (".plan=team", 1.0),
        (".plan=free", 0.0),
        (".city#characters", 4.0),
        (".city#frequency", 0.25),
    ] {
        assert_eq!(cell(&table, &record, name), expected, "{name}");
    }
    assert!(cell(&table, &record, ".age").is_nan());
    assert_eq!(cell(&table, &json!({"items": []}), ".items#length"), 0.0);

    let columns = table.columns().unwrap();
    assert_eq!(table.dim(), columns.len());
    assert!(columns.iter().all(|column| column.field != ".same" && !column.is_score));
    assert!(columns.iter().any(|column| column.name == ".items.price#sum" && column.field == ".items[].price"));
    // Two words and the whole value are in just the same records.
    assert_eq!(columns.iter().filter(|column| column.field == ".plan").count(), 3);
}

#[test]
fn numbers_that_move_together_get_a_contrast() {
    let mut random = Random::new(2);
    let record = |at: usize| json!({"a": at, "b": 10 * at + random.below(100), "c": random.below(1000)});
    let table = table("", &lines(300, record));
    let contrasts: Vec<&str> = names(&table).into_iter().filter(|name| name.contains('=')).collect();
    assert_eq!(contrasts.len(), 2, "{contrasts:?}");
    let difference = contrasts.iter().find(|name| name.contains("#minus=")).unwrap();
    assert!(cell(&table, &json!({"a": 290, "b": 2950}), difference).abs() < 0.03);
    // The deviation of 300 consecutive numbers is 86.6.
    assert!((cell(&table, &json!({"a": 100, "b": 1916}), difference).abs() - 1.0).abs() < 0.03);
    assert!(cell(&table, &json!({"a": 100}), difference).is_nan());
}

#[test]
fn topics_gather_words_that_are_used_together() {
    let mut random = Random::new(3);
    let table = table("--dim 16", &lines(400, |at| json!({"text": prose(&mut random, 8, ["sea", "law"][at % 2], 30)})));
    assert_eq!(table.dim(), 16);
    let topics: Vec<&str> = names(&table).into_iter().filter(|name| name.starts_with(".text#topic=")).collect();
    assert!(topics.iter().all(|name| name.contains("sea") != name.contains("law")), "{topics:?}");
    let weight = |stem: &str, text: &str| -> f32 {
        topics
            .iter()
            .filter(|name| name.contains(stem))
            .map(|name| cell(&table, &json!({"text": text}), name).abs())
            .sum()
    };
    // Only two directions are in the data. The other topics follow chance pairings, and partly mix the themes.
    for (theme, other) in [("sea", "law"), ("law", "sea")] {
        let text = Vec::from_iter((0..30).map(|word| format!("{theme}{word}"))).join(" ");
        let (own, foreign) = (weight(theme, &text), weight(other, &text));
        assert!(own > 2.0 * foreign, "{theme}: {own} against {foreign}");
    }
}

#[test]
fn random_labels_score_at_chance_on_the_fitted_records() {
    for repeats in [1, 3] {
        let mut random = Random::new(4);
        let record = |_| json!({"text": prose(&mut random, 12, "w", 2000), "user": prose(&mut random, 1, "u", 300), "y": random.below(2) == 0});
        let records = lines(800, record).repeat(repeats);
        let folder = Folder::new();
        folder.write("in.jsonl", &records);
        folder.ok("fit in.jsonl --preset table --label .y -o model.json");
        let rows = folder.ok("encode in.jsonl --model model.json --format raw").stdout;
        let table = Encoder::load(folder.path("model.json")).unwrap();

        let scores = table.columns().unwrap().iter().enumerate().filter(|(_, column)| column.is_score);
        // Many records share each user, so only the text has a score of its own.
        assert_eq!(scores.clone().count(), 2);
        for (at, column) in scores {
            let values = rows.chunks(4 * table.dim()).map(|row| f32::from_le_bytes(row.as_chunks().0[at]));
            let cases: Vec<_> = values.zip(records.lines().map(|line| line.contains("true"))).take(800).collect();
            assert!((auc(&cases) - 0.5).abs() < 0.07, "{} x{repeats}: {}", column.name, auc(&cases));
        }
    }
}

#[test]
fn changing_a_label_moves_other_rows_and_not_its_own() {
    let mut random = Random::new(5);
    let records: Vec<Value> = (0..300).map(|_| json!({"text": prose(&mut random, 6, "w", 400)})).collect();
    let fit = |first: &str| {
        let mut fitter = Fitter::new(&encoder("--preset table"));
        for (at, record) in records.iter().enumerate() {
            fitter.add_value_with_target(record, if at == 0 { first } else { ["no", "no", "yes"][at % 3] }).unwrap();
        }
        fitter.finish().unwrap()
    };
    let tables = [fit("no"), fit("yes")];
    let change =
        |record: &Value| cell(&tables[1], record, "record#score=yes") - cell(&tables[0], record, "record#score=yes");
    assert!(change(&records[0]).abs() < 0.01);
    let words = records[0]["text"].as_str().unwrap();
    assert!(change(&json!({"text": format!("{words} w1 w2")})) > 0.15);
}

#[test]
fn a_score_is_the_ridge_estimate() {
    // Within one field of categories the rows are one-hot, so a weight is its records' summed excess / (n + 1.5).
    let target = |at: usize| (at % 30 * 3 + at % 7) as f64;
    let record = |at: usize| json!({"a": format!("a{}", at % 30), "b": format!("b{}", at % 2), "y": target(at)});
    let table = table("--label .y", &lines(120, record));
    let mean = (0..120).map(target).sum::<f64>() / 120.0;
    let deviation = ((0..120).map(|at| (target(at) - mean).powi(2)).sum::<f64>() / 120.0).sqrt();
    for category in 0..30 {
        let expected = (category..120).step_by(30).map(|at| (target(at) - mean) / deviation).sum::<f64>() / 5.5;
        let found = cell(&table, &json!({"a": format!("a{category}")}), ".a#score");
        assert!((f64::from(found) - expected).abs() < 0.02, "{found} against {expected}");
    }
}

#[test]
fn classes_and_numbers_get_their_own_scores() {
    let scores = |label: &dyn Fn(usize) -> Value| {
        let table = table("--label .y", &lines(300, |at| json!({"x": at % 7, "y": label(at)})));
        let mut names: Vec<String> =
            names(&table).into_iter().filter_map(|name| Some(name.strip_prefix("record#score")?.into())).collect();
        names.sort();
        names
    };
    assert_eq!(scores(&|at| json!(at % 3 == 0)), ["=true"]);
    assert_eq!(scores(&|at| json!(["cat", "big dog", "eel", " "][at % 4])), ["=big_dog", "=cat", "=eel"]);
    assert_eq!(scores(&|at| json!(at % 3)), ["", "=0", "=1", "=2"]);
    assert_eq!(scores(&|at| json!(at as f64 * 5e305)), [""]);
    assert_eq!(scores(&|at| json!((1000 + at).to_string())), [""]);
    assert_eq!(scores(&|at| json!(at % 25)).len(), 26);
}

#[test]
fn names_suit_every_reader() {
    let keys = ["a b", "a_b", "A_B", "=1+1", "5", "", "x,y:[z]{\"<>\"}", "line\nbreak", "名前", "\u{202e}rtl", "line"];
    let mut random = Random::new(6);
    let record = |_| keys.iter().map(|&key| (key, json!([random.below(99), random.pick(&keys)]))).collect();
    let table = table("", &lines(200, record));
    let names = names(&table);
    assert_eq!(names.iter().map(|name| name.to_lowercase()).collect::<HashSet<_>>().len(), names.len());
    assert!(names.iter().any(|name| name.starts_with(".名前")));
    for name in names {
        assert!(!name.contains([' ', '\n', '"', ',', ':', '[', ']', '{', '}', '<', '>', '\u{202e}']), "{name}");
        assert!(name.starts_with("record") || name.starts_with('.'), "{name}");
        assert!(name.parse::<f64>().is_err(), "{name}");
    }
}

#[test]
fn models_and_rows_depend_on_neither_threads_nor_key_order() {
    let folder = Folder::new();
    let reversed = |line: &str| {
        let record: serde_json::Map<String, Value> = serde_json::from_str(line).unwrap();
        let members: Vec<String> = record.iter().rev().map(|(key, value)| format!("{key:?}:{value}")).collect();
        format!("{{{}}}\n", members.join(","))
    };
    folder.write("reversed.jsonl", CUSTOMERS.lines().map(reversed).collect::<String>());
    for flags in ["", "--label .plan", "--label .monthly_spend --field .address=map"] {
        let fit = |file, threads| folder.ok(&format!("fit {file} --preset table --threads {threads} {flags}")).stdout;
        let model = fit("customers.jsonl", 1);
        assert!(fit("reversed.jsonl", 5) == model, "{flags}");
        folder.write("model.json", model);
        let encode = |file, threads| {
            folder.ok(&format!("encode {file} --model model.json --format raw --threads {threads}")).stdout
        };
        assert!(encode("customers.jsonl", 1) == encode("reversed.jsonl", 3), "{flags}");
    }
}

#[test]
fn sparse_rows_and_every_instruction_set_agree() {
    let table = table("--label .plan", CUSTOMERS);
    let records: Vec<&str> = CUSTOMERS.lines().take(20).chain([r#"{"name":"Lunar Cycles"}"#]).collect();
    let bits = |row: &[f32]| row.iter().map(|value| value.to_bits()).collect::<Vec<_>>();
    let portable = table.with_level(fearless_simd::Level::baseline()).unwrap();
    for (record, sparse) in records.iter().zip(table.encode_sparse(&records).unwrap().iter()) {
        let mut row = vec![0.0; table.dim()];
        sparse.indices.iter().zip(sparse.values).for_each(|(&index, &value)| row[index as usize] = value);
        assert_eq!(bits(&row), bits(&table.encode(record).unwrap()));
        assert_eq!(bits(&row), bits(&portable.encode(record).unwrap()));
    }
}

#[test]
fn a_vector_field_has_a_column_for_each_coordinate() {
    let table = table("--field .v=vector", &lines(50, |at| json!({"v": [at, 100 - at]})));
    assert_eq!(cell(&table, &json!({"v": [0.5, -2]}), ".v#coordinate_1"), -2.0);
}

#[test]
fn what_a_table_cannot_do_is_refused() {
    let folder = Folder::new();
    let failure = |run: Run| {
        assert_ne!(run.status, Some(0));
        run.stderr
    };
    assert!(failure(folder.run("encode customers.jsonl --preset table -o rows.npy")).contains("fit"));
    assert!(encoder("--preset table").encode("{}").unwrap_err().to_string().contains("fit a model"));
    folder.pipe("fit --preset table -o model.json", "{\"a\":1}\n{\"a\":1}").fails(1, "no field varies");
    assert!(folder.files().is_empty());
    folder.ok("fit customers.jsonl --preset table -o model.json");
    assert!(
        failure(folder.run("encode customers.jsonl --model model.json --group-by .plan -o rows.npy"))
            .contains("--group-by")
    );

    let model = String::from_utf8(folder.read("model.json")).unwrap();
    folder.write("model.json", model.replacen("\"start\": ", "\"start\": 9", 1));
    folder.run("encode customers.jsonl --model model.json").fails(1, "damaged");
}
