//! How much code each method was last compiled to. It only steers inlining, so an entry may be lost or out of date.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::vm::Method;

const INDEX_BITS: u32 = 13;

/// By a hash of the method's address: more bits of that hash, and below them the size.
static SIZES: [AtomicU64; 1 << INDEX_BITS] = [const { AtomicU64::new(0) }; 1 << INDEX_BITS];

fn entry(method: Method) -> (&'static AtomicU64, u64) {
    let hash = method.address().wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (&SIZES[(hash >> (64 - INDEX_BITS)) as usize], hash << INDEX_BITS >> 32)
}

pub fn record(method: Method, bytes: u32) {
    let (entry, tag) = entry(method);
    entry.store(tag << 32 | u64::from(bytes), Relaxed);
}

/// 0 for a method that has not been compiled.
pub fn of(method: Method) -> u32 {
    let (entry, tag) = entry(method);
    Some(entry.load(Relaxed)).filter(|bits| bits >> 32 == tag).map_or(0, |bits| bits as u32)
}
