//! Runs tests with one pipeline.

use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use seaway::inspect;
use seaway::pipeline::Pipeline;
use seaway::testing::{Correction, Subject};

use crate::calls::Call;
use crate::directives::{self, Plan};
use crate::failure::{Failure, Fault};
use crate::graphs::Case;
use crate::javac::Javac;
use crate::watch::{Findings, Observed};
use crate::{bless, bytecode, extension, find_tests, graphs, native};

/// Runs tests, with every checker on. The default has the standard pipeline.
#[derive(Clone, Debug, Default)]
pub struct Runner {
    pub(crate) pipeline: Pipeline,
    pub(crate) dumps: Option<(PathBuf, Dumped)>,
    blesses: bool,
    javac: Arc<Javac>,
}

/// The cases of which a dump is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dumped {
    /// Those that fail.
    Failures,
    /// Every one.
    All,
}

/// How a file passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    /// As it was.
    Unchanged,
    /// After its exact output was rewritten.
    Blessed,
}

impl Runner {
    /// A runner whose directives name the phases of `pipeline`, and whose calls run its code.
    pub fn new(pipeline: Pipeline) -> Self {
        Self { pipeline, ..Self::default() }
    }

    /// The same, compiling Java with the JDK in this folder rather than with the first that is found.
    pub fn with_jdk(self, home: impl Into<PathBuf>) -> Self {
        Self { javac: Arc::new(Javac::new(Some(home.into()), self.javac.expected.clone())), ..self }
    }

    /// The same, ready for these files: one process compiles all their Java, which is several times faster.
    pub fn expecting(self, files: &[PathBuf]) -> Self {
        Self { javac: Arc::new(Javac::new(self.javac.home.clone(), files.to_vec())), ..self }
    }

    /// The same, rewriting exact output that differs if `blesses`. A file with any other fault is left as it is.
    pub fn blessing(self, blesses: bool) -> Self {
        Self { blesses, ..self }
    }

    /// The same, writing the HTML dumps of cases under `folder`, each as `PATH.LINE.html` after its test file.
    pub fn dumping(self, folder: impl Into<PathBuf>, cases: Dumped) -> Self {
        Self { dumps: Some((folder.into(), cases)), ..self }
    }

    /// Runs one test file. A file that expects nothing fails.
    pub fn run_file(&self, path: &Path) -> Result<Passed, Failure> {
        let failure = |fault| Failure { path: path.into(), faults: vec![fault] };
        let source = fs::read_to_string(path).map_err(|error| failure(Fault::whole(error)))?;
        let corrections = self.check(path, &source, self.blesses)?;
        if corrections.is_empty() {
            return Ok(Passed::Unchanged);
        }
        bless::replace(path, &bless::corrected(&source, &corrections))
            .map_err(|error| failure(Fault::whole(format!("cannot be rewritten: {error}"))))?;
        Ok(Passed::Blessed)
    }

    /// Runs `text` as if a file with this name held it.
    pub fn run_text(&self, name: &str, text: &str) -> Result<(), Failure> {
        self.check(Path::new(name), text, false).map(drop)
    }

    /// Compiles the graph of `subject` as it is now, and calls it. `arguments` and the result are spelled as in a `run`
    /// directive. It is a failure if the ways to compile it disagree.
    pub fn call(&self, subject: &Subject, arguments: &str) -> Result<String, Failure> {
        let mut first: Option<String> = None;
        let faults = Plan::new([], &self.pipeline).and_then(|plan| {
            let plan = Plan { runs: vec![Call::new(1, arguments, "")], ..plan };
            let cases = [Case { line: 1, graph: subject.graph.clone(), plan }];
            native::check(&cases, &subject.declarations, &self.pipeline, &mut |_, results, variant| {
                let found = results.concat();
                let agreed = first.get_or_insert_with(|| found.clone());
                Call::new(1, arguments, agreed).compare(&found, variant).into_iter().collect()
            })
        });
        let faults = faults.unwrap_or_else(|fault| vec![fault]);
        let faults: Vec<_> = faults.into_iter().map(|fault| Fault { line: None, ..fault }).collect();
        first.filter(|_| faults.is_empty()).ok_or(Failure { path: "the subject".into(), faults })
    }

