//! Paths in jq's spelling, and the small automaton that matches one against a record step by step.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::str::FromStr;

use icu_normalizer::ComposingNormalizerBorrowed;

use super::shape::Shapes;
use crate::{Error, Result};

/// A state is a set of positions in the path, one bit each, plus one bit for "matched".
const MAX_SEGMENTS: usize = 127;

/// A pattern such as `.items[].price`, `..system` or `.debug_*?`.
///
/// ```
/// use jsonvec::settings::Path;
///
/// let path: Path = "items[].price?".parse()?;
/// assert!(path.is_optional() && !path.is_single());
/// assert_eq!(path.to_string(), ".items[].price");
/// # Ok::<(), jsonvec::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Path {
    segments: Vec<Segment>,
    optional: bool,
    /// As typed, less the leading dot and the `?`.
    name: String,
    reach: Reach,
}

/// What a path looks inside of when it selects values. It is no part of the path's spelling or identity: an encoder
/// gives its paths the reach of its own settings, so that what a path selects is what its rule covers.
#[derive(Debug, Clone)]
pub(crate) struct Reach {
    pub shapes: Shapes,
    pub indexed: Vec<IndexRule>,
}

/// The elements of some arrays are named by one of their members.
#[derive(Debug, Clone)]
pub(crate) struct IndexRule {
    pub arrays: Path,
    pub member: Path,
}

#[derive(Debug, Clone, PartialEq)]
struct Segment {
    test: Test,
    /// Written after `..`: any steps may come first.
    anywhere: bool,
}

#[derive(Debug, Clone, PartialEq)]
enum Test {
    Key(String),
    Glob(String),
    Index(usize),
    Element,
}

/// One step from a container to a value in it.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Step<'a> {
    /// A key, already through [`normal_key`].
    Key(&'a str),
    Index(usize),
}

/// The positions of a path that the steps so far can have reached.
pub(crate) type State = u128;

/// Keys compare in Unicode normal form C.
pub(crate) fn normal_key(key: &str) -> Cow<'_, str> {
    if key.is_ascii() { Cow::Borrowed(key) } else { ComposingNormalizerBorrowed::new_nfc().normalize(key) }
}

/// Appends a key as a path would spell it.
pub(crate) fn write_key(out: &mut String, key: &str) {
    out.push('.');
    if !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        out.push_str(key);
    } else {
        let _ = write!(out, "{}", serde_json::Value::from(key));
    }
}

/// Completes a spelling built from steps: the whole record is `.`, and its elements are `.[]`.
pub(crate) fn rooted(spelling: String) -> String {
    if spelling.starts_with('.') { spelling } else { format!(".{spelling}") }
}

impl Path {
    pub(crate) const START: State = 1;

    /// The name of a field kept by this path: the path as typed, without its leading dot.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the path ends in `?`, and so may match no record.
    pub fn is_optional(&self) -> bool {
        self.optional
    }

    /// Whether the path is `.`, the whole record.
    pub fn is_root(&self) -> bool {
        self.segments.is_empty()
    }

    /// Whether the path can match only one value in a record.
    pub fn is_single(&self) -> bool {
        self.literal_segments() == self.segments.len()
    }

    pub(crate) fn reach(&self) -> &Reach {
        &self.reach
    }

    pub(crate) fn with_reach(&self, reach: Reach) -> Self {
        Self { reach, ..self.clone() }
    }

