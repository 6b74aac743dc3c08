//! Search, dedup and plot through the library, against brute force in `f64`, and on damaged files and hostile text.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use half::f16;
use jsonvec::analysis::dedup::{Group, dedup};
use jsonvec::analysis::plot::{Point, plot, project, sample_rows};
use jsonvec::analysis::rows::{Rows, View};
use jsonvec::analysis::search::{Hit, SearchOptions, search};
use jsonvec::store::Vectors;
use jsonvec::store::matrix::Matrix;
use jsonvec::{Error, Result, SparseRows};
use ndarray::{Array2, ArrayView1, Axis, array, s};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{:<117}\n", format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}"));
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn file(bytes: &[u8]) -> tempfile::NamedTempFile {
    let mut file = tempfile::Builder::new().suffix("vecs.npy").tempfile().unwrap();
    file.write_all(bytes).unwrap();
    file
}

fn open(bytes: &[u8]) -> Result<Matrix> {
    Matrix::open(file(bytes).path())
}

fn f32_bytes(rows: &Array2<f32>) -> Vec<u8> {
    rows.iter().flat_map(|x| x.to_le_bytes()).collect()
}

fn f32_npy(rows: &Array2<f32>) -> Vec<u8> {
    npy("<f4", "False", &format!("{:?}", rows.dim()), &f32_bytes(rows))
}

fn sparse(rows: &Array2<f32>) -> SparseRows {
    View::dense(rows.ncols(), rows.as_slice().unwrap()).unwrap().to_sparse()
}

fn go_on(_: usize) -> Result<()> {
    Ok(())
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

fn top(rows: &dyn Rows, queries: &Array2<f32>, k: usize) -> Vec<Vec<Hit>> {
    search(rows, queries, &SearchOptions { k, ..Default::default() }, go_on).unwrap()
}

/// Checks a search of `source`, which holds `rows`, against brute force.
fn check_source(source: &dyn Rows, rows: &Array2<f32>, queries: &Array2<f32>, options: &SearchOptions<'_>) {
    let brute_force = |query| {
        let hits = rows.outer_iter().enumerate().map(|(row, values)| Hit { row, score: cosine(query, values) });
        let hits = hits.filter(|hit| options.threshold.is_none_or(|least| hit.score >= least));
        let mut hits: Vec<Hit> = hits.filter(|hit| options.among.is_none_or(|among| among[hit.row])).collect();
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(options.k);
        hits
    };
    let expected: Vec<_> = queries.outer_iter().map(brute_force).collect();
    let scanned = AtomicUsize::new(0);
    let progress = |rows| go_on(scanned.fetch_max(rows, Relaxed));
    assert_eq!(search(source, queries, options, progress).unwrap(), expected, "{:?}, {options:?}", rows.dim());
    assert_eq!(scanned.into_inner(), rows.nrows());
}

/// Checks the rows as they are, and as sparse rows.
fn check(rows: &Array2<f32>, queries: &Array2<f32>, k: usize, threshold: Option<f32>) {
    let options = SearchOptions { k, threshold, among: None };
    check_source(rows, rows, queries, &options);
    check_source(&sparse(rows).view(rows.ncols()).unwrap(), rows, queries, &options);
}

#[test]
fn search_matches_brute_force_at_any_width_and_density() {
    for (count, dim) in [(300, 1), (500, 17), (100, 1000), (14, 10_000)] {
        for (density, spread) in [(0.3, 1.0), (1.0, 50.0), (1.0, 0.1)] {
            let rows = random(1, (count, dim), density, spread);
            for queries in [1, 9] {
                check(&rows, &random(2, (queries, dim), density, spread), 3, None);
            }
        }
    }
}

#[test]
fn search_is_right_at_tile_and_block_boundaries() {
    for (count, queries) in [(0, 9), (1, 0), (5, 8), (6, 31), (7, 32), (97, 33), (200, 65), (6143, 9), (6161, 9)] {
        let rows = random(3, (count, 16), 0.8, 4.0);
        check(&rows, &random(4, (queries, 16), 0.8, 4.0), 7, None);
    }
}

#[test]
fn rows_are_numbered_through_files_of_either_type() {
    let rows = random(5, (90, 33), 0.5, 3.0).mapv(|x| f16::from_f32(x).to_f32());
    let halves: Vec<u8> = rows.slice(s![40.., ..]).iter().flat_map(|&x| f16::from_f32(x).to_le_bytes()).collect();
    let first = f32_npy(&rows.slice(s![..40, ..]).to_owned());
    let files =
        [first, f32_npy(&Array2::zeros((0, 33))), npy("<f2", "False", "(50, 33)", &halves)].map(|bytes| file(&bytes));
    let vectors = Vectors::open(&files).unwrap();
    for (k, threshold) in [(0, None), (5, None), (usize::MAX, None), (usize::MAX, Some(0.4)), (2, Some(1.0))] {
        check_source(
            &vectors,
            &rows,
            &rows.slice(s![30..50, ..]).to_owned(),
            &SearchOptions { k, threshold, among: None },
        );
    }
    assert_eq!(
        vectors.gather(&[38, 39, 40, 89]).unwrap().view().to_dense(),
        rows.select(Axis(0), &[38, 39, 40, 89]).into_iter().collect::<Vec<_>>()
    );
    assert!(vectors.row(90).is_err() && vectors.row(usize::MAX).is_err());
}

#[test]
fn a_filter_applies_before_the_best_are_taken_in_any_layout() {
    let rows = random(12, (700, 20), 0.5, 3.0);
    let among: Vec<bool> = (0..700).map(|row| row % 7 == 3 || row > 650).collect();
    let options = SearchOptions { k: 12, threshold: None, among: Some(&among) };
    let column_major = rows.t().as_standard_layout().into_owned();
    let sparse = sparse(&rows);
    for source in [&rows as &dyn Rows, &column_major.t(), &sparse.view(20).unwrap()] {
        check_source(source, &rows, &random(13, (10, 20), 0.5, 3.0), &options);
    }
}

#[test]
fn ties_go_to_the_lower_row_for_any_threads_and_queries() {
    let distinct = random(6, (11, 50), 0.6, 2.0);
    let rows = distinct.select(Axis(0), &(0..1500).map(|row| row % 11).collect::<Vec<_>>());
    let expected = top(&rows, &distinct, 200);
    assert_eq!(expected[3][..3], [3, 14, 25].map(|row| Hit { row, score: 1.0 }));
    for threads in [1, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| top(&rows, &distinct, 200)), expected);
        assert_eq!(pool.install(|| top(&rows, &distinct.select(Axis(0), &[3]), 200))[0], expected[3]);
    }
}

