//! What is usual for one field in one kind of record, and the tests of a value against that.

use serde::{Deserialize, Serialize, Serializer};

use super::facts::{Fact, Facts, Type};
use super::range::{Range, Tail};
use super::shape::{self, Shape};
use super::tally::{Hashes, Rarity, Standing, Tally};

/// A field's position in the model's list of fields.
pub(super) type FieldId = u16;

/// What is unusual about a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Problem {
    /// The record lacks a key that its kind usually has.
    MissingKey,
    /// The record has a key that its kind seldom or never has.
    RareKey,
    /// The value's type is rare or new here.
    Type,
    /// The value is rare or new, in a field that seldom has new values.
    Value,
    /// A number or a time is far from the usual ones.
    Range,
    /// A string or an array is unusually long or short.
    Length,
    /// A string's characters, or their layout, are unusual.
    Shape,
    /// A string has few of the words that are usual here.
    Words,
    /// The value is common, but not beside the rest of this record.
    Pairing,
}

impl Problem {
    /// The name that reports use, such as `missing_key`.
    pub fn name(self) -> &'static str {
        match self {
            Self::MissingKey => "missing_key",
            Self::RareKey => "rare_key",
            Self::Type => "type",
            Self::Value => "value",
            Self::Range => "range",
            Self::Length => "length",
            Self::Shape => "shape",
            Self::Words => "words",
            Self::Pairing => "pairing",
        }
    }
}

impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The outcome of a test.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub problem: Problem,
    pub surprise: f32,
    /// Whether no other record was odd in this way.
    pub is_new: bool,
}

impl Outcome {
    #[inline]
    pub fn of(problem: Problem, rarity: Rarity, standing: Standing) -> Self {
        Self { problem, surprise: rarity.surprise(standing), is_new: rarity.others(standing) == 0 }
    }

    #[inline]
    fn of_number(problem: Problem, range: &Range, x: f64) -> Self {
        let surprise = range.surprise(x);
        Self { problem, surprise, is_new: surprise > 0.0 && range.excludes(x) }
    }

    /// The greater surprise, and a third of the other if both are of things never seen before.
    fn and(self, other: Self) -> Self {
        let extra = if self.is_new && other.is_new { self.surprise.min(other.surprise) / 3.0 } else { 0.0 };
        let greater = self.or(other);
        Self { surprise: greater.surprise + extra, ..greater }
    }

