//! `seaway run`.

use seaway_classfile::Source;

use crate::support::{Folder, JDK, finish};

const DEMO_OUTPUT: &str = "primes below 10,000,000: 664579
area of 3,000,000 shapes: 3319500000
longest Collatz chain below 100,000: 351
";

const ECHO: &str = "package app;\r
class Helper {}\r
public class Echo {\r
    public static void main(String[] args) {\r
        for (String arg : args) System.out.println(arg);\r
        System.exit(new Helper() == null ? 0 : args.length);\r
    }\r
}\r\n";

const LOOP: &str = "class Loop {
    static int twice(int n) { return 2 * n; }
    static int thrice(int n) { return 3 * n; }
    public static void main(String[] args) { System.out.println(twice(1) + thrice(1)); }
}";

#[test]
fn the_demo_runs_through_the_jit_without_a_jdk() {
    let folder = Folder::with_demo();
    let ended = folder.seaway("--jdk nowhere --verify --print-compilation --stats s.json run demo.jar");
    assert!(ended.stderr.contains("Demo::countPrimes(I)I compiled"), "{ended:?}");
    assert_eq!(ended.success(), DEMO_OUTPUT);
    let statistics = folder.json("s.json");
    for total in ["compiled", "bytecode_bytes", "code_bytes", "compile_ms"] {
        assert!(statistics[total].as_f64().unwrap() > 0.0, "{statistics}");
    }
    assert!(statistics["bailouts"].as_array().unwrap().is_empty() && statistics["phases"]["parse"].is_number());
}

#[test]
fn the_demos_jar_matches_its_source() {
    let folder = Folder::with_demo();
    JDK.javac(&folder.path("fresh"), [folder.path("Demo.java")]).unwrap();
    let [fresh, committed] = ["fresh", "demo.jar"].map(|name| {
        let source = Source::open(&folder.path(name)).unwrap();
        source.list().unwrap().iter().map(|class| source.find(class).unwrap()).collect::<Vec<_>>()
    });
    assert!(fresh == committed, "run scripts/build-demo");
}

#[test]
fn every_way_of_naming_a_program_passes_its_arguments_on() {
    let folder = Folder::new();
    folder.write("app/Echo.java", ECHO);
    JDK.javac(&folder.path("out"), [folder.path("app/Echo.java")]).unwrap();
    for program in ["-cp gone:out app.Echo", "-classpath out app/Echo", "out/app/Echo.class", "app/Echo.java"] {
        let ended = folder.seaway(&format!("run {program} -cp -Xmx1 -- --help 'é b' ''"));
        assert_eq!((ended.status, &*ended.stdout), (Some(6), "-cp\n-Xmx1\n--\n--help\né b\n\n"), "{ended:?}");
    }
    assert_eq!(finish(folder.command("run app.Echo").current_dir(folder.path("out"))).success(), "");
}

#[test]
fn the_heap_can_be_limited() {
    let folder = Folder::new();
    folder.write("Big.java", "class Big { public static void main(String[] a) { a = new String[8 << 20]; } }");
    JDK.javac(&folder.path(""), [folder.path("Big.java")]).unwrap();
    folder.seaway("run -Xmx256M Big").success();
    let ended = folder.seaway("run -Xmx8m Big");
    assert!(ended.status == Some(1) && ended.stderr.contains("java.lang.OutOfMemoryError"), "{ended:?}");
}

#[test]
fn options_add_up_from_the_environment_and_both_sides_of_the_command() {
    let folder = Folder::new();
    folder.write("Loop.java", LOOP);
    let mut command = folder.command("--exclude '*::thrice' run --exclude '*::main' --mode compile Loop.java");
    let ended = finish(command.env("SEAWAY_OPTIONS", "--print-compilation --only 'Loop::*'"));
    let methods: Vec<_> = ended.stderr.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(methods, ["Loop::twice(I)I"]);
    assert_eq!(ended.success(), "5\n");
}

#[test]
fn a_dump_shows_the_methods_that_match() {
    let folder = Folder::new();
    folder.write("Loop.java", LOOP);
    for command in ["run --mode compile", "compile"] {
        let dump = folder.seaway(&format!("--dump Loop::twice --dump-dir - {command} Loop.java")).stderr;
        assert!(
            dump.contains("Return") && dump.contains("; Loop::twice") && !dump.contains("graph Loop::thrice"),
            "{dump}"
        );
    }
}

#[test]
fn programs_are_right_without_the_optional_phases() {
    let folder = Folder::with_demo();
    let phases = folder.seaway("phases").success();
    let optional = phases.lines().filter_map(|line| Some(line.split_once("  optional  ")?.0.trim()));
    let disabled = optional.collect::<Vec<_>>().join(",");
    assert!(!folder.seaway(&format!("--disable {disabled} phases")).success().contains("  optional  "));
    assert_eq!(folder.seaway(&format!("--verify --disable {disabled} run demo.jar")).success(), DEMO_OUTPUT);
}

#[test]
fn env_names_the_jdk() {
    assert!(Folder::new().seaway("env").success().contains(JDK.home().to_str().unwrap()));
}

#[test]
fn bash_completes_commands_and_options() {
    let folder = Folder::new();
    folder.write("script", folder.seaway("completions bash").success());
    let ask = "source ./script; COMP_WORDS=(seaway run --col); COMP_CWORD=2; _seaway seaway --col run; echo $COMPREPLY";
    let mut bash = std::process::Command::new("bash");
    assert_eq!(finish(bash.args(["-c", ask]).current_dir(folder.path(""))).success(), "--collect-every\n");
}
