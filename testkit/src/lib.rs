//! Runs Seaway's IR test files.
