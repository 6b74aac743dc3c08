//! Gallant's and Kanerva's schemes, written out by hand beside the presets.

use jsonvec::hdc::{Bipolar, Bundle, CleanupMemory};
use jsonvec::{Encoder, Item};
use ndarray::{Array1, Array2};

use crate::support::*;

#[test]
fn section_5_written_out_from_the_exported_codebook() {
    let folder = Folder::new();
    let export = |item: &str| {
        folder.ok(&format!("codebook {item} --preset mbat -o item.npy"));
        npyz::NpyFile::new(&folder.read("item.npy")[..]).unwrap().into_vec::<f32>().unwrap()
    };
    let v = |item: &str| Array1::from(export(item));
    let m = |item: &str| Array2::from_shape_vec((1000, 1000), export(item)).unwrap();
    let words = |text: &str| text.split(' ').map(|word| v(&format!("word {word}"))).reduce(|a, b| a + b).unwrap();
    let unit = |x: Array1<f32>| &x / x.dot(&x).sqrt();
    let (seq, name, crew, age, motto) = (m("position 0"), m("key name"), m("key crew"), m("key age"), m("key motto"));
    let record = r#"{"name":"Tern Tern Express","motto":"sail on","crew":[{"name":"Bosun","age":29},{"name":"Cabin Cat","age":3}]}"#;
    let flags = "--preset mbat --field ..age=thermometer:15,25,35 --field .motto=ordered-text";

    let formula = |span: &dyn Fn(Array1<f32>) -> Array1<f32>| {
        let first =
            name.dot(&span(words("bosun"))) + age.dot(&unit(v("number") + v("threshold 15") + v("threshold 25")));
        let second = name.dot(&span(words("cabin cat"))) + age.dot(&v("number"));
        name.dot(&span(words("tern tern express")))
            + motto.dot(&span(seq.dot(&words("sail")) + seq.dot(&seq.dot(&words("on")))))
            + crew.dot(&span(seq.dot(&first) + seq.dot(&seq.dot(&second))))
    };
    assert_close(&row(&format!("{flags} --normalize none"), record), &formula(&|x| x).to_vec());
    assert_close(&row(&format!("{flags} --normalize records,strings,arrays"), record), &unit(formula(&unit)).to_vec());
}

#[test]
fn mbat_reads_no_numbers_or_dates() {
    let alike = |a, b| cosine(&row("--preset mbat", a), &row("--preset mbat", b));
    assert!(alike("29", "30").abs() < 0.15 && alike("29", "\"29\"").abs() < 0.15);
    assert!(alike("\"2024-01-31\"", "\"31 01 2024\"") > 0.9999);
}

