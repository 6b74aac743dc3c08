//! What an encoder is made of, and what it can say about itself.

use std::path::{Path as FilePath, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use fearless_simd::Level;

use super::drift::{Drift, Watcher};
use super::session::Session;
use crate::bind::{Binder, Codebook, Dictionary};
use crate::record::{Parser, Path, PathCheck, RequiredPath};
use crate::space::fitted::columns::Column;
use crate::space::{Binding, Model, Quantiles, Settings};
use crate::terms::{Notice, Notices, Plan};
use crate::{Result, Setting};

/// Turns JSON records into vectors. It is cheap to clone, and any number of threads may share it.
///
/// A mistyped exclusion would leak a label. So each path in the [`Options`](crate::Options) must match some record of
/// the first call that has records, unless it ends in `?`.
///
/// ```
/// use jsonvec::{Encoder, Error, Options};
///
/// let encoder = Encoder::new(&Options { exclude: vec![".labl".parse()?], ..Options::default() })?;
/// assert!(matches!(encoder.encode(r#"{"label": 1}"#), Err(Error::Unmatched(_))));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Encoder {
    pub(super) shared: Arc<Shared>,
    required: Arc<RequiredPaths>,
}

/// What an encoder is made from.
#[derive(Clone)]
pub(crate) struct Ingredients {
    pub model: Model,
    /// The one that the model's settings name.
    pub dictionary: Option<Arc<Dictionary>>,
    /// The file that the model was read from.
    pub model_file: Option<PathBuf>,
    /// The instruction set, which decides only the speed.
    pub level: Level,
}

pub(super) struct Shared {
    ingredients: Ingredients,
    space: String,
    pub plan: Arc<Plan>,
    codebook: Arc<Codebook>,
    /// Buffers between calls.
    #[expect(clippy::vec_box, reason = "a call moves its buffers in and out, and they are large")]
    idle: Mutex<Vec<Box<Buffers>>>,
    notices: Mutex<Notices>,
    drift: Option<Arc<Drift>>,
}

/// What one call works with.
pub(super) struct Buffers {
    pub parser: Parser,
    pub session: Session,
}

#[derive(Default)]
struct RequiredPaths {
    paths: Vec<RequiredPath>,
    have_matched: AtomicBool,
}

impl std::fmt::Debug for Encoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Encoder").field("dim", &self.dim()).field("space", &self.space()).finish_non_exhaustive()
    }
}

impl Encoder {
    pub(crate) fn from_ingredients(mut ingredients: Ingredients) -> Result<Self> {
        let model = &mut ingredients.model;
        model.settings.update_encoding();
        model.validate()?;
        model.keep = distinct_paths(&model.keep, &[], &model.settings);
        model.show = distinct_paths(&model.show, &model.keep, &model.settings);

        let Ingredients { model, dictionary, level, .. } = &ingredients;
        let no_quantiles = Quantiles::new();
        let quantiles = model.fitted.as_ref().map_or(&no_quantiles, |fitted| &fitted.quantiles);
        let shared = Shared {
            space: model.space()?,
            plan: Arc::new(Plan::new(model.settings.clone(), &model.keep, quantiles, *level)),
            codebook: Arc::new(Codebook::new(&model.settings, model.own_coordinates(), dictionary.clone(), *level)),
            idle: Mutex::default(),
            notices: Mutex::default(),
            drift: Drift::of(model),
            ingredients,
        };
        Ok(Self { shared: Arc::new(shared), required: Arc::default() })
    }

    /// An encoder for a changed model, which shares this one's dictionary. Unless it is fitted, which took records, it
    /// also shares the paths that are still to be checked.
    pub(crate) fn with_model(&self, change: impl FnOnce(&mut Model)) -> Result<Self> {
        let mut ingredients = self.shared.ingredients.clone();
        change(&mut ingredients.model);
        let mut encoder = Self::from_ingredients(ingredients)?;
        if encoder.model().fitted.is_none() {
            encoder.required = self.required.clone();
        }
        Ok(encoder)
    }

    /// The same settings, unfitted, except that fitting gives no term a coordinate of its own. Which term gets which
    /// coordinate depends on the records, so only without them do models fitted on different folds line up.
    pub fn without_own_coordinates(&self) -> Result<Self> {
        self.with_model(|model| {
            model.settings.fit.own_share = 0.0;
            model.fitted = None;
        })
    }

    /// The same encoder on another instruction set, for the tests that compare them.
    #[doc(hidden)]
    pub fn with_level(&self, level: Level) -> Result<Self> {
        Self::from_ingredients(Ingredients { level, ..self.shared.ingredients.clone() })
    }

    pub(crate) fn model(&self) -> &Model {
        &self.shared.ingredients.model
    }

    /// The file that the settings were read from, if they were.
    pub(crate) fn model_file(&self) -> Option<&FilePath> {
        self.shared.ingredients.model_file.as_deref()
    }

    /// The contents of a model file, for [`Self::from_json`].
    pub fn to_json(&self) -> Result<String> {
        self.model().to_json(self.space(), None::<()>)
    }

    /// Every setting.
    pub fn settings(&self) -> &Settings {
        &self.model().settings
    }

