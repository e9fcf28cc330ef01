//! `System.arraycopy`, with HotSpot's messages.

use seaway::host::JavaKind;

use crate::classes::{ClassRef, names};
use crate::exceptions::JavaError;
use crate::heap::{ELEMENTS_OFFSET, Object};
use crate::vm::Vm;

/// One end of a copy.
#[derive(Clone, Copy)]
pub struct Side {
    pub array: Object,
    pub start: i32,
}

fn store_error(problem: String) -> JavaError {
    JavaError::new("ArrayStoreException", format!("arraycopy: {problem}"))
}

fn element_name(component: ClassRef) -> &'static str {
    if component.kind() == JavaKind::Reference { "object array" } else { component.kind().name() }
}

pub fn arraycopy(vm: &Vm, source: Side, target: Side, length: i32) -> Result<(), JavaError> {
    let component = |side: Side, role: &str| {
        let class = vm.class_of(side.array);
        class
            .component()
            .ok_or_else(|| store_error(format!("{role} type {} is not an array", names::dotted(class.name()))))
    };
    let (from, to) = (component(source, "source")?, component(target, "destination")?);
    if from.kind() != to.kind() {
        return Err(store_error(format!(
            "type mismatch: can not copy {}[] into {}[]",
            element_name(from),
            element_name(to)
        )));
    }
    let fits = |side: Side| side.start >= 0 && side.start as usize + length as usize <= side.array.length();
    if length < 0 || !fits(source) || !fits(target) {
        return Err(range_error(element_name(from), source, target, length));
    }
    let size = vm.size_of_kind(from.kind());
    let offset = |side: Side| ELEMENTS_OFFSET + side.start as usize * size;
    let fits_target = |&index: &usize| {
        vm.heap
            .reference(source.array, offset(source) + index * size)
            .is_none_or(|element| vm.class_of(element).is_subtype_of(to))
    };
    let length = length as usize;
    let storable = if from.is_subtype_of(to) { length } else { (0..length).take_while(fits_target).count() };
    vm.heap.copy_contents(source.array, offset(source), target.array, offset(target), storable * size);
    if storable == length { Ok(()) } else { Err(element_error(from, to)) }
}

#[cold]
fn range_error(element: &str, source: Side, target: Side, length: i32) -> JavaError {
    let outside = |what: &str, index: i64, side: Side| {
        format!("{what} index {index} out of bounds for {element}[{}]", side.array.length())
    };
    let end = |side: Side| i64::from(side.start) + i64::from(length);
    let problem = match () {
        () if source.start < 0 => outside("source", source.start.into(), source),
        () if target.start < 0 => outside("destination", target.start.into(), target),
        () if length < 0 => format!("length {length} is negative"),
        () if end(source) > source.array.length() as i64 => outside("last source", end(source), source),
        () => outside("last destination", end(target), target),
    };
    JavaError::new("ArrayIndexOutOfBoundsException", format!("arraycopy: {problem}"))
}

#[cold]
fn element_error(from: ClassRef, to: ClassRef) -> JavaError {
    let (source, target) = (names::dotted(from.name()), names::dotted(to.name()));
    store_error(if to.is_subtype_of(from) {
        format!(
            "element type mismatch: can not cast one of the elements of {source}[] to the type of the destination array, {target}"
        )
    } else {
        format!("type mismatch: can not copy {source}[] into {target}[]")
    })
}
