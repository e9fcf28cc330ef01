//! Partial escape analysis (Stadler et al., 2014): an object is allocated only on the paths where it escapes.
//!
//! One walk over the schedule keeps each new object *virtual*, as the values of its fields, and rewrites the graph as
//! it goes. An object is named by its allocation, and whatever stands for it is replaced by that name. The walk assumes
//! the best of loops and locks. If that was wrong, it starts again on a copy of the graph and knows better.

mod hopeless;
mod liveness;
mod merges;
mod objects;
mod snapshots;
mod steps;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{BlockId, Cfg, Schedule};
use crate::host::Position;
use crate::ir::{Builder, NodeId, Stage};
use crate::report::{Report, Site, Subject};
use liveness::Liveness;
use merges::Carried;
use objects::{Layout, Objects};

/// After so many walks the graph is left as it was.
const MAX_WALKS: usize = 12;

/// What a walk has found out about an object, too late for itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lesson {
    /// It cannot be virtual at all.
    Never,
    /// It escapes while it is locked.
    RealWhenLocked,
    /// It cannot stay virtual round this loop.
    RealInLoop(NodeId),
}

/// An object that has been virtual.
struct Tracked {
    layout: Layout,
    liveness: Liveness,
    /// Where it is allocated after all, and why.
    escapes: Vec<(Position, &'static str)>,
}

struct Walk<'w, 'a> {
    b: &'w mut Builder<'a>,
    cfg: &'w Cfg,
    schedule: &'w Schedule,
    lessons: &'w mut FxHashSet<(NodeId, Lesson)>,
    tracked: FxHashMap<NodeId, Tracked>,
    block: BlockId,
    /// The first node that was made after the head of `block`.
    first_new: NodeId,
    path: Path,
    /// For each open loop, the innermost last, what its header has assumed.
    loops: Vec<Carried>,
    /// The descriptions of states and objects that are right for `path`.
    snapshots: FxHashMap<NodeId, NodeId>,
    /// The fixed nodes that are not needed. They go last, since blocks and objects name them.
    needless: Vec<NodeId>,
}

/// What holds at one place.
#[derive(Clone)]
struct Path {
    objects: Objects,
    /// The last fixed node so far, after which allocations are put.
    control: NodeId,
    /// The node whose state such an allocation would take, if there is a valid one.
    holder: Option<NodeId>,
    /// Whether this may be within a host's code, which holds addresses and must not meet a safepoint.
    is_raw: bool,
}

/// Replaces objects by their fields wherever they have not escaped, and says whether any allocation went or moved.
pub fn analyze_escapes(b: &mut Builder<'_>, report: &mut Report) -> bool {
    let mut candidates: Vec<_> =
        b.graph.macro_nodes().iter().copied().filter(|&node| Layout::of(b, node).is_some()).collect();
    if candidates.is_empty() || b.graph.stage != Stage::Parsed || b.graph.has_floating_loads() {
        return false;
    }
    candidates.sort_unstable();
    let cfg = Cfg::of(b.graph);
    let hopeless = hopeless::find_hopeless(b.graph, &cfg, &candidates, report);
    if hopeless.len() == candidates.len() {
        return false;
    }
    let (schedule, original) = (Schedule::new(b.graph, &cfg), b.graph.clone());
    let mut lessons: FxHashSet<_> = hopeless.into_iter().map(|node| (node, Lesson::Never)).collect();
    for _ in 0..MAX_WALKS {
        let known = lessons.len();
        let mut walk = Walk {
            b,
            cfg: &cfg,
            schedule: &schedule,
            lessons: &mut lessons,
            tracked: FxHashMap::default(),
            block: BlockId::ENTRY,
            first_new: NodeId::NONE,
            path: Path { objects: Objects::default(), control: NodeId::START, holder: None, is_raw: false },
            loops: Vec::new(),
            snapshots: FxHashMap::default(),
            needless: Vec::new(),
        };
        walk.run();
        if walk.lessons.len() == known {
            return walk.finish(report);
        }
        b.graph.clone_from(&original);
    }
    false
}

impl Walk<'_, '_> {
    fn run(&mut self) {
        let (cfg, schedule) = (self.cfg, self.schedule);
        let mut at_end: Vec<Path> = Vec::with_capacity(cfg.blocks().len());
        for block in cfg.blocks() {
            self.block = block;
            self.snapshots.clear();
            let mut take = |from: &BlockId| {
                let path = &mut at_end[from.index()];
                let is_last_use = cfg[*from].successors.iter().all(|&other| other <= block);
                let objects = if is_last_use { std::mem::take(&mut path.objects) } else { path.objects.clone() };
                Path { objects, ..*path }
            };
            match cfg.forward_predecessors(block) {
                [] => {}
                [only] if cfg.is_loop_header(block) => self.enter_loop(take(only)),
                [only] if !self.b.graph.op(cfg[block].head).is_merge() => {
                    self.path = take(only);
                    self.forget_dead_objects();
                }
                paths => self.merge(paths.iter().map(take).collect()),
            }
            self.first_new = self.b.graph.next_id();
            schedule.nodes(block).iter().for_each(|&node| self.step(node));
            if cfg[block].successors.first().is_some_and(|&next| next <= block) {
                self.close_loop(cfg[block].successors[0]);
            }
            at_end.push(Path { objects: std::mem::take(&mut self.path.objects), ..self.path });
        }
    }

    fn finish(self, report: &mut Report) -> bool {
        let mut tracked: Vec<_> = self.tracked.into_iter().collect();
        tracked.sort_unstable_by_key(|&(name, _)| name);
        for (name, Tracked { escapes, .. }) in &tracked {
            let site = Site::of(self.b.graph, *name);
            if escapes.is_empty() {
                report.decide(site, "eliminated", "the object does not escape");
            }
            escapes.iter().for_each(|&(place, why)| report.decide(site.about(Subject::Place(place)), "escapes", why));
        }
        self.needless.into_iter().for_each(|node| self.b.graph.splice_out(node, NodeId::NONE));
        self.b.graph.remove_unused();
        !tracked.is_empty()
    }
}
