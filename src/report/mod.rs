//! The decision log and counters of one compilation.

use crate::host::{ClassId, MethodId, Position};
use crate::ir::{Graph, NodeId, Step};

/// What a decision concerns. A [`Position`] by itself is one, and [`Site::of`] gives that of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// The bytecode.
    pub position: Position,
    /// The node, if there is one.
    pub node: Option<NodeId>,
    /// What else a reader needs to follow the reason.
    pub subject: Option<Subject>,
}

/// Something that a decision names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A method, such as the callee.
    Method(MethodId),
    /// A class, such as that of an allocation.
    Class(ClassId),
    /// Another bytecode, such as the one where an object escapes.
    Place(Position),
}

impl From<Position> for Site {
    fn from(position: Position) -> Self {
        Self { position, node: None, subject: None }
    }
}

impl Site {
    /// The site of a node, which may have been removed.
    pub fn of(graph: &Graph, node: NodeId) -> Self {
        Self { node: Some(node), ..graph.position_of(node).into() }
    }

    /// The same with a subject.
    pub fn about(self, subject: Subject) -> Self {
        Self { subject: Some(subject), ..self }
    }
}

/// Something that a pass did, or chose not to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    /// What it concerns.
    pub site: Site,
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
    /// If the fuel has run out: the phase in which it did, and the last step taken.
    pub last_step: Option<(&'static str, Step)>,
}

impl Report {
    /// Records a decision. Dumps show it, the compiler's statistics count it, and it is a `tracing` event.
    pub fn decide(&mut self, site: impl Into<Site>, what: &'static str, reason: &'static str) {
        let site = site.into();
        let Site { position: Position { scope, bci }, node, subject } = site;
        tracing::debug!(scope, bci, ?node, ?subject, what, reason);
        self.decisions.push(Decision { site, what, reason });
    }

    /// How often `what` was decided.
    pub fn count(&self, what: &str) -> usize {
        self.decisions.iter().filter(|decision| decision.what == what).count()
    }
}
