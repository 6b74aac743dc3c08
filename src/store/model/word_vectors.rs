//! Reads a dictionary: GloVe text, word2vec text or binary, or fastText `.vec`, compressed or not.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::bind::{Dictionary, DictionaryBuilder};
use crate::input::open_file;
use crate::message::{Setting, message};
use crate::space::{MAX_DIM, Settings};
use crate::{Error, Result};

/// Room for the widest vector, written out.
const MAX_LINE: u64 = 32 * MAX_DIM as u64;

pub(super) fn read(path: &Path, settings: &Settings) -> Result<Dictionary> {
    let mut builder = DictionaryBuilder::new(settings);
    let mut entries = Entries { path, reader: BufReader::with_capacity(1 << 20, open_file(path)?), line: Vec::new() };
    entries.each(settings.dim, |word, vector| builder.add(word, vector))?;
    builder.finish().ok_or_else(|| Error::file(path, "there are no word vectors in this file"))
}

/// What came next in the file.
enum Entry {
    /// The line starts with a word of this many bytes.
    Word {
        len: usize,
    },
    Malformed,
    End,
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
                message![format!("its vectors are {width} wide, so "), Setting::Dim, " must be at least that"],
            ));
        }
        let mut vector = vec![0.0; width];
        let binary = header.is_some() && self.next_line()? && !is_text(&self.line, width);
        let start = io::Cursor::new(std::mem::take(&mut self.line));
        let mut entries = Entries { path: self.path, reader: start.chain(&mut self.reader), line: Vec::new() };
        let mut count = 0;
        loop {
            let entry = if binary { entries.binary(&mut vector)? } else { entries.text(&mut vector)? };
            match entry {
                Entry::End => break,
                Entry::Word { len } if vector.iter().all(|x| x.is_finite()) => {
                    visit(&String::from_utf8_lossy(&entries.line[..len]), &vector);
                }
                _ => {
                    let why = format!("is cut off, or is not a word followed by {width} finite numbers");
                    return Err(Error::file(self.path, format!("entry {} {why}", count + 1)));
                }
            }
            count += 1;
        }
        match promised {
            Some(promised) if promised > count => Err(Error::file(
                self.path,
                format!("it is cut off: its first line promises {promised} words, and it has {count}"),
            )),
            _ => Ok(()),
        }
    }

    /// Reads a word and its numbers from a line of text.
    fn text(&mut self, vector: &mut [f32]) -> Result<Entry> {
        while self.next_line()? {
            if !self.line.trim_ascii().is_empty() {
                return Ok(parse_line(&self.line, vector).map_or(Entry::Malformed, |len| Entry::Word { len }));
            }
        }
        Ok(Entry::End)
    }

    /// The same for a word, a space and little-endian floats. A newline before the word is trimmed when it is folded.
    fn binary(&mut self, vector: &mut [f32]) -> Result<Entry> {
        self.line.clear();
        if !self.read_until(b' ')? || self.line == b"\n" {
            return Ok(Entry::End);
        }
        match self.reader.read_exact(bytemuck::cast_slice_mut(vector)) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(Entry::Malformed),
            result => result.map(|()| Entry::Word { len: self.line.len() }).map_err(Error::io(self.path)),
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
