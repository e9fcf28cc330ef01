//! Gives a load the value that an earlier load or store has seen in its cell, through merges and round loops.

use smallvec::SmallVec;

use super::Cell;
use crate::analysis::{AliasSet, BlockId, Cfg, MemoryEffects, Writes};
use crate::host::{JavaKind, Kind};
use crate::ir::{Builder, Location, NodeId, Op, Type, slot};

/// The most cells that are remembered at once. The oldest makes room.
const MAX_CELLS: usize = 48;
/// The most new objects whose zeros are known at one place.
const MAX_FRESH: usize = 4;
/// The most merges through which one value is followed.
const MAX_MERGES: u32 = 6;
/// How many nodes of a loop are searched for a store.
const MAX_SEARCH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Value(NodeId),
    /// An index into [`Forwarding::merged`].
    Merged(usize),
}

/// A cell whose content depends on the path into a merge. Its phi is made only if a load wants it.
struct Merged {
    merge: NodeId,
    /// For a loop, only that of the entry.
    paths: SmallVec<Content, 2>,
    depth: u32,
    phi: Option<NodeId>,
}

#[derive(Clone, Default)]
struct Known {
    /// Each with its object as the access had it, with its casts, if that is the same on every path.
    cells: Vec<(Cell, Content, Option<NodeId>)>,
    /// New objects, with the alias classes in which they are still all zeros, but for their known cells.
    fresh: SmallVec<(NodeId, AliasSet), MAX_FRESH>,
}

struct Forwarding<'b, 'a> {
    b: &'b mut Builder<'a>,
    cfg: &'b Cfg,
    effects: MemoryEffects,
    merged: Vec<Merged>,
    /// The cells of loops that get a phi if one is wanted: header, cell, index into `merged`, and its object.
    carried: Vec<(BlockId, Cell, usize, NodeId)>,
    /// The loads and stores that are not needed. They go last, since blocks and cells name them.
    needless: Vec<NodeId>,
}

/// Removes loads whose value is known, and stores of the value that is there already.
pub fn forward_loads(b: &mut Builder<'_>) {
    if b.graph.nodes().filter(|&node| Cell::of(b.graph, node).is_some()).nth(1).is_none()
        && b.graph.macro_nodes().is_empty()
    {
        return;
    }
    let cfg = Cfg::of(b.graph);
    let effects = MemoryEffects::new(b.graph, &cfg);
    let mut pass = Forwarding { b, cfg: &cfg, effects, merged: Vec::new(), carried: Vec::new(), needless: Vec::new() };
    let mut at_end: Vec<Known> = Vec::with_capacity(cfg.blocks().len());
    for block in cfg.blocks() {
        let mut known = match *cfg.forward_predecessors(block) {
            [] => Known::default(),
            [only] if cfg[only].successors.len() == 1 => std::mem::take(&mut at_end[only.index()]),
            [only] => at_end[only.index()].clone(),
            ref paths => {
                pass.merge(block, paths.iter().map(|path| std::mem::take(&mut at_end[path.index()])).collect())
            }
        };
        if cfg.is_loop_header(block) {
            pass.enter_loop(block, &mut known);
        }
        cfg.fixed_nodes(block).iter().for_each(|&node| pass.step(node, &mut known));
        at_end.push(known);
    }
    pass.close_loops(&at_end);
    let Forwarding { b, needless, .. } = pass;
    needless.into_iter().for_each(|node| b.graph.splice_out(node, NodeId::NONE));
}

impl Known {
    fn find(&self, cell: &Cell) -> Option<Content> {
        self.cells.iter().rfind(|(other, ..)| other == cell).map(|&(_, content, _)| content)
    }
}

impl Forwarding<'_, '_> {
    fn class_of(&mut self, cell: &Cell) -> AliasSet {
        1 << self.effects.bit(cell.access.location)
    }

