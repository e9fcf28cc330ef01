//! A small, single-threaded JVM with Seaway as its JIT: the default way to run and test the compiler, and a worked
//! example for VM authors.
//!
//! ```no_run
//! use seaway_classfile::ClassPath;
//!
//! let mut class_path = ClassPath::default();
//! class_path.push_list("classes")?;
//! let outcome = seaway_embedded::run(seaway_embedded::Options::new(class_path), "Main", &[])?;
//! std::process::exit(outcome.status);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;

pub use api::*;

cfg_select! {
    all(target_os = "linux", target_arch = "x86_64") => {
        mod classes;
        mod dynamic;
        mod exceptions;
        mod heap;
        mod interpreter;
        mod jit;
        mod memory;
        mod natives;
        mod null_message;
        mod objects;
        mod roots;
        mod vm;

        pub use jit::{HOST_NAME, Lowerer};
    }
    _ => {
        mod vm {
            use crate::{Error, Options, Outcome};

            pub fn run(_: Options, _: &str, _: &[String]) -> Result<Outcome, Error> {
                Err(seaway::runtime::RuntimeError::UnsupportedPlatform.into())
            }
        }
    }
}

/// Runs the main method of `main_class`, such as `pkg.Main`, in a new VM on the calling thread.
///
/// An exception that the program does not catch is no error: it is printed, and the status is 1.
pub fn run(options: Options, main_class: &str, arguments: &[String]) -> Result<Outcome, Error> {
    vm::run(options, main_class, arguments)
}
