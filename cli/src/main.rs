//! The `seaway` executable, which is also the shared library that HotSpot loads (see `build.rs`).
//!
//! Keep all logic out of this crate, and link-time optimization off: thread-locals that are compiled as part of an
//! executable do not work in a shared library.

/// The linker names no program loader in a shared library, and the kernel starts none without.
#[cfg(serves_hotspot)]
#[used]
#[unsafe(link_section = ".interp")]
static LOADER: [u8; 28] = *b"/lib64/ld-linux-x86-64.so.2\0";

/// A compilation makes many small allocations, on which the C library spends an eighth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    seaway_cli::main()
}
