//! The `jsonvec` command.

fn main() -> std::process::ExitCode {
    jsonvec::cli::main(std::env::args_os()).into()
}
