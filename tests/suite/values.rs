//! What the default preset promises about values.

use crate::support::*;

/// The first record is nearer to the second than to the third, by a clear margin.
#[track_caller]
fn nearer(a: &str, near: &str, far: &str) {
    let (near_cosine, far_cosine) = (similarity("", a, near), similarity("", a, far));
    assert!(near_cosine > far_cosine + 0.02, "{a}: {near} is at {near_cosine} and {far} at {far_cosine}");
}

#[track_caller]
fn same(records: &[&str]) {
    for other in &records[1..] {
        assert!(row("", records[0]) == row("", other), "{} and {other} differ", records[0]);
    }
}

#[track_caller]
fn between(low: f64, high: f64, a: &str, b: &str) {
    let cosine = similarity("", a, b);
    assert!((low..high).contains(&cosine), "{a} and {b} are at {cosine}");
}

#[track_caller]
fn unrelated(a: &str, b: &str) {
    between(-0.05, 0.05, a, b);
}

#[test]
fn repeats_add_in_quadrature() {
    let text = format!("\"{}egg\"", "salt ".repeat(9));
    let ratio = similarity("", &text, "\"salt\"") / similarity("", &text, "\"egg\"");
    assert!((ratio - 3.0).abs() < 1e-4, "{ratio}");
    let four = row("--field .=set --normalize none", r#"["a","a","a","a"]"#);
    assert!((length(&four) - 2.0).abs() < 1e-5);
}

#[test]
fn objects() {
    same(&[r#"{"a":1,"b":"x"}"#, r#"{"b":"x","a":1}"#, r#"{"a":{"z":2},"b":"x","a":1}"#, r#"{"\u0061":1,"b":"x"}"#]);
    same(&["{\"caf\u{e9}\":1}", "{\"cafe\u{301}\":1}"]);
    unrelated(r#"{"a":"x"}"#, r#"{"A":"x"}"#);
    unrelated(r#"{"a.b":1}"#, r#"{"a":{"b":1}}"#);
    between(0.7, 0.71, "{\"\u{e9}\":\"x\",\"e\u{301}\":\"y\"}", "{\"\u{e9}\":\"x\"}");
}

#[test]
fn arrays_are_sets_and_sequences() {
    between(0.89, 0.91, r#"["salt","egg"]"#, r#"["egg","salt"]"#);
    between(0.45, 0.6, "[-73.9,40.7]", "[40.7,-73.9]");
    between(0.85, 0.95, r#"[[[["deep"]]]]"#, r#"[[[[null,"deep"]]]]"#);
    between(0.5, 0.99, "[[1,2],[3,4]]", "[[1,3],[2,4]]");
    nearer(r#"[["a"],["b"]]"#, r#"[["a"],["b"]]"#, r#"[["a","b"]]"#);
}

#[test]
fn strings() {
    same(&[r#""Straße Café""#, "\" STRASSE cafe\u{301}\\n\"", "\"ｓｔｒａｓｓｅ\u{a0}caf\u{ad}é\u{a0}\""]);
    same(&[r#""New York""#, r#""New \t York\u0000""#, r#""New\r\nYork""#, r#""New\u2028York""#]);
    for (a, b) in [("A+", "A-"), ("C++", "C#"), ("<=50K", ">50K"), ("New York", "York New")] {
        between(0.5, 0.95, &format!("{a:?}"), &format!("{b:?}"));
    }
    between(0.2, 0.9, r#""東京都に住む""#, r#""東京都で働く""#);
    between(0.2, 0.9, r#""ฉันรักกรุงเทพ""#, r#""กรุงเทพร้อน""#);
    unrelated(r#""""#, r#""?!""#);
    unrelated(r#""123e4567-e89b-12d3-a456-426614174000""#, r#""123e4567-e89b-12d3-a456-426614174001""#);
    between(0.6, 0.8, r#""Patient/123e4567-e89b-12d3-a456-426614174000""#, r#""123E4567-e89b-12d3-a456-426614174000""#);
    assert!(
        (length(&row("--dim 65536 --normalize none", r#""a b c d e f g h i j k l m n o p q""#))
            - 17f64.powf(0.375) * 1.01f64.sqrt())
        .abs()
            < 1e-3
    );
}

#[test]
fn numbers() {
    same(&["12", "12.0", "1.2e1", "\"12\"", "\" 12\u{a0}\""]);
    same(&["0", "-0", "-0.0", "0e5"]);
    same(&["1.1", "\"1.1\""]);
    same(&["18446744073709551615", "\"18446744073709551615\""]);
    nearer("5", "5.001", "6");
    nearer("100", "110", "1000");
    nearer("100", "1000", "-100");
    nearer("1e-6", "1.01e-6", "1e-9");
    nearer("1e-6", "1.01e-6", "-1e-6");
    nearer("0", "0.01", "10");
    nearer("40.7128", "40.7130", "40.76");
    between(0.9, 0.99, "9007199254740993", "9007199254740992");
    between(0.9, 0.99, "\"1.10\"", "\"1.1\"");
    unrelated("\"007\"", "7");
    for number in ["0", "7", "-0.3", "1.7976931348623157e308", "5e-324"] {
        assert!((length(&row("--dim 65536 --normalize none", number)) - 0.8).abs() < 1e-4, "{number}");
    }
}

#[test]
fn times() {
    let quoted = |texts: &[&str]| same(&texts.iter().map(|text| &*format!("\"{text}\"").leak()).collect::<Vec<_>>());
    quoted(&["2024-01-31", "2024/01/31", "31 Jan 2024", "January 31st, 2024", "31-JAN-2024", "2024-1-31T00:00Z"]);
    quoted(&[
        "2024-01-31 10:00",
        "2024-01-31T10:00:00.000Z",
        "2024-01-31T05:00:00-05:00",
        "2024-01-31 10:00:00+00",
        "20240131T100000Z",
        "Wed, 31 Jan 2024 10:00:00 GMT",
        "31/Jan/2024:11:00:00 +0100",
        "Jan 31, 2024, 10:00\u{202f}AM",
    ]);
    nearer("\"2024-01-31\"", "\"2024-02-01\"", "\"2024-09-30\"");
    nearer("\"2024-01-31\"", "\"2024-09-30\"", "\"1984-01-31\"");
    nearer("\"2024-01-31 10:00\"", "\"2024-01-31 10:02\"", "\"2024-01-31 10:50\"");
    nearer("\"2020-01-01 10:00\"", "\"1950-01-04 10:30\"", "\"1950-01-05 22:00\"");
    for text in ["\"2024-02-30\"", "\"31/01/2024\"", "\"2024-01-31 25:00\""] {
        assert!(row("", text) == row("--field .=text", text), "{text}");
    }
}

#[test]
fn ambiguous_dates_get_one_message_for_each_field() {
    let records =
        "{\"a\":[\"01/02/2024\",\"3.4.2024\"],\"b\":\"12-11-24 10:00\",\"version\":\"1.2.10\"}\n".repeat(2000);
    let stderr = Folder::new().pipe("encode -q --dim 16", records).ok().stderr;
    assert_eq!(stderr.lines().count(), 2, "{stderr}");
    assert!(stderr.contains("--field '.a[]=time:%d/%m/%Y'") && stderr.contains("--field '.b=time"), "{stderr}");
}

#[test]
fn literals() {
    let literals = ["true", "false", "null", "\"yes\""];
    for (at, a) in literals.iter().enumerate() {
        assert!((length(&row("", a)) - 1.0).abs() < 1e-6);
        literals[..at].iter().for_each(|b| unrelated(a, b));
    }
    same(&["[null]", "[NaN]", "[Infinity]", "[-Infinity]", "[1e999]", "[-1e999]"]);
    same(&[r#""a\ufffdb""#, r#""a\ud800b""#, r#""a\uDC00b""#]);
    between(0.9, 0.99, r#"{"a":"x","b":null}"#, r#"{"a":"x"}"#);
}

#[test]
fn match_preset_sees_through_spelling_and_keys() {
    let alike = |flags, a, b| similarity(flags, a, b);
    let (a, b) = (r#"{"name":"Sony PS-LX350 turntable"}"#, r#"{"title":"sony pslx350 turntabel"}"#);
    assert!(alike("--preset match", a, b) > 0.7 && alike("", a, b).abs() < 0.05);
    assert!(alike("--preset match", "\"19151111\"", "\"19151112\"") > 0.5);
}
