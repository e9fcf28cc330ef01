//! What goes into a run, and what comes out of it.

use std::io::{self, Write};
use std::num::NonZeroU32;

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

/// How to run a program. Start from [`Options::new`].
#[non_exhaustive]
pub struct Options {
    /// Where the program's classes are. The VM's own class library comes before it.
    pub class_path: ClassPath,
    /// When methods are compiled.
    pub mode: Mode,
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
            max_heap: None,
            compressed_references: true,
            collect_every: None,
            stdout: Box::new(io::stdout()),
            stderr: Box::new(io::stderr()),
        }
    }
}

/// How a run ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// 0 if the main method returned, 1 after an uncaught exception, or the argument of `System.exit`.
    pub status: i32,
    /// How often the young generation was collected.
    pub minor_collections: u64,
    /// How many of those collections went on to the old generation.
    pub full_collections: u64,
}

/// Why a program could not be run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This is not Linux on x86-64.
    #[error("the embedded VM runs only on Linux on x86-64")]
    UnsupportedPlatform,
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
    /// The built-in class library does not fit this VM.
    #[error("the VM's class library is broken: {0}")]
    Library(String),
}
