//! Tells Linux perf and GDB about machine code.
//!
//! The standard runtime does so by itself, given [`Settings::tools`](super::Settings::tools). Any other host makes a
//! [`Symbol`] of each method, installs the code with [`Tools::room`] spare bytes after it, and calls
//! [`Tools::announce`].

mod dwarf;
mod elf;
mod gdb;
mod perf;
mod symbol;
mod unwind;

use std::sync::Arc;

pub use gdb::{GdbDescriptor, GdbEntry, GdbSymbols, GdbUpdate};
pub use perf::Perf;
pub use symbol::{MethodSource, Symbol};
pub(super) use unwind::FrameShape;

/// The tools to tell. By default there are none.
#[derive(Clone, Debug, Default)]
pub struct Tools {
    /// The files for perf, which all runtimes of a process share.
    pub perf: Option<Arc<Perf>>,
    /// The symbols that GDB watches.
    pub gdb: Option<GdbSymbols>,
}

impl Tools {
    /// Whether there is a tool to tell.
    pub fn are_on(&self) -> bool {
        self.perf.is_some() || self.gdb.is_some()
    }

    /// How many bytes after the code of `symbol` must hold no other code, for perf to unwind its frames.
    pub fn room(&self, symbol: &Symbol) -> usize {
        self.perf.as_ref().map_or(0, |perf| perf.room(symbol))
    }

    /// Tells that the code of `symbol` is at `address`. `block` is what is there: the code as it was linked, and any
    /// spare bytes after it. GDB knows the code until the result is dropped.
    #[must_use]
    pub fn announce(&self, symbol: &Symbol, address: u64, block: &[u8]) -> Option<GdbEntry> {
        self.perf.iter().for_each(|perf| perf.announce(symbol, address, block));
        self.gdb.map(|gdb| gdb.register(elf::object_file(symbol, address)))
    }
}
