//! Comparing and searching. A const parameter is the bytes of one character.
//!
//! Each function needs its ranges to be readable, and the 11 bytes before them.

use super::vector::{Half, Sse, Vector, character};

/// A test of each byte or character of a range.
trait Probe {
    /// The mask of those that pass, in the vector that starts `at` bytes into the range.
    unsafe fn hits<V: Vector>(&self, at: isize) -> u32;
}

/// The most bytes whose hits are found without a loop.
pub const SHORT_BYTES: usize = 32;

/// The mask of all hits in a short range. The last vector ends with the range, so it may start before it.
#[inline(always)]
unsafe fn all_hits(probe: &impl Probe, bytes: usize) -> u32 {
    let end = bytes as isize;
    // SAFETY: no vector passes the end, or starts more than 11 bytes before the start.
    unsafe {
        match bytes {
            0..=4 => probe.hits::<Half>(end - 8) >> (8 - bytes),
            5..=16 => probe.hits::<Sse>(end - 16) >> (16 - bytes),
            _ => probe.hits::<Sse>(0) | probe.hits::<Sse>(end - 16) << (bytes - 16),
        }
    }
}

/// The offset of the first hit, or `bytes`.
#[inline(always)]
unsafe fn first_hit<V: Vector>(probe: &impl Probe, bytes: usize) -> usize {
    let end = bytes as isize;
    // SAFETY: a range that is not short holds each vector.
    unsafe {
        if bytes <= SHORT_BYTES {
            return (u64::from(all_hits(probe, bytes)) | 1 << bytes).trailing_zeros() as usize;
        }
        let (mut at, width) = (0, V::BYTES as isize);
        while at + 2 * width < end {
            let hits = [probe.hits::<V>(at), probe.hits::<V>(at + width)];
            if hits[0] | hits[1] != 0 {
                return at as usize + (u64::from(hits[0]) | u64::from(hits[1]) << width).trailing_zeros() as usize;
            }
            at += 2 * width;
        }
        let (last, at) = (end - width, at.min(end - width));
        let rest = (u64::from(probe.hits::<V>(last)) << (last - at)) | u64::from(probe.hits::<V>(at));
        bytes.min(at as usize + rest.trailing_zeros() as usize)
    }
}

/// Where two texts differ. Offsets are those in the second, whose characters are at least as wide.
struct Differs<const A: usize, const B: usize>(*const u8, *const u8);

impl<const A: usize, const B: usize> Probe for Differs<A, B> {
    #[inline(always)]
    unsafe fn hits<V: Vector>(&self, at: isize) -> u32 {
        // SAFETY: both vectors hold the same characters of their ranges.
        unsafe {
            let first = if A == B { V::load(self.0.offset(at)) } else { V::load_widened(self.0.offset(at >> 1)) };
            first.equal::<1>(V::load(self.1.offset(at))) ^ V::ALL
        }
    }
}

struct Negative(*const u8);

impl Probe for Negative {
    #[inline(always)]
    unsafe fn hits<V: Vector>(&self, at: isize) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { V::load(self.0.offset(at)).signs() }
    }
}

/// Where a text has a character.
struct Holds<const LANE: usize>(*const u8, u32);

impl<const LANE: usize> Probe for Holds<LANE> {
    #[inline(always)]
    unsafe fn hits<V: Vector>(&self, at: isize) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { V::load(self.0.offset(at)).equal::<LANE>(V::splat::<LANE>(self.1)) }
    }
}

impl<P: Probe> Probe for [P; 2] {
    #[inline(always)]
    unsafe fn hits<V: Vector>(&self, at: isize) -> u32 {
        // SAFETY: the caller's promise, for both.
        unsafe { self[0].hits::<V>(at) & self[1].hits::<V>(at) }
    }
}

/// The index of the first character that differs, or `count`.
#[inline(always)]
unsafe fn mismatch<V: Vector, const A: usize, const B: usize>(a: *const u8, b: *const u8, count: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { first_hit::<V>(&Differs::<A, B>(a, b), count * B) / B }
}

