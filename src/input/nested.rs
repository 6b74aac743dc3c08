//! Streams the records that sit inside a larger document (`--records PATH`), in bounded memory.
//!
//! Only the containers on the way to the records are taken apart here. Every other value is a part for the parser.

use super::chunk::{Chunk, Part};
use super::window::Window;
use crate::record::Path;
use crate::record::path::{State, Step, normal_key};
use crate::record::syntax::diagnose;
use crate::record::syntax::scan::Scanner;
use crate::record::{MAX_DEPTH, Parser, Record, Value};
use crate::{Error, Result};

/// An open container.
struct Frame {
    object: bool,
    state: State,
    count: usize,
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
    /// The rest of the key or value that starts at this offset.
    Key(usize),
    Part(usize, bool),
}

pub(super) struct Nested {
    path: Path,
    /// The path is implied by the file's being one array, so nothing may follow that array.
    implied: bool,
    stack: Vec<Frame>,
    expect: Expect,
    scanner: Scanner,
    at: usize,
    parts: Vec<Part>,
    documents: u64,
    reached: bool,
    /// A fault that waits until the records before it have been handed on.
    fault: Option<Error>,
}

impl Nested {
    pub fn new(path: Path, implied: bool) -> Self {
        let (stack, parts, scanner, expect) = (Vec::new(), Vec::new(), Scanner::default(), Expect::Value(Path::START));
        Self { path, implied, stack, expect, scanner, at: 0, parts, documents: 0, reached: false, fault: None }
    }

    pub fn next(&mut self, window: &mut Window) -> Result<Option<Chunk>> {
        loop {
            while self.fault.is_none() && self.parts.len() < 2 * window.chunk_records {
                match self.step(window) {
                    Ok(true) => {}
                    Ok(false) => break,
                    Err(fault) => self.fault = Some(fault),
                }
            }
            let done = match &mut self.expect {
                Expect::Key(start) | Expect::Part(start, _) => std::mem::take(start),
                _ => self.at,
            };
            if done > 0 {
                self.at -= done;
                return Ok(Some(window.take(done, Some(std::mem::take(&mut self.parts)))));
            }
            if let Some(fault) = self.fault.take() {
                return Err(fault);
            }
            if window.ended {
                return self.finish(window).map(|()| None);
            }
            window.check_size(0)?;
            window.read()?;
        }
    }

    fn finish(&self, window: &Window) -> Result<()> {
        if !self.stack.is_empty() {
            return Err(window.error(self.at, "the file is cut off: it ends before its closing bracket".into()));
        }
        if self.documents > 0 && !self.reached && !self.path.is_optional() {
            let advice = "name the elements of an array, as in --records '.features[]'";
            return Err(Error::unmatched(format!(
                "{}: --records {} matches nothing; {advice}",
                window.name, self.path
            )));
        }
        Ok(())
    }

    /// Moves on by one token. Returns false if that needs more input.
    fn step(&mut self, window: &Window) -> Result<bool> {
        let bytes = window.bytes();
        if let Expect::Key(start) | Expect::Part(start, _) = self.expect {
            let at_end = (window.ended && self.stack.is_empty()).then_some(bytes.len());
            let end = self.scanner.value_end(bytes, self.at).or(at_end);
            self.at = end.unwrap_or(bytes.len());
            return end.map_or(Ok(false), |_| self.scanned(window, start).map(|()| true));
        }
        self.at = bytes.len() - bytes[self.at..].trim_ascii_start().len();
        let Some(&byte) = bytes.get(self.at) else { return Ok(false) };
        let object = self.stack.last().is_some_and(|frame| frame.object);
        let closes = byte == if object { b'}' } else { b']' };
        let (expect, taken) = match (self.expect, byte) {
            (Expect::First | Expect::Separator, _) if closes => {
                self.stack.pop();
                (self.after_value(), 1)
            }
            (Expect::Member, _) if closes => return Err(self.unexpected(window, "trailing comma")),
            (Expect::Separator, b',') => (Expect::Member, 1),
            (Expect::Separator, _) => return Err(self.unexpected(window, "expected a comma or a closing bracket")),
            (Expect::Colon(state), b':') => (Expect::Value(state), 1),
            (Expect::Colon(_), _) => return Err(self.unexpected(window, "expected `:`")),
            (Expect::Value(state), _) => self.begin_value(window, state, byte)?,
            (_, b'"') if object => (Expect::Key(self.at), 0),
            _ if object => return Err(self.unexpected(window, "key must be a string")),
            _ => (Expect::Value(self.advance(None)), 0),
        };
        self.expect = expect;
        self.at += taken;
        Ok(true)
    }

    fn begin_value(&mut self, window: &Window, state: State, byte: u8) -> Result<(Expect, usize)> {
        self.documents += u64::from(self.stack.is_empty());
        if self.implied && self.documents > 1 {
            let cause = "text follows the top-level array; pass --records '.[]' to take the elements of every array, \
                         or --records . to take each array as a record";
            return Err(self.unexpected(window, cause));
        }
        if !byte.is_ascii_alphanumeric() && !b"\"[{-".contains(&byte) {
            return Err(self.unexpected(window, "expected value"));
        }
        let (is_record, object) = (self.path.is_match(state), byte == b'{');
        self.reached |= is_record || (byte == b'[' && self.path.ends_inside(state, false));
        if is_record || state == 0 || !(object || byte == b'[') || self.stack.len() >= MAX_DEPTH {
            return Ok((Expect::Part(self.at, is_record), 0));
        }
        self.stack.push(Frame { object, state, count: 0 });
        Ok((Expect::First, 1))
    }

    /// Takes the key or value that has just been scanned.
    fn scanned(&mut self, window: &Window, start: usize) -> Result<()> {
        self.expect = if let Expect::Part(_, is_record) = self.expect {
            let index = self.stack.last().filter(|frame| !frame.object).map(|frame| frame.count as u64 - 1);
            self.parts.push(Part { range: start..self.at, is_record, index });
            self.after_value()
        } else {
            match Parser::default().parse(&window.bytes()[start..self.at]).map(|key| key.value(Record::ROOT)) {
                Ok(Value::String(key)) => Expect::Colon(self.advance(Some(key))),
                _ => return Err(window.error(start, "invalid JSON: the key is not a valid UTF-8 string".into())),
            }
        };
        Ok(())
    }

    /// The path's state at the next member of the innermost container.
    fn advance(&mut self, key: Option<&str>) -> State {
        let Some(frame) = self.stack.last_mut() else { return 0 };
        frame.count += 1;
        let key = key.map(normal_key);
        self.path.advance(frame.state, key.as_deref().map_or(Step::Index(frame.count - 1), Step::Key))
    }

    fn after_value(&self) -> Expect {
        if self.stack.is_empty() { Expect::Value(Path::START) } else { Expect::Separator }
    }

    fn unexpected(&self, window: &Window, message: &str) -> Error {
        let rest = &window.bytes()[self.at..];
        let rest = String::from_utf8_lossy(&rest[..rest.len().min(16)]);
        window.error(self.at, diagnose::explained(message, "[", &rest))
    }
}
