//! Streams the records that sit inside a larger document, in bounded memory.
//!
//! Only the containers on the way to the records are taken apart here. Every other value is a part for the parser.

use super::cursor::Cursor;
use super::damage::{self, is_opener};
use crate::input::text::{Content, Part, Text};
use crate::input::window::Window;
use crate::message::{self, Message, Setting, message};
use crate::record::path::{State, Step, normal_key};
use crate::record::syntax::outline::{Between, Extent, outline};
use crate::record::syntax::scan::Scanner;
use crate::record::syntax::{RECORD_SEPARATOR, diagnose};
use crate::record::{MAX_DEPTH, Parser, Path, Record, Value};
use crate::{Error, Result};

/// Steps that only a wildcard takes.
const ANY_KEY: Step<'_> = Step::Key("\0");
const ANY_INDEX: Step<'_> = Step::Index(usize::MAX);

/// An open container.
struct Frame {
    is_object: bool,
    state: State,
    members: usize,
    /// The path has led to something in it: a record, an empty list of records, or a report that it leads nowhere.
    is_accounted_for: bool,
}

#[derive(Clone, Copy)]
enum Expect {
    /// A value, which the path has reached in this state.
    Value(State),
    /// The first member or the closing bracket.
    First,
    /// The member after a comma.
    Member,
    Colon(State),
    /// A comma or the closing bracket.
    Separator,
    /// The rest of a key.
    RestOfKey,
    /// The rest of a value that is not taken apart.
    RestOfValue(State),
}

pub(in crate::input) struct Nested {
    path: Path,
    /// The path is implied by the file's being one array, so nothing may follow that array.
    is_implied: bool,
    skip_invalid: bool,
    stack: Vec<Frame>,
    expect: Expect,
    scanner: Scanner,
    parser: Parser,
    /// How far the window has been gone through, and where the unfinished key or value starts.
    at: usize,
    token_start: usize,
    parts: Vec<Part>,
    documents: u64,
    /// An error that waits until the records before it have been handed on.
    error: Option<Error>,
}

impl Nested {
    pub fn new(path: Path, skip_invalid: bool) -> Self {
        Self {
            path,
            is_implied: false,
            skip_invalid,
            stack: Vec::new(),
            expect: Expect::Value(Path::START),
            scanner: Scanner::default(),
            parser: Parser::default(),
            at: 0,
            token_start: 0,
            parts: Vec::new(),
            documents: 0,
            error: None,
        }
    }

    pub fn of_lone_array(skip_invalid: bool) -> Result<Self> {
        Ok(Self { is_implied: true, ..Self::new(".[]".parse()?, skip_invalid) })
    }

    pub fn next(&mut self, window: &mut Window) -> Result<Option<Text>> {
        loop {
            while self.error.is_none() && self.parts.len() < 2 * window.chunk_records {
                match self.step(window) {
                    Ok(true) => {}
                    Ok(false) => break,
                    Err(error) => self.error = Some(error),
                }
            }
            let is_in_token = matches!(self.expect, Expect::RestOfKey | Expect::RestOfValue(_));
            let done = if is_in_token { std::mem::take(&mut self.token_start) } else { self.at };
            if done > 0 {
                self.at -= done;
                return Ok(Some(window.take(done, std::mem::take(&mut self.parts))));
            }
            if let Some(error) = self.error.take() {
                return Err(error);
            }
            if window.ended && self.stack.is_empty() {
                return Ok(None);
            }
            if window.ended {
                return Err(window.error(self.at, "the file is cut off: it ends before its closing bracket"));
            }
            window.check_size()?;
            if self.skip_invalid { window.grow()? } else { window.read()? }
        }
    }