#[inline(always)]
pub unsafe fn equal<V: Vector>(a: *const u8, b: *const u8, bytes: usize) -> bool {
    // SAFETY: the caller's promise.
    a == b || unsafe { mismatch::<V, 1, 1>(a, b, bytes) } == bytes
}

#[inline(always)]
pub unsafe fn compare<V: Vector, const A: usize, const B: usize>(a: *const u8, m: u32, b: *const u8, n: u32) -> i32 {
    let count = m.min(n) as usize;
    // SAFETY: both texts have `count` characters.
    unsafe {
        let index = mismatch::<V, A, B>(a, b, count);
        let (x, y) = if index < count { (character::<A>(a, index), character::<B>(b, index)) } else { (m, n) };
        x.wrapping_sub(y) as i32
    }
}

#[inline(always)]
pub unsafe fn count_positives<V: Vector>(text: *const u8, count: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { first_hit::<V>(&Negative(text), count as usize) as u32 }
}

#[inline(always)]
pub unsafe fn find_char<V: Vector, const LANE: usize>(text: *const u8, count: u32, wanted: u32) -> Option<i32> {
    let wanted = u16::try_from(wanted).ok()?;
    // SAFETY: the caller's promise.
    let index = unsafe { first_hit::<V>(&Holds::<LANE>(text, wanted.into()), count as usize * LANE) } / LANE;
    (index < count as usize).then_some(index as i32)
}

/// Where a text has the first and the `last` character of `wanted` at their distance.
#[inline(always)]
unsafe fn ends<const WANTED: usize, const TEXT: usize>(text: *const u8, wanted: *const u8, last: usize) -> impl Probe {
    // SAFETY: both have a character at `last`.
    unsafe {
        let (head, tail) = (character::<WANTED>(wanted, 0), character::<WANTED>(wanted, last));
        [Holds::<TEXT>(text, head), Holds(text.add(last * TEXT), tail)]
    }
}

/// Looks for the ends of `wanted`, and compares the rest there.
#[inline(always)]
pub unsafe fn find<V: Vector, const WANTED: usize, const TEXT: usize>(
    text: *const u8,
    count: u32,
    wanted: *const u8,
    length: u32,
) -> Option<i32> {
    let places = count.checked_sub(length)? as usize + 1;
    let Some(last) = (length as usize).checked_sub(1) else { return Some(0) };
    let mut index = 0;
    // SAFETY: all of `wanted` fits into the text at each of the places.
    unsafe {
        loop {
            let probe = ends::<WANTED, TEXT>(text.add(index * TEXT), wanted, last);
            index += first_hit::<V>(&probe, (places - index) * TEXT) / TEXT;
            if index == places {
                return None;
            }
            if mismatch::<V, WANTED, TEXT>(wanted, text.add(index * TEXT), last) == last {
                return Some(index as i32);
            }
            index += 1;
        }
    }
}

/// Like [`find`], in a text of at most [`SHORT_BYTES`]. It needs few registers, and so has none to save.
#[inline(always)]
pub unsafe fn find_in_short<const WANTED: usize, const TEXT: usize>(
    text: *const u8,
    count: u32,
    wanted: *const u8,
    length: u32,
) -> Option<i32> {
    let places = count.checked_sub(length)? as usize + 1;
    let Some(last) = (length as usize).checked_sub(1) else { return Some(0) };
    // SAFETY: all of `wanted` fits into the text at each of the places.
    unsafe {
        let first_bytes = if TEXT == 1 { u32::MAX } else { 0x5555_5555 };
        let mut hits = all_hits(&ends::<WANTED, TEXT>(text, wanted, last), places * TEXT) & first_bytes;
        while hits != 0 {
            let (index, mut unseen) = (hits.trailing_zeros() as usize / TEXT, last);
            while unseen > 1 && character::<WANTED>(wanted, unseen - 1) == character::<TEXT>(text, index + unseen - 1) {
                unseen -= 1;
            }
            if unseen <= 1 {
                return Some(index as i32);
            }
            hits &= hits - 1;
        }
    }
    None
}
