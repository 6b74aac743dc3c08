//! Values as people write them: amounts, times, accents, blanks, and shapes that stand for something simpler.

use jsonvec::settings::{Field, Kind, LeafKind};
use jsonvec::{Encoder, Error, Options};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::support::*;

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

#[track_caller]
fn assert_same(flags: &str, a: &str, b: &str) {
    assert!(row(flags, a) == row(flags, b), "{flags}: {a} and {b} are at {}", similarity(flags, a, b));
}

#[track_caller]
fn assert_near_not_equal(a: &str, b: &str) {
    let cosine = similarity("", a, b);
    assert!((0.8..0.999).contains(&cosine), "{a} and {b} are at {cosine}");
}

#[test]
fn reported_cases_hold() {
    #[derive(Deserialize)]
    struct Case<'a> {
        expect: &'a str,
        #[serde(borrow)]
        records: Vec<&'a RawValue>,
        #[serde(default)]
        args: Vec<String>,
    }
    for line in include_str!("../../fixtures/spellings.jsonl").lines() {
        let case: Case<'_> = serde_json::from_str(line).unwrap();
        let encoder = Encoder::new(&options(&case.args.join(" "))).unwrap();
        let rows: Vec<_> = case.records.iter().map(|record| encoder.encode(record.get()).unwrap()).collect();
        let holds = match case.expect {
            "same" => rows[0] == rows[1],
            "alike" => dot(&rows[0], &rows[1]) >= 0.8,
            "distinct" => dot(&rows[0], &rows[1]) < 0.999,
            "nearer" => dot(&rows[0], &rows[1]) >= dot(&rows[0], &rows[2]) + 0.05,
            other => panic!("unknown expectation {other}"),
        };
        assert!(holds, "{line}");
    }
}

#[test]
fn written_numbers_are_their_values() {
    for (text, number) in [
        ("8,052", "8052"),
        ("1,234,567.25", "1234567.25"),
        ("1.234.567,25", "1234567.25"),
        ("1.234.567", "1234567"),
        ("12,34,567", "1234567"),
        ("1 234 567,5", "1234567.5"),
        ("12\u{a0}500", "12500"),
        ("1'234.50", "1234.5"),
        ("0,125", "0.125"),
        ("19,99", "19.99"),
        ("1234,567", "1234.567"),
        ("−3.5", "-3.5"),
        ("+5", "5"),
        ("-.5", "-0.5"),
        ("(1,200.00)", "-1200"),
        ("1,200.50-", "-1200.5"),
        ("12,75-", "-12.75"),
        ("1E5", "100000"),
        ("6.02e+23", "6.02e23"),
        ("89014103211118510721", "89014103211118510721"),
    ] {
        assert_same("", &quoted(text), number);
    }
}

#[test]
fn a_currency_or_unit_stays_as_a_word() {
    for (text, number) in [
        ("$1,299.00", "1299"),
        ("-$5", "-5"),
        ("$-5", "-5"),
        ("($5.25)", "-5.25"),
        ("R$ 1.234,56", "1234.56"),
        ("EUR 12", "12"),
        ("12,50 €", "12.5"),
        ("1200円", "1200"),
        ("12 %", "12"),
        ("64GB", "64"),
        ("-4 °C", "-4"),
        ("5.4 mmol/L", "5.4"),
        ("80 m²", "80"),
        ("45 minutes", "45"),
    ] {
        assert_near_not_equal(&quoted(text), number);
    }
    assert_same("", &quoted("€12.50"), &quoted("12,50 €"));
    assert!(similarity("", &quoted("1950-"), "-1950") < 0.2);
    assert_same("", &quoted("64GB"), &quoted("64 gb"));
}

#[test]
fn versions_addresses_phones_and_codes_are_text() {
    for text in [
        "1.2.3",
        "10.0.19041",
        "v1.5",
        "2.0rc1",
        "192.168.100.200",
        "10.0.0.1:8080",
        "221B",
        "12 Main St",
        "5th",
        "75001 Paris",
        "+14155552671",
        "+34 612 345 678",
        "612 345 678",
        "555 0100",
        "555.123.4567",
        "(415)",
        "02134",
        "12e345",
        "1234abcd",
        "3-4",
        "1,2,3",
        "5 May",
        "9 pm",
    ] {
        assert!(row("", &quoted(text)) == row("--field .=text", &quoted(text)), "{text}");
    }
}

