//! The command line. All printing lives here, and this file maps errors to exit statuses.

mod args;
mod codebook;
mod commands;
mod decode;
mod dedup;
mod encode;
mod explain;
mod fit;
mod input;
mod inspect;
mod link;
mod outliers;
mod plot;
mod progress;
mod report;
mod search;
mod signals;
mod spelling;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::Parser;
use commands::Cli;

use crate::Error;

/// Runs the command with these arguments, the program's name first, and returns its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    let Err(error) = signals::install().map_err(Into::into).and_then(|()| commands::run(cli)) else { return 0 };
    let library = error.downcast_ref::<Error>();
    let io = match library {
        Some(Error::Io { error, .. }) => Some(error),
        _ => error.downcast_ref(),
    };
    if io.is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return 0;
    }
    report::say(&format!("error: {}", spelling::of_error(&error)));
    if matches!(library, Some(Error::Invalid(_))) { 2 } else { 1 }
}