    /// The name and field of each column, if this is a fitted `table` encoder.
    ///
    /// ```
    /// use jsonvec::{Encoder, Fitter, Options};
    ///
    /// let mut fitter = Fitter::new(&Encoder::new(&Options { preset: Some("table".parse()?), ..Options::default() })?);
    /// fitter.add(r#"{"age": 31, "plan": "free"}"#)?;
    /// fitter.add(r#"{"age": 45, "plan": "free"}"#)?;
    /// let table = fitter.finish()?;
    /// assert_eq!(table.columns().map(|columns| columns[0].name.as_str()), Some(".age"));
    /// assert_eq!(table.encode(r#"{"age": 52}"#)?, [52.0]);
    /// # Ok::<(), jsonvec::Error>(())
    /// ```
    pub fn columns(&self) -> Option<&[Column]> {
        Some(&self.model().fitted.as_ref()?.columns.as_ref()?.columns)
    }

    /// The length of a row.
    pub fn dim(&self) -> usize {
        self.columns().map_or(self.settings().dim, <[_]>::len)
    }

    /// Whether rows are meant to be made by [`Self::encode_sparse`], as those of the `sparse` preset are.
    pub fn is_sparse(&self) -> bool {
        self.settings().wide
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

    /// What this encoder's own calls have noticed about fields since this was last called. For a fitted encoder that
    /// includes [`Notice::Drift`], at most once, if the records differ from those that it was fitted on.
    pub fn take_notices(&self) -> Vec<Notice> {
        let notices = self.shared.notices.try_lock().map(|mut notices| notices.take().to_vec());
        notices.into_iter().flatten().chain(self.take_drift()).collect()
    }

    /// For the end of an input: a warning, if its records differ from those that the model was fitted on.
    pub(crate) fn take_drift(&self) -> Option<Notice> {
        self.shared.drift.as_ref()?.conclude()
    }

    /// For the middle of an input: the same warning, if a long stretch of records has already earned it.
    pub(crate) fn take_early_drift(&self) -> Option<Notice> {
        self.shared.drift.as_ref()?.take_warning()
    }

    /// The chosen paths that must match some record, and have not yet been seen to.
    pub fn unchecked_paths(&self) -> Vec<RequiredPath> {
        let mut paths = self.required.paths.clone();
        paths.retain(|required| !required.path.is_optional() && !self.required.have_matched.load(Ordering::Relaxed));
        paths
    }

    /// Whether the caller gave paths for this setting, and not only a saved model.
    pub(crate) fn was_given(&self, setting: Setting) -> bool {
        self.required.paths.iter().any(|required| required.setting == setting)
    }

    /// The same encoder, with these paths still to be checked in place of its own. It is as cheap as a clone.
    pub fn with_unchecked_paths(&self, mut paths: Vec<RequiredPath>) -> Self {
        for required in &mut paths {
            required.path = self.settings().adapt(&required.path);
        }
        let are_optional = paths.iter().all(|required| required.path.is_optional());
        let required = RequiredPaths { have_matched: AtomicBool::new(are_optional), paths };
        Self { shared: self.shared.clone(), required: Arc::new(required) }
    }

    /// Checks the chosen paths against these records, so that later calls may lack them. It reads no further than it
    /// must. Text that is not a record is left for encoding to report.
    #[inline]
    pub fn check_paths(&self, records: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<()> {
        if self.required.have_matched.load(Ordering::Relaxed) {
            return Ok(());
        }
        let mut check = PathCheck::new(&self.required.paths);
        let mut parser = Parser::default();
        let mut records = records.into_iter();
        while !check.is_satisfied()
            && let Some(json) = records.next()
        {
            if let Ok(record) = parser.parse(json.as_ref()) {
                check.observe(record);
            }
        }
        self.required.have_matched.fetch_or(check.is_satisfied(), Ordering::Relaxed);
        check.finish()
    }

    /// Buffers for one thread.
    pub(crate) fn session(&self) -> Session {
        let watcher = Watcher::new(self.shared.drift.clone());
        Session::new(self.model(), self.shared.plan.clone(), self.shared.codebook.clone(), watcher)
    }

    /// A binder that does not normalise its rows.
    pub(crate) fn plain_binder(&self) -> Binder {
        Binder::new(self.shared.codebook.clone(), false)
    }

    /// The rows that are worth making together: enough for a matrix product, or else few enough to stay in cache.
    pub(crate) fn batch_rows(&self) -> usize {
        const SPARSE_ROW_BYTES: usize = 1 << 10;
        let batch_bytes = if self.settings().binding == Binding::Dense { 4 << 20 } else { 256 << 10 };
        let row_bytes = if self.is_sparse() { SPARSE_ROW_BYTES } else { 4 * self.dim().max(1) };
        (batch_bytes / row_bytes).clamp(16, 1024)
    }

    /// Lends `work` some buffers, and keeps what it noticed.
    ///
    /// It never waits for a lock, which keeps the encoder usable in a process that forked while another thread held it.
    pub(super) fn with_buffers<T>(&self, work: impl FnOnce(&mut Buffers) -> T) -> T {
        let idle = self.shared.idle.try_lock().ok().and_then(|mut idle| idle.pop());
        let mut buffers =
            idle.unwrap_or_else(|| Box::new(Buffers { parser: Parser::default(), session: self.session() }));
        buffers.session.binder.discard();
        let result = work(&mut buffers);
        if let Ok(mut notices) = self.shared.notices.try_lock() {
            notices.add(&mut buffers.session.walker.take_notices());
        }
        if let Ok(mut idle) = self.shared.idle.try_lock() {
            idle.push(buffers);
        }
        result
    }
}

/// `paths` without repeats or any of `taken`, each made to select what `settings` would cover with it.
fn distinct_paths(paths: &[Path], taken: &[Path], settings: &Settings) -> Vec<Path> {
    let mut distinct = Vec::new();
    for path in paths {
        if !distinct.contains(path) && !taken.contains(path) {
            distinct.push(settings.adapt(path));
        }
    }
    distinct
}
