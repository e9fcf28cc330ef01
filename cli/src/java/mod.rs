//! `seaway java`: a program in a stock JDK, with Seaway in the place of C2.

mod handover;
mod in_vm;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::iter;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow};
use seaway::host::Isa;
use seaway::pipeline::Statistics;
use seaway_classfile::jdk::{FEATURE_VERSION, Jdk};
use seaway_hotspot::launch;

use crate::arguments::{Java, Options};
use crate::note;
use crate::statistics::StatisticsFile;

/// Where `seaway env` puts the flags.
const FLAGS_VARIABLE: &str = "_JAVA_OPTIONS";

/// Replaces this process with `java`, so it returns only an error.
pub fn java(Java { arguments, option_words }: &Java, options: &Options) -> Result<ExitCode> {
    // Mistakes in the options are reported here, since the VM is no place for that.
    options.compiler()?;
    // The file stays like this if the VM never loads Seaway.
    StatisticsFile::create(options)?.write(&Statistics::default(), iter::empty::<(&str, &str)>())?;

    let (program, fitness) = find_java(options);
    let mut java = Command::new(&program);
    match fitness.and_then(|()| Ok(launch::flags_for(arguments, options.isa())?)) {
        Ok(flags) => handover::send(java.args(flags), option_words)?,
        Err(_) if !is_present(&program) => {}
        Err(reason) => {
            note(format_args!("seaway: running on plain java: {reason}"));
            // The flags for the widest vectors are the start of those for any others.
            if let Some((set, own)) = env::var(FLAGS_VARIABLE).ok().zip(quoted_flags(Isa::Avx512).ok()) {
                java.env(FLAGS_VARIABLE, set.replace(&own, ""));
            }
        }
    }
    Err(java.args(arguments).exec()).with_context(|| format!("cannot run {}", program.display()))
}

/// The `java` to run, and why it cannot load Seaway.
fn find_java(options: &Options) -> (PathBuf, Result<()>) {
    let java_in = |home: &Path| home.join("bin/java");
    match &options.jdk {
        Some(home) if Jdk::is_runtime(home) => (java_in(home), Ok(())),
        Some(home) => (java_in(home), Err(anyhow!("{} is not a JDK {FEATURE_VERSION}", home.display()))),
        None => match Jdk::find_runtime() {
            Ok(home) => (java_in(&home), Ok(())),
            Err(error) => {
                let named = env::var_os("JAVA_HOME").map(|home| java_in(home.as_ref())).filter(|java| java.is_file());
                (named.unwrap_or("java".into()), Err(error.into()))
            }
        },
    }
}

/// Whether a program may exist. A bare name is for the system to look up.
fn is_present(program: &Path) -> bool {
    program.components().count() == 1 || program.exists()
}

/// `seaway java-flags`: a value for `JAVA_TOOL_OPTIONS`.
pub fn print_flags(options: &Options) -> Result<ExitCode> {
    writeln!(io::stdout(), "{}", quoted_flags(options.isa())?)?;
    Ok(ExitCode::SUCCESS)
}

/// The variables that every VM reads, each with what it holds now and then Seaway's part. A release without JVMCI must
/// pass over the flags, and Java 8 does that only if it was told so in an earlier variable.
pub fn vm_variables(options: &Options) -> Result<[(&'static str, Vec<u8>); 2]> {
    let extended = |name: &'static str, own: &str| -> Result<_> {
        let others = env::var_os(name).unwrap_or_default();
        let others = others.to_str().with_context(|| format!("{name} is not UTF-8"))?.replace(own, "");
        Ok((name, format!("{} {own}", others.trim_end()).trim_start().into()))
    };
    Ok([
        extended("JAVA_TOOL_OPTIONS", "-XX:+IgnoreUnrecognizedVMOptions")?,
        extended(FLAGS_VARIABLE, &quoted_flags(options.isa())?)?,
    ])
}

fn quoted_flags(isa: Isa) -> Result<String> {
    let quoted = |flag: OsString| -> Result<_> {
        let flag = flag.into_string().map_err(|flag| anyhow!("{} is not UTF-8", flag.display()))?;
        let needs_quotes = flag.contains(|c: char| c.is_ascii_whitespace() || c == '"' || c == '\'');
        // The VM knows no backslashes, but it joins quoted parts.
        Ok(if needs_quotes { format!("'{}'", flag.replace('\'', "'\"'\"'")) } else { flag })
    };
    Ok(launch::flags(isa)?.into_iter().map(quoted).collect::<Result<Vec<_>>>()?.join(" "))
}
