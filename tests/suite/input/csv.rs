//! A row of a table is the JSON object that it stands for.

use serde_json::{Value, json};

use super::{gzip, ids};
use crate::support::*;

const CLEAN: &str = "id,name,price,stock,ok\n\
                     1,\"Nail, 5\"\"\",1.25,1200,true\n\
                     2,\"Two\nlines\",1234.5,,false\n\
                     3,Öl,-0.125,7,\n";

fn clean_records() -> Value {
    json!([
        {"id": 1, "name": "Nail, 5\"", "price": 1.25, "stock": 1200, "ok": true},
        {"id": 2, "name": "Two\nlines", "price": 1234.5, "ok": false},
        {"id": 3, "name": "Öl", "price": -0.125, "stock": 7},
    ])
}

/// Checks the records that a file gives, and that their rows are those of the same records as JSON.
#[track_caller]
fn assert_reads(name: &str, bytes: impl AsRef<[u8]>, records: &Value) {
    let folder = Folder::new();
    folder.write(name.split(' ').next().unwrap(), &bytes);
    folder.write("same.json", records.to_string());
    let encode = |input| folder.ok(&format!("encode {input} --format jsonl --dim 64 --show .")).lines();
    let rows = encode(name);
    assert_eq!(&column(&rows, "/fields/."), records, "{}", String::from_utf8_lossy(bytes.as_ref()));
    assert!(rows.iter().all(|row| row["vector"].is_array()));
    assert_eq!(column(&rows, "/vector"), column(&encode("same.json"), "/vector"));
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_records() {
    let german =
        "id;name;price;stock;ok\n1;\"Nail, 5\"\"\";1,25;1.200;TRUE\n2;\"Two\nlines\";1.234,5;;FALSE\n3;Öl;-0,125;7;\n";
    let tabs = "id\tname\tprice\tstock\tok\n1\tNail, 5\"\t1.25\t1200\tTrue\n2\t\"Two\nlines\"\t1234.5\t\tFalse\n3\tÖl\t-0.125\t7\t\n";
    let (head, tail) = CLEAN.split_at(CLEAN.find("3,Öl").unwrap());
    for text in [
        CLEAN.into(),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        format!("\n,,,,\n{head}\n,,,,\n  \n{tail}\n"),
        format!("Stock list\n{CLEAN}"),
        format!("Stock list,,,,\nas of May, 2024\n\n{CLEAN}"),
        format!("{head}\u{feff}id,name,price,stock,ok\n{tail}"),
        CLEAN.replace("ok\n", "ok,,\n").replace("true\n", "true,\n"),
        CLEAN.replace("1.25", "\"1,25\"").replace("1234.5", "\"1234,5\"").replace("-0.125", "\"-0,125\""),
        CLEAN.replace("id,name,price,stock,ok", "id , name , price , stock , ok").replace("Öl,", " Öl , "),
        german.into(),
        format!("sep=;\r\n{german}"),
        format!("Bestand, Mai\n\n{german}"),
        tabs.into(),
        tabs.replace('\t', "|"),
    ] {
        assert_reads("a.csv", text, &clean_records());
    }
    assert_reads("a.TSV.gz", gzip(tabs.as_bytes()), &clean_records());
    assert_reads("a.txt --input-format csv", CLEAN, &clean_records());
}

#[test]
fn a_cell_is_a_number_only_if_json_would_write_it_so() {
    let cells = [
        ("0", json!(0)),
        ("-12", json!(-12)),
        ("2.5e3", json!(2500.0)),
        ("18446744073709551615", json!(u64::MAX)),
        ("007", json!("007")),
        ("+4930123", json!("+4930123")),
        ("1e999", json!("1e999")),
        ("1.2.3", json!("1.2.3")),
        ("-", json!("-")),
        ("2024-01-31", json!("2024-01-31")),
        ("Trueish", json!("Trueish")),
        ("null", json!("null")),
        (" a\\b ", json!(" a\\b ")),
        ("\"[1, 2]\"", json!("[1, 2]")),
        ("\"1,2\"", json!("1,2")),
        ("\"1,2,3\"", json!("1,2,3")),
    ];
    let rows: String = cells.iter().map(|(cell, _)| format!("0,{cell}\n")).collect();
    assert_reads("a.csv", format!(",v.w\n{rows}"), &cells.map(|(_, value)| json!({"": 0, "v.w": value})).into());
    assert_reads("a.csv", "name\nname\nAda\n", &json!([{"name": "name"}, {"name": "Ada"}]));
    assert_reads("a.csv --input-format csv2", "a;b\n1,234;1.234\n", &json!([{"a": 1.234, "b": 1234}]));
    let quoted = json!([{"a": "\"Weird\" Al", "b": 1}, {"a": "\"Open", "b": 2}, {"a": "5\"", "b": 3}]);
    assert_reads("a.tsv", "a\tb\n\"Weird\" Al\t1\n\"Open\t2\n5\"\t3\n", &quoted);
}

#[test]
fn what_is_ambiguous_gets_its_place_and_cause() {
    let folder = Folder::new();
    for (bytes, message) in [
        (&b"a,b,c\n1,2,3\n4,5\n"[..], "line 3, column 1: the row has 2 cells and the header has 3"),
        (b"a,b\n1,2\n3,4,5\n", "line 3, column 1: the row has 3 cells"),
        (b"a,b,a\n1,2,3\n", "two columns named \"a\""),
        (b"a,,,b\n1,,2,3\n", "a column that the header does not name"),
        (b"1,2\n3,4\n", "no header"),
        (b"tags\na;b\nc;d\n", "a title or a header"),
        (b"a;b\nx;1,234\n", "1,234 in the column \"b\" may have decimals or thousands"),
        (b"a,b\n\"x,1\ny,2\n\"z\",3\n", "line 2, column 1: the quote that opens this cell is not closed"),
        (b"\"a,b\n1,2\n", "not closed"),
        (b"a,b\n\"x \"y\" z\",1\n", "must be doubled"),
        (b"a,b\n1,\"cut", "cut off"),
        (b"a,b\ncaf\xe9,1\n", "Latin-1"),
        (b"{\"a\":1,\"b\":2}\n", "--input-format json"),
    ] {
        folder.write("a.csv", bytes);
        folder.run("encode a.csv -o v.npy").fails(1, message);
    }
    folder.write("a.csv", "id,b\n1,x\nragged\n9,\"x \"y\" z\"\n2,x\n");
    assert_eq!(ids(&folder, "a.csv --skip-invalid"), json!([1, 2]));
    folder.write("a.csv", "id,b\n1,x\n9,\"open\n2,x\n3,\"y\"\n");
    folder.run("encode a.csv -o v.npy --skip-invalid").fails(1, "uncertain");
}

#[test]
fn a_long_table_serves_every_command_as_its_json_does() {
    let (folder, mut random) = (Folder::new(), Random::new(1));
    let mut table = "id,kind,text,size\n".to_owned();
    let records = lines(4000, |id| {
        let kind = random.pick(&["a", "b", "c"]);
        let text = random.pick(&["plain", "a, b", "\"\"", "two\n\"lines\",\n", "東京"]);
        let size = random.below(1000) as f64 / 8.0 + 0.0625;
        table += &format!("{id},{kind},\"{}\",{size}\n", text.replace('"', "\"\""));
        json!({"id": id, "kind": kind, "text": text, "size": size})
    });
    for command in [
        "encode --format raw --dim 32",
        "encode --format raw --dim 32 --group-by .kind --rows /dev/null",
        "fit --label .kind",
    ] {
        let from_table = folder.pipe(&format!("{command} --input-format csv"), &table).ok().stdout;
        assert!(!from_table.is_empty() && from_table == folder.pipe(command, &records).ok().stdout, "{command}");
    }
}
