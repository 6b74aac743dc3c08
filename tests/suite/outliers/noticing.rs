//! What stands out in a log, through the library.

use jsonvec::analysis::outliers::{Baseline, DEFAULT_THRESHOLD, Problem, Verdict};
use jsonvec::{Encoder, Error};
use serde_json::{Value, json};

use crate::support::*;

const WORDS: [&str; 12] =
    ["late", "parcel", "refund", "box", "great", "never", "thanks", "size", "blue", "broken", "soon", "again"];

/// Event `n` of a log with three kinds, in which ids, times, counters and free text are always new.
fn event(random: &mut Random, n: usize) -> Value {
    let note: Vec<&str> = (0..3 + random.below(20)).map(|_| random.pick(&WORDS)).collect();
    let mut event = json!({
        "id": format!("{:08x}-{:08x}", random.below(1 << 31), random.below(1 << 31)),
        "seq": n,
        "epoch": 1_700_000_000_000 + 977 * n,
        "at": jiff::Timestamp::from_second(1_700_000_000 + n as i64).unwrap().to_string(),
        "note": note.join(" "),
    });
    let role = random.pick(&["admin", "editor", "viewer"]);
    let action = random.pick(&["read", "write", "delete"][..if role == "viewer" { 2 } else { 3 }]);
    let rest = match n % 50 {
        0 => json!({"event": "backup", "bytes": 50_000_000 + random.below(9_000_000), "disks": [1, 2]}),
        1..20 => json!({
            "event": "login",
            "port": 443,
            "from": {"ip": format!("10.0.{}.{}", random.below(256), random.below(256)), "mfa": true},
            "message": format!("Accepted key {} for user u{}", random.below(1 << 20), random.below(1 << 20)),
        }),
        _ => json!({"event": "request", "role": role, "action": action, "bytes": 200 + random.below(800)}),
    };
    event.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    event
}

fn log(numbers: std::ops::Range<usize>) -> Vec<Value> {
    let mut random = Random::new(numbers.start as u64);
    numbers.map(|n| event(&mut random, n)).collect()
}

fn texts(records: &[Value]) -> Vec<String> {
    records.iter().map(Value::to_string).collect()
}

fn fit(flags: &str, records: &[Value]) -> Baseline {
    Baseline::fit(&encoder(flags), &texts(records)).unwrap()
}

fn verdict(baseline: &Baseline, record: &Value) -> Verdict {
    baseline.explain(&[record.to_string()]).unwrap().remove(0)
}

/// A change to one field of an event of some kind. Without a value, the key is removed.
struct Change {
    kind: &'static str,
    path: &'static str,
    value: Option<Value>,
    problem: Problem,
}

fn changes() -> Vec<Change> {
    let change = |kind, path, value, problem| Change { kind, path, value: Some(value), problem };
    vec![
        change("request", ".action", json!("grant"), Problem::Value),
        change("login", ".from.mfa", json!(false), Problem::Value),
        // Usual for a backup, and the other way round.
        change("request", ".bytes", json!(52_000_000), Problem::Range),
        change("backup", ".bytes", json!(-1), Problem::Range),
        change("login", ".port", json!("443"), Problem::Type),
        change("login", ".from", json!("10.0.0.1"), Problem::Type),
        change("login", ".at", json!("yesterday"), Problem::Type),
        change("login", ".at", json!("1970-01-01T00:00:00Z"), Problem::Range),
        change("request", ".debug", json!(true), Problem::RareKey),
        // Usual for a login.
        change("request", ".port", json!(443), Problem::RareKey),
        change("login", ".from.ip", json!("fe80::1%eth0"), Problem::Shape),
        change("request", ".id", json!("1f2e3d4c".repeat(8) + "-1f"), Problem::Length),
        change("backup", ".disks", json!(vec![1; 40]), Problem::Length),
        change("login", ".message", json!("Segfault at 0x7f3a in libcrypto core"), Problem::Words),
        change("request", ".event", json!("login"), Problem::Pairing),
        Change { kind: "login", path: ".from.mfa", value: None, problem: Problem::MissingKey },
        Change { kind: "backup", path: ".id", value: None, problem: Problem::MissingKey },
    ]
}

