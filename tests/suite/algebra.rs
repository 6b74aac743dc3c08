//! The matrices are orthogonal, do not commute, and do what the encoder does.

use jsonvec::{Encoder, Item};
use ndarray::{Array1, Array2, Ix2};

use crate::support::*;

pub fn matrix(encoder: &Encoder, item: Item) -> Array2<f32> {
    encoder.export(&item).unwrap().into_dimensionality::<Ix2>().unwrap()
}

pub fn key(encoder: &Encoder, name: &str) -> Array2<f32> {
    matrix(encoder, Item::Key(name.into()))
}

fn largest(matrix: Array2<f32>) -> f32 {
    matrix.iter().fold(0.0, |largest, x| x.abs().max(largest))
}

#[test]
fn matrices_are_orthogonal_and_do_not_commute() {
    for flags in
        ["--dim 16", "--dim 17", "--dim 256", "--dim 300", "--binding dense --dim 16", "--binding dense --dim 200"]
    {
        let encoder = encoder(flags);
        let items =
            [Item::Key("a".into()), Item::Key("b".into()), Item::Position(0), Item::Position(3), Item::AnyElement];
        let matrices = items.map(|item| matrix(&encoder, item));
        for m in &matrices {
            assert!(largest(m.t().dot(m) - Array2::<f32>::eye(encoder.dim())) < 1e-5, "{flags}");
        }
        let [a, b, ..] = &matrices;
        assert!(largest(a.dot(b) - b.dot(a)) > 0.1, "{flags}");
    }
}

#[test]
fn permutations_are_bijections_at_the_largest_dimensions() {
    for dim in [32_769, 65_535, 65_536] {
        let row = row(&format!("--dim {dim} --nonzeros all"), r#"{"a":{"b":"word"}}"#);
        assert!(row.iter().all(|x| x.abs() == row[0].abs()));
    }
}

/// Words under different keys, and different words under one key, meet as random vectors do.
#[test]
fn permutations_look_random() {
    let encoder = encoder("");
    for record in [|at| format!("{{\"key{at}\":\"word\"}}"), |at| format!("{{\"key\":\"word{at}\"}}")] {
        let rows = encoder.encode_batch(&(0..1500).map(record).collect::<Vec<_>>()).unwrap();
        let products = rows.dot(&rows.t()) - Array2::<f32>::eye(1500);
        let (mean, variance) = (products.mean().unwrap(), products.mapv(|x| x * x).mean().unwrap());
        assert!(mean.abs() < 2e-4 && (variance * 1024.0 - 1.0).abs() < 0.05, "{mean} {variance}");
        assert!(largest(products) <= 0.76);
    }
}

#[test]
fn haar_matrices_have_no_bias() {
    let encoder = encoder("--binding dense --dim 16");
    let traces: Array1<f32> = (0..1000).map(|at| key(&encoder, &at.to_string()).diag().sum()).collect();
    // The trace of a Haar-random orthogonal matrix has mean 0 and variance 1.
    assert!(traces.mean().unwrap().abs() < 0.12 && (traces.var(0.0) - 1.0).abs() < 0.17);
}

#[test]
fn length_survives_100_levels() {
    let nested = format!("{}\"word\"{}", "{\"a\":{\"b\":".repeat(50), "}".repeat(100));
    for flags in ["", "--binding dense --dim 128", "--preset kanerva"] {
        assert!((length(&row(&format!("--normalize none {flags}"), &nested)) - 1.0).abs() < 1e-5, "{flags}");
    }
}

#[test]
fn a_key_multiplies_by_its_matrix() {
    let mut random = Random::new(1);
    for flags in ["--dim 256", "--dim 100 --nonzeros 7", "--dim 100 --nonzeros all", "--dim 100 --binding dense"] {
        let encoder = encoder(flags);
        let m = key(&encoder, "a");
        for _ in 0..200 {
            let value = random.value(3);
            let inner = Array1::from(encoder.encode(value.to_string()).unwrap());
            let outer = encoder.encode(format!("{{\"a\":{value}}}")).unwrap();
            assert_close(&m.dot(&inner).to_vec(), &outer);
            assert!(flags.contains("dense") || m.dot(&inner).to_vec() == outer, "{flags}: {value}");
        }
    }
}

#[test]
fn the_transpose_recovers_a_value_from_a_larger_record() {
    let encoder = encoder("");
    let record = Array1::from(encoder.encode(r#"{"a":"molecule man","b":"dan jukes","c":[1,2],"d":true}"#).unwrap());
    let noisy = key(&encoder, "a").t().dot(&record).to_vec();
    assert!(cosine(&noisy, &encoder.encode("\"molecule man\"").unwrap()) > 0.45);
    assert!(cosine(&noisy, &encoder.encode("\"dan jukes\"").unwrap()).abs() < 0.2);
}

#[test]
fn sums_too_large_for_32_bits_are_exact() {
    let words: Vec<String> = (0..5000).map(|at| format!("w{at}")).collect();
    let encoder = encoder("--preset mbat --binding permutation --nonzeros 4 --dim 64 --normalize none");
    let part = |words: &[String]| Array1::from(encoder.encode(format!("{:?}", words.join(" "))).unwrap());
    let total = words.chunks(100).map(part).reduce(|a, b| a + b).unwrap();
    assert_eq!(part(&words), total);
}
