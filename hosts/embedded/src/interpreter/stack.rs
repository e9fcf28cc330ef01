//! The interpreter's stack: slots, frames and the locks that they hold.
//!
//! A slot says itself whether it holds a reference, so the collector needs no maps, and `jsr` is no special case.
//! The price is that a `long` or `double` really is split over its two slots.

use std::cell::{Cell, RefCell};
use std::io;

use seaway::host::JavaKind;

use super::program::Step;
use crate::classes::MethodRef;
use crate::heap::{Object, Reference};
use crate::memory::{Region, load, store};
use crate::objects::{bits_of, reference_in};

const STACK_BYTES: usize = 64 << 20;
/// Calls stop here. The rest is for the frames that a deoptimization brings, which cannot be refused.
const USABLE_BYTES: usize = 8 << 20;
const MAX_FRAMES: usize = 100_000;
const SLOT_SIZE: usize = size_of::<Slot>();

#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Slot(u64);

impl Slot {
    const REFERENCE_TAG: u64 = 1 << 63;

    #[inline(always)]
    pub fn of_word(word: u32) -> Slot {
        Slot(u64::from(word))
    }

    #[inline(always)]
    pub fn of_reference(reference: Reference) -> Slot {
        Slot(bits_of(reference) | Slot::REFERENCE_TAG)
    }

    #[inline(always)]
    pub fn word(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub fn reference(self) -> Reference {
        reference_in(self.0 & !Slot::REFERENCE_TAG)
    }

    pub fn is_reference(self) -> bool {
        self.0 & Slot::REFERENCE_TAG != 0
    }
}

/// The address of a slot. As a stack pointer, it is that of the first free one.
///
/// Its accesses are unchecked: a call makes sure of room for `max_locals` and `max_stack`, and verified code stays
/// within those.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor(usize);

impl Cursor {
    #[inline(always)]
    pub fn plus(self, slots: usize) -> Cursor {
        Cursor(self.0.wrapping_add(slots.wrapping_mul(SLOT_SIZE)))
    }

    #[inline(always)]
    pub fn minus(self, slots: usize) -> Cursor {
        self.plus(slots.wrapping_neg())
    }

    #[inline(always)]
    pub fn get(self) -> Slot {
        // SAFETY: see the type's comment.
        unsafe { load(self.0) }
    }

    #[inline(always)]
    pub fn set(self, slot: Slot) {
        // SAFETY: see the type's comment.
        unsafe { store(self.0, slot) }
    }

    /// The value of `kind` that starts at this slot.
    #[inline(always)]
    pub fn value(self, kind: JavaKind) -> u64 {
        match kind {
            JavaKind::Void => 0,
            JavaKind::Long | JavaKind::Double => self.get().0 | self.plus(1).get().0 << 32,
            _ => self.get().0 & !Slot::REFERENCE_TAG,
        }
    }

    #[inline(always)]
    pub fn push_slot(&mut self, slot: Slot) {
        self.set(slot);
        *self = self.plus(1);
    }

    #[inline(always)]
    pub fn pop_slot(&mut self) -> Slot {
        *self = self.minus(1);
        self.get()
    }

    #[inline(always)]
    pub fn push(&mut self, kind: JavaKind, bits: u64) {
        match kind {
            JavaKind::Void => {}
            JavaKind::Reference => self.push_slot(Slot::of_reference(reference_in(bits))),
            JavaKind::Long | JavaKind::Double => {
                self.push_slot(Slot::of_word(bits as u32));
                self.push_slot(Slot::of_word((bits >> 32) as u32));
            }
            _ => self.push_slot(Slot::of_word(bits as u32)),
        }
    }

    #[inline(always)]
    pub fn pop(&mut self, kind: JavaKind) -> u64 {
        *self = self.minus(kind.slots());
        self.value(kind)
    }
}

/// An interpreted call. Its locals start where its arguments were, and its operands follow them.
#[derive(Clone, Copy)]
pub struct Frame {
    pub method: MethodRef,
    /// The current instruction. In the top frame this is up to date only outside the interpreter's loop.
    pub pc: *const Step,
    pub locals: Cursor,
    /// Where its locks start in [`Stack::locks`].
    pub first_lock: usize,
}

impl Frame {
    pub fn step<'vm>(&self) -> &'vm Step {
        // SAFETY: a frame always points into its method's program, which is never freed.
        unsafe { &*self.pc }
    }
}

pub struct Stack {
    region: Region,
    /// The end of the slots in use, with the same lag as [`Frame::pc`].
    pub top: Cell<Cursor>,
    pub frames: RefCell<Vec<Frame>>,
    pub locks: RefCell<Vec<Object>>,
}

impl Stack {
    pub fn new() -> io::Result<Stack> {
        let region = Region::new(STACK_BYTES)?;
        Ok(Stack {
            top: Cell::new(Cursor(region.start())),
            region,
            frames: RefCell::default(),
            locks: RefCell::default(),
        })
    }

    /// Whether a call may add a frame that ends at `end`.
    #[inline(always)]
    pub fn has_room(&self, end: Cursor) -> bool {
        end.0 <= self.region.start() + USABLE_BYTES && self.depth() < MAX_FRAMES
    }

    /// Whether a frame that ends at `end` fits at all.
    pub fn can_hold(&self, end: Cursor) -> bool {
        end.0 <= self.region.end()
    }

    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.frames.borrow().len()
    }

    #[inline(always)]
    pub fn top_frame(&self) -> Frame {
        *self.frames.borrow().last().expect("an interpreted method is running")
    }

    /// Stores the interpreter's registers, before anything that may look at the stack.
    #[inline(always)]
    pub fn save(&self, pc: *const Step, top: Cursor) {
        self.top.set(top);
        if let Some(frame) = self.frames.borrow_mut().last_mut() {
            frame.pc = pc;
        }
    }

    /// Removes the top frame with its slots. Its locks are gone by now.
    #[inline(always)]
    pub fn pop_frame(&self) {
        if let Some(frame) = self.frames.borrow_mut().pop() {
            self.top.set(frame.locals);
        }
    }

    pub fn lock(&self, object: Object) {
        object.lock();
        self.locks.borrow_mut().push(object);
    }

    /// Releases the top frame's latest lock on `object`, and says whether it had one.
    pub fn unlock(&self, object: Object) -> bool {
        let first = self.top_frame().first_lock;
        let mut locks = self.locks.borrow_mut();
        let found = locks[first..].iter().rposition(|&locked| locked == object);
        found.map(|index| locks.remove(first + index).unlock()).is_some()
    }

    /// Whether `frame`, the top one, holds the locks that it started with and no others.
    #[inline(always)]
    pub fn is_balanced(&self, frame: &Frame) -> bool {
        self.locks.borrow().len() == frame.first_lock + usize::from(frame.method.flags.is_synchronized())
    }

    /// Releases all the locks of `frame`, the top one.
    pub fn release_locks(&self, frame: &Frame) {
        self.locks.borrow_mut().drain(frame.first_lock..).for_each(Object::unlock);
    }

    pub fn visit_roots(&self, update: &mut impl FnMut(Reference) -> Reference) {
        for cursor in (self.region.start()..self.top.get().0).step_by(SLOT_SIZE).map(Cursor) {
            if cursor.get().is_reference() {
                cursor.set(Slot::of_reference(update(cursor.get().reference())));
            }
        }
        for lock in self.locks.borrow_mut().iter_mut() {
            *lock = update(Some(*lock)).unwrap_or(*lock);
        }
    }
}
