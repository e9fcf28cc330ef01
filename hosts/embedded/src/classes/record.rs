//! The raw record of a class, which a class word leads to and compiled code reads.
//!
//! A [`RecordHead`] is followed by the dispatch table: the vtable, then one block for each interface. Its entries are
//! the addresses of the methods' entry cells.

use std::cell::Cell;
use std::mem::offset_of;

use seaway::host::JavaKind;

use super::dispatch::Tables;
use super::layout::Layout;
use super::{Class, ClassRef, Form, MethodRef};
use crate::exceptions::JavaError;
use crate::heap::{ALIGNMENT, Object, Reference, Shape};
use crate::memory::{load, store};
use crate::vm::Vm;

/// How many superclasses, from `Object` down, a subtype test finds with one comparison.
pub const DISPLAY_SIZE: usize = 8;
pub const DISPATCH_TABLE_OFFSET: usize = size_of::<RecordHead>();
pub const DISPATCH_ENTRY_SIZE: usize = size_of::<usize>();

#[repr(C)]
pub struct RecordHead {
    pub shape: Shape,
    /// The class words of the superclasses by depth, this class included, and then zeros.
    pub display: [u32; DISPLAY_SIZE],
    /// The offset at which the records of all subtypes hold this class's word. It is 0 for a secondary type, which
    /// has no place in a display: an interface, an array of one, or a class that is too deep.
    pub display_slot: u32,
    /// The class word of an array's component.
    pub component: u32,
    /// The class words of the secondary supertypes, and then a zero.
    pub secondaries: *const u32,
    /// By interface number, the offset in this record of the interface's block, or 0 if it is not a supertype.
    pub interface_blocks: *const u32,
    pub mirror: Cell<Reference>,
    pub class: ClassRef,
}

pub(super) struct Record {
    address: usize,
    pub word: u32,
    secondaries: Vec<u32>,
}

impl ClassRef {
    /// Whether a value of this type can be assigned to `target`.
    #[inline]
    pub fn is_subtype_of(self, target: ClassRef) -> bool {
        let record = &self.parts().record;
        match target.record().display_slot as usize {
            0 => record.secondaries.contains(&target.word()),
            // SAFETY: a display slot is the offset of an element of `display`.
            slot => target.word() == unsafe { load::<u32>(record.address + slot) },
        }
    }
}

impl Class {
    /// Writes the dispatch table of a concrete class, with the address that `entry` gives for each method.
    pub fn fill_dispatch_table(&self, entry: impl Fn(MethodRef) -> usize) {
        let table = self.parts().record.address + DISPATCH_TABLE_OFFSET;
        for (index, &method) in self.parts().tables.selected.iter().enumerate() {
            // SAFETY: the record was made with room for these entries.
            unsafe { store(table + index * DISPATCH_ENTRY_SIZE, entry(method)) };
        }
    }
}

impl Record {
    #[inline(always)]
    pub fn head(&self) -> &RecordHead {
        // SAFETY: `Vm::write_record` has written the head, and records are never freed.
        unsafe { &*std::ptr::with_exposed_provenance(self.address) }
    }
}

impl Vm {
    pub(super) fn write_record(&self, class: ClassRef, layout: &Layout, tables: &Tables) -> Result<Record, JavaError> {
        let address = self.classes.take_space(DISPATCH_TABLE_OFFSET + tables.selected.len() * DISPATCH_ENTRY_SIZE)?;
        let word = (address - self.heap.encoding.class_base) as u32;
        let (mut display, mut secondaries) = ([0; DISPLAY_SIZE], Vec::new());
        for supertype in class.proper_supertypes() {
            match (supertype.record().display_slot as usize).checked_sub(offset_of!(RecordHead, display)) {
                Some(offset) => display[offset / size_of::<u32>()] = supertype.word(),
                None => secondaries.push(supertype.word()),
            }
        }
        let depth = display.iter().position(|&word| word == 0).filter(|_| !class.innermost().is_interface());
        match depth {
            Some(depth) => display[depth] = word,
            None => secondaries.push(word),
        }
        secondaries.push(0);
        let reference_offsets = std::ptr::from_ref(&*layout.reference_offsets);
        let shape = match class.form {
            Form::Array(component) => Shape {
                instance_size: 0,
                element_shift: self.size_of_kind(component.kind()).max(1).ilog2() as u8,
                holds_references: component.kind() == JavaKind::Reference,
                reference_offsets,
            },
            _ => Shape {
                instance_size: layout.end.next_multiple_of(ALIGNMENT) as u32,
                element_shift: 0,
                holds_references: !layout.reference_offsets.is_empty(),
                reference_offsets,
            },
        };
        let head = RecordHead {
            shape,
            display,
            display_slot: depth.map_or(0, |depth| offset_of!(RecordHead, display) + depth * size_of::<u32>()) as u32,
            component: class.component().map_or(0, |component| component.word()),
            secondaries: secondaries.as_ptr(),
            interface_blocks: tables.interface_blocks.as_ptr(),
            mirror: Cell::new(None),
            class,
        };
        // SAFETY: the space was just taken for this record, and is aligned to 8.
        unsafe { std::ptr::with_exposed_provenance_mut::<RecordHead>(address).write(head) };
        Ok(Record { address, word, secondaries })
    }

    /// The class with this class word.
    #[inline(always)]
    pub fn class_with_word(&self, word: u32) -> ClassRef {
        // SAFETY: class words come only from live objects and from records, and lead to a written head.
        unsafe { load(self.heap.encoding.class_base + word as usize + offset_of!(RecordHead, class)) }
    }

    #[inline(always)]
    pub fn class_of(&self, object: Object) -> ClassRef {
        self.class_with_word(object.class_word())
    }
}
