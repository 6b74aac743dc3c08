//! Opens one source, finds out its form, and cuts it into texts of whole records.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::csv::rows::Rows;
use super::format::{Extension, InputFormat, SIGNATURE_BYTES, foreign_format};
use super::json::nested::Nested;
use super::json::salvage::Salvage;
use super::json::sequence::Sequence;
use super::json::survey::{self, Collection};
use super::sorter::Sorter;
use super::source::Source;
use super::text::Text;
use super::window::Window;
use crate::record::Path;
use crate::{Error, Result};

/// How every source of an input is read.
pub(super) struct Reading {
    pub format: Option<InputFormat>,
    pub records: Option<Path>,
    pub skip_invalid: bool,
    pub chunk_records: usize,
    pub collection: Collection,
}

pub(super) struct Framer {
    window: Window,
    form: Form,
}

enum Form {
    Sequence(Sequence),
    Salvage(Box<Salvage>),
    Nested(Box<Nested>),
    Rows(Rows),
}

impl Framer {
    /// The bytes taken from the source are added to `progress`.
    pub fn open(source: &Source, reading: &Reading, progress: Arc<AtomicU64>) -> Result<Self> {
        let mut window = Window::new(source.open(progress)?, source.name().into(), reading.chunk_records);
        refuse_foreign_format(&mut window)?;
        let extension = Extension::of(&window.name);
        let form = match reading.format.or(extension.map(Extension::format)).unwrap_or(InputFormat::Json) {
            InputFormat::Json => json_form(&mut window, source, reading, extension == Some(Extension::Json))?,
            format => Form::Rows(Rows::open(&mut window, format)?),
        };
        Ok(Self { window, form })
    }

    pub fn next(&mut self) -> Result<Option<Text>> {
        match &mut self.form {
            Form::Sequence(form) => form.next(&mut self.window),
            Form::Salvage(form) => form.next(&mut self.window),
            Form::Nested(form) => form.next(&mut self.window),
            Form::Rows(form) => form.next(&mut self.window),
        }
    }
}

fn refuse_foreign_format(window: &mut Window) -> Result<()> {
    // A pipe must not be kept waiting once it has given what may be a record.
    let may_be_record = |head: &[u8]| head.starts_with(b"{") || head.contains(&b'\n');
    while !window.ended && window.bytes().len() < SIGNATURE_BYTES && !may_be_record(window.bytes()) {
        window.read()?;
    }
    foreign_format(window.bytes()).map_or(Ok(()), |cause| Err(Error::file(&*window.name, cause)))
}

/// `is_document` says that the source's name ends in `.json`.
fn json_form(window: &mut Window, source: &Source, reading: &Reading, is_document: bool) -> Result<Form> {
    match &reading.records {
        Some(path) if path.is_root() => {}
        Some(path) => return Ok(Form::Nested(Nested::new(path.clone(), reading.skip_invalid).into())),
        None if survey::is_lone_array(window, is_document)? => {
            if !is_document {
                return Err(Error::file(&*window.name, survey::ambiguous("the only value is an array", ".[]")));
            }
            return Ok(Form::Nested(Nested::of_lone_array(reading.skip_invalid)?.into()));
        }
        // A caller who holds records in memory has said what they are.
        None if matches!(source, Source::Text(_)) => {}
        None => survey::refuse_containers(window, &reading.collection)?,
    }
    Ok(if reading.skip_invalid { Form::Salvage(Box::default()) } else { Form::Sequence(Sequence::default()) })
}
