//! Views of a compilation for people. They suit an [`Observer`](crate::pipeline::Observer) of the pipeline.

mod disassembly;

pub use disassembly::disassembly;

pub use crate::text::{list as listing, print as text};
