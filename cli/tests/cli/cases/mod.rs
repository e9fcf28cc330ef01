//! The programs in `tests/cases`, on each host and under every checker.

mod embedded;
#[cfg(serves_hotspot)]
mod hotspot;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Folder, JDK, finish, repository};

/// The cases of one folder, compiled.
struct Group {
    sources: Vec<PathBuf>,
    classes: PathBuf,
}

/// A run whose output and exit status were right.
struct Run {
    statistics: Value,
    stderr: String,
}

impl Group {
    fn compile(name: &str) -> Self {
        let files = repository("tests/cases").join(name).read_dir().unwrap().map(|entry| entry.unwrap().path());
        let sources: Vec<_> =
            files.filter(|path| path.extension().is_some_and(|extension| extension == "java")).collect();
        let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cases").join(name);
        JDK.javac(&classes, &sources).unwrap();
        Self { sources, classes }
    }

    /// What is wrong with each case under `seaway COMMAND`. `judge` finds any further fault in a run.
    fn problems(&self, command: &str, judge: impl Fn(&Run) -> Option<String> + Sync) -> Vec<String> {
        let problem = |source: &PathBuf| {
            let problem = self.run(source, command).map_or_else(Some, |run| judge(&run))?;
            Some(format!("{}: {problem}", source.file_stem().unwrap().display()))
        };
        self.sources.par_iter().filter_map(problem).collect()
    }

    fn run(&self, source: &Path, command: &str) -> Result<Run, String> {
        let text = fs::read_to_string(source).unwrap();
        let status =
            text.lines().find_map(|line| line.strip_prefix("// Exit status: ")).map_or(0, |n| n.parse().unwrap());
        let expected = fs::read_to_string(source.with_extension("expected")).unwrap();

        let folder = Folder::new();
        let mut command = folder.command(&format!("--verify --stats s.json {command} -cp"));
        let ended = finish(command.arg(&self.classes).arg(source.file_stem().unwrap()));
        if ended.status != Some(status) || !ended.stdout.lines().eq(expected.lines()) {
            let messages = Vec::from_iter(ended.stderr.lines().filter(|line| compilation(line).is_none())).join("\n");
            return Err(format!("status {:?}\n{}expected:\n{expected}{messages}", ended.status, ended.stdout));
        }
        let statistics = folder.json("s.json");
        if statistics["bailouts"] != serde_json::json!([]) {
            return Err(statistics["bailouts"].to_string());
        }
        Ok(Run { statistics, stderr: ended.stderr })
    }
}

/// The method and the entry in a line of `--print-compilation` that reports code.
fn compilation(line: &str) -> Option<&str> {
    Some(line.rsplit_once(" to ")?.0).filter(|request| request.contains(" compiled"))
}

#[track_caller]
fn assert_none(problems: &[String], command: &str) {
    assert!(problems.is_empty(), "{} cases fail with `{command}`:\n{}", problems.len(), problems.join("\n"));
}

static CORE: LazyLock<Group> = LazyLock::new(|| Group::compile("core"));
