//! Bounds the time that a loop can keep the VM waiting.

use super::Loop;
use super::counters::Counter;
use super::strips::{STRIP_ROUNDS, bound_rounds};
use crate::analysis::{Cfg, Forest};
use crate::ir::{Builder, Op, Stage};
use crate::report::{Report, Site};

/// Puts a poll at the header of each loop that has a path round it without a guaranteed safepoint, unless its
/// rounds can be bounded. Fails on such a loop that has no state.
pub fn place_polls(b: &mut Builder<'_>, report: &mut Report) -> Result<(), String> {
    if b.graph.loops().next().is_none() || b.graph.stage == Stage::LoopsDone {
        return Ok(());
    }
    let cfg = Cfg::of(b.graph);
    let mut polls: Vec<_> = cfg
        .blocks()
        .map(|block| cfg.fixed_nodes(block).iter().any(|&node| b.graph.guaranteed_safepoint(node)))
        .collect();
    // A block's path to its root says whether every way from that header to the block's end polls.
    let mut has_polled = Forest::new(polls.len(), false, |inner, outer| inner || outer);
    // By header: the most rounds that a loop and those in it run without a poll.
    let mut unpolled = vec![0u64; polls.len()];
    // Inner loops come first, so that their polls count for the loops around them.
    for header in cfg.blocks().rev().filter(|&block| cfg.is_loop_header(block)) {
        for block in cfg.own_blocks(header) {
            let on_every_path = cfg.forward_predecessors(block).iter().all(|path| has_polled.root(path.index()).1);
            has_polled.link(block.index(), header.index(), polls[block.index()] || on_every_path);
        }
        let always_polls = polls[header.index()] || has_polled.root(cfg[header].predecessors[1].index()).1;
        let node = cfg[header].head;
        b.graph.position = b.graph.position_of(node);
        if always_polls && b.graph.spend_fuel("no poll", node) {
            report.decide(Site::of(b.graph, node), "no poll", "every path round the loop has a guaranteed safepoint");
            continue;
        }
        let the_loop = Loop::new(&cfg, header);
        let counter = Counter::find_safe(b.graph, the_loop);
        let within: u64 = cfg.own_blocks(header).map(|block| unpolled[block.index()]).sum();
        let rounds = counter.map_or(u64::MAX, |counter| counter.most_rounds(b.graph).saturating_mul(within.max(1)));
        let reason = match counter {
            _ if rounds <= STRIP_ROUNDS => b.graph.spend_fuel("no poll", node).then_some("the loop is short"),
            Some(counter) if the_loop.is_innermost() => bound_rounds(b, the_loop, &counter),
            _ => None,
        };
        if let Some(reason) = reason {
            report.decide(Site::of(b.graph, node), "no poll", reason);
            unpolled[header.index()] = rounds.min(STRIP_ROUNDS);
            continue;
        }
        let state = b.graph.state_of(node).ok_or_else(|| format!("the loop {node:?} has no state for its poll"))?;
        let poll = b.insert_after(node, |b| b.append(Op::Poll, &[state]));
        report.decide(Site::of(b.graph, poll), "poll", "a path round the loop has no guaranteed safepoint");
        polls[header.index()] = true;
    }
    Ok(())
}
