//! Tests whose input is Java source or assembler text. They run on the embedded VM, which is new for each method.

mod arguments;
mod driver;
mod profile;

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use seaway::host::{Isa, Signature};
use seaway::ir::Graph;
use seaway_classfile::{ClassFile, ClassPath, Source};
use seaway_embedded::{Event, EventKind, Mode, Options};

use self::driver::{END, MARKER};
use self::profile::Profile;
use crate::Runner;
use crate::directives::{Directive, Plan};
use crate::failure::Fault;
use crate::watch::{Findings, Observed, Watch};

/// The simple name of the class that makes the calls. It is never compiled.
const DRIVER: &str = "$Driver";

struct Class {
    file: ClassFile,
    bytes: Vec<u8>,
}

/// Tests the class files that the input of a test gave.
pub(crate) fn check(runner: &Runner, files: Vec<Vec<u8>>, directives: &[Directive]) -> Result<Findings, Fault> {
    let class = |bytes: Vec<u8>| Ok(Class { file: ClassFile::parse(&bytes).map_err(Fault::whole)?, bytes });
    let classes = files.into_iter().map(class).collect::<Result<Vec<_>, Fault>>()?;
    let mut groups = directives.chunk_by(|_, next| next.word() != "method").peekable();
    let shared = groups.next_if(|group| group[0].word() != "method").unwrap_or_default();
    let shared = Plan::shared(shared, "`method`")?;
    let case = |group: &[Directive]| {
        let plan = Plan::new(shared.iter().chain(&group[1..]), &runner.pipeline)?;
        Case::new(&group[0], &classes, plan)
    };
    let cases = groups.map(case).collect::<Result<Vec<_>, _>>()?;
    if cases.is_empty() {
        return Err(Fault::whole("nothing is expected: add `//> method`, and then `//> after` or `//> run`"));
    }

    let mut findings = Findings::default();
    for case in cases {
        let seen = Rc::new(RefCell::new(Watch::default()));
        let mut others = Isa::ALL.into_iter().filter(|&isa| isa != case.plan.isa && isa <= Isa::native());
        let faults = case.check(runner, case.plan.isa, &seen).and_then(|faults| {
            others.try_fold(faults, |faults, isa| match faults.is_empty() {
                true => case.check(runner, isa, &Rc::default()),
                false => Ok(faults),
            })
        });
        let watch = seen.take();
        let expected = if faults.is_ok() { case.plan.expected } else { Default::default() };
        findings.faults.extend(faults.unwrap_or_else(|fault| vec![fault]));
        findings.cases.push(Observed { line: case.line, expected, watch });
    }
    Ok(findings)
}

/// A static method with what is expected of it.
struct Case<'a> {
    line: usize,
    classes: &'a [Class],
    class: &'a ClassFile,
    name: &'a str,
    descriptor: &'a str,
    signature: Signature,
    profile: Profile,
    plan: Plan,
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
    /// `heading` names `pkg.Class::method`, with or without its descriptor.
    fn new(heading: &Directive, classes: &'a [Class], plan: Plan) -> Result<Self, Fault> {
        let (line, wanted) = (heading.line, heading.rest());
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
        if plan.is_idle() {
            return Err(Fault::at(line, "nothing is expected of this method: add `//> after` or `//> run`"));
        }
        let profile = Profile::new(&plan.profiles, class, method)?;
        Ok(Self { line, classes, class, name: &method.name, descriptor: &method.descriptor, signature, profile, plan })
    }

    fn holder(&self) -> &str {
        &self.class.name
    }

    fn full_name(&self) -> String {
        format!("{}::{}{}", dotted(self.holder()), self.name, self.descriptor)
    }

    /// Makes the calls, and leaves the method's last compilation in `seen`.
    fn check(&self, runner: &Runner, isa: Isa, seen: &Rc<RefCell<Watch>>) -> Result<Vec<Fault>, Fault> {
        let driver = format!("{}{DRIVER}", self.holder());
        let bytes =
            seaway_classfile::assemble(&self.driver(&driver)?).map_err(|error| Fault::at(self.line, error.problem))?;
        let mut class_path = ClassPath::default();
        class_path.push(Source::class(&driver, bytes));
        self.classes.iter().for_each(|class| class_path.push(Source::class(&class.file.name, class.bytes.clone())));

        let mut options = Options::new(class_path);
        options.mode = if self.plan.warmups.is_empty() { Mode::Compile } else { Mode::Mixed };
        let pipeline = self.profile.apply(self.full_name(), self.plan.pipeline_for_calls(&runner.pipeline));
        options.compiler = seaway::Options { pipeline, verify: true, ..Default::default() };
        options.isa = isa;
        options.method_filter = Some(Box::new(|name, _| !name.contains(DRIVER)));
        options.stdout = Box::new(io::sink());
        let log = self.log_events(&mut options);
        self.watch(runner, &mut options, seen.clone());
        let outcome = seaway_embedded::run(options, &dotted(&driver), &[]);
        seen.borrow().fault(self.line).map_or(Ok(()), Err)?;
        let evidence = seen.borrow().trace.outcome();
        let fault = |message: String| Fault::at(self.line, message).showing(evidence.clone());
        let outcome = outcome.map_err(|error| fault(error.to_string()))?;
        if let Some(declined) = outcome.bailouts.first() {
            return Err(fault(format!("{} was not compiled: {}", declined.method, declined.reason)));
        }

        let log = String::from_utf8_lossy_owned(log.0.take());
        let results = self.results(&log);
        if outcome.status != 0 || results.len() != self.plan.runs.len() {
            return Err(
                Fault::at(self.line, "the program ended early").showing(log.replace(MARKER, "").replace(END, ""))
            );
        } else if evidence.is_empty() {
            let help = if self.plan.warmups.is_empty() { "it needs a `run` or a `warmup`" } else { "it never got hot" };
            return Err(fault(format!("the method was never compiled: {help}")));
        }
        let unmet =
            self.plan.runs.iter().zip(&results).filter_map(|(run, found)| run.compare(found, format!(" ({isa:?})")));
        Ok(unmet.map(|fault| fault.showing(evidence.clone())).collect())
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
            sink.0.borrow_mut().extend(format!("{MARKER}{note}{END}\n").bytes());
        }));
        log
    }

    /// Whenever the VM compiles the method for its ordinary entry, compiles it again from the same answers, with the
    /// phases that the expectations speak of.
    fn watch(&self, runner: &Runner, options: &mut Options, seen: Rc<RefCell<Watch>>) {
        let (method, profile, dumps) = (self.full_name(), self.profile.clone(), runner.dumps.is_some());
        let pipeline = self.plan.chosen.as_ref().unwrap_or(&runner.pipeline).clone();
        options.on_phase = Some(Box::new(move |phase, compilation| {
            let request = compilation.graph.request;
            let info = compilation.world.method(request.method);
            let is_wanted = request.osr_bci.is_none() && method.strip_prefix(&info.name) == Some(&info.descriptor);
            if is_wanted && phase == pipeline.phases()[0].name {
                seen.replace(profile.within(compilation.world, request.method, |world| {
                    Watch::of(world, compilation.lowering, Graph::new(request), &pipeline, dumps)
                }));
            }
        }));
    }
}
