//! Writing ranges. Each function needs its source to be readable, and its target writable and apart from it.

use super::vector::{Half, Sse, Vector, character};

/// A change of the width of characters, which may refuse some. It writes nothing of what it refuses.
trait Conversion {
    /// Converts as many characters from `index` on as a vector holds.
    unsafe fn vector<V: Vector>(&self, index: usize) -> bool;
    unsafe fn one(&self, index: usize) -> bool;
}

/// How many characters it has converted, by vectors of which the last overlaps. `count` must fill one.
#[inline(always)]
unsafe fn by_vectors<V: Vector>(conversion: &impl Conversion, count: usize) -> usize {
    let (mut done, last) = (0, count - V::BYTES / 2);
    // SAFETY: no vector starts after `last`.
    unsafe {
        while done < last {
            if !conversion.vector::<V>(done) {
                return done;
            }
            done += V::BYTES / 2;
        }
        if conversion.vector::<V>(last) { count } else { done }
    }
}

/// Like [`by_vectors`], where `count` is at most two of them.
#[inline(always)]
unsafe fn by_two_vectors<V: Vector>(conversion: &impl Conversion, count: usize) -> usize {
    // SAFETY: both vectors lie within `count`.
    unsafe {
        if !conversion.vector::<V>(0) {
            return 0;
        }
        if conversion.vector::<V>(count - V::BYTES / 2) { count } else { V::BYTES / 2 }
    }
}

#[inline(always)]
unsafe fn convert<V: Vector>(conversion: &impl Conversion, count: u32) -> u32 {
    let count = count as usize;
    // SAFETY: the range fills the vector that is chosen.
    unsafe {
        let mut done = match count {
            0..4 => 0,
            4..8 => by_two_vectors::<Half>(conversion, count),
            8..=16 => by_two_vectors::<Sse>(conversion, count),
            _ => by_vectors::<V>(conversion, count),
        };
        // Past a refusal, fewer characters are left than a vector holds. The bound keeps this loop scalar.
        for _ in 0..V::BYTES / 2 {
            if done == count || !conversion.one(done) {
                break;
            }
            done += 1;
        }
        done as u32
    }
}

struct Inflation(*const u8, *mut u8);

impl Conversion for Inflation {
    #[inline(always)]
    unsafe fn vector<V: Vector>(&self, index: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { V::load_widened(self.0.add(index)).store(self.1.add(2 * index)) };
        true
    }

    #[inline(always)]
    unsafe fn one(&self, index: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.1.cast::<u16>().add(index).write_unaligned(self.0.add(index).read().into()) };
        true
    }
}

struct Compression {
    from: *const u8,
    to: *mut u8,
    forbidden: u32,
}

impl Conversion for Compression {
    #[inline(always)]
    unsafe fn vector<V: Vector>(&self, index: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            let characters = V::load(self.from.add(2 * index));
            let fits = !characters.shares_bits(V::splat::<2>(self.forbidden));
            if fits {
                characters.store_narrowed(self.to.add(index));
            }
            fits
        }
    }

    #[inline(always)]
    unsafe fn one(&self, index: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            let character = character::<2>(self.from, index);
            let fits = character & self.forbidden == 0;
            if fits {
                self.to.add(index).write(character as u8);
            }
            fits
        }
    }
}

#[inline(always)]
pub unsafe fn inflate<V: Vector>(from: *const u8, to: *mut u8, count: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { convert::<V>(&Inflation(from, to), count) }
}

#[inline(always)]
pub unsafe fn compress<V: Vector>(from: *const u8, to: *mut u8, count: u32, forbidden: u16) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { convert::<V>(&Compression { from, to, forbidden: forbidden.into() }, count) }
}

/// Elements are aligned to their size, so the pattern fits wherever a store here starts.
#[inline(always)]
pub unsafe fn fill<V: Vector>(to: *mut u8, bytes: usize, pattern: u64) {
    /// Stores at both ends, which covers up to twice the size of `value`.
    #[inline(always)]
    unsafe fn ends<T: Copy>(to: *mut u8, bytes: usize, value: T) {
        // SAFETY: the range has room for a `T`.
        unsafe {
            to.cast::<T>().write_unaligned(value);
            to.add(bytes - size_of::<T>()).cast::<T>().write_unaligned(value);
        }
    }
    // SAFETY: each store is no larger than the range, and those of the loop end within it.
    unsafe {
        match bytes {
            0 => {}
            1 => to.write(pattern as u8),
            2..4 => ends(to, bytes, pattern as u16),
            4..8 => ends(to, bytes, pattern as u32),
            8..16 => ends(to, bytes, pattern),
            16..=32 => ends(to, bytes, Sse::repeat(pattern)),
            _ => {
                let vector = V::repeat(pattern);
                ends(to, bytes, vector);
                let mut at = V::BYTES - to.addr() % V::BYTES;
                while at + 4 * V::BYTES < bytes {
                    to.add(at).cast::<[V; 4]>().write([vector; 4]);
                    at += 4 * V::BYTES;
                }
                while at + V::BYTES < bytes {
                    vector.store(to.add(at));
                    at += V::BYTES;
                }
            }
        }
    }
}
