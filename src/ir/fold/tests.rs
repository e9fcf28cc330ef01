//! Every integer rule and transfer function, against concrete evaluation on edge and random values.

use fastrand::Rng;

use crate::host::{Classes, JavaKind, Kind, MethodId, MethodInfo, Methods, Profiles, Request, World};
use crate::ir::{Builder, Cond, Graph, IntType, NodeId, Op, Type};

struct NoProgram;

impl Methods for NoProgram {
    fn method(&self, _: MethodId) -> MethodInfo {
        unreachable!("arithmetic asks about no method")
    }
}
impl Classes for NoProgram {}
impl Profiles for NoProgram {}

fn cut(kind: Kind, value: i64) -> i64 {
    if kind == Kind::Long { value } else { i64::from(value as i32) }
}

fn edgy(random: &mut Rng, kind: Kind) -> i64 {
    let near = random.i64(-2..=2);
    cut(
        kind,
        match random.u8(..5) {
            0 => near,
            1 => random.i64(-70..70),
            2 => (1i64 << random.u32(..64)).wrapping_add(near).wrapping_mul(if random.bool() { 1 } else { -1 }),
            3 => [i64::MIN, i32::MIN.into()][random.usize(..2)].wrapping_add(near),
            _ => random.i64(..) >> random.u32(..64),
        },
    )
}

fn apply(op: Op, kind: Kind, values: &[i64]) -> i64 {
    let any = IntType::any(kind);
    let (x, y) = (values[0], values.get(1).copied().unwrap_or(0));
    let (unsigned, count) = (x as u64 & any.mask(), y as u32 % any.width());
    cut(
        if let Op::Convert(to) = op { to } else { kind },
        match op {
            Op::Add => x.wrapping_add(y),
            Op::Sub => x.wrapping_sub(y),
            Op::Mul => x.wrapping_mul(y),
            Op::MulHigh => ((i128::from(x) * i128::from(y)) >> 64) as i64,
            Op::Div => x.wrapping_div(y),
            Op::Rem => x.wrapping_rem(y),
            Op::And => x & y,
            Op::Or => x | y,
            Op::Xor => x ^ y,
            Op::Shl => x << count,
            Op::Shr => x >> count,
            Op::Ushr => (unsigned >> count) as i64,
            Op::RotateLeft => (unsigned << count | unsigned >> ((any.width() - count) % any.width())) as i64,
            Op::Min => x.min(y),
            Op::Max => x.max(y),
            Op::Abs => x.wrapping_abs(),
            Op::BitCount => unsigned.count_ones().into(),
            Op::LeadingZeros => {
                (0..any.width()).take_while(|bit| unsigned >> (any.width() - 1 - bit) == 0).count() as i64
            }
            Op::TrailingZeros => (0..any.width()).take_while(|bit| unsigned >> bit & 1 == 0).count() as i64,
            Op::Convert(_) => x,
            Op::SignExtend(JavaKind::Byte) => (x as i8).into(),
            Op::SignExtend(_) => (x as i16).into(),
            Op::Cmp(Cond::Eq) => (x == y).into(),
            Op::Cmp(Cond::Lt) => (x < y).into(),
            Op::Cmp(_) => (unsigned < y as u64 & any.mask()).into(),
            _ => unreachable!("{op:?}"),
        },
    )
}

/// The value of each node, given those of the parameters. Each must lie in its node's type.
fn evaluate(graph: &Graph, arguments: &[i64]) -> Vec<i64> {
    let mut values = vec![0; graph.capacity()];
    for node in graph.nodes().skip(1) {
        let operands: Vec<_> = graph.inputs(node).iter().copied().filter(|&input| input != NodeId::START).collect();
        let inputs: Vec<_> = operands.iter().map(|input| values[input.index()]).collect();
        let value = match graph.op(node) {
            Op::Parameter { index, .. } => arguments[index as usize],
            Op::Const(_) => graph.integer(node).unwrap(),
            Op::Select => inputs[if inputs[0] != 0 { 1 } else { 2 }],
            op => apply(op, graph.kind(operands[0]), &inputs),
        };
        assert!(
            graph.ty(node).as_int().unwrap().contains(value),
            "{:?} of {inputs:?} is not in {:?}",
            graph.op(node),
            graph.ty(node)
        );
        values[node.index()] = value;
    }
    values
}

