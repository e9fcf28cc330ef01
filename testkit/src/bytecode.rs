//! Tests whose input is Java source or assembler text. They run on the embedded VM, which is new for each method.

use std::cell::RefCell;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;

use seaway::host::{Isa, JavaKind, Signature};
use seaway_classfile::jdk::Jdk;
use seaway_classfile::{ClassFile, ClassPath, Source};
use seaway_embedded::{Event, EventKind, Mode, Options, Thresholds};

use crate::Fault;
use crate::counts::Count;
use crate::directives::{Call, Directive, Expectations, Located, number_bits, number_text, pipeline_with};

/// The simple name of the class that makes the calls. It is never compiled.
const DRIVER: &str = "$Driver";
/// Starts each line that the driver and the event observer write. It says what the rest of the line is.
const MARKER: &str = "\u{1}";

pub(crate) struct Class {
    file: ClassFile,
    bytes: Vec<u8>,
}

impl Class {
    fn new(bytes: Vec<u8>) -> Result<Self, Fault> {
        Ok(Self { file: ClassFile::parse(&bytes).map_err(Fault::whole)?, bytes })
    }
}

pub(crate) fn compile(path: &Path, source: &str) -> Result<Vec<Class>, Fault> {
    let folder = tempfile::tempdir().map_err(Fault::whole)?;
    let copy = folder.path().join(path.file_name().unwrap_or_default());
    std::fs::write(&copy, source).map_err(Fault::whole)?;
    Jdk::find().and_then(|jdk| jdk.javac(folder.path(), [copy])).map_err(Fault::whole)?;
    let output = Source::open(folder.path()).map_err(Fault::whole)?;
    let names = output.list().map_err(Fault::whole)?;
    names.iter().map(|name| Class::new(output.find(name).map_err(Fault::whole)?.unwrap_or_default())).collect()
}

pub(crate) fn assemble(text: &str) -> Result<Vec<Class>, Fault> {
    Ok(vec![Class::new(seaway_classfile::assemble(text).map_err(|error| Fault::at(error.line, error.problem))?)?])
}

pub(crate) fn check(classes: Vec<Class>, directives: Vec<Located>) -> Result<Vec<Fault>, Fault> {
    let (mut cases, mut passes) = (Vec::<Case<'_>>::new(), None);
    for (line, directive) in directives {
        match (cases.last_mut(), directive) {
            (_, Directive::Method(name)) => cases.push(Case::new(line, &name, &classes, passes.clone())?),
            (Some(case), directive) => case.expected.add((line, directive))?,
            (None, Directive::Passes(chosen)) => passes = Some(chosen),
            (None, _) => return Err(Fault::at(line, "only `passes` can stand before the first `method`")),
        }
    }
    if cases.is_empty() {
        return Err(Fault::whole("nothing is expected: add `//> method`, and then `//> after` or `//> run`"));
    }
    if let Some(idle) = cases.iter().find(|case| case.expected.is_empty()) {
        return Err(Fault::at(idle.line, "nothing is expected of this method: add `//> after` or `//> run`"));
    }
    let first_faults = |case: &Case<'_>| {
        let outcomes = [Isa::Sse42, Isa::native()].into_iter().map(|isa| case.check(isa));
        outcomes.map(|outcome| outcome.unwrap_or_else(|fault| vec![fault])).find(|faults| !faults.is_empty())
    };
    Ok(cases.iter().filter_map(first_faults).flatten().collect())
}

/// A static method with what is expected of it.
struct Case<'a> {
    line: usize,
    classes: &'a [Class],
    holder: &'a str,
    name: &'a str,
    descriptor: &'a str,
    signature: Signature,
    expected: Expectations,
}

/// The VM's standard error, into which events are written too, so that all is in order.
#[derive(Clone, Default)]
struct Log(Rc<RefCell<Vec<u8>>>);

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn dotted(class: &str) -> String {
    class.replace('/', ".")
}

