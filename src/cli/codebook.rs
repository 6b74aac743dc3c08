//! `jsonvec codebook`: a word's vector or a step's matrix, as a file.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::args::SpaceArgs;
use crate::input::Input;
use crate::store::{self, files_read, refuse_overwrite};
use crate::{Encoder, Error, Item};

#[derive(Args)]
#[command(after_help = "\
Examples:
  jsonvec codebook word radiation --preset mbat -o radiation.npy
  jsonvec codebook key powers --model vecs.npy.meta.json -o powers.npy")]
pub(super) struct CodebookArgs {
    #[command(subcommand)]
    item: ItemArgs,
    /// The .npy file to write (required)
    #[arg(long, short, global = true, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    space: SpaceArgs,
}

#[derive(Subcommand)]
enum ItemArgs {
    /// The unit vector of a word or category
    Word { word: String },
    /// The matrix of a key
    Key { key: String },
    /// The matrix of an array position, from 0
    Position { position: usize },
    /// The matrix of "any element"
    Element,
    /// The vector that a thermometer adds at a threshold
    #[command(allow_negative_numbers = true)]
    Threshold { threshold: f64 },
    /// The vector that every thermometer code starts from
    Number,
}

pub(super) fn codebook(args: CodebookArgs) -> anyhow::Result<()> {
    let output = args.output.ok_or_else(|| Error::invalid("codebook needs -o FILE.npy"))?;
    let item = match args.item {
        ItemArgs::Word { word } => Item::Word(word),
        ItemArgs::Key { key } => Item::Key(key),
        ItemArgs::Position { position } => Item::Position(position),
        ItemArgs::Element => Item::AnyElement,
        ItemArgs::Threshold { threshold } => Item::Threshold(Some(threshold)),
        ItemArgs::Number => Item::Threshold(None),
    };
    let encoder = Encoder::new(&args.space.options())?;
    refuse_overwrite(&[Some(&output)], &files_read(&encoder, &Input::default()))?;
    Ok(store::save_array(&encoder.export(&item)?, output)?)
}
