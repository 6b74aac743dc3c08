//! Search, dedup and plot through the library, against brute force in `f64`, and on damaged files and hostile text.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::Level;
use half::f16;
use jsonvec::analysis::dedup::{Group, dedup};
use jsonvec::analysis::plot::{Point, plot, project, sample_rows};
use jsonvec::analysis::search::{Hit, Neighbours, SearchError, SearchOptions, search};
use jsonvec::store::matrix::{Matrix, MatrixError};
use ndarray::{Array2, ArrayView1, Axis, array, s};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{:<117}\n", format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}"));
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn open(bytes: &[u8]) -> Result<Matrix, MatrixError> {
    let mut file = tempfile::Builder::new().suffix("vecs.npy").tempfile().unwrap();
    file.write_all(bytes).unwrap();
    Matrix::open(file.path())
}

fn f32_bytes(rows: &Array2<f32>) -> Vec<u8> {
    rows.iter().flat_map(|x| x.to_le_bytes()).collect()
}

fn matrix(rows: &Array2<f32>) -> Matrix {
    open(&npy("<f4", "False", &format!("{:?}", rows.dim()), &f32_bytes(rows))).unwrap()
}

/// Rows that share a centre, plus noise of size `spread`, with about `density` of the values non-zero.
fn random(seed: u8, shape: (usize, usize), density: f32, spread: f32) -> Array2<f32> {
    let mut random = ChaCha8Rng::from_seed([seed; 32]);
    let mut uniform = || random.next_u32() as f32 / u32::MAX as f32;
    Array2::from_shape_fn(shape, |(_, column)| {
        if uniform() <= density { (column as f32).sin() + spread * (uniform() - 0.5) } else { 0.0 }
    })
}

fn cosine(a: ArrayView1<f32>, b: ArrayView1<f32>) -> f32 {
    let (mut ab, mut aa, mut bb) = (0.0, 0.0, 0.0);
    for (&a, &b) in a.as_slice().unwrap().iter().zip(b.as_slice().unwrap()) {
        let (a, b) = (a as f64, b as f64);
        (ab, aa, bb) = (ab + a * b, aa + a * a, bb + b * b);
    }
    let score = ab / (aa * bb).sqrt();
    if score.is_finite() { score as f32 + 0.0 } else { 0.0 }
}

/// The portable level, then every other that this CPU has.
fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let between = [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)];
    #[cfg(not(target_arch = "x86_64"))]
    let between = [None];
    [Level::baseline()].into_iter().chain(between.into_iter().flatten()).chain([best]).collect()
}

fn top(matrices: &[Matrix], queries: &Array2<f32>, k: usize) -> Neighbours {
    search(matrices, queries.view(), &SearchOptions { k, ..Default::default() }, |_| ()).unwrap()
}

/// Checks every level against brute force. `rows` is what `matrices` hold.
fn check(matrices: &[Matrix], rows: &Array2<f32>, queries: &Array2<f32>, k: usize, threshold: Option<f32>) {
    let brute_force = |query| {
        let hits = rows.outer_iter().enumerate().map(|(row, values)| Hit { row, score: cosine(query, values) });
        let mut hits: Vec<Hit> = hits.filter(|hit| threshold.is_none_or(|least| hit.score >= least)).collect();
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(k);
        hits
    };
    let expected: Vec<_> = queries.outer_iter().map(brute_force).collect();
    for level in levels() {
        let scanned = AtomicUsize::new(0);
        let progress = |rows| _ = scanned.fetch_add(rows, Relaxed);
        let found = search(matrices, queries.view(), &SearchOptions { k, threshold, level }, progress).unwrap();
        assert_eq!(found.hits, expected, "{level:?}, {:?}, k={k}", rows.dim());
        assert_eq!(scanned.into_inner(), rows.nrows());
    }
}

#[test]
fn search_matches_brute_force_at_any_width_and_density() {
    for (count, dim) in [(300, 1), (500, 17), (100, 1000), (14, 10_000)] {
        for (density, spread) in [(0.3, 1.0), (1.0, 50.0), (1.0, 0.1)] {
            let rows = random(1, (count, dim), density, spread);
            for queries in [1, 9] {
                check(&[matrix(&rows)], &rows, &random(2, (queries, dim), density, spread), 3, None);
            }
        }
    }
}

#[test]
fn search_is_right_at_tile_and_block_boundaries() {
    for (count, queries) in [(0, 9), (1, 0), (5, 8), (6, 31), (7, 32), (97, 33), (200, 65), (6143, 9), (6161, 9)] {
        let rows = random(3, (count, 16), 0.8, 4.0);
        check(&[matrix(&rows)], &rows, &random(4, (queries, 16), 0.8, 4.0), 7, None);
    }
}

