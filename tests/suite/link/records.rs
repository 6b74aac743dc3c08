//! Made-up people, with copies that are damaged as real ones are.

use serde_json::{Value, json};

use crate::support::Random;

pub struct People(Random);

/// Two tables, and the rows of their matches.
pub struct Tables {
    pub left: Vec<String>,
    pub right: Vec<String>,
    pub matches: Vec<(usize, usize)>,
}

impl People {
    pub fn new(seed: u64) -> Self {
        Self(Random::new(seed))
    }

    pub fn word(&mut self, syllables: usize) -> String {
        let letters = |_| [self.0.pick(b"bdfghklmnprstvz"), self.0.pick(b"aeiou")];
        (0..syllables).flat_map(letters).map(char::from).collect()
    }

    pub fn person(&mut self) -> Value {
        json!({
            "first": self.word(2),
            "last": self.word(4),
            "street": format!("{} {} road", 1 + self.0.below(90), self.word(3)),
            "town": self.0.pick(&["Whitby", "Ludlow", "Oban", "Truro"]),
            "phone": format!("0{}", 1_000_000 + self.0.below(9_000_000)),
        })
    }

    /// One value is lost, and one letter or digit of another.
    pub fn damaged(&mut self, person: &Value) -> Value {
        let mut copy = person.as_object().unwrap().clone();
        let keys = ["first", "last", "street", "town", "phone"];
        let key = self.0.pick(&keys);
        let mut text = copy[key].as_str().unwrap().to_owned();
        text.remove(self.0.below(text.len()));
        copy[key] = text.into();
        copy.remove(self.0.pick(&keys));
        copy.into()
    }

    /// The first `matches` left records have a copy, and the right table is in the opposite order.
    pub fn tables(&mut self, size: usize, matches: usize) -> Tables {
        let left: Vec<Value> = (0..size).map(|_| self.person()).collect();
        let right = (0..size).rev().map(|row| if row < matches { self.damaged(&left[row]) } else { self.person() });
        Tables {
            right: right.map(|record| record.to_string()).collect(),
            left: left.iter().map(Value::to_string).collect(),
            matches: (0..matches).map(|row| (row, size - 1 - row)).collect(),
        }
    }
}
