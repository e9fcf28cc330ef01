//! What goes into a run, and what comes out of it.

use std::fmt;
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::time::Duration;

use seaway::host::{Bailout, Isa, Reason};
use seaway::pipeline::{self, Compilation, Statistics};
use seaway::runtime::RuntimeError;
use seaway::runtime::tools::Tools;
use seaway_classfile::ClassPath;

/// The smallest [`Options::max_heap`]: 1 MiB.
pub const MIN_HEAP: usize = 1 << 20;
/// The largest [`Options::max_heap`]: 1 TiB.
pub const MAX_HEAP: usize = (usize::MAX >> 24).saturating_add(1);

/// When methods are compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// When they are hot.
    #[default]
    Mixed,
    /// Never.
    Interpret,
    /// At their first call, without a profile.
    Compile,
}

/// How hot a method must be before it is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thresholds {
    /// The calls after which a method is compiled.
    pub calls: u32,
    /// The loop iterations after which a running method moves to compiled code. Half as many compile its next call.
    pub back_edges: u32,
}

impl Default for Thresholds {
    fn default() -> Thresholds {
        Thresholds { calls: 2_000, back_edges: 20_000 }
    }
}

/// Says from a method's name, such as `pkg.Class::method`, and its descriptor whether it may be compiled or inlined.
pub type MethodFilter = Box<dyn Fn(&str, &str) -> bool>;
/// Sees each compilation after each phase, with the name of that phase.
pub type PhaseObserver = Box<dyn FnMut(&'static str, &Compilation<'_>)>;
/// Hears of each [`Event`] as it happens.
pub type EventObserver = Box<dyn FnMut(&Event)>;

/// How to run a program. Start from [`Options::new`].
#[non_exhaustive]
pub struct Options {
    /// Where the program's classes are. The VM's own class library comes before it.
    pub class_path: ClassPath,
    /// When methods are compiled.
    pub mode: Mode,
    /// What counts as hot.
    pub thresholds: Thresholds,
    /// The compiler's phases and checkers.
    pub compiler: pipeline::Options,
    /// The instructions that compiled code may use. Those that the processor lacks are never used.
    pub isa: Isa,
    /// Keeps some methods interpreted.
    pub method_filter: Option<MethodFilter>,
    /// For dumps of the graph.
    pub on_phase: Option<PhaseObserver>,
    /// For a log of compilations and traps.
    pub on_event: Option<EventObserver>,
    /// The profiler and debugger to tell about compiled code.
    pub tools: Tools,
    /// The most bytes that objects may take, like `-Xmx`. The default is a quarter of the machine's memory.
    pub max_heap: Option<usize>,
    /// Whether references in the heap take 32 bits. A heap of more than about 31 GiB never has them.
    pub compressed_references: bool,
    /// Forces a collection at least once in this many allocations, some of them full ones. This is for testing.
    pub collect_every: Option<NonZeroU32>,
    /// Receives `System.out`, line by line.
    pub stdout: Box<dyn Write>,
    /// Receives `System.err`, and the trace of an uncaught exception.
    pub stderr: Box<dyn Write>,
}

impl Options {
    /// The defaults: mixed mode, compressed references, and the process's own output streams.
    pub fn new(class_path: ClassPath) -> Options {
        Options {
            class_path,
            mode: Mode::default(),
            thresholds: Thresholds::default(),
            compiler: pipeline::Options::default(),
            isa: Isa::native(),
            method_filter: None,
            on_phase: None,
            on_event: None,
            tools: Tools::default(),
            max_heap: None,
            compressed_references: true,
            collect_every: None,
            stdout: Box::new(io::stdout()),
            stderr: Box::new(io::stderr()),
        }
    }
}

/// Something that happened to a method. It prints as one line.
#[derive(Clone, Debug)]
pub struct Event {
    /// The method, as in `pkg.Class::method(I)V`.
    pub method: String,
    /// What happened.
    pub kind: EventKind,
}

/// The sorts of [`Event`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum EventKind {
    /// The method has new code.
    Compiled {
        /// The loop header at which the code starts, for on-stack replacement.
        osr_bci: Option<u32>,
        /// The size of the machine code.
        code_bytes: usize,
        /// How long the compilation took.
        time: Duration,
    },
    /// The method stays interpreted.
    BailedOut(Bailout),
    /// Compiled code left for the interpreter, at a site in this method, which may have been inlined.
    Trapped {
        /// The site.
        bci: u32,
        /// What the code had bet against.
        reason: Reason,
    },
    /// Code of the method is no longer entered.
    Invalidated,
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            EventKind::Compiled { osr_bci: None, .. } => write!(f, "compiled"),
            EventKind::Compiled { osr_bci: Some(bci), .. } => write!(f, "compiled from bci {bci}"),
            EventKind::BailedOut(reason) => write!(f, "bailed out: {reason}"),
            EventKind::Trapped { bci, reason } => write!(f, "trapped at bci {bci}: {}", reason.name()),
            EventKind::Invalidated => write!(f, "invalidated"),
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.kind)?;
        match self.kind {
            EventKind::Compiled { code_bytes, time, .. } => write!(f, " to {code_bytes} bytes in {time:.1?}"),
            _ => Ok(()),
        }
    }
}

/// A method that the compiler gave up on.
#[derive(Clone, Debug)]
pub struct Declined {
    /// The method, as in [`Event::method`].
    pub method: String,
    /// Why.
    pub reason: Bailout,
}

/// How a run ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// 0 if the main method returned, 1 after an uncaught exception, or the argument of `System.exit`.
    pub status: i32,
    /// The compiler's totals.
    pub statistics: Statistics,
    /// The methods that stayed interpreted after a bail-out, each once.
    pub bailouts: Vec<Declined>,
    /// How often the young generation was collected.
    pub minor_collections: u64,
    /// How many of those collections went on to the old generation.
    pub full_collections: u64,
}

/// Why a program could not be run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Compiled code cannot run here, as on any platform but Linux on x86-64.
    #[error(transparent)]
    Runtime(#[from] RuntimeError),
    /// [`Options::max_heap`] is out of range.
    #[error("a heap of {0} bytes is not possible: it must have between 1 MiB and 1 TiB")]
    HeapSize(usize),
    /// The operating system refused memory.
    #[error("cannot reserve memory for the VM: {0}")]
    Memory(#[from] io::Error),
    /// The main class is missing, malformed or unverifiable.
    #[error("cannot load the main class {name}: {reason}")]
    MainClass {
        /// The class.
        name: String,
        /// The error that Java would throw.
        reason: String,
    },
    /// The main class has no method that can start a program.
    #[error("class {0} has no main method; it needs one such as `public static void main(String[] args)`")]
    NoMainMethod(String),
    /// A checker found a fault in the compiler.
    #[error("the compiler failed on {}: {}", .0.method, .0.reason)]
    Compiler(Declined),
    /// The built-in class library does not fit this VM.
    #[error("the VM's class library is broken: {0}")]
    Library(String),
}
