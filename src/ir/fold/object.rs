//! Rules for objects, classes and loads.

use crate::host::{Constant, JavaKind, ObjectId, Shape};
use crate::ir::{Access, Builder, Cond, Location, NodeId, Op, Type, infer, slot};

pub(super) fn rewrite(b: &mut Builder<'_>, op: Op, inputs: &[NodeId]) -> Option<NodeId> {
    let x = inputs[0];
    let source = b.graph.uncast(x);
    match (op, b.graph.op(source)) {
        (Op::ArrayLength, Op::Allocate(_)) => b.graph.input(source, 2).get(),
        (Op::ClassOf, _) => b.graph.ty(x).as_reference()?.exact_class().map(|class| b.pure(Op::ClassConst(class), &[])),
        (Op::ElementClassOf, Op::ClassConst(array)) => match b.world.class(array).shape {
            Shape::ReferenceArray(element) => Some(b.pure(Op::ClassConst(element), &[])),
            _ => None,
        },
        (Op::SubTypeCheck, _) => subtype_check(b, x, inputs[1]),
        // Nothing is loaded through a compressed reference, so the pins of the casts do not matter to it.
        (Op::Encode, Op::Decode) => Some(b.graph.input(source, 0)),
        (Op::Decode, Op::Encode) if source == x => Some(b.graph.input(source, 0)),
        _ => None,
    }
}

fn subtype_check(b: &mut Builder<'_>, class: NodeId, target: NodeId) -> Option<NodeId> {
    if class == target {
        return Some(b.int(1));
    }
    let Op::ClassConst(target_class) = b.graph.op(target) else { return None };
    let known = match b.graph.op(class) {
        Op::ClassConst(class) => Some(b.world.is_subtype(class, target_class)),
        _ => None,
    };
    match known {
        Some(holds) => Some(b.int(holds.into())),
        None => b.world.has_no_subtypes(target_class).then(|| b.compare(Cond::Eq, class, target)),
    }
}

impl Builder<'_> {
    /// What a load gives, if the host says that this field or element can never change.
    pub(crate) fn constant_at(&mut self, access: Access, base: NodeId, index: NodeId) -> Option<NodeId> {
        let constant = self.constant_in(access, base.get().map(|base| self.graph.ty(base)), index)?;
        Some(self.constant(constant))
    }

    /// The same for a base of this type.
    pub(crate) fn constant_in(&self, access: Access, base: Option<&Type>, index: NodeId) -> Option<Constant> {
        let object = || base?.as_reference()?.constant;
        match access.location {
            _ if access.layout.is_some() => None,
            Location::Field(field) if base.is_none() => self.world.constant_field(field, None),
            Location::Field(field) => {
                // On a path that never runs, the object may lack the field.
                let has_field = |&object: &ObjectId| {
                    self.world.is_subtype(self.world.object(object).class, self.world.field(field).holder)
                };
                self.world.constant_field(field, Some(object().filter(has_field)?))
            }
            Location::Element(_) => {
                let is_of_kind = |&array: &ObjectId| {
                    self.world.class(self.world.object(array).class).shape.element_kind().map(Access::element)
                        == Some(access)
                };
                self.world.constant_element(object().filter(is_of_kind)?, self.graph.integer(index)? as i32)
            }
            _ => None,
        }
    }
}

/// The value that a load finds, if the last write of its alias class was a store to the same place.
pub(super) fn forwarded(b: &mut Builder<'_>, access: Access, inputs: &[NodeId], ty: &Type) -> Option<NodeId> {
    let store = inputs[0].get().filter(|&memory| b.graph.op(memory) == Op::Store(access))?;
    if ![slot::BASE, slot::INDEX].into_iter().all(|slot| b.is_same_value(inputs[slot], b.graph.input(store, slot))) {
        return None;
    }
    let stored = b.graph.input(store, slot::STORED);
    Some(match access.kind {
        _ if access.lanes > 0 => stored,
        // The load's class may rest on the check that was made for the store. If it rests on a later cast of the array,
        // it does not hold at the store, and the load stays.
        JavaKind::Reference => {
            let at_store = infer(b.graph, b.world, Op::Load(access), b.graph.inputs(store));
            let known = at_store.meet(b.graph.ty(stored), b.world).filter(|known| known.is_within(ty, b.world))?;
            b.pure_typed(Op::Cast, &[store, stored], known)
        }
        kind => b.narrowed(stored, kind),
    })
}