fn apply(change: &Change, event: &mut Value) {
    let (parent, key) = change.path.rsplit_once('.').unwrap();
    let object = event.pointer_mut(&parent.replace('.', "/")).unwrap().as_object_mut().unwrap();
    match &change.value {
        Some(value) => object.insert(key.to_owned(), value.clone()),
        None => object.remove(key),
    };
}

#[test]
fn each_kind_of_oddity_is_reported_with_its_field() {
    let baseline = fit("", &log(0..3000));
    let later = log(900_000..900_100);
    for change in changes() {
        let mut event = later.iter().find(|event| event["event"] == change.kind).unwrap().clone();
        apply(&change, &mut event);
        let Verdict { score, reasons, .. } = verdict(&baseline, &event);
        assert!(score >= DEFAULT_THRESHOLD, "{event} scored {score}");
        assert_eq!((reasons[0].path.as_str(), reasons[0].problem), (change.path, change.problem), "{event}");
        assert!(reasons[0].share > 0.5 && !reasons[0].usual.is_empty(), "{reasons:?}");
    }
}

#[test]
fn a_log_is_its_own_baseline() {
    let mut events = log(0..5000);
    let mut planted = Vec::new();
    for (change, start) in changes().iter().zip((100..).step_by(250)) {
        let row = (start..).find(|&row| events[row]["event"] == change.kind).unwrap();
        apply(change, &mut events[row]);
        planted.push(row);
    }
    let scores = fit("", &events).scores(&texts(&events)).unwrap();
    for &row in &planted {
        let rank = scores.iter().filter(|&&score| score > scores[row]).count();
        assert!(rank < 2 * planted.len(), "{} has rank {rank}", events[row]);
    }
}

