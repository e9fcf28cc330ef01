//! Moves the loads and guards that are the same in every round before their loop.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::counters::Counter;
use super::entry::Entry;
use super::predicates::{LEAST_TRIPS_FOR_RANGES, is_likely};
use super::{Loop, Test};
use crate::analysis::{AliasSet, BlockId, Cfg, MemoryEffects};
use crate::host::Reason;
use crate::ir::{Builder, Cond, NodeId, Op, Stage, slot};
use crate::opt::conditions::move_dependents;
use crate::opt::memory::{Cell, forward_loads};
use crate::report::{Report, Site};

/// With fewer rounds than these for each entry, work before the loop saves nothing.
const LEAST_TRIPS: f64 = 1.5;
/// The most loops that a node is moved out of, and the most cells that go round one in registers.
const MAX_MOVES: u32 = 8;
const MAX_PRELOADS: usize = 8;
/// How many of the loads that were moved before it a load is compared with.
const MAX_SEARCH: usize = 32;

/// The place of a load's pin.
const PIN: usize = 1;

struct Hoisting<'p, 'a> {
    b: &'p mut Builder<'a>,
    report: &'p mut Report,
    entry: Entry<'p>,
    effects: &'p mut MemoryEffects,
    /// The loads and guards that are now before the loop.
    moved: Vec<NodeId>,
    /// The loads of one place that the loop may write.
    rereads: SmallVec<NodeId, MAX_PRELOADS>,
}

/// Works on the innermost loops first. A cell that a loop both loads and stores then goes round it in a register.
pub fn hoist_invariants(b: &mut Builder<'_>, report: &mut Report) {
    if b.graph.stage == Stage::Parsed || b.graph.loops().next().is_none() {
        return;
    }
    let cfg = Cfg::of(b.graph);
    let mut effects = MemoryEffects::new(b.graph, &cfg);
    let (mut homes, mut has_preloaded) = (FxHashMap::default(), false);
    // By the block that they follow: the nodes that were moved, and out of how many loops at most.
    let mut moved = FxHashMap::<BlockId, (Vec<NodeId>, u32)>::default();
    for header in cfg.blocks().rev().filter(|&block| cfg.is_loop_header(block)) {
        let entry = Entry::of(Loop { cfg: &cfg, header, homes: Some(&homes) });
        let mut pass =
            Hoisting { b, report, entry, effects: &mut effects, moved: Vec::new(), rereads: SmallVec::new() };
        let mut moves = 0;
        for block in Loop::new(&cfg, header).own_blocks() {
            let (from_inner, count) = moved.remove(&block).filter(|&(_, count)| count < MAX_MOVES).unwrap_or_default();
            moves = moves.max(count);
            cfg.fixed_nodes(block).iter().chain(&from_inner).for_each(|&node| pass.visit(node, block));
        }
        pass.order_inequalities();
        has_preloaded |= pass.preload();
        let (before, nodes) = (cfg[header].predecessors[0], pass.moved);
        homes.extend(nodes.iter().map(|&node| (node, before)));
        moved.insert(before, (nodes, moves + 1));
    }
    if has_preloaded {
        forward_loads(b);
    }
}

impl Hoisting<'_, '_> {
    fn visit(&mut self, node: NodeId, block: BlockId) {
        self.b.graph.position = self.b.graph.position_of(self.entry.the_loop.head());
        match self.b.graph.op(node) {
            Op::Load(_) => self.load(node, block),
            Op::VectorUnbox(_) => self.unbox(node, block),
            Op::Guard { .. } => self.guard(node, block),
            _ => {}
        }
    }

    fn written(&self) -> AliasSet {
        self.effects.since_dominator(self.entry.the_loop.header)
    }

    /// A load's inputs make it safe, so it may run although the loop would not have got that far.
    fn load(&mut self, load: NodeId, block: BlockId) {
        let (graph, the_loop) = (&*self.b.graph, self.entry.the_loop);
        let pays = the_loop.has_trips(graph, the_loop.share_of(block).recip());
        let is_invariant = |slot: usize| the_loop.is_invariant(graph, graph.input(load, slot));
        let is_steady =
            self.written() != AliasSet::MAX && pays && is_invariant(slot::BASE) && is_invariant(slot::INDEX);
        let Some(cell) = is_steady.then(|| Cell::of(graph, load)).flatten() else { return };
        if !is_invariant(PIN) && !self.check_again(load, block) {
            return;
        }
        if self.written() >> self.effects.bit(cell.access.location) & 1 != 0 {
            self.rereads.extend((self.rereads.len() < MAX_PRELOADS).then_some(load));
        } else if self.b.graph.spend_fuel("hoisted load", load) {
            self.move_before(load);
        }
    }

    /// What is in a box never changes.
    fn unbox(&mut self, unbox: NodeId, block: BlockId) {
        let (graph, the_loop) = (&*self.b.graph, self.entry.the_loop);
        let pays = the_loop.has_trips(graph, the_loop.share_of(block).recip());
        if pays && the_loop.is_invariant(graph, graph.input(unbox, 1)) && self.b.graph.spend_fuel("hoisted load", unbox)
        {
            self.move_before(unbox);
        }
    }

