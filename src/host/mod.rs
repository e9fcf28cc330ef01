//! What a VM tells the compiler, and the plain data that it gets back.
//!
//! A VM implements [`Methods`], [`Classes`] and [`Profiles`], which together make a [`Host`]. Only
//! [`Methods::method`] has no default: whatever a host leaves unanswered becomes an exit to its interpreter.

mod compiled;
mod consistency;
mod kinds;
mod machine;
mod memo;
mod numeric;
mod profile;
mod program;
mod questions;
mod world;

pub use compiled::*;
pub use kinds::*;
pub use machine::*;
pub use memo::*;
pub use numeric::*;
pub use profile::*;
pub use program::*;
pub use questions::*;
pub use world::*;
