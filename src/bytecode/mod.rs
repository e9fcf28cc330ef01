//! JVM instructions, their basic blocks, and the liveness of locals. This layer knows no class files.

mod blocks;
mod coverage;
mod decode;
mod encode;
mod instruction;
mod liveness;
mod mnemonics;

pub use blocks::{Block, MAX_BLOCKS, MAX_EDGES, find_blocks};
pub use decode::{DecodeError, decode, instructions};
pub use encode::{Decoded, EncodeError, Encoded};
pub use instruction::*;
pub use liveness::{Liveness, Locals};
pub use mnemonics::mnemonics;
