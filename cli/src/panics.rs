//! Turns a panic in the compiler into the failure of one method, so that the other methods still get their turn.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use seaway::host::Unrecorded;

thread_local! {
    /// While [`catch`] runs on this thread: the description of its panic so far.
    static CAUGHT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`, which must leave nothing broken behind if it panics, and describes a panic instead of printing it.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    static FIRST_PANIC: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            CAUGHT.with_borrow_mut(|caught| match caught {
                Some(description) => {
                    *description = format!("the compiler {}", info.to_string().replacen('\n', " ", 1));
                    // One fault can hit thousands of methods, so only the first gets a backtrace.
                    FIRST_PANIC.call_once(|| {
                        let backtrace = Backtrace::capture();
                        if backtrace.status() == BacktraceStatus::Captured {
                            *description += &format!("\n{backtrace}");
                        }
                    });
                }
                None => print(info),
            });
        }));
    });
    CAUGHT.set(Some(String::new()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    let description = CAUGHT.take().unwrap_or_default();
    outcome.map_err(|panic| panic.downcast_ref::<Unrecorded>().map_or(description, ToString::to_string))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_is_described_with_its_place() {
        let description = super::catch(|| panic!("no register")).unwrap_err();
        assert!(description.starts_with("the compiler panicked at") && description.contains("panics.rs"));
        assert!(description.lines().next().unwrap().ends_with(": no register"), "{description}");
        assert_eq!(super::catch(|| 7), Ok(7));
    }
}
