//! Checks the ends of a run of indices into one array, in the place of each of them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Term;
use crate::analysis::Cfg;
use crate::host::{Action, Kind, Reason};
use crate::ir::{Builder, Cond, NodeId, Op, slot};
use crate::report::{Report, Site};

/// With ends this close, every index between them is in range if both are, also if the sums wrap.
const MAX_SPAN: i64 = 1 << 16;

/// Merges the range checks of each block whose indices differ by constants.
pub(super) fn merge_range_checks(b: &mut Builder<'_>, cfg: &Cfg, report: &mut Report) {
    let (mut groups, mut numbers) = (Vec::<SmallVec<(NodeId, i64), 4>>::new(), FxHashMap::default());
    for &node in cfg.chain() {
        let Op::Guard { trap, expect: true } = b.graph.op(node) else { continue };
        let condition = b.graph.input(node, 2);
        if trap.speculation.reason == Reason::RangeCheck && b.graph.op(condition) == Op::Cmp(Cond::Below) {
            let (index, length) = (b.graph.input(condition, 0), b.graph.input(condition, 1));
            if b.graph.ty(length).as_int().is_some_and(|length| length.kind() == Kind::Int && length.low() >= 0) {
                let (base, offset) = b.graph.split_offset(index);
                let key = (cfg.block_of(node), base.map(|base| Term::of(b.graph, base)), Term::of(b.graph, length));
                let number = *numbers.entry(key).or_insert(groups.len());
                groups.resize_with(groups.len().max(number + 1), SmallVec::new);
                groups[number].push((node, offset));
            }
        }
    }
    groups.iter().filter(|group| group.len() > 1).for_each(|group| merge(b, group, report));
}

fn merge(b: &mut Builder<'_>, group: &[(NodeId, i64)], report: &mut Report) {
    let (first, own_offset) = group[0];
    let condition = b.graph.input(first, 2);
    let (index, length) = (b.graph.input(condition, 0), b.graph.input(condition, 1));
    let (low, high) = group.iter().fold((own_offset, own_offset), |(low, high), &(_, at)| (low.min(at), high.max(at)));
    let is_constant = b.graph.integer(index).is_some();
    let ends = if is_constant && low >= 0 { &[high][..] } else { &[low, high] };
    b.graph.position = b.graph.position_of(first);
    let trap = b.trap(Reason::MergedRangeChecks, Action::Recompile);
    // Two stores can only become one if no check lies between them.
    let is_stored_to = |&(guard, _): &(NodeId, i64)| matches!(b.graph.op(b.graph.successor(guard)), Op::Store(_));
    let pays = group.len() > ends.len() || group.iter().all(is_stored_to);
    let may_bet = b.graph.request.speculate && !b.world.has_failed(trap.speculation);
    if !pays || high - low > MAX_SPAN || !may_bet || !b.graph.spend_fuel("merged range checks", first) {
        return;
    }
    report.decide(Site::of(b.graph, first), "merged", "range checks whose indices differ by constants");
    let state = b.graph.input(first, slot::STATE);
    b.insert_after(b.graph.input(first, slot::CONTROL), |b| {
        for &end in ends {
            let index = b.with_constant(Op::Add, index, end - own_offset);
            let is_inside = b.compare(Cond::Below, index, length);
            b.append(Op::Guard { trap, expect: true }, &[state, is_inside]);
        }
    });
    let passes = b.int(1);
    group.iter().for_each(|&(guard, _)| b.graph.set_input(guard, 2, passes));
}
