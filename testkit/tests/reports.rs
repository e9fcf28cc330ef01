//! What the runner says of files that should fail, and that it accepts those that should not.

use std::path::PathBuf;

use seaway_testkit::{Runner, find_tests};

const TWICE: &str = "graph twice(x: int): int\n  r = Mul x, 2\n  Return r\n";

/// The report on a file with this name and text, with just the name for its path.
fn report(name: &str, text: &str) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    Runner::default()
        .run_file(&path)
        .map(drop)
        .map_err(|failure| failure.to_string().replace(&path.display().to_string(), name))
}

#[track_caller]
fn assert_fails(name: &str, text: &str, start: &str) -> String {
    let found = report(name, text).expect_err(text);
    assert!(found.starts_with(start), "{text}\ngave {found}");
    found
}

#[test]
fn each_sign_compares() {
    for (holds, fails) in
        [("= 1", "= 0"), ("!= 0", "!= 1"), ("< 2", "< 1"), ("<= 1", "<= 0"), ("> 0", "> 1"), (">=1", ">= 2")]
    {
        assert_eq!(report("t.ir", &format!("{TWICE}//> after gvn: Shl {holds}")), Ok(()));
        let message = format!("t.ir:4: after gvn: expected Shl {fails}, found 1\n");
        let found = assert_fails("t.ir", &format!("{TWICE}//> after gvn: Shl {fails}"), &message);
        assert!(found.contains("= Shl %1, 1"), "{found}");
    }
}

#[test]
fn a_wrong_result_shows_the_graph_and_the_code() {
    let text = format!("{TWICE}//> run 1 => 2\n//> run 2 => 5");
    let found = assert_fails("t.ir", &text, "t.ir:5: call (2): expected 5, found 4 (");
    assert!(found.contains("= Mul %1, 2") && found.contains("  ret"), "{found}");
}

#[test]
fn a_mistake_in_a_directive_is_never_a_pass() {
    for (directive, message) in [
        ("", "1: nothing is expected of this graph"),
        ("//> passes gvn", "1: nothing is expected of this graph"),
        ("//> afer gvn: Mul = 0", "4: there is no directive named `afer`; did you mean `after`?"),
        ("//> after gnv: Mul = 0", "4: there is no phase named `gnv`; did you mean `gvn`?"),
        ("//> after gvn: Mull = 0", "4: there is no op named `Mull`; did you mean `Mul`?"),
        ("//> after gvn: Mul", "4: expected an op, one of"),
        ("//> after gvn:", "4: expected an op, one of"),
        (
            "//> after gvn: Const(7) = 0",
            "4: after gvn: expected Const(7) = 0, but no phase has a node with those words",
        ),
        (
            "//> after float_loads: Mul = 0\n//> passes gvn",
            "4: after float_loads: expected Mul = 0, but that phase did not",
        ),
        ("//> run 1", "4: expected `run ARGUMENTS => RESULT`"),
        ("//> run 1, 2 => 2", "4: the number of arguments must be 1"),
        ("//> run 1L => 2", "4: `1L` does not fit its `int`"),
        ("//> run 1 => 2L", "4: call (1): expected 2L, found 2"),
        ("//> run 1 => trap null_check", "4: call (1): expected trap null_check, found 2"),
        ("  y = Abs x //> run 1 => 2", "4: `//>` must start its line"),
        ("  y = Abs z\n//> run 1 => 2", "4:11: there is no node or block named `z`"),
    ] {
        assert_fails("t.ir", &format!("{TWICE}{directive}"), &format!("t.ir:{message}"));
    }
    assert_fails("t.txt", TWICE, "t.txt: a test file ends in .ir, .java or .jasm");
}

#[test]
fn a_crash_fails_only_its_own_graph() {
    let wild = "graph wild(): int\n r = Load(raw int) 8L\n Return r\n//> run => 0\n";
    let found =
        assert_fails("t.ir", &format!("{wild}{TWICE}//> run 1 => 3"), "t.ir:4: call (): expected 0, found a crash");
    assert!(found.contains("t.ir:8: call (1): expected 3, found 2"), "{found}");
}

#[test]
fn a_graph_that_cannot_be_compiled_is_shown() {
    let text = "method f() static\ngraph f\n Deoptimize(unloaded)\n//> run => void";
    let found = assert_fails("t.ir", text, "t.ir:2: verification failed after assign_states: no valid state reaches");
    assert!(found.contains("= Deoptimize(unloaded none)"), "{found}");
}

#[test]
fn line_ends_marks_and_odd_names_change_nothing() {
    let text =
        format!("\u{feff}{TWICE}\t//> run\t4 =>\t8 // Twice four.\n//> after gvn: Mul = 0").replace('\n', " \r\n");
    assert_eq!(report("é -x.ir", &text), Ok(()));
}

#[test]
fn bytecode_is_judged_as_strictly() {
    let class = ".class p/T\n.method static half (D)D\n dload_0\n ldc2_w double 2\n ddiv\n dreturn\n.end\n";
    assert_eq!(report("t.jasm", &format!("{class}//> method p.T::half(D)D\n//> run -1.0 => -0.5")), Ok(()));
    for (directives, message) in [
        ("", " nothing is expected"),
        ("//> method p.T::hlaf", "8: there is no static method named `p.T::hlaf`; did you mean `p.T::half`?"),
        ("//> method p.T::half\n//> run 1.0 => 1.0", "9: call (1.0): expected 1.0, found 0.5"),
        ("//> method p.T::half\n//> after gvn: Mul = 1", "8: the method was never compiled"),
        ("//> method p.T::half\n//> warmup 1.0\n//> after gvn: Mul = 0", "10: after gvn: expected Mul = 0, found 1"),
    ] {
        assert_fails("t.jasm", &format!("{class}{directives}"), &format!("t.jasm:{message}"));
    }
}

#[test]
fn folders_are_searched_and_a_missing_path_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    std::fs::create_dir(at("deep.ir")).unwrap();
    for name in ["b.java", "a.ir", "deep.ir/c.jasm", "notes.md"] {
        std::fs::write(at(name), "").unwrap();
    }
    assert_eq!(find_tests(&[at("")]).unwrap(), ["a.ir", "b.java", "deep.ir/c.jasm"].map(at));
    let failure = find_tests(&[PathBuf::from("no/such/path")]).unwrap_err().to_string();
    assert!(failure.starts_with("no/such/path: "), "{failure}");
}

#[test]
fn array_arguments_nest_eight_deep() {
    let test = |depth: usize| {
        let (open, close) = ("[".repeat(depth), "]".repeat(depth));
        let method = format!(".method static f ({open}I)I\naload_0\narraylength\nireturn\n.end");
        report("t.jasm", &format!(".class T\n//> method T::f\n//> run {open}5{close} => 1\n{method}"))
    };
    assert_eq!(test(8), Ok(()));
    assert!(test(9).unwrap_err().starts_with("t.jasm:3: "));
}
