//! The expansion of array copies. One into the start of a new array takes the place of clearing it.

use rustc_hash::FxHashMap;

use super::expand::fresh;
use crate::analysis::Cfg;
use crate::host::JavaKind;
use crate::ir::{Builder, Fence, Graph, Location, NodeId, Op, Role, slot};
use crate::lowering::{ArrayRange, Lowered, Lowering};
use crate::report::{Report, Site};

/// How many guards and loads may lie between an allocation and the copy that fills it.
const MAX_DISTANCE: usize = 16;

/// The array that a copy writes to, where no safepoint has come since it was allocated.
#[derive(Clone, Copy)]
pub(super) struct NewTarget {
    allocation: NodeId,
    /// Whether nothing can see the elements before the copy.
    is_unseen: bool,
}

/// The copies that write to the start of a new array.
pub(super) fn find_new_targets(graph: &Graph) -> FxHashMap<NodeId, NewTarget> {
    let mut cfg = None;
    let mut new_target = |copy: NodeId| {
        let (Op::ArrayCopy(element), &[_, _, source, _, target, start, _]) = (graph.op(copy), graph.inputs(copy))
        else {
            return None;
        };
        let allocation = graph.uncast(target);
        if !matches!(graph.op(allocation), Op::Allocate(_))
            || graph.integer(start) != Some(0)
            || graph.uncast(source) == allocation
        {
            return None;
        }
        let mut is_unseen = true;
        let before = |&node: &NodeId| Some(graph.input(node, slot::CONTROL));
        for node in std::iter::successors(before(&copy), before).take(MAX_DISTANCE) {
            match graph.op(node) {
                _ if node == allocation => {
                    let cfg = cfg.get_or_insert_with(|| Cfg::new(graph));
                    is_unseen = is_unseen && !is_read_before(graph, cfg, allocation, copy);
                    return Some((copy, NewTarget { allocation, is_unseen }));
                }
                // A trap that repeats the allocation drops the array, but a heap walk still follows its references.
                Op::Guard { .. } => {
                    is_unseen &= element != JavaKind::Reference && graph.state_of(node) == graph.state_of(allocation)
                }
                Op::Load(access) if matches!(access.location, Location::Field(_)) => {}
                _ => return None,
            }
        }
        None
    };
    graph.macro_nodes().iter().filter_map(|&node| new_target(node)).collect()
}

/// Whether a floating load reads `array` as it is before `copy`.
fn is_read_before(graph: &Graph, cfg: &Cfg, array: NodeId, copy: NodeId) -> bool {
    let mut pending = vec![array];
    while let Some(value) = pending.pop() {
        for user in graph.uses(value).filter(|&edge| graph.role(edge) == Role::Value).map(|edge| edge.user) {
            match graph.op(user) {
                Op::Cast | Op::Select => pending.push(user),
                Op::Read(_) if graph.input(user, 0).get().is_some_and(|at| cfg.position(at) < cfg.position(copy)) => {
                    return true;
                }
                _ => {}
            }
        }
    }
    false
}

pub(super) fn expand(
    b: &mut Builder<'_>,
    copy: NodeId,
    new_target: Option<NewTarget>,
    lowering: &dyn Lowering,
    report: &mut Report,
) -> Lowered<()> {
    let new_target = lowering.array_filling().zip(new_target).filter(|_| b.graph.spend_fuel("filling", copy));
    let mut dirty_length = None;
    if let Some((filling, NewTarget { allocation, is_unseen: true })) = new_target
        && let Op::Allocate(class) = b.graph.op(allocation)
    {
        report.decide(Site::of(b.graph, allocation), "not cleared", "a copy fills the array");
        let length = *dirty_length.insert(b.graph.input(allocation, slot::BASE));
        b.expand(allocation, |b| {
            let array = filling.allocate_uncleared(b, class, length);
            Lowered::Ok(fresh(b, array, allocation))
        })?;
    }
    let (Op::ArrayCopy(element), &[_, _, source, source_start, target, target_start, count]) =
        (b.graph.op(copy), b.graph.inputs(copy))
    else {
        unreachable!("{copy:?} is no array copy");
    };
    b.expand(copy, |b| {
        // This keeps floating loads on their side of what the host builds, whatever that is made of.
        b.append(Op::Fence(Fence::Compiler), &[]);
        let (from, to) =
            (ArrayRange { array: source, start: source_start }, ArrayRange { array: target, start: target_start });
        match new_target {
            Some((filling, _)) => filling.fill(b, element, from, target, count, dirty_length.unwrap_or(count)),
            None => lowering.copy_array(b, element, from, to, count)?,
        }
        Ok(NodeId::NONE)
    })
}
