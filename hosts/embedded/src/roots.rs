//! References that the VM holds outside the heap.

use crate::exceptions::JavaError;
use crate::heap::{Object, Reference};
use crate::memory::{load, store};
use crate::vm::Vm;

/// A full reference at a fixed address, which the collector keeps up to date for as long as the VM lives.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Root(usize);

impl Root {
    pub fn address(self) -> usize {
        self.0
    }

    #[inline]
    pub fn get(self) -> Reference {
        // SAFETY: the address was taken from the VM's space of roots.
        unsafe { load(self.0) }
    }

    fn set(self, value: Reference) {
        // SAFETY: as in `get`.
        unsafe { store(self.0, value) }
    }
}

/// A reference that Rust code needs after an allocation. Holds end in the reverse order of their making.
pub struct Held<'vm> {
    vm: &'vm Vm,
    index: usize,
}

impl Held<'_> {
    pub fn get(&self) -> Reference {
        self.vm.held.borrow()[self.index]
    }

    /// The object, for a hold that was made of one.
    pub fn object(&self) -> Object {
        self.get().expect("a collection turns no object into null")
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.vm.held.borrow_mut().truncate(self.index);
    }
}

impl Vm {
    pub fn new_root(&self, value: Reference) -> Result<Root, JavaError> {
        let root = Root(self.roots.take(size_of::<Reference>()).ok_or_else(JavaError::out_of_metaspace)?);
        root.set(value);
        Ok(root)
    }

    pub fn hold(&self, value: impl Into<Reference>) -> Held<'_> {
        let mut held = self.held.borrow_mut();
        held.push(value.into());
        Held { vm: self, index: held.len() - 1 }
    }

    /// Visits each root exactly once, as [`Roots`](crate::heap::Roots) asks.
    pub fn visit_roots(&self, visit: &mut dyn FnMut(usize) -> usize) {
        let mut update = |reference: Reference| reference.and_then(|object| Object::at(visit(object.address())));
        for root in self.roots.used().step_by(size_of::<Reference>()).map(Root) {
            root.set(update(root.get()));
        }
        for class in self.classes.all.borrow().iter() {
            class.record().mirror.update(&mut update);
        }
        for held in self.held.borrow_mut().iter_mut() {
            *held = update(*held);
        }
        self.stack.visit_roots(&mut update);
        // SAFETY: the collector answers with each object's new address, and does not use the runtime.
        unsafe { self.jit.runtime.visit_roots(visit) };
    }
}
