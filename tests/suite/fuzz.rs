//! Seeded mutation of inputs and paths. `JSONVEC_FUZZ=N` multiplies the number of cases.

use jsonvec::input::{Input, InputFormat, Source};
use jsonvec::run::{self, Encode};
use jsonvec::settings::{Field, Path};
use jsonvec::store::{Format, Output};
use serde_json::Value;

use crate::support::*;

pub fn cases(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("JSONVEC_FUZZ").map_or(1, |factor| factor.parse().unwrap())
}

fn mutate(bytes: &mut Vec<u8>, random: &mut Random) {
    let pieces: Vec<&[u8]> =
        b"{|}|[|]|\"|\\|,|:|\n|\r| |NaN|-Infinity|1e999|\\ud800|\\udc00|\\u00|\xff|\xc3|\xef\xbb\xbf|\0|-|0|e|'"
            .split(|&byte| byte == b'|')
            .collect();
    let at = random.below(bytes.len() + 1);
    let end = (at + random.pick(&[0, 0, 1, 1, 5, 1000])).min(bytes.len());
    let piece = if random.below(4) == 0 { &[] } else { random.pick(&pieces) };
    bytes.splice(at..end, piece.iter().copied());
}

#[test]
fn the_parser_agrees_with_serde_json_and_never_panics() {
    let encoder = encoder("--dim 32 --field .a=time --field .b=ngrams:2 --field .c=ordered-text");
    for seed in cases(20_000) {
        let mut random = Random::new(seed);
        let mut bytes = random.value(3).to_string().into_bytes();
        (0..random.below(3)).for_each(|_| mutate(&mut bytes, &mut random));
        let (row, text) = (encoder.encode(&bytes), String::from_utf8_lossy(&bytes));
        let Some(strict) = str::from_utf8(&bytes).ok().map(as_strict_json) else {
            assert!(row.is_err(), "{text}");
            continue;
        };
        match serde_json::from_str::<Value>(&strict) {
            // A number past 64 bits has digits that `Value` does not keep.
            Ok(_) if has_long_number(&text) => assert!(row.unwrap().iter().all(|x| x.is_finite()), "{text}"),
            Ok(value) => assert!(row.expect(&text) == encoder.encode(value.to_string()).unwrap(), "{text}"),
            Err(_) => assert!(row.is_err(), "{text}"),
        }
    }
}

fn has_long_number(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').any(|number| number.len() > 18 && !number.contains('.'))
}

/// Rewrites what docs/input.md accepts beyond JSON, and nothing else.
fn as_strict_json(text: &str) -> String {
    let surrogate = |text: &str| {
        let unit = u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
        (0xd800..0xe000).contains(&unit).then_some(unit)
    };
    let mut rest = text.trim_matches([' ', '\t', '\r', '\n', '\u{feff}']);
    let mut strict = String::new();
    let mut in_string = false;
    while let Some(first) = rest.chars().next() {
        let word = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c)).next().unwrap();
        let is_too_large =
            serde_json::from_str::<serde::de::IgnoredAny>(word).is_ok() && word.parse().is_ok_and(f64::is_infinite);
        let (len, replacement) = match (in_string, surrogate(rest)) {
            (true, Some(..0xdc00)) if matches!(surrogate(&rest[6..]), Some(0xdc00..)) => (12, None),
            (true, Some(_)) => (6, Some("\\ufffd")),
            (true, None) if first == '\\' => (rest.ceil_char_boundary(2), None),
            (false, _) if is_too_large || ["NaN", "Infinity", "-Infinity"].contains(&word) => {
                (word.len(), Some("null"))
            }
            (false, _) if !word.is_empty() => (word.len(), None),
            _ => (first.len_utf8(), None),
        };
        strict.push_str(replacement.unwrap_or(&rest[..len]));
        in_string ^= first == '"';
        rest = &rest[len..];
    }
    strict
}

