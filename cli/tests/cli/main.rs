//! Tests of the `seaway` command, as a user runs it. They need a JDK 25.

#[cfg(serves_hotspot)]
mod allocations;
mod bad_input;
mod cases;
mod compile;
mod inspect;
#[cfg(serves_hotspot)]
mod java;
mod limits;
#[cfg(serves_hotspot)]
mod loops;
#[cfg(serves_hotspot)]
mod odd_input;
#[cfg(serves_hotspot)]
mod profiling;
mod run;
mod steering;
mod support;
mod test;
#[cfg(serves_hotspot)]
mod tools;
#[cfg(serves_hotspot)]
mod top_tier;
mod vectors;
