//! Calls from the VM into compiled code.

use std::any::Any;
use std::cell::Cell;

use super::conventions::TARGET;
use super::entry::{Entry, valid_bits, zeroed};
use super::frames::ReturnSlot;
use super::stubs::SAVE_AREA_WORDS;
use super::thread::stack_position;
use super::{Callbacks, Deoptimized, Outcome, Runtime};
use crate::host::Kind;

/// The words of a call with up to two arguments on the stack.
const SMALL_IMAGE: usize = SAVE_AREA_WORDS + 3;

/// How the VM's call of compiled code ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Ended {
    /// The method has ended.
    Finished(Outcome),
    /// The rest of the method is to be interpreted. The frames come back here rather than to
    /// [`Callbacks::resume`], so that a loop can leave and enter compiled code any number of times on a bounded stack.
    Deoptimized(Box<Deoptimized>),
}

/// What the entry stub writes.
#[derive(Default)]
#[repr(C)]
pub(super) struct Landing {
    pub stack_pointer: Cell<usize>,
    pub threw: Cell<bool>,
}

/// One call from the VM, with the compiled frames that it has led to.
#[repr(C)]
pub(super) struct Activation<'a> {
    pub landing: Landing,
    pub runtime: &'a Runtime,
    pub vm: &'a dyn Callbacks,
    /// While Rust code runs on top of the frames: the return address into the innermost.
    pub top: Cell<Option<ReturnSlot>>,
    /// Set if the call ends other than by a return or a throw: an error is a panic.
    pub early_end: Cell<Option<Result<Ended, Box<dyn Any + Send>>>>,
    pub mark: usize,
    /// The address of the next activation further out, or 0.
    outer: usize,
}

impl Runtime {
    /// Calls a method, with one value for each argument. [`Runtime::walk_stack`] gives `mark` back with each frame of
    /// this call: the depth of the interpreter's stack is a good one.
    ///
    /// # Safety
    ///
    /// `entry` must be this runtime's, and each reference must be null or an object of its parameter's type. `vm` must
    /// be of the type that the code's [`slow_path`](super::slow_path) functions or [`ObjectCalls`](super::ObjectCalls)
    /// take, and its answers must be right.
    #[inline]
    pub unsafe fn call(&self, vm: &dyn Callbacks, entry: &Entry, arguments: &[u64], mark: usize) -> Ended {
        let cell = &*entry.0;
        assert_eq!(arguments.len(), cell.arguments.len(), "the number of arguments");
        let (mut small, mut large) = ([0; SMALL_IMAGE], Vec::new());
        let image = zeroed(&mut small, &mut large, SAVE_AREA_WORDS + 1 + cell.stack_words);
        image[TARGET.index()] = entry.address() as u64;
        cell.arguments.iter().zip(arguments).for_each(|(argument, &value)| image[argument.word] = value);
        // SAFETY: the arguments are where the method expects them, and the caller vouches for them.
        unsafe { self.enter(vm, cell.code.get(), image, cell.result, mark) }
    }

    /// Whether there is valid code for the loop at `bci`, and room on the stack for its frame.
    pub fn can_enter_loop(&self, entry: &Entry, bci: u32) -> bool {
        let registry = self.registry.borrow();
        let code = registry.find(entry.method(), Some(bci));
        code.is_some_and(|code| stack_position().saturating_sub(code.frame_bytes) >= self.thread.stack_limit)
    }

    /// Runs the rest of a method from its loop at `bci`, in the place of an interpreter frame that the VM has removed
    /// without unlocking anything. `buffer` has a word for each local, and then the locked objects, the outermost
    /// first. It is read before any safepoint, so it need be in no root.
    ///
    /// # Safety
    ///
    /// As for [`Runtime::call`]. [`Runtime::can_enter_loop`] must have just said yes, and `buffer` must hold a state
    /// that the method can have at `bci`.
    pub unsafe fn enter_loop(&self, vm: &dyn Callbacks, entry: &Entry, bci: u32, buffer: &[u64], mark: usize) -> Ended {
        let code = self.registry.borrow().find(entry.method(), Some(bci)).expect("code for the loop").block.start;
        let mut image = [0; SAVE_AREA_WORDS + 1];
        image[self.machine.java.integer_arguments[0].index()] = buffer.as_ptr().expose_provenance() as u64;
        // SAFETY: the buffer is the code's one argument, and the caller vouches for it.
        unsafe { self.enter(vm, code, &image, entry.0.result, mark) }
    }

    /// # Safety
    ///
    /// `code` must be valid, and `image` must hold its arguments as [`Enter`](super::stubs::Enter) describes.
    #[inline]
    unsafe fn enter(&self, vm: &dyn Callbacks, code: usize, image: &[u64], result: Option<Kind>, mark: usize) -> Ended {
        let thread = &*self.thread;
        let activation = Activation {
            landing: Landing::default(),
            runtime: self,
            vm,
            top: Cell::new(None),
            early_end: Cell::new(None),
            mark,
            outer: thread.activation.get(),
        };
        thread.activation.set(std::ptr::from_ref(&activation).expose_provenance());
        // SAFETY: the caller vouches for the code and its arguments. No panic comes out of it.
        let results = unsafe { (self.stubs.enter)(thread, image.as_ptr(), image.len() - SAVE_AREA_WORDS - 1, code) };
        thread.activation.set(activation.outer);

        if let Some(early_end) = activation.early_end.into_inner() {
            return early_end.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        if activation.landing.threw.get() {
            return Ended::Finished(Outcome::Threw(results.general as usize));
        }
        let bits = if result.is_some_and(Kind::is_float) { results.float } else { results.general };
        Ended::Finished(Outcome::Returned(bits & valid_bits(result)))
    }

    /// The calls in progress, the innermost first. They must not be kept past the current callback.
    pub(super) fn activations(&self) -> impl Iterator<Item = &Activation<'_>> {
        // SAFETY: an activation is in the list only while `enter` is running, further up this thread's stack.
        let at = |address| unsafe { std::ptr::with_exposed_provenance::<Activation<'_>>(address).as_ref() };
        std::iter::successors(at(self.thread.activation.get()), move |activation| at(activation.outer))
    }
}
