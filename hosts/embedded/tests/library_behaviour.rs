//! Programs that exercise the class library print the same on the embedded VM as on the JDK.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use seaway_classfile::ClassPath;
use seaway_classfile::jdk::Jdk;
use seaway_embedded::{Mode, Options};
use tempfile::NamedTempFile;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
/// How many differing lines a failure shows.
const SHOWN_DIFFERENCES: usize = 20;

/// What a program leaves behind.
struct Run {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    status: i32,
}

fn data(name: &str) -> PathBuf {
    Path::new(PACKAGE).join("tests/library").join(name)
}

fn find_jdk() -> Jdk {
    Jdk::find().unwrap_or_else(|error| panic!("{error}"))
}

fn run_on_jdk(jdk: &Jdk, classes: &Path, main: &str) -> Run {
    let mut java = Command::new(jdk.tool("java"));
    java.args(["-Xint", "-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8", "-Duser.language=en", "-cp"]);
    // The launcher would announce these on standard error.
    java.env_remove("JAVA_TOOL_OPTIONS").env_remove("JDK_JAVA_OPTIONS").env_remove("_JAVA_OPTIONS");
    let output = java.arg(classes).arg(main).output().unwrap();
    Run { stdout: output.stdout, stderr: output.stderr, status: output.status.code().unwrap() }
}

fn run_embedded(mode: Mode, classes: &Path, main: &str) -> Run {
    let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
    let mut class_path = ClassPath::default();
    class_path.push_path(classes).unwrap();
    let mut options = Options::new(class_path);
    options.mode = mode;
    options.stdout = Box::new(stdout.reopen().unwrap());
    options.stderr = Box::new(stderr.reopen().unwrap());
    let status = seaway_embedded::run(options, main, &[]).unwrap().status;
    Run { stdout: fs::read(stdout).unwrap(), stderr: fs::read(stderr).unwrap(), status }
}

fn assert_same_text(what: &str, actual: &[u8], expected: &[u8]) {
    let (actual, expected) = (str::from_utf8(actual).unwrap(), str::from_utf8(expected).unwrap());
    let differences: Vec<_> = (actual.lines().zip(expected.lines()))
        .filter(|(ours, theirs)| ours != theirs)
        .take(SHOWN_DIFFERENCES)
        .map(|(ours, theirs)| format!("embedded: {ours}\n     JDK: {theirs}\n"))
        .collect();
    assert!(differences.is_empty(), "{what} differs:\n{}", differences.concat());
    assert_eq!(actual.len(), expected.len(), "{what} has another length, and ends in {:?}", actual.lines().last());
}

fn assert_behaves_as_on_jdk(jdk: &Jdk, sources: &[PathBuf], main: &str, status: i32) {
    let classes = tempfile::tempdir().unwrap();
    jdk.javac(classes.path(), sources).unwrap_or_else(|error| panic!("{error}"));
    let expected = run_on_jdk(jdk, classes.path(), main);
    assert_eq!(expected.status, status, "on the JDK: {}", String::from_utf8_lossy(&expected.stderr));
    for mode in [Mode::Interpret, Mode::Mixed, Mode::Compile] {
        let actual = run_embedded(mode, classes.path(), main);
        assert_same_text(&format!("standard error in mode {mode:?}"), &actual.stderr, &expected.stderr);
        assert_same_text(&format!("standard output in mode {mode:?}"), &actual.stdout, &expected.stdout);
        assert_eq!(actual.status, status, "exit status in mode {mode:?}");
    }
}

fn check_program(main: &str, status: i32) {
    assert_behaves_as_on_jdk(&find_jdk(), &[data(&format!("programs/{main}.java"))], main, status);
}

#[test]
fn public_methods_on_edge_values() {
    let jdk = find_jdk();
    let folder = tempfile::tempdir().unwrap();
    let sweep = folder.path().join("Sweep.java");
    let jar = Path::new(PACKAGE).join("library/library.jar");
    let writer = Command::new(jdk.tool("java")).args([&data("sweep/SweepWriter.java"), &jar, &sweep]).status();
    assert!(writer.unwrap().success());
    assert_behaves_as_on_jdk(&jdk, &[sweep, data("sweep/Trial.java"), data("sweep/Samples.java")], "Sweep", 0);
}

#[test]
fn floating_point_text() {
    check_program("FloatText", 0);
}

#[test]
fn characters_and_printing() {
    check_program("Characters", 0);
}

#[test]
fn sorting_and_comparators() {
    check_program("Sorting", 0);
}

#[test]
fn throwables_and_an_uncaught_exception() {
    check_program("Throwables", 1);
}

#[test]
fn language_support_and_exit() {
    check_program("LanguageSupport", 3);
}

#[test]
fn first_use_on_a_full_stack() {
    check_program("FirstUseOnFullStack", 0);
}