    fn step(&mut self, node: NodeId, known: &mut Known) {
        let op = self.b.graph.op(node);
        let Some(cell) = Cell::of(self.b.graph, node) else {
            match Writes::of(self.b.graph, node) {
                Writes::Nothing if matches!(op, Op::Allocate(_)) && known.fresh.len() < MAX_FRESH => {
                    known.fresh.push((node, AliasSet::MAX));
                }
                // What hosts write into a new object in their own way is not seen here.
                Writes::Nothing if matches!(op, Op::Store(_) | Op::Sequence(_) | Op::CallHelper(_)) => {
                    known.fresh.clear()
                }
                Writes::Nothing => {}
                Writes::Only(location) => {
                    known.cells.retain(|(cell, ..)| cell.access.location != location);
                    known.fresh.clear();
                }
                Writes::Everything => *known = Known::default(),
            }
            return;
        };
        self.b.graph.position = self.b.graph.position_of(node);
        let class = self.class_of(&cell);
        let is_zero = known.fresh.iter().any(|&(object, classes)| object == cell.object && classes & class != 0)
            && !known.cells.iter().any(|(other, ..)| other.may_overlap(&cell, self.b.graph));
        let content =
            known.find(&cell).or_else(|| is_zero.then(|| Content::Value(self.b.zero(cell.access.value_kind()))));
        let value = match (op, content) {
            (Op::Load(_), Some(content)) if self.b.graph.spend_fuel("forwarded load", node) => {
                let value = self.value(content);
                return self.replace_load(node, value);
            }
            (Op::Load(_), _) => node,
            _ => {
                let stored = self.b.graph.input(node, slot::STORED);
                let is_there = |value: NodeId| self.b.graph.uncast(value) == self.b.graph.uncast(stored);
                if matches!(content, Some(Content::Value(value)) if is_there(value))
                    && self.b.graph.spend_fuel("repeated store", node)
                {
                    return self.needless.push(node);
                }
                let count = known.cells.len();
                known.cells.retain(|(other, ..)| !other.may_overlap(&cell, self.b.graph));
                let has_lost_cells = known.cells.len() + usize::from(content.is_some() && !is_zero) < count;
                for (object, classes) in &mut known.fresh {
                    if super::may_be_same(self.b.graph, *object, cell.object)
                        && (*object != cell.object || has_lost_cells)
                    {
                        *classes &= !class;
                    }
                }
                if cell.access.kind == JavaKind::Reference { stored } else { self.b.narrowed(stored, cell.access.kind) }
            }
        };
        if known.cells.len() == MAX_CELLS {
            known.cells.remove(0);
            known.fresh.clear();
        }
        known.cells.push((cell, Content::Value(value), Some(self.b.graph.input(node, slot::BASE))));
    }

    fn replace_load(&mut self, load: NodeId, value: NodeId) {
        // What the load's own place says of the value holds only from there on.
        self.b.control = self.b.graph.input(load, slot::CONTROL);
        let ty = *self.b.graph.ty(load);
        let value = if ty.kind() == Some(Kind::Ref) { self.b.cast(value, ty) } else { value };
        self.b.control = NodeId::NONE;
        self.b.graph.redirect_uses(load, value, |graph, edge| graph.role(edge) == crate::ir::Role::Value);
        self.needless.push(load);
    }

    fn value(&mut self, content: Content) -> NodeId {
        let index = match content {
            Content::Value(value) => return value,
            Content::Merged(index) => index,
        };
        if let Some(phi) = self.merged[index].phi {
            return phi;
        }
        let (merge, paths) = (self.merged[index].merge, self.merged[index].paths.clone());
        let mut inputs: SmallVec<_, 4> =
            [merge].into_iter().chain(paths.into_iter().map(|path| self.value(path))).collect();
        let kind = self.b.graph.kind(inputs[1]);
        let phi = if self.b.graph.op(merge) == Op::Loop {
            inputs.push(NodeId::NONE);
            self.b.graph.add(Op::Phi(kind), &inputs, Type::any(kind))
        } else {
            self.b.pure(Op::Phi(kind), &inputs)
        };
        *self.merged[index].phi.insert(phi)
    }

