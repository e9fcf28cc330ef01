//! The `seaway-fuzz` command.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use seaway_classfile::jdk::Jdk;
use seaway_fuzz::{Activity, Campaign, Finding, Lab, Share, Totals, families, generate, needs_hotspot};

/// With so many programs, a host that compiles too few of them shows a fault in the setup.
const ENOUGH_TO_JUDGE: usize = 20;

/// Runs generated programs on Seaway and on the JDK's interpreter, and shrinks those that differ.
#[derive(Parser)]
#[command(version, after_help = "Further options for Seaway go into SEAWAY_OPTIONS.")]
struct Arguments {
    /// How many programs run in the embedded VM, or on HotSpot if a family needs that
    #[arg(long, value_name = "N", default_value_t = 300)]
    programs: u64,
    /// How many run on HotSpot [default: a tenth of --programs]
    #[arg(long, value_name = "N")]
    hotspot: Option<u64>,
    /// The seed of the first program; the others count up from it
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Turn this family of shapes on in every program
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = PossibleValuesParser::new(families()))]
    family: Vec<String>,
    /// The runs with --stress
    #[arg(long, value_name = "SHARE", default_value = "half")]
    stress: Share,
    /// The runs with --verify
    #[arg(long, value_name = "SHARE", default_value = "half")]
    verify: Share,
    /// Stop after this many findings
    #[arg(long, value_name = "N", default_value = "1")]
    findings: NonZeroUsize,
    /// Shrink each finding for this long at most; 0 neither shrinks nor traces
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    shrink: u32,
    /// Where findings go
    #[arg(long, value_name = "DIR", default_value = "seaway-findings")]
    output: PathBuf,
    /// The executable to test [default: the seaway beside this one]
    #[arg(long, value_name = "FILE")]
    seaway: Option<PathBuf>,
    /// The JDK 25 to use
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
    /// How many programs run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print the program of --seed, and run nothing
    #[arg(long)]
    print: bool,
}

fn main() -> ExitCode {
    fuzz(Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("seaway-fuzz: {error:#}");
        ExitCode::from(2)
    })
}

fn fuzz(arguments: Arguments) -> Result<ExitCode> {
    let mut out = io::stdout();
    if arguments.print {
        write!(out, "{}", generate(arguments.seed, &arguments.family))?;
        return Ok(ExitCode::SUCCESS);
    }
    let start = Instant::now();
    let seaway = arguments.seaway.map_or_else(|| env::current_exe().map(|own| own.with_file_name("seaway")), Ok)?;
    let lab = Lab::new(&seaway, arguments.jdk.as_deref().map_or_else(Jdk::find, Jdk::at)?)?;
    let (embedded, share) = if needs_hotspot(&arguments.family) { (0, 1) } else { (arguments.programs, 10) };
    let campaign = Campaign {
        first_seed: arguments.seed,
        embedded,
        hotspot: arguments.hotspot.unwrap_or(arguments.programs / share),
        stress: arguments.stress,
        verify: arguments.verify,
        families: arguments.family,
        jobs: arguments.jobs.map_or_else(thread::available_parallelism, Ok)?.get(),
        max_suspects: arguments.findings.get(),
    };
    let totals = campaign.run(&lab, &show_progress)?;
    let hosts = [("embedded", totals.embedded), ("HotSpot", totals.hotspot)];
    for (host, Activity { programs, compiled_programs, compilations, loop_entries, traps }) in hosts {
        let traps = if traps == 0 { String::new() } else { format!(", {traps} traps") };
        let work = format!("{compilations} compilations ({loop_entries} of running loops){traps}");
        writeln!(out, "{host:8}  {programs} programs, {compiled_programs} compiled: {work}")?;
    }
    writeln!(out, "findings  {} in {:.1?}", totals.suspects.len(), start.elapsed())?;
    for suspect in &totals.suspects {
        let patience = Duration::from_secs(arguments.shrink.into());
        write!(out, "\n{}", Finding::investigate(&lab, &campaign, suspect, patience, &arguments.output)?)?;
    }
    if !totals.suspects.is_empty() {
        return Ok(ExitCode::FAILURE);
    }
    for (host, Activity { programs, compiled_programs, .. }) in hosts {
        let is_enough = programs < ENOUGH_TO_JUDGE || compiled_programs * 4 >= programs * 3;
        ensure!(is_enough, "too few programs were compiled in {host} for the run to prove anything");
    }
    Ok(ExitCode::SUCCESS)
}

fn show_progress(totals: &Totals) {
    if io::stderr().is_terminal() {
        eprint!("{} + {} programs\r", totals.embedded.programs, totals.hotspot.programs);
    }
}
