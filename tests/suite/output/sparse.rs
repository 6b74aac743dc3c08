//! The sparse formats.

use jsonvec::SparseRows;
use serde_json::Value;

use crate::support::*;

type Entries = Vec<Vec<(u32, f32)>>;

fn entries(rows: &SparseRows) -> Entries {
    rows.iter().map(|row| row.indices.iter().copied().zip(row.values.iter().copied()).collect()).collect()
}

/// The header and the array of a member of an `.npz`, whose checksum and alignment are checked.
fn member<'a>(npz: &'a [u8], name: &str) -> (String, &'a [u8]) {
    let archive = rawzip::ZipArchive::from_slice(npz).unwrap();
    let mut entries = archive.entries().map(Result::unwrap);
    let entry = entries.find(|entry| entry.file_path().as_ref() == name.as_bytes()).unwrap();
    let (start, end) = archive.get_entry(entry.wayfinder()).unwrap().compressed_data_range();
    let npy = &npz[start as usize..end as usize];
    assert_eq!(crc32fast::hash(npy), entry.crc32());
    assert_eq!(start % 64, 0);
    (String::from_utf8_lossy(&npy[..128]).into_owned(), &npy[128..])
}

fn numbers<T: npyz::Deserialize>(npz: &[u8], name: &str) -> Vec<T> {
    let (_, array) = member(npz, name);
    let start = array.as_ptr() as usize - npz.as_ptr() as usize - 128;
    let values = npyz::NpyFile::new(&npz[start..]).unwrap().into_vec().unwrap();
    assert_eq!(size_of_val(&values[..]), array.len());
    values
}

pub(super) fn read_npz(npz: &[u8], dim: usize) -> Entries {
    let (header, format) = member(npz, "format.npy");
    assert!(header.contains("'|S3'") && format == b"csr");
    let data: Vec<f32> = numbers(npz, "data.npy");
    let indices: Vec<i32> = numbers(npz, "indices.npy");
    let indptr: Vec<i64> = numbers(npz, "indptr.npy");
    assert_eq!(numbers::<i64>(npz, "shape.npy"), [indptr.len() as i64 - 1, dim as i64]);
    let entry = |at: i64| (indices[at as usize] as u32, data[at as usize]);
    indptr.windows(2).map(|range| (range[0]..range[1]).map(entry).collect()).collect()
}

fn read_jsonl(line: &Value) -> Vec<(u32, f32)> {
    let indices: Vec<u32> = serde_json::from_value(line["indices"].clone()).unwrap();
    let values: Vec<f32> = serde_json::from_value(line["values"].clone()).unwrap();
    assert_eq!(indices.len(), values.len());
    indices.into_iter().zip(values).collect()
}

fn read_svmlight(line: &str) -> Vec<(u32, f32)> {
    let pairs = line.split(' ').skip(1).map(|pair| pair.split_once(':').unwrap());
    pairs.map(|(index, value)| (index.parse::<u32>().unwrap() - 1, value.parse().unwrap())).collect()
}

#[test]
fn every_sparse_format_holds_the_same_rows() {
    let folder = Folder::new();
    // The last record has nothing to encode.
    let records: Vec<&str> = CUSTOMERS.lines().chain(CUSTOMERS.lines()).chain([r#"{"id": 1}"#]).collect();
    folder.write("in.jsonl", records.join("\n"));
    for settings in ["--preset sparse", "--dim 100"] {
        let flags = format!("{settings} --exclude .id");
        let encoder = encoder(&flags);
        let expected = entries(&encoder.encode_sparse(&records).unwrap());
        assert!(expected[0].len() > 10 && expected[600].is_empty());
        let run = |output: &str| folder.ok(&format!("encode in.jsonl {flags} {output}"));
        run("-o rows.npz --threads 3");
        assert!(read_npz(&folder.read("rows.npz"), encoder.dim()) == expected, "{settings}");
        assert!(run("--format npz --threads 1").stdout == folder.read("rows.npz"));
        assert!(run("--format jsonl --sparse").lines().iter().map(read_jsonl).eq(expected.clone()));
        assert!(run("--format svmlight").text().lines().map(read_svmlight).eq(expected));
    }
}

#[test]
fn rows_of_dense_matrices_can_be_written_sparsely() {
    let folder = encoded("--binding dense --dim 32");
    folder.ok("encode customers.jsonl --model v.npy.meta.json -o v.npz");
    let values = |row: Vec<(u32, f32)>| row.into_iter().map(|(_, value)| value).collect::<Vec<_>>();
    assert!(read_npz(&folder.read("v.npz"), 32).into_iter().map(values).eq(folder.matrix("v.npy")));
}

#[test]
fn no_records_make_a_matrix_of_no_rows() {
    assert!(read_npz(&Folder::new().pipe("encode --format npz --dim 64", "").ok().stdout, 64).is_empty());
}

#[test]
fn very_wide_rows_are_never_written_in_full() {
    let folder = Folder::new();
    for output in ["-o v.npy", "-o v.csv", "--format raw"] {
        folder.run(&format!("encode customers.jsonl --preset sparse {output}")).fails(2, "write npz, svmlight");
    }
    assert!(folder.files().is_empty());
    assert_eq!(read_jsonl(&folder.pipe("encode --preset sparse", r#"{"a": true}"#).ok().lines()[0]).len(), 1);
    folder.ok("encode customers.jsonl --preset sparse --dim 1024 -o v.npy");
}

#[test]
fn choices_that_a_format_cannot_honour_are_refused() {
    for (flags, cause) in [
        ("-o v.npy --sparse", "npy holds only dense rows"),
        ("-o v.npz --dtype f16", "--dtype f16 is for dense vectors"),
        ("-o v.npz --compress", "--compress is only for parquet"),
        ("-o v.npy --label .churned", "--label is only for svmlight"),
    ] {
        Folder::new().run(&format!("encode customers.jsonl {flags}")).fails(2, cause);
    }
}

#[test]
fn an_svmlight_label_starts_the_line_and_stays_out_of_the_row() {
    let folder = Folder::new();
    let records = ["true", "false", "-2.5", "\"7\""].map(|label| format!("{{\"y\":{label},\"x\":\"a\"}}\n")).concat();
    folder.pipe("encode -o v.svm --label .y", &records).ok();
    let unlabelled = folder.pipe("encode --format svmlight", r#"{"x":"a"}"#).ok();
    let row = unlabelled.text().strip_prefix('0').unwrap();
    let expected = ["1", "0", "-2.5", "7"].map(|label| format!("{label}{row}")).concat();
    assert_eq!(String::from_utf8(folder.read("v.svm")).unwrap(), expected);
    assert_eq!(folder.files(), ["v.svm", "v.svm.meta.json"]);
    // The metadata remembers to leave the label out.
    assert_eq!(
        folder.pipe("encode --format svmlight --model v.svm.meta.json", &records).text(),
        unlabelled.text().repeat(4)
    );
    for (bad, cause) in
        [(r#"{"y":"spam"}"#, r#"line 5: the --label is "spam""#), ("{}", "line 5: the --label is absent")]
    {
        folder.pipe("encode -o v.svm --label .y", format!("{records}{bad}")).fails(1, cause);
    }
}
