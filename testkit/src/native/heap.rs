//! Memory for objects, which is never collected.

use std::cell::Cell;

use seaway::runtime::HeapEncoding;

const BYTES: usize = 4 << 20;
const CARD_SHIFT: u8 = 9;

/// Zeroed memory that compiled code writes too.
pub(super) struct Heap {
    words: Vec<Cell<u64>>,
    cards: Vec<Cell<u8>>,
    used: Cell<usize>,
}

impl Heap {
    pub(super) fn new() -> Self {
        // No object may lie at the base, since its compressed reference would be null.
        Self {
            words: vec![Cell::new(0); BYTES / 8],
            cards: vec![Cell::new(0); (BYTES >> CARD_SHIFT) + 1],
            used: Cell::new(8),
        }
    }

    fn base(&self) -> usize {
        self.words.as_ptr().expose_provenance()
    }

    pub(super) fn encoding(&self) -> HeapEncoding {
        HeapEncoding { base: self.base(), shift: 3 }
    }

    /// The address of the card of address 0.
    pub(super) fn card_base(&self) -> usize {
        self.cards.as_ptr().expose_provenance().wrapping_sub(self.base() >> CARD_SHIFT)
    }

    /// The address of this many new bytes, if there is room.
    pub(super) fn take(&self, bytes: usize) -> Option<usize> {
        let end = self.used.get().checked_add(bytes.checked_next_multiple_of(8)?).filter(|&end| end <= BYTES)?;
        Some(self.base() + self.used.replace(end))
    }

    /// The word that holds the aligned value of `size` bytes at `address`, with the value's shift and mask.
    fn locate(&self, address: usize, size: u32) -> (&Cell<u64>, usize, u64) {
        (&self.words[(address - self.base()) / 8], address % 8 * 8, u64::MAX >> (64 - 8 * size))
    }

    pub(super) fn read(&self, address: usize, size: u32) -> u64 {
        let (word, shift, mask) = self.locate(address, size);
        word.get() >> shift & mask
    }

    pub(super) fn write(&self, address: usize, size: u32, value: u64) {
        let (word, shift, mask) = self.locate(address, size);
        word.set(word.get() & !(mask << shift) | (value & mask) << shift);
    }

    /// Reads a reference that is not null, and is compressed if `size` is 4.
    pub(super) fn read_reference(&self, address: usize, size: u32) -> usize {
        let bits = self.read(address, size) as usize;
        if size == 4 { self.base() + (bits << 3) } else { bits }
    }

    /// Writes a reference, which is compressed if `size` is 4.
    pub(super) fn write_reference(&self, address: usize, size: u32, object: usize) {
        self.write(address, size, if size == 4 { (object - self.base()) >> 3 } else { object } as u64);
    }
}
