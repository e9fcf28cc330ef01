//! Removes tests and guards whose outcome earlier ones have settled.

mod facts;
mod ranges;

use crate::analysis::Cfg;
use crate::host::World;
use crate::ir::{Builder, Cond, Graph, NodeId, Op, RefType, Role, Type, Use, slot};
use crate::report::Report;
use facts::Facts;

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

/// Removes each test that the tests on every path to it have settled, and merges range checks.
pub fn remove_dominated_tests(b: &mut Builder<'_>, report: &mut Report) {
    if b.graph.nodes().filter(|&node| matches!(b.graph.op(node), Op::Guard { .. } | Op::If(_))).nth(1).is_none() {
        return;
    }
    let (cfg, world) = (Cfg::of(b.graph), b.world);
    let (mut facts, mut settled) = (Facts::new(&cfg, world), Vec::new());
    for &node in cfg.chain() {
        // Each of these nodes is passed only with its condition having one truth.
        let (tester, place, truth) = match b.graph.op(node) {
            Op::Guard { expect, .. } => (node, 2, expect),
            op @ (Op::IfTrue | Op::IfFalse) => (b.graph.input(node, slot::CONTROL), 1, op == Op::IfTrue),
            _ => continue,
        };
        let condition = b.graph.input(tester, place);
        let test = Test::of(b.graph, condition);
        facts.block = cfg.block_of(node);
        let repeated = facts.tests.get(&test, &cfg, facts.block).copied();
        let outcome = repeated.map(|(_, outcome)| outcome).or_else(|| facts.implied(b.graph, condition));
        match outcome.filter(|_| b.graph.spend_fuel("dominated test", tester)) {
            Some(outcome) => settled.push((tester, place, outcome)),
            None => {
                facts.learn(b.graph, condition, truth);
                facts.tests.add(test, facts.block, (node, truth));
                continue;
            }
        }
        if let Some((proof, _)) = repeated.filter(|&(_, outcome)| outcome == truth) {
            move_dependents(b.graph, world, node, proof, condition, truth);
        }
    }
    for (tester, place, outcome) in settled {
        let constant = b.int(outcome.into());
        b.graph.set_input(tester, place, constant);
    }
    ranges::merge_range_checks(b, &cfg, report);
}

/// Whether two nodes are one value, whatever casts they see it through.
pub(super) fn is_same_term(graph: &Graph, a: NodeId, b: NodeId) -> bool {
    Term::of(graph, a) == Term::of(graph, b)
}

/// Pins at `proof` what is pinned at `node` and needs only that `condition` has `truth`.
pub(super) fn move_dependents(
    graph: &mut Graph,
    world: &World<'_>,
    node: NodeId,
    proof: NodeId,
    condition: NodeId,
    truth: bool,
) {
    let test = Test::of(graph, condition);
    graph.redirect_uses(node, proof, |graph, edge| depends_only_on(graph, world, edge, test, truth));
}

/// Whether a pinned node is safe wherever `test` has `truth`. A node may be pinned to a test only because something
/// else once stood there, so the edge alone does not say that.
fn depends_only_on(graph: &Graph, world: &World<'_>, edge: Use, test: Test, truth: bool) -> bool {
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
        (Op::Load(access) | Op::Read(access), Test::Compare(Cond::Below, index, Term::Length(array)), true) => {
            access.lanes == 0 && is(slot::INDEX, index) && is(slot::BASE, Term::Value(array))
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
