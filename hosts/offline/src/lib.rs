//! Compiles class files with Seaway and runs nothing.
