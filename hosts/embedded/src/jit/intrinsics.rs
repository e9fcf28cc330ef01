//! The native methods that compiled code runs without leaving for the VM.

use std::mem::offset_of;

use seaway::host::{ClassId, JavaKind, Kind, MethodId};
use seaway::ir::{Access, Builder, HelperEffect, NodeId, RefType, Type};

use super::lowering::leaf;
use crate::classes::record::RecordHead;
use crate::classes::{Body, Method};
use crate::heap::{Heap, Reference};
use crate::natives::Native;
use crate::vm::Vm;

enum Recipe {
    /// A C function of doubles.
    Math(*const ()),
    Mirror,
    IdentityHash,
}

fn recipe(method: &Method) -> Option<Recipe> {
    let Body::Native(native) = method.body else { return None };
    Some(match (native, method.name()) {
        (Native::Unary(function), _) => Recipe::Math(function as _),
        (Native::Binary(function), _) => Recipe::Math(function as _),
        (_, "getClass") => Recipe::Mirror,
        (_, "hashCode" | "identityHashCode") => Recipe::IdentityHash,
        _ => return None,
    })
}

/// Whether `method` is an [`Intrinsic::Host`](seaway::host::Intrinsic::Host), whose number is the method's id.
pub fn is_built_by_vm(method: &Method) -> bool {
    recipe(method).is_some()
}

extern "C" fn identity_hash(heap: &Heap, object: Reference) -> i32 {
    object.map_or(0, |object| heap.identity_hash(object))
}

impl Vm {
    pub(super) fn build_intrinsic(&self, builder: &mut Builder<'_>, id: u32, arguments: &[NodeId]) -> Option<NodeId> {
        let method = self.method_by_id(MethodId(id));
        Some(match recipe(&method)? {
            Recipe::Math(function) => {
                builder.call_helper(&leaf(method.name(), function, HelperEffect::Pure, Some(Kind::Double)), arguments)
            }
            Recipe::Mirror => {
                let record = self.record_of(builder, arguments[0]);
                let mirror =
                    builder.load(Access::raw(JavaKind::Reference, offset_of!(RecordHead, mirror) as i32), record, None);
                builder.cast(mirror, Type::Ref(RefType::exactly(ClassId(self.known().class.id))))
            }
            Recipe::IdentityHash => {
                let arguments = [self.heap_address(builder), arguments[0]];
                builder.call_helper(
                    &leaf("identity_hash", identity_hash as _, HelperEffect::Leaf, Some(Kind::Int)),
                    &arguments,
                )
            }
        })
    }
}
