//! Seaway in the place of C2 in a stock JDK 25.
//!
//! HotSpot loads the program that links this crate as its JVMCI compiler library, takes it for a second Java VM, and
//! sends it each method that reaches the top tier. `vm` holds that protocol behind safe types.

#![deny(unsafe_code)]

mod api;

pub use api::*;

cfg_select! {
    all(target_os = "linux", target_arch = "x86_64") => {
        mod answers;
        mod code_sizes;
        mod install;
        #[allow(unsafe_code)]
        mod kernels;
        #[allow(unsafe_code)]
        pub mod launch;
        mod lowering;
        mod osr;
        mod request;
        mod session;
        mod vm;

        pub use lowering::{HOST_NAME, Lowerer};
        pub use vm::create_java_vm;
    }
    _ => {}
}
