//! Encodes the lines of standard input through the Rust library, with the model that the argument names.

use std::io::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let encoder = jsonvec::Encoder::load(std::env::args_os().nth(1).ok_or("name a model")?)?;
    let lines = std::io::stdin().lines().collect::<Result<Vec<_>, _>>()?;
    let bytes: Vec<u8> = encoder.encode_batch(&lines)?.iter().flat_map(|value| value.to_le_bytes()).collect();
    Ok(std::io::stdout().write_all(&bytes)?)
}
