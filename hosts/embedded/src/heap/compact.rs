//! The full collection: marks the old generation and slides its live objects down.
//!
//! The young generation is empty by then. Every word of a live object has a bit in a bitmap, so an object's new
//! address follows from the number of bits before it, and one pass both updates and moves.

use super::object::ALIGNMENT;
use super::{Heap, Roots};
use crate::memory::copy;

const BITS: usize = u64::BITS as usize;

pub(super) struct LiveMap {
    start: usize,
    bits: Vec<u64>,
    /// For each element of `bits`, the number of live words before it.
    live_before: Vec<usize>,
}

impl LiveMap {
    fn position(&self, address: usize) -> (usize, usize) {
        let word = (address - self.start) / ALIGNMENT;
        (word / BITS, word % BITS)
    }

    pub fn is_live(&self, address: usize) -> bool {
        let (index, bit) = self.position(address);
        self.bits[index] >> bit & 1 != 0
    }

    fn mark(&mut self, address: usize, size: usize) {
        let (mut index, mut bit) = self.position(address);
        let mut words = size / ALIGNMENT;
        while words > 0 {
            let count = words.min(BITS - bit);
            self.bits[index] |= u64::MAX >> (BITS - count) << bit;
            (index, bit, words) = (index + 1, 0, words - count);
        }
    }

    /// Where the live object at `address` goes. Null stays null.
    pub fn destination(&self, address: usize) -> usize {
        if address == 0 {
            return 0;
        }
        let (index, bit) = self.position(address);
        let within = (self.bits[index] & ((1 << bit) - 1)).count_ones() as usize;
        self.start + (self.live_before[index] + within) * ALIGNMENT
    }

    fn next_live(&self, from: usize) -> Option<usize> {
        let (mut index, bit) = self.position(from);
        let mut bits = self.bits.get(index)? >> bit << bit;
        while bits == 0 {
            index += 1;
            bits = *self.bits.get(index)?;
        }
        Some(self.start + (index * BITS + bits.trailing_zeros() as usize) * ALIGNMENT)
    }
}

/// Compacts the old generation, and returns where its objects went.
pub(super) fn compact(heap: &Heap, roots: Roots) -> LiveMap {
    let (encoding, old) = (heap.encoding, &heap.old);
    let live = mark(heap, roots);
    roots(&mut |address| live.destination(address));
    let (mut from, mut to) = (old.start, old.start);
    while let Some(object) = live.next_live(from) {
        let size = encoding.slots(object, |slot| encoding.write(slot, live.destination(encoding.read(slot))));
        if object != to {
            // SAFETY: the object moves down, over space whose live objects have already left.
            unsafe { copy(object, to, size) };
            heap.cards.record_object(to, size);
        }
        (from, to) = (object + size, to + size);
    }
    heap.cards.set_range(old.start, old.top.get(), 0);
    old.top.set(to);
    live
}

fn mark(heap: &Heap, roots: Roots) -> LiveMap {
    let encoding = heap.encoding;
    let bits = vec![0; heap.old.used().div_ceil(ALIGNMENT * BITS)];
    let mut live = LiveMap { start: heap.old.start, bits, live_before: Vec::new() };
    let mut pending = Vec::new();
    let mut reach = |pending: &mut Vec<usize>, address: usize| {
        if address != 0 && !live.is_live(address) {
            live.mark(address, encoding.size(address));
            if encoding.shape(address).holds_references {
                pending.push(address);
            }
        }
    };
    roots(&mut |address| {
        reach(&mut pending, address);
        address
    });
    while let Some(object) = pending.pop() {
        encoding.slots(object, |slot| reach(&mut pending, encoding.read(slot)));
    }
    let running_total =
        |total: &mut usize, bits: &u64| Some(std::mem::replace(total, *total + bits.count_ones() as usize));
    live.live_before = live.bits.iter().scan(0, running_total).collect();
    live
}
