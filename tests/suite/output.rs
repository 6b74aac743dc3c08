//! Formats, side files, and what is left after a failure.

use std::io::Write;

use crate::support::*;

#[test]
fn every_format_holds_the_same_rows() {
    let folder = Folder::new();
    for flags in ["--dim 100", "--dim 1024 --dtype f16", "--dim 130 --normalize none --weight .=0.000001"] {
        folder.ok(&format!("encode customers.jsonl -o out.NPY {flags}"));
        let (rows, npy) = (folder.matrix("out.NPY"), folder.read("out.NPY"));
        let run = |format: &str| folder.ok(&format!("encode customers.jsonl {flags} {format}"));
        let parse = |line: &str| line.split(',').map(|x| x.parse().unwrap()).collect::<Vec<f32>>();
        assert_eq!(rows.len(), 300);
        assert!(run("").text().lines().map(parse).eq(rows.clone()));
        let vector = |line: &str| parse(line.split_once("\"vector\":[").unwrap().1.strip_suffix("]}").unwrap());
        assert!(run("--format jsonl").text().lines().map(vector).eq(rows.clone()));
        assert!(run("--format raw").stdout == npy[128..] && run("--format npy").stdout == npy);
    }
    folder.pipe("encode --dtype f16 --normalize none --weight .=1000000", "1").fails(1, "too large for --dtype f16");
}

#[test]
fn many_small_records_on_one_line_keep_their_order() {
    let (folder, records) = (Folder::new(), (0..5000).map(|at| format!("[{at}]")).collect::<Vec<_>>());
    folder.pipe("encode -o out.npy --dim 4096 --threads 3", records.concat()).ok();
    assert!(
        folder.matrix("out.npy").concat() == encoder("--dim 4096").encode_batch(&records).unwrap().as_slice().unwrap()
    );
}

#[test]
fn side_files_follow_the_output() {
    let folder = Folder::new();
    folder.ok("encode customers.jsonl -o out.npy --keep .id");
    assert_eq!(folder.files(), ["out.npy", "out.npy.meta.json", "out.npy.rows.jsonl"]);
    folder.ok("encode customers.jsonl -o out.npy");
    assert_eq!(folder.files(), ["out.npy", "out.npy.meta.json"]);
    folder.ok("encode customers.jsonl --keep .id --rows ids.jsonl --meta settings.json");
    assert_eq!(folder.lines("ids.jsonl").len(), 300);
    folder.ok("encode customers.jsonl -o out.npy --model settings.json --rows ids.jsonl");
    assert_eq!(folder.ok("search out.npy --row 1 -k 1").lines()[0]["fields"]["id"], "c-0002");
}

#[test]
fn an_output_may_not_be_an_input() {
    let folder = Folder::new();
    for script in [
        "jsonvec encode customers.jsonl -o ./customers.jsonl",
        "jsonvec encode -o customers.jsonl < customers.jsonl",
        "jsonvec encode customers.jsonl >> customers.jsonl",
        "ln -s customers.jsonl link.csv; jsonvec encode customers.jsonl -o link.csv",
        "jsonvec encode customers.jsonl -o out.npy --rows customers.jsonl",
        "ln customers.jsonl o.npy.rows.jsonl; jsonvec encode o.npy.rows.jsonl -o o.npy",
        "jsonvec fit customers.jsonl -o customers.jsonl",
    ] {
        folder.shell(script).fails(2, "also an input");
        assert!(folder.read("customers.jsonl") == CUSTOMERS.as_bytes());
    }
    folder.run("encode customers.jsonl -o a.csv --rows a.csv").fails(2, "two outputs");
}

/// A folder with a finished output, and a check that it is all still there and nothing else is.
fn with_previous_output() -> (Folder, impl Fn(&Folder)) {
    let folder = Folder::new();
    folder.ok("encode customers.jsonl -o out.npy --dim 16 --keep .id");
    let contents =
        |folder: &Folder| folder.files().into_iter().map(|name| (folder.read(&name), name)).collect::<Vec<_>>();
    let before = contents(&folder);
    (folder, move |folder: &Folder| assert!(contents(folder) == before, "{:?}", folder.files()))
}

