//! Running the binary in a scratch folder, and comparing vectors.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use jsonvec::store::matrix::Matrix;
use jsonvec::{Encoder, Options};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::Value;

pub const CUSTOMERS: &str = include_str!("../../fixtures/customers.jsonl");

pub struct Folder(tempfile::TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Folder {
    /// A folder that holds `customers.jsonl`.
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("customers.jsonl", CUSTOMERS);
        folder
    }

    /// A folder in which `fixtures` is the repository's.
    pub fn with_fixtures() -> Self {
        let folder = Self::new();
        folder.shell(&format!("ln -s '{}/fixtures' .", env!("CARGO_MANIFEST_DIR"))).ok();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn lines(&self, name: &str) -> Vec<Value> {
        json_lines(&self.read(name))
    }

    pub fn files(&self) -> Vec<String> {
        let names = self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<String> = names.filter(|name| name != "customers.jsonl").collect();
        names.sort();
        names
    }

    pub fn matrix(&self, name: &str) -> Vec<Vec<f32>> {
        let matrix = Matrix::open(self.path(name)).unwrap();
        (0..matrix.rows()).map(|row| matrix.row(row).unwrap()).collect()
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jsonvec"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn pipe(&self, arguments: &str, input: impl AsRef<[u8]>) -> Run {
        let mut child = self.command(arguments).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        Run { status: output.status.code(), stdout: output.stdout, stderr: String::from_utf8(output.stderr).unwrap() }
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.pipe(arguments, "")
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        self.run(arguments).ok()
    }

    /// Runs a shell script in which `jsonvec` is the binary.
    pub fn shell(&self, script: &str) -> Run {
        let folder = Path::new(env!("CARGO_BIN_EXE_jsonvec")).parent().unwrap().display();
        let script = format!("PATH='{folder}':$PATH; {script}");
        let output = Command::new("bash").args(["-c", &script]).current_dir(self.0.path()).output().unwrap();
        Run { status: output.status.code(), stdout: output.stdout, stderr: String::from_utf8(output.stderr).unwrap() }
    }
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn fails(self, status: i32, message: &str) -> Self {
        assert!(self.stderr.contains(message), "expected {message:?} in: {}", self.stderr);
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self
    }

    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.stdout).unwrap()
    }

    pub fn lines(&self) -> Vec<Value> {
        json_lines(&self.stdout)
    }
}

fn json_lines(bytes: &[u8]) -> Vec<Value> {
    std::str::from_utf8(bytes).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Options from settings flags, split at spaces.
pub fn options(flags: &str) -> Options {
    let (mut options, words) = (Options::default(), flags.split_whitespace().collect::<Vec<_>>());
    for [flag, value] in words.as_chunks().0 {
        match *flag {
            "--preset" => options.preset = Some(value.parse().unwrap()),
            "--dim" => options.dim = Some(value.parse().unwrap()),
            "--seed" => options.seed = Some(value.parse().unwrap()),
            "--binding" => options.binding = Some(value.parse().unwrap()),
            "--nonzeros" => options.nonzeros = Some(value.parse().unwrap()),
            "--normalize" => options.normalize = Some(value.parse().unwrap()),
            "--word-vectors" => options.word_vectors = Some(value.into()),
            "--only" => options.only.push(value.parse().unwrap()),
            "--exclude" => options.exclude.push(value.parse().unwrap()),
            "--keep" => options.keep.push(value.parse().unwrap()),
            "--show" => options.show.push(value.parse().unwrap()),
            "--weight" => options.weights.push(value.parse().unwrap()),
            "--field" => options.fields.push(value.parse().unwrap()),
            _ => panic!("unknown flag {flag}"),
        }
    }
    options
}

pub fn encoder(flags: &str) -> Encoder {
    // Tests compare records with a field and without it.
    Encoder::new(&options(flags)).unwrap().with_unchecked_paths(Vec::new())
}

#[track_caller]
pub fn row(flags: &str, json: &str) -> Vec<f32> {
    encoder(flags).encode(json).unwrap()
}

pub fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

pub fn length(a: &[f32]) -> f64 {
    dot(a, a).sqrt()
}

pub fn cosine(a: &[f32], b: &[f32]) -> f64 {
    dot(a, b) / length(a) / length(b)
}

/// The cosine of two records, at a dimension where collisions hardly count.
pub fn similarity(flags: &str, a: &str, b: &str) -> f64 {
    let encoder = encoder(&format!("--dim 65536 {flags}"));
    cosine(&encoder.encode(a).unwrap(), &encoder.encode(b).unwrap())
}

#[track_caller]
pub fn assert_close(a: &[f32], b: &[f32]) {
    let difference: Vec<f32> = a.iter().zip(b).map(|(a, b)| a - b).collect();
    assert!(a.len() == b.len() && length(&difference) <= 1e-5 * length(a), "off by {}", length(&difference));
}

pub struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// A value of any type, with few distinct keys.
    pub fn value(&mut self, depth: usize) -> Value {
        let words = ["salt", "Egg", "naïve", "東京都", "2024-01-31", "12", "", "a \"b\"\n", "]}", "x-1 x-1 y"];
        match self.below(if depth == 0 { 5 } else { 9 }) {
            0 => self.pick(&[Some(true), Some(false), None]).into(),
            1 => self.below(50).into(),
            2 => (self.below(100_000) as f64 / 37.0 - 99.0).into(),
            3 | 4 => self.pick(&words).into(),
            5 | 6 => (0..self.below(5)).map(|_| self.value(depth - 1)).collect(),
            _ => (0..self.below(5)).map(|_| (self.pick(&["a", "b", "c", "é", "a.b"]), self.value(depth - 1))).collect(),
        }
    }
}

pub fn encoded(flags: &str) -> Folder {
    let folder = Folder::new();
    folder.ok(&format!("encode customers.jsonl -o v.npy --keep .id {flags}"));
    folder
}

pub fn column(lines: &[Value], name: &str) -> Value {
    lines.iter().map(|line| line.pointer(name).cloned().unwrap_or_default()).collect()
}

pub fn lines(count: usize, record: impl FnMut(usize) -> Value) -> String {
    (0..count).map(record).map(|record| format!("{record}\n")).collect()
}
