//! The limits of one row. They are set so that whatever is accepted fits in 2 GB.

use crate::Error;
use crate::message::{Setting, message};
use crate::record::{MAX_DEPTH, MAX_RECORD_BYTES, MAX_VALUES};

/// The most distinct terms in one record or group.
pub const MAX_TERMS: usize = 16_000_000;
/// The most distinct keys and positions in one record or group.
pub const MAX_PLACES: usize = 1_500_000;
/// The most bytes beyond ASCII in one string. Folding can make each into eleven.
pub const MAX_UNICODE_BYTES: usize = 16 << 20;

/// The result of a step of the walk. The error is boxed, so that success is returned in a register.
pub(super) type Walked<T = ()> = Result<T, Box<Error>>;

#[cold]
pub(super) fn too_many_terms() -> Box<Error> {
    Box::new(Error::limit(message![
        format!("one record or group has more than the limit of {MAX_TERMS} distinct terms; "),
        "exclude its largest field, or read long arrays of floats with ",
        Setting::Field.with("PATH=vector"),
    ]))
}

#[cold]
pub(super) fn too_many_places() -> Box<Error> {
    Box::new(Error::limit(message![
        format!("one record or group has more than the limit of {MAX_PLACES} distinct keys and positions; "),
        "exclude its largest field, or take its members as records with ",
        Setting::Records.with("PATH"),
    ]))
}

#[cold]
pub(super) fn too_much_unicode() -> Box<Error> {
    let mebibytes = MAX_UNICODE_BYTES >> 20;
    Box::new(Error::limit(format!("one string has more than the limit of {mebibytes} MiB beyond ASCII; exclude it")))
}

#[cold]
pub(super) fn too_much_inside(field: &str) -> Box<Error> {
    Box::new(Error::limit(message![
        format!(
            "with the JSON in one of its strings, the record passes the limit of {MAX_DEPTH} levels, {MAX_VALUES} \
             values or {} MiB; read that string as words with ",
            MAX_RECORD_BYTES >> 20
        ),
        Setting::Field.with(format!("{field}=text")),
    ]))
}
