//! A row as a line of JSON: its label, with the vector as one more member.

/// `label` is a line of a rows file, and `values` has commas between its numbers.
pub(super) fn write_line(label: &[u8], values: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(label.strip_suffix(b"}\n").unwrap_or(label));
    out.extend_from_slice(b",\"vector\":[");
    out.extend_from_slice(values);
    out.extend_from_slice(b"]}\n");
}
