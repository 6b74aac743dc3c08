//! A value's own text, for fields that are carried beside a row exactly as they were written.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::tape::{Node, Record};

impl<'a> Record<'a> {
    /// A value exactly as written. The time that it takes follows the value's own length.
    pub fn written(&self, node: Node) -> &'a str {
        if node == Self::ROOT {
            return self.written;
        }
        let documents = &self.tape.documents;
        let begun = &documents[..documents.partition_point(|document| document.root <= node)];
        let key = self.token(node).key;
        match begun.last() {
            // The key's place in the text is known, and the value follows its closing quote and a colon.
            None if key.0 != 0 && !key.is_decoded() => first_value(&self.written[key.range().end + 1..]),
            None => first_value(&self.written[self.start(node)..]),
            Some(document) => first_value(&self.text_of(document.text)[self.start(node)..]),
        }
    }

    /// Each of `nodes`, exactly as written.
    pub fn each_written(&self, nodes: &[Node], visit: impl FnMut(&'a str)) {
        nodes.iter().map(|&node| self.written(node)).for_each(visit);
    }

    /// Where a value starts in the text of its document.
    fn start(&self, node: Node) -> usize {
        let find_all = || {
            let mut starts = Vec::with_capacity(self.values());
            push_value_starts(self.written, &mut starts);
            for document in self.tape.documents.iter().filter(|document| !document.is_over_limit) {
                push_value_starts(self.text_of(document.text), &mut starts);
            }
            starts
        };
        self.tape.starts.get_or_init(find_all)[node.0 as usize] as usize
    }
}

/// Appends the offset of each value in `json`, which is valid, in the order of its tokens.
pub(super) fn push_value_starts(json: &str, starts: &mut Vec<u32>) {
    let mut at = 0;
    while let Some(byte) = json.as_bytes().get(at) {
        match byte {
            // What came before a colon was a key.
            b':' => _ = starts.pop(),
            b'{' | b'[' => starts.push(at as u32),
            b'}' | b']' | b',' | b' ' | b'\t' | b'\r' | b'\n' => {}
            _ => {
                starts.push(at as u32);
                at += first_value(&json[at..]).len().saturating_sub(1);
            }
        }
        at += 1;
    }
}

/// The first value, after any colon, of text that is known to be valid.
fn first_value(text: &str) -> &str {
    let text = text.trim_start_matches([' ', '\t', '\r', '\n', ':']);
    <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(text)).map_or("", RawValue::get)
}

/// Appends JSON on one line. No string holds a raw line break, so only layout is lost.
pub(crate) fn write_compact(json: &str, out: &mut Vec<u8>) {
    for line in json.as_bytes().split(|&byte| byte == b'\n' || byte == b'\r') {
        out.extend_from_slice(line.trim_ascii());
    }
}
