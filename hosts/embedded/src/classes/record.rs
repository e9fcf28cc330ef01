//! The raw record of a class, which a class word leads to and compiled code reads.
//!
//! A [`RecordHead`] is followed by the dispatch table: the vtable, then one block for each interface. Its entries are
//! the addresses of the methods' entry cells.

use std::cell::Cell;
use std::mem::offset_of;

use seaway::host::JavaKind;

use super::dispatch::Tables;
use super::layout::Layout;
use super::{ClassRef, Form};
use crate::exceptions::JavaError;
use crate::heap::{ALIGNMENT, Object, Reference, Shape};
use crate::memory::load;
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
    /// The class word of a supertype that is in no display: an interface, an array of one, or a deep class.
    pub last_supertype_found: Cell<u32>,
    /// Where in a subtype's record to look for this class: in the display, or at `last_supertype_found`.
    pub check_offset: u32,
    /// The class word of an array's component.
    pub component: u32,
    /// The length of `interface_blocks`.
    pub interface_limit: u32,
    /// By interface number, the offset in this record of the interface's block, or 0 if it is not a supertype.
    pub interface_blocks: *const u32,
    pub mirror: Cell<Reference>,
    pub class: ClassRef,
}

impl RecordHead {
    /// Whether the class word at `offset`, which is some class's `check_offset`, is `word`.
    #[inline(always)]
    pub(super) fn has_at(&self, offset: u32, word: u32) -> bool {
        // SAFETY: a check offset names an element of `display`, or `last_supertype_found`.
        unsafe { std::ptr::from_ref(self).byte_add(offset as usize).cast::<u32>().read() == word }
    }

    pub fn is_in_display(&self) -> bool {
        self.check_offset as usize != offset_of!(RecordHead, last_supertype_found)
    }
}

pub(super) struct Record {
    address: usize,
    pub word: u32,
}

impl Record {
    #[inline(always)]
    pub fn head(&self) -> &RecordHead {
        // SAFETY: `Vm::write_record` has written the head, and records are never freed.
        unsafe { &*std::ptr::with_exposed_provenance(self.address) }
    }
}

impl Vm {
    /// Writes the record of `class`, which has the display of `display_parent` and its own place after that.
    pub(super) fn write_record(
        &self,
        class: ClassRef,
        display_parent: Option<ClassRef>,
        layout: &Layout,
        tables: &Tables,
    ) -> Result<Record, JavaError> {
        let address = self.classes.take_space(DISPATCH_TABLE_OFFSET + tables.selected.len() * DISPATCH_ENTRY_SIZE)?;
        let word = (address - self.heap.encoding.class_base) as u32;
        let mut display = display_parent.map_or([0; DISPLAY_SIZE], |parent| parent.record().display);
        let depth = display.iter().position(|&word| word == 0).filter(|_| !class.innermost().is_interface());
        let check_offset = depth.map_or(offset_of!(RecordHead, last_supertype_found), |depth| {
            display[depth] = word;
            offset_of!(RecordHead, display) + depth * size_of::<u32>()
        });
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
            last_supertype_found: Cell::new(word),
            check_offset: check_offset as u32,
            component: class.component().map_or(0, |component| component.word()),
            interface_limit: tables.interface_blocks.len() as u32,
            interface_blocks: tables.interface_blocks.as_ptr(),
            mirror: Cell::new(None),
            class,
        };
        // SAFETY: the space was just taken for this record, and is aligned to 8.
        unsafe { std::ptr::with_exposed_provenance_mut::<RecordHead>(address).write(head) };
        Ok(Record { address, word })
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
