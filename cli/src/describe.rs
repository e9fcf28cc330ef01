//! `seaway phases` and `seaway env`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;

use crate::arguments::{OPTIONS_VARIABLE, Options};

pub fn phases(options: &Options) -> Result<ExitCode> {
    let pipeline = options.compiler()?.pipeline;
    let width = pipeline.phases().iter().map(|phase| phase.name.len()).max().unwrap_or(0);
    for phase in pipeline.phases() {
        let need = if phase.optional { "optional" } else { "required" };
        writeln!(io::stdout(), "{:width$}  {need}  {}", phase.name, phase.summary)?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn environment(options: &Options) -> Result<ExitCode> {
    use std::env::consts::{ARCH, OS};
    let instructions = options.isa().name();
    let jdk = options.jdk().map_or_else(
        |error| error.to_string(),
        |jdk| format!("{} ({})", jdk.home().display(), jdk.version().unwrap_or_default()),
    );
    let preset = std::env::var_os(OPTIONS_VARIABLE).unwrap_or("not set".into());
    for (name, value) in [
        ("version", env!("CARGO_PKG_VERSION")),
        ("platform", &format!("{OS} {ARCH}")),
        ("instructions", instructions),
        ("jdk", &jdk),
        (OPTIONS_VARIABLE, &preset.to_string_lossy()),
    ] {
        writeln!(io::stdout(), "{name:16}{value}")?;
    }
    Ok(ExitCode::SUCCESS)
}
