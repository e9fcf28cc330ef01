//! Compiled code in a real VM: redefinition, unloading, the VM's exceptions, contention, and compile commands.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Ended, Folder, JDK, finish, repository};

static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("top-tier");
    JDK.javac(&folder, [repository("cli/tests/cli/TopTier.java")]).unwrap();
    folder
});

/// Runs a program, and checks that `method` was compiled.
#[track_caller]
fn run(folder: &Folder, method: &str, arguments: &str) -> Ended {
    let options =
        format!("--verify --print-compilation --dump TopTier::{method} --dump-dir - java -Xbatch {arguments}");
    let ended = finish(folder.command(&options).env("CLASSPATH", &*CLASSES));
    let is_compiled = |line: &str| line.starts_with(&format!("TopTier::{method}(")) && line.contains(" compiled ");
    assert!(ended.stderr.lines().any(is_compiled), "{ended:?}");
    ended
}

#[test]
fn redefining_an_inlined_method_invalidates_its_caller() {
    let folder = Folder::new();
    folder.write("manifest", "Premain-Class: TopTier\nCan-Redefine-Classes: true\n");
    finish(Command::new(JDK.tool("jar")).args(["cfm", "agent.jar", "manifest"]).current_dir(folder.path(""))).success();
    assert_eq!(run(&folder, "greet", "-javaagent:agent.jar TopTier redefine").success(), "new word\n");
}

#[test]
fn compiled_code_keeps_no_class_loaded() {
    assert_eq!(run(&Folder::new(), "apply", "TopTier unload").success(), "unloaded 5\n");
}

#[test]
fn the_vms_exceptions_have_the_interpreters_messages() {
    let interpreted =
        finish(Command::new(JDK.tool("java")).args(["-Xint", "TopTier", "messages"]).env("CLASSPATH", &*CLASSES));
    let compiled = run(&Folder::new(), "fail", "TopTier messages");
    assert!(compiled.stderr.contains("new_exception"), "{compiled:?}");
    assert_eq!(compiled.success(), interpreted.success());
}

#[test]
fn contended_locks_exclude_platform_and_virtual_threads() {
    for layout in ["-XX:-UseCompactObjectHeaders", "-XX:+UseCompactObjectHeaders"] {
        assert_eq!(run(&Folder::new(), "count", &format!("{layout} TopTier contend")).success(), "1800000\n");
    }
}

#[test]
fn a_long_counted_loop_does_not_hold_up_a_collection() {
    for method in ["spin", "sweep"] {
        assert_eq!(run(&Folder::new(), method, &format!("TopTier {method}")).success(), "collected in the loop\n");
    }
}

#[test]
fn compile_commands_steer_inlining_and_keep_work_alive() {
    let facts = |commands: &str| {
        let dump =
            run(&Folder::new(), "directed", &format!("-XX:+UnlockExperimentalVMOptions {commands} TopTier directed"))
                .stderr;
        ["Call(TopTier::tiny", "Call(TopTier::large", "Sqrt"].map(|text| dump.contains(text))
    };
    assert_eq!(facts(""), [false, true, false]);
    let commands = ["dontinline,TopTier::tiny", "inline,TopTier::large", "blackhole,TopTier::sink"]
        .map(|command| format!("-XX:CompileCommand={command}"));
    assert_eq!(facts(&commands.join(" ")), [true, false, true]);
}
