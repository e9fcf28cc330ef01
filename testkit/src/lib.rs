//! Runs test files that hold their own expectations: on the graph after a phase, on decisions, on the machine code, and
//! on the results of calls. `docs/testing.md` gives their form.
//!
//! ```
//! let test = "graph twice(x: int): int
//!               sum = Mul x, 2
//!               Return sum
//!             //> after gvn: no Mul, Shl = 1";
//! seaway_testkit::Runner::default().run_text("twice.ir", test)?;
//! # Ok::<(), seaway_testkit::Failure>(())
//! ```

mod bless;
mod bytecode;
mod calls;
mod directives;
mod failure;
mod graphs;
mod javac;
mod native;
mod runner;
mod watch;

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

pub use self::failure::Failure;
use self::failure::Fault;
pub use self::runner::{Dumped, Passed, Runner};

/// The extensions of IR text, Java source and class assembler text.
const EXTENSIONS: [&str; 3] = ["ir", "java", "jasm"];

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

#[cfg(doctest)]
#[doc = include_str!("../../docs/testing.md")]
struct Manual;
