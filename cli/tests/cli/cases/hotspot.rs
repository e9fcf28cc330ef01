//! All cases on HotSpot, with each collector and object layout.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{CORE, Group, Run, assert_none, compilation};

static WITH_JDK: LazyLock<Group> = LazyLock::new(|| Group::compile("jdk"));

/// How often one entry of a method may be compiled. More is taken for a deoptimization loop.
const MOST_COMPILATIONS: usize = 30;

/// G1, marking nearly all the time so that the barrier before a store has work to do.
const G1: &str = "-XX:+UseG1GC -XX:InitiatingHeapOccupancyPercent=0 -XX:-G1UseAdaptiveIHOP";
const VERIFY_HEAP: &str = "-XX:+UnlockDiagnosticVMOptions -XX:+VerifyBeforeGC -XX:+VerifyDuringGC -XX:+VerifyAfterGC";

fn check_all(flags: &str) {
    check_all_with("", flags);
}

// These few runs have each collector and each layout. The full matrix below tries them one at a time.

#[test]
fn g1_verified_with_compact_headers() {
    check_all(&format!("-Xbatch {G1} {VERIFY_HEAP} -XX:+UseCompactObjectHeaders"));
}

#[test]
fn g1_under_stress_with_a_heap_base() {
    check_all_with("--stress 3", &format!("-Xbatch {G1} -XX:HeapBaseMinAddress=65g"));
}

#[test]
fn g1_in_the_background_with_wide_references() {
    check_all(&format!("{G1} -XX:-UseCompressedOops"));
}

#[test]
fn serial_collector() {
    check_all("-Xbatch -XX:+UseSerialGC");
}

#[test]
fn parallel_collector_with_wide_references() {
    check_all("-Xbatch -XX:+UseParallelGC -XX:-UseCompressedOops");
}

fn check_all_with(options: &str, flags: &str) {
    let command = format!("{options} --print-compilation java -XX:-CreateCoredumpOnCrash {flags}");
    // Without -Xbatch, a short case may be over before its first compilation is.
    let judge = |run: &Run| match most_compiled(&run.stderr) {
        None if flags.contains("-Xbatch") => Some(format!("nothing was installed\n{}", run.stderr)),
        Some((request, count)) if count > MOST_COMPILATIONS => Some(format!("{request} {count} times")),
        _ => None,
    };
    assert_none(&[CORE.problems(&command, judge), WITH_JDK.problems(&command, judge)].concat(), &command);
}

fn most_compiled(log: &str) -> Option<(&str, usize)> {
    let mut counts = BTreeMap::new();
    log.lines().filter_map(compilation).for_each(|request| *counts.entry(request).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count)
}

macro_rules! in_configurations {
    ($($name:ident: $flags:expr,)*) => {$(
        #[cfg(feature = "full-matrix")]
        mod $name {
            use super::*;

            #[test]
            fn batch() {
                check_all(&format!("-Xbatch {}", $flags));
            }

            #[test]
            fn background() {
                check_all(&$flags);
            }
        }
    )*};
}

in_configurations! {
    g1: G1,
    g1_verified: format!("{G1} {VERIFY_HEAP}"),
    serial: "-XX:+UseSerialGC",
    parallel: "-XX:+UseParallelGC",
    compact_headers: format!("{G1} -XX:+UseCompactObjectHeaders"),
    wide_references: format!("{G1} -XX:-UseCompressedOops"),
    heap_base: format!("{G1} -XX:HeapBaseMinAddress=65g"),
}
