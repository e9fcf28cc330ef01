//! The builtins that look at the header of an object.

use seaway::host::{JavaKind, Kind};
use seaway::ir::{Access, Builder, Cond, HelperEffect, NodeId, Op, Probability};

use super::builtins::{bet, bet_non_null, may_bet, type_of};
use super::{Lowerer, helper};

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
}