#[test]
fn rows_are_numbered_through_matrices_of_either_type() {
    let rows = random(5, (90, 33), 0.5, 3.0).mapv(|x| f16::from_f32(x).to_f32());
    let first = rows.slice(s![..40, ..]).to_owned();
    let halves: Vec<u8> = rows.slice(s![40.., ..]).iter().flat_map(|&x| f16::from_f32(x).to_le_bytes()).collect();
    let matrices =
        [matrix(&first), matrix(&Array2::zeros((0, 33))), open(&npy("<f2", "False", "(50, 33)", &halves)).unwrap()];
    for (k, threshold) in [(0, None), (5, None), (usize::MAX, None), (usize::MAX, Some(0.4)), (2, Some(1.0))] {
        check(&matrices, &rows, &rows.slice(s![30..50, ..]).to_owned(), k, threshold);
    }
    let checksums = [crc32fast::hash(&f32_bytes(&first)), 0, crc32fast::hash(&halves)];
    assert_eq!(top(&matrices, &first, 1).checksums, checksums);
    assert_eq!(matrices.each_ref().map(Matrix::checksum), checksums);
    assert_eq!((matrices[2].row(49), matrices[2].row(50)), (Some(rows.row(89).to_vec()), None));
}

#[test]
fn ties_go_to_the_lower_row_for_any_threads_and_queries() {
    let distinct = random(6, (11, 50), 0.6, 2.0);
    let matrices = [matrix(&distinct.select(Axis(0), &(0..1500).map(|row| row % 11).collect::<Vec<_>>()))];
    let expected = top(&matrices, &distinct, 200);
    assert_eq!(expected.hits[3][..3], [3, 14, 25].map(|row| Hit { row, score: 1.0 }));
    for threads in [1, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| top(&matrices, &distinct, 200)), expected);
        let alone = pool.install(|| top(&matrices, &distinct.select(Axis(0), &[3]), 200));
        assert_eq!(alone.hits[0], expected.hits[3]);
    }
}

fn extreme_rows() -> Array2<f32> {
    let mut rows = random(7, (24, 40), 1.0, 3.0);
    for (row, scale) in [0.0, 1e-42, 1e-29, 1e-20, 1e-9, 1e8, 1e20, 1e29, 1e38].into_iter().enumerate() {
        rows.row_mut(row).mapv_inplace(|x| x * scale);
    }
    (rows[[10, 3]], rows[[11, 39]], rows[[12, 0]], rows[[13, 5]]) = (f32::NAN, f32::INFINITY, f32::MIN, 1e4);
    rows
}

#[test]
fn extreme_values_score_by_direction_or_zero() {
    let rows = extreme_rows();
    for queries in [24, 8] {
        for queries in rows.axis_chunks_iter(Axis(0), queries) {
            for (k, threshold) in [(2, None), (24, Some(0.0)), (24, Some(1.0))] {
                check(&[matrix(&rows)], &rows, &queries.to_owned(), k, threshold);
            }
        }
    }
}

#[test]
fn bad_requests_are_errors() {
    let matrices = [matrix(&array![[1.0, 2.0]])];
    let narrow = search(&matrices, array![[1.0]].view(), &SearchOptions::default(), |_| ());
    assert!(matches!(narrow, Err(SearchError::Dimension { expected: 1, found: 2, .. })));
    assert!(matches!(dedup(&matrices[0], f32::NAN, |_| ()), Err(SearchError::Threshold)));
}

#[test]
fn damaged_files_are_named_and_explained() {
    let good = npy("<f4", "False", "(2, 3)", &[0; 24]);
    for (bytes, message) in [
        (Vec::new(), "not a .npy file"),
        (b"{\"a\": 1}\n".to_vec(), "not a .npy file"),
        (good[..40].to_vec(), "cut off inside"),
        (good[..good.len() - 1].to_vec(), "holds 1 of its 2 rows"),
        ([&good[..], b"xy"].concat(), "2 extra bytes"),
        (npy("<f8", "False", "(1, 3)", &[0; 24]), "'<f8'"),
        (npy(">f4", "False", "(2, 3)", &[0; 24]), "'>f4'"),
        (npy("<f4", "True", "(2, 3)", &[0; 24]), "Fortran"),
        (npy("<f4", "False", "(6,)", &[0; 24]), "1-dimensional"),
        (npy("<f4", "False", "(6, 0)", &[]), "0 columns"),
        (npy("<f4", "False", "(99999999999, 99999999999)", &[]), "damaged"),
        (npy("<f4", "False", "(0xffffffffff, 0xffffffffff)", &[]), "damaged"),
        (npy("<f4", "False", &"(".repeat(9000), &[]), "damaged"),
    ] {
        let error = open(&bytes).unwrap_err().to_string();
        assert!(error.contains("vecs.npy: ") && error.contains(message), "{error}");
    }
    assert!((0..good.len()).all(|length| open(&good[..length]).is_err()));
}

#[test]
fn data_need_not_be_aligned() {
    let mut bytes = npy("<f4", "False", "(1, 2)", &f32_bytes(&array![[1.5, -2.0]]));
    bytes[8] += 1;
    bytes.insert(100, b' ');
    assert_eq!(open(&bytes).unwrap().row(0), Some(vec![1.5, -2.0]));
}

