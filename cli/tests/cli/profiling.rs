//! `--perf` and `--gdb`, against the real tools. The commands are those of docs/profiling.md.

use std::process::Command;
use std::{env, fs};

use crate::support::{Folder, JDK, finish, repository};

/// A folder in which a shell finds `seaway` and the JDK.
struct Shell(Folder);

impl Shell {
    fn with_walk() -> Self {
        Self::with_source("Walk.java", &fs::read_to_string(repository("examples/profiling/Walk.java")).unwrap())
    }

    fn with_source(name: &str, text: &str) -> Self {
        let shell = Self(Folder::new());
        shell.0.write(name, text);
        shell.run(&format!("javac {name}"));
        shell
    }

    fn run(&self, line: &str) -> String {
        let own = [env!("CARGO_BIN_EXE_seaway").strip_suffix("seaway").unwrap().into(), JDK.home().join("bin")];
        let path = env::join_paths(own.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let mut shell = Command::new("sh");
        // perf keeps a cache in the home folder, and GDB would ask servers for debugging data.
        shell.env_clear().env("PATH", path).env("HOME", self.0.path("")).env("JAVA_HOME", JDK.home());
        shell.env("LC_ALL", "C.UTF-8");
        finish(shell.args(["-c", line]).current_dir(self.0.path(""))).success()
    }

    /// The output of each line of the documented example that has `words` in it.
    fn example<const LINES: usize>(&self, words: &str) -> [String; LINES] {
        let page = fs::read_to_string(repository("docs/profiling.md")).unwrap();
        let mut examples = page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        let example = examples.find(|example| example.contains(words)).unwrap();
        example.lines().map(|line| self.run(line)).collect::<Vec<_>>().try_into().unwrap()
    }

    /// Runs `script` in GDB on `seaway run --gdb` with these arguments.
    fn gdb(&self, script: &str, arguments: &str) -> String {
        self.0.write("script.gdb", format!("set breakpoint pending on\nset print frame-arguments none\n{script}"));
        self.run(&format!("gdb -batch -x script.gdb --args seaway run --gdb {arguments}"))
    }

    /// Takes the recorded process's map out of the shared folder.
    fn take_map(&self) -> String {
        let ids = self.run("perf script -F pid -G");
        let path = format!("/tmp/perf-{}.map", ids.split_whitespace().next().unwrap());
        let map = fs::read_to_string(&path).unwrap();
        fs::remove_file(path).unwrap();
        map
    }
}

/// Asserts that a line of `text` has all of `parts`.
#[track_caller]
fn assert_line(text: &str, parts: &[&str]) {
    assert!(text.lines().any(|line| parts.iter().all(|part| line.contains(part))), "no line has {parts:?} in:\n{text}");
}

/// Asserts that `text` has `parts` in this order.
#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let found = parts.iter().try_fold(text, |rest, part| Some(rest.split_once(part)?.1));
    assert!(found.is_some(), "{parts:?} are not in this order in:\n{text}");
}

const DESCEND: &str = "Walk::descend(II)I";

#[test]
fn the_map_names_methods_loops_and_stubs() {
    let shell = Shell::with_walk();
    let [_, report] = shell.example("--perf map run");
    let map = shell.take_map();
    assert_line(&report, &["%", DESCEND]);
    assert_in_order(&map, &[" seaway::enter\n", " seaway::trap\n", " Walk::main([Ljava/lang/String;)V [osr 4]\n"]);
}

#[test]
fn the_jitdump_gives_lines_instructions_and_call_graphs() {
    let [_, _, lines, graphs, annotated] = Shell::with_walk().example("--perf jitdump run");
    assert_line(&lines, &["%", DESCEND, "Walk.java:4"]);
    assert_line(&graphs, &["seaway_embedded::", ";seaway::enter;Walk::main(", &format!(";{DESCEND};{DESCEND}")]);
    assert_in_order(&annotated, &["return value * 31 ^ value >>> 7;", "xor"]);
}

#[test]
fn on_hotspot_the_map_has_seaways_names_beside_the_vms() {
    let shell = Shell::with_walk();
    let [_, report] = shell.example("--perf map java");
    let map = shell.take_map();
    assert_line(&report, &["%", DESCEND]);
    assert_in_order(&map, &[" Interpreter\n", " seaway::new_instance\n", DESCEND]);
}

