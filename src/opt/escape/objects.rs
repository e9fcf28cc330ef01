//! Virtual objects, and how they become real.

use std::collections::BTreeMap;
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Lesson, Path, Tracked, Walk};
use crate::host::{BoxCache, ClassId, JavaKind, Position};
use crate::ir::{Access, Boxed, Builder, CallId, Location, NodeId, Op, slot};

/// The most fields or elements of a virtual object, and the most objects that one path keeps track of.
const MAX_FIELDS: usize = 32;
const MAX_OBJECTS: usize = 100;
/// An object that would be allocated in more places than this stays where it is.
const MAX_ESCAPES: usize = 6;

/// By name, in an order that is the same in every run.
pub(super) type Objects = BTreeMap<NodeId, Object>;

#[derive(Clone)]
pub(super) enum Object {
    Virtual(Rc<Virtual>),
    Real(NodeId),
}

#[derive(Clone)]
pub(super) struct Virtual {
    /// Each a value, or the name of another object.
    pub fields: SmallVec<NodeId, 4>,
    pub locks: u32,
}

/// What an object consists of.
#[derive(Clone)]
pub(super) struct Layout {
    pub class: ClassId,
    pub cells: Rc<[Access]>,
    pub is_array: bool,
    /// For a box, the call that makes it.
    pub boxing: Option<CallId>,
    /// For the box of a vector, whose one cell is that vector.
    pub vector: Option<Boxed>,
}

impl Layout {
    /// `None` unless `node` makes an object that can be virtual.
    pub fn of(b: &Builder<'_>, node: NodeId) -> Option<Self> {
        let (graph, world) = (&*b.graph, b.world);
        let field = |&field: &_| Access::field(field, world.field(field).kind);
        let layout = match graph.op(node) {
            Op::Allocate(class) => match world.class(class).shape.element_kind() {
                Some(kind) => {
                    let length = usize::try_from(graph.integer(graph.input(node, slot::BASE))?).ok()?;
                    let cells = std::iter::repeat_n(Access::element(kind), length.min(MAX_FIELDS + 1)).collect();
                    Self { class, cells, is_array: true, boxing: None, vector: None }
                }
                None => {
                    let cells = world.instance_fields(class)?.iter().map(field).collect();
                    Self { class, cells, is_array: false, boxing: None, vector: None }
                }
            },
            Op::Call(call) | Op::Box(call) if graph.is_macro(node) => {
                let info = graph[call].boxing.filter(|info| info.cache != BoxCache::Unknown)?;
                let (class, cells) = (world.method(graph[call].target).holder, Rc::new([field(&info.value)]));
                Self { class, cells, is_array: false, boxing: Some(call), vector: None }
            }
            Op::VectorBox(boxed) => {
                world.primitive_array_class(boxed.element())?;
                let cells = Rc::new([Access { lanes: boxed.lanes.count, ..Access::immutable(boxed.lanes.element, 0) }]);
                Self { class: boxed.class, cells, is_array: false, boxing: None, vector: Some(boxed) }
            }
            _ => return None,
        };
        (layout.cells.len() <= MAX_FIELDS).then_some(layout)
    }

    /// Whether it is a box, whose one cell is the last input of its node and never changes.
    pub fn is_box(&self) -> bool {
        self.boxing.is_some() || self.vector.is_some()
    }

    /// Whether one object can stand for either.
    pub fn matches(&self, other: &Self) -> bool {
        let shape = |layout: &Self| (layout.class, layout.cells.len(), layout.boxing.is_some(), layout.vector);
        shape(self) == shape(other)
    }

    /// Which field or element an access is to, given its index if that is a constant.
    pub fn place_of(&self, access: Access, index: Option<i64>) -> Option<usize> {
        // No other thread can see the object, so the order of accesses means nothing.
        let access = Access { ordered: false, ..access };
        match access.location {
            Location::Element(_) => {
                usize::try_from(index?).ok().filter(|&place| self.cells.get(place) == Some(&access))
            }
            _ => self.cells.iter().position(|&cell| cell == access),
        }
    }
}

impl Path {
    pub fn virtual_object(&self, name: NodeId) -> Option<&Rc<Virtual>> {
        if let Some(Object::Virtual(object)) = self.objects.get(&name) { Some(object) } else { None }
    }
}

impl Walk<'_, '_> {
    /// Starts to track what `node` makes, if that can be virtual.
    pub(super) fn make_virtual(&mut self, node: NodeId) -> bool {
        let is_allowed = self.path.objects.len() < MAX_OBJECTS && !self.lessons.contains(&(node, Lesson::Never));
        let Some(layout) = Layout::of(self.b, node).filter(|_| is_allowed) else { return false };
        if !self.b.graph.spend_fuel("virtual object", node) {
            return false;
        }
        let fields = match layout.is_box() {
            true => self.b.graph.inputs(node).last().copied().into_iter().collect(),
            false => layout.cells.iter().map(|cell| self.b.zero(cell.value_kind())).collect(),
        };
        self.path.objects.insert(node, Object::Virtual(Rc::new(Virtual { fields, locks: 0 })));
        self.tracked.insert(node, Tracked { layout, liveness: Default::default(), escapes: Vec::new() });
        self.alias(node, node);
        true
    }

