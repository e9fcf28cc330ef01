//! Removes tests and guards whose outcome an earlier one has settled.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::simplify;
use crate::analysis::Cfg;
use crate::ir::{Builder, Cond, Graph, NodeId, Op, RefType, Role, Type, Use, slot};

/// Removing checks lets loads merge, which makes further checks equal. This many rounds find nearly all.
const MAX_ROUNDS: usize = 4;
/// Of the places that have tested one condition, this many of the latest are searched for a dominating one.
const MAX_CANDIDATES: usize = 8;

/// A value, whatever casts it is seen through: a node, or the length or class of one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Term {
    Value(NodeId),
    Length(NodeId),
    Class(NodeId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Test {
    Compare(Cond, Term, Term),
    Subtype(Term, Term),
    Other(NodeId),
}

impl Term {
    fn of(graph: &Graph, node: NodeId) -> Self {
        let node = graph.uncast(node);
        match graph.op(node) {
            Op::ArrayLength => Self::Length(graph.uncast(graph.input(node, 0))),
            Op::ClassOf => Self::Class(graph.uncast(graph.input(node, 0))),
            _ => Self::Value(node),
        }
    }
}

impl Test {
    fn of(graph: &Graph, condition: NodeId) -> Self {
        let operand = |slot: usize| Term::of(graph, graph.input(condition, slot));
        match graph.op(condition) {
            Op::Cmp(cond) => Self::Compare(cond, operand(0), operand(1)),
            Op::SubTypeCheck => Self::Subtype(operand(0), operand(1)),
            _ => Self::Other(condition),
        }
    }
}

/// Removes each test that repeats one on every path to it.
pub fn remove_dominated_tests(builder: &mut Builder<'_>) {
    for _ in 0..MAX_ROUNDS {
        if !settle_tests(builder) {
            break;
        }
        simplify(builder);
    }
}

/// Makes the conditions of repeated tests constant, and says whether there were any.
fn settle_tests(b: &mut Builder<'_>) -> bool {
    let cfg = Cfg::new(b.graph);
    let mut known = FxHashMap::<Test, SmallVec<[(NodeId, bool); 2]>>::default();
    let mut settled = Vec::new();
    for &node in cfg.chain() {
        // Each of these nodes is passed only with its condition having one truth.
        let (tester, place, truth) = match b.graph.op(node) {
            Op::Guard { expect, .. } => (node, 2, expect),
            op @ (Op::IfTrue | Op::IfFalse) => (b.graph.input(node, slot::CONTROL), 1, op == Op::IfTrue),
            _ => continue,
        };
        let test = Test::of(b.graph, b.graph.input(tester, place));
        let earlier = known.entry(test).or_default();
        let dominates = |&&(proof, _): &&(NodeId, bool)| cfg.dominates(cfg.block_of(proof), cfg.block_of(tester));
        match earlier.iter().rev().take(MAX_CANDIDATES).find(dominates) {
            None => earlier.push((node, truth)),
            Some(_) if !b.graph.spend_fuel("dominated test", tester) => {}
            Some(&(proof, outcome)) => {
                if outcome == truth {
                    let world = b.world;
                    b.graph.redirect_uses(node, proof, |graph, edge| depends_only_on(graph, world, edge, test, truth));
                }
                settled.push((tester, place, outcome));
            }
        }
    }
    for &(tester, place, outcome) in &settled {
        let constant = b.int(outcome.into());
        b.graph.set_input(tester, place, constant);
    }
    !settled.is_empty()
}

/// Whether a pinned node is safe wherever `test` has `truth`. A node may be pinned to a test only because something
/// else once stood there, so the edge alone does not say that.
fn depends_only_on(graph: &Graph, world: &crate::host::World<'_>, edge: Use, test: Test, truth: bool) -> bool {
    if graph.role(edge) != Role::Pin {
        return false;
    }
    let input = |slot: usize| graph.input(edge.user, slot);
    let is = |slot: usize, term: Term| input(slot) != NodeId::NONE && Term::of(graph, input(slot)) == term;
    let proves_cast = |object: NodeId, proved: RefType| {
        let known = || graph.ty(input(1)).meet(&Type::Ref(proved), world);
        is(1, Term::Value(object)) && known().is_some_and(|known| known.is_within(graph.ty(edge.user), world))
    };
    match (graph.op(edge.user), test, truth) {
        (Op::Load(_) | Op::Read(_), Test::Compare(Cond::Below, index, Term::Length(array)), true) => {
            is(slot::INDEX, index) && is(slot::BASE, Term::Value(array))
        }
        (Op::Div | Op::Rem, Test::Compare(Cond::Eq, divisor, Term::Value(zero)), false) => {
            graph.integer(zero) == Some(0) && is(2, divisor)
        }
        (Op::Cast, Test::Compare(Cond::Eq, Term::Value(object), Term::Value(null)), false) => {
            *graph.ty(null) == Type::Ref(RefType::NULL) && proves_cast(object, RefType::NON_NULL)
        }
        (
            Op::Cast,
            Test::Compare(Cond::Eq, Term::Class(object), Term::Value(class))
            | Test::Subtype(Term::Class(object), Term::Value(class)),
            true,
        ) => {
            let Op::ClassConst(class) = graph.op(class) else { return false };
            let is_exact = matches!(test, Test::Compare(..));
            proves_cast(
                object,
                if is_exact { RefType::exactly(class) } else { RefType::declared(class, world).non_null() },
            )
        }
        _ => false,
    }
}
