//! Virtual objects at merges and round loops.
//!
//! Objects that meet in a phi or in a field become one, under the name of the first, if nothing could tell them apart.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::objects::{Object, Objects, Virtual};
use super::{Lesson, Path, Walk};
use crate::analysis::BlockId;
use crate::host::Kind;
use crate::ir::{NodeId, Op, Type, slot};
use crate::opt::states::shared;

/// What something is on each path into a merge.
type Tuple = SmallVec<NodeId, 2>;

/// What the header of a loop has assumed.
pub(super) struct Carried {
    /// The virtual objects there, whose fields are phis or other such objects.
    objects: Objects,
    /// Those that are needed under their own names, and so must come round as themselves.
    live: Vec<NodeId>,
    /// Each phi of references, with the object that it was taken to be.
    phis: Vec<(NodeId, Option<NodeId>)>,
}

impl Walk<'_, '_> {
    fn reference_phis(&self) -> Vec<NodeId> {
        let phis = self.schedule.nodes(self.block).iter().copied();
        phis.filter(|&node| self.b.graph.op(node) == Op::Phi(Kind::Ref)).collect()
    }

    pub(super) fn merge(&mut self, mut paths: Vec<Path>) {
        let head = self.cfg[self.block].head;
        let mut objects = Objects::default();
        if paths.iter().any(|path| !path.objects.is_empty()) {
            self.b.graph.position = self.b.graph.position_of(head);
            let phis = self.reference_phis();
            let live: Vec<_> = paths[0].objects.keys().copied().filter(|&name| self.is_live(name)).collect();
            let of_names = live.iter().map(|&name| Tuple::from_iter(std::iter::repeat_n(name, paths.len())));
            let roots: Vec<_> = of_names.chain(phis.iter().map(|&phi| self.b.graph.inputs(phi)[1..].into())).collect();
            let united = loop {
                match self.unite(&paths, &roots) {
                    Ok(united) => break united,
                    Err(clashes) => clashes.into_iter().for_each(|(index, name)| {
                        std::mem::swap(&mut self.path, &mut paths[index]);
                        self.real(name, "it merges with another value");
                        std::mem::swap(&mut self.path, &mut paths[index]);
                    }),
                }
            };
            for members in united {
                let (first, count) = (self.member(&paths, &members, 0), self.tracked[&members[0]].layout.cells.len());
                let fields =
                    (0..count).map(|place| self.joined(&paths, &self.fields_at(&paths, &members, place))).collect();
                objects.insert(members[0], Object::Virtual(Rc::new(Virtual { fields, locks: first.locks })));
            }
            for (&name, tuple) in live.iter().zip(&roots) {
                objects.entry(name).or_insert_with(|| Object::Real(self.joined(&paths, tuple)));
            }
            for (&phi, tuple) in phis.iter().zip(&roots[live.len()..]) {
                let values = self.resolved(&paths, tuple);
                if paths[0].virtual_object(values[0]).is_some() {
                    self.alias(phi, values[0]);
                } else {
                    (1..).zip(values).for_each(|(slot, value)| self.b.graph.set_input(phi, slot, value));
                }
            }
        }
        let holder = shared(paths.iter().map(|path| path.holder)).flatten();
        self.path = Path { objects, control: head, holder, is_raw: paths.iter().any(|path| path.is_raw) };
    }

    fn resolved(&self, paths: &[Path], tuple: &[NodeId]) -> Tuple {
        paths.iter().zip(tuple).map(|(path, &value)| self.resolve_on(path, value)).collect()
    }

