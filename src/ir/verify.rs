//! Checks a graph's structure. That values dominate their uses is checked on the schedule.
//!
//! - Each node has the inputs that the op table says, all alive and of the right role.
//! - Each fixed node has exactly the successors that its op needs.
//! - A phi has a value for each path of its merge.
//! - Operands are of the kinds that their op takes.
//! - A node has the macro flag exactly if it is on the macro list, and is then alive.

use super::{Cond, Conversion, Flags, Graph, Lanes, NodeId, Op, Role, Use, slot};
use crate::host::{Kind, Resume};

/// No vector is passed on the stack.
const MAX_VECTOR_ARGUMENTS: usize = 2;

/// Checks `graph`, and names the first fault found.
pub fn verify(graph: &Graph) -> Result<(), String> {
    let check = |test: fn(&Graph, NodeId) -> Result<(), &'static str>| {
        graph.nodes().try_for_each(|node| {
            test(graph, node)
                .map_err(|fault| format!("{node:?} = {} {:?}: {fault}", graph.op(node).name(), graph.inputs(node)))
        })
    };
    check(edges)?;
    check(successors)?;
    check(operands)?;
    graph.verify_macro_list()
}

fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(fault) }
}

fn edges(graph: &Graph, node: NodeId) -> Result<(), &'static str> {
    let (op, inputs) = (graph.op(node), graph.inputs(node));
    require(inputs.len() >= op.info().inputs.len(), "too few inputs")?;
    for (slot, input) in inputs.iter().enumerate() {
        let expected = op.info().input(slot).ok_or("too many inputs")?;
        let Some(input) = input.get() else {
            require(expected.optional, "an input is missing")?;
            continue;
        };
        require(graph.is_alive(input), "an input is dead")?;
        let source = graph.op(input);
        let is_on_chain = source.is(Flags::FIXED) && !source.is(Flags::EXITS);
        let fits = match expected.role {
            Role::Control => is_on_chain,
            Role::Pin | Role::Memory => is_on_chain && !source.is(Flags::BRANCHES),
            Role::Owner if matches!(op, Op::Phi(_)) => source.is_merge() && graph.inputs(input).len() == inputs.len(),
            Role::Owner => source == Op::Start,
            Role::State => matches!(source, Op::State(_)),
            Role::Value => graph.ty(input).kind().is_some() && (op.is(Flags::VIRTUAL) || !source.is(Flags::VIRTUAL)),
        };
        require(fits, "an input does not fit its role")?;
    }
    require(graph.uses(node).all(|edge| graph.inputs(edge.user).get(edge.slot) == Some(&node)), "the use list is wrong")
}

fn successors(graph: &Graph, node: NodeId) -> Result<(), &'static str> {
    let op = graph.op(node);
    if !op.is(Flags::FIXED) || op.is(Flags::EXITS) {
        return Ok(());
    }
    let found: Vec<_> = graph.projections(node).map(|successor| graph.op(successor)).collect();
    let are = |expected: [Op; 2]| found.len() == 2 && expected.iter().all(|op| found.contains(op));
    let fits = match op {
        Op::If(_) => are([Op::IfTrue, Op::IfFalse]),
        Op::Invoke(_) => are([Op::Returned, Op::Thrown]),
        Op::Switch(table) => {
            let table = &graph[table];
            let mut cases: Vec<_> =
                found.iter().map(|op| if let Op::Case(case) = op { *case } else { u32::MAX }).collect();
            cases.sort_unstable();
            let count = table.chances.len() as u32;
            cases.into_iter().eq(0..count) && table.cases.iter().all(|&case| case < count)
        }
        _ => {
            let is_next = graph.projections(node).eq([graph.successor(node)]);
            is_next && (found[0].is_merge() || !found[0].is(Flags::BEGINS))
        }
    };
    require(fits, "it has the wrong successors")?;
    require(op != Op::Region || graph.inputs(node).len() > 1, "it has no path")
}

