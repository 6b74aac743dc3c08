//! The named columns of a table, and its absent numbers, in every format.

use jsonvec::Encoder;
use serde_json::json;

use crate::support::*;

/// A row with `None` for each absent number, which unlike NaN equals itself.
type Row = Vec<Option<f32>>;

fn present(value: f32) -> Option<f32> {
    (!value.is_nan()).then_some(value)
}

/// A folder with `in.jsonl` and its `model.json`, the names of the columns, and the rows.
fn fitted() -> (Folder, Vec<String>, Vec<Row>) {
    let folder = Folder::new();
    let records = lines(60, |at| match at % 3 {
        0 => json!({"=cmd(), \"x\"": at, "colour": "red"}),
        _ => json!({"age": at, "line": -0.5 * at as f64, "colour": "blue"}),
    });
    folder.write("in.jsonl", &records);
    folder.ok("fit in.jsonl --preset table -o model.json");
    let encoder = Encoder::load(folder.path("model.json")).unwrap();
    let names = encoder.columns().unwrap().iter().map(|column| column.name.clone()).collect();
    let encode = |record| encoder.encode(record).unwrap().into_iter().map(present).collect();
    let rows: Vec<Row> = records.lines().map(encode).collect();
    assert!(rows[0].contains(&None) && rows[0].contains(&Some(0.0)));
    (folder, names, rows)
}

#[test]
fn text_and_matrices_keep_absent_numbers_apart_from_zeros() {
    let (folder, names, rows) = fitted();
    let run = |flags: &str| folder.ok(&format!("encode in.jsonl --model model.json {flags}"));

    let csv = run("").stdout;
    let mut reader = csv::Reader::from_reader(&csv[..]);
    assert_eq!(reader.headers().unwrap(), &names);
    assert!(!names.iter().any(|name| name.starts_with(['=', '+', '-', '@'])));
    assert_eq!(reader.deserialize().collect::<Result<Vec<Row>, _>>().unwrap(), rows);

    let vectors = column(&run("--format jsonl").lines(), "/vector");
    assert_eq!(serde_json::from_value::<Vec<Row>>(vectors).unwrap(), rows);

    run("-o v.npz");
    let filled = super::sparse::read_npz(&folder.read("v.npz"), names.len()).into_iter().map(|entries| {
        let mut row = vec![Some(0.0); names.len()];
        entries.into_iter().for_each(|(index, value)| row[index as usize] = present(value));
        row
    });
    assert_eq!(Vec::from_iter(filled), rows);
    let absent = rows.iter().flatten().filter(|value| value.is_none()).count();
    assert_eq!(run("--format svmlight").text().matches(":nan").count(), absent);

    let columns = folder.metadata("v.npz.meta.json")["output"]["columns"].take();
    assert_eq!(column(columns.as_array().unwrap(), "/name"), json!(names));
    assert!(columns.as_array().unwrap().iter().any(|column| column["field"] == ".age"));
    folder.run("encode in.jsonl --model model.json -o v.npy --dtype i8").fails(2, "not for a table's columns");
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_has_a_column_for_each_name() {
    use arrow_array::cast::AsArray;
    use arrow_array::types::Float32Type;

    let (folder, names, rows) = fitted();
    folder.ok("encode in.jsonl --model model.json -o v.parquet --show .age");
    let table = super::parquet::read(&folder);
    assert_eq!(super::parquet::names(&table)[2..], names);
    for (at, name) in names.iter().enumerate() {
        assert!(table[name].as_primitive::<Float32Type>().iter().eq(rows.iter().map(|row| row[at])), "{name}");
    }
}
