//! The hash of arrays and strings, in which each element is added to 31 times the hash so far.

use super::vector::Ints;

/// Enough vectors of sums to hide the latency of multiplying.
const SUMS: usize = 4;
/// The ints in those of the widest vectors.
const MAX_LANES: usize = 8 * SUMS;

/// The powers of 31, from that of [`MAX_LANES`] down to 1.
const POWERS: [i32; MAX_LANES + 1] = {
    let (mut powers, mut index) = ([1i32; _], MAX_LANES);
    while index > 0 {
        powers[index - 1] = powers[index].wrapping_mul(31);
        index -= 1;
    }
    powers
};

/// The hash after `N` vectors of values have been read, as often as they fit between `done` and `count`.
#[inline(always)]
unsafe fn by_vectors<V: Ints, T: Element, const N: usize>(
    from: *const T,
    done: &mut usize,
    count: usize,
    hash: i32,
) -> i32 {
    let (lanes, mut hash) = (V::BYTES / 4, hash);
    let (step, weights) = (N * lanes, &POWERS[MAX_LANES - N * lanes..]);
    if count - *done < step {
        return hash;
    }
    // SAFETY: each step ends within `count`, and there is a weight for each of its lanes.
    unsafe {
        let (factor, zero) = (V::repeat(u64::from(weights[0] as u32) * 0x1_0000_0001), V::repeat(0));
        let mut sums = [zero; N];
        while count - *done >= step {
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum = sum.multiply_add(factor, T::load(from.add(*done + index * lanes).cast()));
            }
            hash = hash.wrapping_mul(weights[0]);
            *done += step;
        }
        let mut total = zero;
        for (index, sum) in sums.into_iter().enumerate() {
            total = sum.multiply_add(V::load(weights.as_ptr().add(1 + index * lanes).cast()), total);
        }
        hash.wrapping_add(total.sum())
    }
}

pub trait Element: Copy + Into<i32> {
    /// A vector's worth must be readable.
    unsafe fn load<V: Ints>(from: *const u8) -> V;
}

macro_rules! elements {
    ($($type:ty: $load:ident,)*) => {$(
        impl Element for $type {
            #[inline(always)]
            unsafe fn load<V: Ints>(from: *const u8) -> V {
                // SAFETY: the caller's promise.
                unsafe { V::$load::<{ size_of::<$type>() }>(from) }
            }
        }
    )*};
}

elements! { u8: load_unsigned, i8: load_signed, u16: load_unsigned, i16: load_signed, i32: load_signed, }

/// `count` elements must be readable.
#[inline(always)]
pub unsafe fn polynomial<V: Ints, T: Element>(from: *const u8, count: u32, mut hash: i32) -> i32 {
    let (from, count, mut done) = (from.cast::<T>(), count as usize, 0);
    // SAFETY: the caller's promise.
    unsafe {
        hash = by_vectors::<V, T, SUMS>(from, &mut done, count, hash);
        hash = by_vectors::<V, T, 1>(from, &mut done, count, hash);
        // Less than a vector is left. The bound keeps this loop scalar.
        for index in (done..count).take(V::BYTES / 4 - 1) {
            hash = hash.wrapping_mul(31).wrapping_add(from.add(index).read().into());
        }
    }
    hash
}
