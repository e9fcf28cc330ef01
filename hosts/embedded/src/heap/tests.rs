//! Mutates a random object graph beside a plain model of it, and compares the two.

use std::rc::Rc;

use super::*;
use crate::memory::{FixedSpace, store};

const ID_OFFSET: usize = 8;
const LINKS: [u32; 2] = [16, 24];

struct World {
    heap: Heap,
    roots: RefCell<Vec<Reference>>,
    node_class: u32,
    array_class: u32,
    _classes: FixedSpace,
    _chunk: Rc<[Cell<usize>; 2]>,
}

impl World {
    fn new(limit: usize, compress: bool, collect_every: u32) -> World {
        let classes = FixedSpace::new(4096).unwrap();
        let base = classes.region().start();
        let (reservation, chunk) = (Reservation::new(limit, compress, base).unwrap(), Rc::default());
        // SAFETY: the world keeps the chunk.
        let heap = unsafe { Heap::new(reservation, Rc::as_ref(&chunk), NonZeroU32::new(collect_every)) }.unwrap();
        let element_shift = heap.encoding.reference_size().ilog2() as u8;
        let define = |instance_size| {
            let record = classes.take(size_of::<Shape>()).unwrap();
            let shape = Shape { instance_size, element_shift, holds_references: true, reference_offsets: &LINKS };
            // SAFETY: the record was just taken for a shape.
            unsafe { store(record, shape) };
            (record - base) as u32
        };
        let (node_class, array_class) = (define(32), define(0));
        World { heap, roots: RefCell::new(vec![None; 64]), node_class, array_class, _classes: classes, _chunk: chunk }
    }

    fn visit_roots(&self, visit: &mut dyn FnMut(usize) -> usize) {
        for root in self.roots.borrow_mut().iter_mut() {
            *root = Object::at(visit(address_of(*root)));
        }
    }

    fn array(&self, length: usize) -> Reference {
        let size = self.heap.reference_element(length).next_multiple_of(ALIGNMENT);
        let array = self.heap.allocate(self.array_class, size, &|visit| self.visit_roots(visit))?;
        array.set(LENGTH_OFFSET, length as u32);
        Some(array)
    }

    fn node(&self) -> Reference {
        self.heap.allocate(self.node_class, 32, &|visit| self.visit_roots(visit))
    }

    /// Where a test keeps an object's number, and the offsets of its links.
    fn layout(&self, object: Object) -> (usize, Vec<usize>) {
        if object.class_word() == self.node_class {
            return (ID_OFFSET, LINKS.map(|offset| offset as usize).to_vec());
        }
        let sampled = (0..object.length()).step_by(97).map(|index| self.heap.reference_element(index));
        (LENGTH_OFFSET + 4, sampled.collect())
    }
}

struct Modelled {
    links: Vec<Option<usize>>,
    hash: Option<i32>,
}

fn assert_same(world: &World, model: &[Modelled], model_roots: &[Option<usize>]) {
    let mut seen = FxHashMap::default();
    let mut pending: Vec<_> = world.roots.borrow().iter().copied().zip(model_roots.iter().copied()).collect();
    while let Some((actual, expected)) = pending.pop() {
        assert_eq!(actual.is_some(), expected.is_some());
        let (Some(object), Some(id)) = (actual, expected) else { continue };
        if let Some(earlier) = seen.insert(id, object) {
            assert_eq!(earlier, object, "an object was copied twice");
            continue;
        }
        let (id_offset, links) = world.layout(object);
        assert_eq!(object.get::<u32>(id_offset) as usize, id);
        assert_eq!(object.lock_count() as usize, id % 2);
        assert!(model[id].hash.is_none_or(|hash| hash == world.heap.identity_hash(object)));
        pending
            .extend(links.iter().map(|&link| world.heap.reference(object, link)).zip(model[id].links.iter().copied()));
    }
}

#[test]
fn collections_keep_the_graph_its_locks_and_its_hashes() {
    for (compress, collect_every) in [(true, 0), (false, 0), (true, 3), (false, 1)] {
        let world = World::new(1 << 20, compress, collect_every);
        let mut rng = fastrand::Rng::with_seed(7);
        let (mut model, mut model_roots) = (Vec::new(), vec![None; 64]);
        for id in 0..30_000 {
            let object = match rng.u32(..2000) {
                0 => world.array(20_000),
                1..100 => world.array(rng.usize(1..300)),
                _ => world.node(),
            };
            let object = object.unwrap();
            let (id_offset, links) = world.layout(object);
            object.set(id_offset, id as u32);
            if id % 2 == 1 {
                object.lock();
            }
            let hash = (id % 5 == 0).then(|| world.heap.identity_hash(object));
            model.push(Modelled { links: vec![None; links.len()], hash });

            let mut roots = world.roots.borrow_mut();
            let (replaced, holder, held) = (rng.usize(..64), rng.usize(..64), rng.usize(..64));
            (roots[replaced], model_roots[replaced]) = (Some(object), Some(id));
            if let (Some(object), Some(id)) = (roots[holder], model_roots[holder]) {
                let links = world.layout(object).1;
                let link = rng.usize(..links.len());
                world.heap.set_reference(object, links[link], roots[held]);
                model[id].links[link] = model_roots[held];
            }
            drop(roots);
            if id % 100 == 0 {
                assert_same(&world, &model, &model_roots);
            }
        }
        let (minor, full) = world.heap.collections();
        assert!(minor > full && full > 0, "{minor} minor and {full} full collections");
    }
}

#[test]
fn the_limit_is_exact_and_the_heap_recovers() {
    let world = World::new(1 << 20, true, 0);
    let mut count = 0;
    while let Some(node) = world.node() {
        let previous = world.roots.borrow_mut()[0].replace(node);
        world.heap.set_reference(node, LINKS[0] as usize, previous);
        count += 1;
    }
    assert_eq!(count, (1 << 20) / 32);
    assert!(world.heap.with_reserve(|| world.node()).is_some());
    world.roots.borrow_mut()[0] = None;
    assert!(world.array(200_000).is_some());
    assert!(world.array(300_000).is_none());
}
