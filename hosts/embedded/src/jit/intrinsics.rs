//! The native methods that compiled code runs without leaving for the VM.

use std::mem::offset_of;
use std::sync::Arc;

use seaway::asm::{Assembler, Code};
use seaway::host::{JavaKind, Kind};
use seaway::ir::{Access, Builder, Helper, HelperEffect, NodeId, Op, RefType, Sequence, SequenceRegisters, Type};
use seaway::lowering::{ArrayRange, Lowering};
use serde::{Deserialize, Serialize};

use super::facts::Lowerer;
use super::lowering::leaf;
use crate::classes::record::RecordHead;
use crate::classes::{Body, Method};
use crate::heap::{Heap, Reference};
use crate::natives::{Native, math};

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Recipe {
    /// A pure C function with the method's signature: its name, address and result.
    Math(String, u64, Option<Kind>),
    Round(Rounding),
    CloneArray,
    Mirror,
    IdentityHash,
}

/// Rounds a double to a whole number. The values are the processor's numbers for the modes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Rounding {
    ToEven = 0,
    Down = 1,
    Up = 2,
}

impl Sequence for Rounding {
    fn name(&self) -> &str {
        ["rint", "floor", "ceil"][*self as usize]
    }

    fn result(&self) -> Option<Kind> {
        Some(Kind::Double)
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let result = registers.result.expect("the sequence has a result");
        // Unlike the scalar form, the packed one does not wait for the old contents of its result.
        asm.op3(Code::Roundpd_xmm_xmmm128_imm8, result, registers.inputs[0], *self as i32);
    }
}

pub(super) fn recipe(method: &Method) -> Option<Recipe> {
    let function = |address: *const ()| {
        Recipe::Math(method.name().into(), address.expose_provenance() as u64, Kind::of(method.signature.result))
    };
    let Body::Native(native) = method.body else { return None };
    Some(match (native, method.name()) {
        (_, "rint") => Recipe::Round(Rounding::ToEven),
        (_, "floor") => Recipe::Round(Rounding::Down),
        (_, "ceil") => Recipe::Round(Rounding::Up),
        (_, "fma") if method.signature.result == JavaKind::Float => function(math::float_fma as _),
        (_, "fma") => function(math::double_fma as _),
        (_, "clone") => Recipe::CloneArray,
        (Native::Unary(unary), _) => function(unary as _),
        (Native::Binary(binary), _) => function(binary as _),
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

impl Lowerer<'_> {
    pub(super) fn build_intrinsic(&self, builder: &mut Builder<'_>, id: u32, arguments: &[NodeId]) -> Option<NodeId> {
        Some(match self.recipe(id)? {
            Recipe::Math(name, address, result) => {
                let helper = Helper { name: name.into(), address, effect: HelperEffect::Pure, result };
                builder.call_helper(&helper, arguments)
            }
            Recipe::Round(rounding) => builder.pure_sequence(Arc::new(rounding), arguments),
            Recipe::CloneArray => {
                let Type::Ref(original) = builder.graph.ty(arguments[0]) else { return None };
                let class = original.exact_class()?;
                let element = builder.world.class(class).shape.element_kind()?;
                let (start, length) = (builder.int(0), builder.pure(Op::ArrayLength, arguments));
                let copy = builder.append(Op::Allocate(class), &[NodeId::NONE, length]);
                let [from, to] = [arguments[0], copy].map(|array| ArrayRange { array, start });
                self.copy_array(builder, element, from, to, length).map(|()| copy).ok()?
            }
            Recipe::Mirror => {
                let record = self.record_of(builder, arguments[0]);
                let mirror =
                    builder.load(Access::raw(JavaKind::Reference, offset_of!(RecordHead, mirror) as i32), record, None);
                builder.cast(mirror, Type::Ref(RefType::exactly(self.mirror_class)))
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