    /// Moves on by one token. Returns false if that needs more input.
    fn step(&mut self, window: &Window) -> Result<bool> {
        let bytes = window.bytes();
        match self.expect {
            Expect::RestOfKey => return self.finish_key(window),
            Expect::RestOfValue(state) => return self.finish_value(window, state),
            _ => {}
        }
        let is_blank = |byte: &&u8| byte.is_ascii_whitespace() || (**byte == RECORD_SEPARATOR && self.stack.is_empty());
        self.at += bytes[self.at..].iter().take_while(is_blank).count();
        self.token_start = self.at;
        let Some(&byte) = bytes.get(self.at) else { return Ok(false) };
        let in_object = self.stack.last().is_some_and(|frame| frame.is_object);
        let closes = byte == if in_object { b'}' } else { b']' };
        self.expect = match (self.expect, byte) {
            (Expect::First | Expect::Separator, _) if closes => self.close(),
            (Expect::Member, _) if closes => return Err(self.unexpected(window, "trailing comma")),
            (Expect::Separator, b',') => self.past_mark(Expect::Member),
            (Expect::Separator, _) => return Err(self.unexpected(window, "expected a comma or a closing bracket")),
            (Expect::Colon(state), b':') => self.past_mark(Expect::Value(state)),
            (Expect::Colon(_), _) => return Err(self.unexpected(window, "expected `:`")),
            (Expect::Value(state), _) => self.begin_value(window, state, byte)?,
            (_, b'"') if in_object => Expect::RestOfKey,
            _ if in_object => return Err(self.unexpected(window, "key must be a string")),
            _ => Expect::Value(self.advance(None)),
        };
        Ok(true)
    }

    /// Steps over a mark of one byte.
    fn past_mark(&mut self, next: Expect) -> Expect {
        self.at += 1;
        next
    }

    fn begin_value(&mut self, window: &Window, state: State, byte: u8) -> Result<Expect> {
        self.documents += u64::from(self.stack.is_empty());
        if self.is_implied && self.documents > 1 {
            let cause = message![
                "invalid JSON: text follows the top-level array; pass ",
                Setting::Records.with(".[]"),
                " to take the elements of every array, or ",
                Setting::Records.with("."),
                " to take each array as a record"
            ];
            return Err(window.error(self.at, cause));
        }
        if !byte.is_ascii_alphanumeric() && !b"\"[{-".contains(&byte) {
            return Err(self.unexpected(window, "expected value"));
        }
        if self.path.is_match(state) || state == 0 || !is_opener(byte) || self.stack.len() >= MAX_DEPTH {
            return Ok(Expect::RestOfValue(state));
        }
        self.stack.push(Frame { is_object: byte == b'{', state, members: 0, is_accounted_for: false });
        Ok(self.past_mark(Expect::First))
    }

    fn close(&mut self) -> Expect {
        if let Some(frame) = self.stack.pop() {
            let is_list =
                frame.members == 0 && self.takes_every(frame.state, if frame.is_object { ANY_KEY } else { ANY_INDEX });
            self.account(frame.state, frame.is_accounted_for || is_list, self.at);
        }
        self.past_mark(self.after_value())
    }

    fn scan(&mut self, window: &Window) -> Option<usize> {
        let bytes = window.bytes();
        let at_end = (window.ended && self.stack.is_empty()).then_some(bytes.len());
        let end = self.scanner.value_end(bytes, self.at).or(at_end);
        self.at = end.unwrap_or(bytes.len());
        end
    }

    fn finish_key(&mut self, window: &Window) -> Result<bool> {
        let Some(end) = self.scan(window) else { return Ok(false) };
        let mut parser = std::mem::take(&mut self.parser);
        self.expect = match parser.parse(&window.bytes()[self.token_start..end]).map(|key| key.value(Record::ROOT)) {
            Ok(Value::String(key)) => Expect::Colon(self.advance(Some(key))),
            _ => return Err(window.error(self.token_start, "invalid JSON: the key is not a valid UTF-8 string")),
        };
        self.parser = parser;
        Ok(true)
    }

