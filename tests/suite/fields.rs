//! Paths, and the flags that steer fields.

use jsonvec::settings::{Field, Path, Weight};
use serde_json::json;

use crate::support::*;

#[track_caller]
fn same_as(flags: &str, record: &str, plain: &str) {
    assert!(row(flags, record) == row("", plain), "{flags}: {record}");
}

#[test]
fn spellings_of_paths() {
    for (typed, canonical) in [
        ("a.b", ".a.b"),
        (".", "."),
        (".[]", ".[]"),
        ("items[].price?", ".items[].price"),
        (".a.[0]", ".a[0]"),
        (r#".["id.orig_h"]"#, r#"."id.orig_h""#),
        (r#"."""#, r#"."""#),
        ("Beak Length (mm)", r#"."Beak Length (mm)""#),
        ("..system", "..system"),
        (".a..[]", ".a..[]"),
        (".debug_*", ".debug_*"),
        (r#"."*""#, r#"."*""#),
    ] {
        assert_eq!(typed.parse::<Path>().unwrap().to_string(), canonical);
    }
    for bad in ["", "..", "...a", ".a.", ".a[", ".a[-1]", ".a[x]", ".\"a", ".a\"b\"", ".a=b", ".a]"] {
        assert!(bad.parse::<Path>().is_err(), "{bad}");
    }
    assert_eq!(r#"."a=b"=time:%d=%m=%Y"#.parse::<Field>().unwrap().to_string(), r#"."a=b"=time:%d=%m=%Y"#);
    for bad in [".a", ".a=txt", ".a=ngrams:0", ".a=thermometer:", ".a=thermometer:1,nan", ".a=time:%H", ".a=time:dd/mm"]
    {
        assert!(bad.parse::<Field>().is_err(), "{bad}");
    }
    for bad in [".a=-1", ".a=nan", ".a=inf", ".a=1e30", ".a="] {
        assert!(bad.parse::<Weight>().is_err(), "{bad}");
    }
}

#[test]
fn only_and_exclude() {
    let record = r#"{"a":{"x":1,"y":2},"b":[{"x":3,"z":4},{"x":5,"z":6}],"debug_1":7,"a.x":8}"#;
    same_as("--only .a", record, r#"{"a":{"x":1,"y":2}}"#);
    same_as("--only ..x", record, r#"{"a":{"x":1},"b":[{"x":3},{"x":5}]}"#);
    same_as("--only .b[0] --only .\"a.x\"", record, r#"{"b":[{"x":3,"z":4}],"a.x":8}"#);
    same_as("--exclude .b[].x --exclude .de*g* --exclude .a*", record, r#"{"b":[{"z":4},{"z":6}]}"#);
    same_as("--only .a --keep .a.y", record, r#"{"a":{"x":1}}"#);
    assert!(row("--exclude .*", record).iter().all(|x| x.to_bits() == 0));
}

#[test]
fn an_excluded_field_has_no_effect_whatever_other_flags_say() {
    let others = [
        "",
        "--only .m.label",
        "--weight .m.label=9",
        "--field .m=map",
        "--preset match",
        "--normalize arrays,strings",
    ];
    for (flag, other) in ["--exclude", "--keep"].into_iter().flat_map(|flag| others.map(|other| (flag, other))) {
        let flags = format!("{flag} .m.label {flag} ..secret {flag} .v[1] --field .v=vector {other}");
        let plain = row(&flags, r#"{"a":"x","m":{},"l":[{}],"v":[1,0,3]}"#);
        for record in [
            r#"{"a":"x","m":{"label":"yes"},"l":[{"secret":1}],"v":[1,9,3]}"#,
            r#"{"a":"x","m":{"label":{"deep":[1]},"label":2},"l":[{}],"secret":[],"v":[1,null,3]}"#,
            r#"{"a":"x","m":{"label":null},"l":[{}],"v":[1,"text",3]}"#,
        ] {
            assert!(row(&flags, record) == plain, "{flags}: {record}");
        }
    }
}

#[test]
fn the_longest_path_gives_the_weight() {
    let weight = |flags: &str| length(&row(&format!("--normalize none {flags}"), r#"{"a":{"b":"x"}}"#));
    assert_eq!(weight("--weight .a=3"), 3.0);
    assert_eq!(weight("--weight .a.b=0.5 --weight .a=3"), 0.5);
    assert_eq!(weight("--weight .a=0 --weight .a.b=2 --weight .*.b=5"), 2.0);
    assert_eq!(weight("--weight .a=1 --weight .a=4"), 4.0);
    assert_close(&row("--weight .=0.000001", "[1,1,2]"), &row("--weight .=1000000", "[1,1,2]"));
}

#[test]
fn leaf_kinds() {
    assert!(row("--field .=category", "8080") == row("--field .=category", "\"8080\""));
    assert!(similarity("--field .=category", "8080", "8081").abs() < 0.05);
    assert!(similarity("--field .=category", "\"new york\"", "\"new jersey\"").abs() < 0.05);
    assert!(similarity("--field .=text", "\"2024-01-31\"", "\"31\"") > 0.4);
    assert!((0.5..0.8).contains(&similarity("--field .=ordered-text", "\"dog bites man\"", "\"man bites dog\"")));
    assert!((similarity("--field .=letters", "\"ACGT\"", "\"acga\"") - 0.75).abs() < 0.01);
    assert!((similarity("--field .=ngrams:3", "\"abcd\"", "\"abcx\"") - 0.5).abs() < 0.01);
    same_as("--field .=number", "\"007\"", "7");
    same_as("--field .=time:%d/%m/%Y", "\"01/02/2024\"", "\"2024-02-01\"");
    same_as("--field .=time:%Y%m", "202402", "\"2024-02-01\"");
    same_as("--field .=time:epoch-s", "1706695200.5", "\"2024-01-31T10:00:00.5Z\"");
    same_as(
        "--field .=time:epoch-ms",
        "[\"1706695200000\",null,-1]",
        r#"["2024-01-31T10:00Z",null,"1969-12-31T23:59:59.999Z"]"#,
    );
    same_as("--field .=time:%d/%m/%Y", "\"01/02/24\"", "\"01/02/24\"");
    let run = Folder::new().pipe("encode -q --field .a=number", "{\"a\":\"some\"}\n{\"a\":\"many\"}").ok();
    assert_eq!(run.stderr.matches(".a holds values that do not fit").count(), 1);
}

#[test]
fn container_kinds() {
    assert!(row("--field .=set", r#"[["a",1],"b"]"#) == row("--field .=set", r#"["b",[1,"a"]]"#));
    assert!(similarity("--field .=sequence", r#"["a","b"]"#, r#"["b","a"]"#).abs() < 0.05);
    assert!((similarity("--field .=map", r#"{"u1":"red"}"#, r#"{"u2":"red"}"#) - 0.5).abs() < 0.01);
    let vector = |json| ndarray::Array1::from(row("--field .=vector --normalize none", json));
    assert_close(&(vector("[1,-2,0.5]") * 2.0 + vector("[0,3,1e-3]")).to_vec(), &vector("[2,-1,1.001]").to_vec());
    assert_close(&row("--field .=vector", "[1e-24,2e-24]"), &row("--field .=vector", "[1,2]"));
    assert!((length(&row("--field .=vector", "[1e300,-1e300,1e-300]")) - 1.0).abs() < 1e-6);
}

#[test]
fn a_path_that_matches_nothing_is_an_error() {
    let folder = Folder::new();
    for (flag, suggestion) in [
        ("--exclude .chruned", ".churned"),
        ("--keep .ID", ".id"),
        ("--only .city", ".address.city"),
        ("--weight .tickets.topic=2", ".tickets[].topic"),
        ("--field .agee=number", ".age"),
        ("--group-by .pln", ".plan"),
    ] {
        let quote = if suggestion.contains(['[', '"']) { "'" } else { "" };
        let message = format!("did you mean {quote}{suggestion}{quote}?");
        folder.run(&format!("encode customers.jsonl -o out.npy {flag}")).fails(1, &message);
        assert!(folder.pipe(&format!("encode --format jsonl {flag}"), CUSTOMERS).fails(1, &message).stdout.is_empty());
    }
    assert!(folder.files().is_empty());
    folder.ok("encode customers.jsonl -o out.npy --exclude .label? --exclude .address --keep .address.city");
    folder.pipe("encode --exclude .label", "").ok();
}

#[test]
fn a_stream_waits_10000_records_for_a_path_and_a_file_waits_to_the_end() {
    let (folder, records) = (Folder::new(), |plain: usize| "{\"a\":1}\n".repeat(plain) + "{\"rare\":1}\n");
    assert_eq!(folder.pipe("encode --dim 16 --exclude .rare", records(9999)).ok().text().lines().count(), 10_000);
    assert!(folder.pipe("encode --dim 16 --exclude .rare", records(10_000)).fails(1, "first 10000").stdout.is_empty());
    folder.pipe("encode --dim 16 --exclude .rare -o out.npy", records(20_000)).ok();
    assert_eq!(folder.matrix("out.npy").len(), 20_001);
    folder.pipe("encode --dim 16 --exclude .rarer -o out.npy", records(20_000)).fails(1, "matches no record");
    // Groups come out only at the end, so a fallback may first be needed late.
    folder.pipe("encode --dim 16 --group-by .a --group-by .rare --format jsonl", records(20_000)).ok();
}

#[test]
fn kept_fields_are_echoed_exactly() {
    let record = r#"{"id":123456789012345678901234567890,"n":[NaN, 1.50,1e999],"\u00e9":"\u00e9\"","l":[{"x":1.0},{"x":"b"}],
        "id.x":{ "a" :
          [true] }, "d":1, "d":2}"#;
    let flags = "--keep .id --keep n --keep .é --keep .l[].x --keep .l[1] --keep .\"id.x\" --keep .d --keep .absent?";
    let run = Folder::new().pipe(&format!("encode --dim 16 --format jsonl {flags}"), format!("\n{record}")).ok();
    let expected = r#"{"line":2,"fields":{"id":123456789012345678901234567890,"n":[null, 1.50,1e999],"é":"\u00e9\"","#
        .to_owned()
        + r#""l[].x":[1.0,"b"],"l[1]":{"x":"b"},"\"id.x\"":{ "a" :[true] },"d":2},"vector":["#;
    assert!(run.text().starts_with(&expected), "{}", run.text());
}

#[test]
fn saved_settings_give_the_same_vectors() {
    let folder = Folder::new();
    let flags = "--dim 64 --seed 3 --exclude .churned --keep .id --weight .age=2 --field .plan=category";
    let first = folder.ok(&format!("encode customers.jsonl -o a.npy {flags}"));
    folder.ok("encode customers.jsonl -o b.npy --model a.npy.meta.json");
    assert!(
        folder.read("a.npy") == folder.read("b.npy")
            && folder.read("a.npy.meta.json") == folder.read("b.npy.meta.json")
    );
    let meta: serde_json::Value = serde_json::from_slice(&folder.read("a.npy.meta.json")).unwrap();
    assert!(first.stderr.contains(meta["space"].as_str().unwrap()));
    assert_eq!((&meta["encoding"], &meta["output"]["rows"]), (&json!(2), &json!(300)));

    folder.ok(&format!("encode customers.jsonl -o b.npy --model a.npy.meta.json {flags} --show .name"));
    folder.pipe("encode --model a.npy.meta.json", "{\"other\":1}").ok();
    for flag in ["--dim 128", "--seed 0", "--exclude .age", "--preset match", "--normalize none"] {
        folder
            .run(&format!("encode customers.jsonl --model a.npy.meta.json {flag}"))
            .fails(2, "would change its space");
    }
}

#[test]
fn the_space_follows_what_decides_a_vector() {
    let space = |flags| encoder(flags).space().to_owned();
    assert_eq!(space("--exclude a --exclude .b?"), space("--exclude .b --exclude .\"a\" --keep .id"));
    let distinct =
        ["", "--seed 1", "--dim 512", "--nonzeros 8", "--exclude .a", "--only .a", "--weight .a=2", "--preset match"];
    assert_eq!(distinct.map(space).into_iter().collect::<std::collections::BTreeSet<_>>().len(), distinct.len());
}

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::new();
    for (arguments, message) in [
        ("--dim 15", "from 16 to 65536"),
        ("--dim 65537", "from 16 to 65536"),
        ("--nonzeros 0", "--nonzeros must be"),
        ("--field .a=kind", "the kinds are"),
        ("--exclude .a[", "not a path"),
        ("-o out.txt", "add --format"),
        ("--keep .id", "needs --rows"),
        ("--skip-invalid", "needs --rows"),
        ("--preset kanerva --nonzeros 4", "--binding permutation"),
    ] {
        folder.run(&format!("encode customers.jsonl {arguments}")).fails(2, message);
    }
    assert!(folder.ok("encode --help").text().contains("Examples:"));
    assert!(folder.ok("completions bash").text().contains("--skip-invalid"));
}

#[test]
fn groups_merge_their_records_in_order_of_first_appearance() {
    let folder = Folder::new();
    let records =
        r#"{"p":"b","n":1,"w":"x"} {"q":12,"n":2,"w":"y"} {"p":null,"q":"b","n":3,"w":"x"} {"p":12.0,"w":"z"}"#;
    folder
        .pipe("encode -o g.npy --group-by .p --group-by .q --keep .n --normalize none", records.replace("} {", "}\n{"))
        .ok();
    let labels = [json!({"line": 1, "fields": {"p": "b", "n": 1}}), json!({"line": 2, "fields": {"p": 12, "n": 2}})];
    assert_eq!(folder.lines("g.npy.rows.jsonl"), labels);
    let word = |word: &str| ndarray::Array1::from(row("", &format!("{{\"w\":{word:?}}}")));
    assert_close(&folder.matrix("g.npy")[0], &(word("x") * 2f32.sqrt()).to_vec());
    assert_close(&folder.matrix("g.npy")[1], &(word("y") + word("z")).to_vec());

    folder.pipe("encode -o g.npy --group-by .p", "{\"p\":1}\n{}").fails(1, "line 2, column 1: the record has no .p");
    assert!(
        folder.pipe("encode -o g.npy --group-by .p --skip-invalid", "{\"p\":1}\n{}").ok().stderr.contains("skipped 1")
    );
    let big = "{\"p\":123456789012345678901}\n{\"p\":123456789012345678902}";
    assert_eq!(folder.pipe("encode --format jsonl --dim 16 --group-by .p", big).ok().lines().len(), 2);
    let profiles = |threads, input: &str| {
        folder
            .pipe(&format!("encode --format raw --rows /dev/null --group-by .plan --threads {threads}"), input)
            .ok()
            .stdout
    };
    assert!(profiles(1, &CUSTOMERS.repeat(9)) == profiles(5, &CUSTOMERS.repeat(9)));
}
