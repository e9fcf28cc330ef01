//! A sea-of-nodes optimizing compiler for JVM bytecode.
//!
//! A [`Compiler`] turns one method into x86-64 code with stack maps and deoptimization data. The VM answers questions
//! through the traits of [`host`], and says how it allocates, locks and calls through those of [`lowering`]. A VM written
//! in Rust can leave installing, calling and deoptimizing that code to [`runtime`].
//!
//! To work on the compiler itself, start at [`ir`] and [`pipeline`]; [`testing`] runs passes on graphs in [`text`].

#![deny(unsafe_code)]

pub mod analysis;
pub mod asm;
pub mod bytecode;
mod codegen;
pub mod host;
#[cfg(feature = "inspect")]
pub mod inspect;
pub mod ir;
pub mod lowering;
pub mod opt;
pub mod parse;
pub mod pipeline;
pub mod report;
pub mod runtime;
#[cfg(feature = "testing")]
pub mod testing;
pub mod text;
mod vector;

pub use pipeline::{Compiler, Options};
