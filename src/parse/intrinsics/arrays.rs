//! `System.arraycopy` and `checkIndex`.

use crate::host::{Action, JavaKind, Kind, MethodId, Reason, Resume};
use crate::ir::{Access, Cond, IntType, NodeId, Op, RefType, Type};
use crate::parse::{Parser, Step};

/// What must be tested for every element of one array to fit into another.
enum Compatibility {
    Known,
    /// They have the same class, whose instances have this type.
    SameClass(RefType),
    /// The target is an array of references, and the source's class is a subtype of its class.
    Subtype(RefType),
}

impl Parser<'_, '_> {
    pub(super) fn check_index(&mut self, index: NodeId, length: NodeId) -> Step<Option<NodeId>> {
        if !self.may_speculate(Reason::RangeCheck) {
            return Ok(None);
        }
        // No index is in a negative length either. With one check of the usual form, loops can do without it.
        let length = match self.b.graph.ty(length).as_int() {
            Some(ty) if ty.low() >= 0 => length,
            _ => self.b.with_constant(
                if self.b.graph.kind(length) == Kind::Long { Op::MaxL } else { Op::Max },
                length,
                0,
            ),
        };
        let is_inside = self.b.compare(Cond::Below, index, length);
        self.guard(is_inside, true, Reason::RangeCheck, Action::Recompile)?;
        let longest = self.b.graph.ty(length).as_int().map_or(0, IntType::high);
        Ok(Some(self.learn(index, Type::Int(IntType::range(self.b.graph.kind(index), 0, longest.max(1) - 1)))))
    }

    /// Copies without looking at the elements where the classes allow that, and else leaves it all to the host's copy.
    pub(super) fn copy_array(&mut self, method: MethodId, arguments: &[NodeId]) -> Step<Option<NodeId>> {
        let &[source, source_start, target, target_start, count] = arguments else { return Ok(None) };
        if !self.may_speculate(Reason::Intrinsic) {
            return Ok(None);
        }
        let Some((element, compatibility)) = self.compatibility(source, target) else {
            return self.copy_any_array(method, arguments);
        };
        let mut arrays = [source, target];
        for array in &mut arrays {
            let is_null = self.b.is_null(*array);
            self.require(is_null, false)?;
            *array = self.b.cast(*array, Type::Ref(RefType::NON_NULL));
        }
        if let Compatibility::SameClass(ty) | Compatibility::Subtype(ty) = compatibility {
            let classes = arrays.map(|array| self.b.pure(Op::ClassOf, &[array]));
            if let Compatibility::SameClass(_) = compatibility {
                let is_same = self.b.pure(Op::Cmp(Cond::Eq), &classes);
                self.require(is_same, true)?;
            } else {
                let fits = self.b.pure(Op::SubTypeCheck, &classes);
                self.guard(fits, true, Reason::UnexpectedClass, Action::Recompile)?;
            }
            arrays = arrays.map(|array| self.b.cast(array, Type::Ref(ty)));
        }
        let lengths = arrays.map(|array| self.b.pure(Op::ArrayLength, &[array]));
        let overruns = self.b.overruns(&[(source_start, count, lengths[0]), (target_start, count, lengths[1])]);
        self.require(overruns, false)?;
        let (state, kind) = (self.state_after(), Access::element(element).kind);
        self.b.append(Op::ArrayCopy(kind), &[state, arrays[0], source_start, arrays[1], target_start, count]);
        Ok(Some(NodeId::NONE))
    }

    fn compatibility(&self, source: NodeId, target: NodeId) -> Option<(JavaKind, Compatibility)> {
        let world = self.b.world;
        let (source, target) = (self.reference_type(source), self.reference_type(target));
        let as_array = |ty: RefType| Some((ty, world.class(ty.class?).shape.element_kind()?));
        let (known, element) = as_array(target).or(as_array(source))?;
        let fits = as_array(target).and_then(|_| source.is_instance_of(target.class?, world));
        let compatibility = match (element, fits) {
            (_, Some(true)) if target.exact => Compatibility::Known,
            (JavaKind::Reference, _) if !self.may_speculate(Reason::UnexpectedClass) => return None,
            (JavaKind::Reference, Some(true)) => Compatibility::Subtype(RefType::NON_NULL),
            // A target that is declared narrower than the source is seldom as wide in fact.
            (JavaKind::Reference, _) if as_array(source).is_some() || fits == Some(false) => return None,
            (JavaKind::Reference, _) => Compatibility::Subtype(RefType::declared(known.class?, world).non_null()),
            _ => Compatibility::SameClass(RefType::exactly(known.class?)),
        };
        Some((element, compatibility))
    }

    /// The host's copy may fail part of the way. The interpreter then repeats the call, and nothing before it.
    fn copy_any_array(&mut self, method: MethodId, arguments: &[NodeId]) -> Step<Option<NodeId>> {
        let is_own_site = self.b.world.link_call(self.method, self.bci).is_some_and(|link| link.target == method);
        let Some(copy) = self.shared.lowering.checked_array_copy().filter(|_| is_own_site) else { return Ok(None) };
        let depth = self.frame.stack.len();
        self.frame.stack.extend(arguments);
        let state = self.state(self.bci, Resume::Execute);
        self.frame.stack.truncate(depth);
        self.b.append(Op::Checkpoint, &[state]);
        let has_failed = self.b.call_helper(&copy, arguments);
        self.require(has_failed, false)?;
        self.checkpoint_after(JavaKind::Void, NodeId::NONE);
        Ok(Some(NodeId::NONE))
    }
}
