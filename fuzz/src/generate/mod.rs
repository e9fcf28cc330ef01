//! Turns a seed into a program that ends.

mod inputs;
mod leaves;
mod site;

use std::cell::{Cell, RefCell};
use std::ops::RangeBounds;

use fastrand::Rng;

pub(crate) use self::leaves::{MIN_LENGTH, round};
pub(crate) use self::site::{Callee, Site};
use crate::shapes::{FAMILIES, Shape};
use crate::tree::types::Ty::{self, *};
use crate::tree::types::{CELL, OBJECT, PRIMITIVES, SHAPE};
use crate::tree::{Method, Program};

/// About how many nodes one call of a method from `round` evaluates.
const WORK_PER_CALL: i64 = 2500;
/// A few programs have arrays and loops this long, which is past a strip of a strip-mined loop.
const LONG_LENGTH: i64 = 1100;

/// What a seed has chosen for the whole program, and the methods made so far.
pub struct Plan {
    random: RefCell<Rng>,
    families: Vec<&'static str>,
    /// The shapes that are turned on, with their weights.
    shapes: Vec<(&'static Shape, i64)>,
    /// The types of variables. One that is listed twice is twice as likely.
    types: Vec<Ty>,
    /// The length of the longest arrays.
    pub length: i64,
    /// How many classes of `Shape` the inputs come to have.
    pub receivers: i64,
    /// One in this many operations that could throw is left unprotected.
    hazard_odds: i64,
    depth: i64,
    fields: RefCell<Vec<(&'static str, String, Ty)>>,
    methods: RefCell<Vec<Method>>,
    callees: RefCell<Vec<Callee>>,
    method_count: Cell<usize>,
    labels: Cell<usize>,
}

/// The names of the families of shapes.
pub fn families() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().map(|family| family.name)
}

/// Whether programs with these families can run only on HotSpot.
pub fn needs_hotspot(required: &[String]) -> bool {
    FAMILIES.iter().any(|family| family.needs_hotspot && required.iter().any(|name| name == family.name))
}

/// The program for this seed. Each seed turns on some of the families, and those in `required`.
pub fn generate(seed: u64, required: &[String]) -> Program {
    let plan = Plan::new(seed, required);
    let roots = Vec::from_iter((0..plan.pick(&[1, 1, 1, 2])).map(|_| {
        let mut parameters = vec![Int, Int];
        parameters.extend((0..plan.between(2..7)).map(|_| plan.pick(&plan.types)));
        plan.define(
            "test",
            &parameters,
            Long,
            WORK_PER_CALL.max(plan.length * 30),
            plan.pick(&[20, 30, 45, 60, 90, 160]),
            |s| s.usual_body(),
        )
    }));
    plan.define_driver(&roots);
    let mut program = Program { fields: plan.fields.take(), methods: plan.methods.take() };
    program.prune();
    program
}

impl Plan {
    fn new(seed: u64, required: &[String]) -> Plan {
        let mut random = Rng::with_seed(seed).fork();
        let share = random.u32(15..60);
        let families = Vec::from_iter(FAMILIES.iter().filter(|family| {
            let is_drawn = !family.needs_hotspot && random.u32(..100) < share;
            is_drawn || family.is_basic || required.iter().any(|name| name == family.name)
        }));
        let shapes = families.iter().flat_map(|family| family.shapes.iter().map(|shape| (shape, family.shapes.len())));
        // A family's only shape is never left out.
        let mut factor = |siblings: usize| [0, 1, 1, 2, 2, 6][random.usize(usize::from(siblings == 1)..6)];
        let shapes = shapes.map(|(shape, siblings)| (shape, shape.weight * factor(siblings))).collect();
        let mut plan = Plan {
            random: RefCell::new(random),
            families: families.iter().map(|family| family.name).collect(),
            shapes,
            types: Vec::new(),
            length: 0,
            receivers: 0,
            hazard_odds: 0,
            depth: 0,
            fields: RefCell::default(),
            methods: RefCell::default(),
            callees: RefCell::default(),
            method_count: Cell::new(0),
            labels: Cell::new(0),
        };
        plan.length = if plan.one_in(40) { LONG_LENGTH } else { plan.pick(&[9, 20, 37, 37, 70, 70, 135]) };
        plan.receivers = plan.between(1..=6);
        plan.hazard_odds = if plan.has("exceptions") { plan.pick(&[5, 15, 40]) } else { plan.pick(&[40, 1000]) };
        plan.depth = plan.pick(&[2, 2, 3, 3, 4]);
        plan.types = plan.choose_types();
        plan
    }

    /// Few types, so that variables and accesses meet each other often.
    fn choose_types(&self) -> Vec<Ty> {
        let mut primitives = vec![Int, self.pick(&[Int, Long, Long])];
        primitives.extend((0..self.between(0..3)).map(|_| self.pick(&PRIMITIVES)));
        let mut types = primitives.clone();
        if self.has("memory") || self.has("array_loops") || self.has("intrinsics") {
            let last = primitives[primitives.len() - 1];
            types.extend([last, self.pick(&primitives)].into_iter().filter_map(Ty::array));
        }
        if self.has("memory") || self.has("objects") || self.has("locks") {
            types.extend([CELL, self.pick(&[CELL, CELL, OBJECT, Array(&CELL), Array(&OBJECT)])]);
        }
        types.extend(self.has("boxes").then(|| self.pick(&primitives).boxed()));
        types.extend(self.has("dispatch").then_some(SHAPE));
        types.extend(self.has("type_tests").then_some(OBJECT));
        types
    }

    /// Whether a family is turned on.
    pub fn has(&self, family: &str) -> bool {
        debug_assert!(families().any(|name| name == family));
        self.families.contains(&family)
    }

    pub fn between(&self, range: impl RangeBounds<i64>) -> i64 {
        self.random.borrow_mut().i64(range)
    }

    pub fn one_in(&self, odds: i64) -> bool {
        self.between(0..odds) == 0
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.random.borrow_mut().usize(..choices.len())].clone()
    }

    pub fn pick_from<T>(&self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        self.random.borrow_mut().choice(Vec::from_iter(choices))
    }

    /// One of the program's types that `fits`.
    pub fn ty(&self, fits: impl Fn(Ty) -> bool) -> Option<Ty> {
        self.pick_from(self.types.iter().copied().filter(|&ty| fits(ty)))
    }

    /// Whether to leave an operation unprotected, so that it may throw.
    pub fn dares(&self) -> bool {
        self.one_in(self.hazard_odds)
    }

    /// A number that no other label has.
    pub fn unique(&self) -> usize {
        self.labels.replace(self.labels.get() + 1)
    }
}