    /// The `main` of a test target with `harness = false`: each test file under `folder` is one case.
    ///
    /// `SEAWAY_BLESS=1` in the environment rewrites exact output, and `SEAWAY_DUMP_DIR` names a folder for the dumps
    /// of failures.
    pub fn main(mut self, folder: impl AsRef<Path>) -> ExitCode {
        let (folder, arguments) = (folder.as_ref(), Arguments::from_args());
        let name = |file: &Path| file.trim_prefix(folder).display().to_string();
        let files = match find_tests(&[folder.into()]) {
            Ok(files) if !files.is_empty() => files,
            outcome => {
                let message = outcome.map_or_else(|failure| failure.to_string(), |_| "no test files were found".into());
                let trial = Trial::test(folder.display().to_string(), || Err(message.into()));
                return libtest_mimic::run(&arguments, vec![trial]).exit_code();
            }
        };
        self.dumps = env::var_os("SEAWAY_DUMP_DIR").map(|folder| (folder.into(), Dumped::Failures)).or(self.dumps);
        let is_chosen = |file: &&PathBuf| !arguments.is_filtered_out(&Trial::test(name(file), || Ok(())));
        let blesses = self.blesses || env::var_os("SEAWAY_BLESS").is_some_and(|value| value == "1");
        let runner = self.expecting(&files.iter().filter(is_chosen).cloned().collect::<Vec<_>>()).blessing(blesses);
        let trials = files.into_iter().map(|file| {
            let runner = runner.clone();
            Trial::test(name(&file), move || Ok(runner.run_file(&file).map(drop)?))
        });
        libtest_mimic::run(&arguments, trials.collect()).exit_code()
    }

    /// Gives the corrections of exact output if it `blesses`, and nothing else is wrong.
    fn check(&self, path: &Path, source: &str, blesses: bool) -> Result<Vec<Correction>, Failure> {
        let failure = |faults| Failure { path: path.into(), faults };
        let Findings { mut faults, cases } = self.run_cases(path, source).map_err(|fault| failure(vec![fault]))?;
        let decisions: Vec<_> = cases.iter().flat_map(|case| &case.watch.trace.decisions).cloned().collect();
        let mut corrections = Vec::new();
        for unmet in cases.iter().flat_map(|case| case.expected.check(&case.watch.trace, &decisions)) {
            match unmet.correction {
                Some(correction) if blesses => corrections.push(correction),
                _ => faults.push(unmet.into()),
            }
        }
        faults.sort_by_key(|fault| fault.line);
        let notes = self.write_dumps(path, &cases, &faults);
        faults.extend(notes);
        if faults.is_empty() { Ok(corrections) } else { Err(failure(faults)) }
    }

    /// Says where the dump of each failing case is, and which dumps could not be written.
    fn write_dumps(&self, path: &Path, cases: &[Observed], faults: &[Fault]) -> Vec<Fault> {
        let Some((folder, wanted)) = &self.dumps else { return Vec::new() };
        let path = env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
        // Without its root and any `..`, the path stays under the folder.
        let path: PathBuf = path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let write = |(index, case): (usize, &Observed)| {
            let lines = case.line..cases.get(index + 1).map_or(usize::MAX, |next| next.line);
            let has_failed = faults.iter().filter_map(|fault| fault.line).any(|line| lines.contains(&line));
            let dump = case.watch.dump.as_ref().filter(|_| has_failed || *wanted == Dumped::All)?;
            let file = folder.join(&path).with_added_extension(format!("{}.html", case.line));
            match fs::create_dir_all(file.parent()?).and_then(|()| fs::write(&file, inspect::html(dump))) {
                Ok(()) => has_failed.then(|| Fault::at(case.line, format!("its dump is {}", file.display()))),
                Err(error) => Some(Fault::at(case.line, format!("cannot write {}: {error}", file.display()))),
            }
        };
        cases.iter().enumerate().filter_map(write).collect()
    }

    fn run_cases(&self, path: &Path, source: &str) -> Result<Findings, Fault> {
        let extension = extension(path).ok_or_else(|| Fault::whole("a test file ends in .ir, .java or .jasm"))?;
        let (input, directives) = directives::split(source)?;
        let classes = match extension {
            "ir" => return graphs::check(self, &input, &directives),
            "java" => self.javac.compile(path, input).map_err(Fault::whole)?,
            _ => vec![seaway_classfile::assemble(&input).map_err(|error| Fault::at(error.line, error.problem))?],
        };
        bytecode::check(self, classes, &directives)
    }
}
