//! `seaway test`: files that hold their own expectations.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::panics;

pub fn test(paths: &[PathBuf]) -> Result<ExitCode> {
    let files = seaway_testkit::find_tests(paths)?;
    ensure!(!files.is_empty(), "no test files were found");
    let (mut out, mut failed) = (io::stdout(), 0);
    for file in &files {
        match panics::catch(|| seaway_testkit::run_file(file).map_err(|failure| failure.to_string())).flatten() {
            Ok(()) => writeln!(out, "ok    {}", file.display())?,
            Err(report) => {
                failed += 1;
                writeln!(out, "FAIL  {}\n{}", file.display(), report.trim_end())?;
            }
        }
    }
    writeln!(out, "{} passed, {failed} failed", files.len() - failed)?;
    Ok(u8::from(failed > 0).into())
}
