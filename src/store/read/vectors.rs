//! Stored files of one space, as one run of rows.

use std::ops::Range;
use std::path::{Path as FilePath, PathBuf};

use super::part::Part;
use crate::error::require;
use crate::input::{Provenance, Source};
use crate::message::message;
use crate::record::Path;
use crate::space::{Model, Saved};
use crate::store::metadata::EncodedFields;
use crate::vectors::rows::{Buffer, Rows, View, Visitor};
use crate::{Encoder, Error, Notice, Options, Result, Setting, SparseRows};

/// Rows that are read at a time only to be summed.
const VERIFY_ROWS: usize = 96;

/// One or more `.npy` or `.npz` files of one space, whose rows are numbered through all of them in order.
///
/// ```
/// use jsonvec::run::{Encode, encode};
/// use jsonvec::store::{Output, Vectors};
/// use jsonvec::{Encoder, Options, input::Input};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("customers.npy");
/// let encoder = Encoder::new(&Options { keep: vec![".id".parse()?], ..Options::default() })?;
/// let input = Input::file("fixtures/customers.jsonl");
/// encode(&encoder, &Encode { input, output: Output::file(&path), ..Encode::default() }, &())?;
///
/// let vectors = Vectors::open(&[path])?;
/// assert_eq!(vectors.row(17)?.len(), 1024);
/// assert_eq!(vectors.source(17)?.provenance.map(|provenance| provenance.line), Some(18));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Vectors {
    /// Never empty.
    parts: Vec<Part>,
}

/// Where a stored row is, and which record it was made from.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RowSource<'a> {
    /// The file that holds the row.
    pub vectors: &'a FilePath,
    /// Its record, if that file was written with a rows file.
    pub provenance: Option<Provenance>,
}

impl Vectors {
    /// Opens the files. Metadata is optional, but what there is must agree.
    pub fn open(paths: &[impl AsRef<FilePath>]) -> Result<Self> {
        require!(!paths.is_empty(), "no file of vectors was given");
        let mut parts: Vec<Part> = Vec::new();
        for path in paths {
            let first_row = parts.last().map_or(0, |last| last.first_row + last.matrix.rows());
            let part = Part::open(path.as_ref(), first_row)?;
            parts.first().map_or(Ok(()), |first| part.check_beside(first))?;
            parts.push(part);
        }
        let vectors = Self { parts };
        // A kept field is no part of the space, so files can share one and still differ in the fields that they hold.
        let kept = vectors.kept();
        for part in &vectors.parts {
            let Some((fields, saved)) = part.encoded_fields().zip(part.saved.as_ref()) else { continue };
            let by_others = kept.iter().filter(|path| !saved.model.keep.contains(path));
            let by_others: Vec<Path> = by_others.map(|path| saved.model.settings.adapt(path)).collect();
            fields.refuse_kept(&by_others, part.matrix.path())?;
        }
        Ok(vectors)
    }

    /// A warning for each file whose metadata is too old to show that it lacks a field which another file kept.
    pub fn notices(&self) -> Vec<Notice> {
        let kept = self.kept();
        let doubt = |part: &Part| {
            let model = &part.saved.as_ref().filter(|_| part.encoded_fields().is_none())?.model;
            let path = kept.iter().find(|path| !model.keep.contains(path) && !model.settings.exclude.contains(path))?;
            let file = part.matrix.path().display();
            Some(Notice::Other(message![
                format!("{file} was encoded without "),
                Setting::Keep.with(path),
                ", unlike another file; if its records have that field, equal records will not score 1",
            ]))
        };
        self.parts.iter().filter_map(doubt).collect()
    }

    /// The paths that any of the files left out of its rows, and carried beside them.
    pub fn kept(&self) -> Vec<Path> {
        self.paths_of(|model| &model.keep)
    }

    /// The paths that any of the files encoded, and also carried beside its rows.
    pub fn shown(&self) -> Vec<Path> {
        self.paths_of(|model| &model.show)
    }

    fn paths_of(&self, list: impl Fn(&Model) -> &[Path]) -> Vec<Path> {
        let mut paths = Vec::new();
        for path in self.parts.iter().flat_map(|part| &part.saved).flat_map(|saved| list(&saved.model)) {
            if !paths.contains(path) {
                paths.push(path.clone());
            }
        }
        paths
    }

    /// The fields that went into each file, or `None` for a file whose metadata does not say.
    pub(crate) fn encoded_fields(&self) -> impl Iterator<Item = Option<&EncodedFields>> {
        self.parts.iter().map(Part::encoded_fields)
    }

    /// The matrices and their side files, none of which an output may replace.
    pub(crate) fn files(&self) -> Vec<Source> {
        let with_sides =
            |part: &Part| [Some(part.matrix.path().into()), Some(part.meta_path.clone()), part.rows_path()];
        self.parts.iter().flat_map(with_sides).flatten().map(Source::File).collect()
    }

