//! Where side files go, and that they always belong to the output beside them.

use crate::support::*;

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

#[test]
fn no_output_replaces_the_model_or_the_dictionary() {
    let folder = Folder::with_fixtures();
    folder
        .shell("cp fixtures/words.vec w.vec; jsonvec fit customers.jsonl --word-vectors w.vec --dim 64 -o m.json")
        .ok();
    folder.shell("ln m.json o.npy.rows.jsonl").ok();
    let before = [folder.read("m.json"), folder.read("w.vec")];
    for file in ["m.json", "w.vec"] {
        for command in [
            "encode customers.jsonl -o v.npy --rows",
            "encode customers.jsonl -o v.npy --meta",
            "encode customers.jsonl --format csv -o",
            "codebook word a -o",
        ] {
            folder.run(&format!("{command} {file} --model m.json")).fails(2, "also an input");
        }
    }
    folder.run("encode customers.jsonl -o o.npy --model m.json").fails(2, "also an input");
    assert!([folder.read("m.json"), folder.read("w.vec")] == before);
}

#[test]
fn an_output_can_be_made_again_from_its_own_metadata() {
    let folder = encoded("--dim 64");
    let before = [folder.read("v.npy"), folder.read("v.npy.meta.json")];
    folder.ok("encode customers.jsonl -o v.npy --model v.npy.meta.json");
    assert!([folder.read("v.npy"), folder.read("v.npy.meta.json")] == before);
    folder.run("encode customers.jsonl -o v.npy --model v.npy.meta.json --meta m.json").fails(2, "also an input");
}

#[test]
fn runs_to_one_output_never_mix_their_files() {
    let folder = Folder::new();
    for _ in 0..15 {
        let runs = ["--keep .id", "--keep .name", "--seed 1"].map(|flags| {
            let mut command = folder.command(&format!("encode -o v.npy --dim 16 --threads 1 {flags}"));
            command.spawn().unwrap()
        });
        // The runs end together, when their inputs do.
        let mut runs = runs.map(|mut run| (run.stdin.take().unwrap(), run));
        for (stdin, _) in &mut runs {
            std::io::Write::write_all(stdin, br#"{"id": 1, "name": "a", "age": 3}"#).unwrap();
        }
        assert!(runs.map(|(_, run)| run).iter_mut().all(|run| run.wait().unwrap().success()));
        let written = &folder.metadata("v.npy.meta.json")["output"];
        assert_eq!(written["crc32"], crc32fast::hash(&folder.read("v.npy")[128..]));
        if written["rows_file"].is_null() {
            assert_eq!(folder.files(), ["v.npy", "v.npy.meta.json"]);
        } else {
            assert_eq!(written["rows_file"]["crc32"], crc32fast::hash(&folder.read("v.npy.rows.jsonl")));
            assert_eq!(folder.files().len(), 3);
        }
    }
}

#[cfg(unix)]
#[test]
fn side_files_lie_beside_the_file_that_a_link_leads_to() {
    let folder = Folder::new();
    folder.shell("mkdir real; ln -s real/v.npy link.npy; touch link.npy.meta.json").ok();
    folder.ok("encode customers.jsonl -o link.npy --keep .id");
    assert_eq!(folder.files(), ["link.npy", "real"]);
    assert_eq!(folder.shell("ls real").text(), "v.npy\nv.npy.meta.json\nv.npy.rows.jsonl\n");
    for name in ["link.npy", "real/v.npy"] {
        assert_eq!(folder.ok(&format!("search {name} --row 1 -k 1")).lines()[0]["fields"]["id"], "c-0002");
    }
}

#[test]
fn a_rows_file_is_found_after_a_move() {
    let folder = Folder::new();
    folder.shell("mkdir -p old/vectors old/ids").ok();
    folder.ok("encode customers.jsonl -o old/vectors/v.npy --keep .id --rows old/ids/v.jsonl");
    let finds_id = |output: &str| {
        assert_eq!(folder.ok(&format!("search {output} --row 1 -k 1")).lines()[0]["fields"]["id"], "c-0002");
    };
    folder.shell("cp -r old/vectors alone").ok();
    finds_id("alone/v.npy");
    folder.shell("mv old new").ok();
    finds_id("new/vectors/v.npy");
}

impl Folder {
    pub(super) fn metadata(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }
}
