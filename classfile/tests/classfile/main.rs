//! Tests of the reader, the verifier, the class path and resolution. They need a JDK 25.

mod damage;
mod support;
mod verifier;
