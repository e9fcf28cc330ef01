//! What the program that links this host can set and see.

use std::sync::Arc;
use std::time::Duration;

use seaway::host::{Bailout, Isa};
use seaway::pipeline::{Options, Statistics};
use seaway::runtime::tools::Perf;

/// Says whether to compile a method, given its name as in `java.lang.String::length` and its descriptor.
pub type MethodFilter = Box<dyn Fn(&str, &str) -> bool + Send + Sync>;
/// Sees the end of each request.
pub type RequestObserver = Box<dyn Fn(&Finished<'_>) + Send + Sync>;

/// How to serve the VM. The functions are called from its compiler threads, several at once.
pub struct Settings {
    /// The compiler's options.
    pub compiler: Options,
    /// The newest instructions to use. The VM's own flags may lower this.
    pub isa: Isa,
    /// Which methods to compile.
    pub method_filter: Option<MethodFilter>,
    /// Which methods may be inlined, or replaced by intrinsics.
    pub inlining_filter: Option<MethodFilter>,
    /// For logs and statistics.
    pub on_request: Option<RequestObserver>,
    /// The files in which perf is told about installed code.
    pub perf: Option<Arc<Perf>>,
    /// Is told once why this VM cannot be served, after which each request is refused.
    pub on_unsupported: fn(&str),
}

/// A request that has been answered.
pub struct Finished<'a> {
    /// The method's name and descriptor.
    pub method: &'a str,
    /// The loop header, for on-stack replacement.
    pub osr_bci: Option<u32>,
    /// The size of the installed code, or why there is none.
    pub outcome: Result<usize, &'a Refusal>,
    /// The time from the request to the answer.
    pub time: Duration,
    /// The compiler's totals for this request alone.
    pub statistics: &'a Statistics,
}

/// Why a request got no code. Unless it is tried again, the method stays with C1.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    /// It is not one for Seaway. That is no fault.
    #[error("{0}")]
    Declined(&'static str),
    /// Something that the code relied on changed meanwhile, and the VM will ask again.
    #[error("the classes changed during the compilation")]
    Outdated,
    /// The compiler gave up.
    #[error(transparent)]
    Bailout(#[from] Bailout),
    /// The VM did not take the code.
    #[error("the code was not installed: {0}")]
    NotInstalled(String),
    /// The compiler panicked, with this message.
    #[error("the compiler panicked: {0}")]
    Panic(String),
}
