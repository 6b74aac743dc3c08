//! A stored matrix with its side files, and the checks that they belong together.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::matrix::Matrix;
use crate::input::Provenance;
use crate::input::Source;
use crate::space::Saved;
use crate::store::metadata::Written;
use crate::store::writer::{META_SUFFIX, ROWS_SUFFIX, beside};
use crate::{Encoder, Error, Options, Result};

/// One or more `.npy` files of one space, whose rows are numbered through all of them in order.
pub struct Vectors {
    matrices: Vec<Matrix>,
    saved: Vec<Option<Saved<Written>>>,
}

fn mismatch(side_file: &Path, matrix: &Matrix) -> Error {
    let matrix = matrix.path().display();
    Error::file(side_file, format!("it does not belong to {matrix}: they come from different runs, or one was changed"))
}

impl Vectors {
    /// Opens the files. Metadata is optional, but what there is must agree.
    pub fn open(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let (mut matrices, mut saved) = (Vec::<Matrix>::new(), Vec::<Option<Saved<Written>>>::new());
        for path in paths {
            let (matrix, meta) = (
                Matrix::open(path).map_err(|error| Error::file(error.path, error.problem.to_string()))?,
                beside(path.as_ref(), META_SUFFIX),
            );
            let loaded = meta.exists().then(|| Saved::<Written>::load(&meta)).transpose()?;
            if let Some(loaded) = &loaded {
                let rows = loaded.output.as_ref().map(|written| written.rows);
                if rows != Some(matrix.rows() as u64) || loaded.model.settings.dim != matrix.dim() {
                    return Err(mismatch(&meta, &matrix));
                }
            }
            let space =
                |saved: &Option<Saved<Written>>| saved.as_ref().map_or("unknown", |saved| &saved.space).to_owned();
            if let Some((first, first_saved)) = matrices.first().zip(saved.first())
                && space(first_saved) != space(&loaded)
            {
                let (ours, theirs, other) = (space(&loaded), space(first_saved), first.path().display());
                let cause = format!(
                    "its space is {ours} and that of {other} is {theirs}, so their rows cannot be compared; \
                     encode both with --model {other}{META_SUFFIX}"
                );
                return Err(Error::file(path, cause));
            }
            matrices.push(matrix);
            saved.push(loaded);
        }
        Ok(Self { matrices, saved })
    }

    /// The matrices, in order.
    pub fn matrices(&self) -> &[Matrix] {
        &self.matrices
    }

    /// The paths of the kept fields.
    pub fn kept(&self) -> Vec<crate::record::Path> {
        self.saved.iter().flatten().flat_map(|saved| saved.model.keep.clone()).collect()
    }

    /// The matrices and their usual side files, none of which an output may replace.
    pub(crate) fn files(&self) -> Vec<Source> {
        let with_sides = |matrix: &Matrix| ["", META_SUFFIX, ROWS_SUFFIX].map(|suffix| beside(matrix.path(), suffix));
        self.matrices.iter().flat_map(with_sides).map(Source::File).collect()
    }

    /// The number of rows in all.
    pub fn rows(&self) -> usize {
        self.matrices.iter().map(Matrix::rows).sum()
    }

    /// The matrix that holds a row, and the row's number in it.
    pub fn locate(&self, row: usize) -> Result<(&Matrix, usize)> {
        let mut rest = row;
        for matrix in &self.matrices {
            match rest.checked_sub(matrix.rows()) {
                Some(later) => rest = later,
                None => return Ok((matrix, rest)),
            }
        }
        Err(Error::invalid(format!("there is no row {row}: there are {} rows, counted from 0", self.rows())))
    }

    /// One row.
    pub fn row(&self, row: usize) -> Result<Vec<f32>> {
        self.locate(row).map(|(matrix, row)| matrix.gather(&[row]))
    }

    /// The encoder that made the vectors. `word_vectors` says where its dictionary is now, if that has moved.
    pub fn encoder(&self, word_vectors: Option<PathBuf>) -> Result<Encoder> {
        let Some(Some(first)) = self.saved.first() else {
            let meta = beside(self.matrices.first().map_or(Path::new(""), Matrix::path), META_SUFFIX);
            return Err(Error::file(meta, "the file is missing, and records cannot be encoded without its settings"));
        };
        let saved = Saved { model: first.model.clone(), space: first.space.clone(), output: None };
        Encoder::from_saved(saved, &Options { word_vectors, keep: self.kept(), ..Options::default() })
    }

    fn written(&self) -> impl Iterator<Item = (&Matrix, Option<&Written>)> {
        self.matrices.iter().zip(self.saved.iter().map(|saved| saved.as_ref()?.output.as_ref()))
    }

    /// Checks each matrix against its metadata, given the matrices' checksums.
    pub fn verify_checksums(&self, checksums: impl IntoIterator<Item = u32>) -> Result<()> {
        match self.written().zip(checksums).find(|((_, written), crc)| written.is_some_and(|w| w.crc32 != *crc)) {
            Some(((matrix, _), _)) => Err(mismatch(&beside(matrix.path(), META_SUFFIX), matrix)),
            None => Ok(()),
        }
    }

    /// Reads each matrix through, and checks it against its metadata.
    pub fn verify(&self) -> Result<()> {
        self.verify_checksums(self.written().map(|(matrix, written)| written.map_or(0, |_| matrix.checksum())))
    }

    /// The labels of those of `rows` whose matrix has a rows file, which is checked against the metadata.
    pub fn labels(&self, rows: impl IntoIterator<Item = usize>) -> Result<BTreeMap<usize, Provenance>> {
        let (wanted, mut labels, mut first) = (rows.into_iter().collect::<BTreeSet<_>>(), BTreeMap::new(), 0);
        for (matrix, written) in self.written() {
            let range = first..first + matrix.rows();
            first = range.end;
            let Some(rows_file) = written.and_then(|written| written.rows_file.as_ref()) else { continue };
            let usual = beside(matrix.path(), ROWS_SUFFIX);
            let path = rows_file.path.as_ref().filter(|path| path.exists()).unwrap_or(&usual);
            let file = File::open(path).map_err(Error::io(path))?;
            let (mut reader, mut crc) = (BufReader::with_capacity(1 << 18, file), crc32fast::Hasher::new());
            let (mut wanted, mut row, mut line) = (wanted.range(range.clone()).peekable(), range.start, Vec::new());
            loop {
                let mut bytes = reader.fill_buf().map_err(Error::io(path))?;
                if bytes.is_empty() {
                    break;
                }
                crc.update(bytes);
                while let Some(&&next) = wanted.peek() {
                    let end = memchr::memchr(b'\n', bytes);
                    if next == row {
                        line.extend_from_slice(&bytes[..end.unwrap_or(bytes.len())]);
                    }
                    let Some(end) = end else { break };
                    if wanted.next_if_eq(&&row).is_some() {
                        let label = serde_json::from_slice(&std::mem::take(&mut line));
                        labels.insert(row, label.map_err(|_| mismatch(path, matrix))?);
                    }
                    (bytes, row) = (&bytes[end + 1..], row + 1);
                }
                reader.consume(reader.buffer().len());
            }
            if crc.finalize() != rows_file.crc32 {
                return Err(mismatch(path, matrix));
            }
        }
        Ok(labels)
    }
}
