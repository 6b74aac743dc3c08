//! The command line. All printing lives here, and this file maps errors to exit statuses.

mod args;
mod encode;
mod progress;
mod records;
mod report;
mod search;
mod signals;
mod view;

use std::ffi::OsString;
use std::io::ErrorKind;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};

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
    let Err(error) = run(cli) else { return 0 };
    let library = error.downcast_ref::<Error>();
    let io = match library {
        Some(Error::Io { error, .. }) => Some(error),
        _ => error.downcast_ref(),
    };
    if io.is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return 0;
    }
    report::say(&format!("error: {error:#}"));
    if matches!(library, Some(Error::Invalid(_))) { 2 } else { 1 }
}

fn run(Cli { command, global }: Cli) -> anyhow::Result<()> {
    signals::install()?;
    match command {
        Command::Encode(args) => encode::encode(args, &global),
        Command::Fit(args) => encode::fit(args, &global),
        Command::Inspect(args) => records::inspect(args, &global),
        Command::Search(args) => search::search(args, &global),
        Command::Dedup(args) => search::dedup(args, &global),
        Command::Explain(args) => records::explain(args),
        Command::Decode(args) => view::decode(args, &global),
        Command::Plot(args) => view::plot(args, &global),
        Command::Codebook(args) => encode::codebook(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "jsonvec", &mut script);
            Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
        }
    }
}
