//! GDB's JIT interface: a list of object files in memory, and a function on which GDB breaks.

use std::ptr::null_mut;

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

/// GDB's `jit_code_entry`.
#[derive(Debug)]
#[repr(C)]
struct Link {
    next: *mut Link,
    previous: *mut Link,
    file: *const u8,
    size: u64,
}

/// GDB's `jit_descriptor`, which is the type of `__jit_debug_descriptor`.
#[derive(Debug)]
#[repr(C)]
pub struct GdbDescriptor {
    version: u32,
    action: u32,
    relevant: *mut Link,
    first: *mut Link,
}

impl GdbDescriptor {
    /// The value that the symbol starts with.
    pub const EMPTY: Self = Self { version: 1, action: 0, relevant: null_mut(), first: null_mut() };
}

/// Has its argument change the descriptor, and tells GDB. [`GdbSymbols::new`] has the rules.
pub type GdbUpdate = fn(&mut dyn FnMut(&mut GdbDescriptor));

/// The way to a process's one pair of `__jit_debug_descriptor` and `__jit_debug_register_code`.
///
/// The library does not define them, since another JIT in the process may. If none does, use
/// [`gdb_symbols!`](crate::gdb_symbols).
#[derive(Clone, Copy, Debug)]
pub struct GdbSymbols(GdbUpdate);

impl GdbSymbols {
    /// Shares the symbols of another JIT.
    ///
    /// # Safety
    ///
    /// `update` must take the lock that all users of the descriptor take, call its argument once with the descriptor,
    /// and then call `__jit_debug_register_code`. The descriptor is always the same, and its list is well formed.
    pub const unsafe fn new(update: GdbUpdate) -> Self {
        Self(update)
    }

    pub(super) fn register(self, file: Vec<u8>) -> GdbEntry {
        let link = Link { next: null_mut(), previous: null_mut(), file: file.as_ptr(), size: file.len() as u64 };
        let link = Box::into_raw(Box::new(link));
        self.0(&mut |descriptor| {
            // SAFETY: the lock is held, and every link in the list is alive.
            unsafe {
                (*link).next = descriptor.first;
                if let Some(next) = descriptor.first.as_mut() {
                    next.previous = link;
                }
            }
            (descriptor.first, descriptor.relevant, descriptor.action) = (link, link, REGISTER);
        });
        GdbEntry { symbols: self, link, _file: file }
    }
}

/// Keeps some code known to GDB. Drop it when the code is freed.
#[derive(Debug)]
pub struct GdbEntry {
    symbols: GdbSymbols,
    link: *mut Link,
    _file: Vec<u8>,
}

// SAFETY: the link is touched only under the descriptor's lock, whichever thread holds the entry.
unsafe impl Send for GdbEntry {}

impl Drop for GdbEntry {
    fn drop(&mut self) {
        self.symbols.0(&mut |descriptor| {
            // SAFETY: the lock is held, and this link and its neighbours are in the list.
            unsafe {
                let Link { next, previous, .. } = *self.link;
                *previous.as_mut().map_or(&mut descriptor.first, |previous| &mut previous.next) = next;
                if let Some(next) = next.as_mut() {
                    next.previous = previous;
                }
            }
            (descriptor.relevant, descriptor.action) = (self.link, UNREGISTER);
        });
        // SAFETY: it came from a box, and is no longer in the list.
        drop(unsafe { Box::from_raw(self.link) });
    }
}

/// Defines the two symbols that GDB watches, and gives their [`GdbSymbols`](crate::runtime::tools::GdbSymbols).
///
/// Write it once in a program. If the program is linked with a list of exports, both symbols must be on it.
#[macro_export]
macro_rules! gdb_symbols {
    () => {{
        #[allow(unsafe_code)]
        let symbols = {
            use $crate::runtime::tools::{GdbDescriptor, GdbSymbols};

            #[unsafe(no_mangle)]
            static mut __jit_debug_descriptor: GdbDescriptor = GdbDescriptor::EMPTY;

            #[unsafe(no_mangle)]
            #[inline(never)]
            extern "C" fn __jit_debug_register_code() {
                // This keeps the call, and the stores before it.
                ::std::hint::black_box(&raw const __jit_debug_descriptor);
            }

            fn update(edit: &mut dyn FnMut(&mut GdbDescriptor)) {
                static LOCK: ::std::sync::Mutex<()> = ::std::sync::Mutex::new(());
                let _held = LOCK.lock();
                let descriptor = &raw mut __jit_debug_descriptor;
                // SAFETY: nothing else names the descriptor, and the lock is held.
                edit(unsafe { &mut *descriptor });
                __jit_debug_register_code();
            }

            // SAFETY: `update` does just what is asked.
            unsafe { GdbSymbols::new(update) }
        };
        symbols
    }};
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sizes of the files in the list, whose backward links are checked.
    fn listed(symbols: GdbSymbols) -> Vec<u64> {
        let mut sizes = Vec::new();
        symbols.0(&mut |descriptor| {
            let (mut previous, mut at) = (null_mut(), descriptor.first);
            // SAFETY: the lock is held, and every link in the list is alive.
            while let Some(link) = unsafe { at.as_ref() } {
                assert_eq!(link.previous, previous);
                sizes.push(link.size);
                (previous, at) = (at, link.next);
            }
        });
        sizes
    }

    #[test]
    fn the_list_holds_just_the_live_entries_of_all_threads() {
        let symbols = crate::gdb_symbols!();
        let churn = move |size| {
            let (mut random, mut entries) = (fastrand::Rng::with_seed(size as u64), Vec::new());
            entries.extend((0..500).map(|_| symbols.register(vec![0; size])));
            random.shuffle(&mut entries);
            entries.pop()
        };
        let kept = [1, 2, 3].map(|size| std::thread::spawn(move || churn(size))).map(|thread| thread.join().unwrap());
        let mut sizes = listed(symbols);
        sizes.sort_unstable();
        assert_eq!(sizes, [1, 2, 3]);
        drop(kept);
        assert!(listed(symbols).is_empty());
    }
}
