//! Runs a range of seeds, on several threads.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::lab::{End, Lab};
use crate::setup::{Host, Setup};
use crate::verdict::{Activity, Fault};
use crate::{Program, generate};

/// The programs that share one VM of the oracle, and one of HotSpot.
const BATCH: u64 = 100;
/// A program takes milliseconds. This leaves room for a busy machine and an unoptimized build.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(30);

/// Which of the runs get an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Share {
    /// No run.
    None,
    /// Every other run.
    Half,
    /// Every run.
    All,
}

impl Share {
    fn includes(self, index: u64) -> bool {
        self == Share::All || self == Share::Half && index % 2 == 1
    }
}

/// What to run.
#[derive(Clone, Debug)]
pub struct Campaign {
    /// The seed of the first program. The others count up from it.
    pub first_seed: u64,
    /// How many programs run in the embedded VM.
    pub embedded: u64,
    /// How many run on HotSpot.
    pub hotspot: u64,
    /// The runs with `--stress`.
    pub stress: Share,
    /// The runs with `--verify`.
    pub verify: Share,
    /// The families that every program has.
    pub families: Vec<String>,
    /// The number of threads.
    pub jobs: usize,
    /// The campaign stops once it has this many suspects.
    pub max_suspects: usize,
}

/// A run that went wrong.
#[derive(Clone, Debug)]
pub struct Suspect {
    pub(crate) seed: u64,
    pub(crate) setup: Setup,
    pub(crate) fault: Fault,
    /// The seeds that ran before it in the same VM.
    pub(crate) predecessors: Range<u64>,
}

/// What a campaign has done.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// The runs in the embedded VM.
    pub embedded: Activity,
    /// The runs on HotSpot.
    pub hotspot: Activity,
    /// The runs that went wrong.
    pub suspects: Vec<Suspect>,
}

impl Campaign {
    /// Runs the programs, and shows `progress` the totals after each batch.
    pub fn run(&self, lab: &Lab, progress: &(dyn Fn(&Totals) + Sync)) -> Result<Totals> {
        self.first_seed.checked_add(self.programs()).context("the seeds do not fit in 64 bits")?;
        let (next, totals) = (AtomicU64::new(0), Mutex::new(Totals::default()));
        let work = || {
            loop {
                let batch = next.fetch_add(1, Ordering::Relaxed);
                if batch >= self.programs().div_ceil(BATCH) || self.has_enough(&totals) {
                    return Ok(());
                }
                self.run_batch(lab, batch, &totals)?;
                progress(&totals.lock().expect("no thread panics with the lock"));
            }
        };
        thread::scope(|scope| {
            let threads = Vec::from_iter((0..self.jobs).map(|_| scope.spawn(work)));
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("the fuzzer itself has panicked") as Result<()>)
        })?;
        let mut totals = totals.into_inner()?;
        totals.suspects.sort_by_key(|suspect| suspect.seed);
        totals.suspects.truncate(self.max_suspects);
        Ok(totals)
    }

    pub(crate) fn program(&self, seed: u64) -> Program {
        generate(seed, &self.families)
    }

    fn programs(&self) -> u64 {
        self.embedded.max(self.hotspot)
    }

    fn has_enough(&self, totals: &Mutex<Totals>) -> bool {
        totals.lock().is_ok_and(|totals| totals.suspects.len() >= self.max_suspects)
    }

    fn run_batch(&self, lab: &Lab, batch: u64, totals: &Mutex<Totals>) -> Result<()> {
        let indices = batch * BATCH..self.programs().min((batch + 1) * BATCH);
        let seeds = self.first_seed + indices.start..self.first_seed + indices.end;
        let names = Vec::from_iter(seeds.clone().map(|seed| seed.to_string()));
        for (seed, name) in seeds.clone().zip(&names) {
            lab.install(name, &self.program(seed)).with_context(|| format!("cannot make program {seed}"))?;
        }
        let expected = lab.run_all(&Setup::oracle(), &names, TIMEOUT)?;
        for (name, run) in names.iter().zip(&expected) {
            ensure!(
                run.end == End::Normal,
                "program {name} fails on the JDK's interpreter: {:?}\n{}",
                run.end,
                run.log
            );
        }

        // Each host takes its part of every batch, so that a campaign that is cut short has tried both.
        let part = |total: u64| {
            let upto = |index: u64| (u128::from(index) * u128::from(total) / u128::from(self.programs())) as usize;
            upto(indices.end) - upto(indices.start)
        };
        let embedded = (0..part(self.embedded)).map(|at| (Host::Embedded, at..at + 1, seeds.start + at as u64));
        let hotspot = (Host::HotSpot, 0..part(self.hotspot), seeds.start / BATCH);
        for (host, group, turn) in embedded.chain([hotspot]).take_while(|_| !self.has_enough(totals)) {
            let first = seeds.start + group.start as u64;
            let setup = Setup::random(host, first, self.stress.includes(turn), self.verify.includes(turn / 2));
            let runs = lab.run_all(&setup, &names[group.clone()], TIMEOUT)?;
            let totals = &mut *totals.lock().expect("no thread panics with the lock");
            for ((run, expected), seed) in runs.iter().zip(&expected[group]).zip(first..) {
                run.count_into(if host == Host::Embedded { &mut totals.embedded } else { &mut totals.hotspot });
                let suspect = |fault| Suspect { seed, setup: setup.clone(), fault, predecessors: first..seed };
                totals.suspects.extend(run.fault(&expected.output).map(suspect));
            }
        }
        names.iter().try_for_each(|name| lab.remove(name))
    }
}
