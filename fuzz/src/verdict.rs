//! Judges a run by its output and by the log of `--print-compilation`.

use std::collections::BTreeMap;
use std::fmt;

use crate::lab::{End, Run};

/// Both hosts stop speculating before one entry of a method has been compiled this often.
const MAX_COMPILATIONS: usize = 64;
/// A site may trap a few times in each compilation that holds it.
const MAX_TRAPS: usize = 100;

const CHECKER_FAILURE: &str = "verification failed after ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    Difference,
    Crash,
    Hang,
    Checker,
    Bailout,
    DeoptimizationLoop,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub symptom: Symptom,
    pub detail: String,
}

impl Symptom {
    /// Whether both may come from one fault. Wrong code gives wrong results, crashes or hangs as it happens.
    pub fn is_like(self, other: Symptom) -> bool {
        let is_wrong_code = |symptom| matches!(symptom, Symptom::Difference | Symptom::Crash | Symptom::Hang);
        self == other || is_wrong_code(self) && is_wrong_code(other)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.symptom {
            Symptom::Difference => "wrong output",
            Symptom::Crash => "crash",
            Symptom::Hang => "hang",
            Symptom::Checker => "checker failure",
            Symptom::Bailout => "bail-out",
            Symptom::DeoptimizationLoop => "deoptimization loop",
        };
        write!(f, "{name}: {}", self.detail)
    }
}

/// How much the compiler had to do with some runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Activity {
    /// The programs that ran.
    pub programs: usize,
    /// Those in which a generated method was compiled.
    pub compiled_programs: usize,
    /// The compilations of generated methods, those of loops included.
    pub compilations: usize,
    /// The compilations for on-stack replacement.
    pub loop_entries: usize,
    /// The traps that compiled code took. Only the embedded VM tells of them.
    pub traps: usize,
}

impl Run {
    /// The methods that got code, each with the text that tells its entries apart.
    pub fn compilations(&self) -> impl Iterator<Item = (&str, &str)> {
        self.log.lines().filter_map(|line| line.split_once(" to ")?.0.split_once(" compiled"))
    }

    /// The methods that the compiler has worked on, whatever came of it.
    pub fn attempts(&self) -> impl Iterator<Item = &str> {
        let failed = self.log.lines().filter(|line| line.contains(" bailed out: ") || line.contains(CHECKER_FAILURE));
        let names = failed.filter_map(|line| line.split(' ').find(|word| word.contains("::")));
        self.compilations().map(|(method, _)| method).chain(names)
    }

    fn traps(&self) -> impl Iterator<Item = &str> {
        self.log.lines().filter(|line| line.contains(" trapped at "))
    }

    pub fn count_into(&self, activity: &mut Activity) {
        let generated = Vec::from_iter(self.compilations().filter(|(method, _)| method.starts_with("fuzz.Program::")));
        activity.programs += 1;
        activity.compiled_programs += usize::from(!generated.is_empty());
        activity.compilations += generated.len();
        activity.loop_entries += generated.iter().filter(|(_, entry)| !entry.is_empty()).count();
        activity.traps += self.traps().count();
    }

    /// What is wrong with this run, if anything.
    pub fn fault(&self, expected: &str) -> Option<Fault> {
        let fault = |symptom, detail: &str| Some(Fault { symptom, detail: detail.into() });
        let find =
            |is_wanted: fn(&str) -> bool| self.log.lines().chain(self.output.lines()).find(|line| is_wanted(line));
        if let Some(line) = find(|line| line.contains(CHECKER_FAILURE)) {
            return fault(Symptom::Checker, line);
        }
        // Each use of a class whose initializer has failed is a linkage error, and those are left to the interpreter.
        let curable = self.traps().filter(|trap| !trap.ends_with(": uninitialized"));
        if let Some((site, count)) = most_frequent(curable).filter(|&(_, count)| count > MAX_TRAPS) {
            return fault(Symptom::DeoptimizationLoop, &format!("{site}, {count} times"));
        }
        if let Some(((method, entry), count)) =
            most_frequent(self.compilations()).filter(|&(_, count)| count > MAX_COMPILATIONS)
        {
            return fault(Symptom::DeoptimizationLoop, &format!("{method} compiled{entry} {count} times"));
        }
        match self.end {
            End::TimedOut => return fault(Symptom::Hang, "the program did not end"),
            End::Failed(status) => {
                let is_telling = |line: &str| {
                    ["panicked at", "#  SIG", "#  Internal Error", "Exception in", "seaway:", "error:"]
                        .iter()
                        .any(|text| line.contains(text))
                };
                return fault(Symptom::Crash, format!("{status} {}", find(is_telling).unwrap_or_default()).trim_end());
            }
            End::Normal => {}
        }
        if let Some(line) = find(|line| line.contains(" bailed out: ") && !is_expected_bailout(line)) {
            return fault(Symptom::Bailout, line);
        }
        // Seaway says so if it stays out of a VM, and such a run would prove nothing.
        if let Some(line) = find(|line| line.starts_with("seaway: ")) {
            return fault(Symptom::Bailout, line);
        }
        let first = self.output.lines().zip(expected.lines()).take_while(|(got, wanted)| got == wanted).count();
        if self.output == expected { None } else { fault(Symptom::Difference, &format!("from line {}", first + 1)) }
    }
}

fn is_expected_bailout(line: &str) -> bool {
    line.starts_with("fuzz.Program::unbalanced") && line.ends_with("unbalanced locking")
}

fn most_frequent<T: Ord>(items: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn symptom(output: &str, log: &str, end: End) -> Option<Symptom> {
        Run { output: output.into(), log: log.into(), end }.fault("1\n").map(|fault| fault.symptom)
    }

    #[test]
    fn each_symptom_is_told_from_the_log() {
        let compiled = "fuzz.Program::test0()J compiled to 9 bytes in 1ms\n";
        let trap = |reason| format!("fuzz.Program::test0()J trapped at bci 3: {reason}\n").repeat(MAX_TRAPS + 1);
        let logs = [
            (compiled.repeat(MAX_COMPILATIONS), None),
            (compiled.repeat(MAX_COMPILATIONS + 1), Some(Symptom::DeoptimizationLoop)),
            (trap("null_check"), Some(Symptom::DeoptimizationLoop)),
            (trap("uninitialized"), None),
            ("fuzz.Program::unbalanced1()I bailed out: unbalanced locking".into(), None),
            ("fuzz.Program::test0()J bailed out: unbalanced locking".into(), Some(Symptom::Bailout)),
            ("seaway: running without a top tier: why".into(), Some(Symptom::Bailout)),
            ("seaway: A::f()V: verification failed after gvn: why".into(), Some(Symptom::Checker)),
        ];
        logs.iter().for_each(|(log, expected)| assert_eq!(symptom("1\n", log, End::Normal), *expected, "{log}"));
        assert_eq!(symptom("2\n", compiled, End::Normal), Some(Symptom::Difference));
        assert_eq!(symptom("", compiled, End::TimedOut), Some(Symptom::Hang));
    }
}
