//! Messages that mention a caller's choices without spelling them.
//!
//! The library does not know whether it is behind a command line, Python or Rust. So a message holds a [`Setting`]
//! where it means one, and each interface writes that in its own way: `--dim 2048`, or `dim=2048`.

use std::fmt;

/// Declares [`Setting`], with the name of each variant.
macro_rules! settings {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)+) => {
        /// Something that a caller can choose.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Setting {
            $($(#[$doc])* $variant,)+
        }

        impl Setting {
            /// The setting's name, in snake case.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

settings! {
    /// The saved model that fixes every setting.
    Model = "model",
    /// The values to start from.
    Preset = "preset",
    /// The length of a row.
    Dim = "dim",
    /// The seed of the codebook.
    Seed = "seed",
    /// The kind of matrix.
    Binding = "binding",
    /// The kind of random word vector.
    Nonzeros = "nonzeros",
    /// The file of word vectors.
    WordVectors = "word_vectors",
    /// What is scaled to unit length.
    Normalize = "normalize",
    /// The only paths that are encoded.
    Only = "only",
    /// Paths that are not encoded.
    Exclude = "exclude",
    /// Paths that are carried beside the row, and not encoded.
    Keep = "keep",
    /// Paths that are carried beside the row, and also encoded.
    Show = "show",
    /// The weights of paths.
    Weight = "weight",
    /// The kinds of paths.
    Field = "field",
    /// The field to predict.
    Label = "label",
    /// Where the records are in each top-level value.
    Records = "records",
    /// The form of the input.
    InputFormat = "input_format",
    /// Whether bad records are passed over.
    SkipInvalid = "skip_invalid",
    /// The field whose records make one row.
    GroupBy = "group_by",
    /// Where the results go.
    Output = "output",
    /// The format of the output.
    Format = "format",
    /// Whether rows list only the values that are not zero.
    Sparse = "sparse",
    /// Whether the output is compressed.
    Compress = "compress",
    /// The precision of stored values.
    Dtype = "dtype",
    /// The file that says which record each row is.
    Rows = "rows",
    /// The file of an output's settings.
    Meta = "meta",
    /// The number of worker threads.
    Threads = "threads",
    /// The least score that is reported.
    Threshold = "threshold",
    /// The records that say what is usual.
    Baseline = "baseline",
    /// A record to search for.
    Query = "query",
    /// Words to search for.
    Text = "text",
    /// How rows are scored against a query.
    Scoring = "scoring",
    /// A filter on the fields that are carried beside rows.
    Where = "where",
}

impl Setting {
    /// The setting with a value, as a part of a message.
    pub(crate) fn with(self, value: impl ToString) -> Part {
        Part::Setting { setting: self, value: Some(value.to_string()) }
    }
}

/// A piece of a [`Message`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Part {
    /// Plain words.
    Text(String),
    /// A value that the user may copy, such as a path. It may hold any text, so an interface must quote it.
    Value(String),
    /// A setting, and perhaps a value for it. An interface must quote the value.
    Setting {
        /// Which one.
        setting: Setting,
        /// What it is, or should be.
        value: Option<String>,
    },
}

impl Part {
    pub(crate) fn value(value: impl ToString) -> Self {
        Self::Value(value.to_string())
    }
}

/// Words for a person, with the settings that they mention kept apart.
///
/// `Display` gives a neutral form. An interface gives its own by writing each of the [`Self::parts`].
///
/// ```
/// use jsonvec::{Encoder, Options, Part, Setting};
///
/// let error = Encoder::new(&Options { dim: Some(3), ..Options::default() }).unwrap_err();
/// assert!(error.message().parts().contains(&Part::Setting { setting: Setting::Dim, value: None }));
/// assert!(error.to_string().starts_with("`dim` must be"));
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Message(Vec<Part>);

impl Message {
    /// The pieces, in order.
    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    /// This message and then another.
    pub(crate) fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) => f.write_str(text),
            Part::Value(value) => write!(f, "{value:?}"),
            Part::Setting { setting, value: None } => write!(f, "`{}`", setting.name()),
            Part::Setting { setting, value: Some(value) } => write!(f, "`{}` {value:?}", setting.name()),
        })
    }
}

impl From<Part> for Message {
    fn from(part: Part) -> Self {
        Self(vec![part])
    }
}

impl From<Setting> for Message {
    fn from(setting: Setting) -> Self {
        Part::Setting { setting, value: None }.into()
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Part::Text(text).into()
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// Joins text, settings, parts and other messages into a [`Message`].
macro_rules! message {
    ($($piece:expr),+ $(,)?) => {
        $crate::Message::default()$(.then($piece))+
    };
}
pub(crate) use message;
