//! The raw protocol with HotSpot, behind safe types.
//!
//! Classes, methods and objects come only from the VM's answers, which keep them alive until the request is over. Their
//! types are not `Send`, and nothing stores one across requests.

#![allow(unsafe_code)]

mod config;
mod jni;
mod leaves;
mod metadata;
mod natives;
mod objects;
mod perf;
mod profile;
mod questions;

use std::sync::OnceLock;

pub use config::Config;
pub use jni::create_java_vm;
pub use leaves::{copy_lengths, describe_index, describe_number, double_fma, float_fma};
pub use metadata::{ABSTRACT, FINAL, INTERFACE, Klass, Method, NATIVE, STATIC, SYNCHRONIZED, VOLATILE};
pub use perf::Announcement;
pub use profile::Profile;
pub use questions::{Answer, Field, Installed, Oop};

use crate::Settings;
use natives::Natives;

static SETTINGS: OnceLock<Settings> = OnceLock::new();
/// Empty until the VM has started the compiler, and `None` if it cannot be served.
static CONNECTION: OnceLock<Option<(Config, Natives)>> = OnceLock::new();

/// The VM, for the length of one request on one compiler thread.
#[derive(Clone, Copy)]
pub struct Vm {
    pub config: &'static Config,
    natives: &'static Natives,
    on_this_thread: std::marker::PhantomData<*const ()>,
}

/// What the VM asks for.
pub struct Task {
    pub method: Method,
    pub osr_bci: Option<u32>,
    pub id: i32,
    /// The address of the VM's own record of the compilation.
    state: u64,
}

impl Vm {
    fn connected() -> Option<Self> {
        let (config, natives) = CONNECTION.get()?.as_ref()?;
        Some(Self { config, natives, on_this_thread: std::marker::PhantomData })
    }
}

impl Task {
    pub fn state_address(&self) -> u64 {
        self.state
    }

    /// What agents have asked to be able to do.
    pub fn debugging(&self, config: &Config) -> Debugging {
        // SAFETY: the record lives as long as the request, and these are offsets of its bytes.
        let can = |offset: i32| unsafe { read::<u8>(self.state, offset) } != 0;
        Debugging {
            sees_locals: can(config.can_access_locals) || can(config.can_pop_frame),
            hears_exceptions: can(config.can_post_on_exceptions),
        }
    }
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Debugging {
    pub sees_locals: bool,
    pub hears_exceptions: bool,
}

/// Reads the VM's memory, which other threads may be writing.
///
/// # Safety
///
/// A `T` must be readable at `base + offset`.
unsafe fn read<T: Copy>(base: u64, offset: i32) -> T {
    // SAFETY: the caller's promise.
    unsafe { (base.wrapping_add_signed(offset.into()) as *const T).read_volatile() }
}

/// Runs whenever the VM sets up a compiler runtime, which it does for each of its threads.
fn connect() {
    CONNECTION.get_or_init(|| {
        let connection = Natives::link().and_then(|natives| Ok((Config::read(&natives)?, natives)));
        connection
            .inspect_err(|reason| SETTINGS.get().into_iter().for_each(|settings| (settings.on_unsupported)(reason)))
            .ok()
    });
}
