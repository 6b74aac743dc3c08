//! Word vectors from a file: GloVe text, word2vec text or binary, or fastText `.vec`, compressed or not.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use hashbrown::HashMap;
use xxhash_rust::xxh3::Xxh3;

use super::sum::normalize;
use crate::hash::{Names, Tag};
use crate::input::open_file;
use crate::space::{MAX_DIM, Settings};
use crate::terms::fold;
use crate::{Error, Result};

/// Room for the widest vector, written out.
const MAX_LINE: u64 = 32 * MAX_DIM as u64;

pub(crate) struct Dictionary {
    width: usize,
    rows: HashMap<u64, usize>,
    /// Unit vectors.
    values: Vec<f32>,
    /// Of the folded words and their vectors, so it is the same for every format of one dictionary.
    pub digest: String,
}

impl Dictionary {
    pub fn load(path: &Path, settings: &Settings) -> Result<Self> {
        let (names, mut digest, mut folded) = (Names::new(settings.seed), Xxh3::new(), String::new());
        let (mut rows, mut values, mut width) = (HashMap::new(), Vec::new(), 0);
        let mut entries =
            Entries { path, reader: BufReader::with_capacity(1 << 20, open_file(path)?), line: Vec::new() };
        entries.each(settings.dim, |word, vector| {
            // Files list frequent words first, so of those that fold alike the first stands for all.
            let word = fold(word, &mut folded);
            if vector.iter().any(|&x| x != 0.0) && rows.try_insert(names.hash(Tag::Word, word), values.len()).is_ok() {
                digest.update(word.as_bytes());
                digest.update(&[0xff]);
                digest.update(bytemuck::cast_slice(vector));
                values.extend_from_slice(vector);
                width = vector.len();
            }
        })?;
        if rows.is_empty() {
            return Err(Error::file(path, "there are no word vectors in this file"));
        }
        if settings.centre_word_vectors && rows.len() > 1 {
            centre(&mut values, width);
        }
        values.chunks_exact_mut(width).for_each(normalize);
        Ok(Self { width, rows, values, digest: format!("{:016x}", digest.digest()) })
    }

    #[inline]
    pub(super) fn get(&self, symbol: u64) -> Option<&[f32]> {
        self.rows.get(&symbol).map(|&start| &self.values[start..start + self.width])
    }
}

fn centre(values: &mut [f32], width: usize) {
    let (mut sums, count) = (vec![0.0; width], (values.len() / width) as f64);
    for vector in values.chunks_exact(width) {
        sums.iter_mut().zip(vector).for_each(|(sum, &x)| *sum += f64::from(x));
    }
    for vector in values.chunks_exact_mut(width) {
        vector.iter_mut().zip(&sums).for_each(|(x, sum)| *x = (f64::from(*x) - sum / count) as f32);
    }
}

struct Entries<'a, R> {
    path: &'a Path,
    reader: R,
    line: Vec<u8>,
}

impl<R: BufRead> Entries<'_, R> {
    /// Appends to `line` up to and including `end`, and returns false if there was nothing left.
    fn read_until(&mut self, end: u8) -> Result<bool> {
        let read = self.reader.by_ref().take(MAX_LINE).read_until(end, &mut self.line);
        Ok(read.map_err(Error::io(self.path))? > 0)
    }

    fn next_line(&mut self) -> Result<bool> {
        self.line.clear();
        self.read_until(b'\n')
    }

    fn each(&mut self, dim: usize, mut visit: impl FnMut(&str, &[f32])) -> Result<()> {
        self.next_line()?;
        if self.line.starts_with("\u{feff}".as_bytes()) {
            self.line.drain(..3);
        }
        let first = String::from_utf8_lossy(&self.line).into_owned();
        let fields: Vec<&str> = first.split_ascii_whitespace().collect();
        let header = match fields[..] {
            [count, width] => count.parse::<usize>().ok().zip(width.parse::<usize>().ok()),
            _ => None,
        };
        let numbers = fields.iter().skip(1).rev().take_while(|field| field.parse::<f32>().is_ok()).count();
        let (promised, width) = (header.map(|header| header.0), header.map_or(numbers, |header| header.1));
        if width == 0 {
            return Err(Error::file(self.path, "this is not a GloVe, word2vec or fastText .vec file"));
        } else if width > dim {
            return Err(Error::file(
                self.path,
                format!("its vectors are {width} wide, so --dim must be at least that"),
            ));
        }
        let mut vector = vec![0.0; width];
        let binary = header.is_some() && self.next_line()? && !is_text(&self.line, width);
        let start = io::Cursor::new(std::mem::take(&mut self.line));
        let mut entries = Entries { path: self.path, reader: start.chain(&mut self.reader), line: Vec::new() };
        let mut count = 0;
        loop {
            let entry = if binary { entries.binary(&mut vector)? } else { entries.text(&mut vector)? };
            let Some(word_len) = entry else { break };
            count += 1;
            if word_len == usize::MAX || !vector.iter().all(|x| x.is_finite()) {
                let cause = format!("entry {count} is cut off, or is not a word followed by {width} finite numbers");
                return Err(Error::file(self.path, cause));
            }
            visit(&String::from_utf8_lossy(&entries.line[..word_len]), &vector);
        }
        match promised {
            Some(promised) if promised > count => Err(Error::file(
                self.path,
                format!("it is cut off: its first line promises {promised} words, and it has {count}"),
            )),
            _ => Ok(()),
        }
    }

    /// Reads an entry, and returns the length of the word that `line` starts with, or `usize::MAX` if it is malformed.
    fn text(&mut self, vector: &mut [f32]) -> Result<Option<usize>> {
        while self.next_line()? {
            if !self.line.trim_ascii().is_empty() {
                return Ok(Some(parse_line(&self.line, vector).unwrap_or(usize::MAX)));
            }
        }
        Ok(None)
    }

    /// The same for a word, a space and little-endian floats. A newline before the word is trimmed when it is folded.
    fn binary(&mut self, vector: &mut [f32]) -> Result<Option<usize>> {
        self.line.clear();
        if !self.read_until(b' ')? || self.line == b"\n" {
            return Ok(None);
        }
        match self.reader.read_exact(bytemuck::cast_slice_mut(vector)) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(Some(usize::MAX)),
            result => result.map(|()| Some(self.line.len())).map_err(Error::io(self.path)),
        }
    }
}

fn is_text(line: &[u8], width: usize) -> bool {
    parse_line(line, &mut vec![0.0; width]).is_some()
}

/// Reads the numbers from the end of the line, because a word may hold spaces. Returns the length of the word.
fn parse_line(line: &[u8], vector: &mut [f32]) -> Option<usize> {
    let mut rest = line.trim_ascii_end();
    for x in vector.iter_mut().rev() {
        let space = rest.iter().rposition(|byte| matches!(byte, b' ' | b'\t'))?;
        *x = std::str::from_utf8(&rest[space + 1..]).ok()?.parse().ok()?;
        rest = rest[..space].trim_ascii_end();
    }
    Some(rest.len())
}