#[test]
fn a_rare_pairing_of_common_values_names_both_fields() {
    let mut event = log(5020..5021).remove(0);
    event["role"] = json!("viewer");
    event["action"] = json!("delete");
    let Verdict { score, reasons, .. } = verdict(&fit("", &log(0..3000)), &event);
    assert!(score >= DEFAULT_THRESHOLD, "{score}");
    assert_eq!((reasons[0].path.as_str(), reasons[0].problem), (".action", Problem::Pairing));
    assert!(reasons[0].usual.ends_with(r#"when .role is "viewer""#), "{reasons:?}");
    assert_eq!(reasons[0].among.as_deref(), Some(r#".event is "request""#));
}

/// This also shows that later ids, times and counters, and new free text, are no surprise.
#[test]
fn a_score_says_how_rare_a_record_is() {
    let scores = fit("", &log(0..4000)).scores(&texts(&log(3_000_000..3_010_000))).unwrap();
    let reaching = |least: f64| scores.iter().filter(|&&score| score >= least).count();
    assert!((800..1250).contains(&reaching(1.0)), "{}", reaching(1.0));
    assert!((50..200).contains(&reaching(2.0)), "{}", reaching(2.0));
    assert!(reaching(3.0) < 30, "{}", reaching(3.0));
}

#[test]
fn kinds_with_the_same_keys_have_their_own_ranges() {
    let mut random = Random::new(1);
    let job = |n: usize| match n % 3 {
        0 => json!({"job": "export", "ms": 40_000 + random.below(20_000)}),
        _ => json!({"job": "ping", "ms": 5 + random.below(60)}),
    };
    let baseline = fit("", &(0..1500).map(job).collect::<Vec<_>>());
    assert!(verdict(&baseline, &json!({"job": "export", "ms": 50_001})).score < 1.0);
    for odd in [json!({"job": "ping", "ms": 50_001}), json!({"job": "export", "ms": 20})] {
        let Verdict { score, reasons, .. } = verdict(&baseline, &odd);
        assert!(score >= DEFAULT_THRESHOLD && reasons[0].path == ".ms", "{odd}: {score} {reasons:?}");
    }
}

#[test]
fn keys_that_are_data_are_no_surprise() {
    let record = |n: usize| json!({"level": "info", "by": {format!("user{n}"): 1}});
    let baseline = fit("", &(0..6000).map(record).collect::<Vec<_>>());
    assert!(verdict(&baseline, &record(777_777)).score < 1.0);
    assert!(verdict(&baseline, &json!({"level": "info", "by": {"a": 1}, "to": 1})).score >= DEFAULT_THRESHOLD);
}

#[test]
fn excluded_fields_leave_no_trace() {
    let plain = log(0..600);
    let mut random = Random::new(2);
    let mut secret = plain.clone();
    for event in secret.iter_mut().step_by(7) {
        event["secret"] = random.value(3);
        event["outer"] = json!({"inner": [random.value(2)]});
    }
    let flags = "--exclude .secret? --keep .outer.inner?";
    let baseline = fit(flags, &secret);
    assert_eq!(baseline.to_json().unwrap(), fit(flags, &plain).to_json().unwrap());
    assert_eq!(baseline.explain(&texts(&secret)).unwrap(), baseline.explain(&texts(&plain)).unwrap());
}

#[test]
fn a_weight_scales_a_field() {
    let mut event = log(701..702).remove(0);
    event["from"] = json!({"ip": 7, "more": 1});
    let score = |flags| verdict(&fit(flags, &log(0..600)), &event).score;
    assert!(score("--weight .from=2") > score("") && score("") > 3.0 && score("--weight .from=0") < 2.0);
}

#[test]
fn the_order_of_keys_does_not_matter() {
    let events = log(0..600);
    let reversed = |event: &Value| {
        let members = event.as_object().unwrap().iter().rev().map(|(key, value)| format!("{key:?}:{value}"));
        format!("{{{}}}", members.collect::<Vec<_>>().join(","))
    };
    let reversed: Vec<String> = events.iter().map(reversed).collect();
    let baseline = Baseline::fit(&encoder(""), &reversed).unwrap();
    assert_eq!(baseline.to_json().unwrap(), fit("", &events).to_json().unwrap());
    assert_eq!(baseline.explain(&reversed).unwrap(), baseline.explain(&texts(&events)).unwrap());
}

#[test]
fn any_records_give_finite_scores_that_survive_saving() {
    let extremes = [json!(1.7e308), json!(-1.7e308), json!(5e-324), json!(u64::MAX), json!(""), json!([]), json!({})];
    for (seed, count) in (0..).zip([1, 2, 3, 10, 100, 400, 400]) {
        let mut random = Random::new(seed);
        let mut records: Vec<Value> = (0..count + 50).map(|_| random.value(4)).collect();
        records.splice(1..1, extremes.iter().cloned());
        let baseline = fit(random.pick(&["", "--field .a?=map", "--preset match"]), &records[..count]);
        let verdicts = baseline.explain(&texts(&records)).unwrap();
        for Verdict { score, reasons, .. } in &verdicts {
            assert!(score.is_finite() && *score >= 0.0);
            assert!(reasons.is_sorted_by(|a, b| a.share >= b.share), "{reasons:?}");
            assert!(reasons.iter().map(|reason| reason.share).sum::<f64>() <= 1.000_001, "{reasons:?}");
        }
        let again = Baseline::from_json(baseline.to_json().unwrap()).unwrap();
        assert_eq!(again.explain(&texts(&records)).unwrap(), verdicts);
    }
}

#[test]
fn bad_records_and_paths_are_errors() {
    assert!(matches!(Baseline::fit(&encoder(""), &[""; 0]), Err(Error::Unmatched(_))));
    let mistyped = Encoder::new(&options("--exclude .labl")).unwrap();
    assert!(matches!(Baseline::fit(&mistyped, &[r#"{"label":1}"#]), Err(Error::Unmatched(_))));
    assert!(matches!(Baseline::fit(&encoder(""), &["1", "{"]), Err(Error::Batch { index: 1, .. })));
    let mut records = vec!["1"; 3000];
    records[1500..].fill("{");
    assert!(matches!(fit("", &[json!(1)]).scores(&records), Err(Error::Batch { index: 1500, .. })));
}
