//! Runs test files that hold their own expectations: counts of nodes after a phase, and the results of calls in native
//! code. `docs/testing.md` gives their form.

mod bytecode;
mod counts;
mod directives;
mod graphs;
mod native;

use std::fmt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// The extensions of IR text, Java source and class assembler text.
const EXTENSIONS: [&str; 3] = ["ir", "java", "jasm"];

/// All that went wrong with a file. It prints as a whole report.
#[derive(Debug)]
pub struct Failure {
    path: PathBuf,
    faults: Vec<Fault>,
}

/// One thing that went wrong.
#[derive(Debug)]
struct Fault {
    line: Option<usize>,
    column: Option<usize>,
    message: String,
    /// The graph or code that it happened in.
    evidence: String,
}

impl Fault {
    fn whole(message: impl fmt::Display) -> Self {
        Self { line: None, column: None, message: message.to_string(), evidence: String::new() }
    }

    fn at(line: usize, message: impl fmt::Display) -> Self {
        Self { line: Some(line), ..Self::whole(message) }
    }

    fn showing(self, evidence: String) -> Self {
        Self { evidence, ..self }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, fault) in self.faults.iter().enumerate() {
            write!(f, "{}{}:", if index == 0 { "" } else { "\n" }, self.path.display())?;
            fault.line.iter().chain(&fault.column).try_for_each(|number| write!(f, "{number}:"))?;
            write!(f, " {}", fault.message)?;
            if self.faults.get(index + 1).is_none_or(|next| next.evidence != fault.evidence) {
                fault.evidence.lines().try_for_each(|line| write!(f, "\n    {line}"))?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Failure {}

fn extension(path: &Path) -> Option<&'static str> {
    let actual = path.extension()?;
    EXTENSIONS.into_iter().find(|extension| actual.eq_ignore_ascii_case(extension))
}

/// The files among `paths`, and the test files under the folders among them, sorted by name.
pub fn find_tests(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for path in paths {
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| Failure {
                path: error.path().unwrap_or(path).into(),
                faults: vec![error.io_error().map_or_else(|| Fault::whole(&error), Fault::whole)],
            })?;
            if !entry.file_type().is_dir() && (entry.depth() == 0 || extension(entry.path()).is_some()) {
                files.push(entry.into_path());
            }
        }
    }
    Ok(files)
}

/// Runs one test file, with every checker on. A file that expects nothing fails.
pub fn run_file(path: &Path) -> Result<(), Failure> {
    let faults = check(path).unwrap_or_else(|fault| vec![fault]);
    if faults.is_empty() { Ok(()) } else { Err(Failure { path: path.into(), faults }) }
}

/// The expectations that were not met, or the fault that keeps them from being tried.
fn check(path: &Path) -> Result<Vec<Fault>, Fault> {
    let extension = extension(path).ok_or_else(|| Fault::whole("a test file ends in .ir, .java or .jasm"))?;
    let source = std::fs::read_to_string(path).map_err(Fault::whole)?;
    let (input, directives) = directives::split(source.strip_prefix('\u{feff}').unwrap_or(&source))?;
    match extension {
        "ir" => graphs::check(&input, directives),
        "java" => bytecode::check(bytecode::compile(path, &input)?, directives),
        _ => bytecode::check(bytecode::assemble(&input)?, directives),
    }
}
