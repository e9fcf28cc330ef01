//! The objects that escape about as often as they are made, and so are not worth tracking.

use rustc_hash::FxHashSet;

use super::steps::why_real;
use crate::analysis::Cfg;
use crate::ir::{Graph, NodeId, Op, Role, Use, slot};
use crate::report::{Report, Site, Subject};

/// The share of its allocations from which on one escaping use decides.
const HOPELESS_SHARE: f64 = 0.8;

/// Those of `candidates`, which are in the order of their ids, so that a container mostly comes before its contents.
pub(super) fn find_hopeless(graph: &Graph, cfg: &Cfg, candidates: &[NodeId], report: &mut Report) -> FxHashSet<NodeId> {
    let mut hopeless = FxHashSet::default();
    if graph.stress("hopeless").is_some_and(|mut random| random.bool()) {
        return hopeless;
    }
    let frequency = |node: NodeId| cfg[cfg.block_of(node)].frequency;
    for &node in candidates {
        let is_real = |object: NodeId| {
            hopeless.contains(&object) || !matches!(graph.op(object), Op::Allocate(_) | Op::Phi(_) | Op::Load(_))
        };
        let escapes = |&edge: &Use| {
            let Use { user, slot } = edge;
            let publishes = match graph.op(user) {
                Op::Call(_) | Op::Invoke(_) | Op::Return => graph.role(edge) == Role::Value,
                Op::Store(_) if slot == slot::STORED => {
                    graph.input(user, slot::BASE).get().is_none_or(|base| is_real(graph.uncast(base)))
                }
                _ => false,
            };
            publishes && frequency(user) >= HOPELESS_SHARE * frequency(node)
        };
        if let Some(Use { user, .. }) = graph.uses(node).find(escapes) {
            let site = Site::of(graph, node).about(Subject::Place(graph.position_of(user)));
            report.decide(site, "escapes", why_real(graph.op(user)));
            hopeless.insert(node);
        }
    }
    hopeless
}
