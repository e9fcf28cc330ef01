//! The decision log and counters of one compilation.

use crate::host::Position;

/// Something that a pass did, or chose not to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    /// The bytecode that it concerns.
    pub position: Position,
    /// What was decided, as in `inlined`.
    pub what: &'static str,
    /// Why.
    pub reason: &'static str,
}

/// What happened in one compilation.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The decisions, in order.
    pub decisions: Vec<Decision>,
    /// The bytes of bytecode parsed, inlined methods and copied blocks included.
    pub parsed_bytes: u64,
    /// How many bytes of the compiled method's own bytecode were parsed, and not cut off by a trap or a constant.
    pub covered_bytes: u64,
}

impl Report {
    /// Records a decision, here and as a `tracing` event.
    pub fn decide(&mut self, position: Position, what: &'static str, reason: &'static str) {
        tracing::debug!(scope = position.scope, bci = position.bci, what, reason);
        self.decisions.push(Decision { position, what, reason });
    }

    /// How often `what` was decided.
    pub fn count(&self, what: &str) -> usize {
        self.decisions.iter().filter(|decision| decision.what == what).count()
    }
}
