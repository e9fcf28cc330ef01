//! The minor collection: Cheney's copying of the young generation, with ageing.

use super::cards::{CARD_SIZE, Cards};
use super::object::{AGE_SHIFT, Encoding};
use super::{Heap, Roots, Space};
use crate::memory::{copy, load, store};

/// A header with this bit holds the object's new address. Class words are multiples of 8.
const FORWARDED: usize = 1;

/// Where the young object at `address` has moved, if it survived.
pub(super) fn forwarded(address: usize) -> Option<usize> {
    // SAFETY: `address` is a young object, and its space has not been reused yet.
    let header: usize = unsafe { load(address) };
    (header & FORWARDED != 0).then_some(header & !FORWARDED)
}

/// Copies the live young objects to `survivors`, or to the old generation once they have reached `tenure_age`.
/// `COMPRESSED` repeats the heap's encoding, so that the loops are compiled for it.
pub(super) fn scavenge<const COMPRESSED: bool>(heap: &Heap, survivors: &Space, tenure_age: usize, roots: Roots) {
    let old_end = heap.old.top.get();
    let mut scavenger = Scavenger::<COMPRESSED> {
        encoding: heap.encoding,
        cards: &heap.cards,
        young_start: heap.old.end,
        survivors_start: survivors.start,
        survivors_top: survivors.start,
        survivors_end: survivors.end,
        old_top: old_end,
        tenure_age,
    };
    roots(&mut |address| if scavenger.is_condemned(address) { scavenger.evacuate(address) } else { address });
    scavenger.scan_dirty_cards(heap.old.start, old_end);
    scavenger.scan_copies(old_end);
    survivors.top.set(scavenger.survivors_top);
    heap.old.top.set(scavenger.old_top);
}

struct Scavenger<'heap, const COMPRESSED: bool> {
    encoding: Encoding,
    cards: &'heap Cards,
    young_start: usize,
    survivors_start: usize,
    survivors_top: usize,
    survivors_end: usize,
    old_top: usize,
    tenure_age: usize,
}

impl<const COMPRESSED: bool> Scavenger<'_, COMPRESSED> {
    #[inline(always)]
    fn encoding(&self) -> Encoding {
        Encoding { compressed: COMPRESSED, ..self.encoding }
    }

    fn is_condemned(&self, address: usize) -> bool {
        address >= self.young_start && !(self.survivors_start..self.survivors_end).contains(&address)
    }

    #[inline(always)]
    fn evacuate(&mut self, address: usize) -> usize {
        if let Some(moved) = forwarded(address) {
            return moved;
        }
        let size = self.encoding().size(address);
        // SAFETY: `address` is a live object of `size` bytes. The old generation has room for all young objects.
        unsafe {
            let mut header: usize = load(address);
            let target;
            if header >> AGE_SHIFT < self.tenure_age && self.survivors_top + size <= self.survivors_end {
                header += 1 << AGE_SHIFT;
                target = self.survivors_top;
                self.survivors_top += size;
            } else {
                target = self.old_top;
                self.old_top += size;
                self.cards.record_object(target, size);
            }
            if size <= size_of::<SmallObject>() {
                // Quicker than a copy of the exact size. Each space is followed by slack for the excess.
                store(target, load::<SmallObject>(address));
            } else {
                copy(address, target, size);
            }
            store(target, header);
            store(address, target | FORWARDED);
            target
        }
    }

    /// Updates a slot that has not been visited yet, and says whether it points to a young object afterwards.
    #[inline(always)]
    fn update(&mut self, slot: usize) -> bool {
        let address = self.encoding().read(slot);
        if address < self.young_start {
            return false;
        }
        let moved = self.evacuate(address);
        self.encoding().write(slot, moved);
        moved >= self.young_start
    }

    #[inline(always)]
    fn update_old(&mut self, slot: usize) {
        if self.update(slot) {
            self.cards.dirty(slot);
        }
    }

    fn scan_dirty_cards(&mut self, start: usize, end: usize) {
        let mut next = start;
        while let Some(card) = self.cards.take_dirty(next, end) {
            next = card + CARD_SIZE;
            let limit = next.min(end);
            let mut object = self.cards.object_covering(card);
            while object < limit {
                object += self.encoding().slots_within(object, card, limit, |slot| self.update_old(slot));
            }
        }
    }

    fn scan_copies(&mut self, mut promoted: usize) {
        let mut survivor = self.survivors_start;
        while survivor < self.survivors_top || promoted < self.old_top {
            while survivor < self.survivors_top {
                survivor += self.encoding().slots(survivor, |slot| _ = self.update(slot));
            }
            while promoted < self.old_top {
                promoted += self.encoding().slots(promoted, |slot| self.update_old(slot));
            }
        }
    }
}

type SmallObject = [u64; 6];
