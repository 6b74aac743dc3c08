//! The [`Encoder`]: records in memory to rows in memory.

mod export;
mod session;

use std::path::Path as FilePath;
use std::sync::{Arc, Mutex};

pub(crate) use crate::terms::Notices;
pub use export::Item;
use fearless_simd::Level;
use ndarray::Array2;
use rayon::prelude::*;
pub(crate) use session::Session;

use crate::bind::{Binder, Codebook, Dictionary, SparseRows};
use crate::error::require;
use crate::record::Path;
use crate::record::{Parser, RequiredPath};
use crate::space::Quantiles;
use crate::space::{Binding, Options, Preset, Settings};
use crate::space::{Model, Saved};
use crate::terms::{Notice, Plan};
use crate::{Error, Result};

/// Turns JSON records into vectors. It is cheap to clone, and any number of threads may share it.
#[derive(Clone)]
pub struct Encoder {
    shared: Arc<Shared>,
}

type Buffers = (Parser, Session);

struct Shared {
    model: Model,
    space: String,
    dictionary: Option<Arc<Dictionary>>,
    plan: Arc<Plan>,
    codebook: Arc<Codebook>,
    /// Buffers between calls.
    #[expect(clippy::vec_box, reason = "a call moves its buffers in and out, and they are large")]
    idle: Mutex<Vec<Box<Buffers>>>,
    notices: Mutex<Notices>,
}

impl std::fmt::Debug for Encoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Encoder").field("dim", &self.dim()).field("space", &self.space()).finish_non_exhaustive()
    }
}

impl Encoder {
    /// An encoder with the chosen settings.
    pub fn new(options: &Options) -> Result<Self> {
        match &options.model {
            Some(path) => Self::from_saved(Saved::load(path)?, options),
            None => {
                let settings = options.apply(options.preset.unwrap_or(Preset::Default).settings())?;
                Self::from_model(
                    Model { settings, keep: options.keep.clone(), show: options.show.clone(), fitted: None },
                    None,
                    Level::new(),
                )
            }
        }
    }

    /// The encoder saved in a `fit` model or in an output's `.meta.json`.
    pub fn load(path: impl AsRef<FilePath>) -> Result<Self> {
        Self::from_saved(Saved::load(path.as_ref())?, &Options::default())
    }

    /// The encoder that [`Self::to_json`] described.
    pub fn from_json(json: &str) -> Result<Self> {
        Self::from_saved(Saved::parse(json, FilePath::new("<model>"))?, &Options::default())
    }

    /// The contents of a model file.
    pub fn to_json(&self) -> Result<String> {
        self.model().to_json(self.space(), None::<()>)
    }

    pub(crate) fn from_saved(Saved { mut model, space, .. }: Saved, options: &Options) -> Result<Self> {
        let preset = model.settings.preset;
        let settings = options.apply(model.settings.clone())?;
        // Loading has checked the fingerprint, and taking it again means serialising every term.
        let unchanged = std::mem::replace(&mut model.settings, settings) == model.settings;
        require!(
            options.preset.is_none_or(|chosen| chosen == preset) && (unchanged || model.space()? == space),
            "--model fixes every setting, and these flags would change its space ({space}); only --keep may be added"
        );
        model.keep.extend(options.keep.iter().cloned());
        model.show.extend(options.show.iter().filter(|path| !model.show.contains(path)).cloned().collect::<Vec<_>>());
        Self::from_model(model, None, Level::new())
    }

    fn from_model(mut model: Model, mut dictionary: Option<Arc<Dictionary>>, level: Level) -> Result<Self> {
        if let (Some(mut file), None) = (model.settings.word_vectors.clone(), &dictionary) {
            let loaded = Dictionary::load(&file.path, &model.settings)?;
            if *file.digest.get_or_insert_with(|| loaded.digest.clone()) != loaded.digest {
                return Err(Error::file(file.path, "the word vectors have changed since the settings were saved"));
            }
            (model.settings.word_vectors, dictionary) = (Some(file), Some(Arc::new(loaded)));
        }
        for path in std::mem::take(&mut model.keep) {
            if !model.keep.contains(&path) {
                model.keep.push(path);
            }
        }
        let none = Quantiles::new();
        let quantiles = model.fitted.as_ref().map_or(&none, |fitted| &fitted.quantiles);
        let shared = Shared {
            space: model.space()?,
            plan: Arc::new(Plan::new(model.settings.clone(), &model.keep, quantiles, level)),
            codebook: Arc::new(Codebook::new(&model.settings, model.own_coordinates(), dictionary.clone(), level)),
            idle: Mutex::default(),
            notices: Mutex::default(),
            model,
            dictionary,
        };
        Ok(Self { shared: Arc::new(shared) })
    }

    /// An encoder for a changed model, which shares this one's dictionary.
    pub(crate) fn with_model(&self, change: impl FnOnce(&mut Model)) -> Result<Self> {
        let mut model = self.model().clone();
        change(&mut model);
        Self::from_model(model, self.shared.dictionary.clone(), self.shared.codebook.level)
    }

    /// The same settings, unfitted, except that `fit` gives no term a coordinate of its own. Which term gets which
    /// coordinate depends on the records, so only without them do models fitted on different folds line up.
    pub fn without_own_coordinates(&self) -> Result<Self> {
        self.with_model(|model| (model.settings.fit.own_share, model.fitted) = (0.0, None))
    }

    /// The same encoder on another instruction set, for tests.
    #[doc(hidden)]
    pub fn with_level(&self, level: Level) -> Result<Self> {
        Self::from_model(self.model().clone(), self.shared.dictionary.clone(), level)
    }

    pub(crate) fn model(&self) -> &Model {
        &self.shared.model
    }

