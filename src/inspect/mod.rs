//! Views of a compilation, for people and for their tools.
//!
//! [`text`] and [`disassembly`] show one graph or one method's code. A [`Dump`] holds every phase with its decisions,
//! and gives the other forms. A [`Replay`] holds what it takes to compile the method again without its VM.

mod bytecode;
mod diff;
mod disassembly;
mod dot;
mod dump;
mod igv;
mod recorder;
mod replay;
mod viewer;

pub use diff::diff;
pub use disassembly::disassembly;
pub use dot::dot;
pub use dump::*;
pub use igv::{IGV_END, IGV_START, igv_group};
pub use recorder::Recorder;
pub use replay::{Replay, ReplayError};
pub use viewer::html;

pub use crate::text::{list as listing, print as text};
