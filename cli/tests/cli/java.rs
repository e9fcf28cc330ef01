//! `seaway java` as a launcher: what reaches the program and the compiler, and when Seaway stays out.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Ended, Folder, JDK, finish, repository};

static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("launched");
    JDK.javac(&folder, [repository("cli/tests/cli/Launched.java")]).unwrap();
    folder
});

/// A command that can find the class `Launched`.
fn command(folder: &Folder, arguments: &str) -> Command {
    let mut command = folder.command(arguments);
    command.env("CLASSPATH", &*CLASSES);
    command
}

fn seaway(folder: &Folder, arguments: &str) -> Ended {
    finish(&mut command(folder, arguments))
}

fn own_lines(ended: &Ended) -> Vec<&str> {
    ended.stderr.lines().filter(|line| line.starts_with("seaway: ")).collect()
}

/// Checks a run of `Launched flags`.
#[track_caller]
fn assert_plain_java(ended: Ended, reason: &str) {
    assert!(matches!(own_lines(&ended)[..], [line] if line.contains(reason)), "{reason}: {ended:?}");
    assert!(!ended.success().contains("JVMCILibPath"));
}

#[track_caller]
fn assert_on_seaway(ended: Ended) -> String {
    assert!(own_lines(&ended).is_empty() && ended.stdout.contains("JVMCILibPath"), "{ended:?}");
    ended.success()
}

#[test]
fn arguments_and_output_are_the_programs() {
    let folder = Folder::new();
    let ended = seaway(&folder, "java -Xbatch Launched echo -- -cp --help '' -Xmx1 -XX:+UseZGC @file java");
    assert_eq!(ended.stderr, "");
    assert_eq!(ended.success(), "echo|--|-cp|--help||-Xmx1|-XX:+UseZGC|@file|java\n");
    for arguments in ["", "--help", "--version", "-- Launched", "-XX:+NoSuchFlag", "Missing", "@missing"] {
        let ours = folder.seaway(&format!("java {arguments}"));
        let mut java = Command::new(JDK.tool("java"));
        let theirs = finish(java.args(arguments.split_whitespace()).current_dir(folder.path("")).env_clear());
        assert_eq!((ours.status, ours.stdout, ours.stderr), (theirs.status, theirs.stdout, theirs.stderr));
    }
}

#[test]
fn an_aot_cache_of_plain_java_is_used() {
    let folder = Folder::new();
    let jar = repository("examples/demo/demo.jar");
    let mut java = Command::new(JDK.tool("java"));
    finish(java.args(["-XX:AOTCacheOutput=demo.aot", "-jar"]).arg(&jar).current_dir(folder.path(""))).success();
    let expected = finish(Command::new(JDK.tool("java")).arg("-jar").arg(&jar)).success();
    let ended = finish(folder.command("java -XX:AOTMode=on -XX:AOTCache=demo.aot -jar").arg(&jar));
    assert!(own_lines(&ended).is_empty(), "{ended:?}");
    assert_eq!(ended.success(), expected);
}

#[test]
fn every_ending_has_its_status_and_statistics() {
    for (ending, status) in [("echo", 0), ("throw", 1), ("exit", 42), ("halt", 43), ("signal", 128 + 15)] {
        let folder = Folder::new();
        let ended = seaway(&folder, &format!("--stats s.json java -Xbatch Launched {ending}"));
        assert_eq!(ended.status, Some(status), "{ended:?}");
        let statistics = folder.json("s.json");
        assert!(statistics["compiled"] != 0 && statistics["code_bytes"] != 0, "{ending}: {statistics}");
    }
}

#[test]
fn options_reach_the_compiler() {
    let folder = Folder::new();
    let line = "--print-compilation --exclude '*::main' --stats 's s.json' --isa sse4.2 java -Xbatch Launched echo";
    let ended =
        finish(command(&folder, line).env("SEAWAY_OPTIONS", "--only 'Launched::*' --dump '*::hot' --dump-dir -"));
    let compiled: Vec<_> = ended.stderr.lines().filter_map(|line| Some(line.split_once(" compiled ")?.0)).collect();
    assert_eq!(compiled, ["Launched::hot(I)I"], "{ended:?}");
    assert!(ended.stderr.contains("ret"), "{ended:?}");
    assert_eq!(folder.json("s s.json")["compiled"], 1);
}

#[test]
fn bad_options_stop_the_launch() {
    for options in ["--disable nothing", "--stats missing/s.json", "--jdk missing"] {
        let ended = seaway(&Folder::new(), &format!("{options} java Launched echo"));
        assert_eq!((ended.status, &*ended.stdout, ended.stderr.lines().count()), (Some(1), "", 1), "{ended:?}");
    }
}

#[test]
fn a_child_vm_leaves_the_statistics_alone() {
    let folder = Folder::new();
    let ended = seaway(&folder, "--stats s.json --only '*::hot' --print-compilation java -Xbatch Launched fork");
    assert_eq!(ended.stderr.matches("Launched::hot(I)I compiled").count(), 2, "{ended:?}");
    assert_eq!(
        (&folder.json("after-child.json")["compiled"], &folder.json("s.json")["compiled"]),
        (&0.into(), &1.into())
    );
}

