//! `inspect`.

use serde_json::json;

use crate::support::*;

#[test]
fn inspect_describes_each_field() {
    let report = Folder::new().ok("inspect customers.jsonl").lines();
    let (totals, fields) = report.split_last().unwrap();
    let field = |path: &str| fields.iter().find(|field| field["path"] == path).unwrap();
    assert!((fields.iter().map(|field| field["share"].as_f64().unwrap()).sum::<f64>() - 1.0).abs() < 1e-6);
    assert_eq!((&field(".joined")["types"], &field(".joined")["encoded_as"]), (&json!(["string"]), &json!(["time"])));
    let with_tickets = CUSTOMERS.lines().filter(|line| line.contains("\"topic\"")).count() as f64;
    assert_eq!(field(".tickets[].topic")["present"], with_tickets / 300.0);
    assert_eq!(field(".tickets")["present"], (300.0 - with_tickets) / 300.0);
    assert_eq!((&totals["records"], &totals["flags"]), (&json!(300), &json!("--keep .id")));
}

#[test]
fn inspect_suggests_flags_that_can_be_pasted() {
    let (folder, mut random) = (Folder::new(), Random::new(4));
    let records = lines(400, |at| {
        json!({
            "order id": 5000 + at, "dst_port": random.pick(&[22, 80, 443]), "age": 20 + at % 50,
            "created": 1_700_000_000_000u64 + 86_400_123 * at as u64, "it's due": format!("{}/{}/2024 9:30", 1 + at % 12, 1 + at % 28),
            "embedding": (0..200).map(|_| random.below(1000) as f64 / 1e4).collect::<Vec<_>>(),
            "by_user": {format!("u{}", random.below(900)): {"clicks": 1}},
            "essay": (0..300).map(|_| format!("w{} ", random.below(999))).collect::<String>(),
        })
    });
    folder.write("odd.jsonl", records);
    let flags = folder.ok("inspect odd.jsonl").lines().pop().unwrap()["flags"].as_str().unwrap().to_owned();
    for flag in [
        "--keep '.\"order id\"'",
        "--field .dst_port=category",
        "--field .created=time:epoch-ms",
        "=time:%m/%d/%Y %H:%M'",
        "--field .embedding=vector",
        "--field .by_user=map",
        "--weight .essay=0.",
    ] {
        assert!(flags.contains(flag), "{flag} is not in {flags}");
    }
    assert!(!flags.contains(".age"));
    assert_eq!(folder.shell(&format!("jsonvec encode odd.jsonl -q -o out.npy {flags}")).ok().stderr, "");
    assert!(folder.ok("inspect customers.jsonl --dim 64").text().contains("--dim 512"));
}