#[test]
fn integers_of_any_length_stay_distinct() {
    for digits in [20, 40, 300, 400] {
        let [a, b] = ["1", "2"].map(|last| format!("[0,{}{last}]", "7".repeat(digits - 1)));
        assert!(similarity("", &a, &b) < 0.999, "{digits}");
    }
    assert_same("", "100000000000000000000", "1e20");
}

#[test]
fn mixed_decimal_marks_get_one_warning_and_a_kind() {
    let mixed = "{\"price\":\"12,50\"}\n{\"price\":\"8,052\"}\n".repeat(500);
    let stderr = Folder::new().pipe("encode -q --dim 16", &mixed).ok().stderr;
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
    assert!(stderr.contains("--field .price=number:comma"), "{stderr}");
    assert_eq!(Folder::new().pipe("encode -q --dim 16 --field .price=number:comma", &mixed).ok().stderr, "");
    assert_same("--field .=number:comma", "\"8,052\"", "8.052");
    assert_same("--field .=number:comma", "\"8.052\"", "8052");
    assert_same("--field .=number:point", "\"8,052\"", "8052");
}

#[test]
fn a_few_odd_values_get_no_warning() {
    let usual = "{\"title\":\"a film\",\"size\":7,\"price\":\"1.5\"}\n".repeat(5000);
    let odd = "{\"title\":\"11-11-11\",\"size\":\"huge\",\"price\":\"1,5\"}\n".repeat(2);
    for records in [format!("{odd}{usual}"), format!("{usual}{odd}{usual}")] {
        assert_eq!(Folder::new().pipe("encode -q --dim 16 --field .size=number", records).ok().stderr, "");
    }
}

#[test]
fn programs_spellings_of_one_time_are_equal() {
    for text in [
        "Tue Mar 05 14:30:00 +0000 2024",
        "Tue Mar  5 14:30:00 2024",
        "Tue Mar 5 15:30:00 2024 +0100",
        "Tue Mar 05 06:30:00 PST 2024",
        "Tue 05 Mar 2024 02:30:00 PM UTC",
        "Tuesday, 05-Mar-24 14:30:00 GMT",
        "2024-03-05 15:30:00 +0100 CET",
        "2024-03-05 20:15:00 +0545 +0545",
        "2024-03-05 14:30:00.000000000 +0000 UTC m=+0.000012",
        "2024-03-05T14:30Z[UTC]",
        "2024-03-05T23:30:00+09:00[Asia/Tokyo]",
        "Tue Mar 05 2024 09:30:00 GMT-0500 (Eastern Standard Time)",
        "March 5, 2024 at 3:30 PM GMT+1",
        "2024-03-05 23:30 JST",
        "/Date(1709649000000+0100)/",
    ] {
        assert_same("", &quoted(text), "\"2024-03-05T14:30:00Z\"");
    }
    let time = row("", "\"2024-03-05T14:30:00.123456Z\"");
    assert!(row("--field .=time:epoch-us", "1709649000123456") == time);
    assert!(row("--field .=time:epoch-ns", "\"1709649000123456000\"") == time);
}

#[test]
fn a_pattern_reads_each_directive_or_is_refused() {
    for (pattern, text, time) in [
        ("%G-W%V", "2024-W10", "2024-03-04"),
        ("%Y-%U", "2024-09", "2024-03-03"),
        ("%d.%m.%Y/%H:%M%z", "05.03.2024/15:30+01:00", "2024-03-05 14:30"),
        ("%d.%m.%Y/%H:%M%z", "05.03.2024/14:30Z", "2024-03-05 14:30"),
        ("%d.%m.%Y/%H:%M%:z", "05.03.2024/15:30+0100", "2024-03-05 14:30"),
        ("%d/%m/%Y", "31/12/9999", "9999-12-31"),
        ("%s%.f", "1709649000.25", "2024-03-05 14:30:00.25"),
        ("%s%.f", "-1.25", "1969-12-31 23:59:58.75"),
    ] {
        assert!(row(&format!("--field .=time:{pattern}"), &quoted(text)) == row("", &quoted(time)), "{pattern}");
    }
    for preset in ["default", "mbat"] {
        for pattern in ["%Y-W%V", "%Y-%m-%d/%H:%M/%Q", "%Y-%m/%a"] {
            let flags = format!("--preset {preset} --field .a=time:{pattern}");
            assert!(matches!(Encoder::new(&options(&flags)), Err(Error::Invalid(_))), "{flags}");
        }
    }
}

