//! The dense formats, and their precisions.

use jsonvec::input::Input;

use crate::support::*;

#[test]
fn every_format_holds_the_same_rows() {
    let folder = Folder::new();
    for flags in ["--dim 100", "--dim 1024 --dtype f16", "--dim 130 --normalize none --weight .=0.000001"] {
        folder.ok(&format!("encode customers.jsonl -o out.NPY {flags}"));
        let (rows, npy) = (folder.matrix("out.NPY"), folder.read("out.NPY"));
        let run = |format: &str| folder.ok(&format!("encode customers.jsonl {flags} {format}"));
        let parse = |line: &str| line.split(',').map(|x| x.parse().unwrap()).collect::<Vec<f32>>();
        assert_eq!(rows.len(), 300);
        assert!(run("").text().lines().map(parse).eq(rows.clone()));
        let vector = |line: &str| parse(line.split_once("\"vector\":[").unwrap().1.strip_suffix("]}").unwrap());
        assert!(run("--format jsonl").text().lines().map(vector).eq(rows.clone()));
        assert!(run("--format raw").stdout == npy[128..] && run("--format npy").stdout == npy);
    }
    folder.pipe("encode --dtype f16 --normalize none --weight .=1000000", "1").fails(1, "too large for --dtype f16");
}

#[test]
fn many_small_records_on_one_line_keep_their_order() {
    let (folder, records) = (Folder::new(), (0..5000).map(|at| format!("[{at}]")).collect::<Vec<_>>());
    folder.pipe("encode -o out.npy --dim 4096 --threads 3", records.concat()).ok();
    assert!(
        folder.matrix("out.npy").concat() == encoder("--dim 4096").encode_batch(&records).unwrap().as_slice().unwrap()
    );
}

#[test]
fn small_integers_are_each_row_scaled_and_rounded() {
    let folder = Folder::new();
    folder.write("in.jsonl", format!("{CUSTOMERS}{{\"id\":1}}"));
    let flags = "encode in.jsonl --exclude .id --dim 200";
    folder.ok(&format!("{flags} -o exact.npy"));
    folder.ok(&format!("{flags} -o small.npy --dtype i8"));
    let npy = folder.read("small.npy");
    assert!(String::from_utf8_lossy(&npy[..128]).contains("'|i1'"));
    let small: Vec<f32> = npy[128..].iter().map(|&byte| f32::from(byte as i8)).collect();
    assert_eq!(small.len(), 301 * 200);
    for (exact, small) in folder.matrix("exact.npy").iter().zip(small.chunks(200)) {
        let largest = exact.iter().fold(f32::MIN_POSITIVE, |largest, value| value.abs().max(largest));
        assert!(exact.iter().zip(small).all(|(exact, small)| (exact / largest * 127.0 - small).abs() <= 1.0));
    }
    let csv = folder.ok(&format!("{flags} --dtype i8"));
    assert!(csv.text().lines().flat_map(|line| line.split(',')).map(|x| x.parse::<f32>().unwrap()).eq(small));
}

#[test]
fn rounding_errors_of_equal_values_cancel() {
    let run = |dtype: &str| {
        let flags = "--dim 8192 --weight .big=3.3";
        let record = r#"{"big": true, "words": "a b c d e f g h i j k l"}"#;
        let csv = Folder::new().pipe(&format!("encode {flags} --dtype {dtype}"), record).ok();
        csv.text().trim().split(',').map(|x| x.parse::<f32>().unwrap().abs()).collect::<Vec<_>>()
    };
    let exact = run("f32");
    let scale = 127.0 / exact.iter().copied().fold(0.0, f32::max);
    let mut errors = std::collections::HashMap::<u32, f32>::new();
    for (exact, small) in exact.iter().zip(run("i8")) {
        *errors.entry(exact.to_bits()).or_default() += small - exact * scale;
    }
    assert!(errors.len() > 2 && errors.values().all(|error| error.abs() <= 0.51), "{errors:?}");
}

#[test]
fn a_sink_gets_the_rows_that_a_file_does() {
    let folder = encoded("");
    let input = Input { threads: 3, ..Input::file(folder.path("customers.jsonl")) };
    let mut rows = Vec::new();
    let summary = jsonvec::run::encode_into(&encoder("--keep .id"), &input, &[], &mut rows, &()).unwrap();
    assert_eq!(summary.rows, 300);
    assert!(rows == folder.matrix("v.npy").concat());
    let mistyped = jsonvec::Encoder::new(&options("--exclude .chruned")).unwrap();
    let mistyped = jsonvec::run::encode_into(&mistyped, &input, &[], &mut rows, &());
    assert!(mistyped.unwrap_err().to_string().contains("did you mean"));
}
