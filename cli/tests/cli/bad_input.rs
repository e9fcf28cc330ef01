//! Bad input gets one clear message and a status that is not 0.

use std::fs;

use crate::support::{Folder, finish};

const MAIN: &str = ".class T, .method public static main ([Ljava/lang/String;)V";

#[track_caller]
fn refuses(folder: &Folder, arguments: &str, problem: &str) {
    let ended = folder.seaway(arguments);
    let is_one_message = ended.stderr.starts_with("seaway: ") && ended.stderr.lines().count() == 1;
    assert!(ended.status == Some(1) && is_one_message && ended.stderr.contains(problem), "{arguments}: {ended:?}");
    assert_eq!(ended.stdout, "");
}

#[track_caller]
fn refuses_class(folder: &Folder, problem: &str) {
    for command in ["run T", "run T.class", "compile T.class", "compile ."] {
        refuses(folder, command, problem);
    }
}

#[test]
fn damaged_classes() {
    let folder = Folder::new();
    folder.assemble("T.class", &format!("{MAIN}, return, .end"));
    let whole = fs::read(folder.path("T.class")).unwrap();
    let changed = |at: usize, byte| [&whole[..at], &[byte], &whole[at + 1..]].concat();
    for (bytes, problem) in [
        (Vec::new(), "truncated"),
        (whole[..whole.len() / 2].to_vec(), "truncated"),
        (changed(0, 0), "0xCAFEBABE"),
        (changed(7, 99), "version 99.0"),
        (changed(10, 2), "tag 2"),
    ] {
        folder.write("T.class", bytes);
        refuses_class(&folder, problem);
    }
}

#[test]
fn unsound_classes() {
    let folder = Folder::new();
    folder.assemble("T.class", &format!("{MAIN}, iconst_1, arraylength, return, .end"));
    refuses_class(&folder, "at bci 1: expected an array");
    folder.assemble("T.class", &format!(".super Gone, {MAIN}, return, .end"));
    refuses_class(&folder, "Gone");
    folder.assemble("T.class", ".class Other");
    refuses(&folder, "run T", "Other");
    refuses(&folder, "compile .", "Other");
}

#[test]
fn broken_jars() {
    let folder = Folder::with_demo();
    let jar = fs::read(folder.path("demo.jar")).unwrap();
    folder.write("half.jar", &jar[..jar.len() / 2]);
    for command in ["run half.jar", "run -cp half.jar Demo", "compile half.jar", "compile demo.jar -cp half.jar"] {
        refuses(&folder, command, "half.jar");
    }
    folder.write("empty.jar", [&b"PK\x05\x06"[..], &[0; 18]].concat());
    refuses(&folder, "run empty.jar", "no Main-Class");
    refuses(&folder, "compile empty.jar", "no method");
}

#[test]
fn missing_things() {
    let folder = Folder::with_demo();
    folder.assemble("T.class", ".class T");
    refuses(&folder, "run T", "no main method");
    for name in ["Gone", "Gone.class", "Gone.java", "Gone.jar", "Gone.ir"] {
        refuses(&folder, &format!("run {name}"), "Gone");
        refuses(&folder, &format!("compile {name}"), "Gone");
    }
    refuses(&folder, "test Gone.ir", "Gone");
    refuses(&folder, "compile jrt:/java.none", "no module");
    refuses(&folder, "compile demo.jar --method Demo::gone", "no method");
    refuses(&folder, "--jdk . run Demo.java", "not a JDK 25");
    refuses(&folder, "--stats gone/s.json run demo.jar", "cannot write gone/s.json");
    refuses(&folder, "compile demo.jar -o gone/summary", "cannot write gone/summary");
}

#[test]
fn statistics_are_written_although_the_work_fails() {
    for command in ["run Gone", "compile Gone.jar"] {
        let folder = Folder::new();
        refuses(&folder, &format!("--stats s.json {command}"), "Gone");
        assert_eq!(folder.json("s.json")["compiled"], 0);
    }
}

#[test]
fn broken_text() {
    let folder = Folder::new();
    folder.write("bad.ir", "\n\n!");
    refuses(&folder, "compile bad.ir", "bad.ir:3:");
    let ended = folder.seaway("test .");
    assert!(ended.status == Some(1) && ended.stdout.ends_with("0 passed, 1 failed\n"), "{ended:?}");
    folder.write("Bad.java", "class Bad { int }");
    let ended = folder.seaway("run Bad.java");
    assert!(ended.status == Some(1) && ended.stderr.contains("Bad.java:1: error"), "{ended:?}");
}

#[test]
fn impossible_options() {
    let folder = Folder::with_demo();
    refuses(&folder, "--disable nothing run demo.jar", "no phase named `nothing`");
    refuses(&folder, "--disable parse run demo.jar", "cannot be disabled");
    refuses(&folder, "compile demo.jar --after nothing", "no phase named `nothing`");
    refuses(&folder, "compile demo.jar --after parse --emit asm", "before there is machine code");
    refuses(&folder, "run -Xmx1k demo.jar", "between 1 MiB and 1 TiB");
}

#[test]
fn malformed_options() {
    let folder = Folder::with_demo();
    let malformed = ["--fast", "--mode quick", "-Xmx", "-Xmx9999999999t", "--collect-every 0", "--only ::"];
    let from_arguments = malformed.map(|options| folder.seaway(&format!("run {options} demo.jar")));
    let from_environment = ["--fast", "'"].map(|options| finish(folder.command("env").env("SEAWAY_OPTIONS", options)));
    for ended in from_arguments.iter().chain(&from_environment) {
        assert!(ended.status == Some(2) && ended.stderr.starts_with("error: "), "{ended:?}");
    }
}

#[test]
fn a_closed_pipe() {
    let folder = Folder::with_demo();
    for (arguments, status) in [("env", 141), ("compile demo.jar --emit asm", 141), ("run demo.jar", 0)] {
        let (_, writer) = std::io::pipe().unwrap();
        let ended = folder.command(arguments).stdout(writer).output().unwrap();
        assert_eq!((ended.status.code(), &*ended.stderr), (Some(status), &[][..]), "{arguments}");
    }
}
