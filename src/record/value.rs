//! The values that a record holds.

/// A JSON number. Integers are exact to 64 bits, and `12`, `12.0` and `1.2e1` are one value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    #[inline]
    pub fn from_f64(x: f64) -> Self {
        const TWO_63: f64 = 9_223_372_036_854_775_808.0;
        if (-TWO_63..TWO_63).contains(&x) {
            if x as i64 as f64 == x { Self::Integer((x as i64).into()) } else { Self::Float(x) }
        } else if (TWO_63..2.0 * TWO_63).contains(&x) {
            Self::Integer((x as u64).into())
        } else {
            Self::Float(x)
        }
    }

    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(n) => i64::try_from(n).map_or_else(|_| n as u64 as f64, |n| n as f64),
            Self::Float(x) => x,
        }
    }
}

/// The shortest decimal that reads back as the number, with no exponent.
impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Integer(n) => n.fmt(f),
            Self::Float(x) => x.fmt(f),
        }
    }
}

/// What a node holds. Containers say whether they are empty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Value<'a> {
    Null,
    Bool(bool),
    Number(Number),
    String(&'a str),
    Array { empty: bool },
    Object { empty: bool },
}

impl Value<'_> {
    /// The value, for a report. A container is shown empty.
    pub fn to_json(self) -> serde_json::Value {
        match self {
            Self::Null => ().into(),
            Self::Bool(value) => value.into(),
            Self::Number(Number::Integer(n)) => i64::try_from(n).map_or_else(|_| (n as u64).into(), Into::into),
            Self::Number(Number::Float(x)) => x.into(),
            Self::String(text) => text.into(),
            Self::Array { .. } => serde_json::json!([]),
            Self::Object { .. } => serde_json::json!({}),
        }
    }
}
