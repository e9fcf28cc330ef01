//! Runs code in a process of its own. IR text can ask for any access, and a fault must fail only its own test.

use std::io;

/// The lines that `work` gives in a copy of this process. If that dies early, a last line says how.
#[cfg(unix)]
pub(super) fn isolated(mut work: impl Iterator<Item = String>) -> io::Result<Vec<String>> {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::process::ExitStatus;

    /// After this much processor time, a loop is taken to be endless.
    const SECONDS: libc::rlim_t = 20;

    let (reader, mut writer) = io::pipe()?;
    // SAFETY: the child takes no lock but the allocator's, which the C library keeps usable across a fork.
    let child = unsafe { libc::fork() };
    if child == 0 {
        for (resource, most) in [(libc::RLIMIT_CPU, SECONDS), (libc::RLIMIT_CORE, 0)] {
            // SAFETY: the pointer is to a live value.
            unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most }) };
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| work.try_for_each(|line| writeln!(writer, "{line}"))));
        // SAFETY: this ends the child without the parent's destructors and exit handlers.
        unsafe { libc::_exit(i32::from(!matches!(outcome, Ok(Ok(()))))) };
    }
    if child < 0 {
        return Err(io::Error::last_os_error());
    }
    drop(writer);
    let (text, mut status) = (io::read_to_string(reader), 0);
    // SAFETY: the pointer is to a live value.
    if unsafe { libc::waitpid(child, &raw mut status, 0) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let status = ExitStatus::from_raw(status);
    let death = (!status.success()).then(|| match status.signal() {
        Some(libc::SIGKILL | libc::SIGXCPU) => format!("no end within {SECONDS} seconds"),
        _ => format!("a crash with {status}"),
    });
    Ok(text?.lines().map(String::from).chain(death).collect())
}

#[cfg(not(unix))]
pub(super) fn isolated(_: impl Iterator<Item = String>) -> io::Result<Vec<String>> {
    Err(io::ErrorKind::Unsupported.into())
}
