//! What a team brings along: its shell, a debugger, an agent and a profiler. And the log, to see what happened.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Ended, Folder, JDK, finish, repository};

const SEAWAY: &str = env!("CARGO_BIN_EXE_seaway");

static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("watched");
    let sources = ["Watched", "Debugger"].map(|name| repository(&format!("cli/tests/cli/{name}.java")));
    finish(Command::new(JDK.tool("javac")).args(["-g", "-d"]).arg(&folder).args(sources)).success();
    folder
});

fn seaway(folder: &Folder, arguments: &str) -> Ended {
    finish(folder.command(arguments).env("CLASSPATH", &*CLASSES))
}

/// The number of the line of `Watched.java` that ends in this comment.
fn line(comment: &str) -> usize {
    let source = fs::read_to_string(repository("cli/tests/cli/Watched.java")).unwrap();
    source.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap() + 1
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(text.lines().any(|line| parts.iter().all(|part| line.contains(part))), "no line has {parts:?} in\n{text}");
}

#[track_caller]
fn assert_inlined(folder: &Folder, callee: &str, caller: &str) {
    let explained = folder.seaway(&format!("explain log {callee}")).success();
    assert_has(&explained, &[&format!("  inlined at {caller}(")]);
}

#[test]
fn a_debugger_breaks_reads_locals_pops_frames_and_hears_exceptions() {
    let folder = Folder::new();
    let mut debugger = folder.program(JDK.tool("java"));
    debugger.args(["Debugger", SEAWAY, "--verify", "--log", "log", "java"]).env("CLASSPATH", &*CLASSES);
    let expected = [
        "inner round=70 divisor=0 unused=210 point=71 overwritten=-5 i=0",
        "outer round=70 divisor=0 twice=140",
        &format!("thrown at Watched:{}", line("division")),
        "inner round=70 divisor=0",
        "72 after 2\n72 after 1\n72 after 1\n",
    ];
    assert_eq!(finish(&mut debugger).success(), expected.join("\n"));
    assert_inlined(&folder, "Watched::inner", "Watched::outer");
}

#[test]
fn an_agent_retransforms_a_class_that_was_inlined() {
    let folder = Folder::new();
    folder.write("manifest", "Premain-Class: Watched\nCan-Retransform-Classes: true\n");
    finish(folder.program(JDK.tool("jar")).args(["cfm", "agent.jar", "manifest"])).success();
    assert_eq!(
        seaway(&folder, "--log log java -Xbatch -javaagent:agent.jar Watched retransformed").success(),
        "new word\n"
    );
    assert_inlined(&folder, "Watched$Greeter::word", "Watched::greet");
}

#[test]
fn the_flight_recorder_puts_an_inlined_loop_on_its_own_line() {
    let flags = "-Xbatch -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints";
    let samples = seaway(&Folder::new(), &format!("--only Watched::* java {flags} Watched profiled")).success();
    let place = format!("scramble:{} ", line("scrambling"));
    assert!(10 * samples.matches(&place).count() > 8 * samples.lines().count(), "{samples}");
    assert_has(&samples, &[&place, "Inlined"]);
}

#[test]
fn every_java_of_the_shell_uses_seaway_and_writes_its_own_files() {
    let folder = Folder::new();
    let script = r#"export JAVA_TOOL_OPTIONS='-Dmine="a b"'
        eval "$("$0" --stats "it's %p.json" env)"; first=$JAVA_TOOL_OPTIONS$_JAVA_OPTIONS
        eval "$("$0" env)"; [ "$first" = "$JAVA_TOOL_OPTIONS$_JAVA_OPTIONS" ] || exit 1
        "$1" -Xbatch Logged && "$1" -Xbatch -XshowSettings:properties Logged"#;
    let ended =
        finish(folder.program("sh").args(["-c", script, SEAWAY]).arg(JDK.tool("java")).env("CLASSPATH", &*CLASSES));
    assert_has(&ended.stderr, &["mine = a b"]);
    assert_eq!(ended.success(), "caught\ncaught\n");
    let names = folder.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let compiled = names.filter(|name| name.starts_with("it's ")).map(|name| folder.json(&name)["compiled"] != 0);
    assert_eq!(compiled.collect::<Vec<_>>(), [true, true]);
}

