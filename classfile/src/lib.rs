//! Reads, verifies and finds JVM class files.
