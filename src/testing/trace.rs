//! What a test sees of one compilation.

use super::pattern::{Described, describe_nodes};
use crate::host::World;
use crate::inspect;
use crate::ir::Graph;
use crate::pipeline::Compilation;
use crate::report::Decision;

/// The graph after each phase, the decisions and the code, in a form that outlives the compilation.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub(super) steps: Vec<Step>,
    pub(super) code: Option<String>,
    /// The decisions, in order.
    pub decisions: Vec<Decision>,
}

/// The graph after one phase.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub phase: &'static str,
    pub text: String,
    pub nodes: Vec<Described>,
}

impl Step {
    pub(super) fn new(phase: &'static str, graph: &Graph, world: &World<'_>) -> Self {
        Self { phase, text: inspect::text(graph, world), nodes: describe_nodes(graph, world) }
    }
}

impl Trace {
    /// Call this after each phase, as an [`Observer`](crate::pipeline::Observer) is.
    pub fn observe(&mut self, phase: &'static str, compilation: &Compilation<'_>) {
        self.steps.push(Step::new(phase, &compilation.graph, compilation.world));
        self.code = compilation.code.as_ref().map(|code| inspect::disassembly(code, compilation.world));
        self.decisions.clone_from(&compilation.report.decisions);
    }

    /// The text of the last graph, and the disassembly if there is code.
    pub fn outcome(&self) -> String {
        let graph = self.steps.last().map(|step| step.text.as_str());
        graph.into_iter().chain(self.code.as_deref()).collect::<Vec<_>>().join("\n")
    }

    /// The steps up to the last run of `phase`.
    pub(super) fn until(&self, phase: &str) -> Option<&[Step]> {
        Some(&self.steps[..=self.steps.iter().rposition(|step| step.phase == phase)?])
    }
}
