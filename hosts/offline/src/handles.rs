//! What the handles given to the compiler stand for.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use seaway::host::ClassId;
use seaway_classfile::JavaString;
use seaway_classfile::resolution::Member;

/// Locks a table. Tables only grow, so a panic in another thread leaves them sound.
pub(crate) fn lock<T>(table: &Mutex<T>) -> MutexGuard<'_, T> {
    table.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives equal things equal numbers.
pub(crate) struct Handles<T>(Mutex<IndexSet<T, FxBuildHasher>>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone + Eq + Hash> Handles<T> {
    pub fn intern(&self, thing: T) -> u32 {
        lock(&self.0).insert_full(thing).0 as u32
    }

    pub fn get(&self, handle: u32) -> T {
        lock(&self.0)[handle as usize].clone()
    }
}

/// A method.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Callee {
    Declared(Member<ClassId>),
    /// What an `invokedynamic` with this pool entry would be linked to: a static method without code.
    CallSite(ClassId, u16),
}

/// An object that would exist if the program ran.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    pub class: ClassId,
    pub identity: Identity,
}

/// What tells an object from the others of its class.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    /// A string literal.
    Text(JavaString),
    /// The `Class` of a class, which also holds its static fields.
    Mirror(ClassId),
    /// The value of this entry in a class's constant pool.
    PoolEntry(ClassId, u16),
    Boolean(bool),
    /// The array of shared boxes, with its length.
    BoxCache(i32),
}
