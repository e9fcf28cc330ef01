//! JVM instructions, their basic blocks, and the liveness of locals. This layer knows no class files.

mod decode;
mod instruction;

pub use decode::{DecodeError, decode, instructions};
pub use instruction::*;
