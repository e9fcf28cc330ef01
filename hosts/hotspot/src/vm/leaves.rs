//! Leaf functions that compiled code calls. Most put a stub's argument where the collector does not move it.
//!
//! The stub that follows reads the buffer before it runs any Java code, and does not change threads.

use std::cell::UnsafeCell;
use std::io::Write;

/// Room for the lengths of the 255 dimensions that an array can have.
const BUFFER_BYTES: usize = 1024;

thread_local! {
    static BUFFER: UnsafeCell<[u32; BUFFER_BYTES / 4]> = const { UnsafeCell::new([0; _]) };
}

fn buffer() -> *mut u8 {
    BUFFER.with(|buffer| buffer.get().cast())
}

fn c_string(text: std::fmt::Arguments<'_>) -> *const u8 {
    // SAFETY: the buffer is this thread's, and nothing else is using it.
    let mut room = unsafe { std::slice::from_raw_parts_mut(buffer(), BUFFER_BYTES) };
    write!(room, "{text}\0").map_or(std::ptr::null(), |()| buffer())
}

/// The message of an `ArrayIndexOutOfBoundsException`.
pub extern "C" fn describe_index(index: i32, length: i32) -> *const u8 {
    c_string(format_args!("Index {index} out of bounds for length {length}"))
}

/// The message of a `NegativeArraySizeException`.
pub extern "C" fn describe_number(number: i32) -> *const u8 {
    c_string(format_args!("{number}"))
}

/// A copy of the lengths for a new array of several dimensions.
///
/// # Safety
///
/// `count` ints must be readable at `lengths`.
pub unsafe extern "C" fn copy_lengths(lengths: *const u8, count: u8) -> *const u8 {
    // SAFETY: the caller's promise, and the buffer has room for any `count`.
    unsafe { buffer().copy_from_nonoverlapping(lengths, 4 * usize::from(count)) };
    buffer()
}

/// `Math.fma` of floats.
pub extern "C" fn float_fma(x: f32, y: f32, addend: f32) -> f32 {
    x.mul_add(y, addend)
}

/// `Math.fma` of doubles.
pub extern "C" fn double_fma(x: f64, y: f64, addend: f64) -> f64 {
    x.mul_add(y, addend)
}