#[test]
fn a_file_that_is_cut_short_once_open_is_an_error() {
    let rows = random(14, (400, 64), 1.0, 3.0);
    let file = file(&f32_npy(&rows));
    let matrix = Matrix::open(file.path()).unwrap();
    file.as_file().set_len(5000).unwrap();
    let errors = [
        search(&matrix, &rows, &SearchOptions::default(), go_on).unwrap_err(),
        dedup(&matrix, None, go_on).unwrap_err(),
        dedup(&matrix, Some(0.9), go_on).unwrap_err(),
        project(&matrix, &[399]).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| error.to_string().contains("vecs.npy: the file was cut short")), "{errors:?}");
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
    for queries in [24, 8, 1] {
        for queries in rows.axis_chunks_iter(Axis(0), queries) {
            for (k, threshold) in [(2, None), (24, Some(0.0)), (24, Some(1.0))] {
                check(&rows, &queries.to_owned(), k, threshold);
            }
        }
    }
}

#[test]
fn bad_requests_are_errors() {
    let rows = array![[1.0, 2.0]];
    let message = |result: Result<Vec<Vec<Hit>>>| result.unwrap_err().to_string();
    assert!(message(search(&rows, &array![[1.0]], &SearchOptions::default(), go_on)).contains("the queries have 1"));
    let filtered = SearchOptions { among: Some(&[true, true]), ..SearchOptions::default() };
    assert!(message(search(&rows, &rows, &filtered, go_on)).contains("the filter is for 2"));
    assert_eq!(message(search(&rows, &rows, &SearchOptions::default(), |_| Err(Error::Interrupted))), "interrupted");
    assert!(matches!(dedup(&rows, Some(f32::NAN), go_on), Err(Error::Invalid(_))));
}

#[test]
fn sparse_rows_are_accepted_only_if_canonical() {
    // Every way of cutting every list of four indices under 4 into three rows.
    for code in 0..256u32 {
        let indices = [0, 2, 4, 6].map(|shift| code >> shift & 3);
        for (first, second) in (0..=4).flat_map(|first| (0..=4).map(move |second| (first, second))) {
            let rises = |row: &[u32]| row.is_sorted_by(|a, b| a < b) && !row.contains(&3);
            let expected =
                first <= second && [0..first, first..second, second..4].into_iter().all(|row| rises(&indices[row]));
            assert_eq!(View::sparse(3, &[first, second, 4], &indices, &[1.0; 4]).is_ok(), expected, "{indices:?}");
        }
    }
    assert!(View::sparse(3, &[2], &[0], &[1.0]).is_err() && View::dense(2, &[1.0]).is_err());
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
    assert_eq!(open(&bytes).unwrap().row(0).unwrap(), [1.5, -2.0]);
}