    /// One row in full.
    pub fn row(&self, row: usize) -> Result<Vec<f32>> {
        Ok(self.gather(&[row])?.view().to_dense())
    }

    /// The values of one row that are not zero.
    pub fn sparse_row(&self, row: usize) -> Result<SparseRows> {
        Ok(self.gather(&[row])?.view().to_sparse())
    }

    /// The encoder that made the vectors. `word_vectors` says where its dictionary is now, if that has moved.
    pub fn encoder(&self, word_vectors: Option<PathBuf>) -> Result<Encoder> {
        let Some(first) = &self.parts[0].saved else {
            let cause = "the file is missing, and records cannot be encoded without its settings";
            return Err(Error::file(&self.parts[0].meta_path, cause));
        };
        let saved = Saved { model: first.model.clone(), space: first.space.clone(), output: None };
        Encoder::from_saved(
            saved,
            &Options { word_vectors, keep: self.kept(), show: self.shown(), ..Options::default() },
        )
    }

    /// Reads each matrix through, on the current rayon pool, and checks it against its metadata.
    pub fn verify(&self) -> Result<()> {
        self.scan(VERIFY_ROWS, &|| Box::new(|_, _| Ok(())))
    }

    /// Reads the rows files through, on the current rayon pool, and checks them against the metadata. Otherwise that
    /// is done by the first call of [`Self::source`] for each.
    pub fn verify_rows_files(&self) -> Result<()> {
        self.parts.iter().try_for_each(|part| part.rows_index().map(drop))
    }

    /// Which file holds a row, and which record it is.
    pub fn source(&self, row: usize) -> Result<RowSource<'_>> {
        <dyn Rows>::check_range(self, &(row..row.saturating_add(1)))?;
        let part = self.part_of(row);
        let provenance = part.rows_index()?.map(|index| index.provenance(row - part.first_row)).transpose()?;
        Ok(RowSource { vectors: part.matrix.path(), provenance })
    }

    /// For each file that has rows, the number of its first, and the paths that it kept or showed.
    pub(crate) fn carried_by_file(&self) -> impl Iterator<Item = (usize, Vec<&Path>)> {
        self.parts.iter().filter(|part| part.matrix.rows() > 0).map(|part| {
            let carried = part.saved.iter().flat_map(|saved| saved.model.keep.iter().chain(&saved.model.show));
            (part.first_row, carried.collect())
        })
    }

    /// For each row, whether its line of the rows file passes a test. `tester` makes one thread's test.
    pub(crate) fn test_rows<Test: FnMut(&[u8]) -> Result<bool>>(
        &self,
        tester: impl Fn() -> Test + Sync,
    ) -> Result<Vec<bool>> {
        let mut flags = vec![false; self.count()];
        for part in &self.parts {
            let cause = || message!["it was written with no rows file, which ", Setting::Where, " needs"];
            let index = part.rows_index()?.ok_or_else(|| Error::file(part.matrix.path(), cause()))?;
            index.test_lines(&mut flags[part.first_row..][..part.matrix.rows()], &tester)?;
        }
        Ok(flags)
    }

    /// The last part that starts at or before `row`.
    fn part_of(&self, row: usize) -> &Part {
        &self.parts[self.parts.partition_point(|part| part.first_row <= row) - 1]
    }
}

impl Rows for Vectors {
    fn count(&self) -> usize {
        self.parts.last().map_or(0, |last| last.first_row + last.matrix.rows())
    }

    fn width(&self) -> usize {
        self.parts[0].matrix.width()
    }

    fn is_sparse(&self) -> bool {
        self.parts[0].matrix.is_sparse()
    }

    fn read<'a>(&'a self, rows: Range<usize>, buffer: &'a mut Buffer) -> Result<View<'a>> {
        <dyn Rows>::check_range(self, &rows)?;
        let part = self.part_of(rows.start);
        if rows.end <= part.first_row + part.matrix.rows() {
            return part.matrix.read(rows.start - part.first_row..rows.end - part.first_row, buffer);
        }
        // The rows run on into later files.
        buffer.reset(self.width(), self.is_sparse());
        let mut piece = Buffer::default();
        let mut next = rows.start;
        while next < rows.end {
            let part = self.part_of(next);
            let end = rows.end.min(part.first_row + part.matrix.rows());
            self.read(next..end, &mut piece)?.iter().for_each(|row| buffer.push(row));
            next = end;
        }
        Ok(buffer.view())
    }

    fn scan<'v>(&self, block_rows: usize, visitor: &(dyn Fn() -> Visitor<'v> + Sync)) -> Result<()> {
        self.parts.iter().try_for_each(|part| {
            let renumbered = || -> Visitor<'_> {
                let mut visit = visitor();
                Box::new(move |first_row, block| visit(part.first_row + first_row, block))
            };
            part.check_sum(part.matrix.scan_summed(block_rows, &renumbered)?)
        })
    }

    fn verify(&self) -> Result<()> {
        Self::verify(self)
    }
}
