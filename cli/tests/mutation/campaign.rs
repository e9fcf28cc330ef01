//! Runs seeded rounds, and keeps the inputs that fail.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use fastrand::Rng;
use seaway_classfile::jdk::Jdk;

pub static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find().unwrap_or_else(|error| panic!("{error}")));

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn setting(variable: &str) -> usize {
    env::var(variable).map_or(1, |value| value.parse().unwrap_or_else(|_| panic!("{variable} must be a number")))
}

/// What has become of an input, or else what is wrong with that.
pub type Verdict = Result<String, String>;

pub struct Campaign {
    /// The name and extension of its inputs' files.
    file: &'static str,
    pub random: Rng,
    pub rounds: usize,
    outcomes: BTreeMap<String, usize>,
    /// For each fault without its numbers: how often it was seen, and its smallest input.
    faults: BTreeMap<String, (usize, Vec<u8>)>,
}

impl Campaign {
    pub fn new(file: &'static str, rounds: usize) -> Self {
        let (random, scale) =
            (Rng::with_seed(setting("SEAWAY_MUTATION_SEED") as u64), setting("SEAWAY_MUTATION_SCALE"));
        Self { file, random, rounds: rounds * scale, outcomes: BTreeMap::new(), faults: BTreeMap::new() }
    }

    pub fn judge(&mut self, input: impl AsRef<[u8]>, judge: impl FnOnce() -> Verdict) {
        let verdict = catch_unwind(AssertUnwindSafe(judge)).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(format!("panic: {}", message.unwrap_or_default()))
        });
        match verdict {
            Ok(outcome) => *self.outcomes.entry(outcome).or_default() += 1,
            Err(fault) => {
                let kind = fault.lines().next().unwrap_or_default().replace(|sign: char| sign.is_ascii_digit(), "");
                let (count, smallest) = self.faults.entry(kind).or_default();
                *count += 1;
                if *count == 1 || input.as_ref().len() < smallest.len() {
                    *smallest = input.as_ref().into();
                }
            }
        }
    }

    /// Fails on any fault, and unless each of the `expected` outcomes has come of one round in 20 or more.
    pub fn finish(self, expected: &[&str]) {
        println!("{}: {:#?}", self.file, self.outcomes);
        let mut report = String::new();
        for (number, (fault, (count, input))) in self.faults.iter().enumerate() {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{number}-{}", self.file));
            fs::write(&path, input).unwrap();
            report += &format!("{count} times, as in {}: {fault}\n", path.display());
        }
        assert!(report.is_empty(), "\n{report}");
        for outcome in expected {
            assert!(self.outcomes.get(*outcome).is_some_and(|count| count * 20 >= self.rounds), "{outcome} is rare");
        }
    }
}

/// Changes, drops or repeats a few bytes.
pub fn damage_bytes(bytes: &mut Vec<u8>, random: &mut Rng) {
    let at = random.usize(..bytes.len());
    let end = bytes.len().min(at + random.usize(1..5));
    match random.u8(..8) {
        0 if at > 0 => drop(bytes.drain(at..end)),
        1 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        2 => bytes[at..end].fill([0, 0x7f, 0x80, 0xff][random.usize(..4)]),
        3 | 4 => bytes[at] = bytes[at].wrapping_add_signed(random.i8(-3..=3)),
        _ => bytes[at] ^= 1 << random.u8(..8),
    }
}
