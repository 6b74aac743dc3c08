//! The `sparse` preset, and sparse rows of the others.

use jsonvec::{Encoder, SparseRow};

use crate::support::*;

fn whole(row: SparseRow<'_>, dim: usize) -> Vec<f32> {
    let mut values = vec![0.0; dim];
    row.indices.iter().zip(row.values).for_each(|(&at, &value)| values[at as usize] = value);
    values
}

fn records() -> Vec<String> {
    let mut random = Random::new(5);
    let words = |count: usize| format!("{:?}", (0..count).map(|at| format!("w{at}")).collect::<Vec<_>>().join(" "));
    (0..300).map(|_| random.value(3).to_string()).chain((7..18).chain([3000]).map(words)).collect()
}

#[test]
fn sparse_rows_are_canonical_and_equal_the_dense_ones() {
    let records = records();
    for flags in [
        "--preset sparse --dim 1000",
        "--preset sparse --dim 64 --nonzeros 3 --normalize strings",
        "",
        "--preset match",
    ] {
        let encoder = encoder(flags);
        let dense = encoder.encode_batch(&records).unwrap();
        let sparse = encoder.encode_sparse(&records).unwrap();
        assert_eq!(sparse.len(), records.len());
        for (row, expected) in sparse.iter().zip(dense.rows()) {
            assert!(row.indices.is_sorted_by(|a, b| a < b) && !row.values.contains(&0.0), "{flags}");
            assert!(whole(row, encoder.dim()) == expected.to_vec(), "{flags}");
        }
    }
}

#[test]
fn the_widest_rows_have_an_entry_for_each_term() {
    let encoder = encoder("--preset sparse --dim 16777216");
    let keys = |count: usize| (0..count).map(|at| format!("\"k{at}\":true")).collect::<Vec<_>>().join(",");
    let rows = encoder.encode_sparse(&[format!("{{{}}}", keys(200)), format!("{{{}}}", keys(1000))]).unwrap();
    for (row, terms) in rows.iter().zip([200, 1000]) {
        assert_eq!(row.indices.len(), terms);
        assert!((length(row.values) - 1.0).abs() < 1e-5);
        assert!(row.indices[0] < 1 << 20 && row.indices[terms - 1] > 15 << 20);
    }
    assert!(encoder.encode_batch(&["1"]).is_err());
}

#[test]
fn a_key_is_a_signed_permutation() {
    let encoder = encoder("--preset sparse --dim 300");
    let matrix = crate::algebra::key(&encoder, "a");
    assert_eq!(matrix.t().dot(&matrix), ndarray::Array2::<f32>::eye(300));
    for record in records() {
        let inner = ndarray::Array1::from(encoder.encode(&record).unwrap());
        assert!(matrix.dot(&inner).to_vec() == encoder.encode(format!("{{\"a\":{record}}}")).unwrap(), "{record}");
    }
}

#[test]
fn settings_that_need_dense_rows_are_refused() {
    for flags in ["--dim 16777217", "--nonzeros all", "--binding dense --dim 64"] {
        assert!(Encoder::new(&options(&format!("--preset sparse {flags}"))).is_err(), "{flags}");
    }
    Folder::new().run("encode customers.jsonl --dim 100000 -o a.npz").fails(2, "--preset sparse");
}
