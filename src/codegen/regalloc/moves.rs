//! Puts moves that happen at once into an order.

use rustc_hash::FxHashMap;

use super::{Location, Move, Step};
use crate::codegen::SCRATCH;

/// Drains `moves` into `steps`, so that no source is overwritten before it is read. Says whether a cycle went through
/// the stack at `spare_slot`.
pub(super) fn sequence(moves: &mut Vec<Move>, spare_slot: u32, steps: &mut Vec<Step>) -> bool {
    moves.retain(|step| step.from != step.to);
    let is_tangled = moves.len() > 16 || moves.iter().any(|writer| moves.iter().any(|reader| reader.from == writer.to));
    if !is_tangled {
        steps.extend(moves.drain(..).map(Step::Move));
        return false;
    }
    let mut readers = FxHashMap::<Location, u32>::default();
    moves.iter().for_each(|step| *readers.entry(step.from).or_default() += 1);
    let mut waiting: FxHashMap<_, _> = moves.iter().map(|&step| (step.to, step)).collect();

    // Each move whose target nobody reads may free the move into its source.
    for first in moves.iter() {
        let mut target = first.to;
        while readers.get(&target).is_none_or(|&count| count == 0)
            && let Some(step) = waiting.remove(&target)
        {
            steps.push(Step::Move(step));
            readers.entry(step.from).and_modify(|count| *count -= 1);
            target = step.from;
        }
    }

    // Only cycles are left. One value of each waits aside while the others move up.
    let mut uses_stack = false;
    for first in moves.drain(..) {
        let cycle: Vec<_> =
            std::iter::successors(waiting.remove(&first.to), |step| waiting.remove(&step.from)).collect();
        if cycle.is_empty() {
            continue;
        }
        let needs_scratch = cycle.iter().any(|step| step.from.register().or(step.to.register()).is_none());
        let aside = if needs_scratch { Location::Stack(spare_slot) } else { Location::Register(SCRATCH) };
        uses_stack |= needs_scratch;
        let ordered = [Move { to: aside, ..first }]
            .into_iter()
            .chain(cycle[1..].iter().copied())
            .chain([Move { from: aside, ..first }]);
        steps.extend(ordered.map(Step::Move));
    }
    uses_stack
}
