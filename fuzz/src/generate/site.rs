//! The place in a method for which a node is being made.

use std::cell::{Cell, RefCell};
use std::ops::Deref;

use super::Plan;
use crate::shapes::Shape;
use crate::tree::build::*;
use crate::tree::types::Ty::{self, *};
use crate::tree::{Kind, Local, Method, Node, PROGRAM};

const MAX_METHODS: usize = 6;
/// How deep statements nest.
const MAX_NESTING: i64 = 4;
/// About how many nodes the smallest loop body has.
const LOOP_WORK: i64 = 14;
/// The largest expression that is remembered for repetition.
const MAX_REPEATED: usize = 12;

/// A finished static method.
#[derive(Clone)]
pub struct Callee {
    pub name: String,
    pub parameters: Vec<Ty>,
    pub result: Ty,
    /// About how many nodes a call evaluates.
    pub work: i64,
}

impl Callee {
    pub fn call(&self, arguments: Vec<Node>) -> Node {
        call_static(PROGRAM, &self.name, self.result, arguments)
    }
}

/// The method being made.
pub struct Frame {
    pub name: String,
    pub result: Ty,
    pub parameters: Vec<Local>,
    /// The locals that any node may read and write.
    pub variables: RefCell<Vec<Local>>,
    /// Sums up what the method has seen.
    pub checksum: Local,
    locals: Cell<usize>,
    /// Small expressions and conditions that were made earlier.
    pub(super) earlier: RefCell<Vec<Node>>,
    work_left: Cell<i64>,
    nodes_left: Cell<i64>,
    /// Counts loops and calls, which make a node too costly to repeat.
    costly: Cell<usize>,
}

#[derive(Clone)]
pub struct Site<'a> {
    plan: &'a Plan,
    pub frame: &'a Frame,
    /// The levels of expressions and of statements that may still follow.
    depth: i64,
    nesting: i64,
    /// How often this place runs in one call.
    runs: i64,
    /// The blocks that may be left from here, and whether the method may.
    pub exits: Vec<usize>,
    pub may_return: bool,
    /// Whether the operand stack may hold values, which a handler would lose.
    pub has_operands: bool,
    /// Whether only the shapes that a vectorizer could handle are wanted.
    pub is_plain: bool,
    /// Values that leaves favour here, such as loop counters and the elements that they index.
    pub favourites: Vec<Node>,
}

impl Deref for Site<'_> {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        self.plan
    }
}

impl Plan {
    /// Adds a static method of about so many nodes. `make` gives its body and its result.
    pub fn define(
        &self,
        stem: &str,
        types: &[Ty],
        result: Ty,
        work: i64,
        nodes: i64,
        make: impl FnOnce(&Site) -> (Node, Node),
    ) -> Callee {
        let parameters = Vec::from_iter(types.iter().enumerate().map(|(id, &ty)| Local { id, ty }));
        let frame = Frame {
            name: format!("{stem}{}", self.method_count.replace(self.method_count.get() + 1)),
            result,
            variables: RefCell::new(parameters.clone()),
            checksum: Local { id: types.len(), ty: Long },
            locals: Cell::new(types.len() + 1),
            parameters,
            earlier: RefCell::default(),
            work_left: Cell::new(work),
            nodes_left: Cell::new(nodes),
            costly: Cell::new(0),
        };
        let (body, value) = make(&Site {
            plan: self,
            frame: &frame,
            depth: self.depth,
            nesting: MAX_NESTING,
            runs: 1,
            exits: Vec::new(),
            may_return: true,
            has_operands: false,
            is_plain: false,
            favourites: Vec::new(),
        });
        let Frame { name, parameters, work_left, .. } = frame;
        let flags = if self.has("locks") && self.one_in(6) { "static synchronized" } else { "static" };
        self.methods.borrow_mut().push(Method { name: name.clone(), flags, parameters, body, result: value });
        Callee { name, parameters: types.into(), result, work: work - work_left.get() }
    }

    pub fn has_room_for_method(&self) -> bool {
        self.method_count.get() < MAX_METHODS
    }

    /// Lets other sites call this method too.
    pub fn share(&self, callee: &Callee) {
        self.callees.borrow_mut().push(callee.clone());
    }

    pub fn shared_callee(&self, result: Ty) -> Option<Callee> {
        self.pick_from(self.callees.borrow().iter().filter(|callee| callee.result == result)).cloned()
    }
}

impl<'a> Site<'a> {
    /// A random statement, condition or expression.
    pub fn any(&self, ty: Ty) -> Node {
        self.frame.nodes_left.update(|nodes| nodes - 1);
        self.frame.work_left.update(|work| work - 2 * self.runs);
        let inner = match ty {
            Void => Site { depth: self.plan.depth.min(self.nesting + 2), ..self.clone() },
            _ if self.depth <= 0 || self.frame.nodes_left.get() < -20 || ty != Test && self.one_in(4) => {
                return self.leaf(ty);
            }
            _ => Site { depth: self.depth - 1, has_operands: true, ..self.enclosed() },
        };
        let costly = self.frame.costly.get();
        let made = (0..8).find_map(|_| (inner.shape(ty)?.make)(&inner, ty)).unwrap_or_else(|| inner.leaf(ty));
        assert_eq!(made.ty, ty, "a shape made {made}");
        if ty != Void && costly == self.frame.costly.get() && made.size() <= MAX_REPEATED {
            self.frame.earlier.borrow_mut().push(made.clone());
        }
        made
    }

