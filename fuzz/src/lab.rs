//! The folder in which programs are run, and the running.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use seaway_classfile::jdk::Jdk;
use tempfile::TempDir;
use wait_timeout::ChildExt;

use crate::Program;
use crate::setup::{Host, Setup};

/// The classes that every program uses.
const SOURCES: [(&str, &str); 4] = [
    ("Batch.java", include_str!("../java/Batch.java")),
    ("Cell.java", include_str!("../java/Cell.java")),
    ("Harness.java", include_str!("../java/Harness.java")),
    ("Shape.java", include_str!("../java/Shape.java")),
];
/// The line that `Batch` prints to both streams before each program.
const SEPARATOR: &str = "program\n";

/// A `seaway` executable, a JDK, and a temporary folder with the classes that programs need.
pub struct Lab {
    seaway: PathBuf,
    jdk: Jdk,
    folder: TempDir,
}

/// What one program did.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub output: String,
    pub log: String,
    pub end: End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Normal,
    Failed(ExitStatus),
    TimedOut,
}

impl Lab {
    /// Compiles the classes that programs need.
    pub fn new(seaway: &Path, jdk: Jdk) -> Result<Lab> {
        let seaway = seaway.canonicalize().with_context(|| format!("cannot find {}", seaway.display()))?;
        let lab = Lab { seaway, jdk, folder: TempDir::with_prefix("seaway-fuzz-")? };
        let support = lab.folder.path().join("support");
        fs::create_dir(&support)?;
        SOURCES.iter().try_for_each(|(name, text)| fs::write(support.join(name), text))?;
        lab.jdk.javac(&support, SOURCES.map(|(name, _)| support.join(name)))?;
        Ok(lab)
    }

    /// Copies the classes that programs need, and their sources, into `folder`.
    pub(crate) fn copy_support(&self, folder: &Path) -> Result<()> {
        for part in ["support", "support/fuzz"] {
            fs::create_dir_all(folder.join(part))?;
            for entry in fs::read_dir(self.folder.path().join(part))? {
                let entry = entry?;
                if entry.file_type()?.is_file() {
                    fs::copy(entry.path(), folder.join(part).join(entry.file_name()))?;
                }
            }
        }
        Ok(())
    }

    /// Makes the program ready to be run under this name.
    pub(crate) fn install(&self, name: &str, program: &Program) -> Result<()> {
        write_class(&self.folder.path().join(name), program)
    }

    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        Ok(fs::remove_dir_all(self.folder.path().join(name))?)
    }

    /// The executable and its arguments.
    pub(crate) fn command_line(&self, setup: &Setup, programs: &[String]) -> (PathBuf, Vec<String>) {
        let mut arguments = setup.arguments(programs);
        if setup.host == Host::HotSpot {
            arguments.splice(..0, ["--jdk".into(), self.jdk.home().display().to_string()]);
        }
        (if setup.host == Host::Oracle { self.jdk.tool("java") } else { self.seaway.clone() }, arguments)
    }

    /// Runs installed programs, as many to a process as the host allows. After a failure a new process takes the rest.
    pub(crate) fn run_all(&self, setup: &Setup, programs: &[String], timeout: Duration) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        while runs.len() < programs.len() {
            if setup.host == Host::Embedded {
                runs.push(self.execute(self.command_line(setup, &programs[runs.len()..][..1]), timeout)?);
                continue;
            }
            let rest = &programs[runs.len()..];
            let all = self.execute(self.command_line(setup, rest), timeout + timeout / 10 * rest.len() as u32)?;
            let mut logs = all.log.split(SEPARATOR).skip(1);
            let started = Vec::from_iter(all.output.split(SEPARATOR).skip(1).map(|output| Run {
                output: output.into(),
                log: logs.next().unwrap_or_default().into(),
                end: End::Normal,
            }));
            match started.split_last() {
                Some((last, others)) => {
                    runs.extend(others.iter().cloned().chain([Run { end: all.end, ..last.clone() }]))
                }
                None => runs.push(all),
            }
        }
        Ok(runs)
    }

    pub(crate) fn run(&self, setup: &Setup, program: &str, timeout: Duration) -> Result<Run> {
        self.run_all(setup, &[program.into()], timeout)?.pop().context("the program was not run")
    }

    /// The phases that `--disable` takes.
    pub(crate) fn optional_phases(&self) -> Result<Vec<String>> {
        let Run { output, log, end } =
            self.execute((self.seaway.clone(), vec!["phases".into()]), crate::campaign::TIMEOUT)?;
        ensure!(end == End::Normal, "`seaway phases` failed: {log}");
        let optional = output.lines().filter(|line| line.split_whitespace().nth(1) == Some("optional"));
        Ok(optional.filter_map(|line| line.split(' ').next()).map(String::from).collect())
    }

    fn execute(&self, (executable, arguments): (PathBuf, Vec<String>), timeout: Duration) -> Result<Run> {
        // Unlike pipes, files need no reader while the process runs.
        let (output, log) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = Command::new(&executable);
        command
            .args(arguments)
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(log.try_clone()?);
        let mut child = command.spawn().with_context(|| format!("cannot run {}", executable.display()))?;
        let end = match child.wait_timeout(timeout)? {
            Some(status) if status.success() => End::Normal,
            Some(status) => End::Failed(status),
            None => {
                child.kill()?;
                child.wait()?;
                End::TimedOut
            }
        };
        Ok(Run { output: read_back(output)?, log: read_back(log)?, end })
    }
}

/// Puts the program's class file under `root`.
pub(crate) fn write_class(root: &Path, program: &Program) -> Result<()> {
    fs::create_dir_all(root.join("fuzz"))?;
    Ok(fs::write(root.join("fuzz/Program.class"), seaway_classfile::assemble(&program.assembly())?)?)
}

fn read_back(mut file: File) -> Result<String> {
    /// A deoptimization loop can fill a log without end.
    const MAX_BYTES: u64 = 1 << 24;
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy_owned(bytes))
}
