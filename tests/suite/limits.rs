//! Input just inside each limit works, and input past it is refused.

use std::io::Write;

use jsonvec::input::{MAX_DEPTH, MAX_RECORD_BYTES};

use crate::support::*;

#[test]
fn nesting() {
    let nested = |depth: usize| format!("{{\"a\":{}1{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    let folder = Folder::new();
    folder.pipe("encode --normalize arrays --keep ..[]? --format jsonl --dim 16", nested(MAX_DEPTH)).ok();
    folder.pipe("encode --normalize arrays --dim 16", nested(MAX_DEPTH)).ok();
    folder.pipe("encode", nested(MAX_DEPTH + 1)).fails(1, "limit of 127 levels");
    folder.pipe("encode --records ..x", nested(100_000)).fails(1, "limit of 127 levels");
}

#[test]
fn record_size() {
    let folder = Folder::new();
    let mut child = folder.command("encode").spawn().unwrap();
    let (mut stdin, block) = (child.stdin.take().unwrap(), vec![b'a'; 1 << 20]);
    stdin.write_all(b"{\"a\":\"").unwrap();
    let written = (0..1000).take_while(|_| stdin.write_all(&block).is_ok()).count();
    drop(stdin);
    assert!(String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap().contains("limit of 256 MiB"));
    assert!(written << 20 < MAX_RECORD_BYTES + (16 << 20));
}

#[test]
fn values_in_a_record() {
    let array = |len: usize| format!("{{\"a\":[{}0]}}", "0,".repeat(len));
    let refusal = |len| encoder("--field .a=sequence").encode(array(len)).unwrap_err().to_string();
    assert!(refusal(jsonvec::MAX_PLACES).contains("limit of"));
    assert!(refusal(jsonvec::input::MAX_VALUES).contains("limit of 16000000 values"));
}

#[test]
fn long_arrays_wide_objects_and_long_strings() {
    let join = |part: fn(usize) -> String| (0..200_000).map(part).collect::<Vec<_>>().join(",");
    let array = format!("[{}]", join(|at| format!("{}.5", at % 1000)));
    let object = format!("{{{}}}", join(|at| format!("\"k{at}\":true")));
    let string = format!("\"{}\"", join(|at| format!("é{at}\u{301}")));
    for record in [&array, &object, &string] {
        assert!((length(&row("", record)) - 1.0).abs() < 1e-5);
    }
    assert!((length(&row("--preset mbat --dim 16", &array)) - 1.0).abs() < 1e-5);
    let kept = Folder::new().pipe("encode --format jsonl --records . --keep .[]", &array).ok().lines();
    assert_eq!(kept[0]["fields"]["[]"].as_array().unwrap().len(), 200_000);
}

#[test]
fn dense_binding_points_to_the_default() {
    let folder = Folder::new();
    folder.run("encode customers.jsonl --binding dense --dim 4097").fails(2, "--binding permutation");
    let wide = format!("{{{}}}", (0..600).map(|at| format!("\"k{at}\":1")).collect::<Vec<_>>().join(","));
    folder.pipe("encode --preset mbat", &wide).fails(1, "--binding permutation");
    // The refused record has used none of the budget.
    let encoder = encoder("--preset mbat");
    assert!(encoder.encode(&wide).is_err() && encoder.encode(r#"{"new":1}"#).is_ok());
}

#[test]
fn the_library_returns_errors() {
    let encoder = encoder("");
    assert!(matches!(encoder.encode_into("1", &mut [0.0; 3]), Err(jsonvec::Error::Invalid(_))));
    for bad in [&b""[..], b"{", b"1 2", b"\xff", b"{}{}"] {
        assert!(matches!(encoder.encode(bad), Err(jsonvec::Error::Record { .. })));
    }
    assert!(matches!(encoder.encode_batch(&["1", "2", "x"]), Err(jsonvec::Error::Batch { index: 2, .. })));
    assert_eq!(encoder.encode_batch(&[""; 0]).unwrap().dim(), (0, 1024));
}
