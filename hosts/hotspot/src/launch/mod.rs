//! Starts a stock `java` that loads the running executable as its top-tier compiler.
//!
//! The executable must be linked so that it is also a shared library, and export a `JNI_CreateJavaVM` that calls
//! [`create_java_vm`](crate::create_java_vm).

mod link;
mod syntax;
mod vm_options;

use std::env;
use std::ffi::OsString;

use seaway::host::Isa;
use vm_options::VmOptions;

/// Why a program has to run on the JDK's own compilers.
#[derive(Debug, thiserror::Error)]
pub enum Unsupported {
    /// The VM is given this option.
    #[error("{0} is not supported")]
    Option(String),
    /// The VM could not be told where the library is.
    #[error("cannot make a link to the compiler in {0}: {1}")]
    Link(std::path::PathBuf, std::io::Error),
}

/// The switches that must not have these values.
const UNSUPPORTED_SWITCHES: [(&str, bool); 10] = [
    ("UseZGC", true),
    ("UseShenandoahGC", true),
    ("UseEpsilonGC", true),
    ("UseCompressedClassPointers", false),
    ("PreserveFramePointer", true),
    ("ReduceInitialCardMarks", false),
    ("UseAPX", true),
    ("UseJVMCICompiler", false),
    ("EnableJVMCI", false),
    ("UseJVMCINativeLibrary", false),
];

/// The numbers that must keep these values, which are their defaults.
const REQUIRED_NUMBERS: [(&str, u64); 3] =
    [("LockingMode", 2), ("ObjectAlignmentInBytes", 8), ("DiagnoseSyncOnValueBasedClasses", 0)];

/// How many receivers a call site profiles. An AOT cache is rejected unless that is as under C2.
const PROFILE_WIDTH: u64 = 6;
const STOCK_PROFILE_WIDTH: u64 = 2;
const STOCK_PROFILE_LEVEL: u64 = 111;

/// The flags to put before the `arguments` of `java`, whose environment will be that of this process. There are none if
/// the VM will only interpret. `isa` is what the compiler will keep to.
pub fn flags_for(arguments: &[OsString], isa: Isa) -> Result<Vec<OsString>, Unsupported> {
    let (before, all) = VmOptions::read(arguments, |name| env::var_os(name));
    if all.only_interprets() {
        return Ok(Vec::new());
    }
    match unsupported_option(&all) {
        Some(option) => Err(Unsupported::Option(option)),
        None => {
            let profile_width = if all.uses_aot_cache() { STOCK_PROFILE_WIDTH } else { PROFILE_WIDTH };
            flags_after(&before, profile_width, vector_limit(&all, isa))
        }
    }
}

/// The flags that make any `java` of release 25 load this executable. They hold until it is moved.
pub fn flags(isa: Isa) -> Result<Vec<OsString>, Unsupported> {
    let unknown = VmOptions::default();
    flags_after(&unknown, STOCK_PROFILE_WIDTH, vector_limit(&unknown, isa))
}

/// The bytes of the compiler's vectors, if the VM would have programs prefer wider ones, which run as plain Java.
fn vector_limit(options: &VmOptions, isa: Isa) -> Option<u64> {
    let level = if is_x86_feature_detected!("avx512f") { 3 } else { is_x86_feature_detected!("avx").into() };
    let widest = [16, 32, 32, 64][options.number("UseAVX").map_or(level, |chosen| chosen.min(level)) as usize];
    Some(isa.vector_bytes().into()).filter(|&own| own < widest && options.number("MaxVectorSize").is_none())
}

/// The flags, such that they undo none of the options that the VM reads `before` them.
fn flags_after(
    before: &VmOptions,
    profile_width: u64,
    vector_limit: Option<u64>,
) -> Result<Vec<OsString>, Unsupported> {
    let mut library = OsString::from("-XX:JVMCILibPath=");
    library.push(link::folder()?);
    // Spelling out +EnableJVMCI, which is implied, would turn off the archived module graph and slow the start.
    let switches = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseJVMCICompiler", "-XX:+UseJVMCINativeLibrary"];
    let mut flags = Vec::from(switches.map(OsString::from));
    flags.push(library);
    // The library is then loaded at the first request, which a short program never makes.
    flags.push("-XX:-EagerJVMCI".into());
    if before.switch("UnlockExperimentalVMOptions") != Some(true) {
        flags.push("-XX:-UnlockExperimentalVMOptions".into());
    }
    let numbers = [("TypeProfileWidth", profile_width), ("TypeProfileLevel", STOCK_PROFILE_LEVEL)];
    let unset = numbers.iter().filter(|(name, _)| before.number(name).is_none());
    flags.extend(unset.map(|(name, value)| format!("-XX:{name}={value}").into()));
    flags.extend(vector_limit.map(|bytes| format!("-XX:MaxVectorSize={bytes}").into()));
    Ok(flags)
}

fn unsupported_option(options: &VmOptions) -> Option<String> {
    let switch = UNSUPPORTED_SWITCHES.iter().find(|&&(name, value)| options.switch(name) == Some(value));
    let number = REQUIRED_NUMBERS.iter().find_map(|&(name, required)| {
        options.number(name).filter(|&value| value != required).map(|value| format!("-XX:{name}={value}"))
    });
    switch.map(|&(name, value)| format!("-XX:{}{name}", if value { '+' } else { '-' })).or(number)
}

/// Has `handler` called when the VM ends in an orderly way, which includes `Runtime.halt` and `SIGTERM`. Compiler
/// threads may still be running then. Gives whether there was room for it.
pub fn at_vm_exit(handler: extern "C" fn()) -> bool {
    // SAFETY: The VM never unloads its compiler, so the function stays mapped.
    unsafe { libc::atexit(handler) == 0 }
}

/// Ends the process from any thread. Unlike `exit`, it destroys nothing that the VM's other threads are using.
pub fn end_vm(status: u8) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(line: &str) -> VmOptions {
        VmOptions::read(&line.split(' ').map(OsString::from).collect::<Vec<_>>(), |_| None).1
    }

    #[test]
    fn the_last_value_of_a_flag_decides() {
        for (line, expected) in [
            ("-XX:+UseZGC Main", Some("-XX:+UseZGC")),
            ("-XX:+UseZGC -XX:-UseZGC", None),
            ("-XX:+EnableJVMCI -XX:-EnableJVMCI", Some("-XX:-EnableJVMCI")),
            ("-XX:LockingMode=1 -XX:LockingMode=0x2", None),
            ("-XX:ObjectAlignmentInBytes=0x10", Some("-XX:ObjectAlignmentInBytes=16")),
            ("-XX:DiagnoseSyncOnValueBasedClasses=0 -XX:+UseZGCs -Dx=-XX:+UseZGC", None),
        ] {
            assert_eq!(unsupported_option(&options(line)).as_deref(), expected, "{line}");
        }
    }

    #[test]
    fn options_end_at_the_program() {
        for (line, is_seen) in [
            ("-cp a --add-opens b -Xint Main", true),
            ("-jar -Xint a.jar", true),
            ("-Xcomp -Xint", true),
            ("-XX:TieredStopAtLevel=0", true),
            ("-Xint -Xmixed", false),
            ("Main -Xint", false),
            ("-jar a.jar -Xint", false),
            ("-m a/b -Xint", false),
            ("--module=a/b -Xint", false),
            ("--source 25 script -Xint", false),
        ] {
            assert_eq!(options(line).only_interprets(), is_seen, "{line}");
        }
    }
}
