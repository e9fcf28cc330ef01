//! Walks compiled frames, for the collector and for stack traces.

use std::ops::ControlFlow;

use super::activation::Activation;
use super::code::{Registry, Site};
use super::conventions::WORD;
use super::stubs::SAVE_AREA_WORDS;
use super::{Runtime, platform};
use crate::host::{Kind, MethodId, Place, Reg};

/// The place on the stack of a return address into a compiled frame, or into the entry stub. The frame lies just above
/// it; if an exit stub was called, the saved registers lie just below.
///
/// Only stubs and the walk make one, and it is used only while its frame is on the stack. That is what makes each
/// access through it sound.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(super) struct ReturnSlot(*mut u8);

impl ReturnSlot {
    pub fn address(self) -> usize {
        self.0.addr()
    }

    pub fn pc(self) -> usize {
        // SAFETY: the slot is on the live stack.
        unsafe { self.0.cast::<usize>().read() }
    }

    pub fn set_pc(self, pc: usize) {
        // SAFETY: as in `pc`.
        unsafe { self.0.cast::<usize>().write(pc) }
    }

    /// The slot that the frame itself returns through.
    pub fn caller(self, site: &Site) -> Self {
        Self(self.0.wrapping_add(site.code.frame_bytes))
    }

    /// The word with this index, counted from the start of the save area.
    pub fn word(self, index: usize) -> u64 {
        // SAFETY: callers name only registers that the stub has saved, and arguments that were passed.
        unsafe { self.0.cast::<u64>().sub(SAVE_AREA_WORDS).add(index).read() }
    }

    pub fn register(self, register: Reg) -> u64 {
        self.word(register.index())
    }

    pub fn set_register(self, register: Reg, value: u64) {
        self.write(Place::Register(register), Kind::Long, value);
    }

    pub fn pointer(self, place: Place) -> *mut u8 {
        match place {
            Place::Register(register) => self.0.wrapping_sub((SAVE_AREA_WORDS - register.index()) * WORD),
            Place::Stack(offset) => self.0.wrapping_add(WORD + offset as usize),
        }
    }

    /// The value at a place that the frame's safepoint names, without the bits that are undefined.
    pub fn read(self, place: Place, kind: Kind) -> u64 {
        let pointer = self.pointer(place);
        // SAFETY: a safepoint names only its frame's slots, and registers only where a stub saves them all.
        unsafe {
            if kind.is_wide() { pointer.cast::<u64>().read_unaligned() } else { pointer.cast::<u32>().read().into() }
        }
    }

    /// Writes a value. A register gets all of its bits, since code takes the upper half of a narrow one to be clear.
    fn write(self, place: Place, kind: Kind, value: u64) {
        let pointer = self.pointer(place);
        // SAFETY: as in `read`.
        unsafe {
            if kind.is_wide() || matches!(place, Place::Register(_)) {
                pointer.cast::<u64>().write_unaligned(value);
            } else {
                pointer.cast::<u32>().write(value as u32);
            }
        }
    }
}

/// A Java frame within compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceFrame {
    /// Its method, which may be an inlined one.
    pub method: MethodId,
    /// Its instruction.
    pub bci: u32,
    /// The mark that the VM gave to the call that the frame belongs to.
    pub mark: usize,
}

impl Activation<'_> {
    /// The compiled frames, the innermost first.
    pub fn frames<'r>(&self, registry: &'r Registry) -> impl Iterator<Item = (ReturnSlot, &'r Site)> {
        let stubs = &self.runtime.stubs;
        let frame = move |slot: ReturnSlot| (slot.pc() != stubs.entry_return).then(|| (slot, registry.site(slot)));
        std::iter::successors(self.top.get().and_then(frame), move |&(slot, site)| frame(slot.caller(site)))
    }
}

impl Runtime {
    /// Shows `visit` the Java frames within compiled code, the innermost first, until it breaks. It must not use the
    /// runtime.
    pub fn walk_stack(&self, mut visit: impl FnMut(TraceFrame) -> ControlFlow<()>) -> ControlFlow<()> {
        let registry = self.registry.borrow();
        for activation in self.activations() {
            for (_, site) in activation.frames(&registry) {
                for frame in site.state().frames.iter().rev() {
                    visit(TraceFrame { method: frame.method, bci: frame.bci, mark: activation.mark })?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// Shows `visit` the address in each root that the runtime has, once, and replaces it with the answer. The roots
    /// are in compiled frames, in saved registers and in code. Nulls are left out.
    ///
    /// # Safety
    ///
    /// Each answer must be where that object is once the collection has ended. `visit` must not use the runtime.
    pub unsafe fn visit_roots(&self, visit: &mut dyn FnMut(usize) -> usize) {
        let mut update = |address| if address == 0 { 0 } else { visit(address) };
        self.held.borrow_mut().iter_mut().for_each(|held| *held = update(*held));

        let mut registry = self.registry.borrow_mut();
        for (slot, site) in self.activations().flat_map(|activation| activation.frames(&registry)) {
            for &(place, kind) in &site.safepoint().references {
                let old = slot.read(place, kind);
                let new = match self.encoding.filter(|_| kind == Kind::Narrow) {
                    Some(encoding) => encoding.encode(update(encoding.decode(old as u32))).into(),
                    None => update(old as usize) as u64,
                };
                slot.write(place, kind, new);
            }
        }
        if registry.embedded.update(&mut self.cache.borrow_mut(), update) {
            platform::serialize();
        }
    }

    /// Keeps a reference in a root until the result is dropped.
    pub(super) fn hold(&self, address: usize) -> Held<'_> {
        let mut held = self.held.borrow_mut();
        held.push(address);
        Held { runtime: self, index: held.len() - 1 }
    }
}

/// A root of the runtime's own. Dropping one also ends those made after it.
pub(super) struct Held<'a> {
    runtime: &'a Runtime,
    index: usize,
}

impl Held<'_> {
    pub fn get(&self) -> usize {
        self.runtime.held.borrow()[self.index]
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.runtime.held.borrow_mut().truncate(self.index);
    }
}
