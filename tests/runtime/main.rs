//! The standard runtime, on code that is written here instruction by instruction and on the compiler's.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod calls;
mod code;
mod collection;
mod compiled;
mod deoptimization;
mod installation;
mod vm;
