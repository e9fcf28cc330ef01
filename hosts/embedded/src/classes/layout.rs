//! Gives each field its place.

use seaway::host::JavaKind;

use super::{ClassRef, Field, FieldRef};
use crate::exceptions::JavaError;
use crate::heap::HEADER_SIZE;
use crate::vm::Vm;

pub(super) struct Layout {
    /// The declared fields, in the order of the class file.
    pub fields: Vec<FieldRef>,
    /// The end of the last instance field, inherited or not.
    pub end: usize,
    pub reference_offsets: Vec<u32>,
}

impl Vm {
    /// The size of a field or element in the heap.
    pub fn size_of_kind(&self, kind: JavaKind) -> usize {
        kind.bytes(self.heap.encoding.reference_size() as u32) as usize
    }

    pub(super) fn lay_out(&self, class: ClassRef) -> Result<Layout, JavaError> {
        let inherited = class.superclass.map(|superclass| &superclass.get().parts().layout);
        let mut end = inherited.map_or(HEADER_SIZE, |layout| layout.end);
        let mut reference_offsets = inherited.map(|layout| layout.reference_offsets.clone()).unwrap_or_default();
        let declared = &class.file.fields;
        let kind_of = |index: usize| super::names::kind_of(&declared[index].descriptor);

        let mut places = vec![0; declared.len()];
        // The instance fields that are still to be placed, by the logarithm of their size.
        let mut waiting: [Vec<usize>; 4] = Default::default();
        for (index, field) in declared.iter().enumerate().rev() {
            match kind_of(index) {
                kind if !field.flags.is_static() => waiting[self.size_of_kind(kind).ilog2() as usize].push(index),
                JavaKind::Reference => places[index] = self.new_root(None)?.address(),
                kind => places[index] = self.classes.take_space(self.size_of_kind(kind))?,
            }
        }
        while waiting.iter().any(|fields| !fields.is_empty()) {
            let aligned = (end.trailing_zeros() as usize).min(waiting.len() - 1);
            let Some(index) = waiting[..=aligned].iter_mut().rev().find_map(Vec::pop) else {
                end += 1;
                continue;
            };
            places[index] = end;
            if kind_of(index) == JavaKind::Reference {
                reference_offsets.push(end as u32);
            }
            end += self.size_of_kind(kind_of(index));
        }

        let mut all = self.classes.fields.borrow_mut();
        let first = all.len();
        all.extend(places.into_iter().enumerate().map(|(index, place)| {
            self.classes.arena.keep(Field { id: (first + index) as u32, class, index, kind: kind_of(index), place })
        }));
        Ok(Layout { fields: all[first..].to_vec(), end, reference_offsets })
    }
}
