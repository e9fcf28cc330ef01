//! Damaged classes get an error, never a panic.

use seaway_classfile::{ClassFile, FormatError};

use crate::support::{java_base, jdk_bytes, verify_with_jdk};

#[test]
fn every_truncation_is_refused() {
    let bytes = jdk_bytes("java/util/Optional");
    for length in 0..bytes.len() {
        assert_eq!(ClassFile::parse(&bytes[..length]).err(), Some(FormatError::Truncated), "{length}");
    }
}

#[test]
fn flipped_bits_are_refused_or_harmless() {
    let (mut random, classes) = (fastrand::Rng::with_seed(1), java_base());
    let (mut malformed, mut unverifiable, mut harmless) = (0, 0, 0);
    for round in 0..20_000 {
        let mut bytes = jdk_bytes(&classes[random.usize(..classes.len())]);
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            bytes[at] ^= 1 << random.u8(..8);
        }
        let Ok(mut class) = ClassFile::parse(&bytes) else {
            malformed += 1;
            continue;
        };
        if round % 2 == 0 {
            class.major_version = 49;
        }
        *(if verify_with_jdk(&class).is_ok() { &mut harmless } else { &mut unverifiable }) += 1;
    }
    assert!(malformed > 1000 && unverifiable > 1000 && harmless > 1000, "{malformed} {unverifiable} {harmless}");
}
