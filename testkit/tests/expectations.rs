//! Each form of expectation fails when it should, and says why.

use std::fs;

use seaway::pipeline::{Phase, Pipeline};
use seaway_testkit::{Dumped, Passed, Runner};

const SCALED: &str = "graph f(x: int, y: int): int\n a = Mul y, 4\n b = Sub x, a\n Return b\n";

/// Directives with `;;` between them.
fn directives(list: &str) -> String {
    list.split(";;").map(|directive| format!("//> {directive}\n")).collect()
}

#[track_caller]
fn assert_reports(name: &str, input: &str, cases: &[(&str, &str)]) {
    for (list, start) in cases {
        let outcome = Runner::default().run_text(name, &(input.to_owned() + &directives(list)));
        let report = outcome.map_or_else(|failure| failure.to_string(), |()| format!("{name}:ok"));
        assert!(report.starts_with(&format!("{name}:{start}")), "{list}\ngave {report}");
    }
}

#[test]
fn counts_can_forbid_and_be_relative() {
    let cases = [
        ("after gvn: no Mul, Shl = before + 1, Mul<before, no Guard(null_check)", "ok"),
        ("after gvn: no Shl", "5: after gvn: expected Shl = 0, found 1\n"),
        ("after gvn: no Mull", "5: there is no op named `Mull`; did you mean `Mul`?"),
        (
            "after gvn: no Guard(null_check, range_check)",
            "5: after gvn: expected Guard(null_check range_check) = 0, but",
        ),
        ("after gvn: no Guard(nul_check)", "5: after gvn: expected Guard(nul_check) = 0, but no phase has"),
        ("after gvn: Sub = before - 1", "5: after gvn: expected Sub = before - 1, found 1, and 1 before"),
        ("after gvn: Sub = befor", "5: expected an op"),
        ("after parse: Sub = before", "5: after parse: expected Sub = before, but the first phase has no"),
        ("isa avx;; after gvn: no Mul", "5: there is no instruction set named `avx`; did you mean `avx2`?"),
        ("passes gnv;; after gvn: no Mul", "5: there is no phase named `gnv`; did you mean `gvn`?"),
    ];
    assert_reports("t.ir", SCALED, &cases);
}

#[test]
fn lines_match_in_order() {
    let cases = [
        ("match gvn;; check $p = Parameter;; next State;; check Shl $p,2", "ok"),
        ("match gvn;; not Return;; check Sub;; not Shl", "ok"),
        ("match gvn;; check Sub;; check Shl", "7: after gvn: expected `Shl` below the marked line, found none"),
        ("match gvn;; check Shl;; next Return", "7: after gvn: expected `Return` next, found `%"),
        (
            "match gvn;; check $a = Shl;; check Return $a",
            "7: after gvn: expected `Return $a` below the marked line, found none, with $a = %",
        ),
        ("match gvn;; check Sub $a, $a", "6: after gvn: expected `Sub $a, $a`, found no such line"),
        ("match gvn;; check Su", "6: after gvn: expected `Su`, found no such line"),
        ("match gvn;; check Shl;; not Sub;; check Return", "7: after gvn: expected no `Sub`, found `%"),
        ("match gvn;; not Mull", "6: after gvn: there is no word named `Mull`; did you mean `Mul`?"),
        ("match gvn;; check $low = Shl;; not Return $lwo", "7: there is no capture above named `$lwo`; did you mean"),
        ("match code;; not imul;; check sub", "ok"),
        ("match code;; not imull", "6: in the code: there is no word named `imull`; did you mean `imul`?"),
        ("match code;; not ret", "6: in the code: expected no `ret`, found `ret`"),
        ("passes gvn;; match code;; not imul", "6: in the code: these phases emit no code"),
        ("match cod;; check ret", "5: there is no phase named `cod`; did you mean `code`?"),
        ("match gvn", "5: `match` needs a `check` or a `not`"),
        ("match gvn;; check ...", "6: expected some text"),
        ("match gvn;; next Sub", "6: `next` must follow `check`"),
        ("check Sub", "5: `check` must follow `match"),
        ("exact gvn;; | graph Test::g", "6: after gvn: expected `graph Test::g`, found `graph Test::f`; `--bless`"),
        ("| graph Test::f", "5: a line of output must stand right below `exact`"),
    ];
    assert_reports("t.ir", SCALED, &cases);
}

#[test]
fn a_misspelled_decision_never_passes() {
    let cases = [
        ("decided eliminated (does not escape) = 1", "ok"),
        ("decided eliminated = 0", "5: expected the decision eliminated = 0, found 1\n    @0:0 eliminated (the"),
        (
            "decided eliminatd",
            "5: expected the decision eliminatd >= 1, found 0: there is no decision named `eliminatd`; did you mean `eliminated`?",
        ),
        ("decided eliminatd = 0", "5: expected the decision eliminatd = 0, but only a decision that this test makes"),
        ("decided eliminated (nver) < 1", "5: expected the decision eliminated (nver) < 1, but only"),
        ("decided", "5: expected `WHAT"),
    ];
    assert_reports("t.ir", "class C\ngraph f()\n Allocate(C)\n Return\n", &cases);
}

