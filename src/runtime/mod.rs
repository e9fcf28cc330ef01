//! The standard runtime: runs compiled code for a VM that has no assembly, signal handlers or stack walker.
//!
//! The VM implements [`Callbacks`], makes an [`Entry`] for each method with [`Runtime::declare`], compiles with
//! [`Runtime::machine`] and [`StandardSequences`], and then uses [`Runtime::install`] and [`Runtime::call`]. A moving
//! collector adds [`Runtime::visit_roots`], and stack traces add [`Runtime::walk_stack`].
//!
//! Values cross between the VM and compiled code as a `u64` each: the bits of a number, or the address of an object,
//! with 0 for null. The runtime ignores the upper half of an int or float that it is given, and clears it in those that
//! it passes to [`Callbacks::call`] or returns.
//!
//! A runtime belongs to the thread that made it, and a process can have any number. It needs Linux on x86-64, but
//! [`standard_machine`] and [`StandardSequences`] work everywhere.

#![allow(unsafe_code)]

mod activation;
mod cache;
mod callbacks;
mod code;
mod conventions;
mod deoptimize;
mod embedded;
mod entry;
mod exits;
mod frames;
mod helpers;
mod objects;
mod platform;
mod speculation;
mod stubs;
mod thread;
pub mod tools;

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use activation::Ended;
pub use callbacks::{Callbacks, Deoptimized, Frame, Outcome, Pending, Slot};
pub use conventions::{HeapEncoding, StandardSequences, standard_machine};
pub use entry::Entry;
pub use frames::TraceFrame;
pub use helpers::{SlowPath, remainder_function, slow_path};
pub use objects::{ObjectCalls, Objects, Variable};
pub use speculation::{FREQUENT_TRAPS, MAX_INVALIDATIONS};
pub use thread::{SafepointHandle, VM_WORDS, vm_word_offset};

use crate::host::{Isa, Machine, MethodId};
use cache::CodeCache;
use code::Registry;
use speculation::History;
use stubs::Stubs;
use thread::Thread;
use tools::Tools;

/// Why a runtime could not be made, or code could not be installed.
#[derive(Debug, thiserror::Error)]
pub enum RuntimeError {
    /// This is not Linux on x86-64.
    #[error("running compiled code needs Linux on x86-64")]
    UnsupportedPlatform,
    /// The processor lacks instructions that the settings allow.
    #[error("this processor lacks the instructions of {0:?}")]
    UnsupportedIsa(Isa),
    /// The operating system refused a request.
    #[error("cannot {0}: {1}")]
    System(&'static str, #[source] std::io::Error),
    /// A file for perf could not be made.
    #[error("cannot create {}: {}", .0.display(), .1)]
    File(std::path::PathBuf, #[source] std::io::Error),
    /// There is no room for the code.
    #[error("the code cache is full")]
    CodeCacheFull,
    /// The method has no [`Entry`].
    #[error("{0:?} was not declared to the runtime")]
    Undeclared(MethodId),
    /// The code calls or jumps to an address that is more than 2 GB away.
    #[error("the address {0:#x} is out of the code's reach")]
    OutOfReach(u64),
}

/// How to set a runtime up.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The instructions that code may use. The default is all that the processor has.
    pub isa: Isa,
    /// How references in the heap are compressed. By default they are not.
    pub encoding: Option<HeapEncoding>,
    /// The address space for code, 256 MB by default. Only what is used takes memory.
    pub code_cache_bytes: usize,
    /// The most stack that Java code may use, counted from where the runtime is made; 4 MB by default.
    pub stack_bytes: usize,
    /// The end of the thread's stack that Java code leaves free, 512 KB by default. Callbacks run there, with all that
    /// they do: class loading, compilation and collection.
    pub stack_reserve_bytes: usize,
    /// The profiler and debugger to tell about all code, with the names from [`Callbacks::source`]. By default none.
    pub tools: Tools,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            isa: Isa::native(),
            encoding: None,
            code_cache_bytes: 256 << 20,
            stack_bytes: 4 << 20,
            stack_reserve_bytes: 512 << 10,
            tools: Tools::default(),
        }
    }
}

/// One thread's compiled code and compiled frames.
///
/// It is also the [`Lowering`](crate::lowering::Lowering) of a host that has only static methods on numbers.
pub struct Runtime {
    thread: Arc<Thread>,
    machine: Machine,
    encoding: Option<HeapEncoding>,
    tools: Tools,
    stubs: Stubs,
    cache: RefCell<CodeCache>,
    entries: RefCell<FxHashMap<MethodId, Entry>>,
    registry: RefCell<Registry>,
    history: RefCell<History>,
    /// References that the runtime holds across a callback.
    held: RefCell<Vec<usize>>,
}

impl Runtime {
    /// A runtime for the current thread.
    pub fn new(settings: Settings) -> Result<Self, RuntimeError> {
        let mut cache = CodeCache::new(settings.code_cache_bytes, &settings.tools)?;
        if !platform::supports(settings.isa) {
            return Err(RuntimeError::UnsupportedIsa(settings.isa));
        }
        let machine = standard_machine(settings.isa, settings.encoding);
        let (stubs, exits) = stubs::generate(&machine, settings.encoding, &settings.tools, &mut cache)?;
        let lowest = platform::stack_end()?.saturating_add(settings.stack_reserve_bytes);
        let stack_limit = lowest.max(thread::stack_position().saturating_sub(settings.stack_bytes));
        Ok(Self {
            thread: Arc::new(Thread::new(stack_limit, exits)),
            machine,
            encoding: settings.encoding,
            tools: settings.tools,
            stubs,
            cache: RefCell::new(cache),
            entries: RefCell::default(),
            registry: RefCell::default(),
            history: RefCell::default(),
            held: RefCell::default(),
        })
    }

    /// The machine to compile for.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }
}
