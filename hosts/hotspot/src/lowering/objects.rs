//! The builtins of objects, arrays and `Class`.

use seaway::host::{ClassId, Constant, JavaKind, Kind, Shape};
use seaway::ir::{Access, Builder, Cond, HelperEffect, NodeId, Op, Probability, RefType, Type};

use super::Lowerer;
use super::builtins::{bet, bet_non_null, may_bet, type_of};
use super::helper;
use crate::vm::INTERFACE;

/// An object with more fields than this is cloned by the VM.
const MAX_CLONED_FIELDS: usize = 32;

impl Lowerer<'_> {
    pub(super) fn check_no_finalizer(&self, b: &mut Builder<'_>, object: NodeId) -> Option<NodeId> {
        if let Some(class) = type_of(b, object).exact_class() {
            return (!self.layout(class).has_finalizer).then_some(NodeId::NONE);
        }
        may_bet(b)?;
        let word = b.pure(Op::ClassOf, &[object]);
        let record = self.class_record(b, word);
        let flags = b.read(Access::immutable(JavaKind::Byte, self.config.class_flags), record, None);
        let has_finalizer = b.with_constant(Op::And, flags, self.config.has_finalizer.into());
        bet(b, has_finalizer, false);
        Some(NodeId::NONE)
    }

    /// The class word for a `Class` that is not null. That of a primitive type has none.
    pub(super) fn mirrored(&self, b: &mut Builder<'_>, mirror: NodeId) -> Option<NodeId> {
        match type_of(b, mirror).constant {
            Some(mirror) => Some(b.pure(Op::ClassConst(self.mirrored_class(mirror)?), &[])),
            None => may_bet(b).map(|()| self.class_in_mirror(b, mirror, self.config.mirror_class)),
        }
    }

    pub(super) fn class_in_mirror(&self, b: &mut Builder<'_>, mirror: NodeId, offset: i32) -> NodeId {
        let record = b.load(Access::raw(JavaKind::Long, offset), mirror, None);
        let is_missing = b.with_constant(Op::Cmp(Cond::Eq), record, 0);
        bet(b, is_missing, false);
        // A second load stays behind the guard, and so does all that reads the record.
        let record = b.load(Access::raw(JavaKind::Long, offset), mirror, None);
        self.class_word(b, record)
    }

    pub(super) fn identity_hash(&self, b: &mut Builder<'_>, object: NodeId) -> NodeId {
        let config = self.config;
        let header = b.load(Access::raw(JavaKind::Long, 0), object, None);
        let shifted = b.with_constant(Op::Ushr, header, config.hash_shift.into());
        let bits = b.pure(Op::Convert(Kind::Int), &[shifted]);
        let hash = b.with_constant(Op::And, bits, config.hash_mask.into());
        // Unless monitors are in a table, an inflated lock's header points at its monitor instead.
        let monitor =
            b.with_constant(Op::And, header, if config.has_monitor_table { 0 } else { config.monitor_bit.into() });
        let (has_hash_bits, zero) = (b.with_constant(Op::Cmp(Cond::Eq), monitor, 0), b.int(0));
        let hash = b.pure(Op::Select, &[has_hash_bits, hash, zero]);
        let slow_path = helper("identity_hash", self.stubs.identity_hash, HelperEffect::Safepoint, Some(Kind::Int));
        b.choose(hash, Probability::new(0.99), |_| hash, |b| b.call_helper(&slow_path, &[object]))
    }

    pub(super) fn clone_array(&self, b: &mut Builder<'_>, array: NodeId) -> Option<NodeId> {
        let ty = type_of(b, array);
        let element = b.world.class(ty.class?).shape.element_kind()?;
        let (length, start) = (b.pure(Op::ArrayLength, &[array]), b.int(0));
        let copy = match ty.exact_class() {
            Some(class) => b.append(Op::Allocate(class), &[NodeId::NONE, length]),
            None => {
                let word = b.pure(Op::ClassOf, &[array]);
                let copy = self.allocate_array(b, word, element, length);
                b.cast(copy, Type::Ref(RefType { class: ty.class, ..RefType::NON_NULL }))
            }
        };
        b.append(Op::ArrayCopy(Access::element(element).kind), &[NodeId::NONE, array, start, copy, start, length]);
        Some(copy)
    }

    /// Makes arrays of references whose class exists already.
    pub(super) fn new_array(&self, b: &mut Builder<'_>, mirror: NodeId, length: NodeId) -> Option<NodeId> {
        may_bet(b)?;
        let objects = b.world.reference_array_class(self.class_named("Ljava/lang/Object;")?)?;
        let mirror = bet_non_null(b, mirror);
        let is_negative = b.with_constant(Op::Cmp(Cond::Lt), length, 0);
        bet(b, is_negative, false);
        self.mirrored(b, mirror)?;
        let word = self.class_in_mirror(b, mirror, self.config.mirror_array_class);
        let length = b.cast(length, Type::ints(0, i32::MAX));
        let array = self.allocate_array(b, word, JavaKind::Reference, length);
        Some(b.cast(array, Type::Ref(RefType::declared(objects, b.world).non_null())))
    }

    pub(super) fn clone_instance(&self, b: &mut Builder<'_>, object: NodeId) -> Option<NodeId> {
        let id = type_of(b, object).exact_class()?;
        let layout = Some(self.layout(id)).filter(|layout| layout.is_cloneable && layout.instance_size.is_some())?;
        let fields = self.instance_fields(id);
        if layout.has_finalizer || fields.len() > MAX_CLONED_FIELDS {
            return None;
        }
        let copy = b.append(Op::Allocate(id), &[NodeId::NONE, NodeId::NONE]);
        for (field, kind) in fields {
            let access = Access::field(field, kind);
            let value = b.load(access, object, None);
            b.store(access, copy, None, value);
        }
        Some(copy)
    }

    pub(super) fn array_length(&self, b: &mut Builder<'_>, object: NodeId) -> Option<NodeId> {
        may_bet(b)?;
        let object = bet_non_null(b, object);
        let word = b.pure(Op::ClassOf, &[object]);
        let record = self.class_record(b, word);
        let layout = b.read(Access::immutable(JavaKind::Int, self.config.class_layout), record, None);
        let is_array = b.with_constant(Op::Cmp(Cond::Lt), layout, 0);
        bet(b, is_array, true);
        Some(b.load(Access::raw(JavaKind::Int, self.config.array_length), object, None))
    }

    /// The class of a constant `Class`.
    pub(super) fn known_class(&self, b: &Builder<'_>, mirror: NodeId) -> Option<ClassId> {
        let Constant::Object(mirror) = b.graph.constant(mirror)? else { return None };
        self.mirrored_class(mirror)
    }

    pub(super) fn class_object_of(&self, b: &mut Builder<'_>, object: NodeId) -> Option<NodeId> {
        if let Some(class) = type_of(b, object).exact_class() {
            return Some(b.constant(Constant::Object(b.world.class_object(class)?)));
        }
        let word = b.pure(Op::ClassOf, &[object]);
        let record = self.class_record(b, word);
        self.mirror_in_record(b, record)
    }

    fn mirror_in_record(&self, b: &mut Builder<'_>, record: NodeId) -> Option<NodeId> {
        let ty = Type::Ref(RefType::exactly(self.class_named("Ljava/lang/Class;")?));
        let handle = b.read(Access::immutable(JavaKind::Long, self.config.class_mirror), record, None);
        Some(b.pure_typed(
            Op::Read(Access::immutable(JavaKind::Reference, 0)),
            &[NodeId::NONE, NodeId::NONE, handle, NodeId::NONE],
            ty,
        ))
    }

    pub(super) fn superclass(&self, b: &mut Builder<'_>, mirror: NodeId) -> Option<NodeId> {
        if let Some(class) = self.known_class(b, mirror) {
            let superclass = b.world.class(class).superclass.filter(|_| b.world.class(class).shape != Shape::Interface);
            return Some(b.constant(
                superclass.map_or(Some(Constant::Null), |class| b.world.class_object(class).map(Constant::Object))?,
            ));
        }
        // The VM's superclass is Java's, except for arrays and interfaces.
        may_bet(b)?;
        let word = self.mirrored(b, mirror)?;
        let record = self.class_record(b, word);
        let (layout, zero) =
            (b.read(Access::immutable(JavaKind::Int, self.config.class_layout), record, None), b.int(0));
        let is_instance_class = b.compare(Cond::Lt, zero, layout);
        bet(b, is_instance_class, true);
        let access = b.read(Access::immutable(JavaKind::Char, self.config.class_access), record, None);
        let is_interface = b.with_constant(Op::And, access, INTERFACE.into());
        bet(b, is_interface, false);
        let superclass = Access::raw(JavaKind::Long, self.config.superclass);
        let address = b.load(superclass, record, None);
        let is_root = b.with_constant(Op::Cmp(Cond::Eq), address, 0);
        let null = b.constant(Constant::Null);
        // The second load keeps what reads through it on its own side of the branch.
        Some(b.choose(
            is_root,
            Probability::new(0.2),
            |_| null,
            |b| {
                let address = b.load(superclass, record, None);
                self.mirror_in_record(b, address).expect("the class `Class`")
            },
        ))
    }

    /// Bits of a field in the record of a `Class`.
    pub(super) fn class_bits(&self, b: &mut Builder<'_>, mirror: NodeId, field: Access, mask: i64) -> Option<NodeId> {
        may_bet(b)?;
        let mirror = bet_non_null(b, mirror);
        let word = self.mirrored(b, mirror)?;
        let record = self.class_record(b, word);
        let bits = b.read(field, record, None);
        Some(b.with_constant(Op::And, bits, mask))
    }
}
