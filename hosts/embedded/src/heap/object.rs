//! The layout of objects, which compiled code reads directly.
//!
//! | Offset | Contents |
//! | --- | --- |
//! | 0 | class word (32 bits) |
//! | 4 | lock count (low 28 bits) and age |
//! | 8 | an instance's fields, or an array's length |
//! | 16 | an array's elements |

use std::num::NonZeroUsize;

use crate::memory::{load, store};

pub const CLASS_OFFSET: usize = 0;
pub const LOCK_OFFSET: usize = 4;
pub const HEADER_SIZE: usize = 8;
pub const LENGTH_OFFSET: usize = 8;
pub const ELEMENTS_OFFSET: usize = 16;
pub const ALIGNMENT: usize = 8;
const LOCK_COUNT_BITS: u32 = 28;
/// Where the age starts in the header, read as one 64-bit word.
pub(super) const AGE_SHIFT: u32 = 32 + LOCK_COUNT_BITS;

/// The address of a live object. Any allocation may move it, so it is kept across one only in a root.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Object(NonZeroUsize);

/// A Java reference, laid out as a full address that is zero for null.
pub type Reference = Option<Object>;

/// The full address in a reference.
#[inline(always)]
pub fn address_of(reference: Reference) -> usize {
    reference.map_or(0, Object::address)
}

impl Object {
    #[inline(always)]
    pub fn at(address: usize) -> Reference {
        NonZeroUsize::new(address).map(Object)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.get()
    }

    /// Reads the plain data at `offset`, which linking or a range check has shown to hold a `T`.
    #[inline(always)]
    pub fn get<T: Copy>(self, offset: usize) -> T {
        // SAFETY: the object is live, and verified code only names offsets that its class has.
        unsafe { load(self.address() + offset) }
    }

    /// Writes plain data, as [`Object::get`] reads it.
    #[inline(always)]
    pub fn set<T: Copy>(self, offset: usize, value: T) {
        // SAFETY: as in `get`.
        unsafe { store(self.address() + offset, value) }
    }

    #[inline(always)]
    pub fn class_word(self) -> u32 {
        self.get(CLASS_OFFSET)
    }

    /// The length of an array.
    #[inline(always)]
    pub fn length(self) -> usize {
        self.get::<u32>(LENGTH_OFFSET) as usize
    }

    /// The elements of an array of `T`. The slice must be dropped before the next allocation.
    pub fn elements<'heap, T: Copy>(self) -> &'heap mut [T] {
        let first = std::ptr::with_exposed_provenance_mut(self.address() + ELEMENTS_OFFSET);
        // SAFETY: the array holds `length` elements, and no Java code runs while native code looks at them.
        unsafe { std::slice::from_raw_parts_mut(first, self.length()) }
    }

    pub fn lock_count(self) -> u32 {
        self.get::<u32>(LOCK_OFFSET) & ((1 << LOCK_COUNT_BITS) - 1)
    }

    pub fn lock(self) {
        self.set(LOCK_OFFSET, self.get::<u32>(LOCK_OFFSET) + 1);
    }

    pub fn unlock(self) {
        self.set(LOCK_OFFSET, self.get::<u32>(LOCK_OFFSET) - 1);
    }
}

/// What the collector knows of a class: the start of the record that a class word leads to.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Shape {
    /// The size of an instance, or 0 for an array.
    pub instance_size: u32,
    /// The binary logarithm of an array element's size.
    pub element_shift: u8,
    pub holds_references: bool,
    /// The offsets of an instance's reference fields, in rising order.
    pub reference_offsets: *const [u32],
}

impl Shape {
    #[inline(always)]
    pub fn array_size(&self, length: usize) -> usize {
        (ELEMENTS_OFFSET + (length << self.element_shift) + ALIGNMENT - 1) & !(ALIGNMENT - 1)
    }
}

/// How references and class words are stored in the heap.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    /// Whether references are 32 bits: `(address - base) >> shift`, and 0 for null.
    pub compressed: bool,
    pub base: usize,
    pub shift: u32,
    /// Added to a class word, this gives the address of the class's record.
    pub class_base: usize,
}

impl Encoding {
    #[inline(always)]
    pub fn reference_size(self) -> usize {
        if self.compressed { 4 } else { 8 }
    }

    #[inline(always)]
    pub fn compress(self, address: usize) -> u32 {
        if address == 0 { 0 } else { ((address - self.base) >> self.shift) as u32 }
    }

    #[inline(always)]
    pub fn expand(self, narrow: u32) -> usize {
        if narrow == 0 { 0 } else { self.base + ((narrow as usize) << self.shift) }
    }

    /// The address that the reference field or element at `slot` points to.
    #[inline(always)]
    pub(super) fn read(self, slot: usize) -> usize {
        // SAFETY: callers pass only reference slots of live objects.
        unsafe { if self.compressed { self.expand(load(slot)) } else { load(slot) } }
    }

    #[inline(always)]
    pub(super) fn write(self, slot: usize, address: usize) {
        // SAFETY: as in `read`.
        unsafe { if self.compressed { store(slot, self.compress(address)) } else { store(slot, address) } }
    }

    /// The shape of the object at `address`.
    #[inline(always)]
    pub(super) fn shape<'class>(self, address: usize) -> &'class Shape {
        // SAFETY: every live object's class word leads to a record that starts with a `Shape` and is never freed.
        unsafe { &*std::ptr::with_exposed_provenance(self.class_base + load::<u32>(address + CLASS_OFFSET) as usize) }
    }

    /// The size in bytes of the object at `address`.
    #[inline(always)]
    pub(super) fn size(self, address: usize) -> usize {
        let shape = self.shape(address);
        match shape.instance_size {
            // SAFETY: the object is an array, which has a length.
            0 => shape.array_size(unsafe { load::<u32>(address + LENGTH_OFFSET) } as usize),
            size => size as usize,
        }
    }

    /// Calls `visit` with each reference slot that the object at `address` has in `from..to`, and returns its size.
    #[inline(always)]
    pub(super) fn slots_within(self, address: usize, from: usize, to: usize, mut visit: impl FnMut(usize)) -> usize {
        let shape = self.shape(address);
        let size = self.size(address);
        if shape.instance_size != 0 {
            // SAFETY: the class owns the offsets, and is never unloaded.
            for &offset in unsafe { &*shape.reference_offsets } {
                let slot = address + offset as usize;
                if from <= slot && slot < to {
                    visit(slot);
                }
            }
        } else if shape.holds_references {
            // The padding after an odd number of compressed elements stays zero, and reads as null.
            let slots = (address + ELEMENTS_OFFSET).max(from)..(address + size).min(to);
            slots.step_by(self.reference_size()).for_each(visit);
        }
        size
    }

    /// Calls `visit` with each reference slot of the object at `address`, and returns its size.
    #[inline(always)]
    pub(super) fn slots(self, address: usize, visit: impl FnMut(usize)) -> usize {
        self.slots_within(address, 0, usize::MAX, visit)
    }
}