    fn shape(&self, ty: Ty) -> Option<&'static Shape> {
        let fitting = || self.shapes.iter().filter(|(shape, _)| (shape.fits)(ty) && (shape.is_plain || !self.is_plain));
        let mut lot = self.between(0..fitting().map(|(_, weight)| weight).sum::<i64>().max(1));
        let is_drawn = |(_, weight): &&(_, i64)| {
            lot -= weight;
            lot < 0
        };
        fitting().find(is_drawn).map(|&(shape, _)| shape)
    }

    /// A small expression or condition that the method already has.
    pub fn earlier(&self, ty: Ty) -> Option<Node> {
        self.pick_from(self.frame.earlier.borrow().iter().rev().filter(|node| node.ty == ty).take(4)).cloned()
    }

    /// Keeps what `make` makes from being repeated after it, where the locals that it names may not be set.
    pub fn scoped<T>(&self, make: impl FnOnce() -> T) -> T {
        let before = self.frame.earlier.borrow().len();
        let made = make();
        self.frame.earlier.borrow_mut().truncate(before);
        made
    }

    /// A few nested statements.
    pub fn statements(&self) -> Node {
        if !self.may_nest() {
            return self.leaf(Void);
        }
        let inner = Site { nesting: self.nesting - 1, ..self.clone() };
        let more = (0..self.between(0..3)).take_while(|_| self.may_nest());
        block(Vec::from_iter([0].into_iter().chain(more).map(|_| inner.any(Void))))
    }

    pub fn may_nest(&self) -> bool {
        self.nesting > 0 && self.frame.nodes_left.get() > 0 && self.frame.work_left.get() > 0
    }

    /// This site, but with no jump out of it.
    pub fn enclosed(&self) -> Site<'a> {
        Site { exits: Vec::new(), may_return: false, ..self.clone() }
    }

    /// This site, but for small nodes without loops or calls of generated methods.
    pub fn shallow(&self) -> Site<'a> {
        Site { depth: self.depth.min(1), nesting: 0, ..self.clone() }
    }

    /// How much work one run of this site can afford.
    pub fn allowance(&self) -> i64 {
        if self.nesting > 0 { self.frame.work_left.get() / self.runs } else { 0 }
    }

    /// Pays for a call, if it can.
    pub fn spend(&self, work: i64) -> Option<()> {
        (work <= self.allowance()).then(|| {
            self.frame.costly.update(|count| count + 1);
            self.frame.work_left.update(|left| left - work * self.runs);
        })
    }

    /// The site in the body of a loop, if there is time for so many trips.
    pub fn looping(&self, trips: i64) -> Option<Site<'a>> {
        (self.may_nest() && trips * LOOP_WORK <= self.allowance()).then_some(())?;
        self.spend(trips * 4)?;
        Some(Site { runs: self.runs * trips.max(1), ..self.clone() })
    }

    /// What `make` gives, in a block that it may leave.
    pub fn labelled(&self, make: impl FnOnce(&Site) -> Node) -> Node {
        let (mut inner, id) = (self.clone(), self.unique());
        inner.exits.push(id);
        let body = self.scoped(|| make(&inner));
        let is_left = body.descendants().any(|node| node.kind == Kind::Break(id));
        if is_left { node(Void, Kind::Labelled(id), [body]) } else { body }
    }

    /// A new local that no other shape touches.
    pub fn temporary(&self, ty: Ty) -> Local {
        Local { id: self.frame.locals.replace(self.frame.locals.get() + 1), ty }
    }

    /// Declares variables, runs statements until the method is large enough, and gives a result that shows what they did.
    pub fn usual_body(&self) -> (Node, Node) {
        let (mut statements, is_small) = (Vec::new(), self.frame.nodes_left.get() < 30);
        for _ in 0..if is_small { 1 } else { self.pick(&[2, 3, 4, 6, 16]) } {
            let variable = self.temporary(self.pick(&self.types));
            statements.push(variable.set(self.shallow().any(variable.ty)));
            self.frame.variables.borrow_mut().push(variable);
        }
        while self.frame.nodes_left.get() > 0 {
            statements.push(self.any(Void));
        }
        let variables = self.frame.variables.borrow().clone();
        statements.extend(
            variables.iter().filter(|_| !self.one_in(if is_small { 2 } else { 6 })).map(|v| self.observe(v.get())),
        );
        (block(statements), self.result())
    }

    /// A value to return.
    pub fn result(&self) -> Node {
        match self.frame.result {
            Long => self.frame.checksum.get(),
            ty if ty.is_primitive() && self.one_in(2) => (self.frame.checksum.get() + self.any(ty).bits()).to(ty),
            ty => self.any(ty),
        }
    }
}
