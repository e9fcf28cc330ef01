//! The compiler's questions, answered from the VM.

mod classes;
mod constants;
mod methods;
mod profiles;

pub use classes::exception_name;
