//! The `seaway` command.

#![deny(unsafe_code)]

mod arguments;
mod compile;
mod describe;
mod dump;
mod explain;
mod input;
#[cfg(serves_hotspot)]
mod java;
mod log;
mod panics;
mod pattern;
mod run;
mod statistics;
mod test;
mod watcher;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use crate::arguments::{Command, CommandLine};

/// What a shell reports for a process that wrote to a closed pipe.
const BROKEN_PIPE_STATUS: u8 = 128 + 13;

/// Does what the process's arguments say.
pub fn main() -> ExitCode {
    let CommandLine { options, command } = CommandLine::from_environment();
    let outcome = match command {
        Command::Run(arguments) => run::run(arguments, &options),
        #[cfg(serves_hotspot)]
        Command::Java(arguments) => java::java(&arguments, &options),
        #[cfg(serves_hotspot)]
        Command::JavaFlags => java::print_flags(&options),
        #[cfg(not(serves_hotspot))]
        Command::Java(_) | Command::JavaFlags => {
            Err(anyhow::anyhow!("HotSpot can use Seaway only on Linux x86-64 with glibc"))
        }
        Command::Compile(arguments) => compile::compile(&arguments, &options),
        Command::Test(arguments) => test::test(&arguments, &options),
        Command::Phases => describe::phases(&options),
        Command::Completions { shell } => describe::completions(shell),
        Command::Env(arguments) => describe::environment(&arguments, &options),
        Command::Explain(arguments) => explain::explain(&arguments),
    };
    outcome.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return BROKEN_PIPE_STATUS.into();
        }
        note(format_args!("seaway: {}", one_line(&error)));
        ExitCode::FAILURE
    })
}

/// An error and its causes, without those that it already quotes.
fn one_line(error: &anyhow::Error) -> String {
    let messages = error.chain().map(ToString::to_string);
    messages
        .reduce(|line, cause| if line.ends_with(&cause) { line } else { format!("{line}: {cause}") })
        .unwrap_or_default()
}

/// Writes a line to stderr. If that is closed, there is nobody to tell.
fn note(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Text that can neither end its line nor steer a terminal.
fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}