#[test]
fn unsupported_flags_mean_plain_java() {
    let folder = Folder::new();
    let unlock = "-XX:+UnlockExperimentalVMOptions -XX:+UnlockDiagnosticVMOptions";
    for flag in [
        "-XX:+UseZGC",
        "-XX:+UseShenandoahGC",
        "-XX:+UseEpsilonGC",
        "-XX:-UseCompressedClassPointers",
        "-XX:LockingMode=1",
        "-XX:ObjectAlignmentInBytes=16",
        "-XX:+PreserveFramePointer",
        "-XX:-ReduceInitialCardMarks",
        "-XX:DiagnoseSyncOnValueBasedClasses=2",
        "-XX:+UseAPX",
        "-XX:-UseJVMCICompiler",
        "-XX:-EnableJVMCI",
    ] {
        assert_plain_java(seaway(&folder, &format!("--stats s.json java {unlock} {flag} Launched flags")), flag);
        assert_eq!(folder.json("s.json")["compiled"], 0);
    }
}

#[test]
fn flags_count_wherever_they_stand_and_the_last_one_wins() {
    let folder = Folder::new();
    let (on, off) = ("-XX:+PreserveFramePointer", "-XX:-PreserveFramePointer");
    folder.write("arguments", format!("-Da=it's\r\n\"{on}\" # {off}\r\n\r\nLaunched flags {off}"));
    folder.write("options", format!("'-Da=b c'\n{on}\n"));
    folder.write("flags", "# -PreserveFramePointer\n+PreserveFramePointer\n");
    for arguments in ["@arguments", "-XX:VMOptionsFile=options", "-XX:Flags=flags"] {
        assert_plain_java(seaway(&folder, &format!("java {arguments} Launched flags")), on);
    }
    assert_on_seaway(seaway(&folder, &format!("java {off} -XX:Flags=flags Launched flags")));
    assert_on_seaway(seaway(&folder, &format!("java -XX:VMOptionsFile=options {off} Launched flags @arguments")));

    let with =
        |variable, value, flag| finish(command(&folder, &format!("java {flag} Launched flags")).env(variable, value));
    for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"] {
        assert_plain_java(with(variable, on, ""), on);
        assert_on_seaway(with(variable, on, off));
    }
    assert_plain_java(with("_JAVA_OPTIONS", on, off), on);
    assert_on_seaway(with("_JAVA_OPTIONS", off, on));
}

#[test]
fn earlier_options_are_not_undone() {
    let folder = Folder::new();
    let line = "java -XX:+UseG1GC -XX:G1NewSizePercent=6 Launched flags";
    assert_eq!(seaway(&folder, line).status, Some(1), "an experimental flag stays locked");
    let earlier = "-XX:+UnlockExperimentalVMOptions -XX:TypeProfileWidth=4";
    let flags = assert_on_seaway(finish(command(&folder, line).env("JAVA_TOOL_OPTIONS", earlier)));
    assert_eq!(flags.matches("TypeProfileWidth").count(), 1, "{flags}");
}

#[test]
fn the_interpreter_alone_needs_no_words() {
    let folder = Folder::new();
    folder.write("arguments", "-Xint");
    for (arguments, flag) in
        [("-Xint", "-Xint"), ("@arguments", "-Xint"), ("-XX:TieredStopAtLevel=0", "-XX:TieredStopAtLevel=0")]
    {
        let ended = seaway(&folder, &format!("java {arguments} Launched flags"));
        assert_eq!((ended.stdout.trim_end(), &*ended.stderr), (flag, ""));
    }
}

#[test]
fn another_release_runs_as_it_is() {
    let folder = Folder::new();
    folder.write("old/release", "JAVA_VERSION=\"21.0.1\"\n");
    for part in ["bin", "lib"] {
        symlink(JDK.home().join(part), folder.path("old").join(part)).unwrap();
    }
    assert_plain_java(seaway(&folder, "--jdk old java Launched flags"), "old is not a JDK 25");
}

#[test]
fn the_link_is_only_trusted_in_a_private_folder() {
    let folder = Folder::new();
    let launch = |temporary| finish(command(&folder, "java Launched flags").env("TMPDIR", folder.path(temporary)));
    assert!(assert_on_seaway(launch("spare")).contains("/cache/seaway-"));
    let private = folder.path("cache").read_dir().unwrap().next().unwrap().unwrap().path();
    fs::set_permissions(private, Permissions::from_mode(0o777)).unwrap();
    assert!(assert_on_seaway(launch("spare")).contains("/spare/seaway-"));
    assert_plain_java(launch("a:b"), "colon");
}

#[test]
fn the_printed_flags_put_seaway_into_a_plain_java() {
    let folder = Folder::new();
    let mut java = Command::new(JDK.tool("java"));
    java.env("JAVA_TOOL_OPTIONS", folder.seaway("java-flags").success()).env("SEAWAY_OPTIONS", "--print-compilation");
    let ended = finish(java.env("CLASSPATH", &*CLASSES).args(["-Xbatch", "Launched", "echo"]));
    assert!(ended.stderr.contains("Launched::hot(I)I compiled"), "{ended:?}");
}