#[test]
fn encoding_1_passes_over_the_fraction_of_a_timestamp() {
    let encoder = Encoder::new(&jsonvec::Options { encoding: Some(1), ..options("--field .=time:%s%.f") }).unwrap();
    let row = |text| encoder.encode(quoted(text)).unwrap();
    assert!(row("1709649000.25") == row("1709649000") && row("1709649000.25") != row("1709649001"));
    assert!(row("-1.25") == row("-1") && row("-1.25") != row("0"));
}

#[test]
fn accents_order_and_punctuation_matter_a_little() {
    for (a, b) in
        [("Łódź", "Lodz"), ("Søren Kierkegaard", "Soren Kierkegaard"), ("İstanbul", "istanbul"), ("Œuvre", "oeuvre")]
    {
        assert!((0.95..0.999).contains(&similarity("", &quoted(a), &quoted(b))), "{a}");
    }
    for (a, b) in [("かき", "かぎ"), ("कल", "काल"), ("мой", "мои")] {
        assert!(similarity("", &quoted(a), &quoted(b)) < 0.1, "{a}");
    }
    let words: Vec<String> = (0..2000).map(|at| format!("w{at}")).collect();
    assert_near_not_equal(&quoted(&format!("a b {}", words.join(" "))), &quoted(&format!("b a {}", words.join(" "))));
    assert_same("", &quoted(&words.join(" ")), &quoted(&words.join(" \r\n")));
}

#[test]
fn blanks_are_alike_and_light() {
    for blank in ["\"\"", "\"N/A\"", "\"None\"", "\"-\"", "[]", "{}"] {
        assert_near_not_equal(blank, "null");
        assert!(length(&row("--normalize none", blank)) < 0.5);
    }
    assert_same("", "\"FALSE\"", "false");
    assert!(similarity("--field .=category", "\"NA\"", "null") < 0.05);
}

#[test]
fn a_value_meets_the_arrays_that_hold_it() {
    for value in ["5", "\"red\"", "\"2024-01-31\"", r#"{"a":[1,2]}"#] {
        assert_near_not_equal(value, &format!("[{value}]"));
        assert!(similarity("", value, &format!("[true,{value}]")) > 0.35, "{value}");
    }
}

