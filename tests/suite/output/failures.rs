//! What is left after an error or a signal, and outputs that are not regular files.

use std::io::Write;
use std::process::{Child, ChildStdin, Command, Stdio};

use crate::support::*;

/// Gives a run more than a pipe holds, so that it is under way when this returns. It waits for the end of its input.
fn feed(run: &mut Child) -> ChildStdin {
    let mut stdin = run.stdin.take().unwrap();
    stdin.write_all(CUSTOMERS.repeat(20).as_bytes()).unwrap();
    stdin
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
        let _stdin = feed(&mut child);
        folder.shell(&format!("kill -{name} {}", child.id())).ok();
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        // Only where a file cannot be nameless can a killed run leave one.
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

#[test]
fn a_failed_last_rename_puts_the_side_files_back() {
    for flags in ["--keep .name", ""] {
        let (folder, check) = with_previous_output();
        let mut run = folder.command(&format!("encode -o out.npy --dim 16 {flags}")).spawn().unwrap();
        let stdin = feed(&mut run);
        // No file can be renamed over a folder.
        folder.shell("mv out.npy aside; mkdir out.npy").ok();
        drop(stdin);
        assert_eq!(run.wait().unwrap().code(), Some(1));
        folder.shell("rmdir out.npy; mv aside out.npy").ok();
        check(&folder);
    }
}

#[cfg(unix)]
#[test]
fn a_signal_that_the_parent_ignored_stays_ignored() {
    for name in ["INT", "TERM", "HUP"] {
        let folder = Folder::new();
        let script = format!("trap '' {name}; exec {} encode -q -o out.npy --dim 16", env!("CARGO_BIN_EXE_jsonvec"));
        let mut bash = Command::new("bash");
        let mut run = bash.args(["-c", &script]).current_dir(folder.path("")).stdin(Stdio::piped()).spawn().unwrap();
        let stdin = feed(&mut run);
        folder.shell(&format!("kill -{name} {}", run.id())).ok();
        drop(stdin);
        assert!(run.wait().unwrap().success());
        assert_eq!(folder.matrix("out.npy").len(), 6000);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn process_one_exits_on_a_signal() {
    let (folder, check) = with_previous_output();
    let namespace = ["--user", "--map-root-user", "--pid", "--fork"];
    if !Command::new("unshare").args(namespace).arg("true").output().is_ok_and(|output| output.status.success()) {
        return eprintln!("skipped: this system lets no process be process 1");
    }
    let mut unshare = Command::new("unshare");
    unshare.args(namespace).args([env!("CARGO_BIN_EXE_jsonvec"), "encode", "-o", "out.npy", "--dim", "16"]);
    let mut run = unshare.current_dir(folder.path("")).stdin(Stdio::piped()).spawn().unwrap();
    let _stdin = feed(&mut run);
    folder.shell(&format!("pkill -TERM -P {}", run.id())).ok();
    assert_eq!(run.wait().unwrap().code(), Some(128 + 15));
    check(&folder);
}

#[test]
fn a_closed_pipe_never_silently_costs_a_file() {
    let folder = Folder::new();
    folder.write("many.jsonl", "{\"a\":1}\n".repeat(50_000));
    let piped =
        |flags: &str| folder.shell(&format!("set -o pipefail; jsonvec encode many.jsonl --dim 16 {flags} | head -1"));
    assert_eq!(piped("-o v.npy --rows -").ok().lines().len(), 1);
    assert_eq!(folder.matrix("v.npy").len(), 50_000);
    piped("--rows rows.jsonl").fails(1, "rows.jsonl: it was not written");
    assert_eq!(folder.files(), ["many.jsonl", "v.npy", "v.npy.meta.json"]);
}
