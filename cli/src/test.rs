//! `seaway test`: files that hold their own expectations.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::mpsc;

use anyhow::{Result, ensure};
use seaway_testkit::{Dumped, Passed, Runner};

use crate::arguments::{Options, Test};
use crate::panics;

pub fn test(arguments: &Test, options: &Options) -> Result<ExitCode> {
    let files = seaway_testkit::find_tests(&arguments.paths)?;
    ensure!(!files.is_empty(), "no test files were found");
    let mut runner = Runner::default().expecting(&files).blessing(arguments.bless);
    match &options.dump_dir {
        Some(folder) => {
            runner = runner.dumping(folder, if arguments.dump_all { Dumped::All } else { Dumped::Failures })
        }
        None => ensure!(!arguments.dump_all, "--dump-all needs --dump-dir"),
    }
    if options.jdk.is_some() {
        runner = runner.with_jdk(options.jdk()?.home());
    }

    let start = |file: &std::path::PathBuf| {
        let (runner, file, (sender, receiver)) = (runner.clone(), file.clone(), mpsc::channel());
        rayon::spawn_fifo(move || {
            _ = sender.send(panics::catch(|| runner.run_file(&file).map_err(|failure| failure.to_string())).flatten());
        });
        receiver
    };
    let (outcomes, mut out, mut failed) = (files.iter().map(start).collect::<Vec<_>>(), io::stdout(), 0);
    for (file, outcome) in files.iter().zip(outcomes) {
        match outcome.recv()? {
            Ok(Passed::Unchanged) => writeln!(out, "ok    {}", file.display())?,
            Ok(Passed::Blessed) => writeln!(out, "wrote {}", file.display())?,
            Err(report) => {
                failed += 1;
                writeln!(out, "FAIL  {}\n{}", file.display(), report.trim_end())?;
            }
        }
    }
    writeln!(out, "{} passed, {failed} failed", files.len() - failed)?;
    Ok(u8::from(failed > 0).into())
}