    /// The steps that name one key or one position. For a path that [`Self::is_single`], those are all of them.
    pub(crate) fn literal_steps(&self) -> impl Iterator<Item = Step<'_>> {
        self.segments.iter().filter_map(|segment| match &segment.test {
            Test::Key(key) => Some(Step::Key(key)),
            Test::Index(index) => Some(Step::Index(*index)),
            Test::Glob(_) | Test::Element => None,
        })
    }

    /// Whether this pattern matches a field such as `.items[].name`, or something above it. The field's `[]` stands
    /// for every position.
    pub(crate) fn covers(&self, field: &Path) -> bool {
        let mut state = Self::START;
        for segment in &field.segments {
            if self.is_match(state) {
                break;
            }
            state = match &segment.test {
                Test::Key(key) | Test::Glob(key) => self.advance(state, Step::Key(key)),
                Test::Index(index) => self.advance(state, Step::Index(*index)),
                Test::Element => {
                    let named = self.literal_steps().filter(|step| matches!(step, Step::Index(_)));
                    named.chain([Step::Index(0)]).fold(0, |next, step| next | self.advance(state, step))
                }
            };
        }
        self.is_match(state)
    }

    /// The JSON text of the least record that holds the JSON text `value` at this path.
    pub(crate) fn record_with(&self, value: &str) -> String {
        self.segments.iter().rev().fold(value.to_owned(), |inner, segment| match &segment.test {
            Test::Key(key) | Test::Glob(key) => format!("{{{}:{inner}}}", serde_json::Value::from(key.as_str())),
            Test::Index(_) | Test::Element => format!("[{inner}]"),
        })
    }

    /// Orders the paths that match one value: the longer wins, then the more literal.
    pub(crate) fn rank(&self) -> (usize, usize) {
        (self.segments.len(), self.literal_segments())
    }

    fn literal_segments(&self) -> usize {
        self.segments.iter().filter(|s| !s.anywhere && matches!(s.test, Test::Key(_) | Test::Index(_))).count()
    }

    pub(crate) fn is_match(&self, state: State) -> bool {
        state >> self.segments.len() != 0
    }

    /// Whether further steps could still lead to a match.
    pub(crate) fn is_live(&self, state: State) -> bool {
        state & ((1 << self.segments.len()) - 1) != 0
    }

    /// Whether one more step, into an object or else an array, could be a match.
    pub(crate) fn ends_inside(&self, state: State, object: bool) -> bool {
        self.segments.last().is_some_and(|last| {
            state >> (self.segments.len() - 1) & 1 == 1 && object == matches!(last.test, Test::Key(_) | Test::Glob(_))
        })
    }

    pub(crate) fn advance(&self, state: State, step: Step<'_>) -> State {
        let mut next = 0;
        for (at, segment) in self.segments.iter().enumerate().filter(|(at, _)| state >> at & 1 == 1) {
            let passes = match (&segment.test, step) {
                (Test::Key(wanted), Step::Key(key)) => wanted == key,
                (Test::Glob(pattern), Step::Key(key)) => glob_matches(pattern, key),
                (Test::Index(wanted), Step::Index(index)) => *wanted == index,
                (Test::Element, Step::Index(_)) => true,
                _ => false,
            };
            next |= (State::from(passes) << 1 | State::from(segment.anywhere)) << at;
        }
        next
    }

    /// Splits `PATH=VALUE` at the first `=` outside quotes.
    pub(crate) fn with_value<'a>(text: &'a str, form: &str) -> Result<(Self, &'a str)> {
        let (path, rest) = Self::parse_prefix(text)?;
        let value = rest.strip_prefix('=').ok_or_else(|| Error::invalid(format!("expected {form}, found {text:?}")))?;
        Ok((path, value.trim()))
    }

    fn parse_prefix(text: &str) -> Result<(Self, &str)> {
        let fail = |why: &str| Error::invalid(format!("{text:?} is not a path: {why}"));
        let text = text.trim_start();
        let (mut rest, mut segments, mut optional) = (text, Vec::new(), false);
        while !rest.trim_start().is_empty() && !rest.trim_start().starts_with('=') {
            if let Some(after) = rest.strip_prefix('?') {
                (rest, optional) = (after, true);
                continue;
            }
            let body = rest.trim_start_matches('.');
            let dots = rest.len() - body.len();
            if rest.len() == text.len() && dots == 1 && (body.trim().is_empty() || body.starts_with(['=', '?'])) {
                rest = body;
                continue;
            }
            if dots > 2 || (dots == 0 && !segments.is_empty() && !body.starts_with('[')) {
                return Err(fail("steps are joined by one dot, or by two for any depth"));
            }
            let (test, after) = parse_test(body).map_err(fail)?;
            segments.push(Segment { test, anywhere: dots == 2 });
            rest = after;
        }
        if rest.len() == text.len() {
            return Err(fail("it is empty (the whole record is `.`)"));
        }
        if segments.len() > MAX_SEGMENTS {
            return Err(fail("it has more steps than a record can nest"));
        }
        let typed = text[..text.len() - rest.len()].trim_end().trim_end_matches('?');
        let name = typed.trim_prefix('.').to_owned();
        Ok((
            Self { segments, optional, name, reach: Reach { shapes: Shapes::ALL, indexed: Vec::new() } },
            rest.trim_start(),
        ))
    }
}

fn parse_test(text: &str) -> Result<(Test, &str), &'static str> {
    if let Some(inside) = text.strip_prefix('[') {
        const BRACKETS: &str = "brackets hold nothing, a position from 0, or a quoted key";
        let (test, rest) = if inside.starts_with('"') {
            parse_test(inside)?
        } else {
            let (digits, rest) = inside.split_at(inside.find(']').ok_or("a bracket is not closed")?);
            let test = if digits.is_empty() { Test::Element } else { Test::Index(digits.parse().or(Err(BRACKETS))?) };
            (test, rest)
        };
        return Ok((test, rest.strip_prefix(']').ok_or(BRACKETS)?));
    }
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let key = strings.next().and_then(Result::ok).ok_or("a quoted key must be a JSON string")?;
        return Ok((Test::Key(normal_key(&key).into_owned()), &text[strings.byte_offset()..]));
    }
    let (key, rest) = text.split_at(text.find(['.', '[', ']', '"', '?', '=']).unwrap_or(text.len()));
    let key = normal_key(key.trim()).into_owned();
    if key.is_empty() {
        return Err("a key is missing (quote keys that hold punctuation: .\"a.b\")");
    }
    Ok((if key.contains('*') { Test::Glob(key) } else { Test::Key(key) }, rest))
}

fn glob_matches(pattern: &str, key: &str) -> bool {
    let mut parts = pattern.split('*');
    let ends = key.strip_prefix(parts.next().unwrap_or("")).and_then(|k| k.strip_suffix(parts.next_back()?));
    ends.and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

impl FromStr for Path {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match Self::parse_prefix(text)? {
            (path, "") => Ok(path),
            _ => Err(Error::invalid(format!("{text:?} is not a path: quote a key that holds `=`"))),
        }
    }
}

/// The canonical spelling, which is the same for every way of typing one path.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = String::new();
        for Segment { test, anywhere } in &self.segments {
            if *anywhere {
                out.push_str(if matches!(test, Test::Key(_) | Test::Glob(_)) { "." } else { ".." });
            }
            match test {
                Test::Key(key) => write_key(&mut out, key),
                Test::Glob(pattern) => write!(out, ".{pattern}")?,
                Test::Index(index) => write!(out, "[{index}]")?,
                Test::Element => out.push_str("[]"),
            }
        }
        f.write_str(&rooted(out))
    }
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.segments == other.segments
    }
}
