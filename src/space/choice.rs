//! Settings that are typed as a word or two, and are saved the way they are typed.

use std::fmt;
use std::str::FromStr;

use crate::record::Path;
use crate::{Error, Result};

/// Gives a type that is `Display` and `FromStr` the same form in saved JSON.
macro_rules! saved_as_text {
    ($($name:ty),+) => {$(
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )+};
}
pub(crate) use saved_as_text;

/// Declares an enum whose variants are typed, shown and saved by name.
macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            /// The name of each variant.
            pub const NAMES: &[&str] = &[$($text),+];
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => Err($crate::Error::invalid(format!("{text:?} is not one of {}", Self::NAMES.join(", ")))),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(Self::NAMES[*self as usize])
            }
        }

        $crate::space::saved_as_text!($name);
    };
}
pub(crate) use named_enum;

named_enum! {
    /// A named set of settings.
    Preset {
        /// General-purpose features.
        Default = "default",
        /// For record linkage.
        Match = "match",
        /// The default terms, each at one coordinate of a very wide row.
        Sparse = "sparse",
        /// Named columns for tree models. It needs fitting.
        Table = "table",
        /// Gallant's MBAT, to the letter.
        Mbat = "mbat",
        /// Kanerva's high-dimensional computing, to the letter.
        Kanerva = "kanerva",
    }
}

named_enum! {
    /// The family of orthogonal matrices that bind a value to its key.
    Binding {
        /// Random signed permutations.
        Permutation = "permutation",
        /// Haar-random orthogonal matrices.
        Dense = "dense",
        /// Coordinatewise ±1 for keys, and rotations for positions.
        Diagonal = "diagonal",
    }
}

named_enum! {
    /// How equal terms in one row add.
    Repeats {
        /// `sqrt(Σ weight²)`.
        Quadrature = "quadrature",
        /// `Σ weight`.
        Sum = "sum",
    }
}

/// How many entries of a random word vector are not zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nonzeros {
    /// This many.
    Count(usize),
    /// All of them.
    All,
}

impl FromStr for Nonzeros {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = |_| Error::invalid(format!("nonzeros is a count or `all`, not {text:?}"));
        if text == "all" { Ok(Self::All) } else { text.parse().map(Self::Count).map_err(invalid) }
    }
}

impl fmt::Display for Nonzeros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(f),
            Self::All => f.write_str("all"),
        }
    }
}

/// What is scaled to unit length.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Normalize {
    /// Each row.
    pub records: bool,
    /// Each string.
    pub strings: bool,
    /// Each array.
    pub arrays: bool,
}

impl FromStr for Normalize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut chosen = Self::default();
        for part in text.split(',').filter(|_| text != "none") {
            match part.trim() {
                "records" => chosen.records = true,
                "strings" => chosen.strings = true,
                "arrays" => chosen.arrays = true,
                _ => return Err(Error::invalid("normalize is `none`, or a list from records,strings,arrays")),
            }
        }
        Ok(chosen)
    }
}

impl fmt::Display for Normalize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [(self.records, "records"), (self.strings, "strings"), (self.arrays, "arrays")];
        let chosen: Vec<&str> = parts.iter().filter(|(on, _)| *on).map(|(_, name)| *name).collect();
        f.write_str(&if chosen.is_empty() { "none".to_owned() } else { chosen.join(",") })
    }
}

saved_as_text!(Nonzeros, Normalize, Path);
