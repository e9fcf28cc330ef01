//! The tables that select a method by the receiver's class, in constant time.

use rustc_hash::FxHashMap;
use seaway_classfile::AccessFlags;
use seaway_classfile::resolution::{Hierarchy, MethodError};

use super::record::{DISPATCH_ENTRY_SIZE, DISPATCH_TABLE_OFFSET};
use super::{Body, Class, ClassRef, Method, MethodRef, Supertypes, names};
use crate::exceptions::JavaError;
use crate::vm::Vm;

#[derive(Default)]
pub(super) struct Tables {
    /// For each slot of the vtable, the method that introduced it.
    introduced_by: Vec<MethodRef>,
    /// The vtable, and for a concrete class the blocks of its interfaces after that.
    pub selected: Vec<MethodRef>,
    /// As [`RecordHead::interface_blocks`](super::record::RecordHead::interface_blocks).
    pub interface_blocks: Vec<u32>,
}

impl Tables {
    /// Where the block of `interface` starts in `selected`.
    #[inline]
    pub fn interface_block(&self, interface: &Class) -> Option<usize> {
        let offset = *self.interface_blocks.get(interface.interface_number as usize)? as usize;
        Some(offset.checked_sub(DISPATCH_TABLE_OFFSET)? / DISPATCH_ENTRY_SIZE)
    }
}

impl Class {
    /// The method that a dispatched call of `method` runs on an instance of this concrete class, which must be a
    /// subtype of the method's holder.
    #[inline]
    pub fn select(&self, method: &Method) -> MethodRef {
        let tables = &self.parts().tables;
        let block = if method.class.is_interface() { tables.interface_block(&method.class) } else { Some(0) };
        tables.selected[block.expect("the receiver has been checked") + method.dispatch_slot.get() as usize]
    }
}

impl Method {
    /// Whether the method can override another.
    pub fn is_virtual(&self) -> bool {
        !self.flags.intersects(AccessFlags::PRIVATE | AccessFlags::STATIC) && !self.name().starts_with('<')
    }

    fn is_exported(&self) -> bool {
        self.flags.intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED)
    }
}

type ByName<'class> = FxHashMap<(&'class str, &'class str), MethodRef>;

impl Vm {
    /// Builds the tables of `class`, and gives each of its `methods` a slot.
    pub(super) fn build_tables(&self, class: ClassRef, methods: &[MethodRef]) -> Result<Tables, JavaError> {
        let virtuals = || methods.iter().copied().filter(|method| method.is_virtual());
        let own: ByName = virtuals().map(|method| ((method.get().name(), method.get().descriptor()), method)).collect();
        let mut tables = Tables::default();
        if class.is_interface() {
            virtuals().zip(0..).for_each(|(method, slot)| method.dispatch_slot.set(slot));
        } else {
            let mut unplaced = own.clone();
            inherit_vtable(class, &mut tables, &own, &mut unplaced)?;
            for method in virtuals().filter(|method| unplaced.contains_key(&(method.name(), method.descriptor()))) {
                method.dispatch_slot.set(tables.selected.len() as u32);
                tables.introduced_by.push(method);
                tables.selected.push(method);
            }
        }
        if class.is_concrete() {
            for selected in tables.selected.iter_mut().filter(|method| method.flags.is_abstract()) {
                *selected = self.failing_selection(class, *selected, MethodError::Abstract);
            }
        }
        for interface in Supertypes.supertypes(class).filter(|supertype| supertype.is_interface()) {
            let number = interface.interface_number as usize;
            tables.interface_blocks.resize(tables.interface_blocks.len().max(number + 1), 0);
            tables.interface_blocks[number] =
                (DISPATCH_TABLE_OFFSET + tables.selected.len() * DISPATCH_ENTRY_SIZE) as u32;
            if class.is_concrete() {
                let declared = interface.methods().iter().filter(|method| method.is_virtual());
                tables.selected.extend(declared.map(|&method| self.implementation(class, &own, method)));
            }
        }
        Ok(tables)
    }

    /// What a call of the interface method `declared` runs on an instance of `class`.
    fn implementation(&self, class: ClassRef, own: &ByName, declared: MethodRef) -> MethodRef {
        let selected = match own.get(&(declared.name(), declared.descriptor())) {
            Some(method) if method.flags.is_abstract() => Err(MethodError::Abstract),
            Some(&method) => Ok(method),
            None => {
                Supertypes.select_method(class, declared.as_member()).map(|found| found.class.methods()[found.index])
            }
        };
        match selected {
            Ok(method) if method.flags.is_public() => method,
            Ok(method) => {
                let error = JavaError::new("IllegalAccessError", format!("'{}'", names::method_signature(&method)));
                self.classes.add_method(declared.class, declared.index, Body::Throws(error))
            }
            Err(error) => self.failing_selection(class, declared, error),
        }
    }

    /// A stand-in that throws what a call of `resolved` on an instance of `class` must.
    pub(super) fn failing_selection(&self, class: ClassRef, resolved: MethodRef, error: MethodError) -> MethodRef {
        let signature = names::member_signature(None, resolved.name(), resolved.descriptor());
        let error = if error == MethodError::Conflict {
            let message = format!("Conflicting default methods for '{signature}' in {}", names::dotted(class.name()));
            JavaError::new("IncompatibleClassChangeError", message)
        } else {
            let message = format!(
                "Receiver class {} does not define or inherit an implementation of the resolved method \
                 'abstract {signature}' of {} {}.",
                names::dotted(class.name()),
                if resolved.class.is_interface() { "interface" } else { "abstract class" },
                names::dotted(resolved.class.name()),
            );
            JavaError::new("AbstractMethodError", message)
        };
        self.classes.add_method(resolved.class, resolved.index, Body::Throws(error))
    }
}

/// Copies the superclass's vtable, with the overrides among `own`. Those that can share a slot leave `unplaced`.
fn inherit_vtable(class: ClassRef, tables: &mut Tables, own: &ByName, unplaced: &mut ByName) -> Result<(), JavaError> {
    let Some(superclass) = class.superclass else { return Ok(()) };
    let inherited = &superclass.parts().tables;
    tables.introduced_by.clone_from(&inherited.introduced_by);
    tables.selected = inherited.selected[..inherited.introduced_by.len()].to_vec();
    for (slot, &upper) in inherited.introduced_by.iter().enumerate() {
        let key = (upper.get().name(), upper.get().descriptor());
        let overrides = |method: &&MethodRef| Supertypes.can_override(method.as_member(), upper.as_member());
        let Some(&method) = own.get(&key).filter(overrides) else { continue };
        let replaced = std::mem::replace(&mut tables.selected[slot], method);
        if replaced.flags.is_final() {
            let (class, holder) = (names::dotted(class.name()), names::dotted(replaced.class.name()));
            let message = format!("class {class} overrides final method {holder}.{}{}", key.0, key.1);
            return Err(JavaError::new("IncompatibleClassChangeError", message));
        }
        // Two methods can share a slot only if exactly the same methods can override them.
        if method.is_exported() == upper.is_exported()
            && (method.is_exported() || Supertypes.same_package(class, upper.class))
        {
            method.dispatch_slot.set(slot as u32);
            unplaced.remove(&key);
        }
    }
    Ok(())
}
