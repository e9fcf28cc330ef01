//! The card table, which says where old objects may point to young ones.

use std::io;

use crate::memory::{LOW_MEMORY_END, Region, fill, load, store};

pub const CARD_SHIFT: u32 = 9;
pub const CARD_SIZE: usize = 1 << CARD_SHIFT;
/// Clean is zero, so that untouched pages of the table are clean.
pub const DIRTY: u8 = 1;

pub(super) struct Cards {
    _marks: Region,
    _starts: Region,
    /// The mark for an address is at `marks_bias + (address >> CARD_SHIFT)`.
    marks_bias: usize,
    /// For each old card, a `u32`: how many words before it the object that covers its first byte starts.
    starts_bias: usize,
}

impl Cards {
    pub fn new(heap: &Region) -> io::Result<Cards> {
        let first = heap.start() >> CARD_SHIFT;
        // The search for dirty cards reads whole blocks, and may look past the last card.
        let count = (heap.end() >> CARD_SHIFT) - first + size_of::<Block>();
        let marks = Region::preferably_below(count, &[LOW_MEMORY_END / 4, LOW_MEMORY_END])?;
        let starts = Region::new(count * 4)?;
        let marks_bias = marks.start().wrapping_sub(first);
        let starts_bias = starts.start().wrapping_sub(first * 4);
        Ok(Cards { _marks: marks, _starts: starts, marks_bias, starts_bias })
    }

    pub fn bias(&self) -> usize {
        self.marks_bias
    }

    #[inline(always)]
    fn mark_of(&self, address: usize) -> usize {
        self.marks_bias.wrapping_add(address >> CARD_SHIFT)
    }

    #[inline(always)]
    fn start_entry_of(&self, address: usize) -> usize {
        self.starts_bias.wrapping_add((address >> CARD_SHIFT) * 4)
    }

    #[inline(always)]
    pub fn dirty(&self, address: usize) {
        // SAFETY: the table covers the whole heap.
        unsafe { store(self.mark_of(address), DIRTY) }
    }

    /// Sets the mark of each card that overlaps `from..to`.
    pub fn set_range(&self, from: usize, to: usize, mark: u8) {
        if from < to {
            // SAFETY: the table covers the whole heap.
            unsafe { fill(self.mark_of(from), self.mark_of(to - 1) - self.mark_of(from) + 1, mark) }
        }
    }

    /// Cleans the first dirty card in `from..to`, and returns its address. `from` is the address of a card.
    #[inline]
    pub fn take_dirty(&self, from: usize, to: usize) -> Option<usize> {
        let mut card = from;
        while card < to {
            let mark = self.mark_of(card);
            // SAFETY: the table covers the heap and one more block, and a block is read only where it is aligned.
            unsafe {
                if mark.is_multiple_of(size_of::<Block>()) && load::<Block>(mark).iter().fold(0, |a, b| a | b) == 0 {
                    card += size_of::<Block>() * CARD_SIZE;
                    continue;
                }
                if load::<u8>(mark) != 0 {
                    store(mark, 0u8);
                    return Some(card);
                }
            }
            card += CARD_SIZE;
        }
        None
    }

    /// Notes that an old object now lies at `address`.
    #[inline(always)]
    pub fn record_object(&self, address: usize, size: usize) {
        let mut card = address.next_multiple_of(CARD_SIZE);
        while card < address + size {
            // SAFETY: the table covers the whole heap. The largest array has fewer than 2^32 words.
            unsafe { store(self.start_entry_of(card), ((card - address) / 8) as u32) };
            card += CARD_SIZE;
        }
    }

    /// The address of the old object that covers the first byte of `card`.
    pub fn object_covering(&self, card: usize) -> usize {
        // SAFETY: the table covers the whole heap.
        card - 8 * unsafe { load::<u32>(self.start_entry_of(card)) } as usize
    }
}

/// The marks that are tested at once.
type Block = [u64; 8];
