//! Seaway in the place of C2 in a stock JDK 25.
//!
//! HotSpot loads the program that links this crate as its JVMCI compiler library, takes it for a second Java VM, and
//! sends it each method that reaches the top tier. `vm` holds that protocol behind safe types.

#![deny(unsafe_code)]

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod answers;
mod api;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod code_sizes;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod install;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[allow(unsafe_code)]
mod kernels;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[allow(unsafe_code)]
pub mod launch;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod lowering;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod osr;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod request;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod session;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod vm;

pub use api::*;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub use lowering::{HOST_NAME, Lowerer};
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub use vm::create_java_vm;
