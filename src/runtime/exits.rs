//! The Rust side of each way out of compiled code.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::activation::Activation;
use super::code::Site;
use super::conventions::{RETURNS_REFERENCE, TARGET};
use super::entry::{EntryCell, zeroed};
use super::frames::ReturnSlot;
use super::{Ended, Outcome, Pending, Slot};
use crate::host::{Action, CallingConvention, Kind, Place, Reason, Reg, SafepointKind, Speculation, Trap};

/// Set in [`Next::slot`] to throw the value.
pub(super) const THROW_BIT: i32 = 0;
/// Calls with up to this many arguments reach the VM without an allocation.
const INLINE_ARGUMENTS: usize = 12;

/// How an exit stub goes on.
#[repr(C)]
pub(super) struct Next {
    value: u64,
    /// The return address to give `value` to, dropping all of the stack below it.
    slot: usize,
}

impl Next {
    /// Restores the saved registers, and returns to where the stub came from.
    const GO_BACK: Self = Self { value: 0, slot: 0 };
}

/// Gets the innermost activation, and the return address that was on top of the stack.
pub(super) type Handler = extern "C" fn(&Activation<'_>, ReturnSlot) -> Next;

impl Activation<'_> {
    /// Runs a handler's `body` with the frames open to walks, and keeps panics out of them.
    #[inline(always)]
    fn handle(&self, slot: ReturnSlot, body: impl FnOnce() -> Next) -> Next {
        self.top.set(Some(slot));
        catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| self.end_early(Err(panic)))
    }

    /// Ends the call that returns through `slot`.
    #[inline]
    pub fn finish_call(&self, slot: ReturnSlot, outcome: Outcome) -> Next {
        match outcome {
            Outcome::Returned(value) => Next { value, slot: slot.address() },
            Outcome::Threw(exception) => Next { value: exception as u64, slot: slot.address() | 1 << THROW_BIT },
            Outcome::Aborted => self.abort(),
        }
    }

    #[cold]
    fn abort(&self) -> Next {
        self.end_early(Ok(Ended::Finished(Outcome::Aborted)))
    }

    /// Drops all frames, and ends the VM's call.
    #[cold]
    pub fn end_early(&self, end: Result<Ended, Box<dyn Any + Send>>) -> Next {
        let mut registry = self.runtime.registry.borrow_mut();
        let mut slot = self.top.take().expect("an exit is being handled");
        while slot.pc() != self.runtime.stubs.entry_return {
            let caller = slot.caller(registry.site(slot));
            registry.forget_frame(slot);
            slot = caller;
        }
        self.early_end.set(Some(end));
        Next { value: 0, slot: slot.address() }
    }

    fn site(&self, slot: ReturnSlot) -> Site {
        self.runtime.registry.borrow().site(slot).clone()
    }

    /// Whether the VM wants to stop, if it has asked for a safepoint.
    fn stops_at_poll(&self) -> bool {
        self.runtime.take_safepoint_request() && self.vm.safepoint().is_break()
    }

    /// Goes back into a frame that has called a slow path or polled, unless its code is gone.
    fn go_back(&self, slot: ReturnSlot) -> Next {
        if self.runtime.stubs.is_invalid_return(slot.pc()) {
            self.deoptimize(slot, self.site(slot), None, None)
        } else {
            Next::GO_BACK
        }
    }
}

/// A method without compiled code was called.
pub(super) extern "C" fn call_vm(activation: &Activation<'_>, slot: ReturnSlot) -> Next {
    activation.handle(slot, || {
        // SAFETY: every call has its entry cell in this register, and the runtime keeps all cells.
        let cell = unsafe { &*std::ptr::with_exposed_provenance::<EntryCell>(slot.register(TARGET) as usize) };
        let (mut small, mut large) = ([0; INLINE_ARGUMENTS], Vec::new());
        let arguments = zeroed(&mut small, &mut large, cell.arguments.len());
        for (value, argument) in arguments.iter_mut().zip(&cell.arguments) {
            *value = slot.word(argument.word) & argument.valid_bits;
        }
        activation.finish_call(slot, activation.vm.call(cell.method, arguments))
    })
}

/// A method was called that has no room for its frame.
pub(super) extern "C" fn stack_overflow(activation: &Activation<'_>, slot: ReturnSlot) -> Next {
    activation.handle(slot, || activation.finish_call(slot, activation.vm.stack_overflow()))
}

pub(super) extern "C" fn slow_path(activation: &Activation<'_>, slot: ReturnSlot) -> Next {
    type Function = unsafe extern "C-unwind" fn(*const (), *const u8) -> u64;
    activation.handle(slot, || {
        // SAFETY: the register holds a `SlowPath`, which takes the VM and the arguments on top of the frame.
        let result = unsafe {
            let function = std::ptr::with_exposed_provenance(slot.register(TARGET) as usize);
            let function = std::mem::transmute::<*const (), Function>(function);
            function(std::ptr::from_ref(activation.vm).cast(), slot.pointer(Place::Stack(0)))
        };
        slot.set_register(Reg::RAX, result);
        slot.set_register(Reg::xmm(0), result);
        activation.go_back(slot)
    })
}

pub(super) extern "C" fn poll(activation: &Activation<'_>, slot: ReturnSlot) -> Next {
    activation.handle(slot, || if activation.stops_at_poll() { activation.abort() } else { activation.go_back(slot) })
}

/// A method has dropped its frame and polled. `slot` is its caller's.
pub(super) extern "C" fn return_poll(activation: &Activation<'_>, slot: ReturnSlot) -> Next {
    activation.handle(slot, || {
        let is_reference = slot.register(RETURNS_REFERENCE) != 0;
        let result = is_reference.then(|| activation.runtime.hold(slot.register(Reg::RAX) as usize));
        if activation.stops_at_poll() {
            return activation.abort();
        }
        if let Some(result) = result {
            slot.set_register(Reg::RAX, result.get() as u64);
        }
        Next::GO_BACK
    })
}

pub(super) extern "C" fn trap(activation: &Activation<'_>, slot: ReturnSlot) -> Next {
    activation.handle(slot, || {
        let site = activation.site(slot);
        let SafepointKind::Trap(trap) = site.safepoint().kind else { unreachable!("only traps call this stub") };
        activation.deoptimize(slot, site, Some(trap), None)
    })
}

/// A Java call has returned into a frame whose code is gone.
pub(super) extern "C" fn return_to_invalid_frame(activation: &Activation<'_>, slot: ReturnSlot) -> Next {
    activation.handle(slot, || {
        let site = activation.site(slot);
        let SafepointKind::Call { result, .. } = site.safepoint().kind else { unreachable!("only calls return here") };
        let value = |kind| activation.typed(kind, slot.register(CallingConvention::result(kind)));
        activation.deoptimize(slot, site, None, Some(Pending::Result(Kind::of(result).map_or(Slot::Dead, value))))
    })
}

/// An exception has come out of a call that has no landing pad, or whose code is gone.
pub(super) extern "C" fn exception_without_pad(activation: &Activation<'_>, slot: ReturnSlot) -> Next {
    activation.handle(slot, || {
        let site = activation.site(slot);
        let is_unexpected = matches!(site.safepoint().kind, SafepointKind::Call { landing_pad: None, .. });
        let trap = site.state().frames.last().filter(|_| is_unexpected).map(|frame| Trap {
            speculation: Speculation { reason: Reason::UnexpectedException, method: frame.method, bci: frame.bci },
            action: Action::Recompile,
        });
        activation.deoptimize(slot, site, trap, Some(Pending::Exception(slot.register(Reg::RAX) as usize)))
    })
}
