//! The kinds that `fit` chooses for itself.

use jsonvec::{Encoder, Fitter, Notice};
use serde_json::{Value, json};

use crate::support::*;

/// The rules that fitting adds for 300 records, each of which it must also announce.
fn settled(flags: &str, mut record: impl FnMut(&mut Random, usize) -> Value) -> Vec<String> {
    let rules = |encoder: &Encoder| -> Vec<String> {
        serde_json::from_value(serde_json::to_value(encoder.settings()).unwrap()["fields"].take()).unwrap()
    };
    let unfitted = encoder(flags);
    let mut fitter = Fitter::new(&unfitted);
    let mut random = Random::new(1);
    (0..300).for_each(|at| fitter.add_value(&record(&mut random, at)).unwrap());
    let outcome = fitter.finish_with(&|| Ok(())).unwrap();
    let mut added = rules(&Encoder::from_json(&outcome.encoder.to_json().unwrap()).unwrap());
    added.retain(|rule| !rules(&unfitted).contains(rule));
    assert_eq!(outcome.notices.iter().filter(|notice| matches!(notice, Notice::Settled(_))).count(), added.len());
    added
}

/// Seconds since 1970, in 2023 or 2024.
fn instant(random: &mut Random) -> u64 {
    1_690_000_000 + random.below(30_000_000) as u64
}

fn floats(random: &mut Random, length: usize, scale: f64) -> Value {
    (0..length).map(|_| (random.below(2001) as f64 - 1000.5) / 1000.0 * scale).collect()
}

fn labs(random: &mut Random) -> Value {
    let tests = ["urea", "sodium", "glucose", "iron"].into_iter().skip(random.below(3));
    tests.map(|test| json!({"test": test, "value": random.below(200)})).collect()
}

#[test]
fn epoch_times_are_told_from_other_large_numbers() {
    let rules = settled("", |random, at| {
        json!({
            "a": instant(random), "createdAt": instant(random) * 1000, "log": [{"ts": instant(random) * 1_000_000}],
            "time": instant(random) * 1_000_000_000, "deleted_at": if at % 3 == 0 { instant(random) } else { 0 },
            "user_id": instant(random), "id_str": (instant(random) * 1_000_000_000).to_string(), "phone": instant(random),
            "revenue": instant(random), "gross": random.below(2_000_000_000), "ticket": 1_700_000_000 + at,
            "response_time": random.below(4_000_000_000),
        })
    });
    let expected =
        [".a=time:epoch-s", ".createdAt=time:epoch-ms", ".deleted_at=time:epoch-s", ".log[].ts=time:epoch-us"];
    assert_eq!(rules, [&expected[..], &[".time=time:epoch-ns"]].concat());
}

#[test]
fn the_order_of_day_and_month_is_settled_only_by_proof() {
    let rules = settled("", |random, at| {
        let day = 1 + random.below(28);
        let month = 1 + random.below(12);
        let year = 20 + random.below(5);
        json!({
            "british": if at % 50 == 0 { String::new() } else { format!("{day:02}/{month:02}/20{year}") },
            "american": format!("{month}/{day}/20{year} 9:30 PM"),
            "german": format!("{day}.{month}.20{year} 10:00:00{} +01:00", [".25", ""][at % 2]),
            "short": format!("{day}-{month}-{year}"),
            "year_first": format!("{year}/{month:02}/{day:02}"),
            "firsts": format!("01/{month:02}/20{year}"),
            "both": if at % 2 == 0 { format!("{day}/{month}/2024") } else { format!("{month}/{day}/2024") },
            "remark": if at % 30 == 0 { "25/12/2024" } else { "none yet" },
        })
    });
    let expected = [
        ".american=time:%m/%d/%Y %I:%M %p",
        ".british=time:%d/%m/%Y",
        ".german=time:%d.%m.%Y %H:%M:%S%.f %z",
        ".short=time:%d-%m-%y",
    ];
    assert_eq!(rules, expected);
}

