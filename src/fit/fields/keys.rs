//! What the words of a key suggest about its values. A key is only ever weighed together with the values.

const ID_WORDS: [&str; 6] = ["id", "ids", "uid", "uuid", "guid", "identifier"];
const CODE_WORDS: [&str; 18] = [
    "port", "code", "zip", "zipcode", "postcode", "postal", "type", "class", "status", "snomed", "icd", "sku", "fips",
    "phone", "isbn", "ean", "ssn", "npi",
];
/// Words that say "when", whole or at the end of a longer word.
const TIME_ENDINGS: [&str; 4] = ["time", "date", "stamp", "epoch"];
const TIME_WORDS: [&str; 24] = [
    "t",
    "ts",
    "dt",
    "at",
    "on",
    "utc",
    "unix",
    "when",
    "since",
    "until",
    "start",
    "end",
    "created",
    "updated",
    "modified",
    "published",
    "posted",
    "received",
    "sent",
    "seen",
    "expires",
    "exp",
    "iat",
    "nbf",
];
/// Words for quantities and serial numbers that can be as large as an epoch time.
const LARGE_NUMBER_WORDS: [&str; 24] = [
    "amount",
    "balance",
    "budget",
    "bytes",
    "count",
    "duration",
    "elapsed",
    "hash",
    "ip",
    "latency",
    "length",
    "memory",
    "no",
    "num",
    "number",
    "offset",
    "population",
    "price",
    "revenue",
    "seq",
    "serial",
    "size",
    "total",
    "volume",
];

pub(crate) struct KeyHints {
    /// In lower case: `patientId` and `patient_id` both give `patient` and `id`.
    words: Vec<String>,
}

impl KeyHints {
    pub fn of(key: &str) -> Self {
        let mut spaced = String::new();
        for c in key.chars() {
            if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(if c.is_alphabetic() { c } else { ' ' });
        }
        Self { words: spaced.split_whitespace().map(str::to_lowercase).collect() }
    }

    fn has_any(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }

    /// The last word, not counting the `str` of `id_str`.
    fn last(&self) -> &str {
        self.words.iter().rfind(|word| *word != "str").map_or("", String::as_str)
    }

    pub fn is_id(&self) -> bool {
        ID_WORDS.contains(&self.last())
    }

    pub fn is_code(&self) -> bool {
        let last = self.last();
        // One more letter in front covers `qtype` and `rcode`, though not for `port`, which ends too many words.
        let is_prefixed = |code: &str| code.len() > 3 && code != "port" && last.get(1..) == Some(code);
        let is_port = ["sport", "dport"].contains(&last) || (last == "p" && self.words.len() > 1);
        is_port || CODE_WORDS.iter().any(|&code| last == code || is_prefixed(code))
    }

    pub fn is_time(&self) -> bool {
        self.has_any(&TIME_WORDS) || self.words.iter().any(|word| TIME_ENDINGS.iter().any(|end| word.ends_with(end)))
    }

    /// Whether the key names something else that a large number could be.
    pub fn is_other_number(&self) -> bool {
        let is_named = self.has_any(&ID_WORDS) || self.has_any(&LARGE_NUMBER_WORDS);
        self.is_id() || self.is_code() || LARGE_NUMBER_WORDS.contains(&self.last()) || (is_named && !self.is_time())
    }
}
