//! Compiles the Java of tests. Each file is compiled by itself, so that the names in two tests never meet.

use std::collections::HashMap;
use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use seaway_classfile::Source;
use seaway_classfile::jdk::Jdk;

use crate::{directives, extension};

type Outcome<T> = Result<T, Box<dyn Error>>;
/// The name of a file, and its text without directives.
type Input = (OsString, String);
type ClassFiles = Vec<Vec<u8>>;

/// A `javac`, which compiles all the files that it was told to expect in one process, when the first is asked for.
#[derive(Debug, Default)]
pub(crate) struct Javac {
    pub home: Option<PathBuf>,
    pub expected: Vec<PathBuf>,
    compiled: OnceLock<HashMap<Input, ClassFiles>>,
}

impl Javac {
    pub(crate) fn new(home: Option<PathBuf>, mut expected: Vec<PathBuf>) -> Self {
        expected.retain(|path| extension(path) == Some("java"));
        Self { home, expected, compiled: OnceLock::new() }
    }

    pub(crate) fn compile(&self, path: &Path, source: String) -> Outcome<ClassFiles> {
        let jdk = self.home.as_deref().map_or_else(Jdk::find, Jdk::at)?;
        let input = (name(path), source);
        // Whatever goes wrong there happens again below, where it is reported for its own file.
        if let Some(classes) = self.compiled.get_or_init(|| self.compile_expected(&jdk).unwrap_or_default()).get(&input)
        {
            return Ok(classes.clone());
        }
        let folder = tempfile::tempdir()?;
        let copy = folder.path().join(&input.0);
        fs::write(&copy, &input.1)?;
        jdk.javac(folder.path(), ["-cp".as_ref(), folder.path(), &copy])
            .map_err(|error| error.to_string().replace(&copy.display().to_string(), &path.display().to_string()))?;
        class_files(folder.path())
    }

    fn compile_expected(&self, jdk: &Jdk) -> Outcome<HashMap<Input, ClassFiles>> {
        let read = |path: &PathBuf| Some((name(path), directives::split(&fs::read_to_string(path).ok()?).ok()?.0));
        let inputs: Vec<Input> = self.expected.iter().filter_map(read).collect();
        let mut compiled = HashMap::new();
        if inputs.len() < 2 {
            return Ok(compiled);
        }
        let root = tempfile::tempdir()?;
        let folder = |number: usize| root.path().join(number.to_string());
        for (number, (name, source)) in inputs.iter().enumerate() {
            fs::create_dir(folder(number))?;
            fs::write(folder(number).join(name), source)?;
        }
        fs::write(root.path().join("CompileEach.java"), include_str!("CompileEach.java"))?;
        let arguments = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "CompileEach.java"];
        Command::new(jdk.tool("java")).args(arguments).current_dir(&root).output()?;
        for (number, input) in
            inputs.into_iter().enumerate().filter(|&(number, _)| folder(number).join("compiled").exists())
        {
            compiled.insert(input, class_files(&folder(number))?);
        }
        Ok(compiled)
    }
}

/// `javac` takes no other spelling of the extension.
fn name(path: &Path) -> OsString {
    path.with_extension("java").file_name().unwrap_or_default().into()
}

fn class_files(folder: &Path) -> Outcome<ClassFiles> {
    let output = Source::open(folder)?;
    output.list()?.iter().map(|name| Ok(output.find(name)?.unwrap_or_default())).collect()
}