#[test]
fn a_failure_leaves_the_previous_output_whole() {
    let (folder, check) = with_previous_output();
    folder.pipe("encode -o out.npy --keep .name", CUSTOMERS.repeat(5) + "{").fails(1, "cut off");
    check(&folder);
    // A limit on file size fails a write just as a full disk does.
    folder.shell("ulimit -f 100; jsonvec encode customers.jsonl -o out.npy").fails(1, "out.npy: File too large");
    check(&folder);
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_the_previous_output_whole() {
    use std::os::unix::process::ExitStatusExt;
    for (name, number) in [("INT", 2), ("TERM", 15), ("KILL", 9)] {
        let (folder, check) = with_previous_output();
        let mut child = folder.command("encode -o out.npy --keep .id").spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        // A pipe holds less than this, so the run is under way when the write returns.
        stdin.write_all(CUSTOMERS.repeat(20).as_bytes()).unwrap();
        folder.shell(&format!("kill -{name} {}", child.id())).ok();
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        for leftover in folder.files().iter().filter(|file| name == "KILL" && file.ends_with(".tmp")) {
            assert!(!folder.read(leftover).starts_with(b"\x93NUMPY"));
            std::fs::remove_file(folder.path(leftover)).unwrap();
        }
        check(&folder);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn special_files_are_written_and_never_replaced() {
    let folder = Folder::new();
    let (csv, npy) =
        (folder.ok("encode customers.jsonl").stdout, folder.ok("encode customers.jsonl --format npy").stdout);
    let script = "mkfifo pipe.npy; cat pipe.npy & jsonvec encode customers.jsonl -o pipe.npy; wait; test -p pipe.npy";
    assert!(folder.shell(script).ok().stdout == npy);
    assert!(folder.shell("jsonvec encode customers.jsonl -o /dev/stdout > a; cat a").ok().stdout == csv);
    folder.shell("jsonvec encode customers.jsonl -o /dev/null --keep .id && test -c /dev/null").ok();
    assert_eq!(folder.files(), ["a", "pipe.npy"]);
    folder.run("encode customers.jsonl -o /dev/full").fails(1, "No space left");
    folder.shell("ln -s real.csv link.csv; jsonvec encode customers.jsonl -o link.csv; test -L link.csv").ok();
    assert!(folder.read("real.csv") == csv);
}

#[cfg(target_os = "linux")]
#[test]
fn outputs_get_ordinary_permissions() {
    let script = "umask 022; run() { jsonvec encode customers.jsonl -o o.npy; stat -c %a o.npy o.npy.meta.json; }; run; chmod 600 o.npy; run";
    assert_eq!(Folder::new().shell(script).ok().text(), "644\n644\n600\n644\n");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let script = "yes '{\"a\":1}' | jsonvec encode | head -n 1 > /dev/null; exit ${PIPESTATUS[1]}";
    assert_eq!(Folder::new().shell(script).ok().stderr, "");
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_tables_and_never_binary_or_control_characters() {
    let folder = Folder::new();
    let on_terminal = |arguments: &str| {
        folder.shell(&format!("script -qec \"{} {arguments}\" /dev/null", env!("CARGO_BIN_EXE_jsonvec")))
    };
    let refused = on_terminal("encode customers.jsonl --format raw");
    assert!(refused.status == Some(2) && refused.text().contains("garble the terminal"));
    folder.write("odd.jsonl", "{\"id\":\"\u{9b}31m\u{202e}\",\"\\u001b[2J\":\"\\u001b[2J \u{9b}\"}");
    folder.ok("encode odd.jsonl -o odd.npy --keep .id");
    for arguments in ["search odd.npy --row 0", "inspect odd.jsonl", "decode odd.npy --row 0 --vocabulary odd.jsonl"] {
        let run = on_terminal(&format!("{arguments} --quiet")).ok();
        assert!(!run.text().starts_with('{') && run.text().contains("\\u009b"), "{}", run.text());
        assert!(!run.text().contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{}", run.text());
    }
}
