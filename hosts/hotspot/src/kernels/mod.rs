//! Vectorized leaf functions on the elements of arrays, which compiled code calls.
//!
//! Each is compiled for both instruction sets. None reads or writes past the elements that it is given, but a search
//! of a short range also reads up to 11 bytes before them, where there is at least the array's header.

mod convert;
mod hash;
mod search;
#[cfg(test)]
mod tests;
mod vector;

use seaway::host::Isa;

pub use search::SHORT_BYTES;
use vector::{Avx, Sse, Vector};

/// A leaf function, which takes its arguments as declared below.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub name: &'static str,
    sse: *const (),
    avx: *const (),
}

impl Kernel {
    pub fn entry(self, isa: Isa) -> *const () {
        if isa >= Isa::Avx2 { self.avx } else { self.sse }
    }
}

/// In each body, `V` is the widest vector.
macro_rules! kernels {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name() -> Kernel {
            kernels!(@version sse Sse "sse4.2" ($($argument: $type),*) ($($result)?) $body);
            kernels!(@version avx Avx "avx2,bmi1,bmi2" ($($argument: $type),*) ($($result)?) $body);
            Kernel { name: stringify!($name), sse: sse as _, avx: avx as _ }
        }
    )*};
    (@version $name:ident $vector:ident $features:literal ($($argument:ident: $type:ty),*) ($($result:ty)?) $body:expr) => {
        #[target_feature(enable = $features)]
        unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? {
            type V = $vector;
            const { assert!(V::BYTES <= SHORT_BYTES, "any range that is not short fills a vector") };
            // SAFETY: compiled code passes ranges within arrays, and calls only the version that the processor has.
            unsafe { $body }
        }
    };
}

type Source = *const u8;
type Target = *mut u8;

// Counts are of characters or elements, unless they are called bytes.
kernels! {
    equal(a: Source, b: Source, bytes: usize) -> i32 = search::equal::<V>(a, b, bytes).into();
    compare_latin1(a: Source, m: u32, b: Source, n: u32) -> i32 = search::compare::<V, 1, 1>(a, m, b, n);
    compare_utf16(a: Source, m: u32, b: Source, n: u32) -> i32 = search::compare::<V, 2, 2>(a, m, b, n);
    compare_latin1_to_utf16(a: Source, m: u32, b: Source, n: u32) -> i32 = search::compare::<V, 1, 2>(a, m, b, n);
    compare_utf16_to_latin1(a: Source, m: u32, b: Source, n: u32) -> i32 = -search::compare::<V, 1, 2>(b, n, a, m);
    count_positives(text: Source, count: u32) -> u32 = search::count_positives::<V>(text, count);

    /// Each search gives -1, or `start` plus the index of what it has found.
    find_latin1_char(text: Source, count: u32, start: i32, wanted: u32) -> i32 =
        search::find_char::<V, 1>(text, count, wanted & 0xff).map_or(-1, |index| start + index);
    find_utf16_char(text: Source, count: u32, start: i32, wanted: u32) -> i32 =
        search::find_char::<V, 2>(text, count, wanted).map_or(-1, |index| start + index);
    find_latin1(text: Source, count: u32, start: i32, wanted: Source, length: u32) -> i32 =
        search::find::<V, 1, 1>(text, count, wanted, length).map_or(-1, |index| start + index);
    find_utf16(text: Source, count: u32, start: i32, wanted: Source, length: u32) -> i32 =
        search::find::<V, 2, 2>(text, count, wanted, length).map_or(-1, |index| start + index);
    find_latin1_in_utf16(text: Source, count: u32, start: i32, wanted: Source, length: u32) -> i32 =
        search::find::<V, 1, 2>(text, count, wanted, length).map_or(-1, |index| start + index);
    find_in_short_latin1(text: Source, count: u32, start: i32, wanted: Source, length: u32) -> i32 =
        search::find_in_short::<1, 1>(text, count, wanted, length).map_or(-1, |index| start + index);
    find_in_short_utf16(text: Source, count: u32, start: i32, wanted: Source, length: u32) -> i32 =
        search::find_in_short::<2, 2>(text, count, wanted, length).map_or(-1, |index| start + index);
    find_latin1_in_short_utf16(text: Source, count: u32, start: i32, wanted: Source, length: u32) -> i32 =
        search::find_in_short::<1, 2>(text, count, wanted, length).map_or(-1, |index| start + index);

    inflate(from: Source, to: Target, count: u32) -> u32 = convert::inflate::<V>(from, to, count);
    /// Stops at the first character that has any of the `forbidden` bits, and gives its index or `count`.
    compress(from: Source, to: Target, count: u32, forbidden: u32) -> u32 =
        convert::compress::<V>(from, to, count, forbidden as u16);
    /// `pattern` is an element, repeated.
    fill(to: Target, bytes: usize, pattern: u64) = convert::fill::<V>(to, bytes, pattern);

    hash_unsigned_bytes(from: Source, count: u32, start: i32) -> i32 = hash::polynomial::<V, u8>(from, count, start);
    hash_bytes(from: Source, count: u32, start: i32) -> i32 = hash::polynomial::<V, i8>(from, count, start);
    hash_chars(from: Source, count: u32, start: i32) -> i32 = hash::polynomial::<V, u16>(from, count, start);
    hash_shorts(from: Source, count: u32, start: i32) -> i32 = hash::polynomial::<V, i16>(from, count, start);
    hash_ints(from: Source, count: u32, start: i32) -> i32 = hash::polynomial::<V, i32>(from, count, start);
}