#[test]
fn on_hotspot_the_jitdump_gives_lines_and_call_graphs() {
    let shell = Shell::with_walk();
    let [_, _, lines, graphs] = shell.example("--perf jitdump java");
    assert_line(&shell.take_map(), &["Interpreter"]);
    assert_line(&lines, &["%", DESCEND, "Walk.java:4"]);
    assert_line(&graphs, &[&format!("{DESCEND};{DESCEND}")]);
}

#[test]
fn gdb_shows_compiled_frames_with_their_lines_down_to_main() {
    let [trace] = Shell::with_walk().example("gdb -batch");
    let descend = format!("{DESCEND} () at Walk.java:");
    assert_in_order(
        &trace,
        &[
            "#0  Walk::mix(I)I () at Walk.java:4",
            "Walk::churn(I)I () at Walk.java:9",
            &format!("{descend}16"),
            &format!("{descend}18"),
            &format!("{descend}18"),
            "Walk::main([Ljava/lang/String;)V () at Walk.java:24",
            "seaway::enter",
            "hosts/embedded/src/",
            " main () at cli/src/",
        ],
    );
}

/// Has stack arguments, a throw through frames, a slow path, calls of the VM and an invalidation.
const WINDING: &str = "public class Winding {
    static class Late { static int value = 3; }
    static class Later { static int value = 4; }
    static final RuntimeException THROWN = new RuntimeException();
    static int interpreted(int n) { return wide(n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11); }
    static int wide(int n, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k) {
        if (n == 1) throw THROWN;
        return n == 2 ? Late.value : new int[1 << 20].length + k;
    }
    static int down(int depth, int n) {
        return depth > 0 ? down(depth - 1, n) + 1 : n == 3 ? Later.value : interpreted(n);
    }
    static int turn(int n) {
        try {
            return down(8, n);
        } catch (RuntimeException e) {
            return 0;
        }
    }
    public static void main(String[] args) {
        int sum = 0;
        for (int n = 0; n < 5; n++) sum += turn(n % 4);
        System.out.println(sum);
    }
}";
const WINDING_ARGUMENTS: &str = "--mode compile --only 'Winding::*' --exclude '*::interpreted' Winding";

#[test]
fn gdb_reaches_main_from_every_instruction() {
    // Steps through all generated code, and runs through the VM's own to the next stub or return address.
    let script = r#"
break Winding.java:22
run
delete
python
import re
def names():
    frame = gdb.newest_frame()
    while frame:
        yield frame.name() or "?"
        frame = frame.older()
generated = re.compile(r"seaway::(?!main$)\w+$|Winding")
enter = gdb.Breakpoint("*'seaway::enter'", internal=True)
while gdb.selected_inferior().pid:
    trace = list(names())
    if not generated.match(trace[0]):
        if not any(map(generated.match, trace)):
            break
        frame = gdb.newest_frame()
        while not generated.match(frame.name()):
            frame = frame.older()
        gdb.Breakpoint("*%d" % frame.pc(), internal=True, temporary=True)
        gdb.execute("continue", to_string=True)
        continue
    print("trace", " ".join(name for name in trace if generated.match(name) or name == "?"), trace[-1])
    gdb.execute("stepi", to_string=True)
end
"#;
    let shell = Shell::with_source("Winding.java", WINDING);
    let output = shell.gdb(script, WINDING_ARGUMENTS);
    let traces: Vec<_> = output.lines().filter_map(|line| line.strip_prefix("trace ")).collect();
    let is_broken = |trace: &&&str| trace.contains('?') || !trace.ends_with("seaway::enter main");
    assert_eq!(traces.iter().find(is_broken), None);
    for stub in ["enter", "call_vm", "unwind", "trap", "slow_path", "invalidated_frame"] {
        assert!(traces.iter().any(|trace| trace.starts_with(&format!("seaway::{stub} "))), "{stub} in:\n{output}");
    }
}

#[test]
fn gdb_forgets_code_when_a_trap_frees_it() {
    let script = r#"
break 'seaway::trap'
run
up
python
pc = gdb.selected_frame().pc() - 1
for _ in range(2):
    gdb.execute("info symbol %d" % pc)
    gdb.execute("tbreak __jit_debug_register_code")
    gdb.execute("continue")
end
"#;
    let output = Shell::with_source("Winding.java", WINDING).gdb(script, WINDING_ARGUMENTS);
    assert_in_order(&output, &["\nWinding::", " in section .text", "\nNo symbol matches"]);
}
