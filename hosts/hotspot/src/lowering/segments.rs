//! The check that comes before each access to a memory segment.

use std::sync::Arc;

use seaway::asm::{Assembler, Code, address};
use seaway::host::{JavaKind, Kind};
use seaway::ir::{Access, Builder, Cond, NodeId, Op, Sequence, SequenceRegisters};

use super::builtins::{bet, may_bet};
use super::{Lowerer, in_thread};

pub const SESSION_CLASS: &str = "jdk/internal/foreign/MemorySessionImpl";

/// The object in the handle at this offset from the thread. A frame may move to another carrier between the two loads of
/// separate nodes.
#[derive(Debug)]
struct CurrentThread(i32);

impl Sequence for CurrentThread {
    fn name(&self) -> &str {
        "current_thread"
    }

    fn result(&self) -> Option<Kind> {
        Some(Kind::Ref)
    }

    fn keeps_vectors(&self) -> bool {
        true
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let result = registers.result.expect("a result");
        asm.op2(Code::Mov_r64_rm64, result, in_thread(self.0));
        asm.op2(Code::Mov_r64_rm64, result, address(result, None, 0));
    }
}

impl Lowerer<'_> {
    /// Bets that this thread may use the session, and that it is open. Each access loads the state again, since the VM
    /// does not always deoptimize a frame when another thread closes a session. Unlike the field, that orders nothing else.
    pub(super) fn check_session(&self, b: &mut Builder<'_>, session: NodeId) -> Option<NodeId> {
        may_bet(b).filter(|()| !self.facts.root.changes_thread)?;
        let descriptor = format!("L{SESSION_CLASS};");
        let [owner, state] = ["owner", "state"].map(|name| self.field_offset(&descriptor, name));
        let ((field, kind), state) = (self.field_at(self.class_named(&descriptor)?, owner?)?, state?);
        let owner = b.load(Access::field(field, kind), session, None);
        let current = b.pure_sequence(Arc::new(CurrentThread(self.config.current_thread)), &[]);
        let allowed = [b.is_null(owner), b.compare(Cond::Eq, owner, current)];
        let is_allowed = b.pure(Op::Or, &allowed);
        bet(b, is_allowed, true);
        let state = b.load(Access::raw(JavaKind::Int, state), session, None);
        let is_closed = b.with_constant(Op::Cmp(Cond::Lt), state, 0);
        bet(b, is_closed, false);
        Some(NodeId::NONE)
    }
}