    fn finish_value(&mut self, window: &Window, state: State) -> Result<bool> {
        let end = if self.skip_invalid && !self.stack.is_empty() { self.outline(window)? } else { self.scan(window) };
        let Some(end) = end else { return Ok(false) };
        let range = self.token_start..end;
        let is_record = self.path.is_match(state);
        let is_null_list = &window.bytes()[range.clone()] == b"null" && self.takes_every(state, ANY_INDEX);
        // A value that is reported here is one bad record, whether or not it parses.
        if !self.account(state, is_record || is_null_list, range.start) {
            let index = self.stack.last().filter(|frame| !frame.is_object).map(|frame| frame.members as u64 - 1);
            self.parts
                .push(Part { range, content: if is_record { Content::Record { index } } else { Content::Other } });
        }
        self.expect = self.after_value();
        Ok(true)
    }

    /// The end of a value that will be passed over if it is bad, and so must not take its neighbours with it.
    fn outline(&mut self, window: &Window) -> Result<Option<usize>> {
        let bytes = &window.bytes()[self.token_start..];
        match outline(bytes, Between::Commas, window.ended) {
            Extent::Ends(len) => {
                self.at = self.token_start + len;
                Ok(Some(self.at))
            }
            Extent::Unfinished => Ok(None),
            Extent::Uncertain => Err(match Cursor::new(bytes).value(&mut self.parser, 0) {
                Ok(json) => window.error(self.token_start + json.len(), damage::uncertain("invalid JSON".into())),
                Err(fault) => window.error(self.token_start + fault.offset, damage::uncertain(fault.message())),
            }),
        }
    }

    /// Whether the path's next step takes every member of a container. An empty one is then a list of no records.
    fn takes_every(&self, state: State, member: Step<'_>) -> bool {
        self.path.advance(state, member) & !state != 0
    }

    /// Settles a value that has just ended. A document, or an element on the way, in which the path leads nowhere is a
    /// bad record: otherwise it would be dropped without a word. Returns whether it has been reported so, at `offset`.
    fn account(&mut self, state: State, has_led_somewhere: bool, offset: usize) -> bool {
        // Only a step at any depth keeps its state, and it is meant to pass over most values.
        let is_searching = || self.path.advance(state, ANY_INDEX) & state != 0;
        let is_reported = !has_led_somewhere
            && !self.path.is_optional()
            && self.stack.last().is_none_or(|parent| !parent.is_object && state != 0 && !is_searching());
        if is_reported {
            self.parts.push(Part::bad(offset, self.matches_nothing()));
        }
        if let Some(parent) = self.stack.last_mut() {
            parent.is_accounted_for |= has_led_somewhere || is_reported;
        }
        is_reported
    }

    fn matches_nothing(&self) -> Message {
        message![
            Setting::Records.with(&self.path),
            " matches nothing in the value here; name the elements of an array, as in ",
            Setting::Records.with(".features[]"),
            ". If it may be absent, write ",
            message::Part::value(format!("{}?", self.path))
        ]
    }

    /// The path's state at the next member of the innermost container.
    fn advance(&mut self, key: Option<&str>) -> State {
        let Some(frame) = self.stack.last_mut() else { return 0 };
        frame.members += 1;
        let key = key.map(normal_key);
        self.path.advance(frame.state, key.as_deref().map_or(Step::Index(frame.members - 1), Step::Key))
    }

    fn after_value(&self) -> Expect {
        if self.stack.is_empty() { Expect::Value(Path::START) } else { Expect::Separator }
    }

    fn unexpected(&self, window: &Window, message: &str) -> Error {
        let rest = &window.bytes()[self.at..];
        let rest = String::from_utf8_lossy(&rest[..rest.len().min(16)]);
        let cause = diagnose::explained(message, "[", &rest).into();
        window.error(self.at, if self.skip_invalid { damage::uncertain(cause) } else { cause })
    }
}
