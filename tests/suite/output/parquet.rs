//! Parquet output, read back by the parquet crate. The Python package's tests read it with other programs.

use std::fs::File;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int8Type, Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::json;

use crate::support::*;

fn open(folder: &Folder) -> ParquetRecordBatchReaderBuilder<File> {
    ParquetRecordBatchReaderBuilder::try_new(File::open(folder.path("v.parquet")).unwrap()).unwrap()
}

pub(super) fn read(folder: &Folder) -> RecordBatch {
    open(folder).with_batch_size(usize::MAX).build().unwrap().next().unwrap().unwrap()
}

pub(super) fn names(table: &RecordBatch) -> Vec<String> {
    table.schema().fields().iter().map(|field| field.name().clone()).collect()
}

fn strings<'a>(table: &'a RecordBatch, name: &str) -> Vec<Option<&'a str>> {
    table[name].as_string::<i32>().iter().collect()
}

#[test]
fn vectors_are_those_of_npy() {
    let folder = Folder::new();
    for (flags, compress) in [("--dim 100", ""), ("--dim 100", "--compress"), ("--dim 100 --dtype i8", "")] {
        let raw = folder.ok(&format!("encode customers.jsonl --format raw {flags}")).stdout;
        folder.ok(&format!("encode customers.jsonl -o v.parquet {flags} {compress}"));
        let table = read(&folder);
        assert_eq!(names(&table), ["line", "vector"]);
        let values = table["vector"].as_fixed_size_list().values();
        let bytes = match values.as_primitive_opt::<Int8Type>() {
            Some(integers) => integers.values().inner(),
            None => values.as_primitive::<Float32Type>().values().inner(),
        };
        assert!(bytes.as_slice() == raw, "{flags} {compress}");
    }
}

#[test]
fn sparse_rows_are_two_lists() {
    let folder = Folder::new();
    folder.ok("encode customers.jsonl -o v.parquet --preset sparse");
    let expected = encoder("--preset sparse").encode_sparse(&Vec::from_iter(CUSTOMERS.lines())).unwrap();
    let table = read(&folder);
    assert_eq!(names(&table), ["line", "indices", "values"]);
    let indices = table["indices"].as_list::<i32>();
    assert!(indices.value_offsets()[1..].iter().map(|&end| end as usize).eq(expected.ends));
    assert!(indices.values().as_primitive::<Int32Type>().values().iter().map(|&at| at as u32).eq(expected.indices));
    assert!(table["values"].as_list::<i32>().values().as_primitive::<Float32Type>().values()[..] == expected.values);
}

#[test]
fn row_groups_share_one_type_and_each_has_its_middle_in_the_file() {
    let folder = Folder::new();
    let records = lines(9000, |at| json!({"id": if at == 8999 { json!("last") } else { json!(at) }, "n": at}));
    folder.pipe("encode -o v.parquet --keep .id", &records).ok();
    let reader = open(&folder);
    assert_eq!(reader.metadata().num_row_groups(), 3);
    for group in reader.metadata().row_groups() {
        let middle = group.column(0).byte_range().0 + group.compressed_size() as u64 / 2;
        assert!(middle < folder.path("v.parquet").metadata().unwrap().len());
    }
    let table = read(&folder);
    assert_eq!(strings(&table, "id")[8998..], [Some("8998"), Some("\"last\"")]);
    let expected = encoder("--exclude .id").encode_batch(&Vec::from_iter(records.lines())).unwrap();
    let values = table["vector"].as_fixed_size_list().values().as_primitive::<Float32Type>();
    assert!(values.values()[..] == *expected.as_slice().unwrap());
}

#[test]
fn no_two_columns_differ_only_in_case() {
    let folder = Folder::new();
    folder
        .write("in.json", r#"[{"id": "a", "ID": "b", "Id": "c", "É": "d", "é": "e", "Line": "f", "index": "g"}, {}]"#);
    let carried = "--keep .id --keep .ID --show .Id --keep .É --keep .é --keep .Line --keep .index --show .";
    folder.ok(&format!("encode in.json -o v.parquet {carried}"));
    let table = read(&folder);
    let expected = "line index id kept_ID É kept_é kept_Line kept_index kept_kept_Id record vector";
    assert_eq!(names(&table).join(" "), expected);
    assert_eq!(strings(&table, "kept_ID"), [Some("b"), None]);
    assert_eq!(table["index"].as_primitive::<Int64Type>().values()[..], [0, 1]);
    assert_eq!(table["record"].null_count(), 0);
}

#[test]
fn the_metadata_is_in_the_footer_and_nothing_lies_beside_the_file() {
    let folder = Folder::new();
    folder.write("v.parquet.meta.json", "older");
    folder.ok("encode customers.jsonl -o v.parquet --keep .id --dim 64 --seed 3");
    assert_eq!(folder.files(), ["v.parquet"]);
    let again = folder.ok("encode customers.jsonl --model v.parquet").stdout;
    assert!(again == folder.ok("encode customers.jsonl --exclude .id --dim 64 --seed 3").stdout);
    folder.run("encode customers.jsonl --model v.parquet -o v.parquet").fails(2, "also an input");
    folder.write("cut.parquet", &folder.read("v.parquet")[..1000]);
    folder.run("encode customers.jsonl --model cut.parquet").fails(1, "cut off or damaged");
}
