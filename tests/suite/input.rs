//! Files as people really have them.

mod csv;
mod damage;
mod folders;
mod misread;

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::support::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// As `zstd --long=31` writes when it reads a pipe.
fn zstd_with_longest_window(text: &str) -> Vec<u8> {
    let mut frame = vec![0x28, 0xb5, 0x2f, 0xfd, 0, (31 - 10) << 3];
    for block in text.as_bytes().chunks(1 << 16) {
        frame.extend(&((block.len() as u32) << 3).to_le_bytes()[..3]);
        frame.extend(block);
    }
    // An empty last block.
    frame.extend([1, 0, 0]);
    frame
}

fn customers() -> Vec<Value> {
    CUSTOMERS.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The `id` of each row that `encode` gives for a file.
fn ids(folder: &Folder, arguments: &str) -> Value {
    column(&folder.ok(&format!("encode {arguments} --format jsonl --dim 16 --keep .id")).lines(), "/fields/id")
}

fn pretty(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record:#}\n")).collect()
}

#[test]
fn every_way_of_saving_gives_the_same_rows() {
    let (folder, text, array) = (Folder::new(), CUSTOMERS, Value::from(customers()));
    let clean = folder.ok("encode customers.jsonl --format raw --dim 64").stdout;
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let (head, tail) = text.as_bytes().split_at(1000);
    let cases: Vec<(&str, Vec<u8>, &str)> = vec![
        ("bom.jsonl", format!("\u{feff}{text}").into(), ""),
        ("joined.jsonl", text.replace("{\"id\"", "\u{feff}{\"id\"").into(), ""),
        ("le.jsonl", utf16(u16::to_le_bytes), ""),
        ("be.jsonl.gz", gzip(&utf16(u16::to_be_bytes)), ""),
        ("crlf.jsonl", text.replace('\n', "\r\n").into(), ""),
        ("cr.jsonl", text.replace('\n', "\r").into(), ""),
        ("unended.JSONL", text.trim_end().into(), ""),
        ("blank.jsonl", text.replace('\n', " \n\n\t\n  ").into(), ""),
        ("one-line.json", text.replace('\n', "").into(), ""),
        ("nfd.jsonl", text.replace('ö', "o\u{308}").replace(" the ", "\u{a0}the ").into(), ""),
        ("members.gz", [gzip(head), gzip(tail)].concat(), ""),
        ("padded.gz", [gzip(head), vec![0; 9], gzip(tail), vec![0; 600]].concat(), ""),
        ("skippable.zst", [&b"\x5e\x2a\x4d\x18\x02\0\0\0ab"[..], &zstd_with_longest_window(text)].concat(), ""),
        ("long.zst", zstd_with_longest_window(text), ""),
        ("seq.json-seq", text.lines().map(|line| format!("\x1e{line}\n")).collect::<String>().into(), ""),
        ("seq.json", customers().iter().map(|record| format!("\x1e{record:#}\n")).collect::<String>().into(), ""),
        ("frames.zst", [head, tail].map(|part| zstd::encode_all(part, 1).unwrap()).concat(), ""),
        ("pretty.json", pretty(&customers()).into(), ""),
        ("flat.json", pretty(&customers()).replace("  ", "").into(), ""),
        ("array.json", array.to_string().into(), ""),
        ("ARRAY.JSON.GZ", gzip(format!("\u{feff} {array:#}\r\n").as_bytes()), ""),
        ("array.txt", array.to_string().into(), "--records .[]"),
        (
            "places.geojson",
            format!("{:#}", json!({"a": [{"features": [1]}], "features": array, "z": "]"})).into(),
            "--records .features[]",
        ),
        (
            "pages.jsonl",
            customers().chunks(7).map(|page| json!({"data": page}).to_string() + "\n").collect::<String>().into(),
            "--records ..data[]",
        ),
        (
            "by-id.json",
            Value::from_iter(customers().into_iter().enumerate().map(|(at, c)| (format!("{at:03}"), c)))
                .to_string()
                .into(),
            "--records .*",
        ),
    ];
    for (name, bytes, flags) in cases {
        folder.write(name, &bytes);
        assert!(folder.ok(&format!("encode {name} --format raw --dim 64 {flags}")).stdout == clean, "{name}");
        if !name.to_lowercase().starts_with("array.json") {
            assert!(
                folder.pipe(&format!("encode - --format raw --dim 64 {flags}"), bytes).ok().stdout == clean,
                "{name}"
            );
        }
    }
}

#[test]
fn any_value_is_a_record() {
    let lines = [
        "{}",
        "[]",
        "\"\"",
        "null",
        "-1.5",
        "NaN",
        "[1,2]",
        "\"a\u{2028}b\"",
        r#"{"":1,"\"":2}"#,
        r#"{"a":[1]}"#,
        r#"{"a":{"b":1}}"#,
    ];
    let folder = Folder::new();
    folder.pipe("encode -o out.npy", lines.join("\n")).ok();
    assert_eq!(folder.matrix("out.npy"), lines.map(|line| row("", line)));
}

#[test]
fn a_lone_array_is_ambiguous_unless_the_file_is_json() {
    let folder = Folder::new();
    let rows = |name: &str, text: &str, flags: &str| {
        folder.write(name, text);
        folder.ok(&format!("encode {name} --dim 16 {flags}")).text().lines().count()
    };
    folder.pipe("encode", "[{\"a\":1},{\"a\":2}]\n").fails(1, "--records");
    assert_eq!(rows("a.json", "[1,2,3]", ""), 3);
    assert_eq!(rows("a.json", "[]", ""), 0);
    assert_eq!(rows("a.json", "[1,2,3]", "--records ."), 1);
    assert_eq!(rows("a.json", "[1,2,3]\n[4]\n", ""), 2);
    assert_eq!(rows("a.json", "{\"features\":[]}", "--records .features[]"), 0);
    folder.run("encode a.json --records .feature[]").fails(1, "matches nothing");
}

#[test]
fn errors_give_the_place_and_the_cause() {
    let folder = Folder::new();
    for (name, bytes, message) in [
        (
            "a.jsonl",
            &b"{\"a\":1}\n\n{\"\xc3\xa9\":1,}\n"[..],
            "a.jsonl: line 3, column 8: invalid JSON: trailing comma",
        ),
        ("a.jsonl", b"{\"a\":1},\n{\"a\":2}", "line 1, column 8: trailing comma"),
        (
            "a.jsonl",
            b"{\"a\":1}\n{\"a\":\"caf\xe9\"}\n",
            "line 2, column 10: the text is not valid UTF-8; if it is Latin-1",
        ),
        ("a.jsonl", b"{\"a\":[1,\n{\"a\":2}\n{\"a\":3}\n", "line 1, column 9: the record is cut off"),
        ("a.jsonl", b"{\"a\":1}\n{\"a\":\"te", "line 2, column 9: the record is cut off"),
        ("a.jsonl", b"{\"a\":NaN,\"b\":x}", "line 1, column 14"),
        ("a.jsonl", b"{\n  \"a\": 1,\n  \"b\": x\n}\n", "line 3, column 8"),
        ("a.txt", b"name,age\nAda,36\n", "looks like CSV"),
        ("a.txt", b"\"name\",\"age\"\n", "looks like CSV"),
        ("a.txt", b"1;2\n3;4\n", "looks like CSV"),
        ("a.jsonl", b"{'a': 1}\n", "Python repr"),
        ("a.jsonl", b"{\"a\": None}\n", "Python repr"),
        ("a.jsonl", b"// export\n{}\n", "comment"),
        ("a.jsonl", b"{\"a\":1} # one\n", "comment"),
        ("a.jsonl", b"```json\n{}\n```\n", "code fence"),
        ("a.jsonl", b"{\0}\0\n\0", "UTF-16"),
        ("a.json", b"[\n {\"a\":1},\n {\"a\":2},\n]\n", "line 4, column 1: invalid JSON: trailing comma"),
        ("a.json", b"[{\"a\":1},\n // two\n {\"a\":2}]", "comment"),
        ("a.json", b"[{\"a\":1},{\"a\":tru}]", "line 1, column 18"),
        ("a.json", b"[{\"a\":1},{\"a\":2}", "cut off"),
    ] {
        folder.write(name, bytes);
        folder.run(&format!("encode {name} -o out.npy")).fails(1, message);
        assert!(!folder.files().iter().any(|file| file.contains("out") || file.contains("tmp")));
    }
    folder.run("encode customers.jsonl missing.jsonl").fails(1, "missing.jsonl: No such file");
    folder.pipe("encode", format!("{}oops\n", CUSTOMERS.repeat(9))).fails(1, "line 2701, column 1");
}

#[test]
fn a_cut_off_archive_is_an_error_even_when_skipping() {
    let folder = Folder::new();
    for archive in [gzip(CUSTOMERS.as_bytes()), zstd::encode_all(CUSTOMERS.as_bytes(), 1).unwrap()] {
        for len in [3, archive.len() / 2, archive.len() - 1] {
            folder.pipe("encode -o out.npy --skip-invalid", &archive[..len]).fails(1, "cut off");
        }
    }
    assert!(folder.files().is_empty());
}

#[test]
fn skipping_keeps_every_good_record_and_maps_it_to_its_line() {
    let (folder, mut random) = (Folder::new(), Random::new(3));
    let (mut text, mut good) = (Vec::new(), Vec::new());
    for (line, record) in (1..).zip(CUSTOMERS.lines().cycle().take(4000)) {
        match random.below(12) {
            0..=2 => text.extend(&record.as_bytes()[..1 + random.below(record.len() - 1)]),
            3 => text.extend(random.pick(&[&b"200 OK"[..], b"1,2,3", b"\xff\xfe", b"{\"a\":1}x", b"]", b"{\"a\":NaN"])),
            _ => {
                text.extend(record.as_bytes());
                good.push((line, record));
            }
        }
        text.push(b'\n');
    }
    let run = folder.pipe("encode -o out.npy --dim 32 --skip-invalid --quiet", text).ok();
    assert!(
        run.stderr.replace(',', "").contains(&format!("skipped {} invalid", 4000 - good.len())),
        "{} good: {}",
        good.len(),
        run.stderr
    );
    let lines: Vec<Value> = good.iter().map(|(line, _)| json!({"line": line, "fields": {}})).collect();
    assert_eq!(folder.lines("out.npy.rows.jsonl"), lines);
    let encoder = encoder("--dim 32");
    assert!(folder.matrix("out.npy").into_iter().eq(good.iter().map(|(_, record)| encoder.encode(record).unwrap())));
}

#[test]
fn the_pieces_of_a_bad_pretty_record_are_not_records() {
    let (folder, records) = (Folder::new(), &customers()[..3]);
    let whole = pretty(&records[1..2]);
    for bad in [
        whole.replacen("\": ", "\" ", 1),
        whole.replacen(",\n", "\n", 1),
        whole[..whole.find("\"name").unwrap()].trim_end().to_owned() + "\n",
    ] {
        let text = pretty(&records[..1]) + &bad + &pretty(&records[2..]);
        let run = folder.pipe("encode --format jsonl --dim 16 --keep .id --skip-invalid", text).ok();
        assert_eq!(
            Value::from_iter(run.lines().iter().map(|line| line["fields"]["id"].clone())),
            json!(["c-0001", "c-0003"])
        );
    }
}

#[test]
fn several_inputs_are_named_in_the_rows_file() {
    let folder = Folder::new();
    folder.write("a.jsonl", "{\"id\":1}");
    folder.write("b.json", "[\n{\"id\":2},\n\n{\"id\":3}]");
    folder.ok("encode a.jsonl b.json -o out.csv --keep .id");
    let expected = [
        json!({"file": "a.jsonl", "line": 1, "fields": {"id": 1}}),
        json!({"file": "b.json", "line": 2, "index": 0, "fields": {"id": 2}}),
        json!({"file": "b.json", "line": 4, "index": 1, "fields": {"id": 3}}),
    ];
    assert_eq!(folder.lines("out.csv.rows.jsonl"), expected);
}

/// Each read below would wait for ever if the row, or the error, waited for more input.
#[test]
fn rows_come_out_as_records_arrive() {
    let folder = Folder::new();
    let mut child = folder.command("encode --dim 16").spawn().unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for record in ["{\"a\":1}\n", "{\n  \"a\": [\n    2\n  ]\n}\n", "\"text\"\n"] {
        stdin.write_all(record.as_bytes()).unwrap();
        assert_eq!(stdout.next().unwrap().unwrap().split(',').count(), 16);
    }
    stdin.write_all(b"oops\n").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}
