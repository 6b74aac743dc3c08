//! When bad records are skipped, every good record becomes a row and nothing else does, or the run stops.

use jsonvec::input::{Input, Source};
use jsonvec::run::{self, Encode};
use jsonvec::store::Output;
use serde_json::{Value, json};

use super::ids;
use crate::fuzz::cases;
use crate::support::*;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Layout {
    /// One record on each line, with this line ending.
    Lines(&'static str),
    SharedLine,
    Pretty,
    PrettyRunTogether,
    PrettyUnindented,
    TextSequence,
    Array,
    PrettyArray,
    Wrapped,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Harm {
    BadWord,
    BadByte,
    StrayQuote,
    RawLineBreak,
    CutOff,
    /// Cut off, with the next record written straight after it.
    Interrupted,
    LostMark,
    StrayMark,
}

use {Harm::*, Layout::*};

const LAYOUTS: [Layout; 11] = [
    Lines("\n"),
    Lines("\r\n"),
    Lines("\r"),
    SharedLine,
    Pretty,
    PrettyRunTogether,
    PrettyUnindented,
    TextSequence,
    Array,
    PrettyArray,
    Wrapped,
];
const HARMS: [Harm; 8] = [BadWord, BadByte, StrayQuote, RawLineBreak, CutOff, Interrupted, LostMark, StrayMark];

impl Layout {
    fn spell(self, record: &Value) -> String {
        match self {
            Pretty | PrettyRunTogether | PrettyArray => format!("{record:#}"),
            PrettyUnindented => format!("{record:#}").lines().map(str::trim_start).collect::<Vec<_>>().join("\n"),
            _ => record.to_string(),
        }
    }

    /// What comes before the records, between them and after them.
    fn frame(self) -> [&'static str; 3] {
        match self {
            Lines(end) => ["", end, end],
            SharedLine | PrettyRunTogether => ["", "", "\n"],
            Pretty | PrettyUnindented => ["", "\n", "\n"],
            TextSequence => ["\x1e", "\n\x1e", "\n"],
            Array => ["[", ",", "]"],
            PrettyArray => ["[\n", ",\n", "\n]\n"],
            Wrapped => [r#"{"n":1,"list":["#, ",", r#"],"next":null}"#],
        }
    }

    fn path(self) -> Option<&'static str> {
        match self {
            Array | PrettyArray => Some(".[]"),
            Wrapped => Some(".list[]"),
            _ => None,
        }
    }

    /// Whether the damage leaves no doubt, so that the run must not stop.
    fn survives(self, harm: Harm) -> bool {
        match (self, harm) {
            (PrettyUnindented, _) => false,
            (_, BadWord | BadByte | StrayQuote | RawLineBreak) | (Lines(_), CutOff) | (TextSequence, _) => true,
            _ => false,
        }
    }
}

/// Its pieces would pass for records, and its strings for structure.
fn record(id: usize, random: &mut Random) -> Value {
    let note = random.pick(&["a nail", "a nail, 12 or [1] of them", "a nail {}", "a nail: \"x\" ]}"]);
    let parts: Vec<Value> = (0..random.below(3)).map(|_| json!({"id": "inner", "v": random.value(1)})).collect();
    json!({"id": id, "note": note, "ok": true, "parts": parts, "tags": ["x", 12], "z": random.value(1)})
}

fn damaged(text: &str, harm: Harm, random: &mut Random) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    let marks: Vec<usize> = (1..text.len()).filter(|&at| b"{}[]\",:".contains(&bytes[at])).collect();
    let nail = text.find(" nail").unwrap();
    match harm {
        BadWord => return text.replacen("true", "yes", 1).into(),
        BadByte => bytes[nail] = 0xe9,
        StrayQuote => return text.replacen("\"a nail", "\"5\" nail\", \"b\": \"", 1).into(),
        RawLineBreak => drop(bytes.splice(nail..nail, random.pick(&["\n", "\n12\n", "\n[1]\n{}\n"]).bytes())),
        CutOff | Interrupted => bytes.truncate(1 + random.below(text.len() - 1)),
        LostMark => drop(bytes.remove(random.pick(&marks))),
        StrayMark => bytes.insert(random.pick(&marks), random.pick(b"{}[]\",:\\")),
    }
    bytes
}

/// Damage that leaves a whole record at the start of the text cannot be told from junk between records.
fn starts_with_record(bytes: &[u8]) -> bool {
    serde_json::Deserializer::from_slice(bytes).into_iter::<Value>().next().is_some_and(|value| value.is_ok())
}

struct Case {
    bytes: Vec<u8>,
    good: Vec<Value>,
    bad: u64,
}

fn case(layout: Layout, harm: Harm, random: &mut Random) -> Case {
    let [before, between, after] = layout.frame();
    let count = random.pick(&[3, 3, 6, 6, 6, 6, 6, 6, 12, 12, 12, 100]);
    let sure = random.below(count);
    let mut case = Case { bytes: before.into(), good: Vec::new(), bad: 0 };
    for id in 0..count {
        let record = record(id, random);
        let text = layout.spell(&record);
        let bad = damaged(&text, harm, random);
        let is_bad = id != sure && random.below(count) < 2 && !starts_with_record(&bad);
        if is_bad {
            case.bytes.extend(bad);
            case.bad += 1;
        } else {
            case.bytes.extend(text.bytes());
            case.good.push(record);
        }
        let separator = if id + 1 == count { after } else { between };
        case.bytes.extend(if is_bad && harm == Interrupted { separator.trim_ascii() } else { separator }.bytes());
    }
    if layout == Lines("\r") {
        case.bytes.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b'\r');
    }
    case
}

