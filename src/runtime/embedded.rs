//! The objects whose addresses are in code.

use std::collections::BTreeMap;

use super::HeapEncoding;
use super::cache::CodeCache;
use crate::host::ObjectId;

struct Object {
    address: usize,
    /// The address of each field that holds it, with its encoding there.
    fields: BTreeMap<usize, Option<HeapEncoding>>,
}

/// A collection costs one visit for each object here, however much code names it, and writes only what has moved.
#[derive(Default)]
pub(super) struct EmbeddedObjects(BTreeMap<ObjectId, Object>);

fn write(cache: &mut CodeCache, field: usize, encoding: Option<HeapEncoding>, address: usize) {
    match encoding {
        Some(encoding) => cache.write(field, &encoding.encode(address).to_le_bytes()),
        None => cache.write(field, &address.to_le_bytes()),
    }
}

impl EmbeddedObjects {
    /// Fills `field` with an object that is now at `address`, and keeps it up to date.
    pub fn add(
        &mut self,
        cache: &mut CodeCache,
        field: usize,
        encoding: Option<HeapEncoding>,
        object: ObjectId,
        address: usize,
    ) {
        write(cache, field, encoding, address);
        self.0.entry(object).or_insert(Object { address, fields: BTreeMap::new() }).fields.insert(field, encoding);
    }

    pub fn remove(&mut self, field: usize, object: ObjectId) {
        let fields = &mut self.0.get_mut(&object).expect("an embedded object").fields;
        fields.remove(&field);
        if fields.is_empty() {
            self.0.remove(&object);
        }
    }

    /// Asks where each object is now, and tells whether any code has changed.
    pub fn update(&mut self, cache: &mut CodeCache, mut new_address: impl FnMut(usize) -> usize) -> bool {
        let mut changed = false;
        for object in self.0.values_mut() {
            let address = new_address(object.address);
            if address != object.address {
                object.address = address;
                object.fields.iter().for_each(|(&field, &encoding)| write(cache, field, encoding, address));
                changed = true;
            }
        }
        changed
    }
}
