//! Folders of records.

use serde_json::{Value, json};

use super::{gzip, ids};
use crate::support::*;

fn write(folder: &Folder, name: &str, bytes: impl AsRef<[u8]>) {
    std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    folder.write(name, bytes);
}

#[test]
fn a_folder_gives_its_files_of_records_in_sorted_order() {
    let folder = Folder::new();
    write(&folder, "in/z.TSV", "id\tx\n6\ta\n");
    write(&folder, "in/b/deep/c.csv.gz", gzip(b"id,x\n5,a\n"));
    write(&folder, "in/b/a.json", "[{\"id\":3},{\"id\":4}]");
    write(&folder, "in/a.ndjson", "{\"id\":1}\n{\"id\":2}\n");
    write(&folder, "in/empty.jsonl", "");
    write(&folder, "in/README.md", "# Notes");
    write(&folder, "in/.ipynb_checkpoints/a.json", "{\"id\":0}");
    write(&folder, "in/._a.json", "\0\x05");
    let run = folder.ok("encode in -o in/v.npy --keep .id");
    assert!(run.stderr.contains("passed over 3 files"), "{}", run.stderr);
    let rows = folder.lines("in/v.npy.rows.jsonl");
    assert_eq!(rows[3], json!({"file": "in/b/a.json", "line": 1, "index": 1, "fields": {"id": 4}}));
    assert_eq!(rows[4], json!({"file": "in/b/deep/c.csv.gz", "line": 2, "fields": {"id": 5}}));
    // The files beside the output that is now in the folder are not records.
    assert_eq!(ids(&folder, "in"), json!([1, 2, 3, 4, 5, 6]));
    assert_eq!(folder.ok("encode in/b/deep --format jsonl").lines()[0]["file"], "in/b/deep/c.csv.gz");
}

#[test]
fn many_small_files_among_large_ones_give_the_rows_of_one_file() {
    let folder = Folder::new();
    let mut joined = String::new();
    for (at, line) in CUSTOMERS.lines().cycle().take(700).enumerate() {
        let text = if at % 300 == 150 { CUSTOMERS.repeat(2) } else { format!("{line}\n") };
        write(&folder, &format!("in/{}/{at:03}.json", at / 100), &text);
        joined.push_str(&text);
    }
    let expected = folder.pipe("encode --format raw --dim 32 --exclude .id", joined).ok().stdout;
    for threads in [1, 3] {
        assert!(
            folder.ok(&format!("encode in --format raw --dim 32 --exclude .id --threads {threads}")).stdout == expected
        );
    }
    write(&folder, "in/2/222.json", "{\"a\":x}");
    write(&folder, "in/6/666.json", "{\"a\":x}");
    folder.run("encode in -o v.npy --threads 3").fails(1, "in/2/222.json: line 1, column 6");
}

#[test]
fn a_folder_without_records_is_an_error_and_a_loop_is_not() {
    let folder = Folder::new();
    write(&folder, "in/notes.txt", "{}");
    folder.run("encode in").fails(1, "in: the folder has no .json");
    write(&folder, "in/a.json", "{\"id\":1}");
    folder.shell("ln -s . in/again").ok();
    assert_eq!(ids(&folder, "in"), Value::from([1]));
    folder.shell("ln -s nowhere in/b.json").ok();
    folder.run("encode in").fails(1, "in/b.json: No such file");
}
