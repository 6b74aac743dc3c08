//! The warning that records differ from those that a model was fitted on.

use jsonvec::{Encoder, Fitter, Notice};
use serde_json::{Value, json};

use crate::support::*;

/// An order. Six in ten have a coupon, and one in fifty has a key of its own.
fn order(random: &mut Random) -> Value {
    let mut order = json!({
        "shop": random.pick(&["north", "south", "east"]),
        "total": random.below(500),
        "paid": random.below(2) == 0,
        "buyer": {"name": format!("n{}", random.below(99)), "city": random.pick(&["Oslo", "Lima"])},
        "items": (0..random.below(4)).map(|_| json!({"sku": format!("s{}", random.below(999))})).collect::<Value>(),
    });
    if random.below(10) < 6 {
        order["coupon"] = "spring".into();
    }
    if random.below(50) == 0 {
        order[format!("note{}", random.below(9999))] = "left at the door of the flat".into();
    }
    order
}

fn orders(seed: u64, count: usize, change: impl Fn(Value) -> Value) -> Vec<String> {
    let mut random = Random::new(seed);
    (0..count).map(|_| change(order(&mut random)).to_string()).collect()
}

fn fitted(records: &[String]) -> String {
    let mut fitter = Fitter::new(&encoder(""));
    records.iter().for_each(|json| fitter.add(json).unwrap());
    fitter.finish().unwrap().to_json().unwrap()
}

fn drifts(encoder: &Encoder) -> Vec<String> {
    let notices = encoder.take_notices().into_iter();
    notices.filter(|notice| matches!(notice, Notice::Drift(_))).map(|notice| notice.to_string()).collect()
}

/// The warnings that a fresh encoder gives for one batch.
fn warnings(model: &str, records: &[String]) -> Vec<String> {
    let encoder = Encoder::from_json(model).unwrap();
    encoder.encode_batch(records).unwrap();
    drifts(&encoder)
}

fn without(key: &str) -> impl Fn(Value) -> Value {
    move |mut record| {
        record.as_object_mut().unwrap().remove(key);
        record
    }
}

fn with(key: &str, value: Value) -> impl Fn(Value) -> Value {
    move |mut record| {
        record[key] = value.clone();
        record
    }
}

fn wrapped(record: Value) -> Value {
    json!({"data": record})
}

#[test]
fn each_kind_of_change_is_named() {
    let model = fitted(&orders(0, 500, |order| order));
    let renamed = |order| with("store", "north".into())(without("shop")(order));
    let essay: String = (0..200).map(|at| format!("w{at} ")).collect();
    for (records, expected) in [
        (orders(1, 5, wrapped), r#"`records` ".data""#),
        (orders(2, 30, without("buyer")), r#"they lack ".buyer". "#),
        (orders(3, 30, with("total", Value::Null)), r#"they lack ".total". "#),
        (orders(4, 200, without("coupon")), r#"they lack ".coupon". "#),
        (orders(5, 8, renamed), r#"they lack ".shop"; they now have ".store""#),
        (orders(6, 8, with("total", "plenty".into())), r#"".total" held numbers and now holds text"#),
        (orders(7, 8, with("shop", json!({"name": "north"}))), r#"".shop" held text and now holds objects"#),
        (orders(8, 20, with("essay", essay.into())), r#"mostly of fields that it never saw, such as ".essay""#),
    ] {
        let found = warnings(&model, &records);
        assert!(found.len() == 1 && found[0].contains(expected), "{expected} is not in {found:?}");
    }
}

#[test]
fn held_out_records_queries_and_harmless_changes_raise_no_alarm() {
    for (seed, size) in (0..).zip([3, 10, 40, 500].repeat(5)) {
        let model = fitted(&orders(seed, size, |order| order));
        for count in [1, 7, 60, 1500] {
            assert_eq!(warnings(&model, &orders(seed + 100, count, |order| order)), [""; 0], "{size} then {count}");
        }
    }
    let model = fitted(&orders(0, 500, |order| order));
    for records in [
        orders(1, 60, |order| json!({"shop": order["shop"]})),
        orders(2, 10, without("buyer")),
        orders(3, 300, with("channel", "web".into())),
        orders(4, 300, with("total", "12".into())),
        [orders(5, 300, |order| order), orders(6, 10, wrapped)].concat(),
    ] {
        assert_eq!(warnings(&model, &records), [""; 0], "{}", records[0]);
    }
}

#[test]
fn a_file_sorted_by_type_of_record_raises_no_alarm() {
    let refunds = (0..1500).map(|at| json!({"refund": at, "total": "all of it"}).to_string());
    let records: Vec<String> = refunds.chain(orders(0, 6000, |order| order)).collect();
    let encoder = Encoder::from_json(&fitted(&records)).unwrap();
    for batch in records.chunks(1500) {
        encoder.encode_batch(batch).unwrap();
        assert_eq!(drifts(&encoder), [""; 0]);
    }
}

#[test]
fn records_that_come_one_at_a_time_add_up_to_one_warning() {
    let encoder = Encoder::from_json(&fitted(&orders(0, 500, |order| order))).unwrap();
    let feed = |records: Vec<String>| {
        let warnings = records.iter().flat_map(|json| {
            encoder.encode(json).unwrap();
            drifts(&encoder)
        });
        warnings.count()
    };
    assert_eq!(feed(orders(1, 1234, |order| order)), 0);
    assert_eq!(feed(orders(2, 500, without("total"))), 1);
}

#[test]
fn the_command_line_warns_once_and_still_writes_the_rows() {
    let folder = Folder::new();
    let usual = orders(0, 9000, |order| order);
    folder.write("usual.jsonl", usual.join("\n"));
    folder.write("wrapped.jsonl", orders(1, 40, wrapped).join("\n"));
    folder.write("later.jsonl", [usual, orders(1, 3000, wrapped)].concat().join("\n"));
    for preset in ["default", "match"] {
        folder.ok(&format!("fit usual.jsonl --preset {preset} --label .paid --dim 64 -o model.json"));
        let encode = |arguments: &str| folder.ok(&format!("encode {arguments} --model model.json -q -o v.npy")).stderr;
        assert_eq!(encode("usual.jsonl"), "");
        assert_eq!(encode("wrapped.jsonl --records .data"), "");
        for arguments in ["later.jsonl --threads 3", "wrapped.jsonl"] {
            let warning = encode(arguments);
            assert!(warning.lines().count() == 1 && warning.contains("--records .data"), "{arguments}: {warning}");
        }
        assert_eq!(folder.matrix("v.npy").len(), 40);
    }
}