#[test]
fn radiation_needs_binding_that_does_not_commute() {
    // Nulls hold the other positions, and are excluded so that one term is left in each record.
    let third_of_first = (r#"{"members":[{"powers":[null,null,"Radiation"]}]}"#, "--only .members[0].powers[2]");
    let second_of_second = (r#"{"members":[null,{"powers":[null,"Radiation"]}]}"#, "--only .members[1].powers[1]");
    let alike = |flags: &str| {
        let [a, b] = [third_of_first, second_of_second].map(|(record, only)| row(&format!("{flags} {only}"), record));
        cosine(&a, &b)
    };
    assert!(alike("--preset mbat").abs() < 0.12);
    assert!(alike("--field .=sequence").abs() < 0.01);
    assert!((alike("") - 0.9).abs() < 0.01);
}

fn seed(name: &str) -> Bipolar {
    Bipolar::random(10_000, 0, name)
}

fn signs(row: Vec<f32>) -> Bipolar {
    Bundle::from(row).majority()
}

#[test]
fn kanerva_rows_are_sums_of_products_of_rotations() {
    let encoder = encoder("--preset kanerva --normalize none --field .text=ngrams:3");
    let key = |name: &str| signs(row("--preset kanerva", &format!("{{{name:?}:\"a\"}}"))).release(&seed("a")).unwrap();
    let gram = |[t, h, e]: [&str; 3]| seed(t).permute(2).bind(&seed(h).permute(1)).unwrap().bind(&seed(e)).unwrap();
    let mut sum = Bundle::new(10_000);
    for term in [[" ", "t", "h"], ["t", "h", "e"], ["h", "e", " "]].map(gram) {
        sum.add(&key("text").bind(&term).unwrap()).unwrap();
    }
    for term in [seed("new york").permute(1), seed("b").permute(2), key("x").bind(&seed("c")).unwrap().permute(3)] {
        sum.add(&key("list").bind(&term).unwrap()).unwrap();
    }
    let expected: Vec<f32> = sum.as_slice().iter().map(|x| x / 100.0).collect();
    assert_close(&encoder.encode(r#"{"text":"The","list":["New York","b",{"x":"c"}]}"#).unwrap(), &expected);

    let repeated = encoder.encode(format!("{{\"text\":\"{}\"}}", "a".repeat(100_002))).unwrap();
    assert!(
        (dot(&repeated, &key("text").bind(&gram(["a"; 3])).unwrap().iter().map(f32::from).collect::<Vec<_>>()) / 1e7
            - 1.0)
            .abs()
            < 1e-4
    );
}

#[test]
fn release_and_clean_up() {
    let encoder = encoder("--preset kanerva");
    let x = encoder.export(&Item::Word("a".into())).map(|a| signs(a.into_iter().collect())).unwrap();
    assert_eq!(x, seed("a"));
    let x = signs(encoder.encode(r#"{"x":"a"}"#).unwrap()).release(&x).unwrap();
    let record = Bundle::from(encoder.encode(r#"{"x":"a","y":"b","z":"c"}"#).unwrap());
    let mut memory = CleanupMemory::default();
    ["c", "b", "a", "d"].into_iter().for_each(|name| memory.insert(name, seed(name)));
    let found = memory.clean_up(&record.release(&x).unwrap()).unwrap();
    assert!(*found[0].0 == "a" && found[0].1 > 0.55 && found[1].1 < 0.05);
}

#[test]
fn bipolar_algebra() {
    for dim in [1, 63, 64, 65, 1000] {
        let [a, b] = ["a", "b"].map(|name| Bipolar::random(dim, 1, name));
        let mut rotated: Vec<i8> = a.iter().collect();
        rotated.rotate_right(70 % dim);
        assert!(a.permute(70).iter().eq(rotated) && a.permute(70).permute(-70) == a);
        assert_eq!(a.bind(&b).unwrap().permute(3), a.permute(3).bind(&b.permute(3)).unwrap());
        assert_eq!(a.dot(&a).unwrap(), dim as i64);
        assert!(a.bind(&Bipolar::random(dim + 1, 1, "b")).is_err());
    }
}

#[test]
fn the_papers_schemes_alias_and_the_default_does_not() {
    let alike = |flags: &str, a, b| {
        let flags = format!("{flags} --exclude .[0][0] --exclude .[1][1]");
        cosine(&row(&flags, a), &row(&flags, b))
    };
    let (first_second, second_first) = (r#"[[0,"x"]]"#, r#"[[0],["x"]]"#);
    assert!(alike("--preset mbat --dim 100", first_second, second_first) > 0.9999);
    assert!(alike("--preset kanerva", first_second, second_first) > 0.9999);
    assert!(alike("--preset kanerva", r#"{"a":{"b":1}}"#, r#"{"b":{"a":1}}"#) > 0.9999);
    assert!(alike("--field .=sequence", first_second, second_first).abs() < 0.3);
}

const WORDS: [(&[u8], [f32; 4]); 7] = [
    (b"The", [1.0, 0.0, 0.0, 0.0]),
    (b"large", [0.0, 1.0, 0.25, 0.0]),
    (b"huge", [0.0, 1.0, 0.5, 0.0]),
    (b"purple", [0.0, -0.5, 0.0, 1.0]),
    (b"house", [0.5, 0.0, -1.0, 0.0]),
    (b"caf\xe9", [1.0, 1.0, 1.0, 1.0]),
    (b"the", [0.0, 0.0, 0.0, 2.0]),
];

fn dictionary(header: &str, entry: impl Fn(&[f32; 4]) -> Vec<u8>) -> Vec<u8> {
    header.bytes().chain(WORDS.iter().flat_map(|(word, vector)| [word, &b" "[..], &entry(vector)].concat())).collect()
}

#[test]
fn dictionaries_load_from_every_format() {
    let folder = Folder::new();
    let text =
        |end: &'static str| move |vector: &[f32; 4]| (vector.map(|x| x.to_string()).join(" ") + end).into_bytes();
    let binary = |end: &'static [u8]| move |vector: &[f32; 4]| [bytemuck::cast_slice(vector), end].concat();
    let load = |bytes: &[u8], flags: &str| {
        folder.write("words", bytes);
        Encoder::new(&options(&format!("--word-vectors {} {flags}", folder.path("words").display())))
    };
    let glove = dictionary("", text("\n"));
    let files = [
        dictionary("7 4\n", text(" \n")),
        dictionary("\u{feff}7 4\r\n", text("\r\n")),
        dictionary("7 4\n", binary(b"")),
        dictionary("7 4\n", binary(b"\n")),
        zstd::encode_all(&glove[..], 1).unwrap(),
    ];
    for flags in ["--preset mbat --dim 64", ""] {
        let encoder = load(&glove, flags).unwrap();
        let house = |kind: &str| encoder.encode(format!("{{\"a\":\"the {kind} house\"}}")).unwrap();
        assert!(cosine(&house("LARGE"), &house("huge")) > cosine(&house("large"), &house("purple")) + 0.2);
        assert!((length(&house("unknown")) - 1.0).abs() < 1e-5);
        files.iter().for_each(|file| assert_eq!(load(file, flags).unwrap().space(), encoder.space()));
    }
    let spaced = load(&[&glove[..], b"new york 0 3 0 4\n"].concat(), "--preset mbat --field .=category").unwrap();
    assert_close(&spaced.encode("\"New York\"").unwrap()[..5], &[0.0, 0.6, 0.0, 0.8, 0.0]);
    assert_close(&spaced.encode("\"the\"").unwrap()[..4], &[1.0, 0.0, 0.0, 0.0]);

    let wide = format!("word{}\n", " 1".repeat(17));
    for (bytes, message) in [
        (wide.as_bytes(), "17 wide"),
        (&files[2][..files[2].len() - 1], "cut off"),
        (&dictionary("8 4\n", text("\n")), "cut off"),
        (&[&glove[..], b"short 1 2\n"].concat(), "entry 8"),
        (CUSTOMERS.as_bytes(), "not a GloVe"),
    ] {
        let error = load(bytes, "--dim 16").unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
