//! The library's messages as the command line spells them. Every value that a user may paste is quoted here.

use crate::{Error, Message, Part};

/// A message, with each setting as its flag.
pub(super) fn of_message(message: &Message) -> String {
    message.parts().iter().map(of_part).collect()
}

/// An error, after the context that the command has added to it.
pub(super) fn of_error(error: &anyhow::Error) -> String {
    let spell = |cause: &(dyn std::error::Error + 'static)| match cause.downcast_ref::<Error>() {
        Some(error) => of_message(&error.message()),
        None => cause.to_string(),
    };
    error.chain().map(spell).collect::<Vec<_>>().join(": ")
}

pub(super) fn of_part(part: &Part) -> String {
    match part {
        Part::Text(text) => text.clone(),
        Part::Value(value) => quoted(value),
        Part::Setting { setting, value } => {
            let flag = format!("--{}", setting.name().replace('_', "-"));
            match value {
                Some(value) => format!("{flag} {}", quoted(value)),
                None => flag,
            }
        }
    }
}

/// `value` as one word of a POSIX shell, which expands nothing in it.
fn quoted(value: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._=:-/".contains(&byte);
    if !value.is_empty() && !value.starts_with('=') && value.bytes().all(is_plain) {
        return value.to_owned();
    }
    format!("'{}'", value.replace('\'', r"'\''"))
}
