//! Seaway's differential fuzzer: it makes programs, runs them on a `seaway` executable and on the JDK's interpreter, and
//! shrinks and traces those that differ. See `docs/fuzzing.md`.

mod campaign;
mod finding;
mod generate;
mod lab;
mod setup;
mod shapes;
mod shrink;
mod trace;
mod tree;
mod verdict;

pub use self::campaign::{Campaign, Share, Suspect, Totals};
pub use self::finding::Finding;
pub use self::generate::{families, generate, needs_hotspot};
pub use self::lab::Lab;
pub use self::shrink::shrink;
pub use self::tree::Program;
pub use self::verdict::Activity;
