//! Runs a program on the embedded VM in every configuration, and compares it with the JDK's interpreter.

use std::cell::RefCell;
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;

use seaway_classfile::jdk::Jdk;
use seaway_classfile::{ClassFile, ClassPath, assemble};
use seaway_embedded::{Error, Event, Mode, Options, Outcome, Thresholds};
use tempfile::TempDir;

const HEAP_SIZE: usize = 16 << 20;

pub struct Program {
    classes: TempDir,
    main: String,
}

pub struct Run {
    pub outcome: Outcome,
    pub stdout: String,
    pub stderr: String,
    pub events: Vec<Event>,
}

#[derive(Clone, Default)]
struct Sink(Rc<RefCell<Vec<u8>>>);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink {
    fn text(&self) -> String {
        String::from_utf8(self.0.take()).unwrap()
    }
}

fn jdk() -> Jdk {
    Jdk::find().unwrap_or_else(|error| panic!("{error}"))
}

impl Program {
    fn empty(main: &str) -> Program {
        Program { classes: tempfile::tempdir().unwrap(), main: main.to_owned() }
    }

    /// The program in `java/NAME.java`.
    pub fn named(name: &str) -> Program {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/programs/java/{name}.java"));
        Program::empty(name).with_java(&std::fs::read_to_string(source).unwrap())
    }

    /// A program whose main class is `Main`, and which has no classes yet.
    pub fn new() -> Program {
        Program::empty("Main")
    }

    /// Adds or replaces the classes in `source`, which may use those that are there.
    pub fn with_java(self, source: &str) -> Program {
        let (folder, file) = (self.classes.path(), self.classes.path().join(format!("{}.java", self.main)));
        std::fs::write(&file, source).unwrap();
        jdk().javac(folder, [Path::new("-cp"), folder, &file]).unwrap_or_else(|error| panic!("{error}"));
        self
    }

    /// Adds or replaces a class, given as assembly text.
    pub fn with_assembly(self, text: &str) -> Program {
        let bytes = assemble(text).unwrap();
        let name = ClassFile::parse(&bytes).unwrap().name;
        self.with_bytes(&name, &bytes)
    }

    pub fn with_bytes(self, class: &str, bytes: &[u8]) -> Program {
        let file = self.classes.path().join(format!("{class}.class"));
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, bytes).unwrap();
        self
    }

    pub fn without(self, class: &str) -> Program {
        std::fs::remove_file(self.classes.path().join(format!("{class}.class"))).unwrap();
        self
    }

    /// Runs with verification, a small heap and low thresholds, and then whatever `configure` sets.
    pub fn run(&self, configure: impl FnOnce(&mut Options)) -> Result<Run, Error> {
        let mut class_path = ClassPath::default();
        class_path.push_path(self.classes.path()).unwrap();
        let (stdout, stderr, events) = (Sink::default(), Sink::default(), Rc::new(RefCell::new(Vec::new())));
        let mut options = Options::new(class_path);
        options.compiler.verify = true;
        options.max_heap = Some(HEAP_SIZE);
        options.thresholds = Thresholds { calls: 50, back_edges: 500 };
        (options.stdout, options.stderr) = (Box::new(stdout.clone()), Box::new(stderr.clone()));
        let log = events.clone();
        options.on_event = Some(Box::new(move |event| log.borrow_mut().push(event.clone())));
        configure(&mut options);
        let outcome = seaway_embedded::run(options, &self.main, &[])?;
        Ok(Run { outcome, stdout: stdout.text(), stderr: stderr.text(), events: events.take() })
    }

    pub fn run_compiling_only(&self, method: &'static str, mode: Mode) -> Run {
        let run = self.run(|options| {
            options.mode = mode;
            options.method_filter = Some(Box::new(move |name, _| name == method));
        });
        run.unwrap()
    }

    /// Checks output and status in every configuration, and that exactly the methods in `bailouts` stay interpreted.
    /// Returns the plain runs in mixed mode and in compile mode.
    pub fn check_with_bailouts(&self, bailouts: &[&str]) -> [Run; 2] {
        let mut java = Command::new(jdk().tool("java"));
        java.args(["-Xint", &format!("-Xmx{HEAP_SIZE}"), "-cp"]).arg(self.classes.path()).arg(&self.main);
        let expected = java.current_dir(self.classes.path()).output().unwrap();
        let expected_stdout = String::from_utf8(expected.stdout).unwrap();
        assert!(!expected_stdout.is_empty(), "{}", String::from_utf8_lossy(&expected.stderr));

        let check = |mode, compressed, collect_every| {
            let context = format!("{mode:?}, compressed: {compressed}, collecting every {collect_every}");
            let run = self.run(|options| {
                options.mode = mode;
                options.compressed_references = compressed;
                options.collect_every = NonZeroU32::new(collect_every);
            });
            let run = run.unwrap_or_else(|error| panic!("{context}: {error}"));
            assert_eq!(run.stdout, expected_stdout, "{context}\n{}", run.stderr);
            assert_eq!(Some(run.outcome.status), expected.status.code(), "{context}\n{}", run.stderr);
            let mut declined: Vec<_> = run.outcome.bailouts.iter().map(|bailout| &*bailout.method).collect();
            declined.sort_unstable();
            let bailouts = if mode == Mode::Interpret { &[] } else { bailouts };
            assert_eq!(declined, bailouts, "{context}: {:?}", run.outcome.bailouts);
            run
        };
        let [_, mixed, compiled] = [Mode::Interpret, Mode::Mixed, Mode::Compile].map(|mode| {
            check(mode, true, 3);
            check(mode, false, 7);
            check(mode, true, 0)
        });
        [mixed, compiled]
    }

    pub fn check(&self) -> [Run; 2] {
        self.check_with_bailouts(&[])
    }
}

impl Run {
    /// What happened to the methods whose names start with `method`, in order and in short.
    pub fn history(&self, method: &str) -> Vec<String> {
        let events = self.events.iter().filter(|event| event.method.starts_with(method));
        events.map(|event| event.kind.to_string()).collect()
    }
}
