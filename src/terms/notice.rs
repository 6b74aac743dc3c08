//! What the user should know about a field, though it stops nothing.

use std::fmt;

use crate::message::{Message, Part, Setting, message};

/// Something about a field that the user should know. It is given once for each field.
///
/// ```
/// use jsonvec::{Encoder, Notice, Options};
///
/// let encoder = Encoder::new(&Options::default())?;
/// encoder.encode_batch(&[r#"{"born": "01/02/1980"}"#; 50])?;
/// assert_eq!(encoder.take_notices(), [Notice::AmbiguousDate(".born".into())]);
/// # Ok::<(), jsonvec::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Notice {
    /// The field at this path holds dates that could be day-first or month-first.
    AmbiguousDate(String),
    /// Some value at this path does not fit the kind that its field was given.
    Misfit(String),
    /// The field at this path holds numbers with a decimal point, and others with a decimal comma.
    MixedDecimalMarks(String),
    /// Fitting chose a kind for a field, and this says which and why.
    Settled(Message),
    /// The records differ from those that the model was fitted on, and this says how.
    Drift(Message),
    /// Something about a query, or about the input as a whole.
    Other(Message),
}

impl Notice {
    /// No more are given in one run, since keys may be data.
    pub(super) const MOST: usize = 50;

    /// The notice in words, with the settings that it mentions kept apart for an interface to spell.
    pub fn message(&self) -> Message {
        match self {
            Self::AmbiguousDate(path) => message![
                Part::value(path),
                " holds dates that could be day-first or month-first, so they are encoded as text; set ",
                Setting::Field.with(format!("{path}=time:%d/%m/%Y")),
                " or ",
                Setting::Field.with(format!("{path}=time:%m/%d/%Y")),
                ", with the field's own layout",
            ],
            Self::Misfit(path) => message![
                Part::value(path),
                " holds values that do not fit its ",
                Setting::Field,
                " kind; those are encoded the default way",
            ],
            Self::MixedDecimalMarks(path) => message![
                Part::value(path),
                " holds numbers written both as 1,234.5 and as 1.234,5, so some may be misread; set ",
                Setting::Field.with(format!("{path}=number:point")),
                " or ",
                Setting::Field.with(format!("{path}=number:comma")),
            ],
            Self::Settled(message) | Self::Drift(message) | Self::Other(message) => message.clone(),
        }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}

/// Passes each notice on once, up to a limit.
#[derive(Default)]
pub(crate) struct Notices {
    seen: Vec<Notice>,
    taken: usize,
}

impl Notices {
    pub fn add(&mut self, notices: &mut Vec<Notice>) {
        for notice in notices.drain(..) {
            if self.seen.len() < Notice::MOST && !self.seen.contains(&notice) {
                self.seen.push(notice);
            }
        }
    }

    pub fn take(&mut self) -> &[Notice] {
        &self.seen[std::mem::replace(&mut self.taken, self.seen.len())..]
    }
}