    /// The greater surprise. The tests of one value overlap, so their surprises are not added.
    #[inline]
    pub fn or(self, other: Self) -> Self {
        if other.surprise > self.surprise { other } else { self }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Profile {
    pub field: FieldId,
    /// How many values the field had, and how many objects could have had it as a key.
    pub count: u32,
    pub chances: u32,
    /// The rarity of having this key, and of lacking it, for an object that could have it.
    pub present: Rarity,
    pub absent: Rarity,
    /// For objects here: the rarity of a key that they never had, and the keys that they mostly have.
    pub new_key: Rarity,
    pub expected_keys: Vec<FieldId>,
    /// Commonest first.
    pub types: Vec<TypeRarity>,
    pub new_type: Rarity,
    pub values: Tally,
    /// The commonest few values, for reasons to quote.
    pub examples: Vec<Example>,
    pub numbers: Option<Range>,
    pub times: Option<Range>,
    pub array_lengths: Option<Range>,
    pub strings: Option<Strings>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct TypeRarity {
    #[serde(rename = "type")]
    pub of_type: Type,
    pub rarity: Rarity,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Example {
    /// As JSON, and shortened.
    pub text: String,
    pub count: u32,
}

/// What a field's strings look like.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Strings {
    /// Whether they are numbers in quotes, which are then judged as numbers.
    pub are_numbers: bool,
    pub lengths: Range,
    pub layouts: Tally,
    pub alphabets: Tally,
    /// The rarity of having each class of character. This still tells where there are too many alphabets to.
    pub classes: Vec<Rarity>,
    /// The commonest layout as a pattern, unless it is far from the only one.
    pub pattern: Option<String>,
    /// The classes of character that are not rare.
    pub usual_alphabet: u64,
    pub vocabulary: Option<Vocabulary>,
}

/// The words that a field's strings often have. It finds a new message among messages that all differ in their details.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Vocabulary {
    pub familiar: Hashes,
    /// Of the share of a string's words that are not familiar.
    pub strangeness: Tail,
    pub usual_strangeness: f64,
}

/// The share of `words` that are not familiar. It is NaN if there are none.
pub(super) fn strangeness(words: &[u64], familiar: &Hashes) -> f64 {
    words.iter().filter(|word| !familiar.contains(**word)).count() as f64 / words.len() as f64
}

impl Profile {
    /// A string that was seen this often, and is at least one in so many, is usual whatever it looks like.
    const USUAL_COUNT: u32 = 10;
    const USUAL_ONE_IN: u32 = 200;

    /// The oddest thing about a value of this field, its presence included.
    pub fn test(&self, facts: &Facts, fact: &Fact, standing: Standing) -> Outcome {
        let of_type = self.types.iter().find(|known| known.of_type == fact.of_type);
        let type_rarity = of_type.map_or(self.new_type, |known| known.rarity);
        let outcome = Outcome::of(Problem::RareKey, self.present, standing);
        let outcome = outcome.or(Outcome::of(Problem::Type, type_rarity, standing));
        if type_rarity.others(standing) == 0 {
            return outcome;
        }
        let in_range = |problem, range: &Option<Range>| match range {
            Some(range) => outcome.or(Outcome::of_number(problem, range, fact.number)),
            None => outcome,
        };
        match fact.of_type {
            Type::Null | Type::Object => outcome,
            Type::Array => in_range(Problem::Length, &self.array_lengths),
            Type::Time => in_range(Problem::Range, &self.times),
            Type::Boolean | Type::Number | Type::String => {
                let rarity = self.values.rarity(fact.key);
                let value = Outcome::of(Problem::Value, rarity, standing);
                let is_usual = rarity.count >= Self::USUAL_COUNT.max(self.count / Self::USUAL_ONE_IN);
                match self.strings.as_ref().filter(|_| fact.of_type == Type::String) {
                    Some(strings) if !strings.are_numbers || fact.number.is_nan() => match is_usual {
                        true => outcome.or(value),
                        false => outcome.or(value).or(strings.test(facts, fact, standing)),
                    },
                    _ => in_range(Problem::Range, &self.numbers).or(value),
                }
            }
        }
    }
}

impl Strings {
    fn test(&self, facts: &Facts, fact: &Fact, standing: Standing) -> Outcome {
        let shape = Shape::of(facts.text(fact));
        let of_shape = |rarity| Outcome::of(Problem::Shape, rarity, standing);
        let mut alphabet = of_shape(self.alphabets.rarity(shape.alphabet));
        // A short id may lack letters by chance: each hexadecimal digit is a decimal one with a surprise of about a half.
        alphabet.surprise = alphabet.surprise.min(shape.length as f32 / 2.0);
        let mut looks = of_shape(self.layouts.rarity(shape.layout)).or(alphabet);
        let mut new_classes = 0u8;
        for class in shape::classes(shape.alphabet & !self.usual_alphabet) {
            let class = of_shape(self.classes.get(class).copied().unwrap_or_default());
            new_classes += u8::from(class.is_new);
            looks = looks.or(class);
        }
        // One stray mark is a slip, and several are another kind of text.
        if new_classes > 1 {
            looks.surprise += 2.0 * libm::logf(new_classes.into());
        }
        let mut outcome = looks.and(Outcome::of_number(Problem::Length, &self.lengths, shape.length));
        if let Some(vocabulary) = &self.vocabulary {
            let surprise = vocabulary.strangeness.surprise(strangeness(facts.words(fact), &vocabulary.familiar));
            outcome = outcome.or(Outcome { problem: Problem::Words, surprise, is_new: false });
        }
        outcome
    }
}
