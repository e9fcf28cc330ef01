//! The bytecode verifier against HotSpot's, which is asked by having it link each class.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, BufWriter, Lines, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;

use seaway_classfile::verify::verify;
use seaway_classfile::{ClassFile, Code};

use crate::campaign::{Campaign, JDK, repository};
use crate::class_editor::EditedClass;
use crate::class_mutants::{JAVA_BASE, LIBRARY, choose_method, mutate};

/// The classes that verifiers know by name.
const WELL_KNOWN: [&str; 7] = [
    "java/lang/Object",
    "java/lang/Throwable",
    "java/lang/String",
    "java/lang/Class",
    "java/lang/Cloneable",
    "java/io/Serializable",
    "java/lang/invoke/MethodType",
];

/// `Oracle.java` in a VM of its own.
struct Oracle {
    vm: Child,
    requests: BufWriter<ChildStdin>,
    verdicts: Lines<BufReader<ChildStdout>>,
}

impl Oracle {
    fn start() -> Self {
        let mut java = Command::new(JDK.tool("java"));
        java.args(["-Xverify:all", "-Xshare:off", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
        java.arg(repository("cli/tests/mutation/Oracle.java")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut vm = java.spawn().unwrap();
        let (requests, verdicts) =
            (BufWriter::new(vm.stdin.take().unwrap()), BufReader::new(vm.stdout.take().unwrap()));
        Self { vm, requests, verdicts: verdicts.lines() }
    }

    fn send(&mut self, request: u8, name: &str, bytes: &[u8]) {
        let lengths = ((name.len() as u16).to_be_bytes(), (bytes.len() as u32).to_be_bytes());
        self.requests.write_all(&[&[request][..], &lengths.0, name.as_bytes(), &lengths.1, bytes].concat()).unwrap();
    }

    fn ask(&mut self, request: u8, name: &str, bytes: &[u8]) -> Result<(), String> {
        self.send(request, name, bytes);
        self.requests.flush().unwrap();
        let verdict = self.verdicts.next().expect("the oracle has ended").unwrap();
        if verdict == "accepted" { Ok(()) } else { Err(verdict) }
    }

    fn stop(mut self) {
        drop(self.requests);
        assert!(self.vm.wait().unwrap().success());
    }
}

/// Our verifier, with the classes that it has loaded.
#[derive(Default)]
struct Verifier(HashMap<String, Arc<ClassFile>>);

impl Verifier {
    fn ask(&mut self, bytes: &[u8]) -> Result<(), String> {
        let class = ClassFile::parse(bytes).map_err(|error| error.to_string())?;
        let mut load = |name: &str| {
            if !self.0.contains_key(name) {
                let bytes = LIBRARY.find(name).unwrap().ok_or_else(|| format!("{name} is missing"))?;
                self.0.insert(name.into(), ClassFile::parse(&bytes).unwrap().into());
            }
            Ok::<_, String>(self.0[name].clone())
        };
        verify(&class, &mut load).map_err(|error| error.to_string())
    }

    /// What HotSpot lets pass in old classes although the specification does not, if that is our `problem` with one.
    fn stricter_rule(&self, class: &[u8], problem: &str) -> Option<&'static str> {
        if class[7] > 50 {
            return None;
        }
        if problem.contains("the stack map table is malformed") {
            return Some("a malformed stack map table");
        }
        let (expected, found) = problem.split_once("expected ")?.1.split_once(", found ")?;
        let is_odd = found.starts_with('[') || found.starts_with("the uninitialized");
        (is_odd && self.0.get(expected)?.flags.is_interface()).then_some("an array or a new object for an interface")
    }
}

/// Moves classes from `java/` to `jav_/`, where any loader may define them.
fn move_package(text: &mut [u8]) {
    for at in 0..text.len() {
        let names =
            |name: &str| text[at..].strip_prefix(name.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b';', ..]));
        if text[at..].starts_with(b"java/") && !WELL_KNOWN.into_iter().any(names) {
            text[at + 3] = b'_';
        }
    }
}

/// Makes each method but `kept` just throw, so that only that one takes time and decides the verdict.
fn stub_methods(class: &mut EditedClass, kept: Option<usize>) {
    let others = class.methods.iter_mut().enumerate().filter(|&(index, _)| Some(index) != kept);
    for code in others.filter_map(|(_, method)| method.code.as_mut()) {
        let (bytecode, max_locals) = ([0x01, 0xbf].into(), code.max_locals);
        *code =
            Code { max_stack: 1, max_locals, bytecode, handlers: Vec::new(), lines: Vec::new(), stack_map_table: None };
    }
}

#[test]
fn both_accept_all_of_java_base() {
    let (mut oracle, mut verifier) = (Oracle::start(), Verifier::default());
    for EditedClass { name, .. } in JAVA_BASE.iter() {
        let bytes = LIBRARY.find(name).unwrap().unwrap();
        assert_eq!((verifier.ask(&bytes), oracle.ask(b'B', name, &[])), (Ok(()), Ok(())), "{name}");
    }
    oracle.stop();
    println!("both accept {} classes", JAVA_BASE.len());
    assert!(JAVA_BASE.len() > 5000);
}

#[test]
fn both_judge_mutants_alike() {
    let (mut oracle, mut verifier) = (Oracle::start(), Verifier::default());
    let mut classes: Vec<_> = JAVA_BASE.iter().filter(|class| !WELL_KNOWN.contains(&&*class.name)).cloned().collect();
    for class in &mut classes {
        class.edit_texts(move_package);
        *class = EditedClass::new(&class.bytes());
        let mut stub = class.clone();
        stub_methods(&mut stub, None);
        oracle.send(b'L', &class.name, &stub.bytes());
        verifier.0.insert(class.name.clone(), ClassFile::parse(&stub.bytes()).unwrap().into());
    }

    let mut campaign = Campaign::new("verifier.class", 10_000);
    for _ in 0..campaign.rounds {
        let (mut class, index) = choose_method(&classes, &mut campaign.random);
        stub_methods(&mut class, Some(index));
        mutate(&mut class, index, &mut campaign.random);
        let bytes = class.bytes();
        campaign.judge(&bytes, || match (verifier.ask(&bytes), oracle.ask(b'V', &class.name, &bytes)) {
            (Ok(()), Ok(())) => Ok("both accept".into()),
            (Err(_), Err(_)) => Ok("both reject".into()),
            (Ok(()), Err(theirs)) => Err(format!("only HotSpot rejects: {}", theirs.rsplit(") ").next().unwrap())),
            (Err(ours), Ok(())) if let Some(rule) = verifier.stricter_rule(&bytes, &ours) => {
                Ok(format!("only HotSpot accepts {rule}"))
            }
            (Err(ours), Ok(())) => Err(format!("only HotSpot accepts: {}", ours.split_once(": ").unwrap().1)),
        });
    }
    oracle.stop();
    campaign.finish(&["both accept", "both reject"]);
}
