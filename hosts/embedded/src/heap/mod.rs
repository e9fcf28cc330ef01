//! The heap: bump allocation, a copying young generation and a compacting old one.
//!
//! One reserved range holds, in rising order, the old generation, two survivor spaces and eden, so one comparison
//! tells young from old.

mod cards;
mod compact;
mod object;
mod reservation;
mod scavenge;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::io;
use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

use self::cards::Cards;
pub use self::cards::{CARD_SHIFT, DIRTY};
pub use self::object::*;
pub use self::reservation::Reservation;
use crate::memory::{Region, copy, fill};

/// Eden is zeroed this much at a time, just before use, so that new objects are written in the first-level cache.
const CHUNK_SIZE: usize = 16 << 10;
/// Eden starts small enough for the last-level cache, and is larger only while much of it survives.
const FIRST_EDEN_SIZE: usize = 4 << 20;
const LARGEST_EDEN_SIZE: usize = 128 << 20;
/// The number of minor collections that an object survives before it is promoted.
const TENURE_AGE: usize = 3;
/// The old generation is not collected before it is this large.
const FIRST_FULL_COLLECTION: usize = 32 << 20;
/// Room past the limit, for building the `OutOfMemoryError`.
const RESERVE: usize = 256 << 10;
/// Room past the limit, for what class loading and linking allocate.
const LINKING_RESERVE: usize = 64 << 20;
/// Unused bytes after each space, for copies and prefetches that overshoot.
const SLACK: usize = 4 << 10;
/// Written over what a forced collection frees, so that a stale reference fails at once.
const POISON: u8 = 0xAA;

/// Calls its argument once for each root, with the address there, and stores the result in its place.
pub type Roots<'a> = &'a dyn Fn(&mut dyn FnMut(usize) -> usize);

/// The zeroed range that objects are allocated from, by the interpreter and by compiled code alike.
#[repr(C)]
struct Chunk {
    top: Cell<usize>,
    end: Cell<usize>,
}

struct Space {
    start: usize,
    top: Cell<usize>,
    end: usize,
}

impl Space {
    fn used(&self) -> usize {
        self.top.get() - self.start
    }
}

pub struct Heap {
    chunk: *const Chunk,
    pub encoding: Encoding,
    cards: Cards,
    old: Space,
    survivors: [Space; 2],
    eden: Space,
    /// Which survivor space is in use.
    occupied: Cell<usize>,
    eden_size: Cell<usize>,
    largest_eden_size: usize,
    /// The most that all objects together may take.
    limit: Cell<usize>,
    next_full_collection: Cell<usize>,
    /// The old generation has never been written from here up.
    untouched: Cell<usize>,
    collect_every: Option<NonZeroU32>,
    /// Whether a collection has been forced, after which all that is freed is overwritten.
    poisons: Cell<bool>,
    minor_collections: Cell<u64>,
    full_collections: Cell<u64>,
    minors_since_full: Cell<usize>,
    /// Identity hashes by address. Few objects have one, so they get no room in the header.
    young_hashes: RefCell<FxHashMap<usize, i32>>,
    old_hashes: RefCell<FxHashMap<usize, i32>>,
    hash_source: RefCell<fastrand::Rng>,
    _region: Region,
}

impl Heap {
    /// An empty heap, which keeps the top and the end of its current chunk in `chunk`.
    ///
    /// # Safety
    /// `chunk` stays in place for as long as the heap is used, and changes only by allocation.
    pub unsafe fn new(
        reservation: Reservation,
        chunk: &[Cell<usize>; 2],
        collect_every: Option<NonZeroU32>,
    ) -> io::Result<Heap> {
        let Reservation { encoding, limit, largest_eden_size, region, spaces: [old, first, second, eden] } =
            reservation;
        chunk.iter().for_each(|bound| bound.set(eden.start));
        Ok(Heap {
            chunk: std::ptr::from_ref(chunk).cast(),
            encoding,
            cards: Cards::new(&region)?,
            untouched: old.top.clone(),
            old,
            survivors: [first, second],
            eden,
            occupied: Cell::new(0),
            eden_size: Cell::new(largest_eden_size.min(FIRST_EDEN_SIZE)),
            largest_eden_size,
            limit: Cell::new(limit),
            next_full_collection: Cell::new(FIRST_FULL_COLLECTION),
            collect_every,
            poisons: Cell::new(false),
            minor_collections: Cell::new(0),
            full_collections: Cell::new(0),
            minors_since_full: Cell::new(0),
            young_hashes: RefCell::default(),
            old_hashes: RefCell::default(),
            hash_source: RefCell::new(fastrand::Rng::with_seed(1)),
            _region: region,
        })
    }

