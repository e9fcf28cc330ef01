//! What the tests passed so far say of values, and what follows from that for another test.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Term, Test};
use crate::analysis::{BlockId, Cfg};
use crate::host::World;
use crate::ir::{Cond, Graph, IntType, NodeId, Nullness, Op, RefType, Type, outcome_of};

/// Of the places that have learnt something of one thing, this many of the latest are searched for a dominating one.
const MAX_CANDIDATES: usize = 8;

/// Facts, each of which holds in the blocks that its own dominates. They must be added in reverse postorder.
pub(super) struct Scoped<K, V>(FxHashMap<K, SmallVec<(BlockId, V), 1>>);

impl<K: Hash + Eq, V> Scoped<K, V> {
    fn new() -> Self {
        Self(FxHashMap::default())
    }

    pub fn get(&self, key: &K, cfg: &Cfg, block: BlockId) -> Option<&V> {
        let latest = self.0.get(key)?.iter().rev().take(MAX_CANDIDATES);
        latest.into_iter().find(|&&(home, _)| cfg.dominates(home, block)).map(|(_, fact)| fact)
    }

    pub fn add(&mut self, key: K, block: BlockId, fact: V) {
        self.0.entry(key).or_default().push((block, fact));
    }
}

pub(super) struct Facts<'a> {
    cfg: &'a Cfg,
    world: &'a World<'a>,
    pub block: BlockId,
    /// The truth of each test, and the node past which it has that.
    pub tests: Scoped<Test, (NodeId, bool)>,
    types: Scoped<Term, Type>,
}

impl<'a> Facts<'a> {
    pub fn new(cfg: &'a Cfg, world: &'a World<'a>) -> Self {
        Self { cfg, world, block: BlockId::ENTRY, tests: Scoped::new(), types: Scoped::new() }
    }

    fn truth(&self, test: Test) -> Option<bool> {
        self.tests.get(&test, self.cfg, self.block).map(|&(_, truth)| truth)
    }

    fn type_of_term(&self, graph: &Graph, node: NodeId) -> Type {
        let known = self.types.get(&Term::of(graph, node), self.cfg, self.block);
        known.and_then(|known| known.meet(graph.ty(node), self.world)).unwrap_or(*graph.ty(node))
    }

    /// The type of `node` here.
    fn type_of(&self, graph: &Graph, node: NodeId) -> Type {
        let own = self.type_of_term(graph, node);
        let sum = || match graph.split_offset(node) {
            (Some(base), offset) if base != node => {
                let base = *self.type_of_term(graph, base).as_int()?;
                Type::Int(base.add(&IntType::constant(base.kind(), offset))).meet(&own, self.world)
            }
            _ => None,
        };
        sum().unwrap_or(own)
    }

    /// The truth of `condition` here, if other tests settle it.
    pub fn implied(&self, graph: &Graph, condition: NodeId) -> Option<bool> {
        let by_types = outcome_of(graph, self.world, condition, |node| self.type_of(graph, node));
        by_types.or_else(|| self.implied_by_order(graph, condition)).or_else(|| self.implied_by_mask(graph, condition))
    }

    /// `x & (n - 1)` is an index into `n` elements, if there are any.
    fn implied_by_mask(&self, graph: &Graph, condition: NodeId) -> Option<bool> {
        let Test::Compare(Cond::Below, Term::Value(index), length) = Test::of(graph, condition) else { return None };
        let is_last_index = |&mask: &NodeId| match graph.split_offset(mask) {
            (Some(count), ..0) if Term::of(graph, count) == length => {
                [count, mask].iter().all(|&node| self.type_of(graph, node).as_int().is_some_and(|ty| ty.low() >= 0))
            }
            _ => false,
        };
        (graph.op(index) == Op::And && graph.inputs(index).iter().any(is_last_index)).then_some(true)
    }

    fn implied_by_order(&self, graph: &Graph, condition: NodeId) -> Option<bool> {
        let Test::Compare(cond, x, y) = Test::of(graph, condition) else { return None };
        let [left, right] = [0, 1].map(|slot| self.type_of(graph, graph.input(condition, slot)));
        let (left, right) = (left.as_int()?, right.as_int()?);
        let holds = |cond: Cond, a: Term, b: Term| self.truth(Test::Compare(cond, a, b));
        // Where neither side is negative, the two orders agree.
        let orders = if left.low() >= 0 && right.low() >= 0 { &[Cond::Lt, Cond::Below][..] } else { &[cond] };
        let is_less = |a: Term, b: Term| orders.iter().find_map(|&order| holds(order, a, b));
        if cond == Cond::Eq {
            let differs = [Cond::Lt, Cond::Below]
                .iter()
                .any(|&order| [holds(order, x, y), holds(order, y, x)].contains(&Some(true)));
            return if differs { Some(false) } else { holds(Cond::Eq, y, x) };
        }
        is_less(x, y).or_else(|| (is_less(y, x) == Some(true)).then_some(false)).or_else(|| {
            // a - c < y, if a <= y and the subtraction does not wrap.
            let (Some(a), ..0) = graph.split_offset(graph.input(condition, 0)) else { return None };
            let (base, a) = (self.type_of_term(graph, a), Term::of(graph, a));
            let is_at_most = holds(Cond::Lt, a, y) == Some(true)
                || holds(Cond::Lt, y, a) == Some(false)
                || holds(Cond::Below, a, y) == Some(true) && right.low() >= 0;
            (is_at_most && base.as_int()?.low() >= 0 && (cond == Cond::Lt || left.low() >= 0)).then_some(true)
        })
    }

    /// Notes what follows for the operands of `condition` from its having `truth`.
    pub fn learn(&mut self, graph: &Graph, condition: NodeId, truth: bool) {
        let operand = |slot: usize| graph.input(condition, slot);
        let (op, world) = (graph.op(condition), self.world);
        if !matches!(op, Op::Cmp(_) | Op::SubTypeCheck) {
            return;
        }
        let (x, y) = (operand(0), operand(1));
        if let (Op::ClassOf, Op::ClassConst(class)) = (graph.op(x), graph.op(y)) {
            let ty = if op == Op::SubTypeCheck {
                RefType::declared(class, world).non_null()
            } else {
                RefType::exactly(class)
            };
            if truth {
                self.narrow(graph, graph.input(x, 0), Some(Type::Ref(ty)));
            }
            return;
        }
        let Op::Cmp(cond) = op else { return };
        match (self.type_of(graph, x), self.type_of(graph, y)) {
            (Type::Int(left), Type::Int(right)) => {
                self.narrow(graph, x, left.compared(cond, truth, false, &right).map(Type::Int));
                self.narrow(graph, y, right.compared(cond, truth, true, &left).map(Type::Int));
            }
            (Type::Ref(_), Type::Ref(other)) if truth => self.narrow(graph, x, Some(Type::Ref(other))),
            (Type::Ref(_), Type::Ref(other)) if other.nullness == Nullness::Always => {
                self.narrow(graph, x, Some(Type::Ref(RefType::NON_NULL)));
            }
            _ => {}
        }
    }

    fn narrow(&mut self, graph: &Graph, node: NodeId, ty: Option<Type>) {
        let known = self.type_of_term(graph, node);
        if let Some(ty) = ty.and_then(|ty| ty.meet(&known, self.world)).filter(|&ty| ty != known) {
            self.types.add(Term::of(graph, node), self.block, ty);
        }
    }
}
