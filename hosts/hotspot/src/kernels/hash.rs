//! The hash of arrays and strings, in which each element is added to 31 times the hash so far.

use super::vector::Vector;

/// Enough independent sums to hide the latency of multiplying, in the widest vectors.
const MAX_LANES: usize = 32;
const SHORT_BLOCK: usize = 8;

/// The powers of 31, from that of [`MAX_LANES`] down to 1.
const POWERS: [i32; MAX_LANES + 1] = {
    let (mut powers, mut index) = ([1i32; _], MAX_LANES);
    while index > 0 {
        powers[index - 1] = powers[index].wrapping_mul(31);
        index -= 1;
    }
    powers
};

/// The hash after `N` further values.
#[inline(always)]
fn extended<T: Copy + Into<i32>, const N: usize>(hash: i32, values: &[T; N]) -> i32 {
    let mut sum = 0i32;
    for index in 0..N {
        sum = sum.wrapping_add(values[index].into().wrapping_mul(POWERS[MAX_LANES + 1 - N + index]));
    }
    hash.wrapping_mul(POWERS[MAX_LANES - N]).wrapping_add(sum)
}

/// `count` elements must be readable. The loops have fixed lengths, which the Rust compiler makes vectors of.
#[inline(always)]
pub unsafe fn polynomial<V: Vector, T: Copy + Into<i32>>(from: *const u8, count: u32, mut hash: i32) -> i32 {
    let (from, count, mut done) = (from.cast::<T>(), count as usize, 0);
    // SAFETY: each read ends within `count`.
    unsafe {
        if count >= 2 * V::BYTES {
            let mut sums = [0i32; MAX_LANES];
            sums[MAX_LANES - 1] = hash;
            while done + MAX_LANES <= count {
                let block = from.add(done).cast::<[T; MAX_LANES]>();
                for (lane, sum) in sums.iter_mut().enumerate() {
                    *sum = sum.wrapping_mul(POWERS[0]).wrapping_add((*block)[lane].into());
                }
                done += MAX_LANES;
            }
            hash = extended(0, &sums);
        }
        while done + SHORT_BLOCK <= count {
            hash = extended(hash, &from.add(done).cast::<[T; SHORT_BLOCK]>().read());
            done += SHORT_BLOCK;
        }
        for _ in 1..SHORT_BLOCK {
            if done == count {
                break;
            }
            hash = extended(hash, &[from.add(done).read()]);
            done += 1;
        }
    }
    hash
}
