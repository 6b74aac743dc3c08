//! Which side files an output gets, and which older ones it must remove.

use std::path::PathBuf;

use super::file::{follow_link, is_same_place, refuse_overwrite};
use super::format::Format;
use super::metadata::{META_SUFFIX, ROWS_SUFFIX, beside};
use super::output::{Output, Rows};
use crate::error::require;
use crate::input::Source;
use crate::message::message;
use crate::{Result, Setting};

pub(super) struct SideFiles {
    pub rows: Option<PathBuf>,
    pub meta: Option<PathBuf>,
    /// Places where an earlier run may have left a side file, which would no longer be true.
    pub stale: Vec<PathBuf>,
}

impl SideFiles {
    /// Chooses the paths, and refuses them and the output's if any is among the files that are `read`.
    pub fn choose(output: &Output, format: Format, rows: &Rows<'_>, read: &[Source]) -> Result<Self> {
        let file = output.regular_file().map(follow_link);
        let usual = |suffix| file.as_ref().map(|file| beside(file, suffix));

        // A label is written in its row.
        let carries_fields = rows.carried.len() > usize::from(rows.label.is_some());
        let has_provenance = rows.needs_provenance.is_some() || rows.names_files || carries_fields;
        let usual_rows = usual(ROWS_SUFFIX).filter(|_| has_provenance && !format.holds_provenance());
        let rows_path = output.rows.clone().or(usual_rows);
        if let Some(setting) = rows.needs_provenance {
            require!(
                rows_path.is_some() || format.holds_provenance() || output.is_discarded(),
                message![
                    format!("{format} holds only the matrix, so on a stream "),
                    setting,
                    " needs ",
                    Setting::Rows.with("FILE"),
                    " to say which record each row is; or use ",
                    Setting::Format.with(Format::Jsonl)
                ]
            );
        }

        // An output may be made again with its own metadata as the model, since the new metadata holds that model too.
        let model = rows.encoder.model_file();
        let own_model = usual(META_SUFFIX).filter(|usual| model.is_some_and(|model| is_same_place(model, usual)));
        let own_model = own_model.filter(|_| output.meta.is_none());
        // Parquet holds its metadata itself. Any other file in their folder stops programs that read it as one table.
        let usual_meta = usual(META_SUFFIX).filter(|_| format != Format::Parquet || own_model.is_some());
        let meta = output.meta.clone().or(usual_meta);

        let mut stale: Vec<PathBuf> = Vec::new();
        for name in file.as_deref().into_iter().chain(output.regular_file()) {
            for path in [beside(name, ROWS_SUFFIX), beside(name, META_SUFFIX)] {
                if !rows_path.iter().chain(&meta).chain(&stale).any(|chosen| is_same_place(chosen, &path)) {
                    stale.push(path);
                }
            }
        }

        let sides = Self { rows: rows_path, meta, stale };
        let replaced_model = model.filter(|_| own_model.is_some()).map(|model| Source::File(model.to_owned()));
        let protected: Vec<Source> =
            read.iter().filter(|&file| Some(file) != replaced_model.as_ref()).cloned().collect();
        let written = sides.rows.iter().chain(&sides.meta).chain(&sides.stale).map(|path| Some(path.as_path()));
        refuse_overwrite(&Vec::from_iter(written.chain([output.path.as_deref()])), &protected)?;
        Ok(sides)
    }
}
