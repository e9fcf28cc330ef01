//! The block of memory that compiled code finds at its thread register.

use std::cell::Cell;
use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Runtime;

/// How many words [`Runtime::vm_words`] has.
pub const VM_WORDS: usize = 6;

/// The stubs by which compiled code leaves for the runtime. It finds them in the thread, so it holds no address of
/// any one runtime's.
#[repr(C)]
pub(super) struct Exits {
    pub trap: usize,
    pub slow_path: usize,
    pub poll: usize,
    pub return_poll: usize,
    pub stack_overflow: usize,
    pub unwind: usize,
}

/// All of it is within reach of a one-byte displacement.
#[repr(C)]
pub(super) struct Thread {
    pub poll: AtomicBool,
    pub stack_limit: usize,
    pub vm_words: [Cell<usize>; VM_WORDS],
    /// The address of the innermost `Activation`, or 0.
    pub activation: Cell<usize>,
    pub exits: Exits,
}

// SAFETY: other threads reach it only through a `SafepointHandle`, which touches nothing but the atomic `poll`. The
// `Runtime`, which uses the rest, is neither `Send` nor `Sync`.
unsafe impl Sync for Thread {}

impl Thread {
    pub fn new(stack_limit: usize, exits: Exits) -> Self {
        Self {
            poll: AtomicBool::new(false),
            stack_limit,
            vm_words: Default::default(),
            activation: Cell::new(0),
            exits,
        }
    }
}

/// The offset from the thread register of one of [`Runtime::vm_words`].
pub const fn vm_word_offset(index: usize) -> i32 {
    assert!(index < VM_WORDS);
    (offset_of!(Thread, vm_words) + index * size_of::<usize>()) as i32
}

/// About where the stack pointer is.
#[inline(always)]
pub(super) fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

/// Lets any thread interrupt compiled code. It may outlive its runtime.
#[derive(Clone)]
pub struct SafepointHandle(Arc<Thread>);

impl SafepointHandle {
    /// Has the next poll call [`Callbacks::safepoint`](super::Callbacks::safepoint), which then sees all that this
    /// thread has written so far.
    pub fn request(&self) {
        self.0.poll.store(true, Ordering::Release);
    }
}

impl Runtime {
    /// Words for the VM's own use, such as the bounds of its allocation range, which compiled code finds at
    /// [`vm_word_offset`]. They start as 0, and stay at their address while the runtime lives, even if it is moved.
    #[inline]
    pub fn vm_words(&self) -> &[Cell<usize>; VM_WORDS] {
        &self.thread.vm_words
    }

    /// A handle with which to request safepoints.
    pub fn safepoint_handle(&self) -> SafepointHandle {
        SafepointHandle(self.thread.clone())
    }

    /// Whether a safepoint has been requested, which it no longer is afterwards. It is how an interpreter polls.
    #[inline]
    pub fn take_safepoint_request(&self) -> bool {
        self.thread.poll.load(Ordering::Relaxed) && self.thread.poll.swap(false, Ordering::Acquire)
    }

    /// Whether the stack has reached the limit that compiled code keeps to. An interpreter checks it at each call.
    #[inline]
    pub fn is_stack_exhausted(&self) -> bool {
        stack_position() < self.thread.stack_limit
    }
}
