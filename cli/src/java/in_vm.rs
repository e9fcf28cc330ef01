//! What runs inside the VM: the library's entry, and the settings that Seaway's options stand for.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::panic;
use std::path::{self, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError};

use anyhow::{Result, ensure};
use seaway::host::Bailout;
use seaway::pipeline::{self, Statistics};
use seaway::runtime::tools::Perf;
use seaway_embedded::{Event, EventKind};
use seaway_hotspot::{Finished, Refusal, Settings, launch};

use super::handover;
use crate::arguments::Options;
use crate::log::Log;
use crate::pattern::Filter;
use crate::statistics::StatisticsFile;
use crate::{note, one_line};

/// The function by which HotSpot starts its compiler.
///
/// # Safety
///
/// Only HotSpot may call it.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_CreateJavaVM(vm: *mut *const c_void, env: *mut *const c_void, _arguments: *mut c_void) -> i32 {
    // SAFETY: The pointers are passed on as the VM gave them.
    unsafe { seaway_hotspot::create_java_vm(vm, env, settings) }
}

/// What `--stats` will write.
struct Totals {
    path: PathBuf,
    statistics: Statistics,
    /// The latest reason for each method.
    bailouts: BTreeMap<String, String>,
}

static TOTALS: Mutex<Option<Totals>> = Mutex::new(None);

thread_local! {
    /// The place in Seaway's source of this thread's latest panic.
    static PANIC_PLACE: Cell<Option<String>> = const { Cell::new(None) };
}

fn totals() -> MutexGuard<'static, Option<Totals>> {
    TOTALS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn settings() -> Settings {
    let (compiler, options, log) = start().unwrap_or_else(|error| {
        note(format_args!("seaway: the options are ignored: {}", one_line(&error)));
        Default::default()
    });
    let prints = options.print_compilation;
    quieten_panics(prints);
    let filter = options.filter();
    let mut settings = Settings {
        compiler,
        isa: options.isa(),
        method_filter: None,
        inlining_filter: None,
        on_request: Some(Box::new(move |request| observe(request, prints, log.as_ref()))),
        perf: start_perf(&options),
        on_unsupported: |reason| note(format_args!("seaway: running without a top tier: {reason}")),
    };
    if !filter.exclude.is_empty() {
        let filter = Filter { only: Vec::new(), ..options.filter() };
        settings.inlining_filter = Some(Box::new(move |name, descriptor| filter.allows(name, descriptor)));
    }
    if !(filter.only.is_empty() && filter.exclude.is_empty()) {
        settings.method_filter = Some(Box::new(move |name, descriptor| filter.allows(name, descriptor)));
    }
    settings
}

fn start() -> Result<(pipeline::Options, Options, Option<Log>)> {
    let mut options = handover::receive()?;
    // The other options still count: one may keep a fault away.
    let log = options.log.clone().and_then(|path| {
        Log::open(&path).inspect_err(|error| note(format_args!("seaway: --log is ignored: {}", one_line(error)))).ok()
    });
    options.log.take_if(|_| log.is_none());
    let compiler = options.compiler()?;
    if let Some(path) = &options.stats {
        let path = path::absolute(path)?;
        ensure!(launch::at_vm_exit(write_statistics), "cannot arrange to write {} at exit", path.display());
        *totals() = Some(Totals { path, statistics: Statistics::default(), bailouts: BTreeMap::new() });
    }
    Ok((compiler, options, log))
}

fn start_perf(options: &Options) -> Option<Arc<Perf>> {
    static PERF: OnceLock<Arc<Perf>> = OnceLock::new();
    /// With `-XX:+DumpPerfMapAtExit`, the VM has just written over the map, and left out all code that it has freed.
    extern "C" fn restore_map() {
        if let Some(Err(error)) = PERF.get().map(|perf| perf.restore_map()) {
            note(format_args!("seaway: cannot complete the map for perf: {error}"));
        }
    }
    let perf = options.perf().inspect_err(|error| note(format_args!("seaway: --perf is ignored: {error}"))).ok()??;
    launch::at_vm_exit(restore_map);
    Some(PERF.get_or_init(|| perf).clone())
}

