//! `inspect`.

mod settling;

use serde_json::{Value, json};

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
    let folder = Folder::new();
    let mut random = Random::new(4);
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
    let totals = folder.ok("inspect customers.jsonl --dim 16").lines().pop().unwrap();
    let enough = (2 * totals["terms_p90"].as_u64().unwrap()).next_power_of_two();
    assert!(totals["flags"].as_str().unwrap().contains(&format!("--dim {enough}")), "{totals}");
}

/// The settings and values that the last line of a report suggests.
fn suggested(run: &Run) -> Vec<String> {
    let totals = run.lines().pop().unwrap();
    let spell = |suggestion: &Value| format!("{} {}", suggestion["setting"], suggestion["value"]).replace('"', "");
    totals["suggestions"].as_array().unwrap().iter().map(spell).collect()
}

#[test]
fn inspect_shows_the_few_suggestions_that_matter_and_only_for_what_is_typical() {
    let folder = Folder::new();
    let records = lines(1000, |at| {
        let mut event = json!({
            "created": 1_700_000_000 + 977 * at,
            "trace": format!("a{at}-b{at}-c{at}-d{at}-e{at}"),
            "comment": if at % 400 == 0 { "01/02/2024" } else { "fine" },
        });
        (0..20).for_each(|link| event[format!("link{link}")] = format!("x{at}").into());
        event[format!("rare{}_id", at % 25)] = at.into();
        event
    });
    folder.write("events.jsonl", records);
    let few = suggested(&folder.ok("inspect events.jsonl"));
    assert_eq!(few[..2], ["field .created=time:epoch-s", "keep .trace"]);
    assert!(few.len() == 8 && few[2..].iter().all(|flag| flag.starts_with("keep .link")), "{few:?}");
    let all = suggested(&folder.ok("inspect events.jsonl --all"));
    assert!(all.len() == 47 && all.starts_with(&few) && !all.concat().contains("comment"), "{all:?}");
}

#[test]
fn inspect_reads_an_offset_as_an_offset() {
    let folder = Folder::new();
    for (ending, pattern) in [(":00 +0100", ":%S %z"), ("+01:00", "%z"), (":00.125-0330", ":%S%.f%z"), (" UTC", " UTC")]
    {
        folder.write("in.jsonl", lines(40, |at| json!({"due": format!("{}/03/2024 10:15{ending}", 1 + at % 28)})));
        let flags = suggested(&folder.ok("inspect in.jsonl"));
        assert_eq!(flags, [format!("field .due=time:%d/%m/%Y %H:%M{pattern}")]);
    }
}

#[test]
fn hostile_keys_stay_text_in_whatever_is_offered_for_pasting() {
    let keys =
        ["x'$(touch RAN)'", "`touch RAN`", "a\ntouch RAN\n", "\";touch RAN;\"", "\\';touch RAN;'", "!! ~ * \u{202e}"];
    for key in keys {
        let folder = Folder::new();
        let records = |days: usize, at: usize| json!({key: {"due": format!("{}/1/2024", 1 + at % days), "id": at}});
        folder.write("proven.jsonl", lines(60, |at| records(28, at)));
        folder.write("unproven.jsonl", lines(60, |at| records(12, at)));
        folder.write("wrapped.jsonl", lines(60, |at| json!({format!("outer {key}"): records(28, at)})));
        let between = |text: &str, start: &str, end: &str| {
            let from = text.find(start).unwrap_or_else(|| panic!("{start:?} is not in {text}"));
            text[from..from + text[from..].find(end).unwrap()].to_owned()
        };
        // A flag that lost or gained a character would match no record, and so would fail.
        let paste = |file: &str, flags: String| {
            folder.shell(&format!("jsonvec encode {file} -q -o out.npy {flags}")).ok();
            assert!(!folder.path("RAN").exists(), "{flags}");
        };

        let totals = folder.ok("inspect proven.jsonl").lines().pop().unwrap();
        assert_eq!(totals["suggestions"].as_array().unwrap().len(), 2);
        paste("proven.jsonl", totals["flags"].as_str().unwrap().to_owned());
        paste("unproven.jsonl", between(&folder.ok("encode unproven.jsonl -o out.npy").stderr, "--field", " or "));
        paste("proven.jsonl", between(&folder.ok("fit proven.jsonl -o model.json").stderr, "--field", " for "));
        let drift = folder.ok("encode wrapped.jsonl --model model.json -o out.npy").stderr;
        paste("wrapped.jsonl", between(&drift, "--records", " does"));
        let mistyped = folder.run("inspect proven.jsonl --exclude .due").stderr;
        paste("proven.jsonl", between(&mistyped, "did you mean", "? If").replace("did you mean", "--exclude"));
    }
}

#[test]
fn inspect_describes_huge_objects_and_keys_in_little_space() {
    let folder = Folder::new();
    let members = |count: usize| (0..count).map(|at| (format!("k{at}"), 1)).collect::<Value>();
    folder.write("in.jsonl", json!({"wide": members(20_000), "x".repeat(100_000): members(2000)}).to_string());
    let run = folder.ok("inspect in.jsonl");
    assert!(suggested(&run).contains(&"field .wide=map".to_owned()) && run.stdout.len() < 1 << 20);
}
