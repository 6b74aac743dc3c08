//! A row's bytes depend on its record and the settings, and on nothing else.

use fearless_simd::Level;
use serde_json::Value;

use crate::support::*;

const SETTINGS: [&str; 8] = [
    "",
    "--preset sparse --dim 1000 --nonzeros 3",
    "--dim 100 --nonzeros 6 --seed 9",
    "--dim 96 --nonzeros all",
    "--preset match",
    "--preset kanerva --dim 1000 --field ..b=ngrams:3",
    "--field .=map --weight ..a=0.3 --field ..c=letters",
    "--normalize records,strings,arrays --field ..b=vector",
];

fn records() -> Vec<Value> {
    let mut random = Random::new(2);
    let customers = CUSTOMERS.lines().map(|line| serde_json::from_str(line).unwrap());
    customers
        .chain((0..300).map(|_| serde_json::json!({"a": random.value(3), "b": random.value(3), "c": random.value(2)})))
        .collect()
}

fn with_keys_reversed(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(" , ");
    match value {
        Value::Array(items) => format!("[{}]", join(items.iter().map(with_keys_reversed).collect())),
        Value::Object(members) => {
            let member =
                |(key, value): (&String, &Value)| format!("{}: {}", Value::from(&**key), with_keys_reversed(value));
            format!("{{{}}}", join(members.iter().rev().map(member).collect()))
        }
        scalar => scalar.to_string(),
    }
}

#[test]
fn batch_size_neighbours_and_key_order_do_not_matter() {
    let records = records();
    let texts: Vec<String> = records.iter().map(Value::to_string).collect();
    for flags in SETTINGS {
        let (rows, other) = (encoder(flags).encode_batch(&texts).unwrap(), encoder(flags));
        for (at, record) in records.iter().enumerate().rev() {
            assert!(rows.row(at).to_vec() == other.encode(with_keys_reversed(record)).unwrap(), "{flags}: {record}");
        }
        for at in (0..texts.len()).step_by(97) {
            assert!(rows.row(at).to_vec() == row(flags, &texts[at]), "{flags}: {}", texts[at]);
        }
    }
}

#[test]
fn threads_pipes_and_the_library_agree() {
    let (folder, texts) = (Folder::new(), records().iter().map(Value::to_string).collect::<Vec<_>>());
    folder.write("in.jsonl", texts.join("\n"));
    for flags in SETTINGS {
        let rows = encoder(flags).encode_batch(&texts).unwrap();
        let expected: &[u8] = bytemuck::cast_slice(rows.as_slice().unwrap());
        let command = |threads: usize| format!("encode --format raw --threads {threads} {flags}");
        for threads in [1, 7] {
            assert!(folder.ok(&format!("{} in.jsonl", command(threads))).stdout == expected, "{}", command(threads));
        }
        assert!(folder.pipe(&command(2), texts.join("\n")).ok().stdout == expected, "{}", command(2));
    }
}

#[test]
fn every_instruction_set_gives_the_portable_bytes() {
    let (best, texts) = (Level::new(), records().iter().map(Value::to_string).collect::<Vec<_>>());
    #[cfg(target_arch = "x86_64")]
    let levels = [Some(best), best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [Some(best)];
    // Lengths around the blocks of 4, 12 and 256 terms, and of 64 bytes.
    let words = |count: usize| format!("{:?}", (0..count).map(|at| format!("w{at}")).collect::<Vec<_>>().join(" "));
    let texts = [texts, (1..40).chain(250..260).chain(510..515).map(words).collect()].concat();
    for flags in SETTINGS {
        let rows = |level| encoder(flags).with_level(level).unwrap().encode_batch(&texts).unwrap();
        let portable = rows(Level::baseline());
        levels.into_iter().flatten().for_each(|level| assert!(rows(level) == portable, "{flags} at {level:?}"));
    }
}

#[test]
fn emptying_the_caches_changes_nothing() {
    let texts: Vec<String> =
        (0..80_000).map(|at| format!("{{\"users\":{{\"u{at}\":{}}},\"a\":\"x\"}}", at % 9)).collect();
    let mut rows = vec![0.0; 32 * texts.len()];
    encoder("--dim 32").encode_batch_into(&texts, &mut rows).unwrap();
    for at in (0..texts.len()).step_by(1999) {
        assert_eq!(rows[32 * at..][..32], row("--dim 32", &texts[at]));
    }
}

/// The memo is shared by all fields, and one that is left out must not find there what another has put in.
#[test]
fn a_value_that_one_field_encodes_is_still_left_out_of_another() {
    for (flags, with, without) in [
        ("--exclude .b", r#"{"b":"x","a":"x"}"#, r#"{"a":"x"}"#),
        ("--only .a --only .b.c?", r#"{"b":7,"a":7}"#, r#"{"a":7}"#),
        ("--exclude .b.c?", r#"{"b":{},"a":{}}"#, r#"{"a":{}}"#),
        ("--exclude .b[0]?", r#"{"b":[],"a":[]}"#, r#"{"a":[]}"#),
    ] {
        let rows = encoder(flags).encode_batch(&[with, with, without]).unwrap();
        assert!(rows.row(0) == rows.row(2) && rows.row(1) == rows.row(2), "{flags}");
    }
}

#[test]
fn dense_rows_agree_whether_batched_cached_or_alone() {
    let texts: Vec<String> = records().iter().map(Value::to_string).collect();
    for flags in ["--preset mbat --dim 64", "--binding dense --dim 48 --normalize strings,arrays"] {
        let rows = encoder(flags).encode_batch(&[&texts[..], &texts[..]].concat()).unwrap();
        for at in (0..rows.nrows()).step_by(41) {
            assert_close(&rows.row(at).to_vec(), &row(flags, &texts[at % texts.len()]));
        }
    }
}

#[test]
fn the_seed_changes_everything() {
    let record = CUSTOMERS.lines().next().unwrap();
    assert!(cosine(&row("--seed 1", record), &row("", record)).abs() < 0.15);
}