#[test]
fn shapes_read_as_what_they_stand_for() {
    let plain =
        json!({"user": {"name": "Ann", "score": 12.5, "ok": true, "gone": null}, "tags": ["a", "b"], "n": [7, 9]});
    for shaped in [
        json!({"user": plain["user"].to_string(), "tags": " [\"a\",\"b\"]\n", "n": "[7,9]"}),
        json!(json!({"user": plain["user"].to_string(), "tags": ["a", "b"], "n": [7, 9]}).to_string()),
        json!({"user": "{\"name\":\"Ann\",\"score\":12.5,\"ok\":true,\"gone\":NaN}", "tags": ["a", "b"], "n": [7, 9]}),
        json!({
            "user": {"M": {"name": {"S": "Ann"}, "score": {"N": "12.50"}, "ok": {"BOOL": true}, "gone": {"NULL": true}}},
            "tags": {"SS": ["a", "b"]}, "n": {"L": [{"N": "7"}, {"$numberLong": "9"}]}
        }),
        json!({
            "user": [{"Key": "ok", "Value": true}, {"name": "name", "value": "Ann"}, {"key": "gone", "value": null},
                     {"ParameterKey": "score", "ParameterValue": {"$numberDecimal": "12.5"}}],
            "tags": ["a", "b"], "n": [7, 9]
        }),
    ] {
        assert_same("", &shaped.to_string(), &plain.to_string());
    }
    assert_same("", r#"{"$date":1709649000000}"#, r#"{"$date":"2024-03-05T14:30:00Z"}"#);
    let labs = r#"{"labs":[{"test":{"code":"k"},"result":140},{"test":{"code":7},"result":5}]}"#;
    assert_same("--field .labs=by:.test.code", labs, r#"{"labs":{"7":{"result":5},"k":{"result":140}}}"#);
    // Sizes are not DynamoDB's types, and nearly JSON is text.
    assert!(similarity("", r#"{"M":{"price":5}}"#, r#"{"price":5}"#) < 0.05);
    for text in ["[deleted]", "{a} {b}", "[1] and [2]"] {
        assert!(row("", &quoted(text)) == row("--field .=text", &quoted(text)), "{text}");
    }
}

#[test]
fn exclusions_reach_inside_shapes_by_either_route() {
    // Each record has SECRET where the label is, and is then given without it.
    for (paths, with, without) in [
        (".log.label ..label", r#"{"log":"{\"a\":1,\"label\":SECRET}"}"#, r#"{"log":"{\"a\":1}"}"#),
        (".u.label .u.M.label ..label", r#"{"u":{"M":{"label":{"N":"SECRET"}}}}"#, r#"{"u":{"M":{}}}"#),
        (".u.M.label.N .u.label.N", r#"{"u":{"M":{"label":{"N":"SECRET"}}}}"#, ""),
        (".t.label .t[1] .t[1].value", r#"{"t":[{"key":"a","value":1},{"key":"label","value":SECRET}]}"#, ""),
        (".t.label ..label", r#"{"t":[{"key":"label","value":SECRET}]}"#, r#"{"t":[]}"#),
        (".t[].key ..key", r#"{"t":[{"key":"kSECRET","value":1}]}"#, r#"{"t":[{"value":1}]}"#),
        (".t[].id", r#"{"t":[{"key":"a","value":1,"id":SECRET}]}"#, r#"{"t":[{"key":"a","value":1}]}"#),
        (".v.label", r#"{"v":{"S":"x","label":SECRET}}"#, r#"{"v":{"S":"x"}}"#),
        (".v[1]", r#"{"v":["a",SECRET]}"#, r#"{"v":["a"]}"#),
        (".labs.na .labs[].r .labs.na.r", r#"{"labs":[{"test":"na","r":SECRET,"unit":1}]}"#, ""),
        (".labs[].test", r#"{"labs":[{"test":"tSECRET","r":1}]}"#, r#"{"labs":[{"r":1}]}"#),
    ] {
        for path in paths.split(' ') {
            let flags = format!("--exclude {path} --field .labs?=by:.test");
            let records = ["1", "2"].map(|secret| with.replace("SECRET", secret));
            // This encoder checks that the path matches.
            let rows = Encoder::new(&options(&flags)).unwrap().encode_batch(&records).unwrap();
            assert!(rows.row(0) == rows.row(1), "{path}");
            if !without.is_empty() {
                assert_same(&flags, &records[0], without);
            }
        }
    }
    assert_same(
        "--field .log=text --exclude .log.y",
        r#"{"log":"{\"a\":1,\"y\":0}"}"#,
        r#"{"log":"{\"a\":1,\"y\":1}"}"#,
    );
}

#[test]
fn other_paths_reach_inside_shapes_too() {
    let record = r#"{"log":"{\"user\": \"ann\", \"n\": [1, 2.50]}","t":[{"key":"env","value":"prod"}],"d":{"M":{"a":{"S":"x"}}}}"#;
    let lines = Folder::new().pipe("encode --format jsonl --keep .log.n[1] --keep .t.env --keep .d.a", record).ok();
    assert!(lines.text().contains(r#"{"log.n[1]":2.50,"t.env":"prod","d.a":{"S":"x"}}"#), "{}", lines.text());
    assert!(row("--only .log.user --only .t.env", record) == row("", r#"{"log":{"user":"ann"},"t":{"env":"prod"}}"#));
    // Where strings are not opened, a path into one would exclude nothing.
    Folder::new().pipe("encode --preset kanerva --exclude .log.user", record).fails(1, "matches no record");
}

#[test]
fn limits_count_what_is_inside_strings() {
    let nested = |depth: usize| json!({"a": format!("{}1{}", "[".repeat(depth), "]".repeat(depth))}).to_string();
    assert!(encoder("").encode(nested(126)).is_ok());
    for depth in [127, 100_000] {
        assert!(matches!(encoder("").encode(nested(depth)), Err(Error::Limit(_))));
        assert!(encoder("--field .a=text").encode(nested(depth)).is_ok());
    }
}

#[test]
fn settings_that_could_not_be_loaded_cannot_be_built() {
    for kind in [LeafKind::Ngrams(0), LeafKind::Thermometer(vec![2.0, f64::NAN]), LeafKind::Thermometer(vec![2.0, 1.0])]
    {
        let fields = vec![Field { path: ".a".parse().unwrap(), kind: Kind::Leaf(kind) }];
        assert!(matches!(Encoder::new(&Options { fields, ..Options::default() }), Err(Error::Invalid(_))));
    }
}
