//! Writes vector code for any instruction set: whole loops for the vectorizer, and a few instructions for each node
//! that works on vectors.

mod arithmetic;
pub(crate) mod kernel;
pub(crate) mod lanewise;
pub(crate) mod masks;
mod partial;
mod permutes;
pub(crate) mod snippet;
pub(crate) mod writer;

pub(crate) use partial::Scattered;

/// A result, or why it cannot be had in vectors.
pub(crate) type Translated<T = writer::Vector> = Result<T, &'static str>;