#[test]
fn bytecode_takes_passes_profiles_and_arrays() {
    let class =
        ".class T\n.method static f ([[J)[[J\n aload_0\n ifnull end\n end: aload_0\n areturn\n.end\n//> method T::f\n";
    let cases = [
        ("run [[1L, 2L], [3L; 2], [-1..1], [], null] => [[1, 2], [3, 3], [-1, 0], [], null]", "ok"),
        ("run [[1]] => null", "9: `[[1]]` does not fit its `ref`"),
        ("run [[1L; -1]] => null", "9: `[[1L; -1]]` does not fit"),
        ("passes assign_states, gvn;; after gvn: no Mul;; run null => null", "ok"),
        (
            "passes gvn;; after emit: no Mul;; run null => null",
            "10: after emit: expected Mul = 0, but that phase did not",
        ),
        ("profile branch 1: 5, 0;; run [] => trap unreached then []", "ok"),
        ("profile branch 2: 1, 1;; run [] => []", "9: there is no branch 2: they count from 1, and the method has 1"),
        ("profile branch 1: 1;; run [] => []", "9: this branch needs 2 counts"),
        ("profile brnch 1: 1, 1;; run [] => []", "9: there is no sort of site named `brnch`; did you mean `branch`?"),
    ];
    assert_reports("t.jasm", class, &cases);
}

#[test]
fn a_phase_of_the_user_is_suggested() {
    let phase = Phase { name: "idle", summary: "", needs: &[], optional: true, run: |_| Ok(()) };
    let runner = Runner::new(Pipeline::default().with_after("gvn", phase).unwrap());
    let failure = runner.run_text("t.ir", &format!("{SCALED}//> after idel: no Mul")).unwrap_err();
    assert_eq!(failure.to_string(), "t.ir:5: there is no phase named `idel`; did you mean `idle`?");
}

#[test]
fn blessing_changes_only_the_output() {
    let folder = tempfile::tempdir().unwrap();
    let (path, runner) = (folder.path().join("t.ir"), Runner::default().blessing(true));
    let head = "\u{feff}graph f()  \r\n\tReturn\n\t//> exact gvn // Why. \r\n";
    let output =
        "\t//> | graph Test::f\r\n\t//> | b0: Start state=%1\r\n\t//> |   %1 = State(0)\r\n\t//> |   %2 = Return\r\n";
    for (old, new) in [
        (format!("{head}//> | stale\n// End."), format!("{head}{output}// End.")),
        (format!("{head}//> | stale"), format!("{head}{}", output.trim_end())),
        (head.into(), format!("{head}{output}")),
    ] {
        fs::write(&path, old).unwrap();
        assert_eq!(runner.run_file(&path).unwrap(), Passed::Blessed);
        assert_eq!(fs::read_to_string(&path).unwrap(), new);
        assert_eq!(runner.run_file(&path).unwrap(), Passed::Unchanged);
    }
    let faulty = format!("{head}//> run => 1");
    fs::write(&path, &faulty).unwrap();
    assert!(runner.run_file(&path).is_err());
    assert_eq!((fs::read_to_string(&path).unwrap(), folder.path().read_dir().unwrap().count()), (faulty, 1));
}

#[test]
fn exact_output_survives_renumbering() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.ir");
    fs::write(&path, format!("{SCALED}//> exact gvn\n//> exact code\n")).unwrap();
    Runner::default().blessing(true).run_file(&path).unwrap();
    let blessed = fs::read_to_string(&path).unwrap();
    assert!(blessed.contains("%4 = Shl %2, 2") && blessed.contains("//> |   ret"), "{blessed}");
    Runner::default().run_text("t.ir", &blessed.replace(" a = Mul", " unused = Abs x\n a = Mul")).unwrap();
}

#[test]
fn java_files_that_share_a_compiler_stay_apart() {
    let folder = tempfile::tempdir().unwrap();
    let source = |value: &str, expected| {
        format!("class T {{ static int f() {{ return {value}; }} }}\n//> method T::f\n//> run => {expected}")
    };
    let files = ["a.java", "b.JAVA", "c.java"].map(|name| folder.path().join(name));
    for (file, text) in files.iter().zip([source("1", 1), source("2", 2), source("none", 3)]) {
        fs::write(file, text).unwrap();
    }
    let runner = Runner::default().expecting(&files);
    files[..2].iter().for_each(|file| assert_eq!(runner.run_file(file).unwrap(), Passed::Unchanged));
    let report = runner.run_file(&files[2]).unwrap_err().to_string();
    assert!(report.contains(&format!("{}:1: error", files[2].display())), "{report}");
    let report = runner.with_jdk(folder.path()).run_file(&files[0]).unwrap_err().to_string();
    assert!(report.ends_with("is not a JDK 25"), "{report}");
}

#[test]
fn the_dumps_of_failures_or_of_all_cases_are_written() {
    let graphs = format!("{SCALED}//> after gvn: no Mul\ngraph g()\n Return\n//> run => 1");
    let class = ".class T\n.method static f ()V\n return\n.end\n//> method T::f\n//> run => void";
    for (cases, written) in [(Dumped::Failures, [false, true, false]), (Dumped::All, [true; 3])] {
        let folder = tempfile::tempdir().unwrap();
        let runner = Runner::default().dumping(folder.path(), cases);
        let report = runner.run_text("../a/t.ir", &graphs).unwrap_err().to_string();
        runner.run_text("t.jasm", class).unwrap();
        let files = ["a/t.ir.1.html", "a/t.ir.6.html", "t.jasm.5.html"].map(|name| folder.path().join(name));
        assert!(report.ends_with(&format!("t.ir:6: its dump is {}", files[1].display())), "{report}");
        assert_eq!(files.map(|file| file.is_file()), written);
    }
}