#[test]
fn dedup_matches_brute_force_across_batches() {
    let mut rows = random(8, (1700, 5), 0.9, 3.0);
    for (copy, original) in [(767, 2), (768, 2), (1699, 800), (801, 800)] {
        let values = rows.row(original).to_owned();
        rows.row_mut(copy).assign(&values);
    }
    let sparse = sparse(&rows);
    for threshold in [Some(0.9), Some(0.99), Some(1.0), None] {
        let mut expected: Vec<Group> = Vec::new();
        for (row, values) in rows.outer_iter().enumerate() {
            let score = |group: &Group| cosine(rows.row(group.original), values);
            let matches = |group: &Group| match threshold {
                Some(threshold) => score(group) >= threshold,
                None => rows.row(group.original) == values,
            };
            match expected.iter_mut().find(|group| matches(group)) {
                Some(group) => group.duplicates.push(Hit { row, score: score(group) }),
                None => expected.push(Group { original: row, duplicates: Vec::new() }),
            }
        }
        expected.retain(|group| !group.duplicates.is_empty());
        for source in [&rows as &dyn Rows, &sparse.view(5).unwrap()] {
            let settled = AtomicUsize::new(0);
            assert_eq!(dedup(source, threshold, |rows| go_on(settled.fetch_max(rows, Relaxed))).unwrap(), expected);
            assert!(settled.into_inner() == rows.nrows() && expected.len() >= 2);
        }
    }
}

#[test]
fn dedup_is_quick_when_all_rows_are_equal() {
    for threshold in [None, Some(1.0)] {
        let groups = dedup(&Array2::from_elem((100_000, 4), 0.3), threshold, go_on).unwrap();
        assert_eq!((groups.len(), groups[0].original, groups[0].duplicates.len()), (1, 0, 99_999));
        assert_eq!(dedup(&Array2::zeros((100_000, 4)), threshold, go_on).unwrap(), []);
    }
}

#[test]
fn components_are_the_axes_of_greatest_variance() {
    // Sines of whole, distinct frequencies are orthogonal, so the columns are the principal axes.
    let wave = |row: usize, column: usize| (std::f32::consts::TAU * (row * (column + 1)) as f32 / 100.0).sin();
    let rows = Array2::from_shape_fn((100, 30), |(row, column)| 5.0 + wave(row, column) * 0.9f32.powi(column as i32));
    let total: f64 = (0..30).map(|column| 0.81f64.powi(column)).sum();
    let sparse = sparse(&rows);
    for source in [&rows as &dyn Rows, &sparse.view(30).unwrap()] {
        let projection = project(source, &(0..100).collect::<Vec<_>>()).unwrap();
        for (axis, size) in [(0, 1.0), (1, 0.9f64)] {
            assert!((projection.explained[axis] - size * size / total).abs() < 1e-4);
            for (row, point) in projection.coordinates.iter().enumerate() {
                assert!((point[axis].abs() - size * f64::from(wave(row, axis).abs())).abs() < 1e-3);
            }
        }
    }
}

#[test]
fn samples_are_even_and_see_alternating_classes() {
    let sample = sample_rows(&Array2::zeros((20_000, 1)));
    assert!(sample.iter().enumerate().all(|(index, row)| row / 4 == index));
    assert!((2000..3000).contains(&sample.iter().filter(|&row| row % 2 == 0).count()));
}

fn draw(rows: &dyn Rows, text: impl Fn(usize) -> String) -> String {
    let point = |row| Point { row, colour: Some(text(row)), label: text(row) };
    plot(rows, &sample_rows(rows).into_iter().map(point).collect::<Vec<_>>(), &text(0), &text(0)).unwrap()
}

#[test]
fn plot_handles_degenerate_inputs() {
    let few = [0, 1, 2].map(|count| random(9, (count, 17), 1.0, 1.0));
    for rows in few.into_iter().chain([Array2::from_elem((60, 17), 0.1), extreme_rows()]) {
        for source in [&rows as &dyn Rows, &sparse(&rows).view(rows.ncols()).unwrap()] {
            let svg = draw(source, |row| format!("label {row}"));
            assert!(svg.ends_with("</svg>\n") && !svg.contains("NaN") && !svg.contains("inf"), "{svg}");
            assert!((0..rows.nrows()).all(|row| svg.contains(&format!(">label {row}<"))));
        }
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