#[test]
fn the_reader_finds_every_record_and_never_panics() {
    let (folder, encoder) = (Folder::new(), encoder("--dim 16 --keep ..a --keep .b[1]"));
    let output = Output { format: Some(Format::Jsonl), ..Output::file("/dev/null") };
    for seed in cases(1500) {
        let mut random = Random::new(seed);
        let count = 2 + random.pick(&[0, 3, 3, 3, 3, 3, 3, 900]);
        let values: Vec<Value> = (0..count).map(|_| random.value(2)).collect();
        let (text, records) = match random.below(4) {
            0 => (values.iter().map(|value| format!("{value}\n")).collect(), None),
            1 => (values.iter().map(|value| format!("{value:#}\n")).collect(), Some(".")),
            2 => (Value::from(values).to_string(), Some(".[]")),
            _ => (format!("{:#}", serde_json::json!({"a": random.value(2), "list": values})), Some(".list[]")),
        };
        let (mut bytes, mutations) = (text.into_bytes(), random.below(4));
        (0..mutations).for_each(|_| mutate(&mut bytes, &mut random));
        let sources = vec![Source::Text(bytes.into())];
        let records = records.map(|path| path.parse().unwrap());
        let input = Input { sources, records, skip_invalid: seed % 2 == 0, threads: 1, ..Input::default() };
        let output = if seed % 20 == 0 { Output::file(folder.path("out.jsonl")) } else { output.clone() };
        let result = run::encode(&encoder, &Encode { input, output, group_by: Vec::new() }, &());
        if seed % 20 == 0 && result.is_ok() {
            let is_json = |line| serde_json::from_str::<serde::de::IgnoredAny>(line).is_ok();
            assert!(String::from_utf8(folder.read("out.jsonl")).unwrap().lines().all(is_json), "seed {seed}");
        }
        assert!(mutations > 0 || result.unwrap().rows == count as u64, "seed {seed}");
    }
}

#[test]
fn the_csv_reader_never_panics_and_gives_valid_json() {
    let (folder, encoder) = (Folder::new(), encoder("--dim 16 --show ."));
    let pieces = [
        "a", "b c", ",", ",", ";", "\t", "\"", "\"\"", "\n", "\n", "\r", "1", "0", "1,5", ".", "-", "e", " ", "\\",
        "\u{feff}", "[]",
    ];
    for seed in cases(1000) {
        let mut random = Random::new(seed);
        let header = random.pick(&["", "a,b\n", "a;b;c\r\n", "a\tb\n", "a\n"]);
        let rows: String = (0..random.below(30)).map(|_| random.pick(&pieces)).collect();
        let sources = vec![Source::Text(format!("{header}{rows}").into_bytes().into())];
        let format = Some(random.pick(&[InputFormat::Csv, InputFormat::Csv, InputFormat::Csv2, InputFormat::Tsv]));
        let input = Input { sources, format, skip_invalid: true, threads: 1, ..Input::default() };
        let job = Encode { input, output: Output::file(folder.path("out.jsonl")), ..Encode::default() };
        if let Ok(summary) = run::encode(&encoder, &job, &()) {
            let records = column(&folder.lines("out.jsonl"), "/fields/.");
            let objects = records.as_array().unwrap().iter().filter(|record| record.is_object());
            assert_eq!(objects.count() as u64, summary.rows, "{header}{rows}");
        }
    }
}

#[test]
fn a_path_that_parses_survives_being_saved() {
    let pieces =
        [".", ".", "..", "a", "é", "e\u{301}", "*", "[", "]", "[]", "0", "\"", "\\", "?", "=", " ", "\n", "\"x\""];
    for seed in cases(30_000) {
        let mut random = Random::new(seed);
        let text: String = (0..random.below(7)).map(|_| random.pick(&pieces)).collect();
        if let Ok(path) = text.parse::<Path>() {
            assert_eq!(path.to_string().parse::<Path>().ok(), Some(path.clone()), "{text:?}");
            assert_eq!(format!(".{}", path.name()).parse::<Path>().ok(), Some(path), "{text:?}");
        }
        if let Ok(field) = format!("{text}=set").parse::<Field>() {
            assert_eq!(field.to_string().parse::<Field>().ok(), Some(field), "{text:?}");
        }
    }
}