#[test]
fn the_log_explains_a_method_line_by_line() {
    for command in ["java -Xbatch".into(), format!("run -cp {}", shlex::try_quote(CLASSES.to_str().unwrap()).unwrap())]
    {
        let folder = Folder::new();
        assert_eq!(seaway(&folder, &format!("--log log {command} Logged")).success(), "caught\n");
        let overview = folder.seaway("explain log").success();
        assert_has(&overview, &[" ms  Logged::work([II)I"]);
        assert_has(&overview, &[&format!("range_check at Logged::work([II)I line {}", line("check"))]);
        assert_has(&overview, &["Bail-outs: none"]);
        let work = folder.seaway("explain log Logged::work").success();
        for (comment, remark) in [
            ("escape", "escapes at Logged::work"),
            ("vector", "  vectorized"),
            ("check", "inlined Logged::helper(I)I"),
            ("check", "failed speculation: range_check"),
        ] {
            assert_has(&work, &[&format!("line {} ", line(comment)), remark]);
        }
    }
}

#[test]
fn an_excluded_method_is_neither_compiled_nor_inlined() {
    let folder = Folder::new();
    seaway(&folder, "--log log --exclude Logged::helper java -Xbatch Logged").success();
    let helper = folder.seaway("explain log Logged::helper").success();
    assert!(helper.lines().skip(1).all(|row| row.starts_with("  not inlined at Logged::work")), "{helper}");
}

#[test]
fn a_log_is_read_after_a_kill_and_as_editors_save_it() {
    let folder = Folder::with_demo();
    folder.seaway("--log log run demo.jar").success();
    let (log, expected) = (fs::read_to_string(folder.path("log")).unwrap(), folder.seaway("explain log").success());
    folder.write("saved", format!("\u{feff}{}", log.replace('\n', "\r\n\r\n")));
    assert_eq!(folder.seaway("explain saved").success(), expected);
    folder.write("cut", format!("{log}{}", &log[..40]));
    let ended = folder.seaway("explain cut");
    assert_has(&ended.stderr, &["cut short or damaged: 1"]);
    assert_eq!(ended.success(), expected);
    folder.write("joined", format!("{}{log}", &log[..40]));
    assert_eq!(folder.seaway("explain joined").success(), expected);
    assert_has(&folder.seaway("--log demo.jar run demo.jar").stderr, &["something else than a log"]);
    folder.write("odd", log.replace("Demo::", "Demo\\u001b[2J\\n::"));
    assert_has(&folder.seaway("explain odd").success(), &["Demo\\u{1b}[2J\\n::"]);
    for (arguments, message) in
        [("demo.jar", "not what --log writes"), ("gone", "cannot read gone"), ("log No::such", "matches")]
    {
        let ended = folder.seaway(&format!("explain {arguments}"));
        assert!(ended.status == Some(1) && ended.stderr.contains(message), "{ended:?}");
    }
}

#[test]
fn the_manuals_commands_explain_the_demo() {
    assert_has(&Folder::with_demo().run_examples("docs/troubleshooting.md"), &["line ", "inlined Demo"]);
}

#[test]
fn a_log_that_cannot_be_written_leaves_the_other_options_in_force() {
    let folder = Folder::with_demo();
    let script =
        r#"eval "$("$0" --log demo.jar/log --exclude Logged::work --print-compilation env --)"; "$1" -Xbatch Logged"#;
    let ended =
        finish(folder.program("sh").args(["-c", script, SEAWAY]).arg(JDK.tool("java")).env("CLASSPATH", &*CLASSES));
    assert_has(&ended.stderr, &["--log is ignored"]);
    assert_has(&ended.stderr, &["Logged::work", "the options exclude it"]);
}

#[test]
fn after_env_the_launcher_still_falls_back_to_c2() {
    let script = r#"eval "$("$0" env)"; "$0" java -XX:+PreserveFramePointer -XX:+PrintFlagsFinal -version"#;
    let flags = finish(Folder::new().program("sh").args(["-c", script, SEAWAY])).success();
    assert!(!flags.lines().any(|flag| flag.contains(" UseJVMCICompiler ") && flag.contains("true")), "{flags}");
}

#[test]
fn code_that_the_vm_rejects_is_among_the_bail_outs() {
    let folder = Folder::new();
    let limit = "-XX:+UnlockExperimentalVMOptions -XX:JVMCINMethodSizeLimit=400";
    seaway(&folder, &format!("--log new/log java -Xbatch {limit} Logged")).success();
    assert_has(&folder.seaway("explain new/log").success(), &["Logged::", "was not installed"]);
}
