//! The methods that stay interpreted: they fill the static fields, call the tests, and sum up what those did.

use super::{Callee, MIN_LENGTH, Plan, round};
use crate::tree::Relation::*;
use crate::tree::build::*;
use crate::tree::types::Ty::{self, *};
use crate::tree::types::{CELL, OBJECT, SHAPE, THROWABLE};
use crate::tree::{HARNESS, Local, Method, Node};

const INDEX: Local = Local { id: 0, ty: Int };
const CAUGHT: Local = Local { id: 1, ty: THROWABLE };
/// Arrays of references are short, since summing them up is slow.
const REFERENCES: i64 = 6;

fn mix(value: Node) -> Node {
    call_static(HARNESS, "mix", Void, [value])
}

fn choice(bound: Node) -> Node {
    call_static(HARNESS, "choice", Int, [bound])
}

impl Plan {
    /// Adds `<clinit>` and `round`.
    pub(super) fn define_driver(&self, tests: &[Callee]) {
        let calls = Vec::from_iter(tests.iter().map(|test| {
            let call = test.call(test.parameters.iter().map(|&ty| self.argument(ty)).collect());
            attempt(mix(call), "any", CAUGHT, mix(call_static(HARNESS, "kindOf", Int, [CAUGHT.get()]).to(Long)))
        }));
        let mut setup = vec![call_static(HARNESS, "seed", Void, [constant(Long, self.between(..))])];
        let (mut refills, mut sums) = (Vec::new(), Vec::new());
        let fields = self.fields.borrow().clone();
        for (_, name, ty) in fields {
            let field = Place::global(crate::tree::PROGRAM, &name, ty);
            let (fill, refill) = self.fill(&field);
            setup.push(fill);
            refills.push(when((round() & self.pick(&[1, 3, 15])).compare(Eq, 0), refill));
            sums.push(mix(match ty {
                Array(element) if element.is_primitive() => {
                    call_static(Class("java/util/Arrays"), "hashCode", Int, [field.get()]).to(Long)
                }
                _ if ty.is_reference() => call_static(CELL, "digest", Long, [field.get().to(OBJECT), int(1).rigid()]),
                _ => field.get().bits(),
            }));
        }
        for (name, flags, body) in [("<clinit>", "static", setup), ("round", "final", [refills, calls, sums].concat())]
        {
            let method =
                Method { name: name.into(), flags, parameters: Vec::new(), body: block(body), result: block([]) };
            self.methods.borrow_mut().push(method);
        }
    }

    /// Two arguments of one reference type are the same object in some rounds.
    fn argument(&self, ty: Ty) -> Node {
        if ty.is_primitive() || ty == SHAPE || ty.is_box() {
            return self.input(ty);
        }
        let test = if self.one_in(2) { self.late() } else { choice(int(3)).compare(Eq, 0) };
        choose(test, self.global(ty).get(), self.global(ty).get())
    }

    /// Statements that give a field its first value, and a later one.
    fn fill(&self, field: &Place) -> (Node, Node) {
        let Some(element) = field.ty.element() else {
            let odds = if field.ty == CELL { 8 } else { 1 };
            let set = field.set(self.input(field.ty));
            return (set.clone(), when(choice(int(odds)).compare(Eq, 0), set));
        };
        let length = if element.is_primitive() { self.length - self.pick(&[0, 0, 1, 3]) } else { REFERENCES };
        let allocate = new_array(element, int(length).rigid()).expect("the field has this array type");
        let store = Place::element(field.get(), INDEX.get()).set(self.input(element));
        let start = |first| INDEX.set(first);
        let fill = |first, step| {
            repeat(start(first), INDEX.get().compare(Lt, field.get().length()), INDEX.advance(step), store.clone())
        };
        let refill = choose(field.get().length().compare(Lt, length), field.set(allocate.clone()), block([]));
        let refill = block([refill, fill(choice(int(MIN_LENGTH)), MIN_LENGTH)]);
        (block([field.set(allocate), fill(int(0), 1)]), refill)
    }

    fn input(&self, ty: Ty) -> Node {
        match ty {
            Float | Double => call_static(HARNESS, "fraction", Double, []).to(ty),
            CELL => {
                let cell = instantiate(CELL, "fuzz/Cell", [self.input(Int), self.input(Long), constant(CELL, 0)]);
                if self.one_in(3) { choose(self.late(), instantiate(CELL, "fuzz/SubCell", []), cell) } else { cell }
            }
            SHAPE => {
                let kinds = if self.one_in(2) { int(self.receivers) } else { round() * self.receivers / 96 + 1 };
                call_static(SHAPE, "of", SHAPE, [choice(kinds)])
            }
            OBJECT => {
                let [usual, other] =
                    [(); 2].map(|()| self.input(self.pick(&[CELL, SHAPE, Int.boxed(), Array(&Int)])).to(ty));
                choose(if self.one_in(2) { self.late() } else { choice(int(2)).to(Test) }, other, usual)
            }
            Array(&element) => new_array(element, int(MIN_LENGTH)).expect("this array type exists"),
            _ => match ty.unboxed() {
                Some(primitive) => call_static(ty, "valueOf", ty, [self.input(primitive)]),
                None => call_static(HARNESS, "integer", Long, []).to(ty),
            },
        }
    }
}
