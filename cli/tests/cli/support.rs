//! Runs the command in a folder of its own.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use seaway_classfile::jdk::Jdk;
use serde_json::Value;
use tempfile::TempDir;
use wait_timeout::ChildExt;

pub static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find().unwrap_or_else(|error| panic!("{error}")));

/// A miscompiled loop must fail its test, not hang it.
const GIVE_UP_AFTER: Duration = Duration::from_secs(600);

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A temporary working folder, whose name is awkward on purpose.
pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Ended {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("sea way é.").unwrap())
    }

    /// A folder that holds the demo's `demo.jar` and `Demo.java`.
    pub fn with_demo() -> Self {
        let folder = Self::new();
        for name in ["demo.jar", "Demo.java"] {
            folder.write(name, fs::read(repository("examples/demo").join(name)).unwrap());
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a class from assembler text, in which a comma also ends a line.
    pub fn assemble(&self, name: &str, text: &str) {
        self.write(name, seaway_classfile::assemble(&text.replace(", ", "\n")).unwrap());
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    /// The command with these arguments, split as by a shell.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_seaway"));
        command.args(shlex::split(arguments).unwrap());
        command
    }

    /// Runs the `sh` blocks of a page of the documentation as one script, and gives its output.
    pub fn run_examples(&self, page: &str) -> String {
        let page = fs::read_to_string(repository(page)).unwrap();
        let script: String = page.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
        let own = Path::new(env!("CARGO_BIN_EXE_seaway")).parent().unwrap().to_owned();
        let path = env::join_paths([own].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        finish(self.program("bash").args(["-euo", "pipefail", "-c", &script]).env("PATH", path)).success()
    }

    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0);
        for variable in ["SEAWAY_OPTIONS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
            command.env_remove(variable);
        }
        command.env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    pub fn seaway(&self, arguments: &str) -> Ended {
        finish(&mut self.command(arguments))
    }
}

/// Assembler text from one piece for each number below `count`.
pub fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| piece(index) + "\n").collect()
}

pub fn finish(command: &mut Command) -> Ended {
    let folder = Folder::new();
    let [stdout, stderr] = ["stdout", "stderr"].map(|name| File::create(folder.path(name)).unwrap());
    let mut child = command.stdin(Stdio::null()).stdout(stdout).stderr(stderr).spawn().unwrap();
    if child.wait_timeout(GIVE_UP_AFTER).unwrap().is_none() {
        child.kill().unwrap();
    }
    let status = child.wait().unwrap().code();
    let [stdout, stderr] = ["stdout", "stderr"].map(|name| fs::read_to_string(folder.path(name)).unwrap());
    Ended { status, stdout, stderr }
}

impl Ended {
    /// The output of a run that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }
}