    /// `None` if the value would come through too many merges.
    fn defer(&mut self, merge: NodeId, paths: SmallVec<Content, 2>) -> Option<usize> {
        let depth_of = |path: &Content| if let Content::Merged(index) = *path { self.merged[index].depth } else { 0 };
        let depth = paths.iter().map(depth_of).max().filter(|&depth| depth < MAX_MERGES)? + 1;
        self.merged.push(Merged { merge, paths, depth, phi: None });
        Some(self.merged.len() - 1)
    }

    fn merge(&mut self, block: BlockId, mut paths: Vec<Known>) -> Known {
        let mut known = paths.remove(0);
        let counts: usize = paths.iter().map(|path| path.cells.len()).sum::<usize>() + known.cells.len();
        known.cells.retain_mut(|(cell, content, object)| {
            *object = object.filter(|&own| {
                paths.iter().all(|path| path.cells.iter().any(|entry| entry.0 == *cell && entry.2 == Some(own)))
            });
            let others = paths.iter().map(|path| path.find(cell));
            let Some(all) = [Some(*content)].into_iter().chain(others).collect::<Option<SmallVec<_, 2>>>() else {
                return false;
            };
            all.iter().all(|other| other == content)
                || self.defer(self.cfg[block].head, all).map(|index| *content = Content::Merged(index)).is_some()
        });
        // A cell that is forgotten may be one that is no longer zero.
        let is_complete = counts == known.cells.len() * (paths.len() + 1);
        known.fresh.retain(|entry| is_complete && paths.iter().all(|path| path.fresh.contains(entry)));
        known
    }

    /// Forgets what the loop may write. A cell that it writes itself, with no call in it, is carried round instead.
    fn enter_loop(&mut self, header: BlockId, known: &mut Known) {
        let written = self.effects.since_dominator(header);
        known.fresh.clear();
        known.cells.retain_mut(|(cell, content, object)| {
            if self.class_of(cell) & written == 0 {
                return true;
            }
            let Some(object) = *object else { return false };
            let can_carry = written != AliasSet::MAX && self.is_worth_carrying(header, cell);
            let index = can_carry.then(|| self.defer(self.cfg[header].head, SmallVec::from([*content]))).flatten();
            index
                .inspect(|&index| {
                    *content = Content::Merged(index);
                    self.carried.push((header, *cell, index, object));
                })
                .is_some()
        });
    }

    /// An element that the loop does not store itself would only be loaded a round early.
    fn is_worth_carrying(&self, header: BlockId, cell: &Cell) -> bool {
        let graph = &*self.b.graph;
        let stores_it = |&node: &NodeId| matches!(graph.op(node), Op::Store(_)) && Cell::of(graph, node) == Some(*cell);
        matches!(cell.access.location, Location::Field(_))
            || self.cfg.loop_nodes(header).iter().take(MAX_SEARCH).any(stores_it)
    }

    /// Gives each carried phi the value at its back edge, which is loaded there if it is not known.
    fn close_loops(&mut self, at_end: &[Known]) {
        let is_open = |this: &Self, index: usize| {
            this.merged[index].phi.filter(|&phi| this.b.graph.input(phi, slot::BACK) == NodeId::NONE)
        };
        let mut carried = std::mem::take(&mut self.carried);
        // One phi's value can be another that nothing had wanted before.
        loop {
            let (open, rest): (Vec<_>, _) =
                carried.into_iter().partition(|&(_, _, index, _)| is_open(self, index).is_some());
            if open.is_empty() {
                return;
            }
            for (header, cell, index, object) in open {
                let (phi, back) = (self.value(Content::Merged(index)), self.cfg[header].predecessors[1]);
                let value = at_end[back.index()].find(&cell).map(|content| self.value(content)).unwrap_or_else(|| {
                    let end = self.b.graph.input(self.cfg[header].head, slot::BACK);
                    self.b.insert_after(end, |b| {
                        let index = cell.build_index(b);
                        b.load(cell.access, object, index)
                    })
                });
                self.b.graph.set_input(phi, slot::BACK, value);
            }
            carried = rest;
        }
    }
}
