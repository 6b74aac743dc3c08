//! What a query may be: words, a fragment, a mistake, or one of a live stream.

use std::io::{BufRead, BufReader, Write};

use jsonvec::analysis::search::SearchOptions;
use jsonvec::run::{Scoring, Searcher};
use jsonvec::store::Vectors;
use serde_json::{Value, json};

use crate::support::*;

/// Three films, and then many with common words, half of them short.
fn films() -> Vec<String> {
    let filler = |row: usize| (0..40).map(|word| format!("f{} ", (row * 7 + word * word) % 500)).collect::<String>();
    let film = |title: &str, year: usize, cast: &[&str], genres: &[&str], plot: String| {
        json!({"title": title, "year": year, "cast": cast, "genres": genres, "plot": plot}).to_string()
    };
    let plot = format!("The theme park has a dinosaur, as in 1925. {}", filler(0));
    let mut films = vec![
        film("The Lost Park", 1993, &["Ann Lee", "Bo Quill"], &["Action", "Comedy"], plot),
        film("Park", 1993, &["Cy Dunn"], &["Drama"], filler(1)),
        film("Dinosaur", 2000, &[], &["Comedy"], filler(2)),
    ];
    films.extend((3..200).map(|row| {
        let plot = if row % 2 == 0 { String::new() } else { format!("the theme {}", filler(row)) };
        film(&format!("The Park n{row}"), 1950 + row % 40, &["Ann Lee"], &["Drama"], plot)
    }));
    films
}

fn with_films(flags: &str) -> Folder {
    let folder = Folder::new();
    folder.write("films.jsonl", films().join("\n"));
    folder.ok(&format!("encode films.jsonl {flags}"));
    folder
}

fn search(folder: &Folder, arguments: &str) -> Run {
    folder.shell(&format!("jsonvec search {arguments}"))
}

fn rows(folder: &Folder, arguments: &str) -> Value {
    column(&search(folder, arguments).ok().lines(), "/row")
}

#[test]
fn words_are_found_in_any_field_and_rare_ones_count_most() {
    let folder = with_films("--preset sparse -o v.npz");
    folder.ok("encode films.jsonl -o v.npy --dim 65536");
    folder.ok("fit films.jsonl --preset sparse -o model.json");
    folder.ok("encode films.jsonl --model model.json -o fitted.npz");
    for file in ["v.npz", "fitted.npz", "v.npy"] {
        assert_eq!(rows(&folder, &format!("{file} --text 'the DINOSAUR theme park' -k 2")), json!([0, 2]), "{file}");
        for text in ["quill", "1925", "lost action"] {
            assert_eq!(rows(&folder, &format!("{file} --text '{text}' -k 1")), json!([0]), "{file}: {text}");
        }
    }
    assert_eq!(rows(&folder, "v.npz --text quill"), json!([0]));
    assert_eq!(rows(&folder, "v.npz --text zeppelin"), json!([]));
    search(&folder, "v.npz --text ' '").fails(1, "--text has no words");
    folder.pipe("encode -o numbers.npy", "{\"a\": 1}").ok();
    search(&folder, "numbers.npy --text one").fails(1, "none was encoded");
}

