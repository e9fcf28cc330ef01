//! Tests of the reader, the verifier, the class path and resolution. They need a JDK 25.

mod class_path;
mod damage;
mod reader;
mod resolution;
mod support;
mod verifier;
