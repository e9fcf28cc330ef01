//! What must hold before a kernel may run: its elements exist, and no lane needs what another writes.

use smallvec::SmallVec;

use super::shape::{Shape, Stream};
use crate::host::Kind;
use crate::ir::{Builder, Cond, NodeId, Op};

/// The number of rounds for a kernel with so many lanes, and the conditions of which any one keeps it from running.
pub(super) fn rounds_and_obstacles(b: &mut Builder<'_>, shape: &Shape<'_>, lanes: u32) -> (NodeId, Vec<NodeId>) {
    let (is_entered, further) = (shape.counter.is_entered(b), shape.counter.further_rounds(b));
    let mut obstacles = vec![b.with_constant(Op::Xor, is_entered, 1)];
    let mut further = b.with_constant(Op::And, further, i32::MAX.into());
    // The kernel stops before an element that may not exist, and leaves the rest to the loop.
    for stream in shape.streams.iter().filter(|stream| stream.is_conditional) {
        let (first, length) = (stream.index.at_entry(b, shape.the_loop), b.pure(Op::ArrayLength, &[stream.array]));
        let exists = b.compare(Cond::Below, first, length);
        obstacles.push(b.with_constant(Op::Xor, exists, 1));
        if stream.stride != 0 {
            let last = b.with_constant(Op::Add, length, -1);
            let room = if stream.stride > 0 { b.pure(Op::Sub, &[last, first]) } else { first };
            let (room, step) = (b.zero_extend(room), b.long(stream.stride.abs().into()));
            let steps = b.pure(Op::Div, &[NodeId::START, room, step]);
            further = b.pure(Op::MinL, &[further, steps]);
        }
    }
    for (later, second) in shape.streams.iter().enumerate() {
        for first in shape.streams[..later]
            .iter()
            .filter(|first| first.kind == second.kind && (first.is_store || second.is_store))
        {
            let collides = collision(b, shape, [first, second], further, lanes);
            let is_same = b.compare(Cond::Eq, first.array, second.array);
            obstacles.push(b.pure(Op::And, &[is_same, collides]));
        }
    }
    let mut seen = SmallVec::<NodeId, 8>::new();
    obstacles.retain(|&obstacle| {
        b.graph.integer(obstacle) != Some(0) && !seen.contains(&obstacle) && {
            seen.push(obstacle);
            true
        }
    });
    (b.with_constant(Op::Add, further, 1), obstacles)
}

/// Whether two streams of one array, in the order of the program, could get to an element in the wrong order.
fn collision(b: &mut Builder<'_>, shape: &Shape<'_>, streams: [&Stream; 2], further: NodeId, lanes: u32) -> NodeId {
    let [first, second] = streams;
    if first.turn == second.turn {
        return b.int(0);
    } else if first.stride != second.stride || first.stride == 0 {
        let [[first_low, first_high], [second_low, second_high]] =
            streams.map(|stream| extent(b, shape, stream, further));
        let [is_below, is_above] =
            [[first_high, second_low], [second_high, first_low]].map(|ends| b.pure(Op::Cmp(Cond::Lt), &ends));
        let is_apart = b.pure(Op::Or, &[is_below, is_above]);
        return b.with_constant(Op::Xor, is_apart, 1);
    }
    // All lanes of the one whose turn comes first run before any of the other. That is wrong if it thereby gets to an
    // element which the other has in an earlier round, or in the same one if the turns are not the program's.
    let is_reordered = second.turn < first.turn;
    let (leader, follower) = if is_reordered { (second, first) } else { (first, second) };
    let (stride, step) = (i64::from(first.stride), i64::from(first.stride.abs()));
    let (least, most) = (i64::from(!is_reordered), (i64::from(lanes) - 1) * step);
    if let Some(distance) = follower.distance_from(leader).map(i64::from) {
        return b.int((distance % stride == 0 && (least..=most).contains(&(distance * stride.signum()))).into());
    }
    let [ahead, behind] =
        if stride > 0 { [follower, leader] } else { [leader, follower] }.map(|it| it.index.at_entry(b, shape.the_loop));
    let distance = b.pure(Op::Sub, &[ahead, behind]);
    let from_least = b.with_constant(Op::Sub, distance, least);
    b.with_constant(Op::Cmp(Cond::Below), from_least, most - least + 1)
}

/// The lowest and the highest index of a stream.
fn extent(b: &mut Builder<'_>, shape: &Shape<'_>, stream: &Stream, further: NodeId) -> [NodeId; 2] {
    let (first, further) = (stream.index.at_entry(b, shape.the_loop), b.converted(further, Kind::Int));
    let distance = b.with_constant(Op::Mul, further, stream.stride.into());
    let last = b.pure(Op::Add, &[first, distance]);
    if stream.stride < 0 { [last, first] } else { [first, last] }
}
