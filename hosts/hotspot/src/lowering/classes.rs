//! The builtins that take a `Class`, or give one.

use seaway::host::{ClassId, Constant, Initialization, JavaKind, Kind, Shape};
use seaway::ir::{Access, Builder, Cond, IntType, NodeId, Op, Probability, RefType, Type};

use super::Lowerer;
use super::builtins::{bet, bet_non_null, if_null, may_bet, type_of};
use crate::vm::INTERFACE;

fn bet_not_negative(b: &mut Builder<'_>, length: NodeId) -> NodeId {
    let is_negative = b.with_constant(Op::Cmp(Cond::Lt), length, 0);
    bet(b, is_negative, false);
    b.cast(length, Type::ints(0, i32::MAX))
}

/// An address that has just been found not to be 0. What reads through it stays behind that test.
fn known_address(b: &mut Builder<'_>, address: NodeId) -> NodeId {
    b.cast(address, Type::Int(IntType::range(Kind::Long, 1, i64::MAX)))
}

impl Lowerer<'_> {
    /// The class of a constant `Class`.
    pub(super) fn known_class(&self, b: &Builder<'_>, mirror: NodeId) -> Option<ClassId> {
        let Constant::Object(mirror) = b.graph.constant(mirror)? else { return None };
        b.world.mirrored_class(mirror)
    }

    /// The class of arrays of the primitive type that a constant `Class` stands for.
    fn known_primitive_array(&self, b: &Builder<'_>, mirror: NodeId) -> Option<ClassId> {
        let Constant::Object(mirror) = b.graph.constant(mirror)? else { return None };
        b.world.primitive_array_class(self.mirrored_primitive(mirror)?)
    }

    /// The class word that a `Class` has come from.
    pub(super) fn word_of_mirror(b: &Builder<'_>, mirror: NodeId) -> Option<NodeId> {
        let mirror = b.graph.uncast(mirror);
        matches!(b.graph.op(mirror), Op::MirrorOf(_)).then(|| b.graph.input(mirror, 0))
    }

    /// The class words for these `Class`es, on the bet that none is null or of a primitive type.
    fn mirrored<const N: usize>(&self, b: &mut Builder<'_>, mirrors: [NodeId; N]) -> Option<[NodeId; N]> {
        for mirror in mirrors.into_iter().filter(|&mirror| Self::word_of_mirror(b, mirror).is_none()) {
            if b.graph.constant(mirror).is_some() { self.known_class(b, mirror).map(drop) } else { may_bet(b) }?;
        }
        Some(mirrors.map(|mirror| match (self.known_class(b, mirror), Self::word_of_mirror(b, mirror)) {
            (Some(class), _) => b.pure(Op::ClassConst(class), &[]),
            (_, Some(word)) => word,
            _ => self.class_in_mirror(b, mirror, self.config.mirror_class),
        }))
    }

    fn class_in_mirror(&self, b: &mut Builder<'_>, mirror: NodeId, offset: i32) -> NodeId {
        let mirror = bet_non_null(b, mirror);
        let record = b.load(Access::raw(JavaKind::Long, offset), mirror, None);
        let is_missing = b.with_constant(Op::Cmp(Cond::Eq), record, 0);
        bet(b, is_missing, false);
        let record = known_address(b, record);
        self.class_word(b, record)
    }

    /// Whether `object` is an instance of the class of `mirror`. For null that is `null_is`.
    pub(super) fn is_instance(
        &self,
        b: &mut Builder<'_>,
        mirror: NodeId,
        object: NodeId,
        null_is: bool,
    ) -> Option<NodeId> {
        let [target] = self.mirrored(b, [mirror])?;
        Some(if_null(b, object, null_is.into(), |b, object| {
            let class = b.pure(Op::ClassOf, &[object]);
            b.pure(Op::SubTypeCheck, &[class, target])
        }))
    }

    pub(super) fn cast(&self, b: &mut Builder<'_>, mirror: NodeId, object: NodeId) -> Option<NodeId> {
        let class = self.known_class(b, mirror);
        if class.is_some_and(|class| type_of(b, object).is_instance_of(class, b.world) == Some(true)) {
            return Some(object);
        }
        may_bet(b)?;
        let fits = self.is_instance(b, mirror, object, true)?;
        bet(b, fits, true);
        Some(class.map_or(object, |class| b.cast(object, Type::Ref(RefType::declared(class, b.world)))))
    }

    pub(super) fn is_assignable(&self, b: &mut Builder<'_>, target: NodeId, other: NodeId) -> Option<NodeId> {
        let classes = self.mirrored(b, [other, target])?;
        Some(b.pure(Op::SubTypeCheck, &classes))
    }

    /// Makes arrays whose class exists already.
    pub(super) fn new_array(&self, b: &mut Builder<'_>, mirror: NodeId, length: NodeId) -> Option<NodeId> {
        may_bet(b)?;
        let length = bet_not_negative(b, length);
        let class = match self.known_class(b, mirror) {
            Some(element) => b.world.reference_array_class(element),
            None => self.known_primitive_array(b, mirror),
        };
        if let Some(class) = class {
            return Some(b.append(Op::Allocate(class), &[NodeId::NONE, length]));
        }
        let word = self.class_in_mirror(b, mirror, self.config.mirror_array_class);
        let array = self.allocate_any_array(b, word, length);
        Some(b.append(Op::Fresh, &[array]))
    }

    /// Its one caller has made sure of the length.
    pub(super) fn new_uncleared_array(&self, b: &mut Builder<'_>, mirror: NodeId, length: NodeId) -> Option<NodeId> {
        let class = self.known_primitive_array(b, mirror)?;
        let length = b.cast(length, Type::ints(0, i32::MAX));
        Some(self.uncleared_array(b, class, length))
    }

    pub(super) fn new_instance(&self, b: &mut Builder<'_>, mirror: NodeId) -> Option<NodeId> {
        let class = self.known_class(b, mirror).filter(|&class| {
            b.world.class(class).initialization == Initialization::Done && self.layout(class).instance_size.is_some()
        })?;
        Some(b.append(Op::Allocate(class), &[NodeId::NONE, NodeId::NONE]))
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
        let mirrors = self.class_named("Ljava/lang/Class;")?;
        let [word] = self.mirrored(b, [mirror])?;
        let record = self.class_record(b, word);
        let (layout, zero) =
            (b.read(Access::immutable(JavaKind::Int, self.config.class_layout), record, None), b.int(0));
        let is_instance_class = b.compare(Cond::Lt, zero, layout);
        bet(b, is_instance_class, true);
        let access = b.read(Access::immutable(JavaKind::Char, self.config.class_access), record, None);
        let is_interface = b.with_constant(Op::And, access, INTERFACE.into());
        bet(b, is_interface, false);
        let address = b.load(Access::raw(JavaKind::Long, self.config.superclass), record, None);
        let is_root = b.with_constant(Op::Cmp(Cond::Eq), address, 0);
        let null = b.constant(Constant::Null);
        Some(b.choose(
            is_root,
            Probability::new(0.2),
            |_| null,
            |b| {
                let address = known_address(b, address);
                let word = self.class_word(b, address);
                b.pure(Op::MirrorOf(mirrors), &[word])
            },
        ))
    }

    /// Bits of a field in the record of a `Class`.
    pub(super) fn class_bits(&self, b: &mut Builder<'_>, mirror: NodeId, field: Access, mask: i64) -> Option<NodeId> {
        let [word] = self.mirrored(b, [mirror])?;
        let record = self.class_record(b, word);
        let bits = b.read(field, record, None);
        Some(b.with_constant(Op::And, bits, mask))
    }

    /// The class that has called the current method, if that frame is in this compilation.
    pub(super) fn caller_class(&self, b: &mut Builder<'_>) -> Option<NodeId> {
        let scopes = &b.graph.scopes;
        let frames = std::iter::successors(scopes.get(b.graph.position.scope as usize), |scope| {
            scopes.get(scope.caller?.scope as usize)
        });
        let mut methods = frames.map(|scope| scope.method);
        methods.next().filter(|&method| self.frame_role(method).is_caller_sensitive)?;
        let caller = methods.find(|&method| !self.frame_role(method).is_ignored)?;
        let mirror = b.world.class_object(b.world.method(caller).holder)?;
        Some(b.constant(Constant::Object(mirror)))
    }
}
