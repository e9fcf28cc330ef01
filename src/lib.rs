//! A sea-of-nodes optimizing compiler for JVM bytecode.

#![deny(unsafe_code)]

pub mod bytecode;
pub mod host;