#[test]
fn a_fragment_is_scored_by_its_terms_and_a_whole_record_by_the_cosine() {
    let folder = with_films("--preset sparse -o v.npz");
    let found = search(&folder, r#"v.npz --query '{"title": "park"}' -k 1"#).ok().lines();
    assert_eq!((&found[0]["row"], &found[0]["scoring"]), (&json!(1), &json!("terms")));
    // The cosine prefers a short record with the word to the long one that has just that title.
    assert_ne!(rows(&folder, r#"v.npz --query '{"title": "park"}' -k 1 --scoring cosine"#), json!([1]));
    let whole = search(&folder, "v.npz --queries films.jsonl -k 1").ok().lines();
    assert_eq!(column(&whole, "/row"), Value::from_iter(0..200));
    assert!(whole.iter().all(|hit| hit["score"] == 1.0 && hit.get("scoring").is_none()));
}

#[test]
fn rows_in_memory_give_the_answers_of_their_file_alone_or_in_a_batch() {
    let folder = with_films("--preset sparse -o v.npz");
    let vectors = Vectors::open(&[folder.path("v.npz")]).unwrap();
    let stored = Searcher::stored(&vectors, None).unwrap();
    let encoder = encoder("--preset sparse");
    let rows = encoder.encode_sparse(&films()).unwrap();
    let rows = rows.view(encoder.dim()).unwrap();
    let in_memory = Searcher::new(&rows, &encoder).unwrap().with_fields_of(&films());

    let options = SearchOptions::default();
    let records = [r#"{"title": "The Park"}"#, &films()[7], r#"{"year": 1971, "genres": ["Drama"]}"#];
    let together = in_memory.records(&records, &options, &()).unwrap();
    assert_eq!([together[0].scoring, together[1].scoring], [Scoring::Terms, Scoring::Cosine]);
    for (record, answer) in records.iter().zip(together) {
        assert_eq!(stored.records(&[record], &options, &()).unwrap()[0].hits, answer.hits);
        assert_eq!(answer.hits.len(), 10);
    }
    // Many queries are scored without the bound that rules out rows for one.
    let texts = ["ann f3", "f7", "lee", "drama n5", "the", "theme f3 park"];
    let together = in_memory.texts(&texts, &options, &()).unwrap();
    for (text, answer) in texts.iter().zip(together) {
        assert_eq!(stored.texts(&[text], &options, &()).unwrap()[0].hits, answer.hits);
    }
}

#[test]
fn a_query_that_can_match_nothing_is_an_error() {
    let folder = with_films("-o v.npy --keep .plot");
    search(&folder, r#"v.npy --query '{"titel": "Park"}'"#).fails(1, "no row has .titel; did you mean .title?");
    search(&folder, r#"v.npy --query '{"plot": "dinosaur"}'"#).fails(1, "--show .plot");
    search(&folder, r#"v.npy --query '"park"'"#).fails(1, "--text");
    search(&folder, "v.npy --query {}").fails(1, "the query");

    let stray = search(&folder, r#"v.npy --query '{"title": "Dinosaur", "yaer": 2000}'"#).ok();
    assert!(stray.stderr.contains("warning") && stray.stderr.contains("did you mean .year?"), "{}", stray.stderr);

    folder.write("queries.jsonl", "{\"title\": \"Park\"}\n{\"titel\": 1}\n{\"title\": \"Dinosaur\"}\n");
    let stopped = folder.run("search v.npy --queries queries.jsonl -k 1").fails(1, "line 2");
    assert_eq!(column(&stopped.lines(), "/query_line"), json!([1]));
    let skipped = folder.ok("search v.npy --queries queries.jsonl -k 1 --skip-invalid");
    assert_eq!(column(&skipped.lines(), "/query_line"), json!([1, 3]));

    // For linking, text matches under any key.
    folder.ok("encode films.jsonl -o match.npy --preset match");
    assert_eq!(search(&folder, r#"match.npy --query '{"name": "dinosaur"}'"#).ok().stderr, "");
}

#[test]
fn conditions_choose_rows_before_the_best_are_taken() {
    for carried in ["--show .", "--show .year --keep .genres", "--keep .year --show .genres[]"] {
        let folder = with_films(&format!("-o v.npy {carried}"));
        let chosen = |conditions: &str| {
            let mut rows: Vec<u64> =
                serde_json::from_value(rows(&folder, &format!("v.npy --row 50 -k 2 {conditions}"))).unwrap();
            rows.sort();
            rows
        };
        assert_eq!(chosen("--where .year=1993"), [0, 1], "{carried}");
        assert_eq!(chosen("--where year=1993.0"), [0, 1]);
        assert_eq!(chosen("--where .genres=Comedy"), [0, 2]);
        assert_eq!(chosen("--where '.genres[]=Comedy' --where .year=2000"), [2]);
        assert!(search(&folder, "v.npy --row 0 --where '.year=\"1993\"'").ok().stderr.contains("no row meets"));
    }
    let folder = with_films("-o v.npy --show .year");
    search(&folder, "v.npy --row 0 --where .yaer=1993").fails(2, "did you mean .year?");
    search(&folder, "v.npy --row 0 --where .title=Park").fails(2, "--show .title");
}

#[test]
fn queries_on_a_pipe_are_answered_as_they_arrive() {
    let folder = with_films("-o v.npy");
    let mut child = folder.command("search v.npy --queries - -k 1").spawn().unwrap();
    let mut queries = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for row in [2, 0, 1] {
        writeln!(queries, "{}", films()[row]).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&answers.next().unwrap().unwrap()).unwrap()["row"], row);
    }
    drop(queries);
    assert!(child.wait().unwrap().success());
}

#[test]
fn many_hits_are_delivered_in_bounded_batches() {
    let encoder = encoder("--dim 16");
    let rows = encoder.encode_batch(&[r#"{"a": true}"#; 5000]).unwrap();
    let folder = Folder::new();
    folder.write("queries.jsonl", "{\"a\": true}\n".repeat(1000));
    let input = jsonvec::input::Input::file(folder.path("queries.jsonl"));
    let options = SearchOptions { k: usize::MAX, threshold: Some(0.5), among: None };
    let mut queries = Vec::new();
    let deliver = |answers: Vec<jsonvec::run::Answer>| {
        assert!(answers.len() < 1000 && answers.iter().all(|answer| answer.hits.len() == 5000));
        queries.extend(answers.iter().map(|answer| answer.query));
        Ok(())
    };
    Searcher::new(&rows, &encoder).unwrap().stream(&input, &options, &(), deliver).unwrap();
    assert_eq!(queries, Vec::from_iter(0..1000));
}