    fn move_before(&mut self, load: NodeId) {
        let graph = &*self.b.graph;
        let is_equal = |&&other: &&NodeId| {
            graph.op(other) == graph.op(load) && graph.inputs(other)[1..] == graph.inputs(load)[1..]
        };
        let equal = self.moved.iter().rev().take(MAX_SEARCH).find(is_equal).copied();
        let copy = equal.unwrap_or_else(|| self.copy_before(load));
        self.b.graph.splice_out(load, copy);
    }

    /// An element whose check other tests have settled is pinned where that stood. A new check before the loop frees it.
    fn check_again(&mut self, load: NodeId, block: BlockId) -> bool {
        let [array, index] = [slot::BASE, slot::INDEX].map(|slot| self.b.graph.input(load, slot));
        let is_sure = index != NodeId::NONE && self.entry.the_loop.always_passes(block);
        let trap = self.entry.bet(self.b, Reason::LoopInvariant, LEAST_TRIPS_FOR_RANGES).filter(|_| is_sure);
        let Some(trap) = trap.filter(|_| self.b.graph.spend_fuel("hoisted guard", load)) else { return false };
        let guard = self.entry.check(self.b, |b| {
            let length = b.pure(Op::ArrayLength, &[array]);
            let exists = b.compare(Cond::Below, index, length);
            b.guard(exists, true, trap)
        });
        self.moved.push(guard);
        self.b.graph.set_input(load, PIN, guard);
        true
    }

    fn copy_before(&mut self, load: NodeId) -> NodeId {
        let copy = self.entry.insert(self.b, |b| {
            let inputs = [&[b.control], &b.graph.inputs(load)[1..]].concat();
            b.control = b.graph.clone_with(load, &inputs);
            b.control
        });
        self.moved.push(copy);
        copy
    }

    fn guard(&mut self, guard: NodeId, block: BlockId) {
        let (graph, the_loop) = (&*self.b.graph, self.entry.the_loop);
        let is_steady =
            |test: &Test| graph.integer(test.condition).is_none() && the_loop.is_invariant(graph, test.condition);
        let Some(test) = Test::passed_at(graph, guard).filter(is_steady) else { return };
        let trap = match the_loop.always_passes(block) {
            true => self.entry.bet(self.b, Reason::LoopInvariant, LEAST_TRIPS),
            false => is_likely(graph, the_loop, block)
                .then(|| self.entry.bet(self.b, Reason::LoopLikely, LEAST_TRIPS_FOR_RANGES))
                .flatten(),
        };
        let Some(trap) = trap.filter(|_| self.b.graph.spend_fuel("hoisted guard", guard)) else { return };
        self.report.decide(Site::of(self.b.graph, guard), "hoisted", "its condition is the same in every round");
        let copy = self.entry.check(self.b, |b| b.guard(test.condition, test.truth, trap));
        move_dependents(self.b.graph, self.b.world, guard, copy, test.condition, test.truth);
        test.settle(self.b, true);
        self.moved.push(copy);
    }

    /// A loop that steps by one until it meets its limit is counted, if it starts on the right side of that.
    fn order_inequalities(&mut self) {
        let the_loop = self.entry.the_loop;
        for test in the_loop.spine_tests(self.b.graph) {
            let graph = &*self.b.graph;
            let is_inequality = !test.is_guard() && !test.truth && graph.op(test.condition) == Op::Cmp(Cond::Eq);
            let counted = (0..2).filter(|_| is_inequality).find_map(|side| {
                let (induction, offset) = Counter::compared(graph, the_loop, test.condition, side)?;
                let stride = induction.constant_stride(graph).filter(|stride| matches!(stride, 1 | -1))?;
                Some((graph.input(induction.phi, slot::ENTRY), offset, stride, side))
            });
            let Some((start, offset, stride, side)) = counted else { continue };
            let [value, limit] = [side, 1 - side].map(|slot| graph.input(test.condition, slot));
            let is_before = |b: &mut Builder<'_>, x: NodeId, y: NodeId| {
                b.pure(Op::Cmp(Cond::Lt), &if stride == 1 { [x, y] } else { [y, x] })
            };
            let trap = self.entry.bet(self.b, Reason::LoopCounter, LEAST_TRIPS_FOR_RANGES);
            let Some(trap) = trap.filter(|_| self.b.graph.spend_fuel("ordered test", test.tester)) else { return };
            let guard = self.entry.check(self.b, |b| {
                let first = b.with_constant(Op::Add, start, offset);
                let is_past = is_before(b, limit, first);
                b.guard(is_past, false, trap)
            });
            self.moved.push(guard);
            let passes = is_before(self.b, value, limit);
            test.replace(self.b, passes);
        }
    }

    /// Loads the cells that the loop stores before it, so that forwarding knows them there. Says whether there are any.
    fn preload(&mut self) -> bool {
        let (graph, the_loop) = (&*self.b.graph, self.entry.the_loop);
        let mut loads = std::mem::take(&mut self.rereads);
        loads.retain(|&load| {
            let mut stores = the_loop.nodes().iter().filter(|&&node| matches!(graph.op(node), Op::Store(_)));
            the_loop.is_innermost() && stores.any(|&store| Cell::of(graph, store) == Cell::of(graph, load))
        });
        loads.retain(|&load| self.b.graph.spend_fuel("preload", load));
        for &load in &loads {
            let copy = self.copy_before(load);
            self.report.decide(Site::of(self.b.graph, copy), "preloaded", "the loop reads what it has stored");
        }
        !loads.is_empty()
    }
}
