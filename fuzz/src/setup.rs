//! The ways to run a program.

use fastrand::Rng;

/// These stay interpreted: they are the same in every program, and what they sum up must be trusted.
const DRIVER: [&str; 3] = ["fuzz.Harness::*", "fuzz.Program::round", "fuzz.Cell::digest"];
/// The embedded VM's library prints the output. Compiling that for each program would take time and show nothing new.
const PRINTING: &str = "--exclude seaway.* --exclude java.io.* --exclude java.lang.String* --exclude java.lang.*Text \
                        --exclude *::<clinit> --exclude java.lang.Character::*Surrogate* --exclude java.lang.Character::charCount";
/// The garbage of each round. With the young generation below, it makes for a few collections in each program.
const GARBAGE_BYTES: &str = "40000";
/// The embedded VM has cheaper ways to collect often.
const LITTLE_GARBAGE: &str = "8";

const VECTOR_API: &str = "--add-modules=jdk.incubator.vector";

const COLLECTORS: [&str; 4] = [
    "-XX:+UseG1GC",
    "-XX:+UseG1GC -XX:InitiatingHeapOccupancyPercent=0 -XX:-G1UseAdaptiveIHOP",
    "-XX:+UseSerialGC",
    "-XX:+UseParallelGC",
];
const LAYOUTS: [&str; 5] =
    ["", "", "-XX:+UseCompactObjectHeaders", "-XX:-UseCompressedOops", "-XX:HeapBaseMinAddress=65g"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Embedded,
    HotSpot,
    /// `java -Xint`, without Seaway.
    Oracle,
}

/// A host and its options. Each option is a few words that belong together, and a program runs right without it.
#[derive(Clone, Debug)]
pub struct Setup {
    pub host: Host,
    /// Seaway's options, which stand before the command.
    pub compiler: Vec<String>,
    /// The options of `run` or `java`.
    pub vm: Vec<String>,
}

impl Setup {
    pub fn oracle() -> Setup {
        Setup { host: Host::Oracle, compiler: Vec::new(), vm: Vec::new() }
    }

    /// The embedded VM without its compiler.
    pub fn interpreter() -> Setup {
        Setup { host: Host::Embedded, compiler: Vec::new(), vm: vec!["--mode interpret".into()] }
    }

    pub fn random(host: Host, seed: u64, stresses: bool, verifies: bool) -> Setup {
        let mut random = Rng::with_seed(!seed).fork();
        let mut pick = |choices: &[&str]| choices[random.usize(..choices.len())].to_owned();
        let mut compiler = vec![pick(&["", "", "--isa avx2", "--isa sse4.2"])];
        compiler.extend(stresses.then(|| format!("--stress {seed}")));
        compiler.extend(verifies.then(|| "--verify".into()));
        let mut vm = match host {
            Host::Embedded => vec![
                pick(&[
                    "--compile-after 8",
                    "--compile-after 20",
                    "--compile-after 30",
                    "--compile-after 45",
                    "--mode compile",
                ]),
                pick(&["", "", "--collect-every 23", "--collect-every 101"]),
                pick(&["", "", "--no-compressed-references", "-Xmx8g"]),
            ],
            _ => vec![
                pick(&COLLECTORS),
                pick(&LAYOUTS),
                pick(&["", "-XX:MaxTenuringThreshold=0"]),
                pick(&["", "-XX:-TieredCompilation"]),
            ],
        };
        compiler.retain(|option| !option.is_empty());
        vm.retain(|option| !option.is_empty());
        Setup { host, compiler, vm }
    }

    pub fn with(&self, option: String) -> Setup {
        let mut setup = self.clone();
        setup.compiler.push(option);
        setup
    }

    /// This setup with one option less, in each way.
    pub fn simpler(&self) -> impl Iterator<Item = Setup> {
        (0..self.compiler.len() + self.vm.len()).map(|index| {
            let mut setup = self.clone();
            match index.checked_sub(self.compiler.len()) {
                None => setup.compiler.remove(index),
                Some(index) => setup.vm.remove(index),
            };
            setup
        })
    }

    /// The arguments of `seaway`, or for the oracle of `java`, in a folder that has the classes under `support` and those
    /// of each program under its own name. The embedded VM takes one program.
    pub fn arguments(&self, programs: &[String]) -> Vec<String> {
        let (compiler, vm, programs) = (self.compiler.join(" "), self.vm.join(" "), programs.join(" "));
        let for_driver = |option: &str| DRIVER.map(|method| format!("{option}{method}")).join(" ");
        let line = match self.host {
            Host::Embedded => format!(
                "{compiler} --print-compilation {PRINTING} {} run --compile-after 20 {vm} -cp {programs}:support fuzz.Program {LITTLE_GARBAGE}",
                for_driver("--exclude "),
            ),
            Host::HotSpot => format!(
                "{compiler} --print-compilation java {VECTOR_API} -Xbatch -Xmx128m -Xmn4m -XX:-UsePerfData -XX:-CreateCoredumpOnCrash \
                 -XX:+DisplayVMOutputToStderr -Xlog:disable -XX:CompileCommand=quiet {} {} \
                 -XX:CompileCommand=CompileThresholdScaling,fuzz.*::*,0.004 {vm} -cp support Batch {GARBAGE_BYTES} {programs}",
                for_driver("-XX:CompileCommand=exclude,"),
                for_driver("-XX:CompileCommand=dontinline,"),
            ),
            Host::Oracle => {
                format!("{VECTOR_API} -Xint -XX:+UseSerialGC -XX:-UsePerfData -cp support Batch 0 {programs}")
            }
        };
        line.split_whitespace().map(String::from).collect()
    }
}