    #[inline(always)]
    fn chunk(&self) -> &Chunk {
        // SAFETY: the promise made to `new`. A `Chunk` is laid out like two cells in an array.
        unsafe { &*self.chunk }
    }

    /// A reference store to `address` dirties the byte at `card_table() + (address >> CARD_SHIFT)`.
    pub fn card_table(&self) -> usize {
        self.cards.bias()
    }

    /// The numbers of minor and of full collections so far.
    pub fn collections(&self) -> (u64, u64) {
        (self.minor_collections.get(), self.full_collections.get())
    }

    #[inline(always)]
    pub fn reference(&self, object: Object, offset: usize) -> Reference {
        Object::at(self.encoding.read(object.address() + offset))
    }

    #[inline(always)]
    pub fn set_reference(&self, object: Object, offset: usize, value: Reference) {
        self.encoding.write(object.address() + offset, address_of(value));
        self.cards.dirty(object.address() + offset);
    }

    /// The offset of element `index` in an array of references.
    #[inline(always)]
    pub fn reference_element(&self, index: usize) -> usize {
        ELEMENTS_OFFSET + index * self.encoding.reference_size()
    }

    pub fn size_of(&self, object: Object) -> usize {
        self.encoding.size(object.address())
    }

    /// Copies `bytes` bytes of fields or elements between objects of like layout. The ranges may overlap.
    #[inline]
    pub fn copy_contents(&self, from: Object, from_offset: usize, to: Object, to_offset: usize, bytes: usize) {
        let target = to.address() + to_offset;
        // SAFETY: callers have checked both ranges against their objects.
        unsafe { copy(from.address() + from_offset, target, bytes) };
        if target < self.old.end && self.encoding.shape(to.address()).holds_references {
            self.cards.set_range(target, target + bytes, DIRTY);
        }
    }

    pub fn identity_hash(&self, object: Object) -> i32 {
        let hashes = if object.address() < self.old.end { &self.old_hashes } else { &self.young_hashes };
        *hashes.borrow_mut().entry(object.address()).or_insert_with(|| self.hash_source.borrow_mut().i32(1..))
    }

    /// A zeroed object of `size` bytes with its class word, or `None` if the heap is full. The caller sets an array's
    /// length. References may be stored into the object without a card mark until the next allocation.
    #[inline(always)]
    pub fn allocate(&self, class_word: u32, size: usize, roots: Roots) -> Reference {
        let top = self.chunk().top.get();
        let object = if top + size <= self.chunk().end.get() {
            self.chunk().top.set(top + size);
            Object::at(top)?
        } else {
            self.allocate_slowly(class_word, size, roots)?
        };
        object.set(CLASS_OFFSET, class_word);
        Some(object)
    }

    /// Like [`Heap::allocate`], but for an object that will live long, and without moving any other.
    pub fn allocate_without_collecting(&self, class_word: u32, size: usize) -> Reference {
        let fits = self.used() + size + RESERVE <= self.old.end - self.old.start;
        fits.then(|| self.allocate_old(class_word, size))?
    }

    /// Runs `action` with a little more room than the limit allows.
    pub fn with_reserve<T>(&self, action: impl FnOnce() -> T) -> T {
        let limit = self.limit.replace(self.limit.get() + RESERVE);
        let result = action();
        self.limit.set(limit);
        result
    }

    #[inline(never)]
    fn allocate_slowly(&self, class_word: u32, size: usize, roots: Roots) -> Reference {
        if size > self.limit.get() {
            return None;
        }
        if self.collect_every.is_some() {
            self.collect_forcibly(roots);
        }
        let is_large = size > self.eden_size.get() / 4;
        let wants_full = || self.old.used() + if is_large { size } else { 0 } > self.next_full_collection.get();
        if !is_large && self.eden_used() + size > self.eden_size.get() {
            self.collect_young(TENURE_AGE, roots);
        }
        if size > self.room() || wants_full() {
            self.collect_all(roots);
            if size > self.room() {
                return None;
            }
        }
        if is_large { self.allocate_old(class_word, size) } else { self.allocate_in_new_chunk(size) }
    }

    fn eden_used(&self) -> usize {
        self.chunk().top.get() - self.eden.start
    }

    fn used(&self) -> usize {
        self.old.used() + self.survivors[self.occupied.get()].used() + self.eden_used()
    }

