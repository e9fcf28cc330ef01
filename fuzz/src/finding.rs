//! Turns a suspect into a folder that a person can work from.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::campaign::TIMEOUT;
use crate::lab::{End, write_class};
use crate::setup::{Host, Setup};
use crate::trace::{simplify, trace};
use crate::verdict::Symptom;
use crate::{Campaign, Lab, Program, Suspect, shrink};

/// The name under which the program that is being looked into is installed.
const NAME: &str = "program";

/// A fault that has been shrunk, traced and written to a folder. It prints as a short report.
#[derive(Debug)]
pub struct Finding {
    folder: PathBuf,
    heading: String,
    notes: Vec<String>,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.heading)?;
        self.notes.iter().try_for_each(|note| writeln!(f, "  {note}"))?;
        writeln!(f, "  repeat: sh {}", self.folder.join("repeat.sh").display())
    }
}

impl fmt::Display for Suspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = if self.setup.host == Host::Embedded { "in the embedded VM" } else { "on HotSpot" };
        write!(f, "program {} {host}: {}", self.seed, self.fault)
    }
}

impl Finding {
    /// Shrinks the suspect for up to `patience`, traces it, and writes it to a folder under `output`. Without any
    /// patience it is written as it is.
    pub fn investigate(
        lab: &Lab,
        campaign: &Campaign,
        suspect: &Suspect,
        patience: Duration,
        output: &Path,
    ) -> Result<Finding> {
        let folder = output.join(format!("{}-{:?}", suspect.seed, suspect.setup.host).to_lowercase());
        let (mut program, mut setup) = (campaign.program(suspect.seed), suspect.setup.clone());
        let mut notes = Vec::new();
        let mut names = vec![NAME.to_owned()];
        let case = Case::new(lab, &program, suspect.fault.symptom)?;
        if patience.is_zero() {
            notes.push("it was not shrunk".into());
        } else if case.shows(&program, &setup)? {
            let size = program.size();
            setup = simplify(setup, &|setup| case.trial(setup))?;
            program = shrink(program, Instant::now() + patience, |smaller| case.shows(smaller, &setup))?;
            notes.push(format!("shrunk from {size} nodes to {}", program.size()));
            lab.install(NAME, &program)?;
            setup = simplify(setup, &|setup| case.trial(setup))?;
            let options = [&setup.compiler[..], &setup.vm].concat().join(" ");
            notes.push(format!("options: {}", if options.is_empty() { "it needs none" } else { &options }));
            let lines;
            (setup, lines) = trace(setup, &lab.optional_phases()?, &|setup| case.trial(setup))?;
            notes.extend(lines);
        } else {
            notes.push("it did not happen again on its own, so the command runs what its VM ran".into());
            for seed in suspect.predecessors.clone().rev() {
                write_class(&folder.join(seed.to_string()), &campaign.program(seed))?;
                names.insert(0, seed.to_string());
            }
        }

        let finding = Finding { folder, heading: suspect.to_string(), notes };
        finding
            .write(lab, &program, &setup, &names)
            .with_context(|| format!("cannot write {}", finding.folder.display()))?;
        Ok(finding)
    }

    fn write(&self, lab: &Lab, program: &Program, setup: &Setup, names: &[String]) -> Result<()> {
        lab.copy_support(&self.folder)?;
        write_class(&self.folder.join(NAME), program)?;
        let command = |variable: &str, setup: &Setup, extra: &str| -> Result<String> {
            let (executable, arguments) = lab.command_line(setup, names);
            let executable = shlex::try_quote(executable.to_str().context("a path is not Unicode")?)?.into_owned();
            let arguments = shlex::try_join(arguments.iter().map(String::as_str))?;
            Ok(format!("[ \"${variable}\" ] || {variable}={executable}\n\"${variable}\" {extra}{arguments}"))
        };
        let script = format!(
            "# Arguments go to seaway, as in `sh repeat.sh --dump 'fuzz.Program::test0'`.\n\
             cd \"$(dirname \"$0\")\" || exit\n{} >expected.txt\n{} >actual.txt && diff expected.txt actual.txt\n",
            command("JAVA", &Setup::oracle(), "")? + " | grep -vx program",
            command("SEAWAY", setup, "\"$@\" ")? + if setup.host == Host::HotSpot { " | grep -vx program" } else { "" },
        );
        let files = [
            ("repeat.sh", script),
            ("program.txt", program.to_string()),
            ("Program.jasm", program.assembly()),
            ("report.txt", self.to_string()),
        ];
        Ok(files.into_iter().try_for_each(|(name, text)| fs::write(self.folder.join(name), text))?)
    }
}

/// Tries programs for one symptom.
struct Case<'a> {
    lab: &'a Lab,
    symptom: Symptom,
    /// What gives the right output.
    reference: Setup,
    /// Shrinking can make a program that never ends, so this is much shorter than a campaign's.
    timeout: Duration,
}

impl<'a> Case<'a> {
    fn new(lab: &'a Lab, program: &Program, symptom: Symptom) -> Result<Self> {
        lab.install(NAME, program)?;
        let start = Instant::now();
        let expected = lab.run(&Setup::oracle(), NAME, TIMEOUT)?.output;
        let timeout = (start.elapsed() * 20).max(Duration::from_secs(2));
        // The embedded interpreter starts much faster than the JDK.
        let agrees = lab.run(&Setup::interpreter(), NAME, TIMEOUT)?.fault(&expected).is_none();
        Ok(Case { lab, symptom, reference: if agrees { Setup::interpreter() } else { Setup::oracle() }, timeout })
    }

    /// Runs the installed program.
    fn trial(&self, setup: &Setup) -> Result<(bool, crate::lab::Run)> {
        let expected = self.lab.run(&self.reference, NAME, self.timeout)?;
        if expected.end != End::Normal {
            return Ok((false, expected));
        }
        let run = self.lab.run(setup, NAME, self.timeout)?;
        // A slow run is no hang, unless a hang is what is looked for.
        let is_like = |found: Symptom| found.is_like(self.symptom) && (found != Symptom::Hang || found == self.symptom);
        Ok((run.fault(&expected.output).is_some_and(|fault| is_like(fault.symptom)), run))
    }

    fn shows(&self, program: &Program, setup: &Setup) -> Result<bool> {
        self.lab.install(NAME, program)?;
        Ok(self.trial(setup)?.0)
    }
}