    /// The name of the virtual object that `value` is on this path, or else the value to use in its place.
    pub(super) fn resolve(&self, value: NodeId) -> NodeId {
        self.resolve_on(&self.path, value)
    }

    pub(super) fn resolve_on(&self, path: &Path, value: NodeId) -> NodeId {
        let Some(name) = value.get().map(|value| self.b.graph.uncast(value)) else { return value };
        match path.objects.get(&name) {
            Some(Object::Virtual(_)) => name,
            Some(&Object::Real(real)) => real,
            None => {
                assert!(!self.tracked.contains_key(&name), "the object {name:?} is used where it was thought dead");
                value
            }
        }
    }

    pub(super) fn edit(&mut self, name: NodeId) -> &mut Virtual {
        self.snapshots.clear();
        match self.path.objects.get_mut(&name) {
            Some(Object::Virtual(object)) => Rc::make_mut(object),
            _ => unreachable!("{name:?} is not virtual"),
        }
    }

    /// `value` as something that exists at run time, allocating what it takes. `why` says what needs that.
    pub(super) fn real(&mut self, value: NodeId, why: &'static str) -> NodeId {
        let name = self.resolve(value);
        if self.path.virtual_object(name).is_none() {
            return name;
        }
        let (next, position) = (self.b.graph.control_use(self.path.control), self.b.graph.position);
        self.snapshots.clear();
        self.b.control = self.path.control;
        let mut late_stores = Vec::new();
        self.allocate(name, (position, why), &mut Vec::new(), &mut late_stores);
        late_stores.into_iter().for_each(|(name, place, value)| self.initialize(name, place, value));
        self.b.graph.set_input(next.user, next.slot, self.b.control);
        self.path.control = std::mem::replace(&mut self.b.control, NodeId::NONE);
        self.b.graph.position = position;
        self.resolve(name)
    }

    /// Allocates what an object holds and then itself, so that its stores need no barriers. Those that close a cycle
    /// through the objects that are `open` have to wait.
    fn allocate(
        &mut self,
        name: NodeId,
        escape: (Position, &'static str),
        open: &mut Vec<NodeId>,
        late_stores: &mut Vec<(NodeId, usize, NodeId)>,
    ) {
        let Some(object) = self.path.virtual_object(name).filter(|_| !open.contains(&name)).cloned() else { return };
        open.push(name);
        for &field in &object.fields {
            self.allocate(field, (escape.0, "an object that holds it escapes"), open, late_stores);
        }
        open.pop();

        let tracked = self.tracked.get_mut(&name).expect("a tracked object");
        tracked.escapes.push(escape);
        if object.locks > 0 {
            self.lessons.insert((name, Lesson::RealWhenLocked));
        } else if self.path.holder.is_none() || self.path.is_raw || tracked.escapes.len() > MAX_ESCAPES {
            self.lessons.insert((name, Lesson::Never));
        }
        let Layout { class, is_array, boxing, vector, .. } = tracked.layout;
        self.b.graph.position = self.b.graph.position_of(name);
        let number_box = boxing.map(|call| self.b.append(Op::Box(call), &[NodeId::NONE, object.fields[0]]));
        if let Some(real) = number_box.or_else(|| vector.map(|boxed| self.b.box_vector(boxed, object.fields[0]))) {
            self.path.objects.insert(name, Object::Real(real));
            return;
        }
        let length = if is_array { self.b.int(object.fields.len() as i32) } else { NodeId::NONE };
        let real = self.b.append(Op::Allocate(class), &[NodeId::NONE, length]);
        self.path.objects.insert(name, Object::Real(real));
        for (place, &value) in object.fields.iter().enumerate() {
            if open.contains(&value) {
                late_stores.push((name, place, value))
            } else {
                self.initialize(name, place, value)
            }
        }
    }

    fn initialize(&mut self, name: NodeId, place: usize, value: NodeId) {
        let layout = &self.tracked[&name].layout;
        let (cell, index) = (layout.cells[place], layout.is_array.then(|| self.b.int(place as i32)));
        if value != self.b.zero(cell.value_kind()) {
            let (object, value) = (self.resolve(name), self.resolve(value));
            self.b.store(cell, object, index, value);
        }
    }

    /// What a cell holds once `value` is stored there.
    pub(super) fn stored(&mut self, cell: Access, value: NodeId) -> NodeId {
        if cell.kind == JavaKind::Reference { self.resolve(value) } else { self.b.narrowed(value, cell.kind) }
    }
}
