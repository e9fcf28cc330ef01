//! How much of the thread's own stack Java code may use.

use std::io;
use std::mem::MaybeUninit;

/// What stays free for class loading, the compiler, the collector and the making of a `StackOverflowError`.
const RESERVE: usize = 512 << 10;
/// About what a JVM's main thread gets on top of that, so that runaway recursion ends as soon.
const MOST_USED: usize = 4 << 20;

pub struct NativeStack {
    /// No Java call starts below this address.
    pub limit: usize,
}

#[inline(always)]
fn current_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl NativeStack {
    pub fn of_current_thread() -> io::Result<NativeStack> {
        let mut attributes = MaybeUninit::uninit();
        let (mut lowest, mut size) = (std::ptr::null_mut(), 0);
        // SAFETY: the attributes are read only after the first call has filled them in, and are destroyed once.
        unsafe {
            match libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) {
                0 => libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size),
                code => return Err(io::Error::from_raw_os_error(code)),
            };
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
        Ok(NativeStack { limit: (lowest.addr() + RESERVE).max(current_position().saturating_sub(MOST_USED)) })
    }

    #[inline]
    pub fn is_exhausted(&self) -> bool {
        current_position() < self.limit
    }
}