/// One fault can hit thousands of methods, and stderr is the program's. So only the first panic gets a line.
fn quieten_panics(allows_backtrace: bool) {
    static FIRST_PANIC: Once = Once::new();
    panic::set_hook(Box::new(move |info| {
        let _ = PANIC_PLACE.try_with(|place| place.set(info.location().map(ToString::to_string)));
        FIRST_PANIC.call_once(|| {
            note(format_args!("seaway: the compiler {}", info.to_string().replace('\n', " ")));
            let backtrace = allows_backtrace.then(Backtrace::capture);
            if let Some(backtrace) = backtrace.filter(|backtrace| backtrace.status() == BacktraceStatus::Captured) {
                note(backtrace);
            }
        });
    }));
}

fn observe(request: &Finished<'_>, prints: bool, log: Option<&Log>) {
    let &Finished { method, osr_bci, outcome, time, statistics } = request;
    let bailout = outcome.err().and_then(bailout_reason);
    if let (Some(log), Err(refusal @ Refusal::NotInstalled(_))) = (log, outcome) {
        log.reject(method, osr_bci, refusal.to_string());
    }
    if prints {
        match (outcome, &bailout) {
            (Ok(code_bytes), _) => {
                note(Event { method: method.into(), kind: EventKind::Compiled { osr_bci, code_bytes, time } });
            }
            (Err(_), Some(reason)) => note(format_args!("{method} bailed out: {reason}")),
            (Err(refusal), None) => note(format_args!("{method} declined: {refusal}")),
        }
    }
    if let Some(totals) = &mut *totals() {
        // Code that the VM did not take is not counted, but the time spent on it is.
        let installed = u64::from(outcome.is_ok());
        let code_bytes = installed * statistics.code_bytes;
        totals.statistics.merge(&Statistics { compiled: installed, code_bytes, ..statistics.clone() });
        totals.bailouts.extend(bailout.map(|reason| (method.into(), reason)));
    }
    if let Err(Refusal::Bailout(failure @ Bailout::Verification { .. })) = outcome {
        note(format_args!("seaway: {method}: {failure}"));
        write_statistics();
        launch::end_vm(1);
    }
}

/// What went wrong, if the refusal is a shortcoming of Seaway's.
fn bailout_reason(refusal: &Refusal) -> Option<String> {
    match refusal {
        Refusal::Declined(_) | Refusal::Outdated | Refusal::Bailout(Bailout::OsrDeclined(_)) => None,
        Refusal::Bailout(_) | Refusal::NotInstalled(_) => Some(refusal.to_string()),
        Refusal::Panic(_) => {
            Some(PANIC_PLACE.take().map_or_else(|| refusal.to_string(), |place| format!("{refusal} (at {place})")))
        }
    }
}

extern "C" fn write_statistics() {
    // The lock is held to the end, so that no other thread ends the process in the middle.
    let mut totals = totals();
    let Some(Totals { path, statistics, bailouts }) = totals.take() else { return };
    if let Err(error) = StatisticsFile::at(&path).and_then(|file| file.write(&statistics, bailouts.iter())) {
        note(format_args!("seaway: {}", one_line(&error)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_shortcomings_are_bailouts() {
        let harmless = [Refusal::Declined("native"), Refusal::Outdated, Bailout::OsrDeclined("operands").into()];
        let faults =
            [Bailout::UnbalancedLocking.into(), Refusal::NotInstalled("large".into()), Refusal::Panic("bug".into())];
        assert!(harmless.iter().all(|refusal| bailout_reason(refusal).is_none()));
        assert!(faults.iter().all(|refusal| bailout_reason(refusal) == Some(refusal.to_string())));
    }
}
