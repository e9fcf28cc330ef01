//! Makes objects, and reads and writes their fields.
//!
//! A value of any kind travels as 64 bits: an int or a float in the low half, and a reference as its address.

use seaway::host::JavaKind;

use crate::classes::{Class, ClassRef, Field, Literal};
use crate::exceptions::{Abrupt, Completion, JavaError};
use crate::heap::{ELEMENTS_OFFSET, HEADER_SIZE, LENGTH_OFFSET, Object, Reference, address_of};
use crate::memory::{load, store};
use crate::roots::Root;
use crate::vm::Vm;

/// The longest array, as on HotSpot.
pub const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

#[inline(always)]
pub fn bits_of(reference: impl Into<Reference>) -> u64 {
    address_of(reference.into()) as u64
}

#[inline(always)]
pub fn reference_in(bits: u64) -> Reference {
    Object::at(bits as usize)
}

/// Reads a primitive, or a full reference, at `address`.
///
/// # Safety
/// `address` holds a value of `kind`.
#[inline(always)]
unsafe fn read(address: usize, kind: JavaKind) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match kind {
            JavaKind::Boolean | JavaKind::Byte => u64::from(load::<i8>(address) as u32),
            JavaKind::Char => u64::from(load::<u16>(address)),
            JavaKind::Short => u64::from(load::<i16>(address) as u32),
            JavaKind::Int | JavaKind::Float => u64::from(load::<u32>(address)),
            JavaKind::Long | JavaKind::Double | JavaKind::Reference | JavaKind::Void => load(address),
        }
    }
}

/// Writes what [`read`] reads.
///
/// # Safety
/// `address` is the place of a value of `kind`.
#[inline(always)]
unsafe fn write(address: usize, kind: JavaKind, bits: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        match kind {
            JavaKind::Boolean => store(address, bits as u8 & 1),
            JavaKind::Byte => store(address, bits as u8),
            JavaKind::Char | JavaKind::Short => store(address, bits as u16),
            JavaKind::Int | JavaKind::Float => store(address, bits as u32),
            JavaKind::Long | JavaKind::Double | JavaKind::Reference | JavaKind::Void => store(address, bits),
        }
    }
}

impl Literal {
    pub fn kind(self) -> JavaKind {
        if let Literal::Number(kind, _) = self { kind } else { JavaKind::Reference }
    }

    #[inline]
    pub fn bits(self) -> u64 {
        match self {
            Literal::Number(_, bits) => bits,
            Literal::String(root) => bits_of(root.get()),
            Literal::Mirror(class) => bits_of(class.mirror()),
        }
    }
}

impl Vm {
    /// The field or element of `kind` that `object` has at `offset`.
    #[inline(always)]
    pub fn get(&self, object: Object, offset: usize, kind: JavaKind) -> u64 {
        match kind {
            JavaKind::Reference => bits_of(self.heap.reference(object, offset)),
            // SAFETY: verification, linking and range checks have shown that the object has this field or element.
            _ => unsafe { read(object.address() + offset, kind) },
        }
    }

    #[inline(always)]
    pub fn set(&self, object: Object, offset: usize, kind: JavaKind, bits: u64) {
        match kind {
            JavaKind::Reference => self.heap.set_reference(object, offset, reference_in(bits)),
            // SAFETY: as in `get`.
            _ => unsafe { write(object.address() + offset, kind, bits) },
        }
    }

    #[inline(always)]
    pub fn get_static(&self, field: &Field) -> u64 {
        // SAFETY: a static field's place is its address.
        unsafe { read(field.place, field.kind) }
    }

    #[inline(always)]
    pub fn set_static(&self, field: &Field, bits: u64) {
        // SAFETY: as in `get_static`.
        unsafe { write(field.place, field.kind, bits) }
    }

    #[inline(always)]
    fn allocate(&self, class: &Class, size: usize) -> Completion<Object> {
        self.heap.allocate(class.word(), size, &|visit| self.visit_roots(visit)).ok_or(Abrupt::OutOfMemory)
    }

    #[inline]
    pub fn new_instance(&self, class: &Class) -> Completion<Object> {
        self.allocate(class, class.record().shape.instance_size as usize)
    }

    /// A new array of the array class `class`.
    #[inline]
    pub fn new_array(&self, class: &Class, length: i32) -> Completion<Object> {
        let length = usize::try_from(length).map_err(|_| JavaError::negative_array_size(length))?;
        if length > MAX_ARRAY_LENGTH {
            return Err(JavaError::new("OutOfMemoryError", "Requested array size exceeds VM limit").into());
        }
        let array = self.allocate(class, class.record().shape.array_size(length))?;
        array.set(LENGTH_OFFSET, length as u32);
        Ok(array)
    }

