//! A sea-of-nodes optimizing compiler for JVM bytecode.

#![deny(unsafe_code)]

pub mod analysis;
pub mod asm;
pub mod bytecode;
mod codegen;
pub mod host;
pub mod inspect;
pub mod ir;
pub mod lowering;
pub mod opt;
pub mod parse;
pub mod pipeline;
pub mod report;
pub mod runtime;
pub mod testing;
pub mod text;

pub use pipeline::{Compiler, Options};