#[test]
fn dedup_matches_brute_force_across_batches() {
    let mut rows = random(8, (1700, 5), 0.9, 3.0);
    for (copy, original) in [(767, 2), (768, 2), (1699, 800), (801, 800)] {
        let values = rows.row(original).to_owned();
        rows.row_mut(copy).assign(&values);
    }
    for threshold in [0.9, 0.99, 1.0] {
        let mut expected: Vec<Group> = Vec::new();
        for (row, values) in rows.outer_iter().enumerate() {
            let score = |group: &Group| cosine(rows.row(group.original), values);
            match expected.iter_mut().find(|group| score(group) >= threshold) {
                Some(group) => group.duplicates.push(Hit { row, score: score(group) }),
                None => expected.push(Group { original: row, duplicates: Vec::new() }),
            }
        }
        expected.retain(|group| !group.duplicates.is_empty());
        let mut settled = 0;
        assert_eq!(dedup(&matrix(&rows), threshold, |rows| settled += rows).unwrap(), expected);
        assert!(settled == rows.nrows() && expected.len() >= 2);
    }
}

#[test]
fn dedup_is_quick_when_all_rows_are_equal() {
    let groups = dedup(&matrix(&Array2::from_elem((100_000, 4), 0.3)), 1.0, |_| ()).unwrap();
    assert_eq!((groups.len(), groups[0].original, groups[0].duplicates.len()), (1, 0, 99_999));
    assert_eq!(dedup(&matrix(&Array2::zeros((100_000, 4))), 1.0, |_| ()).unwrap(), []);
}

#[test]
fn components_are_the_axes_of_greatest_variance() {
    // Sines of whole, distinct frequencies are orthogonal, so the columns are the principal axes.
    let wave = |row: usize, column: usize| (std::f32::consts::TAU * (row * (column + 1)) as f32 / 100.0).sin();
    let rows = Array2::from_shape_fn((100, 30), |(row, column)| 5.0 + wave(row, column) * 0.9f32.powi(column as i32));
    let projection = project(&matrix(&rows), &(0..100).collect::<Vec<_>>());
    let total: f64 = (0..30).map(|column| 0.81f64.powi(column)).sum();
    for (axis, size) in [(0, 1.0), (1, 0.9f64)] {
        assert!((projection.explained[axis] - size * size / total).abs() < 1e-4);
        for (row, point) in projection.coordinates.iter().enumerate() {
            assert!((point[axis].abs() - size * f64::from(wave(row, axis).abs())).abs() < 1e-3);
        }
    }
}

#[test]
fn samples_are_even_and_see_alternating_classes() {
    let sample = sample_rows(&matrix(&Array2::zeros((20_000, 1))));
    assert!(sample.iter().enumerate().all(|(index, row)| row / 4 == index));
    assert!((2000..3000).contains(&sample.iter().filter(|&row| row % 2 == 0).count()));
}

fn draw(rows: &Array2<f32>, text: impl Fn(usize) -> String) -> String {
    let matrix = matrix(rows);
    let point = |row| Point { row, colour: Some(text(row)), label: text(row) };
    plot(&matrix, &sample_rows(&matrix).into_iter().map(point).collect::<Vec<_>>(), &text(0), &text(0))
}

#[test]
fn plot_handles_degenerate_inputs() {
    let few = [0, 1, 2].map(|count| random(9, (count, 17), 1.0, 1.0));
    for rows in few.into_iter().chain([Array2::from_elem((60, 17), 0.1), extreme_rows()]) {
        let svg = draw(&rows, |row| format!("label {row}"));
        assert!(svg.ends_with("</svg>\n") && !svg.contains("NaN") && !svg.contains("inf"), "{svg}");
        assert!((0..rows.nrows()).all(|row| svg.contains(&format!(">label {row}<"))));
    }
}

#[test]
fn plot_keeps_hostile_text_as_text() {
    let long = "x".repeat(10_000);
    let texts = ["<script>a&b</script>", "\0\x1b[31m\u{9b}\u{ffff}\u{202e}", "]]><!--", &long];
    let svg = draw(&random(10, (4, 17), 1.0, 1.0), |row| texts[row].into());
    assert!(svg.contains("&lt;script&gt;a&amp;b") && !svg.contains("<script") && !svg.contains("<!--"));
    assert!(!svg.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{ffff}' || c == '\u{202e}'));
    assert!(svg.contains("x…") && svg.len() < 10_000);
}

#[test]
fn legend_folds_many_values_but_ramps_numbers() {
    let rows = random(11, (100, 8), 1.0, 1.0);
    assert!(!draw(&rows, |row| format!("v{}", row % 24)).contains(">other<"));
    assert!(draw(&rows, |row| format!("v{row}")).contains(">other<"));
    let ramp = draw(&rows, |row| row.to_string());
    assert!(!ramp.contains(">other<") && ramp.contains(">99<") && ramp.contains("#440154"));
}