fn operands(graph: &Graph, node: NodeId) -> Result<(), &'static str> {
    use Kind::{Double, Float, Int, Long, Narrow, Ref};
    let (op, inputs) = (graph.op(node), graph.inputs(node));
    let kind = |slot: usize| inputs[slot].get().and_then(|input| graph.ty(input).kind());
    let is = |slot: usize, kinds: &[Kind]| kind(slot).is_some_and(|kind| kinds.contains(&kind));
    let result = graph.ty(node).kind();
    let all_are =
        |first: usize, kinds: &[Kind]| is(first, kinds) && (first..inputs.len()).all(|slot| kind(slot) == result);
    if let Some(fits) = vector_operands(graph, node) {
        return require(fits, "its operands are of the wrong kinds");
    }
    let fits = match op {
        Op::Add | Op::Sub | Op::Mul | Op::Abs => all_are(0, &[Int, Long, Float, Double]),
        Op::And | Op::Or | Op::Xor | Op::Min | Op::Max => all_are(0, &[Int, Long]),
        Op::Div | Op::Rem => all_are(1, &[Int, Long]),
        Op::MulHigh | Op::MinL | Op::MaxL => all_are(0, &[Long]),
        Op::FloatDiv | Op::FloatNeg | Op::Sqrt => all_are(0, &[Float, Double]),
        Op::Fma | Op::Round(_) | Op::FloatMin | Op::FloatMax => all_are(0, &[Float, Double]),
        Op::ReverseBytes | Op::CompressBits | Op::ExpandBits => all_are(0, &[Int, Long]),
        Op::UnsignedDiv | Op::UnsignedRem => all_are(1, &[Int, Long]),
        Op::UnsignedMulHigh => all_are(0, &[Long]),
        Op::AddOverflows | Op::SubOverflows | Op::MulOverflows => kind(0) == kind(1) && is(0, &[Int, Long]),
        Op::MirrorOf(_) => is(0, &[Int]),
        Op::ModD | Op::PowD => all_are(0, &[Double]),
        Op::ModF => all_are(0, &[Float]),
        Op::SignExtend(_) | Op::SubTypeCheck | Op::ElementClassOf | Op::OpaqueConstantBool(_) => all_are(0, &[Int]),
        Op::LoopLimit { stride } => stride != 0 && all_are(0, &[Int]),
        Op::Shl | Op::Shr | Op::Ushr | Op::RotateLeft => is(0, &[Int, Long]) && kind(0) == result && is(1, &[Int]),
        Op::BitCount | Op::LeadingZeros | Op::TrailingZeros => is(0, &[Int, Long]),
        Op::Convert(to) => is(0, &[Int, Long, Float, Double]) && kind(0) != Some(to) && !to.is_reference(),
        Op::Reinterpret => is(0, &[Int, Long, Float, Double]),
        Op::Cmp(Cond::Eq) => kind(0) == kind(1),
        Op::Cmp(Cond::Lt) => kind(0) == kind(1) && is(0, &[Int, Long, Float, Double]),
        Op::Cmp(Cond::Le) => kind(0) == kind(1) && is(0, &[Float, Double]),
        Op::Cmp(Cond::Below) => kind(0) == kind(1) && is(0, &[Int, Long]),
        Op::Select => is(0, &[Int]) && all_are(1, &[Int, Long, Ref, Narrow]),
        Op::Phi(declared) => all_are(1, &[declared]),
        Op::Cast => kind(1) == result,
        Op::If(_) | Op::Switch(_) | Op::OpaqueInitializedAssertionPredicate => is(1, &[Int]),
        Op::Guard { .. } => is(2, &[Int]),
        Op::ArrayLength | Op::ClassOf | Op::Encode => is(0, &[Ref]),
        Op::Decode => is(0, &[Narrow]),
        Op::ElidedLock => is(0, &[Ref]),
        Op::Unwind | Op::AddressOf | Op::Fresh => is(1, &[Ref]),
        Op::ObjectAt => is(1, &[Long]),
        Op::Lock(_) | Op::Unlock(_) | Op::NewMultiArray(_) => is(2, &[Ref]),
        Op::ArrayCopy(_) => {
            [2, 4].iter().all(|&slot| is(slot, &[Ref])) && [3, 5, 6].iter().all(|&slot| is(slot, &[Int]))
        }
        Op::Load(access) | Op::Read(access) | Op::Store(access) => {
            let value = if let Op::Store(_) = op { kind(slot::STORED) } else { result };
            value == Some(access.value_kind())
                && (access.lanes == 0 || Lanes::new(access.kind, access.lanes).is_some())
                && (kind(slot::BASE).is_none() || is(slot::BASE, &[Ref, Long]))
                && (kind(slot::INDEX).is_none() || is(slot::INDEX, &[Int, Long]))
        }
        Op::State(info) => {
            inputs.len() > usize::from(info.locals) + usize::from(info.stack)
                && inputs[0].get().is_none_or(
                    |caller| matches!(graph.op(caller), Op::State(info) if info.resume == Resume::AfterCall),
                )
        }
        _ => true,
    };
    require(fits, "its operands are of the wrong kinds")
}

/// Whether the operands of an op on vectors fit. Of the other ops, only loads, stores, phis and pure calls may meet one.
fn vector_operands(graph: &Graph, node: NodeId) -> Option<bool> {
    let inputs = graph.inputs(node);
    let kind = |slot: usize| inputs.get(slot)?.get().and_then(|input| graph.ty(input).kind());
    Some(match graph.op(node) {
        Op::Vector { op, lanes } => {
            (0..inputs.len()).map(kind).eq(op.inputs().iter().map(|part| Some(part.kind(lanes))))
        }
        Op::VectorConvert { from, to, how } => {
            let are_integers = !from.is_float() && !to.is_float();
            kind(0) == Some(from.kind())
                && (how == Conversion::Signed || are_integers)
                && (how != Conversion::Mask || from.count == to.count)
        }
        Op::VectorBox(boxed) => kind(1) == Some(Kind::Ref) && kind(2) == Some(boxed.lanes.kind()),
        Op::VectorUnbox(_) => kind(1) == Some(Kind::Ref),
        Op::VirtualLanes { boxed, .. } => kind(0) == Some(boxed.lanes.kind()),
        Op::LoadLanes(access) | Op::StoreLanes(access) => {
            let is_index = |index: Kind| {
                matches!(index, Kind::Int | Kind::Long) || index == Kind::vector(4 * u32::from(access.lanes.min(16)))
            };
            Lanes::new(access.kind, access.lanes).is_some()
                && access.layout.is_some()
                && [slot::MASK, slot::STORED].map(kind).into_iter().flatten().all(|kind| kind == access.value_kind())
                && matches!(kind(slot::BASE), Some(Kind::Ref | Kind::Long))
                && kind(slot::INDEX).is_none_or(is_index)
        }
        Op::PureCall(_) if inputs.len() <= MAX_VECTOR_ARGUMENTS => return None,
        Op::Load(_) | Op::Read(_) | Op::Store(_) | Op::Phi(_) | Op::Cast => return None,
        _ => {
            let values = (0..inputs.len()).filter(|&slot| graph.role(Use { user: node, slot }) == Role::Value);
            return values.map(kind).chain([graph.ty(node).kind()]).flatten().any(Kind::is_vector).then_some(false);
        }
    })
}
