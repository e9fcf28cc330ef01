//! Views of a graph: its blocks with dominators, loops and frequencies; what they write; and its schedule.

mod cfg;
mod forest;
mod memory;
mod schedule;
mod verify;

pub use cfg::{Block, BlockId, Cfg};
pub(crate) use forest::Forest;
pub use memory::{AliasSet, MemoryEffects, Writes};
pub use schedule::Schedule;
