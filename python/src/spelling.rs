//! The library's messages as Python spells them: each setting is a keyword argument, and each value a literal.

use jsonvec::settings::Field;
use jsonvec::{Message, Part, Setting};
use pyo3::prelude::*;
use pyo3::types::PyString;

/// The keyword argument that chooses a setting.
pub fn keyword(setting: Setting) -> &'static str {
    match setting {
        Setting::Weight => "weights",
        Setting::Field => "fields",
        setting => setting.name(),
    }
}

pub fn of_message(message: &Message) -> String {
    message.parts().iter().map(of_part).collect()
}

fn of_part(part: &Part) -> String {
    match part {
        Part::Text(text) => text.clone(),
        Part::Value(value) => string_literal(value),
        Part::Setting { setting: switch @ (Setting::SkipInvalid | Setting::Sparse), .. } => {
            format!("{}=True", keyword(*switch))
        }
        Part::Setting { setting, value: None } => keyword(*setting).into(),
        Part::Setting { setting, value: Some(value) } => format!("{}={}", keyword(*setting), argument(*setting, value)),
        part => Message::from(part.clone()).to_string(),
    }
}

/// A setting's value, which the library gives as text, as the argument that Python takes.
fn argument(setting: Setting, value: &str) -> String {
    let rule = |path: &str, value: &str| format!("{{{}: {value}}}", string_literal(path));
    match setting {
        Setting::Field => match value.parse::<Field>() {
            Ok(field) => rule(&field.path.to_string(), &string_literal(&field.kind.to_string())),
            Err(_) => rule(value, "..."),
        },
        Setting::Weight => match value.rsplit_once('=').filter(|(_, weight)| is_number(weight)) {
            Some((path, weight)) => rule(path, weight),
            None => rule(value, "..."),
        },
        Setting::Dim | Setting::Seed | Setting::Nonzeros | Setting::Threads | Setting::Threshold
            if is_number(value) =>
        {
            value.into()
        }
        _ => string_literal(value),
    }
}

fn is_number(text: &str) -> bool {
    text.parse().is_ok_and(f64::is_finite)
}

/// Python's own `repr`, so that whatever a key holds stays text when it is pasted.
fn string_literal(text: &str) -> String {
    Python::attach(|py| format!("{:?}", PyString::new(py, text)))
}
