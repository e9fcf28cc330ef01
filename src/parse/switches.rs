//! Switches, as jump tables and trees of tests that the profile balances.

use rustc_hash::FxHashMap;

use super::{Parser, Step, Stop, on_its_own};
use crate::bytecode::Switch;
use crate::host::{Action, Reason};
use crate::ir::{Cond, NodeId, Op, Probability, SwitchTable, Type};

/// A table replaces at least this many ranges, and has at most this many entries for each.
const MIN_TABLE_RANGES: usize = 5;
const MAX_ENTRIES_PER_RANGE: i64 = 8;
/// A range with this share of what is left is tested before the others.
const DOMINANT_SHARE: f64 = 0.6;
/// The weight of a range that was never seen, which keeps the tree of such ranges balanced.
const UNSEEN_WEIGHT: f64 = 1e-3;

/// Keys that go to one place. A list of these is sorted, and covers every key that can still occur.
#[derive(Clone, Copy)]
struct KeyRange {
    low: i64,
    high: i64,
    /// `None` for a trap.
    target: Option<u32>,
    weight: f64,
}

fn weight(ranges: &[KeyRange]) -> f64 {
    ranges.iter().map(|range| range.weight).sum()
}

/// Joins neighbours of one target. A gap between them holds no key that can still occur.
fn joined(mut ranges: Vec<KeyRange>) -> Vec<KeyRange> {
    ranges.dedup_by(|next, kept| {
        let is_same = next.target == kept.target;
        if is_same {
            (kept.high, kept.weight) = (next.high, kept.weight + next.weight);
        }
        is_same
    });
    ranges
}

impl Parser<'_, '_> {
    pub(super) fn switch(&mut self, switch: &Switch<'_>) -> Step {
        let key = self.frame.pop(crate::host::JavaKind::Int);
        if let Some(key) = self.b.graph.integer(key) {
            return self.go_to(switch.find(key as i32).map_or(switch.default, |index| switch.case(index).1));
        }
        let ranges = self.key_ranges(switch);
        let scale = self.frequency / weight(&ranges);
        let mut pending = vec![(Some(self.b.control), ranges)];
        while let Some((control, mut ranges)) = pending.pop() {
            let Some(control) = control else { continue };
            self.b.control = control;
            let total = weight(&ranges);
            let count = ranges.len();
            if count == 1 {
                self.frequency = scale * total;
                on_its_own(match ranges[0].target {
                    Some(target) => self.go_to(target),
                    None => self.deoptimize(Reason::Unreached, Action::Reinterpret),
                })?;
                continue;
            }

            // The outer ranges reach to the limits of an int, so only the inner ones can be tested or put in a table.
            let inner = &ranges[1..count - 1];
            let dominant = (1..count - 1).find(|&index| count == 3 || ranges[index].weight >= DOMINANT_SHARE * total);
            let is_dense = inner.len() >= MIN_TABLE_RANGES
                && inner[inner.len() - 1].high - inner[0].low < MAX_ENTRIES_PER_RANGE * inner.len() as i64;
            let (condition, chosen) = match dominant.map(|index| index..index + 1).or(is_dense.then_some(1..count - 1))
            {
                Some(part) => {
                    let chosen: Vec<_> = ranges.drain(part).collect();
                    (self.is_within(key, chosen[0].low, chosen[chosen.len() - 1].high), chosen)
                }
                None => {
                    let mut below = 0.0;
                    let is_past_half = |range: &KeyRange| {
                        below += range.weight;
                        below - range.weight / 2.0 > total / 2.0
                    };
                    let middle = ranges.iter().position(is_past_half).unwrap_or(count).clamp(1, count - 1);
                    let bound = self.b.int(ranges[middle].low as i32);
                    (self.b.compare(Cond::Lt, key, bound), ranges.drain(..middle).collect())
                }
            };
            let [inside, outside] = self.split(condition, Probability::new((weight(&chosen) / total) as f32));
            pending.push((outside, joined(ranges)));
            match inside {
                Some(control) if is_dense && dominant.is_none() => self.jump_table(control, key, &chosen, &mut pending),
                _ => pending.push((inside, chosen)),
            }
        }
        Err(Stop::Ended)
    }

    fn key_ranges(&mut self, switch: &Switch<'_>) -> Vec<KeyRange> {
        let cases = switch.case_count();
        let profile = self
            .profile()
            .filter(|profile| profile.targets.len() == cases + 1 && profile.targets.iter().any(|&count| count > 0));
        let count = |index: usize| profile.as_ref().map_or(1, |profile| profile.targets[index]);
        // Only a target that no case has reached is pruned, so that a run of cases stays one range.
        let mut reached = FxHashMap::default();
        for (index, target) in switch.cases().map(|(_, target)| target).chain([switch.default]).enumerate() {
            *reached.entry(target).or_insert(false) |= count(index) > 0;
        }
        let prunes = profile.is_some() && self.may_speculate(Reason::Unreached);
        let range = |low: i64, high: i64, target: u32, weight: f64| KeyRange {
            low,
            high,
            target: (reached[&target] || !prunes).then_some(target),
            weight: weight + UNSEEN_WEIGHT,
        };

        let (mut ranges, mut gaps, mut next) = (Vec::new(), Vec::new(), i64::from(i32::MIN));
        let keys = switch.cases().map(|(key, target)| (i64::from(key), target)).chain([(1 << 31, switch.default)]);
        for (index, (key, target)) in keys.enumerate() {
            if next < key {
                gaps.push(ranges.len());
                ranges.push(range(next, key - 1, switch.default, 0.0));
            }
            ranges.extend((index < cases).then(|| range(key, key, target, count(index) as f64)));
            next = key + 1;
        }
        gaps.iter().for_each(|&gap| ranges[gap].weight += count(cases) as f64 / gaps.len() as f64);
        joined(ranges)
    }

    fn is_within(&mut self, key: NodeId, low: i64, high: i64) -> NodeId {
        if low == high {
            return self.b.with_constant(Op::Cmp(Cond::Eq), key, low);
        }
        let offset = self.b.with_constant(Op::Sub, key, low);
        self.b.with_constant(Op::Cmp(Cond::Below), offset, high - low + 1)
    }

    fn jump_table(
        &mut self,
        control: NodeId,
        key: NodeId,
        ranges: &[KeyRange],
        pending: &mut Vec<(Option<NodeId>, Vec<KeyRange>)>,
    ) {
        let (mut ways, mut numbers, mut cases) = (Vec::<KeyRange>::new(), FxHashMap::default(), Vec::new());
        for range in ranges {
            let case = *numbers.entry(range.target).or_insert_with(|| {
                ways.push(KeyRange { weight: 0.0, ..*range });
                ways.len() - 1
            });
            ways[case].weight += range.weight;
            cases.resize((range.high - ranges[0].low + 1) as usize, case as u32);
        }
        let total = weight(&ways);
        let table = self
            .b
            .graph
            .add_switch(SwitchTable { cases, chances: ways.iter().map(|way| (way.weight / total) as f32).collect() });
        let offset = self.b.with_constant(Op::Sub, key, ranges[0].low);
        let switch = self.b.graph.add(Op::Switch(table), &[control, offset], Type::Void);
        pending.extend(
            (0..)
                .zip(ways)
                .map(|(case, way)| (Some(self.b.graph.add(Op::Case(case), &[switch], Type::Void)), vec![way])),
        );
    }
}