    fn room(&self) -> usize {
        self.limit.get().saturating_sub(self.used())
    }

    fn allocate_in_new_chunk(&self, size: usize) -> Reference {
        // No object is smaller than a header, so this spare room lasts for fewer than `every` allocations.
        let spare = self.collect_every.map_or(CHUNK_SIZE, |every| (every.get() as usize - 1) * HEADER_SIZE);
        let top = self.chunk().top.get();
        let end = (top + (size + spare).min(self.room())).min(self.eden.start + self.eden_size.get());
        // SAFETY: the range is in eden, above every object.
        unsafe { fill(top, end - top, 0) };
        self.chunk().top.set(top + size);
        self.chunk().end.set(end);
        Object::at(top)
    }

    fn allocate_old(&self, class_word: u32, size: usize) -> Reference {
        let address = self.old.top.replace(self.old.top.get() + size);
        // SAFETY: the range is in the old generation, above every other object.
        unsafe { fill(address, self.untouched.get().saturating_sub(address).min(size), 0) };
        self.note_old_top();
        self.cards.record_object(address, size);
        // What is left of the chunk may no longer be within the limit.
        self.chunk().end.set(self.chunk().top.get());
        let object = Object::at(address)?;
        object.set(CLASS_OFFSET, class_word);
        if self.encoding.shape(address).holds_references {
            self.cards.set_range(address, address + size, DIRTY);
        }
        Some(object)
    }

    fn note_old_top(&self) {
        self.untouched.set(self.untouched.get().max(self.old.top.get() + SLACK));
    }

    /// Full collections get rarer as the old generation grows, so that the mean cost does not depend on its size.
    pub fn collect_forcibly(&self, roots: Roots) {
        self.poisons.set(true);
        if self.minors_since_full.get() >= 16 + self.old.used() / 256 {
            self.collect_all(roots);
        } else {
            self.collect_young(TENURE_AGE, roots);
        }
    }

    fn collect_young(&self, tenure_age: usize, roots: Roots) {
        let from = &self.survivors[self.occupied.get()];
        self.occupied.set(1 - self.occupied.get());
        let to = &self.survivors[self.occupied.get()];
        let old_before = self.old.used();
        if self.encoding.compressed {
            scavenge::scavenge::<true>(self, to, tenure_age, roots);
        } else {
            scavenge::scavenge::<false>(self, to, tenure_age, roots);
        }
        self.note_old_top();
        for (address, hash) in self.young_hashes.take() {
            if let Some(moved) = scavenge::forwarded(address) {
                let hashes = if moved < self.old.end { &self.old_hashes } else { &self.young_hashes };
                hashes.borrow_mut().insert(moved, hash);
            }
        }

        if tenure_age > 0 {
            self.resize_eden(to.used() + self.old.used() - old_before);
        }
        self.poison(from.start, from.top.replace(from.start));
        self.poison(self.eden.start, self.chunk().top.replace(self.eden.start));
        self.chunk().end.set(self.eden.start);
        self.minor_collections.update(|count| count + 1);
        self.minors_since_full.update(|count| count + 1);
    }

    /// A larger eden gives objects more time to die, and a smaller one stays in the cache.
    fn resize_eden(&self, copied: usize) {
        let size = self.eden_size.get();
        if copied > size / 32 {
            self.eden_size.set((size * 2).min(self.largest_eden_size));
        } else if copied < size / 128 && size >= 2 * FIRST_EDEN_SIZE {
            self.eden_size.set((size / 2).next_multiple_of(ALIGNMENT));
        }
    }

    /// Collects both generations.
    pub fn collect_all(&self, roots: Roots) {
        self.collect_young(0, roots);
        let top_before = self.old.top.get();
        let live = compact::compact(self, roots);
        let hashes = self.old_hashes.take().into_iter().filter(|&(address, _)| live.is_live(address));
        self.old_hashes.replace(hashes.map(|(address, hash)| (live.destination(address), hash)).collect());
        self.poison(self.old.top.get(), top_before);
        self.next_full_collection.set(FIRST_FULL_COLLECTION.max(self.old.used() * 2));
        self.full_collections.update(|count| count + 1);
        self.minors_since_full.set(0);
    }

    fn poison(&self, from: usize, to: usize) {
        if self.poisons.get() {
            // SAFETY: callers pass a range of the heap that a collection has just emptied.
            unsafe { fill(from, to - from, POISON) };
        }
    }
}
