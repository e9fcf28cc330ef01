//! Finding classes in folders, jars and the JDK.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use seaway_classfile::jdk::{Jdk, JdkError};
use seaway_classfile::{ClassPath, Jar, MAX_CLASS_BYTES, Source};
use zip::write::SimpleFileOptions;

use crate::support::{IMAGE, JDK};

const MANIFEST: &str = "META-INF/MANIFEST.MF";

fn jar(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in entries {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

fn text(path: &ClassPath, class: &str) -> Option<String> {
    path.find(class).unwrap().map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn entries_are_searched_in_order() {
    let root = tempfile::tempdir().unwrap();
    let at = |path| root.path().join(path);
    write(&at("classes/p/A.class"), "folder");
    write(&at("Outside.class"), "outside");
    write(&at("lib/a.jar"), jar(&[("p/A.class", "jar"), ("B.class", "a")]));
    write(&at("lib/b.JAR"), jar(&[("B.class", "b"), ("C.class", "b")]));
    write(&at("lib/notes.txt"), "no jar");
    let mut path = ClassPath::default();
    path.push_list(std::env::join_paths(["missing", "classes", "lib/*"].map(at)).unwrap()).unwrap();
    assert_eq!(["p/A", "B", "C"].map(|class| text(&path, class).unwrap()), ["folder", "a", "b"]);
    for absent in ["D", "../Outside", at("Outside").to_str().unwrap(), ""] {
        assert_eq!(text(&path, absent), None);
    }
    assert_eq!(Source::open(&at("classes")).unwrap().list().unwrap(), ["p/A"]);
}

#[test]
fn manifests_lead_to_further_entries() {
    let root = tempfile::tempdir().unwrap();
    let manifest =
        "main-class: app.Ma\r\n in\r\nClass-Path: my%20lib/b.jar  gone.jar\r\n\r\nName: x\r\nMain-Class: No\r\n";
    write(&root.path().join("a.jar"), jar(&[(MANIFEST, manifest)]));
    write(&root.path().join("my lib/b.jar"), jar(&[(MANIFEST, "Class-Path: ../a.jar more/\n")]));
    write(&root.path().join("my lib/more/C.class"), "found");
    let mut path = ClassPath::default();
    path.push_path(&root.path().join("a.jar")).unwrap();
    assert_eq!(text(&path, "C").as_deref(), Some("found"));
    assert_eq!(Jar::open(&root.path().join("a.jar")).unwrap().manifest().main_class.as_deref(), Some("app/Main"));
}

#[test]
fn a_multi_release_jar_gives_the_newest_class_that_applies() {
    for (manifest, expected) in [("Multi-Release: true\n", "21"), ("", "base")] {
        let bytes = jar(&[
            (MANIFEST, manifest),
            ("META-INF/versions/21/A.class", "21"),
            ("META-INF/versions/26/A.class", "26"),
            ("META-INF/versions/9/A.class", "9"),
            ("A.class", "base"),
            ("module-info.class", ""),
        ]);
        let source = Source::from(Jar::from_bytes("test", bytes).unwrap());
        assert_eq!(source.find("A").unwrap().unwrap(), expected.as_bytes());
        assert_eq!(source.list().unwrap(), ["A"]);
    }
}

#[test]
fn damaged_jars_get_an_error() {
    let content = "a class ".repeat(20);
    let whole = jar(&[(MANIFEST, "Main-Class: A\n"), ("A.class", &content)]);
    let read = |bytes: Vec<u8>| Source::from(Jar::from_bytes("test", bytes)?).find("A");
    for at in 0..whole.len() {
        assert!(read(whole[..at].to_vec()).is_err());
        let mut flipped = whole.clone();
        flipped[at] ^= 0x41;
        assert!(read(flipped).ok().flatten().is_none_or(|bytes| bytes == content.as_bytes()));
    }
}

#[test]
fn an_oversized_class_is_refused() {
    let bomb = jar(&[("A.class", &"\0".repeat(MAX_CLASS_BYTES as usize + 1))]);
    let error = Source::from(Jar::from_bytes("bomb.jar", bomb).unwrap()).find("A").unwrap_err();
    assert!(error.to_string().ends_with("larger than the limit of 64 MiB"), "{error}");
}

#[test]
fn a_module_has_only_its_own_classes() {
    let sql = IMAGE.module("java.sql").unwrap();
    assert!(sql.find("java/sql/Driver").unwrap().is_some() && sql.find("java/lang/Object").unwrap().is_none());
    assert!(sql.list().unwrap().iter().all(|class| class.contains("/sql/")));
    assert!(IMAGE.module("java.none").is_none());
}

#[test]
fn a_wrong_jdk_and_a_wrong_source_are_reported() {
    let folder = tempfile::tempdir().unwrap();
    std::assert_matches!(Jdk::at(folder.path()), Err(JdkError::Unfit(_)));
    let source = folder.path().join("A.java");
    write(&source, "class A { int }");
    assert!(JDK.javac(folder.path(), [source]).unwrap_err().to_string().contains("A.java:1"));
}