    /// Buffers for one thread.
    pub(crate) fn session(&self) -> Session {
        Session::new(self.model(), self.shared.plan.clone(), self.shared.codebook.clone())
    }

    /// A binder that does not normalise its rows.
    pub(crate) fn plain_binder(&self) -> Binder {
        Binder::new(self.shared.codebook.clone(), false)
    }

    /// Every setting.
    pub fn settings(&self) -> &Settings {
        &self.model().settings
    }

    /// The length of a row.
    pub fn dim(&self) -> usize {
        self.settings().dim
    }

    /// A fingerprint of all that decides a vector. Rows can be compared only within one space.
    pub fn space(&self) -> &str {
        &self.shared.space
    }

    /// The paths that are left out of the vector, to be carried beside it.
    pub fn kept(&self) -> &[Path] {
        &self.model().keep
    }

    /// The paths that are encoded, and are also to be carried beside the row.
    pub fn shown(&self) -> &[Path] {
        &self.model().show
    }

    /// What this encoder's own calls have noticed about fields since this was last called.
    pub fn take_notices(&self) -> Vec<Notice> {
        self.shared.notices.try_lock().map(|mut notices| notices.take().to_vec()).unwrap_or_default()
    }

    /// The rows that are worth making together: enough for a matrix product, or else few enough to stay in cache.
    pub(crate) fn batch_rows(&self) -> usize {
        let bytes = if self.settings().binding == Binding::Dense { 4 << 20 } else { 256 << 10 };
        (bytes / (4 * self.dim())).clamp(16, 1024)
    }

    /// Encodes the JSON text of one record into `row`, whose length must be the dimension.
    pub fn encode_into(&self, json: impl AsRef<[u8]>, row: &mut [f32]) -> Result<()> {
        self.encode_batch_into(&[json], row).map_err(|error| match error {
            Error::Batch { error, .. } => *error,
            error => error,
        })
    }

    /// Encodes the JSON text of one record.
    pub fn encode(&self, json: impl AsRef<[u8]>) -> Result<Vec<f32>> {
        let mut row = vec![0.0; self.dim()];
        self.encode_into(json, &mut row).map(|()| row)
    }

    /// Encodes records into `rows`, one after another, on the calling thread.
    pub fn encode_batch_into(&self, records: &[impl AsRef<[u8]>], rows: &mut [f32]) -> Result<()> {
        self.check_shape(records.len(), rows)?;
        self.encode_from(0, records, rows)
    }

    /// The same, on all threads of the current rayon pool.
    pub fn par_encode_batch_into(&self, records: &[impl AsRef<[u8]> + Sync], rows: &mut [f32]) -> Result<()> {
        self.check_shape(records.len(), rows)?;
        let size = self.batch_rows();
        let batches = records.par_chunks(size).zip(rows.par_chunks_mut(size * self.dim())).enumerate();
        batches
            .find_map_first(|(at, (records, rows))| self.encode_from(at * size, records, rows).err())
            .map_or(Ok(()), Err)
    }

    /// Encodes records, on all threads of the current rayon pool, as the rows of a matrix.
    pub fn encode_batch(&self, records: &[impl AsRef<[u8]> + Sync]) -> Result<Array2<f32>> {
        let mut rows = Array2::zeros((records.len(), self.dim()));
        self.par_encode_batch_into(records, rows.as_slice_mut().unwrap_or_default()).map(|()| rows)
    }

    /// Encodes records as sparse rows.
    pub fn encode_sparse(&self, records: &[impl AsRef<[u8]> + Sync]) -> Result<SparseRows> {
        let (mut parser, mut session, mut rows) = (Parser::default(), self.session(), SparseRows::default());
        for (index, json) in records.iter().enumerate() {
            let walked = parser.parse(json.as_ref()).and_then(|record| session.walk(record));
            walked.and_then(|()| session.push_sparse_row(&mut rows)).map_err(Error::in_batch(index))?;
        }
        Ok(rows)
    }

    /// The paths that were chosen for this encoder and must match some record, but have not been seen to.
    pub fn unchecked_paths(&self) -> Vec<RequiredPath> {
        Vec::new()
    }

    fn check_shape(&self, records: usize, rows: &[f32]) -> Result<()> {
        let wanted = records.saturating_mul(self.dim());
        require!(rows.len() == wanted, "the output holds {} values, and the rows need {wanted}", rows.len());
        Ok(())
    }

    fn encode_from(&self, first: usize, records: &[impl AsRef<[u8]>], mut rows: &mut [f32]) -> Result<()> {
        // Never waiting for a lock keeps the encoder usable in a process that forked while another thread held it.
        let idle = self.shared.idle.try_lock().ok().and_then(|mut idle| idle.pop());
        let mut buffers = idle.unwrap_or_else(|| Box::new((Parser::default(), self.session())));
        let ((parser, session), mut pushed, most) = (&mut *buffers, 0, self.batch_rows());
        session.binder.discard();
        let result = records.iter().zip(first..).try_for_each(|(json, index)| {
            let walked = parser.parse(json.as_ref()).and_then(|record| session.walk(record));
            walked
                .and_then(|()| session.push_row(rows, pushed))
                .map_err(|error| Error::Batch { index, error: error.into() })?;
            pushed += 1;
            if pushed == most || pushed * self.dim() == rows.len() || session.binder.is_full() {
                let done = rows.split_off_mut(..std::mem::take(&mut pushed) * self.dim());
                session.binder.flush(done.unwrap_or_default());
            }
            Ok(())
        });
        if !session.walker.notices.is_empty()
            && let Ok(mut notices) = self.shared.notices.try_lock()
        {
            notices.add(&mut session.walker.notices);
        }
        if let Ok(mut idle) = self.shared.idle.try_lock() {
            idle.push(buffers);
        }
        result
    }
}