    fn member<'p>(&self, paths: &'p [Path], members: &[NodeId], index: usize) -> &'p Virtual {
        paths[index].virtual_object(members[index]).expect("a virtual object")
    }

    fn fields_at(&self, paths: &[Path], members: &[NodeId], place: usize) -> Tuple {
        (0..paths.len()).map(|index| self.member(paths, members, index).fields[place]).collect()
    }

    /// The name of a tuple that was united, or else its phi.
    fn joined(&mut self, paths: &[Path], tuple: &[NodeId]) -> NodeId {
        let values = self.resolved(paths, tuple);
        if paths[0].virtual_object(values[0]).is_some() || shared(values.iter()).is_some() {
            return values[0];
        }
        self.b.pure(Op::Phi(self.b.graph.kind(values[0])), &[&[self.cfg[self.block].head], &values[..]].concat())
    }

    /// The tuples of virtual objects that `roots` lead to, or else the objects that must first be real, by path.
    fn unite(&self, paths: &[Path], roots: &[Tuple]) -> Result<Vec<Tuple>, Vec<(usize, NodeId)>> {
        let (mut pending, mut united, mut clashes) = (roots.to_vec(), Vec::<Tuple>::new(), Vec::new());
        let mut owners = FxHashMap::default();
        while let Some(tuple) = pending.pop() {
            let members = self.resolved(paths, &tuple);
            let is_virtual = |&(index, name): &(usize, NodeId)| paths[index].virtual_object(name).is_some();
            let virtuals = members.iter().copied().enumerate().filter(is_virtual);
            if virtuals.clone().next().is_none()
                || owners.get(&(0, members[0])).is_some_and(|&at| united[at] == members)
            {
                continue;
            }
            let fits = |(index, name): (usize, NodeId)| {
                self.tracked[&name].layout.matches(&self.tracked[&members[0]].layout)
                    && self.member(paths, &members, index).locks == self.member(paths, &members, 0).locks
                    && !owners.contains_key(&(index, name))
            };
            if virtuals.clone().count() < paths.len() || !virtuals.clone().all(fits) {
                clashes.extend(virtuals);
                continue;
            }
            owners.extend(virtuals.map(|member| (member, united.len())));
            let places = 0..self.tracked[&members[0]].layout.cells.len();
            pending.extend(places.map(|place| self.fields_at(paths, &members, place)));
            united.push(members);
        }
        if clashes.is_empty() { Ok(united) } else { Err(clashes) }
    }

    /// Assumes that the objects at the entry come round in the same shape, with any values in their fields.
    pub(super) fn enter_loop(&mut self, entry: Path) {
        let (header, head) = (self.block, self.cfg[self.block].head);
        self.path = entry;
        self.b.graph.position = self.b.graph.position_of(head);
        let (phis, live) = (self.reference_phis(), self.live_names());
        let entering = phis.iter().map(|&phi| self.resolve(self.b.graph.input(phi, slot::ENTRY)));
        let names = self.reachable(entering.chain(live.iter().copied()).collect());
        let inside = header..=self.cfg.loop_blocks(header).next_back().unwrap_or(header);
        let latch = self.cfg[header].predecessors[1];
        for &name in &names {
            let is_passed = |block: &BlockId| inside.contains(block) && self.cfg.dominates(*block, latch);
            if self.lessons.contains(&(name, Lesson::RealInLoop(head)))
                || live.contains(&name) && self.tracked[&name].liveness.passed_in.iter().any(is_passed)
            {
                self.real(name, "it escapes in a loop, or changes its shape there");
            }
        }

        let mut carried = Carried { objects: Objects::default(), live, phis: Vec::new() };
        for phi in phis {
            let value = self.resolve(self.b.graph.input(phi, slot::ENTRY));
            self.b.graph.set_input(phi, slot::ENTRY, value);
            carried.phis.push((phi, self.path.virtual_object(value).map(|_| value)));
        }
        self.path.objects.retain(|name, _| names.binary_search(name).is_ok());
        for &name in &names {
            let Some(object) = self.path.virtual_object(name).cloned() else { continue };
            let cells = self.tracked[&name].layout.cells.clone();
            for (place, cell) in cells.iter().enumerate() {
                let mut value = self.resolve(object.fields[place]);
                if self.path.virtual_object(value).is_none() {
                    let ty = if cell.lanes > 0 {
                        Type::any(cell.value_kind())
                    } else {
                        Type::declared(cell.kind, None, self.b.world)
                    };
                    value = self.b.graph.add(Op::Phi(cell.value_kind()), &[head, value, NodeId::NONE], ty);
                }
                self.edit(name).fields[place] = value;
            }
            carried.objects.insert(name, self.path.objects[&name].clone());
        }
        carried.phis.iter().filter_map(|&(phi, name)| Some((phi, name?))).for_each(|(phi, name)| self.alias(phi, name));
        self.snapshots.clear();
        self.loops.push(carried);
    }

    /// Checks what the header has assumed, and gives its phis their values from the back edge.
    pub(super) fn close_loop(&mut self, header: BlockId) {
        let (head, carried) = (self.cfg[header].head, self.loops.pop().expect("an open loop"));
        self.b.graph.position = self.b.graph.position_of(head);
        let back = |phi: NodeId| self.b.graph.input(phi, slot::BACK);
        let mut values: Vec<_> =
            carried.phis.iter().filter(|(_, name)| name.is_none()).map(|&(phi, _)| (phi, back(phi))).collect();
        let mut pending: Vec<_> = carried.phis.iter().filter_map(|&(phi, name)| Some((name?, back(phi)))).collect();
        pending.extend(carried.live.iter().map(|&name| (name, name)));
        // Each object at the header, and the one that takes its place in the next round.
        let mut successors = Vec::<(NodeId, NodeId)>::new();
        let mut misfits = Vec::new();
        while let Some((name, next)) = pending.pop() {
            let Some(Object::Virtual(assumed)) = carried.objects.get(&name) else { continue };
            let next = self.resolve(next);
            if successors.contains(&(name, next)) {
                continue;
            }
            let found = self.path.virtual_object(next).filter(|found| {
                found.locks == assumed.locks
                    && self.tracked[&next].layout.matches(&self.tracked[&name].layout)
                    && successors.iter().all(|other| other.0 != name && other.1 != next)
            });
            let Some(found) = found else {
                misfits.push(name);
                continue;
            };
            successors.push((name, next));
            for (&before, &after) in assumed.fields.iter().zip(&found.fields) {
                if carried.objects.contains_key(&before) { &mut pending } else { &mut values }.push((before, after));
            }
        }
        for (phi, value) in values {
            let value = self.real(value, "it merges with another value");
            self.b.graph.set_input(phi, slot::BACK, value);
        }
        misfits.extend(successors.iter().filter(|pair| self.path.virtual_object(pair.1).is_none()).map(|pair| pair.0));
        self.lessons.extend(misfits.into_iter().map(|name| (name, Lesson::RealInLoop(head))));
    }
}
