//! Mutation fuzzing of everything that Seaway reads, and of its bytecode verifier against HotSpot's.
//!
//! `SEAWAY_MUTATION_SCALE=N` runs `N` times as many rounds, and `SEAWAY_MUTATION_SEED=N` runs other ones.

mod campaign;
mod class_editor;
mod class_mutants;
mod classes;
#[cfg(serves_hotspot)]
mod replays;
mod text;
mod verifier;

/// An input that asks for a huge allocation aborts the test, whatever memory the machine has.
#[global_allocator]
static HEAP: cap::Cap<std::alloc::System> = cap::Cap::new(std::alloc::System, 2 << 30);