impl<'a> Case<'a> {
    /// `wanted` is `pkg.Class::method`, with or without its descriptor.
    fn new(line: usize, wanted: &str, classes: &'a [Class], passes: Option<Vec<&'static str>>) -> Result<Self, Fault> {
        let methods = classes.iter().flat_map(|class| class.file.methods.iter().map(|method| (&class.file, method)));
        let methods: Vec<_> = methods
            .filter(|(_, method)| method.flags.is_static())
            .map(|(class, method)| (format!("{}::{}", dotted(&class.name), &*method.name), class, method))
            .collect();
        let mut found = methods.iter().filter(|(name, _, method)| {
            wanted.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest == &*method.descriptor)
        });
        let unknown = || seaway::text::unknown_name("static method", wanted, methods.iter().map(|(name, ..)| &**name));
        let &(_, class, method) = found.next().ok_or_else(|| Fault::at(line, unknown()))?;
        if found.next().is_some() {
            return Err(Fault::at(line, format!("`{wanted}` is overloaded: add its descriptor")));
        }
        let signature =
            Signature::parse(&method.descriptor).ok_or_else(|| Fault::at(line, "a malformed descriptor"))?;
        let expected = Expectations { passes, ..Expectations::default() };
        Ok(Self {
            line,
            classes,
            holder: &class.name,
            name: &method.name,
            descriptor: &method.descriptor,
            signature,
            expected,
        })
    }

    fn full_name(&self) -> String {
        format!("{}::{}{}", dotted(self.holder), self.name, self.descriptor)
    }

    fn check(&self, isa: Isa) -> Result<Vec<Fault>, Fault> {
        let driver = format!("{}{DRIVER}", self.holder);
        let bytes =
            seaway_classfile::assemble(&self.driver(&driver)?).map_err(|error| Fault::at(self.line, error.problem))?;
        let mut class_path = ClassPath::default();
        class_path.push(Source::class(&driver, bytes));
        self.classes.iter().for_each(|class| class_path.push(Source::class(&class.file.name, class.bytes.clone())));

        let mut options = Options::new(class_path);
        options.mode = if self.expected.warmups.is_empty() { Mode::Compile } else { Mode::Mixed };
        options.compiler = seaway::Options {
            pipeline: pipeline_with(self.expected.passes.as_deref()),
            verify: true,
            ..Default::default()
        };
        options.isa = isa;
        options.method_filter = Some(Box::new(|name, _| !name.contains(DRIVER)));
        options.stdout = Box::new(io::sink());
        let log = self.log_events(&mut options);
        let seen = self.watch_phases(&mut options);
        let outcome =
            seaway_embedded::run(options, &dotted(&driver), &[]).map_err(|error| Fault::at(self.line, error))?;
        if let Some(declined) = outcome.bailouts.first() {
            return Err(Fault::at(self.line, format!("{} was not compiled: {}", declined.method, declined.reason)));
        }

        let (counts, graph) = seen.take();
        let log = String::from_utf8_lossy(&log.0.take()).into_owned();
        let results = self.results(&log);
        if outcome.status != 0 || results.len() != self.expected.runs.len() {
            return Err(Fault::at(self.line, "the program ended early").showing(log.replace(MARKER, "")));
        } else if graph.is_empty() {
            return Err(Fault::at(self.line, "the method was never compiled: it needs a `run` or a `warmup`"));
        }
        let unmet = self
            .expected
            .runs
            .iter()
            .zip(&results)
            .filter_map(|(run, found)| run.compare(found, format!(" ({isa:?})")));
        Ok(counts.iter().filter_map(Count::verdict).chain(unmet.map(|fault| fault.showing(graph.clone()))).collect())
    }

    /// Logs when the method gains and loses its code, and each trap at a site in the test's own classes.
    fn log_events(&self, options: &mut Options) -> Log {
        let (log, method) = (Log::default(), self.full_name());
        let own: Vec<_> = self.classes.iter().map(|class| dotted(&class.file.name) + "::").collect();
        options.stderr = Box::new(log.clone());
        let sink = log.clone();
        options.on_event = Some(Box::new(move |event: &Event| {
            let note = match event.kind {
                EventKind::Compiled { osr_bci: None, .. } if event.method == method => "compiled".into(),
                EventKind::Invalidated if event.method == method => "invalidated".into(),
                EventKind::Trapped { reason, .. } if own.iter().any(|class| event.method.starts_with(class)) => {
                    format!("trap {}", reason.name())
                }
                _ => return,
            };
            sink.0.borrow_mut().extend(format!("{MARKER}{note}\n").bytes());
        }));
        log
    }

    /// Keeps the counts and the last graph of the method's last compilation for its ordinary entry.
    fn watch_phases(&self, options: &mut Options) -> Rc<RefCell<(Vec<Count>, String)>> {
        let seen = Rc::new(RefCell::new((self.expected.counts.clone(), String::new())));
        let (sink, method) = (seen.clone(), self.full_name());
        options.on_phase = Some(Box::new(move |phase, compilation| {
            let (request, (counts, graph)) = (compilation.graph.request, &mut *sink.borrow_mut());
            let info = compilation.world.method(request.method);
            if request.osr_bci.is_none() && method.strip_prefix(&info.name) == Some(&info.descriptor) {
                counts.iter_mut().for_each(|count| count.observe(phase, compilation));
                *graph = seaway::inspect::text(&compilation.graph, compilation.world);
            }
        }));
        seen
    }

    /// How each call ended, after its first trap or the word `interpreted` if it was not all native code.
    fn results(&self, log: &str) -> Vec<String> {
        let (mut results, mut has_code, mut ran_code, mut trap) = (Vec::new(), false, false, None);
        for note in log.lines().filter_map(|line| Some(line.split_once(MARKER)?.1)) {
            let ending = match note.split_once(' ').unwrap_or((note, "")) {
                ("bits", bits) => number_text(bits.parse().map_or(0, i64::cast_unsigned), self.signature.result),
                ("text", text) => text.into(),
                ("throw", _) => note.into(),
                (event, _) => {
                    match event {
                        "call" => (ran_code, trap) = (has_code, None),
                        "compiled" => (has_code, ran_code) = (true, true),
                        "invalidated" => has_code = false,
                        _ => trap = trap.or(Some(note)),
                    }
                    continue;
                }
            };
            let detour = trap.or((!ran_code).then_some("interpreted"));
            results.push(detour.map_or_else(|| ending.clone(), |detour| format!("{detour} then {ending}")));
        }
        results
    }

    /// The assembler text of a class whose `main` makes the warm-up calls, and then logs each of the others.
    fn driver(&self, class: &str) -> Result<String, Fault> {
        const ERROR_STREAM: &str = "getstatic java/lang/System err Ljava/io/PrintStream;";
        const STRING: &str = "Ljava/lang/String;";
        let (to_text, sort) = match self.signature.result {
            JavaKind::Void => ("ldc_w string void".into(), "text"),
            JavaKind::Reference => {
                (format!("invokestatic java/lang/String valueOf (Ljava/lang/Object;){STRING}"), "text")
            }
            kind => {
                let to_long = match kind {
                    JavaKind::Long => "",
                    JavaKind::Float => "invokestatic java/lang/Float floatToRawIntBits (F)I\n i2l",
                    JavaKind::Double => "invokestatic java/lang/Double doubleToRawLongBits (D)J",
                    _ => "i2l",
                };
                (format!("{to_long}\n invokestatic java/lang/Long toString (J){STRING}"), "bits")
            }
        };
        let log = |sort: &str| {
            format!(
                "ldc_w string '{MARKER}{sort} '\n swap\n invokevirtual java/lang/String concat ({STRING}){STRING}
                 {ERROR_STREAM}\n swap\n invokevirtual java/io/PrintStream println ({STRING})V"
            )
        };
        let mut text = format!(".class '{class}'\n.method public static main ([{STRING})V\n.limit stack 256\n");
        let rounds = 2 * Thresholds::default().calls;
        _ = writeln!(text, "ldc_w int {rounds}\n istore_1\n warm:");
        for (index, call) in self.expected.warmups.iter().enumerate() {
            let drop = ["", "pop", "pop2"][self.signature.result.slots()];
            text += &guarded(&format!("w{index}"), &self.invocation(call)?, drop, "pop");
        }
        text += "iinc 1 -1\n iload_1\n ifgt warm\n";
        let thrown = format!(
            "invokevirtual java/lang/Object getClass ()Ljava/lang/Class;
             invokevirtual java/lang/Class getName (){STRING}\n {}",
            log("throw")
        );
        for (index, call) in self.expected.runs.iter().enumerate() {
            _ = writeln!(text, "ldc_w string ''\n {}", log("call"));
            text +=
                &guarded(&format!("r{index}"), &self.invocation(call)?, &format!("{to_text}\n {}", log(sort)), &thrown);
        }
        Ok(text + "return\n.end\n")
    }

    fn invocation(&self, call: &Call) -> Result<String, Fault> {
        let pushes = call.convert_arguments(self.signature.parameters.iter().copied(), |_, text, kind| {
            if kind == JavaKind::Reference {
                return (text == "null").then(|| "aconst_null\n".into());
            }
            let bits = number_bits(text, kind)?;
            let (int, long) = (format!("ldc_w int {}\n", bits as i32), format!("ldc2_w long {}\n", bits as i64));
            Some(match kind {
                JavaKind::Long => long,
                JavaKind::Double => long + "invokestatic java/lang/Double longBitsToDouble (J)D\n",
                JavaKind::Float => int + "invokestatic java/lang/Float intBitsToFloat (I)F\n",
                _ => int,
            })
        })?;
        Ok(format!("{}invokestatic '{}' '{}' '{}'", pushes.concat(), self.holder, self.name, self.descriptor))
    }
}

/// Assembler text that runs `call` and then `returned`, or `thrown` with the exception if there is one.
fn guarded(label: &str, call: &str, returned: &str, thrown: &str) -> String {
    format!(
        ".catch any {label}_call {label}_returned {label}_thrown
         {label}_call: {call}
         {label}_returned: {returned}
         goto {label}_done
         {label}_thrown: {thrown}
         {label}_done:\n"
    )
}
