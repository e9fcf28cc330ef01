//! Carries Seaway's options from the command to the library inside the VM.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::process::{self, Command};

use anyhow::{Context, Result, anyhow};
use clap::Parser;

use crate::arguments::{CommandLine, OPTIONS_VARIABLE, Options};

/// Holds the id of the launched process and then the options, quoted as for a shell.
const VARIABLE: &str = "SEAWAY_LAUNCH";

/// Prepares a command that will replace this process. Without options, its environment is left as it is.
pub fn send(java: &mut Command, option_words: &[OsString]) -> Result<()> {
    if option_words.is_empty() {
        java.env_remove(VARIABLE);
    } else {
        let id = process::id().to_string();
        let words = [id.as_bytes()].into_iter().chain(option_words.iter().map(|word| word.as_bytes()));
        java.env(VARIABLE, OsString::from_vec(shlex::bytes::try_join(words)?));
    }
    Ok(())
}

/// The options for this VM. Only the one that `seaway java` became writes statistics to a path without `%p`: any other
/// got the VM's flags from a parent or from the environment, and may be one of many.
pub fn receive() -> Result<Options> {
    let words_of = |name| {
        let text = env::var_os(name).unwrap_or_default();
        shlex::bytes::split(text.as_bytes()).with_context(|| format!("a quote in {name} is not closed"))
    };
    let (is_launched, words) = match words_of(VARIABLE)?.split_first() {
        Some((id, words)) => (*id == process::id().to_string().as_bytes(), words.to_vec()),
        None => (false, words_of(OPTIONS_VARIABLE)?),
    };
    let line = ["seaway".into()].into_iter().chain(words.into_iter().map(OsString::from_vec)).chain(["java".into()]);
    let CommandLine { mut options, .. } = CommandLine::try_parse_from(line)
        .map_err(|error| anyhow!("{}", error.to_string().lines().next().unwrap_or_default()))?;
    let typed = options.stats.clone();
    options.expand_process_id();
    options.stats.take_if(|path| !is_launched && Some(&*path) == typed.as_ref());
    Ok(options)
}
