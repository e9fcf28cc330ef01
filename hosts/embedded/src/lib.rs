//! A small JVM with Seaway as its JIT.
