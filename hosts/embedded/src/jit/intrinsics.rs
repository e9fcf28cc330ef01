//! The native methods that compiled code runs without leaving for the VM.

use seaway::host::Kind;
use seaway::ir::{Access, Builder, Helper, HelperEffect, NodeId, Op, Type};
use serde::{Deserialize, Serialize};

use super::facts::Lowerer;
use super::lowering::leaf;
use crate::classes::{Body, Method};
use crate::heap::{Heap, Reference};
use crate::natives::Native;

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Recipe {
    /// A pure C function with the method's signature: its name, address and result.
    Math(String, u64, Option<Kind>),
    CloneArray,
    IdentityHash,
}

pub(super) fn recipe(method: &Method) -> Option<Recipe> {
    let function = |address: *const ()| {
        Recipe::Math(method.name().into(), address.expose_provenance() as u64, Kind::of(method.signature.result))
    };
    let Body::Native(native) = method.body else { return None };
    Some(match (native, method.name()) {
        (_, "clone") => Recipe::CloneArray,
        (Native::Unary(unary), _) => function(unary as _),
        (Native::Binary(binary), _) => function(binary as _),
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

impl Lowerer<'_> {
    pub(super) fn build_intrinsic(&self, builder: &mut Builder<'_>, id: u32, arguments: &[NodeId]) -> Option<NodeId> {
        Some(match self.recipe(id)? {
            Recipe::Math(name, address, result) => {
                let helper = Helper { name: name.into(), address, effect: HelperEffect::Pure, result };
                builder.call_helper(&helper, arguments)
            }
            Recipe::CloneArray => {
                let Type::Ref(original) = builder.graph.ty(arguments[0]) else { return None };
                let class = original.exact_class()?;
                let element = builder.world.class(class).shape.element_kind()?;
                let (start, length) = (builder.int(0), builder.pure(Op::ArrayLength, arguments));
                let copy = builder.append(Op::Allocate(class), &[NodeId::NONE, length]);
                let kind = Access::element(element).kind;
                builder.append(Op::ArrayCopy(kind), &[NodeId::NONE, arguments[0], start, copy, start, length]);
                copy
            }
            Recipe::IdentityHash => {
                let arguments = [self.heap_address(builder), arguments[0]];
                builder.call_helper(
                    &self.located(leaf("identity_hash", identity_hash as _, HelperEffect::Leaf, Some(Kind::Int))),
                    &arguments,
                )
            }
        })
    }
}