    /// What `multianewarray` makes. There are at most 255 `lengths`, which bounds the recursion.
    pub fn new_nested_array(&self, class: &Class, lengths: &[i32]) -> Completion<Object> {
        if let Some(&length) = lengths.iter().find(|&&length| length < 0) {
            return Err(JavaError::negative_array_size(length).into());
        }
        let array = self.hold(self.new_array(class, lengths[0])?);
        if let Some(component) = class.component().filter(|_| lengths.len() > 1) {
            for index in 0..array.object().length() {
                let element = self.new_nested_array(&component, &lengths[1..])?;
                self.heap.set_reference(array.object(), self.heap.reference_element(index), Some(element));
            }
        }
        Ok(array.object())
    }

    /// A new array of the primitive kind whose values are `T`.
    pub fn new_array_of<T: Copy>(&self, kind: JavaKind, elements: &[T]) -> Completion<Object> {
        let length = i32::try_from(elements.len()).unwrap_or(i32::MAX);
        let array = self.new_array(&self.primitive_array_class(kind), length)?;
        array.elements().copy_from_slice(elements);
        Ok(array)
    }

    pub fn clone_object(&self, original: Object) -> Completion<Object> {
        let (class, size) = (self.class_of(original), self.heap.size_of(original));
        let original = self.hold(original);
        let copy = self.allocate(&class, size)?;
        self.heap.copy_contents(original.object(), HEADER_SIZE, copy, HEADER_SIZE, size - HEADER_SIZE);
        Ok(copy)
    }

    pub fn new_string(&self, text: &str) -> Completion<Object> {
        let units: smallvec::SmallVec<u16, 64> = text.encode_utf16().collect();
        let value = self.hold(self.new_array_of(JavaKind::Char, &units)?);
        let string = self.new_instance(&self.known().string)?;
        self.heap.set_reference(string, self.known().string_value, value.get());
        Ok(string)
    }

    /// The UTF-16 units of a `String`. The slice must be dropped before the next allocation.
    pub fn units_of<'heap>(&self, string: Object) -> &'heap [u16] {
        self.heap.reference(string, self.known().string_value).map_or(&[], |value| value.elements())
    }

    pub fn text_of(&self, string: Object) -> String {
        String::from_utf16_lossy(self.units_of(string))
    }

    /// A new instance that lives long. Making it moves no other object.
    pub fn new_lasting_instance(&self, class: &Class) -> Result<Object, JavaError> {
        let size = class.record().shape.instance_size as usize;
        self.heap.allocate_without_collecting(class.word(), size).ok_or_else(JavaError::out_of_metaspace)
    }

    /// The one string with these units. If there is none yet, that will be `candidate`, or else a new one.
    pub fn intern(&self, units: &[u16], candidate: Reference) -> Result<Root, JavaError> {
        if let Some(&root) = self.interned.borrow().get(units) {
            return Ok(root);
        }
        let string = match candidate {
            Some(string) => string,
            None => {
                let class = self.primitive_array_class(JavaKind::Char);
                let value =
                    self.heap.allocate_without_collecting(class.word(), class.record().shape.array_size(units.len()));
                let value = value.ok_or_else(JavaError::out_of_metaspace)?;
                value.set(LENGTH_OFFSET, units.len() as u32);
                value.elements().copy_from_slice(units);
                let string = self.new_lasting_instance(&self.known().string)?;
                self.heap.set_reference(string, self.known().string_value, Some(value));
                string
            }
        };
        let root = self.new_root(Some(string))?;
        self.interned.borrow_mut().insert(units.into(), root);
        Ok(root)
    }

    /// Gives `class` its `Class` object. The classes that are loaded first get theirs when start-up ends.
    pub fn create_mirror(&self, class: ClassRef) -> Result<(), JavaError> {
        if let Some(known) = self.known.get() {
            let mirror = self.new_lasting_instance(&known.class)?;
            mirror.set(known.class_handle, class.word());
            class.record().mirror.set(Some(mirror));
        }
        Ok(())
    }

    /// The class that a `Class` object stands for.
    pub fn class_of_mirror(&self, mirror: Object) -> ClassRef {
        self.class_with_word(mirror.get(self.known().class_handle))
    }

    /// The offset of an array's element, after a range check.
    #[inline(always)]
    pub fn element_offset(&self, array: Object, index: i32, kind: JavaKind) -> Option<usize> {
        let index = index as u32 as usize;
        (index < array.length()).then(|| ELEMENTS_OFFSET + index * self.size_of_kind(kind))
    }
}