#[test]
fn folded_integer_expressions_keep_their_values() {
    use Op::*;
    let ops = [
        Add,
        Sub,
        Mul,
        Div,
        Rem,
        And,
        Or,
        Xor,
        Shl,
        Shr,
        Ushr,
        RotateLeft,
        Min,
        Max,
        Abs,
        BitCount,
        LeadingZeros,
        TrailingZeros,
        Select,
        Convert(Kind::Int),
        Convert(Kind::Long),
        SignExtend(JavaKind::Byte),
        SignExtend(JavaKind::Short),
        Cmp(Cond::Eq),
        Cmp(Cond::Lt),
        Cmp(Cond::Below),
    ];
    let world = World::new(&NoProgram);
    for seed in 0..6000 {
        let mut random = Rng::with_seed(seed);
        let mut graph = Graph::new(Request::new(MethodId(0)));
        let mut b = Builder::new(&mut graph, &world);
        let (mut arguments, mut made) = (Vec::new(), Vec::new());
        for (index, kind) in (0..).zip([Kind::Int, Kind::Long, Kind::Int, Kind::Long]) {
            let value = edgy(&mut random, kind);
            let others = (0..random.usize(1..5)).map(|_| IntType::constant(kind, edgy(&mut random, kind)));
            let ty = others.fold(IntType::constant(kind, value), |a, b| a.join(&b));
            made.push((b.pure_typed(Parameter { index, kind }, &[NodeId::START], Type::Int(ty)), value));
            arguments.push(value);
        }
        let few_ops: Vec<_> = (0..5).map(|_| ops[random.usize(..ops.len())]).collect();
        for _ in 0..40 {
            let op = few_ops[random.usize(..few_ops.len())];
            let kind = match op {
                SignExtend(_) | Convert(Kind::Long) => Kind::Int,
                Convert(_) => Kind::Long,
                _ => [Kind::Int, Kind::Long][random.usize(..2)],
            };
            let mut operand = |kind: Kind| {
                let constant = edgy(&mut random, kind);
                let recent: Vec<_> =
                    made.iter().rev().filter(|(node, _)| b.graph.kind(*node) == kind).take(4).collect();
                if random.u8(..3) == 0 {
                    (b.integer(kind, constant), constant)
                } else {
                    *recent[random.usize(..recent.len())]
                }
            };
            let (x, y, int) = (operand(kind), operand(kind), operand(Kind::Int));
            made.push(match op {
                Select => (b.pure(op, &[int.0, x.0, y.0]), if int.1 != 0 { x.1 } else { y.1 }),
                Div | Rem if y.1 == 0 => continue,
                Div | Rem => (b.pure(op, &[NodeId::START, x.0, y.0]), apply(op, kind, &[x.1, y.1])),
                Shl | Shr | Ushr | RotateLeft => (b.pure(op, &[x.0, int.0]), apply(op, kind, &[x.1, int.1])),
                _ if op.info().inputs.len() == 1 => (b.pure(op, &[x.0]), apply(op, kind, &[x.1])),
                _ => (b.pure(op, &[x.0, y.0]), apply(op, kind, &[x.1, y.1])),
            });
        }
        let values = evaluate(&graph, &arguments);
        for (node, expected) in made {
            assert_eq!(values[node.index()], expected, "seed {seed}, {node:?}");
        }
    }
}

#[test]
fn join_and_meet_commute_and_keep_their_members() {
    for seed in 0..5000 {
        let mut random = Rng::with_seed(seed);
        let kind = [Kind::Int, Kind::Long][random.usize(..2)];
        let [x, y, shared] = [(); 3].map(|()| edgy(&mut random, kind));
        let [a, b] = [x, y].map(|value| IntType::constant(kind, value).join(&IntType::constant(kind, shared)));
        assert_eq!((a.join(&b), a.meet(&b), a.meet(&a)), (b.join(&a), b.meet(&a), Some(a)));
        assert!([x, y, shared].iter().all(|&value| a.join(&b).contains(value)));
        assert!(a.meet(&b).unwrap().contains(shared));
        assert_eq!(a.meet(&a.join(&b)), Some(a));
    }
}
