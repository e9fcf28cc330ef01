//! Compiles generated methods at three sizes, and fails if time or memory grows much faster than the size.
//!
//! `cargo run --release -p seaway-scaling [SHAPE...]`

mod shapes;

use std::process::ExitCode;

use peak_alloc::PeakAlloc;
use seaway::host::{Bailout, Isa, Request, World};
use seaway::ir::Graph;
use seaway::pipeline::Compiler;
use seaway_classfile::jdk::Jdk;
use seaway_classfile::{ClassPath, Source};
use seaway_offline::OfflineHost;

use self::shapes::{CLASS, SHAPES, Shape};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// The most that ten times the size may cost.
const BOUND: f64 = 15.0;
/// Each phase counts with its fastest run, which is the one that other processes disturbed least.
const RUNS: usize = 3;
/// A size is the mean of methods spread over an octave, in percent, since a vector's memory grows in doublings.
const SPREAD: [usize; 3] = [60, 80, 100];

/// What one compilation costs.
struct Cost {
    bytecode_bytes: usize,
    /// Milliseconds of CPU time.
    phases: Vec<(&'static str, f64)>,
    peak_bytes: usize,
}

impl Cost {
    fn time(&self) -> f64 {
        self.phases.iter().map(|(_, time)| time).sum()
    }
}

fn thread_milliseconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writing.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

fn measure(library: &Source, shape: &Shape, parts: usize) -> Result<Cost, Bailout> {
    let mut class_path = ClassPath::default();
    class_path.push(Source::class(CLASS, shape.class(parts)));
    class_path.push(library.clone());
    let host = OfflineHost::new(class_path, Isa::Avx2);
    let method = host.methods_of(CLASS).expect("a shape is verifiable")[0];
    let bytecode_bytes = World::new(&host).method(method).code.as_ref().map_or(0, |code| code.bytes.len());
    let compile = || {
        HEAP.reset_peak_usage();
        let (mut phases, held, mut last) = (Vec::new(), HEAP.current_usage(), thread_milliseconds());
        Compiler::default().run(&World::new(&host), &host, Graph::new(Request::new(method)), &mut |phase, _| {
            let now = thread_milliseconds();
            phases.push((phase, now - std::mem::replace(&mut last, now)));
        })?;
        Ok::<_, Bailout>(Cost { bytecode_bytes, phases, peak_bytes: HEAP.peak_usage() - held })
    };
    // The first run also loads classes.
    let mut best = compile()?;
    for _ in 1..RUNS {
        let cost = compile()?;
        best.peak_bytes = best.peak_bytes.min(cost.peak_bytes);
        best.phases.iter_mut().zip(cost.phases).for_each(|((_, best), (_, time))| *best = best.min(time));
    }
    Ok(best)
}

/// The costs of the methods whose size is this `fraction` of the largest.
fn measure_size(library: &Source, shape: &Shape, fraction: usize) -> Result<Vec<Cost>, Bailout> {
    SPREAD.iter().map(|percent| measure(library, shape, shape.most_parts * percent / 100 / fraction)).collect()
}

/// Prints a figure at each size and its growth from each size to the next, and gives the largest growth.
fn row(name: &str, costs: &[Vec<Cost>], figure: impl Fn(&Cost) -> f64) -> f64 {
    let figures: Vec<_> = costs.iter().map(|size| size.iter().map(&figure).sum::<f64>() / size.len() as f64).collect();
    let growth = figures.array_windows().map(|[smaller, larger]| larger / smaller);
    let cells =
        figures.iter().map(|figure| format!("{figure:10.2}")).chain(growth.clone().map(|by| format!("{by:7.1}x")));
    println!("  {name:40}{}", cells.collect::<String>());
    growth.fold(0.0, f64::max)
}

fn is_within_bound(library: &Source, shape: &Shape) -> Result<bool, Bailout> {
    let sizes = [100, 10, 1].iter().map(|&fraction| measure_size(library, shape, fraction));
    let costs = sizes.collect::<Result<Vec<_>, _>>()?;
    row("bytecode, kB", &costs, |cost| cost.bytecode_bytes as f64 / 1e3);
    for (index, (phase, _)) in costs[0][0].phases.iter().enumerate() {
        row(phase, &costs, |cost| cost.phases[index].1);
    }
    let time = row("all phases, ms", &costs, Cost::time);
    let memory = row("peak memory, MB", &costs, |cost| cost.peak_bytes as f64 / 1e6);
    Ok(time <= BOUND && memory <= BOUND)
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    let names = || SHAPES.iter().map(|shape| shape.name);
    if let Some(unknown) = wanted.iter().find(|&wanted| names().all(|name| name != wanted)) {
        eprintln!("{}", seaway::text::unknown_name("shape", unknown, names()));
        return Ok(ExitCode::from(2));
    }
    let library = Source::jdk(&Jdk::find()?)?;
    let mut status = ExitCode::SUCCESS;
    for shape in SHAPES.iter().filter(|shape| wanted.is_empty() || wanted.iter().any(|name| name == shape.name)) {
        println!("{}", shape.name);
        match is_within_bound(&library, shape) {
            Ok(true) => continue,
            Ok(false) => println!("  FAILED: ten times the size costs more than {BOUND} times as much"),
            Err(bailout) => println!("  FAILED: {bailout}"),
        }
        status = ExitCode::FAILURE;
    }
    Ok(status)
}

/// Memory, unlike time, is the same in every run.
#[test]
fn memory_is_within_the_bound_at_small_sizes() {
    let library = Source::jdk(&Jdk::find().unwrap()).unwrap();
    for shape in SHAPES {
        let peak = |size: Vec<Cost>| size.iter().map(|cost| cost.peak_bytes as f64).sum::<f64>();
        let [small, large] = [100, 10].map(|fraction| peak(measure_size(&library, shape, fraction).unwrap()));
        assert!(large <= BOUND * small, "{}: {small} and {large} bytes", shape.name);
    }
}
