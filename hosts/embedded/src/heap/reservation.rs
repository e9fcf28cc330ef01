//! Reserves the heap's addresses, as low as possible, and chooses how to compress them.

use std::cell::Cell;
use std::io;

use super::{ALIGNMENT, CHUNK_SIZE, Encoding, LARGEST_EDEN_SIZE, LINKING_RESERVE, RESERVE, SLACK, Space};
use crate::memory::{HUGE_PAGE, Region};

/// The ends of what 32 bits can address without a base.
const UNSHIFTED_END: usize = 1 << 32;
const SHIFTED_END: usize = ALIGNMENT << 32;

pub struct Reservation {
    pub encoding: Encoding,
    pub(super) limit: usize,
    pub(super) largest_eden_size: usize,
    pub(super) region: Region,
    /// The old generation, the two survivor spaces and eden.
    pub(super) spaces: [Space; 4],
}

impl Reservation {
    /// Room for `limit` bytes of objects. References are compressed if that is asked for and 32 bits can span it.
    pub fn new(limit: usize, compress: bool, class_base: usize) -> io::Result<Reservation> {
        let eden_size = (limit / 4).next_multiple_of(CHUNK_SIZE).min(LARGEST_EDEN_SIZE);
        let sizes = [limit + RESERVE + LINKING_RESERVE, eden_size / 4, eden_size / 4, eden_size];
        let sizes = sizes.map(|size| (size + SLACK).next_multiple_of(HUGE_PAGE));
        // The first page stays empty, so that no object is at the base, which would compress to null.
        let total = sizes.iter().sum::<usize>() + 2 * HUGE_PAGE;
        let compressed = compress && total <= SHIFTED_END;
        let region = Region::preferably_below(total, if compressed { &[UNSHIFTED_END, SHIFTED_END] } else { &[] })?;
        region.prefer_huge_pages();
        let base = if compressed && region.end() > SHIFTED_END { region.start() } else { 0 };
        let shift = if compressed && region.end() - base > UNSHIFTED_END { ALIGNMENT.ilog2() } else { 0 };

        let mut next = (region.start() + 1).next_multiple_of(HUGE_PAGE);
        let spaces = sizes.map(|size| {
            next += size;
            Space { start: next - size, top: Cell::new(next - size), end: next - SLACK }
        });
        Ok(Reservation {
            encoding: Encoding { compressed, base, shift, class_base },
            limit,
            largest_eden_size: eden_size,
            region,
            spaces,
        })
    }
}
