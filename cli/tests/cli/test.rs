//! `seaway test`.

use crate::support::{Folder, repository};

const GRAPH: &str = "graph f(x: int): int\n r = Mul x, 2\n Return r\n";

#[test]
fn files_are_reported_in_order_blessed_and_dumped() {
    let folder = Folder::new();
    folder.write("t/a.java", "class A { static int f() { return 1; } }\n//> method A::f\n//> run => 1");
    folder.write("t/b.ir", format!("{GRAPH}//> exact gvn\n"));
    folder.write("t/c.ir", format!("{GRAPH}//> after gvn: no Mul\n"));

    let failed = folder.seaway("test t --dump-dir dumps");
    assert_eq!(failed.status, Some(1));
    assert!(failed.stdout.starts_with("ok    t/a.java\nFAIL  t/b.ir\nt/b.ir:4: after gvn:"), "{}", failed.stdout);
    assert!(folder.path("dumps/t/b.ir.1.html").is_file() && !folder.path("dumps/t/c.ir.1.html").exists());

    let blessed = folder.seaway("test --bless t/b.ir t/c.ir").success();
    assert_eq!(blessed, "wrote t/b.ir\nok    t/c.ir\n2 passed, 0 failed\n");
    folder.seaway("test t/b.ir t/c.ir --dump-dir dumps --dump-all").success();
    assert!(folder.path("dumps/t/c.ir.1.html").is_file());
}

#[test]
fn a_wrong_option_is_one_clear_error() {
    let folder = Folder::new();
    folder.write("a.ir", format!("{GRAPH}//> run 1 => 2"));
    for (arguments, message) in [
        ("test a.ir --jdk nowhere", "nowhere is not a JDK 25"),
        ("--jdk nowhere test a.ir", "nowhere is not a JDK 25"),
        ("test a.ir --dump-all", "--dump-all needs --dump-dir"),
        ("compile a.ir --passes gnv", "did you mean `gvn`?"),
        ("compile a.ir --after emitt", "did you mean `emit`?"),
        ("compile a.ir --disable float_load", "did you mean `float_loads`?"),
    ] {
        let ended = folder.seaway(arguments);
        assert!(ended.status == Some(1) && ended.stderr.contains(message), "{arguments}: {ended:?}");
    }
}

#[test]
fn the_commands_of_the_manual_work() {
    let (folder, file) = (Folder::new(), "ir-tests/gvn/infer.ir");
    folder.write(file, std::fs::read(repository(file)).unwrap());
    assert_eq!(folder.run_examples("docs/testing.md"), format!("ok    {file}\n1 passed, 0 failed\n").repeat(3));
}
