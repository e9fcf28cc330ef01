//! The types of the locals and operands at one instruction.

use super::subroutines::Running;
use super::types::Type;
use super::{Check, Verifier, require};
use crate::names::{CONSTRUCTOR, split_method_descriptor};

/// What keeping one slot of a frame counts for in [`super::MAX_STEPS`], which so bounds memory too.
pub(super) const STEPS_PER_KEPT_SLOT: usize = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Frame {
    /// Those past the end are [`Type::Top`].
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// Whether this is a constructor that may not have called another yet.
    pub is_this_uninitialized: bool,
    pub running: Running,
}

impl Frame {
    pub fn size(&self) -> usize {
        self.locals.len() + self.stack.len() + self.running.size()
    }

    pub fn local(&self, index: usize) -> Type {
        self.locals.get(index).copied().unwrap_or(Type::Top)
    }

    /// Stores a value, which destroys any long or double that it overlaps.
    pub fn store(&mut self, index: usize, value: Type) {
        let end = index + value.slots().count();
        self.locals.resize(self.locals.len().max(end), Type::Top);
        if index > 0 && self.locals[index - 1].is_wide() {
            self.locals[index - 1] = Type::Top;
        }
        self.locals.splice(index..end, value.slots());
        self.running.touch(index..end);
    }

    pub fn push(&mut self, value: Type) {
        self.stack.extend(value.slots());
    }

    /// Pops one value of either size.
    pub fn pop(&mut self) -> Check<Type> {
        let top = self.stack.pop();
        let value = if top == Some(Type::SecondHalf) { self.stack.pop() } else { top };
        value.ok_or_else(|| "the operand stack is empty".into())
    }

    /// Where the top `slots` slots start, which must hold whole and usable values.
    pub fn start_of_top(&self, slots: u8) -> Check<usize> {
        let start = self.stack.len().checked_sub(slots.into()).ok_or("the operand stack is too shallow")?;
        require!(self.stack.get(start) != Some(&Type::SecondHalf), "the instruction splits a long or double");
        require!(!self.stack[start..].contains(&Type::Top), "the instruction moves an unusable value");
        Ok(start)
    }

    pub fn replace(&mut self, old: Type, new: Type) {
        self.stack.iter_mut().filter(|slot| **slot == old).for_each(|slot| *slot = new);
        for (index, slot) in self.locals.iter_mut().enumerate().filter(|(_, slot)| **slot == old) {
            *slot = new;
            self.running.touch(index..index + 1);
        }
    }

    /// The frame in which a handler starts if an exception is thrown in this one.
    pub fn at_handler(&self, exception: Type) -> Self {
        Self { locals: self.locals.clone(), stack: vec![exception], running: self.running.clone(), ..*self }
    }
}

impl Verifier<'_, '_> {
    pub(super) fn entry_frame(&mut self) -> Frame {
        let is_this_uninitialized = &*self.method.name == CONSTRUCTOR && self.class.superclass.is_some();
        let mut locals = Vec::new();
        if !self.method.flags.is_static() {
            locals.push(if is_this_uninitialized {
                Type::UninitializedThis
            } else {
                self.types.class(&self.class.name)
            });
        }
        for parameter in split_method_descriptor(&self.method.descriptor).unwrap_or_default().0 {
            locals.extend(self.types.descriptor(parameter).slots());
        }
        Frame { locals, is_this_uninitialized, ..Frame::default() }
    }
}