#[test]
fn decimal_commas_are_settled_where_a_field_shows_them() {
    let rules = settled("", |random, _| {
        json!({
            "german": random.pick(&["12,5", "1.250", "8,052", "1.234,50 €", "7"]),
            "english": random.pick(&["12.5", "1,250", "$1,234.50"]),
            "thousands": random.pick(&["1,250", "980"]),
            "both": random.pick(&["12,5", "12.5"]),
        })
    });
    assert_eq!(rules, [".german=number:comma"]);
}

#[test]
fn maps_vectors_and_named_elements_are_told_from_their_look_alikes() {
    let word = |number: usize| String::from_iter([number / 26, number % 26].map(|at| char::from(b'a' + at as u8)));
    let rules = settled("", |random, _| {
        json!({
            "by_user": {format!("u{}", random.below(900)): {"seen": instant(random)}},
            "specs": (0..4).map(|_| (word(random.below(90)), random.pick(&["red", "large"]))).collect::<Value>(),
            "embedding": floats(random, 64, 0.2),
            "position": floats(random, 2, 90.0),
            "measures": (0..20).map(|at| (random.below(999) as f64 + 0.5) * 10f64.powi(at % 5)).collect::<Value>(),
            "labs": labs(random),
            "genres": (random.below(3)..5).map(|id| json!({"id": id, "title": word(id)})).collect::<Value>(),
            "grades": (0..4).map(|_| json!({"grade": random.pick(&["A", "B"]), "score": random.below(50)})).collect::<Value>(),
        })
    });
    assert_eq!(rules, [".by_user.*.seen=time:epoch-s", ".by_user=map", ".embedding=vector", ".labs=by:.test"]);
}

#[test]
fn the_users_rules_and_the_papers_presets_are_left_alone() {
    let record = |random: &mut Random, _| {
        let by_user = json!({format!("u{}", random.below(900)): 1});
        json!({"log": {"ts": instant(random)}, "by_user": by_user, "embedding": floats(random, 64, 0.2)})
    };
    assert_eq!(settled("", record).len(), 3);
    assert_eq!(settled("--field .log=number --field .embedding=sequence", record), [".by_user=map"]);
    assert_eq!(settled("--field .by_user=plain --exclude .log --keep .embedding", record), [""; 0]);
    for flags in ["--field .=plain", "--preset mbat --dim 16", "--preset kanerva --dim 64"] {
        assert_eq!(settled(flags, record), [""; 0], "{flags}");
    }
}

#[test]
fn a_settled_model_reads_values_as_the_flags_would() {
    let folder = Folder::new();
    let mut random = Random::new(2);
    let record = |at: usize| {
        let day = format!("{}/{}/2024", 1 + at % 28, 1 + at % 12);
        json!({"day": day, "signal": floats(&mut random, 100, 500.0), "plan": random.pick(&["free", "team"])})
    };
    folder.write("in.jsonl", lines(300, record));
    let told = folder.ok("fit in.jsonl -o chosen.json").stderr;
    assert!(told.contains("--field '.day=time:%d/%m/%Y'") && !told.contains("could be day-first"), "{told}");
    assert!(told.contains("--field .signal=vector and --weight .signal=0.0007"), "{told}");
    folder.ok("fit in.jsonl -o given.json --field .day=time:%d/%m/%Y --field .signal=vector --weight .signal=0.0007");
    assert!(folder.read("chosen.json") == folder.read("given.json"));
}

#[test]
fn settings_of_encoding_1_gain_no_rules() {
    let options = jsonvec::Options { encoding: Some(1), ..options("") };
    let mut fitter = Fitter::new(&Encoder::new(&options).unwrap());
    let mut random = Random::new(3);
    (0..50).for_each(|_| fitter.add_value(&json!({"ts": instant(&mut random) * 1_000_000})).unwrap());
    let outcome = fitter.finish_with(&|| Ok(())).unwrap();
    assert_eq!((outcome.encoder.settings().encoding, outcome.notices), (1, Vec::new()));
}
