//! The committed class library matches its sources, and what it offers matches the JDK that programs compile against.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use seaway_classfile::jdk::Jdk;

const LIBRARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/library");

/// Runs a Java source file in the library's folder, and returns what it printed.
fn run_source(arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let jdk = Jdk::find().unwrap_or_else(|error| panic!("{error}"));
    let output = Command::new(jdk.tool("java")).args(arguments).current_dir(LIBRARY).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Only the contents count, since the compressed bytes depend on the JDK's zlib.
fn entries(jar: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut archive = zip::ZipArchive::new(File::open(jar).unwrap()).unwrap();
    let mut entries = BTreeMap::new();
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).unwrap();
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        entry.read_to_end(entries.entry(name).or_default()).unwrap();
    }
    entries
}

fn assert_audit_finds_nothing(check: &str) {
    let faults = run_source(["../tests/library/Audit.java", check, "library.jar"]);
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn jar_is_built_from_the_sources() {
    let folder = tempfile::tempdir().unwrap();
    let jar = folder.path().join("library.jar");
    run_source([Path::new("Build.java"), &jar]);
    let (committed, rebuilt) = (entries(&Path::new(LIBRARY).join("library.jar")), entries(&jar));
    let stale = committed.keys().chain(rebuilt.keys()).find(|&name| committed.get(name) != rebuilt.get(name));
    assert_eq!(stale, None, "run `java Build.java library.jar` in {LIBRARY}");
}

#[test]
fn public_classes_and_members_match_the_jdk() {
    assert_audit_finds_nothing("api");
}

#[test]
fn library_uses_only_itself() {
    assert_audit_finds_nothing("links");
}
