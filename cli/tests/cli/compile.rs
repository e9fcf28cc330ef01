//! `seaway compile`.

use std::fs;

use crate::support::Folder;

/// The words of the summary's line with this heading.
fn row<'a>(summary: &'a str, heading: &str) -> Vec<&'a str> {
    summary.lines().find_map(|line| line.strip_prefix(heading)).unwrap().split_whitespace().collect()
}

#[test]
fn all_of_java_base_compiles() {
    let checkers = if cfg!(feature = "full-matrix") { "--verify" } else { "" };
    let summary = Folder::new().seaway(&format!("{checkers} compile jrt:/java.base")).success();
    let number = |heading, word: usize| row(&summary, heading)[word].parse::<u64>().unwrap();
    assert!(number("methods", 0) > 60_000 && number("methods", 2) == 0, "{summary}");
    assert!(100 * number("bytecode", 0) >= 95 * number("bytecode", 2), "{summary}");
}

#[test]
fn the_collections_and_streams_pass_every_checker() {
    let summary = Folder::new().seaway("--verify compile jrt:/java.base --method 'java.util.*'").success();
    assert!(row(&summary, "methods")[0].parse::<u64>().unwrap() > 10_000, "{summary}");
}

#[test]
fn every_sort_of_input_gives_the_same_code() {
    let folder = Folder::with_demo();
    crate::support::JDK.javac(&folder.path("out"), [folder.path("Demo.java")]).unwrap();
    let emit = |input| folder.seaway(&format!("compile {input} --method Demo::countPrimes --emit asm")).success();
    let [jar, others @ ..] = ["demo.jar", "Demo.java", "out", "out/Demo.class"].map(emit);
    assert!(jar.contains("ret") && others.iter().all(|other| *other == jar), "{jar}{others:?}");
}

#[test]
fn emitted_ir_can_be_compiled_further() {
    let folder = Folder::with_demo();
    assert_eq!(
        folder.seaway("compile demo.jar --method '*Square::area' --after parse --emit ir -o a.ir").success(),
        ""
    );
    assert!(fs::read_to_string(folder.path("a.ir")).unwrap().contains("Square::area"));
    assert!(folder.seaway("--verify compile a.ir --emit asm").success().contains("imul"));
    assert_eq!(row(&folder.seaway("compile a.ir").success(), "methods"), ["1", "compiled,", "0", "failed"]);
}

#[test]
fn only_the_chosen_phases_run() {
    let folder = Folder::with_demo();
    folder.seaway("--stats s.json compile demo.jar --passes parse").success();
    assert_eq!(Vec::from_iter(folder.json("s.json")["phases"].as_object().unwrap().keys()), ["parse"]);
}

#[test]
fn missing_classes_are_named_until_they_are_on_the_class_path() {
    let folder = Folder::new();
    folder.assemble("app/T.class", ".class T, .method static f ()V, invokestatic p/Gone g ()V, return, .end");
    folder.assemble("lib/p/Gone.class", ".class public p/Gone, .method public static g ()V, return, .end");
    let ended = folder.seaway("compile app");
    assert_eq!((ended.status, &*ended.stderr), (Some(0), "seaway: classes not found: p.Gone\n"));
    let ended = folder.seaway("compile app -cp lib");
    assert_eq!((&*ended.stderr, &row(&ended.stdout, "bytecode")[..3]), ("", &["4", "of", "4"][..]));
}

#[test]
fn a_bail_out_is_listed_and_fails_only_compile() {
    let folder = Folder::new();
    let code = "aload_0, monitorenter, aload_0, arraylength, ifne done, aload_0, monitorexit, done: return";
    folder.assemble("T.class", &format!(".class T, .method public static main ([Ljava/lang/String;)V, {code}, .end"));
    let expected = serde_json::json!([{"method": "T::main([Ljava/lang/String;)V", "reason": "unbalanced locking"}]);
    for (command, status) in [("compile T.class", 1), ("run --mode compile T", 0)] {
        let ended = folder.seaway(&format!("--stats s.json {command}"));
        assert_eq!((ended.status, &folder.json("s.json")["bailouts"]), (Some(status), &expected), "{ended:?}");
    }
}

#[test]
fn methods_that_would_fill_the_memory_are_refused() {
    let folder = Folder::new();
    let branches = |count: usize| (0..count).map(|at| format!("iload_0, ifeq l{at}, l{at}:, ")).collect::<String>();
    for (code, reason) in [
        (format!(".limit locals 65535, {} return", "iload_0, putstatic T x I, ".repeat(12_000)), "frame slots"),
        (format!(".limit locals 65535, {} return", branches(1000)), "frame slots"),
    ] {
        folder.assemble("T.class", &format!(".class T, .field static x I, .method static f (I)V, {code}, .end"));
        let ended = folder.seaway("compile T.class");
        assert!(ended.status == Some(1) && ended.stderr.contains(&format!("too many {reason}")), "{ended:?}");
    }
}