/// The bytes as short zstd frames of raw blocks. No read passes the end of a frame, so they come as from a slow pipe.
fn trickled(mut bytes: &[u8], random: &mut Random) -> Vec<u8> {
    let mut frames = Vec::new();
    while !bytes.is_empty() {
        let piece = bytes.split_off(..bytes.len().min(1 + random.below(60))).unwrap();
        frames.extend([0x28, 0xb5, 0x2f, 0xfd, 0x20, piece.len() as u8]);
        frames.extend(&((piece.len() as u32) << 3 | 1).to_le_bytes()[..3]);
        frames.extend(piece);
    }
    frames
}

#[test]
fn damage_never_loses_or_invents_a_row() {
    let (folder, encoder) = (Folder::new(), encoder("--dim 32"));
    let mut wrong = Vec::new();
    for seed in cases(4 * 88) {
        let random = &mut Random::new(seed);
        let layout = LAYOUTS[seed as usize % LAYOUTS.len()];
        let harm = HARMS[seed as usize / LAYOUTS.len() % HARMS.len()];
        let case = case(layout, harm, random);
        let read = |bytes: &[u8]| {
            folder.write("in", bytes);
            let records = layout.path().map(|path| path.parse().unwrap());
            let sources = vec![Source::File(folder.path("in"))];
            let input = Input { sources, records, skip_invalid: true, threads: 1, ..Input::default() };
            let job = Encode { input, output: Output::file(folder.path("out.npy")), ..Encode::default() };
            let summary = run::encode(&encoder, &job, &()).ok()?;
            Some((folder.matrix("out.npy"), summary.skipped.count))
        };
        let from_file = read(&case.bytes);
        let expected: Vec<Vec<f32>> = case.good.iter().map(|good| encoder.encode(good.to_string()).unwrap()).collect();
        let is_right = match &from_file {
            Some((rows, skipped)) if layout.survives(harm) => *rows == expected && *skipped == case.bad,
            Some((rows, skipped)) => *rows == expected && (*skipped > 0) == (case.bad > 0),
            None => case.bad > 0 && !layout.survives(harm),
        };
        let mut is_same = read(&trickled(&case.bytes, random)) == from_file;
        if seed % 7 == 0 {
            let records = layout.path().map(|path| format!("--records {path}")).unwrap_or_default();
            let run = folder.pipe(&format!("encode -o piped.npy --dim 32 --skip-invalid {records}"), &case.bytes);
            is_same &= (run.status == Some(0)).then(|| folder.matrix("piped.npy")) == from_file.map(|(rows, _)| rows);
        }
        if !is_right || !is_same {
            wrong.push(format!("seed {seed}: {layout:?}, {harm:?}: right {is_right}, same {is_same}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn plain_damage_costs_only_the_bad_records() {
    let folder = Folder::new();
    for (name, text) in [
        ("a.json", r#"[{"s":"5" nail"},{"id":1},{"id":2},{"s":"7" nail"},{"id":3}]"#),
        ("a.json", r#"[{"id":1},{"a":1 "b":[{} {}]},{"id":2},nope,{"id":3}]"#),
        ("a.jsonl", "{\"id\":1}\r{\"id\":\r{\"id\":2}\r{\"id\":\"x\r{\"id\":3}\r"),
        ("a.jsonl", r#"{"id":1}{"id":x}{"id":2} {"id":"cut o{"id":3}"#),
        ("a.jsonl", "{\"id\":1}\n{\"id\":\"cut o{\"id\":2}\n[INFO] {\"id\":9}\n{\"id\":3}\n"),
        ("a.jsonl", "{\"id\":1}\n{\n  \"s\": \"a\nb\",\n  \"l\": [\n    {\"id\":9}\n  ]\n}\n{\"id\":2}\n?\n{\"id\":3}"),
        ("a.jsonl", "\x1e{\"id\":1}\n\x1e{\"a\":\x1e{\"id\":2}\n\x1e12\x1e{\"id\":3}\n"),
    ] {
        folder.write(name, text);
        assert_eq!(ids(&folder, &format!("{name} --skip-invalid")), json!([1, 2, 3]), "{text}");
        assert!(folder.ok(&format!("encode {name} -o v.npy --skip-invalid")).stderr.contains("skipped 2 "), "{text}");
    }
}

#[test]
fn a_run_stops_where_the_damage_leaves_doubt() {
    let folder = Folder::new();
    for (name, text) in [
        ("a.json", r#"[{"id":1},{"id":2,{"id":3},{"id":4}}]"#),
        ("a.json", r#"[{"id":"1},{"id":2},{"id":"3},{"id":4}]"#),
        ("a.jsonl", r#"{"id":1}{"a":{"id":2}{"id":3}"#),
        ("a.jsonl", "{\"id\":1},\n{\"id\":2},\n{\"id\":3}\n"),
        ("a.jsonl", "    \"x\"\n  ]\n}\n{\n  \"id\": 1\n}\n"),
    ] {
        folder.write(name, text);
        folder.run(&format!("encode {name} -o v.npy --skip-invalid")).fails(1, "--skip-invalid cannot go on");
        assert!(!folder.path("v.npy").exists(), "{text}");
    }
}

#[test]
fn lines_are_counted_whatever_ends_them() {
    for end in ["\n", "\r\n", "\r", "\r\r\n"] {
        Folder::new().pipe("encode -o v.npy", ["{}", "", "{}", "{x}", ""].join(end)).fails(1, "line 4, column 2");
    }
}

#[test]
fn an_input_of_only_bad_records_fails_and_replaces_nothing() {
    let folder = Folder::new();
    folder.ok("encode customers.jsonl -o v.npy");
    let before = folder.read("v.npy");
    // Each line is the start of one deep record, which once made the work quadratic.
    folder.write("bad.jsonl", "{\"x\":NaN,\"tags\":[1,\n".repeat(2000));
    for command in
        ["encode bad.jsonl -o v.npy", "encode bad.jsonl -o v.npy --group-by .x", "fit bad.jsonl", "inspect bad.jsonl"]
    {
        let run = folder.run(&format!("{command} --skip-invalid"));
        run.fails(1, "every record is invalid (2000 in all); the first: bad.jsonl: line 1,");
    }
    folder.pipe("encode -o v.npy --skip-invalid", "oops\n").fails(1, "every record is invalid");
    assert!(folder.read("v.npy") == before);
    folder.ok("encode bad.jsonl customers.jsonl -o v.npy --skip-invalid");
    assert!(folder.read("v.npy") == before);
}

#[test]
fn a_value_without_the_records_path_is_a_bad_record() {
    let folder = Folder::new();
    folder.write("a.jsonl", "{\"d\":{\"id\":1}}\n{\"e\":2}\n7\n{\"d\":{\"id\":2}}\n");
    folder.write("b.json", r#"{"hits":[{"d":{"id":1}},{},null,{"d":{"id":2}}]} {"hits":[]} {"hits":null}"#);
    for arguments in ["a.jsonl --records .d", "b.json --records .hits[].d"] {
        folder.run(&format!("encode {arguments}")).fails(1, "matches nothing in the value here");
        assert!(folder.ok(&format!("encode {arguments} -o v.npy --skip-invalid")).stderr.contains("skipped 2 "));
        assert_eq!(ids(&folder, &format!("{arguments} --skip-invalid")), json!([1, 2]));
        assert_eq!(ids(&folder, &format!("{arguments}?")), json!([1, 2]));
    }
}
