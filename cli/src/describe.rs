//! `seaway phases`, `env` and `completions`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::arguments::{CommandLine, Env, OPTIONS_VARIABLE, Options};
use crate::printable;

pub fn phases(options: &Options) -> Result<ExitCode> {
    let pipeline = options.pipeline()?;
    let width = pipeline.phases().iter().map(|phase| phase.name.len()).max().unwrap_or(0);
    for phase in pipeline.phases() {
        let need = if phase.optional { "optional" } else { "required" };
        writeln!(io::stdout(), "{:width$}  {need}  {}", phase.name, phase.summary)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// What Seaway has found, as comments, and then commands for a POSIX shell.
pub fn environment(arguments: &Env, options: &Options) -> Result<ExitCode> {
    use std::env::consts::{ARCH, OS};
    options.pipeline()?;
    let jdk = options.jdk().map_or_else(
        |error| error.to_string(),
        |jdk| format!("{} ({})", jdk.home().display(), jdk.version().unwrap_or_default()),
    );
    let mut out = io::stdout();
    for (name, value) in [
        ("version", env!("CARGO_PKG_VERSION")),
        ("platform", &format!("{OS} {ARCH}")),
        ("instructions", options.isa().name()),
        ("jdk", &jdk),
    ] {
        writeln!(out, "# {name:16}{}", printable(value))?;
    }
    let words = arguments.option_words.iter().map(|word| word.as_encoded_bytes());
    let settings = [
        #[cfg(serves_hotspot)]
        &crate::java::vm_variables(options)?[..],
        &[(OPTIONS_VARIABLE, shlex::bytes::try_join(words)?)],
    ]
    .concat();
    for (name, value) in settings.iter().filter(|(_, value)| !value.is_empty()) {
        out.write_all(&[format!("export {name}=").as_bytes(), &shlex::bytes::try_quote(value)?, b"\n"].concat())?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn completions(shell: Shell) -> Result<ExitCode> {
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "seaway", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
