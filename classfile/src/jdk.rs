//! Finds a JDK and runs its `javac`.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The Java release that Seaway works with.
pub const FEATURE_VERSION: u32 = 25;

/// Folders that hold JDKs. The relative ones are under the user's home.
const USUAL_FOLDERS: [&str; 8] = [
    "/usr/lib/jvm",
    "/usr/lib64/jvm",
    "/usr/java",
    "/opt/java",
    "/opt",
    "/Library/Java/JavaVirtualMachines",
    ".sdkman/candidates/java",
    ".jdks",
];

/// Why there is no JDK, or why it did not do its job.
#[derive(Debug, thiserror::Error)]
pub enum JdkError {
    /// The search found none.
    #[error("no JDK {FEATURE_VERSION} found: install one, and set JAVA_HOME to it if it is in an unusual place")]
    NotFound,
    /// The folder named is something else.
    #[error("{} is not a JDK {FEATURE_VERSION}", .0.display())]
    Unfit(PathBuf),
    /// `javac` did not start.
    #[error("cannot run javac: {0}")]
    Launch(std::io::Error),
    /// `javac` failed, with these messages.
    #[error("javac failed:\n{0}")]
    Compilation(String),
}

/// An installed JDK of release [`FEATURE_VERSION`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jdk {
    home: PathBuf,
}

impl Jdk {
    /// The first that fits of `$JAVA_HOME`, each `java` on the `PATH`, and the JDKs in the usual folders.
    pub fn find() -> Result<Self, JdkError> {
        Self::candidates().find_map(|home| Self::at(&home).ok()).ok_or(JdkError::NotFound)
    }

    /// The folder of the first that can [run programs](Self::is_runtime), in the order of [`Self::find`].
    pub fn find_runtime() -> Result<PathBuf, JdkError> {
        Self::candidates().find(|home| Self::is_runtime(home)).ok_or(JdkError::NotFound)
    }

    fn candidates() -> impl Iterator<Item = PathBuf> {
        let path = env::var_os("PATH").unwrap_or_default();
        let on_path = Vec::from_iter(env::split_paths(&path))
            .into_iter()
            .filter_map(|folder| Some(executable(&folder, "java").canonicalize().ok()?.parent()?.parent()?.to_owned()));
        let user_home = env::home_dir().unwrap_or_default();
        let installed = USUAL_FOLDERS.iter().flat_map(move |folder| {
            let entries = user_home.join(folder).read_dir().into_iter().flatten().flatten();
            let mut homes: Vec<_> =
                entries.flat_map(|entry| [entry.path(), entry.path().join("Contents/Home")]).collect();
            homes.sort();
            homes
        });
        env::var_os("JAVA_HOME").map(PathBuf::from).into_iter().chain(on_path).chain(installed)
    }

    /// Whether this folder has a `java` of the right release. It may lack `javac`, as a JRE or a linked image does.
    pub fn is_runtime(home: &Path) -> bool {
        let jdk = Self { home: home.to_owned() };
        let feature = jdk.version().and_then(|version| version.split(['.', '-']).next()?.parse().ok());
        feature == Some(FEATURE_VERSION) && jdk.image().is_file()
    }

    /// The JDK in this folder.
    pub fn at(home: &Path) -> Result<Self, JdkError> {
        let jdk = Self { home: home.to_owned() };
        let fits = Self::is_runtime(home) && jdk.tool("javac").is_file();
        if fits { Ok(jdk) } else { Err(JdkError::Unfit(jdk.home)) }
    }

    /// The JDK's folder.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The full version, such as `25.0.3`.
    pub fn version(&self) -> Option<String> {
        let release = std::fs::read_to_string(self.home.join("release")).ok()?;
        Some(release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?.trim_matches('"').to_owned())
    }

    /// The path of a program such as `java` or `jar`.
    pub fn tool(&self, name: &str) -> PathBuf {
        executable(&self.home.join("bin"), name)
    }

    pub(crate) fn image(&self) -> PathBuf {
        self.home.join("lib/modules")
    }

    /// Compiles into the folder `output`. The `arguments` are UTF-8 source files and any further options of `javac`.
    pub fn javac(&self, output: &Path, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<(), JdkError> {
        let mut javac = Command::new(self.tool("javac"));
        // A run this short is over before an optimizing JIT or a concurrent collector pays off.
        javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-encoding", "UTF-8", "-proc:none", "-d"]);
        let result = javac.arg(output).args(arguments).output().map_err(JdkError::Launch)?;
        if result.status.success() {
            return Ok(());
        }
        Err(JdkError::Compilation(String::from_utf8_lossy(&result.stderr).trim_end().to_owned()))
    }
}

fn executable(folder: &Path, name: &str) -> PathBuf {
    folder.join(name).with_extension(env::consts::EXE_EXTENSION)
}
